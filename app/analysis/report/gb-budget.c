/* gb-budget.c: whether a total is within its limit, and whether the trace can tell. */
#include "analysis/report/gb-budget.h"

#include "analysis/report/gb-gaps.h"
#include "base/gb-units.h"

#include <math.h>

#define N_BLAMED 5

static gboolean
parse_share (GbBudget *self, const char *text)
{
  char *end;

  self->is_relative = TRUE;
  self->share = g_ascii_strtod (text, &end) / 100;
  return (*text == '+' || *text == '-') && g_str_equal (end, "%") && isfinite (self->share);
}

void
gb_budget_settle (GbBudget *self, gint64 baseline_total)
{
  /* The nudge keeps a rise of exactly the share within it. */
  double rise = floor (fabs ((double) baseline_total) * self->share + 1e-6);

  self->most = baseline_total + (gint64) CLAMP (rise + (double) self->most, -0x1p62, 0x1p62);
}

gboolean
gb_budget_parse (GbBudget *self, const GbTable *table, gint64 time_scale, const char *text,
                 GError **error)
{
  const char *value = strchr (text, '=');
  g_autofree char *name = value ? g_strndup (text, value - text) : NULL;
  GbType type;

  if (value == NULL)
    return gb_fail (error, GB_ERROR_USAGE,
                    _ ("--max takes COLUMN=SIZE, such as peak=512MB, not \"%s\""), text);
  if (!gb_field_parse (&self->field, table, name, error))
    return FALSE;

  value++;
  type = gb_field_get_type (&self->field);
  if (type != GB_TYPE_BYTES && type != GB_TYPE_COUNT && type != GB_TYPE_TIME)
    return gb_fail (error, GB_ERROR_USAGE, _ ("The column %s has no total to check"), name);
  if (self->field.aggregate == GB_AGGREGATE_DEFAULT
      && (type == GB_TYPE_TIME || (type == GB_TYPE_BYTES && table->shape == GB_SHAPE_COUNTERS)))
    return gb_fail (error, GB_ERROR_USAGE, _ ("These values have no total; give %s:max or %s:avg"),
                    name, name);
  if (g_str_has_suffix (value, "%"))
    return parse_share (self, value)
           || gb_fail (error, GB_ERROR_USAGE,
                       _ ("A percentage is a change from the baseline, such as +5%%, not \"%s\""),
                       value);
  self->is_relative = *value == '+';
  value += self->is_relative;
  if (type == GB_TYPE_BYTES ? gb_parse_size (value, &self->most)
      : type == GB_TYPE_TIME
          ? gb_parse_time (value, time_scale, &self->most)
          : g_ascii_string_to_signed (value, 10, G_MININT64, G_MAXINT64, &self->most, NULL))
    return TRUE;
  return gb_fail (error, GB_ERROR_USAGE, _ ("\"%s\" is not a value for the column %s"), value,
                  name);
}

/* The checked view with @id as its one data column, largest first. */
static GbView *
copy_with_column (const GbView *checked, const char *id)
{
  GbView *view = gb_view_copy (checked);

  gb_view_remove_column (view, id);
  g_strfreev (view->columns);
  view->columns = g_strdupv ((char *[]){ (char *) id, NULL });
  g_free (view->sort);
  view->sort = g_strconcat ("-", id, NULL);
  return view;
}

/* Snapshots must not be added up, so theirs is the total of the largest. */
static gboolean
find_total (GbTrace *trace, const GbView *checked, const char *id, gint64 *total, GError **error)
{
  g_autoptr (GbView) view = copy_with_column (checked, id);
  gboolean by_snapshot = view->table->shape == GB_SHAPE_SNAPSHOTS;
  g_autoptr (GbResult) result = NULL;
  GError *failure = NULL;
  const GbValue *values;

  view->limit = 0;
  g_strfreev (view->group);
  view->group = g_strdupv ((char *[]){ by_snapshot ? "snapshot" : NULL, NULL });
  result = (by_snapshot ? gb_result_new : gb_result_new_total) (trace, view, NULL, NULL, error);
  if (result == NULL)
    return FALSE;
  values = gb_result_next (result, &failure);
  *total = values != NULL && !values[by_snapshot].absent ? values[by_snapshot].number : 0;
  if (failure != NULL)
    g_propagate_error (error, failure);
  return failure == NULL;
}

static void
weigh_gaps (const GbBudget *self, GbTrace *trace, const GbView *view, GbVerdict *verdict)
{
  const GbCatalog *catalog = gb_trace_get_catalog (trace);

  for (guint i = 1; i < catalog->gaps->len; i++)
    {
      GbGap *gap = gb_catalog_gap (catalog, i);
      GbDoubt doubt = gb_gap_assess (gap, trace, view, &self->field);

      /* An upper bound that is within the budget proves it. */
      if (doubt == GB_DOUBT_UPPER_BOUND && !verdict->is_over)
        verdict->is_upper_bound = TRUE;
      else if (doubt != GB_DOUBT_NONE)
        g_ptr_array_add (verdict->gaps, gap);
    }
  verdict->is_upper_bound &= verdict->gaps->len == 0;
}

/* The processes that the view lists and that were not scanned, having called exec, are no gap: no
 * leak checker judges them.  But some process must have been scanned. */
static gboolean
weigh_scans (GbTrace *trace, const GbView *checked, GbVerdict *verdict, GError **error)
{
  const GbCatalog *catalog = gb_trace_get_catalog (trace);
  g_autoptr (GbView) view = copy_with_column (checked, "lost");
  g_autoptr (GbResult) result = NULL;
  GError *failure = NULL;
  const GbValue *values;

  for (guint i = 1; i < catalog->processes->len; i++)
    verdict->n_replaced += gb_catalog_process (catalog, i)->scan == GB_SCAN_REPLACED;
  if ((result = gb_result_new_total (trace, view, NULL, NULL, error)) == NULL)
    return FALSE;
  values = gb_result_next (result, &failure);
  verdict->lacks_scan = !gb_trace_has_scan (trace) || (values != NULL && values[0].absent);
  if (failure != NULL)
    g_propagate_error (error, failure);
  return failure == NULL;
}

GbVerdict *
gb_budget_judge (const GbBudget *self, GbTrace *trace, const GbView *view, GError **error)
{
  g_autofree char *id = gb_field_dup_id (&self->field);
  GbVerdict *verdict;
  gint64 total;

  if (!gb_trace_has_column (trace, view->table, self->field.column)
      && gb_trace_has_table (trace, view->table))
    {
      gb_fail (error, GB_ERROR_FAILED,
               _ ("The budget cannot be checked, because the profile does not measure %s"),
               self->field.column->id);
      return NULL;
    }
  if (!find_total (trace, view, id, &total, error))
    return NULL;
  verdict = g_new (GbVerdict, 1);
  *verdict = (GbVerdict){ total, total > self->most, .gaps = g_ptr_array_new () };
  weigh_gaps (self, trace, view, verdict);

  /* Problems are found, not recorded: a trace with none has an answer. */
  verdict->lacks_table = !gb_trace_has_table (trace, view->table) && verdict->gaps->len == 0
                         && !(gb_table_get_layers (view->table) & GB_LAYER_BIT (GB_LAYER_PROBLEMS));
  if (view->table->shape == GB_SHAPE_BLOCKS && gb_view_needs_scan (view, &self->field)
      && !weigh_scans (trace, view, verdict, error))
    g_clear_pointer (&verdict, gb_verdict_free);
  return verdict;
}

void
gb_verdict_free (GbVerdict *self)
{
  g_ptr_array_unref (self->gaps);
  g_free (self);
}

GbView *
gb_budget_dup_blame_view (const GbBudget *self, const GbView *view)
{
  g_autofree char *id = gb_field_dup_id (&self->field);
  /* The stacks' own peaks fall at different times; what they held at the peak adds up to it. */
  GbView *blame = copy_with_column (view, g_str_equal (id, "peak") ? "at_peak" : id);

  if (!g_strv_contains ((const char **) blame->group, "stack"))
    gb_view_place_column (blame, "stack", TRUE, G_MAXUINT);
  if (!g_strv_contains ((const char **) blame->group, "blame_line") && blame->flip == GB_FLIP_NONE
      && !blame->by_module)
    gb_view_place_column (blame, "blame_line", TRUE, G_MAXUINT);
  if (blame->table->shape == GB_SHAPE_SNAPSHOTS)
    gb_view_place_column (blame, "snapshot", TRUE, 0);
  blame->limit = blame->limit ?: N_BLAMED;
  return blame;
}
