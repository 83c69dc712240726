/* gb-block-index.c: making the index of blocks. */
#include "record/scan/gb-block-index.h"

#include "base/containers/gb-memory.h"

#define ZONE_GAP (4 << 20) /* from the start of one block to that of the next */

static guint32
find_zone_end (const GbHeapBlock *blocks, guint32 first, guint32 n_blocks)
{
  guint32 end = first + 1;

  while (end < n_blocks && blocks[end].address - blocks[end - 1].address <= ZONE_GAP)
    end++;
  return end;
}

/* Takes at most a bucket for every two blocks, and two more. */
static GbBlockZone
fill_zone (GbBlockIndex *self, guint32 first, guint32 end, guint32 first_bucket)
{
  const GbHeapBlock *blocks = self->blocks.items;
  GbBlockZone zone = { blocks[first].address, .first_bucket = first_bucket };
  guint64 span = blocks[end - 1].address - zone.begin;

  zone.size = MAX (gb_heap_blocks_get_end (&self->blocks, end - 1) - zone.begin, span + 1);
  while (span >> zone.shift > (end - first) / 2)
    zone.shift++;
  zone.last_bucket = first_bucket + (span >> zone.shift);
  for (guint64 i = 0, at = first; i <= span >> zone.shift; i++)
    {
      while (at + 1 < end && blocks[at + 1].address <= zone.begin + (i << zone.shift))
        at++;
      self->buckets[first_bucket + i] = at;
    }
  self->buckets[zone.last_bucket + 1] = end - 1;
  return zone;
}

void
gb_block_index_init (GbBlockIndex *self, const GbHeapBlocks *all)
{
  const GbHeapBlock *blocks = all->items;
  guint32 n_blocks = all->n;
  guint n_zones = 0;

  *self = (GbBlockIndex){ *all };
  for (guint32 first = 0; first < n_blocks; first = find_zone_end (blocks, first, n_blocks))
    n_zones++;
  self->zones = g_new (GbBlockZone, n_zones);
  self->buckets = gb_new_large (guint32, n_blocks / 2 + 2 * (gsize) n_zones);
  for (guint32 first = 0, bucket = 0, end; first < n_blocks; first = end)
    {
      GbBlockZone zone;

      end = find_zone_end (blocks, first, n_blocks);
      zone = self->zones[self->n_zones++] = fill_zone (self, first, end, bucket);
      bucket = zone.last_bucket + 2;
      self->begin = blocks[0].address;
      self->size = zone.begin + zone.size - self->begin;
    }
}

void
gb_block_index_clear (GbBlockIndex *self)
{
  g_free (self->zones);
  g_free (self->buckets);
}
