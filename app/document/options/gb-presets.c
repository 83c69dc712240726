/* gb-presets.c: named views, built in and the user's own.
 *
 * Both kinds live in a file named after their table.  A built-in preset is also offered under the
 * tables that its OfferedUnder key lists.  A user's file starts with a group that gives its
 * version, and is never written over unless it was read in full.
 */
#include "document/options/gb-presets.h"

#include "base/io/gb-lines.h"
#include "base/io/gb-output.h"
#include "gb-presets-resources.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#define RESOURCE_FOLDER "/org/goldbar/presets/"
#define HEADER_GROUP "Goldbar Presets"
#define FORMAT_VERSION 1

static GbView *
load_view (GKeyFile *file, const char *group, GError **error)
{
  g_autoptr (GbView) view = gb_view_load (file, group, error);

  if (view == NULL || !gb_view_normalize (view, error))
    return NULL;
  if (view->name == NULL)
    view->name = g_strdup (group);
  return g_steal_pointer (&view);
}

/* Adds the presets of @source's file that are offered under @table. */
static void
add_built_in (GPtrArray *views, const GbTable *source, const GbTable *table)
{
  g_autofree char *path = g_strconcat (RESOURCE_FOLDER, source->id, ".ini", NULL);
  g_autoptr (GBytes) bytes = g_resource_lookup_data (gb_presets_get_resource (), path, 0, NULL);
  g_autoptr (GKeyFile) file = g_key_file_new ();
  g_auto (GStrv) groups = NULL;

  if (bytes == NULL || !g_key_file_load_from_bytes (file, bytes, G_KEY_FILE_NONE, NULL))
    return;
  groups = g_key_file_get_groups (file, NULL);
  for (guint i = 0; groups[i] != NULL; i++)
    {
      g_auto (GStrv) hosts =
          g_key_file_get_string_list (file, groups[i], "OfferedUnder", NULL, NULL);
      g_autoptr (GError) error = NULL;
      GbView *view;

      if (source != table && !(hosts && g_strv_contains ((const char **) hosts, table->id)))
        continue;
      if ((view = load_view (file, groups[i], &error)) != NULL)
        g_ptr_array_add (views, view);
      else
        g_warning ("%s, preset %s: %s", path, groups[i], error->message);
    }
}

static GPtrArray *
list_built_in (const GbTable *table)
{
  GPtrArray *views = g_ptr_array_new_with_free_func ((GDestroyNotify) gb_view_free);

  add_built_in (views, table, table);
  for (const GbTable *const *other = gb_table_list (); *other != NULL; other++)
    if (*other != table)
      add_built_in (views, *other, table);
  return views;
}

static char *
dup_users_path (const GbTable *table)
{
  return g_strdup_printf ("%s/goldbar/presets/%s.ini", g_get_user_config_dir (), table->id);
}

/* GLib's message quotes the bad line, but does not always say which it is. */
static guint
find_bad_line (const char *text, gsize length)
{
  g_autoptr (GKeyFile) file = g_key_file_new ();
  gsize good = 0, bad = length;
  guint line = 1;

  /* Bisects over whole lines: what ends before @good loads, and what ends at @bad does not. */
  for (;;)
    {
      gsize middle = good + (bad - good) / 2;
      const char *end = memchr (text + middle, '\n', bad - middle);

      if (end == NULL || end + 1 == text + bad)
        end = memchr (text + good, '\n', bad - good);
      if (end == NULL || end + 1 == text + bad)
        break;
      if (g_key_file_load_from_data (file, text, end + 1 - text, G_KEY_FILE_NONE, NULL))
        good = end + 1 - text;
      else
        bad = end + 1 - text;
    }
  for (gsize i = 0; i < good; i++)
    line += text[i] == '\n';
  return line;
}

/* Empty if there is no file. */
static GKeyFile *
read_users_file (const char *path, GError **error)
{
  g_autoptr (GKeyFile) file = g_key_file_new ();
  g_autoptr (GError) failure = NULL;
  g_autofree char *bytes = NULL;
  g_autofree char *text = NULL;
  gsize length;

  if (!g_file_test (path, G_FILE_TEST_EXISTS))
    return g_steal_pointer (&file);
  if (!g_file_get_contents (path, &bytes, &length, error))
    return NULL;

  if ((text = gb_text_decode ((const guint8 *) bytes, length, error)) == NULL)
    {
      g_prefix_error (error, "%s: ", path);
      return NULL;
    }
  length = strlen (text);
  if (length > 0
      && !g_key_file_load_from_data (file, text, length, G_KEY_FILE_KEEP_COMMENTS, &failure))
    gb_fail (error, GB_ERROR_DAMAGED, _ ("%s, line %u: %s"), path, find_bad_line (text, length),
             failure->message);
  else if (g_key_file_get_integer (file, HEADER_GROUP, "Version", NULL) > FORMAT_VERSION)
    gb_fail (error, GB_ERROR_NEWER, _ ("%s was written by a newer version of Goldbar"), path);
  else
    return g_steal_pointer (&file);
  return NULL;
}

/* Puts a preset that was typed by hand as gb_view_save() would have written it.  A misspelt key is
 * refused, since a filter that is passed over would give wrong totals. */
static gboolean
tidy_preset (GKeyFile *file, const char *group, const GbTable *table, GError **error)
{
  static const char *const known[] = { "Name",    "Frame",   "Version", "Table",        "Group",
                                       "Columns", "Filters", "Units",   "HiddenSeries", "Sort",
                                       "Chart",   "Flip",    "By",      "Budget",       "Limit",
                                       "From",    "To",      NULL };
  g_auto (GStrv) keys = g_key_file_get_keys (file, group, NULL, NULL);

  for (guint i = 0; keys[i] != NULL; i++)
    {
      g_autofree char *value = g_key_file_get_value (file, group, keys[i], NULL);
      const char *const *key = known;

      while (*key != NULL && g_ascii_strcasecmp (*key, keys[i]) != 0)
        key++;
      if (*key == NULL)
        return gb_fail (error, GB_ERROR_USAGE, _ ("There is no setting “%s”"), keys[i]);
      if (!g_str_equal (*key, "Name") && !g_str_equal (*key, "Frame"))
        g_strchomp (value);
      g_key_file_set_value (file, group, *key, value);
    }
  if (!g_key_file_has_key (file, group, "Table", NULL))
    g_key_file_set_value (file, group, "Table", table->id);
  return TRUE;
}

static void
add_users (GPtrArray *views, const GbTable *table, GPtrArray *warnings)
{
  g_autofree char *path = dup_users_path (table);
  g_autoptr (GError) error = NULL;
  g_autoptr (GKeyFile) file = read_users_file (path, &error);
  g_auto (GStrv) groups = file ? g_key_file_get_groups (file, NULL) : NULL;

  if (error != NULL && warnings != NULL)
    g_ptr_array_add (warnings, g_strdup (error->message));
  for (guint i = 0; groups != NULL && groups[i] != NULL; i++)
    {
      GbView *view;

      if (g_str_equal (groups[i], HEADER_GROUP))
        continue;
      if (tidy_preset (file, groups[i], table, &error)
          && (view = load_view (file, groups[i], &error)) != NULL)
        g_ptr_array_add (views, view);
      else if (warnings != NULL)
        g_ptr_array_add (
            warnings, g_strdup_printf (_ ("%s, preset %s: %s"), path, groups[i], error->message));
      g_clear_error (&error);
    }
}

GPtrArray *
gb_presets_list (const GbTable *table, GPtrArray *warnings)
{
  GPtrArray *views = list_built_in (table);

  add_users (views, table, warnings);
  return views;
}

static gboolean
is_same_name (const char *a, const char *b)
{
  g_autofree char *first = g_utf8_validate (a, -1, NULL) ? g_utf8_casefold (a, -1) : g_strdup (a);
  g_autofree char *second = g_utf8_validate (b, -1, NULL) ? g_utf8_casefold (b, -1) : g_strdup (b);

  return g_str_equal (first, second);
}

static GbView *
find_named (GPtrArray *views, const char *name)
{
  for (guint i = 0; i < views->len; i++)
    if (name == NULL || is_same_name (((GbView *) views->pdata[i])->name, name))
      return views->pdata[i];
  return NULL;
}

GbView *
gb_presets_find (const GbTable *table, const char *name, GError **error)
{
  g_autoptr (GPtrArray) warnings = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GPtrArray) views = gb_presets_list (table, warnings);
  g_autoptr (GString) names = g_string_new (NULL);
  const GbView *view = find_named (views, name);

  if (view != NULL)
    return gb_view_copy (view);

  for (guint i = 0; i < views->len; i++)
    g_string_append_printf (names, "%s\"%s\"", i > 0 ? ", " : "",
                            ((GbView *) views->pdata[i])->name);
  for (guint i = 0; i < warnings->len; i++)
    g_string_append_printf (names, ". %s", (char *) warnings->pdata[i]);
  gb_fail (error, GB_ERROR_USAGE, _ ("The %s table has no preset \"%s\". It has %s"), table->id,
           name ? name : "", names->str);
  return NULL;
}

/* A name may hold what a group's name may not, so gb_view_save() keeps it in a key as well.  Once
 * that key has been edited, the group may belong to a preset of another name. */
static char *
dup_unused_group (GKeyFile *file, const char *name)
{
  GString *group =
      g_string_append_uri_escaped (g_string_new (NULL), name, " !\"#$&'()*+,/:;<=>?@^`{|}", TRUE);

  while (g_key_file_has_group (file, group->str))
    g_string_append_c (group, '+');
  return g_string_free (group, FALSE);
}

/* The name that the preset in @group is listed under. */
static char *
dup_preset_name (GKeyFile *file, const char *group)
{
  g_auto (GStrv) keys = g_key_file_get_keys (file, group, NULL, NULL);
  g_autofree char *name = NULL;

  for (guint i = 0; keys[i] != NULL && name == NULL; i++)
    if (g_ascii_strcasecmp (keys[i], "Name") == 0)
      name = g_key_file_get_string (file, group, keys[i], NULL);
  return g_strdup (name != NULL && *name != '\0' ? name : group);
}

/* Removes the preset that has @view's name and, with @keep, writes @view instead. */
static gboolean
rewrite_users_file (const char *path, const GbView *view, gboolean keep, GError **error)
{
  g_autoptr (GKeyFile) file = read_users_file (path, error);
  g_autofree char *group = NULL;
  g_autoptr (GbOutput) output = NULL;
  g_autofree char *text = NULL;
  g_auto (GStrv) groups = NULL;

  if (file == NULL || (output = gb_output_new (path, NULL, error)) == NULL)
    return FALSE;
  groups = g_key_file_get_groups (file, NULL);
  for (guint i = 0; groups[i] != NULL; i++)
    {
      g_autofree char *name = dup_preset_name (file, groups[i]);

      if (is_same_name (name, view->name))
        g_key_file_remove_group (file, groups[i], NULL);
    }
  group = dup_unused_group (file, view->name);
  g_key_file_set_integer (file, HEADER_GROUP, "Version", FORMAT_VERSION);
  if (keep)
    gb_view_save (view, file, group);

  text = g_key_file_to_data (file, NULL, NULL);
  fputs (text, gb_output_get_stream (output));
  return gb_output_commit (output, error);
}

static gboolean
is_built_in (const GbView *view)
{
  g_autoptr (GPtrArray) views = list_built_in (view->table);

  return find_named (views, view->name) != NULL || is_same_name (view->name, HEADER_GROUP);
}

static gboolean
change_users_file (const GbView *view, gboolean keep, GError **error)
{
  g_autofree char *path = dup_users_path (view->table);
  g_autofree char *folder = g_path_get_dirname (path);
  gboolean done;
  int lock;

  if (view->name == NULL || *view->name == '\0')
    return gb_fail (error, GB_ERROR_USAGE, _ ("A preset needs a name"));
  if (is_built_in (view))
    return gb_fail (error, GB_ERROR_USAGE, _ ("\"%s\" is a built-in preset and cannot be changed"),
                    view->name);

  /* Two Goldbars that save at once must both keep their preset. */
  g_mkdir_with_parents (folder, 0700);
  if ((lock = open (folder, O_RDONLY | O_CLOEXEC)) >= 0)
    flock (lock, LOCK_EX);
  done = rewrite_users_file (path, view, keep, error);
  if (lock >= 0)
    close (lock);
  return done;
}

gboolean
gb_presets_save (const GbView *view, GError **error)
{
  g_autoptr (GbView) copy = gb_view_copy (view);

  copy->range = GB_RANGE_WHOLE;
  return change_users_file (copy, TRUE, error);
}

gboolean
gb_presets_is_users (const GbView *view)
{
  g_autoptr (GPtrArray) views = g_ptr_array_new_with_free_func ((GDestroyNotify) gb_view_free);

  if (view->name == NULL || is_built_in (view))
    return FALSE;
  add_users (views, view->table, NULL);
  return find_named (views, view->name) != NULL;
}

gboolean
gb_presets_delete (const GbView *view, GError **error)
{
  return change_users_file (view, FALSE, error);
}

const GbTable *
gb_presets_choose_table (GbTrace *trace)
{
  const GbTable *chosen = gb_table_find ("events", NULL);

  for (const GbTable *const *table = gb_table_list (); *table != NULL; table++)
    if ((*table)->opening_rank != 0 && (*table)->opening_rank < chosen->opening_rank
        && gb_trace_has_table (trace, *table))
      chosen = *table;
  return chosen;
}
