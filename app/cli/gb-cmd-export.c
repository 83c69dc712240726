/* gb-cmd-export.c: hands a view to other tools. */
#include "cli/gb-cli.h"

#include "export/gb-export.h"

#include <unistd.h>

static gboolean
check_format (const char *format, const char *path, GError **error)
{
  static const char *const formats[] = { "folded", "pprof", "sqlite", NULL };

  if (format == NULL || !g_strv_contains (formats, format))
    return gb_fail (
        error, GB_ERROR_USAGE,
        _ ("Give --format folded, pprof or sqlite. `goldbar table` writes csv and json"));
  if (path == NULL && !g_str_equal (format, "folded"))
    return gb_fail (error, GB_ERROR_USAGE, _ ("Name the file to write with -o"));
  if (!g_str_equal (format, "folded") && g_strcmp0 (path, "-") == 0 && isatty (STDOUT_FILENO))
    return gb_fail (error, GB_ERROR_USAGE, _ ("A terminal is no place for a binary file"));
  return TRUE;
}

static gboolean
run (GbCli *cli, GError **error)
{
  g_autofree char *format = NULL;
  g_autofree char *path = NULL;
  const GOptionEntry entries[] = {
    { "format", 0, 0, G_OPTION_ARG_STRING, &format, N_ ("folded, pprof or sqlite"), N_ ("FORMAT") },
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &path, N_ ("The file to write"), N_ ("FILE") },
    { NULL },
  };
  g_autoptr (GbTrace) trace = NULL;
  g_autoptr (GbView) view = NULL;
  GbOutput *output;

  if (!gb_cli_parse (cli, entries, 2, 2, error) || !check_format (format, path, error)
      || !gb_cli_open_view (cli, cli->args[0], cli->args[1], &trace, &view, error)
      || (output = gb_cli_open_output (cli, path, error)) == NULL)
    return FALSE;
  gb_cli_note_profile (NULL, trace, view, &view->range);
  if (g_strcmp0 (format, "sqlite") == 0)
    return gb_export_sqlite (gb_output_get_temporary_path (output), trace, view, NULL, error);
  return (g_strcmp0 (format, "pprof") == 0 ? gb_export_pprof : gb_export_folded) (
      gb_output_get_stream (output), trace, view, NULL, error);
}

const GbCommand gb_command_export = {
  .name = "export",
  .usage = N_ ("TRACE TABLE --format FORMAT -o FILE [OPTION...]"),
  .summary = N_ ("Write folded stacks, a pprof profile or a plain SQLite file"),
  .description = N_ ("Folded stacks are weighed by the sorted column, or else by the first that\n"
                     "adds up. A pprof profile has a sample type for each such column. The SQLite\n"
                     "file holds the rows that `goldbar table` would give as csv."),
  .examples = "goldbar export game.goldbar heap --group stack --columns leaked --format folded\n"
              "goldbar export game.goldbar heap --format pprof -o heap.pb.gz\n"
              "goldbar export game.etl commit --columns start,size --format sqlite -o rows.db",
  .flags = GB_COMMAND_VIEW,
  .run = run,
};
