/* gb-dialogs.c: the window's plain dialogs. */
#include "config.h"

#include "ui/widgets/gb-dialogs.h"

#include "ui/widgets/gb-widgets.h"

#include <glib/gi18n.h>

#define CHOOSER_KEY "gb-chooser"
#define CALLBACK_KEY "gb-callback"
#define DATA_KEY "gb-data"
#define FOLDER_KEY "gb-folder"
#define MAX_SCROLLED_HEIGHT 560

static GtkWindow *
get_window (GtkWidget *owner)
{
  return GTK_WINDOW (gtk_widget_get_root (owner));
}

static void
close_chooser (gpointer chooser)
{
  gtk_native_dialog_destroy (chooser);
  g_object_unref (chooser);
}

static void
on_chooser_response (GObject *chooser, int response, GtkWidget *owner)
{
  GbFileChosen chosen = g_object_get_data (chooser, CALLBACK_KEY);
  gpointer data = g_object_get_data (chooser, DATA_KEY);
  g_autoptr (GFile) file = NULL;

  if (response == GTK_RESPONSE_ACCEPT)
    file = gtk_file_chooser_get_file (GTK_FILE_CHOOSER (chooser));
  g_object_set_data (G_OBJECT (owner), CHOOSER_KEY, NULL);
  if (file != NULL && g_file_peek_path (file) != NULL)
    chosen (data, g_file_peek_path (file));
}

void
gb_dialog_set_folder (GtkWindow *window, const char *path)
{
  g_object_set_data_full (G_OBJECT (window), FOLDER_KEY,
                          path != NULL ? g_path_get_dirname (path) : NULL, g_free);
}

/* A native dialog is no widget, so its owner keeps it alive. */
static GtkFileChooser *
new_chooser (GtkWidget *owner, const char *title, GtkFileChooserAction action, GbFileChosen chosen,
             gpointer data)
{
  GtkFileChooserNative *chooser =
      gtk_file_chooser_native_new (title, get_window (owner), action, NULL, NULL);
  g_autoptr (GFile) folder =
      g_file_new_for_path (g_object_get_data (G_OBJECT (get_window (owner)), FOLDER_KEY) ?: ".");

  gtk_file_chooser_set_current_folder (GTK_FILE_CHOOSER (chooser), folder, NULL);
  gtk_native_dialog_set_modal (GTK_NATIVE_DIALOG (chooser), TRUE);
  g_object_set_data (G_OBJECT (chooser), CALLBACK_KEY, chosen);
  g_object_set_data (G_OBJECT (chooser), DATA_KEY, data);
  g_object_set_data_full (G_OBJECT (owner), CHOOSER_KEY, chooser, close_chooser);
  g_signal_connect_object (chooser, "response", G_CALLBACK (on_chooser_response), owner, 0);
  return GTK_FILE_CHOOSER (chooser);
}

static void
add_filter (GtkFileChooser *chooser, const char *name, const char *patterns)
{
  g_autoptr (GtkFileFilter) filter = gtk_file_filter_new ();
  g_auto (GStrv) list = g_strsplit (patterns, " ", -1);

  gtk_file_filter_set_name (filter, name);
  for (guint i = 0; list[i] != NULL; i++)
    gtk_file_filter_add_pattern (filter, list[i]);
  gtk_file_chooser_add_filter (chooser, filter);
}

void
gb_dialog_open_file (GtkWidget *owner, const char *title, const char *filter_name,
                     const char *patterns, GbFileChosen chosen, gpointer data)
{
  GtkFileChooser *chooser = new_chooser (owner, title, GTK_FILE_CHOOSER_ACTION_OPEN, chosen, data);

  if (patterns != NULL)
    {
      add_filter (chooser, filter_name, patterns);
      add_filter (chooser, _ ("All Files"), "*");
    }
  gtk_native_dialog_show (GTK_NATIVE_DIALOG (chooser));
}

void
gb_dialog_save_file (GtkWidget *owner, const char *title, const char *suggested_name,
                     GbFileChosen chosen, gpointer data)
{
  GtkFileChooser *chooser = new_chooser (owner, title, GTK_FILE_CHOOSER_ACTION_SAVE, chosen, data);

  gtk_file_chooser_set_current_name (chooser, suggested_name);
  gtk_native_dialog_show (GTK_NATIVE_DIALOG (chooser));
}

void
gb_dialog_choose_folder (GtkWidget *owner, const char *title, GbFileChosen chosen, gpointer data)
{
  gtk_native_dialog_show (GTK_NATIVE_DIALOG (
      new_chooser (owner, title, GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER, chosen, data)));
}

static GtkWindow *
present (GtkWidget *owner, const char *title, GtkWidget *content)
{
  GtkEventController *keys = gtk_shortcut_controller_new ();
  GtkWindow *dialog = g_object_new (
      GTK_TYPE_WINDOW, "title", title, "child", content, "modal", TRUE, "transient-for",
      get_window (owner), "destroy-with-parent", TRUE, "titlebar",
      g_object_new (ADW_TYPE_HEADER_BAR, "css-classes", (const char *[]){ "flat", NULL }, NULL),
      "accessible-role", GTK_ACCESSIBLE_ROLE_DIALOG, NULL);

  gb_widget_set_name (GTK_WIDGET (dialog), title);
  gtk_shortcut_controller_add_shortcut (
      GTK_SHORTCUT_CONTROLLER (keys), gtk_shortcut_new (gtk_keyval_trigger_new (GDK_KEY_Escape, 0),
                                                        gtk_named_action_new ("window.close")));
  gtk_widget_add_controller (GTK_WIDGET (dialog), keys);
  g_signal_connect_object (owner, "unrealize", G_CALLBACK (gtk_window_destroy), dialog,
                           G_CONNECT_SWAPPED);
  gtk_window_present (dialog);
  return dialog;
}

GtkWindow *
gb_dialog_present_scrolled (GtkWidget *owner, const char *title, GtkWidget *content, int width)
{
  int height;

  gtk_widget_set_size_request (content, width, -1);
  gtk_widget_measure (content, GTK_ORIENTATION_HORIZONTAL, -1, &width, NULL, NULL, NULL);
  gtk_widget_measure (content, GTK_ORIENTATION_VERTICAL, width, NULL, &height, NULL, NULL);
  return present (owner, title,
                  g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", content, "hscrollbar-policy",
                                GTK_POLICY_NEVER, "min-content-height",
                                MIN (height, MAX_SCROLLED_HEIGHT), NULL));
}

typedef struct
{
  GtkWidget *owner;
  GtkWidget *entry;
  GtkWidget *mistake;
  GbTextEntered entered;
} Question;

static void
on_answered (Question *question)
{
  g_autoptr (GtkWindow) dialog = g_object_ref (get_window (question->entry));
  g_autoptr (GError) error = NULL;

  if (question->entered (question->owner, gtk_editable_get_text (GTK_EDITABLE (question->entry)),
                         &error))
    gtk_window_close (dialog);
  else
    {
      gb_widget_set_text (question->mistake, error->message);
      gtk_widget_set_visible (question->mistake, TRUE);
    }
}

void
gb_dialog_ask (GtkWidget *owner, const char *title, const char *question, const char *text,
               const char *verb, GbTextEntered entered)
{
  Question *self = g_new (Question, 1);
  GtkWidget *label = gb_widget_new_paragraph (question, NULL);
  GtkWidget *cancel = gtk_button_new_with_mnemonic (_ ("_Cancel"));
  GtkWidget *accept = gtk_button_new_with_mnemonic (verb);
  GtkWidget *buttons =
      gb_widget_new_box (GTK_ORIENTATION_HORIZONTAL, 8, NULL, cancel, accept, NULL);
  GtkWindow *dialog;

  *self = (Question){ owner, g_object_new (GTK_TYPE_ENTRY, "text", text, "width-chars", 44, NULL),
                      gb_widget_new_paragraph (NULL, "error"), entered };
  gb_widget_set_name (self->entry, title);
  g_object_set (label, "max-width-chars", 44, NULL);
  g_object_set (self->mistake, "max-width-chars", 44, "visible", FALSE, NULL);
  g_object_set (buttons, "halign", GTK_ALIGN_END, "homogeneous", TRUE, NULL);
  gtk_widget_add_css_class (accept, "suggested-action");
  gtk_actionable_set_action_name (GTK_ACTIONABLE (cancel), "window.close");
  g_signal_connect_swapped (accept, "clicked", G_CALLBACK (on_answered), self);
  g_signal_connect_swapped (self->entry, "activate", G_CALLBACK (on_answered), self);

  dialog = present (owner, title,
                    gb_widget_new_box (GTK_ORIENTATION_VERTICAL, 12, "dialog-content", label,
                                       self->entry, self->mistake, buttons, NULL));
  gtk_window_set_resizable (dialog, FALSE);
  g_object_set_data_full (G_OBJECT (dialog), CALLBACK_KEY, self, g_free);
  gtk_widget_grab_focus (self->entry);
}

void
gb_dialog_show_about (GtkWidget *owner)
{
  const char *translators = _ ("translator-credits");

  gtk_show_about_dialog (
      get_window (owner), "program-name", "Goldbar", "version", GB_VERSION, "logo-icon-name",
      GB_APPLICATION_ID, "license-type", GTK_LICENSE_MIT_X11, "comments",
      _ ("A memory-trace analyzer for the Linux desktop"), "translator-credits",
      g_str_equal (translators, "translator-credits") ? NULL : translators, NULL);
}
