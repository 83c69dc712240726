/* gb-window.c: the window's frame, and opening and closing its trace.
 *
 * The old trace stays until the new one has opened, so an error or a cancel loses nothing.  The
 * menus of the template are the only list of commands: keys and the shortcuts window come from
 * them.
 */
#include "ui/window/gb-window.h"

#include "base/gb-program.h"
#include "ui/dialogs/gb-attach-dialog.h"
#include "ui/dialogs/gb-record-dialog.h"
#include "ui/dialogs/gb-snapshot-dialog.h"
#include "ui/dialogs/gb-symbol-paths-dialog.h"
#include "ui/model/gb-settings.h"
#include "ui/pages/gb-pages.h"
#include "ui/widgets/gb-actions.h"
#include "ui/widgets/gb-banner.h"
#include "ui/widgets/gb-breakpoint.h"
#include "ui/widgets/gb-dialogs.h"
#include "ui/widgets/gb-meter.h"
#include "ui/window/gb-help.h"
#include "ui/window/gb-record-bar.h"
#include "ui/window/gb-welcome.h"
#include "ui/window/gb-workspace.h"

#define NARROW_WIDTH 1000
#define SMALL_SCREEN_HEIGHT 800

struct _GbWindow
{
  AdwApplicationWindow parent_instance;

  AdwWindowTitle *title;
  GbBanner *error;
  GbRecordBar *record_bar;
  AdwToastOverlay *toasts;
  GtkStack *stack;
  GbWelcome *welcome;
  AdwStatusPage *loading;
  GbMeter *meter;
  AdwBin *holder;
  GMenuModel *menu_bar;
  GMenuModel *other_keys;
  GMenu *recent_menu;
  GMenu *pages_menu;

  GbOpening *opening;
  const char *first_page; /* for that opening, or NULL */
  GbSession *session;
  GbWorkspace *workspace;
  AdwToast *toast; /* weak */
  GbBreakpoint breakpoint;
};

G_DEFINE_FINAL_TYPE (GbWindow, gb_window, ADW_TYPE_APPLICATION_WINDOW)

static void
show_message (GbWindow *self, const char *text)
{
  g_autofree char *markup = g_markup_escape_text (text, -1);

  if (self->toast != NULL)
    adw_toast_dismiss (self->toast);
  g_set_weak_pointer (&self->toast, adw_toast_new (markup));
  adw_toast_overlay_add_toast (self->toasts, self->toast);
}

static void
show_error (GbWindow *self, const char *text)
{
  gb_banner_show (self->error, text, NULL, NULL);
}

static void
update (GbWindow *self)
{
  const char *path = self->session != NULL ? gb_session_get_path (self->session) : NULL;
  g_autofree char *name = path != NULL ? g_filename_display_basename (path) : NULL;
  g_autofree char *folder = path != NULL ? gb_widget_dup_folder (path) : NULL;
  g_autofree char *title =
      g_strjoin (" – ", name ?: "Goldbar", name != NULL ? "Goldbar" : NULL, NULL);

  gtk_window_set_title (GTK_WINDOW (self), title);
  g_object_set (self->title, "title", name ?: "Goldbar", "subtitle", folder ?: "", NULL);
  g_object_set (self->meter, "progress", self->opening != NULL ? self->opening->progress : NULL,
                NULL);
  gtk_stack_set_visible_child_name (self->stack, self->opening != NULL ? "loading"
                                                 : path != NULL        ? "trace"
                                                                       : "welcome");
  gb_actions_enable (self, "cancel-opening", self->opening != NULL);
  gb_actions_enable (self, "reload", path != NULL);
  gb_actions_enable (self, "close-trace", path != NULL);
  gb_dialog_set_folder (GTK_WINDOW (self), path);
}

static void
update_recent (GbWindow *self)
{
  g_auto (GStrv) paths = gb_settings_list_recent ();

  gb_welcome_show_recent (self->welcome, paths);
  g_menu_remove_all (self->recent_menu);
  for (guint i = 0; paths[i] != NULL; i++)
    {
      g_autofree char *name = g_filename_display_basename (paths[i]);
      g_autofree char *label = gb_widget_dup_mnemonic (G_MENU_MODEL (self->recent_menu), name);
      g_autoptr (GMenuItem) item = g_menu_item_new (label, NULL);

      g_menu_item_set_action_and_target_value (item, "win.recent",
                                               g_variant_new_bytestring (paths[i]));
      g_menu_append_item (self->recent_menu, item);
    }
  if (paths[0] == NULL)
    g_menu_append (self->recent_menu, _ ("No Recent Traces"), "win.none");
}

static void
close_trace (GbWindow *self)
{
  if (self->session == NULL)
    return;
  gb_workspace_close (g_steal_pointer (&self->workspace));
  adw_bin_set_child (self->holder, NULL);
  g_object_run_dispose (G_OBJECT (self->session));
  g_clear_object (&self->session);
  update (self);
}

static void
cancel_opening (GbWindow *self)
{
  g_clear_pointer (&self->opening, gb_opening_free);
  update (self);
}

static void reload (GbWindow *self);

static void
hide_error (GbWindow *self)
{
  gb_banner_hide (self->error);
}

static void
on_opened (gpointer result, const GError *error, gpointer data)
{
  GbWindow *self = data;
  g_autoptr (GbOpening) opening = g_steal_pointer (&self->opening);

  if (opening->document == NULL)
    {
      g_autofree char *text = gb_opening_describe_error (opening->path, opening->error);

      if (g_error_matches (opening->error, G_FILE_ERROR, G_FILE_ERROR_NOENT)
          || g_error_matches (opening->error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND))
        gb_settings_note_recent (opening->path, FALSE);
      show_error (self, text);
      update (self);
      return;
    }

  close_trace (self);
  self->session = gb_session_new (opening);
  gb_observe (self->session, "message", show_message, self);
  gb_observe (self->session, "failure", show_error, self);
  gb_observe (self->session, "repaired", reload, self);
  gb_observe (self->session, "notify::rules", hide_error, self);
  self->workspace = gb_workspace_new (self->session, GTK_WIDGET (self));
  gb_workspace_set_narrow (self->workspace, self->breakpoint.is_narrow);
  adw_bin_set_child (self->holder, GTK_WIDGET (self->workspace));
  update (self);
  gb_workspace_restore (self->workspace, opening->state, opening->views);
  if (self->first_page != NULL)
    gtk_widget_activate_action (data, "tabs.show-page", "s", self->first_page);
  if (opening->mistake != NULL)
    show_error (self, opening->mistake->message);
  gb_settings_note_recent (opening->path, TRUE);
  gb_session_load_symbols (self->session, FALSE);
}

/* The file that is open keeps its tabs, although one that has changed has none saved. */
void
gb_window_take_opening (GbWindow *self, GbOpening *opening, const GbTable *table,
                        GbViewOptions *options)
{
  gboolean is_open =
      self->session != NULL && g_str_equal (opening->path, gb_session_get_path (self->session));
  g_autofree char *name = g_filename_display_basename (opening->path);

  g_clear_pointer (&self->opening, gb_opening_free);
  self->opening = opening;
  self->first_page = NULL;
  gb_opening_await (opening, table, options,
                    is_open ? gb_workspace_dup_state (self->workspace) : NULL, on_opened, self);
  adw_status_page_set_title (self->loading, name);
  hide_error (self);
  update (self);
}

static void
reload (GbWindow *self)
{
  GbViewOptions options = { .symbols = g_strdupv (gb_session_get_rules (self->session)->symbols) };

  gb_window_take_opening (self, gb_opening_new (gb_session_get_path (self->session)), NULL,
                          &options);
}

/* Traces are told by their content, but files of rules have only their endings. */
static void
open_path (gpointer data, const char *path)
{
  GbWindow *self = data;
  static const struct
  {
    const char *ending;
    void (*load) (GbSession *self, const char *path);
  } kinds[] = {
    { ".wpaProfile", gb_session_load_profile },
    { ".stacktags", gb_session_load_stack_tags },
    { ".supp", gb_session_load_suppressions },
  };
  const char *dot = strrchr (path, '.');

  for (guint i = 0; i < G_N_ELEMENTS (kinds); i++)
    if (self->session != NULL && dot != NULL && g_ascii_strcasecmp (dot, kinds[i].ending) == 0)
      {
        kinds[i].load (self->session, path);
        return;
      }
  gb_window_take_opening (self, gb_opening_new (path), NULL, NULL);
}

static void
choose_trace (GbWindow *self)
{
  g_autofree char *patterns = gb_document_dup_patterns ();

  gb_dialog_open_file (GTK_WIDGET (self), _ ("Open Trace"), _ ("Traces"), patterns, open_path,
                       self);
}

static void
open_recent (GbWindow *self, GVariant *path)
{
  open_path (self, g_variant_get_bytestring (path));
}

static void
open_example (GbWindow *self)
{
  g_autofree char *path = gb_program_dup_data_path ("example/example.goldbar");

  open_path (self, path);
}

/* The first file opens here, and any others in windows of their own. */
static gboolean
on_files_dropped (GbWindow *self, const GValue *value)
{
  gboolean is_first = TRUE;

  for (GSList *link = g_value_get_boxed (value); link != NULL; link = link->next)
    if (g_file_peek_path (link->data) == NULL)
      show_error (self, _ ("Only files on this machine can be opened"));
    else
      {
        open_path (is_first ? self : gb_window_new (gtk_window_get_application (GTK_WINDOW (self))),
                   g_file_peek_path (link->data));
        is_first = FALSE;
      }
  return TRUE;
}

static void
new_window (GbWindow *self)
{
  gb_window_new (gtk_window_get_application (GTK_WINDOW (self)));
}

static void
on_recorded (GbWindow *self, const char *sentence, GbRecordRun *run)
{
  const char *path = gb_record_run_get_output (run);

  if (self->session == NULL || self->opening != NULL
      || !g_str_equal (path, gb_session_get_path (self->session)))
    open_path (self, path);
  else if (gb_pages_find ("summary", gb_session_get_trace (self->session)) != NULL)
    gtk_widget_activate_action (GTK_WIDGET (self), "tabs.show-page", "s", "summary");
  show_message (self, sentence);
  gb_record_bar_set_run (self->record_bar, NULL);
}

static void
on_recording_failed (GbWindow *self, const char *reason)
{
  show_error (self, reason);
  gb_record_bar_set_run (self->record_bar, NULL);
}

static void
on_recording (GbWindow *self, GbRecordRun *run)
{
  gb_record_bar_set_run (self->record_bar, run);
  close_trace (self);
  open_path (self, gb_record_run_get_output (run));
  gb_observe (run, "finished", on_recorded, self);
  gb_observe (run, "failed", on_recording_failed, self);
}

static void
on_saved (GbWindow *self, const char *path, GtkWidget *form)
{
  if (path == NULL)
    gtk_widget_activate_action (GTK_WIDGET (self), "trace.load-symbols", NULL);
  else
    open_path (self, path);
  if (GB_IS_SNAPSHOT_DIALOG (form))
    self->first_page = "footprint";
}

static void
show_form (GbWindow *self, GType type)
{
  GtkWindow *form = g_object_new (type, "transient-for", self, NULL);

  gb_observe (form, "saved", on_saved, self);
  gb_observe (form, "recording", on_recording, self);
  gtk_window_present (form);
}

static void
record (GbWindow *self, GVariant *unused, GAction *action)
{
  if (gb_record_bar_get_run (self->record_bar) != NULL)
    show_message (self, _ ("This window is recording already"));
  else
    show_form (self, g_str_equal (g_action_get_name (action), "attach") ? GB_TYPE_ATTACH_DIALOG
                                                                        : GB_TYPE_RECORD_DIALOG);
}

static void
take_snapshot (GbWindow *self)
{
  show_form (self, GB_TYPE_SNAPSHOT_DIALOG);
}

static void
configure_symbols (GbWindow *self)
{
  show_form (self, GB_TYPE_SYMBOL_PATHS_DIALOG);
}

static void
show_shortcuts (GbWindow *self)
{
  gb_help_show_shortcuts (GTK_WIDGET (self),
                          (GMenuModel *[]){ self->menu_bar, self->other_keys, NULL });
}

/* Keys are heard after the focus has had them, so that a text field keeps those that it uses.  A
 * scrolled window would keep the ones that change tabs. */
static void
bind_keys (const char *section, GMenuItem *item, GStrv keys, gpointer self)
{
  g_autoptr (GVariant) target =
      g_menu_item_get_attribute_value (item, G_MENU_ATTRIBUTE_TARGET, NULL);
  GtkEventController *controller;
  const char *action;

  if (!g_menu_item_get_attribute (item, G_MENU_ATTRIBUTE_ACTION, "&s", &action) || keys[0] == NULL)
    return;
  controller = gtk_shortcut_controller_new ();
  if (strstr (keys[0], "Page_") != NULL)
    gtk_event_controller_set_propagation_phase (controller, GTK_PHASE_CAPTURE);
  for (guint i = 0; keys[i] != NULL; i++)
    {
      GtkShortcut *shortcut = gtk_shortcut_new (gtk_shortcut_trigger_parse_string (keys[i]),
                                                gtk_named_action_new (action));

      gtk_shortcut_set_arguments (shortcut, target);
      gtk_shortcut_controller_add_shortcut (GTK_SHORTCUT_CONTROLLER (controller), shortcut);
    }
  gtk_widget_add_controller (self, controller);
}

static void
fit (GbWindow *self)
{
  if (self->workspace != NULL)
    gb_workspace_set_narrow (self->workspace, self->breakpoint.is_narrow);
}

static void
gb_window_size_allocate (GtkWidget *widget, int width, int height, int baseline)
{
  GbWindow *self = GB_WINDOW (widget);

  GTK_WIDGET_CLASS (gb_window_parent_class)->size_allocate (widget, width, height, baseline);
  gb_breakpoint_check (&self->breakpoint);
}

/* Weston ends a client that asks to be maximized before it has drawn a frame. */
static void
maximize_after_frame (GbWindow *self, GdkFrameClock *clock)
{
  g_signal_handlers_disconnect_by_func (clock, maximize_after_frame, self);
  gtk_window_maximize (GTK_WINDOW (self));
}

/* In the size last used, or on most of the screen. */
static void
present (GbWindow *self)
{
  g_autoptr (GdkMonitor) monitor = g_list_model_get_item (
      gdk_display_get_monitors (gtk_widget_get_display (GTK_WIDGET (self))), 0);
  int width = g_settings_get_int (gb_settings_get (), "width"),
      height = g_settings_get_int (gb_settings_get (), "height");
  GdkRectangle screen = { 0, 0, 1280, 720 };

  if (monitor != NULL)
    gdk_monitor_get_geometry (monitor, &screen);
  gtk_window_set_default_size (GTK_WINDOW (self), width ?: MIN (screen.width * 19 / 20, 1440),
                               height ?: MIN (screen.height * 9 / 10, 900));
  gtk_window_present (GTK_WINDOW (self));
  if (width == 0 ? screen.height < SMALL_SCREEN_HEIGHT
                 : g_settings_get_boolean (gb_settings_get (), "maximized"))
    gb_observe (gtk_widget_get_frame_clock (GTK_WIDGET (self)), "after-paint", maximize_after_frame,
                self);
}

static gboolean
gb_window_close_request (GtkWindow *window)
{
  GbWindow *self = GB_WINDOW (window);
  int width, height;

  gtk_window_get_default_size (window, &width, &height);
  gb_settings_change ("width", g_variant_new_int32 (width));
  gb_settings_change ("height", g_variant_new_int32 (height));
  gb_settings_change ("maximized", g_variant_new_boolean (gtk_window_is_maximized (window)));
  gb_record_bar_set_run (self->record_bar, NULL);
  cancel_opening (self);
  close_trace (self);
  g_signal_handlers_disconnect_by_data (gtk_recent_manager_get_default (), self);
  gb_breakpoint_clear (&self->breakpoint);
  g_clear_weak_pointer (&self->toast);
  return GTK_WINDOW_CLASS (gb_window_parent_class)->close_request (window);
}

static void
gb_window_class_init (GbWindowClass *klass)
{
  GTK_WIDGET_CLASS (klass)->size_allocate = gb_window_size_allocate;
  GTK_WINDOW_CLASS (klass)->close_request = gb_window_close_request;
  g_type_ensure (GB_TYPE_BANNER);
  g_type_ensure (GB_TYPE_METER);
  g_type_ensure (GB_TYPE_RECORD_BAR);
  g_type_ensure (GB_TYPE_WELCOME);
  g_type_ensure (GDK_TYPE_FILE_LIST);
  gb_template_use (klass, "window/gb-window.ui");
  gb_template_bind (klass, GbWindow, title);
  gb_template_bind (klass, GbWindow, error);
  gb_template_bind (klass, GbWindow, record_bar);
  gb_template_bind (klass, GbWindow, toasts);
  gb_template_bind (klass, GbWindow, stack);
  gb_template_bind (klass, GbWindow, welcome);
  gb_template_bind (klass, GbWindow, loading);
  gb_template_bind (klass, GbWindow, meter);
  gb_template_bind (klass, GbWindow, holder);
  gb_template_bind (klass, GbWindow, menu_bar);
  gb_template_bind (klass, GbWindow, other_keys);
  gb_template_bind (klass, GbWindow, recent_menu);
  gb_template_bind (klass, GbWindow, pages_menu);
  gtk_widget_class_bind_template_callback (klass, cancel_opening);
  gtk_widget_class_bind_template_callback (klass, on_files_dropped);
}

static void
gb_window_init (GbWindow *self)
{
  static const GbAction own[] = {
    GB_ACTION ("open", choose_trace),
    GB_ACTION ("recent", open_recent, "ay"),
    GB_ACTION ("example", open_example),
    GB_ACTION ("new-window", new_window),
    GB_ACTION ("reload", reload),
    GB_ACTION ("cancel-opening", cancel_opening),
    GB_ACTION ("close-trace", close_trace),
    GB_ACTION ("record", record),
    GB_ACTION ("attach", record),
    GB_ACTION ("take-snapshot", take_snapshot),
    GB_ACTION ("configure-symbols", configure_symbols),
    GB_ACTION ("shortcuts", show_shortcuts),
    GB_ACTION ("about", gb_dialog_show_about),
    { NULL },
  };

  self->breakpoint = (GbBreakpoint){ self, NARROW_WIDTH, G_CALLBACK (fit) };
  gtk_widget_init_template (GTK_WIDGET (self));
  gb_actions_add (self, own, self);
  gb_help_list_keys (self->menu_bar, bind_keys, self);
  gb_help_list_keys (self->other_keys, bind_keys, self);
  for (const GbPageType *const *type = gb_pages_list (); *type != NULL; type++)
    gb_widget_append_item (self->pages_menu, _ ((*type)->title), "tabs.show-page", (*type)->id);
  for (GtkWidget *page = gtk_widget_get_first_child (GTK_WIDGET (self->stack)); page != NULL;
       page = gtk_widget_get_next_sibling (page))
    gb_widget_mute_while_covered (page);
  gb_widget_guard_clicks (GTK_WIDGET (self));
  gb_observe (gtk_recent_manager_get_default (), "changed", update_recent, self);
  update_recent (self);
  update (self);
}

GbWindow *
gb_window_new (GtkApplication *application)
{
  GbWindow *self = g_object_new (GB_TYPE_WINDOW, "application", application, NULL);
  g_autoptr (GtkWindowGroup) group = gtk_window_group_new ();

  /* A dialog blocks only its own window. */
  gtk_window_group_add_window (group, GTK_WINDOW (self));
  present (self);
  return self;
}
