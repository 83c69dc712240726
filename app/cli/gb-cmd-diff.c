/* gb-cmd-diff.c: prints one trace minus another, or one range minus another. */
#include "cli/gb-cli-print.h"

/* A mark can lie at another time in each trace, so the range is read once for each. */
static gboolean
read_base_range (GbCli *cli, const char *given, GbBaseline *baseline, GError **error)
{
  const char *text = given ?: cli->options.range;

  baseline->range = GB_RANGE_WHOLE;
  if (text == NULL || gb_range_parse (&baseline->range, baseline->trace, text, error))
    return TRUE;
  g_prefix_error (error, "%s: ", cli->args[0]);
  return FALSE;
}

static gboolean
run (GbCli *cli, GError **error)
{
  g_auto (GbPrintOptions) print = { 0 };
  g_autofree char *base_range = NULL;
  const GOptionEntry entries[] = {
    { "base-range", 0, 0, G_OPTION_ARG_STRING, &base_range,
      N_ ("The range of BASE, if it is not that of --range"), "A:B" },
    GB_PRINT_ENTRIES (&print),
    { NULL },
  };
  g_autoptr (GbTrace) base = NULL;
  g_autoptr (GbTrace) trace = NULL;
  g_autoptr (GbView) view = NULL;
  GbBaseline baseline;

  if (!gb_cli_parse (cli, entries, 3, 3, error) || !gb_print_options_check (&print, error))
    return FALSE;
  if (cli->options.alive_at != NULL || cli->options.live_at != NULL)
    return gb_fail (error, GB_ERROR_USAGE,
                    _ ("--alive-at and --live-at name a moment of one trace. To compare what "
                       "stayed, give --range and the column impacting_size"));
  if (!gb_cli_open_view (cli, cli->args[1], cli->args[2], &trace, &view, error)
      || (baseline.trace = base = gb_cli_open_trace (cli, cli->args[0], error)) == NULL
      || !read_base_range (cli, base_range, &baseline, error))
    return FALSE;
  gb_cli_warn_of_baseline (&baseline, trace, view->table);
  return gb_cli_print_view (cli, &print, trace, view, &baseline, error);
}

const GbCommand gb_command_diff = {
  .name = "diff",
  .usage = N_ ("BASE NEW TABLE [OPTION...]"),
  .summary = N_ ("Print NEW minus BASE"),
  .description = N_ ("Groups are matched by name, so other pids and load addresses do not split\n"
                     "them. To compare two ranges, name the same trace twice."),
  .examples = "goldbar diff old.goldbar new.goldbar heap\n"
              "goldbar diff old.etl new.etl commit --group module --columns at_peak\n"
              "goldbar diff game.goldbar game.goldbar heap --base-range :10 --range 10:20",
  .flags = GB_COMMAND_VIEW,
  .run = run,
};
