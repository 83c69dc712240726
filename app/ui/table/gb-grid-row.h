/* gb-grid-row.h: one visible line of a table, with a cell for each slot. */
#pragma once

#include "ui/table/gb-grid-cell.h"
#include "ui/table/gb-grid-columns.h"

#define GB_TYPE_GRID_ROW (gb_grid_row_get_type ())
G_DECLARE_FINAL_TYPE (GbGridRow, gb_grid_row, GB, GRID_ROW, GtkWidget)

/* @columns is borrowed.  Cells get the role @cell_role. */
GbGridRow *gb_grid_row_new (const GbColumns *columns, GtkAccessibleRole cell_role);

/* Adds or removes cells to match the columns. */
void gb_grid_row_fit (GbGridRow *self);
GbGridCell *gb_grid_row_get_cell (GbGridRow *self, guint slot);

/* Says which key column has the label, and so covers those after it. */
void gb_grid_row_set_key (GbGridRow *self, guint key);

/* The slot whose cell is at @x, or GB_NO_SLOT. */
guint gb_grid_row_get_slot_at (GbGridRow *self, double x);

/* Tells the theme and screen readers.  @expanded may be GTK_ACCESSIBLE_VALUE_UNDEFINED. */
void gb_grid_row_describe (GbGridRow *self, const char *name, int level, gboolean selected,
                           int expanded);
void gb_grid_row_set_shown (GbGridRow *self, gboolean shown);
void gb_grid_row_place (GbGridRow *self, int y, int width, int height, gboolean columns_moved);
