/* gb-exporter.c: a file appears whole or not at all, and never replaces a trace or a file of rules.
 */
#include "ui/pane/gb-exporter.h"

#include "base/io/gb-output.h"
#include "export/gb-export.h"
#include "export/gb-row-writer.h"
#include "ui/widgets/gb-actions.h"
#include "ui/widgets/gb-dialogs.h"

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

struct GbExporter
{
  GbViewModel *model;
  GbSession *session; /* the model's */
  GbGraph *graph;
  GActionMap *actions;
  GbWorker *worker;
  Format format; /* while its file is being chosen */
};

static void
on_exported (gpointer result, const GError *error, gpointer data)
{
  GbExporter *self = data;
  g_autofree char *path = result;

  if (path != NULL)
    gb_session_say (self->session, _ ("Exported %s"), path);
  else
    {
      /* An export may end long after it was asked for, when nobody is watching the status line. */
      g_autofree char *reason = g_utf8_make_valid (error->message, -1);
      g_autofree char *text = g_strdup_printf (_ ("Nothing was exported. %s"), reason);

      gb_session_fail (self->session, text);
    }
}

static GStrv
list_inputs (GbExporter *self)
{
  const GbViewOptions *rules = gb_session_get_rules (self->session);
  const char *paths[] = { gb_session_get_path (self->session),
                          gb_tab_model_get_baseline_path (gb_view_model_get_tab (self->model)),
                          rules->profile };
  GStrv lists[] = { rules->stack_tags, rules->suppressions, rules->symbols };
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
start_export (gpointer data, const char *path)
{
  GbExporter *self = data;
  Format format = self->format;
  g_autoptr (GError) error = NULL;
  GbPrint *print = NULL;
  Job *job;

  if (format == FORMAT_IMAGE && (print = gb_graph_dup_print (self->graph, path, &error)) == NULL)
    {
      on_exported (NULL, error, self);
      return;
    }

  job = g_new (Job, 1);
  *job = (Job){ gb_view_model_dup_question (self->model, NULL), format, g_strdup (path),
                list_inputs (self), print };

  gb_session_say (self->session, _ ("Exporting %s…"), path);
  gb_worker_run (self->worker, 0, run_export, job, free_job, g_free, on_exported, self);
}

static void
choose_file (GbExporter *self, GVariant *id)
{
  g_autofree char *name = NULL;

  self->format = 0;
  while (self->format + 1 < N_FORMATS
         && !g_str_equal (formats[self->format].id, g_variant_get_string (id, NULL)))
    self->format++;
  if (self->format == FORMAT_IMAGE && !gtk_widget_get_mapped (GTK_WIDGET (self->graph)))
    g_object_set (self->model, "layout", "both", "neighbours", FALSE, NULL);
  name = g_strdup_printf ("%s.%s", gb_view_model_get_view (self->model)->table->id,
                          formats[self->format].ending);
  gb_dialog_save_file (GTK_WIDGET (self->graph),
                       self->format == FORMAT_IMAGE ? _ ("Export as PNG, SVG or PDF")
                                                    : _ ("Export"),
                       name, start_export, self);
}

static void
update (GbExporter *self)
{
  gb_actions_enable (self->actions, "export-alone",
                     !gb_tab_model_is_comparing (gb_view_model_get_tab (self->model)));
}

GbExporter *
gb_exporter_new (GbViewModel *model, GbGraph *graph, GActionMap *actions)
{
  static const GbAction own[] = { GB_ACTION ("export", choose_file, "s"),
                                  GB_ACTION ("export-alone", choose_file, "s"),
                                  { NULL } };
  GbExporter *self = g_new (GbExporter, 1);

  *self =
      (GbExporter){ model, gb_view_model_get_session (model), graph, actions, gb_worker_new () };
  gb_actions_add (actions, own, self);
  g_signal_connect_swapped (model, "notify::view", G_CALLBACK (update), self);
  update (self);
  return self;
}

void
gb_exporter_free (GbExporter *self)
{
  g_signal_handlers_disconnect_by_data (self->model, self);
  gb_worker_free (self->worker);
  g_free (self);
}
