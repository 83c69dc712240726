/* gb-totals.h: a count and a size for each key and variant.
 *
 * Keys are dense, so they index an array directly; the few variants of a key form a chain.
 */
#pragma once

#include <glib.h>

typedef struct
{
  guint32 next; /* the same key's next total, or 0 */
  guint32 variant;
  guint64 count;
  guint64 size;
} GbTotal;

typedef struct
{
  guint32 *first; /* for each key, its first total or 0 */
  gsize n_keys;
  GbTotal *totals; /* from index 1 */
  gsize n_totals;
  gsize room;
} GbTotals;

/* A zeroed GbTotals is empty.  Reserve every key before adding to it. */
void gb_totals_reserve (GbTotals *self, gsize n_keys);
void gb_totals_clear (GbTotals *self);

GbTotal *gb_totals_append (GbTotals *self, guint32 key, guint32 variant);

/* Adds @n rows that count 1 each. */
void gb_totals_add_rows (GbTotals *self, const guint32 *keys, const guint32 *variants,
                         const guint32 *sizes, gsize n);

/* With many keys an addition waits twice for memory.  Call this before adding row @i of @keys. */
static inline void
gb_totals_look_ahead (const GbTotals *self, const guint64 *keys, gsize i, gsize n)
{
  if (self->n_totals > 16384 && i + 32 < n)
    {
      __builtin_prefetch (&self->first[keys[i + 32]]);
      __builtin_prefetch (&self->totals[self->first[keys[i + 16]]]);
    }
}

static inline GbTotal *
gb_totals_find (GbTotals *self, guint32 key, guint32 variant)
{
  guint32 at = self->first[key];

  while (at != 0 && self->totals[at].variant != variant)
    at = self->totals[at].next;
  return G_LIKELY (at != 0) ? &self->totals[at] : gb_totals_append (self, key, variant);
}

static inline void
gb_totals_add (GbTotals *self, guint32 key, guint32 variant, guint64 count, guint64 size)
{
  GbTotal *total = gb_totals_find (self, key, variant);

  total->count += count;
  total->size += size;
}
