/* gb-capture-merge.c: reads all the records of a capture in the order of their stamps.
 *
 * Each stream, and each chunk of side records, is a source that is in order already.  A heap merges
 * them, and a source is unpacked only while its time has come.  When thousands of streams are open,
 * each keeps only a window of its buffer, which is then unpacked once for each window.
 */
#include "import/capture/gb-capture-merge.h"

#include "base/containers/gb-heap.h"
#include "import/gb-importer.h"

#define WINDOWS_BUDGET (128 << 20) /* shared among the open sources */
#define SMALLEST_WINDOW 2048
#define CHECK_INTERVAL 65536 /* bytes */

/* A recording takes far more room in its file for each thread than reading it takes in memory. */
#define MEMORY_ALLOWANCE (768 << 20)
#define MEMORY_PER_BYTE 16

/* A source whose time has come. */
typedef struct
{
  const guint8 *at;
  const guint8 *end;
  GbCaptureStream *stream; /* NULL for side records */
  guint8 *data;
  guint32 room;
  guint32 loaded; /* of the source's next piece, by earlier windows */
} Window;

typedef struct
{
  const GbPiece *piece; /* the next to load */
  const GbPiece *end;
  Window *window;
} Source;

typedef struct
{
  guint64 stamp; /* of the source's next record, or earlier */
  Source *source;
} Turn;

typedef struct
{
  GbCaptureIndex *index;
  GbInput *input;
  const GbCaptureNotes *notes;
  GbCaptureStacks *stacks;
  GbCaptureSide *side;

  Source *sources;
  Turn *turns; /* a binary heap */
  guint n_turns;
  guint n_open;
  gsize held;
  guint64 last_stamp; /* that counts */
  guint64 progress;
  gsize unchecked;
  guint8 *scratch; /* for one buffer */
} Merge;

static inline gboolean
is_before (const Turn *a, const Turn *b)
{
  return a->stamp < b->stamp || (a->stamp == b->stamp && a->source < b->source);
}

GB_DEFINE_HEAP (turns, Turn, is_before)

static inline gboolean
is_side (const Source *source)
{
  return source->window != NULL ? source->window->stream == NULL
                                : source->piece->kind == GB_PIECE_SIDE;
}

static void
list_sources (Merge *self)
{
  const GbPiece *piece = (const GbPiece *) self->index->pieces->data;
  guint n = self->index->pieces->len;

  self->sources = g_new (Source, n);
  self->turns = g_new (Turn, n);
  for (guint first = 0, end; first < n; first = end)
    {
      Source *source = &self->sources[self->n_turns];
      const GbBufferHeader *buffer = &piece[first].buffer;
      gboolean side = piece[first].kind == GB_PIECE_SIDE;

      for (end = first + 1; !side && end < n && piece[end].buffer.stream == buffer->stream;)
        end++;
      *source = (Source){ piece + first, piece + end };
      self->turns[self->n_turns++] =
          (Turn){ side ? gb_capture_index_get_stamp (self->index, buffer->stamp) : buffer->stamp,
                  source };
      if (!side)
        gb_capture_processes_expect_stream (self->notes->processes, buffer->process, buffer->pid);
    }
  for (guint at = self->n_turns / 2; at-- > 0;)
    turns_sift_down (self->turns, self->n_turns, at);
}

static void
open_source (Merge *self, Source *source)
{
  source->window = g_new0 (Window, 1);
  if (source->piece->kind != GB_PIECE_SIDE)
    source->window->stream =
        gb_capture_stream_new (self->notes, self->stacks, &source->piece->buffer, &self->held);
  self->n_open++;
}

static void
close_source (Merge *self, Source *source)
{
  g_autofree Window *window = g_steal_pointer (&source->window);

  if (window == NULL)
    return;
  g_clear_pointer (&window->stream, gb_capture_stream_free);
  g_free (window->data);
  self->held -= window->room;
  self->n_open--;
}

static void
resize_window (Merge *self, Window *window, gsize length, gsize most)
{
  gsize room = length + GB_RECORD_ROOM;

  if (window->data == NULL || room > window->room || window->room > 2 * MAX (room, most))
    {
      g_free (window->data);
      window->data = g_malloc (room);
      self->held = self->held - window->room + room;
      window->room = room;
    }
  memset (window->data + length, 0, GB_RECORD_ROOM);
  window->at = window->data;
  window->end = window->data + length;
}

static void
pass_piece (Merge *self, Source *source)
{
  self->progress += source->piece->stored;
  source->window->loaded = 0;
  source->piece++;
}

static void
abandon_piece (Merge *self, Source *source)
{
  Window *window = source->window;

  self->index->n_damaged++;
  window->at = window->end;
  if (window->loaded > 0)
    pass_piece (self, source);
  if (window->stream != NULL)
    gb_capture_stream_forget_stacks (window->stream);
}

/* FALSE if the piece is damaged. */
static gboolean
fill_window (Merge *self, Window *window, const GbPiece *piece)
{
  gsize most = MAX (WINDOWS_BUDGET / self->n_open, SMALLEST_WINDOW);
  gsize length = piece->length;

  if (window->stream == NULL || (window->loaded == 0 && length <= most))
    {
      resize_window (self, window, length, most);
      window->loaded = length;
      return gb_capture_index_load (self->index, piece, window->data);
    }
  if (!gb_capture_index_load (self->index, piece, self->scratch))
    {
      window->loaded = length;
      return FALSE;
    }
  length =
      gb_capture_stream_measure (self->scratch + window->loaded, length - window->loaded, most);
  resize_window (self, window, length, most);
  memcpy (window->data, self->scratch + window->loaded, length);
  window->loaded += length;
  return TRUE;
}

/* Checking makes system calls, which would be most of the cost of a tiny piece. */
static gboolean
check_now_and_then (Merge *self, gsize n_loaded, GError **error)
{
  if ((self->unchecked += n_loaded + CHECK_INTERVAL / 256) < CHECK_INTERVAL)
    return TRUE;
  self->unchecked = 0;
  gb_progress_set (gb_input_get_progress (self->input), self->progress, self->index->total);
  return !g_cancellable_set_error_if_cancelled (gb_input_get_cancellable (self->input), error)
         && gb_import_check (self->input, self->notes->timeline->writer, 0, error);
}

static gboolean
load (Merge *self, Source *source, GError **error)
{
  const GbPiece *piece = source->piece;
  Window *window;

  if (source->window == NULL)
    open_source (self, source);
  window = source->window;
  if (window->stream != NULL && window->loaded == 0)
    self->index->n_missing += !gb_capture_stream_begin_buffer (window->stream, &piece->buffer);
  if (!fill_window (self, window, piece))
    abandon_piece (self, source);
  else if (window->loaded == piece->length)
    pass_piece (self, source);

  return check_now_and_then (self, window->end - window->at, error);
}

/* The first turn's source has no more to give. */
static void
retire_source (Merge *self)
{
  close_source (self, self->turns[0].source);
  self->turns[0] = self->turns[--self->n_turns];
}

/* The first turn's window has been read as far as it can be. */
static void
end_window (Merge *self)
{
  Source *source = self->turns[0].source;
  Window *window = source->window;

  if (window->at < window->end)
    abandon_piece (self, source);
  if (source->piece < source->end)
    {
      self->turns[0].stamp = window->loaded > 0 ? gb_capture_stream_get_stamp (window->stream)
                                                : source->piece->buffer.stamp;
      return;
    }
  if (window->stream != NULL)
    gb_capture_stream_finish (window->stream);
  retire_source (self);
}

static gboolean
merge (Merge *self, GError **error)
{
  const guint64 most_held = MEMORY_ALLOWANCE + MEMORY_PER_BYTE * self->index->size;

  for (Turn *turns = self->turns; self->n_turns > 0; turns_sift_down (turns, self->n_turns, 0))
    {
      Source *source = turns[0].source;
      Window *window = source->window;
      guint64 limit = MIN (self->n_turns > 1 ? turns[1].stamp : GB_NO_STAMP,
                           self->n_turns > 2 ? turns[2].stamp : GB_NO_STAMP);

      if (G_UNLIKELY (self->held > most_held))
        return gb_fail (error, GB_ERROR_LIMIT,
                        _ ("The capture has more threads at one time than a file of its size can"));
      if (G_UNLIKELY (turns[0].stamp > self->last_stamp && !is_side (source)))
        {
          retire_source (self);
          continue;
        }
      if (G_UNLIKELY (window == NULL || window->at == window->end) && !load (self, source, error))
        return FALSE;
      window = source->window;
      turns[0].stamp = window->stream != NULL
                           ? gb_capture_stream_read (window->stream, &window->at, window->end,
                                                     MIN (limit, self->last_stamp))
                           : gb_capture_side_read (self->side, &window->at, window->end, limit);
      if (G_UNLIKELY (turns[0].stamp == GB_NO_STAMP))
        end_window (self);
    }
  return TRUE;
}

gboolean
gb_capture_merge (GbCaptureIndex *index, GbInput *input, const GbCaptureNotes *notes,
                  GbCaptureStacks *stacks, GbCaptureSide *side, GError **error)
{
  Merge self = { index, input, notes, stacks, side, .last_stamp = GB_NO_STAMP - 1 };
  gboolean done;

  if (index->header.stop_time != 0)
    self.last_stamp =
        MIN (gb_capture_index_get_stamp (index, index->header.stop_time), self.last_stamp);
  self.scratch = g_malloc0 (GB_BUFFER_SIZE + GB_RECORD_ROOM);
  list_sources (&self);
  done = merge (&self, error);
  gb_capture_timeline_move (notes->timeline, 0);

  for (guint i = 0; i < self.n_turns; i++)
    close_source (&self, self.turns[i].source);
  g_free (self.sources);
  g_free (self.turns);
  g_free (self.scratch);
  return done;
}
