/* gb-timeline-input.c: the pointer, the wheel and the keys on a timeline.
 *
 * Continuous moves are previewed, and requested once they settle, so each is one step of undo.
 */
#include "draw/gb-axis.h"
#include "ui/graph/gb-graph-private.h"

#include <math.h>

#define SETTLE_MS 250
#define DRAG_THRESHOLD 3
#define EDGE_REACH 4
#define ZOOM_PER_NOTCH 1.3
#define PAN_PER_NOTCH 0.1
#define PIXELS_PER_NOTCH 30

static gint64
get_time (GbTimelineView *self, double x)
{
  return gb_timeline_get_time (self->shown, gb_timeline_view_get_field (self), x);
}

static gint64
pick_time (GbTimelineView *self, double x)
{
  return gb_timeline_pick_time (&self->timeline, gb_timeline_view_get_field (self), x);
}

static gboolean
on_settled (gpointer data)
{
  GbTimelineView *self = data;

  if (self->drag == GB_DRAG_PAN)
    return G_SOURCE_CONTINUE;
  self->settle_source = 0;
  gb_graph_request_range (self->graph, self->shown);
  return G_SOURCE_REMOVE;
}

static void
move (GbTimelineView *self, GbRange start, double factor, gint64 anchor, double shift)
{
  GbRange range =
      gb_axis_move (start, factor, anchor, shift, gb_trace_get_duration (self->question->trace));

  if (gb_range_equal (range, self->shown))
    return;
  gb_timeline_view_preview (self, range);
  g_clear_handle_id (&self->settle_source, g_source_remove);
  self->settle_source = g_timeout_add (SETTLE_MS, on_settled, self);
  g_signal_emit_by_name (self->graph, "range-previewed", range.from, range.to);
}

static GbRange
span_to (GbTimelineView *self, gint64 time)
{
  return (GbRange){ MIN (self->anchor, time), MAX (self->anchor, time) };
}

/* If @x is on an edge of the selection, gives the other one. */
static gboolean
find_opposite_edge (GbTimelineView *self, double x, gint64 *opposite)
{
  GbRect field = gb_timeline_view_get_field (self);
  GbRange span = self->selection;

  if (!self->has_selection || span.from == span.to)
    return FALSE;
  if (fabs (gb_timeline_get_x (self->shown, field, span.to) - x) <= EDGE_REACH)
    *opposite = span.from;
  else if (fabs (gb_timeline_get_x (self->shown, field, span.from) - x) <= EDGE_REACH)
    *opposite = span.to;
  else
    return FALSE;
  return TRUE;
}

static void
on_drag_begin (GtkGesture *gesture, double x, double y, GbTimelineView *self)
{
  guint button = gtk_gesture_single_get_current_button (GTK_GESTURE_SINGLE (gesture));
  GdkModifierType state =
      gtk_event_controller_get_current_event_state (GTK_EVENT_CONTROLLER (gesture));

  gtk_widget_grab_focus (GTK_WIDGET (self->canvas));
  if (self->question == NULL || button > GDK_BUTTON_MIDDLE)
    {
      gtk_gesture_set_state (gesture, GTK_EVENT_SEQUENCE_DENIED);
      return;
    }
  self->drag_range = self->shown;
  if (button == GDK_BUTTON_MIDDLE || (state & GDK_SHIFT_MASK) != 0)
    self->drag = GB_DRAG_PAN;
  else if (!find_opposite_edge (self, x, &self->anchor))
    self->anchor = pick_time (self, x);
}

static void
on_drag_update (GtkGestureDrag *gesture, double dx, double dy, GbTimelineView *self)
{
  GbRange span;
  double x;

  if (self->drag == GB_DRAG_PAN)
    move (self, self->drag_range, 1, self->drag_range.from,
          -dx / gb_timeline_view_get_field (self).width);
  else if (self->drag == GB_DRAG_SELECT || fabs (dx) >= DRAG_THRESHOLD)
    {
      self->drag = GB_DRAG_SELECT;
      gtk_gesture_drag_get_start_point (gesture, &x, NULL);
      span = span_to (self, pick_time (self, x + dx));
      gb_timeline_view_select (self, &span);
    }
}

static void
on_drag_end (GtkGestureDrag *gesture, double dx, double dy, GbTimelineView *self)
{
  gboolean was_selecting = self->drag == GB_DRAG_SELECT;

  self->drag = GB_DRAG_NONE;
  if (was_selecting)
    gb_graph_select (self->graph, &self->selection);
}

static void
request_menu (GbTimelineView *self, double x, double y)
{
  self->pointer_x = -1;
  gtk_widget_queue_draw (GTK_WIDGET (self->canvas));
  gb_graph_translate (self->graph, self->canvas, &x, &y);
  g_signal_emit_by_name (self->graph, "menu-requested", x, y);
}

/* A click within the selected span leaves it, so that a second one can zoom into it. */
static void
on_released (GtkGesture *gesture, int n_presses, double x, double y, GbTimelineView *self)
{
  guint button = gtk_gesture_single_get_current_button (GTK_GESTURE_SINGLE (gesture));
  gint64 time;

  if (self->question == NULL || self->drag != GB_DRAG_NONE)
    return;
  if (button == GDK_BUTTON_SECONDARY)
    request_menu (self, x, y);
  if (button != GDK_BUTTON_PRIMARY)
    return;
  self->anchor = time = pick_time (self, x);
  if (!self->has_selection || time < self->selection.from || time > self->selection.to)
    gb_graph_select (self->graph, &(GbRange){ time, time });
  else if (n_presses == 2)
    gb_graph_zoom_to_selection (self->graph);
}

static void
on_motion (GbTimelineView *self, double x, double y)
{
  gint64 unused;

  self->pointer_x = x;
  self->pointer_y = y;
  gtk_widget_set_cursor_from_name (GTK_WIDGET (self->canvas),
                                   self->drag == GB_DRAG_PAN               ? "grabbing"
                                   : find_opposite_edge (self, x, &unused) ? "col-resize"
                                                                           : NULL);
  gtk_widget_queue_draw (GTK_WIDGET (self->canvas));
}

static void
on_leave (GbTimelineView *self)
{
  self->pointer_x = -1;
  gtk_widget_queue_draw (GTK_WIDGET (self->canvas));
}

static gboolean
on_scroll (GtkEventControllerScroll *controller, double dx, double dy, GbTimelineView *self)
{
  GdkModifierType state =
      gtk_event_controller_get_current_event_state (GTK_EVENT_CONTROLLER (controller));
  double notch = gtk_event_controller_scroll_get_unit (controller) == GDK_SCROLL_UNIT_WHEEL
                     ? 1
                     : PIXELS_PER_NOTCH;

  if (self->question == NULL)
    return GDK_EVENT_PROPAGATE;
  if ((state & GDK_CONTROL_MASK) != 0)
    move (self, self->shown, pow (ZOOM_PER_NOTCH, dy / notch), get_time (self, self->pointer_x), 0);
  else if ((state & GDK_SHIFT_MASK) != 0 || fabs (dx) > fabs (dy))
    move (self, self->shown, 1, self->shown.from, PAN_PER_NOTCH * (dx + dy) / notch);
  else
    return GDK_EVENT_PROPAGATE;
  return GDK_EVENT_STOP;
}

/* Moves the selection's free end by a fiftieth of the range; unless @extend, both ends. */
static void
step_selection (GbTimelineView *self, int direction, gboolean extend)
{
  GbRange shown = self->shown, span = self->selection;
  gint64 step = MAX ((shown.to - shown.from) / 50, 1), time;

  if (!self->has_selection)
    span.from = span.to = direction > 0 ? shown.from : shown.to;
  if (self->anchor != span.to)
    self->anchor = span.from;
  time = CLAMP (self->anchor == span.from ? span.to : span.from, shown.from, shown.to);
  time = direction > 0 ? time + MIN (step, shown.to - time) : MAX (time - step, shown.from);
  if (!extend)
    self->anchor = time;
  span = span_to (self, time);
  gb_graph_select (self->graph, &span);
  self->pointer_x = gb_timeline_get_x (shown, gb_timeline_view_get_field (self), time);
  self->pointer_y = 0;
}

static gboolean
on_key (GbTimelineView *self, guint key, guint code, GdkModifierType state)
{
  int direction = (key == GDK_KEY_Right) - (key == GDK_KEY_Left);
  GbRect area = gb_canvas_get_area (self->canvas);

  if (self->question == NULL || (state & GDK_ALT_MASK) != 0)
    return GDK_EVENT_PROPAGATE;
  if (direction != 0 && (state & (GDK_SHIFT_MASK | GDK_CONTROL_MASK)) != 0)
    step_selection (self, direction, (state & GDK_SHIFT_MASK) != 0);
  else if (direction != 0)
    move (self, self->shown, 1, self->shown.from, direction * PAN_PER_NOTCH);
  else if (key == GDK_KEY_Home || key == GDK_KEY_End)
    move (self, self->shown, 1, self->shown.from, key == GDK_KEY_Home ? -1e19 : 1e19);
  else if (key == GDK_KEY_Return && self->has_selection)
    gb_graph_zoom_to_selection (self->graph);
  else if (key == GDK_KEY_Escape && self->has_selection)
    gb_graph_select (self->graph, NULL);
  else if (gb_graph_is_menu_key (key, state))
    request_menu (self, area.width / 2, area.height / 2);
  else
    return GDK_EVENT_PROPAGATE;
  return GDK_EVENT_STOP;
}

void
gb_timeline_view_add_input (GbTimelineView *self)
{
  static const GbCanvasInput input = {
    .released = G_CALLBACK (on_released),
    .motion = G_CALLBACK (on_motion),
    .leave = G_CALLBACK (on_leave),
    .key = G_CALLBACK (on_key),
    .scroll = G_CALLBACK (on_scroll),
    .axes = GTK_EVENT_CONTROLLER_SCROLL_BOTH_AXES,
  };
  GtkGesture *drag = gtk_gesture_drag_new ();

  gtk_gesture_single_set_button (GTK_GESTURE_SINGLE (drag), 0);
  g_signal_connect (drag, "drag-begin", G_CALLBACK (on_drag_begin), self);
  g_signal_connect (drag, "drag-update", G_CALLBACK (on_drag_update), self);
  g_signal_connect (drag, "drag-end", G_CALLBACK (on_drag_end), self);

  /* Controllers run last added first: the click must end while the drag is still known. */
  gtk_widget_add_controller (GTK_WIDGET (self->canvas), GTK_EVENT_CONTROLLER (drag));
  gb_canvas_add_input (self->canvas, &input);
}
