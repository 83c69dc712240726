/* gb-drain.h: the launcher's side of a capture that is being written.
 *
 * It keeps the program supplied with buffers, packs the full ones, and watches the processes come
 * and go.  Use a drain from one thread, apart from gb_drain_wake().
 */
#pragma once

#include "capture/gb-capture-control.h"
#include "record/gb-capture-file.h"

typedef struct GbDrain GbDrain;

/* Starts a capture for GbCaptureFlags @flags in a duplicate of @fd, the empty file at @path. */
GbDrain *gb_drain_new (int fd, const char *path, guint32 flags, GError **error);
void gb_drain_free (GbDrain *self);

GbCaptureFile *gb_drain_get_file (GbDrain *self);
GbControl *gb_drain_get_control (GbDrain *self);

/* Packs the full buffers and adds more if few are free.  A failed write ends the recording. */
void gb_drain_serve (GbDrain *self);

/* Takes back the buffers of processes that have gone and, if @sample, logs the resident size of the
 * others.  Fills @pids with their GPids, and returns their resident bytes. */
guint64 gb_drain_watch (GbDrain *self, gboolean sample, GArray *pids);

/* Relates stamps to time, as of now. */
void gb_drain_log_clock (GbDrain *self);

guint64 gb_drain_count_events (GbDrain *self);

/* Sleeps until the control block's bell differs from @bell, for at most @nanoseconds. */
void gb_drain_sleep (GbDrain *self, guint32 bell, guint64 nanoseconds);

/* Wakes those who sleep on @word.  Async-signal-safe. */
void gb_drain_wake (guint32 *word);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbDrain, gb_drain_free)
