/* gb-worker.h: runs blocking engine calls off the main thread, one at a time and in order.
 *
 * Give each thing that must not be shared between threads, such as a pivot, its own worker.
 */
#pragma once

#include "base/gb-error.h"

typedef struct GbWorker GbWorker;

/* Runs on the worker's thread.  Returns a result, or NULL with @error set. */
typedef gpointer (*GbJobFunc) (gpointer data, GCancellable *cancellable, GError **error);

/* Runs on the main thread and takes over @result.  One of @result and @error is NULL. */
typedef void (*GbJobDone) (gpointer result, const GError *error, gpointer user_data);

GbWorker *gb_worker_new (void);

/* One that gives way to the main thread when cores are scarce, for questions asked while the user
 * zooms or scrolls.  Threads and programs that its jobs start inherit that. */
GbWorker *gb_worker_new_yielding (void);

/* Cancels every job and returns at once.  No GbJobDone runs afterwards. */
void gb_worker_free (GbWorker *self);

/* Queues a job.  A later job with the same @channel cancels this one, unless that is 0.  The @done
 * of a cancelled job never runs, and its result goes to @free_result.  @free_data always runs, on
 * the worker's thread and in order, so it may free what earlier jobs use.  All but @func may be
 * NULL. */
void gb_worker_run (GbWorker *self, guint channel, GbJobFunc func, gpointer data,
                    GDestroyNotify free_data, GDestroyNotify free_result, GbJobDone done,
                    gpointer user_data);
void gb_worker_cancel (GbWorker *self, guint channel);

/* Has @free_data run on the worker's thread after the jobs so far, even if the worker is freed. */
void gb_worker_release (GbWorker *self, gpointer data, GDestroyNotify free_data);

/* TRUE while the @done of some job is still to run. */
gboolean gb_worker_is_busy (GbWorker *self);

/* Blocks until the threads of all freed workers have ended.  Call before the program exits. */
void gb_worker_wait_for_all (void);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbWorker, gb_worker_free)
