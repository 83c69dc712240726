/* gb-summary.c: a view's facts in one trace, and the cells of any set of them. */
#include "analysis/scan/gb-summary-internal.h"

#include "analysis/scan/gb-key-sums-private.h"
#include "analysis/scan/gb-peak-internal.h"
#include "analysis/scan/gb-playback-internal.h"
#include "analysis/trace/gb-sums-internal.h"
#include "base/containers/gb-containers.h"
#include "base/containers/gb-memory.h"
#include "base/containers/gb-sort.h"
#include "store/gb-tape.h"

#define MOST_KINDS 65536
#define MANY_STACKS 100000
#define NO_FACTS (GB_NO_GROUP - 1)

static gboolean
find_peak (GbPlan *plan, GCancellable *cancellable, GError **error)
{
  GbPeak peak;

  if (!gb_peak_find_unflipped (plan, &peak, cancellable, error))
    return FALSE;
  plan->peak = peak.tick;
  return TRUE;
}

typedef struct
{
  GbPlan plan;
  gboolean needs_peak;
  GCancellable *cancellable;
} Warming;

/* Naming a large stack tree keeps only one core busy, so the others meanwhile read the facts that
 * most views use.  The trace remembers both. */
static gboolean
warm_up (guint worker, gpointer user_data, GError **error)
{
  Warming *self = user_data;
  g_autoptr (GbFacts) facts = NULL;

  if (worker == 0)
    return gb_trace_get_tree (self->plan.trace, self->plan.by_module) != NULL;
  if (!self->needs_peak || find_peak (&self->plan, self->cancellable, error))
    facts = gb_facts_new (&self->plan, &(GbFactLayout){ 0 }, self->cancellable, error);
  return facts != NULL;
}

GbSummary *
gb_summary_new (GbPlan *plan, const GbField *fields, guint n_groups, guint n_fields,
                GCancellable *cancellable, GError **error)
{
  g_autoptr (GbSummary) self = g_new (GbSummary, 1);
  Warming warming = { *plan, FALSE, cancellable };
  gboolean groups_stacks = FALSE;

  *self = (GbSummary){ plan, g_new (GbCellSlot, n_groups + n_fields), n_groups, n_fields };
  for (guint i = 0; i < n_groups + n_fields; i++)
    {
      warming.needs_peak |= gb_column_info (fields[i].column)->role == GB_COLUMN_AT_PEAK;
      groups_stacks |= i < n_groups && fields[i].column->type == GB_TYPE_STACK;
    }
  if (groups_stacks && plan->catalog->stacks->len > MANY_STACKS
      && !gb_trace_has_tree (plan->trace, plan->by_module)
      && gb_facts_would_be_plain (plan, &self->layout)
      && !gb_run_workers (2, warm_up, &warming, error))
    return NULL;

  for (guint i = 0; i < n_groups + n_fields; i++)
    self->slots[i] = (GbCellSlot){ gb_plan_make_getter (plan, gb_column_info (fields[i].column)),
                                   fields[i].aggregate, -1, -1 };
  return !warming.needs_peak || find_peak (plan, cancellable, error) ? g_steal_pointer (&self)
                                                                     : NULL;
}

void
gb_summary_free (GbSummary *self)
{
  g_clear_pointer (&self->facts, gb_facts_unref);
  g_free (self->layout.stand_ins);
  g_free (self->items);
  g_free (self->slots);
  gb_plan_free (self->plan);
  g_free (self);
}

static int
add_getter (const GbGetter **list, guint *n, const GbGetter *getter)
{
  for (guint i = 0; i < *n; i++)
    if (list[i]->info == getter->info)
      return i;
  list[*n] = getter;
  return (*n)++;
}

static void
lay_out (GbSummary *self, GbCellSlot *slot, gboolean is_group)
{
  GbDependence source = slot->getter.info->source;
  GbFactLayout *layout = &self->layout;

  if (source <= GB_FROM_VARIANT
      && (slot->aggregate == GB_AGGREGATE_DEFAULT || slot->aggregate == GB_AGGREGATE_UNIQUE))
    return;
  if (is_group || slot->aggregate == GB_AGGREGATE_UNIQUE)
    slot->dimension = add_getter (layout->dimensions, &layout->n_dimensions, &slot->getter);
  else if (source == GB_FROM_MEASURE
           && slot->aggregate
                  <= (self->plan->sample_interval ? GB_AGGREGATE_SUM : GB_AGGREGATE_AVERAGE))
    return;
  /* Reading every row only to learn that a whole table shares no address is not worth it. */
  else if (slot->aggregate != GB_AGGREGATE_DEFAULT || self->n_groups > 0)
    slot->spread = add_getter (layout->spreads, &layout->n_spreads, &slot->getter);
}

static gboolean
reads_key (const GbGetter *getter)
{
  return getter->info->source == GB_FROM_KEY
         || (getter->info->source == GB_FROM_MEASURE && getter->info->at != NULL);
}

/* What a key means to the view: see GbFactLayout.stand_ins. */
static void
describe_key (const GbSummary *self, guint32 key, gint64 *values)
{
  const GbCatalog *catalog = self->plan->catalog;

  values[0] = self->plan->keys == NULL || self->plan->keys[key];
  values[1] = gb_catalog_traits (catalog, gb_catalog_key (catalog, key)->traits)->snapshot;
  for (guint i = 0; i < self->n_groups + self->n_fields; i++)
    {
      const GbGetter *getter = &self->slots[i].getter;

      values[2 + i] = reads_key (getter) ? gb_getter_at (getter, key, 0) : 0;
    }
}

static gboolean
tells_keys_apart (const GbSummary *self)
{
  for (guint i = 0; i < self->n_groups + self->n_fields; i++)
    if (reads_key (&self->slots[i].getter))
      return TRUE;
  return self->plan->keys != NULL || self->plan->table->table.shape != GB_SHAPE_BLOCKS;
}

static guint32 *
choose_stand_ins (const GbSummary *self)
{
  guint n_keys = self->plan->catalog->keys->len;
  guint n_values = 2 + self->n_groups + self->n_fields;
  g_autoptr (GArray) kinds = gb_array_new_numbered ((n_values + 1) * sizeof (gint64));
  g_autoptr (GbIntern) index = gb_intern_new (kinds, n_values * sizeof (gint64));
  g_autofree gint64 *record = g_new (gint64, n_values + 1);
  guint32 *stand_ins;

  if (!tells_keys_apart (self))
    return g_new0 (guint32, n_keys);
  stand_ins = gb_new_large (guint32, n_keys);
  for (guint32 key = 0; key < n_keys; key++)
    {
      gsize at;

      /* Once many keys have proved distinct, merging would cost more than it saves. */
      stand_ins[key] = key;
      if (kinds->len > MOST_KINDS)
        continue;
      describe_key (self, key, record);
      record[n_values] = key;
      at = gb_intern_add (index, record);
      stand_ins[key] = ((const gint64 *) kinds->data)[at * (n_values + 1) + n_values];
    }
  return stand_ins;
}

static gboolean
is_on_tape (const GbSummary *self, const GbGetter *getter)
{
  const guint32 *kin = gb_store_get_kin (self->plan->store);
  GbColumnRole role = getter->info->role;

  if (getter->info->source != GB_FROM_KEY)
    return role == GB_COLUMN_COUNT || role == GB_COLUMN_SIZE || role == GB_COLUMN_IMPACTING_SIZE
           || role == GB_COLUMN_AT_PEAK || role == GB_COLUMN_PEAK;
  for (guint32 key = 0; key < self->plan->catalog->keys->len; key++)
    if (kin[key] != key && gb_getter_at (getter, key, 0) != gb_getter_at (getter, kin[key], 0))
      return FALSE;
  return TRUE;
}

static gboolean
suits_tape (const GbSummary *self)
{
  gboolean suits = gb_playback_can_serve (self->plan);

  for (guint i = 0; suits && i < self->n_groups + self->n_fields; i++)
    suits = is_on_tape (self, &self->slots[i].getter);
  return suits;
}

gboolean
gb_summary_load (GbSummary *self, gboolean with_fields, GCancellable *cancellable, GError **error)
{
  const guint8 *listed = self->plan->keys;

  for (guint i = 0; i < self->n_groups + (with_fields ? self->n_fields : 0); i++)
    lay_out (self, &self->slots[i], i < self->n_groups);
  if (!gb_facts_would_be_plain (self->plan, &self->layout))
    self->layout.stand_ins = choose_stand_ins (self);
  else
    self->layout.suits_tape = suits_tape (self);
  if (!(self->facts = gb_facts_new (self->plan, &self->layout, cancellable, error)))
    return FALSE;

  self->items = gb_new_large (guint32, self->facts->n_facts + 1);
  for (guint32 fact = 0; fact < self->facts->n_facts; fact++)
    if (listed == NULL || listed[gb_fact_key (self->facts, fact)])
      self->items[self->n_items++] = fact;
  return TRUE;
}

gint64
gb_summary_get_value (const GbSummary *self, guint column, guint32 fact)
{
  const GbCellSlot *slot = &self->slots[column];

  if (slot->dimension >= 0)
    return gb_fact_dimension (self->facts, fact, slot->dimension);
  return gb_getter_at (&slot->getter, gb_fact_key (self->facts, fact),
                       gb_fact_variant (self->facts, fact));
}

static GbPair *
sort_by_value (const GbSummary *self, GbSlice slice, guint column)
{
  const guint32 *items = self->items + slice.first;
  GbPair *pairs = gb_new_large (GbPair, slice.n);

  for (guint i = 0; i < slice.n; i++)
    pairs[i] = (GbPair){ gb_summary_get_value (self, column, items[i]), items[i] };
  gb_sort_pairs (pairs, slice.n);
  return pairs;
}

void
gb_summary_sort (GbSummary *self, GbSlice slice, guint column, gint64 *values)
{
  g_autofree GbPair *pairs = sort_by_value (self, slice, column);

  for (guint i = 0; i < slice.n; i++)
    {
      values[slice.first + i] = pairs[i].key;
      self->items[slice.first + i] = pairs[i].value;
    }
}

guint64
gb_summary_count_rows (const GbSummary *self, GbSlice slice)
{
  guint64 n = 0;

  for (guint i = 0; i < slice.n; i++)
    n += gb_fact_n_rows (self->facts, self->items[slice.first + i]);
  return n;
}

static gint64
count_distinct (const GbSummary *self, GbSlice slice, guint column)
{
  g_autofree GbPair *pairs = sort_by_value (self, slice, column);
  gint64 none = gb_getter_get_none (&self->slots[column].getter);
  gint64 n = 0;

  for (guint i = 0; i < slice.n; i++)
    n += (gint64) pairs[i].key != none && (i == 0 || pairs[i].key != pairs[i - 1].key);
  return n;
}

static gint64
find_shared (const GbSummary *self, GbSlice slice, guint column)
{
  const guint32 *items = self->items + slice.first;
  gint64 value = slice.n > 0 ? gb_summary_get_value (self, column, items[0]) : GB_ABSENT;

  for (guint i = 1; i < slice.n; i++)
    if (gb_summary_get_value (self, column, items[i]) != value)
      return GB_ABSENT;
  return value;
}

static gint64
divide_rounding (__int128 sum, guint64 n)
{
  if (n == 0)
    return GB_ABSENT;
  return (gint64) ((sum + (sum < 0 ? -(__int128) (n / 2) : (__int128) (n / 2))) / (__int128) n);
}

/* What GbSpread.n_present is for a value that every row has. */
static guint64
count_population (const GbSummary *self, GbSlice slice)
{
  guint64 n = 0;

  if (self->plan->sample_interval == 0)
    return gb_summary_count_rows (self, slice);
  for (guint i = 0; i < slice.n; i++)
    n += gb_fact_count (self->facts, self->items[slice.first + i]);
  return n;
}

static gint64
read_spread (const GbSummary *self, GbSlice slice, const GbCellSlot *slot)
{
  GbType type = slot->getter.info->column.type;
  GbSpread spread = GB_SPREAD_EMPTY;
  __int128 sum;

  for (guint i = 0; i < slice.n; i++)
    gb_spread_merge (&spread,
                     gb_fact_spread (self->facts, self->items[slice.first + i], slot->spread));
  if (spread.n_present == 0)
    return GB_ABSENT;

  sum = (__int128) ((unsigned __int128) spread.sum_high << 64 | spread.sum_low);
  switch (slot->aggregate)
    {
    case GB_AGGREGATE_SUM:
      /* Beyond 292 years there is no cell to put it in, and none is better than a wrong one. */
      return sum < G_MAXINT64 ? (gint64) sum : GB_ABSENT;
    case GB_AGGREGATE_AVERAGE:
      return divide_rounding (sum, spread.n_present);
    case GB_AGGREGATE_MIN:
      return gb_order_to_value (type, spread.min);
    case GB_AGGREGATE_MAX:
      return gb_order_to_value (type, spread.max);
    default:
      return spread.min == spread.max && spread.n_present == count_population (self, slice)
                 ? gb_order_to_value (type, spread.min)
                 : GB_ABSENT;
    }
}

static gboolean
is_summed (const GbCellSlot *slot)
{
  return slot->getter.info->source == GB_FROM_MEASURE && slot->getter.info->role != GB_COLUMN_PEAK
         && slot->aggregate <= GB_AGGREGATE_AVERAGE && !gb_column_may_lack (slot->getter.info);
}

static gboolean
has_measure (const GbGetter *getter)
{
  if (getter->info->is_of_sums)
    return (gb_trace_get_measures (getter->trace) & GB_MEASURE_BIT (getter->info->sum)) != 0;
  return gb_trace_has_scan (getter->trace);
}

/* Adds up the rows that have a value.  No rows at all hold nothing, if any row could have one. */
static gint64
sum_known (const GbSummary *self, GbSlice slice, const GbCellSlot *slot)
{
  const GbFacts *facts = self->facts;
  guint64 n_known = 0;
  gint64 sum = 0;

  for (guint i = 0; i < slice.n; i++)
    {
      guint32 fact = self->items[slice.first + i];
      gint64 value = gb_getter_measure (&slot->getter, gb_fact_key (facts, fact),
                                        gb_fact_variant (facts, fact), gb_fact_count (facts, fact),
                                        gb_fact_size (facts, fact));

      n_known += value != GB_ABSENT ? gb_fact_n_rows (facts, fact) : 0;
      sum += value != GB_ABSENT ? value : 0;
    }
  if (slot->aggregate == GB_AGGREGATE_AVERAGE)
    return divide_rounding (sum, n_known);
  return (slice.n > 0 ? n_known > 0 : has_measure (&slot->getter)) ? sum : GB_ABSENT;
}

/* A measure that ignores the key is taken once for each variant, and any other for each fact. */
static void
add_measures (const GbSummary *self, GbSlice slice, gint64 *cells)
{
  const GbCellSlot *slots = self->slots + self->n_groups;
  const GbFacts *facts = self->facts;
  gboolean any_reads_key = FALSE;
  GbSums sums[GB_N_VARIANTS];
  guint64 seen = 0; /* a bit for each variant */

  for (guint f = 0; f < self->n_fields; f++)
    any_reads_key |= is_summed (&slots[f]) && reads_key (&slots[f].getter);
  for (guint i = 0; i < slice.n; i++)
    {
      guint32 fact = self->items[slice.first + i];
      guint variant = gb_fact_variant (facts, fact);

      if (i + 16 < slice.n)
        __builtin_prefetch (gb_fact_at (facts, self->items[slice.first + i + 16]));
      if (!(seen >> variant & 1))
        sums[variant] = (GbSums){ 0 };
      seen |= (guint64) 1 << variant;
      sums[variant].count += gb_fact_count (facts, fact);
      sums[variant].size += gb_fact_size (facts, fact);
      for (guint f = 0; any_reads_key && f < self->n_fields; f++)
        if (is_summed (&slots[f]) && reads_key (&slots[f].getter))
          cells[f] += gb_getter_measure (&slots[f].getter, gb_fact_key (facts, fact), variant,
                                         gb_fact_count (facts, fact), gb_fact_size (facts, fact));
    }
  for (; seen != 0; seen &= seen - 1)
    for (guint f = 0, variant = __builtin_ctzll (seen); f < self->n_fields; f++)
      if (is_summed (&slots[f]) && !reads_key (&slots[f].getter))
        cells[f] += gb_getter_measure (&slots[f].getter, 0, variant, sums[variant].count,
                                       sums[variant].size);
}

void
gb_summary_aggregate (const GbSummary *self, GbSlice slice, gint64 *cells)
{
  const GbCellSlot *slots = self->slots + self->n_groups;

  memset (cells, 0, self->n_fields * sizeof *cells);
  add_measures (self, slice, cells);
  for (guint f = 0; f < self->n_fields; f++)
    if (slots[f].aggregate == GB_AGGREGATE_UNIQUE)
      cells[f] = count_distinct (self, slice, self->n_groups + f);
    else if (slots[f].spread >= 0)
      cells[f] = read_spread (self, slice, &slots[f]);
    else if (slots[f].getter.info->source == GB_FROM_MEASURE
             && gb_column_may_lack (slots[f].getter.info))
      cells[f] = sum_known (self, slice, &slots[f]);
    else if (slots[f].aggregate == GB_AGGREGATE_AVERAGE)
      cells[f] = divide_rounding (cells[f], gb_summary_count_rows (self, slice));
    else if (slots[f].getter.info->source <= GB_FROM_VARIANT)
      cells[f] = find_shared (self, slice, self->n_groups + f);
    else if (slots[f].getter.info->source != GB_FROM_MEASURE)
      cells[f] = GB_ABSENT;
}

guint8 *
gb_summary_list_keys (const GbSummary *self, GbSlice slice)
{
  guint n_keys = self->plan->catalog->keys->len;
  const guint32 *stand_ins = self->facts->kin ?: self->layout.stand_ins;
  guint8 *listed = g_new0 (guint8, n_keys);

  for (guint i = 0; i < slice.n; i++)
    listed[gb_fact_key (self->facts, self->items[slice.first + i])] = 1;
  for (guint key = 0; stand_ins != NULL && key < n_keys; key++)
    listed[key] = listed[stand_ins[key]];
  return listed;
}

guint32 *
gb_summary_new_groups (const GbSummary *self)
{
  gsize size = (self->facts->n_facts + 1) * sizeof (guint32);

  return memset (g_malloc (size), 0xff, size);
}

void
gb_summary_assign (const GbSummary *self, GbSlice slice, guint32 group, guint32 *by_fact)
{
  for (guint i = 0; i < slice.n; i++)
    by_fact[self->items[slice.first + i]] = group;
}

static void
choose_by_fact (const GbRows *rows, guint32 *groups, gconstpointer data)
{
  const GbFactChooser *self = data;

  gb_facts_look_up (self->summary->facts, &self->summary->layout, rows, self->by_fact, groups);
}

static inline gboolean
agree (guint32 *known, guint32 group)
{
  if (*known == NO_FACTS)
    *known = group;
  return *known == group || group == NO_FACTS;
}

/* As GbChooser.by_key.  A key with no facts has no listed block, so any group suits it. */
static guint32 *
group_keys (const GbSummary *self, const guint32 *by_fact)
{
  const guint32 *kin = gb_store_get_kin (self->plan->store), *stand_ins = self->layout.stand_ins;
  guint n_keys = self->plan->catalog->keys->len;
  g_autofree guint32 *own = g_new (guint32, n_keys);
  g_autofree guint32 *shared = g_new (guint32, n_keys);

  for (guint key = 0; key < n_keys; key++)
    own[key] = shared[key] = NO_FACTS;
  for (guint fact = 0; fact < self->facts->n_facts; fact++)
    if (!agree (&own[gb_fact_key (self->facts, fact)], by_fact[fact]))
      return NULL;
  for (guint key = 0; key < n_keys; key++)
    if (!agree (&shared[kin[key]], own[stand_ins != NULL ? stand_ins[key] : key]))
      return NULL;
  for (guint key = 0; key < n_keys; key++)
    shared[key] = shared[key] == NO_FACTS ? GB_NO_GROUP : shared[key];
  return g_steal_pointer (&shared);
}

GbFactChooser *
gb_fact_chooser_new (const GbSummary *summary, const guint32 *by_fact)
{
  GbFactChooser *self = g_new (GbFactChooser, 1);

  *self = (GbFactChooser){ { gb_fact_layout_get_needs (&summary->layout), choose_by_fact, self },
                           summary,
                           by_fact };
  if (gb_playback_can_serve (summary->plan))
    self->chooser.by_key = group_keys (summary, by_fact);
  return self;
}

void
gb_fact_chooser_free (GbFactChooser *self)
{
  g_free ((gpointer) self->chooser.by_key);
  g_free (self);
}

gboolean
gb_summary_find_peaks (const GbSummary *self, const guint32 *by_fact, guint n_groups,
                       const guint32 *parents, gint64 *peaks, GCancellable *cancellable,
                       GError **error)
{
  g_autoptr (GbFactChooser) chooser = NULL;
  gboolean is_whole = n_groups == 1;
  GbPeak peak;

  if (n_groups == 0)
    return TRUE;
  for (guint i = 0; is_whole && i < self->n_items; i++)
    is_whole = by_fact[self->items[i]] == 0;
  if (!is_whole)
    {
      chooser = gb_fact_chooser_new (self, by_fact);
      return gb_peak_find_for_groups (self->plan, &chooser->chooser, n_groups, parents, peaks,
                                      cancellable, error);
    }
  if (!gb_peak_find (self->plan, &peak, cancellable, error))
    return FALSE;
  peaks[0] = peak.bytes;
  return TRUE;
}
