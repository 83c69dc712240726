/* gb-wpa-preset.c: one preset of a WPA profile as a view.
 *
 * WPA lists hidden columns too and counts its four bars as columns, so KeyColumnCount is the gold
 * bar's position among them all.  Authors rename columns, so a known GUID comes before the name.
 * Only what is visible is converted, and only that earns a note.
 */
#include "settings/gb-wpa-preset.h"

#include "analysis/view/gb-expr.h"
#include "base/gb-words.h"
#include "settings/gb-settings-file.h"

#include <string.h>

#define COLUMN_LIMIT 1024

typedef struct
{
  const char *wpa;
  const char *id;
} Alias;

static const Alias columns[] = {
  /* Heap Allocations */
  { "8693852d-a7e2-4c48-bad6-bd076d2d587a", "process_name" },
  { "06155709-500b-4182-8944-29665014b5c2", "process" },
  { "fe123e27-eca6-461a-9a1b-b98056a84feb", "type" },
  { "0e8ea5da-f511-49fb-9f64-bde5bb6d3f95", "impact" },
  { "27654de6-995a-4162-a6a6-6dfacb4fa316", "heap" },
  { "454a2bd1-379a-4c5b-8437-1fe4bdccfa8f", "thread" },
  { "cb796d44-2927-5ac1-d231-4b71904c18f5", "thread_name" },
  { "759dc840-5079-49db-bae0-3c54e553b7fd", "stack" },
  { "24937cb7-4655-43d0-8bdc-901cb2ac65d5", "address" },
  { "219f972c-9c3e-413b-a921-228a9881d4b5", "lifetime" },
  { "514a6402-4276-405d-9a46-f8a583089c38", "start" },
  { "859cecc2-100a-4b55-8756-5b83df7e5a93", "end" },
  { "62f5e535-a192-475d-8d4d-a725b8a160bd", "count" },
  { "29a4dfc2-cd62-4de8-85c3-f580af6a47dd", "size" },
  { "642a8591-f858-4345-b7fa-99e8e4567cca", "impacting_size" },
  /* VirtualAlloc Commit LifeTimes */
  { "744222db-e5a0-4e6d-b34e-9a9796f3ce38", "process_name" },
  { "cfe19628-6612-4e45-ad6e-84b7423c8132", "process" },
  { "02a075ed-f8f0-4ff4-b474-f44059bf7a29", "thread" },
  { "f3e2404e-9274-48de-ba7a-81b10ac0d8e3", "type" },
  { "8e0f7d59-37d1-4191-9c30-625cbacbc04f", "impact" },
  { "9298a5c9-42e9-42d0-b069-f211906a4078", "stack" },
  { "cbc35ff9-0d12-4db3-9a75-578e2d746e4b", "lifetime" },
  { "e35ae2d1-6370-4e17-a79d-eada8afa60f6", "start" },
  { "093b4056-cb58-4209-90b9-29cdbb8ca214", "end" },
  { "3e80b2ba-b36a-4ff1-9c2c-d2542002a6d6", "count" },
  { "355d0688-9ebd-41af-b2c4-0dc0f4294eaa", "size" },
  { "191711d7-f84c-4936-93b7-e2793639cdd1", "impacting_size" },
  /* Resident Set */
  { "12a20458-b588-5d3f-a154-c23d2902d52f", "process_name" },
  { "60269832-0d29-5f0f-a9b2-c65ee9d0b1cf", "process" },
  { "681c68ba-3371-59d2-d155-641aa268d2a9", "category" },
  { "15a3f76b-6dc3-5d57-4b45-39f86b2c4314", "mm_list" },
  { "c7de38ec-9f55-55ef-e8f9-8a031772672e", "description" },
  { "0763aa32-188b-58b3-4e4c-d04cc8df47eb", "thread" },
  { "f4f584e0-33bc-5517-77bd-dae2f940ac00", "address" },
  { "5af4cb99-abdf-4ced-b092-440160c940c2", "size" },
  { "6e63a987-cd12-5a9a-5e70-9088e2257c22", "count" },
  /* Images.  Its Lifetime is a class, Transient or Permanent, and not a duration. */
  { "f84ccf4e-afa5-5a62-4a56-6a9eca9ed590", "" },
  { "1088f617-20a8-53a7-9952-3eabefc445cf", "process_name" },
  { "63f64d61-d8b1-5fe8-661a-4e48aaf8c613", "process" },
  { "805996ba-9555-5226-f229-e3a3c0625e12", "path" },
  { "8db8684a-9af9-5134-8fac-ea61c4f2cee1", "path" },
  { "26b77cb5-b290-5151-5b9a-184315cef673", "stack" },
  { "756d7d5a-a03f-5d80-6eba-c3aa94cfe34b", "count" },
  { "a3ca869a-9c38-5325-e8cd-e6b0d562a72a", "size" },
  { "542dbdbb-e4f1-5cb0-f70a-2da71320e1ce", "address" },
  { "84fa7f2c-c8bb-575c-e607-9b03f2839a2d", "start" },
  { "b5b4978f-1421-5920-14e0-f4edbe844cd6", "end" },
  { NULL },
};

/* As suffixes of a field.  Rows are counted by the column count, whatever WPA counts. */
static const Alias aggregates[] = {
  { "None", "" },    { "Sum", ":sum" },   { "Average", ":avg" },        { "Min", ":min" },
  { "Max", ":max" }, { "Peak", ":peak" }, { "UniqueCount", ":unique" }, { NULL },
};

static const Alias byte_units[] = {
  { "B", "B" }, { "KB", "KB" }, { "MB", "MB" }, { "GB", "GB" }, { NULL }
};
static const Alias time_units[] = {
  { "sN", "s" }, { "mN", "ms" }, { "uN", "us" }, { "nN", "ns" }, { NULL }
};

typedef struct
{
  const char *name;
  GbView *view;
  GString *left_out; /* titles of columns */
  guint n_keys;
  guint n_columns;
  int sort_priority;
} Reader;

static const char *
look_up (const Alias *aliases, const char *wpa)
{
  for (; wpa != NULL && aliases->wpa != NULL; aliases++)
    if (g_ascii_strcasecmp (aliases->wpa, wpa) == 0)
      return aliases->id;
  return NULL;
}

const GbTable *
gb_wpa_find_table (const GbXml *graph)
{
  const char *names[] = { gb_xml_get (graph, "Guid"), gb_xml_get (graph, "ClsID"), graph->name };

  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    for (const GbTable *const *table = gb_table_list (); names[i] && *table != NULL; table++)
      if (gb_words_have ((*table)->wpa_graphs, names[i]))
        return *table;
  return NULL;
}

const char *
gb_wpa_preset_get_name (const GbXml *preset, const GbTable *table)
{
  const char *name = gb_xml_get (preset, "Name");

  if (name != NULL && *name != '\0')
    return name;
  return table ? _ (table->title) : "";
}

static gboolean
has_stack_mode (const GbXml *element, const char *mode)
{
  for (const GbXml *child = element->first_child; child != NULL; child = child->next)
    if (gb_xml_says (child, "Mode", mode) || has_stack_mode (child, mode))
      return TRUE;
  return FALSE;
}

static gboolean
find_field (const GbXml *column, const GbTable *table, gboolean is_key, GbField *field)
{
  const char *id = look_up (columns, gb_xml_get (column, "Guid"));
  const char *mode = is_key ? NULL : gb_xml_get (column, "AggregationMode");
  const char *suffix = mode ? look_up (aggregates, mode) : "";
  g_autofree char *text = NULL;

  if (has_stack_mode (column, "StackTag"))
    id = "stack_tag";
  if (mode != NULL && g_ascii_strcasecmp (mode, "Count") == 0)
    return gb_field_parse (field, table, "count", NULL);
  if (id == NULL)
    id = gb_xml_get (column, "Name");
  if (id == NULL || suffix == NULL || has_stack_mode (column, "FrameTags")
      || !gb_field_parse (field, table, id, NULL))
    return FALSE;
  if (is_key)
    return gb_column_can_group (field->column);

  /* Counts and sizes add up unasked, and keep their plain ids. */
  if (*suffix == '\0'
      || (strcmp (suffix, ":sum") == 0
          && (field->column->type == GB_TYPE_COUNT || field->column->type == GB_TYPE_BYTES)))
    return TRUE;
  text = g_strconcat (field->column->id, suffix, NULL);
  return gb_field_parse (field, table, text, NULL);
}

static void
leave_out (Reader *self, const GbXml *column, gboolean is_key)
{
  const char *title = gb_xml_get (column, "Name");
  const char *mode = is_key ? NULL : gb_xml_get (column, "AggregationMode");

  if (has_stack_mode (column, "FrameTags"))
    mode = "Frame Tags";
  g_string_append_printf (self->left_out, "%s%s", self->left_out->len > 0 ? ", " : "",
                          title ? title : "?");
  if (mode != NULL)
    g_string_append_printf (self->left_out, " (%s)", mode);
}

static void
add_field (Reader *self, const GbXml *column, const GbField *field, gboolean is_key, int priority)
{
  GbView *view = self->view;
  GbType type = gb_field_get_type (field);
  g_autofree char *id = gb_field_dup_id (field);
  gboolean descending = gb_xml_says (column, "SortOrder", "Descending");
  const char *unit =
      look_up (type == GB_TYPE_TIME ? time_units : byte_units, gb_xml_get (column, "CellFormat"));

  if (!g_strv_contains ((const char *const *) view->group, id)
      && !g_strv_contains ((const char *const *) view->columns, id))
    gb_view_place_column (view, id, is_key, G_MAXUINT);
  if (unit != NULL && (type == GB_TYPE_TIME || type == GB_TYPE_BYTES))
    gb_view_set_unit (view, id, unit);
  if ((descending || gb_xml_says (column, "SortOrder", "Ascending"))
      && (view->sort == NULL || priority < self->sort_priority))
    {
      g_free (view->sort);
      view->sort = g_strconcat (descending ? "-" : "", id, NULL);
      self->sort_priority = priority;
    }
}

static gboolean
read_column (Reader *self, const GbXml *column, GError **error)
{
  gboolean is_key = self->n_columns++ < self->n_keys;
  gboolean visible = FALSE;
  int priority = 0;
  GbField field;

  if (self->n_columns > COLUMN_LIMIT)
    return gb_settings_fail (error, self->name, column->line,
                             _ ("A preset may have at most %d columns"), COLUMN_LIMIT);
  if (!gb_xml_get_boolean (column, "IsVisible", &visible, self->name, error)
      || !gb_xml_get_int (column, "SortPriority", &priority, self->name, error))
    return FALSE;
  if (visible && find_field (column, self->view->table, is_key, &field))
    add_field (self, column, &field, is_key, priority);
  else if (visible)
    leave_out (self, column, is_key);
  return TRUE;
}

/* The columns before the gold bar are its position less the other bars before it. */
static gboolean
count_keys (Reader *self, const GbXml *preset, GError **error)
{
  static const char *const bars[] = { "KeyColumnCount", "LeftFrozenColumnCount",
                                      "RightFrozenColumnCount", "GraphColumnCount" };
  int positions[G_N_ELEMENTS (bars)] = { 0 };

  for (guint i = 0; i < G_N_ELEMENTS (bars); i++)
    {
      if (!gb_xml_get_int (preset, bars[i], &positions[i], self->name, error))
        return FALSE;
      if (positions[i] < 0)
        return gb_settings_fail (error, self->name, preset->line, _ ("%s must not be negative"),
                                 bars[i]);
    }
  self->n_keys = positions[0];
  for (guint i = 1; i < G_N_ELEMENTS (bars); i++)
    {
      gboolean repeats =
          (i > 1 && positions[i] == positions[1]) || (i > 2 && positions[i] == positions[2]);

      self->n_keys -= positions[i] < positions[0] && !repeats;
    }
  return TRUE;
}

static gboolean
read_filter (Reader *self, const GbXml *preset, GPtrArray *notes, GError **error)
{
  const char *queries[] = { gb_xml_get (preset, "InitialFilterQuery"), NULL };
  g_autoptr (GError) trouble = NULL;
  g_autofree char *filter = NULL;
  gboolean keep = TRUE;

  if (!gb_xml_get_boolean (preset, "InitialFilterShouldKeep", &keep, self->name, error))
    return FALSE;
  if (queries[0] == NULL || queries[0][strspn (queries[0], " ")] == '\0')
    return TRUE;
  filter = keep ? g_strdup (queries[0]) : gb_expr_any (queries, TRUE);
  if (gb_expr_check (self->view->table, queries[0], NULL, &trouble))
    gb_view_add_filter (self->view, filter);
  else
    gb_settings_note (notes, self->name, preset->line,
                      _ ("“%s” shows all rows, since its filter cannot be used: %s"),
                      self->view->name, trouble->message);
  return TRUE;
}

static void
read_chart (Reader *self, const GbXml *preset, GPtrArray *notes)
{
  const char *type = gb_xml_get (preset, "GraphChartType");
  GbView *view = self->view;

  if (gb_xml_says (preset, "GraphChartType", "StackedBars"))
    view->chart = view->table->shape == GB_SHAPE_SNAPSHOTS ? GB_CHART_BARS : GB_CHART_STACKED;
  else if (gb_xml_says (preset, "GraphChartType", "StackedLine"))
    view->chart = GB_CHART_STACKED;
  else if (gb_xml_says (preset, "GraphChartType", "Flame"))
    view->chart = GB_CHART_FLAME;
  else if (type != NULL && !gb_xml_says (preset, "GraphChartType", "Line"))
    gb_settings_note (notes, self->name, preset->line,
                      _ ("“%s” is drawn with lines, since Goldbar has no %s chart"), view->name,
                      type);

  if (gb_xml_says (preset, "AggregationOverTime", "Cumulative")
      || gb_xml_says (preset, "AggregationOverTime", "Rate"))
    gb_settings_note (notes, self->name, preset->line,
                      _ ("“%s” graphs what is outstanding, since Goldbar has no %s graph"),
                      view->name, gb_xml_get (preset, "AggregationOverTime"));
}

GbView *
gb_wpa_preset_read (const GbXml *preset, const GbTable *table, const char *name, GPtrArray *notes,
                    GError **error)
{
  g_autoptr (GbView) view = gb_view_new (table);
  g_autoptr (GString) left_out = g_string_new (NULL);
  g_autoptr (GError) trouble = NULL;
  Reader reader = { name, view, left_out };

  view->name = g_strdup (gb_wpa_preset_get_name (preset, table));
  if (!count_keys (&reader, preset, error) || !read_filter (&reader, preset, notes, error))
    return NULL;
  for (const GbXml *list = preset->first_child; list != NULL; list = list->next)
    for (const GbXml *item = list->first_child; item != NULL; item = item->next)
      if ((gb_xml_is (item, "Column") || gb_xml_is (item, "HdvColumnViewModelPreset"))
          && !read_column (&reader, item, error))
        return NULL;
  read_chart (&reader, preset, notes);

  if (left_out->len > 0)
    gb_settings_note (notes, name, preset->line,
                      _ ("Goldbar has no equivalent for these columns of “%s”: %s"), view->name,
                      left_out->str);
  if (!gb_view_normalize (view, &trouble))
    {
      gb_settings_fail (error, name, preset->line, "%s", trouble->message);
      return NULL;
    }
  return g_steal_pointer (&view);
}
