/* gb-xperf-sheet.h: undoes what a spreadsheet does to a dump that it opens and saves as CSV. */
#pragma once

#include <glib.h>

typedef struct GbXperfSheet GbXperfSheet;

GbXperfSheet *gb_xperf_sheet_new (void);
void gb_xperf_sheet_free (GbXperfSheet *self);

/* The line @text as xperf wrote it, but for padding: @text itself, or a copy that is the caller's
 * to modify until the next call.  Updates @length.  Give it every line, in order. */
char *gb_xperf_sheet_restore (GbXperfSheet *self, char *text, gsize *length);

/* Says that the last line was a header line or a row, so that its separator is the file's. */
void gb_xperf_sheet_confirm (GbXperfSheet *self);

/* Says that the process rows of this @name end with their command line. */
void gb_xperf_sheet_note_no_packages (GbXperfSheet *self, const char *name);

/* Whether some line so far bore a spreadsheet's marks. */
gboolean gb_xperf_sheet_was_saved (GbXperfSheet *self);

/* Whether the last line has a name that the spreadsheet may have changed for good. */
gboolean gb_xperf_sheet_changed_name (GbXperfSheet *self);

/* The first field of a restored line that once was a number and no longer says which, such as
 * 1.23457E+11, or NULL.  Free it. */
char *gb_xperf_find_lost_number (const char *begin, const char *end);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbXperfSheet, gb_xperf_sheet_free)
