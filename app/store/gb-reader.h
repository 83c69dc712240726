/* gb-reader.h: the chunks of an open store, decoded and checked.
 *
 * A reader holds scratch space, so each thread needs its own.  What it returns is within the bounds
 * that the directory states, and every key exists.
 */
#pragma once

#include "store/gb-chunk.h"
#include "store/gb-store.h"

typedef struct GbReader GbReader;

/* Chunks of rows of one tier, and the totals that can stand in for them, if there are any. */
typedef struct
{
  const GbChunk *totals;
  const GbChunk *chunks[GB_CHUNKS_PER_TOTAL];
  guint n_chunks;
} GbChunkGroup;

/* Columns owned by the reader until its next call. */
typedef struct
{
  guint n_rows;
  const guint64 *keys;
  const guint64 *flags;
  const guint64 *counts;
  const guint64 *sizes;
} GbTotalsBatch;

/* A layer's outstanding bytes through the whole trace.  Bin i starts at time i << shift. */
typedef struct
{
  guint n_bins;
  guint shift;
  const guint64 *highs;
  const guint64 *lasts;
} GbLevels;

/* The layer's GbChunkGroups. */
const GArray *gb_store_get_groups (GbStore *self, GbLayer layer);

/* The end of the whole trace. */
gint64 gb_store_get_duration (GbStore *self);

/* The time before which the blocks that had ended were forgotten, or 0. */
gint64 gb_store_get_kept_from (GbStore *self);

/* Borrows @store. */
GbReader *gb_reader_new (GbStore *store);
void gb_reader_free (GbReader *self);

/* Decodes at least the @parts (GB_PART_BITs) of a chunk of rows into @batch. */
gboolean gb_reader_read_rows (GbReader *self, const GbChunk *chunk, guint parts, GbBatch *batch,
                              GError **error);

/* Not for a weighted layer. */
gboolean gb_reader_read_totals (GbReader *self, const GbChunk *chunk, GbTotalsBatch *totals,
                                GError **error);

/* There are no bins if the layer never held anything. */
gboolean gb_reader_read_levels (GbReader *self, GbLayer layer, GbLevels *levels, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbReader, gb_reader_free)
