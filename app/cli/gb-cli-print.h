/* gb-cli-print.h: how `table` and `diff` print a view. */
#pragma once

#include "cli/gb-cli.h"
#include "export/gb-row-writer.h"

/* Start from a zeroed struct. */
typedef struct
{
  char *format_name;
  char *percent;
  char *output;

  /* Set by gb_print_options_check(). */
  GbRowFormat format;
  double min_share;
} GbPrintOptions;

/* clang-format off */
#define GB_PRINT_ENTRIES(self) \
  { "format", 0, 0, G_OPTION_ARG_STRING, &(self)->format_name, \
    N_ ("text (a tree for people), csv or json"), N_ ("FORMAT") }, \
  { "min-share", 0, 0, G_OPTION_ARG_STRING, &(self)->percent, \
    N_ ("In text, fold branches under PERCENT of the total"), N_ ("PERCENT") }, \
  { "output", 'o', 0, G_OPTION_ARG_FILENAME, &(self)->output, \
    N_ ("Write to FILE instead of standard output"), N_ ("FILE") }
/* clang-format on */

void gb_print_options_clear (GbPrintOptions *self);
gboolean gb_print_options_check (GbPrintOptions *self, GError **error);

/* @baseline may be NULL. */
gboolean gb_cli_print_view (GbCli *cli, const GbPrintOptions *options, GbTrace *trace,
                            const GbView *view, const GbBaseline *baseline, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GbPrintOptions, gb_print_options_clear)
