/* gb-lines.c: text input as lines of UTF-8.
 *
 * Text is made regular a block at a time, so that taking a line costs one search.
 */
#include "base/io/gb-lines.h"

#include "base/io/gb-charset.h"

#define BLOCK_SIZE (128 << 10)
#define BYTE_ORDER_MARK "\ufeff"

typedef struct
{
  GbCharset *charset;
  gboolean started;
  gboolean after_cr;
} Decoder;

struct GbLines
{
  GbInput *input;
  Decoder decoder;
  char *block;
  GString *text;    /* the current run, and then the start of a line */
  gsize run_length; /* within text */
  char *next;
  char *end;
  guint64 number;
  gboolean ended;
  gboolean unfinished;
};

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

static gboolean
decode (Decoder *self, GString *text, const char *bytes, gsize length, gboolean is_last,
        GError **error)
{
  gsize start = text->len;

  if (!gb_charset_convert (self->charset, text, bytes, length, is_last, error))
    return FALSE;
  if (!self->started && strncmp (text->str, BYTE_ORDER_MARK, strlen (BYTE_ORDER_MARK)) == 0)
    g_string_erase (text, 0, strlen (BYTE_ORDER_MARK));
  self->started = TRUE;
  unify_line_ends (self, text, start);
  return TRUE;
}

char *
gb_text_decode (const guint8 *bytes, gsize length, GError **error)
{
  g_autoptr (GString) text = g_string_sized_new (length);
  g_autoptr (GbCharset) charset = gb_charset_new ();
  Decoder decoder = { .charset = charset };

  if (length > 0 && !decode (&decoder, text, (const char *) bytes, length, TRUE, error))
    return NULL;
  return g_string_free (g_steal_pointer (&text), FALSE);
}

char *
gb_text_decode_head (const guint8 *head, gsize length)
{
  return gb_text_decode (head, length, NULL) ?: g_strdup ("");
}

GbLines *
gb_lines_new (GbInput *input)
{
  GbLines *self = g_new0 (GbLines, 1);

  self->input = input;
  self->block = g_malloc (BLOCK_SIZE);
  self->text = g_string_new (NULL);
  self->decoder.charset = gb_charset_new ();
  return self;
}

void
gb_lines_free (GbLines *self)
{
  if (self == NULL)
    return;
  gb_charset_free (self->decoder.charset);
  g_string_free (self->text, TRUE);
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
      if (got >= 0 && !decode (&self->decoder, text, self->block, got, self->ended, error))
        got = -1;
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
  return TRUE;
}

gboolean
gb_lines_swap_run (GbLines *self, GString **run, GError **error)
{
  GString *rest = g_string_truncate (*run, 0);

  if (!read_run (self, error))
    return FALSE;
  g_string_append_len (rest, self->text->str + self->run_length,
                       (gssize) (self->text->len - self->run_length));
  *run = g_string_truncate (self->text, self->run_length);
  self->text = rest;
  self->run_length = 0;
  return TRUE;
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
