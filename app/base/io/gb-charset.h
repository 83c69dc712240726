/* gb-charset.h: bytes into UTF-8, by ICU.  What cannot be converted becomes U+FFFD. */
#pragma once

#include "base/gb-error.h"

/* A stream of text, in whichever character set ICU detects. */
typedef struct GbCharset GbCharset;

GbCharset *gb_charset_new (void);
void gb_charset_free (GbCharset *self);

/* Appends the stream's next @bytes to @text.  Some may be held for a later call, unless @is_last.
 */
gboolean gb_charset_convert (GbCharset *self, GString *text, const char *bytes, gsize length,
                             gboolean is_last, GError **error);

/* A new string from a field whose format fixes its encoding.  UTF-16 is in the machine's order. */
char *gb_utf8_from_code_page (const char *name, const char *bytes, gsize length);
char *gb_utf8_from_utf16 (const guint16 *units, gsize n_units);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbCharset, gb_charset_free)
