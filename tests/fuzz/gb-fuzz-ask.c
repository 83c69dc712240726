/* gb-fuzz-ask.c: questions for a store of unknown contents, and what must hold of the answers. */
#include "fuzz/gb-fuzz.h"

#include "analysis/pivot/gb-pivot.h"
#include "analysis/series/gb-series.h"

#define ROWS_READ 200

enum
{
  SIZE,
  IMPACTING_SIZE,
  PEAK,
  AT_PEAK,
  LEAKED,
  N_MEASURES
};

static const char *const measures[] = {
  "size", "impacting_size", "peak", "at_peak", "leaked", NULL
};

/* The sums of the measures over the rows of @result, which it frees. */
static void
add_up (GbResult *result, gint64 *sums)
{
  GError *error = NULL;
  const GbValue *row;
  guint n_fields;

  g_assert_nonnull (result);
  gb_result_get_fields (result, &n_fields);
  memset (sums, 0, N_MEASURES * sizeof *sums);
  while ((row = gb_result_next (result, &error)) != NULL)
    for (guint i = 0; i < N_MEASURES; i++)
      sums[i] += row[n_fields - N_MEASURES + i].number;
  g_assert_no_error (error);
  gb_result_free (result);
}

static void
measure (GbTrace *trace, GbView *view, gint64 from, gint64 to, gint64 *sums)
{
  view->range = (GbRange){ from, to };
  add_up (gb_result_new_total (trace, view, NULL, NULL, NULL), sums);
  g_assert_cmpint (sums[PEAK], >=, ABS (sums[IMPACTING_SIZE]));
  g_assert_cmpint (sums[PEAK], <=, sums[SIZE]);
  g_assert_cmpint (sums[PEAK], ==, sums[AT_PEAK]);
  g_assert_cmpint (sums[LEAKED], <=, sums[SIZE]);
}

/* The two halves of a trace, its groups and its graph must each give the figures of the whole. */
static void
check_blocks (GbTrace *trace, const GbTable *table, gint64 middle)
{
  g_autoptr (GbView) view = gb_view_new (table);
  g_autoptr (GbSeries) series = NULL;
  gint64 whole[N_MEASURES], before[N_MEASURES], after[N_MEASURES], groups[N_MEASURES];
  gint64 highest = 0;

  for (guint i = 0; i < N_MEASURES; i++)
    gb_view_place_column (view, measures[i], FALSE, i);
  measure (trace, view, 0, middle, before);
  measure (trace, view, middle, GB_TIME_END, after);
  measure (trace, view, 0, GB_TIME_END, whole);
  g_assert_cmpint (before[IMPACTING_SIZE] + after[IMPACTING_SIZE], ==, whole[IMPACTING_SIZE]);
  g_assert_cmpint (MAX (before[PEAK], after[PEAK]), ==, whole[PEAK]);

  gb_view_place_column (view, "stack", TRUE, 0);
  add_up (gb_result_new (trace, view, NULL, NULL, NULL), groups);
  g_assert_cmpint (groups[SIZE], ==, whole[SIZE]);
  g_assert_cmpint (groups[IMPACTING_SIZE], ==, whole[IMPACTING_SIZE]);
  g_assert_cmpint (groups[AT_PEAK], ==, whole[PEAK]);
  g_assert_cmpint (groups[PEAK], >=, whole[PEAK]);

  g_assert_nonnull (series = gb_series_new (trace, view, 16, 0, NULL, NULL));
  for (guint bin = 0; bin < series->n_bins; bin++)
    highest = MAX (highest, series->total.high[bin]);
  g_assert_cmpint (highest, ==, whole[PEAK]);
}

static gboolean
read_rows (GbTrace *trace, const GbView *view, GError **error)
{
  g_autoptr (GbResult) result = gb_result_new (trace, view, NULL, NULL, error);
  g_autoptr (GString) text = g_string_new (NULL);
  const GbValue *row;
  guint n_fields;

  if (result == NULL)
    return FALSE;
  gb_result_get_fields (result, &n_fields);
  for (guint n = 0; n < ROWS_READ && (row = gb_result_next (result, error)) != NULL; n++)
    for (guint i = 0; i < n_fields; i++)
      gb_value_append_plain (&row[i], gb_trace_get_time_scale (trace), g_string_truncate (text, 0));
  return *error == NULL;
}

static gboolean
read_pivot (GbTrace *trace, const GbView *view, GError **error)
{
  g_autoptr (GbPivot) pivot = gb_pivot_new (trace, view, NULL, NULL, error);
  g_autoptr (GArray) boxes = NULL;
  g_autoptr (GbPage) page = NULL;

  return pivot != NULL && gb_pivot_expand_all (pivot, 8, NULL, error)
         && (gb_pivot_get_n_rows (pivot) == 0
             || gb_pivot_expand (pivot, gb_pivot_get_n_rows (pivot) - 1, NULL, NULL, error))
         && (page = gb_pivot_read (pivot, 0, ROWS_READ, NULL, error)) != NULL
         && (boxes = gb_pivot_list_flame (pivot, NULL, 0.01, 0, NULL, error)) != NULL;
}

static gboolean
ask_view (GbTrace *trace, const GbView *view, GError **error)
{
  g_autoptr (GbSeries) series = NULL;

  return read_rows (trace, view, error) && read_pivot (trace, view, error)
         && (series = gb_series_new (trace, view, 16, 3, NULL, error)) != NULL;
}

void
gb_fuzz_ask_view (GbTrace *trace, const GbView *view)
{
  GError *error = NULL;

  gb_fuzz_check_outcome (ask_view (trace, view, &error), &error);
}

static GbView *
pick_view (const GbTable *table, GRand *rand)
{
  g_autofree const GbColumn **columns = gb_table_list_columns (table);
  GbView *view = gb_view_new (table);
  guint n_columns = g_strv_length ((GStrv) columns);

  gb_view_place_column (view, "size", FALSE, 0);
  for (guint i = 0; i < 6; i++)
    gb_view_place_column (view, columns[g_rand_int_range (rand, 0, n_columns)]->id,
                          i < 2 && g_rand_int_range (rand, 0, 4), i);
  return view;
}

static const GbTable *
pick_table (GbTrace *trace, GRand *rand)
{
  const GbTable *picked = gb_table_list ()[0];
  int n_found = 0;

  for (const GbTable *const *table = gb_table_list (); *table != NULL; table++)
    if (gb_trace_has_table (trace, *table) && g_rand_int_range (rand, 0, ++n_found) == 0)
      picked = *table;
  return picked;
}

void
gb_fuzz_ask (GbStore *store, GRand *rand, gboolean sound)
{
  g_autoptr (GbTrace) trace = gb_trace_new (store, NULL);
  g_autoptr (GbView) view = pick_view (pick_table (trace, rand), rand);
  gint64 duration = gb_trace_get_duration (trace);
  gint64 middle = MAX (1, duration / g_rand_int_range (rand, 2, 6));
  GError *error = NULL;
  gboolean answered;

  g_strfreev (gb_catalog_list_warnings (gb_store_get_catalog (store)));
  if (sound && view->table->shape == GB_SHAPE_BLOCKS && middle < duration)
    check_blocks (trace, view->table, middle);
  if (g_rand_boolean (rand) && middle < duration)
    view->range.from = middle;
  answered = ask_view (trace, view, &error);
  if (sound)
    g_assert_no_error (error);
  gb_fuzz_check_outcome (answered, &error);
}
