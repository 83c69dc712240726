/* gb-grid-private.h: what the files of the summary table share. */
#pragma once

#include "ui/table/gb-grid-row.h"
#include "ui/table/gb-grid.h"

typedef enum
{
  GB_DRAG_NONE,
  GB_DRAG_PRESSED, /* on a header: a click, unless the pointer moves on */
  GB_DRAG_MOVE,
  GB_DRAG_RESIZE,
} GbDragKind;

struct _GbGrid
{
  GtkWidget parent_instance;

  GbRowLoader *feed;
  GbColumns columns;
  char *tree_id;
  char *found;
  GtkAdjustment *adjustments[2]; /* by GtkOrientation */

  GbGridRow *header;
  GPtrArray *lines; /* GbGridRows, from the top down */
  GbGridRow *totals;
  int line_height;
  int header_height;
  guint n_lines; /* that fit */
  gboolean allocating;
  guint64 top; /* the row in the first line; it lags the scrollbar until its page arrives */

  guint header_focus; /* the slot with the keyboard focus, or GB_NO_SLOT for the rows */
  GbDragKind drag;
  guint drag_slot;
  int drag_width; /* of that slot when the drag began */
  double drag_x;
};

/* gb-grid.c */

/* The line at @y, or NULL.  Sets @index to its row, or to GB_NO_ROW for the header and totals. */
GbGridRow *gb_grid_get_line_at (GbGrid *self, double y, guint64 *index);

/* gb-grid-bind.c */
void gb_grid_bind (GbGrid *self);
void gb_grid_measure_columns (GbGrid *self);

/* 1 if the rows ascend by @slot, -1 if they descend, and otherwise 0. */
int gb_grid_get_sort_direction (GbGrid *self, guint slot);

/* gb-grid-header.c */
void gb_grid_init_header (GbGrid *self);
gboolean gb_grid_handle_header_key (GbGrid *self, guint key, GdkModifierType modifiers);
void gb_grid_snapshot_drag (GbGrid *self, GtkSnapshot *snapshot);

/* gb-grid-input.c */
void gb_grid_init_input (GbGrid *self);
