/* gb-taper.c: writing one layer's tape: all that is not done for each step. */
#include "store/writer/gb-taper-private.h"

/* Where few steps are of the same kind, a tape takes as much room and time as the rows do. */
#define STEPS_FOR_A_KIND 8
#define FREE_KINDS (8 * GB_KINDS_PER_REEL)

static void
begin_chunk (GbTaper *self)
{
  self->batch = gb_encoder_take_batch (self->encoder);
  self->steps = (guint16 *) self->batch->parts[0];
  self->chunk.min_start = self->chunk.max_start;
  self->chunk.n_rows = self->chunk.bytes = 0;
}

GbTaper *
gb_taper_new (GbEncoder *encoder, GbLayer layer, GbTick tick)
{
  GbTaper *self = g_new0 (GbTaper, 1);

  self->encoder = encoder;
  self->chunk = (GbChunk){ .kind = GB_CHUNK_OF_STEPS, .layer = layer, .max_start = tick };
  self->reel = (GbChunk){ .kind = GB_CHUNK_OF_KINDS, .layer = layer, .min_start = tick };
  self->kinds[0].size = GB_SIZE_LIMIT; /* an empty slot matches no step */
  begin_chunk (self);
  return self;
}

void
gb_taper_free (GbTaper *self)
{
  gb_batch_free (self->batch);
  g_free (self);
}

static void
write_steps (GbTaper *self)
{
  if (self->chunk.n_rows == 0)
    return;
  self->reel.covers++;
  self->reel.bytes += self->chunk.bytes;
  self->reel.max_start = self->chunk.max_start;
  self->n_steps_written += self->batch->n_rows = self->chunk.n_rows;
  gb_encoder_submit (self->encoder, self->chunk, self->batch);
  begin_chunk (self);
}

static void
write_kinds (GbTaper *self)
{
  GbBatch *batch = gb_encoder_take_batch (self->encoder);

  self->n_kinds_written += batch->n_rows = self->reel.n_rows;
  for (guint i = 0; i < batch->n_rows; i++)
    {
      const GbTapedKind *kind = &self->kinds[1 + i];

      batch->parts[0][i] = (guint32) kind->key_and_gap;
      batch->parts[1][i] = kind->size;
      batch->parts[2][i] = kind->key_and_gap >> 32;
      batch->parts[3][i] = kind->counts[0];
      batch->parts[4][i] = kind->counts[1];
    }
  gb_encoder_submit (self->encoder, self->reel, batch);
  self->reel.min_start = self->reel.max_start;
  self->reel.n_rows = self->reel.covers = self->reel.bytes = 0;
}

void
gb_taper_flush (GbTaper *self)
{
  write_steps (self);
  if (self->reel.covers > 0)
    write_kinds (self);
  memset (self->slots, 0, sizeof self->slots);
}

void
gb_taper_end_chunk (GbTaper *self)
{
  write_steps (self);
  if (self->reel.covers == GB_CHUNKS_PER_REEL)
    gb_taper_flush (self);
}

/* Returns 0 to give up. */
guint
gb_taper_find_kind (GbTaper *self, GbTick gap, guint32 key, guint64 size)
{
  guint64 key_and_gap = gap << 32 | key;
  guint at = gb_taper_hash (key_and_gap, size);

  if (gap >= GB_GAP_LIMIT)
    return 0;
  for (; self->slots[at] != 0; at = (at + 1) % G_N_ELEMENTS (self->slots))
    if (self->kinds[self->slots[at]].key_and_gap == key_and_gap
        && self->kinds[self->slots[at]].size == size)
      return self->slots[at];

  if (self->reel.n_rows == GB_KINDS_PER_REEL)
    {
      gb_taper_flush (self);
      at = gb_taper_hash (key_and_gap, size);
      if (self->n_kinds_written > FREE_KINDS + self->n_steps_written / STEPS_FOR_A_KIND)
        return 0;
    }
  self->kinds[++self->reel.n_rows] = (GbTapedKind){ key_and_gap, size };
  return self->slots[at] = self->reel.n_rows;
}

void
gb_taper_seal (GbTaper *self)
{
  self->kinds[self->reel.n_rows = 1] = (GbTapedKind){ 0 };
  self->reel.shift = GB_TAPE_SEAL;
  write_kinds (self);
}
