/* test-analysis.c: the engine's numbers against a replay of invented traces.
 *
 * The large trace crosses chunks, groups of totals and every tier, and has a tape.
 */
#include "analysis/pivot/gb-pivot.h"
#include "analysis/series/gb-series.h"
#include "analysis/view/gb-expr.h"
#include "base/gb-units.h"
#include "lib/gb-model.h"
#include "lib/gb-test.h"
#include "store/gb-tape.h"

#define N_TYPES 4

typedef struct
{
  gint64 count, size, impacting, leaked, at_peak, peak, largest, level;
} Sums;

typedef struct
{
  const GbModel *model;
  gint64 from, to;
  gint64 least_size;   /* the filter */
  gboolean by_process; /* alone, and not also by type */
} Question;

static Question
ask (const GbModel *model, GbRange range, gint64 least_size)
{
  gint64 to = gb_model_find_ordinal (model, range.to);

  return (Question){ model, MIN (gb_model_find_ordinal (model, range.from), to), to, least_size };
}

static gboolean
is_listed (const Question *q, const GbModelBlock *block)
{
  return block->start < q->to && block->end >= q->from && block->size >= q->least_size;
}

static guint
group_of (const Question *q, const GbModelBlock *block)
{
  if (q->by_process)
    return block->process * N_TYPES;
  return block->process * N_TYPES + (block->start >= q->from) + 2 * (block->end < q->to);
}

static void
replay (const Question *q, Sums *sums)
{
  gint64 total = 0, peak, peak_at = q->from;

  for (guint i = 0; i < q->model->blocks->len; i++)
    {
      const GbModelBlock *block = gb_model_block (q->model, i);
      Sums *group = &sums[group_of (q, block)];

      if (!is_listed (q, block))
        continue;
      group->count++;
      group->size += block->size;
      group->largest = MAX (group->largest, block->size);
      group->leaked +=
          block->ended_by == GB_ENDED_EXIT || block->ended_by == GB_ENDED_NEVER ? block->size : 0;
      if (block->start < q->from)
        {
          group->peak = group->level += block->size;
          total += block->size;
        }
    }

  peak = total;
  for (gint64 at = q->from; at < q->to; at++)
    {
      gint32 step = g_array_index (q->model->steps, gint32, at);
      const GbModelBlock *block = gb_model_block (q->model, ABS (step) - 1);
      gint64 change = !is_listed (q, block) ? 0 : step > 0 ? block->size : -block->size;
      Sums *group = &sums[group_of (q, block)];

      group->impacting += change;
      group->level += change;
      group->peak = MAX (group->peak, group->level);
      if ((total += change) > peak)
        peak = total, peak_at = at + 1;
    }

  for (guint i = 0; i < q->model->blocks->len; i++)
    {
      const GbModelBlock *block = gb_model_block (q->model, i);

      if (is_listed (q, block) && block->start < peak_at && block->end >= peak_at)
        sums[group_of (q, block)].at_peak += block->size;
    }
}

static void
check_groups (const GbModel *model, GbRange range, gint64 least_size, gboolean with_largest)
{
  static const char *const types[N_TYPES] = { "AOFO", "AIFO", "AOFI", "AIFI" };
  g_autoptr (GbView) view =
      gb_test_view ("heap", "process,type", "count,size,impacting_size,leaked,at_peak,peak");
  g_autofree char *filter = g_strdup_printf ("[size]:>=%d", (int) least_size);
  Question question = ask (model, range, least_size);
  g_autoptr (GPtrArray) rows = NULL;
  Sums sums[3 * N_TYPES] = { 0 };
  guint n_groups = 0;

  view->range = range;
  if (least_size > 0)
    gb_view_add_filter (view, filter);
  if (with_largest)
    gb_view_place_column (view, "size:max", FALSE, G_MAXUINT);
  rows = gb_test_list_rows (model->trace, view, NULL);
  replay (&question, sums);

  for (guint g = 0; g < G_N_ELEMENTS (sums); g++)
    {
      gint64 numbers[] = { sums[g].count,   sums[g].size, sums[g].impacting, sums[g].leaked,
                           sums[g].at_peak, sums[g].peak, sums[g].largest };
      g_autoptr (GString) want = g_string_new (gb_model_name_process (g / N_TYPES));

      g_string_append_printf (want, "|%s", types[g % N_TYPES]);
      for (guint i = 0; i < G_N_ELEMENTS (numbers) - !with_largest; i++)
        g_string_append_printf (want, "|%" G_GINT64_FORMAT, numbers[i]);
      n_groups += sums[g].count > 0;
      if (sums[g].count > 0
          && !g_ptr_array_find_with_equal_func (rows, want->str, g_str_equal, NULL))
        g_error ("no row %s among\n%s", want->str, g_strjoinv ("\n", (char **) rows->pdata));
    }
  g_assert_cmpuint (rows->len, ==, n_groups);
}

/* Groups and columns that a tape can serve, as a tree: a process's peak is not a sum. */
static void
check_tree (const GbModel *model, GbRange range, gint64 least_size)
{
  g_autoptr (GbView) view =
      gb_test_view ("heap", "process,stack", "count,size,impacting_size,at_peak,peak");
  g_autofree char *filter = g_strdup_printf ("[size]:>=%d", (int) least_size);
  Question question = ask (model, range, least_size);
  g_autoptr (GbPivot) pivot = NULL;
  g_autoptr (GbPage) page = NULL;
  Sums sums[3 * N_TYPES] = { 0 };
  guint n_groups = 0;

  view->range = range;
  if (least_size > 0)
    gb_view_add_filter (view, filter);
  pivot = gb_pivot_new (model->trace, view, NULL, NULL, NULL);
  page = gb_pivot_read (pivot, 0, 4, NULL, NULL);
  question.by_process = TRUE;
  replay (&question, sums);

  for (guint process = 0; process < 3; process++)
    {
      const Sums *own = &sums[process * N_TYPES];
      gint64 numbers[] = { own->count, own->size, own->impacting, own->at_peak, own->peak };

      n_groups += own->count > 0;
      for (guint row = 0; row < page->n_rows; row++)
        for (guint i = 0; i < G_N_ELEMENTS (numbers); i++)
          if (g_str_equal (page->rows[row].label, gb_model_name_process (process)))
            g_assert_cmpint (g_ascii_strtoll (page->rows[row].cells[i].plain, NULL, 10), ==,
                             numbers[i]);
    }
  g_assert_cmpuint (page->n_rows, ==, n_groups);
}

static const GbLine *
find_line (const GbSeries *series, guint process)
{
  for (guint i = 0; i < series->n_lines; i++)
    if (g_str_equal (series->lines[i].name, gb_model_name_process (process)))
      return &series->lines[i];
  return NULL;
}

static void
check_series (const GbModel *model, GbRange range, guint max_lines)
{
  g_autoptr (GbView) view = gb_test_view ("heap", "process", "");
  g_autoptr (GbSeries) series = NULL;
  Question question = ask (model, range, 0);
  gint64 levels[4] = { 0 }, at = 0, highest = 0, time, bytes;

  view->range = range;
  series =
      gb_series_new (model->trace, view, g_test_rand_int_range (1, 400), max_lines, NULL, NULL);
  g_assert_cmpint (series->origin, <=, range.from);

  /* Index 3 is the total.  "Bin" -1 brings the levels up to the start of the range. */
  for (int bin = -1; bin < (int) series->n_bins; bin++)
    {
      gint64 end = bin < 0
                       ? question.from
                       : gb_model_find_ordinal (model, series->origin + (bin + 1) * series->step);
      gint64 highs[4], stacked[4];

      memcpy (highs, levels, sizeof highs);
      memcpy (stacked, levels, sizeof stacked);
      for (; at < (bin + 1 == (int) series->n_bins ? question.to : MIN (end, question.to)); at++)
        {
          gint32 step = g_array_index (model->steps, gint32, at);
          const GbModelBlock *block = gb_model_block (model, ABS (step) - 1);

          levels[3] += step > 0 ? block->size : -block->size;
          levels[block->process] += step > 0 ? block->size : -block->size;
          if (levels[3] > highs[3])
            memcpy (stacked, levels, sizeof stacked);
          for (guint i = 0; i < 4; i++)
            highs[i] = MAX (highs[i], levels[i]);
        }
      for (guint i = 0; bin >= 0 && i < 4; i++)
        {
          const GbLine *line = i == 3 ? &series->total : find_line (series, i);

          g_assert_true (line != NULL || max_lines == 0 || highs[i] == 0);
          if (line == NULL)
            continue;
          g_assert_cmpint (line->high[bin], ==, highs[i]);
          g_assert_cmpint (line->stacked[bin], ==, stacked[i]);
          g_assert_cmpint (line->last[bin], ==, levels[i]);
          highest = MAX (highest, highs[i]);
        }
    }
  g_assert_true (gb_series_find_peak (model->trace, view, &time, &bytes, NULL, NULL));
  g_assert_cmpint (bytes, ==, highest);
}

static void
check_events (const GbModel *model, GbRange range)
{
  g_autoptr (GbView) view = gb_test_view ("events", "event", "count,size");
  g_autoptr (GString) want = g_string_new (NULL);
  g_autoptr (GPtrArray) rows = NULL;
  g_autoptr (GbSeries) series = NULL;
  g_autofree char *got = NULL;
  Question question = ask (model, range, 0);
  gint64 counts[2] = { 0 }, sizes[2] = { 0 }, drawn = 0;

  for (gint64 at = question.from; at < question.to; at++)
    {
      gint32 step = g_array_index (model->steps, gint32, at);
      const GbModelBlock *block = gb_model_block (model, ABS (step) - 1);

      if (step > 0 || block->ended_by == GB_ENDED_FREE)
        counts[step > 0]++, sizes[step > 0] += block->size;
    }
  for (guint i = 0; i < 2; i++)
    if (counts[i] > 0)
      g_string_append_printf (want, "%s%s|%" G_GINT64_FORMAT "|%" G_GINT64_FORMAT,
                              want->len ? " " : "", i ? "malloc" : "free", counts[i], sizes[i]);

  view->range = range;
  view->sort = g_strdup ("event");
  rows = gb_test_list_rows (model->trace, view, NULL);
  got = g_strjoinv (" ", (char **) rows->pdata);
  g_assert_cmpstr (got, ==, want->str);

  series = gb_series_new (model->trace, view, 50, 1, NULL, NULL);
  for (guint i = 0; i < series->n_lines; i++)
    for (guint bin = 0; bin < series->n_bins; bin++)
      drawn += series->lines[i].high[bin];
  g_assert_cmpint (drawn, ==, counts[0] + counts[1]);
}

static int
compare_by_size (gconstpointer a, gconstpointer b)
{
  const GbModelBlock *left = *(GbModelBlock *const *) a;
  const GbModelBlock *right = *(GbModelBlock *const *) b;

  return left->size != right->size ? (left->size < right->size ? 1 : -1) : left < right ? -1 : 1;
}

static void
check_blocks (const GbModel *model, GbRange range, gint64 least_size)
{
  g_autoptr (GbView) view = gb_test_view ("heap", "", "size,address,start,lifetime");
  g_autofree char *filter = g_strdup_printf ("NOT [size]:<%d", (int) least_size);
  g_autoptr (GPtrArray) want = g_ptr_array_new ();
  g_autoptr (GbResult) result = NULL;
  Question question = ask (model, range, least_size);

  for (guint i = 0; i < model->blocks->len; i++)
    if (is_listed (&question, gb_model_block (model, i)))
      g_ptr_array_add (want, gb_model_block (model, i));
  g_ptr_array_sort (want, compare_by_size);

  view->range = range;
  view->sort = g_strdup ("-size");
  gb_view_add_filter (view, filter);
  result = gb_result_new (model->trace, view, NULL, NULL, NULL);
  for (guint i = 0; i < want->len; i++)
    {
      const GbModelBlock *block = want->pdata[i];
      const GbValue *values = gb_result_next (result, NULL);

      g_assert_nonnull (values);
      g_assert_cmpint (values[0].number, ==, block->size);
      g_assert_cmpint (values[1].number, ==, block->address);
      g_assert_cmpint (values[2].number, ==, gb_model_time (model, block->start));
      g_assert_cmpint (values[3].absent, ==, block->end == GB_MODEL_NEVER);
      if (!values[3].absent)
        g_assert_cmpint (values[2].number + values[3].number, ==,
                         gb_model_time (model, block->end));
    }
  g_assert_null (gb_result_next (result, NULL));
  g_assert_null (gb_result_next (result, NULL));
}

static void
check_survivors (const GbModel *model, GbRange range)
{
  g_autoptr (GbView) view = gb_test_view ("heap", "", "count");
  gint64 alive_at = gb_model_pick_range (model).to;
  g_autofree char *query = gb_expr_survivors (model->trace, range.from, range.to, alive_at);
  gint64 from = gb_model_find_ordinal (model, range.from),
         to = gb_model_find_ordinal (model, range.to);
  gint64 until = gb_model_find_ordinal (model, alive_at), count = 0;
  g_autoptr (GbResult) result = NULL;

  for (guint i = 0; i < model->blocks->len; i++)
    count += gb_model_block (model, i)->start >= from && gb_model_block (model, i)->start < to
             && gb_model_block (model, i)->end >= until;
  gb_view_add_filter (view, query);
  result = gb_result_new_total (model->trace, view, NULL, NULL, NULL);
  g_assert_cmpint (gb_result_next (result, NULL)->number, ==, count);
}

static void
check_range (const GbModel *model, GbRange range, guint round)
{
  check_groups (model, range, round % 3 == 1 ? 200 : 0, round % 3 == 2);
  check_tree (model, range, round % 2 * 200);
  check_series (model, range, round % 2 ? 8 : 0);
  check_events (model, range);
  check_survivors (model, range);
}

static void
test_small_traces (void)
{
  for (guint seed = 0; seed < 12; seed++)
    {
      g_autofree char *name = g_strdup_printf ("%u.goldbar", seed);
      g_autofree char *path = gb_test_path (name);
      g_autoptr (GbModel) model = gb_model_new (path, 4 + seed * seed * 30, 0);

      for (guint round = 0; round < GB_ROUNDS (18); round++)
        {
          GbRange range = gb_model_pick_range (model);

          check_range (model, range, round);
          check_blocks (model, range, round % 2 * 100);
        }
    }
}

static void
test_large_trace (void)
{
  g_autofree char *path = gb_test_path ("large.goldbar");
  g_autoptr (GbModel) model = gb_model_new (path, 2800000, 1 << 25);
  const GArray *groups = gb_store_get_groups (gb_trace_get_store (model->trace), GB_LAYER_HEAP);
  guint tiers = 0, full_groups = 0;

  for (guint i = 0; i < groups->len; i++)
    {
      const GbChunkGroup *group = &g_array_index (groups, GbChunkGroup, i);

      tiers |= 1 << group->chunks[0]->tier;
      full_groups += group->n_chunks == GB_CHUNKS_PER_TOTAL && group->totals != NULL;
    }
  g_assert_cmpuint (tiers, ==, (1 << GB_N_TIERS) - 1);
  g_assert_cmpuint (full_groups, >, 0);
  g_assert_nonnull (gb_store_get_tape (gb_trace_get_store (model->trace), GB_LAYER_HEAP));

  for (guint round = 0; round < GB_ROUNDS (6); round++)
    check_range (model, round == 0 ? GB_RANGE_WHOLE : gb_model_pick_range (model), round);
  check_blocks (model, GB_RANGE_WHOLE, 360);
}

int
main (int argc, char **argv)
{
  gb_test_init (&argc, &argv);
  g_test_add_func ("/analysis/small-traces", test_small_traces);
  g_test_add_func ("/analysis/large-trace", test_large_trace);
  return g_test_run ();
}
