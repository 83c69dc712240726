/* gb-parallel.c: a worker for which there is no thread runs on the caller's. */
#include "base/gb-parallel.h"

typedef struct
{
  GbWorkFunc func;
  gpointer user_data;
  guint index;
  GThread *thread;
  GError *error;
} Worker;

static gpointer
run_worker (gpointer data)
{
  Worker *worker = data;

  worker->func (worker->index, worker->user_data, &worker->error);
  return NULL;
}

guint
gb_count_workers (guint n_tasks)
{
  return CLAMP (MIN (n_tasks / 2, g_get_num_processors ()), 1, GB_MAX_WORKERS);
}

gboolean
gb_run_workers (guint n_workers, GbWorkFunc func, gpointer user_data, GError **error)
{
  Worker workers[GB_MAX_WORKERS];
  gboolean done = TRUE;

  for (guint i = 0; i < n_workers; i++)
    {
      workers[i] = (Worker){ func, user_data, i };
      if (i > 0)
        workers[i].thread = g_thread_try_new ("gb-scan", run_worker, &workers[i], NULL);
    }
  for (guint i = 0; i < n_workers; i++)
    {
      if (workers[i].thread != NULL)
        g_thread_join (workers[i].thread);
      else
        run_worker (&workers[i]);
      if (workers[i].error != NULL)
        {
          g_propagate_error (done ? error : NULL, workers[i].error);
          done = FALSE;
        }
    }
  return done;
}
