/* gb-stream.h: one thread's records, in order, over a series of buffers. */
#pragma once

#include "preload/stream/gb-buffers.h"

#pragma GCC visibility push(hidden)

typedef struct
{
  uint8_t *at;
  uint8_t *end;
  uint64_t stamp;
  uint64_t address;
  GbHeldBuffer buffer;
  uint32_t id;
  uint32_t sequence;
  uint32_t tid;
} GbRecordStream;

/* How this process's records get their stamps. */
typedef enum
{
  GB_STAMPS_ALONE,   /* the processor's counter, with one stream */
  GB_STAMPS_COUNTER, /* with more */
  GB_STAMPS_CLOCK,   /* CLOCK_MONOTONIC, or what the launcher last saw */
} GbStampKind;

extern GbStampKind gb_stamp_kind;

/* For a new process, which has no stream yet. */
void gb_streams_reset (void);

/* Before the program forbids itself the processor's counter. */
void gb_streams_leave_counter (void);

void gb_stream_start (GbRecordStream *self, uint32_t tid);
bool gb_stream_next_buffer (GbRecordStream *self);
uint64_t gb_stream_read_clock (void);

/* After a longjmp() out of a record: goes on from what was published. */
void gb_stream_repair (GbRecordStream *self);

void gb_stream_put_long (GbRecordStream *self, GbOp op, uint64_t stamp, uint64_t address,
                         uint64_t size, uint32_t stack, const void *payload, size_t length);

/* Says that a range of memory is the recorder's. */
void gb_stream_put_own (GbRecordStream *self, const void *start, size_t size);

/* A stamp for a release that is yet to be made, and whose record may come after another thread has
 * claimed the memory.  Nobody reads on until gb_stream_let_go(), which must follow. */
uint64_t gb_stream_hold (GbRecordStream *self);

GB_INLINE void
gb_stream_let_go (GbRecordStream *self)
{
  GbBufferHeader *header = self->buffer.header;

  if (header == NULL)
    return;
  gb_store (&header->count, header->count & ~GB_COUNT_WRITING);
  header->is_holding = false;
}

GB_INLINE uint64_t
gb_stream_read_stamp (const GbRecordStream *self)
{
#ifdef __x86_64__
  GbStampKind kind = __atomic_load_n (&gb_stamp_kind, __ATOMIC_RELAXED);

  if (kind == GB_STAMPS_ALONE)
    {
      /* With nothing to merge, steps of under a microsecond are not worth their bytes. */
      uint64_t now = gb_tsc_stamp ();

      return now - self->stamp < 128 ? self->stamp : now;
    }
  if (GB_LIKELY (kind == GB_STAMPS_COUNTER))
    {
      __asm__ volatile("lfence");
      return gb_tsc_stamp ();
    }
#endif
  return gb_stream_read_clock ();
}

GB_INLINE uint64_t
gb_stream_stamp_in (const GbRecordStream *self, GbBufferHeader *header)
{
  gb_store (&header->count, header->count | GB_COUNT_WRITING);
  gb_signal_fence ();
  return gb_stream_read_stamp (self);
}

/* Streams are merged by stamp.  So stamp a release before it happens and a claim after, and take
 * the stack first, since that may log records too.  A record must follow: one who reads the capture
 * as it grows waits for it. */
GB_INLINE uint64_t
gb_stream_stamp (const GbRecordStream *self)
{
  return self->buffer.header != NULL ? gb_stream_stamp_in (self, self->buffer.header)
                                     : gb_stream_read_stamp (self);
}

GB_INLINE bool
gb_stream_reserve (GbRecordStream *self, size_t length)
{
  return GB_LIKELY ((size_t) (self->end - self->at) >= length) || gb_stream_next_buffer (self);
}

/* Writes a record that the reader does not see yet.  There must be room. */
GB_INLINE void
gb_stream_write (GbRecordStream *self, GbOp op, uint64_t stamp, uint64_t address, uint64_t size,
                 uint32_t stack)
{
  uint64_t step = stamp > self->stamp ? stamp - self->stamp : 0;
  GbRecord record = { op, stack, step, gb_zigzag (address - self->address), size };

  self->stamp += step;
  self->address = address;
  self->at = gb_record_put (self->at, &record);
}

GB_INLINE void
gb_stream_publish (GbRecordStream *self)
{
  GbBufferHeader *header = self->buffer.header;

  gb_store (&header->length, self->at - (uint8_t *) (header + 1));
  gb_store (&header->count, (header->count + 1) & ~GB_COUNT_WRITING);
}

/* Writes a record with no payload, stamped now. */
GB_INLINE void
gb_stream_put (GbRecordStream *self, GbOp op, uint64_t address, uint64_t size, uint32_t stack)
{
  if (gb_stream_reserve (self, GB_RECORD_ROOM))
    {
      gb_stream_write (self, op, gb_stream_stamp_in (self, self->buffer.header), address, size,
                       stack);
      gb_stream_publish (self);
    }
}

#pragma GCC visibility pop
