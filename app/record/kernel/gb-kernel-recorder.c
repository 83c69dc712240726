/* gb-kernel-recorder.c: the thread that empties the rings, and the queue that it fills.
 *
 * While the thread runs, the rings and the decoder are its alone.
 */
#include "record/kernel/gb-kernel-recorder.h"

#include "base/gb-cursor.h"
#include "record/kernel/gb-perf-rings.h"
#include "record/snapshot/gb-pack.h"

#include <sys/resource.h>
#include <unistd.h>

#define NICENESS (-10)
#define PERIOD_US 2000

/* An event is stamped before it is written, so the newest wait for those of the other CPUs. */
#define LAG_US 2000

/* Past this the rings are left to overflow, which the kernel counts. */
#define QUEUE_LIMIT (256 << 20)

struct GbKernelRecorder
{
  gboolean whole_system;
  char *own_library;
  GbTracefs *tracefs;
  GbPerfDecoder *decoder;
  GbPerfRings *rings;
  GThread *thread;
  int stopping;

  GMutex lock;
  GByteArray *queue; /* u64 time, u32 length, bytes */
};

static void
enqueue (guint64 time, const guint8 *bytes, gsize length, gpointer user_data)
{
  GbKernelRecorder *self = user_data;

  g_mutex_lock (&self->lock);
  gb_pack_u64 (self->queue, time);
  gb_pack_u32 (self->queue, length);
  g_byte_array_append (self->queue, bytes, length);
  g_mutex_unlock (&self->lock);
}

GbKernelRecorder *
gb_kernel_recorder_new (gboolean whole_system, const char *own_library, GbBinaries *binaries,
                        GError **error)
{
  g_autoptr (GbKernelRecorder) self = g_new0 (GbKernelRecorder, 1);

  g_mutex_init (&self->lock);
  self->whole_system = whole_system;
  self->own_library = g_strdup (own_library);
  self->queue = g_byte_array_new ();
  if ((self->tracefs = gb_tracefs_new (NULL, error)) == NULL
      || !gb_perf_rings_check (self->tracefs, error))
    return NULL;

  self->decoder = gb_perf_decoder_new (&(GbPerfDecoderOptions){ .tracefs = self->tracefs,
                                                                .proc = "/proc",
                                                                .own_library = self->own_library,
                                                                .own_pid = getpid (),
                                                                .whole_system = whole_system,
                                                                .sink = enqueue,
                                                                .user_data = self,
                                                                .binaries = binaries });
  return g_steal_pointer (&self);
}

static void
stop_thread (GbKernelRecorder *self)
{
  g_atomic_int_set (&self->stopping, TRUE);
  if (self->thread != NULL)
    g_thread_join (g_steal_pointer (&self->thread));
}

void
gb_kernel_recorder_free (GbKernelRecorder *self)
{
  stop_thread (self);
  g_clear_pointer (&self->rings, gb_perf_rings_free);
  g_clear_pointer (&self->decoder, gb_perf_decoder_free);
  g_clear_pointer (&self->tracefs, gb_tracefs_free);
  g_byte_array_unref (self->queue);
  g_mutex_clear (&self->lock);
  g_free (self->own_library);
  g_free (self);
}

static gpointer
run_thread (gpointer data)
{
  GbKernelRecorder *self = data;

  /* The program never waits for this thread, so it must get ahead where it is allowed to. */
  setpriority (PRIO_PROCESS, gettid (), NICENESS);
  while (!g_atomic_int_get (&self->stopping))
    {
      gboolean has_room;

      g_usleep (PERIOD_US);
      g_mutex_lock (&self->lock);
      has_room = self->queue->len < QUEUE_LIMIT;
      g_mutex_unlock (&self->lock);
      if (has_room)
        gb_perf_rings_read (self->rings, (g_get_monotonic_time () - LAG_US) * 1000, self->decoder);
    }
  return NULL;
}

gboolean
gb_kernel_recorder_attach (GbKernelRecorder *self, guint32 pid, GError **error)
{
  self->rings = gb_perf_rings_new (self->tracefs, self->whole_system ? -1 : (int) pid, error);
  return self->rings != NULL
         && (self->thread = g_thread_try_new ("kernel events", run_thread, self, error)) != NULL;
}

void
gb_kernel_recorder_drain (GbKernelRecorder *self, GbKernelSink sink, gpointer user_data)
{
  g_autoptr (GByteArray) queue = NULL;
  GbCursor cursor;

  g_mutex_lock (&self->lock);
  queue = self->queue;
  self->queue = g_byte_array_new ();
  g_mutex_unlock (&self->lock);

  for (cursor = gb_cursor_make (queue->data, queue->len); gb_cursor_left (&cursor) > 0;)
    {
      guint64 time = gb_cursor_u64 (&cursor);
      guint32 length = gb_cursor_u32 (&cursor);

      sink (time, gb_cursor_take (&cursor, length), length, user_data);
    }
}

void
gb_kernel_recorder_finish (GbKernelRecorder *self, GbKernelSink sink, gpointer user_data)
{
  guint64 n_hits;

  stop_thread (self);
  n_hits = gb_perf_rings_stop (self->rings);
  gb_perf_rings_read (self->rings, G_MAXUINT64, self->decoder);
  gb_perf_decoder_finish (self->decoder, n_hits);
  gb_kernel_recorder_drain (self, sink, user_data);
}
