/* gb-store-private.h: the inside of an open store. */
#pragma once

#include "store/gb-blobs-private.h"
#include "store/gb-schema-private.h"
#include "store/gb-store.h"

#define GB_CLOCK_CACHE_SIZE 48

struct GbStore
{
  GbCatalog *catalog;
  GbFormat format; /* of the file */
  GbContents contents;
  GbExtent extent;
  GArray *groups[GB_N_LAYERS];
  const GbChunk *levels[GB_N_LAYERS];
  const GbChunk *bins; /* or NULL */
  GArray *tapes[GB_N_LAYERS];
  guint32 *kin;
  GPtrArray *clock; /* its GbChunks, in order */
  GbBlobs *blobs;
  GBytes *head; /* or NULL */

  GMutex lock; /* guards the rest */
  struct
  {
    const GbChunk *chunk;
    GBytes *columns;
  } clock_cache[GB_CLOCK_CACHE_SIZE];
};

static inline const GbChunk *
gb_store_get_chunk (GbStore *self, guint index)
{
  return &g_array_index (self->contents.chunks, GbChunk, index);
}

/* As gb_store_open_head().  Takes @strings, which the store's own are added to. */
GbStore *gb_store_open_head_with (GBytes *head, int fd, GbStrings *strings, GError **error);
