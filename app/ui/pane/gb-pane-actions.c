/* gb-pane-actions.c: the pane's actions, when each is enabled, and their keys. */
#include "analysis/view/gb-expr.h"
#include "ui/pane/gb-pane-private.h"

static const char *const chart_names[] = { "lines", "stacked", "bars", "flame" };

static const GbPaneShortcut shortcuts[] = {
  { N_ ("Graph and Table"), N_ ("Undo"), "<Control>z BackSpace", "pane.undo" },
  { N_ ("Graph and Table"), N_ ("Redo"), "<Control><Shift>z <Control>y", "pane.redo" },
  { N_ ("Graph and Table"), N_ ("Presets"), "<Control>p", "pane.presets" },
  { N_ ("Graph and Table"), N_ ("Choose Columns"), "<Control>e", "pane.columns" },
  { N_ ("Graph and Table"), N_ ("Graph and Table"), "<Control><Shift>b", "pane.show-both" },
  { N_ ("Graph and Table"), N_ ("Graph Only"), "<Control><Shift>g", "pane.show-graph" },
  { N_ ("Graph and Table"), N_ ("Table Only"), "<Control><Shift>t", "pane.show-table" },
  { N_ ("Graph and Table"), N_ ("Details"), "<Control>d", "pane.details" },
  { N_ ("Graph and Table"), N_ ("Copy as Command"), "<Control><Shift>c", "pane.copy-command" },
  { N_ ("Zoom"), N_ ("Zoom In"), "<Control>plus <Control>equal", "pane.zoom-in" },
  { N_ ("Zoom"), N_ ("Zoom Out"), "<Control>minus", "pane.zoom-out" },
  { N_ ("Zoom"), N_ ("Whole Trace"), "<Control>0 <Control>underscore", "pane.zoom-full" },
  { N_ ("Zoom"), N_ ("Zoom to Selection"), "<Control>period", "pane.zoom-selection" },
  { N_ ("Zoom"), N_ ("Selection in New Tab"), "<Control>greater", "pane.zoom-new-tab" },
  { N_ ("Zoom"), N_ ("Go to Peak"), "<Control><Shift>p", "pane.go-to-peak" },
  { N_ ("Zoom"), N_ ("Focus the Legend"), "<Control>l", "pane.focus-legend" },
  { N_ ("Find and Filter"), N_ ("Find"), "<Control>f", "pane.find" },
  { N_ ("Find and Filter"), N_ ("Find Next"), "F3", "pane.find-next" },
  { N_ ("Find and Filter"), N_ ("Find Previous"), "<Shift>F3", "pane.find-previous" },
  { N_ ("Find and Filter"), N_ ("Filter"), "<Control><Shift>f", "pane.filter" },
  { N_ ("Find and Filter"), N_ ("Filter To Selection"), "<Control>i", "pane.filter-to" },
  { N_ ("Find and Filter"), N_ ("Filter Out Selection"), "Delete", "pane.filter-out" },
  { N_ ("Find and Filter"), N_ ("Find Leaks"), "<Control><Shift>l", "pane.leaks" },
  { N_ ("Find and Filter"), N_ ("View Callers"), "<Alt>Up", "pane.callers" },
  { N_ ("Find and Filter"), N_ ("View Callees"), "<Alt>Down", "pane.callees" },
  { N_ ("Find and Filter"), N_ ("Back to All Stacks"), "<Alt>Left", "pane.unflip" },
  { N_ ("Table"), N_ ("Focus the Table"), "<Control>t", "pane.focus-table" },
  { N_ ("Table"), N_ ("Open, Then Follow the Heaviest Path"), "Right" },
  { N_ ("Table"), N_ ("Close, Then Go to the Parent"), "Left" },
  { N_ ("Table"), N_ ("Select All"), "<Control>a" },
  { N_ ("Table"), N_ ("Copy"), "<Control>c", "pane.copy" },
  { N_ ("Table"), N_ ("Open the Menu"), "<Shift>F10" },
  { N_ ("Headers"), N_ ("Focus the Headers"), "<Control>h", "pane.focus-headers" },
  { N_ ("Headers"), N_ ("Move a Column or the Gold Bar"), "<Control>Left <Control>Right" },
  { N_ ("Headers"), N_ ("Resize a Column"), "<Shift>Left <Shift>Right" },
  { N_ ("Headers"), N_ ("Sort"), "Return" },
  { NULL },
};

const GbPaneShortcut *
gb_pane_list_shortcuts (void)
{
  return shortcuts;
}

static void
undo (GbPane *self)
{
  gb_pane_travel (self, FALSE);
}

static void
redo (GbPane *self)
{
  gb_pane_travel (self, TRUE);
}

static void
close_pane (GbPane *self)
{
  g_signal_emit_by_name (self, "close");
}

static void
stop_comparing (GbPane *self)
{
  gb_pane_set_baseline (self, NULL, NULL);
}

static void
open_presets (GbPane *self)
{
  gtk_menu_button_popup (GTK_MENU_BUTTON (self->preset_button));
}

static void
open_leaks (GbPane *self)
{
  gtk_menu_button_popup (GTK_MENU_BUTTON (self->leak_button));
}

static void
focus_table (GbPane *self)
{
  gb_pane_show_table (self);
  gtk_widget_grab_focus (GTK_WIDGET (self->grid));
}

static void
focus_headers (GbPane *self)
{
  gb_pane_show_table (self);
  gb_grid_focus_header (self->grid);
}

static void
focus_legend (GbPane *self)
{
  gb_graph_focus_legend (self->graph);
}

static void
open_columns (GbPane *self)
{
  gb_pane_show_table (self);
  gb_pane_popup_header_menu (self, GB_NO_SLOT, 0, 0);
}

static gboolean
get_span (GbPane *self, GbRange *span)
{
  return gb_graph_get_selection (self->graph, span) && span->from < span->to;
}

static void
show_summary_table (GbPane *self)
{
  GbRange span;

  if (get_span (self, &span))
    gb_graph_zoom_to_selection (self->graph);
  focus_table (self);
}

static void
open_new_tab (GbPane *self)
{
  g_signal_emit_by_name (self, "open-in-new-tab", self->view);
}

static void
zoom_new_tab (GbPane *self)
{
  g_autoptr (GbView) view = gb_view_copy (self->view);
  GbRange span;

  if (get_span (self, &span))
    view->range = span;
  g_signal_emit_by_name (self, "open-in-new-tab", view);
}

static void
show_survivors (GbPane *self)
{
  GbRange span;

  if (get_span (self, &span))
    gb_pane_show_survivors (self, span.from, span.to, GB_TIME_END);
}

static void
show_live_here (GbPane *self)
{
  gb_pane_show_live (self, self->target_time);
}

static void
find_next (GbPane *self)
{
  gb_pane_find (self, 1);
}

static void
find_previous (GbPane *self)
{
  gb_pane_find (self, -1);
}

static void
new_filter (GbPane *self)
{
  gb_pane_prompt_filter (self, NULL);
}

static void
clear_filters (GbPane *self)
{
  GbView *view = gb_view_copy (self->view);

  while (view->filters[0] != NULL)
    gb_view_remove_filter (view, 0);
  gb_pane_change (self, view);
}

/* TRUE if the request has an answer; otherwise says why not. */
static gboolean
check_answer (GbPane *self, const GError *error)
{
  if (error != NULL && !g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    gb_pane_say (self, "%s", error->message);
  return error == NULL;
}

static void
filter_by (GbPane *self, GStrv taken, const GError *error, gboolean exclude)
{
  g_auto (GStrv) queries = taken;
  const GbVisibleRows *sight = gb_row_loader_get_visible (self->feed);
  guint n = check_answer (self, error) ? g_strv_length (queries) : 0;
  char *query, *name;
  GbView *view;

  if (n == 0 || sight == NULL)
    return;
  if (n == 1 && gb_row_loader_is_selected (self->feed, sight->cursor))
    name = g_strdup_printf (exclude ? _ ("Without %s") : _ ("Only %s"),
                            sight->cursor_row->rows->label);
  else
    name = g_strdup_printf (exclude ? ngettext ("Without %u row", "Without %u rows", n)
                                    : ngettext ("Only %u row", "Only %u rows", n),
                            n);
  query = gb_expr_any ((const char *const *) queries, exclude);
  view = gb_view_copy (self->view);
  gb_pane_drop_filter (view, query);
  gb_view_add_filter (view, query);
  g_hash_table_insert (self->filter_names, query, name);
  gb_pane_change (self, view);
}

static void
on_included (gpointer queries, const GError *error, gpointer self)
{
  filter_by (self, queries, error, FALSE);
}

static void
on_excluded (gpointer queries, const GError *error, gpointer self)
{
  filter_by (self, queries, error, TRUE);
}

static void
filter_to (GbPane *self)
{
  gb_row_loader_list_queries (self->feed, FALSE, on_included, self);
}

static void
filter_out (GbPane *self)
{
  gb_row_loader_list_queries (self->feed, FALSE, on_excluded, self);
}

static void
copy_text (GbPane *self, const char *text)
{
  g_autofree char *valid = g_utf8_make_valid (text, -1);

  gdk_clipboard_set_text (gtk_widget_get_clipboard (GTK_WIDGET (self)), valid);
}

static void
on_formatted (gpointer result, const GError *error, gpointer self)
{
  g_autofree char *text = result;

  if (check_answer (self, error))
    copy_text (self, text);
}

static void
copy_rows (GbPane *self)
{
  gb_row_loader_format_selection (self->feed, on_formatted, self);
}

static void
copy_name (GbPane *self)
{
  copy_text (self, self->target_label);
}

static void
copy_command (GbPane *self)
{
  g_autofree char *command = gb_view_options_format_command (
      &self->options, self->view, self->trace, self->path, self->baseline_path,
      self->baseline.trace != NULL ? &self->baseline.range : NULL);

  copy_text (self, command);
  gb_pane_say (self, _ ("Copied: %s"), command);
}

static void
expand_all (GbPane *self)
{
  gb_pane_show_table (self);
  gb_row_loader_step (self->feed, &(GbRowStep){ .kind = GB_ROWS_OPEN_ALL });
}

static void
collapse_all (GbPane *self)
{
  gb_row_loader_step (self->feed, &(GbRowStep){ .kind = GB_ROWS_CLOSE_ALL });
}

static void
flip (GbPane *self, GbFlip way, const char *name, gboolean by_module)
{
  GbView *view = gb_view_copy (self->view);

  gb_view_set_flip (view, way, name, by_module);
  gb_pane_change (self, view);
}

static void
unflip (GbPane *self)
{
  flip (self, GB_FLIP_NONE, NULL, FALSE);
}

static void
swap_flip (GbPane *self)
{
  const GbView *view = self->view;

  if (view->flip != GB_FLIP_NONE)
    flip (self, view->flip == GB_FLIP_CALLERS ? GB_FLIP_CALLEES : GB_FLIP_CALLERS, view->flip_name,
          view->by_module);
}

/* The name of the action says which way, and by what. */
static void
on_flip (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  GbPane *self = data;
  const char *name = g_action_get_name (G_ACTION (action));
  gboolean by_module = g_str_has_prefix (name, "module-");

  flip (self, g_str_has_suffix (name, "callers") ? GB_FLIP_CALLERS : GB_FLIP_CALLEES,
        by_module ? self->target_module : self->target_function, by_module);
}

static void
on_layout (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  const char *name = parameter != NULL ? g_variant_get_string (parameter, NULL)
                                       : g_action_get_name (G_ACTION (action));

  gb_pane_set_layout (data, g_str_has_suffix (name, "graph")   ? GB_LAYOUT_GRAPH
                            : g_str_has_suffix (name, "table") ? GB_LAYOUT_TABLE
                                                               : GB_LAYOUT_BOTH);
}

static void
on_chart (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  GbPane *self = data;
  GbView *view = gb_view_copy (self->view);

  for (guint i = 0; i < G_N_ELEMENTS (chart_names); i++)
    if (g_str_equal (chart_names[i], g_variant_get_string (parameter, NULL)))
      view->chart = i;
  gb_pane_change (self, view);
}

static void
on_details (GSimpleAction *action, GVariant *state, gpointer data)
{
  GbPane *self = data;

  if (g_variant_get_boolean (state))
    gb_pane_show_table (self);
  else
    gtk_widget_grab_focus (GTK_WIDGET (self));
  g_simple_action_set_state (action, state);
  gtk_widget_set_visible (self->details, g_variant_get_boolean (state));
  gb_pane_update_details (self);
}

static void
on_preset (GSimpleAction *action, GVariant *name, gpointer data)
{
  gb_pane_apply_preset (data, g_variant_get_string (name, NULL));
}

static void
on_export (GSimpleAction *action, GVariant *format, gpointer data)
{
  gb_pane_export (data, g_variant_get_string (format, NULL));
}

static void
on_edit_filter (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  GbPane *self = data;
  guint index = g_variant_get_int32 (parameter);

  if (index < g_strv_length (self->view->filters))
    gb_pane_prompt_filter (self, self->view->filters[index]);
}

static void
on_remove_filter (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  GbPane *self = data;
  GbView *view = gb_view_copy (self->view);
  guint index = g_variant_get_int32 (parameter);

  if (index < g_strv_length (view->filters))
    gb_view_remove_filter (view, index);
  gb_pane_change (self, view);
}

static const GActionEntry entries[] = {
  { "callers", on_flip },
  { "callees", on_flip },
  { "module-callers", on_flip },
  { "module-callees", on_flip },
  { "show-both", on_layout },
  { "show-graph", on_layout },
  { "show-table", on_layout },
  { "layout", on_layout, "s", "''" },
  { "chart", on_chart, "s", "''" },
  { "preset", on_preset, "s", "''" },
  { "details", NULL, NULL, "false", on_details },
  { "export", on_export, "s" },
  { "edit-filter", on_edit_filter, "i" },
  { "remove-filter", on_remove_filter, "i" },
};

/* Actions that take nothing but the pane, or its graph. */
static const struct
{
  const char *name;
  void (*on_pane) (GbPane *self);
  void (*on_graph) (GbGraph *graph);
} commands[] = {
  { "undo", undo },
  { "redo", redo },
  { "close", close_pane },
  { "stop-comparing", stop_comparing },
  { "presets", open_presets },
  { "save-preset", gb_pane_prompt_preset_name },
  { "delete-preset", gb_pane_delete_preset },
  { "budget", gb_pane_prompt_budget },
  { "columns", open_columns },
  { "leaks", open_leaks },
  { "survivors", show_survivors },
  { "live-here", show_live_here },
  { "focus-table", focus_table },
  { "focus-headers", focus_headers },
  { "summary-table", show_summary_table },
  { "new-tab", open_new_tab },
  { "zoom-new-tab", zoom_new_tab },
  { "find", gb_pane_start_find },
  { "find-next", find_next },
  { "find-previous", find_previous },
  { "filter", new_filter },
  { "filter-to", filter_to },
  { "filter-out", filter_out },
  { "clear-filters", clear_filters },
  { "copy", copy_rows },
  { "copy-name", copy_name },
  { "copy-command", copy_command },
  { "expand-all", expand_all },
  { "collapse-all", collapse_all },
  { "unflip", unflip },
  { "swap-flip", swap_flip },
  { "zoom-in", NULL, gb_graph_zoom_in },
  { "zoom-out", NULL, gb_graph_zoom_out },
  { "zoom-full", NULL, gb_graph_zoom_full },
  { "zoom-selection", NULL, gb_graph_zoom_to_selection },
  { "go-to-peak", NULL, gb_graph_go_to_peak },
  { "focus-legend", focus_legend },
};

static void
on_command (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  g_autoptr (GbPane) self = g_object_ref (data); /* closing drops the window's reference */

  for (guint i = 0; i < G_N_ELEMENTS (commands); i++)
    if (!g_str_equal (commands[i].name, g_action_get_name (G_ACTION (action))))
      continue;
    else if (commands[i].on_pane != NULL)
      commands[i].on_pane (self);
    else
      commands[i].on_graph (self->graph);
}

static void
add_keys (GbPane *self)
{
  GtkEventController *keys = gtk_shortcut_controller_new ();

  for (const GbPaneShortcut *key = shortcuts; key->title != NULL; key++)
    {
      g_autofree char *either = g_strdelimit (g_strdup (key->accelerator), " ", '|');

      if (key->action != NULL)
        gtk_shortcut_controller_add_shortcut (
            GTK_SHORTCUT_CONTROLLER (keys),
            gtk_shortcut_new (gtk_shortcut_trigger_parse_string (either),
                              gtk_named_action_new (key->action)));
    }
  gtk_widget_add_controller (GTK_WIDGET (self), keys);
}

void
gb_pane_init_actions (GbPane *self)
{
  self->actions = g_simple_action_group_new ();
  g_action_map_add_action_entries (G_ACTION_MAP (self->actions), entries, G_N_ELEMENTS (entries),
                                   self);
  for (guint i = 0; i < G_N_ELEMENTS (commands); i++)
    g_action_map_add_action_entries (G_ACTION_MAP (self->actions),
                                     &(GActionEntry){ commands[i].name, on_command }, 1, self);
  gb_pane_init_column_actions (self);
  gtk_widget_insert_action_group (GTK_WIDGET (self), "pane", G_ACTION_GROUP (self->actions));
  add_keys (self);
}

static GSimpleAction *
get_action (GbPane *self, const char *name)
{
  return G_SIMPLE_ACTION (g_action_map_lookup_action (G_ACTION_MAP (self->actions), name));
}

static void
enable (GbPane *self, const char *action, gboolean enabled)
{
  g_simple_action_set_enabled (get_action (self, action), enabled);
}

void
gb_pane_set_state (GbPane *self, const char *action, const char *state)
{
  g_simple_action_set_state (get_action (self, action),
                             g_variant_new_take_string (g_utf8_make_valid (state, -1)));
}

void
gb_pane_update_actions (GbPane *self)
{
  const GbVisibleRows *sight = gb_row_loader_get_visible (self->feed);
  const GbView *view = self->view;
  gboolean leaks = gb_pane_can_ask_leaks (self);
  /* A row that a menu was just opened on may not have been reported as selected yet. */
  gboolean selected =
      self->target_label != NULL || (sight != NULL && !gtk_bitset_is_empty (sight->selection));
  GbRange span;

  enable (self, "undo", self->past->len > 0);
  enable (self, "redo", self->future->len > 0);
  enable (self, "callers", self->target_function != NULL);
  enable (self, "callees", self->target_function != NULL);
  enable (self, "module-callers", self->target_module != NULL);
  enable (self, "module-callees", self->target_module != NULL);
  enable (self, "unflip", view->flip != GB_FLIP_NONE || view->by_module);
  enable (self, "filter-to", selected);
  enable (self, "filter-out", selected);
  enable (self, "copy", selected);
  enable (self, "copy-name", self->target_label != NULL);
  enable (self, "clear-filters", view->filters[0] != NULL);
  enable (self, "delete-preset", gb_pane_can_delete_preset (self));
  enable (self, "leaks", leaks);
  enable (self, "survivors", leaks && get_span (self, &span));
  enable (self, "go-to-peak", view->table->shape != GB_SHAPE_EVENTS);

  gb_pane_set_state (self, "chart", chart_names[view->chart]);
  gb_pane_set_state (self, "preset", view->name != NULL ? view->name : "");
  g_simple_action_set_state (get_action (self, "details"),
                             g_variant_new_boolean (gtk_widget_get_visible (self->details)));
}
