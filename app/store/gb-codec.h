/* gb-codec.h: one column of integers as one checksummed blob.
 *
 * A codec holds scratch space, so each thread needs its own.
 */
#pragma once

#include <glib.h>

typedef struct GbCodec GbCodec;

GbCodec *gb_codec_new (void);
void gb_codec_free (GbCodec *self);

/* Encodes @values, which it overwrites, as the blob numbered @id.  With @delta it keeps differences
 * between neighbours, which suits values that are nearly sorted.  The result is valid until the
 * next call. */
const GByteArray *gb_codec_encode (GbCodec *self, guint64 id, guint64 *values, gsize n,
                                   gboolean delta);

/* The same with no @delta, for @values of 32 bits.  NULL stands for zeros. */
const GByteArray *gb_codec_encode_slim (GbCodec *self, guint64 id, const guint32 *values, gsize n);

/* The same with @delta, for values that are @base plus one of @offsets.  Those have 31 bits, and
 * the first is 0. */
const GByteArray *gb_codec_encode_steps (GbCodec *self, guint64 id, guint64 base, guint32 *offsets,
                                         gsize n);

/* Tells whether @blob is whole, and is the blob numbered @id. */
gboolean gb_codec_check (guint64 id, const GByteArray *blob);

/* FALSE unless @blob passes that check and holds exactly @n values. */
gboolean gb_codec_decode (GbCodec *self, guint64 id, const GByteArray *blob, guint64 *values,
                          gsize n);

/* The same for values of 16 bits, with no base, steps or shift, and packed for speed of reading. */
const GByteArray *gb_codec_encode_short (GbCodec *self, guint64 id, const guint16 *values, gsize n);

/* Returns the highest of the values, or -1. */
int gb_codec_decode_short (GbCodec *self, guint64 id, const GByteArray *blob, guint16 *values,
                           gsize n);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbCodec, gb_codec_free)
