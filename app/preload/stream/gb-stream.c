/* gb-stream.c: gives a stream its buffers and its stamps. */
#include "preload/stream/gb-stream.h"

#include "preload/base/gb-glibc.h"
#include "preload/base/gb-system.h"
#include "preload/stream/gb-link.h"

#define HELD_ROOM 256 /* for the record of any release */

GbStampKind gb_stamp_kind;

static _Alignas(64) uint64_t last_stamp;
static uint32_t n_streams;
static uint32_t n_logged_extents;

void
gb_streams_reset (void)
{
  bool has_counter = (gb_link.flags & GB_CAPTURE_TSC) && !(gb_denied & GB_DENY_COUNTER);

  gb_stamp_kind = has_counter ? GB_STAMPS_ALONE : GB_STAMPS_CLOCK;
  n_streams = n_logged_extents = 0;
}

void
gb_streams_leave_counter (void)
{
  uint64_t now = gb_stream_stamp (&(GbRecordStream){ 0 });

  gb_store (&last_stamp, GB_MOST (now, gb_load (&last_stamp)));
  gb_store (&gb_stamp_kind, GB_STAMPS_CLOCK);
}

uint64_t
gb_stream_read_clock (void)
{
  uint64_t now = gb_link.flags & GB_CAPTURE_TSC ? 0 : gb_glibc_get_time ();

  if (now == 0)
    now = gb_load (&gb_link.control->recent_stamp);

  /* A coarse clock would give ties, and with them no order between threads. */
  for (;;)
    {
      uint64_t last = gb_load (&last_stamp);
      uint64_t stamp = now > last ? now : last + 1;

      if (gb_swap_if (&last_stamp, last, stamp))
        return stamp;
    }
}

void
gb_stream_start (GbRecordStream *self, uint32_t tid)
{
  if (gb_add (&n_streams, 1) > 1)
    gb_swap_if (&gb_stamp_kind, GB_STAMPS_ALONE, GB_STAMPS_COUNTER);
  self->id = gb_add (&gb_link.control->n_streams, 1);
  self->tid = tid;
  self->stamp = gb_stream_stamp (self);
}

static void
rewind_buffer (GbRecordStream *self)
{
  self->address = 0;
  self->at = (uint8_t *) (self->buffer.header + 1);
  self->end = (uint8_t *) self->buffer.header + GB_BUFFER_SIZE;
}

static void
start_buffer (GbRecordStream *self)
{
  const GbExtentHead *extent;
  uint32_t i;

  *self->buffer.header = (GbBufferHeader){ .process = gb_link.number,
                                           .stream = self->id,
                                           .sequence = self->sequence++,
                                           .stamp = self->stamp,
                                           .pid = gb_link.pid,
                                           .tid = self->tid };
  rewind_buffer (self);

  /* Half of the buffer is left for the record that needs it. */
  while ((i = gb_load (&n_logged_extents)) < GB_MAX_EXTENTS
         && (extent = gb_link_peek_extent (i)) != NULL && self->end - self->at > GB_BUFFER_SIZE / 2)
    if (gb_swap_if (&n_logged_extents, i, i + 1))
      gb_stream_put_own (self, extent, GB_EXTENT_SIZE);
}

static void
hand_in (GbRecordStream *self)
{
  self->at = self->end = NULL;
  gb_buffer_hand_in (&self->buffer);
}

bool
gb_stream_next_buffer (GbRecordStream *self)
{
  /* No handler may leave a buffer half handed over. */
  uint64_t mask = gb_block_signals ();

  if (self->buffer.header != NULL)
    hand_in (self);
  if (gb_buffer_take (&self->buffer, mask))
    start_buffer (self);
  gb_restore_signals (mask);
  return self->buffer.header != NULL;
}

uint64_t
gb_stream_hold (GbRecordStream *self)
{
  if (gb_stream_reserve (self, HELD_ROOM))
    self->buffer.header->is_holding = !gb_glibc_is_single_threaded ();
  return gb_stream_stamp (self);
}

void
gb_stream_repair (GbRecordStream *self)
{
  gb_stream_let_go (self);
  if (self->buffer.header != NULL && self->buffer.header->length > 0)
    hand_in (self);
  else if (self->buffer.header != NULL)
    {
      self->stamp = self->buffer.header->stamp;
      rewind_buffer (self);
    }
}

void
gb_stream_put_long (GbRecordStream *self, GbOp op, uint64_t stamp, uint64_t address, uint64_t size,
                    uint32_t stack, const void *payload, size_t length)
{
  uint16_t short_length = length;

  if (!gb_stream_reserve (self, GB_RECORD_ROOM + 2 + length))
    return;
  gb_stream_write (self, op, stamp, address, size, stack);
  self->at = mempcpy (self->at, &short_length, 2);
  if (length > 0)
    self->at = mempcpy (self->at, payload, length);
  gb_stream_publish (self);
}

void
gb_stream_put_own (GbRecordStream *self, const void *start, size_t size)
{
  if (start != NULL)
    gb_stream_put_long (self, GB_OP_OWN, self->stamp, (uintptr_t) start, size, 0, NULL, 0);
}
