/* gb-cmd-diff.c: prints one trace minus another, or one range minus another. */
#include "cli/gb-cli-print.h"

#include "analysis/view/gb-profile-view.h"

static gboolean
run (GbCli *cli, GError **error)
{
  g_auto (GbPrintOptions) print = { 0 };
  g_autofree char *base_range = NULL;
  g_autofree char *base_snapshot = NULL;
  g_autofree char *snapshot = NULL;
  gboolean all = FALSE;
  const GOptionEntry entries[] = {
    { "base-range", 0, 0, G_OPTION_ARG_STRING, &base_range,
      N_ ("The range of BASE, if it is not that of --range"), "A:B" },
    { "base-snapshot", 0, 0, G_OPTION_ARG_STRING, &base_snapshot,
      N_ ("The snapshot of BASE, if it is not that of --snapshot"), N_ ("NAME") },
    { "all", 0, 0, G_OPTION_ARG_NONE, &all, N_ ("List the groups that did not change too") },
    GB_PRINT_ENTRIES (&print),
    { NULL },
  };
  g_autoptr (GbTrace) base = NULL;
  g_autoptr (GbTrace) trace = NULL;
  g_autoptr (GbView) view = NULL;
  const GbTable *table;
  GbBaseline baseline;

  if (!gb_cli_parse (cli, entries, 3, 3, error) || !gb_print_options_check (&print, error))
    return FALSE;
  if (cli->options.alive_at != NULL || cli->options.live_at != NULL)
    return gb_fail (error, GB_ERROR_USAGE,
                    _ ("--alive-at and --live-at name a moment of one trace. To compare what "
                       "stayed, give --range and the column impacting_size"));
  if ((table = gb_table_find (cli->args[2], error)) == NULL)
    return FALSE;

  /* As a filter of the view, it would hold for both sides. */
  if (!table->has_sums)
    snapshot = g_steal_pointer (&cli->options.snapshot);
  if (!gb_cli_open_view (cli, cli->args[1], cli->args[2], &trace, &view, error)
      || !(base = gb_cli_open_baseline (cli, cli->args[0], base_range, &baseline, error)))
    return FALSE;
  if (view->table->has_sums && (base_snapshot != NULL || cli->options.snapshot != NULL))
    {
      if (!gb_range_find_profile (&baseline.range, base, base_snapshot ?: cli->options.snapshot,
                                  error))
        return FALSE;
    }
  else if (base_snapshot != NULL && snapshot == NULL)
    return gb_fail (error, GB_ERROR_USAGE, _ ("--base-snapshot needs --snapshot"));
  else if (snapshot != NULL)
    {
      gb_view_remove_column (view, "snapshot");
      baseline.snapshot = base_snapshot ?: snapshot;
      baseline.new_snapshot = snapshot;
    }
  baseline.omits_unchanged = !all;
  gb_cli_note_profile (cli->args[0], base, view, &baseline.range);
  gb_cli_warn_of_baseline (&baseline, trace, view->table);
  return gb_cli_print_view (cli, &print, trace, view, &baseline, error);
}

const GbCommand gb_command_diff = {
  .name = "diff",
  .usage = N_ ("BASE NEW TABLE [OPTION...]"),
  .summary = N_ ("Print what changed from BASE to NEW"),
  .description = N_ ("Groups are matched by name, so other pids and load addresses do not split\n"
                     "them. To compare two ranges or snapshots, name the same trace twice."),
  .examples = "goldbar diff old.goldbar new.goldbar heap\n"
              "goldbar diff old.etl new.etl commit --group module --columns at_peak\n"
              "goldbar diff game.goldbar game.goldbar heap --base-range :10 --range 10:20",
  .flags = GB_COMMAND_VIEW,
  .run = run,
};
