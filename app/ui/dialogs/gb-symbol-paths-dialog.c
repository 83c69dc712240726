/* gb-symbol-paths-dialog.c: edits the saved symbol paths, one entry a line. */
#include "ui/dialogs/gb-symbol-paths-dialog.h"

#include "document/symbolize/gb-symbolize.h"
#include "ui/widgets/gb-dialogs.h"

struct _GbSymbolPathsDialog
{
  GbForm form;

  GtkWidget *editor;
  GtkWidget *variable_hint;
  gboolean wants_load;
};

G_DEFINE_FINAL_TYPE (GbSymbolPathsDialog, gb_symbol_paths_dialog, GB_TYPE_FORM)

static GtkTextBuffer *
get_buffer (GtkWidget *editor)
{
  return gtk_text_view_get_buffer (GTK_TEXT_VIEW (editor));
}

static void
add_line (gpointer editor, const char *path)
{
  g_autofree char *shown = g_filename_display_name (path);
  GtkTextBuffer *buffer = get_buffer (editor);
  GtkTextIter end;

  gtk_text_buffer_get_end_iter (buffer, &end);
  if (!gtk_text_iter_starts_line (&end))
    gtk_text_buffer_insert (buffer, &end, "\n", 1);
  gtk_text_buffer_insert (buffer, &end, shown, -1);
  gtk_text_buffer_insert (buffer, &end, "\n", 1);
}

static void
choose_folder (GbSymbolPathsDialog *self)
{
  gb_dialog_choose_folder (self->editor, _ ("Add a Folder of Symbols"), add_line, self->editor);
}

static gpointer
write_paths (gpointer paths, GCancellable *cancellable, GError **error)
{
  return gb_symbolize_save_paths (paths, error) ? GINT_TO_POINTER (TRUE) : NULL;
}

static void
on_written (gpointer result, const GError *error, gpointer data)
{
  GbSymbolPathsDialog *self = data;

  if (result == NULL)
    {
      gb_form_complain (self, NULL, error->message);
      return;
    }
  if (self->wants_load)
    gb_form_finish (self, "saved", NULL);
  else
    gtk_window_destroy (data);
}

/* A pasted _NT_SYMBOL_PATH becomes its entries. */
static void
save (GbSymbolPathsDialog *self)
{
  g_autoptr (GStrvBuilder) paths = g_strv_builder_new ();
  g_autofree char *text = NULL;
  g_auto (GStrv) lines = NULL;

  g_object_get (get_buffer (self->editor), "text", &text, NULL);
  lines = g_strsplit_set (text, ";\r\n", -1);
  for (guint i = 0; lines[i] != NULL; i++)
    {
      const char *line = g_strstrip (lines[i]);
      g_autofree char *path = g_str_has_prefix (line, "~/")
                                  ? g_strconcat (g_get_home_dir (), line + 1, NULL)
                                  : g_strdup (line);

      if (*path != '\0')
        g_strv_builder_add (paths, path);
    }
  gb_worker_run (self->form.worker, 0, write_paths, g_strv_builder_end (paths),
                 (GDestroyNotify) g_strfreev, NULL, on_written, self);
}

static void
save_and_load (GbSymbolPathsDialog *self)
{
  self->wants_load = TRUE;
  save (self);
}

static void
gb_symbol_paths_dialog_class_init (GbSymbolPathsDialogClass *klass)
{
  gb_template_use (klass, "dialogs/gb-symbol-paths-dialog.ui");
  gb_template_bind (klass, GbSymbolPathsDialog, editor);
  gb_template_bind (klass, GbSymbolPathsDialog, variable_hint);
  gtk_widget_class_bind_template_callback (klass, choose_folder);
  gtk_widget_class_bind_template_callback (klass, save);
  gtk_widget_class_bind_template_callback (klass, save_and_load);
  gb_template_bind (klass, GbForm, mistake);
}

static void
gb_symbol_paths_dialog_init (GbSymbolPathsDialog *self)
{
  g_auto (GStrv) paths = gb_symbolize_dup_saved_paths ();

  gb_form_init_template (self);
  for (guint i = 0; paths[i] != NULL; i++)
    add_line (self->editor, paths[i]);
  gtk_widget_set_visible (self->variable_hint, g_getenv ("_NT_SYMBOL_PATH") != NULL);
}
