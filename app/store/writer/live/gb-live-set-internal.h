/* gb-live-set-internal.h: live blocks by address, in slots that lie as the blocks do.
 *
 * A program works on a few parts of its heap at a time, and a hash table would scatter those over
 * all of its memory.  Here a page of addresses has an array of slots, each for an equal share of
 * the page, and gets a finer one when two blocks start in one share.  So nothing is ever probed
 * for.
 */
#pragma once

#include "store/gb-writer.h"

#define GB_LIVE_PAGE_BITS 10
#define GB_LIVE_PAGE_SIZE (1u << GB_LIVE_PAGE_BITS)
#define GB_LIVE_REGION_BITS 16
#define GB_LIVE_REGION_PAGES (1u << (GB_LIVE_REGION_BITS - GB_LIVE_PAGE_BITS))

/* The parts of a slot's word, from the bottom.  The tag is the offset in the page, under a 1. */
#define GB_LIVE_TAG (2 * GB_LIVE_PAGE_SIZE - 1)
#define GB_LIVE_HUGE (2 * GB_LIVE_PAGE_SIZE) /* `size` is an index of huge_sizes */
#define GB_LIVE_START_SHIFT (GB_LIVE_PAGE_BITS + 2)

typedef struct
{
  guint64 word; /* 0: empty */
  guint32 size;
  guint32 key;
} GbLiveSlot;

/* The address of its slots, plus the bits of one share; or 0. */
typedef guintptr GbLivePage;

typedef struct
{
  guint64 number; /* from 1; 0: empty */
  GbLivePage *pages;
} GbLiveRegion;

/* A zeroed set is empty. */
typedef struct
{
  gsize n_used;
  GbLiveRegion *regions; /* a hash table, with linear probing */
  guint64 factor;
  guint shift;
  gsize n_regions;
  GArray *huge_sizes; /* guint64, or NULL */
  struct GbLiveRoom *room;
  gsize built_size; /* when it was last built anew */
  gsize most_used;  /* since then, roughly */
} GbLiveSet;

void gb_live_set_clear (GbLiveSet *self);

/* The bytes that it takes. */
gsize gb_live_set_get_size (const GbLiveSet *self);

/* Calls @func for each block, in order of address or else of start.  It must not change the set. */
typedef void (*GbBlockFunc) (const GbBlock *block, gpointer user_data);
void gb_live_set_foreach (const GbLiveSet *self, gboolean by_address, GbBlockFunc func,
                          gpointer user_data);

/* For the functions below, whose block can then stay in registers. */
gboolean gb_live_set_put_slowly (GbLiveSet *self, guint64 address, guint64 size, GbTick start,
                                 guint32 key, GbBlock *replaced);

static inline guint64
gb_live_tag (guint64 address)
{
  return address % GB_LIVE_PAGE_SIZE | GB_LIVE_PAGE_SIZE;
}

/* The region's place in the table, which is empty if it is not there. */
static inline GbLiveRegion *
gb_live_set_find_region (const GbLiveSet *self, guint64 number)
{
  gsize at = number * self->factor >> self->shift;

  while (G_UNLIKELY (self->regions[at].number != number) && self->regions[at].number != 0)
    at = (at + 1) & G_MAXUINT64 >> self->shift;
  return &self->regions[at];
}

/* The slot for @address, which may be empty or have another block; or NULL. */
static inline GbLiveSlot *
gb_live_set_find (const GbLiveSet *self, guint64 address)
{
  const GbLivePage *pages;
  GbLivePage page;

  if (G_UNLIKELY (self->regions == NULL))
    return NULL;
  pages = gb_live_set_find_region (self, (address >> GB_LIVE_REGION_BITS) + 1)->pages;
  if (G_UNLIKELY (pages == NULL)
      || G_UNLIKELY ((page = pages[address / GB_LIVE_PAGE_SIZE % GB_LIVE_REGION_PAGES]) == 0))
    return NULL;
  return (GbLiveSlot *) (page - page % sizeof (GbLiveSlot))
         + (address % GB_LIVE_PAGE_SIZE >> page % sizeof (GbLiveSlot));
}

/* Whether finding a slot would mostly wait for memory, before the slot itself is waited for. */
static inline gboolean
gb_live_set_is_vast (const GbLiveSet *self)
{
  return self->n_regions > 1024;
}

/* Fetches what gb_live_set_find() will need, in a set that has had a block. */
static inline void
gb_live_set_prepare (const GbLiveSet *self, guint64 address)
{
  guintptr pages =
      (guintptr) gb_live_set_find_region (self, (address >> GB_LIVE_REGION_BITS) + 1)->pages;

  __builtin_prefetch (
      (void *) (pages + address / GB_LIVE_PAGE_SIZE % GB_LIVE_REGION_PAGES * sizeof (GbLivePage)));
}

static inline GbTick
gb_live_slot_get_start (const GbLiveSlot *slot)
{
  return slot->word >> GB_LIVE_START_SHIFT;
}

static inline GbBlock
gb_live_set_unpack (const GbLiveSet *self, const GbLiveSlot *slot, guint64 address)
{
  GbBlock block = { address, slot->size, gb_live_slot_get_start (slot), slot->key };

  if (G_UNLIKELY (slot->word & GB_LIVE_HUGE))
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): such a slot comes with the array. */
    block.size = g_array_index (self->huge_sizes, guint64, slot->size);
  return block;
}

/* The functions below take what gb_live_set_find() gave for the address.  That holds until a block
 * is put where it does not fit. */

static inline gboolean
gb_live_slot_has (const GbLiveSlot *slot, guint64 address)
{
  return slot != NULL && (slot->word & GB_LIVE_TAG) == gb_live_tag (address);
}

static inline gboolean
gb_live_slot_fits (const GbLiveSlot *slot, guint64 size)
{
  return slot != NULL && (slot->word | size >> 32) == 0;
}

/* Adds @block.  If one was at its address, returns TRUE and sets @replaced. */
static inline gboolean
gb_live_set_put_at (GbLiveSet *self, GbLiveSlot *slot, const GbBlock *block, GbBlock *replaced)
{
  if (G_UNLIKELY (!gb_live_slot_fits (slot, block->size)))
    return gb_live_set_put_slowly (self, block->address, block->size, block->start, block->key,
                                   replaced);
  *slot = (GbLiveSlot){ block->start << GB_LIVE_START_SHIFT | gb_live_tag (block->address),
                        block->size, block->key };
  self->n_used++;
  return FALSE;
}

/* Removes the block at @address into @block, or returns FALSE. */
static inline gboolean
gb_live_set_take_at (GbLiveSet *self, GbLiveSlot *slot, guint64 address, GbBlock *block)
{
  if (!gb_live_slot_has (slot, address))
    return FALSE;
  *block = gb_live_set_unpack (self, slot, address);
  slot->word = 0;
  self->n_used--;
  return TRUE;
}

/* The same, with the look-up. */

static inline const GbLiveSlot *
gb_live_set_peek (const GbLiveSet *self, guint64 address)
{
  const GbLiveSlot *slot = gb_live_set_find (self, address);

  return gb_live_slot_has (slot, address) ? slot : NULL;
}

static inline gboolean
gb_live_set_put (GbLiveSet *self, const GbBlock *block, GbBlock *replaced)
{
  return gb_live_set_put_at (self, gb_live_set_find (self, block->address), block, replaced);
}

static inline gboolean
gb_live_set_take (GbLiveSet *self, guint64 address, GbBlock *block)
{
  return gb_live_set_take_at (self, gb_live_set_find (self, address), address, block);
}
