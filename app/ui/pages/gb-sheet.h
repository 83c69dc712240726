/* gb-sheet.h: a plain table of GbSheetRows that looks like the summary table.
 *
 * It goes in a GtkScrolledWindow, scrolls in rows and has widgets only for the lines on screen.
 *
 * Signals, each with the row's (const GbSheetRow *):
 *   "picked"     the cursor moved there
 *   "activated"  by Enter, a double click or its link
 *   "toggled"    the user wants it opened or closed: answer with new records
 */
#pragma once

#include "ui/pages/gb-sheet-rows.h"

#define GB_TYPE_SHEET (gb_sheet_get_type ())
G_DECLARE_FINAL_TYPE (GbSheet, gb_sheet, GB, SHEET, GtkWidget)

#define GB_SHEET_MAX_COLUMNS 100 /* further ones are not shown */
#define GB_SHEET_NO_ROW G_MAXUINT

/* Sets @frame to the scrolled window around it, which asks for the height of its rows. */
GbSheet *gb_sheet_new (const char *name, GtkWidget **frame);

/* Takes a reference to @records, which may be NULL.  Without @keep_place it starts at the top, with
 * no cursor. */
void gb_sheet_set_records (GbSheet *self, GbSheetRows *records, gboolean keep_place);
GbSheetRows *gb_sheet_get_records (GbSheet *self);

/* Selects just @row, or with GB_SHEET_NO_ROW nothing. */
void gb_sheet_pick (GbSheet *self, guint row);

/* The row at the cursor, or NULL. */
const GbSheetRow *gb_sheet_get_picked (GbSheet *self);

/* Returns how many rows are selected, from @first on. */
guint gb_sheet_get_selection (GbSheet *self, guint *first);
