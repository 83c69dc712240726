/* gb-block-index.h: which block a word points into, in a step or two.
 *
 * Blocks that lie close together form a zone.  A zone is cut into a bucket of equal size for every
 * few blocks, and each bucket knows the last block that starts at or before it.
 */
#pragma once

#include "record/scan/gb-heap-blocks.h"

#define GB_NO_BLOCK G_MAXUINT32

typedef struct
{
  guint64 begin;
  guint64 size;
  guint32 first_bucket;
  guint32 last_bucket;
  guint shift;
} GbBlockZone;

typedef struct
{
  GbHeapBlocks blocks;
  guint64 begin; /* of all the zones */
  guint64 size;
  GbBlockZone *zones;
  guint n_zones;
  guint32 *buckets;
} GbBlockIndex;

/* Borrows @all. */
void gb_block_index_init (GbBlockIndex *self, const GbHeapBlocks *all);
void gb_block_index_clear (GbBlockIndex *self);

/* The bucket for @address, or NULL if it lies in no zone. */
static inline const guint32 *
gb_block_index_get_bucket (const GbBlockIndex *self, guint64 address)
{
  const GbBlockZone *zone = self->zones;
  guint64 offset;

  if (address - self->begin >= self->size)
    return NULL;
  for (guint n = self->n_zones; n > 1; n -= n / 2)
    zone += zone[n / 2].begin <= address ? n / 2 : 0;
  if ((offset = address - zone->begin) >= zone->size)
    return NULL;
  return &self->buckets[MIN (zone->first_bucket + (offset >> zone->shift), zone->last_bucket)];
}

/* The block that holds @address, or GB_NO_BLOCK.  An empty one holds its own. */
static inline guint32
gb_block_index_find (const GbBlockIndex *self, const guint32 *bucket, guint64 address)
{
  const GbHeapBlock *block = self->blocks.items + bucket[0];
  guint32 found;

  for (guint32 n = bucket[1] - bucket[0] + 1; n > 1; n -= n / 2)
    block += block[n / 2].address <= address ? n / 2 : 0;
  found = block - self->blocks.items;
  return gb_heap_blocks_holds (&self->blocks, found, address) ? found : GB_NO_BLOCK;
}
