/* gb-cmd-record.c: records a program.  Standard output is the program's, so all that is said here
 * goes to standard error. */
#include "analysis/pivot/gb-result.h"
#include "analysis/trace/gb-estimates.h"
#include "base/gb-shell.h"
#include "base/gb-units.h"
#include "capture/gb-capture.h"
#include "cli/gb-cli-report.h"
#include "cli/record/gb-record-interrupt.h"
#include "cli/record/gb-record-signals.h"
#include "cli/window/gb-cli-window.h"
#include "workflow/gb-recording.h"

#include <unistd.h>

#define N_SUMMARY_ROWS 5 /* besides the findings, with the shell's next prompt */

typedef struct
{
  GbRecordOptions options;
  char *output;
  char *directory;
  char *events;
  char *resident;
  char *holders;
  char *duration;
  char *sample;
  char *keep;
  char *window; /* the program that --live starts */
  GStrv allocators;
  gboolean live;
  gboolean raw;
  gboolean quiet;
} Request;

static void
clear_request (Request *self)
{
  g_free (self->output);
  g_free (self->directory);
  g_free (self->events);
  g_free (self->resident);
  g_free (self->holders);
  g_free (self->duration);
  g_free (self->sample);
  g_free (self->keep);
  g_free (self->window);
  g_strfreev (self->allocators);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Request, clear_request)

static gboolean
parse_events (Request *self, GError **error)
{
  g_auto (GStrv) names = g_strsplit (self->events ? self->events : "heap,commit,custom", ",", -1);

  for (guint i = 0; names[i] != NULL; i++)
    if (g_str_equal (names[i], "heap"))
      self->options.heap = TRUE;
    else if (g_str_equal (names[i], "commit"))
      self->options.commit = TRUE;
    else if (g_str_equal (names[i], "custom"))
      self->options.custom = TRUE;
    else if (!g_str_equal (names[i], "none"))
      return gb_fail (error, GB_ERROR_USAGE,
                      _ ("--events takes heap, commit, custom or none, not \"%s\""), names[i]);
  return TRUE;
}

/* @text is the value of the option @name: NULL if it was not given, and empty if it has none. */
static gboolean
parse_interval (const char *name, const char *text, gboolean *is_given, guint64 *interval,
                GError **error)
{
  gint64 length = 0;

  *is_given = text != NULL;
  if (text != NULL && text[0] != '\0' && (!gb_parse_time (text, GB_SECOND, &length) || length <= 0))
    return gb_fail (error, GB_ERROR_USAGE, _ ("%s takes a number of seconds, not \"%s\""), name,
                    text);
  *interval = length;
  return TRUE;
}

static gboolean
parse_sample (Request *self, GError **error)
{
  gint64 size = GB_DEFAULT_SAMPLE_INTERVAL;

  if (self->sample == NULL)
    return TRUE;
  if (self->sample[0] != '\0'
      && (!gb_parse_size (self->sample, &size) || size < 1
          || (guint64) size > GB_LARGEST_SAMPLE_INTERVAL))
    return gb_fail (error, GB_ERROR_USAGE,
                    _ ("--sample takes a size from 1 byte to 1 GB, not \"%s\""), self->sample);
  if (!self->options.heap)
    return gb_fail (error, GB_ERROR_USAGE, _ ("--sample needs the heap to be recorded"));
  if (self->holders != NULL)
    return gb_fail (error, GB_ERROR_USAGE,
                    _ ("--holders needs every block, so it does not go with --sample"));
  self->options.sample_interval = size;
  return TRUE;
}

static gboolean
parse_liveness (Request *self, GError **error)
{
  gint64 *keep = &self->options.keep;

  if (self->keep != NULL && (!gb_parse_time (self->keep, GB_SECOND, keep) || *keep <= 0))
    return gb_fail (error, GB_ERROR_USAGE, _ ("%s takes a number of seconds, not \"%s\""), "--keep",
                    self->keep);
  if (self->live && self->output != NULL && gb_output_is_direct (self->output))
    return gb_fail (error, GB_ERROR_USAGE, _ ("--live needs a regular file"));
  return !self->live || (self->window = gb_cli_find_window (error)) != NULL;
}

/* An option with an optional value would swallow the program's name, so a bare --resident is given
 * an empty one.  The program's own arguments are then taken from the words as they were typed. */
static gboolean
parse_words (GbCli *cli, const GOptionEntry *entries, Request *self, GError **error)
{
  char **typed = cli->argv;
  guint n = g_strv_length (typed);
  g_autofree char **words = g_memdup2 (typed, (n + 1) * sizeof *words);
  gboolean parsed;

  for (guint i = 0; i < n; i++)
    if (g_str_equal (words[i], "--resident"))
      words[i] = "--resident=";
    else if (g_str_equal (words[i], "--holders"))
      words[i] = "--holders=";
    else if (g_str_equal (words[i], "--sample"))
      words[i] = "--sample=";
  cli->argv = words;
  parsed = gb_cli_parse (cli, entries, 0, G_MAXUINT, error);
  cli->argv = typed;
  self->options.argv = (const char *const *) typed + n - cli->n_args;
  return parsed;
}

static gboolean
parse_subject (GbCli *cli, Request *self, GError **error)
{
  gboolean is_given;

  if (self->options.pid < 0 || (self->options.pid == 0) == (cli->n_args == 0))
    return gb_fail (error, GB_ERROR_USAGE,
                    _ ("Name a program to record, or else a process with -p"));
  if (self->options.pid != 0
      && (self->directory != NULL || self->options.kernel || self->options.system))
    return gb_fail (error, GB_ERROR_USAGE,
                    _ ("-p does not work with --directory, --kernel or --system"));
  return parse_interval ("--duration", self->duration, &is_given, &self->options.duration, error);
}

static gboolean
parse (GbCli *cli, Request *self, GError **error)
{
  GbRecordOptions *options = &self->options;
  const GOptionEntry entries[] = {
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &self->output,
      N_ ("The trace to write; by default PROGRAM.goldbar"), N_ ("FILE") },
    { "pid", 'p', 0, G_OPTION_ARG_INT, &options->pid,
      N_ ("Attach to this running process; Ctrl+C detaches"), N_ ("PID") },
    { "duration", 0, 0, G_OPTION_ARG_STRING, &self->duration,
      N_ ("Stop recording after that long, and let the program run on"), N_ ("SECONDS") },
    { "events", 'e', 0, G_OPTION_ARG_STRING, &self->events,
      N_ ("Some of heap,commit,custom; by default all"), N_ ("LIST") },
    { "sample", 0, 0, G_OPTION_ARG_STRING, &self->sample,
      N_ ("Record one heap block at random for each SIZE bytes allocated; by default 512 KB"),
      N_ ("[SIZE]") },
    { "free-stacks", 0, 0, G_OPTION_ARG_NONE, &options->free_stacks,
      N_ ("Take a stack at each free too") },
    { "allocator", 0, 0, G_OPTION_ARG_STRING_ARRAY, &self->allocators,
      N_ ("Record the program's own allocator, as in 'take(_,size)/give(_,address)'"),
      N_ ("SPEC") },
    { "arguments", 0, 0, G_OPTION_ARG_NONE, &options->arguments,
      N_ ("Store the arguments of the program's children too") },
    { "paused", 0, 0, G_OPTION_ARG_NONE, &options->paused, N_ ("Record nothing until SIGUSR2") },
    { "wait-children", 0, 0, G_OPTION_ARG_NONE, &options->wait_children,
      N_ ("Go on until the program's children end too") },
    { "directory", 'C', 0, G_OPTION_ARG_FILENAME, &self->directory,
      N_ ("Run the program in FOLDER"), N_ ("FOLDER") },
    { "resident", 0, 0, G_OPTION_ARG_STRING, &self->resident,
      N_ ("Take a resident set as each process exits and, with a value, at that interval"),
      N_ ("[SECONDS]") },
    { "no-scan", 0, 0, G_OPTION_ARG_NONE, &options->no_scan,
      N_ ("Do not look for lost blocks as each process exits") },
    { "holders", 0, 0, G_OPTION_ARG_STRING, &self->holders,
      N_ ("Find what holds each block as each process exits and, with a value, at that interval"),
      N_ ("[SECONDS]") },
    { "kernel", 0, 0, G_OPTION_ARG_NONE, &options->kernel,
      N_ ("Record what the kernel allocates for the program") },
    { "system", 0, 0, G_OPTION_ARG_NONE, &options->system, N_ ("The same, for the whole machine") },
    { "live", 0, 0, G_OPTION_ARG_NONE, &self->live,
      N_ ("Open the window on the recording as it grows") },
    { "keep", 0, 0, G_OPTION_ARG_STRING, &self->keep,
      N_ ("Forget the blocks that ended longer ago than this"), N_ ("SECONDS") },
    { "raw", 0, 0, G_OPTION_ARG_NONE, &self->raw,
      N_ ("Keep the raw capture, which has no symbols, and skip the import") },
    { "quiet", 'q', 0, G_OPTION_ARG_NONE, &self->quiet, N_ ("Print warnings but no summary") },
    { NULL },
  };

  if (!parse_words (cli, entries, self, error) || !parse_subject (cli, self, error)
      || !parse_events (self, error) || !parse_sample (self, error) || !parse_liveness (self, error)
      || !parse_interval ("--resident", self->resident, &options->resident,
                          &options->resident_interval, error)
      || !parse_interval ("--holders", self->holders, &options->holders, &options->holders_interval,
                          error))
    return FALSE;
  if (options->holders && (options->no_scan || !options->heap))
    return gb_fail (error, GB_ERROR_USAGE,
                    _ ("--holders needs the heap to be recorded and scanned"));
  options->scan_progress = &cli->progress;
  if (g_strcmp0 (self->output, "-") == 0)
    return gb_fail (error, GB_ERROR_USAGE, _ ("Standard output is the program's: name a file"));
  if (self->raw && self->output != NULL && gb_output_is_direct (self->output))
    return gb_fail (error, GB_ERROR_USAGE, _ ("--raw needs a regular file"));
  options->kernel |= options->system;
  options->allocators = (const char *const *) self->allocators;
  options->directory = self->directory;
  return TRUE;
}

static void
print_totals (GbTrace *trace, const char *table, const char *title)
{
  static const char *const columns[] = { "count", "size", "peak", "leaked", NULL };
  g_autoptr (GbView) view = gb_view_new (gb_table_find (table, NULL));
  g_autoptr (GbResult) result = NULL;
  g_auto (GStrv) texts = g_new0 (char *, G_N_ELEMENTS (columns));
  const GbValue *values;

  if (!gb_trace_has_table (trace, view->table))
    return;
  for (guint i = 0; columns[i] != NULL; i++)
    gb_view_place_column (view, columns[i], FALSE, i);
  result = gb_result_new_total (trace, view, NULL, NULL, NULL);
  if (result == NULL || (values = gb_result_next (result, NULL)) == NULL)
    return;
  for (guint i = 0; columns[i] != NULL; i++)
    {
      g_autofree char *text = gb_value_format (&values[i], GB_SECOND, NULL);

      texts[i] = g_strconcat (gb_trace_find_sampling (trace, view->table) ? GB_ESTIMATE_MARK : "",
                              text, NULL);
    }
  fprintf (stderr, _ ("  %-10s count %s, size %s, peak %s, never freed %s\n"), title, texts[0],
           texts[1], texts[2], texts[3]);
}

static void
print_findings (GbCli *cli, GbTrace *trace, const char *path, GCancellable *interrupt)
{
  g_auto (GbReport) report = { trace, path };
  g_autoptr (GError) error = NULL;
  g_autofree char *text = NULL;

  if (!gb_cli_find_report (cli, &report, interrupt, &error))
    {
      if (!g_cancellable_is_cancelled (interrupt))
        gb_cli_warn ("%s", error->message);
      return;
    }
  text = gb_report_render_text (
      &report,
      &(GbScreen){ gb_cli_count_rows (STDERR_FILENO, N_SUMMARY_ROWS), .omits_gaps = TRUE });
  fputs (text, stderr);
}

static void
print_summary (GbCli *cli, GbRecording *recording, GbDocument *document,
               const GbRecordStatus *status, GCancellable *interrupt)
{
  g_autoptr (GbTrace) trace = document != NULL ? gb_document_dup_trace (document) : NULL;
  g_autofree char *seconds = gb_format_time (status->elapsed / 1000000, 1000);
  g_autofree char *word = gb_shell_quote (gb_recording_get_output (recording));
  g_autofree char *end = gb_recording_describe_end (recording);

  if (status->signal_number != 0)
    gb_cli_note ("%s", end);
  gb_cli_note (ngettext ("Recorded %u process for %s s", "Recorded %u processes for %s s",
                         status->processes),
               status->processes, seconds);
  if (trace != NULL)
    {
      for (const GbTable *const *table = gb_table_list (); *table != NULL; table++)
        if ((*table)->allocator.label != NULL)
          print_totals (trace, (*table)->id, _ ((*table)->allocator.label));
      print_findings (cli, trace, gb_recording_get_output (recording), interrupt);
    }
  gb_cli_note (_ ("Open it with: goldbar open %s"), word);
}

/* NULL, after a warning, if that fails. */
static GbDocument *
convert (GbCli *cli, GbRecording *recording, GCancellable *interrupt)
{
  g_autoptr (GError) error = NULL;
  g_auto (GStrv) warnings = NULL;
  GbDocument *document;

  gb_cli_begin_progress (&cli->progress);
  document = gb_recording_convert (recording, &cli->progress, interrupt, &error);
  gb_cli_end_progress ();
  if (document == NULL)
    {
      gb_record_interrupt_obey ();
      gb_cli_warn (_ ("%s. The raw capture is kept instead: it opens as it is, while the "
                      "program's files are unchanged"),
                   error->message);
      return NULL;
    }
  warnings = gb_document_list_warnings (document);
  for (guint i = 0; warnings[i] != NULL; i++)
    gb_cli_warn ("%s", warnings[i]);
  return document;
}

static void
leave_session (gpointer unused)
{
  setsid ();
}

/* The window outlives the recording, and the Ctrl+C that ends it. */
static void
open_window (char *program, GbRecording *recording)
{
  g_autofree char *output = g_canonicalize_filename (gb_recording_get_output (recording), NULL);
  g_autoptr (GError) error = NULL;

  if (!g_spawn_async (NULL, (char *[]){ program, output, NULL }, NULL,
                      G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL, leave_session, NULL,
                      NULL, &error))
    gb_cli_warn ("%s", error->message);
}

/* Returns what cancels the rest of the job, or NULL if the program did not start. */
static GCancellable *
record (const Request *self, GbRecording *recording, GError **error)
{
  GCancellable *interrupt;
  gboolean started;

  if (self->window != NULL)
    open_window (self->window, recording);
  gb_record_signals_begin (gb_recording_get_recorder (recording));
  if (self->options.paused && !self->quiet)
    gb_cli_note (
        _ ("Recording is paused. `kill -USR2 %d` starts it, and `kill -USR1 %d` pauses it"),
        getpid (), getpid ());
  if (self->options.pid != 0 && self->options.duration == 0 && !self->quiet)
    gb_cli_note (_ ("Attaching to process %d. Ctrl+C detaches"), self->options.pid);
  gb_cli_begin_progress (self->options.scan_progress);
  started = gb_recording_run (recording, error);
  gb_cli_end_progress ();
  interrupt = gb_record_interrupt_prepare (gb_recording_get_capture (recording),
                                           gb_recording_get_output (recording));
  gb_record_signals_end (gb_record_interrupt_handle);
  return started ? interrupt : NULL;
}

static gboolean
run (GbCli *cli, GError **error)
{
  g_auto (Request) self = { 0 };
  g_autoptr (GbRecording) recording = NULL;
  g_autoptr (GbDocument) document = NULL;
  GCancellable *interrupt;
  GbRecordStatus status;

  if (!parse (cli, &self, error)
      || (recording = gb_recording_new (&self.options, self.output, self.raw, error)) == NULL
      || (interrupt = record (&self, recording, error)) == NULL)
    return FALSE;
  gb_recorder_get_status (gb_recording_get_recorder (recording), &status);
  cli->status = MAX (status.exit_status, 0);

  document = self.raw ? NULL : convert (cli, recording, interrupt);
  if (document == NULL && status.error_number != 0)
    gb_cli_warn (_ ("The recording ended early, because the capture could not be written: %s"),
                 g_strerror (status.error_number));
  if (document == NULL && !gb_recording_keep_raw (recording, error))
    return FALSE;
  if (self.output != NULL && !g_str_equal (self.output, gb_recording_get_output (recording)))
    gb_cli_warn (_ ("%s was taken or could not be written, so the trace is %s"), self.output,
                 gb_recording_get_output (recording));
  if (!self.quiet)
    print_summary (cli, recording, document, &status, interrupt);
  gb_record_interrupt_obey ();
  return TRUE;
}

const GbCommand gb_command_record = {
  .name = "record",
  .usage = N_ ("[OPTION...] {-- PROGRAM [ARGUMENT...] | -p PID}"),
  .summary = N_ ("Record the memory use of a program and its children"),
  .description =
      N_ ("The program needs no rebuild. Goldbar exits as the program did. While it runs,\n"
          "SIGUSR1 sent to goldbar pauses the recording and SIGUSR2 resumes it."),
  .examples = "goldbar record -- ./game --level 3\n"
              "goldbar record -o build.goldbar --events heap -- make\n"
              "goldbar record -p \"$(pidof server)\" --duration 60\n"
              "goldbar record --resident=0.5 --free-stacks -- ./server",
  .flags = GB_COMMAND_PROGRAM,
  .run = run,
};
