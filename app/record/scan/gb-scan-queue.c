/* gb-scan-queue.c: runs a recording's scans.
 *
 * A process stays stopped until the loop has written its verdicts, so that they have their place
 * among its records.
 */
#include "record/scan/gb-scan-queue.h"

#include "record/scan/gb-freeze.h"
#include "record/scan/gb-pointers.h"
#include "record/scan/gb-scan-records.h"

#include <semaphore.h>

#define MOST_RUNNING 16
#define LONG_SCAN 400000000 /* nanoseconds */
#define MOST_TRIES 200
#define RESPITE 200 /* microseconds, for a thread to get out of a call */

typedef enum
{
  JOB_WAITING,
  JOB_RUNNING,
  JOB_FINISHED, /* it has its records, if any */
  JOB_WRITTEN,
  JOB_OVER,
} JobState;

typedef struct
{
  GbScanQueue *queue;
  GbScanHeading heading;
  guint32 pid;
  GbPetition *petition; /* or NULL */
  GbFrozenThread waiting;

  int state;
  GThread *thread;
  GCancellable *cancellable;
  GbProgress progress;
  GbScanRecords *records;
  sem_t written;
} Job;

struct GbScanQueue
{
  const GbRecordOptions *options;
  GbDrain *drain;
  GbCaptureFile *file;
  GbSymbolCache *symbols;
  GQueue jobs;
  GHashTable *running; /* the numbers of processes */
  guint n_rounds;
  guint n_in_rounds; /* jobs */
  guint64 next_round;
};

GbScanQueue *
gb_scan_queue_new (const GbRecordOptions *options, GbDrain *drain, GbCaptureFile *file)
{
  GbScanQueue *self = g_new (GbScanQueue, 1);

  *self = (GbScanQueue){ options,      drain,
                         file,         gb_symbol_cache_new (options->binaries),
                         G_QUEUE_INIT, g_hash_table_new (NULL, NULL) };
  return self;
}

void
gb_scan_queue_free (GbScanQueue *self)
{
  gb_symbol_cache_free (self->symbols);
  g_hash_table_unref (self->running);
  g_free (self);
}

/* ---- On a scan's thread */

/* Leaves the process in *@freeze, even if it then fails.  Busy threads are seldom all out of
 * realloc at once, so those that come out find a gate shut before the next call. */
static GbScanSubject *
stop_and_describe (Job *job, GbFreeze **freeze, GError **error)
{
  const GbScanSource *source = &job->queue->options->scan_source;

  for (guint i = 0; i < MOST_TRIES; i++)
    {
      gboolean is_held_up = FALSE;
      GbScanSubject *subject;

      *freeze = gb_freeze_new (job->pid, job->petition != NULL ? &job->waiting : NULL,
                               job->cancellable, error);
      if (*freeze == NULL)
        return NULL;
      subject = source->describe (source->data, job->heading.process, &is_held_up);
      if (subject == NULL && !is_held_up)
        gb_fail (error, GB_ERROR_TRUNCATED, _ ("Its blocks were no longer being followed"));
      if (!is_held_up)
        return subject;
      gb_drain_set_gate (job->queue->drain, job->heading.process, TRUE);
      gb_freeze_end (g_steal_pointer (freeze), job->heading.flags & GB_SCAN_FINAL);
      g_usleep (RESPITE * (i + 1UL));
    }
  gb_fail (error, GB_ERROR_FAILED, _ ("One of its threads was in the middle of moving a block"));
  return NULL;
}

static GbScanRecords *
scan (Job *job, GbFreeze **freeze, GError **error)
{
  g_autoptr (GbScanSubject) subject = stop_and_describe (job, freeze, error);
  g_autoptr (GbHeapGraph) graph = NULL;

  gb_drain_set_gate (job->queue->drain, job->heading.process, FALSE);
  if (subject == NULL)
    return NULL;
  job->heading.flags |= subject->has_unseen ? GB_SCAN_LENIENT : 0;
  if (subject->blocks.n > 0)
    {
      GbPointerSearch search = { job->pid,
                                 gb_freeze_get_threads (*freeze),
                                 subject,
                                 job->queue->symbols,
                                 job->heading.flags & GB_SCAN_HOLDERS,
                                 &job->progress,
                                 job->cancellable };

      if ((graph = gb_pointer_search_run (&search, error)) == NULL)
        return NULL;
    }
  return gb_scan_records_new (&job->heading, subject, graph);
}

/* A process that merely ended before its turn in a round of scans misses nothing. */
static GbScanRecords *
explain_failure (const Job *job, const GError *error)
{
  if (g_cancellable_is_cancelled (job->cancellable))
    return gb_scan_records_new_failure (&job->heading, _ ("The scan was interrupted"));
  if (job->petition == NULL && g_error_matches (error, GB_ERROR, GB_ERROR_TRUNCATED))
    return NULL;
  return gb_scan_records_new_failure (&job->heading, error->message);
}

static gpointer
run_job (gpointer data)
{
  Job *job = data;
  GbDrain *drain = job->queue->drain;
  g_autoptr (GError) error = NULL;
  GbFreeze *freeze = NULL;

  job->records = scan (job, &freeze, &error) ?: explain_failure (job, error);
  g_atomic_int_set (&job->state, JOB_FINISHED);
  gb_drain_ring (drain);
  while (sem_wait (&job->written) != 0)
    ;
  if (freeze != NULL && (job->heading.flags & GB_SCAN_FINAL))
    gb_freeze_await_end (freeze);
  if (freeze != NULL)
    gb_freeze_end (freeze, job->heading.flags & GB_SCAN_FINAL);
  g_atomic_int_set (&job->state, JOB_OVER);
  gb_drain_ring (drain);
  return NULL;
}

/* ---- In the loop */

static Job *
add_job (GbScanQueue *self, GbScanHeading heading, guint32 pid)
{
  Job *job = g_new (Job, 1);

  *job = (Job){ self, heading, pid, .cancellable = g_cancellable_new () };
  job->heading.time = gb_capture_now ();
  job->heading.name = g_strdup (heading.name);
  sem_init (&job->written, FALSE, 0);
  g_queue_push_tail (&self->jobs, job);
  return job;
}

static void
free_job (Job *job)
{
  g_clear_pointer (&job->thread, g_thread_join);
  g_clear_pointer (&job->records, g_ptr_array_unref);
  g_object_unref (job->cancellable);
  sem_destroy (&job->written);
  g_free ((char *) job->heading.name);
  g_free (job);
}

void
gb_scan_queue_add_petition (GbScanQueue *self, GbPetition *petition)
{
  gboolean is_final = petition->kind == GB_PETITION_EXIT;
  g_autofree char *name = g_strndup (is_final ? "exit" : petition->text, sizeof petition->text);
  GbScanFlags flags =
      (is_final ? GB_SCAN_FINAL : 0) | (self->options->holders ? GB_SCAN_HOLDERS : 0);
  Job *job = add_job (self, (GbScanHeading){ petition->header.process, flags, name },
                      petition->header.pid);

  job->petition = petition;
  job->waiting = (GbFrozenThread){ petition->header.tid, petition->registers };
}

typedef struct
{
  GbScanQueue *queue;
  const char *name;
} Round;

static void
add_to_round (guint32 number, GPid pid, gpointer data)
{
  const Round *round = data;

  add_job (round->queue, (GbScanHeading){ number, GB_SCAN_HOLDERS, round->name }, pid);
  round->queue->n_in_rounds++;
}

void
gb_scan_queue_add_round (GbScanQueue *self, GbRoster *roster, const char *name)
{
  g_autofree char *numbered = name == NULL ? g_strdup_printf ("scan %u", ++self->n_rounds) : NULL;

  gb_roster_foreach (roster, add_to_round, &(Round){ self, name ?: numbered });
}

void
gb_scan_queue_keep_time (GbScanQueue *self, GbRoster *roster)
{
  guint64 now = gb_capture_now (), interval = self->options->holders_interval;
  gboolean is_due = self->n_in_rounds == 0 && self->next_round != 0 && now >= self->next_round;

  if (interval != 0 && (is_due || self->n_in_rounds > 0 || self->next_round == 0))
    self->next_round = now + interval;
  if (is_due)
    gb_scan_queue_add_round (self, roster, NULL);
}

static gboolean
is_long (const Job *job)
{
  return gb_capture_now () - job->heading.time >= LONG_SCAN;
}

static void
show_progress (GbScanQueue *self, GbProgress *progress)
{
  Job *job = g_queue_peek_head (&self->jobs);

  if (job != NULL && (job->heading.flags & GB_SCAN_FINAL) && is_long (job))
    {
      gb_progress_begin (progress, _ ("Looking for lost blocks (Ctrl+C skips this)"));
      gb_progress_set (progress, 99 * gb_progress_get_fraction (&job->progress), 100);
    }
  else
    gb_progress_begin (progress, NULL);
}

static void
start_job (GbScanQueue *self, Job *job)
{
  g_autoptr (GError) error = NULL;

  job->state = JOB_RUNNING;
  g_hash_table_add (self->running, GUINT_TO_POINTER (job->heading.process));
  if ((job->thread = g_thread_try_new ("gb-scan", run_job, job, &error)) == NULL)
    {
      job->records = gb_scan_records_new_failure (&job->heading, error->message);
      job->state = JOB_FINISHED;
    }
}

static void
write_job (GbScanQueue *self, Job *job)
{
  if (job->records != NULL)
    gb_scan_records_write (job->records, self->file);
  gb_drain_log_clock (self->drain);
  if (job->petition != NULL)
    gb_drain_answer (self->drain, job->petition);
  g_atomic_int_set (&job->state, job->thread != NULL ? JOB_WRITTEN : JOB_OVER);
  sem_post (&job->written);
}

void
gb_scan_queue_serve (GbScanQueue *self)
{
  for (GList *link = self->jobs.head, *next; link != NULL; link = next)
    {
      Job *job = link->data;
      gpointer number = GUINT_TO_POINTER (job->heading.process);

      next = link->next;
      if (g_atomic_int_get (&job->state) == JOB_WAITING
          && g_hash_table_size (self->running) < MOST_RUNNING
          && !g_hash_table_contains (self->running, number))
        start_job (self, job);
      if (g_atomic_int_get (&job->state) == JOB_FINISHED)
        write_job (self, job);
      if (g_atomic_int_get (&job->state) == JOB_OVER)
        {
          g_hash_table_remove (self->running, number);
          g_queue_delete_link (&self->jobs, link);
          self->n_in_rounds -= job->petition == NULL;
          free_job (job);
        }
    }
  show_progress (self, self->options->scan_progress);
}

gboolean
gb_scan_queue_is_busy (GbScanQueue *self)
{
  return self->jobs.length > 0;
}

void
gb_scan_queue_skip (GbScanQueue *self, gboolean all)
{
  for (const GList *link = self->jobs.head; link != NULL; link = link->next)
    if (all || is_long (link->data))
      g_cancellable_cancel (((Job *) link->data)->cancellable);
}
