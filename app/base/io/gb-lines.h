/* gb-lines.h: text input as lines of UTF-8.
 *
 * Takes LF, CRLF and CR line ends, byte-order marks, and any character set that ICU detects.
 */
#pragma once

#include "base/io/gb-input.h"

#define GB_LINE_LIMIT (16 << 20) /* bytes; a longer line is a GB_ERROR_LIMIT */

typedef struct GbLines GbLines;

/* Borrows @input. */
GbLines *gb_lines_new (GbInput *input);
void gb_lines_free (GbLines *self);

/* The next line without its line end, NUL-terminated, and the caller's to modify until the next
 * call.  NULL at the end, or with @error set. */
char *gb_lines_next (GbLines *self, gsize *length, GError **error);

/* For readers to whom a call per line is too dear, and who make none: exchanges *@run for the next
 * run of whole lines, each ended by one LF.  An unfinished last line is given an LF and comes as a
 * run of its own.  At the end, or with @error set, it empties *@run and returns FALSE. */
gboolean gb_lines_swap_run (GbLines *self, GString **run, GError **error);

/* The number of the line last returned, from 1. */
guint64 gb_lines_get_number (GbLines *self);

/* TRUE if the line or run last returned had no line end, so that it may have been cut. */
gboolean gb_lines_is_unfinished (GbLines *self);

/* Decodes bytes in memory likewise, into one string with LF line ends. */
char *gb_text_decode (const guint8 *bytes, gsize length, GError **error);

/* The same for a probe: empty if @head is no text. */
char *gb_text_decode_head (const guint8 *head, gsize length);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbLines, gb_lines_free)
