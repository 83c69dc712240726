/* gb-taper-private.h: writing one layer's tape, which gb-tape.h describes. */
#pragma once

#include "store/writer/gb-encoder-private.h"

#define GB_KIND_SLOT_BITS 17

typedef struct
{
  guint64 key_and_gap;
  guint64 size;
  guint32 counts[2];
} GbTapedKind;

typedef struct
{
  GbEncoder *encoder;
  GbChunk chunk; /* the steps so far */
  GbChunk reel;
  GbBatch *batch;
  guint16 *steps; /* in that batch */
  guint64 n_steps_written;
  guint64 n_kinds_written;
  GbTapedKind kinds[1 + GB_KINDS_PER_REEL]; /* from 1 */
  guint16 slots[1 << GB_KIND_SLOT_BITS];
} GbTaper;

/* Borrows @encoder.  No step may be before @tick. */
GbTaper *gb_taper_new (GbEncoder *encoder, GbLayer layer, GbTick tick);
void gb_taper_free (GbTaper *self);

/* Ends the reel. */
void gb_taper_flush (GbTaper *self);

/* Says that all of the layer's steps have been written. */
void gb_taper_seal (GbTaper *self);

void gb_taper_end_chunk (GbTaper *self);
guint gb_taper_find_kind (GbTaper *self, GbTick gap, guint32 key, guint64 size);

static inline guint
gb_taper_hash (guint64 key_and_gap, guint64 size)
{
  return (key_and_gap * 0xd6e8feb86659fd93u + size) * 0x9e3779b97f4a7c15u
         >> (64 - GB_KIND_SLOT_BITS);
}

/* FALSE if the tape is not worth going on with. */
G_ALWAYS_INLINE static inline gboolean
gb_taper_add (GbTaper *self, GbTick tick, guint32 key, guint64 size, guint is_end)
{
  GbTick gap = tick - self->chunk.max_start;
  guint64 key_and_gap = MIN (gap, GB_GAP_LIMIT) << 32 | key;
  guint kind = self->slots[gb_taper_hash (key_and_gap, size)];

  if (G_UNLIKELY (self->kinds[kind].key_and_gap != key_and_gap || self->kinds[kind].size != size)
      && (kind = gb_taper_find_kind (self, gap, key, size)) == 0)
    return FALSE;
  self->kinds[kind].counts[is_end]++;
  self->chunk.max_start = tick;
  self->chunk.bytes += size;
  self->steps[self->chunk.n_rows] = 2 * (kind - 1) + is_end;
  if (G_UNLIKELY (++self->chunk.n_rows == GB_CHUNK_ROWS))
    gb_taper_end_chunk (self);
  return TRUE;
}
