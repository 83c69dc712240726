/* gb-cmd-sql.c: runs one read-only SQL statement on a trace. */
#include "cli/gb-cli.h"
#include "export/gb-escape.h"
#include "export/gb-row-writer.h"
#include "sql/gb-sql.h"

/* Adds the line of @query that holds the character at @position, and a mark under that. */
static void
point_out (GError **error, const char *query, guint position)
{
  const char *place = g_utf8_offset_to_pointer (query, position), *line = query;
  g_autoptr (GError) mistake = g_steal_pointer (error);
  g_autofree char *before = NULL;
  g_autofree char *text = NULL;
  guint number = 1;

  for (const char *at = query; at < place; at++)
    if (*at == '\n')
      {
        line = at + 1;
        number++;
      }
  before = g_strdelimit (g_strndup (line, place - line), "\t", ' ');
  text = g_strdelimit (g_strndup (line, strcspn (line, "\r\n")), "\t", ' ');
  gb_fail (error, mistake->code, _ ("%s (line %u, column %u)\n  %s\n  %*s"), mistake->message,
           number, (guint) g_utf8_strlen (before, -1) + 1, text,
           (int) gb_text_get_width (before) + 1, "^");
}

static void
add_cell (GbRowWriter *writer, GbRowFormat format, const GbSqlCell *cell)
{
  if (format == GB_FORMAT_TEXT || cell->type == GB_SQL_TEXT)
    gb_row_writer_add_text (writer, cell->text,
                            cell->type == GB_SQL_INTEGER || cell->type == GB_SQL_REAL);
  else if (cell->type == GB_SQL_REAL)
    gb_row_writer_add_real (writer, cell->real);
  else
    gb_row_writer_add (writer,
                       &(GbValue){ GB_TYPE_COUNT, cell->type == GB_SQL_NULL, cell->integer });
}

static gboolean
print_rows (GbCli *cli, GbSql *sql, GbRowFormat format, const char *path, GError **error)
{
  guint n_columns = gb_sql_get_n_columns (sql);
  g_autofree const char **names = g_new0 (const char *, n_columns + 1);
  g_autoptr (GbRowWriter) writer = NULL;
  GError *failure = NULL;
  GbOutput *output = gb_cli_open_output (cli, path, error);
  const GbSqlCell *cells;

  if (output == NULL)
    return FALSE;
  for (guint i = 0; i < n_columns; i++)
    names[i] = gb_sql_get_column_name (sql, i);

  /* Most failures come with the first row, and should leave no header behind. */
  cells = gb_sql_next (sql, &failure);
  if (failure == NULL)
    writer = gb_row_writer_new (gb_output_get_stream (output), format, names, 1);
  for (; cells != NULL; cells = gb_sql_next (sql, &failure))
    {
      for (guint i = 0; i < n_columns; i++)
        add_cell (writer, format, &cells[i]);
      if (!gb_row_writer_end_row (writer, error))
        return FALSE;
    }
  if (failure != NULL)
    g_propagate_error (error, failure);
  return failure == NULL && gb_row_writer_finish (writer, error);
}

static gboolean
run (GbCli *cli, GError **error)
{
  g_autofree char *range_text = NULL;
  g_autofree char *last = NULL;
  g_autofree char *format_name = NULL;
  g_autofree char *path = NULL;
  const GOptionEntry entries[] = {
    { "range", 0, 0, G_OPTION_ARG_STRING, &range_text,
      N_ ("Only from A to B: seconds or the names of marks"), N_ ("A:B") },
    { "last", 0, 0, G_OPTION_ARG_STRING, &last, N_ ("The range that ends with the trace, or now"),
      N_ ("SECONDS") },
    { "format", 0, 0, G_OPTION_ARG_STRING, &format_name, N_ ("text, csv or json"), N_ ("FORMAT") },
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &path,
      N_ ("Write to FILE instead of standard output"), N_ ("FILE") },
    { NULL },
  };
  g_autoptr (GbTrace) trace = NULL;
  g_autoptr (GbSql) sql = NULL;
  GbRange range = GB_RANGE_WHOLE;
  GbRowFormat format;
  guint position;

  if (!gb_cli_parse (cli, entries, 2, 2, error) || !gb_format_parse (&format, format_name, error)
      || (trace = gb_cli_open_trace (cli, cli->args[0], error)) == NULL
      || !gb_view_options_parse_range (range_text, last, trace, &range, error))
    return FALSE;
  sql = gb_sql_new (trace, &range, cli->args[1], &position, NULL, error);
  if (sql == NULL && position != GB_SQL_NO_POSITION)
    point_out (error, cli->args[1], position);
  return sql != NULL && print_rows (cli, sql, format, path, error);
}

const GbCommand gb_command_sql = {
  .name = "sql",
  .usage = N_ ("TRACE QUERY [OPTION...]"),
  .summary = N_ ("Run a read-only SQL query"),
  .description = N_ ("Each table is a view of that name, with _ for -, and has the same columns.\n"
                     "Stacks are frames joined by \";\". There are also commit_lifetimes,\n"
                     "stack_counts_by_type, impacting_size, processes, threads, modules, marks\n"
                     "and pivot(TABLE, GROUP, RANGE, FILTER). The dialect is SQLite's."),
  .examples = "goldbar sql game.goldbar 'SELECT function, sum(leaked) FROM heap GROUP BY 1'\n"
              "goldbar sql game.etl 'SELECT * FROM stack_counts_by_type' --format csv\n"
              "goldbar sql game.etl \"SELECT process, peak FROM pivot('commit', 'process')\"\n"
              "goldbar sql game.etl 'PRAGMA table_info(heap)'",
  .flags = GB_COMMAND_SYMBOLS,
  .run = run,
};
