/* gb-etl-merge.c: a merge of buffers that opens each when its time comes.
 *
 * Nothing is assumed about which buffers follow each other, so circular logs and files that hold
 * several sessions need no special case.  Going backwards inverts the bits of every position.
 * A second thread reads the next batch of buffers while this one's records are used.
 */
#include "import/etl/file/gb-etl-merge.h"

#include "base/containers/gb-heap.h"

#define OPEN_LIMIT_MB 768
#define BATCH_SIZE (1 << 20)
#define LEAD 6 /* how many records ahead memory is fetched */

typedef struct
{
  gint64 time;
  gint64 place; /* of its buffer in the files */
} Position;

typedef struct
{
  Position position; /* of its next record */
  GbEtlBuffer buffer;
  gsize n_left;
} Stream;

/* It belongs to the reading thread from its request until it comes back. */
typedef struct
{
  guint first;        /* the extent of its first stream */
  GPtrArray *streams; /* going out, spent ones to reuse; those used since it came back are NULL */
  GError *error;
} Batch;

struct GbEtlMerge
{
  GbEtlRecording *recording;
  gboolean backwards;
  gboolean has_image_ids;
  GArray *extents; /* in the order that they are needed */
  guint n_opened;
  Position due;    /* of the first extent not yet opened */
  GPtrArray *heap; /* open Streams, the next one first */
  gsize n_bytes;
  GPtrArray *spent;

  GThreadPool *reader;
  GAsyncQueue *batches;
  Batch *batch;
};

static inline gboolean
precedes (Position a, Position b)
{
  return a.time < b.time || (a.time == b.time && a.place < b.place);
}

static Position
extent_position (const GbEtlMerge *self, const GbEtlExtent *extent)
{
  gint64 place = (gint64) extent->file << 55 | (gint64) extent->offset;

  return self->backwards ? (Position){ ~extent->last, ~place } : (Position){ extent->first, place };
}

static int
compare_extents (gconstpointer a, gconstpointer b, gpointer self)
{
  Position x = extent_position (self, a), y = extent_position (self, b);

  return precedes (y, x) - precedes (x, y);
}

static gsize
stream_size (const Stream *self)
{
  return sizeof *self + self->buffer.capacity + self->buffer.max_records * sizeof (GbEtlRecord);
}

static void
stream_free (gpointer data)
{
  if (data != NULL)
    gb_etl_buffer_clear (&((Stream *) data)->buffer);
  g_free (data);
}

static inline const GbEtlRecord *
peek (const GbEtlMerge *self, const Stream *stream)
{
  return &stream->buffer.records[self->backwards ? stream->n_left - 1
                                                 : stream->buffer.n_records - stream->n_left];
}

static inline void
update_position (const GbEtlMerge *self, Stream *stream)
{
  stream->position.time = self->backwards ? ~peek (self, stream)->time : peek (self, stream)->time;
}

static inline gboolean
is_due_before (const gpointer *a, const gpointer *b)
{
  return precedes (((const Stream *) *a)->position, ((const Stream *) *b)->position);
}

GB_DEFINE_HEAP (streams, gpointer, is_due_before)

static void
update_due (GbEtlMerge *self)
{
  if (self->n_opened < self->extents->len)
    self->due = extent_position (self, &g_array_index (self->extents, GbEtlExtent, self->n_opened));
}

static void
batch_free (gpointer data)
{
  Batch *self = data;

  g_ptr_array_unref (self->streams);
  g_clear_error (&self->error);
  g_free (self);
}

static void
drop_unwanted (const GbEtlMerge *self, GbEtlBuffer *buffer)
{
  const GbEtlRecord *end = buffer->records + buffer->n_records;
  GbEtlRecord *kept = buffer->records;

  if (self->backwards && !self->has_image_ids)
    return;
  for (const GbEtlRecord *record = kept; record < end; record++)
    if (gb_etl_record_is_event (record) || record->hook == GB_ETL_IMAGE_PDB
        || (self->backwards && record->hook < GB_ETL_IMAGE_ID))
      *kept++ = *record;
  buffer->n_records = kept - buffer->records;
}

static void
read_batch (gpointer data, gpointer user_data)
{
  GbEtlMerge *self = user_data;
  Batch *batch = data;
  guint n = 0;

  for (gsize size = 0; size < BATCH_SIZE && batch->first + n < self->extents->len; n++)
    {
      const GbEtlExtent *extent = &g_array_index (self->extents, GbEtlExtent, batch->first + n);
      Stream *stream;

      if (n == batch->streams->len)
        g_ptr_array_add (batch->streams, g_new0 (Stream, 1));
      stream = batch->streams->pdata[n];
      if (!gb_etl_recording_read (self->recording, extent, &stream->buffer, &batch->error))
        break;
      drop_unwanted (self, &stream->buffer);
      size += stream_size (stream);
    }
  g_ptr_array_set_size (batch->streams, (int) n);
  g_async_queue_push (self->batches, batch);
}

static void
request_batch (GbEtlMerge *self, guint first)
{
  Batch batch = { first, self->spent };

  self->spent = g_ptr_array_new_with_free_func (stream_free);
  if (self->reader != NULL)
    g_thread_pool_push (self->reader, g_memdup2 (&batch, sizeof batch), NULL);
  else
    read_batch (g_memdup2 (&batch, sizeof batch), self);
}

static gboolean
open_next (GbEtlMerge *self, GError **error)
{
  Stream *stream;

  if (self->batch == NULL || self->n_opened == self->batch->first + self->batch->streams->len)
    {
      g_clear_pointer (&self->batch, batch_free);
      self->batch = g_async_queue_pop (self->batches);
      if (self->batch->error != NULL)
        {
          g_propagate_error (error, g_steal_pointer (&self->batch->error));
          return FALSE;
        }
      request_batch (self, self->n_opened + self->batch->streams->len);
    }
  stream = g_steal_pointer (&self->batch->streams->pdata[self->n_opened++ - self->batch->first]);
  stream->position = self->due;
  update_due (self);
  if ((stream->n_left = stream->buffer.n_records) == 0)
    {
      g_ptr_array_add (self->spent, stream);
      return TRUE;
    }
  update_position (self, stream);
  g_ptr_array_add (self->heap, stream);
  streams_sift_up (self->heap->pdata, self->heap->len - 1);
  return (self->n_bytes += stream_size (stream)) <= (gsize) OPEN_LIMIT_MB << 20
         || gb_fail (error, GB_ERROR_LIMIT,
                     _ ("More than %d MB of the trace's buffers cover the same moment"),
                     OPEN_LIMIT_MB);
}

const GbEtlRecord *
gb_etl_merge_next (GbEtlMerge *self, GError **error)
{
  GPtrArray *heap = self->heap;
  const GbEtlRecord *record;
  Stream *stream;

  while (self->n_opened < self->extents->len
         && (heap->len == 0 || precedes (self->due, ((Stream *) heap->pdata[0])->position)))
    if (!open_next (self, error))
      return NULL;
  if (heap->len == 0)
    return NULL;

  stream = heap->pdata[0];
  record = peek (self, stream);
  /* Another processor wrote these bytes, and the streams take turns too quickly for it to guess. */
  if (stream->n_left > 2 * LEAD)
    {
      gssize step = self->backwards ? -LEAD : LEAD;

      __builtin_prefetch (record + 2 * step);
      __builtin_prefetch (record[step].header + record[step].payload);
    }
  if (--stream->n_left > 0)
    update_position (self, stream);
  else
    {
      /* The record stays valid: no batch is requested before the next call. */
      g_ptr_array_add (self->spent, g_ptr_array_steal_index_fast (heap, 0));
      self->n_bytes -= stream_size (stream);
    }
  if (heap->len > 1)
    streams_sift_down (heap->pdata, heap->len, 0);
  return record;
}

double
gb_etl_merge_get_fraction (GbEtlMerge *self)
{
  return (double) self->n_opened / MAX (self->extents->len, 1);
}

GbEtlMerge *
gb_etl_merge_new (GbEtlRecording *recording, gboolean backwards)
{
  GbEtlMerge *self = g_new0 (GbEtlMerge, 1);

  self->recording = recording;
  self->backwards = backwards;
  self->has_image_ids =
      gb_etl_survey_has (gb_etl_recording_get_survey (recording), GB_ETL_IMAGE_ID);
  self->extents = gb_etl_recording_get_extents (recording);
  self->heap = g_ptr_array_new_with_free_func (stream_free);
  g_array_sort_with_data (self->extents, compare_extents, self);
  update_due (self);
  self->spent = g_ptr_array_new_with_free_func (stream_free);
  self->batches = g_async_queue_new_full (batch_free);
  if (self->extents->len >= GB_ETL_MANY_BUFFERS)
    self->reader = g_thread_pool_new (read_batch, self, 1, TRUE, NULL);
  request_batch (self, 0);
  return self;
}

void
gb_etl_merge_free (GbEtlMerge *self)
{
  if (self->reader != NULL)
    g_thread_pool_free (self->reader, FALSE, TRUE);
  g_async_queue_unref (self->batches);
  g_clear_pointer (&self->batch, batch_free);
  g_ptr_array_unref (self->spent);
  g_ptr_array_unref (self->heap);
  g_free (self);
}
