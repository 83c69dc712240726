/* gb-flame-view.c: a flame graph or a bar chart that can be searched, scrolled and zoomed.
 *
 * Zooming asks the engine again under the box's path, so boxes too narrow before come into sight.
 */
#include "ui/graph/gb-flame-view.h"

#include "document/gb-worker.h"
#include "ui/widgets/gb-busy.h"
#include "ui/widgets/gb-widgets.h"

#include <math.h>

struct _GbFlameView
{
  GtkBox parent_instance;
  GtkBox *chart;
  GtkMenuButton *measure;
  GMenu *measures;
  GbCanvas *canvas;
  GtkWidget *caption;
  GtkWidget *search;
  GtkAdjustment *scroll;
  GtkWidget *scrollbar;
  GbWorker *worker;

  GbQuestion *question; /* NULL until the first view */
  GbFlame *flame;
  char *failure;
  int current;          /* the item that keys act on, or -1 */
  gboolean is_targeted; /* by the menu */
  double pointer_x;     /* negative when outside */
  double pointer_y;
};

G_DEFINE_FINAL_TYPE (GbFlameView, gb_flame_view, GTK_TYPE_BOX)

static GbRect
get_chart_area (GbFlameView *self)
{
  GbRect area = gb_canvas_get_area (self->canvas);

  area.y = -round (gtk_adjustment_get_value (self->scroll));
  return area;
}

static const char *
get_search (GbFlameView *self)
{
  return gtk_editable_get_text (GTK_EDITABLE (self->search));
}

static int
find_item (GbFlameView *self, double x, double y)
{
  if (self->flame == NULL || x < 0)
    return -1;
  return gb_flame_find (self->flame, get_chart_area (self),
                        gb_canvas_get_line_height (self->canvas), x, y);
}

static GbRect
get_bounds (GbFlameView *self, int index)
{
  return gb_flame_get_bounds (self->flame, index, get_chart_area (self),
                              gb_canvas_get_line_height (self->canvas));
}

static void
update_scroll (GbPainter *unused, GbRect area, gpointer data)
{
  GbFlameView *self = data;
  double row = 0, height = 0;

  if (self->flame != NULL)
    {
      row = gb_flame_get_row_height (self->flame, gb_canvas_get_line_height (self->canvas));
      height = row * self->flame->n_rows;
    }
  gtk_widget_set_opacity (self->scrollbar, height > area.height);
  gtk_adjustment_configure (self->scroll, gtk_adjustment_get_value (self->scroll), 0,
                            MAX (height, area.height), row, area.height, area.height);
}

static void
describe (GbFlameView *self)
{
  const GbFlame *flame = self->flame;
  g_autoptr (GString) text = g_string_new (flame != NULL ? flame->weight_title : self->failure);
  g_autofree char *valid = NULL;

  if (flame != NULL && flame->is_comparison)
    g_string_append_printf (text, "  ·  %s", _ ("red grew, blue shrank"));
  if (flame != NULL && *get_search (self) != '\0')
    {
      g_string_append (text, "  ·  ");
      g_string_append_printf (text, _ ("%.1f%% matches"),
                              100 * gb_flame_measure_matches (flame, get_search (self)));
    }
  if (flame != NULL && flame->path[0] != NULL)
    {
      g_string_append (text, "  ·  ");
      g_string_append_printf (text, _ ("zoomed into %.200s"),
                              gb_flame_item (flame, flame->n_headings - 1)->box.shown);
    }
  if (flame != NULL)
    gb_widget_set_menu_label (self->measure, flame->weight_title);
  valid = g_utf8_make_valid (text->str + (flame != NULL ? strlen (flame->weight_title) : 0), -1);
  gtk_label_set_text (GTK_LABEL (self->caption), valid);
  if (flame != NULL && self->current >= 0)
    {
      g_autofree char *item = gb_flame_describe (flame, self->current);

      g_string_append_printf (text, "; %s", item);
    }
  gb_canvas_set_description (self->canvas, text->str);
}

static void
refresh (GbFlameView *self)
{
  describe (self);
  gb_canvas_invalidate (self->canvas);
}

static void
on_flame (gpointer result, const GError *error, gpointer data)
{
  GbFlameView *self = data;
  GbFlame *flame = result;
  gboolean moved =
      flame != NULL && self->flame != NULL
      && !g_strv_equal ((const char *const *) flame->path, (const char *const *) self->flame->path);
  int again = flame != NULL && self->flame != NULL && !moved
                  ? gb_flame_find_again (flame, self->flame, self->current)
                  : -1;

  g_clear_pointer (&self->flame, gb_flame_free);
  g_free (self->failure);
  self->flame = flame;
  self->failure = error != NULL ? g_strdup (error->message) : NULL;
  self->current =
      flame != NULL && flame->items->len > 0 ? MAX ((int) flame->n_headings - 1, 0) : -1;
  if (again >= 0)
    self->current = again;
  gb_canvas_set_busy (self->canvas, FALSE);
  update_scroll (NULL, gb_canvas_get_area (self->canvas), self);
  if (moved)
    gtk_adjustment_set_value (self->scroll, gtk_adjustment_get_step_increment (self->scroll)
                                                * ((int) flame->n_headings - 3));
  refresh (self);
}

/* Takes over @path. */
static void
fetch (GbFlameView *self, GStrv path)
{
  g_strfreev (self->question->path);
  self->question->path = path;
  gb_canvas_set_busy (self->canvas, TRUE);
  gb_worker_run (self->worker, 1, gb_question_find_flame, gb_question_copy (self->question),
                 (GDestroyNotify) gb_question_unref, (GDestroyNotify) gb_flame_free, on_flame,
                 self);
}

static void
list_measures (GbFlameView *self, GbTrace *trace, const GbTable *table)
{
  g_autofree const GbColumn **columns = gb_trace_list_columns (trace, table, FALSE);

  g_menu_remove_all (self->measures);
  for (guint i = 0; columns[i] != NULL; i++)
    if (gb_field_adds_up (&(GbField){ columns[i] }))
      {
        g_autofree char *title = gb_field_dup_title (&(GbField){ columns[i] }, table);

        gb_widget_append_item (self->measures, title, "flame.measure", columns[i]->id);
      }
}

static void
on_measure (GtkWidget *self, const char *action, GVariant *id)
{
  g_signal_emit_by_name (self, "sort-requested", g_variant_get_string (id, NULL));
}

void
gb_flame_view_ask (GbFlameView *self, GbQuestion *question, gboolean is_growing)
{
  GbQuestion *old = self->question;
  gboolean has_grown = old != NULL && is_growing && gb_question_has_same_view (old, question);
  gboolean same_tree = old != NULL && gb_question_has_same_lines (old, question)
                       && old->view->chart == question->view->chart
                       && g_strv_equal ((const char *const *) old->view->group,
                                        (const char *const *) question->view->group);

  if (old == NULL || old->view->table != question->view->table)
    list_measures (self, question->trace, question->view->table);
  self->question = question;
  if (same_tree || has_grown)
    question->path = g_strdupv (old->path);
  if (!same_tree || !gb_view_equal (old->view, question->view)
      || old->baseline.trace != question->baseline.trace
      || !gb_range_equal (old->baseline.range, question->baseline.range))
    fetch (self, g_strdupv (question->path));
  if (has_grown)
    gb_canvas_set_busy (self->canvas, FALSE);
  g_clear_pointer (&old, gb_question_unref);
  gtk_accessible_update_property (
      GTK_ACCESSIBLE (self->canvas), GTK_ACCESSIBLE_PROPERTY_LABEL,
      question->view->chart == GB_CHART_BARS ? _ ("Bar chart") : _ ("Flame graph"), -1);
}

gboolean
gb_flame_view_zoom_in (GbFlameView *self)
{
  const GbFlame *flame = self->flame;
  guint next = self->current + 1;

  if (flame == NULL || flame->as_bars || self->current < 0 || next == flame->n_headings)
    return FALSE;
  while (next < flame->items->len && gb_flame_item (flame, next)->parent != self->current)
    next++;
  if (next == flame->items->len)
    return FALSE;
  fetch (self, gb_flame_dup_path (flame, self->current));
  return TRUE;
}

gboolean
gb_flame_view_zoom_out (GbFlameView *self, gboolean fully)
{
  if (self->flame == NULL || self->flame->n_headings < 2)
    return FALSE;
  fetch (self, fully ? NULL : gb_flame_dup_path (self->flame, self->flame->n_headings - 2));
  return TRUE;
}

static void
set_current (GbFlameView *self, int index)
{
  GbRect bounds = get_bounds (self, index);
  double top = bounds.y - get_chart_area (self).y;

  self->current = index;
  gtk_adjustment_clamp_page (self->scroll, top, top + bounds.height);
  describe (self);
  gtk_widget_queue_draw (GTK_WIDGET (self->canvas));
}

static void
activate (GbFlameView *self)
{
  g_auto (GStrv) path = gb_flame_dup_path (self->flame, self->current);

  gb_flame_view_zoom_in (self);
  if (path[0] != NULL)
    g_signal_emit_by_name (self, "box-activated", path);
}

static void
request_menu (GbFlameView *self, int index, double x, double y)
{
  self->pointer_x = -1;
  self->is_targeted = index >= 0;
  g_signal_emit_by_name (self->canvas, "menu-requested", x, y);
}

const GbFlameBox *
gb_flame_view_get_target (GbFlameView *self, GStrv *path)
{
  if (!self->is_targeted || self->current < 0
      || (*path = gb_flame_dup_path (self->flame, self->current))[0] == NULL)
    return NULL;
  return &gb_flame_item (self->flame, self->current)->box;
}

static void
on_pressed (GtkGesture *gesture, int n_presses, double x, double y, GbFlameView *self)
{
  guint button = gtk_gesture_single_get_current_button (GTK_GESTURE_SINGLE (gesture));
  int index = find_item (self, x, y);

  gtk_widget_grab_focus (GTK_WIDGET (self->canvas));
  gtk_gesture_set_state (gesture, GTK_EVENT_SEQUENCE_CLAIMED);
  if (index >= 0)
    set_current (self, index);
  if (button == GDK_BUTTON_PRIMARY && index >= 0 && n_presses == 1)
    activate (self);
}

/* A menu opened on the press would take the release, and the next click would be lost. */
static void
on_released (GtkGestureSingle *gesture, int n_presses, double x, double y, GbFlameView *self)
{
  if (gtk_gesture_single_get_current_button (gesture) == GDK_BUTTON_SECONDARY)
    request_menu (self, find_item (self, x, y), x, y);
}

/* The widest child, the parent, or the nearest item of the same row; else the current one. */
static int
find_neighbour (const GbFlame *flame, int current, guint key)
{
  const GbFlameItem *from = gb_flame_item (flame, current);
  int found = current;
  double best = G_MAXDOUBLE;

  if (flame->as_bars)
    return CLAMP (current + (key == GDK_KEY_Down) - (key == GDK_KEY_Up), 0,
                  (int) flame->n_rows - 1);
  if (key == GDK_KEY_Up)
    return MAX (from->parent, 0);
  for (guint i = 0; i < flame->items->len; i++)
    {
      const GbFlameItem *item = gb_flame_item (flame, i);
      double ahead = (item->box.left - from->box.left) * (key == GDK_KEY_Left ? -1 : 1);
      double cost = key == GDK_KEY_Down ? -item->box.width : ahead;

      if (cost < best
          && (key == GDK_KEY_Down ? item->parent == current : item->row == from->row && ahead > 0))
        {
          best = cost;
          found = i;
        }
    }
  return found;
}

static gboolean
on_key (GbFlameView *self, guint key, guint code, GdkModifierType state)
{
  if (self->current < 0 || (state & (GDK_ALT_MASK | GDK_CONTROL_MASK)) != 0)
    return GDK_EVENT_PROPAGATE;
  if (key >= GDK_KEY_Left && key <= GDK_KEY_Down)
    set_current (self, find_neighbour (self->flame, self->current, key));
  else if (key == GDK_KEY_Return || key == GDK_KEY_space)
    activate (self);
  else if (key == GDK_KEY_Escape)
    return gb_flame_view_zoom_out (self, TRUE);
  else if (gb_canvas_is_menu_key (key, state))
    {
      GbRect bounds = get_bounds (self, self->current);

      request_menu (self, self->current, bounds.x + bounds.width / 2, bounds.y + bounds.height);
    }
  else
    return GDK_EVENT_PROPAGATE;
  return GDK_EVENT_STOP;
}

static void
on_motion (GbFlameView *self, double x, double y)
{
  self->pointer_x = x;
  self->pointer_y = y;
  gtk_widget_queue_draw (GTK_WIDGET (self->canvas));
}

static void
on_leave (GbFlameView *self)
{
  on_motion (self, -1, 0);
}

static gboolean
on_scroll (GtkEventControllerScroll *controller, double dx, double dy, GbFlameView *self)
{
  if (gtk_adjustment_get_upper (self->scroll) <= gtk_adjustment_get_page_size (self->scroll))
    return GDK_EVENT_PROPAGATE;
  if (gtk_event_controller_scroll_get_unit (controller) == GDK_SCROLL_UNIT_WHEEL)
    dy *= 2 * gtk_adjustment_get_step_increment (self->scroll);
  gtk_adjustment_set_value (self->scroll, gtk_adjustment_get_value (self->scroll) + dy);
  return GDK_EVENT_STOP;
}

/* Enter in the search field goes from match to match. */
static void
on_next_match (GbFlameView *self)
{
  guint n = self->flame != NULL && *get_search (self) != '\0' ? self->flame->items->len : 0;

  for (guint step = 1; step <= n; step++)
    if (gb_flame_is_match (self->flame, (self->current + step) % n, get_search (self)))
      {
        set_current (self, (self->current + step) % n);
        return;
      }
}

static void
on_stop_search (GbFlameView *self)
{
  gtk_editable_set_text (GTK_EDITABLE (self->search), "");
  gtk_widget_grab_focus (GTK_WIDGET (self->canvas));
}

static void
draw (GbPainter *painter, GbRect area, gpointer data)
{
  GbFlameView *self = data;

  if (self->flame != NULL)
    gb_flame_draw (self->flame, painter, get_chart_area (self), get_search (self));
  else
    gb_painter_notice (painter, area, self->failure != NULL ? self->failure : _ ("Computing…"));
}

static void
draw_over (GbPainter *painter, GbRect area, gpointer data)
{
  GbFlameView *self = data;
  int hovered = find_item (self, self->pointer_x, self->pointer_y);

  if (self->current > 0
      || (self->current == 0 && gtk_widget_has_visible_focus (GTK_WIDGET (self->canvas))))
    gb_flame_draw_outline (self->flame, painter, get_chart_area (self), self->current);
  if (hovered >= 0)
    {
      gb_flame_draw_outline (self->flame, painter, get_chart_area (self), hovered);
      gb_flame_draw_hover (self->flame, painter, area, hovered, self->pointer_x, self->pointer_y);
    }
}

void
gb_flame_view_start_search (GbFlameView *self)
{
  gtk_widget_grab_focus (self->search);
}

void
gb_flame_view_fill_print (GbFlameView *self, GbPrint *print)
{
  print->question = gb_question_copy (self->question);
  print->search = g_strdup (get_search (self));
}

GbCanvas *
gb_flame_view_get_canvas (GbFlameView *self)
{
  return self->canvas;
}

static void
gb_flame_view_dispose (GObject *object)
{
  g_clear_pointer (&GB_FLAME_VIEW (object)->worker, gb_worker_free);
  G_OBJECT_CLASS (gb_flame_view_parent_class)->dispose (object);
}

static void
gb_flame_view_finalize (GObject *object)
{
  GbFlameView *self = GB_FLAME_VIEW (object);

  g_clear_pointer (&self->question, gb_question_unref);
  g_clear_pointer (&self->flame, gb_flame_free);
  g_free (self->failure);
  G_OBJECT_CLASS (gb_flame_view_parent_class)->finalize (object);
}

static void
gb_flame_view_class_init (GbFlameViewClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = gb_flame_view_dispose;
  G_OBJECT_CLASS (klass)->finalize = gb_flame_view_finalize;
  gtk_widget_class_set_css_name (GTK_WIDGET_CLASS (klass), "gbflame");
  gb_template_use (klass, "graph/gb-flame-view.ui");
  gb_template_bind (klass, GbFlameView, chart);
  gb_template_bind (klass, GbFlameView, measure);
  gb_template_bind (klass, GbFlameView, measures);
  gb_template_bind (klass, GbFlameView, caption);
  gb_template_bind (klass, GbFlameView, search);
  gb_template_bind (klass, GbFlameView, scroll);
  gb_template_bind (klass, GbFlameView, scrollbar);
  gtk_widget_class_bind_template_callback (klass, refresh);
  gtk_widget_class_bind_template_callback (klass, on_next_match);
  gtk_widget_class_bind_template_callback (klass, on_stop_search);
  gtk_widget_class_install_action (GTK_WIDGET_CLASS (klass), "flame.measure", "s", on_measure);
  g_signal_new ("box-activated", GB_TYPE_FLAME_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                G_TYPE_NONE, 1, G_TYPE_STRV);
  g_signal_new ("sort-requested", GB_TYPE_FLAME_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                G_TYPE_NONE, 1, G_TYPE_STRING);
}

static const GbCanvasInput input = {
  .pressed = G_CALLBACK (on_pressed),
  .released = G_CALLBACK (on_released),
  .motion = G_CALLBACK (on_motion),
  .leave = G_CALLBACK (on_leave),
  .key = G_CALLBACK (on_key),
  .scroll = G_CALLBACK (on_scroll),
  .axes = GTK_EVENT_CONTROLLER_SCROLL_VERTICAL,
};

static void
gb_flame_view_init (GbFlameView *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  self->worker = gb_worker_new ();
  gb_busy_watch (self, &self->worker);
  self->current = -1;
  self->pointer_x = -1;
  self->canvas = GB_CANVAS (gb_canvas_new (_ ("Flame graph"), draw, draw_over, self));
  g_object_set (self->canvas, "hexpand", TRUE, "vexpand", TRUE, "height-request", 80, NULL);
  gb_canvas_watch_size (self->canvas, update_scroll);
  gb_canvas_add_input (self->canvas, &input, self);
  gb_observe (self->scroll, "value-changed", gb_canvas_invalidate, self->canvas);
  gtk_box_prepend (self->chart, GTK_WIDGET (self->canvas));
}
