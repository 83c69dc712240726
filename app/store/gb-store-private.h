/* gb-store-private.h: what the reading side of store/ shares. */
#pragma once

#include "store/gb-blobs-private.h"
#include "store/gb-codec.h"
#include "store/gb-reader.h"
#include "store/gb-schema-private.h"

#define GB_CLOCK_CACHE_SIZE 48

struct GbStore
{
  GbCatalog *catalog;
  GbFormat format; /* of the file */
  GbContents contents;
  GbExtent extent;
  GArray *groups[GB_N_LAYERS];
  const GbChunk *levels[GB_N_LAYERS];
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

struct GbReader
{
  GbStore *store;
  GbCodec *codec;
  GByteArray *blob;
  GArray *columns;
};

/* Decodes the first @n_columns of @chunk, one after the other, into @values. */
gboolean gb_reader_read_columns (GbReader *self, const GbChunk *chunk, guint n_columns,
                                 guint64 *values, GError **error);

/* As gb_store_open_head().  Takes @strings, which the store's own are added to. */
GbStore *gb_store_open_head_with (GBytes *head, int fd, GbStrings *strings, GError **error);
