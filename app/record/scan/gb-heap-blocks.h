/* gb-heap-blocks.h: the blocks of a process in order of address, at one word each. */
#pragma once

#include <glib.h>

#define GB_LARGE_BLOCK 4095
#define GB_BLOCK_ADDRESS_BITS 52

typedef struct
{
  guint64 small_size : 12; /* its size, or GB_LARGE_BLOCK if that is less */
  guint64 address : GB_BLOCK_ADDRESS_BITS;
} GbHeapBlock;

/* None overlaps the next.  Zeroed, it is empty and has no room. */
typedef struct
{
  GbHeapBlock *items;
  gsize n;
  GArray *large; /* GbPairs of a block's number and its size */
} GbHeapBlocks;

void gb_heap_blocks_init (GbHeapBlocks *self, gsize room);
void gb_heap_blocks_clear (GbHeapBlocks *self);

/* Give them in order of address.  One whose free was not seen may lie over others, and is cut short
 * at the first of them.  FALSE for an address that is too high, which is left out. */
gboolean gb_heap_blocks_add (GbHeapBlocks *self, guint64 address, guint64 size);

/* The number of the first block that ends after @address, or starts at it. */
gsize gb_heap_blocks_find (const GbHeapBlocks *self, guint64 address);

guint64 gb_heap_blocks_get_large_size (const GbHeapBlocks *self, gsize block);

static inline guint64
gb_heap_blocks_get_start (const GbHeapBlocks *self, gsize block)
{
  return self->items[block].address;
}

static inline guint64
gb_heap_blocks_get_end (const GbHeapBlocks *self, gsize block)
{
  guint64 size = self->items[block].small_size;

  return gb_heap_blocks_get_start (self, block)
         + (G_LIKELY (size < GB_LARGE_BLOCK) ? size : gb_heap_blocks_get_large_size (self, block));
}

/* An empty block holds its own address. */
static inline gboolean
gb_heap_blocks_holds (const GbHeapBlocks *self, gsize block, guint64 address)
{
  guint64 start = gb_heap_blocks_get_start (self, block), size = self->items[block].small_size;

  return address - start < MAX (size, 1)
         || (G_UNLIKELY (size == GB_LARGE_BLOCK)
             && address - start < gb_heap_blocks_get_large_size (self, block));
}
