/* gb-lines.c: text input as lines of UTF-8.
 *
 * Text is made regular a block at a time, so that taking a line costs one search.
 */
#include "base/io/gb-lines.h"

#define BLOCK_SIZE (128 << 10)
#define SNIFF_SIZE 512
#define REPLACEMENT 0xfffd

typedef enum
{
  ENCODING_UNKNOWN,
  ENCODING_BYTES,
  ENCODING_UTF16LE,
  ENCODING_UTF16BE,
} Encoding;

typedef struct
{
  Encoding encoding;
  gunichar high_surrogate;
  gboolean after_cr;
} Decoder;

struct GbLines
{
  GbInput *input;
  Decoder decoder;
  guint8 *block;
  GString *text;     /* the current run, and then the start of a line */
  gsize run_length;  /* within text */
  GString *repaired; /* stands in for a run that is not valid UTF-8 */
  char *next;
  char *end;
  guint64 number;
  gboolean ended;
  gboolean unfinished;
};

/* Returns the length of the byte-order mark. */
static gsize
sniff (Decoder *self, const guint8 *bytes, gsize length)
{
  gsize zeros[2] = { 0, 0 };
  gsize pairs = MIN (length, SNIFF_SIZE) / 2;

  self->encoding = ENCODING_BYTES;
  if (length >= 3 && memcmp (bytes, "\xef\xbb\xbf", 3) == 0)
    return 3;
  if (length >= 2 && (memcmp (bytes, "\xff\xfe", 2) == 0 || memcmp (bytes, "\xfe\xff", 2) == 0))
    {
      self->encoding = bytes[0] == 0xff ? ENCODING_UTF16LE : ENCODING_UTF16BE;
      return 2;
    }
  for (gsize i = 0; i < pairs * 2; i++)
    zeros[i % 2] += bytes[i] == 0;
  if (zeros[1] > pairs / 2 && zeros[0] <= pairs / 16)
    self->encoding = ENCODING_UTF16LE;
  else if (zeros[0] > pairs / 2 && zeros[1] <= pairs / 16)
    self->encoding = ENCODING_UTF16BE;
  return 0;
}

static void
append_utf16 (Decoder *self, GString *text, const guint8 *bytes, gsize length)
{
  int high = self->encoding == ENCODING_UTF16LE;
  gsize start = text->len;
  char *out;

  g_string_set_size (text, start + length / 2 * 3 + 3);
  out = text->str + start;
  for (gsize i = 0; i + 1 < length; i += 2)
    {
      gunichar unit = bytes[i + high] << 8 | bytes[i + !high];
      gboolean is_low = unit >= 0xdc00 && unit < 0xe000;

      if (self->high_surrogate != 0 && is_low)
        unit = 0x10000 + ((self->high_surrogate - 0xd800) << 10) + (unit - 0xdc00);
      else if (self->high_surrogate != 0)
        out += g_unichar_to_utf8 (REPLACEMENT, out);
      else if (is_low)
        unit = REPLACEMENT;
      self->high_surrogate = unit >= 0xd800 && unit < 0xdc00 ? unit : 0;

      if (unit < 0x80)
        *out++ = (char) unit;
      else if (self->high_surrogate == 0)
        out += g_unichar_to_utf8 (unit, out);
    }
  g_string_truncate (text, out - text->str);
}

static void
unify_line_ends (Decoder *self, GString *text, gsize start)
{
  char *out = text->str + start;
  const char *in = out;
  const char *end = text->str + text->len;

  while (in < end)
    {
      const char *cr;
      gsize length;

      in += self->after_cr && *in == '\n';
      cr = memchr (in, '\r', end - in);
      length = (cr != NULL ? cr : end) - in;
      if (out != in)
        memmove (out, in, length);
      out += length;
      in += length;
      self->after_cr = cr != NULL;
      if (cr != NULL)
        {
          *out++ = '\n';
          in++;
        }
    }
  g_string_truncate (text, out - text->str);
}

/* Only the last piece of a text may have an odd @length. */
static void
decode (Decoder *self, GString *text, const guint8 *bytes, gsize length)
{
  gsize start = text->len;
  gsize mark = self->encoding == ENCODING_UNKNOWN ? sniff (self, bytes, length) : 0;

  if (length == mark)
    return;
  if (self->encoding == ENCODING_BYTES)
    g_string_append_len (text, (const char *) bytes + mark, length - mark);
  else
    append_utf16 (self, text, bytes + mark, length - mark);
  unify_line_ends (self, text, start);
}

static gboolean
is_utf8 (const char *text, gsize length)
{
  guint64 bits = 0;
  gsize i;

  for (i = 0; i + 32 <= length; i += 32)
    {
      guint64 words[4];

      memcpy (words, text + i, sizeof words);
      bits |= words[0] | words[1] | words[2] | words[3];
    }
  for (; i < length; i++)
    bits |= (guint8) text[i];
  return (bits & G_GUINT64_CONSTANT (0x8080808080808080)) == 0
         || g_utf8_validate_len (text, length, NULL);
}

static void
append_windows_1252 (GString *text, const char *line, gsize length)
{
  /* The code page is Latin-1 apart from 0x80 to 0x9f. */
  static const guint16 specials[32] = {
    0x20ac, 0xfffd, 0x201a, 0x0192, 0x201e, 0x2026, 0x2020, 0x2021, 0x02c6, 0x2030, 0x0160,
    0x2039, 0x0152, 0xfffd, 0x017d, 0xfffd, 0xfffd, 0x2018, 0x2019, 0x201c, 0x201d, 0x2022,
    0x2013, 0x2014, 0x02dc, 0x2122, 0x0161, 0x203a, 0x0153, 0xfffd, 0x017e, 0x0178,
  };

  for (gsize i = 0; i < length; i++)
    {
      guint8 byte = line[i];

      g_string_append_unichar (text, byte >= 0x80 && byte < 0xa0 ? specials[byte - 0x80] : byte);
    }
}

static void
repair (GString *repaired, const char *text, gsize length)
{
  g_string_truncate (repaired, 0);
  for (const char *end = text + length; text < end; text += length)
    {
      const char *lf = memchr (text, '\n', end - text);

      length = (lf != NULL ? lf + 1 : end) - text;
      if (is_utf8 (text, length))
        g_string_append_len (repaired, text, length);
      else
        append_windows_1252 (repaired, text, length);
    }
}

char *
gb_text_decode (const guint8 *bytes, gsize length)
{
  g_autoptr (GString) text = g_string_sized_new (length);
  GString *repaired = g_string_sized_new (length);
  Decoder decoder = { 0 };

  decode (&decoder, text, bytes, length);
  repair (repaired, text->str, text->len);
  return g_string_free (repaired, FALSE);
}

GbLines *
gb_lines_new (GbInput *input)
{
  GbLines *self = g_new0 (GbLines, 1);

  self->input = input;
  self->block = g_malloc (BLOCK_SIZE);
  self->text = g_string_new (NULL);
  self->repaired = g_string_new (NULL);
  return self;
}

void
gb_lines_free (GbLines *self)
{
  if (self == NULL)
    return;
  g_string_free (self->text, TRUE);
  g_string_free (self->repaired, TRUE);
  g_free (self->block);
  g_free (self);
}

/* Reads until the text holds a whole line, and sets the run's length. */
static gboolean
read_run (GbLines *self, GError **error)
{
  GString *text = self->text;

  g_string_erase (text, 0, self->run_length);
  self->run_length = 0;
  while (!self->ended)
    {
      gssize got = gb_input_read (self->input, self->block, BLOCK_SIZE, error);
      gsize start = text->len;
      const char *first;

      self->ended = got < BLOCK_SIZE;
      if (got >= 0)
        decode (&self->decoder, text, self->block, got);
      first = memchr (text->str + start, '\n', text->len - start);
      if (got < 0 || (first != NULL ? (gsize) (first - text->str) : text->len) > GB_LINE_LIMIT)
        {
          self->ended = TRUE;
          g_string_truncate (text, 0);
          return got >= 0
                 && gb_fail (error, GB_ERROR_LIMIT,
                             _ ("The file has a line of more than %d MB, which no real trace has"),
                             GB_LINE_LIMIT >> 20);
        }
      if (first != NULL)
        {
          const char *last = memrchr (first, '\n', text->str + text->len - first);

          self->run_length = last + 1 - text->str;
          return TRUE;
        }
    }
  if (text->len == 0)
    return FALSE;
  self->unfinished = TRUE;
  self->run_length = g_string_append_c (text, '\n')->len;
  return TRUE;
}

static gboolean
refill (GbLines *self, GError **error)
{
  if (!read_run (self, error))
    return FALSE;
  self->next = self->text->str;
  self->end = self->next + self->run_length;
  if (!is_utf8 (self->next, self->run_length))
    {
      repair (self->repaired, self->next, self->run_length);
      self->next = self->repaired->str;
      self->end = self->next + self->repaired->len;
    }
  return TRUE;
}

char *
gb_lines_next_run (GbLines *self, gsize *length, GError **error)
{
  char *run;

  if (self->next == self->end && !refill (self, error))
    return NULL;
  run = self->next;
  *length = self->end - run;
  self->next = self->end;
  return run;
}

char *
gb_lines_next (GbLines *self, gsize *length, GError **error)
{
  char *line, *lf;

  if (G_UNLIKELY (self->next == self->end) && !refill (self, error))
    return NULL;
  line = self->next;
  lf = memchr (line, '\n', self->end - line);
  *lf = '\0';
  self->next = lf + 1;
  self->number++;
  if (length != NULL)
    *length = lf - line;
  return line;
}

guint64
gb_lines_get_number (GbLines *self)
{
  return self->number;
}

gboolean
gb_lines_is_unfinished (GbLines *self)
{
  return self->unfinished;
}
