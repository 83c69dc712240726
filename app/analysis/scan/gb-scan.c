/* gb-scan.c: reading the rows that a plan lists.
 *
 * A chunk whose bounds no edge of the range cuts is "uniform": all its rows stand alike to the
 * range, so their ticks need not be decoded, and totals can stand in for a uniform group.
 */
#include "analysis/scan/gb-scan-internal.h"

#include "base/gb-effort.h"
#include "base/gb-simd.h"
#include "store/gb-clock.h"

#define TICKS (GB_PART_BIT (GB_PART_START) | GB_PART_BIT (GB_PART_END))

struct GbScanner
{
  const GbPlan *plan;
  guint needs;
  GbReader *reader;
  GbBatch *batch;
  guint8 *variants;
  gint64 *times[2];

  /* For sampled blocks. */
  guint8 *samples;
  guint64 *own_sizes;
  guint64 *counts;
};

static gboolean
lists_blocks (const GbPlan *plan)
{
  return plan->table->table.shape == GB_SHAPE_BLOCKS;
}

static inline guint
classify_block (GbTick start, GbTick end, GbTick from, GbTick to, GbTick peak)
{
  /* Ticks are below 2^63, and signed comparisons vectorize. */
  guint listed = ((gint64) start < (gint64) to) & ((gint64) end >= (gint64) from);
  guint live = ((gint64) start < (gint64) peak) & ((gint64) end >= (gint64) peak);

  return ((gint64) start >= (gint64) from) * GB_STARTS_INSIDE
         | ((gint64) end < (gint64) to) * GB_ENDS_INSIDE | live * GB_LIVE_AT_PEAK
         | (listed ^ 1) * GB_DROPPED;
}

GB_VECTORIZED static void
classify_blocks (const GbPlan *plan, const GbTick *restrict starts, const GbTick *restrict ends,
                 guint8 *restrict variants, guint n)
{
  GbTick from = plan->from, to = plan->to, peak = plan->peak;

  for (guint i = 0; i < n; i++)
    variants[i] = classify_block (starts[i], ends[i], from, to, peak);
}

GB_VECTORIZED static void
add_flags (const guint64 *restrict flags, guint8 *restrict variants, guint n)
{
  for (guint i = 0; i < n; i++)
    variants[i] |= flags[i];
}

/* The variant that all rows of the task share, GB_DROPPED if none is listed, or else -1. */
static int
classify_task (const GbPlan *plan, const GbScanTask *task)
{
  const GbChunk *chunk = task->chunk;
  GbTick first = task->reading == GB_READ_ENDS ? chunk->min_end : chunk->min_start;
  GbTick last = task->reading == GB_READ_ENDS ? chunk->max_end : chunk->max_start;
  guint shortest, longest;

  if (!lists_blocks (plan))
    return first >= plan->to || last < plan->from   ? (int) GB_DROPPED
           : first >= plan->from && last < plan->to ? 0
                                                    : -1;

  /* Each bit is monotonic in both ticks, so the two extremes speak for all. */
  shortest = classify_block (last, chunk->min_end, plan->from, plan->to, plan->peak);
  longest = classify_block (first, chunk->max_end, plan->from, plan->to, plan->peak);
  return shortest == longest ? (int) longest : -1;
}

static void
add_tasks (const GbPlan *plan, GbLayer layer, GbReading reading, gboolean totals, GArray *tasks)
{
  const GArray *groups = gb_store_get_groups (plan->store, layer);

  for (guint g = 0; g < groups->len; g++)
    {
      const GbChunkGroup *group = &g_array_index (groups, GbChunkGroup, g);
      GbScanTask task = { group->totals, reading };
      int variant = totals && group->totals ? classify_task (plan, &task) : -1;

      if (variant >= 0 && variant != GB_DROPPED)
        g_array_append_val (tasks, task);
      for (guint i = 0; variant < 0 && i < group->n_chunks; i++)
        {
          task.chunk = group->chunks[i];
          /* Only a free is an event, and blocks that ended at an exit had none. */
          if (classify_task (plan, &task) != GB_DROPPED
              && (reading != GB_READ_ENDS || task.chunk->tier < GB_TIER_EXIT))
            g_array_append_val (tasks, task);
        }
    }
}

GArray *
gb_scan_list_tasks (const GbPlan *plan, guint needs)
{
  GArray *tasks = g_array_new (FALSE, FALSE, sizeof (GbScanTask));
  gboolean totals = needs & GB_SCAN_TOTALS && gb_filter_get_needs (plan->filter) == 0
                    && !gb_plan_is_weighted (plan);

  add_tasks (plan, plan->table->layer, GB_READ_ROWS, totals, tasks);
  for (guint layer = 0; plan->table->has_block_events && layer < GB_N_LAYERS; layer++)
    if (GB_LAYER_HAS_BLOCK_EVENTS (layer))
      {
        add_tasks (plan, layer, GB_READ_STARTS, totals, tasks);
        add_tasks (plan, layer, GB_READ_ENDS, FALSE, tasks);
      }
  return tasks;
}

guint64
gb_scan_guess_cost (const GbPlan *plan)
{
  g_autoptr (GArray) tasks = gb_scan_list_tasks (plan, GB_SCAN_TOTALS);
  guint64 cost = 0;

  for (guint i = 0; i < tasks->len; i++)
    {
      const GbScanTask *task = &g_array_index (tasks, GbScanTask, i);

      cost += (guint64) task->chunk->n_rows * (classify_task (plan, task) < 0 ? 2 : 1);
    }
  return cost;
}

GbScanner *
gb_scanner_new (const GbPlan *plan, guint needs)
{
  GbScanner *self = g_new (GbScanner, 1);

  needs |= gb_filter_get_needs (plan->filter);
  if (needs & GB_NEED_START_TIMES)
    needs |= GB_PART_BIT (GB_PART_START);
  if (needs & GB_NEED_END_TIMES)
    needs |= GB_PART_BIT (GB_PART_END);
  *self = (GbScanner){ plan, needs, gb_reader_new (plan->store), gb_batch_new (),
                       g_new (guint8, GB_CHUNK_ROWS) };
  for (guint i = 0; i < 2; i++)
    self->times[i] = g_new (gint64, GB_CHUNK_ROWS);
  if (plan->sample_interval != 0)
    {
      self->needs |= GB_PART_BIT (GB_PART_KEY) | GB_PART_BIT (GB_PART_SIZE);
      self->samples = g_new (guint8, GB_CHUNK_ROWS);
      self->own_sizes = g_new (guint64, GB_CHUNK_ROWS);
      self->counts = g_new (guint64, GB_CHUNK_ROWS);
    }
  return self;
}

void
gb_scanner_free (GbScanner *self)
{
  gb_reader_free (self->reader);
  gb_batch_free (self->batch);
  g_free (self->variants);
  g_free (self->times[0]);
  g_free (self->times[1]);
  g_free (self->samples);
  g_free (self->own_sizes);
  g_free (self->counts);
  g_free (self);
}

static void
drop_unlisted_keys (GbScanner *self, GbRows *rows)
{
  const guint8 *listed = self->needs & GB_SCAN_ALL_KEYS ? NULL : self->plan->keys;

  for (guint i = 0; listed != NULL && i < rows->n; i++)
    rows->variants[i] |= listed[rows->keys[i]] - 1;
}

static gboolean
has_listed_key (GbScanner *self, const GbRows *rows)
{
  for (guint i = 0; i < rows->n; i++)
    if (self->plan->keys == NULL || self->needs & (GB_SCAN_ALL_KEYS | GB_SCAN_DROPPED)
        || self->plan->keys[rows->keys[i]])
      return TRUE;
  return FALSE;
}

static gboolean
read_totals (GbScanner *self, const GbScanTask *task, GbRowsFunc func, guint worker,
             gpointer user_data, GError **error)
{
  GbTotalsBatch totals;

  if (!gb_reader_read_totals (self->reader, task->chunk, &totals, error))
    return FALSE;
  for (guint first = 0; first < totals.n_rows; first += GB_CHUNK_ROWS)
    {
      GbRows rows = { MIN (GB_CHUNK_ROWS, totals.n_rows - first), self->variants,
                      totals.keys + first, totals.sizes + first, totals.counts + first };

      memset (rows.variants, classify_task (self->plan, task), rows.n);
      if (lists_blocks (self->plan))
        add_flags (totals.flags + first, rows.variants, rows.n);
      drop_unlisted_keys (self, &rows);
      gb_filter_apply (self->plan->filter, &rows);
      func (&rows, worker, user_data);
    }
  return TRUE;
}

/* A free weighs what its block does, so this goes by the block's key. */
static void
weigh_samples (GbScanner *self, GbRows *rows)
{
  const GbCatalog *catalog = self->plan->catalog;
  const guint64 *keys = self->batch->parts[GB_PART_KEY];

  for (guint i = 0; i < rows->n; i++)
    self->samples[i] =
        gb_catalog_traits (catalog, gb_catalog_key (catalog, keys[i])->traits)->sample;
  gb_plan_weigh_samples (self->plan, rows, self->samples, self->own_sizes, self->counts);
}

static guint
choose_parts (GbScanner *self, const GbScanTask *task, gboolean uniform)
{
  guint parts = (self->needs & GB_ALL_PARTS) | (uniform ? 0 : TICKS);

  if (lists_blocks (self->plan))
    return parts | GB_PART_BIT (GB_PART_FLAGS);
  if (GB_LAYER_IS_WEIGHTED (task->chunk->layer))
    parts |= GB_PART_BIT (GB_PART_METADATA);
  if (!(parts & TICKS))
    return parts;
  return (parts & ~TICKS)
         | GB_PART_BIT (task->reading == GB_READ_ENDS ? GB_PART_END : GB_PART_START);
}

gboolean
gb_scanner_read (GbScanner *self, const GbScanTask *task, GbRowsFunc func, guint worker,
                 gpointer user_data, GError **error)
{
  const GbPlan *plan = self->plan;
  guint64 *const *parts = self->batch->parts;
  gboolean ends = task->reading == GB_READ_ENDS;
  int variant = classify_task (plan, task);
  guint wanted = choose_parts (self, task, variant >= 0);
  guint key_part = GB_PART_BIT (ends ? GB_PART_FREE_KEY : GB_PART_KEY);
  GbRows rows = {
    .n = task->chunk->n_rows,
    .variants = self->variants,
    .keys = parts[ends ? GB_PART_FREE_KEY : GB_PART_KEY],
    .sizes = parts[GB_PART_SIZE],
    .counts = GB_LAYER_IS_WEIGHTED (task->chunk->layer) ? parts[GB_PART_METADATA] : NULL,
    .starts = parts[ends ? GB_PART_END : GB_PART_START],
    .ends = parts[GB_PART_END],
    .addresses = parts[GB_PART_ADDRESS],
    .free_keys = parts[GB_PART_FREE_KEY],
    .metadata = parts[GB_PART_METADATA],
    .start_times = self->times[0],
    .end_times = self->times[1],
  };

  if (task->chunk->kind == GB_CHUNK_OF_TOTALS)
    return read_totals (self, task, func, worker, user_data, error);
  if (!gb_reader_read_rows (self->reader, task->chunk, key_part, self->batch, error))
    return FALSE;
  if (!has_listed_key (self, &rows))
    return TRUE;
  if (!gb_reader_read_rows (self->reader, task->chunk, wanted & ~key_part, self->batch, error))
    return FALSE;

  if (self->samples != NULL && task->chunk->layer == GB_LAYER_HEAP)
    weigh_samples (self, &rows);
  if (variant >= 0)
    memset (rows.variants, variant, rows.n);
  else if (lists_blocks (plan))
    classify_blocks (plan, rows.starts, rows.ends, rows.variants, rows.n);
  else
    for (guint i = 0; i < rows.n; i++)
      rows.variants[i] = rows.starts[i] >= plan->from && rows.starts[i] < plan->to ? 0 : GB_DROPPED;
  if (lists_blocks (plan))
    add_flags (parts[GB_PART_FLAGS], rows.variants, rows.n);
  drop_unlisted_keys (self, &rows);

  if ((self->needs & GB_NEED_START_TIMES
       && !gb_clock_find_times (self->reader, rows.starts, self->times[0], rows.n, error))
      || (self->needs & GB_NEED_END_TIMES
          && !gb_clock_find_times (self->reader, rows.ends, self->times[1], rows.n, error)))
    return FALSE;
  gb_filter_apply (plan->filter, &rows);
  func (&rows, worker, user_data);
  return TRUE;
}

/* ---- Threads */

typedef struct
{
  const GbPlan *plan;
  guint needs;
  GArray *tasks;
  GbRowsFunc func;
  gpointer user_data;
  GCancellable *cancellable;
  int next;
} Scan;

static gboolean
scan_tasks (guint worker, gpointer user_data, GError **error)
{
  Scan *scan = user_data;
  g_autoptr (GbScanner) scanner = gb_scanner_new (scan->plan, scan->needs);
  g_auto (GbEffort) effort = gb_effort_begin (scan->tasks->len);
  guint index;

  while (!g_cancellable_set_error_if_cancelled (scan->cancellable, error))
    {
      if ((index = g_atomic_int_add (&scan->next, 1)) >= scan->tasks->len)
        return TRUE;
      gb_effort_reach (&effort, index);
      if (!gb_scanner_read (scanner, &g_array_index (scan->tasks, GbScanTask, index), scan->func,
                            worker, scan->user_data, error))
        break;
    }
  return FALSE;
}

gboolean
gb_scan (const GbPlan *plan, guint needs, GbRowsFunc func, gpointer user_data,
         GCancellable *cancellable, GError **error)
{
  g_autoptr (GArray) tasks = gb_scan_list_tasks (plan, needs);
  Scan scan = { plan, needs, tasks, func, user_data, cancellable };

  return gb_run_workers (gb_count_workers (tasks->len), scan_tasks, &scan, error);
}
