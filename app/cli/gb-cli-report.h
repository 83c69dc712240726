/* gb-cli-report.h: the report as `report` and `record` make it. */
#pragma once

#include "cli/gb-cli.h"
#include "export/report/gb-report.h"

/* Finds the findings of @report, whose traces and names are set. */
gboolean gb_cli_find_report (GbCli *cli, GbReport *report, GCancellable *cancellable,
                             GError **error);

/* How many rows of the terminal on @fd are left beside @n_taken; without one, of a tall one. */
guint gb_cli_count_rows (int fd, guint n_taken);
