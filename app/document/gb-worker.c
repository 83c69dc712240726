/* gb-worker.c: runs blocking engine calls off the main thread.
 *
 * The worker itself belongs to the main thread.  Its thread sees only the queue and the jobs, so it
 * can outlive the worker.  A job is referenced by the list of pending jobs until it is delivered or
 * cancelled, and by the queue or the source that delivers it.
 */
#include "document/gb-worker.h"

#include <sys/resource.h>

#define YIELDING_NICENESS 5 /* a third of a share */

typedef struct
{
  GbWorker *worker; /* read on the main thread only, and only if the job is not cancelled */
  GMainContext *context;
  GCancellable *cancellable;
  guint channel;
  GbJobFunc func; /* NULL ends the thread */
  gpointer data;
  GDestroyNotify free_data;
  GDestroyNotify free_result;
  GbJobDone done;
  gpointer user_data;
  gpointer result;
  GError *error;
} Job;

typedef struct
{
  GThread *thread;
  GAsyncQueue *queue;
  int ended;
} Runner;

struct GbWorker
{
  Runner *runner;
  GQueue pending;
};

/* The Runners of freed workers, until their threads are joined. */
static GSList *retired;

static void
job_clear (gpointer data)
{
  Job *job = data;

  if (job->result != NULL && job->free_result != NULL)
    job->free_result (job->result);
  g_clear_error (&job->error);
  g_clear_object (&job->cancellable);
  g_clear_pointer (&job->context, g_main_context_unref);
}

static void
job_unref (gpointer job)
{
  g_atomic_rc_box_release_full (job, job_clear);
}

static gboolean
deliver (gpointer data)
{
  Job *job = data;

  if (g_cancellable_is_cancelled (job->cancellable))
    return G_SOURCE_REMOVE;

  /* First, because @done may free the worker. */
  g_queue_remove (&job->worker->pending, job);
  if (job->done != NULL)
    job->done (g_steal_pointer (&job->result), job->error, job->user_data);
  job_unref (job);
  return G_SOURCE_REMOVE;
}

static void
run_job (Job *job)
{
  g_autoptr (GSource) source = NULL;

  if (!g_cancellable_is_cancelled (job->cancellable))
    job->result = job->func (job->data, job->cancellable, &job->error);
  if (job->free_data != NULL)
    job->free_data (job->data);
  if (g_cancellable_is_cancelled (job->cancellable))
    {
      job_unref (job);
      return;
    }
  source = g_idle_source_new ();
  g_source_set_priority (source, G_PRIORITY_DEFAULT);
  g_source_set_callback (source, deliver, job, job_unref);
  g_source_attach (source, job->context);
}

static gpointer
run_thread (gpointer data)
{
  Runner *runner = data;
  Job *job;

  while ((job = g_async_queue_pop (runner->queue))->func != NULL)
    run_job (job);
  job_unref (job);
  g_atomic_int_set (&runner->ended, TRUE);
  return NULL;
}

GbWorker *
gb_worker_new (void)
{
  GbWorker *self = g_new0 (GbWorker, 1);

  self->runner = g_new0 (Runner, 1);
  self->runner->queue = g_async_queue_new ();
  self->runner->thread = g_thread_new ("gb-worker", run_thread, self->runner);
  return self;
}

/* On Linux each thread has a niceness of its own. */
static gpointer
lower_priority (gpointer data, GCancellable *cancellable, GError **error)
{
  setpriority (PRIO_PROCESS, 0, getpriority (PRIO_PROCESS, 0) + YIELDING_NICENESS);
  return NULL;
}

GbWorker *
gb_worker_new_yielding (void)
{
  GbWorker *self = gb_worker_new ();

  gb_worker_run (self, 0, lower_priority, NULL, NULL, NULL, NULL, NULL);
  return self;
}

static void
join_retired (gboolean wait)
{
  for (GSList **link = &retired; *link != NULL;)
    {
      Runner *runner = (*link)->data;

      if (!wait && !g_atomic_int_get (&runner->ended))
        {
          link = &(*link)->next;
          continue;
        }
      *link = g_slist_delete_link (*link, *link);
      g_thread_join (runner->thread);
      g_async_queue_unref (runner->queue);
      g_free (runner);
    }
}

static void
cancel_job (gpointer data)
{
  Job *job = data;

  g_cancellable_cancel (job->cancellable);
  job_unref (job);
}

void
gb_worker_free (GbWorker *self)
{
  if (self == NULL)
    return;

  /* Newest first, so that the thread does not start a job that is about to be cancelled. */
  while (!g_queue_is_empty (&self->pending))
    cancel_job (g_queue_pop_tail (&self->pending));
  g_async_queue_push (self->runner->queue, g_atomic_rc_box_new0 (Job));
  join_retired (FALSE);
  retired = g_slist_prepend (retired, self->runner);
  g_free (self);
}

void
gb_worker_run (GbWorker *self, guint channel, GbJobFunc func, gpointer data,
               GDestroyNotify free_data, GDestroyNotify free_result, GbJobDone done,
               gpointer user_data)
{
  Job *job = g_atomic_rc_box_new (Job);

  *job = (Job){
    .worker = self,
    .context = g_main_context_ref_thread_default (),
    .cancellable = g_cancellable_new (),
    .channel = channel,
    .func = func,
    .data = data,
    .free_data = free_data,
    .free_result = free_result,
    .done = done,
    .user_data = user_data,
  };
  gb_worker_cancel (self, channel);
  g_queue_push_tail (&self->pending, g_atomic_rc_box_acquire (job));
  g_async_queue_push (self->runner->queue, job);
}

static gpointer
do_nothing (gpointer data, GCancellable *cancellable, GError **error)
{
  return NULL;
}

void
gb_worker_release (GbWorker *self, gpointer data, GDestroyNotify free_data)
{
  gb_worker_run (self, 0, do_nothing, data, free_data, NULL, NULL, NULL);
}

void
gb_worker_cancel (GbWorker *self, guint channel)
{
  for (GList *link = self->pending.head; link != NULL && channel != 0; link = link->next)
    {
      Job *job = link->data;

      /* A channel has at most one pending job. */
      if (job->channel == channel)
        {
          g_queue_delete_link (&self->pending, link);
          cancel_job (job);
          return;
        }
    }
}

gboolean
gb_worker_is_busy (GbWorker *self)
{
  for (GList *link = self->pending.head; link != NULL; link = link->next)
    if (((Job *) link->data)->done != NULL)
      return TRUE;
  return FALSE;
}

void
gb_worker_wait_for_all (void)
{
  join_retired (TRUE);
}
