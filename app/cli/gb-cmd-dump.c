/* gb-cmd-dump.c: `goldbar dump`, which `goldbar -i TRACE -o FILE` also reaches. */
#include "analysis/trace/gb-estimates.h"
#include "cli/gb-cli.h"
#include "export/dump/gb-dump.h"

static gboolean
has_snapshots (GbTrace *trace)
{
  for (const GbTable *const *table = gb_table_list (); *table != NULL; table++)
    if ((*table)->shape == GB_SHAPE_SNAPSHOTS && gb_trace_has_table (trace, *table))
      return TRUE;
  return FALSE;
}

static gboolean
run (GbCli *cli, GError **error)
{
  g_autofree char *path = NULL;
  const GOptionEntry entries[] = {
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &path,
      N_ ("Write to FILE instead of standard output"), N_ ("FILE") },
    { NULL },
  };
  g_autoptr (GbTrace) trace = NULL;
  g_autofree char *name = NULL;
  GbOutput *output;
  gboolean ok;

  if (!gb_cli_parse (cli, entries, 1, 1, error)
      || (trace = gb_cli_open_trace (cli, cli->args[0], error)) == NULL
      || (output = gb_cli_open_output (cli, path, error)) == NULL)
    return FALSE;
  if (has_snapshots (trace))
    gb_cli_warn ("%s", _ ("xperf's text format has no rows for snapshots, so they are left out"));
  if (gb_trace_has_sampled_blocks (trace))
    gb_cli_warn ("%s",
                 _ ("xperf's text format has no weights, so each sample is written as one block "
                    "of all the bytes that it stands for"));

  name = g_filename_display_basename (cli->args[0]);
  if (path != NULL)
    gb_cli_begin_progress (&cli->progress);
  ok = gb_dump_write (trace, name, gb_output_get_stream (output), &cli->progress, NULL, error);
  gb_cli_end_progress ();
  return ok;
}

const GbCommand gb_command_dump = {
  .name = "dump",
  .usage = "TRACE [-o FILE]",
  .summary = N_ ("Write a trace in xperf's text format"),
  .description = N_ ("Writes every event, with its stack, as `xperf -i X.etl -o X.txt` does, for\n"
                     "scripts that read such dumps. Allocations from Linux become HeapAlloc,\n"
                     "HeapFree, VirtualAlloc and VirtualFree rows. Times are microseconds."),
  .examples = "goldbar dump game.etl --symbols ./pdb -o game.txt\n"
              "goldbar -i game.etl -o game.txt\n"
              "goldbar dump heaptrack.app.1234.zst | grep -c HeapAlloc",
  .flags = GB_COMMAND_SYMBOLS,
  .run = run,
};
