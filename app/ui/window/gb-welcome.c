/* gb-welcome.c: the ways to a first trace, and the recent ones. */
#include "ui/window/gb-welcome.h"

#include "document/gb-document.h"
#include "ui/widgets/gb-widgets.h"

#define MAX_LISTED 5

struct _GbWelcome
{
  AdwBin parent_instance;

  AdwStatusPage *page;
  GtkWidget *recent;
};

G_DEFINE_FINAL_TYPE (GbWelcome, gb_welcome, ADW_TYPE_BIN)

static GtkWidget *
new_recent_row (const char *path)
{
  g_autofree char *name = g_filename_display_basename (path);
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
  gtk_actionable_set_action_target_value (GTK_ACTIONABLE (button), g_variant_new_bytestring (path));
  gtk_actionable_set_action_name (GTK_ACTIONABLE (button), "win.recent");
  return button;
}

void
gb_welcome_show_recent (GbWelcome *self, GStrv paths)
{
  gb_widget_release_focus (self->recent);
  gb_widget_clear_box (self->recent);
  for (guint i = 0; i < MAX_LISTED && paths[i] != NULL; i++)
    gtk_box_append (GTK_BOX (self->recent), new_recent_row (paths[i]));
  gtk_widget_set_visible (self->recent, paths[0] != NULL);
}

static void
gb_welcome_class_init (GbWelcomeClass *klass)
{
  gb_template_use (klass, "window/gb-welcome.ui");
  gb_template_bind (klass, GbWelcome, page);
  gb_template_bind (klass, GbWelcome, recent);
}

static void
gb_welcome_init (GbWelcome *self)
{
  g_autofree char *formats = gb_document_describe_formats ();
  g_autofree char *invitation =
      g_markup_printf_escaped (_ ("Open or drop a trace. Goldbar reads %s."), formats);

  gtk_widget_init_template (GTK_WIDGET (self));
  adw_status_page_set_description (self->page, invitation);
}
