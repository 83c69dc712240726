/* gb-recorder.h: runs a program and records it, and its children, into a capture.
 *
 * One thread, which may be a worker, calls gb_recorder_run().  Any thread may meanwhile pause,
 * resume, stop or ask for the status.  The capture file is the caller's.
 */
#pragma once

#include "capture/gb-capture-tap.h"
#include "record/gb-capture-file.h"
#include "record/gb-record-options.h"

typedef struct GbRecorder GbRecorder;

typedef struct
{
  GPid pid;           /* 0 until the program has started */
  gboolean paused;    /* as last asked */
  gboolean recording; /* as it is in fact */
  gboolean ended;     /* nothing more will be recorded, although the program may run on */
  guint processes;    /* seen so far */
  guint64 elapsed;    /* nanoseconds since the program started */
  guint64 events;     /* counted a buffer at a time, so a little behind */
  guint64 file_size;  /* of the capture */
  guint64 resident;   /* bytes, over the running processes */
  int exit_status;    /* as a shell gives it (128 + N for signal N); -1 while the program runs */
  gboolean has_gone;  /* a program that was attached to has ended, with a status that is unknown */
  int signal_number;  /* that killed the program, or 0 */
  int error_number;   /* the errno that ended the recording early, or 0 */
} GbRecordStatus;

/* Copies @options, finds the program and starts the capture in a duplicate of @capture_fd: an empty
 * file, open to read and write.  @capture_path is its name now, which it may lose at any time.  A
 * program that is not there is G_SPAWN_ERROR_NOENT, and one that cannot be run is another
 * G_SPAWN_ERROR. */
GbRecorder *gb_recorder_new (const GbRecordOptions *options, int capture_fd,
                             const char *capture_path, GError **error);

/* Never ends the program, nor removes the capture. */
void gb_recorder_free (GbRecorder *self);

/* The file that will be run: absolute, or relative to the program's working directory. */
const char *gb_recorder_get_program (GbRecorder *self);

/* Starts the program and blocks until it ends, or until gb_recorder_stop().  FALSE only if it was
 * not started: later trouble, such as a full disk or a static program, is a warning in the trace.
 */
gboolean gb_recorder_run (GbRecorder *self, GError **error);

/* These only set a flag, so a signal handler may call them too. */
void gb_recorder_set_paused (GbRecorder *self, gboolean paused);
void gb_recorder_stop (GbRecorder *self); /* for good; the program runs on */
void gb_recorder_send_signal (GbRecorder *self, int signal_number); /* to the program */

/* For a signal that the caller's process group has had: sends it only if the program is elsewhere.
 */
void gb_recorder_share_signal (GbRecorder *self, int signal_number);

void gb_recorder_get_status (GbRecorder *self, GbRecordStatus *status);

typedef enum
{
  GB_WISH_MARK,
  GB_WISH_SNAPSHOT, /* a mark, and a resident set of the same name */
  GB_WISH_HOLDERS,  /* a mark, and a scan of every process */
} GbWishKind;

/* Has it done soon, unless the recording is paused.  FALSE for a scan, if it makes none. */
gboolean gb_recorder_wish (GbRecorder *self, GbWishKind kind, const char *name);

/* Valid as long as the recorder. */
GbCaptureTap gb_recorder_get_tap (GbRecorder *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbRecorder, gb_recorder_free)
