/* gb-find-change.c: what is more, or less, than in the baseline.
 *
 * An edit moves every line below it, so the sites of two traces are compared by function.  The line
 * that is shown is the one that gained most.
 */
#include "analysis/report/findings/gb-topics-private.h"

static char *
format_signed (GbType type, gint64 change)
{
  return g_strconcat (change > 0 ? "+" : "", gb_inquest_spell ((char[32]){ 0 }, type, change),
                      NULL);
}

static const char *
find_line (const GArray *lines, const char *blame)
{
  for (guint i = 0; i < lines->len; i++)
    if (g_strcmp0 (gb_sum_at (lines, i)->texts[0], blame) == 0)
      return gb_sum_at (lines, i)->texts[1];
  return NULL;
}

void
gb_add_changed_sites (GbInquest *inquest, GbFinding *finding, gboolean rose)
{
  g_autoptr (GbView) view = gb_view_copy (finding->view);
  g_autoptr (GArray) functions = NULL, lines = NULL;
  gboolean by_line;
  GbField field;
  GbType type;

  gb_field_parse (&field, view->table, view->columns[0], NULL);
  type = gb_field_get_type (&field);
  finding->compares = TRUE;
  g_free (view->sort);
  view->sort = g_strconcat (rose ? "-" : "", view->columns[0], NULL);
  functions = gb_inquest_ask (inquest, view, GB_MOST_CULPRITS, TRUE);
  by_line = g_strv_contains ((const char **) view->group, "blame_line");
  gb_view_place_column (view, "blame_line", TRUE, 1);
  lines = by_line ? NULL : gb_inquest_ask (inquest, view, 0, TRUE);
  for (guint i = 0; i < functions->len; i++)
    {
      const GbSum *sum = gb_sum_at (functions, i);
      gint64 change = sum->numbers[1 + by_line];
      GbCulprit *culprit;

      if (change == GB_UNKNOWN || (rose ? change <= 0 : change >= 0))
        break;
      culprit = gb_finding_add_site (finding, sum->texts[0],
                                     by_line ? sum->texts[1] : find_line (lines, sum->texts[0]),
                                     type == GB_TYPE_BYTES ? change : GB_UNKNOWN);
      culprit->count = type == GB_TYPE_BYTES ? GB_UNKNOWN : change;
      g_free (culprit->amount);
      culprit->amount = format_signed (type, change);
    }
}

static void
compare (GbInquest *inquest, const GbTable *table, const char *column, const char *id,
         const char *what)
{
  g_autoptr (GbView) view = gb_inquest_new_view (table, "blame", column, NULL);
  g_autofree char *change = NULL;
  gint64 before, after;
  GbFinding *finding;
  GbField field;
  GbType type;

  if (!gb_field_parse (&field, table, column, NULL)
      || (before = gb_inquest_total (inquest, inquest->baseline, view, column)) == GB_UNKNOWN
      || (after = gb_inquest_total (inquest, inquest->trace, view, column)) == GB_UNKNOWN
      || before == after)
    return;

  type = field.column->type;
  change = format_signed (type, after - before);
  finding = gb_inquest_add (inquest, id, _ ("Change"), gb_view_copy (view));
  *(type == GB_TYPE_BYTES ? &finding->bytes : &finding->count) = after - before;
  /* Translators: "Heap peak: +1.00 MB, from 2.00 MB to 3.00 MB". */
  finding->headline =
      g_strdup_printf (_ ("%s %s: %s, from %s to %s"), _ (table->allocator.label ?: table->title),
                       what, change, gb_inquest_spell ((char[32]){ 0 }, type, before),
                       gb_inquest_spell ((char[32]){ 0 }, type, after));
  gb_add_changed_sites (inquest, finding, after > before);
}

void
gb_find_change (GbInquest *inquest)
{
  g_autoptr (GPtrArray) tables = gb_inquest_list_tables (inquest);
  const GbTable *profile = gb_inquest_find_table (inquest, "profile");
  gboolean is_compared = FALSE;

  if (inquest->baseline == NULL)
    return;
  for (guint i = 0; i < tables->len; i++)
    if (gb_trace_has_table (inquest->baseline, tables->pdata[i]))
      {
        is_compared = TRUE;
        compare (inquest, tables->pdata[i], "at_peak", "peak_change", _ ("peak"));
        compare (inquest, tables->pdata[i], "lost", "lost_change", _ ("lost"));
        compare (inquest, tables->pdata[i], "leaked", "never_freed_change", _ ("never freed"));
        compare (inquest, tables->pdata[i], "count", "calls_change", _ ("calls"));
      }
  if (profile != NULL && gb_trace_has_table (inquest->baseline, profile))
    {
      is_compared = TRUE;
      compare (inquest, profile, "at_peak", "peak_change", _ ("peak"));
      compare (inquest, profile, "size", "live_change", _ ("live"));
      compare (inquest, profile, "allocated", "allocated_change", _ ("allocated"));
    }
  if (inquest->findings->len == 0)
    gb_inquest_add (inquest, is_compared ? "no_change" : "not_compared", _ ("Change"), NULL)
        ->headline =
        g_strdup (is_compared ? _ ("None in the peak, the bytes never freed or the calls")
                              : _ ("The two traces have no blocks of the same kind"));
}
