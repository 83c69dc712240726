/* gb-cli-report.c: the report as `report` and `record` make it. */
#include "cli/gb-cli-report.h"

#include <sys/ioctl.h>

#define MOST_ROWS 40

static char *
format_command (const GbReport *report, const GbView *view, gboolean compares)
{
  return gb_view_options_format_command (report->user_data, view, report->trace, report->name,
                                         compares ? report->baseline_name : NULL, NULL);
}

gboolean
gb_cli_find_report (GbCli *cli, GbReport *report, GCancellable *cancellable, GError **error)
{
  report->format_command = format_command;
  report->user_data = &cli->options;
  return gb_report_find (report, cancellable, error);
}

guint
gb_cli_count_rows (int fd, guint n_taken)
{
  struct winsize size;
  guint n_rows = ioctl (fd, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 ? size.ws_row : MOST_ROWS;

  return MAX (MIN (n_rows, MOST_ROWS), n_taken) - n_taken;
}
