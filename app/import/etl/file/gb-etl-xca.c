/* gb-etl-xca.c: LZNT1, XPRESS and XPRESS Huffman.
 *
 * Input is read only through a cursor, and matches are copied only by copy_match(), which checks
 * both of their ends.
 */
#include "import/etl/file/gb-etl-xca.h"

#include "base/gb-cursor.h"

#define MIN_MATCH 3
#define LZNT1_CHUNK 4096
#define HUFFMAN_BLOCK 65536
#define HUFFMAN_SYMBOLS 512
#define HUFFMAN_BITS 15

typedef struct
{
  guint8 *data;
  gsize length;
  gsize size;
} Output;

static inline gboolean
copy_match (Output *out, gsize distance, guint64 length)
{
  guint8 *to = out->data + out->length;
  gsize room = out->size - out->length;

  if (distance > out->length || length > room)
    return FALSE;
  /* Whole words may overshoot, so they need room to spare. */
  if (distance >= 8 && room - length >= 8)
    for (gsize i = 0; i < length; i += 8)
      memcpy (to + i, to + i - distance, 8);
  else
    for (gsize i = 0; i < length; i++)
      to[i] = *(to + i - distance);
  out->length += length;
  return TRUE;
}

static inline gboolean
copy_literal (Output *out, GbCursor *in)
{
  const guint8 *byte = gb_cursor_take (in, 1);

  if (byte != NULL)
    out->data[out->length++] = *byte;
  return byte != NULL;
}

/* What follows a length field that is full at @base, in both kinds of XPRESS. */
static inline guint64
read_long_length (GbCursor *in, guint base)
{
  guint64 length = gb_cursor_u8 (in);

  if (length < 255)
    return base + length;
  length = gb_cursor_u16 (in);
  return length != 0 ? length : gb_cursor_u32 (in);
}

static gsize
expand_xpress (GbCursor in, Output out)
{
  guint32 flags = 0;
  guint n_flags = 0;
  int nibble = -1;

  for (; out.length < out.size; flags <<= 1, n_flags--)
    {
      guint64 length;
      guint word;

      if (n_flags == 0)
        {
          flags = gb_cursor_u32 (&in);
          n_flags = 32;
        }
      if (!(flags >> 31))
        {
          if (!copy_literal (&out, &in))
            break;
          continue;
        }
      word = gb_cursor_u16 (&in);
      length = word & 7;
      if (length == 7)
        {
          guint halves = nibble >= 0 ? (guint) nibble : gb_cursor_u8 (&in);

          nibble = nibble >= 0 ? -1 : (int) (halves >> 4);
          length += halves & 15;
          if (length == 22)
            length = read_long_length (&in, 22);
        }
      if (in.failed || !copy_match (&out, (word >> 3) + 1, length + MIN_MATCH))
        break;
    }
  return out.length;
}

/* Matches stay within a chunk, and split their 16 bits by how much of it there is. */
static gboolean
expand_lznt1_chunk (GbCursor *in, Output *out)
{
  while (gb_cursor_left (in) > 0)
    {
      guint flags = gb_cursor_u8 (in);

      for (guint i = 0; i < 8 && gb_cursor_left (in) > 0 && out->length < out->size; i++)
        {
          guint length_bits, word;

          if (!(flags >> i & 1))
            {
              copy_literal (out, in);
              continue;
            }
          length_bits = out->length <= 16 ? 12 : 16 - g_bit_storage (out->length - 1);
          word = gb_cursor_u16 (in);
          if (in->failed
              || !copy_match (out, (word >> length_bits) + 1,
                              (word & ((1u << length_bits) - 1)) + MIN_MATCH))
            return FALSE;
        }
    }
  return TRUE;
}

static gsize
expand_lznt1 (GbCursor in, Output out)
{
  gboolean good = TRUE;

  while (good && out.length < out.size)
    {
      guint header = gb_cursor_u16 (&in);
      gsize stored = MIN ((header & 0xFFF) + 1, gb_cursor_left (&in));
      Output chunk = { out.data + out.length, 0, MIN (LZNT1_CHUNK, out.size - out.length) };
      GbCursor body = gb_cursor_make (gb_cursor_take (&in, stored), stored);

      if (in.failed || (header & 0x7000) != 0x3000)
        break;
      if (header & 0x8000)
        good = expand_lznt1_chunk (&body, &chunk);
      else
        {
          chunk.length = MIN (stored, chunk.size);
          memcpy (chunk.data, body.data, chunk.length);
        }
      out.length += chunk.length;
    }
  return out.length;
}

/* Fills @table, indexed by the next 15 bits, with symbol << 4 | length; 0 is no code. */
static gboolean
read_huffman_table (GbCursor *in, guint16 *table)
{
  const guint8 *lengths = gb_cursor_take (in, HUFFMAN_SYMBOLS / 2);
  gsize filled = 0;

  if (lengths == NULL)
    return FALSE;
  for (guint length = 1; length <= HUFFMAN_BITS; length++)
    for (guint symbol = 0; symbol < HUFFMAN_SYMBOLS; symbol++)
      if ((lengths[symbol / 2] >> symbol % 2 * 4 & 15) == length)
        {
          gsize end = filled + (1u << (HUFFMAN_BITS - length));

          if (end > 1u << HUFFMAN_BITS)
            return FALSE;
          while (filled < end)
            table[filled++] = symbol << 4 | length;
        }
  memset (table + filled, 0, ((1u << HUFFMAN_BITS) - filled) * sizeof *table);
  return TRUE;
}

/* The next bits, from the top down: 16 of them and `spare` more. */
typedef struct
{
  guint32 window;
  int spare;
} Bits;

static inline guint
take_bits (Bits *bits, GbCursor *in, guint count)
{
  guint value = (guint64) bits->window >> (32 - count);

  bits->window <<= count;
  bits->spare -= (int) count;
  if (bits->spare < 0)
    {
      bits->window |= (guint32) gb_cursor_u16 (in) << -bits->spare;
      bits->spare += 16;
    }
  return value;
}

static gboolean
expand_huffman_block (GbCursor *in, Output *out, const guint16 *table)
{
  gsize end = MIN (out->length + HUFFMAN_BLOCK, out->size);
  Bits bits = { (guint32) gb_cursor_u16 (in) << 16, 16 };

  bits.window |= gb_cursor_u16 (in);
  while (out->length < end)
    {
      guint entry = table[bits.window >> (32 - HUFFMAN_BITS)];
      guint symbol = entry >> 4;
      guint distance_bits = symbol >> 4 & 15;
      guint64 length = symbol & 15;

      if (entry == 0 || in->failed)
        return FALSE;
      take_bits (&bits, in, entry & 15);
      if (symbol < 256)
        {
          out->data[out->length++] = symbol;
          continue;
        }
      if (length == 15)
        length = read_long_length (in, 15);
      if (in->failed
          || !copy_match (out, (1u << distance_bits) + take_bits (&bits, in, distance_bits),
                          length + MIN_MATCH))
        return FALSE;
    }
  return TRUE;
}

static gsize
expand_huffman (GbCursor in, Output out)
{
  g_autofree guint16 *table = g_new (guint16, 1u << HUFFMAN_BITS);

  while (out.length < out.size)
    if (!read_huffman_table (&in, table) || !expand_huffman_block (&in, &out, table))
      break;
  return out.length;
}

gsize
gb_xca_expand (GbXcaFormat format, const guint8 *input, gsize input_size, guint8 *output,
               gsize output_size)
{
  GbCursor in = gb_cursor_make (input, input_size);
  Output out = { output, 0, output_size };

  switch (format)
    {
    case GB_XCA_LZNT1:
      return expand_lznt1 (in, out);
    case GB_XCA_XPRESS:
      return expand_xpress (in, out);
    case GB_XCA_XPRESS_HUFFMAN:
      return expand_huffman (in, out);
    default:
      return 0;
    }
}
