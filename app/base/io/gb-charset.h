/* gb-charset.h: bytes into UTF-8, by ICU.  What cannot be converted becomes U+FFFD. */
#pragma once

#include <glib.h>

typedef struct GbCharset GbCharset;

/* The character set that ICU recognises in @sample, or else Windows-1252. */
GbCharset *gb_charset_detect (const char *sample, gsize length);
void gb_charset_free (GbCharset *self);

/* TRUE for UTF-16 and UTF-32, in which a byte 10 need not end a line. */
gboolean gb_charset_is_wide (GbCharset *self);

/* Appends @bytes to @text.  A character may continue in the next call, unless @is_last. */
void gb_charset_convert (GbCharset *self, GString *text, const char *bytes, gsize length,
                         gboolean is_last);

/* NULs are allowed.  Quick for ASCII. */
gboolean gb_is_utf8 (const char *bytes, gsize length);

/* A new string from a short 8-bit one, or from UTF-16 in the machine's byte order. */
char *gb_utf8_from_bytes (const char *bytes, gsize length);
char *gb_utf8_from_utf16 (const guint16 *units, gsize n_units);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbCharset, gb_charset_free)
