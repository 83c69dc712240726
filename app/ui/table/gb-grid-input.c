/* gb-grid-input.c: clicks, keys and tooltips on the summary table's rows. */
#include "ui/table/gb-grid-private.h"

#define FAR_AWAY ((gint64) 1 << 40) /* rows: past either end of any table */

static void
step (GbGrid *self, GbRowStepKind kind, guint64 row, GbPick how)
{
  gb_row_loader_step (self->feed, &(GbRowStep){ .kind = kind, .row = row, .how = how });
}

static void
activate (GbGrid *self, const GbRow *row, guint64 index)
{
  if (row != NULL && !row->expandable)
    g_signal_emit_by_name (self, "row-activated");
  else
    step (self, GB_ROWS_TOGGLE, index, GB_PICK_ONLY);
}

static void
press_header (GbGrid *self, int n_presses, double x)
{
  guint edge = gb_columns_get_edge_at (&self->columns, x);

  if (n_presses == 2 && edge != GB_NO_SLOT)
    {
      g_hash_table_remove (self->columns.widths, self->columns.slots[edge].id);
      gtk_widget_queue_allocate (GTK_WIDGET (self));
    }
}

static void
on_pressed (GbGrid *self, int n_presses, double x, double y, GtkGesture *gesture)
{
  GtkEventController *controller = GTK_EVENT_CONTROLLER (gesture);
  GdkModifierType modifiers = gtk_event_controller_get_current_event_state (controller);
  guint button = gtk_gesture_single_get_current_button (GTK_GESTURE_SINGLE (gesture));
  guint slot = gb_columns_get_slot_at (&self->columns, x);
  guint64 index;
  GbGridRow *line = gb_grid_get_line_at (self, y, &index);
  GbGridCell *cell = line != NULL ? gb_grid_row_get_cell (line, slot) : NULL;

  self->header_focus = GB_NO_SLOT;
  gtk_widget_grab_focus (GTK_WIDGET (self));

  if (button == GDK_BUTTON_SECONDARY)
    {
      if (index != GB_NO_ROW)
        step (self, GB_ROWS_PICK, index,
              gb_row_loader_is_selected (self->feed, index) ? GB_PICK_CURSOR : GB_PICK_ONLY);
    }
  else if (button != GDK_BUTTON_PRIMARY || slot == self->columns.bar)
    return;
  else if (line == self->header)
    press_header (self, n_presses, x);
  else if (index == GB_NO_ROW)
    step (self, GB_ROWS_SELECT_NONE, 0, GB_PICK_ONLY);
  else if (cell != NULL && gb_grid_cell_has_expander_at (cell, x - self->columns.slots[slot].x))
    step (self, GB_ROWS_TOGGLE, index, GB_PICK_ONLY);
  else if (modifiers & (GDK_SHIFT_MASK | GDK_CONTROL_MASK))
    step (self, GB_ROWS_PICK, index, modifiers & GDK_SHIFT_MASK ? GB_PICK_EXTEND : GB_PICK_INVERT);
  else if (n_presses == 2)
    activate (self, gb_row_loader_get_row (self->feed, index), index);
  else
    step (self, GB_ROWS_PICK, index, GB_PICK_ONLY);
}

/* A menu opened on the press would take the release from the gesture. */
static void
on_released (GbGrid *self, int n_presses, double x, double y, GtkGestureSingle *gesture)
{
  guint64 index;

  if (gtk_gesture_single_get_current_button (gesture) != GDK_BUTTON_SECONDARY)
    return;
  if (gb_grid_get_line_at (self, y, &index) == self->header)
    g_signal_emit_by_name (self, "header-menu", gb_columns_get_slot_at (&self->columns, x), x, y);
  else
    g_signal_emit_by_name (self, "row-menu", index, x, y);
}

/* How many rows @key moves the cursor by. */
static gint64
get_distance (GbGrid *self, guint key)
{
  switch (key)
    {
    case GDK_KEY_Up:
      return -1;
    case GDK_KEY_Down:
      return 1;
    case GDK_KEY_Page_Up:
      return -(gint64) self->n_lines;
    case GDK_KEY_Page_Down:
      return self->n_lines;
    case GDK_KEY_Home:
      return -FAR_AWAY;
    case GDK_KEY_End:
      return FAR_AWAY;
    default:
      return 0;
    }
}

static void
open_menu_at_cursor (GbGrid *self, guint64 cursor)
{
  gboolean shown = cursor >= self->top && cursor - self->top < self->n_lines;
  const GbRow *row = gb_row_loader_get_row (self->feed, cursor);
  double x =
      row != NULL && row->column < self->columns.bar ? self->columns.slots[row->column].x : 0;
  double line = shown ? (double) (cursor - self->top + 1) : 0;

  g_signal_emit_by_name (self, "row-menu", cursor, MAX (x, 0) + 2 * GB_ARROW_WIDTH,
                         self->header_height + line * self->line_height);
}

static gboolean
on_key (GbGrid *self, guint key, guint code, GdkModifierType state)
{
  GdkModifierType modifiers = state & gtk_accelerator_get_default_mod_mask ();
  const GbVisibleRows *sight = gb_row_loader_get_visible (self->feed);
  gboolean control = modifiers == GDK_CONTROL_MASK;
  gboolean shift = modifiers == GDK_SHIFT_MASK;
  gint64 distance = get_distance (self, key);
  GbPick how = shift                            ? GB_PICK_EXTEND
               : control && ABS (distance) == 1 ? GB_PICK_CURSOR
                                                : GB_PICK_ONLY;

  if (gb_grid_handle_header_key (self, key, modifiers))
    return TRUE;
  if (sight == NULL || self->header_focus != GB_NO_SLOT || (modifiers != 0 && !control && !shift))
    return FALSE;

  if (distance != 0 && !(control && (key == GDK_KEY_Page_Up || key == GDK_KEY_Page_Down)))
    gb_row_loader_step (self->feed,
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
  if (slot->id == NULL)
    return g_strdup (_ ("Rows are grouped by the columns left of the gold bar. "
                        "Drag a header across it, or drag the bar itself."));
  if (slot->field.column == NULL || slot->field.column->help == NULL)
    return g_strdup (slot->title);
  return g_strdup_printf ("%s\n%s", slot->title, _ (slot->field.column->help));
}

static char *
explain_cell (GbGrid *self, GbGridCell *cell, guint slot, guint64 index)
{
  static const char *const types[][2] = {
    { "AIFI", N_ ("Allocated inside the range and freed inside it: no lasting impact") },
    { "AIFO", N_ ("Allocated inside the range and freed later or never: memory grew") },
    { "AOFI", N_ ("Allocated before the range and freed inside it: memory shrank") },
    { "AOFO", N_ ("Allocated before the range and freed later or never: held throughout") },
  };
  const GbPage *page = gb_row_loader_get_visible (self->feed)->page;
  const GbRow *row = gb_row_loader_get_row (self->feed, index);
  const GbSlot *column = &self->columns.slots[slot];
  const char *text = gb_grid_cell_get_text (cell);
  guint datum = slot - self->columns.bar - 1;

  for (guint i = 0; i < G_N_ELEMENTS (types) && g_str_equal (column->id, "type"); i++)
    if (g_str_equal (text, types[i][0]))
      return g_strdup (_ (types[i][1]));

  if (slot > self->columns.bar && datum < page->n_cells && text[0] != '\0'
      && column->field.column != NULL && gb_field_get_type (&column->field) == GB_TYPE_BYTES)
    {
      const GbCell *value = row != NULL ? &row->cells[datum] : &page->totals[datum];

      if (value->share == 0 || row == NULL)
        return g_strdup_printf (_ ("%s bytes"), value->plain);
      return g_strdup_printf (_ ("%s bytes, %.1f%% of the total"), value->plain,
                              100 * value->share);
    }
  return gb_grid_cell_is_cut_off (cell) ? g_strdup (text) : NULL;
}

static gboolean
on_query_tooltip (GbGrid *self, int x, int y, gboolean by_keyboard, GtkTooltip *tooltip)
{
  guint slot = gb_columns_get_slot_at (&self->columns, x);
  g_autofree char *text = NULL;
  graphene_rect_t bounds;
  guint64 index;
  GbGridRow *line = gb_grid_get_line_at (self, y, &index);
  GbGridCell *cell = line != NULL ? gb_grid_row_get_cell (line, slot) : NULL;

  if (by_keyboard || cell == NULL || self->drag != GB_DRAG_NONE
      || gb_row_loader_get_visible (self->feed) == NULL
      || !gtk_widget_compute_bounds (GTK_WIDGET (cell), GTK_WIDGET (self), &bounds))
    return FALSE;

  text = line == self->header || slot == self->columns.bar
             ? explain_column (&self->columns.slots[slot])
             : explain_cell (self, cell, slot, index);
  gtk_tooltip_set_text (tooltip, text);
  gtk_tooltip_set_tip_area (tooltip,
                            &(GdkRectangle){ (int) bounds.origin.x, (int) bounds.origin.y,
                                             (int) bounds.size.width, (int) bounds.size.height });
  return text != NULL;
}

void
gb_grid_init_input (GbGrid *self)
{
  GtkGesture *click = gtk_gesture_click_new ();
  GtkEventController *keys = gtk_event_controller_key_new ();

  gtk_gesture_single_set_button (GTK_GESTURE_SINGLE (click), 0);
  g_signal_connect_swapped (click, "pressed", G_CALLBACK (on_pressed), self);
  g_signal_connect_swapped (click, "released", G_CALLBACK (on_released), self);
  g_signal_connect_swapped (keys, "key-pressed", G_CALLBACK (on_key), self);
  g_signal_connect (self, "query-tooltip", G_CALLBACK (on_query_tooltip), NULL);
  gtk_widget_add_controller (GTK_WIDGET (self), GTK_EVENT_CONTROLLER (click));
  gtk_widget_add_controller (GTK_WIDGET (self), keys);
  gtk_widget_set_has_tooltip (GTK_WIDGET (self), TRUE);
}
