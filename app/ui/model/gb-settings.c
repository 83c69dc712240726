/* gb-settings.c: GSettings in a key file, and the desktop's list of recent files.
 *
 * The key file needs no session bus, which a window over ssh or in a container often lacks.
 */
#define G_SETTINGS_ENABLE_BACKEND
#include "config.h"

#include "base/gb-program.h"
#include "ui/model/gb-settings.h"

#include <gio/gsettingsbackend.h>
#include <glib/gi18n.h>

#define MAX_RECENT 10
#define OLD_GROUP "window"

GSettings *
gb_settings_get (void)
{
  static GSettings *settings;

  if (settings == NULL)
    {
      g_autofree char *folder = gb_program_dup_data_path (".");
      g_autofree char *path =
          g_build_filename (g_get_user_config_dir (), "goldbar", "settings.ini", NULL);
      g_autoptr (GError) error = NULL;
      g_autoptr (GSettingsSchemaSource) source =
          g_settings_schema_source_new_from_directory (folder, NULL, FALSE, &error);
      g_autoptr (GSettingsSchema) schema = NULL;
      g_autoptr (GSettingsBackend) backend = NULL;

      if (source == NULL
          || (schema = g_settings_schema_source_lookup (source, GB_APPLICATION_ID, FALSE)) == NULL)
        {
          g_printerr ("goldbar: %s: %s\n", _ ("The installation is incomplete"),
                      error != NULL ? error->message : folder);
          exit (EXIT_FAILURE);
        }
      backend = g_keyfile_settings_backend_new (path, "/org/goldbar/Goldbar/", "window");
      settings = g_settings_new_full (schema, backend, NULL);
    }
  return settings;
}

void
gb_settings_change (const char *key, GVariant *value)
{
  g_autoptr (GVariant) old = g_settings_get_value (gb_settings_get (), key),
                       new = g_variant_ref_sink (value);

  if (!g_variant_equal (old, new))
    g_settings_set_value (gb_settings_get (), key, new);
}

static void
add_recent (const char *uri)
{
  GtkRecentData data = { .mime_type = "application/octet-stream",
                         .app_name = "Goldbar",
                         .app_exec = "goldbar %f" };

  gtk_recent_manager_add_full (gtk_recent_manager_get_default (), uri, &data);
}

/* The keys have kept their names, but flags were numbers. */
static GVariant *
read_old_value (GKeyFile *file, const char *key, const GVariantType *type)
{
  g_autofree char *text = g_key_file_get_string (file, OLD_GROUP, key, NULL);
  gint64 number;

  if (text != NULL && g_variant_type_equal (type, G_VARIANT_TYPE_STRING))
    return g_variant_ref_sink (g_variant_new_string (text));
  if (text == NULL || !g_ascii_string_to_signed (text, 10, 0, G_MAXINT, &number, NULL))
    return NULL;
  return g_variant_ref_sink (g_variant_type_equal (type, G_VARIANT_TYPE_BOOLEAN)
                                 ? g_variant_new_boolean (number != 0)
                                 : g_variant_new_int32 ((int) number));
}

void
gb_settings_upgrade (void)
{
  g_autofree char *path = g_build_filename (g_get_user_state_dir (), "goldbar", "window.ini", NULL);
  g_autoptr (GKeyFile) file = g_key_file_new ();
  g_autoptr (GSettingsSchema) schema = NULL;
  g_auto (GStrv) keys = NULL, uris = NULL;
  GSettings *settings = gb_settings_get ();

  if (g_settings_get_boolean (settings, "upgraded")
      || !g_key_file_load_from_file (file, path, G_KEY_FILE_NONE, NULL))
    return;
  g_object_get (settings, "settings-schema", &schema, NULL);
  keys = g_settings_schema_list_keys (schema);
  for (guint i = 0; keys[i] != NULL; i++)
    {
      g_autoptr (GSettingsSchemaKey) key = g_settings_schema_get_key (schema, keys[i]);
      g_autoptr (GVariant) value =
          read_old_value (file, keys[i], g_settings_schema_key_get_value_type (key));

      if (value != NULL && g_settings_schema_key_range_check (key, value))
        g_settings_set_value (settings, keys[i], value);
    }
  uris = g_key_file_get_string_list (file, OLD_GROUP, "recent", NULL, NULL);
  for (guint i = uris != NULL ? g_strv_length (uris) : 0; i-- > 0;)
    add_recent (uris[i]);
  g_settings_set_boolean (settings, "upgraded", TRUE);
}

static int
compare_ages (gconstpointer a, gconstpointer b)
{
  return g_date_time_compare (gtk_recent_info_get_modified ((GtkRecentInfo *) b),
                              gtk_recent_info_get_modified ((GtkRecentInfo *) a));
}

GStrv
gb_settings_list_recent (void)
{
  GList *items =
      g_list_sort (gtk_recent_manager_get_items (gtk_recent_manager_get_default ()), compare_ages);
  g_autoptr (GStrvBuilder) paths = g_strv_builder_new ();
  guint n = 0;

  for (GList *link = items; link != NULL; link = link->next)
    {
      g_autofree char *path =
          g_filename_from_uri (gtk_recent_info_get_uri (link->data), NULL, NULL);

      if (path != NULL && gtk_recent_info_has_application (link->data, "Goldbar")
          && n++ < MAX_RECENT)
        g_strv_builder_add (paths, path);
    }
  g_list_free_full (items, (GDestroyNotify) gtk_recent_info_unref);
  return g_strv_builder_end (paths);
}

void
gb_settings_note_recent (const char *path, gboolean keep)
{
  g_autofree char *uri = g_filename_to_uri (path, NULL, NULL);

  if (uri != NULL && keep)
    add_recent (uri);
  else if (uri != NULL)
    gtk_recent_manager_remove_item (gtk_recent_manager_get_default (), uri, NULL);
}
