/* gb-cmd-list.c: lists the tables, or one table's columns and presets. */
#include "cli/gb-cli.h"

#include "document/options/gb-presets.h"
#include "export/gb-row-writer.h"

static gboolean
add_row (GbRowWriter *writer, const char *kind, const char *name, const char *help, GError **error)
{
  gb_row_writer_add_text (writer, kind, FALSE);
  gb_row_writer_add_text (writer, name, FALSE);
  gb_row_writer_add_text (writer, help, FALSE);
  return gb_row_writer_end_row (writer, error);
}

static gboolean
list_table (GbRowWriter *writer, const GbTable *table, GError **error)
{
  g_autofree const GbColumn **columns = gb_table_list_columns (table);
  g_autoptr (GPtrArray) warnings = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GPtrArray) presets = gb_presets_list (table, warnings);

  for (guint i = 0; i < warnings->len; i++)
    gb_cli_warn ("%s", (char *) warnings->pdata[i]);
  for (guint i = 0; columns[i] != NULL; i++)
    if (!add_row (writer, "column", columns[i]->id, _ (columns[i]->help ?: columns[i]->title),
                  error))
      return FALSE;
  for (guint i = 0; i < presets->len; i++)
    {
      const GbView *view = presets->pdata[i];
      g_autofree char *group = g_strjoinv (",", view->group);
      g_autofree char *data = g_strjoinv (",", view->columns);
      g_autofree char *layout = g_strconcat (group, " | ", data, NULL);

      if (!add_row (writer, "preset", view->name, g_strstrip (layout), error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
run (GbCli *cli, GError **error)
{
  static const char *const names[] = { "kind", "name", "description", NULL };
  g_autofree char *format_name = NULL;
  const GOptionEntry entries[] = {
    { "format", 0, 0, G_OPTION_ARG_STRING, &format_name, N_ ("text, csv or json"), N_ ("FORMAT") },
    { NULL },
  };
  g_autoptr (GbRowWriter) writer = NULL;
  const GbTable *table = NULL;
  GbOutput *output;
  GbRowFormat format;

  if (!gb_cli_parse (cli, entries, 0, 1, error) || !gb_format_parse (&format, format_name, error)
      || (cli->n_args > 0 && (table = gb_table_find (cli->args[0], error)) == NULL)
      || (output = gb_cli_open_output (cli, NULL, error)) == NULL)
    return FALSE;
  writer = gb_row_writer_new (gb_output_get_stream (output), format, names, 1);
  if (table != NULL)
    return list_table (writer, table, error) && gb_row_writer_finish (writer, error);
  for (const GbTable *const *each = gb_table_list (); *each != NULL; each++)
    if (!add_row (writer, "table", (*each)->id, _ ((*each)->help ?: (*each)->title), error))
      return FALSE;
  return gb_row_writer_finish (writer, error);
}

const GbCommand gb_command_list = {
  .name = "list",
  .usage = N_ ("[TABLE] [OPTION...]"),
  .summary = N_ ("List the tables, or the columns and presets of one"),
  .examples = "goldbar list\n"
              "goldbar list heap",
  .run = run,
};
