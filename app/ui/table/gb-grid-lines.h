/* gb-grid-lines.h: the lines of a GbGrid that are on screen, and the rows that they show. */
#pragma once

#include "ui/table/gb-grid-row.h"

#define GB_MAX_PINNED_LINES 3

typedef struct
{
  GbRowSource *rows;
  GbColumns columns;
  char *found; /* marked wherever a label holds it; may be NULL */

  GbGridRow *header;
  GPtrArray *lines; /* GbGridRows, from the top down */
  GbGridRow *totals;
  int line_height;
  int header_height;
  guint n_lines; /* that fit */
  guint64 top;   /* the row in the first line; it lags the scrollbar until its page arrives */

  /* The first lines show the nearest ancestors of the rest, in place of their own rows. */
  guint n_pinned;
  guint64 pinned[GB_MAX_PINNED_LINES];
} GbGridLines;

/* Fills the lines from the page at hand. */
void gb_grid_lines_bind (GbGridLines *self);
void gb_grid_lines_measure_columns (GbGridLines *self);

/* 0 for rows without totals. */
int gb_grid_lines_get_footer_height (GbGridLines *self);

/* The line at @y, or NULL.  Sets @index to its row, or to GB_NO_ROW for the header and totals. */
GbGridRow *gb_grid_lines_find (GbGridLines *self, double y, guint64 *index);

/* The line that shows the row @index, or NULL. */
GbGridRow *gb_grid_lines_find_row (GbGridLines *self, guint64 index);
