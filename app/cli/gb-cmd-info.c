/* gb-cmd-info.c: says what a trace holds.
 *
 * The facts are gathered into sections first, so that text and JSON cannot differ.
 */
#include "cli/gb-cli.h"
#include "document/symbolize/gb-symbolize.h"

#include "analysis/report/gb-gaps.h"
#include "analysis/trace/gb-estimates.h"
#include "base/gb-units.h"
#include "export/gb-escape.h"
#include "export/gb-json.h"
#include "export/gb-row-writer.h"

typedef struct
{
  char *name;
  char *text;    /* or NULL, for a number */
  gint64 number; /* negative if it is not known */
} Item;

typedef enum
{
  LAYOUT_NAMES,   /* ["name"] */
  LAYOUT_COUNTS,  /* {"name": 1} */
  LAYOUT_TEXTS,   /* {"name": "text"} */
  LAYOUT_MOMENTS, /* [{"name": "name", "time": 1.5}]: names can repeat */
} Layout;

enum
{
  PROCESSES,
  TABLES,
  SAMPLED,
  EVENTS,
  MARKS,
  PROPERTIES,
  WARNINGS,
  N_SECTIONS
};

static const struct
{
  const char *id;
  const char *title;
  Layout layout;
} sections[N_SECTIONS] = {
  [PROCESSES] = { "processes", N_ ("Processes"), LAYOUT_NAMES },
  [TABLES] = { "tables", N_ ("Tables (rows)"), LAYOUT_COUNTS },
  [SAMPLED] = { "sampled", N_ ("Estimated tables (bytes for each sample)"), LAYOUT_COUNTS },
  [EVENTS] = { "events", N_ ("Events"), LAYOUT_COUNTS },
  [MARKS] = { "marks", N_ ("Marks"), LAYOUT_MOMENTS },
  [PROPERTIES] = { "properties", N_ ("Properties"), LAYOUT_TEXTS },
  [WARNINGS] = { "warnings", N_ ("Warnings"), LAYOUT_NAMES },
};

typedef struct
{
  GbTrace *trace;
  GArray *items[N_SECTIONS];
} Info;

static void
item_clear (gpointer data)
{
  Item *item = data;

  g_free (item->name);
  g_free (item->text);
}

static void
add_item (Info *self, guint section, const char *name, const char *text, gint64 number)
{
  Item item = { g_strdup (name ?: ""), g_strdup (text), number };

  g_array_append_val (self->items[section], item);
}

static void
add_catalog (Info *self)
{
  const GbCatalog *catalog = gb_trace_get_catalog (self->trace);
  g_auto (GStrv) warnings = gb_symbolize_list_trace_warnings (catalog);

  for (guint i = 1; i < catalog->processes->len; i++)
    add_item (self, PROCESSES, gb_trace_get_process_label (self->trace, i), NULL, 0);
  for (guint i = 1; i < catalog->marks->len; i++)
    add_item (self, MARKS, gb_catalog_string (catalog, gb_catalog_mark (catalog, i)->name), NULL,
              (gint64) gb_catalog_mark (catalog, i)->time);
  for (guint i = 1; i < catalog->properties->len; i++)
    {
      const GbProperty *property = &g_array_index (catalog->properties, GbProperty, i);
      const char *name = gb_catalog_string (catalog, property->name);

      if (g_strcmp0 (name, GB_PROPERTY_FORMAT) != 0)
        add_item (self, PROPERTIES, name, gb_catalog_string (catalog, property->value) ?: "", 0);
    }
  for (guint i = 0; warnings[i] != NULL; i++)
    add_item (self, WARNINGS, warnings[i], NULL, 0);
}

/* Adds the count of each value of @group, or with no @group, the table's number of rows. */
static gboolean
add_counts (Info *self, guint section, const GbTable *table, const char *group, GError **error)
{
  /* In the other tables one row can count for many things, such as pages. */
  gboolean count_is_rows = table->shape == GB_SHAPE_BLOCKS || table->shape == GB_SHAPE_EVENTS;
  g_autoptr (GbView) view = gb_view_new (table);
  g_autoptr (GbResult) result = NULL;
  GError *failure = NULL;
  const GbValue *values;
  gint64 n_rows = 0;

  view->lists_all_profiles = TRUE;
  gb_view_place_column (view, "count", FALSE, 0);
  if (group != NULL)
    gb_view_place_column (view, group, TRUE, 0);
  result = group           ? gb_result_new (self->trace, view, NULL, NULL, error)
           : count_is_rows ? gb_result_new_total (self->trace, view, NULL, NULL, error)
                           : gb_result_new_unordered (self->trace, view, NULL, error);
  if (result == NULL)
    return FALSE;
  while ((values = gb_result_next (result, &failure)) != NULL)
    if (group != NULL)
      add_item (self, section, values[0].absent ? NULL : values[0].text, NULL, values[1].number);
    else
      n_rows += count_is_rows ? values[0].number : 1;
  if (group == NULL)
    add_item (self, section, table->id, NULL, n_rows);
  if (failure != NULL)
    g_propagate_error (error, failure);
  return failure == NULL;
}

static gboolean
add_table (Info *self, const GbTable *table, GError **error)
{
  const GbSampling *sampling = gb_trace_find_sampling (self->trace, table);

  if (sampling != NULL)
    add_item (self, SAMPLED, table->id, NULL,
              sampling->interval ? (gint64) sampling->interval : -1);
  return add_counts (self, TABLES, table, NULL, error);
}

static gboolean
gather (Info *self, GError **error)
{
  add_catalog (self);
  for (const GbTable *const *table = gb_table_list (); *table != NULL; table++)
    if (gb_trace_has_table (self->trace, *table) && !add_table (self, *table, error))
      return FALSE;
  return add_counts (self, EVENTS, gb_table_find ("events", NULL), "event", error);
}

static const char *
get_format (Info *self)
{
  return gb_catalog_get_property (gb_trace_get_catalog (self->trace), GB_PROPERTY_FORMAT) ?: "";
}

static char *
format_time (Info *self, gint64 time)
{
  return gb_format_time (time, gb_trace_get_time_scale (self->trace));
}

/* A whole time stays an integer, since instructions and bytes can be units of time. */
static void
set_json_time (Info *self, JsonObject *object, const char *key, gint64 time)
{
  gint64 scale = gb_trace_get_time_scale (self->trace);

  if (time % scale == 0)
    json_object_set_int_member (object, key, time / scale);
  else
    json_object_set_double_member (object, key, (double) time / (double) scale);
}

static JsonArray *
make_json_array (Info *self, Layout layout, const GArray *items)
{
  JsonArray *array = json_array_new ();

  for (guint i = 0; i < items->len; i++)
    {
      const Item *item = &g_array_index (items, Item, i);

      if (layout == LAYOUT_MOMENTS)
        {
          JsonObject *moment = json_object_new ();

          json_object_set_string_member (moment, "name", item->name);
          set_json_time (self, moment, "time", item->number);
          json_array_add_object_element (array, moment);
        }
      else
        json_array_add_string_element (array, item->name);
    }
  return array;
}

static JsonObject *
make_json_object (Layout layout, const GArray *items)
{
  JsonObject *object = json_object_new ();

  for (guint i = 0; i < items->len; i++)
    {
      const Item *item = &g_array_index (items, Item, i);

      if (layout == LAYOUT_TEXTS)
        json_object_set_string_member (object, item->name, item->text);
      else if (item->number < 0)
        json_object_set_null_member (object, item->name);
      else
        json_object_set_int_member (object, item->name, item->number);
    }
  return object;
}

static void
set_json_text (JsonObject *object, const char *key, const char *text)
{
  if (text != NULL)
    json_object_set_string_member (object, key, text);
  else
    json_object_set_null_member (object, key);
}

static JsonArray *
make_json_gaps (Info *self)
{
  const GbCatalog *catalog = gb_trace_get_catalog (self->trace);
  JsonArray *array = json_array_new ();

  for (guint i = 1; i < catalog->gaps->len; i++)
    {
      const GbGap *gap = gb_catalog_gap (catalog, i);
      g_autofree const char **tables = gb_gap_list_tables (gap);
      JsonObject *object = json_object_new ();

      json_object_set_array_member (object, "tables", gb_json_array_from_strv ((char **) tables));
      set_json_text (object, "process", gb_trace_get_process_label (self->trace, gap->process));
      set_json_text (object, "tag", gb_catalog_string (catalog, gap->tag));
      set_json_text (object, "effect", gb_gap_get_effect_id (gap));
      if (gap->whole_from > 0)
        set_json_time (self, object, "whole_from", (gint64) gap->whole_from);
      else
        json_object_set_null_member (object, "whole_from");
      if (gap->count > 0)
        json_object_set_int_member (object, "count", (gint64) gap->count);
      else
        json_object_set_null_member (object, "count");
      set_json_text (object, "cause", gb_catalog_string (catalog, gap->text));
      json_array_add_object_element (array, object);
    }
  return array;
}

static void
append_json (Info *self, GString *out)
{
  g_autoptr (JsonObject) root = json_object_new ();

  json_object_set_string_member (root, "format", get_format (self));
  set_json_time (self, root, "duration", gb_trace_get_duration (self->trace));
  json_object_set_string_member (root, "time_unit", gb_trace_get_time_unit (self->trace));
  for (guint s = 0; s < N_SECTIONS; s++)
    {
      Layout layout = sections[s].layout;

      if (layout == LAYOUT_NAMES || layout == LAYOUT_MOMENTS)
        json_object_set_array_member (root, sections[s].id,
                                      make_json_array (self, layout, self->items[s]));
      else
        json_object_set_object_member (root, sections[s].id,
                                       make_json_object (layout, self->items[s]));
    }
  json_object_set_array_member (root, "gaps", make_json_gaps (self));
  gb_json_append (out, root);
}

static void
append_text_item (Info *self, GString *out, Layout layout, const Item *item)
{
  g_autofree char *number =
      layout == LAYOUT_MOMENTS ? format_time (self, item->number) : gb_format_count (item->number);

  if (layout == LAYOUT_COUNTS || layout == LAYOUT_MOMENTS)
    g_string_append_printf (out, "  %13s", item->number >= 0 ? number : "?");
  gb_escape_terminal (g_string_append (out, "  "), item->name);
  if (layout == LAYOUT_TEXTS)
    gb_escape_terminal (g_string_append (out, ": "), item->text);
  g_string_append_c (out, '\n');
}

static void
append_text_gap (Info *self, GString *out, const GbGap *gap)
{
  static const char *const effects[GB_N_GAP_EFFECTS] = {
    [GB_GAP_EITHER_WAY] = N_ ("totals may be wrong"),
    [GB_GAP_TOO_LOW] = N_ ("rows are missing"),
    [GB_GAP_TOO_HIGH] = N_ ("frees are missing"),
  };
  g_autofree const char **ids = gb_gap_list_tables (gap);
  g_autofree char *tables = g_strjoinv (", ", (char **) ids);
  g_autofree char *cause = gb_gap_describe (gap, self->trace);

  g_string_append_printf (out,
                          "  %s (%s): ", gap->layers == GB_ALL_LAYERS ? _ ("all tables") : tables,
                          _ (effects[gap->effect]));
  gb_escape_terminal (out, cause);
  g_string_append_c (out, '\n');
}

static void
append_text (Info *self, GString *out)
{
  const GbCatalog *catalog = gb_trace_get_catalog (self->trace);
  g_autofree char *duration = format_time (self, gb_trace_get_duration (self->trace));

  g_string_append_printf (out, "%s: ", _ ("Format"));
  gb_escape_terminal (out, get_format (self));
  g_string_append_printf (out, "\n%s: %s ", _ ("Duration"), duration);
  gb_escape_terminal (out, gb_trace_get_time_unit (self->trace));
  g_string_append_c (out, '\n');
  for (guint s = 0; s < N_SECTIONS; s++)
    for (guint i = 0; i < self->items[s]->len; i++)
      {
        if (i == 0)
          g_string_append_printf (out, "\n%s:\n", _ (sections[s].title));
        append_text_item (self, out, sections[s].layout, &g_array_index (self->items[s], Item, i));
      }
  if (catalog->gaps->len > 1)
    g_string_append_printf (out, "\n%s:\n", _ ("Gaps"));
  for (guint i = 1; i < catalog->gaps->len; i++)
    append_text_gap (self, out, gb_catalog_gap (catalog, i));
}

static gboolean
print_info (GbTrace *trace, gboolean as_json, FILE *stream, GError **error)
{
  g_autoptr (GString) out = g_string_new (NULL);
  Info info = { .trace = trace };
  gboolean done;

  for (guint s = 0; s < N_SECTIONS; s++)
    {
      info.items[s] = g_array_new (FALSE, FALSE, sizeof (Item));
      g_array_set_clear_func (info.items[s], item_clear);
    }
  if ((done = gather (&info, error)))
    (as_json ? append_json : append_text) (&info, out);
  fputs (out->str, stream);
  for (guint s = 0; s < N_SECTIONS; s++)
    g_array_unref (info.items[s]);
  return done;
}

static gboolean
run (GbCli *cli, GError **error)
{
  g_autofree char *format = NULL;
  const GOptionEntry entries[] = {
    { "format", 0, 0, G_OPTION_ARG_STRING, &format, N_ ("text or json"), N_ ("FORMAT") },
    { NULL },
  };
  g_autoptr (GbTrace) trace = NULL;
  GbOutput *output;

  if (!gb_cli_parse (cli, entries, 1, 1, error))
    return FALSE;
  if (format != NULL && !g_str_equal (format, "text") && !g_str_equal (format, "json"))
    return gb_fail (error, GB_ERROR_USAGE, _ ("--format takes text or json, not \"%s\""), format);
  return (trace = gb_cli_open_trace (cli, cli->args[0], error)) != NULL
         && (output = gb_cli_open_output (cli, NULL, error)) != NULL
         && print_info (trace, g_strcmp0 (format, "json") == 0, gb_output_get_stream (output),
                        error);
}

const GbCommand gb_command_info = {
  .name = "info",
  .usage = N_ ("TRACE [OPTION...]"),
  .summary = N_ ("Say what a trace holds"),
  .description = N_ ("Prints its format, duration, processes, tables, events, marks, properties,\n"
                     "warnings, and the gaps that it is known to have."),
  .examples = "goldbar info game.etl\n"
              "goldbar info game.goldbar --format json",
  .flags = GB_COMMAND_SYMBOLS,
  .run = run,
};
