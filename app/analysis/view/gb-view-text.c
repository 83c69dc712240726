/* gb-view-text.c: views as groups of a key file, and ranges as text.
 *
 * Unknown keys are ignored, so that others may keep their own beside a view's.
 */
#include "analysis/view/gb-view.h"
#include "base/gb-units.h"

#define VIEW_VERSION 1

static const char *const charts[] = { "lines", "stacked", "bars", "flame", NULL };
static const char *const flips[] = { "none", "callers", "callees", NULL };
static const char *const frame_kinds[] = { "function", "module", NULL };
static const char *const name_kinds[] = { "short", "full", NULL };
static const char *const unit_names[] = { "B", "KB", "MB", "GB", "s", "ms", "us", "ns", NULL };

static const struct
{
  const char *key;
  gsize offset;
} lists[] = {
  { "Group", offsetof (GbView, group) },
  { "Columns", offsetof (GbView, columns) },
  { "Filters", offsetof (GbView, filters) },
  { "Units", offsetof (GbView, units) },
  { "HiddenSeries", offsetof (GbView, hidden_series) },
};

static void
save_text (GKeyFile *file, const char *group, const char *key, const char *text)
{
  if (text != NULL)
    g_key_file_set_string (file, group, key, text);
  else
    g_key_file_remove_key (file, group, key, NULL);
}

static void
save_number (GKeyFile *file, const char *group, const char *key, gint64 number, gint64 usual)
{
  if (number != usual)
    g_key_file_set_int64 (file, group, key, number);
  else
    g_key_file_remove_key (file, group, key, NULL);
}

void
gb_view_save (const GbView *self, GKeyFile *file, const char *group)
{
  save_number (file, group, "Version", VIEW_VERSION, 0);
  save_text (file, group, "Name", self->name ? self->name : "");
  save_text (file, group, "Table", self->table->id);
  for (guint i = 0; i < G_N_ELEMENTS (lists); i++)
    {
      GStrv list = G_STRUCT_MEMBER (GStrv, self, lists[i].offset);

      if (list[0] != NULL)
        g_key_file_set_string_list (file, group, lists[i].key, (const char *const *) list,
                                    g_strv_length (list));
      else
        save_text (file, group, lists[i].key, NULL);
    }
  save_text (file, group, "Sort", self->sort);
  save_text (file, group, "Chart", charts[self->chart]);
  save_text (file, group, "Flip", self->flip != GB_FLIP_NONE ? flips[self->flip] : NULL);
  save_text (file, group, "Frame", self->flip_name);
  save_text (file, group, "By", self->by_module ? frame_kinds[1] : NULL);
  save_text (file, group, "Names", self->full_names ? name_kinds[1] : NULL);
  save_number (file, group, "Budget", self->budget, 0);
  save_number (file, group, "Limit", MIN (self->limit, G_MAXINT64 - 1), 0);
  save_number (file, group, "From", self->range.from, 0);
  save_number (file, group, "To", self->range.to, GB_TIME_END);
}

/* Remembers the first failure, so that a view can be read key by key and tested once. */
typedef struct
{
  GKeyFile *file;
  const char *group;
  const char *bad_key;
} Loader;

static void
reject (Loader *self, const char *key)
{
  if (self->bad_key == NULL && g_key_file_has_key (self->file, self->group, key, NULL))
    self->bad_key = key;
}

/* GLib refuses a value that ends inside an escape, but can log a warning as it does. */
static gboolean
rejects_cut_escape (Loader *self, const char *key)
{
  g_autofree char *raw = g_key_file_get_value (self->file, self->group, key, NULL);

  for (const char *at = raw; at != NULL && *at != '\0'; at++)
    if (*at == '\\' && *++at == '\0')
      {
        reject (self, key);
        return TRUE;
      }
  return FALSE;
}

/* NULL if it is missing or empty. */
static char *
load_text (Loader *self, const char *key)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *text = rejects_cut_escape (self, key)
                              ? NULL
                              : g_key_file_get_string (self->file, self->group, key, &error);

  if (error != NULL)
    reject (self, key);
  return text != NULL && text[0] != '\0' ? g_steal_pointer (&text) : NULL;
}

static gint64
load_number (Loader *self, const char *key, gint64 usual)
{
  g_autofree char *text = load_text (self, key);

  if (text != NULL && (!gb_parse_size (g_strstrip (text), &usual) || usual < 0))
    reject (self, key);
  return usual;
}

static guint
load_choice (Loader *self, const char *key, const char *const *choices)
{
  g_autofree char *text = load_text (self, key);

  for (guint i = 0; text != NULL && choices[i] != NULL; i++)
    if (g_ascii_strcasecmp (g_strstrip (text), choices[i]) == 0)
      return i;
  if (text != NULL)
    reject (self, key);
  return 0;
}

static void
load_lists (Loader *self, GbView *view)
{
  for (guint i = 0; i < G_N_ELEMENTS (lists); i++)
    {
      GStrv *list = &G_STRUCT_MEMBER (GStrv, view, lists[i].offset);
      GStrv loaded =
          rejects_cut_escape (self, lists[i].key)
              ? NULL
              : g_key_file_get_string_list (self->file, self->group, lists[i].key, NULL, NULL);

      if (loaded == NULL)
        reject (self, lists[i].key);
      else
        {
          g_strfreev (*list);
          *list = loaded;
        }
    }
  for (guint i = 0; view->units[i] != NULL; i++)
    if (!strchr (view->units[i], '=')
        || !g_strv_contains (unit_names, strchr (view->units[i], '=') + 1))
      reject (self, "Units");
}

GbView *
gb_view_load (GKeyFile *file, const char *group, GError **error)
{
  Loader loader = { file, group };
  g_autofree char *table_name = load_text (&loader, "Table");
  g_autoptr (GbView) self = NULL;
  const GbTable *table;

  if (load_number (&loader, "Version", VIEW_VERSION) > VIEW_VERSION)
    {
      gb_fail (error, GB_ERROR_NEWER, _ ("“%s” was saved by a newer Goldbar"), group);
      return NULL;
    }
  if (!(table = gb_table_find (table_name ? table_name : "", error)))
    return NULL;

  self = gb_view_new (table);
  self->name = g_key_file_has_key (file, group, "Name", NULL) ? load_text (&loader, "Name")
                                                              : g_utf8_make_valid (group, -1);
  load_lists (&loader, self);
  self->sort = load_text (&loader, "Sort");
  self->chart = load_choice (&loader, "Chart", charts);
  self->flip = load_choice (&loader, "Flip", flips);
  self->flip_name = load_text (&loader, "Frame");
  self->full_names = load_choice (&loader, "Names", name_kinds);
  self->by_module = load_choice (&loader, "By", frame_kinds);
  self->budget = load_number (&loader, "Budget", 0);
  self->limit = load_number (&loader, "Limit", 0);
  self->range.from = load_number (&loader, "From", 0);
  self->range.to = load_number (&loader, "To", GB_TIME_END);
  if (loader.bad_key != NULL)
    {
      gb_fail (error, GB_ERROR_USAGE, _ ("The value of %s in “%s” cannot be used"), loader.bad_key,
               group);
      return NULL;
    }
  return gb_view_normalize (self, error) ? g_steal_pointer (&self) : NULL;
}

/* ---- Instants and ranges */

/* Finds the first mark named @text at or after @earliest, or failing that the first of all. */
static gboolean
find_instant (gint64 *time, GbTrace *trace, const char *text, gint64 earliest)
{
  const GbCatalog *catalog = gb_trace_get_catalog (trace);
  g_autofree char *trimmed = g_strstrip (g_strdup (text));

  if (gb_parse_time (trimmed, gb_trace_get_time_scale (trace), time))
    return *time >= 0;
  for (guint i = 1; i < catalog->marks->len; i++)
    {
      const GbMark *mark = gb_catalog_mark (catalog, i);
      const char *name = gb_catalog_string (catalog, mark->name);

      if ((gint64) mark->time >= earliest
          && (g_str_equal (name, text) || g_str_equal (name, trimmed)))
        {
          *time = mark->time;
          return TRUE;
        }
    }
  return earliest > 0 && find_instant (time, trace, text, 0);
}

static gboolean
fail_instant (GbTrace *trace, const char *text, GError **error)
{
  const GbCatalog *catalog = gb_trace_get_catalog (trace);
  g_autoptr (GString) names = g_string_new (NULL);

  if (catalog->marks->len == 1)
    return gb_fail (error, GB_ERROR_USAGE,
                    _ ("“%s” is not a time such as 1.5, and the trace has no marks"), text);
  for (guint i = 1; i < catalog->marks->len && i <= 13; i++)
    g_string_append_printf (
        names, "%s%s", i > 1 ? ", " : "",
        i > 12 ? "…" : gb_catalog_string (catalog, gb_catalog_mark (catalog, i)->name));
  return gb_fail (error, GB_ERROR_USAGE,
                  _ ("“%s” is neither a time such as 1.5 nor one of the marks: %s"), text,
                  names->str);
}

/* An earlier instant would be answered from the blocks that happen to have been kept. */
static gboolean
check_kept (gint64 time, GbTrace *trace, const char *text, GError **error)
{
  gint64 kept_from = gb_trace_get_kept_from (trace);
  g_autofree char *start = NULL;

  if (time >= kept_from)
    return TRUE;
  start = gb_format_time (kept_from, gb_trace_get_time_scale (trace));
  return gb_fail (
      error, GB_ERROR_USAGE,
      _ ("“%s” reaches back to what this recording has forgotten. It is whole from %s %s"), text,
      start, gb_trace_get_time_unit (trace));
}

gboolean
gb_instant_parse (gint64 *time, GbTrace *trace, const char *text, GError **error)
{
  return find_instant (time, trace, text, 0) ? check_kept (*time, trace, text, error)
                                             : fail_instant (trace, text, error);
}

gboolean
gb_range_parse_last (GbRange *self, GbTrace *trace, const char *text, GError **error)
{
  gint64 end = gb_trace_get_duration (trace), length;

  if (!gb_parse_time (text, gb_trace_get_time_scale (trace), &length) || length <= 0)
    return gb_fail (error, GB_ERROR_USAGE, _ ("--last takes a number of seconds, not “%s”"), text);
  *self = (GbRange){ MAX (end - length, 0), end };
  return check_kept (self->from, trace, text, error);
}

gboolean
gb_range_parse (GbRange *self, GbTrace *trace, const char *text, GError **error)
{
  g_autofree char *unknown = NULL;

  /* A mark's name may hold colons, so try each as the divider. */
  for (const char *colon = strchr (text, ':'); colon != NULL; colon = strchr (colon + 1, ':'))
    {
      g_autofree char *first = g_strndup (text, colon - text);
      GbRange range = GB_RANGE_WHOLE;
      gboolean has_from = first[0] == '\0' || find_instant (&range.from, trace, first, 0);

      if (has_from
          && (colon[1] == '\0' || find_instant (&range.to, trace, colon + 1, range.from + 1)))
        {
          if (range.to < range.from)
            return gb_fail (error, GB_ERROR_USAGE, _ ("The range “%s” ends before it starts"),
                            text);
          *self = range;
          return check_kept (first[0] == '\0' ? range.to : range.from, trace, text, error);
        }
      if (has_from || unknown == NULL)
        {
          g_free (unknown);
          unknown = g_strdup (has_from ? colon + 1 : first);
        }
    }
  if (unknown != NULL)
    return fail_instant (trace, unknown, error);
  return gb_fail (error, GB_ERROR_USAGE,
                  _ ("“%s” is not a range. Write A:B, with times or the names of marks"), text);
}

char *
gb_range_format (const GbRange *self, GbTrace *trace)
{
  g_autofree char *from = gb_format_time (self->from, gb_trace_get_time_scale (trace));
  g_autofree char *to = gb_format_time (self->to, gb_trace_get_time_scale (trace));

  return g_strconcat (from, ":", self->to == GB_TIME_END ? "" : to, NULL);
}
