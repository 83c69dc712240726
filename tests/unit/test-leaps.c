/* test-leaps.c: graphs that leap through a tape are those that a replay of every step gives. */
#include "analysis/series/gb-series.h"
#include "analysis/trace/gb-blame.h"
#include "lib/gb-model.h"
#include "lib/gb-test.h"
#include "store/gb-leaps.h"

#include <sqlite3.h>

#define N_FUNCTIONS 9
#define N_EVENTS 3000000
#define N_SLOTS 20000
#define EVENTS_AT_ONE_TIME 1500
#define N_ROUNDS 40

typedef struct
{
  gint64 time;
  guint32 function;
  gint64 change;
} Step;

typedef struct
{
  GbWriter *writer;
  guint32 keys[N_FUNCTIONS][3][2]; /* by the function, its call of malloc, and its caller */
  GArray *steps;
  Step live[N_SLOTS];
  gint64 time;
} Inventor;

static void
invent_keys (Inventor *self, guint n_calls)
{
  GbWriter *writer = self->writer;
  guint32 process = gb_writer_add_process (writer, 1, "daemon"), callers[2];

  for (guint i = 0; i < 2; i++)
    callers[i] =
        gb_writer_stack (writer, 0,
                         gb_writer_add_location (
                             writer, 0, i, &(GbSymbol){ gb_writer_string (writer, &"ab"[i]) }, 1));
  for (guint function = 0; function < N_FUNCTIONS; function++)
    {
      GbSymbol symbol = { gb_writer_string (writer, (char[]){ (char) ('0' + function), '\0' }) };
      guint32 calls[3];

      for (guint i = 0; i < 3; i++)
        {
          calls[i] = i < n_calls ? gb_writer_add_location (writer, 0, 9 * function + i, &symbol, 1)
                                 : calls[0];
          for (guint j = 0; j < 2; j++)
            self->keys[function][i][j] = gb_writer_key (
                writer, process, 0, gb_writer_stack (writer, callers[j], calls[i]), 0);
        }
    }
}

/* Slots of the first few are short-lived, and now and then a spike. */
static void
invent_event (Inventor *self, GRand *random)
{
  guint32 roll = g_rand_int (random), other = g_rand_int (random);
  guint slot = (other >> 8) % (roll & 3 ? N_SLOTS : 8),
        function = (roll >> 8 & 0xfff) % N_FUNCTIONS;
  guint32 key = self->keys[function][(roll >> 20) % 3][roll >> 2 & 1];
  guint64 address = 16 * (slot + 1ull);
  Step step = self->live[slot];

  if (step.change > 0)
    {
      gb_writer_free_block (self->writer, GB_LAYER_HEAP, key, address);
      step.change = -step.change;
    }
  else
    {
      step = (Step){ 0, function,
                     slot < 8 && other % 20011 == 0 ? 1000 * (roll % 40 + 1) : 8 + (other & 24) };
      gb_writer_alloc (self->writer, GB_LAYER_HEAP, key, address, step.change);
    }
  step.time = self->time;
  g_array_append_val (self->steps, step);
  self->live[slot] = step;
}

/* Each function calls malloc from @n_calls places. */
static GbTrace *
invent (const char *path, guint n_calls, GArray *steps)
{
  g_autoptr (GbWriter) writer = gb_writer_new (path, NULL);
  g_autoptr (GRand) random = g_rand_new_with_seed (g_test_rand_int ());
  g_autofree Inventor *self = g_new0 (Inventor, 1);

  self->writer = writer;
  self->steps = steps;
  invent_keys (self, n_calls);
  for (guint i = 0; i < N_EVENTS; i++)
    {
      if (i == N_EVENTS / 2)
        gb_test_lengthen (writer, i);
      if (g_rand_int_range (random, 0, EVENTS_AT_ONE_TIME) == 0)
        gb_writer_set_time (writer, self->time = 10 * (gint64) i);
      invent_event (self, random);
    }
  gb_writer_set_blamer (writer, &(GbBlamer){ gb_blame_stacks });
  return gb_test_finish (writer, path);
}

/* A level for each function or line, and how high it has been. */
typedef struct
{
  gint64 levels[N_FUNCTIONS];
  gint64 highs[N_FUNCTIONS];
  gint64 at_high[N_FUNCTIONS];
  gint64 total;
  gint64 total_high;
  guint next;
} Replay;

static void
replay (Replay *self, const GArray *steps, const guint *lines, gint64 until)
{
  memcpy (self->highs, self->levels, sizeof self->levels);
  memcpy (self->at_high, self->levels, sizeof self->levels);
  self->total_high = self->total;
  for (; self->next < steps->len && g_array_index (steps, Step, self->next).time < until;
       self->next++)
    {
      const Step *step = &g_array_index (steps, Step, self->next);
      guint line = lines[step->function];

      self->levels[line] += step->change;
      self->highs[line] = MAX (self->highs[line], self->levels[line]);
      if ((self->total += step->change) > self->total_high)
        {
          self->total_high = self->total;
          memcpy (self->at_high, self->levels, sizeof self->levels);
        }
    }
}

/* Sets the line of each function, and checks that they are in the order of their peaks. */
static void
check_order (const GbSeries *series, const GArray *steps, GbRange range, guint *lines)
{
  static const guint each[N_FUNCTIONS] = { 0, 1, 2, 3, 4, 5, 6, 7, 8 };
  Replay all = { 0 };

  replay (&all, steps, each, range.from);
  replay (&all, steps, each, range.to);
  for (guint function = 0; function < N_FUNCTIONS; function++)
    for (lines[function] = 0; lines[function] + 1 < series->n_lines; lines[function]++)
      if (series->lines[lines[function]].name[0] == (char) ('0' + function))
        break;
  for (guint i = 0; i < N_FUNCTIONS * N_FUNCTIONS; i++)
    if (lines[i / N_FUNCTIONS] < lines[i % N_FUNCTIONS])
      g_assert_cmpint (all.highs[i / N_FUNCTIONS], >=, all.highs[i % N_FUNCTIONS]);
}

static void
check_graph (GbTrace *trace, const GArray *steps, GbRange range, GbChart chart, guint max_lines)
{
  g_autoptr (GbView) view = gb_test_view ("heap", "function", "size");
  g_autoptr (GbSeries) series = NULL;
  gint64 peaks[N_FUNCTIONS] = { 0 };
  guint lines[N_FUNCTIONS];
  Replay now = { 0 };

  view->range = range;
  view->chart = chart;
  series = gb_series_new (trace, view, g_test_rand_int_range (1, 600), max_lines, NULL, NULL);
  g_assert_nonnull (series);
  g_assert_cmpuint (series->n_lines, ==, MIN (max_lines + 1, N_FUNCTIONS));
  check_order (series, steps, range, lines);
  replay (&now, steps, lines, range.from);
  for (guint bin = 0; bin < series->n_bins; bin++)
    {
      replay (&now, steps, lines, MIN (series->origin + (bin + 1) * series->step, range.to));
      g_assert_cmpint (series->total.high[bin], ==, now.total_high);
      for (guint i = 0; i < series->n_lines; i++)
        {
          const GbLine *line = &series->lines[i];

          g_assert_cmpint (line->stacked[bin], ==, now.at_high[i]);
          g_assert_cmpint (line->last[bin], ==, now.levels[i]);
          g_assert_cmpint (line->high[bin], ==,
                           (chart == GB_CHART_LINES ? now.highs : now.at_high)[i]);
          peaks[i] = MAX (peaks[i], now.highs[i]);
        }
    }
  for (guint i = 0; i < series->n_lines; i++)
    g_assert_cmpint (series->lines[i].peak, ==, chart == GB_CHART_LINES ? 0 : peaks[i]);
}

static void
check_graphs (GbTrace *trace, const GArray *steps, guint n_rounds)
{
  gint64 duration = gb_trace_get_duration (trace);

  g_assert_true (gb_store_has_leaps (gb_trace_get_store (trace), GB_LAYER_HEAP, &(guint){ 0 }));
  for (guint i = 0; i < n_rounds; i++)
    {
      gint64 from = i % 5 == 0 ? 0 : g_test_rand_int_range (0, (gint32) duration - 1);
      gint64 to =
          i % 3 == 0 ? duration : g_test_rand_int_range ((gint32) from + 1, (gint32) duration);

      check_graph (trace, steps, (GbRange){ from, to }, i % 4 ? GB_CHART_STACKED : GB_CHART_LINES,
                   g_test_rand_int_range (1, N_FUNCTIONS + 2));
    }
}

static GbTrace *
reopen_after (const char *path, const char *damage)
{
  g_autoptr (GbStore) store = NULL;
  sqlite3 *db;

  sqlite3_open (path, &db);
  g_assert_cmpint (sqlite3_exec (db, damage, NULL, NULL, NULL), ==, SQLITE_OK);
  g_assert_cmpint (sqlite3_changes (db), >, 0);
  sqlite3_close (db);
  g_assert_nonnull (store = gb_store_open (path, NULL, NULL, NULL));
  return gb_trace_new (store, NULL);
}

static void
test_several_sites (void)
{
  g_autofree char *path = gb_test_path ("several.goldbar");
  g_autoptr (GArray) steps = g_array_new (FALSE, FALSE, sizeof (Step));
  g_autoptr (GbTrace) trace = invent (path, 3, steps), damaged = NULL;
  g_autoptr (GbView) view = gb_test_view ("heap", "function", "size");
  g_autoptr (GError) error = NULL;

  check_graphs (trace, steps, GB_ROUNDS (N_ROUNDS));
  damaged = reopen_after (path, "UPDATE blobs SET data = x'00' WHERE id IN "
                                "(SELECT first_blob + 3 FROM chunks WHERE kind = 11)");
  g_assert_null (gb_series_new (damaged, view, 100, 3, NULL, &error));
  g_assert_error (error, GB_ERROR, GB_ERROR_DAMAGED);
}

/* Where each line is one site, only the ends of the tape are read. */
static void
test_one_site (void)
{
  g_autofree char *path = gb_test_path ("one.goldbar");
  g_autoptr (GArray) steps = g_array_new (FALSE, FALSE, sizeof (Step));
  g_autoptr (GbTrace) trace = invent (path, 1, steps), bare = NULL;

  check_graphs (trace, steps, GB_ROUNDS (N_ROUNDS / 4));
  bare = reopen_after (path, "UPDATE blobs SET data = x'00' WHERE id IN (SELECT first_blob FROM "
                             "chunks WHERE kind = 7 AND min_start BETWEEN 100000 AND 1400000)");
  for (GbChart chart = GB_CHART_LINES; chart <= GB_CHART_STACKED; chart++)
    check_graph (bare, steps, (GbRange){ 0, gb_trace_get_duration (bare) }, chart, N_FUNCTIONS);
}

int
main (int argc, char **argv)
{
  gb_test_init (&argc, &argv);
  g_test_add_func ("/leaps/several-sites", test_several_sites);
  g_test_add_func ("/leaps/one-site", test_one_site);
  return g_test_run ();
}
