/* gb-pane-body.c: the graph, the table and the details, and how each follows the others. */
#include "analysis/view/gb-expr.h"
#include "ui/pane/gb-details-panel.h"
#include "ui/pane/gb-pane-private.h"

#define PICK_DELAY 120 /* ms: a held arrow key should start no queries */
#define BUSY_DELAY 200 /* ms: quicker work should not flicker */
#define GRAPH_SHARE 0.36

void
gb_pane_set_target (GbPane *self, const char *label, const char *function, const char *module)
{
  g_free (self->target_label);
  g_free (self->target_function);
  g_free (self->target_module);
  self->target_label = g_strdup (label);
  self->target_function = g_strdup (function);
  self->target_module = g_strdup (module);
  gb_pane_update_actions (self);
}

void
gb_pane_target_row (GbPane *self, const GbRow *row)
{
  const GbView *view = row != NULL ? gb_row_loader_get_visible (self->feed)->question->view : NULL;
  const char *key = view != NULL && view->group[0] != NULL ? view->group[row->column] : "";

  if (row == NULL)
    gb_pane_set_target (self, NULL, NULL, NULL);
  else if (row->kind == GB_ROW_FRAME && g_str_equal (key, "stack"))
    gb_pane_set_target (self, row->label, view->by_module ? NULL : row->label,
                        view->by_module ? row->label : row->module);
  else if (row->kind == GB_ROW_GROUP)
    gb_pane_set_target (self, row->label, g_str_equal (key, "function") ? row->label : NULL,
                        g_str_equal (key, "module") ? row->label : row->module);
  else
    gb_pane_set_target (self, row->label, NULL, NULL);
}

static void
on_highlight_queries (gpointer result, const GError *error, gpointer data)
{
  GbPane *self = data;
  g_auto (GStrv) queries = result;
  g_autofree char *query = NULL;

  if (queries != NULL && queries[0] != NULL)
    query = gb_expr_any ((const char *const *) queries, FALSE);
  gb_graph_set_highlight (self->graph, query);
}

void
gb_pane_update_details (GbPane *self)
{
  if (gtk_widget_get_visible (self->details))
    gb_details_panel_update (GB_DETAILS_PANEL (self->details));
}

static void
follow_pick (gpointer data)
{
  GbPane *self = data;

  self->picked_id = 0;
  gb_row_loader_list_queries (self->feed, FALSE, on_highlight_queries, self);
  gb_pane_update_details (self);
}

static void
on_picked (GbPane *self)
{
  const GbVisibleRows *sight = gb_row_loader_get_visible (self->feed);

  /* An open menu keeps the target that it was opened on. */
  if (!gb_widget_has_open_menu (GTK_WIDGET (self)))
    gb_pane_target_row (self, sight != NULL && sight->cursor_row != NULL ? sight->cursor_row->rows
                                                                         : NULL);
  gb_pane_update_actions (self);
  g_clear_handle_id (&self->picked_id, g_source_remove);
  self->picked_id = g_timeout_add_once (PICK_DELAY, follow_pick, self);
}

static void
show_notice (GbPane *self, const char *title, const char *text)
{
  gtk_widget_set_visible (self->notice, title != NULL);
  gb_widget_set_text (self->notice_title, title != NULL ? title : "");
  gb_widget_set_text (self->notice_text, text != NULL ? text : "");
}

static void
update_notice (GbPane *self)
{
  const GbVisibleRows *sight = gb_row_loader_get_visible (self->feed);
  const GbView *view = sight != NULL ? sight->question->view : NULL;

  if (gb_row_loader_get_error (self->feed) != NULL)
    show_notice (self, _ ("This table cannot be shown"),
                 gb_row_loader_get_error (self->feed)->message);
  else if (sight == NULL || sight->page->n_total > 0)
    show_notice (self, NULL, NULL);
  else if (!gb_trace_has_table (self->trace, view->table))
    show_notice (self, _ ("This trace has no such data"),
                 view->table->hint != NULL ? _ (view->table->hint) : NULL);
  else if (view->filters[0] != NULL)
    show_notice (self, _ ("Nothing matches the filters"),
                 _ ("Remove a filter above, or undo with Ctrl+Z."));
  else if (view->flip != GB_FLIP_NONE)
    show_notice (self, _ ("No stack here has that frame"),
                 _ ("Zoom out, or go back to all stacks."));
  else if (self->baseline.trace != NULL)
    show_notice (self, _ ("No differences"), _ ("Choose other columns or another range."));
  else
    show_notice (self, _ ("Nothing in this range"),
                 _ ("Zoom out with Ctrl+0, or undo with Ctrl+Z."));
}

static void
on_rows_changed (GbPane *self)
{
  update_notice (self);
  gb_pane_update_find_status (self);
  if (g_error_matches (gb_row_loader_get_error (self->feed), GB_ERROR, GB_ERROR_DAMAGED))
    gtk_widget_activate_action (GTK_WIDGET (self), "win.repair", NULL);
}

static void
show_busy (gpointer data)
{
  GbPane *self = data;

  self->busy_id = 0;
  gtk_spinner_start (GTK_SPINNER (self->spinner));
  gtk_widget_add_css_class (GTK_WIDGET (self->grid), "stale");
  if (gb_row_loader_get_visible (self->feed) == NULL)
    show_notice (self, _ ("Adding up…"), NULL);
}

static void
on_busy_changed (GbPane *self)
{
  gboolean busy = gb_row_loader_is_busy (self->feed);

  g_clear_handle_id (&self->busy_id, g_source_remove);
  if (busy)
    self->busy_id = g_timeout_add_once (BUSY_DELAY, show_busy, self);
  else
    {
      gtk_spinner_stop (GTK_SPINNER (self->spinner));
      gtk_widget_remove_css_class (GTK_WIDGET (self->grid), "stale");
    }
}

static void
on_message (GbPane *self, const char *message)
{
  gb_pane_say (self, "%s", message);
}

/* The table may still be showing an earlier range or filter, so only its columns are taken. */
static void
on_view_requested (GbPane *self, const GbView *requested)
{
  GbView *view = gb_view_copy (self->view);

  g_strfreev (view->group);
  g_strfreev (view->columns);
  g_free (view->sort);
  view->group = g_strdupv (requested->group);
  view->columns = g_strdupv (requested->columns);
  view->sort = g_strdup (requested->sort);
  gb_pane_change (self, view);
}

static void
on_row_activated (GbPane *self)
{
  g_action_group_change_action_state (G_ACTION_GROUP (self->actions), "details",
                                      g_variant_new_boolean (TRUE));
}

static void
on_range_requested (GbPane *self, gint64 from, gint64 to)
{
  gb_pane_set_range (self, (GbRange){ from, to });
}

static void
on_hidden_series_requested (GbPane *self, GStrv names)
{
  GbView *view = gb_view_copy (self->view);

  g_strfreev (view->hidden_series);
  view->hidden_series = g_strdupv (names);
  gb_pane_change (self, view);
}

static void
on_box_activated (GbPane *self, GStrv path)
{
  gb_row_loader_step (self->feed, &(GbRowStep){ .kind = GB_ROWS_REVEAL, .path = path });
}

/* Until the user moves the handle, the graph keeps its share of any height. */
static void
on_split_resized (GbPane *self)
{
  int most;

  g_object_get (self->split, "max-position", &most, NULL);
  if (self->layout == GB_LAYOUT_BOTH && most < G_MAXINT
      && !g_object_get_data (G_OBJECT (self->split), "placed"))
    {
      g_object_set_data (G_OBJECT (self->split), "placed", self);
      gtk_paned_set_position (GTK_PANED (self->split),
                              (int) (gtk_widget_get_height (self->split) * GRAPH_SHARE));
    }
}

static GtkWidget *
build_graph (GbPane *self)
{
  GtkWidget *graph = gb_graph_new ();

  self->graph = GB_GRAPH (graph);
  g_object_connect (graph, "swapped-signal::range-requested", on_range_requested, self,
                    "swapped-signal::selection-changed", gb_pane_update_actions, self,
                    "swapped-signal::hidden-series-requested", on_hidden_series_requested, self,
                    "swapped-signal::menu-requested", gb_pane_popup_graph_menu, self,
                    "swapped-signal::box-activated", on_box_activated, self,
                    "swapped-signal::box-menu-requested", gb_pane_popup_box_menu, self, NULL);
  return graph;
}

static GtkWidget *
build_notice (GbPane *self)
{
  self->notice =
      g_object_new (GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "spacing", 6, "valign",
                    GTK_ALIGN_CENTER, "can-target", FALSE, "visible", FALSE, NULL);
  self->notice_title = gtk_label_new (NULL);
  self->notice_text = g_object_new (GTK_TYPE_LABEL, "wrap", TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR,
                                    "justify", GTK_JUSTIFY_CENTER, NULL);
  gtk_widget_add_css_class (self->notice, "notice");
  gtk_widget_add_css_class (self->notice_title, "heading");
  gtk_widget_add_css_class (self->notice_text, "dim-label");
  gtk_box_append (GTK_BOX (self->notice), self->notice_title);
  gtk_box_append (GTK_BOX (self->notice), self->notice_text);
  return self->notice;
}

static GtkWidget *
build_table (GbPane *self)
{
  GtkWidget *overlay = gtk_overlay_new ();

  self->grid = GB_GRID (gb_grid_new (self->feed));
  g_object_connect (self->grid, "swapped-signal::view-requested", on_view_requested, self,
                    "swapped-signal::header-menu", gb_pane_popup_header_menu, self,
                    "swapped-signal::row-menu", gb_pane_popup_row_menu, self,
                    "swapped-signal::row-activated", on_row_activated, self,
                    "swapped-signal::message", on_message, self, NULL);
  g_object_connect (self->feed, "swapped-signal::changed", on_rows_changed, self,
                    "swapped-signal::picked", on_picked, self, "swapped-signal::busy-changed",
                    on_busy_changed, self, "swapped-signal::failed", on_message, self, NULL);

  gtk_overlay_set_child (GTK_OVERLAY (overlay),
                         g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", self->grid, "hexpand",
                                       TRUE, "overlay-scrolling", FALSE, "min-content-height", 110,
                                       "min-content-width", 240, NULL));
  gtk_overlay_add_overlay (GTK_OVERLAY (overlay), build_notice (self));
  return overlay;
}

GtkWidget *
gb_pane_build_body (GbPane *self)
{
  self->details = gb_details_panel_new (self->feed, self->path);
  gtk_widget_set_visible (self->details, FALSE);
  /* A narrow handle takes the pointer well beyond itself, over half of the headers. */
  self->lower = g_object_new (GTK_TYPE_PANED, "wide-handle", TRUE, "start-child",
                              build_table (self), "end-child", self->details, "resize-end-child",
                              FALSE, "shrink-start-child", FALSE, "shrink-end-child", FALSE, NULL);
  self->split =
      g_object_new (GTK_TYPE_PANED, "wide-handle", TRUE, "orientation", GTK_ORIENTATION_VERTICAL,
                    "vexpand", TRUE, "start-child", build_graph (self), "end-child", self->lower,
                    "shrink-start-child", FALSE, "shrink-end-child", FALSE, NULL);
  g_signal_connect_swapped (self->split, "notify::max-position", G_CALLBACK (on_split_resized),
                            self);
  return self->split;
}

void
gb_pane_update_body (GbPane *self)
{
  gtk_widget_set_visible (GTK_WIDGET (self->graph), self->layout != GB_LAYOUT_TABLE);
  gtk_widget_set_visible (self->lower, self->layout != GB_LAYOUT_GRAPH);
}
