/* gb-pane-export.c: writes what a pane shows to a file of the user's choice.
 *
 * The file appears whole or not at all, and never replaces a trace or a file of rules in use.
 */
#include "base/io/gb-output.h"
#include "export/gb-export.h"
#include "export/gb-row-writer.h"
#include "ui/dialogs/gb-dialogs.h"
#include "ui/pane/gb-pane-private.h"

typedef enum
{
  FORMAT_CSV,
  FORMAT_JSON,
  FORMAT_IMAGE,
  FORMAT_FOLDED, /* from here on, formats cannot hold a comparison */
  FORMAT_PPROF,
  FORMAT_SQLITE,
  N_FORMATS
} Format;

static const struct
{
  const char *id, *ending;
} formats[N_FORMATS] = {
  { "csv", "csv" },       { "json", "json" },   { "image", "png" },
  { "folded", "folded" }, { "pprof", "pb.gz" }, { "sqlite", "sqlite" },
};

typedef struct
{
  GbQuestion *question;
  Format format;
  char *path;
  GStrv inputs;
  GbPrint *print; /* of an image */
} Job;

static void
free_job (gpointer data)
{
  Job *job = data;

  gb_question_unref (job->question);
  g_free (job->path);
  g_strfreev (job->inputs);
  g_clear_pointer (&job->print, gb_print_free);
  g_free (job);
}

static gboolean
write_output (const Job *job, GbOutput *output, GCancellable *cancellable, GError **error)
{
  GbTrace *trace = job->question->trace;
  const GbView *view = job->question->view;
  g_autoptr (GbResult) result = NULL;

  if (job->format == FORMAT_IMAGE)
    return gb_print_write (job->print, gb_output_get_stream (output), cancellable, error);
  if (job->format == FORMAT_FOLDED)
    return gb_export_folded (gb_output_get_stream (output), trace, view, cancellable, error);
  if (job->format == FORMAT_PPROF)
    return gb_export_pprof (gb_output_get_stream (output), trace, view, cancellable, error);
  if (job->format == FORMAT_SQLITE)
    return gb_export_sqlite (gb_output_get_temporary_path (output), trace, view, cancellable,
                             error);

  result =
      gb_result_new (trace, view, gb_question_get_baseline (job->question), cancellable, error);
  return result != NULL
         && gb_export_rows (gb_output_get_stream (output),
                            job->format == FORMAT_CSV ? GB_FORMAT_CSV : GB_FORMAT_JSON, result,
                            gb_trace_get_time_scale (trace), error);
}

static gpointer
run_export (gpointer data, GCancellable *cancellable, GError **error)
{
  Job *job = data;
  g_autoptr (GbOutput) output = gb_output_new (job->path, (const char *const *) job->inputs, error);

  if (output == NULL || !write_output (job, output, cancellable, error)
      || !gb_output_commit (output, error))
    return NULL;
  return g_strdup (job->path);
}

static void
on_exported (gpointer result, const GError *error, gpointer self)
{
  g_autofree char *path = result;

  if (path != NULL)
    gb_pane_say (self, _ ("Exported %s"), path);
  else
    {
      /* An export may end long after it was asked for, when nobody is watching the status line. */
      g_autofree char *reason = g_utf8_make_valid (error->message, -1);
      g_autofree char *text = g_strdup_printf (_ ("Nothing was exported. %s"), reason);

      g_signal_emit_by_name (self, "failure", text);
    }
}

static GStrv
list_inputs (GbPane *self)
{
  const char *paths[] = { self->path, self->baseline_path, self->options.profile };
  GStrv lists[] = { self->options.stack_tags, self->options.suppressions, self->options.symbols };
  g_autoptr (GStrvBuilder) inputs = g_strv_builder_new ();

  for (guint i = 0; i < G_N_ELEMENTS (paths); i++)
    if (paths[i] != NULL)
      g_strv_builder_add (inputs, paths[i]);
  for (guint i = 0; i < G_N_ELEMENTS (lists); i++)
    if (lists[i] != NULL)
      g_strv_builder_addv (inputs, (const char **) lists[i]);
  return g_strv_builder_end (inputs);
}

static void
start_export (GtkWidget *pane, const char *path)
{
  GbPane *self = GB_PANE (pane);
  Format format = self->export_format;
  g_autoptr (GError) error = NULL;
  GbPrint *print = NULL;
  Job *job;

  if (format == FORMAT_IMAGE && (print = gb_graph_dup_print (self->graph, path, &error)) == NULL)
    {
      on_exported (NULL, error, self);
      return;
    }

  job = g_new (Job, 1);
  *job = (Job){ gb_question_new (self->trace, self->view, gb_pane_get_baseline (self)), format,
                g_strdup (path), list_inputs (self), print };
  if (self->exporter == NULL)
    self->exporter = gb_worker_new ();
  gb_pane_say (self, _ ("Exporting %s…"), path);
  gb_worker_run (self->exporter, 0, run_export, job, free_job, g_free, on_exported, self);
}

void
gb_pane_export (GbPane *self, const char *id)
{
  g_autofree char *name = NULL;
  Format format = 0;

  while (format + 1 < N_FORMATS && !g_str_equal (formats[format].id, id))
    format++;
  if (format >= FORMAT_FOLDED && self->baseline.trace != NULL)
    {
      gb_pane_say (self, _ ("A comparison can be exported as CSV, JSON or an image"));
      return;
    }
  if (format == FORMAT_IMAGE && self->layout == GB_LAYOUT_TABLE)
    gb_pane_set_layout (self, GB_LAYOUT_BOTH);

  name = g_strdup_printf ("%s.%s", self->view->table->id, formats[format].ending);
  self->export_format = format;
  gb_dialog_save_file (GTK_WIDGET (self),
                       format == FORMAT_IMAGE ? _ ("Export as PNG, SVG or PDF") : _ ("Export"),
                       name, start_export);
}
