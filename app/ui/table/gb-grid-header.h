/* gb-grid-header.h: moving, resizing and sorting a GbGrid's columns, whose signals it emits. */
#pragma once

#include "ui/table/gb-grid-lines.h"

typedef enum
{
  GB_DRAG_NONE,
  GB_DRAG_PRESSED, /* on a header: a click, unless the pointer moves on */
  GB_DRAG_MOVE,
  GB_DRAG_RESIZE,
} GbDragKind;

typedef struct
{
  GtkWidget *grid;
  GbGridLines *lines;
  guint focus; /* the slot with the keyboard focus, or GB_NO_SLOT for the rows */
  GbDragKind drag;
  guint drag_slot;
  int drag_width; /* of that slot when the drag began */
  double drag_x;
} GbGridHeader;

void gb_grid_header_init (GbGridHeader *self, GtkWidget *grid, GbGridLines *lines);

/* Takes GB_NO_SLOT to go back to the rows. */
void gb_grid_header_focus (GbGridHeader *self, guint slot);
gboolean gb_grid_header_handle_key (GbGridHeader *self, guint key, GdkModifierType modifiers);
void gb_grid_header_snapshot_drag (GbGridHeader *self, GtkSnapshot *snapshot);
