/* gb-find-peak.c: who held the most that was ever outstanding. */
#include "analysis/report/findings/gb-topics-private.h"
#include "analysis/series/gb-series.h"
#include "base/gb-units.h"

/* Commit holds the heap, so it is news only if it is this much more than twice the heap. */
#define COMMIT_MARGIN (64 << 20)

/* A smaller peak may be all the start-up of system libraries. */
#define LEAST_WORTH_LINES (256 << 10)

/* Returns the peak, and makes a finding of it if it is over @least. */
static gint64
find_in_blocks (GbInquest *inquest, const GbTable *table, gint64 least)
{
  g_autoptr (GbView) view = gb_inquest_new_view (table, GB_SITE, "at_peak", NULL);
  g_autofree char *when = NULL;
  g_autofree char *live = NULL;
  GbFinding *finding;
  gint64 time, bytes;

  if (inquest->error != NULL
      || !gb_series_find_peak (inquest->trace, view, &time, &bytes, inquest->cancellable,
                               &inquest->error)
      || bytes <= least)
    return 0;
  when = gb_inquest_format_time (inquest, time);
  finding = gb_inquest_add (inquest, "peak", _ ("Peak"), gb_view_copy (view));
  finding->bytes = bytes;
  /* Translators: "Heap: 33.20 MB at 0.41 s". */
  finding->headline =
      g_strdup_printf (_ ("%s: %s at %s"), _ (table->allocator.label), gb_size_text (bytes), when);
  gb_inquest_add_sites (inquest, finding, bytes, FALSE);

  /* Narrowed to one site, a table would have a peak of its own. */
  if (inquest->error == NULL)
    live = gb_series_dup_peak_query (inquest->trace, view, inquest->cancellable, &inquest->error);
  for (guint i = 0; live != NULL && i < finding->culprits->len; i++)
    gb_view_add_filter (((GbCulprit *) finding->culprits->pdata[i])->view, live);
  return bytes;
}

/* Of a profiler that stores sums at moments.  Massif has stacks at only some of them. */
static void
find_in_snapshots (GbInquest *inquest, const GbTable *table)
{
  g_autoptr (GbView) all = gb_inquest_new_view (table, "snapshot", "size,blame:unique", NULL);
  g_autoptr (GArray) snapshots = gb_inquest_ask (inquest, all, 0, FALSE);
  const GbSum *chosen;
  GbFinding *finding;
  guint at = 0;

  if (snapshots->len == 0 || gb_sum_at (snapshots, 0)->numbers[1] <= 0)
    return;
  while (at < snapshots->len && gb_sum_at (snapshots, at)->numbers[2] <= 0)
    at++;
  chosen = gb_sum_at (snapshots, at < snapshots->len ? at : 0);
  finding = gb_inquest_add (inquest, "peak", _ ("Peak"),
                            gb_inquest_new_view (table, GB_SITE, "size", NULL));
  gb_inquest_narrow (finding->view, "snapshot", chosen->texts[0]);
  finding->bytes = chosen->numbers[1];
  if (g_str_equal (gb_size_text (finding->bytes),
                   gb_size_text (gb_sum_at (snapshots, 0)->numbers[1])))
    finding->headline = g_strdup_printf (_ ("%s in snapshot %s"), gb_size_text (finding->bytes),
                                         chosen->texts[0] ?: "?");
  else
    finding->headline = g_strdup_printf (_ ("%s in snapshot %s; one without stacks has %s"),
                                         gb_size_text (finding->bytes), chosen->texts[0] ?: "?",
                                         gb_size_text (gb_sum_at (snapshots, 0)->numbers[1]));
  gb_inquest_add_sites (inquest, finding, finding->bytes, FALSE);
}

static void
note_missing_lines (GbInquest *inquest, const GbFinding *peak)
{
  const char *format =
      gb_catalog_get_property (gb_trace_get_catalog (inquest->trace), GB_PROPERTY_FORMAT);
  gboolean has_code = FALSE;

  for (guint i = 0; i < peak->culprits->len; i++)
    {
      const GbCulprit *culprit = peak->culprits->pdata[i];

      if (culprit->blame_line != NULL)
        return;
      has_code |= culprit->blame != NULL;
    }
  if (has_code && peak->bytes >= LEAST_WORTH_LINES && !gb_inquest_has_runtime (inquest))
    gb_inquest_add (inquest, "no_lines", _ ("No lines"), NULL)->headline =
        g_strdup (g_strcmp0 (format, "etl") == 0 || g_strcmp0 (format, "xperf") == 0
                      ? _ ("Lines need an .etl trace and the program's private PDB files")
                      : _ ("Build with -g, or name the debug files with --symbols"));
}

void
gb_find_peak (GbInquest *inquest)
{
  g_autoptr (GPtrArray) tables = gb_inquest_list_tables (inquest);
  const GbTable *commit = gb_inquest_find_table (inquest, "commit");
  gint64 highest = 0;

  for (guint i = 0; i < tables->len; i++)
    {
      gint64 peak = find_in_blocks (inquest, tables->pdata[i], 0);

      highest = MAX (highest, peak);
    }
  if (commit != NULL && !g_ptr_array_find (tables, commit, NULL))
    find_in_blocks (inquest, commit, 2 * highest + COMMIT_MARGIN);
  for (const GbTable *const *table = gb_table_list (); *table != NULL && tables->len == 0; table++)
    if ((*table)->shape == GB_SHAPE_SNAPSHOTS && !(*table)->has_sums
        && !g_str_equal ((*table)->id, "resident") && gb_trace_has_table (inquest->trace, *table))
      find_in_snapshots (inquest, *table);
  if (inquest->findings->len > 0)
    note_missing_lines (inquest, inquest->findings->pdata[0]);
}
