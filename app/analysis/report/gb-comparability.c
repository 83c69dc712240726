/* gb-comparability.c: what makes a difference of two traces mean less than it seems to. */
#include "analysis/report/gb-comparability.h"

GStrv
gb_baseline_list_warnings (const GbBaseline *baseline, GbTrace *trace, const GbTable *table)
{
  g_autoptr (GStrvBuilder) list = g_strv_builder_new ();

  if (!g_str_equal (gb_trace_get_time_unit (baseline->trace), gb_trace_get_time_unit (trace)))
    g_strv_builder_add (list, _ ("The traces count time in different units"));
  if (gb_trace_has_table (trace, table) && !gb_trace_has_table (baseline->trace, table))
    {
      g_autofree char *text =
          g_strdup_printf (_ ("The baseline has no %s data, so nothing is subtracted"), table->id);

      g_strv_builder_add (list, text);
    }
  return g_strv_builder_end (list);
}
