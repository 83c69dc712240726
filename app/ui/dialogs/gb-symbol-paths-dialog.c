/* gb-symbol-paths-dialog.c: edits the saved symbol paths, one entry a line. */
#include "document/symbolize/gb-symbolize.h"
#include "ui/dialogs/gb-dialogs.h"
#include "ui/dialogs/gb-form.h"

typedef struct
{
  GbForm form;
  GtkWidget *editor;
  gboolean wants_load;
} PathsDialog;

static GtkTextBuffer *
get_buffer (GtkWidget *editor)
{
  return gtk_text_view_get_buffer (GTK_TEXT_VIEW (editor));
}

static void
add_line (GtkWidget *editor, const char *path)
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
choose_folder (PathsDialog *self)
{
  gb_dialog_choose_folder (self->editor, _ ("Add a Folder of Symbols"), add_line);
}

static gpointer
write_paths (gpointer paths, GCancellable *cancellable, GError **error)
{
  return gb_symbolize_save_paths (paths, error) ? GINT_TO_POINTER (TRUE) : NULL;
}

static void
on_written (gpointer result, const GError *error, gpointer data)
{
  PathsDialog *self = data;

  if (result == NULL)
    {
      gb_form_complain (&self->form, NULL, error->message);
      return;
    }
  if (self->wants_load)
    gb_window_load_symbols (self->form.window);
  gtk_window_destroy (self->form.dialog);
}

/* A pasted _NT_SYMBOL_PATH becomes its entries. */
static void
save (PathsDialog *self)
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
save_and_load (PathsDialog *self)
{
  self->wants_load = TRUE;
  save (self);
}

void
gb_symbol_paths_dialog_show (GbWindow *window)
{
  PathsDialog *self = gb_form_new (window, sizeof *self, NULL);
  GbForm *form = &self->form;
  g_auto (GStrv) paths = gb_symbolize_dup_saved_paths ();
  GtkWidget *tools = gb_widget_new_box (GTK_ORIENTATION_HORIZONTAL, 0, NULL, NULL);

  self->editor =
      g_object_new (GTK_TYPE_TEXT_VIEW, "monospace", TRUE, "accepts-tab", FALSE, "top-margin", 6,
                    "bottom-margin", 6, "left-margin", 8, "right-margin", 8, NULL);
  gb_widget_set_name (self->editor, _ ("Symbol paths"));
  for (guint i = 0; paths[i] != NULL; i++)
    add_line (self->editor, paths[i]);

  gb_form_add_row (form, NULL,
                   gb_widget_new_label (_ ("Goldbar looks for PDB files beside the trace, then in "
                                           "these places, one a line:"),
                                        NULL));
  gb_form_add_row (form, NULL,
                   g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", self->editor, "has-frame", TRUE,
                                 "min-content-height", 150, NULL));
  gb_form_add_button (form, gb_form_add_row (form, NULL, tools), _ ("_Add Folder…"),
                      G_CALLBACK (choose_folder));
  gb_form_add_hint (form, NULL,
                    _ ("A line is a folder, a symbol store, a server's URL or srv*CACHE*URL. "
                       "Goldbar uses the network only for a server that you name."));
  if (g_getenv ("_NT_SYMBOL_PATH") != NULL)
    gb_form_add_hint (form, NULL, _ ("_NT_SYMBOL_PATH is set, and is searched last."));

  if (gb_window_get_trace (window) == NULL)
    gb_form_present (form, _ ("Configure Symbol Paths"), _ ("_Save"), G_CALLBACK (save));
  else
    {
      gb_form_add_button (form, form->buttons, _ ("_Save"), G_CALLBACK (save));
      gb_form_present (form, _ ("Configure Symbol Paths"), _ ("Save and _Load"),
                       G_CALLBACK (save_and_load));
    }
  gtk_widget_grab_focus (self->editor);
}
