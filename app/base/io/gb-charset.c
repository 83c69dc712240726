/* gb-charset.c: bytes into UTF-8, by ICU. */
#include "base/io/gb-charset.h"

#include <unicode/ucnv.h>
#include <unicode/ucsdet.h>
#include <unicode/ustring.h>

#define SAMPLE_LIMIT (16 << 10)

/* ICU tells 8-bit code pages apart by the letters of prose, which a trace lacks.  Its weaker
 * guesses take "Café.exe" for UTF-16, and French names for Czech. */
#define SURE_CONFIDENCE 90

struct GbCharset
{
  UConverter *source;
  UConverter *utf8;
};

GbCharset *
gb_charset_detect (const char *sample, gsize length)
{
  GbCharset *self = g_new0 (GbCharset, 1);
  UErrorCode status = U_ZERO_ERROR;
  UCharsetDetector *detector = ucsdet_open (&status);
  const UCharsetMatch *match;
  gboolean is_sure;

  ucsdet_setText (detector, sample, (int32_t) MIN (length, SAMPLE_LIMIT), &status);
  match = ucsdet_detect (detector, &status);
  is_sure = match != NULL && ucsdet_getConfidence (match, &status) >= SURE_CONFIDENCE;
  status = U_ZERO_ERROR;

  /* The detector knows some forms, such as IBM424_rtl, for which there is no converter. */
  if (is_sure)
    self->source = ucnv_open (ucsdet_getName (match, &status), &status);
  status = U_ZERO_ERROR;
  self->source = self->source ?: ucnv_open ("windows-1252", &status);
  self->utf8 = ucnv_open ("UTF-8", &status);
  ucsdet_close (detector);
  if (U_FAILURE (status))
    g_error ("ICU lacks a converter: %s", u_errorName (status));
  return self;
}

void
gb_charset_free (GbCharset *self)
{
  if (self == NULL)
    return;
  ucnv_close (self->source);
  ucnv_close (self->utf8);
  g_free (self);
}

gboolean
gb_charset_is_wide (GbCharset *self)
{
  return ucnv_getMinCharSize (self->source) > 1;
}

void
gb_charset_convert (GbCharset *self, GString *text, const char *bytes, gsize length,
                    gboolean is_last)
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
gb_is_utf8 (const char *bytes, gsize length)
{
  UErrorCode status = U_ZERO_ERROR;
  gsize n_ascii = 0;

  for (guint64 words[4]; n_ascii + sizeof words <= length; n_ascii += sizeof words)
    {
      memcpy (words, bytes + n_ascii, sizeof words);
      if ((words[0] | words[1] | words[2] | words[3]) & G_GUINT64_CONSTANT (0x8080808080808080))
        break;
    }
  u_strFromUTF8 (NULL, 0, NULL, bytes + n_ascii, (int32_t) (length - n_ascii), &status);
  return status != U_INVALID_CHAR_FOUND;
}

char *
gb_utf8_from_bytes (const char *bytes, gsize length)
{
  g_autoptr (GbCharset) charset = NULL;
  GString *text;

  if (gb_is_utf8 (bytes, length))
    return g_strndup (bytes, length);
  charset = gb_charset_detect (bytes, length);
  text = g_string_new (NULL);
  gb_charset_convert (charset, text, bytes, length, TRUE);
  return g_string_free (text, FALSE);
}

char *
gb_utf8_from_utf16 (const guint16 *units, gsize n_units)
{
  UErrorCode status = U_ZERO_ERROR;
  gsize size = n_units * 3 + 1;

  return u_strToUTF8WithSub (g_malloc (size), (int32_t) size, NULL, units, (int32_t) n_units,
                             0xfffd, NULL, &status);
}
