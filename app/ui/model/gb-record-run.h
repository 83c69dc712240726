/* gb-record-run.h: a recording that the window makes, as the main thread sees it.
 *
 * Letting go of it loses nothing, and never ends the program: the raw capture becomes the output.
 *
 * Properties: "status", a GbRecordStatus that is notified several times a second while recording;
 * and "progress", the GbProgress of saving the trace afterwards, or NULL.
 * Signals: "finished" (const char *sentence), and "failed" (const char *reason).
 */
#pragma once

#include "ui/model/gb-record-job.h"

#include <gio/gio.h>

#define GB_TYPE_RECORD_RUN (gb_record_run_get_type ())
G_DECLARE_FINAL_TYPE (GbRecordRun, gb_record_run, GB, RECORD_RUN, GObject)

/* Starts at once. */
GbRecordRun *gb_record_run_new (const GbRecordOptions *options, const char *output);

/* Its pid is 0 until the program runs. */
const GbRecordStatus *gb_record_run_get_status (GbRecordRun *self);

gboolean gb_record_run_is_attached (GbRecordRun *self);

/* Where the trace is meant to go, and once it has finished, where it went. */
const char *gb_record_run_get_output (GbRecordRun *self);
void gb_record_run_request (GbRecordRun *self, GbRecordRequest request);
