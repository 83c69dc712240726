/* gb-cli.h: what every command of the goldbar program is built from.
 *
 * gb-cmd-NAME.c defines `const GbCommand gb_command_NAME`:
 *
 *   static gboolean
 *   run (GbCli *cli, GError **error)
 *   {
 *     g_autofree char *path = NULL;
 *     const GOptionEntry entries[] = {
 *       { "output", 'o', 0, G_OPTION_ARG_FILENAME, &path, N_ ("Write to FILE"), N_ ("FILE") },
 *       { NULL },
 *     };
 *     ...
 *     return gb_cli_parse (cli, entries, 2, 2, error)
 *            && gb_cli_open_view (cli, cli->args[0], cli->args[1], &trace, &view, error)
 *            && (output = gb_cli_open_output (cli, path, error)) != NULL
 *            && write_it (gb_output_get_stream (output), trace, view, error);
 *   }
 *
 * A command prints no error itself.  If it fails because a cached store was damaged and nothing has
 * reached standard output, the trace is imported again and the command runs once more.
 */
#pragma once

#include "analysis/report/gb-comparability.h"
#include "base/io/gb-output.h"
#include "cli/gb-cli-messages.h"
#include "cli/gb-command.h"
#include "document/options/gb-view-options.h"

typedef enum
{
  GB_EXIT_DONE,
  GB_EXIT_UNUSABLE, /* any error but GB_ERROR_USAGE */
  GB_EXIT_USAGE,
  GB_EXIT_OVER_BUDGET,
} GbExit;

struct GbCli
{
  const GbCommand *command;
  char **argv; /* as typed, from the command's name on */

  /* Set by gb_cli_parse(). */
  GStrv args; /* what is left without the options; never NULL */
  guint n_args;
  GStrv
      series; /* where the usage starts with TRACE: the profiles that args[0] stands for, or NULL */
  GbViewOptions options;

  int status;          /* the exit status if run() succeeds: 0 unless the command sets it */
  GbProgress progress; /* shown on a terminal between gb_cli_begin_progress() and its end */

  /* Private. */
  GPtrArray *documents;
  GbOutput *output;
  gboolean is_repeat;
};

/* Reads the options: @entries (or NULL) and those of the command's flags.  Answers --help and
 * exits. String values are taken as they are, in any locale, and belong to the caller. */
gboolean gb_cli_parse (GbCli *self, const GOptionEntry *entries, guint min_args, guint max_args,
                       GError **error);

/* Opens a trace, applies --symbols and the other options that change it, and shows progress and
 * warnings on standard error.  The document belongs to @self. */
GbDocument *gb_cli_open (GbCli *self, const char *path, GError **error);

/* The part of that which follows the opening, for a document that the command made itself. */
gboolean gb_cli_prepare (GbCli *self, GbDocument *document, GError **error);

/* As gb_cli_open(), for a reference to the trace. */
GbTrace *gb_cli_open_trace (GbCli *self, const char *path, GError **error);

/* The same, and the view of @table that the options ask for.  Prints a note if the trace has no
 * such data.  The caller owns both results. */
gboolean gb_cli_open_view (GbCli *self, const char *path, const char *table, GbTrace **trace,
                           GbView **view, GError **error);

/* Opens a trace as @baseline, and returns the reference that this borrows.  Its range is @range, or
 * else --range, read anew because a mark can lie at another time in each trace. */
GbTrace *gb_cli_open_baseline (GbCli *self, const char *path, const char *range,
                               GbBaseline *baseline, GError **error);

/* Says which profile of a series @view lists.  @path may be NULL. */
void gb_cli_note_profile (const char *path, GbTrace *trace, const GbView *view,
                          const GbRange *range);

/* The command's one output; NULL or "-" is standard output.  It belongs to @self, and is committed
 * if run() succeeds.  Open traces first: @path is refused if it is one of the files read so far. */
GbOutput *gb_cli_open_output (GbCli *self, const char *path, GError **error);

/* Runs @command with @argv, reports any error and returns the exit status. */
int gb_cli_run (const GbCommand *command, char **argv);

void gb_cli_warn_of_baseline (const GbBaseline *baseline, GbTrace *trace, const GbTable *table);
