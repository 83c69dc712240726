/* gb-graph.c: shows a view as a timeline or as boxes, and turns commands into requests.
 *
 * Only the face in sight is given the view, so the other computes nothing.
 */
#include "draw/gb-axis.h"
#include "ui/graph/gb-graph-private.h"
#include "ui/graph/gb-legend.h"
#include "ui/widgets/gb-widgets.h"

#define MAX_MENU_MARKS 25
#define MAX_MENU_CHARACTERS 40

struct _GbGraph
{
  GtkWidget parent_instance;
  GbTimelineView *timeline;
  GbFlameView *flame;
  GbWorker *worker;
  GbQuestion *question; /* NULL until the first view */
};

G_DEFINE_FINAL_TYPE (GbGraph, gb_graph, GTK_TYPE_WIDGET)

static gboolean
shows_boxes (GbGraph *self)
{
  return gtk_widget_get_visible (GTK_WIDGET (self->flame));
}

static GbCanvas *
get_canvas (GbGraph *self)
{
  return shows_boxes (self) ? gb_flame_view_get_canvas (self->flame) : self->timeline->canvas;
}

static GbRange
get_range (GbGraph *self)
{
  return shows_boxes (self) ? gb_axis_resolve (self->question->trace, self->question->range)
                            : self->timeline->shown;
}

static gboolean
has_span (GbGraph *self)
{
  return self->timeline->has_selection
         && self->timeline->selection.from < self->timeline->selection.to;
}

static gboolean
has_peak (GbGraph *self)
{
  const GbView *view = self->question != NULL ? self->question->view : NULL;

  return view != NULL && view->table->shape != GB_SHAPE_EVENTS;
}

static void
update_actions (GbGraph *self)
{
  GtkWidget *widget = GTK_WIDGET (self);

  gtk_widget_action_set_enabled (widget, "graph.zoom-selection", has_span (self));
  gtk_widget_action_set_enabled (widget, "graph.clear-selection", self->timeline->has_selection);
  gtk_widget_action_set_enabled (widget, "graph.go-to-peak", has_peak (self));
}

/* Takes over @question. */
static void
ask (GbGraph *self, GbQuestion *question)
{
  const GbView *view = question->view;
  gboolean boxes = view != NULL && (view->chart == GB_CHART_BARS || view->chart == GB_CHART_FLAME);
  gboolean had_focus = gtk_widget_get_focus_child (GTK_WIDGET (self)) != NULL;
  gboolean switched = boxes != shows_boxes (self);

  gb_worker_cancel (self->worker, 1);
  g_clear_pointer (&self->question, gb_question_unref);
  self->question = question;
  gtk_widget_set_visible (GTK_WIDGET (self->flame), boxes);
  gtk_widget_set_visible (GTK_WIDGET (self->timeline), !boxes);
  if (boxes)
    gb_flame_view_ask (self->flame, gb_question_copy (question));
  else
    gb_timeline_view_ask (self->timeline, gb_question_copy (question));
  if (switched && had_focus)
    gtk_widget_grab_focus (GTK_WIDGET (self));
  update_actions (self);
}

void
gb_graph_set_view (GbGraph *self, GbTrace *trace, const GbView *view, const GbBaseline *baseline)
{
  ask (self, gb_question_new (trace, view, baseline));
}

void
gb_graph_set_layers (GbGraph *self, GbTrace *trace, const GbRange *range)
{
  GbQuestion *question = gb_question_new (trace, NULL, NULL);

  question->range = *range;
  ask (self, question);
}

void
gb_graph_preview_range (GbGraph *self, const GbRange *range)
{
  if (!shows_boxes (self))
    gb_timeline_view_preview (self->timeline, *range);
}

gboolean
gb_graph_get_selection (GbGraph *self, GbRange *selection)
{
  if (self->timeline->has_selection && selection != NULL)
    *selection = self->timeline->selection;
  return self->timeline->has_selection;
}

void
gb_graph_set_selection (GbGraph *self, const GbRange *selection)
{
  gb_timeline_view_select (self->timeline, selection);
  update_actions (self);
}

void
gb_graph_select (GbGraph *self, const GbRange *selection)
{
  gb_graph_set_selection (self, selection);
  g_signal_emit_by_name (self, "selection-changed");
}

void
gb_graph_translate (GbGraph *self, GbCanvas *canvas, double *x, double *y)
{
  graphene_point_t point;

  if (gtk_widget_compute_point (GTK_WIDGET (canvas), GTK_WIDGET (self),
                                &GRAPHENE_POINT_INIT (*x, *y), &point))
    {
      *x = point.x;
      *y = point.y;
    }
}

gboolean
gb_graph_get_time_at (GbGraph *self, double x, gint64 *time)
{
  double left = 0, top = 0;

  if (self->question == NULL || shows_boxes (self))
    return FALSE;
  gb_graph_translate (self, self->timeline->canvas, &left, &top);
  *time = gb_timeline_pick_time (&self->timeline->timeline,
                                 gb_timeline_view_get_field (self->timeline), x - left);
  return TRUE;
}

void
gb_graph_set_highlight (GbGraph *self, const char *query)
{
  gb_timeline_view_highlight (self->timeline, query);
}

gboolean
gb_graph_start_search (GbGraph *self)
{
  if (shows_boxes (self))
    gb_flame_view_start_search (self->flame);
  return shows_boxes (self);
}

gboolean
gb_graph_focus_legend (GbGraph *self)
{
  return !shows_boxes (self) && gb_legend_focus (GB_LEGEND (self->timeline->legend_box));
}

void
gb_graph_request_range (GbGraph *self, GbRange range)
{
  g_clear_handle_id (&self->timeline->settle_source, g_source_remove);
  if (range.from >= range.to)
    return;
  gb_graph_preview_range (self, &range);
  g_signal_emit_by_name (self, "range-previewed", range.from, range.to);
  if (range.to == gb_trace_get_duration (self->question->trace))
    range.to = GB_TIME_END;
  g_signal_emit_by_name (self, "range-requested", range.from, range.to);
}

/* Around the selection if that is in sight, else around the middle. */
static void
zoom (GbGraph *self, double factor)
{
  GbRange range = get_range (self), selection = self->timeline->selection;
  gint64 anchor = selection.from + (selection.to - selection.from) / 2;

  if (!self->timeline->has_selection || anchor < range.from || anchor > range.to)
    anchor = range.from + (range.to - range.from) / 2;
  gb_graph_request_range (
      self, gb_axis_move (range, factor, anchor, 0, gb_trace_get_duration (self->question->trace)));
}

void
gb_graph_zoom_in (GbGraph *self)
{
  if (shows_boxes (self))
    gb_flame_view_zoom_in (self->flame);
  else if (self->question != NULL)
    zoom (self, 0.5);
}

void
gb_graph_zoom_out (GbGraph *self)
{
  if (self->question != NULL
      && !(shows_boxes (self) && gb_flame_view_zoom_out (self->flame, FALSE)))
    zoom (self, 2);
}

void
gb_graph_zoom_full (GbGraph *self)
{
  if (self->question != NULL && !(shows_boxes (self) && gb_flame_view_zoom_out (self->flame, TRUE)))
    gb_graph_request_range (self, gb_axis_resolve (self->question->trace, GB_RANGE_WHOLE));
}

void
gb_graph_zoom_to_selection (GbGraph *self)
{
  GbRange span = self->timeline->selection;

  if (self->question == NULL || !has_span (self))
    return;
  gb_graph_select (self, NULL);
  gb_graph_request_range (self, span);
}

static void
on_peak (gpointer result, const GError *error, gpointer data)
{
  GbGraph *self = data;
  g_autofree gint64 *time = result;

  if (time == NULL)
    {
      gtk_widget_error_bell (GTK_WIDGET (self));
      return;
    }
  gb_graph_select (self, &(GbRange){ *time, *time });
  gb_graph_request_range (self, (GbRange){ MIN (get_range (self).from, *time), *time + 1 });
}

void
gb_graph_go_to_peak (GbGraph *self)
{
  if (has_peak (self))
    gb_worker_run (self->worker, 1, gb_question_find_peak, gb_question_copy (self->question),
                   (GDestroyNotify) gb_question_unref, g_free, on_peak, self);
}

static void
append_range (GMenu *menu, const char *name, gint64 from, gint64 to)
{
  g_autofree char *valid = g_utf8_make_valid (name, -1);
  g_autofree char *start =
      g_utf8_substring (valid, 0, MIN (g_utf8_strlen (valid, -1), MAX_MENU_CHARACTERS));
  g_autofree char *label = gb_widget_dup_mnemonic (G_MENU_MODEL (menu), start);
  g_autoptr (GMenuItem) item = NULL;

  if (from >= to || g_menu_model_get_n_items (G_MENU_MODEL (menu)) >= MAX_MENU_MARKS)
    return;
  item = g_menu_item_new (label, NULL);
  g_menu_item_set_action_and_target (item, "graph.zoom-to", "(xx)", from, to);
  g_menu_append_item (menu, item);
}

static void
append_submenu (GMenu *menu, const char *label, GMenu *submenu)
{
  if (g_menu_model_get_n_items (G_MENU_MODEL (submenu)) > 0)
    g_menu_append_submenu (menu, label, G_MENU_MODEL (submenu));
}

/* Where there are more marks than fit, those from the start of the range on are offered. */
static GMenu *
build_marks_menu (GbGraph *self)
{
  const GbCatalog *catalog = gb_trace_get_catalog (self->question->trace);
  gint64 end = gb_trace_get_duration (self->question->trace);
  g_autoptr (GMenu) spans = g_menu_new (), starts = g_menu_new (), ends = g_menu_new ();
  guint n = catalog->marks->len, first = 1;
  GbRange range = get_range (self);
  GMenu *menu = g_menu_new ();

  while (first + MAX_MENU_MARKS < n && (gint64) gb_catalog_mark (catalog, first)->time < range.from)
    first++;
  for (guint i = first; i < MIN (n, first + MAX_MENU_MARKS); i++)
    {
      const GbMark *mark = gb_catalog_mark (catalog, i);
      const char *name = gb_catalog_string (catalog, mark->name);
      gint64 time = mark->time;

      append_range (starts, name, time, time < range.to ? range.to : end);
      append_range (ends, name, time > range.from ? range.from : 0, time);
      if (i + 1 < n)
        {
          /* Translators: the names of two marks. */
          g_autofree char *both =
              g_strdup_printf (_ ("%s → %s"), name, gb_catalog_string (catalog, mark[1].name));

          append_range (spans, both, time, mark[1].time);
        }
    }
  append_submenu (menu, _ ("_Between"), spans);
  append_submenu (menu, _ ("_Start At"), starts);
  append_submenu (menu, _ ("_End At"), ends);

  return menu;
}

GMenuModel *
gb_graph_dup_menu (GbGraph *self)
{
  GMenu *menu = g_menu_new ();

  if (!shows_boxes (self))
    {
      g_menu_append (menu, _ ("_Zoom to Selection"), "graph.zoom-selection");
      g_menu_append (menu, _ ("Zoom _In"), "graph.zoom-in");
    }
  g_menu_append (menu, _ ("Zoom _Out"), "graph.zoom-out");
  g_menu_append (menu, _ ("Zoom _Fully Out"), "graph.zoom-full");
  if (has_peak (self))
    g_menu_append (menu, _ ("Go to _Peak"), "graph.go-to-peak");
  if (self->question != NULL)
    {
      g_autoptr (GMenu) marks = build_marks_menu (self);

      append_submenu (menu, _ ("Zoom to _Marks"), marks);
    }
  return G_MENU_MODEL (menu);
}

void
gb_graph_popup (GbGraph *self, GMenuModel *menu, double x, double y)
{
  gb_widget_popup (GTK_WIDGET (self), menu, x, y);
}

void
gb_graph_popup_own_menu (GbGraph *self, double x, double y)
{
  g_autoptr (GMenuModel) menu = gb_graph_dup_menu (self);

  gb_graph_popup (self, menu, x, y);
}

GbPrint *
gb_graph_dup_print (GbGraph *self, const char *path, GError **error)
{
  GbPrint print = { .dark = gb_canvas_is_dark (get_canvas (self)) };

  if (self->question == NULL || self->question->view == NULL)
    {
      gb_fail (error, GB_ERROR_FAILED, _ ("The graph is not ready yet"));
      return NULL;
    }
  if (!gb_picture_parse_format (path, &print.format, error))
    return NULL;

  print.title = _ (self->question->view->table->title);
  if (shows_boxes (self))
    gb_flame_view_fill_print (self->flame, &print);
  else
    gb_timeline_view_fill_print (self->timeline, &print);
  return g_memdup2 (&print, sizeof print);
}

static void
clear_selection (GbGraph *self)
{
  gb_graph_select (self, NULL);
}

static const struct
{
  const char *name;
  void (*run) (GbGraph *self);
  guint keys[3];
} commands[] = {
  { "graph.zoom-in", gb_graph_zoom_in, { GDK_KEY_plus, GDK_KEY_equal, GDK_KEY_KP_Add } },
  { "graph.zoom-out", gb_graph_zoom_out, { GDK_KEY_minus, GDK_KEY_KP_Subtract } },
  { "graph.zoom-full", gb_graph_zoom_full, { GDK_KEY_0, GDK_KEY_KP_0 } },
  { "graph.zoom-selection", gb_graph_zoom_to_selection },
  { "graph.go-to-peak", gb_graph_go_to_peak, { GDK_KEY_p } },
  { "graph.clear-selection", clear_selection },
};

static void
on_command (GtkWidget *widget, const char *name, GVariant *parameter)
{
  for (guint i = 0; i < G_N_ELEMENTS (commands); i++)
    if (g_str_equal (name, commands[i].name))
      commands[i].run (GB_GRAPH (widget));
}

static void
on_zoom_to (GtkWidget *widget, const char *name, GVariant *parameter)
{
  GbRange range;

  g_variant_get (parameter, "(xx)", &range.from, &range.to);
  if (GB_GRAPH (widget)->question != NULL)
    gb_graph_request_range (GB_GRAPH (widget), range);
}

/* Plain keys act only on the canvas: in a menu or a field they mean something else. */
static gboolean
on_key (GbGraph *self, guint key, guint code, GdkModifierType state)
{
  if (!gtk_widget_is_focus (GTK_WIDGET (get_canvas (self)))
      || (state & (GDK_CONTROL_MASK | GDK_ALT_MASK)) != 0)
    return GDK_EVENT_PROPAGATE;
  for (guint i = 0; i < G_N_ELEMENTS (commands); i++)
    for (guint k = 0; k < G_N_ELEMENTS (commands[i].keys); k++)
      if (key != 0 && commands[i].keys[k] == key)
        {
          commands[i].run (self);
          return GDK_EVENT_STOP;
        }
  return GDK_EVENT_PROPAGATE;
}

static gboolean
gb_graph_grab_focus (GtkWidget *widget)
{
  return gtk_widget_grab_focus (GTK_WIDGET (get_canvas (GB_GRAPH (widget))));
}

static void
gb_graph_dispose (GObject *object)
{
  GbGraph *self = GB_GRAPH (object);
  GtkWidget *child;

  g_clear_pointer (&self->worker, gb_worker_free);
  gb_widget_drop_menu (GTK_WIDGET (self));
  while ((child = gtk_widget_get_first_child (GTK_WIDGET (self))) != NULL)
    gtk_widget_unparent (child);
  g_clear_pointer (&self->question, gb_question_unref);
  G_OBJECT_CLASS (gb_graph_parent_class)->dispose (object);
}

static void
add_signal (const char *name, guint n_parameters, GType *types)
{
  g_signal_newv (name, GB_TYPE_GRAPH, G_SIGNAL_RUN_LAST, NULL, NULL, NULL, NULL, G_TYPE_NONE,
                 n_parameters, types);
}

static void
gb_graph_class_init (GbGraphClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = gb_graph_dispose;
  widget_class->grab_focus = gb_graph_grab_focus;
  gtk_widget_class_set_layout_manager_type (widget_class, GTK_TYPE_BIN_LAYOUT);
  gtk_widget_class_set_css_name (widget_class, "gbgraph");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_GROUP);
  for (guint i = 0; i < G_N_ELEMENTS (commands); i++)
    gtk_widget_class_install_action (widget_class, commands[i].name, NULL, on_command);
  gtk_widget_class_install_action (widget_class, "graph.zoom-to", "(xx)", on_zoom_to);

  add_signal ("range-requested", 2, (GType[]){ G_TYPE_INT64, G_TYPE_INT64 });
  add_signal ("range-previewed", 2, (GType[]){ G_TYPE_INT64, G_TYPE_INT64 });
  add_signal ("selection-changed", 0, NULL);
  add_signal ("hidden-series-requested", 1, (GType[]){ G_TYPE_STRV });
  add_signal ("menu-requested", 2, (GType[]){ G_TYPE_DOUBLE, G_TYPE_DOUBLE });
  add_signal ("box-activated", 1, (GType[]){ G_TYPE_STRV });
  add_signal ("box-menu-requested", 6,
              (GType[]){ G_TYPE_STRV, G_TYPE_STRING, G_TYPE_STRING, G_TYPE_BOOLEAN, G_TYPE_DOUBLE,
                         G_TYPE_DOUBLE });
}

static void
gb_graph_init (GbGraph *self)
{
  GtkEventController *keys = gtk_event_controller_key_new ();

  self->worker = gb_worker_new ();
  self->timeline = gb_timeline_view_new (self);
  self->flame = gb_flame_view_new (self);
  gtk_widget_set_visible (GTK_WIDGET (self->flame), FALSE);
  gtk_widget_set_parent (GTK_WIDGET (self->timeline), GTK_WIDGET (self));
  gtk_widget_set_parent (GTK_WIDGET (self->flame), GTK_WIDGET (self));

  /* Time runs left to right in any language. */
  gtk_widget_set_direction (GTK_WIDGET (self->timeline), GTK_TEXT_DIR_LTR);
  g_signal_connect_swapped (keys, "key-pressed", G_CALLBACK (on_key), self);
  gtk_widget_add_controller (GTK_WIDGET (self), keys);
  update_actions (self);
}

GtkWidget *
gb_graph_new (void)
{
  return g_object_new (GB_TYPE_GRAPH, NULL);
}
