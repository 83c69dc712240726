/* gb-graph.c: shows a view as a timeline or as boxes, and has the actions "graph.*".
 *
 * Only the face in sight is given the view, so the other computes nothing.
 */
#include "ui/graph/gb-graph.h"

#include "draw/gb-axis.h"
#include "ui/graph/gb-flame-view.h"
#include "ui/graph/gb-timeline-view.h"
#include "ui/widgets/gb-busy.h"
#include "ui/widgets/gb-widgets.h"

#define MAX_MENU_MARKS 25

struct _GbGraph
{
  GtkWidget parent_instance;

  GbTimelineView *timeline;
  GbFlameView *flame;
  GMenuModel *zoom_menu;
  GMenuModel *leak_menu;
  GMenuModel *above;
  GMenuModel *below;

  GbTabModel *tab;
  GbViewModel *model; /* or NULL */
  GbWorker *worker;
  guint ask_source;
  gint64 menu_time;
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
  return shows_boxes (self) ? gb_flame_view_get_canvas (self->flame)
                            : gb_timeline_view_get_canvas (self->timeline);
}

static gboolean
has_peak (GbGraph *self)
{
  return self->model != NULL
         && gb_view_model_get_view (self->model)->table->shape != GB_SHAPE_EVENTS;
}

static GbQuestion *
new_question (GbGraph *self)
{
  GbQuestion *question = self->model != NULL
                             ? gb_view_model_dup_question (self->model, NULL)
                             : gb_question_new (gb_tab_model_get_trace (self->tab), NULL, NULL);

  question->range = gb_tab_model_get_range (self->tab);
  return question;
}

static void
update_actions (GbGraph *self)
{
  GtkWidget *widget = GTK_WIDGET (self);

  gtk_widget_action_set_enabled (widget, "graph.zoom-selection",
                                 gb_tab_model_get_span (self->tab) != NULL);
  gtk_widget_action_set_enabled (widget, "graph.survivors",
                                 gb_tab_model_get_span (self->tab) != NULL);
  gtk_widget_action_set_enabled (widget, "graph.go-to-peak", has_peak (self));
}

static void
ask (gpointer data)
{
  GbGraph *self = data;
  gboolean boxes =
      self->model != NULL && gb_view_model_get_view (self->model)->chart >= GB_CHART_BARS;
  gboolean refocus = gtk_widget_get_focus_child (data) != NULL && boxes != shows_boxes (self);

  self->ask_source = 0;
  if (!gtk_widget_get_mapped (data))
    return;
  gb_worker_cancel (self->worker, 1);
  gtk_widget_set_visible (GTK_WIDGET (self->flame), boxes);
  gtk_widget_set_visible (GTK_WIDGET (self->timeline), !boxes);
  if (boxes)
    gb_flame_view_ask (self->flame, new_question (self),
                       gb_session_is_growing (gb_tab_model_get_session (self->tab)));
  else
    gb_timeline_view_ask (self->timeline, new_question (self));
  if (refocus)
    gtk_widget_grab_focus (data);
  update_actions (self);
}

/* Several changes cost one answer.  Not an idle: while anything is animated, a slow machine never
 * is. */
static void
queue_ask (GbGraph *self)
{
  if (self->ask_source == 0 && self->worker != NULL)
    self->ask_source = g_timeout_add_once (0, ask, self);
}

void
gb_graph_bind (GbGraph *self, GbTabModel *tab)
{
  self->tab = g_object_ref (tab);
  gb_timeline_view_bind (self->timeline, tab);
  gb_observe (tab, "notify::range", queue_ask, self);
  gb_observe (tab, "notify::selection", update_actions, self);
  gb_observe (gb_tab_model_get_session (tab), "notify::trace", queue_ask, self);
}

void
gb_graph_set_model (GbGraph *self, GbViewModel *model)
{
  if (self->model != NULL)
    g_signal_handlers_disconnect_by_data (self->model, self);
  g_set_object (&self->model, model);
  if (model != NULL)
    gb_observe (model, "notify::view", queue_ask, self);
  queue_ask (self);
}

void
gb_graph_set_menu (GbGraph *self, GMenuModel *above, GMenuModel *below)
{
  g_set_object (&self->above, above);
  g_set_object (&self->below, below);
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

static void
focus_legend (GbGraph *self)
{
  if (!shows_boxes (self))
    gb_timeline_view_focus_legend (self->timeline);
}

static void
zoom_in (GbGraph *self)
{
  if (shows_boxes (self))
    gb_flame_view_zoom_in (self->flame);
  else
    gb_tab_model_zoom_by (self->tab, 0.5);
}

static void
zoom_out (GbGraph *self)
{
  if (!shows_boxes (self) || !gb_flame_view_zoom_out (self->flame, FALSE))
    gb_tab_model_zoom_by (self->tab, 2);
}

static void
zoom_full (GbGraph *self)
{
  if (!shows_boxes (self) || !gb_flame_view_zoom_out (self->flame, TRUE))
    gb_tab_model_set_range (self->tab, GB_RANGE_WHOLE);
}

static void
zoom_to_selection (GbGraph *self)
{
  gb_tab_model_zoom_to_selection (self->tab);
}

/* The range ends just after the peak, so that what is outstanding at its end is what the peak held.
 */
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
  gb_tab_model_select (self->tab, &(GbRange){ *time, *time });
  gb_tab_model_zoom_to (
      self->tab, (GbRange){ MIN (gb_tab_model_get_range (self->tab).from, *time), *time + 1 });
}

static void
go_to_peak (GbGraph *self)
{
  if (has_peak (self))
    gb_worker_run (self->worker, 1, gb_question_find_peak, new_question (self),
                   (GDestroyNotify) gb_question_unref, g_free, on_peak, self);
}

static void
show_survivors (GbGraph *self)
{
  const GbRange *span = gb_tab_model_get_span (self->tab);

  gb_view_model_show_survivors (self->model, span->from, span->to, GB_TIME_END);
}

static void
show_live_here (GbGraph *self)
{
  gb_view_model_show_live (self->model, self->menu_time);
}

static void
append_range (GMenu *menu, const char *name, gint64 from, gint64 to)
{
  g_autofree char *label = gb_widget_dup_mnemonic (G_MENU_MODEL (menu), name);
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
  const GbCatalog *catalog = gb_trace_get_catalog (gb_tab_model_get_trace (self->tab));
  gint64 end = gb_trace_get_duration (gb_tab_model_get_trace (self->tab));
  g_autoptr (GMenu) spans = g_menu_new (), starts = g_menu_new (), ends = g_menu_new ();
  guint n = catalog->marks->len, first = 1;
  GbRange range = gb_tab_model_get_shown (self->tab);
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

static void
on_menu (GbGraph *self, double x, double y, GtkWidget *canvas)
{
  g_autoptr (GMenu) menu = g_menu_new (), marks = build_marks_menu (self);
  g_auto (GStrv) path = NULL;
  const GbFlameBox *box = shows_boxes (self) ? gb_flame_view_get_target (self->flame, &path) : NULL;
  graphene_point_t point;

  if (!gtk_widget_compute_point (canvas, GTK_WIDGET (self), &GRAPHENE_POINT_INIT (x, y), &point))
    return;
  if (box != NULL)
    {
      g_signal_emit_by_name (self, "box-menu-requested", path, box, (double) point.x,
                             (double) point.y);
      return;
    }
  if (self->above != NULL)
    g_menu_append_section (menu, NULL, self->above);
  g_menu_append_section (menu, NULL, self->zoom_menu);
  append_submenu (menu, _ ("Zoom to _Marks"), marks);
  if (self->above != NULL && !shows_boxes (self) && gb_view_model_can_ask_leaks (self->model))
    {
      self->menu_time = gb_timeline_view_pick_time (self->timeline, x);
      g_menu_append_section (menu, NULL, self->leak_menu);
    }
  if (self->below != NULL)
    g_menu_append_section (menu, NULL, self->below);
  gb_widget_popup (GTK_WIDGET (self), G_MENU_MODEL (menu), point.x, point.y);
}

static void
on_hidden_series_requested (GbGraph *self, GStrv names)
{
  GbView *view = gb_view_model_dup_view (self->model);

  g_strfreev (view->hidden_series);
  view->hidden_series = g_strdupv (names);
  gb_view_model_change (self->model, view);
}

static void
on_sort_requested (GbGraph *self, const char *id)
{
  GbView *view = gb_view_model_dup_view (self->model);

  if (!g_strv_contains ((const char *const *) view->columns, id))
    gb_view_place_column (view, id, FALSE, 0);
  g_free (view->sort);
  view->sort = g_strconcat ("-", id, NULL);
  gb_view_model_change (self->model, view);
}

static void
on_box_activated (GbGraph *self, GStrv path)
{
  g_signal_emit_by_name (self, "box-activated", path);
}

GbPrint *
gb_graph_dup_print (GbGraph *self, const char *path, GError **error)
{
  GbPrint print = { .dark = gb_canvas_is_dark (get_canvas (self)) };

  if (!gtk_widget_get_mapped (GTK_WIDGET (self)) || self->ask_source != 0)
    {
      gb_fail (error, GB_ERROR_FAILED, _ ("The graph is not ready yet"));
      return NULL;
    }
  if (!gb_picture_parse_format (path, &print.format, error))
    return NULL;

  print.title = gb_session_get_title (gb_tab_model_get_session (self->tab),
                                      gb_view_model_get_view (self->model)->table);
  if (shows_boxes (self))
    gb_flame_view_fill_print (self->flame, &print);
  else
    gb_timeline_view_fill_print (self->timeline, &print);
  return g_memdup2 (&print, sizeof print);
}

static const struct
{
  const char *name;
  void (*run) (GbGraph *self);
  guint keys[3];
} commands[] = {
  { "graph.zoom-in", zoom_in, { GDK_KEY_plus, GDK_KEY_equal, GDK_KEY_KP_Add } },
  { "graph.zoom-out", zoom_out, { GDK_KEY_minus, GDK_KEY_KP_Subtract } },
  { "graph.zoom-full", zoom_full, { GDK_KEY_0, GDK_KEY_KP_0 } },
  { "graph.zoom-selection", zoom_to_selection },
  { "graph.go-to-peak", go_to_peak, { GDK_KEY_p } },
  { "graph.survivors", show_survivors },
  { "graph.live-here", show_live_here },
  { "graph.focus-legend", focus_legend },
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
  gb_tab_model_zoom_to (GB_GRAPH (widget)->tab, range);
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
  g_clear_handle_id (&self->ask_source, g_source_remove);
  g_clear_object (&self->model);
  g_clear_object (&self->tab);
  g_clear_object (&self->above);
  g_clear_object (&self->below);
  G_OBJECT_CLASS (gb_graph_parent_class)->dispose (object);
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
  g_type_ensure (GB_TYPE_TIMELINE_VIEW);
  g_type_ensure (GB_TYPE_FLAME_VIEW);
  gb_template_use (widget_class, "graph/gb-graph.ui");
  gb_template_bind (widget_class, GbGraph, timeline);
  gb_template_bind (widget_class, GbGraph, flame);
  gb_template_bind (widget_class, GbGraph, zoom_menu);
  gb_template_bind (widget_class, GbGraph, leak_menu);
  gtk_widget_class_bind_template_callback (widget_class, queue_ask);
  gtk_widget_class_bind_template_callback (widget_class, on_key);
  gtk_widget_class_bind_template_callback (widget_class, on_hidden_series_requested);
  gtk_widget_class_bind_template_callback (widget_class, on_sort_requested);
  gtk_widget_class_bind_template_callback (widget_class, on_box_activated);
  for (guint i = 0; i < G_N_ELEMENTS (commands); i++)
    gtk_widget_class_install_action (widget_class, commands[i].name, NULL, on_command);
  gtk_widget_class_install_action (widget_class, "graph.zoom-to", "(xx)", on_zoom_to);
  g_signal_new ("box-activated", GB_TYPE_GRAPH, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                1, G_TYPE_STRV);
  g_signal_new ("box-menu-requested", GB_TYPE_GRAPH, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                G_TYPE_NONE, 4, G_TYPE_STRV, G_TYPE_POINTER, G_TYPE_DOUBLE, G_TYPE_DOUBLE);
}

static void
gb_graph_init (GbGraph *self)
{
  self->worker = gb_worker_new ();
  gb_busy_watch (self, &self->worker);
  gtk_widget_init_template (GTK_WIDGET (self));
  gb_observe (gb_timeline_view_get_canvas (self->timeline), "menu-requested", on_menu, self);
  gb_observe (gb_flame_view_get_canvas (self->flame), "menu-requested", on_menu, self);
}
