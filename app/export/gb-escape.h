/* gb-escape.h: keeps text from a trace from being obeyed where it is written.
 *
 * Each call appends valid UTF-8, whatever bytes it is given.
 */
#pragma once

#include <glib.h>

/* For a terminal: control characters and those that reorder text become \x1b or \u202e. */
void gb_escape_terminal (GString *out, const char *text);

/* One CSV cell, quoted if it must be.  Text that a spreadsheet would take for a formula gets an
 * apostrophe in front, so write numbers without this. */
void gb_escape_csv (GString *out, const char *text);

/* A JSON string, with its quotes. */
void gb_escape_json (GString *out, const char *text);

/* Finished JSON, with escapes for the control characters that json-glib leaves in its strings:
 * U+001F, which no parser takes, and those that only a terminal minds. */
void gb_escape_json_document (GString *out, const char *json);

/* How many columns of a terminal the UTF-8 @text takes. */
guint gb_text_get_width (const char *text);
