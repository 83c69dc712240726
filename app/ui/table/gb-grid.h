/* gb-grid.h: the table widget, which shows GbRowSource and goes in a GtkScrolledWindow.
 *
 * It scrolls in rows, not pixels, and has widgets only for the cells on screen.  It never changes
 * its columns, but asks its owner to; and only where they have a gold bar.
 *
 * Property: "rows".  Signals, whose points are in the table's own coordinates:
 *   "move-requested" (guint from, guint to)     positions among the slots
 *   "sort-requested" (guint slot)
 *   "header-menu" (guint slot, double, double)  GB_NO_SLOT beyond the last column
 *   "row-menu" (guint64 row, double, double)    GB_NO_ROW below the last row
 *   "row-activated" ()                          the cursor's row, which cannot be opened or has a
 * link
 */
#pragma once

#include "ui/table/gb-grid-columns.h"

#define GB_TYPE_GRID (gb_grid_get_type ())
G_DECLARE_FINAL_TYPE (GbGrid, gb_grid, GB, GRID, GtkWidget)

/* The columns of the current sight.  Their widths may be changed before the table is shown. */
GbColumns *gb_grid_get_columns (GbGrid *self);

/* Marks @text, which may be NULL, wherever a label holds it. */
void gb_grid_set_found (GbGrid *self, const char *text);

/* Moves the focus to the first header, or else to the rows. */
void gb_grid_focus_part (GbGrid *self, gboolean header);
