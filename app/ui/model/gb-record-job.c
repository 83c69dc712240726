/* gb-record-job.c: one recording.  The lock guards the recorder's pointer, never its work. */
#include "ui/model/gb-record-job.h"

#include "workflow/gb-recording.h"

#include <signal.h>

struct GbRecordJob
{
  GbRecordOptions options; /* its strings are ours */
  char *output;
  GbProgress progress;

  GMutex lock;
  GbRecorder *recorder; /* while it runs */
  gboolean is_over;
};

GbRecordJob *
gb_record_job_new (const GbRecordOptions *options, const char *output)
{
  GbRecordJob *self = g_atomic_rc_box_new0 (GbRecordJob);

  g_mutex_init (&self->lock);
  self->options = *options;
  self->options.argv = (const char *const *) g_strdupv ((GStrv) options->argv);
  self->options.directory = g_strdup (options->directory);
  self->options.allocators = (const char *const *) g_strdupv ((GStrv) options->allocators);
  self->output = g_strdup (output);
  return self;
}

static void
clear (gpointer data)
{
  GbRecordJob *self = data;

  g_strfreev ((GStrv) self->options.argv);
  g_free ((char *) self->options.directory);
  g_strfreev ((GStrv) self->options.allocators);
  g_free (self->output);
  g_mutex_clear (&self->lock);
}

gpointer
gb_record_job_ref (GbRecordJob *self)
{
  return g_atomic_rc_box_acquire (self);
}

void
gb_record_job_unref (gpointer self)
{
  g_atomic_rc_box_release_full (self, clear);
}

const char *
gb_record_job_get_output (GbRecordJob *self)
{
  return self->output;
}

GbProgress *
gb_record_job_get_progress (GbRecordJob *self)
{
  return &self->progress;
}

gboolean
gb_record_job_get_status (GbRecordJob *self, GbRecordStatus *status)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  *status = (GbRecordStatus){ .paused = self->options.paused, .exit_status = -1 };
  if (self->recorder != NULL)
    gb_recorder_get_status (self->recorder, status);
  return !self->is_over;
}

void
gb_record_job_request (GbRecordJob *self, GbRecordRequest request)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (self->recorder == NULL)
    return;
  if (request == GB_RECORD_PAUSE || request == GB_RECORD_RESUME)
    gb_recorder_set_paused (self->recorder, request == GB_RECORD_PAUSE);
  else if (request == GB_RECORD_FINISH)
    gb_recorder_stop (self->recorder);
  else
    gb_recorder_send_signal (self->recorder, request == GB_RECORD_KILL ? SIGKILL : SIGTERM);
}

static void
publish (GbRecordJob *self, GbRecorder *recorder)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->recorder = recorder;
  self->is_over = recorder == NULL;
}

static void
on_cancelled (GCancellable *cancellable, gpointer recorder)
{
  gb_recorder_stop (recorder);
}

static gboolean
record (GbRecordJob *self, GbRecording *recording, GCancellable *cancellable, GError **error)
{
  GbRecorder *recorder = gb_recording_get_recorder (recording);
  gboolean started;
  gulong handler;

  if (g_cancellable_set_error_if_cancelled (cancellable, error))
    return FALSE;
  publish (self, recorder);
  handler = g_cancellable_connect (cancellable, G_CALLBACK (on_cancelled), recorder, NULL);
  started = gb_recording_run (recording, error);
  g_cancellable_disconnect (cancellable, handler);
  publish (self, NULL);
  return started;
}

gpointer
gb_record_job_run (gpointer data, GCancellable *cancellable, GError **error)
{
  GbRecordJob *self = data;
  g_autoptr (GbRecording) recording = gb_recording_new (&self->options, self->output, FALSE, error);
  g_autoptr (GbDocument) document = NULL;
  g_autoptr (GError) failure = NULL;

  if (recording == NULL || !record (self, recording, cancellable, error))
    return NULL;
  document = gb_recording_convert (recording, &self->progress, cancellable, &failure);
  g_free (self->output);
  self->output = g_strdup (gb_recording_get_output (recording));
  if (document != NULL)
    return gb_recording_describe_end (recording);
  if (gb_recording_keep_raw (recording, error))
    gb_fail (error, GB_ERROR_FAILED,
             _ ("%s. The raw capture is kept as %s: it opens as it is, while the program's files "
                "are unchanged"),
             failure->message, self->output);
  return NULL;
}
