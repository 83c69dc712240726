/* gb-find-problems.c: the program's mistakes, and what the trace misses. */
#include "analysis/report/findings/gb-topics-private.h"
#include "analysis/report/gb-gaps.h"

static void
find_mistakes (GbInquest *inquest, const GbTable *table)
{
  g_autoptr (GbView) by_kind = gb_inquest_new_view (table, "kind", "count,size", NULL);
  g_autoptr (GArray) kinds = gb_inquest_ask (inquest, by_kind, GB_MOST_CULPRITS, FALSE);

  for (guint i = 0; i < kinds->len; i++)
    {
      const GbSum *kind = gb_sum_at (kinds, i);
      GbFinding *finding = gb_inquest_add (inquest, "problem", _ ("Problems"),
                                           gb_inquest_new_view (table, GB_SITE, "count", NULL));

      if (kinds->len > 1)
        gb_inquest_narrow (finding->view, "kind", kind->texts[0]);
      finding->is_warning = TRUE;
      finding->count = kind->numbers[1];
      finding->bytes = kind->numbers[2];
      finding->headline = g_strdup_printf (
          g_dngettext (NULL, "%s: %s time, with %s", "%s: %s times, with %s", finding->count),
          kind->texts[0] ?: "?", gb_count_text (finding->count), gb_size_text (finding->bytes));
      gb_inquest_add_sites (inquest, finding, finding->count, FALSE);
    }
}

static void
find_gaps (GbInquest *inquest)
{
  const GbCatalog *catalog = gb_trace_get_catalog (inquest->trace);
  guint n_gaps = catalog->gaps->len - 1;
  GbFinding *finding;

  if (n_gaps == 0)
    return;
  finding = gb_inquest_add (inquest, GB_FINDING_GAPS, _ ("Not seen"), NULL);
  finding->is_warning = TRUE;
  finding->count = n_gaps;
  finding->headline =
      g_strdup_printf (g_dngettext (NULL, "The trace has %s gap, so some figures may be off",
                                    "The trace has %s gaps, so some figures may be off", n_gaps),
                       gb_count_text (n_gaps));
  for (guint i = 1; i <= MIN (n_gaps, GB_MOST_CULPRITS); i++)
    {
      g_autofree char *text = gb_gap_describe (gb_catalog_gap (catalog, i), inquest->trace);

      gb_finding_add_line (finding, text, GB_UNKNOWN);
    }
}

static void
find_sampling (GbInquest *inquest)
{
  const GbSampling *sampling =
      gb_catalog_find_sampling (gb_trace_get_catalog (inquest->trace), GB_ALL_LAYERS);
  GbFinding *finding;

  if (sampling == NULL)
    return;
  finding = gb_inquest_add (inquest, "estimates", _ ("Estimates"), NULL);
  finding->headline =
      g_strdup (gb_catalog_string (gb_trace_get_catalog (inquest->trace), sampling->text) ?: "");
}

void
gb_find_problems (GbInquest *inquest)
{
  const GbTable *table = gb_inquest_find_layer (inquest, GB_LAYER_PROBLEMS);

  if (table != NULL)
    find_mistakes (inquest, table);
  find_gaps (inquest);
  find_sampling (inquest);
}
