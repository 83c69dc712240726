/* queries.c: times what the window asks of the engine, on one store.
 *
 * Usage: queries STORE TABLE [all].  Prints a name, milliseconds and milliseconds of CPU on each
 * line.  Each measure ends with a page of rows as text, and is the median of several where it can
 * be repeated.  "queries STORE" only reads and decompresses every row, on one thread.
 */
#include "analysis/pivot/gb-pivot.h"
#include "analysis/series/gb-series.h"
#include "store/gb-reader.h"

#include <stdio.h>
#include <time.h>

#define PAGE_ROWS 60
#define N_RANGES 9

typedef struct
{
  double wall;
  double cpu;
} Lap;

static GbTrace *trace;
static const GbTable *table;
static Lap started;

static Lap
now (void)
{
  return (Lap){ (double) g_get_monotonic_time () / 1000,
                1000.0 * (double) clock () / CLOCKS_PER_SEC };
}

static void
start (void)
{
  started = now ();
}

static Lap
lap (void)
{
  return (Lap){ now ().wall - started.wall, now ().cpu - started.cpu };
}

static gpointer
need (gpointer result, GError **error)
{
  if (result == NULL)
    g_error ("%s", (*error)->message);
  return result;
}

static GbView *
new_view (const char *group, const char *columns, const char *sort)
{
  GbView *view = gb_view_new (table);

  g_strfreev (view->group);
  g_strfreev (view->columns);
  view->group = g_strsplit (group, ",", -1);
  view->columns = g_strsplit (columns, ",", -1);
  view->sort = g_strdup (sort);
  return view;
}

/* As the window's default preset. */
static GbView *
new_usual_view (const char *group)
{
  return new_view (group, "at_peak,impacting_size,size,count", "-at_peak");
}

static void
read_page (GbPivot *pivot, guint64 first)
{
  GError *error = NULL;

  gb_page_free (need (gb_pivot_read (pivot, first, PAGE_ROWS, NULL, &error), &error));
}

/* Frees @view. */
static GbPivot *
show (GbView *view)
{
  GError *error = NULL;
  GbPivot *pivot = need (gb_pivot_new (trace, view, NULL, NULL, &error), &error);

  /* Opening the last group column would list single blocks, which is a measure of its own. */
  if (g_strv_length (view->group) > 1)
    gb_pivot_expand (pivot, 0, NULL, NULL, NULL);
  read_page (pivot, 0);
  gb_view_free (view);
  return pivot;
}

static Lap
time_view (GbView *view)
{
  g_autoptr (GbPivot) pivot = NULL;

  start ();
  pivot = show (view);
  return lap ();
}

static void
report (const char *name, Lap time)
{
  printf ("%s\t%.2f\t%.2f\n", name, time.wall, time.cpu);
  fflush (stdout);
}

static int
compare_laps (const void *a, const void *b)
{
  return (((const Lap *) a)->wall > ((const Lap *) b)->wall)
         - (((const Lap *) a)->wall < ((const Lap *) b)->wall);
}

static void
time_ranges (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (7);
  Lap times[N_RANGES];

  for (guint i = 0; i < N_RANGES; i++)
    {
      GbView *view = new_usual_view ("process,stack");
      gint64 a = g_rand_double (random) * gb_trace_get_duration (trace);
      gint64 b = g_rand_double (random) * gb_trace_get_duration (trace);

      view->range = (GbRange){ MIN (a, b), MAX (a, b) };
      times[i] = time_view (view);
    }
  qsort (times, N_RANGES, sizeof *times, compare_laps);
  report ("range", times[N_RANGES / 2]);
  report ("worst range", times[N_RANGES - 1]);
}

/* The function that allocates most often: the most work to flip. */
static char *
find_busiest_function (void)
{
  g_autoptr (GbPivot) pivot = show (new_view ("function", "count", "-count"));
  g_auto (GStrv) path = gb_pivot_dup_path (pivot, 0);

  return g_strdup (path[0]);
}

static void
time_tree (void)
{
  g_autofree char *function = find_busiest_function ();
  g_autoptr (GbPivot) pivot = show (new_usual_view ("process,stack"));
  GbView *view = new_usual_view ("process,stack");

  start ();
  gb_pivot_expand_heaviest (pivot, 0, NULL, NULL);
  read_page (pivot, 0);
  report ("expand", lap ());
  report ("regroup", time_view (new_usual_view ("type,thread,stack")));
  report ("sort",
          time_view (new_view ("process,stack", "at_peak,impacting_size,size,count", "-count")));
  gb_view_set_flip (view, GB_FLIP_CALLERS, function, FALSE);
  report ("callers", time_view (view));
}

static void
time_rows (void)
{
  GbView *view = new_usual_view ("process,stack");

  gb_view_add_filter (view, "[size]:>=32");
  report ("filter by size", time_view (view));
  report ("peak column", time_view (new_view ("process,stack", "peak,size", "-peak")));
}

static void
time_blocks (void)
{
  g_autoptr (GbPivot) pivot = NULL;

  report ("group by size class", time_view (new_usual_view ("size_class")));

  start ();
  pivot = show (new_view ("", "start,size,address", "-size"));
  report ("sort every block", lap ());
  start ();
  read_page (pivot, gb_pivot_get_n_rows (pivot) / 2);
  report ("jump to the middle block", lap ());
}

static void
time_graph (const char *name, const char *group)
{
  g_autoptr (GbView) view = new_usual_view (group);
  g_autoptr (GbSeries) series = NULL;
  GError *error = NULL;

  view->chart = GB_CHART_STACKED;
  start ();
  series = need (gb_series_new (trace, view, 4000, 10, NULL, &error), &error);
  report (name, lap ());
}

static void
time_plain_read (GbStore *store)
{
  g_autoptr (GbReader) reader = gb_reader_new (store);
  g_autoptr (GbBatch) batch = gb_batch_new ();
  GError *error = NULL;

  start ();
  for (guint layer = 0; layer < GB_N_LAYERS; layer++)
    for (guint i = 0; i < gb_store_get_groups (store, layer)->len; i++)
      {
        const GbChunkGroup *group =
            &g_array_index (gb_store_get_groups (store, layer), GbChunkGroup, i);

        for (guint j = 0; j < group->n_chunks; j++)
          if (!gb_reader_read_rows (reader, group->chunks[j], GB_ALL_PARTS, batch, &error))
            need (NULL, &error);
      }
  report ("plain read", lap ());
}

int
main (int argc, char **argv)
{
  g_autoptr (GbStore) store = NULL;
  GError *error = NULL;

  if (argc < 2)
    return 2;
  if (argc == 2)
    {
      time_plain_read (store = need (gb_store_open (argv[1], NULL, NULL, &error), &error));
      return 0;
    }
  table = need ((gpointer) gb_table_find (argv[2], &error), &error);
  start ();
  store = need (gb_store_open (argv[1], NULL, NULL, &error), &error);
  trace = gb_trace_new (store, NULL);
  gb_pivot_free (show (new_usual_view ("process,stack")));
  report ("reopen", lap ());

  time_graph ("graph", "process");
  time_graph ("graph by function", "function");
  time_graph ("graph by blame", "blame");
  time_ranges ();
  time_rows ();
  if (argc > 3)
    {
      time_tree ();
      time_blocks ();
    }
  gb_trace_unref (trace);
  return 0;
}
