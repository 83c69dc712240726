/* gb-sheet-private.h: what the sheet's layout and its input share. */
#pragma once

#include "ui/pages/gb-sheet.h"
#include "ui/table/gb-grid-row.h"

struct _GbSheet
{
  GtkWidget parent_instance;

  GbSheetRows *records;
  GbColumns columns; /* only its slots are used */
  gboolean is_measured;
  guint resized;      /* the slot whose edge is being dragged */
  gboolean is_manual; /* the user has chosen a width, so no column gives way */
  int resized_from;

  GtkAdjustment *adjustments[2];
  GbGridRow *header;
  GPtrArray *lines;
  int line_height;
  int header_height;
  guint n_lines;
  guint top;
  guint cursor;
  guint anchor;
  gboolean is_allocating;
};

static inline guint
gb_sheet_count_rows (GbSheet *self)
{
  return self->records != NULL ? self->records->rows->len : 0;
}

/* Selects from @anchor to @cursor, and scrolls there. */
void gb_sheet_select (GbSheet *self, guint anchor, guint cursor);
void gb_sheet_init_input (GbSheet *self);
