/* gb-grid-header.c: moving, resizing and sorting the summary table's columns.
 *
 * Nothing changes until a header is dropped, and then only by asking the table's owner.
 */
#include "ui/table/gb-grid-private.h"

#include <math.h>

#define DRAG_THRESHOLD 6
#define RESIZE_STEP 24
#define MAX_COLUMN_WIDTH 4000

static const GbView *
get_view (GbGrid *self)
{
  const GbVisibleRows *sight = gb_row_loader_get_visible (self->feed);

  return sight != NULL ? sight->question->view : NULL;
}

void
gb_grid_move_column (GbGrid *self, guint from, guint to)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GbView) view = NULL;

  if (get_view (self) == NULL || from == to || MAX (from, to) >= self->columns.n_slots)
    return;
  view = gb_columns_move (&self->columns, get_view (self), from, to, &error);
  if (view == NULL)
    {
      g_signal_emit_by_name (self, "message", error->message);
      return;
    }
  if (self->header_focus == from)
    self->header_focus = to;
  g_signal_emit_by_name (self, "view-requested", view);
}

static void
sort_by (GbGrid *self, guint slot)
{
  const GbSlot *column = &self->columns.slots[slot];
  g_autoptr (GbView) view = NULL;
  gboolean descending;
  int direction;
  GbType type;

  if (get_view (self) == NULL || column->field.column == NULL)
    return;
  direction = gb_grid_get_sort_direction (self, slot);
  type = gb_field_get_type (&column->field);
  descending = direction != 0 ? direction > 0 : type == GB_TYPE_BYTES || type == GB_TYPE_COUNT;

  view = gb_view_copy (get_view (self));
  g_free (view->sort);
  view->sort = g_strconcat (descending ? "-" : "", column->id, NULL);
  g_signal_emit_by_name (self, "view-requested", view);
}

static void
resize (GbGrid *self, guint slot, int width)
{
  if (self->columns.slots[slot].id != NULL)
    g_hash_table_insert (self->columns.widths, g_strdup (self->columns.slots[slot].id),
                         GINT_TO_POINTER (CLAMP (width, GB_MIN_COLUMN_WIDTH, MAX_COLUMN_WIDTH)));
  gtk_widget_queue_allocate (GTK_WIDGET (self));
}

static void
on_motion (GbGrid *self, double x, double y)
{
  const char *cursor = NULL;

  if (self->drag != GB_DRAG_NONE)
    return;
  if (gb_columns_get_slot_at (&self->columns, x) == self->columns.bar)
    cursor = "grab";
  else if (y < self->header_height && gb_columns_get_edge_at (&self->columns, x) != GB_NO_SLOT)
    cursor = "col-resize";
  gtk_widget_set_cursor_from_name (GTK_WIDGET (self), cursor);
}

static void
on_drag_begin (GbGrid *self, double x, double y, GtkGesture *gesture)
{
  guint edge = y < self->header_height ? gb_columns_get_edge_at (&self->columns, x) : GB_NO_SLOT;
  guint slot = edge != GB_NO_SLOT ? edge : gb_columns_get_slot_at (&self->columns, x);

  /* The bar can be taken anywhere along its length. */
  if (slot == GB_NO_SLOT || (y >= self->header_height && slot != self->columns.bar))
    {
      gtk_gesture_set_state (gesture, GTK_EVENT_SEQUENCE_DENIED);
      return;
    }
  self->drag = edge != GB_NO_SLOT ? GB_DRAG_RESIZE : GB_DRAG_PRESSED;
  self->drag_slot = slot;
  self->drag_width = self->columns.slots[slot].width;
}

static void
on_drag_update (GbGrid *self, double dx, double dy, GtkGestureDrag *gesture)
{
  double start;

  gtk_gesture_drag_get_start_point (gesture, &start, NULL);
  self->drag_x = start + dx;
  if (self->drag == GB_DRAG_RESIZE && fabs (dx) >= 1)
    resize (self, self->drag_slot, self->drag_width + (int) round (dx));
  else if (self->drag == GB_DRAG_PRESSED && fabs (dx) >= DRAG_THRESHOLD)
    {
      self->drag = GB_DRAG_MOVE;
      gtk_widget_set_cursor_from_name (GTK_WIDGET (self), "grabbing");
    }
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static void
stop_drag (GbGrid *self)
{
  self->drag = GB_DRAG_NONE;
  gtk_widget_set_cursor (GTK_WIDGET (self), NULL);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static void
on_drag_end (GbGrid *self, double dx, double dy, GtkGestureDrag *gesture)
{
  GbDragKind drag;

  on_drag_update (self, dx, dy, gesture);
  drag = self->drag;
  stop_drag (self);
  if (drag == GB_DRAG_PRESSED)
    sort_by (self, self->drag_slot);
  else if (drag == GB_DRAG_MOVE)
    gb_grid_move_column (self, self->drag_slot,
                         gb_columns_get_drop_at (&self->columns, self->drag_slot, self->drag_x));
}

/* What dropping at @to would do, in words. */
static char *
describe_drop (GbGrid *self, guint to, gboolean *allowed)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GbView) view =
      gb_columns_move (&self->columns, get_view (self), self->drag_slot, to, &error);
  g_autoptr (GString) keys = g_string_new (NULL);

  *allowed = view != NULL;
  if (view == NULL)
    return g_strdup (error->message);
  if (g_strv_equal ((const char *const *) view->group,
                    (const char *const *) get_view (self)->group))
    return g_strdup (self->columns.slots[self->drag_slot].title);
  if (view->group[0] == NULL)
    return g_strdup (_ ("No grouping"));

  for (guint i = 0; view->group[i] != NULL; i++)
    for (guint slot = 0; slot < self->columns.n_slots; slot++)
      if (g_strcmp0 (self->columns.slots[slot].id, view->group[i]) == 0)
        {
          g_string_append_printf (keys, "%s%s", i > 0 ? " › " : "",
                                  self->columns.slots[slot].title);
          break;
        }
  return g_strdup_printf (_ ("Group by %s"), keys->str);
}

void
gb_grid_snapshot_drag (GbGrid *self, GtkSnapshot *snapshot)
{
  static const GdkRGBA accepted = { 0.11f, 0.44f, 0.85f, 1 };
  static const GdkRGBA refused = { 0.75f, 0.11f, 0.16f, 1 };
  static const GdkRGBA lifted = { 0.5f, 0.5f, 0.5f, 0.2f };
  static const GdkRGBA white = { 1, 1, 1, 1 };
  GtkWidget *widget = GTK_WIDGET (self);
  g_autoptr (PangoLayout) layout = NULL;
  g_autofree char *words = NULL;
  int height = gtk_widget_get_height (widget);
  int text_width, text_height, x;
  const GbSlot *from, *target;
  GskRoundedRect badge;
  gboolean allowed;
  guint to;

  if (self->drag != GB_DRAG_MOVE || get_view (self) == NULL)
    return;
  to = gb_columns_get_drop_at (&self->columns, self->drag_slot, self->drag_x);
  from = &self->columns.slots[self->drag_slot];
  target = &self->columns.slots[to];
  words = describe_drop (self, to, &allowed);

  gtk_snapshot_append_color (snapshot, &lifted,
                             &GRAPHENE_RECT_INIT (from->x, 0, from->width, height));
  x = MAX (target->x + (to > self->drag_slot ? target->width : 0) - 2, 0);
  if (to != self->drag_slot)
    gtk_snapshot_append_color (snapshot, allowed ? &accepted : &refused,
                               &GRAPHENE_RECT_INIT (x, 0, 3, height));

  layout = gtk_widget_create_pango_layout (widget, words);
  pango_layout_get_pixel_size (layout, &text_width, &text_height);
  x = (int) self->drag_x - text_width / 2;
  x = MAX (MIN (x, gtk_widget_get_width (widget) - text_width - 14), 14);
  gtk_snapshot_translate (snapshot, &GRAPHENE_POINT_INIT (x, self->header_height + 9));
  gsk_rounded_rect_init_from_rect (
      &badge, &GRAPHENE_RECT_INIT (-10, -5, text_width + 20, text_height + 10), 6);
  gtk_snapshot_push_rounded_clip (snapshot, &badge);
  gtk_snapshot_append_color (snapshot, allowed ? &accepted : &refused, &badge.bounds);
  gtk_snapshot_pop (snapshot);
  gtk_snapshot_append_layout (snapshot, layout, &white);
}

static void
focus_slot (GbGrid *self, guint slot)
{
  GtkAdjustment *across = self->adjustments[GTK_ORIENTATION_HORIZONTAL];

  self->header_focus = slot;
  if (slot != GB_NO_SLOT && (self->columns.frozen == 0 || slot > self->columns.bar))
    {
      double left = gtk_adjustment_get_value (across) + self->columns.slots[slot].x;

      gtk_adjustment_clamp_page (across, left - self->columns.frozen,
                                 left + self->columns.slots[slot].width);
    }
  gtk_widget_grab_focus (GTK_WIDGET (self));
}

void
gb_grid_focus_header (GbGrid *self)
{
  if (self->columns.n_slots > 0)
    focus_slot (self, 0);
}

gboolean
gb_grid_handle_header_key (GbGrid *self, guint key, GdkModifierType modifiers)
{
  guint slot = self->header_focus;
  int way = key == GDK_KEY_Left ? -1 : key == GDK_KEY_Right;
  guint next = slot + way;

  if (key == GDK_KEY_Escape && self->drag != GB_DRAG_NONE)
    {
      stop_drag (self);
      return TRUE;
    }
  if (slot >= self->columns.n_slots)
    return FALSE;

  if (way != 0 && modifiers == GDK_CONTROL_MASK)
    gb_grid_move_column (self, slot, next);
  else if (way != 0 && modifiers == GDK_SHIFT_MASK)
    resize (self, slot, self->columns.slots[slot].width + way * RESIZE_STEP);
  else if (way != 0 && modifiers == 0)
    focus_slot (self, next < self->columns.n_slots ? next : slot);
  else if (key == GDK_KEY_Return || key == GDK_KEY_KP_Enter || key == GDK_KEY_space)
    sort_by (self, slot);
  else if (key == GDK_KEY_Down || key == GDK_KEY_Escape)
    focus_slot (self, GB_NO_SLOT);
  else if (key == GDK_KEY_Menu || (key == GDK_KEY_F10 && modifiers == GDK_SHIFT_MASK))
    g_signal_emit_by_name (self, "header-menu", slot, (double) self->columns.slots[slot].x,
                           (double) self->header_height);
  else
    return FALSE;
  return TRUE;
}

void
gb_grid_init_header (GbGrid *self)
{
  GtkGesture *drag = gtk_gesture_drag_new ();
  GtkEventController *motion = gtk_event_controller_motion_new ();

  g_signal_connect_swapped (drag, "drag-begin", G_CALLBACK (on_drag_begin), self);
  g_signal_connect_swapped (drag, "drag-update", G_CALLBACK (on_drag_update), self);
  g_signal_connect_swapped (drag, "drag-end", G_CALLBACK (on_drag_end), self);
  g_signal_connect_swapped (drag, "cancel", G_CALLBACK (stop_drag), self);
  g_signal_connect_swapped (motion, "motion", G_CALLBACK (on_motion), self);
  gtk_widget_add_controller (GTK_WIDGET (self), GTK_EVENT_CONTROLLER (drag));
  gtk_widget_add_controller (GTK_WIDGET (self), motion);
}
