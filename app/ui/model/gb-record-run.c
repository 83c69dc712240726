/* gb-record-run.c: polls a recording job. */
#include "ui/model/gb-record-run.h"

#include "document/gb-worker.h"

#define POLL_MS 150

struct _GbRecordRun
{
  GObject parent_instance;

  GbRecordJob *job;
  GbWorker *worker;
  char *output;
  gboolean is_attached;
  GbRecordStatus status;
  GbProgress *progress;
  guint poll_source;
};

enum
{
  PROP_STATUS = 1,
  PROP_PROGRESS
};

G_DEFINE_FINAL_TYPE (GbRecordRun, gb_record_run, G_TYPE_OBJECT)

const GbRecordStatus *
gb_record_run_get_status (GbRecordRun *self)
{
  return &self->status;
}

gboolean
gb_record_run_is_attached (GbRecordRun *self)
{
  return self->is_attached;
}

const char *
gb_record_run_get_output (GbRecordRun *self)
{
  return self->output;
}

static gboolean
on_poll (gpointer data)
{
  GbRecordRun *self = data;
  GbProgress *progress = gb_record_job_get_progress (self->job);
  GbRecordStatus status;

  if (gb_record_job_get_status (self->job, &status))
    {
      self->status = status;
      g_object_notify (data, "status");
    }
  else if (self->progress == NULL)
    {
      self->progress = g_atomic_rc_box_new0 (GbProgress);
      g_object_notify (data, "progress");
    }
  else
    {
      gb_progress_begin (self->progress, gb_progress_get_stage (progress));
      gb_progress_set (self->progress, (guint64) (gb_progress_get_fraction (progress) * 1000),
                       1000);
    }
  return G_SOURCE_CONTINUE;
}

void
gb_record_run_request (GbRecordRun *self, GbRecordRequest request)
{
  gb_record_job_request (self->job, request);
  on_poll (self);
}

static void
on_recorded (gpointer result, const GError *error, gpointer data)
{
  g_autoptr (GbRecordRun) self = g_object_ref (data);
  g_autofree char *sentence = result;

  g_clear_handle_id (&self->poll_source, g_source_remove);
  g_free (self->output);
  self->output = g_strdup (gb_record_job_get_output (self->job));
  g_signal_emit_by_name (self, sentence != NULL ? "finished" : "failed",
                         sentence ?: error->message);
}

static void
gb_record_run_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  GbRecordRun *self = GB_RECORD_RUN (object);

  g_value_set_pointer (value, id == PROP_STATUS ? (gpointer) &self->status : self->progress);
}

static void
gb_record_run_finalize (GObject *object)
{
  GbRecordRun *self = GB_RECORD_RUN (object);

  g_clear_handle_id (&self->poll_source, g_source_remove);
  gb_worker_free (self->worker);
  gb_record_job_unref (self->job);
  g_clear_pointer (&self->progress, g_atomic_rc_box_release);
  g_free (self->output);
  G_OBJECT_CLASS (gb_record_run_parent_class)->finalize (object);
}

static void
gb_record_run_class_init (GbRecordRunClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->get_property = gb_record_run_get_property;
  object_class->finalize = gb_record_run_finalize;
  g_object_class_install_property (object_class, PROP_STATUS,
                                   g_param_spec_pointer ("status", NULL, NULL, G_PARAM_READABLE));
  g_object_class_install_property (object_class, PROP_PROGRESS,
                                   g_param_spec_pointer ("progress", NULL, NULL, G_PARAM_READABLE));
  g_signal_new ("finished", GB_TYPE_RECORD_RUN, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                1, G_TYPE_STRING);
  g_signal_new ("failed", GB_TYPE_RECORD_RUN, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                1, G_TYPE_STRING);
}

static void
gb_record_run_init (GbRecordRun *self)
{
  self->worker = gb_worker_new ();
}

GbRecordRun *
gb_record_run_new (const GbRecordOptions *options, const char *output)
{
  GbRecordRun *self = g_object_new (GB_TYPE_RECORD_RUN, NULL);

  self->job = gb_record_job_new (options, output);
  self->output = g_strdup (output);
  self->is_attached = options->pid != 0;
  self->poll_source = g_timeout_add (POLL_MS, on_poll, self);
  gb_worker_run (self->worker, 0, gb_record_job_run, gb_record_job_ref (self->job),
                 gb_record_job_unref, g_free, on_recorded, self);
  return self;
}
