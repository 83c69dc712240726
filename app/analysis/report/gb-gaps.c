/* gb-gaps.c: which answers are touched by what a trace is known to miss.
 *
 * Of a missing row only its process or tag may be known, so filters are evaluated with three
 * values, and a gap is out of a view only if they certainly reject it.
 */
#include "analysis/report/gb-gaps.h"

#include "analysis/columns/gb-column-internal.h"
#include "analysis/scan/gb-filter-internal.h"
#include "base/gb-units.h"

typedef enum
{
  NO,
  MAYBE,
  YES,
} Truth;

static gboolean
is_one_of (const GbColumn *column, const char *const *ids)
{
  return g_strv_contains (ids, column->id);
}

#define IS(column, ...) is_one_of (column, (const char *const[]){ __VA_ARGS__, NULL })

static Truth
test_text (const GbTerm *term, const char *text)
{
  if (text == NULL)
    return MAYBE;
  return term->text != NULL && gb_filter_passes_text (term, text) ? YES : NO;
}

static Truth
test_comparison (const GbTerm *term, const GbGap *gap, GbTrace *trace)
{
  const GbCatalog *catalog = gb_trace_get_catalog (trace);
  const GbProcess *process = gb_catalog_process (catalog, gap->process);
  const char *name = gb_catalog_string (catalog, process->name);
  const GbColumn *column = &term->column->column;

  if (IS (column, "tag"))
    return test_text (term, gb_catalog_string (catalog, gap->tag));
  if (IS (column, "process_name"))
    return test_text (term, name);
  if (IS (column, "process") && name != NULL)
    return MAX (test_text (term, gb_trace_get_process_label (trace, gap->process)),
                term->op == GB_TERM_EQUAL ? test_text (term, name) : NO);
  if (IS (column, "pid") && gap->process != 0 && process->pid != GB_NO_ID
      && term->op == GB_TERM_EQUAL)
    return term->text != NULL && term->number == process->pid ? YES : NO;
  return MAYBE;
}

/* Also sets @tests_ends if the answer depends on how or when a block ended. */
static Truth
test_term (const GbTerm *term, const GbGap *gap, GbTrace *trace, gboolean *tests_ends)
{
  Truth truth = term->op == GB_TERM_OR ? NO : YES;

  if (term->operands == NULL)
    {
      *tests_ends |= term->column->source != GB_FROM_KEY
                     && !IS (&term->column->column, "size", "size_class", "address", "start");
      return test_comparison (term, gap, trace);
    }
  for (guint i = 0; i < term->operands->len; i++)
    {
      Truth operand = test_term (term->operands->pdata[i], gap, trace, tests_ends);

      truth = term->op == GB_TERM_OR ? MAX (truth, operand) : MIN (truth, operand);
    }
  return term->op == GB_TERM_NOT ? YES - truth : truth;
}

static gboolean
is_filtered_out (const GbGap *gap, GbTrace *trace, const GbView *view, gboolean *tests_ends)
{
  for (char **query = view->filters; *query != NULL; query++)
    {
      g_autoptr (GbTerm) term = gb_term_parse (view->table, *query, NULL, NULL);

      if (term != NULL && test_term (term, gap, trace, tests_ends) == NO)
        return TRUE;
    }
  return FALSE;
}

static gboolean
term_needs_scan (const GbTerm *term)
{
  for (guint i = 0; term->operands != NULL && i < term->operands->len; i++)
    if (term_needs_scan (term->operands->pdata[i]))
      return TRUE;
  return term->operands == NULL && term->column->needs_scan;
}

gboolean
gb_view_needs_scan (const GbView *view, const GbField *field)
{
  for (char **query = view->filters; *query != NULL; query++)
    {
      g_autoptr (GbTerm) term = gb_term_parse (view->table, *query, NULL, NULL);

      if (term != NULL && term_needs_scan (term))
        return TRUE;
    }
  return gb_column_info (field->column)->needs_scan;
}

/* A block whose free is missing is still listed with its true size, but lives too long. */
static GbDoubt
assess_missing_frees (const GbField *field, gboolean from_start)
{
  gboolean is_amount = IS (field->column, "size", "count");

  if (is_amount && from_start)
    return GB_DOUBT_NONE;
  if (field->aggregate == GB_AGGREGATE_AVERAGE || field->aggregate == GB_AGGREGATE_MIN)
    return GB_DOUBT_UNKNOWN;
  return is_amount || IS (field->column, "peak", "leaked")
                 || (from_start && IS (field->column, "impacting_size"))
             ? GB_DOUBT_UPPER_BOUND
             : GB_DOUBT_UNKNOWN;
}

GbDoubt
gb_gap_assess (const GbGap *gap, GbTrace *trace, const GbView *view, const GbField *field)
{
  gboolean has_blocks = view->table->shape == GB_SHAPE_BLOCKS;
  guint32 verdicts = gb_view_needs_scan (view, field) ? GB_LAYER_BIT (GB_LAYER_HOLDERS) : 0;
  gboolean tests_ends = FALSE;

  if (!(gap->layers & (gb_table_get_layers (view->table) | verdicts))
      || is_filtered_out (gap, trace, view, &tests_ends))
    return GB_DOUBT_NONE;

  if ((gap->after_end && view->range.to <= gb_trace_get_duration (trace))
      || (gap->whole_from != 0 && (gint64) gap->whole_from == gb_trace_get_kept_from (trace)
          && view->range.from >= (gint64) gap->whole_from))
    return GB_DOUBT_NONE;

  /* Blocks from before the range may be missing, and growth then lacks only their frees. */
  if (gap->whole_from != 0 && view->range.from >= (gint64) gap->whole_from)
    return !has_blocks                                                        ? GB_DOUBT_NONE
           : IS (field->column, "impacting_size") && gb_field_adds_up (field) ? GB_DOUBT_UPPER_BOUND
                                                                              : GB_DOUBT_UNKNOWN;
  if (gap->effect == GB_GAP_TOO_HIGH && has_blocks && !tests_ends)
    return assess_missing_frees (field, view->range.from == 0);
  return GB_DOUBT_UNKNOWN;
}

const char **
gb_gap_list_tables (const GbGap *gap)
{
  GPtrArray *ids = g_ptr_array_new ();

  for (const GbTable *const *table = gb_table_list (); *table != NULL; table++)
    if (gap->layers & gb_table_get_layers (*table))
      g_ptr_array_add (ids, (char *) (*table)->id);
  g_ptr_array_add (ids, NULL);
  return (const char **) g_ptr_array_free (ids, FALSE);
}

const char *
gb_gap_get_effect_id (const GbGap *gap)
{
  static const char *const ids[GB_N_GAP_EFFECTS] = {
    [GB_GAP_EITHER_WAY] = "either way", [GB_GAP_TOO_LOW] = "too low", [GB_GAP_TOO_HIGH] = "too high"
  };

  return ids[gap->effect];
}

char *
gb_gap_describe (const GbGap *gap, GbTrace *trace)
{
  const GbCatalog *catalog = gb_trace_get_catalog (trace);
  g_autofree char *count = gb_format_count (gap->count);
  GString *text = g_string_new (NULL);

  if (gap->process != 0)
    g_string_append_printf (text, "%s: ", gb_trace_get_process_label (trace, gap->process));
  if (gap->tag != 0)
    g_string_append_printf (text, "%s: ", gb_catalog_string (catalog, gap->tag));
  g_string_append (text, gb_catalog_string (catalog, gap->text));
  if (gap->count > 0)
    g_string_append_printf (text, " (%s)", count);
  return g_string_free (text, FALSE);
}
