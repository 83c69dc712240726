/* gb-live-set-private.h: live blocks by address, in 24 bytes each.
 *
 * Linear probing, with deletion that shifts entries back, so that a long trace leaves no debris.
 */
#pragma once

#include "store/gb-writer.h"

typedef struct
{
  guint64 address; /* 0: empty */
  guint64 start : 48;
  guint64 size_high : 16;
  guint32 size_low;
  guint32 key;
} GbLiveSlot;

/* A collision costs a mispredicted branch, so sets are kept sparse while that takes little room.
 * This many slots may be sparse in all the sets of one writer. */
#define GB_SPARSE_SLOTS (3 << 18)

/* A zeroed set is empty, but needs its allowance before a block is put in. */
typedef struct
{
  GbLiveSlot *slots;
  gsize n_slots;
  gsize n_used;
  gsize most_used; /* before it must grow */
  guint shift;
  gboolean is_sparse;
  gsize *allowance; /* shared: what is left of GB_SPARSE_SLOTS */
} GbLiveSet;

void gb_live_set_clear (GbLiveSet *self);
void gb_live_set_grow (GbLiveSet *self);

/* Calls @func for each block, in order of address or else of start. */
typedef void (*GbBlockFunc) (const GbBlock *block, gpointer user_data);
void gb_live_set_foreach (const GbLiveSet *self, gboolean by_address, GbBlockFunc func,
                          gpointer user_data);

static inline gsize
gb_live_set_home (const GbLiveSet *self, guint64 address)
{
  guint64 mixed = address * 0x9e3779b97f4a7c15u;

  /* One multiplication alone maps some strides of addresses to a few clusters. */
  return (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93u >> self->shift;
}

/* The slot that has @address, or the empty one where it belongs. */
static inline gsize
gb_live_set_find (const GbLiveSet *self, guint64 address)
{
  gsize at = gb_live_set_home (self, address);

  while (self->slots[at].address != address && self->slots[at].address != 0)
    at = (at + 1) & (self->n_slots - 1);
  return at;
}

/* The slot that has @address, or NULL. */
static inline const GbLiveSlot *
gb_live_set_peek (const GbLiveSet *self, guint64 address)
{
  const GbLiveSlot *slot = self->n_used > 0 ? &self->slots[gb_live_set_find (self, address)] : NULL;

  return slot != NULL && slot->address != 0 ? slot : NULL;
}

static inline GbBlock
gb_live_slot_unpack (const GbLiveSlot *slot)
{
  return (GbBlock){ slot->address, (guint64) slot->size_high << 32 | slot->size_low, slot->start,
                    slot->key };
}

static inline void
gb_live_set_prefetch (const GbLiveSet *self, guint64 address)
{
  if (self->n_slots > 4096)
    {
      const char *home = (const char *) &self->slots[gb_live_set_home (self, address)];

      __builtin_prefetch (home, 1);
      __builtin_prefetch (home + sizeof (GbLiveSlot) + sizeof address, 1);
    }
}

/* Adds @block, whose address is not 0.  If one was there, returns TRUE and sets @replaced. */
static inline gboolean
gb_live_set_put (GbLiveSet *self, const GbBlock *block, GbBlock *replaced)
{
  GbLiveSlot *slot;
  gboolean taken;

  if (G_UNLIKELY (self->n_used >= self->most_used))
    gb_live_set_grow (self);
  slot = &self->slots[gb_live_set_find (self, block->address)];
  taken = slot->address != 0;
  if (G_UNLIKELY (taken))
    *replaced = gb_live_slot_unpack (slot);
  else
    self->n_used++;
  *slot = (GbLiveSlot){ block->address, block->start, block->size >> 32, block->size, block->key };
  return taken;
}

/* Removes the block at @address into @block, or returns FALSE. */
static inline gboolean
gb_live_set_take (GbLiveSet *self, guint64 address, GbBlock *block)
{
  GbLiveSlot *slots = self->slots;
  gsize mask = self->n_slots - 1;
  gsize hole;

  if (self->n_used == 0 || slots[hole = gb_live_set_find (self, address)].address == 0)
    return FALSE;

  *block = gb_live_slot_unpack (&slots[hole]);
  for (gsize at = (hole + 1) & mask; slots[at].address != 0; at = (at + 1) & mask)
    if (((at - gb_live_set_home (self, slots[at].address)) & mask) >= ((at - hole) & mask))
      {
        slots[hole] = slots[at];
        hole = at;
      }
  slots[hole].address = 0;
  self->n_used--;
  return TRUE;
}
