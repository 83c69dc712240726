/* gb-reader-private.h: what the reading side of store/ shares. */
#pragma once

#include "store/gb-codec.h"
#include "store/gb-reader.h"
#include "store/gb-store-private.h"

struct GbReader
{
  GbStore *store;
  GbCodec *codec;
  GByteArray *blob;
  GArray *columns;
};

/* Reads a blob into the reader's own. */
gboolean gb_reader_fetch (GbReader *self, guint64 id, GError **error);

/* Decodes all columns of @chunk, one after the other, into the reader's scratch space. */
guint64 *gb_reader_read_scratch (GbReader *self, const GbChunk *chunk, GError **error);

/* Both bounds must be below 2^63. */
gboolean gb_all_within (const guint64 *values, gsize n, guint64 min, guint64 max);

/* Fills in the tapes and the kin of the reader's store, once it has its keys. */
gboolean gb_reader_find_tapes (GbReader *reader, GError **error);

/* Decodes the first @n_columns of @chunk, one after the other, into @values. */
gboolean gb_reader_read_columns (GbReader *self, const GbChunk *chunk, guint n_columns,
                                 guint64 *values, GError **error);
