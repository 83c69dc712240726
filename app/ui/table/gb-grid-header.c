/* gb-grid-header.c: moving, resizing and sorting a table's columns.
 *
 * Nothing changes until a header is dropped, and then only by asking the table's owner.
 */
#include "ui/table/gb-grid-header.h"

#include <math.h>

#define DRAG_THRESHOLD 6
#define RESIZE_STEP 24
#define MAX_COLUMN_WIDTH 4000

static void
move_column (GbGridHeader *self, guint from, guint to)
{
  g_autoptr (GPtrArray) order = NULL;

  if (from == to || MAX (from, to) >= self->lines->columns.n_slots)
    return;
  order = gb_columns_move (&self->lines->columns, from, to, NULL);
  if (order != NULL && self->focus == from)
    self->focus = to;
  g_signal_emit_by_name (self->grid, "move-requested", from, to);
}

static void
resize (GbGridHeader *self, guint slot, int width)
{
  if (self->lines->columns.slots[slot].id != NULL)
    g_hash_table_insert (self->lines->columns.widths,
                         g_strdup (self->lines->columns.slots[slot].id),
                         GINT_TO_POINTER (CLAMP (width, GB_MIN_COLUMN_WIDTH, MAX_COLUMN_WIDTH)));
  gtk_widget_queue_allocate (self->grid);
}

static void
on_motion (GbGridHeader *self, double x, double y)
{
  const char *cursor = NULL;

  if (self->drag != GB_DRAG_NONE)
    return;
  if (self->lines->columns.bar != GB_NO_SLOT
      && gb_columns_get_slot_at (&self->lines->columns, x) == self->lines->columns.bar)
    cursor = "grab";
  else if (y < self->lines->header_height
           && gb_columns_get_edge_at (&self->lines->columns, x) != GB_NO_SLOT)
    cursor = "col-resize";
  gtk_widget_set_cursor_from_name (self->grid, cursor);
}

static void
on_drag_begin (GbGridHeader *self, double x, double y, GtkGesture *gesture)
{
  guint edge = y < self->lines->header_height ? gb_columns_get_edge_at (&self->lines->columns, x)
                                              : GB_NO_SLOT;
  guint slot = edge != GB_NO_SLOT ? edge : gb_columns_get_slot_at (&self->lines->columns, x);

  /* The bar can be taken anywhere along its length. */
  if (slot == GB_NO_SLOT || (self->lines->columns.bar == GB_NO_SLOT && edge == GB_NO_SLOT)
      || (y >= self->lines->header_height && slot != self->lines->columns.bar))
    {
      gtk_gesture_set_state (gesture, GTK_EVENT_SEQUENCE_DENIED);
      return;
    }
  self->drag = edge != GB_NO_SLOT ? GB_DRAG_RESIZE : GB_DRAG_PRESSED;
  self->drag_slot = slot;
  self->drag_width = self->lines->columns.slots[slot].width;
}

static void
on_drag_update (GbGridHeader *self, double dx, double dy, GtkGestureDrag *gesture)
{
  double start;

  gtk_gesture_drag_get_start_point (gesture, &start, NULL);
  self->drag_x = start + dx;
  if (self->drag == GB_DRAG_RESIZE && fabs (dx) >= 1)
    resize (self, self->drag_slot, self->drag_width + (int) round (dx));
  else if (self->drag == GB_DRAG_PRESSED && fabs (dx) >= DRAG_THRESHOLD)
    {
      self->drag = GB_DRAG_MOVE;
      gtk_widget_set_cursor_from_name (self->grid, "grabbing");
    }
  gtk_widget_queue_draw (self->grid);
}

static void
stop_drag (GbGridHeader *self)
{
  self->drag = GB_DRAG_NONE;
  gtk_widget_set_cursor (self->grid, NULL);
  gtk_widget_queue_draw (self->grid);
}

static void
on_drag_end (GbGridHeader *self, double dx, double dy, GtkGestureDrag *gesture)
{
  GbDragKind drag;

  on_drag_update (self, dx, dy, gesture);
  drag = self->drag;
  stop_drag (self);
  if (drag == GB_DRAG_PRESSED)
    g_signal_emit_by_name (self->grid, "sort-requested", self->drag_slot);
  else if (drag == GB_DRAG_MOVE)
    move_column (self, self->drag_slot,
                 gb_columns_get_drop_at (&self->lines->columns, self->drag_slot, self->drag_x));
}

/* What dropping at @to would do, in words. */
static char *
describe_drop (GbGridHeader *self, guint to, gboolean *allowed)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GPtrArray) order =
      gb_columns_move (&self->lines->columns, self->drag_slot, to, &error);
  g_autoptr (GString) keys = g_string_new (NULL);

  if (!(*allowed = order != NULL))
    return g_strdup (error->message);
  if (MIN (self->drag_slot, to) > self->lines->columns.bar || self->drag_slot == to)
    return g_strdup (self->lines->columns.slots[self->drag_slot].title);
  for (GbSlot **slot = (GbSlot **) order->pdata; (*slot)->id != NULL; slot++)
    if ((*slot)->field.column != NULL)
      g_string_append_printf (keys, "%s%s", keys->len > 0 ? " › " : "", (*slot)->title);
  return keys->len > 0 ? g_strdup_printf (_ ("Group by %s"), keys->str)
                       : g_strdup (_ ("No grouping"));
}

void
gb_grid_header_snapshot_drag (GbGridHeader *self, GtkSnapshot *snapshot)
{
  static const GdkRGBA accepted = { 0.11f, 0.44f, 0.85f, 1 };
  static const GdkRGBA refused = { 0.75f, 0.11f, 0.16f, 1 };
  static const GdkRGBA lifted = { 0.5f, 0.5f, 0.5f, 0.2f };
  static const GdkRGBA white = { 1, 1, 1, 1 };
  GtkWidget *widget = self->grid;
  g_autoptr (PangoLayout) layout = NULL;
  g_autofree char *words = NULL;
  int height = gtk_widget_get_height (widget);
  int text_width, text_height, x;
  const GbSlot *from, *target;
  GskRoundedRect badge;
  gboolean allowed;
  guint to;

  if (self->drag != GB_DRAG_MOVE)
    return;
  to = gb_columns_get_drop_at (&self->lines->columns, self->drag_slot, self->drag_x);
  from = &self->lines->columns.slots[self->drag_slot];
  target = &self->lines->columns.slots[to];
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
  gtk_snapshot_translate (snapshot, &GRAPHENE_POINT_INIT (x, self->lines->header_height + 9));
  gsk_rounded_rect_init_from_rect (
      &badge, &GRAPHENE_RECT_INIT (-10, -5, text_width + 20, text_height + 10), 6);
  gtk_snapshot_push_rounded_clip (snapshot, &badge);
  gtk_snapshot_append_color (snapshot, allowed ? &accepted : &refused, &badge.bounds);
  gtk_snapshot_pop (snapshot);
  gtk_snapshot_append_layout (snapshot, layout, &white);
}

void
gb_grid_header_focus (GbGridHeader *self, guint slot)
{
  GtkAdjustment *across = gtk_scrollable_get_hadjustment (GTK_SCROLLABLE (self->grid));

  self->focus = slot;
  if (slot != GB_NO_SLOT && (self->lines->columns.frozen == 0 || slot > self->lines->columns.bar))
    {
      double left = gtk_adjustment_get_value (across) + self->lines->columns.slots[slot].x;

      gtk_adjustment_clamp_page (across, left - self->lines->columns.frozen,
                                 left + self->lines->columns.slots[slot].width);
    }
  gtk_widget_grab_focus (self->grid);
}

gboolean
gb_grid_header_handle_key (GbGridHeader *self, guint key, GdkModifierType modifiers)
{
  guint slot = self->focus;
  int way = key == GDK_KEY_Left ? -1 : key == GDK_KEY_Right;
  guint next = slot + way;

  if (key == GDK_KEY_Escape && self->drag != GB_DRAG_NONE)
    {
      stop_drag (self);
      return TRUE;
    }
  if (slot >= self->lines->columns.n_slots)
    return FALSE;

  if (way != 0 && modifiers == GDK_CONTROL_MASK)
    move_column (self, slot, next);
  else if (way != 0 && modifiers == GDK_SHIFT_MASK)
    resize (self, slot, self->lines->columns.slots[slot].width + way * RESIZE_STEP);
  else if (way != 0 && modifiers == 0)
    gb_grid_header_focus (self, next < self->lines->columns.n_slots ? next : slot);
  else if (key == GDK_KEY_Return || key == GDK_KEY_KP_Enter || key == GDK_KEY_space)
    g_signal_emit_by_name (self->grid, "sort-requested", slot);
  else if (key == GDK_KEY_Down || key == GDK_KEY_Escape)
    gb_grid_header_focus (self, GB_NO_SLOT);
  else if (key == GDK_KEY_Menu || (key == GDK_KEY_F10 && modifiers == GDK_SHIFT_MASK))
    g_signal_emit_by_name (self->grid, "header-menu", slot,
                           (double) self->lines->columns.slots[slot].x,
                           (double) self->lines->header_height);
  else
    return FALSE;
  return TRUE;
}

void
gb_grid_header_init (GbGridHeader *self, GtkWidget *grid, GbGridLines *lines)
{
  GtkGesture *drag = gtk_gesture_drag_new ();
  GtkEventController *motion = gtk_event_controller_motion_new ();

  *self = (GbGridHeader){ grid, lines, GB_NO_SLOT };
  g_signal_connect_swapped (drag, "drag-begin", G_CALLBACK (on_drag_begin), self);
  g_signal_connect_swapped (drag, "drag-update", G_CALLBACK (on_drag_update), self);
  g_signal_connect_swapped (drag, "drag-end", G_CALLBACK (on_drag_end), self);
  g_signal_connect_swapped (drag, "cancel", G_CALLBACK (stop_drag), self);
  g_signal_connect_swapped (motion, "motion", G_CALLBACK (on_motion), self);
  gtk_widget_add_controller (self->grid, GTK_EVENT_CONTROLLER (drag));
  gtk_widget_add_controller (self->grid, motion);
}
