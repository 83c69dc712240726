/* gb-cli-print.c: how `table` and `diff` print a view. */
#include "cli/gb-cli-print.h"

#include "export/gb-export.h"

void
gb_print_options_clear (GbPrintOptions *self)
{
  g_free (self->format_name);
  g_free (self->percent);
  g_free (self->output);
}

gboolean
gb_print_options_check (GbPrintOptions *self, GError **error)
{
  char *end = NULL;

  self->min_share =
      self->percent ? g_ascii_strtod (self->percent, &end) / 100 : GB_TREE_FOLD_IF_LONG;
  if (end != NULL
      && (end == self->percent || end[*end == '%'] != '\0'
          || !(self->min_share >= 0 && self->min_share <= 1)))
    return gb_fail (error, GB_ERROR_USAGE,
                    _ ("--min-share takes a percentage from 0 to 100, not \"%s\""), self->percent);
  return gb_format_parse (&self->format, self->format_name, error);
}

gboolean
gb_cli_print_view (GbCli *cli, const GbPrintOptions *options, GbTrace *trace, const GbView *view,
                   const GbBaseline *baseline, GError **error)
{
  GbOutput *output = gb_cli_open_output (cli, options->output, error);
  g_autoptr (GbResult) result = NULL;

  if (output == NULL)
    return FALSE;
  gb_cli_note_profile (NULL, trace, view, &view->range);
  if (options->format == GB_FORMAT_TEXT)
    return (baseline == NULL && !gb_trace_has_table (trace, view->table))
           || gb_export_tree (gb_output_get_stream (output), trace, view, baseline,
                              options->min_share, NULL, error);

  /* The single blocks of two traces have nothing to be matched by. */
  result = baseline != NULL && view->group[0] == NULL
               ? gb_result_new_total (trace, view, baseline, NULL, error)
               : gb_result_new (trace, view, baseline, NULL, error);
  return result != NULL
         && gb_export_rows (gb_output_get_stream (output), options->format, result,
                            gb_trace_get_time_scale (trace), error);
}
