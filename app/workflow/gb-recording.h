/* gb-recording.h: one recording, from choosing its file to the finished trace.
 *
 * Use it from one thread, in the order of this header.  Once the program has started, nothing that
 * goes wrong loses the recording: a capture that cannot be converted is kept, and opens as it is.
 */
#pragma once

#include "document/gb-document.h"
#include "record/gb-recorder.h"

typedef struct GbRecording GbRecording;

/* Finds the program and reserves @output, or with NULL a new file named after the program.  Refuses
 * an output that is a program, a library, standard input or a file among the arguments.  If @raw,
 * the output is to be the capture itself. */
GbRecording *gb_recording_new (const GbRecordOptions *options, const char *output, gboolean raw,
                               GError **error);

/* Leaves no file behind if the program never started, and never ends the program. */
void gb_recording_free (GbRecording *self);

/* For pausing, stopping and watching from any thread.  Borrowed. */
GbRecorder *gb_recording_get_recorder (GbRecording *self);

/* As gb_recorder_run(). */
gboolean gb_recording_run (GbRecording *self, GError **error);

/* Both may change until the recording is converted or kept: the program can take their places. */
const char *gb_recording_get_output (GbRecording *self);
const char *gb_recording_get_capture (GbRecording *self);

/* A sentence on how the program ended, or that it runs on. */
char *gb_recording_describe_end (GbRecording *self);

/* Writes the store and removes the capture.  After a failure, call gb_recording_keep_raw(). */
GbDocument *gb_recording_convert (GbRecording *self, GbProgress *progress,
                                  GCancellable *cancellable, GError **error);

/* Makes the capture the output.  An error says where it is instead. */
gboolean gb_recording_keep_raw (GbRecording *self, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbRecording, gb_recording_free)
