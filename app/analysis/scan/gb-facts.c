/* gb-facts.c: listed rows, added up as far as a view allows.
 *
 * "Plain" facts have only a count and a size.  They are indexed by key, can come from stored
 * totals, and are cached, so that regrouping and flipping read nothing.  Others need a hash table.
 */
#include "analysis/scan/gb-facts-internal.h"

#include "analysis/scan/gb-balance-private.h"
#include "analysis/scan/gb-key-sums-private.h"
#include "analysis/scan/gb-memo-private.h"
#include "base/containers/gb-containers.h"
#include "base/containers/gb-memory.h"

#define KEPT_FACTS 2 /* a table's and its graph's; each can take tens of megabytes */
#define SPREAD_WORDS (sizeof (GbSpread) / sizeof (guint64))
#define CACHE_BITS 11
#define MAX_STRIDE (4 + GB_MAX_COLUMNS * (1 + SPREAD_WORDS))

static void
facts_clear (gpointer data)
{
  GbFacts *self = data;

  if (self->records == NULL)
    g_free (self->words);
  g_free (self->first);
  g_clear_pointer (&self->index, gb_intern_free);
  g_clear_pointer (&self->records, g_array_unref);
}

void
gb_facts_unref (GbFacts *self)
{
  g_atomic_rc_box_release_full (self, facts_clear);
}

/* ---- Plain facts */

typedef struct
{
  guint n_keys;
  GbKeySums workers[GB_MAX_WORKERS];
} Plain;

static void
add_plain_rows (const GbRows *rows, guint worker, gpointer user_data)
{
  Plain *plain = user_data;

  gb_key_sums_add (&plain->workers[worker], rows, plain->n_keys);
}

static inline void
append_plain (GbFacts *self, guint32 key, guint variant, GbSums sums)
{
  guint fact = self->first[key];
  guint64 *words;

  while (fact < self->n_facts && gb_fact_variant (self, fact) != variant)
    fact++;
  words = gb_fact_at (self, fact);
  if (fact == self->n_facts)
    {
      words[0] = key | (guint64) variant << 32;
      words[1] = words[2] = 0;
      self->n_facts++;
    }
  words[1] += sums.count;
  words[2] += sums.size;
}

static inline void
append_key (GbFacts *self, guint32 key, const GbKeySums *sums)
{
  const GbTotals *rare = &sums->rare;

  for (guint i = 0; i < sums->n_common; i++)
    if (sums->common[sums->common_variants[i]][key].count > 0)
      append_plain (self, key, sums->common_variants[i],
                    sums->common[sums->common_variants[i]][key]);
  if (rare->n_totals > 0 && key + 16 < rare->n_keys)
    __builtin_prefetch (rare->totals + rare->first[key + 16]);
  for (guint32 at = rare->first[key]; at != 0; at = rare->totals[at].next)
    append_plain (self, key, rare->totals[at].variant,
                  (GbSums){ rare->totals[at].count, rare->totals[at].size });
}

static GbFacts *
merge_plain (const Plain *plain)
{
  GbFacts *self = g_atomic_rc_box_new0 (GbFacts);
  guint64 common = 0; /* a bit for each variant */
  const GbKeySums *busy[GB_MAX_WORKERS];
  guint n_busy = 0;
  gsize room = 1;

  for (const GbKeySums *sums = plain->workers; sums < plain->workers + GB_MAX_WORKERS; sums++)
    {
      if (sums->rare.first != NULL)
        busy[n_busy++] = sums;
      room += sums->rare.n_totals;
      for (guint i = 0; i < sums->n_common; i++)
        common |= (guint64) 1 << sums->common_variants[i];
    }
  room += (gsize) __builtin_popcountll (common) * plain->n_keys;
  *self = (GbFacts){ .words = gb_new_large (guint64, 3 * room),
                     .stride = 3,
                     .first = gb_new_large (guint32, plain->n_keys + 1) };
  for (guint key = 0; key < plain->n_keys; key++)
    {
      self->first[key] = self->n_facts;
      for (guint i = 0; i < n_busy; i++)
        if (busy[i]->n_common > 0 || busy[i]->rare.first[key] != 0)
          append_key (self, key, busy[i]);
    }
  self->first[plain->n_keys] = self->n_facts;
  return self;
}

static GbFacts *
scan_plain (const GbPlan *plan, GCancellable *cancellable, GError **error)
{
  guint needs = GB_PART_BIT (GB_PART_SIZE) | GB_SCAN_TOTALS | GB_SCAN_ALL_KEYS;
  Plain plain = { .n_keys = plan->catalog->keys->len };
  GbFacts *self = gb_scan (plan, needs, add_plain_rows, &plain, cancellable, error)
                      ? merge_plain (&plain)
                      : NULL;

  for (guint i = 0; i < GB_MAX_WORKERS; i++)
    gb_key_sums_clear (&plain.workers[i]);
  return self;
}

static gpointer
new_memo (GbTrace *trace)
{
  return gb_memo_new (KEPT_FACTS, (GDestroyNotify) gb_facts_unref);
}

static GbFacts *
play_plain (const GbPlan *plan, GCancellable *cancellable, GError **error)
{
  g_autoptr (GbFacts) self = g_atomic_rc_box_new0 (GbFacts);

  return gb_balance_fill_facts (self, plan, cancellable, error) ? g_steal_pointer (&self) : NULL;
}

/* A table that is tiny beside the trace's others does not push their facts out. */
static GbFacts *
get_plain (const GbPlan *plan, gboolean suits_tape, GCancellable *cancellable, GError **error)
{
  static const GbDerivation kept = { new_memo, (GDestroyNotify) gb_memo_free };
  GbMemo *memo = gb_trace_derive (plan->trace, &kept);
  /* Conditions on the key alone are applied later, so views that differ in those share facts. */
  g_autofree char *question = gb_plan_describe (plan, gb_filter_tests_rows (plan->filter));
  g_autofree char *of_tape = g_strconcat ("tape ", question, NULL);
  GbFacts *self = gb_memo_find (memo, question);

  if (self == NULL && suits_tape && gb_balance_is_quicker (plan))
    {
      if (!(self = gb_memo_find (memo, of_tape)) && (self = play_plain (plan, cancellable, error)))
        gb_memo_keep (memo, of_tape, self);
    }
  else if (self == NULL && (self = scan_plain (plan, cancellable, error))
           && gb_scan_guess_cost (plan) >= MIN (plan->catalog->keys->len / 8, GB_CHUNK_ROWS))
    gb_memo_keep (memo, question, self);
  return self;
}

/* ---- Facts with dimensions or spreads */

typedef struct
{
  const GbFactLayout *layout;
  GbFacts *workers[GB_MAX_WORKERS];
} Detailed;

void
gb_spread_merge (GbSpread *self, const GbSpread *other)
{
  self->min = MIN (self->min, other->min);
  self->max = MAX (self->max, other->max);
  self->sum_high +=
      other->sum_high + __builtin_add_overflow (self->sum_low, other->sum_low, &self->sum_low);
  self->n_present += other->n_present;
}

static GbFacts *
new_detailed (const GbFactLayout *layout)
{
  GbFacts *self = g_atomic_rc_box_new0 (GbFacts);

  self->n_dimensions = layout->n_dimensions;
  self->stride = 4 + layout->n_dimensions + layout->n_spreads * SPREAD_WORDS;
  self->records = gb_array_new_numbered (self->stride * sizeof (guint64));
  self->index = gb_intern_new (self->records, (1 + layout->n_dimensions) * sizeof (guint64));
  return self;
}

static inline void
merge_record (GbFacts *self, guint n_spreads, const guint64 *record)
{
  guint before = self->records->len;
  guint32 at = gb_intern_add (self->index, record);
  guint64 *sums =
      (guint64 *) self->records->data + (gsize) at * self->stride + 1 + self->n_dimensions;
  const guint64 *added = record + 1 + self->n_dimensions;

  if (at == before)
    return;
  for (guint i = 0; i < 3; i++)
    sums[i] += added[i];
  for (guint i = 0; i < n_spreads; i++)
    gb_spread_merge ((GbSpread *) (sums + 3) + i, (const GbSpread *) (added + 3) + i);
}

static gint64 *
fill_columns (const GbGetter *const *getters, guint n_getters, const GbRows *rows)
{
  gint64 *values = g_new (gint64, (gsize) n_getters * rows->n);

  for (guint i = 0; i < n_getters; i++)
    gb_getter_fill (getters[i], rows, values + (gsize) i * rows->n);
  return values;
}

static inline guint64
identify_key (const GbFactLayout *layout, const GbRows *rows, guint row)
{
  return layout->stand_ins[rows->keys[row]] | (guint64) rows->variants[row] << 32;
}

static inline void
identify (guint64 *record, const GbFactLayout *layout, const GbRows *rows, guint row,
          const gint64 *dimensions)
{
  record[0] = identify_key (layout, rows, row);
  for (guint d = 0; d < layout->n_dimensions; d++)
    record[1 + d] = dimensions[(gsize) d * rows->n + row];
}

/* With one dimension and no spreads, rows are first added up in a table that fits the processor's
 * cache.  An entry is a record, and goes to the real table only when another needs its place. */
static void
add_through_cache (GbFacts *self, const GbFactLayout *layout, const GbRows *rows,
                   const gint64 *dimension)
{
  enum
  {
    IDENTITY,
    DIMENSION,
    COUNT,
    SIZE,
    N_ROWS,
    N_WORDS
  };
  g_autofree guint64 *cache = g_new0 (guint64, N_WORDS << CACHE_BITS);

  for (guint i = 0; i < rows->n; i++)
    {
      guint64 identity = identify_key (layout, rows, i);
      guint64 hash =
          (identity + (guint64) dimension[i] * 0xd6e8feb86659fd93u) * 0x9e3779b97f4a7c15u;
      guint64 *entry = cache + N_WORDS * (hash >> (64 - CACHE_BITS));

      if (rows->variants[i] == GB_DROPPED)
        continue;
      if (entry[IDENTITY] != identity || entry[DIMENSION] != (guint64) dimension[i])
        {
          if (entry[N_ROWS] > 0)
            merge_record (self, 0, entry);
          entry[IDENTITY] = identity;
          entry[DIMENSION] = dimension[i];
          entry[COUNT] = entry[SIZE] = entry[N_ROWS] = 0;
        }
      entry[COUNT] += rows->counts ? rows->counts[i] : 1;
      entry[SIZE] += rows->sizes[i];
      entry[N_ROWS]++;
    }
  for (const guint64 *entry = cache; entry < cache + (N_WORDS << CACHE_BITS); entry += N_WORDS)
    if (entry[N_ROWS] > 0)
      merge_record (self, 0, entry);
}

static void
add_detailed_rows (const GbRows *rows, guint worker, gpointer user_data)
{
  Detailed *detailed = user_data;
  const GbFactLayout *layout = detailed->layout;
  g_autofree gint64 *dimensions = fill_columns (layout->dimensions, layout->n_dimensions, rows);
  g_autofree gint64 *values = fill_columns (layout->spreads, layout->n_spreads, rows);
  guint64 record[MAX_STRIDE];
  guint64 *sums = record + 1 + layout->n_dimensions;
  GbSpread *spreads = (GbSpread *) (sums + 3);

  if (detailed->workers[worker] == NULL)
    detailed->workers[worker] = new_detailed (layout);
  if (layout->n_dimensions == 1 && layout->n_spreads == 0)
    {
      add_through_cache (detailed->workers[worker], layout, rows, dimensions);
      return;
    }
  for (guint i = 0; i < rows->n; i++)
    {
      if (rows->variants[i] == GB_DROPPED)
        continue;
      identify (record, layout, rows, i, dimensions);
      sums[0] = rows->counts ? rows->counts[i] : 1;
      sums[1] = rows->sizes[i];
      sums[2] = 1;
      for (guint s = 0; s < layout->n_spreads; s++)
        {
          gint64 value = values[(gsize) s * rows->n + i];
          guint64 order = gb_order_of (layout->spreads[s]->info->column.type, value);
          guint64 weight = rows->samples != NULL ? sums[0] : 1;
          unsigned __int128 sum = (__int128) value * weight;

          spreads[s] = value == GB_ABSENT ? GB_SPREAD_EMPTY
                                          : (GbSpread){ order, order, sum, sum >> 64, weight };
        }
      merge_record (detailed->workers[worker], layout->n_spreads, record);
    }
}

static GbFacts *
scan_detailed (const GbPlan *plan, const GbFactLayout *layout, GCancellable *cancellable,
               GError **error)
{
  Detailed detailed = { layout, { new_detailed (layout) } };
  g_autoptr (GbFacts) self = detailed.workers[0];
  guint needs = gb_fact_layout_get_needs (layout) | GB_PART_BIT (GB_PART_SIZE);
  gboolean done;

  for (guint i = 0; i < layout->n_spreads; i++)
    needs |= layout->spreads[i]->needs;
  done = gb_scan (plan, needs, add_detailed_rows, &detailed, cancellable, error);

  for (guint i = 1; i < GB_MAX_WORKERS; i++)
    {
      g_autoptr (GbFacts) other = detailed.workers[i];

      for (gsize at = 1; done && other != NULL && at < other->records->len; at++)
        merge_record (self, layout->n_spreads,
                      (guint64 *) other->records->data + at * self->stride);
    }
  self->words = (guint64 *) self->records->data + self->stride;
  self->n_facts = self->records->len - 1;
  return done ? g_steal_pointer (&self) : NULL;
}

gboolean
gb_facts_would_be_plain (const GbPlan *plan, const GbFactLayout *layout)
{
  /* Totals do not say how many rows made up a weighted count. */
  return layout->n_dimensions + layout->n_spreads == 0 && !gb_plan_is_weighted (plan);
}

GbFacts *
gb_facts_new (const GbPlan *plan, const GbFactLayout *layout, GCancellable *cancellable,
              GError **error)
{
  if (gb_facts_would_be_plain (plan, layout))
    return get_plain (plan, layout->suits_tape, cancellable, error);
  return scan_detailed (plan, layout, cancellable, error);
}

guint
gb_fact_layout_get_needs (const GbFactLayout *self)
{
  guint needs = 0;

  for (guint i = 0; i < self->n_dimensions; i++)
    needs |= self->dimensions[i]->needs;
  return needs;
}

void
gb_facts_look_up (const GbFacts *self, const GbFactLayout *layout, const GbRows *rows,
                  const guint32 *by_fact, guint32 *values)
{
  g_autofree gint64 *dimensions = fill_columns (layout->dimensions, layout->n_dimensions, rows);
  guint64 record[1 + GB_MAX_COLUMNS];

  /* A row can lack a fact only in a file whose totals contradict its rows. */
  for (guint i = 0; i < rows->n; i++)
    if (rows->variants[i] == GB_DROPPED)
      values[i] = GB_NO_GROUP;
    else if (self->kin != NULL)
      {
        guint32 key = self->kin[rows->keys[i]];

        values[i] =
            self->first[key] < self->first[key + 1] ? by_fact[self->first[key]] : GB_NO_GROUP;
      }
    else if (self->first != NULL)
      {
        guint32 fact = self->first[rows->keys[i]];
        guint32 end = self->first[rows->keys[i] + 1];

        while (fact < end && gb_fact_variant (self, fact) != rows->variants[i])
          fact++;
        values[i] = fact < end ? by_fact[fact] : GB_NO_GROUP;
      }
    else
      {
        guint32 at;

        identify (record, layout, rows, i, dimensions);
        at = gb_intern_find (self->index, record);
        values[i] = at != 0 ? by_fact[at - 1] : GB_NO_GROUP;
      }
}
