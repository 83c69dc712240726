/* gb-record-job.h: one recording, from the program's start to the finished trace.
 *
 * Cancelling it loses nothing and never ends the program: recording stops, and the raw capture,
 * which opens too, becomes the output.
 */
#pragma once

#include "base/gb-progress.h"
#include "record/gb-recorder.h"

typedef struct GbRecordJob GbRecordJob;

/* Copies @options and @output. */
GbRecordJob *gb_record_job_new (const GbRecordOptions *options, const char *output);
gpointer gb_record_job_ref (GbRecordJob *self);
void gb_record_job_unref (gpointer self);

/* A GbJobFunc that takes the job.  Returns a sentence on how it went. */
gpointer gb_record_job_run (gpointer data, GCancellable *cancellable, GError **error);

/* Where the trace went in the end.  Not while the job runs. */
const char *gb_record_job_get_output (GbRecordJob *self);
GbProgress *gb_record_job_get_progress (GbRecordJob *self);

/* Never blocks.  FALSE once recording is over and the trace is being written. */
gboolean gb_record_job_get_status (GbRecordJob *self, GbRecordStatus *status);

typedef enum
{
  GB_RECORD_PAUSE,
  GB_RECORD_RESUME,
  GB_RECORD_FINISH,    /* the program runs on */
  GB_RECORD_TERMINATE, /* asks the program to end */
  GB_RECORD_KILL,
} GbRecordRequest;

void gb_record_job_request (GbRecordJob *self, GbRecordRequest request);
