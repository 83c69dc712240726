/* gb-cmd-snapshot.c: saves the resident set of the machine, or of some processes. */
#include "cli/gb-cli.h"

#include "workflow/gb-take-snapshot.h"

static gboolean
parse_pids (char **lists, GArray *pids, GError **error)
{
  for (guint i = 0; lists != NULL && lists[i] != NULL; i++)
    if (!gb_parse_pids (lists[i], pids))
      return gb_fail (error, GB_ERROR_USAGE, _ ("-p takes process ids, not \"%s\""), lists[i]);
  return TRUE;
}

static gboolean
run (GbCli *cli, GError **error)
{
  g_autofree char *output = NULL, *name = NULL, *proc = NULL;
  g_auto (GStrv) lists = NULL;
  const GOptionEntry entries[] = {
    { "pid", 'p', 0, G_OPTION_ARG_FILENAME_ARRAY, &lists,
      N_ ("Take only this process; may be repeated"), N_ ("PID") },
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &output, N_ ("The trace to write"), N_ ("FILE") },
    { "name", 0, 0, G_OPTION_ARG_STRING, &name, N_ ("What to call the snapshot"), N_ ("NAME") },
    { "proc", 0, 0, G_OPTION_ARG_FILENAME, &proc,
      N_ ("Read FOLDER instead of /proc, such as the host's from a container"), N_ ("FOLDER") },
    { NULL },
  };
  g_autoptr (GArray) pids = g_array_new (FALSE, FALSE, sizeof (guint32));
  GbSnapshotOptions options;
  gboolean done;

  if (!gb_cli_parse (cli, entries, 0, 0, error) || !parse_pids (lists, pids, error))
    return FALSE;
  if (output == NULL)
    return gb_fail (error, GB_ERROR_USAGE, _ ("Name the trace to write with -o X.goldbar"));

  options = (GbSnapshotOptions){ name, (const guint32 *) pids->data, pids->len, proc };
  gb_cli_begin_progress (&cli->progress);
  done = gb_take_snapshot (&options, output, &cli->progress, NULL, error);
  gb_cli_end_progress ();
  if (!done || gb_output_is_direct (output))
    return done;

  /* Opening it shows its warnings. */
  if (gb_cli_open (cli, output, error) == NULL)
    return FALSE;
  gb_cli_note (_ ("Saved %s. See it with goldbar footprint or goldbar open"), output);
  return TRUE;
}

const GbCommand gb_command_snapshot = {
  .name = "snapshot",
  .usage = N_ ("[-p PID]... -o X.goldbar"),
  .summary = N_ ("Save what is in physical memory now"),
  .description =
      N_ ("Takes the resident set of the machine, or of the processes named by -p. Without\n"
          "root it gives what it can and says what is missing. It stores no memory\n"
          "contents, environment or arguments."),
  .examples = "sudo goldbar snapshot -o now.goldbar\n"
              "goldbar snapshot -p \"$(pidof game)\" -o game.goldbar",
  .run = run,
};
