/* gb-grid.h: the summary table, which shows GbRowLoader and goes in a GtkScrolledWindow.
 *
 * It scrolls in rows, not pixels, and has widgets only for the cells on screen.  It never changes
 * the view, but asks its owner to.
 *
 * Signals; points are in the table's own coordinates:
 *   "view-requested" (GbView *)                 new columns or a new sort order; borrowed
 *   "header-menu" (guint slot, double, double)  GB_NO_SLOT beyond the last column
 *   "row-menu" (guint64 row, double, double)    GB_NO_ROW below the last row
 *   "row-activated" ()                          the cursor's row, which cannot be opened
 *   "message" (const char *)                    why a request was refused
 */
#pragma once

#include "ui/table/gb-grid-columns.h"
#include "ui/table/gb-row-loader.h"

#define GB_TYPE_GRID (gb_grid_get_type ())
G_DECLARE_FINAL_TYPE (GbGrid, gb_grid, GB, GRID, GtkWidget)

GtkWidget *gb_grid_new (GbRowLoader *feed);

/* The columns of the current sight.  Their widths may be changed before the table is shown. */
GbColumns *gb_grid_get_columns (GbGrid *self);

/* As dragging the slot @from to the position @to does. */
void gb_grid_move_column (GbGrid *self, guint from, guint to);

/* Marks @text, which may be NULL, wherever a label holds it. */
void gb_grid_set_found (GbGrid *self, const char *text);
void gb_grid_focus_header (GbGrid *self);
