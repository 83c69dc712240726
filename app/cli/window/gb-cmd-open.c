/* gb-cmd-open.c: hands over to goldbar-gui.
 *
 * What can be checked without reading a trace is checked here, where there is an exit status.
 */
#include "cli/gb-cli.h"

#include "cli/window/gb-cli-window.h"

#include <errno.h>
#include <unistd.h>

static gboolean
check_arguments (GbCli *cli, GError **error)
{
  for (guint i = 0; i < cli->n_args; i++)
    {
      const char *word = cli->args[i];
      gboolean may_be_table = i > 0 && i == cli->n_args - 1 && strpbrk (word, "/.") == NULL;
      g_autoptr (GbView) view = NULL;
      const GbTable *table;
      gboolean is_growing;
      g_autofree char *capture = gb_live_link_find_capture (word, &is_growing);
      int code = access (capture ?: word, R_OK) == 0 ? 0 : errno;

      if (code == 0)
        continue;
      if (!may_be_table)
        return gb_fail (error, GB_ERROR_FAILED, _ ("Cannot open %s: %s"), word, g_strerror (code));
      if ((table = gb_table_find (word, error)) == NULL
          || (view = gb_view_options_build (&cli->options, NULL, table, NULL, error)) == NULL)
        return FALSE;
    }
  return TRUE;
}

static gboolean
run (GbCli *cli, GError **error)
{
  g_autofree char *program = NULL;

  if (!gb_cli_parse (cli, NULL, 0, G_MAXUINT, error) || !check_arguments (cli, error)
      || (program = gb_cli_find_window (error)) == NULL)
    return FALSE;

  cli->argv[0] = program;
  execv (program, cli->argv);
  cli->argv[0] = (char *) cli->command->name;
  return gb_fail (error, GB_ERROR_UNAVAILABLE, _ ("Cannot start %s: %s"), program,
                  g_strerror (errno));
}

const GbCommand gb_command_open = {
  .name = "open",
  .usage = N_ ("[TRACE...] [TABLE] [OPTION...]"),
  .summary = N_ ("Open traces in the window"),
  .description = N_ ("With a TABLE, the window starts on the view that the options describe."),
  .examples = "goldbar game.etl\n"
              "goldbar open game.etl commit --group process,stack --range 10:20",
  .flags = GB_COMMAND_VIEW,
  .run = run,
};
