/* gb-capture-watch.c: looks at buffers that their threads and the launcher may change at any time.
 *
 * A buffer is packed before it is freed.  So the extents are always looked at first and the file
 * after them, and whatever had been published is found in one or the other.
 */
#include "import/capture/live/gb-capture-watch.h"

#define PATIENCE (400 * G_TIME_SPAN_MILLISECOND)
#define EAGER_LOOKS 3
#define MOST_NEWCOMERS 65536 /* at once; the program can overwrite what it shares with us */

typedef enum
{
  BETWEEN_BUFFERS,
  IDLE,
  WRITING,
  HOLDING,
} Activity;

typedef struct
{
  guint32 process;
  Activity activity;
  guint64 place;   /* of the end of what it has published */
  guint64 awaited; /* where it was as the wait began, or 0 once it owes nothing */
  guint64 passed;  /* where it was last passed over */
} Stream;

/* Streams and processes get their numbers before their first stamp. */
typedef struct
{
  guint32 last;
  GHashTable *unseen;
} Numbers;

struct GbCaptureWatch
{
  const GbCaptureTap *tap;
  GbCaptureIndex *index;
  GbCaptureMerge *merge;
  GHashTable *streams; /* Stream, by number */
  Numbers stream_numbers;
  Numbers process_numbers;

  GMutex lock;
  GHashTable *stopped;
};

GbCaptureWatch *
gb_capture_watch_new (const GbCaptureTap *tap, GbCaptureIndex *index, GbCaptureMerge *merge)
{
  GbCaptureWatch *self = g_new (GbCaptureWatch, 1);

  *self = (GbCaptureWatch){ tap, index, merge, g_hash_table_new_full (NULL, NULL, NULL, g_free) };
  self->stream_numbers.unseen = g_hash_table_new (NULL, NULL);
  self->process_numbers.unseen = g_hash_table_new (NULL, NULL);
  self->stopped = g_hash_table_new (NULL, NULL);
  g_mutex_init (&self->lock);
  return self;
}

void
gb_capture_watch_free (GbCaptureWatch *self)
{
  g_hash_table_unref (self->streams);
  g_hash_table_unref (self->stream_numbers.unseen);
  g_hash_table_unref (self->process_numbers.unseen);
  g_hash_table_unref (self->stopped);
  g_mutex_clear (&self->lock);
  g_free (self);
}

void
gb_capture_watch_set_stopped (GbCaptureWatch *self, guint32 process, gboolean is_stopped)
{
  g_mutex_lock (&self->lock);
  if (is_stopped)
    g_hash_table_add (self->stopped, GUINT_TO_POINTER (process));
  else
    g_hash_table_remove (self->stopped, GUINT_TO_POINTER (process));
  g_mutex_unlock (&self->lock);
}

static gboolean
is_stopped (GbCaptureWatch *self, guint32 process)
{
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&self->lock);

  return g_hash_table_contains (self->stopped, GUINT_TO_POINTER (process));
}

/* ---- Newcomers */

static void
expect_numbers (Numbers *self, guint32 last)
{
  if (last - self->last <= MOST_NEWCOMERS)
    while (self->last != last)
      g_hash_table_add (self->unseen, GUINT_TO_POINTER (++self->last));
}

static void
see_number (Numbers *self, guint32 number)
{
  expect_numbers (self, number);
  g_hash_table_remove (self->unseen, GUINT_TO_POINTER (number));
}

static gboolean
is_at_most (gpointer number, gpointer value, gpointer last)
{
  return GPOINTER_TO_UINT (number) <= GPOINTER_TO_UINT (last);
}

/* One that has not shown itself in time died first, or is from a fork that failed. */
static gboolean
awaits_number (Numbers *self, guint32 last, gboolean is_late)
{
  if (is_late)
    g_hash_table_foreach_remove (self->unseen, is_at_most, GUINT_TO_POINTER (last));
  return g_hash_table_find (self->unseen, is_at_most, GUINT_TO_POINTER (last)) != NULL;
}

/* ---- Looking */

static void
see_buffer (GbCaptureWatch *self, const GbBufferHeader *buffer, Activity activity)
{
  Stream *stream = g_hash_table_lookup (self->streams, GUINT_TO_POINTER (buffer->stream));
  guint64 place = ((guint64) buffer->sequence << 16 | buffer->length) + 1;

  if (stream == NULL)
    {
      stream = g_new0 (Stream, 1);
      stream->process = buffer->process;
      g_hash_table_insert (self->streams, GUINT_TO_POINTER (buffer->stream), stream);
    }
  if (activity != BETWEEN_BUFFERS)
    stream->activity = activity;
  if (buffer->length == 0)
    return;
  stream->place = MAX (stream->place, place);
  see_number (&self->stream_numbers, buffer->stream);
  see_number (&self->process_numbers, buffer->process);
}

static gboolean
is_same_buffer (const GbBufferHeader *shared, const GbBufferHeader *copy)
{
  __atomic_thread_fence (__ATOMIC_ACQUIRE);
  return gb_load (&shared->length) >= copy->length && gb_load (&shared->stream) == copy->stream
         && gb_load (&shared->sequence) == copy->sequence;
}

/* FALSE unless it is in use by a stream.  The count is read before the length, since a thread
 * writes them the other way round. */
static gboolean
read_header (const GbBufferHeader *shared, GbBufferHeader *copy)
{
  guint32 stream = gb_load (&shared->stream), sequence = gb_load (&shared->sequence);
  guint16 count = gb_load (&shared->count), length = gb_load (&shared->length);

  *copy = *(const volatile GbBufferHeader *) shared;
  copy->stream = stream;
  copy->sequence = sequence;
  copy->count = count;
  copy->length = MIN (length, GB_BUFFER_SIZE - sizeof *copy);
  return (count != 0 || length != 0) && is_same_buffer (shared, copy);
}

static void
look_at_buffer (GbCaptureWatch *self, const GbBufferHeader *shared, const guint32 *state)
{
  GbBufferHeader header;
  guint32 after;

  if (!read_header (shared, &header))
    return;
  after = gb_load (state);
  see_buffer (self, &header,
              after != header.process << 1 || !is_same_buffer (shared, &header) ? BETWEEN_BUFFERS
              : !(header.count & GB_COUNT_WRITING)                              ? IDLE
              : header.is_holding                                               ? HOLDING
                                                                                : WRITING);
}

static void
copy_buffer (GbCaptureWatch *self, const GbBufferHeader *shared, const guint32 *state)
{
  gboolean is_open = !(gb_load (state) & GB_BUFFER_FULL);
  g_autofree guint8 *records = NULL;
  GbBufferHeader header;

  if (!read_header (shared, &header)
      || gb_capture_merge_count_read (self->merge, &header) >= header.length)
    return;
  records = g_memdup2 (shared + 1, header.length);
  if (is_same_buffer (shared, &header))
    gb_capture_index_add_copy (self->index, &header, g_steal_pointer (&records), is_open);
}

typedef void (*BufferFunc) (GbCaptureWatch *self, const GbBufferHeader *shared,
                            const guint32 *state);

static void
look (GbCaptureWatch *self, BufferFunc func)
{
  GArray *pieces = self->index->pieces;
  GbExtentHead *extent;
  guint first_new;

  for (guint number = 0; (extent = self->tap->get_extent (self->tap->data, number)); number++)
    for (guint i = 1; i < GB_EXTENT_BUFFERS; i++)
      if (gb_load (&extent->states[i]) != 0)
        func (self, gb_extent_get_buffer (extent, i), &extent->states[i]);
  first_new = pieces->len;
  gb_capture_index_catch_up (self->index);
  for (guint i = first_new; i < pieces->len; i++)
    if (g_array_index (pieces, GbPiece, i).kind == GB_PIECE_PACKED)
      see_buffer (self, &g_array_index (pieces, GbPiece, i).buffer, BETWEEN_BUFFERS);
}

void
gb_capture_watch_collect (GbCaptureWatch *self)
{
  look (self, copy_buffer);
}

/* ---- Waiting */

/* A process stays a member until its last buffers are packed. */
static GHashTable *
list_members (GbCaptureWatch *self)
{
  GHashTable *members = g_hash_table_new (NULL, NULL);
  GbExtentHead *extent;

  for (guint number = 0; (extent = self->tap->get_extent (self->tap->data, number)); number++)
    for (guint i = 0; i < GB_EXTENT_MEMBERS; i++)
      if (gb_load (&extent->members[i].process) != 0)
        g_hash_table_add (members, GUINT_TO_POINTER (gb_load (&extent->members[i].process)));
  return members;
}

typedef struct
{
  GbCaptureWatch *watch;
  gboolean is_first;
  gboolean is_late;
  GHashTable *members; /* or NULL until it is needed */
  gboolean must_wait;
  gboolean is_held_up;
} Verdict;

/* Returns TRUE if the stream's process has gone. */
static gboolean
judge_stream (gpointer number, gpointer value, gpointer data)
{
  Verdict *verdict = data;
  Stream *stream = value;
  Activity activity = stream->activity;

  stream->activity = BETWEEN_BUFFERS;
  if (activity == BETWEEN_BUFFERS)
    {
      verdict->members = verdict->members ?: list_members (verdict->watch);
      if (!g_hash_table_contains (verdict->members, GUINT_TO_POINTER (stream->process)))
        return TRUE;
    }
  if (verdict->is_first)
    stream->awaited = stream->place + 1;
  if (activity == IDLE || stream->place + 1 != stream->awaited
      || (activity != HOLDING && stream->awaited == stream->passed))
    stream->awaited = 0;
  else if (!verdict->is_late && !is_stopped (verdict->watch, stream->process))
    verdict->must_wait = TRUE;
  else if (activity == HOLDING)
    verdict->is_held_up = TRUE;
  else
    stream->passed = stream->awaited;
  return FALSE;
}

gboolean
gb_capture_watch_wait (GbCaptureWatch *self)
{
  gint64 deadline = g_get_monotonic_time () + PATIENCE;
  guint32 n_streams = gb_load (&self->tap->control->n_streams);
  guint32 n_processes = gb_load (&self->tap->control->n_processes);

  expect_numbers (&self->stream_numbers, n_streams);
  expect_numbers (&self->process_numbers, n_processes);
  for (guint n_looks = 0;; n_looks++)
    {
      Verdict verdict = { self, n_looks == 0, g_get_monotonic_time () > deadline };

      look (self, look_at_buffer);
      g_hash_table_foreach_remove (self->streams, judge_stream, &verdict);
      g_clear_pointer (&verdict.members, g_hash_table_unref);
      verdict.must_wait |= awaits_number (&self->stream_numbers, n_streams, verdict.is_late);
      verdict.must_wait |= awaits_number (&self->process_numbers, n_processes, verdict.is_late);
      if (verdict.is_held_up || gb_load (&self->tap->control->header.ending) != GB_CAPTURE_OPEN)
        return FALSE;
      if (!verdict.must_wait)
        return TRUE;
      if (n_looks >= EAGER_LOOKS)
        g_usleep (MIN (n_looks * n_looks * 4, 5000));
    }
}
