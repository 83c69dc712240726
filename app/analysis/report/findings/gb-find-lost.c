/* gb-find-lost.c: what nothing pointed to at exit, what was merely never freed, and who held that.
 */
#include "analysis/report/findings/gb-topics-private.h"
#include "analysis/schema/gb-names.h"

#define IS_LOST "[reach]:=lost OR [reach]:=\"indirectly lost\""
#define NEVER_FREED "[ended_by]:=exit OR [ended_by]:=never"

/* Sites with their counts of blocks, which takes a view that lists only the blocks in question. */
static void
add_counted_sites (GbInquest *inquest, GbFinding *finding, const char *filter)
{
  g_autoptr (GbView) shown = gb_view_copy (finding->view);

  gb_view_add_filter (finding->view, filter);
  gb_inquest_add_sites (inquest, finding, finding->bytes, TRUE);
  gb_view_free (finding->view);
  finding->view = g_steal_pointer (&shown);
}

/* Returns the bytes lost, or GB_UNKNOWN without a scan. */
static gint64
find_lost (GbInquest *inquest, const GbTable *table)
{
  g_autoptr (GbView) view = gb_inquest_new_view (table, GB_SITE, "lost", NULL);
  gint64 bytes = gb_field_parse (&(GbField){ 0 }, table, "lost", NULL)
                     ? gb_inquest_total (inquest, inquest->trace, view, "lost")
                     : GB_UNKNOWN;
  GbFinding *finding;

  if (bytes == GB_UNKNOWN)
    return bytes;
  finding = gb_inquest_add (inquest, "lost", _ ("Lost"), bytes > 0 ? gb_view_copy (view) : NULL);
  finding->bytes = bytes;
  finding->is_warning = bytes > 0;
  if (bytes == 0)
    {
      finding->headline = g_strdup (_ ("Nothing"));
      return bytes;
    }
  finding->headline = g_strdup_printf (_ ("%s that the program could no longer reach at exit"),
                                       gb_size_text (bytes));
  add_counted_sites (inquest, finding, IS_LOST);
  return bytes;
}

static void
find_never_freed (GbInquest *inquest, const GbTable *table, gint64 lost)
{
  g_autoptr (GbView) view =
      gb_inquest_new_view (table, GB_SITE, "leaked", lost > 0 ? "NOT (" IS_LOST ")" : NULL);
  gint64 bytes = gb_inquest_total (inquest, inquest->trace, view, "leaked");
  GbFinding *finding;

  if (bytes <= 0)
    return;
  finding = gb_inquest_add (inquest, "never_freed", _ ("Never freed"), gb_view_copy (view));
  finding->bytes = bytes;
  finding->headline = g_strdup_printf (lost > 0 ? _ ("%s: %s more, which was not found lost")
                                                : _ ("%s: %s still held at the end"),
                                       _ (table->allocator.label), gb_size_text (bytes));
  add_counted_sites (inquest, finding, NEVER_FREED);
}

/* @root is a name, a size and a count.  Its site is the one that made most of what it holds. */
static void
add_root (GbInquest *inquest, GbFinding *finding, const GbSum *root)
{
  g_autofree char *name = gb_shorten_function (root->texts[0] ?: "?");
  GbCulprit *culprit = gb_finding_add_line (finding, name, root->numbers[1]);
  g_autoptr (GbView) by_site = NULL;
  g_autoptr (GArray) sites = NULL;

  culprit->count = root->numbers[2];
  culprit->remark = gb_inquest_format_blocks (culprit->count);
  culprit->view = gb_view_copy (finding->view);
  gb_inquest_narrow (culprit->view, "root", root->texts[0]);
  by_site = gb_inquest_regroup (culprit->view, GB_SITE);
  if ((sites = gb_inquest_ask (inquest, by_site, 1, FALSE))->len == 0)
    return;
  culprit->blame = g_strdup (gb_sum_at (sites, 0)->texts[0]);
  culprit->blame_line = g_strdup (gb_sum_at (sites, 0)->texts[1]);
  culprit->place = culprit->blame_line != NULL ? gb_shorten_line (culprit->blame_line) : NULL;
}

/* The last of @scans, which are a name, a time and a size, latest first.  But destructors empty a
 * cache that only grew, so the last scan of the intervals is taken if it held twice as much. */
static const char *
choose_scan (const GArray *scans)
{
  const GbSum *last = gb_sum_at (scans, 0);

  for (guint i = 0; i < scans->len; i++)
    if (g_str_has_prefix (gb_sum_at (scans, i)->texts[0] ?: "", "scan "))
      return (gb_sum_at (scans, i)->numbers[2] / 2 > last->numbers[2] ? gb_sum_at (scans, i) : last)
          ->texts[0];
  return last->texts[0];
}

static void
find_holders (GbInquest *inquest, const GbTable *table)
{
  g_autoptr (GbView) all = gb_inquest_new_view (table, "snapshot", "time:max,size", NULL);
  g_autoptr (GbView) view = gb_inquest_new_view (table, "root", "size,count", "[root]:<>none");
  g_autoptr (GArray) scans = NULL, roots = NULL;
  const char *scan;
  GbFinding *finding;

  all->sort = g_strdup ("-time:max");
  if ((scans = gb_inquest_ask (inquest, all, 0, FALSE))->len == 0)
    return;
  gb_inquest_narrow (view, "snapshot", scan = choose_scan (scans));
  if ((roots = gb_inquest_ask (inquest, view, GB_MOST_CULPRITS, FALSE))->len == 0)
    return;

  finding = gb_inquest_add (inquest, "held", _ ("Held"),
                            gb_inquest_new_view (table, "held_by", "size", NULL));
  gb_inquest_narrow (finding->view, "snapshot", scan);
  finding->bytes = gb_inquest_total (inquest, inquest->trace, view, "size");
  finding->headline =
      g_strdup_printf (_ ("%s had a holder at “%s”"), gb_size_text (finding->bytes), scan ?: "?");
  for (guint i = 0; i < roots->len && gb_sum_at (roots, i)->numbers[1] >= finding->bytes / 100; i++)
    add_root (inquest, finding, gb_sum_at (roots, i));
}

void
gb_find_lost (GbInquest *inquest)
{
  g_autoptr (GPtrArray) tables = gb_inquest_list_tables (inquest);
  const GbTable *holders = gb_inquest_find_layer (inquest, GB_LAYER_HOLDERS);

  for (guint i = 0; i < tables->len; i++)
    find_never_freed (inquest, tables->pdata[i], find_lost (inquest, tables->pdata[i]));
  if (holders != NULL)
    find_holders (inquest, holders);
}
