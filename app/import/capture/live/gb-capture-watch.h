/* gb-capture-watch.h: finds out when a running capture has all its records up to some moment.
 *
 * A thread takes a stamp and publishes its record a little later, or much later if it is preempted
 * in between.  Meanwhile its buffer says so, and the watch waits for it.  An idle thread's buffer
 * says that it owes nothing, however long it stays half full.
 */
#pragma once

#include "capture/gb-capture-tap.h"
#include "import/capture/gb-capture-merge.h"

typedef struct GbCaptureWatch GbCaptureWatch;

/* Borrows all three. */
GbCaptureWatch *gb_capture_watch_new (const GbCaptureTap *tap, GbCaptureIndex *index,
                                      GbCaptureMerge *merge);
void gb_capture_watch_free (GbCaptureWatch *self);

/* Tells that process number @process is kept from running, so that waiting for it is useless, or
 * that it no longer is.  Any thread may call it. */
void gb_capture_watch_set_stopped (GbCaptureWatch *self, guint32 process, gboolean is_stopped);

/* Waits until every record that was stamped before the call is published.
 *
 * A thread that keeps it waiting too long is passed over if that is safe: an allocation is
 * published before its block can be used, and a free before its block can be reused, so such a
 * record only gets a later time.  It is not safe inside realloc() or munmap() in a process with
 * other threads.  FALSE is then returned. */
gboolean gb_capture_watch_wait (GbCaptureWatch *self);

/* Gives the index all that is published and unread. */
void gb_capture_watch_collect (GbCaptureWatch *self);
