/* gb-drain.c: the launcher's side of the buffers.
 *
 * The program can overwrite anything that it shares with us, so no shared number is used as an
 * index or a length unchecked.
 */
#include "record/gb-drain.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FEWEST_FREE 16
#define POLLING_INTERVAL 500000 /* nanoseconds */
#define BIT(index) (G_GUINT64_CONSTANT (1) << (index))

struct GbDrain
{
  GbSharedFile *shared;
  GbCaptureFile *file;
  GbControl *control;
  gboolean use_tsc;
  guint64 n_packed_events;
  guint64 unanswered[GB_MAX_EXTENTS]; /* a bit for each buffer */
};

/* The kernel keeps time by the counter only if it is steady, and the same on every core. */
static gboolean
can_use_tsc (void)
{
#ifdef __x86_64__
  g_autofree char *name = NULL;

  return g_file_get_contents ("/sys/devices/system/clocksource/clocksource0/current_clocksource",
                              &name, NULL, NULL)
         && g_str_equal (name, "tsc\n");
#else
  return FALSE;
#endif
}

static guint64
get_stamp (GbDrain *self)
{
#ifdef __x86_64__
  if (self->use_tsc)
    return gb_tsc_stamp ();
#endif
  return gb_capture_now ();
}

GbDrain *
gb_drain_new (GbSharedFile *shared, guint32 flags)
{
  GbDrain *self = g_new0 (GbDrain, 1);
  pthread_mutexattr_t attributes;

  self->shared = shared;
  self->file = gb_shared_file_get_capture (shared);
  self->control = gb_shared_file_get_control (shared);
  self->use_tsc = (flags & GB_CAPTURE_TSC) && can_use_tsc ();
  self->control->header.flags = self->use_tsc ? flags : flags & ~GB_CAPTURE_TSC;
  pthread_mutexattr_init (&attributes);
  pthread_mutexattr_setpshared (&attributes, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust (&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init (&self->control->launcher, &attributes);
  pthread_mutexattr_destroy (&attributes);
  gb_drain_log_clock (self);
  return self;
}

void
gb_drain_free (GbDrain *self)
{
  g_free (self);
}

static void
wake (guint32 *word)
{
  gb_add (word, 1);
  syscall (SYS_futex, word, FUTEX_WAKE, G_MAXINT);
}

void
gb_drain_ring (GbDrain *self)
{
  wake (&self->control->bell);
}

void
gb_drain_set_gate (GbDrain *self, guint32 process, gboolean is_shut)
{
  if (is_shut)
    gb_store (&self->control->gated, process);
  else if (gb_swap_if (&self->control->gated, process, 0))
    syscall (SYS_futex, &self->control->gated, FUTEX_WAKE, G_MAXINT);
}

void
gb_drain_sleep (GbDrain *self, guint32 bell, guint64 nanoseconds)
{
  guint64 length =
      gb_load (&self->control->is_polled) ? MIN (nanoseconds, POLLING_INTERVAL) : nanoseconds;
  struct timespec timeout = { length / 1000000000, length % 1000000000 };

  syscall (SYS_futex, &self->control->bell, FUTEX_WAIT, bell, &timeout);
  gb_store (&self->control->recent_stamp, get_stamp (self));
}

void
gb_drain_log_clock (GbDrain *self)
{
  GbClockReading reading = { 0 };
  guint64 narrowest = G_MAXUINT64;

  /* Keep the reading that was interrupted least. */
  for (int i = 0; i < 4 && self->use_tsc; i++)
    {
      guint64 before = get_stamp (self);
      guint64 time = gb_capture_now ();
      guint64 width = get_stamp (self) - before;

      if (width < narrowest)
        reading = (GbClockReading){ before + width / 2, time };
      narrowest = MIN (narrowest, width);
    }
  if (self->use_tsc)
    gb_capture_file_add_clock (self->file, &reading);
  gb_store (&self->control->recent_stamp, get_stamp (self));
}

static gboolean
pack (GbDrain *self, GbBufferHeader *buffer)
{
  guint16 length = gb_load (&buffer->length);
  GbBufferHeader header = *buffer;

  header.length = MIN (length, GB_BUFFER_SIZE - sizeof header);
  return header.length == 0
         || gb_capture_file_add_buffer (self->file, &header, (const guint8 *) (buffer + 1));
}

/* The copy is written before the buffer is emptied, so a kill leaves one or both. */
static gboolean
empty_buffer (GbDrain *self, GbExtentHead *extent, guint index)
{
  GbBufferHeader *buffer = gb_extent_get_buffer (extent, index);

  if (!pack (self, buffer))
    return FALSE;
  self->n_packed_events += buffer->count & ~GB_COUNT_WRITING;
  buffer->length = buffer->count = 0;
  __atomic_fetch_and (&extent->asking, ~BIT (index), __ATOMIC_SEQ_CST);
  gb_store (&extent->states[index], 0);
  return TRUE;
}

/* Empties the full buffers, and all those of process @gone.  Returns how many are free. */
static guint
sweep (GbDrain *self, guint32 gone)
{
  GbExtentHead *extent;
  guint n_free = 0;

  for (guint number = 0; (extent = gb_shared_file_get_extent (self->shared, number)); number++)
    for (guint i = 1; i < GB_EXTENT_BUFFERS; i++)
      {
        guint32 state = gb_load (&extent->states[i]);

        n_free += state == 0
                  || (((state & GB_BUFFER_FULL) || state >> 1 == gone)
                      && !(gb_load (&self->unanswered[number]) & BIT (i))
                      && empty_buffer (self, extent, i));
      }
  return n_free;
}

void
gb_drain_serve (GbDrain *self, gboolean is_crowded)
{
  int failure =
      sweep (self, 0) < FEWEST_FREE || is_crowded ? gb_shared_file_add_extent (self->shared) : 0;

  if (failure != 0 || (failure = gb_capture_file_get_failure (self->file)) != 0)
    gb_control_end (self->control, GB_CAPTURE_WRITE_FAILED, failure, gb_capture_now ());
  wake (&self->control->freed);
}

void
gb_drain_reclaim (GbDrain *self, guint32 process)
{
  sweep (self, process);
}

GbPetition *
gb_drain_take_petition (GbDrain *self)
{
  GbExtentHead *extent;

  for (guint number = 0; (extent = gb_shared_file_get_extent (self->shared, number)); number++)
    {
      guint64 asking = gb_load (&extent->asking) & ~BIT (0);
      guint index;

      if (asking == 0)
        continue;
      index = __builtin_ctzll (asking);
      __atomic_fetch_and (&extent->asking, ~BIT (index), __ATOMIC_SEQ_CST);
      __atomic_fetch_or (&self->unanswered[number], BIT (index), __ATOMIC_SEQ_CST);
      return (GbPetition *) gb_extent_get_buffer (extent, index);
    }
  return NULL;
}

void
gb_drain_answer (GbDrain *self, GbPetition *petition)
{
  GbExtentHead *extent;

  wake (&petition->answered);
  for (guint number = 0; (extent = gb_shared_file_get_extent (self->shared, number)); number++)
    if ((guintptr) petition - (guintptr) extent < GB_EXTENT_SIZE)
      __atomic_fetch_and (&self->unanswered[number],
                          ~BIT (((guintptr) petition - (guintptr) extent) / GB_BUFFER_SIZE),
                          __ATOMIC_SEQ_CST);
}

void
gb_drain_finish (GbDrain *self)
{
  GbExtentHead *extent;

  gb_drain_log_clock (self);
  gb_capture_file_flush (self->file, NULL);
  gb_drain_serve (self, FALSE);
  gb_control_end (self->control, GB_CAPTURE_COMPLETE, 0, gb_capture_now ());
  for (guint number = 0; !gb_shared_file_is_capture (self->shared)
                         && (extent = gb_shared_file_get_extent (self->shared, number));
       number++)
    for (guint i = 1; i < GB_EXTENT_BUFFERS; i++)
      if (gb_load (&extent->states[i]) != 0 && !pack (self, gb_extent_get_buffer (extent, i)))
        {
          self->control->header.ending = GB_CAPTURE_WRITE_FAILED;
          self->control->header.error_number = gb_capture_file_get_failure (self->file);
        }
  self->control->header.final_size = gb_capture_file_get_size (self->file);
  gb_shared_file_save_header (self->shared);
}

guint64
gb_drain_count_events (GbDrain *self)
{
  guint64 count = self->n_packed_events;
  GbExtentHead *extent;

  for (guint number = 0; (extent = gb_shared_file_get_extent (self->shared, number)); number++)
    for (guint i = 1; i < GB_EXTENT_BUFFERS; i++)
      if (gb_load (&extent->states[i]) != 0)
        count += gb_load (&gb_extent_get_buffer (extent, i)->count) & ~GB_COUNT_WRITING;
  return count;
}
