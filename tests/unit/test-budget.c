/* test-budget.c: which budgets a gap stands in the way of. */
#include "analysis/report/gb-budget.h"
#include "analysis/report/gb-gaps.h"
#include "lib/gb-model.h"
#include "lib/gb-test.h"

#define HEAP GB_LAYER_BIT (GB_LAYER_HEAP)
#define N_CALLS 200

static GbVerdict *
judge (GbTrace *trace, const GbView *view, const char *text, GbBudget *budget)
{
  g_assert_true (gb_budget_parse (budget, view->table, 1, text, NULL));
  return gb_budget_judge (budget, trace, view, NULL);
}

/* One heap block in process 1, "game (7)", and none in process 2, "tool (8)". */
static GbTrace *
make_trace (const GbGap *gap, const char *sentence)
{
  static guint serial;
  g_autofree char *name = g_strdup_printf ("%u.goldbar", serial++);
  g_autofree char *path = gb_test_path (name);
  g_autoptr (GbWriter) writer = gb_writer_new (path, NULL);
  guint32 game = gb_writer_add_process (writer, 7, "game");

  gb_writer_add_process (writer, 8, "tool");
  gb_writer_set_time (writer, 100);
  gb_writer_alloc (writer, GB_LAYER_HEAP, gb_writer_key (writer, game, 0, 0, 0), 16, 500);
  if (gap != NULL)
    gb_writer_note_gap (writer, gap, "Missing");
  else
    gb_writer_relay_warning (writer, sentence);
  return gb_test_finish (writer, path);
}

static gboolean
is_blind (GbTrace *trace, const char *table, const char *filter, gint64 from, const char *text)
{
  g_autoptr (GbView) view = gb_test_view (table, "", "count");
  g_autoptr (GbVerdict) verdict = NULL;
  GbBudget budget;

  view->range.from = from;
  gb_view_add_filter (view, filter);
  verdict = judge (trace, view, text, &budget);
  return verdict->gaps->len > 0;
}

static void
test_filters_exclude_a_process (void)
{
  static const struct
  {
    const char *filter;
    gboolean is_blind;
  } cases[] = {
    { "", TRUE },
    { "[process]:=game", FALSE },
    { "[process]:=\"game (7)\"", FALSE },
    { "[process]:=tool", TRUE },
    { "[process]:=\"tool (8)\"", TRUE },
    { "[process]:~=OO", TRUE },
    { "[process]:<>tool", FALSE },
    { "[process_name]:<>game", TRUE },
    { "[pid]:=7", FALSE },
    { "[pid]:=8", TRUE },
    { "[size]:>1GB", TRUE },
    { "NOT [stack]:~=main", TRUE },
    { "[pid]:=7 AND [size]:>1", FALSE },
    { "[pid]:=7 OR [size]:>1", TRUE },
    { "NOT ([pid]:=8 OR [size]:>1)", FALSE },
    { "NOT ([pid]:=8 AND [size]:>1)", TRUE },
    { "game", TRUE }, /* a frame of the tool may have that word */
  };
  g_autoptr (GbTrace) in_tool = make_trace (&(GbGap){ HEAP, .process = 2 }, NULL);
  g_autoptr (GbTrace) anywhere = make_trace (&(GbGap){ HEAP }, NULL);

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_test_message ("%s", cases[i].filter);
      g_assert_cmpint (is_blind (in_tool, "heap", cases[i].filter, 0, "peak=1GB"), ==,
                       cases[i].is_blind);
      g_assert_true (is_blind (anywhere, "heap", cases[i].filter, 0, "peak=1GB"));
    }
}

static void
test_derived_tables (void)
{
  g_autoptr (GbTrace) trace = make_trace (&(GbGap){ GB_LAYER_BIT (GB_LAYER_COMMIT) }, NULL);
  g_autofree const char **tables =
      gb_gap_list_tables (gb_catalog_gap (gb_trace_get_catalog (trace), 1));

  g_assert_cmpstrv (tables,
                    ((const char *[]){ "commit", "title-memory", "stack-counts", "events", NULL }));
  g_assert_false (is_blind (trace, "heap", "", 0, "peak=1GB"));
  g_assert_true (is_blind (trace, "title-memory", "", 0, "peak=1GB"));
}

static void
test_whole_from (void)
{
  g_autoptr (GbTrace) trace = make_trace (&(GbGap){ .whole_from = 50 }, NULL);

  g_assert_true (is_blind (trace, "events", "", 49, "count=9"));
  g_assert_false (is_blind (trace, "events", "", 50, "count=9"));
  g_assert_true (is_blind (trace, "heap", "", 50, "peak=1GB"));
  g_assert_true (is_blind (trace, "heap", "", 49, "impacting_size=500"));
  g_assert_false (is_blind (trace, "heap", "", 50, "impacting_size=500"));
  g_assert_true (is_blind (trace, "heap", "", 50, "impacting_size=499"));
}

static void
test_stored_sentences (void)
{
  g_autoptr (GbTrace) german = make_trace (
      NULL, "In a wurden weder Heap noch Commit aufgezeichnet: Es ist ein 32-Bit-Programm");
  g_autoptr (GbTrace) harmless = make_trace (NULL, "Stacks differ from libunwind's");

  g_assert_true (is_blind (german, "heap", "", 0, "peak=1GB"));
  g_assert_false (is_blind (german, "pool", "", 0, "peak=1GB"));
  g_assert_false (is_blind (harmless, "heap", "", 0, "peak=1GB"));
}

/* The same seed gives the same calls. */
static GbTrace *
make_random_trace (guint32 seed, gboolean loses_frees)
{
  g_autofree char *name = g_strdup_printf ("%u-%d.goldbar", seed, loses_frees);
  g_autofree char *path = gb_test_path (name);
  g_autoptr (GbWriter) writer = gb_writer_new (path, NULL);
  g_autoptr (GRand) rand = g_rand_new_with_seed (seed);
  guint32 key = gb_writer_key (writer, gb_writer_add_process (writer, 7, "game"), 0, 0, 0);
  gboolean is_live[24] = { 0 };

  for (guint time = 1; time <= N_CALLS; time++)
    {
      guint slot = g_rand_int_range (rand, 1, G_N_ELEMENTS (is_live));
      guint size = g_rand_int_range (rand, 1, 1000);

      gb_writer_set_time (writer, time);
      if (!is_live[slot])
        gb_writer_alloc (writer, GB_LAYER_HEAP, key, 16 * slot, size);
      else if (!loses_frees || size % 3 != 0)
        gb_writer_free_block (writer, GB_LAYER_HEAP, key, 16 * slot);
      is_live[slot] = !is_live[slot];
    }
  gb_writer_extend (writer);
  return gb_test_finish (writer, path);
}

static void
compare_totals (GbTrace *whole, GbTrace *lossy, const GbView *view, guint *n_doubts)
{
  static const char *const budgets[] = { "peak=0",      "leaked=0",         "size=0",
                                         "count=0",     "size:max=0",       "size:min=0",
                                         "size:avg=0",  "impacting_size=0", "at_peak=0",
                                         "temporary=0", "lifetime:max=0" };

  for (guint i = 0; i < G_N_ELEMENTS (budgets); i++)
    {
      GbBudget budget;
      g_autoptr (GbVerdict) truth = judge (whole, view, budgets[i], &budget);
      g_autoptr (GbVerdict) seen = judge (lossy, view, budgets[i], &budget);
      GbDoubt doubt =
          gb_gap_assess (&(GbGap){ HEAP, .effect = GB_GAP_TOO_HIGH }, lossy, view, &budget.field);

      if (doubt == GB_DOUBT_NONE)
        g_assert_cmpint (seen->total, ==, truth->total);
      else if (doubt == GB_DOUBT_UPPER_BOUND)
        g_assert_cmpint (seen->total, >=, truth->total);
      n_doubts[doubt]++;
    }
}

/* What is claimed of a trace that lost frees holds against the one that did not. */
static void
test_upper_bounds_are_true (void)
{
  static const char *const filters[] = { "", "[size]:>300", "[ended_by]:=free", "[type]:=AIFI" };
  guint n_doubts[GB_DOUBT_UNKNOWN + 1] = { 0 };

  for (guint round = 0; round < 12; round++)
    {
      guint32 seed = g_test_rand_int ();
      g_autoptr (GbTrace) whole = make_random_trace (seed, FALSE);
      g_autoptr (GbTrace) lossy = make_random_trace (seed, TRUE);

      for (guint i = 0; i < 2 * G_N_ELEMENTS (filters); i++)
        {
          g_autoptr (GbView) view = gb_test_view ("heap", "", "count");

          view->range.from = i % 2 ? g_test_rand_int_range (1, N_CALLS / 2) : 0;
          view->range.to = g_test_rand_int_range (N_CALLS / 2, N_CALLS);
          gb_view_add_filter (view, filters[i / 2]);
          compare_totals (whole, lossy, view, n_doubts);
        }
    }
  g_assert_true (n_doubts[GB_DOUBT_NONE] > 0 && n_doubts[GB_DOUBT_UPPER_BOUND] > 0);
}

int
main (int argc, char **argv)
{
  gb_test_init (&argc, &argv);
  g_test_add_func ("/budget/filters-exclude-a-process", test_filters_exclude_a_process);
  g_test_add_func ("/budget/derived-tables", test_derived_tables);
  g_test_add_func ("/budget/whole-from", test_whole_from);
  g_test_add_func ("/budget/stored-sentences", test_stored_sentences);
  g_test_add_func ("/budget/upper-bounds-are-true", test_upper_bounds_are_true);
  return g_test_run ();
}
