/* gb-slim-batch-private.h: the rows of one chunk in half the room of a GbBatch.
 *
 * Writing a chunk's rows and reading them back on the encoder's thread is bound by memory, and
 * nearly all blocks that end have no metadata and numbers of 31 bits.
 */
#pragma once

#include "store/gb-chunk.h"

/* Columns a power of two apart would compete for the same sets of the processor's cache. */
#define GB_SLIM_ROOM (GB_CHUNK_ROWS + 80)

typedef struct
{
  guint n_rows;
  gboolean has_addresses; /* in every row, or else in none */
  GbTick first_end;
  guint32 lifetimes[GB_SLIM_ROOM];
  guint32 ends[GB_SLIM_ROOM]; /* less the first */
  guint32 keys[GB_SLIM_ROOM];
  guint32 sizes[GB_SLIM_ROOM];
  guint32 flags[GB_SLIM_ROOM];
  guint32 free_keys[GB_SLIM_ROOM];
  guint64 addresses[GB_SLIM_ROOM];
} GbSlimBatch;

typedef struct
{
  GbTick start;
  GbTick end;
  guint64 address;
  guint64 size;
  guint64 metadata;
  guint32 key;
  guint32 free_key;
  guint32 flags;
} GbEntry;

/* FALSE if @entry does not fit.  There must be room for a row. */
G_ALWAYS_INLINE static inline gboolean
gb_slim_batch_add (GbSlimBatch *self, const GbEntry *entry)
{
  guint64 lifetime = entry->end - entry->start, end = entry->end - self->first_end;
  gsize row = self->n_rows;

  if (G_UNLIKELY (((lifetime | end | entry->size) >> 31 | entry->metadata) != 0
                  || (entry->address != 0) != self->has_addresses))
    return FALSE;
  /* The encoder's processor has had these lines last. */
  if (G_UNLIKELY (row % 16 == 0))
    {
      __builtin_prefetch (&self->lifetimes[row + 64], 1);
      __builtin_prefetch (&self->ends[row + 64], 1);
      __builtin_prefetch (&self->keys[row + 64], 1);
      __builtin_prefetch (&self->sizes[row + 64], 1);
      __builtin_prefetch (&self->flags[row + 64], 1);
      __builtin_prefetch (&self->free_keys[row + 64], 1);
      __builtin_prefetch (&self->addresses[row + 64], 1);
      __builtin_prefetch (&self->addresses[row + 72], 1);
    }
  self->n_rows = row + 1;
  self->lifetimes[row] = lifetime;
  self->ends[row] = end;
  self->keys[row] = entry->key;
  self->sizes[row] = entry->size;
  self->flags[row] = entry->flags;
  self->free_keys[row] = entry->free_key;
  if (entry->address != 0)
    self->addresses[row] = entry->address;
  return TRUE;
}

/* Copies the rows into @batch, which is empty. */
void gb_slim_batch_widen (const GbSlimBatch *self, GbBatch *batch);

/* Sets the number of rows, the bounds and the bytes of @chunk.  Returns the highest key. */
guint32 gb_slim_batch_describe (const GbSlimBatch *self, GbChunk *chunk);
