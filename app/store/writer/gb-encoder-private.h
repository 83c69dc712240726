/* gb-encoder-private.h: turns batches into chunks of a new file, on its own thread. */
#pragma once

#include "store/gb-schema-private.h"
#include "store/writer/gb-slim-batch-private.h"

typedef struct GbEncoder GbEncoder;

GbEncoder *gb_encoder_new (const char *path, GError **error);

/* Commits each chunk to @fd as it comes.  With an @fd of -1, all is discarded. */
GbEncoder *gb_encoder_new_growing (int fd, int journal, GError **error);

/* Writes to memory, and its directory starts with all that the growing @body has been given. */
GbEncoder *gb_encoder_new_head (GbEncoder *body, GError **error);

/* Of a head that is finished. */
GBytes *gb_encoder_steal_image (GbEncoder *self);

void gb_encoder_free (GbEncoder *self);

/* An empty batch to fill. */
GbBatch *gb_encoder_take_batch (GbEncoder *self);

/* Takes @batch, to be written as @chunk, of which only kind, layer, tier and shift need be set.
 * Other kinds than rows use the first columns, and steps are guint16s.  Waits while the thread is
 * far behind. */
void gb_encoder_submit (GbEncoder *self, GbChunk chunk, GbBatch *batch);

/* The same two for a chunk of rows in a tier that goes by lifetime.  Free one with g_free(). */
GbSlimBatch *gb_encoder_take_slim_batch (GbEncoder *self);
void gb_encoder_submit_slim (GbEncoder *self, GbChunk chunk, GbSlimBatch *slim);

/* Submits @records, from index 1, as chunks with a column for each of their 32-bit fields. */
void gb_encoder_submit_records (GbEncoder *self, GbStoredChunkKind kind, GArray *records);

/* The GbChunks so far, from index 1, and the first columns of a chunk as they are stored.  Both
 * wait for all that was submitted. */
GArray *gb_encoder_copy_directory (GbEncoder *self);
gboolean gb_encoder_read_back (GbEncoder *self, const GbChunk *chunk, guint n_columns,
                               GbBatch *batch);

/* FALSE once a write has failed. */
gboolean gb_encoder_check (GbEncoder *self, GError **error);

/* Writes the catalog after all that was submitted, and commits. */
gboolean gb_encoder_finish (GbEncoder *self, const GbCatalog *catalog, const GbExtent *extent,
                            GError **error);

/* ---- For a growing file.  These wait for all that was submitted. */

/* Replaces the checkpoint, which is kept in the blobs from -1 down until the file is finished. */
gboolean gb_encoder_save_checkpoint (GbEncoder *self, const GByteArray *parts, guint n_parts,
                                     GError **error);

/* Ends every group of chunks, so that all so far can be forgotten.  Returns the next blob's id. */
guint64 gb_encoder_close_groups (GbEncoder *self);

/* Drops the chunks before @blob from the directory.  Of the clock before @tick it keeps what
 * @starts, GbPairs sorted by their key, need. */
void gb_encoder_forget (GbEncoder *self, guint64 blob, GbTick tick, const GArray *starts);

/* See gb_writer_lend_rows(). */
int gb_encoder_lend_file (GbEncoder *self);

/* After a checkpoint: deletes the forgotten blobs that are not lent. */
void gb_encoder_delete_forgotten (GbEncoder *self);
