/* gb-cli.c: runs a command: its options, its traces, its output and its exit status. */
#include "cli/gb-cli.h"

#include "analysis/view/gb-profile-view.h"
#include "cli/gb-cli-help.h"

#include <signal.h>
#include <stdlib.h>

/* As file names, GLib hands values over as they are instead of converting them from the locale. */
static void
add_entries (GArray *all, const GOptionEntry *entries)
{
  for (; entries != NULL && entries->long_name != NULL; entries++)
    {
      GOptionEntry entry = *entries;

      if (entry.arg == G_OPTION_ARG_STRING)
        entry.arg = G_OPTION_ARG_FILENAME;
      else if (entry.arg == G_OPTION_ARG_STRING_ARRAY)
        entry.arg = G_OPTION_ARG_FILENAME_ARRAY;
      g_array_append_val (all, entry);
    }
}

static gboolean
fail_option (char **argv, const GOptionEntry *entries, const GError *mistake, GError **error)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new_null_terminated (1, NULL, TRUE);

  for (; entries->long_name != NULL; entries++)
    if (*entries->long_name != '\0')
      g_ptr_array_add (names, (char *) entries->long_name);
  for (; mistake->code == G_OPTION_ERROR_UNKNOWN_OPTION && *argv != NULL; argv++)
    if (g_str_has_prefix (*argv, "--") && g_str_has_suffix (mistake->message, *argv))
      {
        g_autofree char *typed = g_strndup (*argv + 2, strcspn (*argv + 2, "="));
        const char *guess = gb_cli_guess (typed, (const char **) names->pdata);

        if (guess != NULL)
          return gb_fail (error, GB_ERROR_USAGE, _ ("There is no option --%s. Did you mean --%s?"),
                          typed, guess);
      }
  return gb_fail (error, GB_ERROR_USAGE, "%s", mistake->message);
}

/* Profiles in the place of the one trace become one argument. */
static void
gather_series (GbCli *self, guint min_args)
{
  guint n = 0;

  while (self->n_args > min_args && n + min_args <= self->n_args
         && gb_document_is_profile (self->args[n]))
    n++;
  if (n < 2)
    return;
  self->series = g_memdup2 (self->args, (n + 1) * sizeof (char *));
  self->series[n] = NULL;
  self->args[0] = g_strdup (self->args[0]);
  memmove (self->args + 1, self->args + n, (self->n_args - n + 1) * sizeof (char *));
  self->n_args -= n - 1;
}

static gboolean
check_arguments (GbCli *self, guint min_args, guint max_args, GError **error)
{
  if (self->args == NULL)
    self->args = g_new0 (char *, 1);
  self->n_args = g_strv_length (self->args);
  if (g_str_has_prefix (self->command->usage, "TRACE "))
    gather_series (self, min_args);
  if (self->n_args > max_args)
    return gb_fail (error, GB_ERROR_USAGE,
                    _ ("\"%s\" is one argument too many. Usage: goldbar %s %s"),
                    self->args[max_args], self->command->name, _ (self->command->usage));
  if (self->n_args < min_args)
    return gb_fail (error, GB_ERROR_USAGE, _ ("An argument is missing. Usage: goldbar %s %s"),
                    self->command->name, _ (self->command->usage));
  return TRUE;
}

gboolean
gb_cli_parse (GbCli *self, const GOptionEntry *entries, guint min_args, guint max_args,
              GError **error)
{
  GbCommandFlags flags = self->command->flags;
  g_autoptr (GOptionContext) context = g_option_context_new (NULL);
  g_autoptr (GArray) all = g_array_new (TRUE, TRUE, sizeof (GOptionEntry));
  g_auto (GStrv) argv = g_strdupv (self->argv);
  g_autofree GOptionEntry *shared = NULL;
  g_autoptr (GError) mistake = NULL;
  gboolean wants_help = FALSE;
  const GOptionEntry standard[] = {
    { "help", 'h', 0, G_OPTION_ARG_NONE, &wants_help },
    { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self->args },
    { NULL },
  };

  if (flags & (GB_COMMAND_VIEW | GB_COMMAND_SYMBOLS))
    shared = gb_view_options_list_entries (&self->options, (flags & GB_COMMAND_VIEW) != 0);
  add_entries (all, entries);
  add_entries (all, shared);
  add_entries (all, standard);
  g_option_context_set_help_enabled (context, FALSE);
  g_option_context_set_strict_posix (context, (flags & GB_COMMAND_PROGRAM) != 0);
  g_option_context_add_main_entries (context, (GOptionEntry *) all->data, NULL);
  if (!g_option_context_parse_strv (context, &argv, &mistake))
    return fail_option (self->argv, (GOptionEntry *) all->data, mistake, error);
  if (wants_help)
    {
      gb_cli_print_help (stdout, self->command, entries, shared);
      exit (fflush (stdout) == 0 ? GB_EXIT_DONE : GB_EXIT_UNUSABLE);
    }
  return check_arguments (self, min_args, max_args, error);
}

gboolean
gb_cli_prepare (GbCli *self, GbDocument *document, GError **error)
{
  g_autoptr (GPtrArray) warnings = g_ptr_array_new_with_free_func (g_free);
  g_auto (GStrv) own = NULL;
  gboolean done;

  gb_cli_begin_progress (&self->progress);
  done = gb_view_options_apply (&self->options, document, warnings, &self->progress, NULL, error);
  gb_cli_end_progress ();
  gb_cli_show_effort ();
  own = gb_document_list_warnings (document);
  for (guint i = 0; own[i] != NULL; i++)
    g_ptr_array_insert (warnings, i, g_strdup (own[i]));
  for (guint i = 0; i < warnings->len && !self->is_repeat; i++)
    gb_cli_warn ("%s: %s", gb_document_get_path (document), (char *) warnings->pdata[i]);
  return done;
}

GbDocument *
gb_cli_open (GbCli *self, const char *path, GError **error)
{
  GbDocument *document;

  for (guint i = 0; i < self->documents->len; i++)
    if (self->series == NULL
        && g_str_equal (gb_document_get_path (self->documents->pdata[i]), path))
      return self->documents->pdata[i];

  gb_cli_begin_progress (&self->progress);
  document =
      self->series != NULL && path == self->args[0]
          ? gb_document_open_series ((const char **) self->series, &self->progress, NULL, error)
          : gb_document_open (path, &self->progress, NULL, error);
  gb_cli_end_progress ();
  if (document == NULL)
    return NULL;
  g_ptr_array_add (self->documents, document);
  return gb_cli_prepare (self, document, error) ? document : NULL;
}

GbTrace *
gb_cli_open_trace (GbCli *self, const char *path, GError **error)
{
  GbDocument *document = gb_cli_open (self, path, error);

  return document != NULL ? gb_document_dup_trace (document) : NULL;
}

gboolean
gb_cli_open_view (GbCli *self, const char *path, const char *table, GbTrace **trace, GbView **view,
                  GError **error)
{
  g_autoptr (GPtrArray) notes = g_ptr_array_new_with_free_func (g_free);
  const GbTable *found = gb_table_find (table, error);
  g_autoptr (GbView) draft = NULL;

  /* The draft finds most mistakes before a long import rather than after it. */
  if (found == NULL || !(draft = gb_view_options_build (&self->options, NULL, found, NULL, error))
      || !(*trace = gb_cli_open_trace (self, path, error)))
    return FALSE;
  *view = gb_view_options_build (&self->options, *trace, found, notes, error);
  if (*view == NULL)
    {
      g_clear_pointer (trace, gb_trace_unref);
      return FALSE;
    }
  for (guint i = 0; i < notes->len; i++)
    gb_cli_note ("%s", (char *) notes->pdata[i]);
  found = (*view)->table;
  if (!gb_trace_has_table (*trace, found))
    gb_cli_note (_ ("%s has no %s data. %s"), path, found->id, found->hint ? _ (found->hint) : "");
  else if ((*view)->flip != GB_FLIP_NONE && (*view)->flip_name != NULL
           && !gb_trace_has_frame (*trace, (*view)->flip_name, (*view)->by_module))
    gb_cli_note (_ ("No stack in %s holds “%s”. For part of a name, use --filter '[stack]:~=TEXT'"),
                 path, (*view)->flip_name);
  return TRUE;
}

GbTrace *
gb_cli_open_baseline (GbCli *self, const char *path, const char *range, GbBaseline *baseline,
                      GError **error)
{
  g_autoptr (GbTrace) trace = gb_cli_open_trace (self, path, error);
  const char *text = range ?: self->options.range;

  *baseline = (GbBaseline){ trace, GB_RANGE_WHOLE };
  if (trace == NULL
      || gb_view_options_parse_range (text, range ? NULL : self->options.last, trace,
                                      &baseline->range, error))
    return g_steal_pointer (&trace);
  g_prefix_error (error, "%s: ", path);
  return NULL;
}

void
gb_cli_note_profile (const char *path, GbTrace *trace, const GbView *view, const GbRange *range)
{
  g_autofree char *choice = gb_view_describe_choice (view, trace, range);

  if (choice != NULL)
    gb_cli_note ("%s%s%s", path ?: "", path ? ": " : "", choice);
}

void
gb_cli_warn_of_baseline (const GbBaseline *baseline, GbTrace *trace, const GbTable *table)
{
  g_auto (GStrv) warnings = gb_baseline_list_warnings (baseline, trace, table);

  for (guint i = 0; warnings[i] != NULL; i++)
    gb_cli_warn ("%s", warnings[i]);
}

GbOutput *
gb_cli_open_output (GbCli *self, const char *path, GError **error)
{
  GStrv lists[] = { self->options.stack_tags, self->options.suppressions, self->options.symbols };
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) inputs = NULL;

  g_return_val_if_fail (self->output == NULL, NULL);

  for (guint i = 0; i < self->documents->len; i++)
    g_strv_builder_add (builder, gb_document_get_path (self->documents->pdata[i]));
  for (guint i = 0; i < G_N_ELEMENTS (lists); i++)
    if (lists[i] != NULL)
      g_strv_builder_addv (builder, (const char **) lists[i]);
  if (self->options.profile != NULL)
    g_strv_builder_add (builder, self->options.profile);
  inputs = g_strv_builder_end (builder);
  self->output = gb_output_new (path, (const char **) inputs, error);
  return self->output;
}

static void
ignore_signal (int number)
{
}

static void
die_of_signal (int number)
{
  gb_output_abandon_all ();
  signal (number, SIG_DFL);
  raise (number);
}

/* Handlers, unlike SIG_IGN, do not pass to a program that is started from here. */
static void
catch_signal (int number, void (*handler) (int))
{
  struct sigaction action;

  if (sigaction (number, NULL, &action) == 0 && action.sa_handler == SIG_DFL)
    sigaction (number, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_RESTART }, NULL);
}

/* TRUE if running again may help. */
static gboolean
heal_cache (GbCli *self, GError **error)
{
  gboolean is_healed = FALSE;

  for (guint i = 0; i < self->documents->len; i++)
    is_healed |= gb_document_discard_damaged (self->documents->pdata[i], *error);
  if (!is_healed)
    return FALSE;
  if (!self->is_repeat && (self->output == NULL || !gb_output_has_started (self->output)))
    return TRUE;
  g_clear_error (error);
  return gb_fail (error, GB_ERROR_DAMAGED,
                  _ ("The cached copy of the trace was damaged and has been deleted; run the "
                     "command again"));
}

static int
report (GbCli *self, const GError *error)
{
  /* A reader that has seen enough, such as head, is no failure. */
  if (error == NULL || g_error_matches (error, G_FILE_ERROR, G_FILE_ERROR_PIPE))
    return self->status;
  gb_cli_note ("%s", error->message);
  if (!g_error_matches (error, GB_ERROR, GB_ERROR_USAGE))
    return GB_EXIT_UNUSABLE;
  fprintf (stderr, _ ("See `goldbar %s --help`.\n"), self->command->name);
  return GB_EXIT_USAGE;
}

/* Returns the exit status, or -1 to be called again. */
static int
run_once (const GbCommand *command, char **argv, gboolean is_repeat)
{
  g_autoptr (GPtrArray) documents =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gb_document_unref);
  GbCli cli = { .command = command, .argv = argv, .documents = documents, .is_repeat = is_repeat };
  g_autoptr (GError) error = NULL;
  gboolean done = command->run (&cli, &error);
  int status;

  gb_cli_end_progress ();
  if (cli.output != NULL && (done || !gb_output_check (cli.output, NULL)))
    {
      /* The output knows best why it could not be written. */
      g_clear_error (&error);
      gb_output_commit (cli.output, &error);
    }
  status = error != NULL && heal_cache (&cli, &error) ? -1 : report (&cli, error);

  g_clear_pointer (&cli.output, gb_output_free);
  gb_view_options_clear (&cli.options);
  g_strfreev (cli.args);
  g_strfreev (cli.series);
  return status;
}

int
gb_cli_run (const GbCommand *command, char **argv)
{
  int status;

  /* These two then show as errors of write(). */
  catch_signal (SIGPIPE, ignore_signal);
  catch_signal (SIGXFSZ, ignore_signal);
  if (!(command->flags & GB_COMMAND_PROGRAM))
    {
      catch_signal (SIGINT, die_of_signal);
      catch_signal (SIGTERM, die_of_signal);
      catch_signal (SIGHUP, die_of_signal);
    }

  if ((status = run_once (command, argv, FALSE)) >= 0)
    return status;
  gb_cli_note (_ ("The cached copy of the trace was damaged; reading the trace again"));
  return run_once (command, argv, TRUE);
}
