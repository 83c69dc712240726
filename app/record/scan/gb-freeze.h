/* gb-freeze.h: holds a process's threads still, and tells what their registers hold.
 *
 * The thread that makes a freeze is their tracer, and must also end it.
 */
#pragma once

#include "base/gb-error.h"
#include "capture/gb-capture-control.h"

typedef struct
{
  guint32 tid;
  GbRegisters registers;
} GbFrozenThread;

typedef struct GbFreeze GbFreeze;

/* @waiting, if not NULL, is a thread that stands still of itself, by the tid that it sees.  So a
 * process that has no other thread is not traced at all. */
GbFreeze *gb_freeze_new (guint32 pid, const GbFrozenThread *waiting, GCancellable *cancellable,
                         GError **error);

/* Holds that thread alone. */
GbFreeze *gb_freeze_new_for_thread (guint32 pid, guint32 tid, GCancellable *cancellable,
                                    GError **error);

/* Keeps the threads from running again before the waiting one has ended the process, unless that
 * takes long. */
void gb_freeze_await_end (GbFreeze *self);

/* Lets the threads go on.  Some system calls fail with EINTR after any stop.  They are begun anew
 * if the process @is_ending, or if they have no time limit that this would put off. */
void gb_freeze_end (GbFreeze *self, gboolean is_ending);

/* Has those calls begun anew, however the freeze ends. */
void gb_freeze_hide (GbFreeze *self);

/* GbFrozenThreads; at least one. */
const GArray *gb_freeze_get_threads (const GbFreeze *self);
