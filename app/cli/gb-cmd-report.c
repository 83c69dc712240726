/* gb-cmd-report.c: prints what is worth knowing about a trace. */
#include "cli/gb-cli-report.h"

static char *
render (const GbReport *report, const char *format, FILE *stream, GError **error)
{
  if (g_str_equal (format, "html"))
    return gb_report_render_html (report, NULL, error);
  if (g_str_equal (format, "json"))
    return gb_report_render_json (report);
  if (report->findings->len == 0)
    gb_cli_note (_ ("%s has no allocations to report on. goldbar info lists what it has"),
                 report->name);
  return gb_report_render_text (report, &(GbScreen){ gb_cli_count_rows (fileno (stream), 1) });
}

static gboolean
run (GbCli *cli, GError **error)
{
  static const char *const formats[] = { "text", "json", "html", NULL };
  g_autofree char *baseline_path = NULL, *format = NULL, *path = NULL, *text = NULL;
  const GOptionEntry entries[] = {
    { "baseline", 0, 0, G_OPTION_ARG_FILENAME, &baseline_path,
      N_ ("Also say what changed since this trace"), N_ ("OTHER") },
    { "format", 0, 0, G_OPTION_ARG_STRING, &format,
      N_ ("text, json or html; with -o, the name suggests it"), N_ ("FORMAT") },
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &path, N_ ("Write to FILE"), N_ ("FILE") },
    { NULL },
  };
  g_autoptr (GbTrace) trace = NULL, baseline = NULL;
  g_auto (GbReport) report = { 0 };
  GbOutput *output;

  if (!gb_cli_parse (cli, entries, 1, 1, error))
    return FALSE;
  if (format != NULL && !g_strv_contains (formats, format))
    return gb_fail (error, GB_ERROR_USAGE, _ ("--format takes text, json or html, not \"%s\""),
                    format);
  for (guint i = 0; format == NULL && path != NULL && formats[i] != NULL; i++)
    if (strrchr (path, '.') != NULL
        && g_ascii_strcasecmp (strrchr (path, '.') + 1, formats[i]) == 0)
      format = g_strdup (formats[i]);
  if (!(trace = gb_cli_open_trace (cli, cli->args[0], error))
      || (baseline_path != NULL && !(baseline = gb_cli_open_trace (cli, baseline_path, error))))
    return FALSE;

  report = (GbReport){ trace, cli->args[0], baseline, baseline_path };
  if (!(output = gb_cli_open_output (cli, path, error))
      || !gb_cli_find_report (cli, &report, NULL, error)
      || !(text = render (&report, format ?: "text", gb_output_get_stream (output), error)))
    return FALSE;
  fputs (text, gb_output_get_stream (output));
  return TRUE;
}

const GbCommand gb_command_report = {
  .name = "report",
  .usage = N_ ("TRACE [OPTION...]"),
  .summary = N_ ("Say what went wrong, who held the peak, and what grew or was lost"),
  .description = N_ ("Each finding names lines of your own code, and the command that prints the\n"
                     "table behind it. html is one page with a timeline and a flame graph."),
  .examples = "goldbar report game.goldbar\n"
              "goldbar report new.goldbar --baseline old.goldbar\n"
              "goldbar report game.goldbar --not-mine third_party/ -o game.html",
  .flags = GB_COMMAND_SYMBOLS,
  .run = run,
};
