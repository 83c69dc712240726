/* gb-events-page.c: a row for each allocation and free of an allocator, over its memory graph.
 *
 * The list's view is the only truth: the drop-down and the graph follow its filters, so that undo
 * covers them too.
 */
#include "analysis/report/gb-overview.h"
#include "ui/graph/gb-graph.h"
#include "ui/pages/gb-tab-page.h"
#include "ui/pane/gb-pane.h"

/* In a narrower window, details that are still empty would leave the list a few rows. */
#define NARROW_WIDTH 900

#define GB_TYPE_EVENTS_PAGE (gb_events_page_get_type ())
G_DECLARE_FINAL_TYPE (GbEventsPage, gb_events_page, GB, EVENTS_PAGE, GbTabPage)

struct _GbEventsPage
{
  GbTabPage page;

  GtkDropDown *choice;
  GtkWidget *unzoom;
  GtkPaned *split;
  GbGraph *graph;
  GPtrArray *sources; /* GbEventSource; the choice after the last is every event */
  guint graphed;      /* the source that the graph shows */
  GbViewModel *list;
};

G_DEFINE_FINAL_TYPE (GbEventsPage, gb_events_page, GB_TYPE_TAB_PAGE)

#define source_at(self, i) ((GbEventSource *) (self)->sources->pdata[i])

/* The source that @view is filtered to, or the number of sources. */
static guint
find_source (GbEventsPage *self, const GbView *view, guint *filter)
{
  for (*filter = 0; view->filters[*filter] != NULL; ++*filter)
    for (guint i = 0; i < self->sources->len; i++)
      if (g_str_equal (((GbEventSource *) self->sources->pdata[i])->query, view->filters[*filter]))
        return i;
  return self->sources->len;
}

static void
follow_list (GbEventsPage *self)
{
  const GbView *list = gb_view_model_get_view (self->list);
  guint filter, index = find_source (self, list, &filter);
  g_autoptr (GbViewModel) model = NULL;

  gtk_drop_down_set_selected (self->choice, index);
  gtk_widget_set_visible (self->unzoom, !gb_range_equal (list->range, GB_RANGE_WHOLE));
  if (index == self->graphed)
    return;
  if ((self->graphed = index) < self->sources->len)
    model = gb_view_model_new (gb_view_model_get_tab (self->list), source_at (self, index)->graph);
  gb_graph_set_model (self->graph, model);
}

static void
on_chosen (GbEventsPage *self)
{
  guint index = gtk_drop_down_get_selected (self->choice), filter;
  g_autoptr (GbView) view = gb_view_model_dup_view (self->list);
  guint old = find_source (self, view, &filter);

  if (old == index)
    return;
  if (old < self->sources->len)
    gb_view_remove_filter (view, filter);
  if (index < self->sources->len)
    gb_view_add_filter (view, source_at (self, index)->query);
  gb_view_model_change (self->list, g_steal_pointer (&view));
}

static void
on_unzoom (GbEventsPage *self)
{
  gb_tab_model_set_range (gb_view_model_get_tab (self->list), GB_RANGE_WHOLE);
}

static void
on_close (GtkWidget *pane)
{
  gtk_widget_activate_action (pane, "tabs.close", NULL);
}

static GbView *
new_view (const GbEventSource *first)
{
  static const char *const columns[] = { "time", "event",    "allocator", "address",
                                         "size", "metadata", "thread",    "function" };
  gboolean is_custom = g_str_equal (first->graph->table->id, "custom");
  GbView *view = gb_view_new (gb_table_find ("events", NULL));

  for (guint i = 0; i < G_N_ELEMENTS (columns); i++)
    if (is_custom
        || (!g_str_equal (columns[i], "allocator") && !g_str_equal (columns[i], "metadata")))
      gb_view_place_column (view, columns[i], FALSE, G_MAXUINT);
  view->sort = g_strdup ("time");
  gb_view_add_filter (view, first->query);
  return view;
}

static void
start (gpointer data)
{
  GbEventsPage *self = data;
  g_autoptr (GbTabModel) tab = gb_tab_model_new (self->page.session);
  g_autoptr (GbView) view = NULL;
  int width = gtk_widget_get_width (GTK_WIDGET (gtk_widget_get_root (data))); /* 0 at the start */

  self->sources = gb_overview_list_sources (self->page.trace);
  self->graphed = G_MAXUINT;
  view = new_view (source_at (self, 0));
  gb_tab_model_set_range (tab, gb_session_get_range (self->page.session));
  self->list = gb_view_model_new (tab, view);
  g_object_set (self->list, "layout", "table", "details", width == 0 || width >= NARROW_WIDTH,
                NULL);
  for (guint i = 0; i < self->sources->len; i++)
    {
      gb_widget_add_choice (self->choice, source_at (self, i)->name);
      gb_view_model_name_filter (self->list, source_at (self, i)->query, source_at (self, i)->name);
    }
  gb_widget_add_choice (self->choice, _ ("Every event"));

  self->page.focus = GTK_WIDGET (gb_pane_new (self->list));
  gtk_paned_set_start_child (self->split, self->page.focus);
  gb_graph_bind (self->graph, tab);
  g_signal_connect (self->page.focus, "close", G_CALLBACK (on_close), NULL);
  gb_observe (self->list, "notify::view", follow_list, self);
  gb_observe (self->choice, "notify::selected", on_chosen, self);
  follow_list (self);
}

static void
clear (gpointer data)
{
  GbEventsPage *self = data;

  g_signal_handlers_disconnect_by_data (self->choice, self);
  g_clear_pointer (&self->sources, g_ptr_array_unref);
  g_clear_object (&self->list);
}

static void
gb_events_page_class_init (GbEventsPageClass *klass)
{
  klass->parent_class.start = start;
  klass->parent_class.clear = clear;
  g_type_ensure (GB_TYPE_GRAPH);
  gb_template_use (klass, "pages/gb-events-page.ui");
  gb_template_bind (klass, GbEventsPage, choice);
  gb_template_bind (klass, GbEventsPage, unzoom);
  gb_template_bind (klass, GbEventsPage, split);
  gb_template_bind (klass, GbEventsPage, graph);
  gtk_widget_class_bind_template_callback (klass, on_unzoom);
}

static void
gb_events_page_init (GbEventsPage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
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
  "view-list-symbolic",
  N_ ("Each allocation and free with its stack, and a memory graph for each allocator"),
  is_available,
  gb_events_page_get_type,
};
