/* gb-capture-merge.c: reads all the records of a capture in the order of their stamps.
 *
 * Each stream, and each chunk of side records, is a source that is in order already.  A heap merges
 * them, and a source is unpacked only while its time has come.  When thousands of streams are open,
 * each keeps only a window of its buffer, which is then unpacked once for each window.
 *
 * A capture that is followed is merged in rounds.  Between them a stream is parked with its place,
 * and has no window.  Ties go by the order of the sources, so that rounds do not change the result.
 */
#include "import/capture/gb-capture-merge.h"

#include "base/containers/gb-heap.h"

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
  GbPiece *piece; /* that it shows, or NULL */
  guint32 beyond; /* where in that it ends */
} Window;

typedef struct
{
  GbPiece *piece; /* the next to load */
  GbPiece *end;
  Window *window;
} Source;

typedef struct
{
  guint64 stamp; /* of the source's next record, or earlier */
  Source *source;
} Turn;

typedef struct
{
  GbCaptureStream *stream;
  guint32 sequence; /* of the buffer that it has come to */
  guint32 offset;
} Parked;

struct GbCaptureMerge
{
  GbCaptureIndex *index;
  GbCaptureNotes notes;
  GbCaptureStacks *stacks;
  GbCaptureSide *side;
  GHashTable *parked; /* by the stream's number */
  gsize held;
  guint8 *scratch; /* for one buffer */

  /* During a round. */
  const GbCaptureRound *round;
  Source *sources;
  Turn *turns; /* a binary heap */
  guint n_turns;
  guint n_open;
  guint64 last_stamp; /* that counts */
  guint64 progress;
  gsize unchecked;
};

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

static Parked *
find_parked (GbCaptureMerge *self, const GbPiece *piece)
{
  return g_hash_table_lookup (self->parked, GUINT_TO_POINTER (piece->buffer.stream));
}

guint32
gb_capture_merge_count_read (GbCaptureMerge *self, const GbBufferHeader *buffer)
{
  const Parked *parked = g_hash_table_lookup (self->parked, GUINT_TO_POINTER (buffer->stream));
  const GbCaptureProcess *process;

  if (parked != NULL)
    return buffer->sequence == parked->sequence  ? parked->offset
           : buffer->sequence < parked->sequence ? GB_BUFFER_SIZE
                                                 : 0;
  process = gb_capture_processes_find (self->notes.processes, buffer->process);
  return process != NULL && process->id != 0 && process->maps == NULL ? GB_BUFFER_SIZE : 0;
}

/* Passes over what earlier rounds have read, and stops at a buffer that is not yet whole. */
static void
trim_source (GbCaptureMerge *self, Source *source)
{
  for (GbPiece *piece = source->piece; piece < source->end; piece++)
    {
      if (piece->kind != GB_PIECE_SIDE)
        piece->skip = gb_capture_merge_count_read (self, &piece->buffer);
      if (piece->skip >= piece->length)
        source->piece = piece + 1;
      if (piece->is_open)
        source->end = piece + 1;
    }
}

static guint64
get_first_stamp (GbCaptureMerge *self, const GbPiece *piece)
{
  const Parked *parked = piece->skip > 0 ? find_parked (self, piece) : NULL;

  if (piece->kind == GB_PIECE_SIDE)
    return gb_capture_index_get_stamp (self->index, piece->buffer.stamp);
  return parked != NULL ? gb_capture_stream_get_stamp (parked->stream) : piece->buffer.stamp;
}

static void
list_sources (GbCaptureMerge *self)
{
  GbPiece *piece = (GbPiece *) self->index->pieces->data;
  guint n = self->index->pieces->len;

  self->sources = g_new (Source, n);
  self->turns = g_new (Turn, n);
  self->n_turns = 0;
  for (guint first = 0, end; first < n; first = end)
    {
      Source *source = &self->sources[self->n_turns];
      const GbBufferHeader *buffer = &piece[first].buffer;
      gboolean side = piece[first].kind == GB_PIECE_SIDE;

      for (end = first + 1; !side && end < n && piece[end].buffer.stream == buffer->stream;)
        end++;
      *source = (Source){ piece + first, piece + end };
      trim_source (self, source);
      if (source->piece == source->end)
        continue;
      self->turns[self->n_turns++] = (Turn){ get_first_stamp (self, source->piece), source };
      if (!side)
        gb_capture_processes_expect_stream (self->notes.processes, buffer->process, buffer->pid);
    }
  for (guint at = self->n_turns / 2; at-- > 0;)
    turns_sift_down (self->turns, self->n_turns, at);
}

static void
open_source (GbCaptureMerge *self, Source *source)
{
  Parked *parked = find_parked (self, source->piece);

  source->window = g_new0 (Window, 1);
  source->window->loaded = source->piece->skip;
  if (parked != NULL)
    source->window->stream = g_steal_pointer (&parked->stream);
  else if (source->piece->kind != GB_PIECE_SIDE)
    source->window->stream =
        gb_capture_stream_new (&self->notes, self->stacks, &source->piece->buffer, &self->held);
  self->n_open++;
}

static void
park (GbCaptureMerge *self, Window *window)
{
  GbPiece *piece = window->piece;

  piece->skip = window->beyond - (window->end - window->at);
  if (window->stream != NULL)
    g_hash_table_insert (self->parked, GUINT_TO_POINTER (piece->buffer.stream),
                         g_memdup2 (&(Parked){ g_steal_pointer (&window->stream),
                                               piece->buffer.sequence, piece->skip },
                                    sizeof (Parked)));
}

static void
close_source (GbCaptureMerge *self, Source *source)
{
  g_autofree Window *window = g_steal_pointer (&source->window);

  if (window == NULL)
    return;
  if (self->index->is_followed)
    park (self, window);
  g_clear_pointer (&window->stream, gb_capture_stream_free);
  g_free (window->data);
  self->held -= window->room;
  self->n_open--;
}

static void
resize_window (GbCaptureMerge *self, Window *window, gsize length, gsize most)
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
pass_piece (GbCaptureMerge *self, Source *source)
{
  self->progress += source->piece->stored;
  source->window->loaded = 0;
  source->piece->skip = source->piece->length;
  source->piece++;
}

static void
abandon_piece (GbCaptureMerge *self, Source *source)
{
  Window *window = source->window;

  self->index->n_damaged++;
  window->at = window->end;
  window->beyond = window->piece->length;
  if (window->loaded > 0)
    pass_piece (self, source);
  if (window->stream != NULL)
    gb_capture_stream_forget_stacks (window->stream);
}

/* FALSE if the piece is damaged. */
static gboolean
fill_window (GbCaptureMerge *self, Window *window, const GbPiece *piece)
{
  gsize most = MAX (WINDOWS_BUDGET / self->n_open, SMALLEST_WINDOW);
  gsize length = piece->length;

  if (window->stream == NULL || length <= most)
    {
      resize_window (self, window, length, most);
      window->at += window->loaded;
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
check_now_and_then (GbCaptureMerge *self, gsize n_loaded, GError **error)
{
  if ((self->unchecked += n_loaded + CHECK_INTERVAL / 256) < CHECK_INTERVAL)
    return TRUE;
  self->unchecked = 0;
  return self->round->go_on (self->round->data, self->progress, error);
}

static gboolean
load (GbCaptureMerge *self, Source *source, GError **error)
{
  GbPiece *piece = source->piece;
  Window *window;
  gboolean is_sound;

  if (source->window == NULL)
    open_source (self, source);
  window = source->window;
  if (window->stream != NULL && window->loaded == 0)
    self->index->n_missing += !gb_capture_stream_begin_buffer (window->stream, &piece->buffer);
  is_sound = fill_window (self, window, piece);
  window->piece = piece;
  window->beyond = window->loaded;
  if (!is_sound)
    abandon_piece (self, source);
  else if (window->loaded == piece->length)
    pass_piece (self, source);

  return check_now_and_then (self, window->end - window->at, error);
}

/* The first turn's source has no more to give. */
static void
retire_source (GbCaptureMerge *self)
{
  close_source (self, self->turns[0].source);
  self->turns[0] = self->turns[--self->n_turns];
}

/* The first turn's window has been read as far as it can be. */
static void
end_window (GbCaptureMerge *self)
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
  if (window->stream != NULL && !self->index->is_followed)
    gb_capture_stream_finish (window->stream);
  retire_source (self);
}

/* The last stamp at which the first turn still comes before the one @at. */
static inline guint64
get_lead (const GbCaptureMerge *self, guint at)
{
  const Turn *turns = self->turns;

  return at < self->n_turns ? turns[at].stamp - (turns[at].source < turns[0].source) : GB_NO_STAMP;
}

static gboolean
merge (GbCaptureMerge *self, GError **error)
{
  const guint64 most_held = MEMORY_ALLOWANCE + MEMORY_PER_BYTE * self->index->size;
  const guint64 until = self->round->until;

  for (Turn *turns = self->turns; self->n_turns > 0 && turns[0].stamp <= until;
       turns_sift_down (turns, self->n_turns, 0))
    {
      Source *source = turns[0].source;
      Window *window = source->window;
      guint64 limit = MIN (get_lead (self, 1), get_lead (self, 2));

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
      limit = MIN (limit, until);
      turns[0].stamp = window->stream != NULL
                           ? gb_capture_stream_read (window->stream, &window->at, window->end,
                                                     MIN (limit, self->last_stamp))
                           : gb_capture_side_read (self->side, &window->at, window->end, limit);
      if (G_UNLIKELY (turns[0].stamp == GB_NO_STAMP))
        end_window (self);
    }
  return TRUE;
}

static gboolean
has_ended (gpointer number, gpointer parked, gpointer unused)
{
  return gb_capture_stream_has_ended (((Parked *) parked)->stream);
}

gboolean
gb_capture_merge_run (GbCaptureMerge *self, const GbCaptureRound *round, GError **error)
{
  GbCaptureIndex *index = self->index;
  guint64 reached = round->until;
  gboolean done;

  self->round = round;
  self->progress = 0;
  self->last_stamp = GB_NO_STAMP - 1;
  if (index->header.stop_time != 0)
    self->last_stamp =
        MIN (gb_capture_index_get_stamp (index, index->header.stop_time), self->last_stamp);
  gb_capture_index_order (index);
  list_sources (self);
  done = merge (self, error);
  gb_capture_timeline_move (self->notes.timeline, 0);

  for (guint i = 0; i < self->n_turns; i++)
    {
      reached = MIN (reached, self->turns[i].stamp);
      close_source (self, self->turns[i].source);
    }
  g_free (self->sources);
  g_free (self->turns);
  g_hash_table_foreach_remove (self->parked, has_ended, NULL);
  gb_capture_index_forget (index, reached);
  return done;
}

static void
free_parked (gpointer data)
{
  g_autofree Parked *parked = data;

  g_clear_pointer (&parked->stream, gb_capture_stream_free);
}

void
gb_capture_merge_pass_state (GbCaptureMerge *self, GbState *state)
{
  g_autoptr (GList) numbers = g_hash_table_get_keys (self->parked);
  guint n = gb_state_pass_length (state, g_hash_table_size (self->parked));

  for (const GList *item = numbers; n > 0 && !state->rest.failed; n--, item = g_list_next (item))
    {
      guint32 number = gb_state_pass (state, item ? GPOINTER_TO_UINT (item->data) : 0, G_MAXUINT32);
      Parked *parked = item ? g_hash_table_lookup (self->parked, item->data) : g_new0 (Parked, 1);

      if (item == NULL)
        {
          parked->stream = gb_capture_stream_new (&self->notes, self->stacks, NULL, &self->held);
          g_hash_table_insert (self->parked, GUINT_TO_POINTER (number), parked);
        }
      gb_state_require (state, number != 0);
      GB_STATE_NUMBER (state, parked->sequence);
      GB_STATE_NUMBER (state, parked->offset);
      gb_capture_stream_pass_state (parked->stream, state);
    }
}

GbCaptureMerge *
gb_capture_merge_new (GbCaptureIndex *index, const GbCaptureNotes *notes, GbCaptureStacks *stacks,
                      GbCaptureSide *side)
{
  GbCaptureMerge *self = g_new (GbCaptureMerge, 1);

  *self = (GbCaptureMerge){ index, *notes, stacks, side };
  self->parked = g_hash_table_new_full (NULL, NULL, NULL, free_parked);
  self->scratch = g_malloc0 (GB_BUFFER_SIZE + GB_RECORD_ROOM);
  return self;
}

void
gb_capture_merge_free (GbCaptureMerge *self)
{
  g_hash_table_unref (self->parked);
  g_free (self->scratch);
  g_free (self);
}
