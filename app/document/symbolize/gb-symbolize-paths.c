/* gb-symbolize-paths.c: the user's saved symbol paths. */
#include "document/symbolize/gb-symbolize.h"

#define GROUP "Symbols"
#define VERSION 1

static char *
dup_file_name (void)
{
  return g_build_filename (g_get_user_config_dir (), "goldbar", "symbols.ini", NULL);
}

GStrv
gb_symbolize_dup_saved_paths (void)
{
  g_autoptr (GKeyFile) file = g_key_file_new ();
  g_autofree char *name = dup_file_name ();
  GStrv paths = NULL;

  if (g_key_file_load_from_file (file, name, G_KEY_FILE_NONE, NULL))
    paths = g_key_file_get_string_list (file, GROUP, "paths", NULL, NULL);
  return paths ? paths : g_new0 (char *, 1);
}

gboolean
gb_symbolize_save_paths (const char *const *paths, GError **error)
{
  g_autoptr (GKeyFile) file = g_key_file_new ();
  g_autofree char *name = dup_file_name ();
  g_autofree char *folder = g_path_get_dirname (name);
  g_autofree char *text = NULL;

  g_key_file_set_integer (file, GROUP, "version", VERSION);
  g_key_file_set_string_list (file, GROUP, "paths", paths, g_strv_length ((GStrv) paths));
  text = g_key_file_to_data (file, NULL, NULL);
  g_mkdir_with_parents (folder, 0700);

  /* A server's address may hold a password. */
  return g_file_set_contents_full (name, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, error);
}

char *
gb_symbolize_dup_path (const char *first)
{
  g_auto (GStrv) saved = gb_symbolize_dup_saved_paths ();
  g_autofree char *middle = g_strjoinv (";", saved);
  const char *parts[] = { first, middle, g_getenv ("_NT_SYMBOL_PATH") };
  GString *path = g_string_new (NULL);

  for (guint i = 0; i < G_N_ELEMENTS (parts); i++)
    if (parts[i] != NULL && parts[i][0] != '\0')
      g_string_append_printf (path, "%s%s", path->len > 0 ? ";" : "", parts[i]);
  return g_string_free (path, FALSE);
}
