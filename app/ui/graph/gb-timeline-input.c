/* gb-timeline-input.c: the pointer, the wheel and the keys on a timeline. */
#include "ui/graph/gb-timeline-input.h"

#include "draw/gb-axis.h"

#include <math.h>

#define DRAG_THRESHOLD 3
#define EDGE_REACH 4
#define ZOOM_PER_NOTCH 1.3
#define PAN_PER_NOTCH 0.1
#define PIXELS_PER_NOTCH 30

static GbRect
get_field (GbTimelineInput *self)
{
  return gb_timeline_get_field (gb_canvas_get_area (self->canvas),
                                gb_canvas_get_line_height (self->canvas));
}

static gboolean
has_selection (GbTimelineInput *self)
{
  return gb_tab_model_get_selection (self->tab) != NULL;
}

static GbRange
get_selection (GbTimelineInput *self)
{
  return has_selection (self) ? *gb_tab_model_get_selection (self->tab) : (GbRange){ 0 };
}

static gint64
get_time (GbTimelineInput *self, double x)
{
  return gb_timeline_get_time (gb_tab_model_get_shown (self->tab), get_field (self), x);
}

gint64
gb_timeline_input_pick_time (GbTimelineInput *self, double x)
{
  return gb_timeline_pick_time (self->timeline, get_field (self), x);
}

static void
move (GbTimelineInput *self, GbRange start, double factor, gint64 anchor, double shift)
{
  gb_tab_model_preview (self->tab,
                        gb_axis_move (start, factor, anchor, shift,
                                      gb_trace_get_duration (gb_tab_model_get_trace (self->tab))),
                        !self->is_panning);
}

static GbRange
span_to (GbTimelineInput *self, gint64 time)
{
  return (GbRange){ MIN (self->anchor, time), MAX (self->anchor, time) };
}

/* If @x is on an edge of the selection, gives the other one. */
static gboolean
find_opposite_edge (GbTimelineInput *self, double x, gint64 *opposite)
{
  GbRect field = get_field (self);
  GbRange span = get_selection (self);

  if (!has_selection (self) || span.from == span.to)
    return FALSE;
  if (fabs (gb_timeline_get_x (gb_tab_model_get_shown (self->tab), field, span.to) - x)
      <= EDGE_REACH)
    *opposite = span.from;
  else if (fabs (gb_timeline_get_x (gb_tab_model_get_shown (self->tab), field, span.from) - x)
           <= EDGE_REACH)
    *opposite = span.to;
  else
    return FALSE;
  return TRUE;
}

static void
on_drag_begin (GtkGesture *gesture, double x, double y, GbTimelineInput *self)
{
  guint button = gtk_gesture_single_get_current_button (GTK_GESTURE_SINGLE (gesture));
  GdkModifierType state =
      gtk_event_controller_get_current_event_state (GTK_EVENT_CONTROLLER (gesture));

  gtk_widget_grab_focus (GTK_WIDGET (self->canvas));
  if (self->timeline->trace == NULL || button > GDK_BUTTON_MIDDLE)
    {
      gtk_gesture_set_state (gesture, GTK_EVENT_SEQUENCE_DENIED);
      return;
    }
  self->drag_range = gb_tab_model_get_shown (self->tab);
  if (button == GDK_BUTTON_MIDDLE || (state & GDK_SHIFT_MASK) != 0)
    self->is_panning = TRUE;
  else if (!find_opposite_edge (self, x, &self->anchor))
    self->anchor = gb_timeline_input_pick_time (self, x);
}

static void
on_drag_update (GtkGestureDrag *gesture, double dx, double dy, GbTimelineInput *self)
{
  GbRange span;
  double x;

  if (self->is_panning)
    move (self, self->drag_range, 1, self->drag_range.from, -dx / get_field (self).width);
  else if (self->is_selecting || fabs (dx) >= DRAG_THRESHOLD)
    {
      self->is_selecting = TRUE;
      gtk_gesture_drag_get_start_point (gesture, &x, NULL);
      span = span_to (self, gb_timeline_input_pick_time (self, x + dx));
      gb_tab_model_select (self->tab, &span);
    }
}

static void
on_drag_end (GtkGestureDrag *gesture, double dx, double dy, GbTimelineInput *self)
{
  if (self->is_panning)
    gb_tab_model_zoom_to (self->tab, gb_tab_model_get_shown (self->tab));
  self->is_panning = self->is_selecting = FALSE;
}

static void
request_menu (GbTimelineInput *self, double x, double y)
{
  self->pointer_x = -1;
  gtk_widget_queue_draw (GTK_WIDGET (self->canvas));

  g_signal_emit_by_name (self->canvas, "menu-requested", x, y);
}

/* A click within the selected span leaves it, so that a second one can zoom into it. */
static void
on_released (GtkGesture *gesture, int n_presses, double x, double y, GbTimelineInput *self)
{
  guint button = gtk_gesture_single_get_current_button (GTK_GESTURE_SINGLE (gesture));
  gint64 time;

  if (self->timeline->trace == NULL || self->is_selecting || self->is_panning)
    return;
  if (button == GDK_BUTTON_SECONDARY)
    request_menu (self, x, y);
  if (button != GDK_BUTTON_PRIMARY)
    return;
  self->anchor = time = gb_timeline_input_pick_time (self, x);
  if (!has_selection (self) || time < get_selection (self).from || time > get_selection (self).to)
    gb_tab_model_select (self->tab, &(GbRange){ time, time });
  else if (n_presses == 2)
    gb_tab_model_zoom_to_selection (self->tab);
}

static void
on_motion (GbTimelineInput *self, double x, double y)
{
  gint64 unused;

  self->pointer_x = x;
  self->pointer_y = y;
  gtk_widget_set_cursor_from_name (GTK_WIDGET (self->canvas),
                                   self->is_panning                        ? "grabbing"
                                   : find_opposite_edge (self, x, &unused) ? "col-resize"
                                                                           : NULL);
  gtk_widget_queue_draw (GTK_WIDGET (self->canvas));
}

static void
on_leave (GbTimelineInput *self)
{
  self->pointer_x = -1;
  gtk_widget_queue_draw (GTK_WIDGET (self->canvas));
}

static gboolean
on_scroll (GtkEventControllerScroll *controller, double dx, double dy, GbTimelineInput *self)
{
  GdkModifierType state =
      gtk_event_controller_get_current_event_state (GTK_EVENT_CONTROLLER (controller));
  double notch = gtk_event_controller_scroll_get_unit (controller) == GDK_SCROLL_UNIT_WHEEL
                     ? 1
                     : PIXELS_PER_NOTCH;

  if (self->timeline->trace == NULL)
    return GDK_EVENT_PROPAGATE;
  if ((state & GDK_CONTROL_MASK) != 0)
    move (self, gb_tab_model_get_shown (self->tab), pow (ZOOM_PER_NOTCH, dy / notch),
          get_time (self, self->pointer_x), 0);
  else if ((state & GDK_SHIFT_MASK) != 0 || fabs (dx) > fabs (dy))
    move (self, gb_tab_model_get_shown (self->tab), 1, gb_tab_model_get_shown (self->tab).from,
          PAN_PER_NOTCH * (dx + dy) / notch);
  else
    return GDK_EVENT_PROPAGATE;
  return GDK_EVENT_STOP;
}

/* Moves the selection's free end by a fiftieth of the range; unless @extend, both ends. */
static void
step_selection (GbTimelineInput *self, int direction, gboolean extend)
{
  GbRange shown = gb_tab_model_get_shown (self->tab), span = get_selection (self);
  gint64 step = MAX ((shown.to - shown.from) / 50, 1), time;

  if (!has_selection (self))
    span.from = span.to = direction > 0 ? shown.from : shown.to;
  if (self->anchor != span.to)
    self->anchor = span.from;
  time = CLAMP (self->anchor == span.from ? span.to : span.from, shown.from, shown.to);
  time = direction > 0 ? time + MIN (step, shown.to - time) : MAX (time - step, shown.from);
  if (!extend)
    self->anchor = time;
  span = span_to (self, time);
  gb_tab_model_select (self->tab, &span);
  self->pointer_x = gb_timeline_get_x (shown, get_field (self), time);
  self->pointer_y = 0;
}

static gboolean
on_key (GbTimelineInput *self, guint key, guint code, GdkModifierType state)
{
  int direction = (key == GDK_KEY_Right) - (key == GDK_KEY_Left);
  GbRect area = gb_canvas_get_area (self->canvas);

  if (self->timeline->trace == NULL || (state & GDK_ALT_MASK) != 0)
    return GDK_EVENT_PROPAGATE;
  if (direction != 0 && (state & (GDK_SHIFT_MASK | GDK_CONTROL_MASK)) != 0)
    step_selection (self, direction, (state & GDK_SHIFT_MASK) != 0);
  else if (direction != 0)
    move (self, gb_tab_model_get_shown (self->tab), 1, gb_tab_model_get_shown (self->tab).from,
          direction * PAN_PER_NOTCH);
  else if (key == GDK_KEY_Home || key == GDK_KEY_End)
    move (self, gb_tab_model_get_shown (self->tab), 1, gb_tab_model_get_shown (self->tab).from,
          key == GDK_KEY_Home ? -1e19 : 1e19);
  else if (key == GDK_KEY_Return && has_selection (self))
    gb_tab_model_zoom_to_selection (self->tab);
  else if (key == GDK_KEY_Escape && has_selection (self))
    gb_tab_model_select (self->tab, NULL);
  else if (gb_canvas_is_menu_key (key, state))
    request_menu (self, area.width / 2, area.height / 2);
  else
    return GDK_EVENT_PROPAGATE;
  return GDK_EVENT_STOP;
}

void
gb_timeline_input_init (GbTimelineInput *self, GbCanvas *canvas, GbTabModel *tab,
                        const GbTimeline *timeline)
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

  *self = (GbTimelineInput){ canvas, tab, timeline, .pointer_x = -1 };
  gtk_gesture_single_set_button (GTK_GESTURE_SINGLE (drag), 0);
  g_signal_connect (drag, "drag-begin", G_CALLBACK (on_drag_begin), self);
  g_signal_connect (drag, "drag-update", G_CALLBACK (on_drag_update), self);
  g_signal_connect (drag, "drag-end", G_CALLBACK (on_drag_end), self);

  /* Controllers run last added first: the click must end while the drag is still known. */
  gtk_widget_add_controller (GTK_WIDGET (self->canvas), GTK_EVENT_CONTROLLER (drag));
  gb_canvas_add_input (self->canvas, &input, self);
}
