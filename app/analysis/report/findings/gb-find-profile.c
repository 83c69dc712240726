/* gb-find-profile.c: what another profiler's sums say of the peak, of growth and of churn. */
#include "analysis/report/findings/gb-topics-private.h"
#include "analysis/trace/gb-estimates.h"

static const GbTable *
find_table (GbInquest *inquest)
{
  return gb_inquest_find_table (inquest, "profile");
}

/* The snapshot with most of @column, or NULL if it has none. */
static GbFinding *
find_largest (GbInquest *inquest, const char *column, const char *id, const char *title,
              const char **snapshot)
{
  g_autoptr (GbView) all = gb_inquest_new_view (find_table (inquest), "snapshot", column, NULL);
  g_autoptr (GArray) sums = gb_inquest_ask (inquest, all, 2, FALSE);
  GbFinding *finding;

  if (sums->len == 0 || gb_sum_at (sums, 0)->numbers[1] <= 0)
    return NULL;
  *snapshot = sums->len > 1 ? gb_sum_at (sums, 0)->texts[0] : NULL;
  finding = gb_inquest_add (inquest, id, title, gb_inquest_regroup (all, GB_SITE));
  if (*snapshot != NULL)
    gb_inquest_narrow (finding->view, "snapshot", *snapshot);
  finding->bytes = gb_sum_at (sums, 0)->numbers[1];
  gb_inquest_add_sites (inquest, finding, finding->bytes, FALSE);
  return finding;
}

static GbFinding *
find_in_last (GbInquest *inquest, const char *column, const char *id, const char *title)
{
  g_autoptr (GbView) view = gb_inquest_new_view (find_table (inquest), GB_SITE, column, NULL);
  gint64 bytes = gb_inquest_total (inquest, inquest->trace, view, column);
  GbFinding *finding;

  if (bytes == GB_UNKNOWN)
    return NULL;
  finding = gb_inquest_add (inquest, id, title, gb_view_copy (view));
  finding->bytes = bytes;
  gb_inquest_add_sites (inquest, finding, bytes, FALSE);
  return finding;
}

static gboolean
has_negative_amounts (const GbCatalog *catalog)
{
  for (guint i = 1; i < catalog->amounts->len; i++)
    if (g_array_index (catalog->amounts, GbAmount, i).high < 0)
      return TRUE;
  return FALSE;
}

static void
find_peak (GbInquest *inquest)
{
  const GbCatalog *catalog = gb_trace_get_catalog (inquest->trace);
  const GbProfileFile *last = gb_catalog_profile (catalog, catalog->profiles->len - 1);
  const char *snapshot = NULL;
  GbFinding *finding = find_largest (inquest, "at_peak", "peak", _ ("Peak"), &snapshot);

  if (finding == NULL && catalog->profiles->len > 2)
    finding = find_largest (inquest, "size", "peak", _ ("Peak"), &snapshot);
  if (finding != NULL)
    finding->headline = snapshot != NULL ? g_strdup_printf (_ ("%s in snapshot %s"),
                                                            gb_size_text (finding->bytes), snapshot)
                                         : g_strdup (gb_size_text (finding->bytes));

  /* The size of a table of blocks takes in those that were freed. */
  if (gb_catalog_get_property (catalog, GB_PROPERTY_EXPORTED_BY) != NULL)
    {
      if ((finding = find_in_last (inquest, "size", "size", _ ("Size"))) != NULL)
        finding->headline = g_strdup_printf (_ ("%s in the table that was exported"),
                                             gb_size_text (finding->bytes));
      return;
    }
  if ((finding = find_in_last (inquest, "size", "live", _ ("Live"))) == NULL)
    return;
  finding->is_difference = has_negative_amounts (catalog);
  finding->headline = g_strdup_printf (
      finding->is_difference ? _ ("A net change of %s in the time that %s covers")
                             : _ ("%s when %s was written"),
      gb_size_text (finding->bytes), gb_catalog_string (catalog, last->name) ?: "?");
}

/* Samples come and go by chance, so a rise must be well over the error of the difference. */
static void
find_growth (GbInquest *inquest)
{
  const GbCatalog *catalog = gb_trace_get_catalog (inquest->trace);
  const GbSampling *sampling = gb_trace_find_sampling (inquest->trace, find_table (inquest));
  g_autoptr (GbView) view = gb_inquest_new_view (find_table (inquest), GB_SITE, "size", NULL);
  g_autoptr (GbView) first = gb_view_copy (view);
  GbInquest against_first = *inquest;
  guint n = catalog->profiles->len - 1;
  gint64 before, after;
  GbFinding *finding;

  if (n < 2)
    return;

  /* jemalloc's final dump follows the destructors, which free a cache that only grew. */
  if (n > 2
      && g_str_has_suffix (gb_catalog_string (catalog, gb_catalog_profile (catalog, n)->name) ?: "",
                           ".f.heap"))
    view->range.to = (gint64) gb_catalog_profile (catalog, --n)->time + 1;
  first->range.to = (gint64) gb_catalog_profile (catalog, 1)->time + 1;
  before = gb_inquest_total (inquest, inquest->trace, first, "size");
  after = gb_inquest_total (inquest, inquest->trace, view, "size");
  if (before == GB_UNKNOWN || after == GB_UNKNOWN
      || after - before
             <= (sampling ? MAX (2 * gb_sampling_bound_error (sampling, after + before), 0) : 0))
    return;

  finding = gb_inquest_add (inquest, "growth", _ ("Growth"), gb_view_copy (view));
  finding->bytes = after - before;
  finding->headline =
      g_strdup_printf (_ ("+%s over %s snapshots, from %s to %s"), gb_size_text (after - before),
                       gb_count_text (n), gb_size_text (before), gb_size_text (after));
  finding->compares = TRUE;
  against_first.baseline = inquest->trace;
  against_first.baseline_range = first->range;
  against_first.error = inquest->error;
  gb_add_changed_sites (&against_first, finding, TRUE);
  inquest->error = against_first.error;

  /* The report's own baseline is not meant, so the tables show every snapshot instead. */
  finding->compares = FALSE;
  finding->is_difference = TRUE;
  gb_view_place_column (finding->view, "snapshot", TRUE, 0);
  finding->view->sort = g_strdup ("snapshot");
  for (guint i = 0; i < finding->culprits->len; i++)
    gb_view_place_column (((GbCulprit *) finding->culprits->pdata[i])->view, "snapshot", TRUE, 0);
}

static void
find_churn (GbInquest *inquest)
{
  GbFinding *finding = find_in_last (inquest, "allocated", "allocated", _ ("Allocated"));

  if (finding == NULL)
    return;
  finding->count = gb_inquest_total (inquest, inquest->trace, finding->view, "allocations");
  finding->headline =
      finding->count == GB_UNKNOWN
          ? g_strdup (gb_size_text (finding->bytes))
          : g_strdup_printf (_ ("%s allocations, of %s in all"), gb_count_text (finding->count),
                             gb_size_text (finding->bytes));
}

void
gb_find_in_profiles (GbInquest *inquest, GbTopic topic)
{
  if (find_table (inquest) == NULL)
    return;
  if (topic == GB_TOPIC_PEAK)
    find_peak (inquest);
  else if (topic == GB_TOPIC_GROWTH)
    find_growth (inquest);
  else if (topic == GB_TOPIC_CHURN)
    find_churn (inquest);
}
