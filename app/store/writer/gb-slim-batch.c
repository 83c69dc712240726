/* gb-slim-batch.c: all that is not done for each row. */
#include "store/writer/gb-slim-batch-private.h"

#include "base/gb-simd.h"

void
gb_slim_batch_widen (const GbSlimBatch *self, GbBatch *batch)
{
  guint64 *const *parts = batch->parts;

  batch->n_rows = self->n_rows;
  for (guint i = 0; i < self->n_rows; i++)
    {
      parts[GB_PART_END][i] = self->first_end + self->ends[i];
      parts[GB_PART_START][i] = parts[GB_PART_END][i] - self->lifetimes[i];
      parts[GB_PART_KEY][i] = self->keys[i];
      parts[GB_PART_SIZE][i] = self->sizes[i];
      parts[GB_PART_FLAGS][i] = self->flags[i];
      parts[GB_PART_ADDRESS][i] = self->has_addresses ? self->addresses[i] : 0;
      parts[GB_PART_FREE_KEY][i] = self->free_keys[i];
      parts[GB_PART_METADATA][i] = 0;
    }
}

GB_VECTORIZED static guint32
describe (const GbSlimBatch *self, GbChunk *chunk)
{
  gint32 min_start = G_MAXINT32, max_start = G_MININT32;
  guint32 max_end = 0, max_key = 0;
  guint64 bytes = 0;

  for (gsize i = 0; i < self->n_rows; i++)
    {
      gint32 start = (gint32) self->ends[i] - (gint32) self->lifetimes[i];

      min_start = MIN (min_start, start);
      max_start = MAX (max_start, start);
      max_end = MAX (max_end, self->ends[i]);
      max_key = MAX (max_key, self->keys[i]);
      bytes += self->sizes[i];
    }
  chunk->n_rows = self->n_rows;
  chunk->bytes = bytes;
  chunk->min_start = self->first_end + min_start;
  chunk->max_start = self->first_end + max_start;
  chunk->min_end = self->first_end;
  chunk->max_end = self->first_end + max_end;
  return max_key;
}

guint32
gb_slim_batch_describe (const GbSlimBatch *self, GbChunk *chunk)
{
  return describe (self, chunk);
}
