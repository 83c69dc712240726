/* gb-find-resident.c: why a program's pages in RAM exceed its live heap.
 *
 * A resident page carries the stacks of the blocks that live in it, so a site that has far more
 * pages than live bytes is keeping the allocator from giving those pages back.
 */
#include "analysis/report/findings/gb-topics-private.h"
#include "analysis/view/gb-expr.h"
#include "store/gb-physical.h"

#define LEAST_EXCESS (4 << 20)
#define LEAST_UNEXPLAINED (32 << 20) /* without snapshots: code and libraries take some */
#define BLOCK_OVERHEAD 32            /* a header and padding, which pin nothing */
#define LEAST_SHARE 50               /* one in so many */

/* A process's private pages at a snapshot, beside the blocks that were live in it. */
typedef struct
{
  const char *name;
  const char *process;
  gint64 resident;
  gint64 live;
  GbView *pages;
  GbView *blocks;
} Moment;

static void
moment_clear (Moment *self)
{
  g_clear_pointer (&self->pages, gb_view_free);
  g_clear_pointer (&self->blocks, gb_view_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Moment, moment_clear)

/* @snapshot is a name, a process, a size and a time. */
static Moment
measure_moment (GbInquest *inquest, const GbSum *snapshot)
{
  gint64 time = snapshot->numbers[3];
  g_autofree char *live = gb_expr_live_at (inquest->trace, time);
  Moment self = {
    snapshot->texts[0],
    snapshot->texts[1],
    snapshot->numbers[2],
    .pages = gb_inquest_new_view (gb_table_find ("resident", NULL), "category,description", "size",
                                  NULL),
    .blocks = gb_inquest_new_view (gb_table_find ("heap", NULL), GB_SITE, "size,count", live),
  };

  gb_inquest_narrow (self.pages, "snapshot", self.name);
  gb_inquest_narrow (self.pages, "process", self.process);
  gb_inquest_narrow (self.blocks, "process", self.process);
  self.blocks->range = (GbRange){ time, time + 1 };
  self.live = gb_inquest_total (inquest, inquest->trace, self.blocks, "size");
  self.live = MAX (self.live, 0);
  return self;
}

static char *
dup_site_key (const GbSum *site)
{
  return g_strdup_printf ("%s\n%s", site->texts[0] ?: "", site->texts[1] ?: "");
}

/* Returns the bytes of the pages that hold live blocks, but are not pinned by them. */
static gint64
add_pinning_sites (GbInquest *inquest, GbFinding *finding, const Moment *moment, gint64 least)
{
  g_autoptr (GbView) view = gb_inquest_regroup (moment->pages, GB_SITE);
  g_autoptr (GArray) blocks = gb_inquest_ask (inquest, moment->blocks, 0, FALSE);
  g_autoptr (GHashTable) live = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GArray) pages = NULL;
  gint64 overhead = 0;

  for (guint i = 0; i < blocks->len; i++)
    g_hash_table_insert (live, dup_site_key (gb_sum_at (blocks, i)), gb_sum_at (blocks, i));
  gb_view_add_filter (view, "[category]:=Heap AND [blame]:<>null");
  pages = gb_inquest_ask (inquest, view, 0, FALSE);

  for (guint i = 0; i < pages->len; i++)
    {
      const GbSum *site = gb_sum_at (pages, i);
      g_autofree char *key = dup_site_key (site);
      const GbSum *held = g_hash_table_lookup (live, key);
      gint64 size = site->numbers[2];
      g_autofree char *count = NULL;
      GbCulprit *culprit;

      if (held == NULL)
        continue;
      if (size < least || size / 2 < held->numbers[2] + BLOCK_OVERHEAD * held->numbers[3])
        {
          overhead += MAX (size - held->numbers[2], 0);
          continue;
        }
      culprit = gb_finding_add_site (finding, site->texts[0], site->texts[1], size);
      gb_inquest_narrow (culprit->view, "category", "Heap");
      culprit->count = held->numbers[3];
      count = gb_inquest_format_blocks (culprit->count);
      /* Translators: "pinned by 586 KB in 25,000 blocks". */
      culprit->remark =
          g_strdup_printf (_ ("pinned by %s in %s"), gb_size_text (held->numbers[2]), count);
    }
  return overhead;
}

static void
add_part (GbInquest *inquest, GbFinding *finding, const Moment *moment, gint64 least,
          const char *filter, const char *name, const char *remark)
{
  g_autoptr (GbView) view = gb_view_copy (moment->pages);
  GbCulprit *culprit;
  gint64 bytes;

  gb_view_add_filter (view, filter);
  if ((bytes = gb_inquest_total (inquest, inquest->trace, view, "size")) < least)
    return;
  culprit = gb_finding_add_line (finding, name, bytes);
  culprit->remark = g_strdup (remark);
  gb_view_place_column (view, "stack", TRUE, G_MAXUINT);
  culprit->view = g_steal_pointer (&view);
}

static int
compare_culprits (gconstpointer a, gconstpointer b)
{
  gint64 left = (*(GbCulprit *const *) a)->bytes, right = (*(GbCulprit *const *) b)->bytes;

  return (left < right) - (left > right);
}

static void
explain (GbInquest *inquest, const Moment *moment)
{
  gint64 least = (moment->resident - moment->live) / LEAST_SHARE, overhead;
  GbFinding *finding = gb_inquest_add (inquest, "resident", _ ("Resident"),
                                       gb_inquest_regroup (moment->pages, "category," GB_SITE));

  finding->bytes = moment->resident - moment->live;
  finding->headline =
      g_strdup_printf (_ ("%s of private pages for %s of live heap, at “%s”"),
                       gb_size_text (moment->resident), gb_size_text (moment->live), moment->name);
  if ((overhead = add_pinning_sites (inquest, finding, moment, least)) >= least)
    gb_finding_add_line (finding, _ ("Between blocks"), overhead)->remark =
        g_strdup (_ ("headers, padding and small holes"));
  add_part (inquest, finding, moment, least, "[description]:=\"Free heap\"", _ ("Free heap"),
            _ ("the allocator could return it"));
  add_part (inquest, finding, moment, least, "[category]:<>Heap", _ ("No heap"),
            _ ("mappings, globals and stacks"));
  g_ptr_array_sort (finding->culprits, compare_culprits);
}

/* The set of the labels of the processes whose every live block the trace knows.  In any other, an
 * unknown block's pages would pass for free heap.  A forked child's blocks are its parent's rows.
 */
static GHashTable *
list_known_processes (GbInquest *inquest, const GbTable *heap)
{
  const GbCatalog *catalog = gb_trace_get_catalog (inquest->trace);
  g_autoptr (GbView) view = gb_inquest_new_view (heap, "process", "size", NULL);
  g_autoptr (GArray) processes = gb_inquest_ask (inquest, view, 0, FALSE);
  GHashTable *known = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < processes->len; i++)
    g_hash_table_add (known, (gpointer) gb_sum_at (processes, i)->texts[0]);
  for (guint i = 1; i < catalog->processes->len; i++)
    if (gb_catalog_process (catalog, i)->name
        == gb_catalog_process (catalog, gb_catalog_process (catalog, i)->parent)->name)
      g_hash_table_remove (known, gb_trace_get_process_label (inquest->trace, i));
  for (guint i = 1; i < catalog->gaps->len; i++)
    {
      const GbGap *gap = gb_catalog_gap (catalog, i);

      if (gap->layers & GB_LAYER_BIT (GB_LAYER_HEAP) && gap->process == 0)
        g_hash_table_remove_all (known);
      else if (gap->layers & GB_LAYER_BIT (GB_LAYER_HEAP))
        g_hash_table_remove (known, gb_trace_get_process_label (inquest->trace, gap->process));
    }
  return known;
}

/* The waste is likeliest where a process is largest, or at that process's last snapshot. */
static void
find_in_snapshots (GbInquest *inquest, const GbTable *heap, const GbTable *table)
{
  g_autoptr (GbView) view = gb_inquest_new_view (table, "snapshot,process", "size,time:max", NULL);
  g_autoptr (GArray) snapshots = gb_inquest_ask (inquest, view, 0, FALSE);
  g_autoptr (GHashTable) known = list_known_processes (inquest, heap);
  g_auto (Moment) largest = { 0 }, last = { 0 };
  const GbSum *first = NULL, *latest = NULL;
  const Moment *worst = &largest;

  for (guint i = 0; i < snapshots->len; i++)
    {
      const GbSum *sum = gb_sum_at (snapshots, i);

      if (first == NULL && g_hash_table_contains (known, sum->texts[1]))
        first = latest = sum;
      else if (first != NULL && sum->texts[1] == first->texts[1]
               && sum->numbers[3] > latest->numbers[3])
        latest = sum;
    }
  if (first == NULL)
    return;
  largest = measure_moment (inquest, first);
  if (latest != first)
    last = measure_moment (inquest, latest);
  if (latest != first && last.resident - last.live >= largest.resident - largest.live)
    worst = &last;
  if (worst->resident - worst->live >= MAX (LEAST_EXCESS, worst->live / 4))
    explain (inquest, worst);
}

static void
find_in_counters (GbInquest *inquest, const GbTable *heap, const GbTable *table)
{
  g_autoptr (GbView) view =
      gb_inquest_new_view (table, "process", "size:max", "[counter]:=" GB_COUNTER_RESIDENT);
  g_autoptr (GbView) blocks = gb_view_new (heap);
  gint64 resident = gb_inquest_total (inquest, inquest->trace, view, "size:max");
  gint64 peak = gb_inquest_total (inquest, inquest->trace, blocks, "peak");
  GbFinding *finding;

  if (peak == GB_UNKNOWN || resident < 2 * peak + LEAST_UNEXPLAINED)
    return;
  finding = gb_inquest_add (inquest, "resident", _ ("Resident"), gb_view_copy (view));
  finding->bytes = resident - peak;
  finding->headline =
      g_strdup_printf (_ ("%s at most, for a heap of %s; record --resident says why"),
                       gb_size_text (resident), gb_size_text (peak));
}

static gboolean
was_paused (const GbCatalog *catalog)
{
  for (guint i = 1; i < catalog->marks->len; i++)
    {
      const char *name = gb_catalog_string (catalog, gb_catalog_mark (catalog, i)->name);

      if (g_strcmp0 (name, GB_MARK_PAUSED) == 0 || g_strcmp0 (name, GB_MARK_RESUMED) == 0)
        return TRUE;
    }
  return FALSE;
}

void
gb_find_resident (GbInquest *inquest)
{
  const GbCatalog *catalog = gb_trace_get_catalog (inquest->trace);
  const GbTable *heap = gb_inquest_find_table (inquest, "heap");
  const GbTable *table;

  if (heap == NULL || was_paused (catalog)
      || gb_catalog_find_sampling (catalog, GB_LAYER_BIT (GB_LAYER_HEAP)) != NULL)
    return;
  if ((table = gb_inquest_find_table (inquest, "resident")) != NULL)
    find_in_snapshots (inquest, heap, table);
  else if ((table = gb_inquest_find_layer (inquest, GB_LAYER_COUNTERS)) != NULL)
    find_in_counters (inquest, heap, table);
}
