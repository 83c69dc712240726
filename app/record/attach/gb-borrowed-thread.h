/* gb-borrowed-thread.h: has a stopped thread of another process call functions.
 *
 * If we die at any moment, the thread finishes its call and goes back to where it was.
 */
#pragma once

#include "record/attach/gb-host.h"

#define GB_BORROWED_SCRATCH 4096

typedef struct GbBorrowedThread GbBorrowedThread;

/* The calling thread must have @tid frozen.  NULL if it is stopped for a signal, or is not on its
 * own stack with room to spare.  @mappings are the host's. */
GbBorrowedThread *gb_borrowed_thread_new (GbHost *host, const GArray *mappings, GPid tid);

/* Leaves it frozen as it was, unless a call never returned. */
void gb_borrowed_thread_free (GbBorrowedThread *self);

/* The address of GB_BORROWED_SCRATCH bytes on its stack. */
guint64 gb_borrowed_thread_get_scratch (GbBorrowedThread *self);

/* Its result is lost.  FALSE if it crashed, which the process does not notice, or takes too long.
 */
gboolean gb_borrowed_thread_call (GbBorrowedThread *self, guint64 function,
                                  const guint64 arguments[5]);

/* For a frozen thread: where it stands, and a change of that. */
gboolean gb_thread_get_place (GPid tid, guint64 *ip, guint64 *sp);
gboolean gb_thread_set_ip (GPid tid, guint64 ip);

/* Whether freezing it interrupted a system call. */
gboolean gb_thread_was_blocked (GPid tid);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbBorrowedThread, gb_borrowed_thread_free)
