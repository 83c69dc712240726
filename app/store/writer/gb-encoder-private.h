/* gb-encoder-private.h: turns batches into chunks of a new file, on its own thread. */
#pragma once

#include "store/gb-schema-private.h"

typedef struct GbEncoder GbEncoder;

GbEncoder *gb_encoder_new (const char *path, GError **error);
void gb_encoder_free (GbEncoder *self);

/* An empty batch to fill. */
GbBatch *gb_encoder_take_batch (GbEncoder *self);

/* Takes @batch, to be written as @chunk, of which only kind, layer, tier and shift need be set.
 * Other kinds than rows use the first columns.  Waits while the thread is far behind. */
void gb_encoder_submit (GbEncoder *self, GbChunk chunk, GbBatch *batch);

/* FALSE once a write has failed. */
gboolean gb_encoder_check (GbEncoder *self, GError **error);

/* Writes the catalog after all that was submitted, and commits. */
gboolean gb_encoder_finish (GbEncoder *self, const GbCatalog *catalog, const GbExtent *extent,
                            GError **error);
