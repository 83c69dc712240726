/* gb-form.c: what the dialogs with fields share. */
#include "ui/dialogs/gb-form.h"

G_DEFINE_ABSTRACT_TYPE (GbForm, gb_form, GTK_TYPE_WINDOW)

void
gb_form_init_template (gpointer self)
{
  gtk_widget_init_template (self);
  gb_widget_set_name (self, gtk_window_get_title (self));
}

void
gb_form_complain (gpointer self, gpointer field, const char *text)
{
  gb_widget_show_text (GB_FORM (self)->mistake, text);
  if (field != NULL)
    gtk_widget_grab_focus (field);
}

char *
gb_form_dup_output (gpointer form, GbPathEntry *entry)
{
  GbForm *self = form;
  g_autofree char *typed = gb_path_entry_dup_path (entry);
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

void
gb_form_finish (gpointer self, const char *signal, gconstpointer argument)
{
  g_signal_emit_by_name (self, signal, argument);
  gtk_window_destroy (self);
}

static void
forget_run (GbForm *self)
{
  if (self->run != NULL)
    g_signal_handlers_disconnect_by_data (self->run, self);
  g_clear_object (&self->run);
}

static void
on_status (GbForm *self)
{
  if (gb_record_run_get_status (self->run)->pid != 0)
    gb_form_finish (self, "recording", self->run);
}

/* The program was over between two looks. */
static void
on_finished (GbForm *self)
{
  gb_form_finish (self, "saved", gb_record_run_get_output (self->run));
}

static void
on_failed (GbForm *self, const char *reason)
{
  gb_form_complain (self, NULL, reason);
  forget_run (self);
}

void
gb_form_record (gpointer form, const GbRecordOptions *options, const char *output)
{
  GbForm *self = form;

  if (self->run != NULL)
    return;
  gb_form_complain (self, NULL, NULL);
  self->run = gb_record_run_new (options, output);
  g_object_connect (self->run, "swapped-signal::notify::status", on_status, self,
                    "swapped-signal::finished", on_finished, self, "swapped-signal::failed",
                    on_failed, self, NULL);
}

/* The focus can keep a closed window alive, so jobs end as it leaves the screen. */
static void
gb_form_unrealize (GtkWidget *widget)
{
  GbForm *self = GB_FORM (widget);

  g_clear_pointer (&self->worker, gb_worker_free);
  g_clear_pointer (&self->may_replace, g_free);
  forget_run (self);
  GTK_WIDGET_CLASS (gb_form_parent_class)->unrealize (widget);
}

static void
gb_form_class_init (GbFormClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  widget_class->unrealize = gb_form_unrealize;
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Escape, 0, "window.close", NULL);
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_DIALOG);
  g_signal_new ("saved", GB_TYPE_FORM, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
                G_TYPE_STRING);
  g_signal_new ("recording", GB_TYPE_FORM, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
                GB_TYPE_RECORD_RUN);
}

static void
gb_form_init (GbForm *self)
{
  g_type_ensure (GB_TYPE_PATH_ENTRY);
  self->worker = gb_worker_new ();
  g_object_set (self, "modal", TRUE, "destroy-with-parent", TRUE, NULL);
}
