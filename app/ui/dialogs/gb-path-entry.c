/* gb-path-entry.c: a field for a path. */
#include "ui/dialogs/gb-path-entry.h"

#include "ui/widgets/gb-dialogs.h"
#include "workflow/gb-destination.h"

#include <unistd.h>

struct _GbPathEntry
{
  GtkEntry parent_instance;

  const char *kind; /* interned */
  char *suggested;
};

G_DEFINE_FINAL_TYPE (GbPathEntry, gb_path_entry, GTK_TYPE_ENTRY)

char *
gb_path_entry_dup_path (GbPathEntry *self)
{
  const char *text = gtk_editable_get_text (GTK_EDITABLE (self));

  if (text[0] == '~' && (text[1] == '/' || text[1] == '\0'))
    return g_strconcat (g_get_home_dir (), text + 1, NULL);
  return *text != '\0' ? g_strdup (text) : NULL;
}

static void
on_path_chosen (gpointer self, const char *path)
{
  g_autofree char *shown = g_filename_display_name (path);

  gtk_editable_set_text (GTK_EDITABLE (self), shown);
  gtk_editable_set_position (GTK_EDITABLE (self), -1);
}

static void
browse (GbPathEntry *self)
{
  g_autofree char *path = gb_path_entry_dup_path (self);
  g_autofree char *name = g_path_get_basename (path ?: "trace.goldbar");

  if (g_str_equal (self->kind, "file"))
    gb_dialog_open_file (GTK_WIDGET (self), _ ("Choose a File"), NULL, NULL, on_path_chosen, self);
  else if (g_str_equal (self->kind, "folder"))
    gb_dialog_choose_folder (GTK_WIDGET (self), _ ("Choose a Folder"), on_path_chosen, self);
  else
    gb_dialog_save_file (GTK_WIDGET (self), _ ("Save As"), name, on_path_chosen, self);
}

static char *
dup_free_path (const char *stem)
{
  g_autofree char *current = g_get_current_dir ();
  gboolean is_usable = access (current, W_OK) == 0 && !g_str_equal (current, "/")
                       && g_utf8_validate (current, -1, NULL);
  const char *folder = is_usable ? current : g_get_home_dir ();
  g_autofree char *wanted = g_strdup_printf ("%s/%s.goldbar", folder, stem);
  g_autofree char *path = gb_destination_suggest (wanted);

  return g_filename_display_name (path);
}

void
gb_path_entry_suggest (GbPathEntry *self, const char *stem)
{
  if (!g_str_equal (gtk_editable_get_text (GTK_EDITABLE (self)), self->suggested ?: ""))
    return;
  g_free (self->suggested);
  self->suggested = dup_free_path (stem);
  gtk_editable_set_text (GTK_EDITABLE (self), self->suggested);
}

static void
gb_path_entry_set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  GB_PATH_ENTRY (object)->kind = g_intern_string (g_value_get_string (value));
}

static void
gb_path_entry_finalize (GObject *object)
{
  g_free (GB_PATH_ENTRY (object)->suggested);
  G_OBJECT_CLASS (gb_path_entry_parent_class)->finalize (object);
}

static void
gb_path_entry_class_init (GbPathEntryClass *klass)
{
  G_OBJECT_CLASS (klass)->set_property = gb_path_entry_set_property;
  G_OBJECT_CLASS (klass)->finalize = gb_path_entry_finalize;
  g_object_class_install_property (
      G_OBJECT_CLASS (klass), 1,
      g_param_spec_string ("kind", NULL, NULL, "file", G_PARAM_WRITABLE | G_PARAM_CONSTRUCT));
}

static void
gb_path_entry_init (GbPathEntry *self)
{
  g_object_set (self, "secondary-icon-name", "document-open-symbolic",
                "secondary-icon-tooltip-text", _ ("Browse…"), "activates-default", TRUE, "hexpand",
                TRUE, NULL);
  g_signal_connect (self, "icon-release", G_CALLBACK (browse), NULL);
}
