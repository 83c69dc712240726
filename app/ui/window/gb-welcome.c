/* gb-welcome.c: the page of a window with no trace, and the recent files that it lists. */
#include "config.h"

#include "ui/gb-preferences.h"
#include "ui/window/gb-window-internal.h"

#define MAX_LISTED 6

static GtkWidget *
new_recent_row (const char *uri, const char *path, const char *name)
{
  g_autofree char *folder = gb_widget_dup_folder (path);
  GtkWidget *place = gb_widget_new_label (folder, "dim-label"),
            *title = gb_widget_new_label (name, NULL);
  GtkWidget *button = g_object_new (
      GTK_TYPE_BUTTON, "has-frame", FALSE, "child",
      gb_widget_new_box (GTK_ORIENTATION_HORIZONTAL, 18, NULL, title, place, NULL), NULL);

  g_object_set (title, "max-width-chars", 40, NULL);
  g_object_set (place, "hexpand", TRUE, "xalign", 1.f, "ellipsize", PANGO_ELLIPSIZE_START,
                "max-width-chars", 24, NULL);
  gb_widget_set_name (button, name);
  gtk_actionable_set_action_target (GTK_ACTIONABLE (button), "s", uri);
  gtk_actionable_set_action_name (GTK_ACTIONABLE (button), "win.recent");
  return button;
}

void
gb_window_update_recent (GbWindow *self)
{
  g_auto (GStrv) uris = gb_preferences_list_recent ();

  gb_window_release_focus (self, self->recent_list);
  gb_widget_clear_box (self->recent_list);
  g_menu_remove_all (self->recent_menu);
  for (guint i = 0; uris[i] != NULL; i++)
    {
      g_autofree char *path = g_filename_from_uri (uris[i], NULL, NULL);
      g_autofree char *name = path != NULL ? g_filename_display_basename (path) : NULL;

      if (path == NULL)
        continue;
      gb_widget_append_item (self->recent_menu, name, "win.recent", uris[i], NULL);
      if (i < MAX_LISTED)
        gtk_box_append (GTK_BOX (self->recent_list), new_recent_row (uris[i], path, name));
    }
  if (uris[0] == NULL)
    g_menu_append (self->recent_menu, _ ("No Recent Traces"), "win.none");
  gtk_widget_set_visible (gtk_widget_get_parent (self->recent_list), uris[0] != NULL);
}

GtkWidget *
gb_window_build_welcome (GbWindow *self)
{
  g_autofree char *formats = gb_document_describe_formats ();
  g_autofree char *invitation =
      g_strdup_printf (_ ("Open or drop a trace. Goldbar reads %s."), formats);
  GtkWidget *page = gb_widget_new_empty_state (_ ("Find Out What Holds the Memory"), invitation);
  GtkWidget *open = g_object_new (GTK_TYPE_BUTTON, "label", _ ("_Open a Trace…"), "use-underline",
                                  TRUE, "action-name", "win.open", NULL);
  GtkWidget *hint = gb_widget_new_label (_ ("To record from a terminal:"), "dim-label");
  GtkWidget *recording =
      gb_widget_new_box (GTK_ORIENTATION_HORIZONTAL, 8, NULL, hint,
                         gb_widget_new_label ("goldbar record -- ./program", "monospace"), NULL);

  gtk_widget_add_css_class (open, "suggested-action");
  self->welcome_actions =
      gb_widget_new_box (GTK_ORIENTATION_HORIZONTAL, 10, "gb-welcome-actions", open, NULL);
  g_object_set (self->welcome_actions, "halign", GTK_ALIGN_CENTER, "margin-top", 8, "margin-bottom",
                8, NULL);
  self->recent_list = gb_widget_new_box (GTK_ORIENTATION_VERTICAL, 0, "gb-recent", NULL);
  g_object_set (recording, "halign", GTK_ALIGN_CENTER, "margin-top", 8, NULL);

  gtk_box_prepend (GTK_BOX (page), g_object_new (GTK_TYPE_IMAGE, "icon-name", GB_APPLICATION_ID,
                                                 "pixel-size", 96, NULL));
  gtk_box_append (GTK_BOX (page), self->welcome_actions);
  gtk_box_append (GTK_BOX (page),
                  gb_widget_new_box (GTK_ORIENTATION_VERTICAL, 6, NULL,
                                     gb_widget_new_label (_ ("Recent"), "gb-strong"),
                                     self->recent_list, NULL));
  gtk_box_append (GTK_BOX (page), recording);
  return g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", page, "hscrollbar-policy",
                       GTK_POLICY_NEVER, NULL);
}
