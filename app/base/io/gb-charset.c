/* gb-charset.c: bytes into UTF-8, by ICU.
 *
 * ICU names one character set for a whole stream.  ASCII tells it nothing and needs no converting,
 * so it is asked when the first other byte has come.
 */
#include "base/io/gb-charset.h"

#include <unicode/ucnv.h>
#include <unicode/ucsdet.h>
#include <unicode/ustring.h>

/* Of the ASCII before that byte, and of what follows it.  ICU weighs 8,000 bytes. */
#define SAMPLE_HALF 4000

struct GbCharset
{
  GString *sample;
  gsize n_held; /* at the sample's end, and not yet converted */
  UConverter *source;
  UConverter *utf8;
};

GbCharset *
gb_charset_new (void)
{
  GbCharset *self = g_new0 (GbCharset, 1);

  self->sample = g_string_new (NULL);
  return self;
}

void
gb_charset_free (GbCharset *self)
{
  if (self == NULL)
    return;
  g_string_free (self->sample, TRUE);
  ucnv_close (self->source);
  ucnv_close (self->utf8);
  g_free (self);
}

static gsize
count_ascii (const char *bytes, gsize length)
{
  gsize n = 0;

  for (guint64 words[4]; n + sizeof words <= length; n += sizeof words)
    {
      memcpy (words, bytes + n, sizeof words);
      if ((words[0] | words[1] | words[2] | words[3]) & G_GUINT64_CONSTANT (0x8080808080808080))
        break;
    }
  while (n < length && (guchar) bytes[n] < 0x80)
    n++;
  return n;
}

static gboolean
open_converters (GbCharset *self, GError **error)
{
  UErrorCode status = U_ZERO_ERROR;
  UCharsetDetector *detector = ucsdet_open (&status);

  ucsdet_setText (detector, self->sample->str, (int32_t) MIN (self->sample->len, 16 * SAMPLE_HALF),
                  &status);
  self->source = ucnv_open (ucsdet_getName (ucsdet_detect (detector, &status), &status), &status);
  self->utf8 = ucnv_open ("UTF-8", &status);
  ucsdet_close (detector);
  return U_SUCCESS (status)
         || gb_fail (error, GB_ERROR_DAMAGED,
                     _ ("The text is in no known encoding. Save it as UTF-8"));
}

static void
convert (GbCharset *self, GString *text, const char *bytes, gsize length, gboolean is_last)
{
  UErrorCode status = U_ZERO_ERROR;
  UChar pivot[1024], *pivot_source = pivot, *pivot_target = pivot;
  gsize start = text->len;
  char *out;

  /* With room for every byte, and for those that the last call left, the pivot ends empty. */
  g_string_set_size (text, start + (length + 4) * 4);
  out = text->str + start;
  ucnv_convertEx (self->utf8, self->source, &out, text->str + text->len, &bytes, bytes + length,
                  pivot, &pivot_source, &pivot_target, pivot + G_N_ELEMENTS (pivot), FALSE,
                  (UBool) is_last, &status);
  g_string_truncate (text, out - text->str);
}

gboolean
gb_charset_convert (GbCharset *self, GString *text, const char *bytes, gsize length,
                    gboolean is_last, GError **error)
{
  GString *sample = self->sample;

  if (self->source == NULL)
    {
      gsize n_ascii = self->n_held == 0 ? count_ascii (bytes, length) : 0;

      /* No ASCII text has a NUL so soon. */
      if (sample->len == 0 && memchr (bytes, 0, MIN (length, 2)) != NULL)
        n_ascii = 0;
      g_string_append_len (text, bytes, (gssize) n_ascii);
      if (n_ascii > 0)
        g_string_append_len (sample, bytes, (gssize) MIN (n_ascii, SAMPLE_HALF - sample->len));
      g_string_append_len (sample, bytes + n_ascii, (gssize) (length - n_ascii));
      self->n_held += length - n_ascii;
      if (self->n_held < (is_last ? 1 : SAMPLE_HALF))
        return TRUE;
      if (!open_converters (self, error))
        return FALSE;
      bytes = sample->str + sample->len - self->n_held;
      length = self->n_held;
    }
  convert (self, text, bytes, length, is_last);
  return TRUE;
}

char *
gb_utf8_from_code_page (const char *name, const char *bytes, gsize length)
{
  UErrorCode status = U_ZERO_ERROR;
  gsize size = length * 3 + 1;
  char *text = g_malloc0 (size);

  ucnv_convert ("UTF-8", name, text, (int32_t) size, bytes, (int32_t) length, &status);
  return text;
}

char *
gb_utf8_from_utf16 (const guint16 *units, gsize n_units)
{
  UErrorCode status = U_ZERO_ERROR;
  gsize size = n_units * 3 + 1;

  return u_strToUTF8WithSub (g_malloc (size), (int32_t) size, NULL, units, (int32_t) n_units,
                             0xfffd, NULL, &status);
}
