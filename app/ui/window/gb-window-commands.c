/* gb-window-commands.c: the menus, and the actions and keys behind them.
 *
 * A pane's own keys work wherever the focus is: the window passes on those that nothing else took.
 */
#include "settings/gb-suppressions.h"
#include "ui/window/gb-window-internal.h"

static void
choose_file (GbWindow *self, const char *title, const char *filter_name, const char *patterns,
             void (*chosen) (GbWindow *, const char *))
{
  gb_dialog_open_file (GTK_WIDGET (self), title, filter_name, patterns, (GbFileChosen) chosen);
}

static void
choose_trace (GbWindow *self, const char *title, void (*chosen) (GbWindow *, const char *))
{
  g_autofree char *patterns = gb_document_dup_patterns ();

  choose_file (self, title, _ ("Traces"), patterns, chosen);
}

static void
open_trace (GbWindow *self)
{
  choose_trace (self, _ ("Open Trace"), gb_window_open);
}

static void
new_window (GbWindow *self)
{
  gb_window_new (gtk_window_get_application (GTK_WINDOW (self)));
}

static void
save_copy (GbWindow *self)
{
  g_autofree char *base = g_filename_display_basename (gb_document_get_path (self->document));
  g_autofree char *name = g_str_has_suffix (base, ".goldbar")
                              ? g_strconcat ("copy-", base, NULL)
                              : g_strconcat (base, ".goldbar", NULL);

  gb_dialog_save_file (GTK_WIDGET (self), _ ("Save a Copy"), name,
                       (GbFileChosen) gb_window_save_copy);
}

static void
quit (GbWindow *self)
{
  g_action_group_activate_action (G_ACTION_GROUP (g_application_get_default ()), "quit", NULL);
}

static void
load_profile (GbWindow *self)
{
  choose_file (self, _ ("Apply WPA Profile"), _ ("WPA Profiles"), "*.wpaProfile *.wpaprofile",
               gb_window_load_profile);
}

static void
load_stack_tags (GbWindow *self)
{
  choose_file (self, _ ("Load Stack Tags"), _ ("Stack Tags"), "*.stacktags",
               gb_window_load_stack_tags);
}

static void
load_suppressions (GbWindow *self)
{
  choose_file (self, _ ("Load Leak Suppressions"), NULL, NULL, gb_window_load_suppressions);
}

static void
use_builtin_suppressions (GbWindow *self)
{
  gb_window_load_suppressions (self, GB_SUPPRESSIONS_BUILTIN);
}

static void
new_tab (GbWindow *self)
{
  gb_window_add_analysis (self, NULL, NULL);
}

static void
duplicate_tab (GbWindow *self)
{
  g_autofree char *state = gb_analysis_tab_save (gb_window_ensure_analysis (self));

  gb_window_add_analysis (self, NULL, state);
}

static void
on_baseline_chosen (GbWindow *self, const char *path)
{
  duplicate_tab (self);
  gb_comparison_start (gb_analysis_tab_get_comparison (gb_window_get_analysis (self)), path,
                       GB_RANGE_WHOLE);
}

static void
compare_trace (GbWindow *self)
{
  choose_trace (self, _ ("Choose the Baseline"), on_baseline_chosen);
}

/* The baseline is the selected span, or else what is shown. */
static void
compare_range (GbWindow *self)
{
  GbAnalysisTab *analysis = gb_window_ensure_analysis (self);
  GbRange range;

  if (!gb_analysis_tab_get_selection (analysis, &range) || range.from == range.to)
    range = gb_analysis_tab_get_range (analysis);
  duplicate_tab (self);
  gb_comparison_start (gb_analysis_tab_get_comparison (gb_window_get_analysis (self)), NULL, range);
  gb_window_show_message (self, _ ("Now zoom to the range that you want to compare with it"));
}

static gboolean
on_range_entered (GtkWidget *analysis, const char *text, GError **error)
{
  GbRange range = GB_RANGE_WHOLE;

  if (*text != '\0'
      && !gb_range_parse (&range, GB_WINDOW (gtk_widget_get_root (analysis))->trace, text, error))
    return FALSE;
  gb_analysis_tab_set_range (GB_ANALYSIS_TAB (analysis), range);
  return TRUE;
}

static void
zoom_to_range (GbWindow *self)
{
  GbAnalysisTab *analysis = gb_window_ensure_analysis (self);
  g_autofree char *text =
      gb_window_format_range (self->trace, gb_analysis_tab_get_range (analysis));

  gb_dialog_ask (GTK_WIDGET (analysis), _ ("Zoom to Range"),
                 _ ("Write FROM:TO, as times or the names of marks. Either side may be empty."),
                 text, _ ("_Zoom"), on_range_entered);
}

static void
show_whole_trace (GbWindow *self)
{
  gb_analysis_tab_set_range (gb_window_ensure_analysis (self), GB_RANGE_WHOLE);
}

static void
step_tab (GbWindow *self, int step)
{
  int n = gtk_notebook_get_n_pages (self->tabs);

  gtk_notebook_set_current_page (self->tabs,
                                 (gtk_notebook_get_current_page (self->tabs) + n + step) % n);
}

static void
next_tab (GbWindow *self)
{
  step_tab (self, 1);
}

static void
previous_tab (GbWindow *self)
{
  step_tab (self, -1);
}

static void
focus_explorer (GbWindow *self)
{
  gtk_widget_set_visible (GTK_WIDGET (self->explorer), TRUE);
  gtk_widget_grab_focus (GTK_WIDGET (self->explorer));
}

static void
show_about (GbWindow *self)
{
  gb_dialog_show_about (GTK_WIDGET (self));
}

/* Sections of menus; each ends with an empty command. */

static const GbWindowCommand opening[] = {
  { "open", N_ ("_Open…"), "<Control>o", FALSE, open_trace },
  { "new-window", N_ ("New _Window"), NULL, FALSE, new_window },
  { NULL },
};

static const GbWindowCommand closing[] = {
  { "save-copy", N_ ("Save a Cop_y…"), "<Control><Shift>s", TRUE, save_copy },
  { "reload", N_ ("Re_load"), "F5", TRUE, gb_window_reload },
  { "close-trace", N_ ("_Close Trace"), "<Control><Shift>w", TRUE, gb_window_close_document },
  { "quit", N_ ("_Quit"), "<Control>q", FALSE, quit },
  { NULL },
};

static const GbWindowCommand rules[] = {
  { "load-profile", N_ ("Apply _WPA Profile…"), NULL, TRUE, load_profile },
  { "load-stack-tags", N_ ("Load Stack _Tags…"), NULL, TRUE, load_stack_tags },
  { "load-suppressions", N_ ("Load Leak S_uppressions…"), NULL, TRUE, load_suppressions },
  { "builtin-suppressions", N_ ("Use _Built-in Suppressions"), NULL, TRUE,
    use_builtin_suppressions },
  { "clear-rules", N_ ("Re_move Tags and Suppressions"), NULL, TRUE, gb_window_clear_rules },
  { NULL },
};

static const GbWindowCommand comparing[] = {
  { "compare-trace", N_ ("Compare with _Another Trace…"), NULL, TRUE, compare_trace },
  { "compare-range", N_ ("Compare with This _Range"), "<Control><Shift>n", TRUE, compare_range },
  { NULL },
};

static const GbWindowCommand properties[] = {
  { "properties", N_ ("Properties and _Notes"), "<Alt>Return", TRUE, gb_window_show_properties },
  { NULL },
};

static const GbWindowCommand tabs[] = {
  { "new-tab", N_ ("_New Tab"), "<Control>n", TRUE, new_tab },
  { "duplicate-tab", N_ ("_Duplicate Tab"), "<Control>k", TRUE, duplicate_tab },
  { "rename-tab", N_ ("Rena_me Tab…"), "F2", TRUE, gb_window_rename_tab },
  { "close-tab", N_ ("_Close Tab"), "<Control>w", TRUE, gb_window_close_tab },
  { NULL },
};

static const GbWindowCommand zooming[] = {
  { "zoom-to-range", N_ ("Zoom to _Range…"), "<Control>r", TRUE, zoom_to_range },
  { NULL },
};

static const GbWindowCommand help[] = {
  { "shortcuts", N_ ("_Keyboard Shortcuts"), "<Control>question F1", FALSE,
    gb_window_show_shortcuts },
  { "about", N_ ("_About Goldbar"), NULL, FALSE, show_about },
  { NULL },
};

static const GbWindowCommand unlisted[] = {
  { "next-tab", N_ ("Next Tab"), "<Control>Page_Down", TRUE, next_tab },
  { "previous-tab", N_ ("Previous Tab"), "<Control>Page_Up", TRUE, previous_tab },
  { "whole-trace", NULL, NULL, TRUE, show_whole_trace },
  { "focus-explorer", N_ ("Go to the Graph Explorer"), "<Control>g", TRUE, focus_explorer },
  { "repair", NULL, NULL, TRUE, gb_window_repair },
  { NULL },
};

static void
on_command (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  ((GbWindowCommand *) g_object_get_data (G_OBJECT (action), "gb-command"))->run (data);
}

/* Keys are heard after the focus has had them, so a text field keeps those that it uses. */
static void
bind_keys (GbWindow *self, const char *accelerators, const char *action, const char *target)
{
  GtkShortcutController *controller = g_object_get_data (G_OBJECT (self), "gb-keys");
  g_auto (GStrv) list = g_strsplit (accelerators != NULL ? accelerators : "", " ", -1);

  for (guint i = 0; list[i] != NULL; i++)
    {
      GtkShortcut *shortcut = gtk_shortcut_new (gtk_shortcut_trigger_parse_string (list[i]),
                                                gtk_named_action_new (action));

      if (target != NULL)
        gtk_shortcut_set_arguments (shortcut, g_variant_new_string (target));
      gtk_shortcut_controller_add_shortcut (controller, shortcut);
    }
}

static char *
dup_first_key (const char *accelerators)
{
  return accelerators != NULL ? g_strndup (accelerators, strcspn (accelerators, " ")) : NULL;
}

/* @menu may be NULL. */
static void
install (GbWindow *self, GMenu *menu, const GbWindowCommand *command)
{
  g_autoptr (GSimpleAction) action = g_simple_action_new (command->name, NULL);
  g_autofree char *name = g_strconcat ("win.", command->name, NULL);
  g_autofree char *key = dup_first_key (command->accelerator);
  g_autoptr (GMenuItem) item = NULL;

  g_object_set_data (G_OBJECT (action), "gb-command", (gpointer) command);
  g_signal_connect (action, "activate", G_CALLBACK (on_command), self);
  g_action_map_add_action (G_ACTION_MAP (self), G_ACTION (action));
  g_ptr_array_add (self->commands, (gpointer) command);
  bind_keys (self, command->accelerator, name, NULL);
  if (menu == NULL)
    return;
  item = g_menu_item_new (_ (command->label), name);
  if (key != NULL)
    g_menu_item_set_attribute (item, "accel", "s", key);
  g_menu_append_item (menu, item);
}

void
gb_window_add_command (GbWindow *self, GbMenuPlace place, const GbWindowCommand *command)
{
  g_autofree char *name = g_strconcat ("win.", command->name, NULL);

  install (self, self->places[place], command);
  if (place == GB_MENU_FILE_CAPTURE)
    gtk_box_append (GTK_BOX (self->welcome_actions),
                    g_object_new (GTK_TYPE_BUTTON, "label", _ (command->label), "use-underline",
                                  TRUE, "action-name", name, NULL));
}

/* Returns the new section, borrowed. */
static GMenu *
add_section (GbWindow *self, GMenu *menu, const GbWindowCommand *commands)
{
  g_autoptr (GMenu) section = g_menu_new ();

  for (; commands != NULL && commands->name != NULL; commands++)
    install (self, section, commands);
  g_menu_append_section (menu, NULL, G_MENU_MODEL (section));
  return section;
}

/* Returns the new submenu, borrowed. */
static GMenu *
add_submenu (GMenu *menu, const char *label)
{
  g_autoptr (GMenu) submenu = g_menu_new ();

  g_menu_append_submenu (menu, label, G_MENU_MODEL (submenu));
  return submenu;
}

/* A submenu for each section of the pane's keys. */
static void
add_pane_commands (GbWindow *self, GMenu *view_menu, GMenu *section)
{
  const char *heading = NULL;
  GMenu *submenu = NULL;

  for (const GbPaneShortcut *item = gb_pane_list_shortcuts (); item->title != NULL; item++)
    {
      g_autofree char *key = dup_first_key (item->accelerator);

      if (item->action == NULL)
        continue;
      if (submenu == NULL || g_strcmp0 (heading, item->section) != 0)
        {
          g_autofree char *label =
              gb_widget_dup_mnemonic (G_MENU_MODEL (view_menu), _ (item->section));

          submenu = add_submenu (section, label);
          heading = item->section;
        }
      gb_widget_append_item (submenu, _ (item->title), "win.to-pane", item->action, key);
      bind_keys (self, item->accelerator, "win.to-pane", item->action);
    }
}

static void
build_view_menu (GbWindow *self, GMenu *menu)
{
  g_autoptr (GMenuItem) explorer = g_menu_item_new (_ ("Graph _Explorer"), "win.show-explorer");
  GMenu *panes, *frame, *themes;

  add_section (self, menu, tabs);
  add_section (self, menu, zooming);
  panes = add_section (self, menu, NULL);
  frame = add_section (self, menu, NULL);
  g_menu_append_submenu (frame, _ ("_Pages"), G_MENU_MODEL (self->pages_menu));
  g_menu_item_set_attribute (explorer, "accel", "s", "F9");
  g_menu_append_item (frame, explorer);
  bind_keys (self, "F9", "win.show-explorer", NULL);
  themes = add_submenu (frame, _ ("_Appearance"));
  g_menu_append (themes, _ ("Follow the _System"), "app.theme::system");
  g_menu_append (themes, _ ("_Light"), "app.theme::light");
  g_menu_append (themes, _ ("_Dark"), "app.theme::dark");
  add_pane_commands (self, menu, panes);
}

static void
on_targeted (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  const char *name = g_action_get_name (G_ACTION (action));
  const char *target = g_variant_get_string (parameter, NULL);
  GbWindow *self = data;

  if (g_str_equal (name, "show-page"))
    gb_window_show_page (self, target);
  else if (g_str_equal (name, "to-pane"))
    gtk_widget_activate_action (
        GTK_WIDGET (gb_analysis_tab_get_pane (gb_window_get_analysis (self))), target, NULL);
  else if (g_str_has_prefix (name, "open-"))
    gb_analysis_tab_show_graph (gb_window_add_analysis (self, NULL, NULL), target,
                                g_str_equal (name, "open-table") ? GB_LAYOUT_TABLE
                                                                 : GB_LAYOUT_BOTH);
  else
    gb_analysis_tab_show_graph (gb_window_ensure_analysis (self), target,
                                g_str_equal (name, "add-graph-only") ? GB_LAYOUT_GRAPH
                                                                     : GB_LAYOUT_BOTH);
}

static void
on_open_recent (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  g_autofree char *path = g_filename_from_uri (g_variant_get_string (parameter, NULL), NULL, NULL);

  if (path != NULL)
    gb_window_open (data, path);
}

/* These take a string, and need a trace. */
static const char *const targeted[] = { "show-graph", "add-graph-only", "open-graph",
                                        "open-table", "show-page",      "to-pane" };

static void
set_enabled (GbWindow *self, const char *name, gboolean enabled)
{
  g_simple_action_set_enabled (
      G_SIMPLE_ACTION (g_action_map_lookup_action (G_ACTION_MAP (self), name)), enabled);
}

void
gb_window_update_commands (GbWindow *self)
{
  gboolean has_trace = self->document != NULL && !gb_meter_is_running (self->loading_meter);
  GbAnalysisTab *analysis = has_trace ? gb_window_get_analysis (self) : NULL;

  for (guint i = 0; i < self->commands->len; i++)
    {
      const GbWindowCommand *command = self->commands->pdata[i];

      if (command->needs_trace)
        set_enabled (self, command->name, has_trace);
    }
  for (guint i = 0; i < G_N_ELEMENTS (targeted); i++)
    set_enabled (self, targeted[i], has_trace);
  set_enabled (self, "to-pane", analysis != NULL && gb_analysis_tab_get_pane (analysis) != NULL);
  set_enabled (self, "rename-tab", analysis != NULL);
  set_enabled (self, "clear-rules", has_trace && gb_view_options_has_rules (&self->rules));
}

static void
add_actions (GbWindow *self)
{
  g_autoptr (GPropertyAction) explorer =
      g_property_action_new ("show-explorer", self->explorer, "visible");
  GtkEventController *keys = gtk_shortcut_controller_new ();
  GActionEntry entry = { "recent", on_open_recent, "s" };

  g_object_set_data (G_OBJECT (self), "gb-keys", keys);
  gtk_widget_add_controller (GTK_WIDGET (self), keys);
  g_action_map_add_action (G_ACTION_MAP (self), G_ACTION (explorer));
  g_action_map_add_action_entries (G_ACTION_MAP (self), &entry, 1, self);
  for (guint i = 0; i < G_N_ELEMENTS (targeted); i++)
    {
      entry = (GActionEntry){ targeted[i], on_targeted, "s" };
      g_action_map_add_action_entries (G_ACTION_MAP (self), &entry, 1, self);
    }
}

GtkWidget *
gb_window_build_menus (GbWindow *self)
{
  g_autoptr (GMenu) bar = g_menu_new ();
  GMenu *file = add_submenu (bar, _ ("_File")), *trace = add_submenu (bar, _ ("_Trace"));
  GtkWidget *widget;

  add_actions (self);
  g_menu_insert_submenu (add_section (self, file, opening), 1, _ ("Open Rece_nt"),
                         G_MENU_MODEL (self->recent_menu));
  g_menu_append_section (file, NULL, G_MENU_MODEL (self->places[GB_MENU_FILE_CAPTURE]));
  add_section (self, file, closing);
  g_menu_append_section (trace, NULL, G_MENU_MODEL (self->places[GB_MENU_TRACE_SYMBOLS]));
  add_section (self, trace, rules);
  add_section (self, trace, comparing);
  add_section (self, trace, properties);
  build_view_menu (self, add_submenu (bar, _ ("_View")));
  for (const GbWindowCommand *command = unlisted; command->name != NULL; command++)
    install (self, NULL, command);
  add_section (self, add_submenu (bar, _ ("_Help")), help);

  widget = gtk_popover_menu_bar_new_from_model (G_MENU_MODEL (bar));
  gtk_widget_set_valign (widget, GTK_ALIGN_CENTER);
  return widget;
}
