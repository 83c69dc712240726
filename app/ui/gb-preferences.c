/* gb-preferences.c: a small key file in the user's state folder. */
#include "ui/gb-preferences.h"

#include <glib/gstdio.h>
#include <unistd.h>

#define GROUP "window"
#define VERSION 1
#define MAX_RECENT 10

static char *
dup_path (void)
{
  return g_build_filename (g_get_user_state_dir (), "goldbar", "window.ini", NULL);
}

static GKeyFile *
load (void)
{
  g_autofree char *path = dup_path ();
  GKeyFile *file = g_key_file_new ();

  g_key_file_load_from_file (file, path, G_KEY_FILE_NONE, NULL);
  return file;
}

/* Renamed into place but not synced, which could stall the window. */
static void
save (GKeyFile *file)
{
  g_autofree char *path = dup_path (), *folder = g_path_get_dirname (path);
  g_autofree char *temporary = g_strdup_printf ("%s.%d", path, (int) getpid ()), *text = NULL;

  if (g_key_file_get_integer (file, GROUP, "version", NULL) > VERSION)
    return;
  g_key_file_set_integer (file, GROUP, "version", VERSION);
  text = g_key_file_to_data (file, NULL, NULL);
  g_mkdir_with_parents (folder, 0700);
  if (!g_file_set_contents_full (temporary, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL)
      || g_rename (temporary, path) != 0)
    g_unlink (temporary);
}

char *
gb_preferences_dup_string (const char *key)
{
  g_autoptr (GKeyFile) file = load ();

  return g_key_file_get_string (file, GROUP, key, NULL);
}

int
gb_preferences_get_number (const char *key, int fallback)
{
  g_autofree char *text = gb_preferences_dup_string (key);
  gint64 number;

  return text != NULL && g_ascii_string_to_signed (text, 10, 0, 16384, &number, NULL) ? number
                                                                                      : fallback;
}

void
gb_preferences_set_string (const char *key, const char *value)
{
  g_autoptr (GKeyFile) file = load ();

  g_key_file_set_string (file, GROUP, key, value);
  save (file);
}

void
gb_preferences_set_number (const char *key, int value)
{
  g_autofree char *text = g_strdup_printf ("%d", value);

  gb_preferences_set_string (key, text);
}

GStrv
gb_preferences_list_recent (void)
{
  g_autoptr (GKeyFile) file = load ();
  GStrv uris = g_key_file_get_string_list (file, GROUP, "recent", NULL, NULL);

  return uris != NULL ? uris : g_new0 (char *, 1);
}

void
gb_preferences_note_recent (const char *path, gboolean keep)
{
  g_autofree char *uri = g_filename_to_uri (path, NULL, NULL);
  g_auto (GStrv) old = gb_preferences_list_recent ();
  g_autoptr (GKeyFile) file = load ();
  const char *uris[MAX_RECENT] = { uri };
  guint n = keep ? 1 : 0;

  if (uri == NULL)
    return;
  for (guint i = 0; old[i] != NULL && n < MAX_RECENT; i++)
    if (!g_str_equal (old[i], uri))
      uris[n++] = old[i];
  g_key_file_set_string_list (file, GROUP, "recent", uris, n);
  save (file);
}
