/* test-tape.c: a trace gives the same answers from its tape as from its rows.
 *
 * One invented trace is written twice, once without tapes.  It has all that a tape treats apart:
 * reels that fill up in either way, ticks of other layers, shared ticks, and blocks whose key
 * changes. test-analysis.c checks both ways against the model.
 */
#include "analysis/pivot/gb-pivot.h"
#include "analysis/report/findings/gb-findings.h"
#include "analysis/series/gb-series.h"
#include "base/containers/gb-sort.h"
#include "lib/gb-model.h"
#include "lib/gb-test.h"
#include "store/gb-clock.h"
#include "store/gb-growth.h"
#include "store/gb-leaps.h"
#include "store/gb-tape.h"

#include <sqlite3.h>

#define N_EVENTS 5200000
#define N_STACKS 27
#define N_SLOTS 60000
#define N_ROUNDS 18

typedef struct
{
  GbWriter *writer;
  GRand *random;
  guint32 stacks[N_STACKS];
  guint32 process;
  guint32 keys[N_STACKS];
  guint32 arena_key; /* in a heap that is destroyed now and then */
  guint8 is_live[N_SLOTS];
  guint64 n_leaked;
} Inventor;

static void
invent_stacks (Inventor *self)
{
  guint32 locations[3];

  for (guint i = 0; i < 3; i++)
    locations[i] = gb_writer_add_location (
        self->writer, 0, i, &(GbSymbol){ gb_writer_string (self->writer, &"fgh"[i]) }, 1);
  for (guint i = 0; i < N_STACKS; i++)
    for (guint path = i + 1; path > 0; path /= 3)
      self->stacks[i] = gb_writer_stack (self->writer, self->stacks[i], locations[path % 3]);
}

static void
begin_process (Inventor *self, guint32 pid)
{
  GbTraits traits = { 0 };

  self->process = gb_writer_add_process (self->writer, pid, "daemon");
  for (guint i = 0; i < N_STACKS; i++)
    {
      traits.event = gb_writer_string (self->writer, (char[]){ (char) ('A' + i), '\0' });
      self->keys[i] = gb_writer_key (self->writer, self->process, 0, self->stacks[i],
                                     gb_writer_traits (self->writer, &traits));
    }
  traits.heap = 7;
  self->arena_key = gb_writer_key (self->writer, self->process, 0, self->stacks[1],
                                   gb_writer_traits (self->writer, &traits));
}

static void
end_process (Inventor *self, guint32 process)
{
  gb_writer_exit (self->writer, gb_writer_key (self->writer, process, 0, 0, 0));
}

static void
invent_event (Inventor *self, guint i)
{
  guint32 roll = g_rand_int (self->random), other = g_rand_int (self->random);
  guint slot = (other >> 8) % (roll & 3 ? N_SLOTS : 16);
  guint32 key = self->keys[(roll >> 8 & 0xffff) % N_STACKS];
  /* Towards the end, sizes are so various that reels run out of kinds. */
  guint64 size = i > N_EVENTS - 200000 ? other % 2000 : 16 * (other & 7);

  if (roll >> 26 == 0)
    gb_writer_set_time (self->writer, (gint64) i * 100);
  if (roll % 300007 == 0)
    gb_writer_destroy_heap (self->writer, self->arena_key);
  else if (roll % 1009 == 0)
    gb_writer_alloc (self->writer, GB_LAYER_HEAP, self->arena_key, 16 * (slot + 1), size);
  else if (roll % 503 == 0)
    gb_writer_alloc (self->writer, GB_LAYER_POOL, key, 16 * (slot + 1), size);
  else if (roll % 251 == 0)
    gb_writer_alloc (self->writer, GB_LAYER_HEAP, self->keys[5], 16 * (N_SLOTS + ++self->n_leaked),
                     4000);
  else if (self->is_live[slot] && roll % 97 != 0)
    {
      gb_writer_free_block (self->writer, GB_LAYER_HEAP, key, 16 * (slot + 1));
      self->is_live[slot] = FALSE;
    }
  else
    {
      gb_writer_alloc (self->writer, GB_LAYER_HEAP, key, 16 * (slot + 1),
                       slot < 16 && roll % 50021 == 0 ? (guint64) 1 << 33 : size);
      self->is_live[slot] = TRUE;
    }
}

/* Making a head, as for a reader or a checkpoint, must leave the tape as it is. */
static void
make_head (GbWriter *writer)
{
  g_autoptr (GbWriter) head = gb_writer_new_head (writer, NULL);
  g_autoptr (GBytes) image = gb_writer_finish_head (head, NULL);

  g_assert_nonnull (image);
}

/* So that each function has several sites. */
static guint32 *
blame_by_turns (const GbCatalog *catalog)
{
  guint32 *blamed = g_new (guint32, catalog->stacks->len);

  for (guint stack = 0; stack < catalog->stacks->len; stack++)
    blamed[stack] = stack % 2;
  return blamed;
}

static GbTrace *
invent (const char *path, guint32 seed, gboolean with_tapes)
{
  g_autoptr (GbWriter) writer = gb_writer_new (path, NULL);
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);
  g_autoptr (GArray) verdicts = g_array_new (FALSE, FALSE, sizeof (GbPair));
  g_autofree Inventor *self = g_new0 (Inventor, 1);

  self->writer = writer;
  self->random = random;
  /* A store that may forget writes no tapes. */
  if (!with_tapes)
    gb_writer_forget (writer, 0);
  invent_stacks (self);
  begin_process (self, 1);
  for (guint i = 0; i < N_EVENTS; i++)
    {
      guint32 parent = self->process;

      invent_event (self, i);
      if (i == N_EVENTS / 8)
        gb_test_lengthen (writer, i + 50000);
      if (with_tapes && i == N_EVENTS / 4)
        make_head (writer);
      /* Part of the past is taped while some of its blocks are still live. */
      if (i > N_EVENTS - 30000 && i % 10000 == 0)
        gb_writer_work_ahead (writer);
      if (i != N_EVENTS / 3)
        continue;
      begin_process (self, 2);
      gb_writer_fork (writer, parent, self->process);
      end_process (self, parent);
    }
  for (guint64 slot = 0; slot < N_SLOTS; slot += 3)
    g_array_append_vals (verdicts,
                         &(GbPair){ 16 * (slot + 1), gb_writer_string (writer, GB_REACH_LOST) }, 1);
  gb_writer_set_verdicts (writer, self->process, verdicts);
  end_process (self, self->process);
  gb_writer_set_blamer (writer, &(GbBlamer){ blame_by_turns });
  return gb_test_finish (writer, path);
}

static void
append_table (GString *text, GbTrace *trace, const GbView *view)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GbPivot) pivot = gb_pivot_new (trace, view, NULL, NULL, &error);
  g_autoptr (GbPage) page = NULL;

  g_assert_no_error (error);
  g_assert_true (gb_pivot_expand_all (pivot, 8, NULL, NULL));
  g_assert_nonnull (page = gb_pivot_read (pivot, 0, 10000, NULL, NULL));
  for (guint row = 0; row < page->n_rows; row++)
    for (guint cell = 0; cell < page->n_cells; cell++)
      g_string_append_printf (text, "%s=%s\n", page->rows[row].label,
                              page->rows[row].cells[cell].plain);
}

static void
append_graph (GString *text, GbTrace *trace, const GbView *view, guint n_lines)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GbSeries) series = gb_series_new (trace, view, 60, n_lines, NULL, &error);

  g_assert_no_error (error);
  for (guint i = 0; i <= series->n_lines; i++)
    for (guint bin = 0; bin < series->n_bins; bin++)
      {
        const GbLine *line = i < series->n_lines ? &series->lines[i] : &series->total;

        g_string_append_printf (
            text, "%s %" G_GINT64_FORMAT " %" G_GINT64_FORMAT " %" G_GINT64_FORMAT "\n", line->name,
            MAX (line->high[bin], line->peak), line->stacked[bin], line->last[bin]);
      }
}

static GStrv
answer (GbTrace *trace, const GbView *view)
{
  g_autoptr (GString) text = g_string_new (NULL);

  append_table (text, trace, view);
  append_graph (text, trace, view, 2);
  return g_strsplit (text->str, "\n", -1);
}

static void
compare (GbTrace *taped, GbTrace *plain, const GbView *view)
{
  g_auto (GStrv) got = answer (taped, view), want = answer (plain, view);

  g_assert_cmpstrv (got, want);
}

/* Lines may fit in one vector, in two or in none. */
static void
compare_graphs (GbTrace *taped, GbTrace *plain, const GbView *view, guint n_lines)
{
  g_autoptr (GString) got = g_string_new (NULL), want = g_string_new (NULL);

  append_graph (got, taped, view, n_lines);
  append_graph (want, plain, view, n_lines);
  g_assert_nonnull (strstr (want->str, "Other"));
  g_assert_true (g_string_equal (got, want));
}

static GbView *
new_view (const char *group, const char *more, const char *filter, GbRange range)
{
  g_autofree char *columns = g_strconcat ("at_peak,impacting_size,size:avg,count,", more, NULL);
  GbView *view = gb_test_view ("heap", group, columns);

  if (filter != NULL)
    gb_view_add_filter (view, filter);
  view->range = range;
  return view;
}

static GbRange
pick_range (GbTrace *trace, double longest)
{
  gint64 duration = gb_trace_get_duration (trace);
  gint64 from = (gint64) g_test_rand_double_range (0, (double) duration);

  return (GbRange){ from,
                    from + (gint64) g_test_rand_double_range (0, longest * (double) duration) };
}

static void
check_shape (GbTrace *taped, GbTrace *plain)
{
  const GArray *reels = gb_store_get_tape (gb_trace_get_store (taped), GB_LAYER_HEAP);
  const guint32 *kin = gb_store_get_kin (gb_trace_get_store (taped));
  guint n_long = 0, n_various = 0, n_related = 0;

  g_assert_null (gb_store_get_tape (gb_trace_get_store (plain), GB_LAYER_HEAP));
  g_assert_null (gb_store_get_tape (gb_trace_get_store (taped), GB_LAYER_POOL));
  g_assert_nonnull (reels);
  for (guint i = 0; i < reels->len; i++)
    {
      n_long += g_array_index (reels, GbReel, i).n_chunks == GB_CHUNKS_PER_REEL;
      n_various += g_array_index (reels, GbReel, i).kinds->n_rows == GB_KINDS_PER_REEL;
    }
  for (guint key = 0; key < gb_trace_get_catalog (taped)->keys->len; key++)
    n_related += kin[key] != key;
  g_assert_cmpuint (n_long, >, 0);
  g_assert_cmpuint (n_various, >, 0);
  g_assert_cmpuint (n_related, >=, 3 * N_STACKS);
}

/* The stored ticks of bins against the clock, which a store that may forget has alone. */
static void
check_bins (GbTrace *taped, GbTrace *plain)
{
  g_autoptr (GbReader) one = gb_reader_new (gb_trace_get_store (taped));
  g_autoptr (GbReader) other = gb_reader_new (gb_trace_get_store (plain));
  gsize n = (gb_trace_get_duration (taped) >> 13) + 9;
  g_autofree gint64 *times = g_new (gint64, n);
  g_autofree GbTick *got = g_new (GbTick, n), *want = g_new (GbTick, n);

  for (gsize i = 0; i < n; i++)
    times[i] = (gint64) i << 13;
  g_assert_true (gb_clock_find_ticks (one, times, got, n, NULL));
  g_assert_true (gb_clock_find_ticks (other, times, want, n, NULL));
  g_assert_cmpmem (got, n * sizeof *got, want, n * sizeof *want);
}

static char *
describe_growth (GbTrace *trace)
{
  g_autoptr (GPtrArray) findings = gb_findings_list (trace, NULL, GB_TOPIC_GROWTH, NULL, NULL);

  g_assert_cmpuint (findings->len, >, 0);
  return g_strdup_printf ("%" G_GINT64_FORMAT, ((GbFinding *) findings->pdata[0])->bytes);
}

/* Only the tape can answer for the store that this returns. */
static GbTrace *
open_without_rows (const char *path)
{
  g_autoptr (GbStore) store = NULL;
  sqlite3 *db;

  sqlite3_open (path, &db);
  g_assert_cmpint (sqlite3_exec (db,
                                 "UPDATE blobs SET data = x'00' WHERE id IN (SELECT first_blob + 2 "
                                 "FROM chunks WHERE kind = 0 AND layer = 0)",
                                 NULL, NULL, NULL),
                   ==, SQLITE_OK);
  sqlite3_close (db);
  g_assert_nonnull (store = gb_store_open (path, NULL, NULL, NULL));
  return gb_trace_new (store, NULL);
}

static void
test_same_answers (void)
{
  /* Some of each part kin, or ask for what a tape does not know. */
  static const char *const groups[] = { "stack", "function", "process,stack", "heap,function",
                                        "reach", "type",     "size_class" };
  static const char *const more[] = { "peak", "size", "leaked", "peak,size:max", "temporary" };
  static const char *const filters[] = { NULL,
                                         "[size]:>=48",
                                         "[function]:=h OR [size]:<32",
                                         "[pid]:=2",
                                         "[stack]:~=fgh AND NOT [size_class]:=\"1-16 B\"",
                                         "[reach]:=lost OR [size]:=16",
                                         "[impacting_size]:>0",
                                         "[ended_by]:=free",
                                         "[heap]:=7" };
  g_autofree char *path = gb_test_path ("taped.goldbar"), *other = gb_test_path ("plain.goldbar");
  guint32 seed = g_test_rand_int ();
  g_autoptr (GbTrace) taped = invent (path, seed, TRUE), plain = invent (other, seed, FALSE);
  g_autofree char *got = NULL, *want = describe_growth (plain);
  gint64 duration = gb_trace_get_duration (taped);

  check_shape (taped, plain);
  check_bins (taped, plain);
  for (guint i = 0; i < GB_ROUNDS (N_ROUNDS); i++)
    {
      g_autoptr (GbView) view =
          new_view (groups[i % G_N_ELEMENTS (groups)], more[i % G_N_ELEMENTS (more)],
                    filters[i % G_N_ELEMENTS (filters)], pick_range (taped, 0.3));

      compare (taped, plain, view);
    }
  for (guint i = 0; i < 4; i++)
    {
      g_autoptr (GbView) view = new_view ("event", "size", NULL, GB_RANGE_WHOLE);

      view->range.from = pick_range (taped, 1).from / 2;
      view->range.to = view->range.from + duration / 8;
      compare_graphs (taped, plain, view, (guint[]){ 5, 6, 13, 14 }[i]);
    }
  g_assert_true (gb_store_has_leaps (gb_trace_get_store (taped), GB_LAYER_HEAP, &(guint){ 0 }));
  for (guint i = 0; i < 3; i++)
    {
      g_autoptr (GbView) view =
          new_view ("function", "size", NULL, i == 0 ? GB_RANGE_WHOLE : pick_range (taped, 1));

      view->chart = GB_CHART_STACKED;
      compare_graphs (taped, plain, view, 1);
    }

  gb_trace_unref (taped);
  taped = open_without_rows (path);
  for (guint i = 0; i < 4; i++)
    {
      GbRange ranges[] = { GB_RANGE_WHOLE,
                           { 1000, duration / 2 },
                           { duration / 3, 2 * duration },
                           { duration / 5, duration / 10 * 7 } };
      g_autoptr (GbView) view = new_view (groups[i % 2], "peak", filters[(i + 1) % 3], ranges[i]);

      compare (taped, plain, view);
    }
  g_assert_cmpstr (got = describe_growth (taped), ==, want);
}

static void
test_given_up (void)
{
  g_autofree char *path = gb_test_path ("various.goldbar");
  g_autoptr (GbWriter) writer = gb_writer_new (path, NULL);
  guint32 key = gb_writer_key (writer, gb_writer_add_process (writer, 1, "various"), 0, 0, 0);
  g_autoptr (GbView) view = gb_test_view ("heap", "pid", "count,peak");
  g_autoptr (GPtrArray) rows = NULL;
  g_autoptr (GbTrace) trace = NULL;

  gb_test_lengthen (writer, 0);
  for (guint size = 1; size <= 600000; size++)
    gb_writer_alloc (writer, GB_LAYER_HEAP, key, 16, size);
  trace = gb_test_finish (writer, path);
  g_assert_null (gb_store_get_tape (gb_trace_get_store (trace), GB_LAYER_HEAP));
  g_assert_true (gb_store_verify (gb_trace_get_store (trace), NULL, NULL));
  gb_view_add_filter (view, "[size]:<=500000");
  rows = gb_test_list_rows (trace, view, NULL);
  g_assert_cmpstr (rows->pdata[0], ==, "1|500000|500000");
}

int
main (int argc, char **argv)
{
  gb_test_init (&argc, &argv);
  g_test_add_func ("/tape/same-answers", test_same_answers);
  g_test_add_func ("/tape/given-up", test_given_up);
  return g_test_run ();
}
