/* gb-tape.h: the starts and ends of a layer's blocks, in the order in which they happened.
 *
 * Rows are stored in order of their ends, so the steps of any one moment lie in many chunks.  The
 * tape repeats them in order, at two bytes each.  It is cut into reels, and a reel lists its
 * "kinds" of step with how often each occurs, so that sums up to a tick need only one reel's steps.
 *
 * It tells nothing that rows do not, and only long traces have one.  It knows a block's size and
 * key, but not which end belongs to which start.
 */
#pragma once

#include "store/gb-reader.h"

typedef struct
{
  const GbChunk *kinds;
  const GbChunk *chunks[GB_CHUNKS_PER_REEL]; /* of steps */
  guint n_chunks;
} GbReel;

/* Columns owned by the reader until it reads anything but steps. */
typedef struct
{
  guint n;
  const guint64 *keys; /* each is its own kin */
  const guint64 *sizes;
  const guint64 *gaps;      /* ticks since the step before */
  const guint64 *counts[2]; /* of starts and of ends */
  guint64 largest;
} GbKinds;

/* The layer's GbReels, or NULL.  In a chunk of kinds or steps, min_start is the tick that its
 * first gap counts from, and max_start that of its last. */
const GArray *gb_store_get_tape (GbStore *self, GbLayer layer);

/* The same from a directory of @chunks, into which they point.  NULL if it is not sound. */
GArray *gb_tape_list_reels (const GArray *chunks, GbLayer layer, GbTick n_ticks);

/* A block can change its key as it lives, by passing to an heir or by a scan's verdict.  The tape
 * therefore cannot tell apart the keys that any block had in turn.  For each key, this gives the
 * one that stands for all of those, which share a stack.  Only for a store that has a tape. */
const guint32 *gb_store_get_kin (GbStore *self);

gboolean gb_reader_read_kinds (GbReader *self, const GbReel *reel, GbKinds *kinds, GError **error);

/* Each of @steps is twice the index of one of @kinds, plus 1 for an end. */
gboolean gb_reader_read_steps (GbReader *self, const GbChunk *chunk, const GbKinds *kinds,
                               guint16 *steps, GError **error);
