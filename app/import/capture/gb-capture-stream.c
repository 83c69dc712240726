/* gb-capture-stream.c: decodes one stream of the program's records.
 *
 * A capture may have very many streams at once, so one takes little room until it needs more.
 */
#include "import/capture/gb-capture-stream.h"

#define FEWEST_SLOTS 16

/* What a stack number stands for, and the key that it had when last used. */
typedef struct
{
  guint32 stack;
  guint32 use; /* the GB_CAPTURE_USE() of that key */
  guint32 key;
} StackUse;

typedef struct
{
  guint64 address;
  guint32 stack; /* that ends with it */
} Frame;

struct GbCaptureStream
{
  guint64 stamp;
  guint64 address;
  GbCaptureAuthor author;
  guint32 n_numbers;
  guint32 code_epoch; /* of the maps, when the stacks were last renewed */
  guint32 sequence;   /* of the next buffer */
  StackUse *numbers;  /* the first is unused */
  const GbCaptureNotes *notes;
  GbCaptureStacks *stacks;
  gsize *held;

  /* The last stack to be defined, outermost first. */
  guint depth;
  guint frame_room;
  Frame *frames;

  StackUse stackless[GB_OP_STACK];
};

GbCaptureStream *
gb_capture_stream_new (const GbCaptureNotes *notes, GbCaptureStacks *stacks,
                       const GbBufferHeader *first, gsize *held)
{
  GbCaptureStream *self = g_new0 (GbCaptureStream, 1);

  self->notes = notes;
  self->stacks = stacks;
  self->held = held;
  *held += sizeof *self;
  if (first == NULL)
    return self;
  gb_capture_timeline_move_to_stamp (notes->timeline, first->stamp);
  self->author.process = gb_capture_processes_begin_stream (notes->processes, first->process);
  return self;
}

void
gb_capture_stream_free (GbCaptureStream *self)
{
  *self->held -=
      sizeof *self + self->n_numbers * sizeof (StackUse) + self->frame_room * sizeof (Frame);
  g_free (self->numbers);
  g_free (self->frames);
  g_free (self);
}

void
gb_capture_stream_finish (GbCaptureStream *self)
{
  gb_capture_timeline_move (self->notes->timeline, 0);
  gb_capture_processes_end_stream (self->notes->processes, self->author.process);
}

gboolean
gb_capture_stream_has_ended (const GbCaptureStream *self)
{
  return self->author.process->maps == NULL;
}

guint64
gb_capture_stream_get_stamp (const GbCaptureStream *self)
{
  return self->stamp;
}

gboolean
gb_capture_stream_begin_buffer (GbCaptureStream *self, const GbBufferHeader *buffer)
{
  gboolean follows = buffer->sequence == self->sequence || buffer->sequence + 1 == self->sequence;

  if (!follows)
    {
      gb_capture_stream_forget_stacks (self);
      self->author.thread = gb_capture_processes_thread (self->notes->processes,
                                                         self->author.process->id, buffer->tid);
    }
  self->sequence = buffer->sequence + 1;
  self->stamp = buffer->stamp;
  self->address = 0;
  return follows;
}

/* ---- Stacks */

/* Definitions build on each other, so none can be trusted across a gap. */
void
gb_capture_stream_forget_stacks (GbCaptureStream *self)
{
  self->depth = 0;
  if (self->n_numbers > 0)
    memset (self->numbers, 0, self->n_numbers * sizeof *self->numbers);
}

static guint64
take_varint (GbCursor *payload)
{
  guint64 value = 0;

  for (guint shift = 0; shift < 64 && payload->offset < payload->size; shift += 7)
    {
      guint8 byte = payload->data[payload->offset++];

      value |= (guint64) (byte & 0x7f) << shift;
      if (byte < 0x80)
        return value;
    }
  payload->failed = TRUE;
  return 0;
}

static void
store_stack (GbCaptureStream *self, guint32 number, guint32 stack)
{
  if (number >= self->n_numbers)
    {
      guint32 n = MAX (FEWEST_SLOTS, 2 * number);

      self->numbers = g_renew (StackUse, self->numbers, n);
      memset (self->numbers + self->n_numbers, 0, (n - self->n_numbers) * sizeof (StackUse));
      *self->held += (n - self->n_numbers) * sizeof (StackUse);
      self->n_numbers = n;
    }
  self->numbers[number] = (StackUse){ stack };
}

/* The program knows a stack by its addresses, and does not define it again for other code there. */
static G_GNUC_NO_INLINE void
renew_stacks (GbCaptureStream *self, const GbCaptureMaps *maps)
{
  g_autoptr (GHashTable) done = g_hash_table_new (NULL, NULL);

  for (guint i = 1; i < self->n_numbers; i++)
    if (self->numbers[i].stack != 0)
      store_stack (self, i,
                   gb_capture_stacks_renew (self->stacks, maps, self->numbers[i].stack, done));
  for (guint i = 0; i < self->depth; i++)
    self->frames[i].stack =
        gb_capture_stacks_renew (self->stacks, maps, self->frames[i].stack, done);
  self->code_epoch = maps->code_epoch;
}

static G_GNUC_NO_INLINE void
grow_frames (GbCaptureStream *self)
{
  guint more = MAX (FEWEST_SLOTS, self->frame_room);

  self->frame_room += more;
  self->frames = g_renew (Frame, self->frames, self->frame_room);
  *self->held += more * sizeof (Frame);
}

static gboolean
read_stack (GbCaptureStream *self, const GbRecord *record, GbCursor *payload)
{
  guint depth = record->stack;
  Frame frame = { 0 };

  if (record->size == 0 || record->size > GB_MAX_STACK_IDS)
    return FALSE;

  /* It builds on a definition that was lost.  No stack is better than a wrong one. */
  if (depth > self->depth)
    {
      self->depth = 0;
      store_stack (self, record->size, 0);
      return TRUE;
    }
  if (depth > 0)
    frame = self->frames[depth - 1];
  for (; gb_cursor_left (payload) > 0; depth++)
    {
      frame.address += gb_unzigzag (take_varint (payload));
      if (payload->failed || depth > GB_MAX_FRAMES)
        return FALSE;
      if (depth == self->frame_room)
        grow_frames (self);
      frame.stack = gb_capture_stacks_push (self->stacks, self->author.process->maps, frame.stack,
                                            frame.address);
      self->frames[depth] = frame;
    }
  self->depth = depth;
  store_stack (self, record->size, frame.stack);
  return TRUE;
}

void
gb_capture_stream_pass_state (GbCaptureStream *self, GbState *state)
{
  const GbCaptureTimeline *timeline = self->notes->timeline;
  GbCaptureAuthor *author = &self->author;
  guint32 number = author->process != NULL ? author->process->number : 0;
  guint n_stacks = GB_CAPTURE_COUNT (timeline, stacks);
  guint n_numbers = MIN (self->n_numbers, GB_MAX_STACK_IDS + 1);

  author->process =
      gb_capture_processes_find (self->notes->processes, GB_STATE_NUMBER (state, number));
  gb_state_require (state, author->process != NULL);
  GB_STATE_INDEX (state, author->thread, GB_CAPTURE_COUNT (timeline, threads));
  gb_capture_remap_pass_state (&author->remap, timeline, state);
  GB_STATE_NUMBER (state, self->stamp);
  GB_STATE_NUMBER (state, self->address);
  GB_STATE_NUMBER (state, self->sequence);
  GB_STATE_INDEX (state, self->depth, GB_MAX_FRAMES + 2);
  while (self->frame_room < self->depth)
    grow_frames (self);
  for (guint i = 0; i < self->depth; i++)
    {
      Frame frame = gb_state_restores (state) ? (Frame){ 0 } : self->frames[i];

      GB_STATE_NUMBER (state, frame.address);
      GB_STATE_INDEX (state, frame.stack, n_stacks);
      self->frames[i] = frame;
    }
  GB_STATE_INDEX (state, n_numbers, GB_MAX_STACK_IDS + 2);
  for (guint i = 1; i < n_numbers && !state->rest.failed; i++)
    if (gb_state_restores (state))
      store_stack (self, i, gb_state_pass (state, 0, n_stacks - 1));
    else
      gb_state_pass (state, self->numbers[i].stack, 0);
}

/* ---- Records */

static inline void
read_heap_record (GbCaptureStream *self, GbCaptureTimeline *timeline, const GbRecord *record)
{
  guint op = record->op >= GB_OP_FREE && timeline->paused ? GB_OP_RELEASE : record->op;
  guint32 process = self->author.process->id, thread = self->author.thread;
  StackUse *use = record->stack != 0 && record->stack < self->n_numbers
                      ? &self->numbers[record->stack]
                      : &self->stackless[op];

  if (G_UNLIKELY (use->use != GB_CAPTURE_USE (thread, op)))
    {
      use->use = GB_CAPTURE_USE (thread, op);
      use->key = gb_capture_stacks_key (self->stacks, process, thread, use->stack, op);
    }
  gb_capture_timeline_add_call (
      timeline, self->stamp,
      (GbHeapCall){ 0, self->address, record->size, use->key, process, op >= GB_OP_FREE,
                    op == GB_OP_REALLOC || (record->op == GB_OP_RELEASE && !timeline->paused) });
}

/* Returns the end of the record, or NULL. */
static G_GNUC_NO_INLINE const guint8 *
read_long_record (GbCaptureStream *self, const guint8 *start, const guint8 *end)
{
  GbRecord record;
  const guint8 *at = gb_record_get (start, &record);
  GbCursor rest = gb_cursor_make (at, end - at);
  gsize length = gb_cursor_u16 (&rest);
  GbCursor payload = gb_cursor_make (gb_cursor_take (&rest, length), length);
  guint32 stack = record.stack < self->n_numbers ? self->numbers[record.stack].stack : 0;

  if (rest.failed)
    return NULL;
  if (record.op == GB_OP_STACK)
    return read_stack (self, &record, &payload) ? at + rest.offset : NULL;
  gb_capture_timeline_move_to_stamp (self->notes->timeline, self->stamp);
  return gb_capture_notes_read (self->notes, &self->author, &record, self->address, stack, &payload)
             ? at + rest.offset
             : NULL;
}

guint64
gb_capture_stream_read (GbCaptureStream *self, const guint8 **position, const guint8 *end,
                        guint64 limit)
{
  GbCaptureTimeline *timeline = self->notes->timeline;
  const guint8 *at = gb_capture_stream_has_ended (self) ? end : *position;

  if (at < end && G_UNLIKELY (self->code_epoch != self->author.process->maps->code_epoch))
    renew_stacks (self, self->author.process->maps);
  while (at < end)
    {
      GbRecord record;
      const guint8 *next = gb_record_get (at, &record);
      guint64 stamp = self->stamp + record.stamp_step;

      if (G_UNLIKELY (next > end || record.op == 0
                      || record.stamp_step >= GB_NO_STAMP - self->stamp))
        break;
      if (stamp > limit)
        {
          *position = at;
          return stamp;
        }
      self->stamp = stamp;
      self->address += gb_unzigzag (record.address_step);
      if (G_LIKELY (record.op < GB_OP_STACK))
        read_heap_record (self, timeline, &record);
      else if ((next = read_long_record (self, at, end)) == NULL)
        break;
      else if (gb_capture_stream_has_ended (self))
        next = end;
      at = next;
    }
  *position = at;
  return GB_NO_STAMP;
}

gsize
gb_capture_stream_measure (const guint8 *data, gsize length, gsize most)
{
  gsize taken = 0;

  while (taken < length)
    {
      GbRecord record;
      gsize next = gb_record_get (data + taken, &record) - data;

      if (record.op >= GB_OP_STACK)
        next += 2 + (data[next] | data[next + 1] << 8);
      if (next > most && taken > 0)
        break;
      taken = MIN (next, length);
    }
  return taken;
}
