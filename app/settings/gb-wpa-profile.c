/* gb-wpa-profile.c: WPA's .wpaProfile files, of both dialects, as views.
 *
 * The dialects wrap the same things differently, so this looks for presets at any depth and gives
 * each the table of the nearest element around it that names one.
 */
#include "settings/gb-wpa-profile.h"

#include "base/gb-path.h"
#include "settings/gb-settings-file.h"
#include "settings/gb-stack-tags.h"
#include "settings/gb-wpa-preset.h"

#include <string.h>

#define PRESET_LIMIT 2048
#define TAG_FILE_LIMIT 32

typedef struct
{
  GbWpaProfile *profile;
  const char *name;
  const char *folder;
  GPtrArray *tag_files;
  guint n_presets;
} Reader;

static const GbView *
find_view (const GPtrArray *views, const GbTable *table, const char *name)
{
  g_autofree char *wanted = name ? g_utf8_casefold (name, -1) : NULL;

  for (guint i = 0; i < views->len; i++)
    {
      const GbView *view = views->pdata[i];
      g_autofree char *own = g_utf8_casefold (view->name, -1);

      if ((table == NULL || view->table == table) && (name == NULL || strcmp (own, wanted) == 0))
        return view;
    }
  return NULL;
}

static gboolean
read_preset (Reader *self, const GbXml *preset, const GbTable *table, gboolean shown,
             GError **error)
{
  GbWpaProfile *profile = self->profile;
  const char *title = gb_wpa_preset_get_name (preset, table);
  g_autoptr (GbView) view = NULL;

  if (++self->n_presets > PRESET_LIMIT)
    return gb_settings_fail (error, self->name, preset->line,
                             _ ("A profile may have at most %d presets"), PRESET_LIMIT);
  if (table == NULL)
    {
      gb_settings_note (profile->notes, self->name, preset->line,
                        _ ("Goldbar has no equivalent for the table of “%s”"), title);
      return TRUE;
    }
  if (!shown && find_view (profile->views, table, title) != NULL)
    return TRUE; /* WPA saves an open preset a second time, among the modified ones */

  view = gb_wpa_preset_read (preset, table, self->name, profile->notes, error);
  if (view == NULL)
    return FALSE;
  if (view->group[0] != NULL || view->columns[0] != NULL)
    g_ptr_array_add (shown ? profile->views : profile->presets, g_steal_pointer (&view));
  else
    gb_settings_note (profile->notes, self->name, preset->line,
                      _ ("“%s” is left out, since it shows no column that Goldbar has"), title);
  return TRUE;
}

/* The regular file in @folder that is called @name, in any letter case, as on Windows. */
static char *
find_file (const char *folder, const char *name)
{
  g_autoptr (GDir) entries = folder ? g_dir_open (folder, 0, NULL) : NULL;
  char *found = NULL;

  for (const char *entry; entries != NULL && (entry = g_dir_read_name (entries)) != NULL;)
    if (g_ascii_strcasecmp (entry, name) == 0 && (found == NULL || strcmp (entry, name) == 0))
      {
        g_free (found);
        found = g_build_filename (folder, entry, NULL);
      }
  if (found != NULL && !g_file_test (found, G_FILE_TEST_IS_REGULAR))
    g_clear_pointer (&found, g_free);
  return found;
}

/* A profile names its files by their paths on Windows, so only the last part is of use. */
static void
read_reference (Reader *self, const GbXml *reference)
{
  const char *path = gb_xml_get (reference, "FileName");
  const char *name = path ? gb_base_name (path) : NULL;
  const char *extension = name ? strrchr (name, '.') : NULL;
  g_autofree char *found = NULL;

  if (name == NULL)
    return;
  if (extension == NULL || g_ascii_strcasecmp (extension, ".stacktags") != 0)
    gb_settings_note (self->profile->notes, self->name, reference->line,
                      _ ("Goldbar has no equivalent for the file %s"), name);
  else if (self->tag_files->len == TAG_FILE_LIMIT)
    gb_settings_note (self->profile->notes, self->name, reference->line,
                      _ ("Only the first %d files of stack tags are read"), TAG_FILE_LIMIT);
  else if ((found = find_file (self->folder, name)) == NULL)
    gb_settings_note (self->profile->notes, self->name, reference->line,
                      _ ("The stack tags %s are not beside the profile"), name);
  else if (!g_ptr_array_find_with_equal_func (self->tag_files, found, g_str_equal, NULL))
    g_ptr_array_add (self->tag_files, g_steal_pointer (&found));
}

static gboolean
read_element (Reader *self, const GbXml *element, const GbTable *table, gboolean shown,
              GError **error)
{
  const GbTable *own = gb_wpa_find_table (element);
  guint n_before = self->n_presets;

  if (gb_xml_is (element, "Preset") || gb_xml_is (element, "HdvViewModelPreset"))
    return read_preset (self, element, table, shown, error);
  if (gb_xml_is (element, "FileReference"))
    read_reference (self, element);

  shown = shown || gb_xml_is (element, "Views") || gb_xml_is (element, "WpaProfile.Views");
  for (const GbXml *child = element->first_child; child != NULL; child = child->next)
    if (!read_element (self, child, own ? own : table, shown, error))
      return FALSE;

  if (self->n_presets == n_before
      && (gb_xml_is (element, "Graph") || g_str_has_suffix (element->name, "GraphTreeItem")))
    gb_settings_note (self->profile->notes, self->name, element->line,
                      _ ("A graph with no preset is left out"));
  return TRUE;
}

GbWpaProfile *
gb_wpa_profile_parse (GBytes *bytes, const char *name, const char *folder, GError **error)
{
  g_autoptr (GbXml) root = gb_xml_parse (bytes, name, error);
  g_autoptr (GbWpaProfile) self = g_new0 (GbWpaProfile, 1);
  g_autoptr (GPtrArray) tag_files = g_ptr_array_new_null_terminated (0, g_free, TRUE);
  Reader reader = { self, name, folder, tag_files };

  self->views = g_ptr_array_new_with_free_func ((GDestroyNotify) gb_view_free);
  self->presets = g_ptr_array_new_with_free_func ((GDestroyNotify) gb_view_free);
  self->notes = g_ptr_array_new_with_free_func (g_free);
  if (root == NULL)
    return NULL;
  if (!gb_xml_is (root, "WpaProfileContainer") && !gb_xml_is (root, "WpaProfile"))
    {
      gb_settings_fail (error, name, root->line,
                        _ ("A profile starts with <WpaProfileContainer> or <WpaProfile>, not <%s>"),
                        root->name);
      return NULL;
    }
  if (!read_element (&reader, root, NULL, FALSE, error))
    return NULL;

  if (tag_files->len > 0)
    {
      self->tag_files = g_strdupv ((GStrv) tag_files->pdata);
      self->stack_tags =
          gb_stack_tags_load ((const char *const *) self->tag_files, self->notes, error);
      if (self->stack_tags == NULL)
        return NULL;
    }
  return g_steal_pointer (&self);
}

GbWpaProfile *
gb_wpa_profile_load (const char *path, GError **error)
{
  g_autoptr (GBytes) bytes = gb_settings_read (path, error);
  g_autofree char *folder = g_path_get_dirname (path);

  return bytes ? gb_wpa_profile_parse (bytes, path, folder, error) : NULL;
}

void
gb_wpa_profile_free (GbWpaProfile *self)
{
  g_ptr_array_unref (self->views);
  g_ptr_array_unref (self->presets);
  g_clear_pointer (&self->stack_tags, gb_stack_rules_unref);
  g_strfreev (self->tag_files);
  g_ptr_array_unref (self->notes);
  g_free (self);
}

GbView *
gb_wpa_profile_dup_view (const GbWpaProfile *self, const GbTable *table, const char *name,
                         GError **error)
{
  const GPtrArray *lists[] = { self->views, self->presets };
  g_autoptr (GString) offered = g_string_new (NULL);

  for (guint i = 0; i < G_N_ELEMENTS (lists); i++)
    {
      const GbView *view = find_view (lists[i], table, name);

      if (view != NULL)
        return gb_view_copy (view);
      for (guint j = 0; j < lists[i]->len; j++)
        {
          view = lists[i]->pdata[j];
          g_string_append_printf (offered, "%s“%s” (%s)", offered->len > 0 ? ", " : "", view->name,
                                  view->table->id);
        }
    }
  if (offered->len == 0)
    gb_fail (error, GB_ERROR_USAGE, _ ("The profile has no view of a table that Goldbar has"));
  else
    gb_fail (error, GB_ERROR_USAGE, _ ("The profile has no such view; it has %s"), offered->str);
  return NULL;
}
