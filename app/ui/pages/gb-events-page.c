/* gb-events-page.c: a row for each allocation and free of an allocator, over its memory graph.
 *
 * The list's view is the only truth: the drop-down and the graph follow its filters and its range,
 * so that undo covers them too.
 */
#include "analysis/report/gb-overview.h"
#include "ui/pages/gb-tab-page.h"
#include "ui/pane/gb-pane.h"

#define STATE_GROUP "pane"

typedef struct
{
  GbTabPage page;
  GPtrArray *sources; /* GbEventSource; the choice after the last is every event */
  GtkDropDown *choice;
  GtkWidget *unzoom;
  GbPane *pane;
  GbGraph *graph;
  gboolean is_following;
} EventsPage;

/* The source that @view is filtered to, or the number of sources. */
static guint
find_source (EventsPage *self, const GbView *view, guint *filter)
{
  for (*filter = 0; view->filters[*filter] != NULL; ++*filter)
    for (guint i = 0; i < self->sources->len; i++)
      if (g_str_equal (((GbEventSource *) self->sources->pdata[i])->query, view->filters[*filter]))
        return i;
  return self->sources->len;
}

static void
follow_list (EventsPage *self)
{
  const GbView *list = gb_pane_get_view (self->pane);
  guint filter, index = find_source (self, list, &filter);

  self->is_following = TRUE;
  gtk_drop_down_set_selected (self->choice, index);
  self->is_following = FALSE;
  gtk_widget_set_visible (self->unzoom, list->range.from != 0 || list->range.to != GB_TIME_END);
  if (index < self->sources->len)
    {
      GbView *graph = ((GbEventSource *) self->sources->pdata[index])->graph;

      graph->range = list->range;
      gb_graph_set_view (self->graph, self->page.trace, graph, NULL);
    }
  else
    gb_graph_set_layers (self->graph, self->page.trace, &list->range);
}

/* Gives the first filter's chip a name in place of its query. */
static void
name_filter (EventsPage *self, const char *name, gboolean with_details)
{
  g_autoptr (GKeyFile) state = g_key_file_new ();
  g_autofree char *valid = g_utf8_make_valid (name, -1);

  gb_pane_save_state (self->pane, state, STATE_GROUP);
  g_key_file_set_string_list (state, STATE_GROUP, "filter-names", (const char *[]){ valid }, 1);
  if (with_details)
    g_key_file_set_boolean (state, STATE_GROUP, "details", TRUE);
  gb_pane_restore_state (self->pane, state, STATE_GROUP);
}

static void
on_chosen (EventsPage *self)
{
  guint index = gtk_drop_down_get_selected (self->choice), filter;
  const GbEventSource *source = index < self->sources->len ? self->sources->pdata[index] : NULL;
  g_autoptr (GStrvBuilder) filters = NULL;
  g_autoptr (GbView) view = NULL;

  if (self->is_following)
    return;
  view = gb_view_copy (gb_pane_get_view (self->pane));
  if (find_source (self, view, &filter) < self->sources->len)
    gb_view_remove_filter (view, filter);
  filters = g_strv_builder_new ();
  if (source != NULL)
    g_strv_builder_add (filters, source->query);
  g_strv_builder_addv (filters, (const char **) view->filters);
  g_strfreev (view->filters);
  view->filters = g_strv_builder_end (filters);
  gb_pane_set_view (self->pane, view);
  if (source != NULL)
    name_filter (self, source->name, FALSE);
}

static void
on_range_requested (EventsPage *self, gint64 from, gint64 to)
{
  gb_pane_set_range (self->pane, (GbRange){ from, to });
  follow_list (self);
}

static void
on_unzoom (EventsPage *self)
{
  gb_pane_set_range (self->pane, GB_RANGE_WHOLE);
}

static void
on_hidden_series_requested (EventsPage *self, GStrv names)
{
  guint index = gtk_drop_down_get_selected (self->choice);
  GbView *graph;

  if (index >= self->sources->len)
    return;
  graph = ((GbEventSource *) self->sources->pdata[index])->graph;
  g_strfreev (graph->hidden_series);
  graph->hidden_series = g_strdupv (names);
  follow_list (self);
}

static void
on_close (GtkWidget *pane)
{
  gtk_widget_activate_action (pane, "win.close-tab", NULL);
}

static void
refresh (gpointer data)
{
  EventsPage *self = data;

  gb_pane_set_trace (self->pane, self->page.trace);
  gb_pane_set_rules (self->pane, gb_window_get_rules (self->page.window));
  follow_list (self);
}

static void
clear (gpointer data)
{
  g_ptr_array_unref (((EventsPage *) data)->sources);
}

static GtkWidget *
build_list (EventsPage *self)
{
  static const char *const columns[] = { "time", "event",    "allocator", "address",
                                         "size", "metadata", "thread",    "function" };
  const GbEventSource *first = self->sources->pdata[0];
  gboolean is_custom = g_str_equal (first->graph->table->id, "custom");
  g_autoptr (GbView) view = gb_view_new (gb_table_find ("events", NULL));
  GbWindow *window = self->page.window;

  for (guint i = 0; i < G_N_ELEMENTS (columns); i++)
    if (is_custom
        || (!g_str_equal (columns[i], "allocator") && !g_str_equal (columns[i], "metadata")))
      gb_view_place_column (view, columns[i], FALSE, G_MAXUINT);
  view->sort = g_strdup ("time");
  view->range = gb_window_get_range (window);
  gb_view_add_filter (view, first->query);

  self->pane = GB_PANE (
      gb_pane_new (self->page.trace, gb_document_get_path (gb_window_get_document (window)), view));
  gb_pane_set_layout (self->pane, GB_LAYOUT_TABLE);
  name_filter (self, first->name, TRUE);
  g_object_connect (self->pane, "swapped-signal::view-changed", follow_list, self, "signal::close",
                    on_close, NULL, "swapped-object-signal::message", gb_window_show_message,
                    window, "swapped-object-signal::failure", gb_window_show_error, window,
                    "swapped-object-signal::open-in-new-tab", gb_window_open_view, window, NULL);
  return GTK_WIDGET (self->pane);
}

static GtkWidget *
build_graph (EventsPage *self)
{
  self->graph = GB_GRAPH (gb_graph_new ());
  g_object_set (self->graph, "height-request", 180, "vexpand", TRUE, NULL);
  g_object_connect (self->graph, "swapped-signal::range-requested", on_range_requested, self,
                    "swapped-signal::hidden-series-requested", on_hidden_series_requested, self,
                    "signal::menu-requested", gb_graph_popup_own_menu, NULL, NULL);
  return gb_card_new (_ ("Memory Graph"), GTK_WIDGET (self->graph));
}

static GtkWidget *
create (GbWindow *window)
{
  EventsPage *self = gb_tab_page_new (window, sizeof *self, refresh, clear);
  GtkWidget *toolbar = gb_tab_page_add_toolbar (&self->page);

  self->sources = gb_overview_list_sources (self->page.trace);
  self->is_following = TRUE;
  self->choice =
      gb_tab_page_add_drop_down (&self->page, toolbar, _ ("_Allocator"), G_CALLBACK (on_chosen));
  for (guint i = 0; i < self->sources->len; i++)
    gb_tab_page_add_choice (self->choice, ((GbEventSource *) self->sources->pdata[i])->name);
  gb_tab_page_add_choice (self->choice, _ ("Every event"));
  self->unzoom = gb_tab_page_add_button (&self->page, toolbar, _ ("Show _Whole Trace"),
                                         G_CALLBACK (on_unzoom));
  gtk_box_append (GTK_BOX (self->page.widget),
                  gb_split_new (GTK_ORIENTATION_VERTICAL, build_list (self), build_graph (self)));
  self->page.focus = GTK_WIDGET (self->pane);
  return self->page.widget;
}

static gboolean
is_available (GbTrace *trace)
{
  g_autoptr (GPtrArray) sources = gb_overview_list_sources (trace);

  return sources->len > 0;
}

const GbPageType gb_events_page = {
  "allocator-events",
  N_ ("Allocator Events"),
  N_ ("Each allocation and free with its stack, and a memory graph for each allocator"),
  is_available,
  create,
};
