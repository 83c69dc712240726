/* gb-grid-input.c: clicks, keys and tooltips on a table's rows. */
#include "ui/table/gb-grid-input.h"

#include "ui/widgets/gb-widgets.h"

#define FAR_AWAY ((gint64) 1 << 40) /* rows: past either end of any table */

static void
step (GbGridHeader *self, GbRowStepKind kind, guint64 row, GbPick how)
{
  gb_row_source_step (self->lines->rows, &(GbRowStep){ .kind = kind, .row = row, .how = how });
}

static gboolean
has_link (GbGridHeader *self)
{
  for (guint i = 0; i < self->lines->columns.n_slots; i++)
    if (self->lines->columns.slots[i].kind == GB_HEADING_LINK)
      return TRUE;
  return FALSE;
}

static void
activate (GbGridHeader *self, const GbRow *row, guint64 index)
{
  if (row != NULL && (!row->expandable || (index == GB_NO_ROW && has_link (self))))
    g_signal_emit_by_name (self->grid, "row-activated");
  else
    step (self, GB_ROWS_TOGGLE, index, GB_PICK_ONLY);
}

static void
press_header (GbGridHeader *self, int n_presses, double x)
{
  guint edge = gb_columns_get_edge_at (&self->lines->columns, x);

  if (n_presses == 2 && edge != GB_NO_SLOT)
    {
      g_hash_table_remove (self->lines->columns.widths, self->lines->columns.slots[edge].id);
      gtk_widget_queue_allocate (self->grid);
    }
}

static void
on_pressed (GbGridHeader *self, int n_presses, double x, double y, GtkGesture *gesture)
{
  GtkEventController *controller = GTK_EVENT_CONTROLLER (gesture);
  GdkModifierType modifiers = gtk_event_controller_get_current_event_state (controller);
  guint button = gtk_gesture_single_get_current_button (GTK_GESTURE_SINGLE (gesture));

  guint64 index;
  GbGridRow *line = gb_grid_lines_find (self->lines, y, &index);
  guint slot = line != NULL ? gb_grid_row_get_slot_at (line, x) : GB_NO_SLOT;
  GbGridCell *cell = line != NULL ? gb_grid_row_get_cell (line, slot) : NULL;

  self->focus = GB_NO_SLOT;
  gtk_widget_grab_focus (self->grid);

  if (button == GDK_BUTTON_SECONDARY)
    {
      if (index != GB_NO_ROW)
        step (self, GB_ROWS_PICK, index,
              gb_row_source_is_selected (self->lines->rows, index) ? GB_PICK_CURSOR : GB_PICK_ONLY);
    }
  else if (button != GDK_BUTTON_PRIMARY || (cell != NULL && slot == self->lines->columns.bar))
    return;
  else if (line == self->lines->header)
    press_header (self, n_presses, x);
  else if (index == GB_NO_ROW)
    step (self, GB_ROWS_SELECT_NONE, 0, GB_PICK_ONLY);
  else if (cell != NULL
           && gb_grid_cell_has_expander_at (cell, x - self->lines->columns.slots[slot].x))
    step (self, GB_ROWS_TOGGLE, index, GB_PICK_ONLY);
  else if (modifiers & (GDK_SHIFT_MASK | GDK_CONTROL_MASK))
    step (self, GB_ROWS_PICK, index, modifiers & GDK_SHIFT_MASK ? GB_PICK_EXTEND : GB_PICK_INVERT);
  else if (cell != NULL && self->lines->columns.slots[slot].kind == GB_HEADING_LINK
           && *gb_grid_cell_get_text (cell) != '\0')
    {
      step (self, GB_ROWS_PICK, index, GB_PICK_ONLY);
      g_signal_emit_by_name (self->grid, "row-activated");
    }
  else if (n_presses == 2)
    activate (self, gb_row_source_get_row (self->lines->rows, index), index);
  else
    step (self, GB_ROWS_PICK, index, GB_PICK_ONLY);
}

/* A menu opened on the press would take the release from the gesture. */
static void
on_released (GbGridHeader *self, int n_presses, double x, double y, GtkGestureSingle *gesture)
{
  guint64 index;

  if (gtk_gesture_single_get_current_button (gesture) != GDK_BUTTON_SECONDARY)
    return;
  if (gb_grid_lines_find (self->lines, y, &index) == self->lines->header)
    g_signal_emit_by_name (self->grid, "header-menu",
                           gb_columns_get_slot_at (&self->lines->columns, x), x, y);
  else
    g_signal_emit_by_name (self->grid, "row-menu", index, x, y);
}

/* How many rows @key moves the cursor by. */
static gint64
get_distance (GbGridHeader *self, guint key)
{
  switch (key)
    {
    case GDK_KEY_Up:
      return -1;
    case GDK_KEY_Down:
      return 1;
    case GDK_KEY_Page_Up:
      return -(gint64) self->lines->n_lines;
    case GDK_KEY_Page_Down:
      return self->lines->n_lines;
    case GDK_KEY_Home:
      return -FAR_AWAY;
    case GDK_KEY_End:
      return FAR_AWAY;
    default:
      return 0;
    }
}

static void
open_menu_at_cursor (GbGridHeader *self, guint64 cursor)
{
  gboolean shown = cursor >= self->lines->top && cursor - self->lines->top < self->lines->n_lines;
  const GbRow *row = gb_row_source_get_row (self->lines->rows, cursor);
  double x = row != NULL && row->column < self->lines->columns.n_keys
                 ? self->lines->columns.slots[row->column].x
                 : 0;
  double line = shown ? (double) (cursor - self->lines->top + 1) : 0;

  g_signal_emit_by_name (self->grid, "row-menu", cursor, MAX (x, 0) + 2 * GB_ARROW_WIDTH,
                         self->lines->header_height + line * self->lines->line_height);
}

static gboolean
on_key (GbGridHeader *self, guint key, guint code, GdkModifierType state)
{
  GdkModifierType modifiers = state & gtk_accelerator_get_default_mod_mask ();
  const GbVisibleRows *sight = gb_row_source_get_visible (self->lines->rows);
  gboolean control = modifiers == GDK_CONTROL_MASK;
  gboolean shift = modifiers == GDK_SHIFT_MASK;
  gint64 distance = get_distance (self, key);
  GbPick how = shift                            ? GB_PICK_EXTEND
               : control && ABS (distance) == 1 ? GB_PICK_CURSOR
                                                : GB_PICK_ONLY;

  if (gb_grid_header_handle_key (self, key, modifiers))
    return TRUE;
  if (sight == NULL || self->focus != GB_NO_SLOT || (modifiers != 0 && !control && !shift))
    return FALSE;

  if (distance != 0 && !(control && (key == GDK_KEY_Page_Up || key == GDK_KEY_Page_Down)))
    gb_row_source_step (self->lines->rows,
                        &(GbRowStep){ .kind = GB_ROWS_MOVE, .distance = distance, .how = how });
  else if (key == GDK_KEY_Right || key == GDK_KEY_Left)
    step (self, key == GDK_KEY_Right ? GB_ROWS_DESCEND : GB_ROWS_ASCEND, 0, how);
  else if (key == GDK_KEY_space && control)
    step (self, GB_ROWS_PICK, sight->cursor, GB_PICK_INVERT);
  else if (key == GDK_KEY_Return || key == GDK_KEY_KP_Enter || key == GDK_KEY_space)
    activate (self, sight->cursor_row != NULL ? sight->cursor_row->rows : NULL, GB_NO_ROW);
  else if (gdk_keyval_to_lower (key) == GDK_KEY_a && control)
    step (self, GB_ROWS_SELECT_ALL, 0, how);
  else if (key == GDK_KEY_Escape && !gtk_bitset_is_empty (sight->selection))
    step (self, GB_ROWS_SELECT_NONE, 0, how);
  else if (key == GDK_KEY_Menu || (key == GDK_KEY_F10 && shift))
    open_menu_at_cursor (self, sight->cursor);
  else
    return FALSE;
  return TRUE;
}

static char *
explain_column (const GbSlot *slot)
{
  return g_strjoin ("\n", slot->title, slot->help, NULL);
}

static char *
explain_cell (GbGridHeader *self, GbGridCell *cell, guint slot, guint64 index)
{
  static const char *const types[][2] = {
    { "AIFI", N_ ("Allocated inside the range and freed inside it: no lasting impact") },
    { "AIFO", N_ ("Allocated inside the range and freed later or never: memory grew") },
    { "AOFI", N_ ("Allocated before the range and freed inside it: memory shrank") },
    { "AOFO", N_ ("Allocated before the range and freed later or never: held throughout") },
  };
  const GbPage *page = gb_row_source_get_visible (self->lines->rows)->page;
  const GbRow *row = gb_row_source_get_row (self->lines->rows, index);
  const GbSlot *column = &self->lines->columns.slots[slot];
  const char *text = gb_grid_cell_get_text (cell);
  guint datum = slot - self->lines->columns.first_datum;

  for (guint i = 0; i < G_N_ELEMENTS (types) && g_str_equal (column->id, "type"); i++)
    if (g_str_equal (text, types[i][0]))
      return g_strdup (_ (types[i][1]));

  if (slot >= self->lines->columns.first_datum && datum < page->n_cells && text[0] != '\0'
      && column->field.column != NULL && gb_field_get_type (&column->field) == GB_TYPE_BYTES)
    {
      const GbCell *value = row != NULL ? &row->cells[datum] : &page->totals[datum];

      if (value->share == 0 || row == NULL)
        return g_strdup_printf (_ ("%s bytes"), value->plain);
      return g_strdup_printf (_ ("%s bytes, %.1f%% of the total"), value->plain,
                              100 * value->share);
    }
  if (row != NULL && slot == row->column && slot < self->lines->columns.n_keys
      && g_strcmp0 (row->label, text) != 0)
    return g_strdup (row->label);
  return gb_grid_cell_is_cut_off (cell) || gb_slot_is_number (column) ? g_strdup (text) : NULL;
}

static gboolean
on_query_tooltip (GbGridHeader *self, int x, int y, gboolean by_keyboard, GtkTooltip *tooltip)
{
  g_autofree char *text = NULL, *tip = NULL;
  graphene_rect_t bounds;
  guint64 index;
  GbGridRow *line = gb_grid_lines_find (self->lines, y, &index);
  guint slot = line != NULL ? gb_grid_row_get_slot_at (line, x) : GB_NO_SLOT;
  GbGridCell *cell = line != NULL ? gb_grid_row_get_cell (line, slot) : NULL;

  if (by_keyboard || cell == NULL || self->drag != GB_DRAG_NONE
      || gb_row_source_get_visible (self->lines->rows) == NULL
      || !gtk_widget_compute_bounds (GTK_WIDGET (cell), self->grid, &bounds))
    return FALSE;

  text = line == self->lines->header || slot == self->lines->columns.bar
             ? explain_column (&self->lines->columns.slots[slot])
             : explain_cell (self, cell, slot, index);
  if (text == NULL || *text == '\0')
    return FALSE;
  gtk_tooltip_set_text (tooltip, tip = gb_widget_dup_tip (text));
  gtk_tooltip_set_tip_area (tooltip,
                            &(GdkRectangle){ (int) bounds.origin.x, (int) bounds.origin.y,
                                             (int) bounds.size.width, (int) bounds.size.height });
  return TRUE;
}

void
gb_grid_input_install (GbGridHeader *self)
{
  GtkGesture *click = gtk_gesture_click_new ();
  GtkEventController *keys = gtk_event_controller_key_new ();

  gtk_gesture_single_set_button (GTK_GESTURE_SINGLE (click), 0);
  g_signal_connect_swapped (click, "pressed", G_CALLBACK (on_pressed), self);
  g_signal_connect_swapped (click, "released", G_CALLBACK (on_released), self);
  g_signal_connect_swapped (keys, "key-pressed", G_CALLBACK (on_key), self);
  g_signal_connect_swapped (self->grid, "query-tooltip", G_CALLBACK (on_query_tooltip), self);
  gtk_widget_add_controller (self->grid, GTK_EVENT_CONTROLLER (click));
  gtk_widget_add_controller (self->grid, keys);
  gtk_widget_set_has_tooltip (self->grid, TRUE);
}
