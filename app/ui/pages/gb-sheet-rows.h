/* gb-sheet-rows.h: rows of ready-made text, for a GbSheet.
 *
 * Build them on any thread: the columns first, then each row and all its cells.  Once shown they
 * never change, and are counted with g_atomic_rc_box_acquire().
 */
#pragma once

#include "ui/table/gb-grid-cell.h"

typedef enum
{
  GB_COLUMN_TEXT,
  GB_COLUMN_WIDE, /* takes, or gives up, what the others leave */
  GB_COLUMN_NUMBER,
  GB_COLUMN_WEIGHT, /* a number with the row's cost bar */
  GB_COLUMN_LINK,   /* a click on its text activates the row */
} GbColumnKind;

typedef struct
{
  const char *title;
  GbColumnKind kind;
} GbSheetColumn;

typedef struct
{
  gconstpointer subject; /* whatever the row stands for; borrowed */
  guint depth;
  GbArrow arrow;
  float share;
} GbSheetRow;

typedef struct
{
  GArray *columns; /* GbSheetColumn */
  GArray *rows;    /* GbSheetRow */
  GPtrArray *cells;
  GStringChunk *texts;
  gsize n_bytes; /* roughly what the rows take */
} GbSheetRows;

GbSheetRows *gb_sheet_rows_new (void);
void gb_sheet_rows_unref (GbSheetRows *self);

void gb_sheet_rows_add_column (GbSheetRows *self, const char *title, GbColumnKind kind);
void gb_sheet_rows_add_row (GbSheetRows *self, GbSheetRow row);

/* @text may be NULL, and need not be UTF-8.  The second frees it. */
void gb_sheet_rows_add_cell (GbSheetRows *self, const char *text);
void gb_sheet_rows_take_cell (GbSheetRows *self, char *text);

#define gb_sheet_rows_column(self, i) (&g_array_index ((self)->columns, GbSheetColumn, i))
#define gb_sheet_rows_row(self, i) (&g_array_index ((self)->rows, GbSheetRow, i))

const char *gb_sheet_rows_get_cell (const GbSheetRows *self, guint row, guint column);

/* The titles and @n rows from @first on, between tabs, safe to paste into a spreadsheet. */
char *gb_sheet_rows_format (const GbSheetRows *self, guint first, guint n);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbSheetRows, gb_sheet_rows_unref)
