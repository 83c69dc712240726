/* gb-cmd-graph.c: goldbar graph, which draws a view's chart into a file. */
#include "cli/gb-cli.h"
#include "workflow/gb-print.h"

#define BINS_PER_PIXEL 4

static gboolean
parse_size (GbPrint *print, const char *text, GError **error)
{
  g_auto (GStrv) sides = g_strsplit (text, "x", 2);
  int *targets[] = { &print->width, &print->height };

  for (guint i = 0; i == 0 || (i < G_N_ELEMENTS (targets) && sides[i] != NULL); i++)
    {
      gint64 side;

      if (sides[i] == NULL
          || !g_ascii_string_to_signed (sides[i], 10, GB_PICTURE_MIN_SIDE, GB_PICTURE_MAX_SIDE,
                                        &side, NULL))
        return gb_fail (error, GB_ERROR_USAGE,
                        _ ("--size takes WIDTH or WIDTHxHEIGHT, each from %d to %d"),
                        GB_PICTURE_MIN_SIDE, GB_PICTURE_MAX_SIDE);
      *targets[i] = side;
    }
  return TRUE;
}

static gboolean
write_chart (GbPrint print, GbTrace *trace, const GbView *view, GbTrace *baseline, FILE *stream,
             GError **error)
{
  g_autoptr (GbQuestion) question =
      gb_question_new (trace, view, &(GbBaseline){ baseline, GB_RANGE_WHOLE });
  gboolean is_timeline = view->chart == GB_CHART_LINES || view->chart == GB_CHART_STACKED;
  g_autoptr (GbColorBook) colors = is_timeline ? gb_color_book_new () : NULL;

  if (is_timeline && (baseline != NULL || print.search != NULL))
    return gb_fail (error, GB_ERROR_USAGE,
                    _ ("--baseline and --search need --flame or --chart bars"));
  question->n_bins = BINS_PER_PIXEL * MAX (print.width, 1024);
  question->max_lines = GB_PLOT_MAX_LINES;
  print.question = question;
  print.colors = colors;
  return gb_print_write (&print, stream, NULL, error);
}

static char *
make_title (const char *path, const char *baseline_path, const GbView *view)
{
  g_autofree char *name = g_filename_display_basename (path);
  g_autofree char *other = NULL;

  if (baseline_path == NULL)
    return g_strdup_printf ("%s  ·  %s", name, _ (view->table->title));
  other = g_filename_display_basename (baseline_path);
  /* Translators: two traces and a table. */
  return g_strdup_printf (_ ("%s minus %s  ·  %s"), name, other, _ (view->table->title));
}

static gboolean
run (GbCli *cli, GError **error)
{
  g_autofree char *path = NULL, *format_name = NULL, *size = NULL, *search = NULL;
  g_autofree char *baseline_path = NULL, *title = NULL;
  GbPrint print = { 0 };
  gboolean flame = FALSE;
  const GOptionEntry entries[] = {
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &path, N_ ("Write to FILE"), N_ ("FILE") },
    { "format", 0, 0, G_OPTION_ARG_STRING, &format_name,
      N_ ("png, svg or pdf, if the file's name does not say"), N_ ("FORMAT") },
    { "flame", 0, 0, G_OPTION_ARG_NONE, &flame, N_ ("Draw a flame graph of the groups") },
    { "search", 0, 0, G_OPTION_ARG_STRING, &search, N_ ("Highlight the boxes that contain TEXT"),
      N_ ("TEXT") },
    { "baseline", 0, 0, G_OPTION_ARG_FILENAME, &baseline_path,
      N_ ("Subtract the whole of another trace"), N_ ("TRACE") },
    { "size", 0, 0, G_OPTION_ARG_STRING, &size, N_ ("The size in pixels"), N_ ("WIDTH[xHEIGHT]") },
    { "dark", 0, 0, G_OPTION_ARG_NONE, &print.dark, N_ ("Draw on a dark background") },
    { NULL },
  };
  g_autoptr (GbTrace) trace = NULL, other = NULL;
  g_autoptr (GbView) view = NULL;
  GbOutput *output;

  if (!gb_cli_parse (cli, entries, 2, 2, error))
    return FALSE;
  if (path == NULL)
    return gb_fail (error, GB_ERROR_USAGE, _ ("Name the picture with -o, as in -o heap.png"));
  if (!gb_picture_parse_format (format_name != NULL ? format_name : path, &print.format, error)
      || (size != NULL && !parse_size (&print, size, error))
      || !gb_cli_open_view (cli, cli->args[0], cli->args[1], &trace, &view, error)
      || (baseline_path != NULL && (other = gb_cli_open_trace (cli, baseline_path, error)) == NULL)
      || (output = gb_cli_open_output (cli, path, error)) == NULL)
    return FALSE;

  if (other != NULL)
    gb_cli_warn_of_baseline (&(GbBaseline){ other, GB_RANGE_WHOLE }, trace, view->table);
  if (flame)
    view->chart = GB_CHART_FLAME;
  print.title = title = make_title (cli->args[0], baseline_path, view);
  print.search = search;
  return write_chart (print, trace, view, other, gb_output_get_stream (output), error);
}

const GbCommand gb_command_graph = {
  .name = "graph",
  .usage = N_ ("TRACE TABLE [OPTION...] -o FILE"),
  .summary = N_ ("Draw a graph as PNG, SVG or PDF"),
  .description = N_ ("The timeline has a line for each value of the first group column. A flame\n"
                     "graph nests all the groups, as wide as the column that they are sorted by."),
  .examples = "goldbar graph game.goldbar heap --group module --chart stacked -o heap.png\n"
              "goldbar graph game.goldbar heap --group stack --columns leaked --flame -o leaks.svg",
  .flags = GB_COMMAND_VIEW,
  .run = run,
};
