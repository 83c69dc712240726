/* gb-capture-importer.c: reads Goldbar's own raw captures.
 *
 * Each stream, and each chunk of side records, is a source that is in order already.  A heap merges
 * them by stamp, and a source is unpacked only while its time has come.  Times are rounded down to
 * the microsecond, which makes the store much smaller; the order of events is kept exactly.
 */
#include "base/containers/gb-heap.h"
#include "import/capture/gb-capture-private.h"
#include "import/gb-importer.h"

#define MEMORY_LIMIT (768 << 20) /* for ten thousand threads at once */
#define SIDE_READER_LIMIT 8
#define NO_STAMP G_MAXUINT64
#define LINE_BITS 20

typedef struct
{
  const GbPiece *piece; /* the next to load */
  const GbPiece *end;
  GbCaptureStream *stream; /* NULL until it is first needed */
  gboolean is_side;
} Source;

typedef struct
{
  guint64 stamp; /* of the source's next record, or earlier */
  Source *source;
} Turn;

typedef struct
{
  GbCaptureContext *context;
  GbCaptureIndex *index;
  GbInput *input;
  Source *sources;
  guint n_sources;
  Turn *turns; /* a binary heap */
  guint n_turns;
  guint64 last_stamp; /* that counts */
  /* For a stretch of stamps, time is a line. */
  guint64 line_stamp;
  guint64 line_time;
  guint64 line_rise;

  /* Heap calls that the writer has not had yet.  Hand them over before anything else. */
  GbHeapCall calls[512];
  guint n_calls;
  guint64 loaded;
  guint64 n_lost_buffers;
  gpointer side_readers[SIDE_READER_LIMIT];
} Import;

static const char *const event_names[GB_OP_STACK] = {
  [GB_OP_MALLOC] = "malloc",
  [GB_OP_CALLOC] = "calloc",
  [GB_OP_REALLOC] = "realloc",
  [GB_OP_MEMALIGN] = "memalign",
  [GB_OP_POSIX_MEMALIGN] = "posix_memalign",
  [GB_OP_ALIGNED_ALLOC] = "aligned_alloc",
  [GB_OP_VALLOC] = "valloc",
  [GB_OP_PVALLOC] = "pvalloc",
  [GB_OP_NEW] = "new",
  [GB_OP_NEW_ARRAY] = "new[]",
  [GB_OP_FREE] = "free",
  [GB_OP_DELETE] = "delete",
  [GB_OP_DELETE_ARRAY] = "delete[]",
  [GB_OP_REALLOC_TO_ZERO] = "realloc",
};

/* ---- Time */

static inline gint64
advance (Import *self, guint64 time)
{
  guint64 start = self->index->header.start_time;
  gint64 since = time > start && start != 0 ? MIN (time - start, G_MAXINT64 / 2) / 1000 * 1000 : 0;

  return self->context->time = MAX (self->context->time, since);
}

static G_GNUC_NO_INLINE void
start_line (Import *self, guint64 stamp)
{
  self->line_stamp = stamp;
  self->line_time = gb_capture_index_get_time (self->index, stamp);
  self->line_rise =
      gb_capture_index_get_time (self->index, stamp + (1 << LINE_BITS)) - self->line_time;
}

static inline guint64
get_time (Import *self, guint64 stamp)
{
  if (G_UNLIKELY ((stamp - self->line_stamp) >> LINE_BITS != 0))
    start_line (self, stamp);
  return self->line_time + ((stamp - self->line_stamp) * self->line_rise >> LINE_BITS);
}

static void
hand_over_calls (Import *self)
{
  gb_writer_heap_calls (self->context->writer, self->calls, self->n_calls);
  self->n_calls = 0;
}

/* Brings the writer up to @time, ready for any call. */
static void
set_time (Import *self, guint64 time)
{
  hand_over_calls (self);
  gb_writer_set_time (self->context->writer, advance (self, time));
}

/* ---- The program's records */

static G_GNUC_NO_INLINE void
make_key (GbCaptureContext *context, const GbCaptureStream *stream, GbStackUse *use, guint op)
{
  if (context->traits[op] == 0 && event_names[op] != NULL)
    context->traits[op] = gb_writer_traits (
        context->writer,
        &(GbTraits){ .event = gb_writer_string (context->writer, event_names[op]) });
  use->use = stream->thread << 4 | op;
  use->key = gb_capture_context_key (
      context, &(GbKey){ stream->process->id, stream->thread, use->stack, context->traits[op] },
      use->use);
}

static inline void
read_heap_record (Import *self, GbCaptureStream *stream, const GbRecord *record)
{
  GbCaptureContext *context = self->context;
  guint op = record->op >= GB_OP_FREE && context->paused ? GB_OP_RELEASE : record->op;
  GbStackUse *use = record->stack != 0 && record->stack < stream->n_stacks
                        ? &stream->stacks[record->stack]
                        : &stream->stackless[op];

  if (G_UNLIKELY (use->use != (stream->thread << 4 | op)))
    make_key (context, stream, use, op);
  self->calls[self->n_calls++] = (GbHeapCall){ advance (self, get_time (self, stream->stamp)),
                                               stream->address,
                                               record->size,
                                               use->key,
                                               stream->process->id,
                                               op >= GB_OP_FREE };
  if (self->n_calls == G_N_ELEMENTS (self->calls))
    hand_over_calls (self);
}

/* Stack definitions build on each other, so none can be trusted across a gap. */
static void
forget_stacks (GbCaptureStream *stream)
{
  stream->depth = 0;
  if (stream->n_stacks > 0)
    memset (stream->stacks, 0, stream->n_stacks * sizeof *stream->stacks);
}

static void
abandon_piece (Import *self, GbCaptureStream *stream)
{
  self->index->n_damaged++;
  stream->at = stream->end;
  forget_stacks (stream);
}

/* Returns the end of the record, or NULL. */
static G_GNUC_NO_INLINE const guint8 *
read_long_record (Import *self, GbCaptureStream *stream, GbRecord record, const guint8 *at)
{
  GbCursor rest = gb_cursor_make (at, stream->end - at);
  gsize length = gb_cursor_u16 (&rest);
  GbCursor payload = gb_cursor_make (gb_cursor_take (&rest, length), length);

  if (record.op != GB_OP_STACK)
    set_time (self, get_time (self, stream->stamp));
  return !rest.failed && gb_capture_read_note (self->context, stream, &record, &payload)
             ? at + rest.offset
             : NULL;
}

/* Reads up to stamp @limit.  Returns the next record's stamp, or NO_STAMP at the piece's end. */
static guint64
read_records (Import *self, GbCaptureStream *stream, guint64 limit)
{
  while (stream->at < stream->end)
    {
      GbRecord record;
      const guint8 *next = gb_record_get (stream->at, &record);
      guint64 stamp = stream->stamp + record.stamp_step;

      if (G_UNLIKELY (next > stream->end || record.op == 0 || stamp < stream->stamp
                      || stamp == NO_STAMP))
        break;
      if (stamp > limit)
        return stamp;
      stream->stamp = stamp;
      stream->address += gb_unzigzag (record.address_step);
      if (G_LIKELY (record.op < GB_OP_STACK))
        read_heap_record (self, stream, &record);
      else if ((next = read_long_record (self, stream, record, next)) == NULL)
        break;
      stream->at = next;
    }
  if (stream->at < stream->end)
    abandon_piece (self, stream);
  return NO_STAMP;
}

/* ---- Side records */

static void
set_paused (GbCaptureContext *context, gboolean paused)
{
  if (context->paused == paused)
    return;
  context->paused = paused;
  if (context->time > 0)
    gb_capture_context_mark (context, 0, 0, paused ? "Recording paused" : "Recording resumed");
  for (guint i = 0; i < context->processes->len && !paused; i++)
    if (g_hash_table_contains (context->running, context->processes->pdata[i]))
      gb_capture_claim_waiting (context, context->processes->pdata[i]);
}

static gboolean
read_process_news (GbCaptureContext *context, guint32 kind, GbCursor *data)
{
  guint64 number = gb_cursor_u64 (data);
  guint64 value = gb_cursor_u64 (data);
  GbCaptureProcess *process = g_hash_table_lookup (context->by_number, GUINT_TO_POINTER (number));
  GbWriter *writer = context->writer;

  if (process == NULL || data->failed)
    return !data->failed;
  if (kind == GB_SIDE_EXIT)
    {
      process->leaving = TRUE;
      gb_capture_context_settle (context, process);
    }
  else if (process->id != 0 && !process->ended && !context->paused)
    {
      GbTraits traits = { .kind = gb_writer_string (writer, GB_COUNTER_RESIDENT) };

      gb_writer_counter (
          writer, gb_writer_key (writer, process->id, 0, 0, gb_writer_traits (writer, &traits)),
          value);
    }
  return TRUE;
}

static gboolean
pass_to_reader (Import *self, guint32 kind, const GbCursor *data)
{
  for (guint i = 0; i < SIDE_READER_LIMIT && gb_side_readers[i] != NULL; i++)
    if (kind - gb_side_readers[i]->first_kind < 256)
      {
        if (self->side_readers[i] == NULL)
          self->side_readers[i] = gb_side_readers[i]->begin (self->context, self->context->writer);
        return gb_side_readers[i]->read (self->side_readers[i], kind, data->data, data->size);
      }
  gb_writer_warn (self->context->writer, 1,
                  _ ("Records of a kind that this Goldbar does not know were skipped"));
  return TRUE;
}

static gboolean
read_side_text (GbWriter *writer, guint32 kind, GbCursor *data)
{
  const char *name = kind == GB_SIDE_PROPERTY ? gb_cursor_string (data) : NULL;
  g_autofree char *text =
      g_strndup ((const char *) data->data + data->offset, gb_cursor_left (data));

  if (kind == GB_SIDE_WARNING)
    gb_writer_relay_warning (writer, text);
  else if (name != NULL && name[0] != '\0')
    gb_writer_set_property (writer, name, text);
  return !data->failed;
}

static gboolean
read_side_record (Import *self, guint64 time, guint32 kind, GbCursor *data)
{
  const GbCaptureHeader *header = &self->index->header;

  if (kind == GB_SIDE_WARNING || kind == GB_SIDE_PROPERTY)
    return read_side_text (self->context->writer, kind, data);
  if (kind == GB_SIDE_GAP)
    return gb_capture_gaps_read_side (self->context->gaps, data);
  if (header->stop_time != 0 && time > header->stop_time)
    return TRUE;
  set_time (self, time);
  if (kind == GB_SIDE_EXIT || kind == GB_SIDE_RESIDENT_SIZE)
    return read_process_news (self->context, kind, data);
  if (kind == GB_SIDE_PAUSE || kind == GB_SIDE_RESUME)
    set_paused (self->context, kind == GB_SIDE_PAUSE);
  else if (time == 0 || (!self->context->paused && time >= header->start_time))
    return pass_to_reader (self, kind, data);
  return TRUE;
}

static guint64
read_side_records (Import *self, GbCaptureStream *stream, guint64 limit)
{
  while (stream->at < stream->end)
    {
      GbCursor rest = gb_cursor_make (stream->at, stream->end - stream->at);
      guint64 time = gb_cursor_u64 (&rest);
      guint32 kind = gb_cursor_u32 (&rest);
      guint32 length = gb_cursor_u32 (&rest);
      GbCursor data = gb_cursor_make (gb_cursor_take (&rest, length), length);
      guint64 stamp = MIN (gb_capture_index_get_stamp (self->index, time), NO_STAMP - 1);

      if (rest.failed)
        {
          abandon_piece (self, stream);
          break;
        }
      if (stamp > limit)
        return stamp;
      stream->at += rest.offset;
      self->index->n_damaged += !read_side_record (self, time, kind, &data);
    }
  return NO_STAMP;
}

/* ---- Merging */

static void
close_source (Import *self, Source *source)
{
  GbCaptureStream *stream = g_steal_pointer (&source->stream);

  if (stream == NULL)
    return;
  self->context->held -= sizeof *stream + stream->room + stream->n_stacks * sizeof (GbStackUse);
  g_free (stream->stacks);
  g_free (stream->frames);
  g_free (stream->nodes);
  g_free (stream->data);
  g_free (stream);
}

static void
continue_stream (Import *self, GbCaptureStream *stream, const GbPiece *piece, gboolean is_first)
{
  GbCaptureContext *context = self->context;
  guint32 expected = is_first ? 0 : piece[-1].buffer.sequence + 1;

  if (is_first)
    {
      set_time (self, get_time (self, piece->buffer.stamp));
      stream->process = gb_capture_context_expect (context, piece->buffer.process, 0);
      gb_capture_context_start (context, stream->process);
    }
  if (piece->buffer.sequence != expected)
    {
      self->n_lost_buffers++;
      forget_stacks (stream);
      stream->thread = gb_capture_context_thread (context, stream->process->id, piece->buffer.tid);
    }
  stream->stamp = piece->buffer.stamp;
  stream->address = 0;
}

static gboolean
load_piece (Import *self, Source *source, GError **error)
{
  const GbPiece *piece = source->piece++;
  gboolean is_first = source->stream == NULL;
  GbCaptureStream *stream = is_first ? g_new0 (GbCaptureStream, 1) : source->stream;

  source->stream = stream;
  self->context->held += is_first ? sizeof *stream : 0;
  if (stream->data == NULL || piece->length + GB_RECORD_ROOM > stream->room)
    {
      self->context->held += piece->length + GB_RECORD_ROOM - stream->room;
      stream->room = piece->length + GB_RECORD_ROOM;
      stream->data = g_realloc (stream->data, stream->room);
    }
  memset (stream->data + piece->length, 0, GB_RECORD_ROOM);
  stream->at = stream->data;
  stream->end = stream->data + piece->length;
  if (!source->is_side)
    continue_stream (self, stream, piece, is_first);
  if (!gb_capture_index_load (self->index, piece, stream->data))
    abandon_piece (self, stream);

  self->loaded += piece->stored;
  gb_progress_set (gb_input_get_progress (self->input), self->loaded, self->index->total);
  return !g_cancellable_set_error_if_cancelled (gb_input_get_cancellable (self->input), error)
         && gb_import_check (self->input, self->context->writer, 0, error);
}

static inline gboolean
is_before (const Turn *a, const Turn *b)
{
  return a->stamp < b->stamp || (a->stamp == b->stamp && a->source < b->source);
}

GB_DEFINE_HEAP (turns, Turn, is_before)

static void
list_sources (Import *self)
{
  const GbPiece *piece = (const GbPiece *) self->index->pieces->data;
  guint n = self->index->pieces->len;

  self->sources = g_new (Source, n);
  self->turns = g_new (Turn, n);
  for (guint first = 0, end; first < n; first = end)
    {
      Source *source = &self->sources[self->n_sources++];
      const GbBufferHeader *buffer = &piece[first].buffer;
      gboolean is_side = piece[first].kind == GB_PIECE_SIDE;

      for (end = first + 1; !is_side && end < n && piece[end].buffer.stream == buffer->stream;)
        end++;
      *source = (Source){ piece + first, piece + end, NULL, is_side };
      self->turns[self->n_turns++] =
          (Turn){ is_side ? gb_capture_index_get_stamp (self->index, buffer->stamp) : buffer->stamp,
                  source };
      if (!is_side)
        gb_capture_context_expect (self->context, buffer->process, buffer->pid)->n_streams++;
    }
  for (guint at = self->n_turns / 2; at-- > 0;)
    turns_sift_down (self->turns, self->n_turns, at);
}

/* The first turn's source has no more to give: all has been read, if @is_whole. */
static void
retire_source (Import *self, gboolean is_whole)
{
  Source *source = self->turns[0].source;

  if (is_whole && !source->is_side)
    {
      set_time (self, 0);
      source->stream->process->n_streams--;
      gb_capture_context_settle (self->context, source->stream->process);
    }
  close_source (self, source);
  self->turns[0] = self->turns[--self->n_turns];
}

static gboolean
merge (Import *self, GError **error)
{
  for (Turn *turns = self->turns; self->n_turns > 0; turns_sift_down (turns, self->n_turns, 0))
    {
      Source *source = turns[0].source;
      guint64 limit = MIN (self->n_turns > 1 ? turns[1].stamp : NO_STAMP,
                           self->n_turns > 2 ? turns[2].stamp : NO_STAMP);

      if (G_UNLIKELY (self->context->held > MEMORY_LIMIT))
        return gb_fail (error, GB_ERROR_LIMIT,
                        _ ("The capture has more threads at one time than Goldbar can read"));
      if (G_UNLIKELY (!source->is_side && turns[0].stamp > self->last_stamp))
        {
          retire_source (self, FALSE);
          continue;
        }
      if (G_UNLIKELY (source->stream == NULL || source->stream->at == source->stream->end)
          && !load_piece (self, source, error))
        return FALSE;
      turns[0].stamp = source->is_side
                           ? read_side_records (self, source->stream, limit)
                           : read_records (self, source->stream, MIN (limit, self->last_stamp));
      if (G_LIKELY (turns[0].stamp != NO_STAMP))
        continue;
      if (source->piece < source->end)
        turns[0].stamp = source->piece->buffer.stamp;
      else
        retire_source (self, TRUE);
    }
  return TRUE;
}

/* ---- What the user should know */

static void
explain_ending (const GbCaptureHeader *header, GbWriter *writer)
{
  if (header->ending == GB_CAPTURE_WRITE_FAILED)
    gb_writer_warn (writer, 0,
                    _ ("The recording ended early, because the capture could not be written: %s"),
                    g_strerror (MIN (header->error_number, 4096)));
  else if (header->ending != GB_CAPTURE_COMPLETE)
    gb_writer_warn (writer, 0,
                    _ ("The recording was not finished, so the program may have run on after it"));
  if (header->start_time == 0)
    gb_writer_warn (writer, 0, _ ("Recording was paused from start to end"));
  if (header->lost_events > 0)
    gb_writer_warn (writer, header->lost_events,
                    _ ("Calls could not be logged, so totals may be wrong"));
  if (header->flags & GB_CAPTURE_CHECK_STACKS)
    {
      g_autofree char *checked = g_strdup_printf ("%" G_GUINT64_FORMAT, header->checked_stacks);

      gb_writer_set_property (writer, "checked_stacks", checked);
    }
  if (header->differing_stacks > 0)
    gb_writer_warn (writer, header->differing_stacks, _ ("Stacks differ from libunwind's"));
}

static void
explain (Import *self)
{
  GbCaptureContext *context = self->context;
  GbWriter *writer = context->writer;

  explain_ending (&self->index->header, writer);
  if (self->index->cut)
    gb_writer_warn (writer, 0, _ ("The capture is cut short, so totals may be wrong"));
  if (self->index->n_damaged > 0)
    gb_writer_warn (writer, self->index->n_damaged,
                    _ ("Damaged parts of the capture were skipped, so totals may be wrong"));
  if (self->n_lost_buffers > 0)
    gb_writer_warn (
        writer, self->n_lost_buffers,
        _ ("Threads have gaps in their records, and some stacks are missing after them"));
  if (context->cut_location != 0 && self->index->header.version < 2)
    gb_writer_warn (writer, 0,
                    _ ("Stacks deeper than %d frames were cut, and lack their outer part"), 256);
  else if (context->cut_location != 0)
    gb_writer_warn (writer, 0,
                    _ ("Some stacks are too deep to keep whole, and have frames left out"));
  gb_capture_gaps_finish (context->gaps);
}

static gboolean
probe (const guint8 *head, gsize length)
{
  return length >= strlen (GB_CAPTURE_MAGIC)
         && memcmp (head, GB_CAPTURE_MAGIC, strlen (GB_CAPTURE_MAGIC)) == 0;
}

static gboolean
read_capture (GbInput *input, GbWriter *writer, GError **error)
{
  g_autoptr (GbCaptureIndex) index = gb_capture_index_new (input, error);
  g_autoptr (GbCaptureContext) context = index ? gb_capture_context_new (index, writer) : NULL;
  Import self = { context, index, input, .last_stamp = NO_STAMP - 1 };
  gboolean done;

  if (index == NULL)
    return FALSE;
  if (index->pieces->len == 0 && (index->cut || index->n_damaged > 0))
    return gb_fail (error, index->cut ? GB_ERROR_TRUNCATED : GB_ERROR_DAMAGED,
                    _ ("The capture is cut short or damaged before its first record"));
  if (index->header.stop_time != 0)
    self.last_stamp =
        MIN (gb_capture_index_get_stamp (index, index->header.stop_time), NO_STAMP - 1);
  list_sources (&self);
  start_line (&self, 0);
  done = merge (&self, error);
  set_time (&self, 0);

  for (guint i = 0; i < SIDE_READER_LIMIT; i++)
    if (self.side_readers[i] != NULL)
      gb_side_readers[i]->end (self.side_readers[i]);
  if (index->header.stop_time != 0 && g_hash_table_size (context->running) > 0)
    {
      set_time (&self, index->header.stop_time);
      gb_writer_extend (writer);
    }
  explain (&self);
  for (guint i = 0; i < self.n_sources; i++)
    close_source (&self, &self.sources[i]);
  g_free (self.sources);
  g_free (self.turns);
  return done;
}

const GbImporter gb_capture_importer = { "capture", probe, read_capture };
