/* gb-records-private.h: the parts of the catalog that are so many that they are kept in chunks. */
#pragma once

#include "store/gb-store-private.h"

static inline gboolean
gb_chunk_has_records (const GbChunk *chunk)
{
  return chunk->kind == GB_CHUNK_OF_STACKS || chunk->kind == GB_CHUNK_OF_KEYS
         || chunk->kind == GB_CHUNK_OF_AMOUNTS;
}

/* The blobs of @records, from index 1, as chunks of @kind with a column for each of their 32-bit
 * fields: GByteArrays whose ids count from @first_blob. */
GPtrArray *gb_pack_records (GbStoredChunkKind kind, const GArray *records, guint64 first_blob);

/* Fills the catalog's stacks, keys and amounts, once the rest of it has been read. */
gboolean gb_store_load_records (GbStore *self, GbProgress *progress, GCancellable *cancellable,
                                GError **error);
