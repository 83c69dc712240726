/* gb-sheet-input.c: the sheet's pointer and keys. */
#include "ui/pages/gb-sheet-private.h"

#define EDGE_REACH 5
#define MAX_TOOLTIP_BYTES 1500

static guint
get_row_at (GbSheet *self, double y)
{
  guint line = (guint) MAX (y - self->header_height, 0) / MAX (self->line_height, 1);

  return y >= self->header_height && line < self->n_lines
                 && self->top + line < gb_sheet_count_rows (self)
             ? self->top + line
             : GB_SHEET_NO_ROW;
}

static guint
get_column_at (GbSheet *self, double x)
{
  for (guint i = 0; i < self->columns.n_slots; i++)
    if (x < self->columns.slots[i].x + self->columns.slots[i].width)
      return i;
  return GB_NO_SLOT;
}

static GbGridCell *
get_cell_at (GbSheet *self, double x, double y)
{
  guint row = get_row_at (self, y);

  if (row == GB_SHEET_NO_ROW)
    return NULL;
  return gb_grid_row_get_cell (self->lines->pdata[row - self->top], get_column_at (self, x));
}

static guint
get_edge_at (GbSheet *self, double x, double y)
{
  guint column = get_column_at (self, x - EDGE_REACH);

  return y < self->header_height && column != get_column_at (self, x + EDGE_REACH) ? column
                                                                                   : GB_NO_SLOT;
}

static void
emit (GbSheet *self, const char *signal)
{
  GbSheetRows *kept = g_atomic_rc_box_acquire (self->records);

  g_signal_emit_by_name (self, signal, gb_sheet_get_picked (self));
  gb_sheet_rows_unref (kept);
}

static void
move_to (GbSheet *self, gint64 row, GdkModifierType state)
{
  guint cursor = CLAMP (row, 0, (gint64) gb_sheet_count_rows (self) - 1);
  gboolean extends = (state & GDK_SHIFT_MASK) != 0 && self->anchor != GB_SHEET_NO_ROW;

  gb_sheet_select (self, extends ? self->anchor : cursor, cursor);
}

static void
on_pressed (GtkEventController *click, int n_presses, double x, double y, GbSheet *self)
{
  GbGridCell *cell = get_cell_at (self, x, y);
  guint row = get_row_at (self, y), column = get_column_at (self, x);

  if (row == GB_SHEET_NO_ROW)
    return;
  move_to (self, row, gtk_event_controller_get_current_event_state (click));
  gtk_widget_grab_focus (GTK_WIDGET (self));
  if (cell != NULL && gb_grid_cell_has_expander_at (cell, x - self->columns.slots[column].x))
    emit (self, "toggled");
  else if (cell != NULL && gb_sheet_rows_column (self->records, column)->kind == GB_COLUMN_LINK)
    emit (self, "activated");
  else if (n_presses == 2)
    emit (self, gb_sheet_get_picked (self)->arrow > GB_ARROW_BLANK ? "toggled" : "activated");
}

static void
step_sideways (GbSheet *self, int direction)
{
  GtkAdjustment *across = self->adjustments[GTK_ORIENTATION_HORIZONTAL];
  const GbSheetRow *row = gb_sheet_get_picked (self);
  guint parent = self->cursor;

  if (row != NULL && row->arrow == (direction > 0 ? GB_ARROW_CLOSED : GB_ARROW_OPEN))
    emit (self, "toggled");
  else if (row != NULL && direction > 0 && row->arrow == GB_ARROW_OPEN)
    move_to (self, self->cursor + 1, 0);
  else if (row != NULL && direction < 0 && row->depth > 0)
    {
      while (parent > 0 && gb_sheet_rows_row (self->records, parent)->depth >= row->depth)
        parent--;
      move_to (self, parent, 0);
    }
  else
    gtk_adjustment_set_value (across, gtk_adjustment_get_value (across)
                                          + direction * gtk_adjustment_get_step_increment (across));
}

static gboolean
on_key (GbSheet *self, guint key, guint code, GdkModifierType state)
{
  gint64 cursor = self->cursor != GB_SHEET_NO_ROW ? (gint64) self->cursor : -1;
  guint n_rows = gb_sheet_count_rows (self);

  if (n_rows == 0 || (state & GDK_ALT_MASK) != 0)
    return FALSE;
  if (key == GDK_KEY_Home || key == GDK_KEY_End)
    move_to (self, key == GDK_KEY_End ? n_rows : 0, state);
  else if ((state & GDK_CONTROL_MASK) != 0)
    {
      if (key != GDK_KEY_a)
        return FALSE;
      gb_sheet_select (self, n_rows - 1, 0);
    }
  else if (key == GDK_KEY_Up || key == GDK_KEY_Down)
    move_to (self, cursor + (key == GDK_KEY_Down ? 1 : -1), state);
  else if (key == GDK_KEY_Page_Up || key == GDK_KEY_Page_Down)
    move_to (self, key == GDK_KEY_Page_Down ? cursor + self->n_lines : cursor - self->n_lines,
             state);
  else if (key == GDK_KEY_Left || key == GDK_KEY_Right)
    step_sideways (self, key == GDK_KEY_Right ? 1 : -1);
  else if ((key == GDK_KEY_Return || key == GDK_KEY_KP_Enter) && cursor >= 0)
    emit (self, "activated");
  else
    return FALSE;
  return TRUE;
}

static void
on_drag_begun (GbSheet *self, double x, double y)
{
  if ((self->resized = get_edge_at (self, x, y)) == GB_NO_SLOT)
    return;
  for (guint i = 0; i < self->columns.n_slots; i++)
    self->columns.slots[i].natural = self->columns.slots[i].width;
  self->resized_from = self->columns.slots[self->resized].width;
  self->is_manual = TRUE;
}

static void
on_dragged (GbSheet *self, double dx, double dy)
{
  if (self->resized == GB_NO_SLOT)
    return;
  self->columns.slots[self->resized].natural =
      MAX (self->resized_from + (int) dx, GB_MIN_COLUMN_WIDTH);
  gtk_widget_queue_allocate (GTK_WIDGET (self));
}

static void
on_motion (GbSheet *self, double x, double y)
{
  gtk_widget_set_cursor_from_name (GTK_WIDGET (self->header),
                                   get_edge_at (self, x, y) != GB_NO_SLOT ? "col-resize" : NULL);
}

static gboolean
on_tooltip (GbSheet *self, int x, int y, gboolean by_keyboard, GtkTooltip *tooltip)
{
  GbGridCell *cell = by_keyboard ? NULL : get_cell_at (self, x, y);
  g_autofree char *text = NULL;

  if (cell == NULL || !gb_grid_cell_is_cut_off (cell))
    return FALSE;
  text = g_utf8_make_valid (gb_grid_cell_get_text (cell),
                            (gssize) strnlen (gb_grid_cell_get_text (cell), MAX_TOOLTIP_BYTES));
  gtk_tooltip_set_text (tooltip, text);
  return TRUE;
}

static gpointer
add_controller (GbSheet *self, gpointer controller)
{
  gtk_widget_add_controller (GTK_WIDGET (self), controller);
  return controller;
}

void
gb_sheet_init_input (GbSheet *self)
{
  g_signal_connect (add_controller (self, gtk_gesture_click_new ()), "pressed",
                    G_CALLBACK (on_pressed), self);
  g_signal_connect_swapped (add_controller (self, gtk_event_controller_key_new ()), "key-pressed",
                            G_CALLBACK (on_key), self);
  g_signal_connect_swapped (add_controller (self, gtk_event_controller_motion_new ()), "motion",
                            G_CALLBACK (on_motion), self);
  g_object_connect (add_controller (self, gtk_gesture_drag_new ()), "swapped-signal::drag-begin",
                    on_drag_begun, self, "swapped-signal::drag-update", on_dragged, self, NULL);
  g_signal_connect (self, "query-tooltip", G_CALLBACK (on_tooltip), NULL);
}
