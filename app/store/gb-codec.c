/* gb-codec.c: one column of integers as one checksummed blob.
 *
 * Values lose their common base and trailing zero bits, and are then split into planes: all the
 * lowest bytes, then all the next.  Each plane is compressed alone, because its bytes have
 * statistics of their own.  docs/store.md gives the layout.
 */
#include "store/gb-codec.h"

#include "base/gb-cursor.h"
#include "base/gb-simd.h"
#include "config.h"

#include <xxhash.h>
#include <zstd.h>

#ifdef GB_HAS_XXH_DISPATCH
#include <xxh_x86dispatch.h>
#endif

#define CHECKSUM_SIZE 8
#define ZSTD_LEVEL 1
#define SHORTEST_MATCH 7 /* in a plane, shorter ones are chance, and not worth their time */
#define MATCH_TABLE_BITS 11
#define STRIDE 2048 /* values handled at once, so that they stay in the first-level cache */

struct GbCodec
{
  ZSTD_CCtx *compressor;
  ZSTD_DCtx *decompressor;
  GByteArray *planes;
  GByteArray *blob;
};

typedef struct
{
  guint64 base;
  guint delta;
  guint shift;
  guint width;
  const guint8 *planes[8]; /* once unpacked */
} Header;

GbCodec *
gb_codec_new (void)
{
  GbCodec *self = g_new0 (GbCodec, 1);

  self->planes = g_byte_array_new ();
  self->blob = g_byte_array_new ();
  return self;
}

void
gb_codec_free (GbCodec *self)
{
  ZSTD_freeCCtx (self->compressor);
  ZSTD_freeDCtx (self->decompressor);
  g_byte_array_unref (self->planes);
  g_byte_array_unref (self->blob);
  g_free (self);
}

static void
append_uint (GByteArray *blob, guint64 value, guint width)
{
  value = GUINT64_TO_LE (value);
  g_byte_array_append (blob, (const guint8 *) &value, width);
}

typedef struct
{
  guint64 differing; /* the bits in which any value differs from the first */
  guint64 least;
  guint64 most;
} Survey;

GB_VECTORIZED static Survey
survey (const guint64 *values, gsize n)
{
  const guint64 sign = (guint64) 1 << 63; /* signed comparisons vectorize */
  gint64 least[4 * 4], most[4 * 4]; /* several vectors, since each waits for its last result */
  guint64 differing = 0;
  Survey found = { 0, G_MAXUINT64, 0 };
  gsize i = 0;

  for (guint lane = 0; lane < G_N_ELEMENTS (least); lane++)
    {
      least[lane] = G_MAXINT64;
      most[lane] = G_MININT64;
    }
  for (gsize j = 0; j < n; j++)
    differing |= values[j] ^ values[0];
  for (; differing != 0 && i + G_N_ELEMENTS (least) <= n; i += G_N_ELEMENTS (least))
#pragma GCC unroll 1
    for (guint lane = 0; lane < G_N_ELEMENTS (least); lane++)
      {
        least[lane] = MIN (least[lane], (gint64) (values[i + lane] ^ sign));
        most[lane] = MAX (most[lane], (gint64) (values[i + lane] ^ sign));
      }
  for (; differing != 0 && i < n; i++)
    {
      found.least = MIN (found.least, values[i]);
      found.most = MAX (found.most, values[i]);
    }
  for (guint lane = 0; lane < G_N_ELEMENTS (least); lane++)
    {
      found.least = MIN (found.least, least[lane] ^ sign);
      found.most = MAX (found.most, most[lane] ^ sign);
    }
  found.differing = differing;
  return found;
}

/* Replaces each value by its zigzag-coded step, and returns the bits that any step has. */
GB_VECTORIZED static guint64
subtract_neighbours (guint64 *values, gsize n, guint shift)
{
  guint64 bits = 0;

  for (gsize i = n - 1; i > 0; i--)
    {
      gint64 step = (gint64) (values[i] - values[i - 1]) >> shift;

      bits |= values[i] = (guint64) step << 1 ^ (guint64) (step >> 63);
    }
  values[0] = 0;
  return bits;
}

GB_VECTORIZED static void
split_planes (const guint64 *restrict values, guint8 *restrict planes, gsize n, guint width,
              guint64 base, guint shift)
{
  guint32 half[STRIDE];

  for (gsize from = 0; from < n; from += STRIDE)
    for (guint plane = 0, length = MIN (STRIDE, n - from); plane < width; plane++)
      {
        guint8 *restrict bytes = planes + plane * n + from;

        if (plane % 4 == 0)
          for (gsize i = 0; i < length; i++)
            half[i] = (guint32) ((values[from + i] - base) >> shift >> 8 * plane);
        for (gsize i = 0; i < length; i++)
          bytes[i] = (guint8) (half[i] >> 8 * (plane % 4));
      }
}

/* Nearly every column has at most four planes, and those are joined in one pass. */
GB_VECTORIZED static void
join_planes (guint64 *restrict values, const guint8 *const *planes, gsize n, guint width,
             guint64 base, guint shift)
{
  const guint8 *restrict low[] = { planes[0], planes[1], planes[2], planes[3] };

#define BYTE(plane) ((guint32) low[plane][i] << 8 * (plane))
#define JOIN(bits)                                                                                 \
  for (gsize i = 0; i < n; i++)                                                                    \
  (values[i] = base + ((guint64) (bits) << shift))

  if (width == 0)
    JOIN (0);
  else if (width == 1)
    JOIN (BYTE (0));
  else if (width == 2)
    JOIN (BYTE (0) | BYTE (1));
  else if (width == 3)
    JOIN (BYTE (0) | BYTE (1) | BYTE (2));
  else
    JOIN (BYTE (0) | BYTE (1) | BYTE (2) | BYTE (3));

  for (guint plane = 4; plane < width && 8 * plane + shift < 64; plane++)
    for (gsize i = 0; i < n; i++)
      values[i] += (guint64) planes[plane][i] << (8 * plane + shift);
}

static void
append_plane (GbCodec *self, const guint8 *plane, gsize n, gsize least_gain)
{
  gsize at = self->blob->len;
  gsize room = ZSTD_compressBound (n);
  gsize length;
  guint32 stored;

  if (self->compressor == NULL)
    {
      self->compressor = ZSTD_createCCtx ();
      ZSTD_CCtx_setParameter (self->compressor, ZSTD_c_compressionLevel, ZSTD_LEVEL);
      ZSTD_CCtx_setParameter (self->compressor, ZSTD_c_minMatch, SHORTEST_MATCH);
      ZSTD_CCtx_setParameter (self->compressor, ZSTD_c_hashLog, MATCH_TABLE_BITS);
    }
  g_byte_array_set_size (self->blob, at + 4 + room);
  length = ZSTD_compress2 (self->compressor, self->blob->data + at + 4, room, plane, n);
  /* A plane that hardly shrinks is faster to read as it is. */
  if (ZSTD_isError (length) || length >= n - least_gain)
    memcpy (self->blob->data + at + 4, plane, length = n);
  stored = GUINT32_TO_LE (length);
  memcpy (self->blob->data + at, &stored, 4);
  g_byte_array_set_size (self->blob, at + 4 + length);
}

static guint64
checksum (guint64 id, const GByteArray *blob)
{
  return XXH3_64bits_withSeed (blob->data + CHECKSUM_SIZE, blob->len - CHECKSUM_SIZE, id);
}

/* Packs the planes that lie ready. */
static const GByteArray *
pack (GbCodec *self, guint64 id, const Header *header, gsize n, gsize least_gain)
{
  guint64 sum;

  g_byte_array_set_size (self->blob, CHECKSUM_SIZE);
  append_uint (self->blob, n, 4);
  append_uint (self->blob, header->base, 8);
  append_uint (self->blob, header->delta, 1);
  append_uint (self->blob, header->shift, 1);
  append_uint (self->blob, header->width, 1);
  for (guint plane = 0; plane < header->width; plane++)
    append_plane (self, self->planes->data + plane * n, n, least_gain);

  sum = GUINT64_TO_LE (checksum (id, self->blob));
  memcpy (self->blob->data, &sum, CHECKSUM_SIZE);
  return self->blob;
}

static guint
count_bytes (guint64 bits)
{
  return (64 - __builtin_clzll (bits) + 7) / 8;
}

const GByteArray *
gb_codec_encode (GbCodec *self, guint64 id, guint64 *values, gsize n, gboolean delta)
{
  Survey found = survey (values, n);
  Header header = { .base = n > 0 ? values[0] : 0 };

  if (found.differing != 0)
    {
      guint shift = __builtin_ctzll (found.differing);
      guint64 bits =
          delta ? subtract_neighbours (values, n, shift) : (found.most - found.least) >> shift;

      header = (Header){ delta ? header.base : found.least, delta, shift, count_bytes (bits) };
    }
  g_byte_array_set_size (self->planes, n * header.width);
  split_planes (values, self->planes->data, n, header.width, header.delta ? 0 : header.base,
                header.delta ? 0 : header.shift);
  return pack (self, id, &header, n, n / 32);
}

GB_VECTORIZED static Survey
survey_slim (const guint32 *values, gsize n)
{
  guint32 differing = 0, least = G_MAXUINT32, most = 0;

  for (gsize i = 0; i < n; i++)
    {
      differing |= values[i] ^ values[0];
      least = MIN (least, values[i]);
      most = MAX (most, values[i]);
    }
  return (Survey){ differing, least, most };
}

GB_VECTORIZED static void
split_slim (const guint32 *restrict values, guint8 *restrict planes, gsize n, guint width,
            guint32 base, guint shift)
{
  for (guint plane = 0; plane < width; plane++, planes += n, shift += 8)
    for (gsize i = 0; i < n; i++)
      planes[i] = (guint8) ((values[i] - base) >> shift);
}

const GByteArray *
gb_codec_encode_slim (GbCodec *self, guint64 id, const guint32 *values, gsize n)
{
  Survey found = values != NULL ? survey_slim (values, n) : (Survey){ 0 };
  Header header = { .base = found.least };

  if (found.differing != 0)
    {
      header.shift = __builtin_ctzll (found.differing);
      header.width = count_bytes ((found.most - found.least) >> header.shift);
      split_slim (values, g_byte_array_set_size (self->planes, n * header.width)->data, n,
                  header.width, header.base, header.shift);
    }
  return pack (self, id, &header, n, n / 32);
}

/* As subtract_neighbours(), but each step takes the place of the value before it. */
GB_VECTORIZED static guint32
subtract_slim (guint32 *values, gsize n)
{
  guint32 bits = 0;

  for (gsize i = 0; i + 1 < n; i++)
    {
      gint32 step = (gint32) (values[i + 1] - values[i]);

      bits |= values[i] = (guint32) step << 1 ^ (guint32) (step >> 31);
    }
  return bits;
}

const GByteArray *
gb_codec_encode_steps (GbCodec *self, guint64 id, guint64 base, guint32 *offsets, gsize n)
{
  guint32 bits = subtract_slim (offsets, n);
  Header header = { base, bits != 0, 0, bits != 0 ? count_bytes (bits) : 0 };
  guint8 *planes = g_byte_array_set_size (self->planes, n * header.width + 1)->data;

  /* Written a byte late, the 0 at the end of each plane begins the next. */
  offsets[n - 1] = planes[0] = 0;
  split_slim (offsets, planes + 1, n, header.width, 0, 0);
  return pack (self, id, &header, n, n / 32);
}

/* Returns the bits that any value has. */
GB_VECTORIZED static guint16
split_short (const guint16 *restrict values, guint8 *restrict planes, gsize n)
{
  guint16 bits = 0;

  for (gsize i = 0; i < n; i++)
    {
      bits |= values[i];
      planes[i] = values[i];
      planes[n + i] = values[i] >> 8;
    }
  return bits;
}

const GByteArray *
gb_codec_encode_short (GbCodec *self, guint64 id, const guint16 *values, gsize n)
{
  guint16 bits = split_short (values, g_byte_array_set_size (self->planes, 2 * n)->data, n);

  return pack (self, id, &(Header){ .width = 1 + (bits > G_MAXUINT8) }, n, n / 3);
}

gboolean
gb_codec_check (guint64 id, const GByteArray *blob)
{
  GbCursor cursor = gb_cursor_make (blob->data, blob->len);
  guint64 stated = gb_cursor_u64 (&cursor);

  return !cursor.failed && stated == checksum (id, blob);
}

/* Returns the plane where it lies in the blob, or unpacked into @room, or else NULL. */
static const guint8 *
read_plane (GbCodec *self, GbCursor *cursor, guint8 *room, gsize n)
{
  gsize length = gb_cursor_u32 (cursor);
  const guint8 *bytes = gb_cursor_take (cursor, length);

  if (bytes == NULL || n == 0)
    return NULL;
  if (length == n)
    return bytes;
  if (self->decompressor == NULL)
    self->decompressor = ZSTD_createDCtx ();
  return ZSTD_decompressDCtx (self->decompressor, room, n, bytes, length) == n ? room : NULL;
}

/* Checks @blob, and finds its planes. */
static gboolean
unpack (GbCodec *self, guint64 id, const GByteArray *blob, Header *found, gsize n)
{
  GbCursor cursor = gb_cursor_make (blob->data, blob->len);
  Header header = { 0 };

  gb_cursor_take (&cursor, CHECKSUM_SIZE);
  if (!gb_codec_check (id, blob) || gb_cursor_u32 (&cursor) != n)
    return FALSE;
  header.base = gb_cursor_u64 (&cursor);
  header.delta = gb_cursor_u8 (&cursor);
  header.shift = gb_cursor_u8 (&cursor);
  header.width = gb_cursor_u8 (&cursor);
  if (cursor.failed || header.delta > 1 || header.shift > 63 || header.width > 8)
    return FALSE;

  g_byte_array_set_size (self->planes, n * header.width);
  for (guint plane = 0; plane < header.width; plane++)
    if (!(header.planes[plane] = read_plane (self, &cursor, self->planes->data + plane * n, n)))
      return FALSE;
  *found = header;
  return TRUE;
}

/* Returns the highest value. */
GB_VECTORIZED static guint16
join_short (guint16 *restrict values, const guint8 *restrict low, const guint8 *restrict high,
            gsize n)
{
  guint16 highest = 0;

  if (high == NULL)
    for (gsize i = 0; i < n; i++)
      {
        values[i] = low[i];
        highest = MAX (highest, values[i]);
      }
  else
    for (gsize i = 0; i < n; i++)
      {
        values[i] = low[i] | high[i] << 8;
        highest = MAX (highest, values[i]);
      }
  return highest;
}

int
gb_codec_decode_short (GbCodec *self, guint64 id, const GByteArray *blob, guint16 *values, gsize n)
{
  Header header;

  if (!unpack (self, id, blob, &header, n) || header.base != 0 || header.delta || header.shift != 0
      || header.width == 0 || header.width > 2)
    return -1;
  return join_short (values, header.planes[0], header.planes[1], n);
}

gboolean
gb_codec_decode (GbCodec *self, guint64 id, const GByteArray *blob, guint64 *values, gsize n)
{
  Header header;

  if (!unpack (self, id, blob, &header, n))
    return FALSE;
  if (!header.delta)
    {
      join_planes (values, header.planes, n, header.width, header.base, header.shift);
      return TRUE;
    }
  join_planes (values, header.planes, n, header.width, 0, 0);
  for (gsize i = 0; i < n; i++)
    values[i] = header.base += (values[i] >> 1 ^ -(values[i] & 1)) << header.shift;
  return TRUE;
}
