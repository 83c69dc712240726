/* gb-effort.c: how far the queries that are running have come, all taken together. */
#include "base/gb-effort.h"

#define SHORTEST_BREAK (100 * G_TIME_SPAN_MILLISECOND)

static GMutex lock;
static guint n_running;
static guint n_begun; /* since the last rest */
static double shares_done;
static gint64 busy_since;
static gint64 idle_since;
static void (*rest_func) (void);

GbEffort
gb_effort_begin (guint64 total)
{
  g_mutex_lock (&lock);
  if (n_running++ == 0)
    {
      gint64 now = g_get_monotonic_time ();

      shares_done = n_begun = 0;
      if (now - idle_since >= SHORTEST_BREAK)
        busy_since = now;
    }
  n_begun++;
  g_mutex_unlock (&lock);
  return (GbEffort){ MAX (total, 1) };
}

void
gb_effort_reach (GbEffort *self, guint64 done)
{
  done = CLAMP (done, self->done, self->total);
  g_mutex_lock (&lock);
  shares_done += (double) (done - self->done) / (double) self->total;
  g_mutex_unlock (&lock);
  self->done = done;
}

void
gb_effort_end (GbEffort *self)
{
  void (*func) (void);

  gb_effort_reach (self, self->total);
  g_mutex_lock (&lock);
  func = --n_running == 0 ? rest_func : NULL;
  idle_since = g_get_monotonic_time ();
  g_mutex_unlock (&lock);
  if (func != NULL)
    func ();
}

double
gb_effort_get_fraction (gint64 delay)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  return n_running > 0 && g_get_monotonic_time () - busy_since >= delay
             ? MIN (shares_done / n_begun, 1)
             : -1;
}

void
gb_effort_set_rest_func (void (*func) (void))
{
  g_mutex_lock (&lock);
  rest_func = func;
  g_mutex_unlock (&lock);
}
