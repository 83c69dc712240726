/* gb-window.c: the window's frame: its header, banners, pages and status line. */
#include "config.h"

#include "draw/gb-axis.h"
#include "ui/gb-preferences.h"
#include "ui/window/gb-window-internal.h"
#include "workflow/gb-question.h"

#define MESSAGE_SECONDS 8
#define EXPLORER_WIDTH 224

G_DEFINE_FINAL_TYPE (GbWindow, gb_window, GTK_TYPE_APPLICATION_WINDOW)

GbDocument *
gb_window_get_document (GbWindow *self)
{
  return self->document;
}

GbTrace *
gb_window_get_trace (GbWindow *self)
{
  return self->trace;
}

GbRange
gb_window_get_range (GbWindow *self)
{
  return self->range;
}

char *
gb_window_format_range (GbTrace *trace, GbRange range)
{
  return gb_range_equal (range, GB_RANGE_WHOLE) ? g_strdup ("") : gb_range_format (&range, trace);
}

const GbViewOptions *
gb_window_get_rules (GbWindow *self)
{
  return &self->rules;
}

static gboolean
on_message_expired (gpointer data)
{
  GbWindow *self = data;

  self->message_source = 0;
  gb_widget_set_text (self->message, NULL);
  return G_SOURCE_REMOVE;
}

void
gb_window_show_message (GbWindow *self, const char *text)
{
  gb_widget_set_text (self->message, text);
  g_clear_handle_id (&self->message_source, g_source_remove);
  self->message_source = g_timeout_add_seconds (MESSAGE_SECONDS, on_message_expired, self);
}

void
gb_window_show_error (GbWindow *self, const char *text)
{
  gb_widget_set_text (self->error.label, text);
  gtk_widget_set_visible (self->error.box, TRUE);
}

void
gb_window_show_file_error (GbWindow *self, const char *path, const GError *error)
{
  g_autofree char *name = g_filename_display_basename (path);
  g_autofree char *text = g_strdup_printf ("%s: %s", name, error->message);

  gb_window_show_error (self, strstr (error->message, path) != NULL ? error->message : text);
}

/* The banner keeps its first sentence, and counts those that come while it is up. */
void
gb_window_add_note (GbWindow *self, const char *text)
{
  GObject *banner = G_OBJECT (self->warning.box);
  g_autofree char *summary = NULL;
  guint first, n_more;

  if (g_ptr_array_find_with_equal_func (self->notes, text, g_str_equal, NULL))
    return;
  if (!gtk_widget_get_visible (self->warning.box))
    g_object_set_data (banner, "gb-first", GUINT_TO_POINTER (self->notes->len));
  g_ptr_array_add (self->notes, g_strdup (text));
  first = GPOINTER_TO_UINT (g_object_get_data (banner, "gb-first"));
  n_more = self->notes->len - first - 1;
  if (n_more > 0)
    summary = g_strdup_printf (ngettext ("%s (and %u more note)", "%s (and %u more notes)", n_more),
                               (char *) self->notes->pdata[first], n_more);
  gb_widget_set_text (self->warning.label, summary != NULL ? summary : text);
  gtk_widget_set_visible (self->warning.box, TRUE);
  gtk_widget_set_visible (self->notes_button, TRUE);
}

void
gb_window_release_focus (GbWindow *self, GtkWidget *widget)
{
  GtkWidget *focus = gtk_window_get_focus (GTK_WINDOW (self));

  if (focus != NULL && (focus == widget || gtk_widget_is_ancestor (focus, widget)))
    gtk_window_set_focus (GTK_WINDOW (self), NULL);
}

static void
update_title (GbWindow *self)
{
  const char *path = self->document != NULL ? gb_document_get_path (self->document) : NULL;
  g_autofree char *name = path != NULL ? g_filename_display_basename (path) : NULL;
  g_autofree char *folder = path != NULL ? gb_widget_dup_folder (path) : NULL;
  g_autofree char *title =
      g_strjoin (" – ", name != NULL ? name : "Goldbar", name != NULL ? "Goldbar" : NULL, NULL);

  if (g_strcmp0 (title, gtk_window_get_title (GTK_WINDOW (self))) != 0)
    gtk_window_set_title (GTK_WINDOW (self), title);
  gb_widget_set_text (self->title, name != NULL ? name : "Goldbar");
  gb_widget_set_text (self->subtitle, folder);
  gtk_widget_set_visible (self->subtitle, folder != NULL);
}

static void
update_status (GbWindow *self)
{
  GbAnalysisTab *analysis = gb_window_get_analysis (self);
  g_autofree char *rules = gb_rules_describe (&self->rules);
  g_autoptr (GString) text = g_string_new (NULL);
  GbRange selection;

  if (analysis != NULL && gb_analysis_tab_get_selection (analysis, &selection))
    {
      g_autofree char *span = selection.from < selection.to
                                  ? gb_axis_format_range (self->trace, selection)
                                  : gb_axis_format_instant (self->trace, selection.from);

      g_string_append_printf (text, _ ("Selected %s"), span);
      g_string_append (text, "  ·  ");
    }
  if (analysis != NULL)
    {
      g_autofree char *range = gb_axis_format_range (
          self->trace, gb_axis_resolve (self->trace, gb_analysis_tab_get_range (analysis)));

      g_string_append_printf (text, _ ("Showing %s"), range);
    }
  gb_widget_set_text (self->range_label, text->str);
  gtk_widget_set_visible (
      self->unzoom_button,
      analysis != NULL && !gb_range_equal (gb_analysis_tab_get_range (analysis), GB_RANGE_WHOLE));
  gb_widget_set_text (self->rules_label, rules);
  gb_explorer_mark_open (self->explorer, analysis);
}

void
gb_window_update (GbWindow *self)
{
  gtk_stack_set_visible_child_name (self->stack, gb_meter_is_running (self->loading_meter)
                                                     ? "loading"
                                                 : self->document != NULL ? "trace"
                                                                          : "welcome");
  if (self->document == NULL)
    self->range = GB_RANGE_WHOLE;
  else if (gb_window_get_analysis (self) != NULL)
    self->range = gb_analysis_tab_get_range (gb_window_get_analysis (self));
  update_title (self);
  update_status (self);
  gb_window_update_commands (self);
}

static void
on_dismissed (GtkWidget *banner)
{
  gtk_widget_set_visible (banner, FALSE);
}

/* @action may be NULL. */
static GbBanner
build_banner (const char *icon, const char *css_class, GtkWidget *action)
{
  GtkWidget *close = gb_widget_new_icon_button ("window-close-symbolic", _ ("Dismiss"));
  GbBanner banner = { g_object_new (GTK_TYPE_BOX, "spacing", 10, "visible", FALSE,
                                    "accessible-role", GTK_ACCESSIBLE_ROLE_ALERT, NULL),
                      gb_widget_new_paragraph (NULL, NULL) };

  g_object_set (banner.label, "hexpand", TRUE, "lines", 3, "ellipsize", PANGO_ELLIPSIZE_END, NULL);
  gtk_widget_add_css_class (banner.box, "gb-banner");
  gtk_widget_add_css_class (banner.box, css_class);
  gtk_box_append (GTK_BOX (banner.box), gtk_image_new_from_icon_name (icon));
  gtk_box_append (GTK_BOX (banner.box), banner.label);
  if (action != NULL)
    gtk_box_append (GTK_BOX (banner.box), action);
  gtk_box_append (GTK_BOX (banner.box), close);
  g_signal_connect_swapped (close, "clicked", G_CALLBACK (on_dismissed), banner.box);
  return banner;
}

static GtkWidget *
build_header (GbWindow *self)
{
  GtkWidget *header = gtk_header_bar_new ();
  GtkWidget *sidebar =
      g_object_new (GTK_TYPE_TOGGLE_BUTTON, "icon-name", "sidebar-show-symbolic", "action-name",
                    "win.show-explorer", "has-frame", FALSE, "tooltip-text",
                    _ ("Show the Graph Explorer"), "focus-on-click", FALSE, NULL);

  self->title = gb_widget_new_label (NULL, "gb-strong");
  self->subtitle = gb_widget_new_label (NULL, "dim-label");
  g_object_set (self->subtitle, "ellipsize", PANGO_ELLIPSIZE_START, "max-width-chars", 40, NULL);
  self->notes_button =
      gb_widget_new_icon_button ("dialog-warning-symbolic", _ ("Notes on This Trace"));
  g_object_set (self->notes_button, "action-name", "win.properties", "visible", FALSE, NULL);
  gb_widget_set_name (sidebar, _ ("Show the Graph Explorer"));

  gtk_widget_add_css_class (header, "gb-header");
  gtk_header_bar_pack_start (GTK_HEADER_BAR (header), sidebar);
  gtk_header_bar_pack_start (GTK_HEADER_BAR (header), gb_window_build_menus (self));
  gtk_header_bar_pack_end (GTK_HEADER_BAR (header), self->notes_button);
  gtk_header_bar_set_title_widget (
      GTK_HEADER_BAR (header),
      gb_widget_new_box (GTK_ORIENTATION_HORIZONTAL, 10, NULL, self->title, self->subtitle, NULL));
  return header;
}

static GbMeter *
new_meter (GbWindow *self, GtkOrientation orientation, void (*cancel) (GbWindow *))
{
  GtkWidget *meter = gb_meter_new (orientation);

  g_signal_connect_swapped (meter, "cancel", G_CALLBACK (cancel), self);
  return GB_METER (meter);
}

static GtkWidget *
build_loading_page (GbWindow *self)
{
  GtkWidget *page;

  self->loading_title = gb_widget_new_label (NULL, "gb-heading");
  gtk_label_set_xalign (GTK_LABEL (self->loading_title), 0.5f);
  self->loading_meter = new_meter (self, GTK_ORIENTATION_VERTICAL, gb_window_cancel_opening);
  page = gb_widget_new_box (GTK_ORIENTATION_VERTICAL, 12, "gb-empty-state", self->loading_title,
                            self->loading_meter, NULL);
  g_object_set (page, "halign", GTK_ALIGN_CENTER, "valign", GTK_ALIGN_CENTER, "width-request", 440,
                NULL);
  return page;
}

static GtkWidget *
build_trace_page (GbWindow *self)
{
  self->explorer = GB_EXPLORER (gb_explorer_new ());
  self->paned = g_object_new (GTK_TYPE_PANED, "start-child", self->explorer, "end-child",
                              gb_window_build_tabs (self), "resize-start-child", FALSE,
                              "shrink-start-child", FALSE, "shrink-end-child", FALSE, "position",
                              gb_preferences_get_number ("explorer-width", EXPLORER_WIDTH),
                              "vexpand", TRUE, NULL);
  gtk_widget_set_visible (GTK_WIDGET (self->explorer),
                          gb_preferences_get_number ("explorer", TRUE));

  self->message = gb_widget_new_label (NULL, NULL);
  gtk_widget_set_hexpand (self->message, TRUE);
  self->symbols_meter = new_meter (self, GTK_ORIENTATION_HORIZONTAL, gb_window_cancel_symbols);
  self->helper_meter = new_meter (self, GTK_ORIENTATION_HORIZONTAL, gb_window_cancel_saving);
  self->rules_label = gb_widget_new_label (NULL, NULL);
  self->range_label = gb_widget_new_label (NULL, "dim-label");
  self->unzoom_button =
      g_object_new (GTK_TYPE_BUTTON, "label", _ ("Show Whole Trace"), "action-name",
                    "win.whole-trace", "focus-on-click", FALSE, "valign", GTK_ALIGN_CENTER, NULL);
  return gb_widget_new_box (GTK_ORIENTATION_VERTICAL, 0, NULL, self->paned,
                            gb_widget_new_box (GTK_ORIENTATION_HORIZONTAL, 18, "gb-status",
                                               self->message, self->symbols_meter,
                                               self->helper_meter, self->rules_label,
                                               self->range_label, self->unzoom_button, NULL),
                            NULL);
}

/* The first file opens here, and any others in windows of their own. */
static gboolean
on_files_dropped (GbWindow *self, const GValue *value)
{
  gboolean is_first = TRUE;

  for (GSList *link = g_value_get_boxed (value); link != NULL; link = link->next)
    if (g_file_peek_path (link->data) == NULL)
      gb_window_show_error (self, _ ("Only files on this machine can be opened"));
    else
      {
        gb_window_open (is_first ? self
                                 : gb_window_new (gtk_window_get_application (GTK_WINDOW (self))),
                        g_file_peek_path (link->data));
        is_first = FALSE;
      }
  return TRUE;
}

static GtkWidget *
build_content (GbWindow *self)
{
  GtkDropTarget *target = gtk_drop_target_new (GDK_TYPE_FILE_LIST, GDK_ACTION_COPY);
  GtkWidget *content;

  self->error = build_banner ("dialog-error-symbolic", "gb-error", NULL);
  gtk_label_set_selectable (GTK_LABEL (self->error.label), TRUE);
  gtk_widget_set_focusable (self->error.label, FALSE);
  self->warning = build_banner ("dialog-warning-symbolic", "gb-warning",
                                g_object_new (GTK_TYPE_BUTTON, "label", _ ("Details"),
                                              "action-name", "win.properties", "valign",
                                              GTK_ALIGN_CENTER, "has-frame", FALSE, NULL));
  self->stack = g_object_new (GTK_TYPE_STACK, "vexpand", TRUE, "hhomogeneous", FALSE,
                              "vhomogeneous", FALSE, NULL);
  gtk_stack_add_named (self->stack, gb_widget_mute_while_covered (gb_window_build_welcome (self)),
                       "welcome");
  gtk_stack_add_named (self->stack, gb_widget_mute_while_covered (build_loading_page (self)),
                       "loading");
  gtk_stack_add_named (self->stack, gb_widget_mute_while_covered (build_trace_page (self)),
                       "trace");
  content = gb_widget_new_box (GTK_ORIENTATION_VERTICAL, 0, NULL, self->error.box,
                               self->warning.box, self->stack, NULL);
  g_signal_connect_swapped (target, "drop", G_CALLBACK (on_files_dropped), self);
  gtk_widget_add_controller (content, GTK_EVENT_CONTROLLER (target));
  return content;
}

/* The size last used, or most of the screen. */
static void
choose_size (GbWindow *self)
{
  g_autoptr (GdkMonitor) monitor = g_list_model_get_item (
      gdk_display_get_monitors (gtk_widget_get_display (GTK_WIDGET (self))), 0);
  GdkRectangle screen = { 0, 0, 1280, 720 };

  if (monitor != NULL)
    gdk_monitor_get_geometry (monitor, &screen);
  gtk_window_set_default_size (
      GTK_WINDOW (self), gb_preferences_get_number ("width", MIN (screen.width * 19 / 20, 1440)),
      gb_preferences_get_number ("height", MIN (screen.height * 9 / 10, 900)));
  if (gb_preferences_get_number ("maximized", screen.height < 800))
    gtk_window_maximize (GTK_WINDOW (self));
}

static gboolean
gb_window_close_request (GtkWindow *window)
{
  GbWindow *self = GB_WINDOW (window);
  int width, height;

  gtk_window_get_default_size (window, &width, &height);
  gb_preferences_set_number ("width", width);
  gb_preferences_set_number ("height", height);
  gb_preferences_set_number ("maximized", gtk_window_is_maximized (window));
  gb_preferences_set_number ("explorer", gtk_widget_get_visible (GTK_WIDGET (self->explorer)));
  gb_preferences_set_number ("explorer-width", gtk_paned_get_position (self->paned));
  gb_window_cancel_opening (self);
  gb_window_close_document (self);
  return GTK_WINDOW_CLASS (gb_window_parent_class)->close_request (window);
}

static void
gb_window_dispose (GObject *object)
{
  GbWindow *self = GB_WINDOW (object);

  self->is_changing_tabs = TRUE;
  g_clear_pointer (&self->opener, gb_worker_free);
  g_clear_pointer (&self->symbolizer, gb_worker_free);
  g_clear_pointer (&self->helper, gb_worker_free);
  g_clear_handle_id (&self->save_source, g_source_remove);
  g_clear_handle_id (&self->message_source, g_source_remove);
  G_OBJECT_CLASS (gb_window_parent_class)->dispose (object);
}

static void
gb_window_finalize (GObject *object)
{
  GbWindow *self = GB_WINDOW (object);

  g_clear_pointer (&self->trace, gb_trace_unref);
  g_clear_pointer (&self->document, gb_document_unref);
  g_clear_pointer (&self->symbol_statuses, g_ptr_array_unref);
  gb_view_options_clear (&self->rules);
  g_ptr_array_unref (self->notes);
  g_ptr_array_unref (self->page_types);
  g_ptr_array_unref (self->commands);
  for (guint i = 0; i < GB_N_MENU_PLACES; i++)
    g_object_unref (self->places[i]);
  g_object_unref (self->recent_menu);
  g_object_unref (self->pages_menu);
  G_OBJECT_CLASS (gb_window_parent_class)->finalize (object);
}

static void
gb_window_class_init (GbWindowClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = gb_window_dispose;
  G_OBJECT_CLASS (klass)->finalize = gb_window_finalize;
  GTK_WINDOW_CLASS (klass)->close_request = gb_window_close_request;
  g_signal_new ("trace-changed", GB_TYPE_WINDOW, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                G_TYPE_NONE, 0);
  g_signal_new ("symbols-changed", GB_TYPE_WINDOW, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                G_TYPE_NONE, 0);
}

static void
gb_window_init (GbWindow *self)
{
  self->opener = gb_worker_new ();
  self->notes = g_ptr_array_new_with_free_func (g_free);
  self->page_types = g_ptr_array_new ();
  self->commands = g_ptr_array_new ();
  for (guint i = 0; i < GB_N_MENU_PLACES; i++)
    self->places[i] = g_menu_new ();
  self->recent_menu = g_menu_new ();
  self->pages_menu = g_menu_new ();
  gb_widget_guard_clicks (GTK_WIDGET (self));
}

GbWindow *
gb_window_new (GtkApplication *application)
{
  GbWindow *self = g_object_new (GB_TYPE_WINDOW, "application", application, "icon-name",
                                 GB_APPLICATION_ID, NULL);
  g_autoptr (GtkWindowGroup) group = gtk_window_group_new ();

  /* A dialog blocks only its own window. */
  gtk_window_group_add_window (group, GTK_WINDOW (self));
  gtk_window_set_child (GTK_WINDOW (self), build_content (self));
  gtk_window_set_titlebar (GTK_WINDOW (self), build_header (self));
  gb_window_add_features (self);
  gb_window_update_recent (self);
  gb_window_update (self);
  choose_size (self);
  gtk_window_present (GTK_WINDOW (self));
  return self;
}
