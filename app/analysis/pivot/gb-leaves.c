/* gb-leaves.c: single blocks or events in a view's order, by position.
 *
 * A hundred million rows can be neither kept nor sorted, so only a window of them is.  A sorted
 * sample says roughly which rows bound the window; one scan then collects those between the bounds
 * and counts those below, which makes their positions exact.  If the sample misled, the window is
 * widened and scanned again.  The first rows, which are what people mostly look at, need no sample:
 * each thread keeps the best that it has seen.
 */
#include "analysis/pivot/gb-leaves-internal.h"

#include "base/containers/gb-sort.h"
#include "base/gb-simd.h"
#include "store/gb-clock.h"

#include <math.h>

#define SMALL (1 << 17) /* this many rows are simply all collected */
#define HEAD 2048
#define SAMPLE_BITS 8
#define SEQUENTIAL_SCANS 48

/* No two rows agree in all of order, start, address and key. */
typedef struct
{
  guint64 order;
  GbTick start;
  guint64 address;
  guint32 key;
  guint32 free_key;
  GbTick end;
  guint64 metadata;
  guint64 size : 48;
  guint64 sample : 8;
  guint64 variant : 8;
} Leaf;

struct GbLeaves
{
  const GbAnswer *answer;
  const GbSummary *summary;
  GbSlice slice;
  guint64 n_rows;
  GArray *sample;
  GArray *window;
  guint64 window_first;

  GbRows rows;
  guint64 *room;
};

typedef struct
{
  GbLeaves *leaves;
  guint32 *members;
  const GbGetter *getter; /* NULL to go by start */
  gint64 *ranks;          /* of text, by key or variant */
  gboolean descending;
  gboolean sampling;
  const Leaf *low; /* included; NULL for no bound */
  const Leaf *high;
  gboolean only_head;
  GArray *found[GB_MAX_WORKERS];
  guint64 n_below[GB_MAX_WORKERS];
  Leaf last_kept[GB_MAX_WORKERS];
  const Leaf *bounds[GB_MAX_WORKERS]; /* of the head: last_kept, once there is one */
} Pass;

GbLeaves *
gb_leaves_new (const GbAnswer *answer, GbSlice slice)
{
  GbLeaves *self = g_new (GbLeaves, 1);

  *self = (GbLeaves){ answer, answer->sides[0], slice,
                      gb_summary_count_rows (answer->sides[0], slice) };
  return self;
}

void
gb_leaves_free (GbLeaves *self)
{
  g_clear_pointer (&self->sample, g_array_unref);
  g_clear_pointer (&self->window, g_array_unref);
  g_free (self->room);
  g_free (self);
}

static inline int
compare_leaves (gconstpointer a, gconstpointer b)
{
  const Leaf *left = a;
  const Leaf *right = b;

  if (left->order != right->order)
    return left->order < right->order ? -1 : 1;
  if (left->start != right->start)
    return left->start < right->start ? -1 : 1;
  if (left->address != right->address)
    return left->address < right->address ? -1 : 1;
  return (left->key > right->key) - (left->key < right->key);
}

/* An absent value, which is G_MAXUINT64, stays last. */
GB_VECTORIZED static void
reverse_orders (guint64 *orders, guint n)
{
  for (guint i = 0; i < n; i++)
    orders[i] = G_MAXUINT64 - 1 - orders[i];
}

static void
fill_orders (const Pass *self, const GbRows *rows, guint64 *orders)
{
  const GbColumnInfo *info = self->getter ? self->getter->info : NULL;
  const guint64 *keys = info && info->source == GB_FROM_FREE_KEY ? rows->free_keys : rows->keys;

  if (info == NULL)
    memcpy (orders, rows->starts, rows->n * sizeof *orders);
  else if (info->role == GB_COLUMN_END)
    for (guint i = 0; i < rows->n; i++)
      orders[i] = rows->ends[i] == GB_TICK_NEVER ? G_MAXUINT64 : rows->ends[i];
  else if (self->ranks != NULL)
    for (guint i = 0; i < rows->n; i++)
      orders[i] = self->ranks[info->source == GB_FROM_VARIANT ? rows->variants[i] % GB_N_VARIANTS
                                                              : keys[i]];
  else
    {
      gb_getter_fill_cells (self->getter, rows, (gint64 *) orders);
      gb_order_all (info->column.type, (gint64 *) orders, rows->n);
    }
  if (self->descending)
    reverse_orders (orders, rows->n);
}

/* Sorts @found in place, and then keeps at most @limit of them. */
static void
sort_leaves (GArray *found, guint limit)
{
  g_autofree Leaf *unsorted = g_memdup2 (found->data, found->len * sizeof (Leaf));
  g_autofree GbPair *pairs = g_new (GbPair, found->len);
  Leaf *leaves = (Leaf *) found->data;

  for (guint i = 0; i < found->len; i++)
    pairs[i] = (GbPair){ unsorted[i].start, i };
  gb_sort_pairs (pairs, found->len);
  for (guint i = 0; i < found->len; i++)
    pairs[i].key = unsorted[pairs[i].value].order;
  gb_sort_pairs (pairs, found->len);

  for (guint i = 0; i < found->len; i++)
    leaves[i] = unsorted[pairs[i].value];
  for (guint i = 0, end = 0; i < found->len; i = end)
    {
      while (end < found->len && leaves[end].order == leaves[i].order
             && leaves[end].start == leaves[i].start)
        end++;
      if (end - i > 1)
        qsort (leaves + i, end - i, sizeof (Leaf), compare_leaves);
    }
  g_array_set_size (found, MIN (found->len, limit));
}

static void
collect (const GbRows *rows, guint worker, gpointer user_data)
{
  Pass *self = user_data;
  const GbSummary *summary = self->leaves->summary;
  gboolean are_blocks = summary->plan->table->table.shape == GB_SHAPE_BLOCKS;
  g_autofree guint32 *groups = self->members ? g_new (guint32, rows->n) : NULL;
  g_autofree guint64 *orders = g_new (guint64, rows->n);
  GArray *found = self->found[worker];
  const Leaf *high = self->only_head ? self->bounds[worker] : self->high;
  guint64 n_below = 0;

  if (groups != NULL)
    gb_facts_look_up (summary->facts, &summary->layout, rows, self->members, groups);
  fill_orders (self, rows, orders);

  for (guint n = 0; n < rows->n; n++)
    {
      /* Many columns grow with time.  Meeting the best rows first lets the head refuse the rest. */
      guint i = self->descending ? rows->n - 1 - n : n;
      Leaf leaf;

      if ((high != NULL && orders[i] > high->order) || rows->variants[i] == GB_DROPPED
          || (groups != NULL && groups[i] == GB_NO_GROUP)
          || (self->sampling && (rows->starts[i] + i) * 0x9e3779b97f4a7c15u >> (64 - SAMPLE_BITS)))
        continue;
      leaf = (Leaf){ orders[i], rows->starts[i], rows->addresses[i], rows->keys[i] };
      if (self->low != NULL && compare_leaves (&leaf, self->low) < 0)
        n_below++;
      else if (high == NULL || compare_leaves (&leaf, high) < 0)
        {
          leaf.free_key = are_blocks && !self->sampling ? rows->free_keys[i] : 0;
          leaf.end = are_blocks ? rows->ends[i] : GB_TICK_NEVER;
          leaf.metadata = self->sampling ? 0 : rows->metadata[i];
          leaf.size = self->sampling ? 0 : rows->sizes[i];
          leaf.sample = rows->samples != NULL ? rows->samples[i] : 0;
          leaf.variant = rows->variants[i];
          if (g_array_append_val (found, leaf)->len == 2 * HEAD && self->only_head)
            {
              sort_leaves (found, HEAD);
              self->last_kept[worker] = g_array_index (found, Leaf, HEAD - 1);
              high = self->bounds[worker] = &self->last_kept[worker];
            }
        }
    }
  self->n_below[worker] += n_below;
}

static void
prepare_order (Pass *self)
{
  const GbAnswer *answer = self->leaves->answer;
  const GbGetter *getter = &self->leaves->summary->slots[answer->sort].getter;
  const GbColumnInfo *info = getter->info;
  gboolean by_variant = info->source == GB_FROM_VARIANT;
  guint n = by_variant ? GB_N_VARIANTS : gb_trace_get_catalog (getter->trace)->keys->len;
  g_autofree guint8 *listed = NULL;

  if ((answer->view->sort == NULL && answer->n_groups == 0)
      || answer->fields[answer->sort].aggregate == GB_AGGREGATE_UNIQUE)
    return;
  self->descending = answer->descending;
  if (info->role == GB_COLUMN_START || info->role == GB_COLUMN_TIME)
    return;
  self->getter = getter;
  if (info->source > GB_FROM_FREE_KEY)
    return;

  listed = gb_summary_list_keys (self->leaves->summary, self->leaves->slice);
  self->ranks = g_new (gint64, n);
  for (guint i = 0; i < n; i++)
    if (info->source == GB_FROM_KEY && !listed[i])
      self->ranks[i] = GB_ABSENT;
    else
      self->ranks[i] = gb_getter_at (getter, by_variant ? 0 : i, by_variant ? i : 0);
  gb_getter_rank (getter, self->ranks, n);
}

/* Joins what the workers found, in order. */
static GArray *
sort_found (Pass *self)
{
  GArray *all = self->found[0];

  for (guint i = 1; i < GB_MAX_WORKERS; i++)
    g_array_append_vals (all, self->found[i]->data, self->found[i]->len);
  sort_leaves (all, self->only_head ? HEAD : G_MAXUINT);
  return g_array_ref (all);
}

static GArray *
run_pass (Pass *self, GCancellable *cancellable, GError **error)
{
  const GbSummary *summary = self->leaves->summary;
  GbSlice slice = self->leaves->slice;
  g_autofree guint8 *listed = NULL;
  guint needs = gb_fact_layout_get_needs (&summary->layout) | GB_PART_BIT (GB_PART_START)
                | GB_PART_BIT (GB_PART_END) | GB_PART_BIT (GB_PART_ADDRESS)
                | (self->sampling ? 0 : GB_ALL_PARTS);
  GbPlan plan = *summary->plan;
  GArray *sorted = NULL;

  if (slice.n < summary->n_items)
    {
      plan.keys = listed = gb_summary_list_keys (summary, slice);
      gb_summary_assign (summary, slice, 0, self->members = gb_summary_new_groups (summary));
    }
  prepare_order (self);
  if (self->getter != NULL && self->getter->info->role != GB_COLUMN_END)
    needs |= self->getter->needs;

  for (guint i = 0; i < GB_MAX_WORKERS; i++)
    self->found[i] = g_array_new (FALSE, FALSE, sizeof (Leaf));
  if (gb_scan (&plan, needs, collect, self, cancellable, error))
    sorted = sort_found (self);
  for (guint i = 0; i < GB_MAX_WORKERS; i++)
    g_array_unref (self->found[i]);
  g_free (self->members);
  g_free (self->ranks);
  return sorted;
}

static gboolean
holds (GbLeaves *self, guint64 position)
{
  return self->window != NULL && position - self->window_first < self->window->len;
}

/* The sampled row that should be near @position, or NULL beyond either end. */
static const Leaf *
guess (GbLeaves *self, double position)
{
  double index;

  if (self->sample == NULL)
    return NULL;
  index = position / self->n_rows * self->sample->len;
  return index >= 1 && index < self->sample->len
             ? &g_array_index (self->sample, Leaf, (guint) index)
             : NULL;
}

static gboolean
move_window (GbLeaves *self, guint64 position, GCancellable *cancellable, GError **error)
{
  /* One who has read to the window's end will probably read on, so take a longer stride. */
  gboolean reading_on = position > HEAD && holds (self, position - 1);
  double ahead = reading_on ? MAX (SMALL, self->n_rows / SEQUENTIAL_SCANS) : SMALL / 4;
  double error_bound =
      3 * sqrt ((double) (MIN (position, self->n_rows - position) + SMALL) * (1 << SAMPLE_BITS));

  if (self->n_rows > SMALL && position < HEAD)
    {
      g_clear_pointer (&self->window, g_array_unref);
      self->window_first = 0;
      if (!(self->window = run_pass (&(Pass){ self, .only_head = TRUE }, cancellable, error)))
        return FALSE;
    }
  else if (self->n_rows > SMALL && self->sample == NULL
           && !(self->sample = run_pass (&(Pass){ self, .sampling = TRUE }, cancellable, error)))
    return FALSE;

  for (guint widening = 1; !holds (self, position); widening *= 4)
    {
      Pass pass = { self, .low = guess (self, position - widening * error_bound),
                    .high = guess (self, position + ahead + widening * error_bound) };

      g_clear_pointer (&self->window, g_array_unref);
      if (!(self->window = run_pass (&pass, cancellable, error)))
        return FALSE;
      self->window_first = 0;
      for (guint i = 0; i < GB_MAX_WORKERS; i++)
        self->window_first += pass.n_below[i];
      if (!holds (self, position) && pass.low == NULL && pass.high == NULL)
        return gb_fail (error, GB_ERROR_DAMAGED,
                        _ ("The Goldbar file is damaged: its totals contradict its rows"));
    }
  return TRUE;
}

const GbRows *
gb_leaves_read (GbLeaves *self, guint64 first, guint n, GCancellable *cancellable, GError **error)
{
  enum
  {
    KEYS,
    SIZES,
    STARTS,
    ENDS,
    ADDRESSES,
    FREE_KEYS,
    METADATA,
    START_TIMES,
    END_TIMES,
    VARIANTS,
    SAMPLES,
    OWN_SIZES,
    COUNTS,
    N_COLUMNS
  };
  const GbPlan *plan = self->summary->plan;
  g_autoptr (GbReader) reader = gb_reader_new (plan->store);
  guint64 *columns[N_COLUMNS];
  const Leaf *leaves;

  if (!holds (self, first) && !move_window (self, first, cancellable, error))
    return NULL;
  leaves = &g_array_index (self->window, Leaf, first - self->window_first);
  n = CLAMP (n, 1, MIN (GB_LEAF_BATCH, self->window_first + self->window->len - first));
  self->room = g_renew (guint64, self->room, (gsize) N_COLUMNS * n);
  for (guint c = 0; c < N_COLUMNS; c++)
    columns[c] = self->room + (gsize) c * n;

  self->rows = (GbRows){ n,
                         (guint8 *) columns[VARIANTS],
                         columns[KEYS],
                         columns[SIZES],
                         GB_LAYER_IS_WEIGHTED (plan->table->layer) ? columns[METADATA] : NULL,
                         columns[STARTS],
                         columns[ENDS],
                         columns[ADDRESSES],
                         columns[FREE_KEYS],
                         columns[METADATA],
                         (gint64 *) columns[START_TIMES],
                         (gint64 *) columns[END_TIMES] };
  for (guint i = 0; i < n; i++)
    {
      self->rows.variants[i] = leaves[i].variant;
      columns[KEYS][i] = leaves[i].key;
      columns[SIZES][i] = leaves[i].size;
      columns[STARTS][i] = leaves[i].start;
      columns[ENDS][i] = leaves[i].end;
      columns[ADDRESSES][i] = leaves[i].address;
      columns[FREE_KEYS][i] = leaves[i].free_key;
      columns[METADATA][i] = leaves[i].metadata;
      ((guint8 *) columns[SAMPLES])[i] = leaves[i].sample;
    }
  if (plan->sample_interval != 0)
    gb_plan_weigh_samples (plan, &self->rows, (guint8 *) columns[SAMPLES], columns[OWN_SIZES],
                           columns[COUNTS]);
  /* Starts and ends lie side by side, and so do their times. */
  return gb_clock_find_times (reader, columns[STARTS], (gint64 *) columns[START_TIMES],
                              2 * (gsize) n, error)
             ? &self->rows
             : NULL;
}

GbOrigin
gb_rows_get_origin (const GbRows *rows, guint index, gboolean are_blocks)
{
  return (GbOrigin){ rows->keys[index],      are_blocks ? rows->free_keys[index] : 0,
                     rows->starts[index],    are_blocks ? rows->ends[index] : GB_TICK_NEVER,
                     rows->addresses[index], gb_rows_get_own_sizes (rows)[index],
                     rows->sizes[index] };
}
