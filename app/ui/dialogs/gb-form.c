/* gb-form.c: a dialog of labelled fields that may run a job. */
#include "ui/dialogs/gb-form.h"

#include "ui/dialogs/gb-dialogs.h"
#include "workflow/gb-destination.h"

#include <unistd.h>

#define KIND_KEY "gb-path-kind"
#define TEXT_WIDTH 58 /* characters */

static GtkWidget *
new_text (const char *text, const char *css_class)
{
  GtkWidget *label = gb_widget_new_paragraph (text, css_class);

  gtk_label_set_max_width_chars (GTK_LABEL (label), TEXT_WIDTH);
  return label;
}

static void
destroy (GbForm *self)
{
  gtk_window_destroy (self->dialog);
}

gpointer
gb_form_new (GbWindow *window, gsize size, GDestroyNotify clear)
{
  GbForm *self = g_malloc0 (size);

  self->window = window;
  self->clear = clear;
  self->worker = gb_worker_new ();
  self->fields = g_object_new (GTK_TYPE_GRID, "row-spacing", 8, "column-spacing", 12, NULL);
  self->mistake = new_text (NULL, "error");
  self->meter = GB_METER (gb_meter_new (GTK_ORIENTATION_VERTICAL));
  self->buttons = g_object_new (GTK_TYPE_BOX, "spacing", 8, "halign", GTK_ALIGN_END, NULL);
  self->content = gb_widget_new_box (GTK_ORIENTATION_VERTICAL, 14, "gb-dialog", self->fields,
                                     self->mistake, self->meter, self->buttons, NULL);
  gtk_widget_set_visible (self->mistake, FALSE);
  gtk_widget_set_size_request (self->content, 600, -1);
  g_signal_connect_swapped (self->meter, "cancel", G_CALLBACK (destroy), self);
  gb_form_add_button (self, self->buttons, _ ("_Cancel"), G_CALLBACK (destroy));
  g_object_set_data_full (G_OBJECT (self->content), "gb-form", self, g_free);
  return self;
}

static void
attach (GbForm *self, const char *label, GtkWidget *child, GtkWidget *target)
{
  gtk_widget_set_hexpand (child, TRUE);
  gtk_grid_attach (GTK_GRID (self->fields), child, label != NULL, self->n_rows,
                   label != NULL ? 1 : 2, 1);
  if (label != NULL && *label != '\0')
    {
      GtkWidget *title = g_object_new (GTK_TYPE_LABEL, "label", label, "use-underline", TRUE,
                                       "mnemonic-widget", target, "xalign", 1.f, NULL);

      gtk_grid_attach (GTK_GRID (self->fields), title, 0, self->n_rows, 1, 1);
      if (target != NULL)
        {
          /* GTK 4.8 would read out the label a second time, underscore and all. */
          gtk_accessible_reset_relation (GTK_ACCESSIBLE (target),
                                         GTK_ACCESSIBLE_RELATION_LABELLED_BY);
          gb_widget_set_name (target, gtk_label_get_text (GTK_LABEL (title)));
        }
    }
  self->n_rows++;
}

GtkWidget *
gb_form_add_row (GbForm *self, const char *label, GtkWidget *field)
{
  attach (self, label, field, NULL);
  return field;
}

void
gb_form_add_hint (GbForm *self, const char *label, const char *text)
{
  attach (self, label, new_text (text, "dim-label"), NULL);
}

static GtkWidget *
new_entry (const char *placeholder)
{
  return g_object_new (GTK_TYPE_ENTRY, "placeholder-text", placeholder, "activates-default", TRUE,
                       "hexpand", TRUE, NULL);
}

GtkWidget *
gb_form_add_entry (GbForm *self, const char *label, const char *placeholder)
{
  GtkWidget *entry = new_entry (placeholder);

  attach (self, label, entry, entry);
  return entry;
}

static void
on_path_chosen (GtkWidget *entry, const char *path)
{
  g_autofree char *shown = g_filename_display_name (path);

  gtk_editable_set_text (GTK_EDITABLE (entry), shown);
  gtk_editable_set_position (GTK_EDITABLE (entry), -1);
}

static void
browse (GtkWidget *entry)
{
  GbPathKind kind = GPOINTER_TO_INT (g_object_get_data (G_OBJECT (entry), KIND_KEY));
  g_autofree char *path = gb_form_dup_path (entry);
  g_autofree char *name = g_path_get_basename (path != NULL ? path : "trace.goldbar");

  if (kind == GB_PATH_FILE)
    gb_dialog_open_file (entry, _ ("Choose a File"), NULL, NULL, on_path_chosen);
  else if (kind == GB_PATH_FOLDER)
    gb_dialog_choose_folder (entry, _ ("Choose a Folder"), on_path_chosen);
  else
    gb_dialog_save_file (entry, _ ("Save As"), name, on_path_chosen);
}

GtkWidget *
gb_form_add_path (GbForm *self, const char *label, const char *placeholder, GbPathKind kind)
{
  GtkWidget *entry = new_entry (placeholder);
  GtkWidget *button = gtk_button_new_with_label (_ ("Browse…"));

  g_object_set_data (G_OBJECT (entry), KIND_KEY, GINT_TO_POINTER (kind));
  g_signal_connect_swapped (button, "clicked", G_CALLBACK (browse), entry);
  attach (self, label,
          gb_widget_new_box (GTK_ORIENTATION_HORIZONTAL, 0, "linked", entry, button, NULL), entry);
  return entry;
}

GtkWidget *
gb_form_add_button (GbForm *self, GtkWidget *box, const char *label, GCallback clicked)
{
  GtkWidget *button = gtk_button_new_with_mnemonic (label);

  g_signal_connect_swapped (button, "clicked", clicked, self);
  gtk_box_append (GTK_BOX (box), button);
  return button;
}

static void
on_closed (GbForm *self)
{
  if (self->worker == NULL)
    return;
  g_clear_pointer (&self->worker, gb_worker_free);
  g_clear_pointer (&self->may_replace, g_free);
  if (self->clear != NULL)
    self->clear (self);
}

void
gb_form_present (GbForm *self, const char *title, const char *verb, GCallback accepted)
{
  GtkWidget *accept = gb_form_add_button (self, self->buttons, verb, accepted);

  gtk_widget_add_css_class (accept, "suggested-action");
  self->dialog = gb_dialog_present (GTK_WIDGET (self->window), title,
                                    gb_widget_keep_natural_width (self->content));
  gtk_window_set_resizable (self->dialog, FALSE);
  gtk_window_set_default_widget (self->dialog, accept);
  g_signal_connect_swapped (self->dialog, "unrealize", G_CALLBACK (on_closed), self);
}

void
gb_form_complain (GbForm *self, GtkWidget *field, const char *text)
{
  gb_widget_set_text (self->mistake, text);
  gtk_widget_set_visible (self->mistake, text != NULL);
  if (field != NULL)
    gtk_widget_grab_focus (field);
}

char *
gb_form_dup_path (GtkWidget *entry)
{
  const char *text = gtk_editable_get_text (GTK_EDITABLE (entry));

  if (text[0] == '~' && (text[1] == '/' || text[1] == '\0'))
    return g_strconcat (g_get_home_dir (), text + 1, NULL);
  return *text != '\0' ? g_strdup (text) : NULL;
}

char *
gb_form_suggest_output (const char *stem)
{
  g_autofree char *current = g_get_current_dir ();
  gboolean is_usable = access (current, W_OK) == 0 && !g_str_equal (current, "/")
                       && g_utf8_validate (current, -1, NULL);
  const char *folder = is_usable ? current : g_get_home_dir ();
  g_autofree char *wanted = g_strdup_printf ("%s/%s.goldbar", folder, stem);
  g_autofree char *path = gb_destination_suggest (wanted);

  return g_filename_display_name (path);
}

char *
gb_form_dup_output (GbForm *self, GtkWidget *entry)
{
  g_autofree char *typed = gb_form_dup_path (entry);
  g_autofree char *path = typed != NULL ? g_canonicalize_filename (typed, NULL) : NULL;
  gboolean exists = path != NULL && g_file_test (path, G_FILE_TEST_EXISTS);

  if (path == NULL || (exists && !g_file_test (path, G_FILE_TEST_IS_REGULAR)))
    gb_form_complain (self, entry, _ ("Name a file to save the trace as"));
  else if (exists && g_strcmp0 (path, self->may_replace) != 0)
    {
      g_free (self->may_replace);
      self->may_replace = g_steal_pointer (&path);
      gb_form_complain (self, entry,
                        _ ("That file exists. Choose another name, or go on to replace it"));
    }
  else
    return g_steal_pointer (&path);
  return NULL;
}

/* @wish is the path, the page's id and perhaps a message. */
static void
on_trace_changed (GbWindow *window, GStrv wish)
{
  GbDocument *document = gb_window_get_document (window);

  if (document == NULL)
    return;
  if (g_str_equal (gb_document_get_path (document), wish[0]))
    {
      gb_window_show_page (window, wish[1]);
      if (wish[2] != NULL)
        gb_window_show_message (window, wish[2]);
    }
  g_signal_handlers_disconnect_by_data (window, wish);
}

static void
free_wish (gpointer wish, GClosure *closure)
{
  g_strfreev (wish);
}

void
gb_form_open_result (GbForm *self, const char *path, const char *page_id, const char *message)
{
  GStrv wish = g_strdupv ((GStrv) (const char *[]){ path, page_id, message, NULL });
  GbWindow *window = self->window;

  destroy (self);
  g_signal_connect_data (window, "trace-changed", G_CALLBACK (on_trace_changed), wish, free_wish,
                         0);
  gb_window_open (window, wish[0]);
}
