/* gb-stack-table.c: logs a stack by how it differs from the last that was logged. */
#include "preload/log/gb-stack-table.h"

#include "preload/log/gb-modules.h"
#include "preload/stream/gb-link.h"

#define FIRST_MASK 511
#define LONGEST_VARINT 10

void
gb_stack_table_forget (GbStackTable *self)
{
  if (self->mask == 0)
    self->mask = FIRST_MASK;
  else
    memset (self->hashes, 0, (self->mask + 1) * sizeof self->hashes[0]);
  self->n_defined = 0;
}

/* Logs as many frames beyond those that are defined as one record holds. */
static void
define_more (GbStackTable *self, const GbUnwinder *unwinder, GbRecordStream *stream,
             uint8_t *scratch, uint32_t number)
{
  const GbUnwoundFrame *frames = unwinder->frames;
  int kept = self->n_defined, i = kept;
  uint8_t *at = scratch;

  for (; i < unwinder->depth && at + LONGEST_VARINT <= scratch + GB_PAYLOAD_LIMIT; i++)
    {
      uint64_t code = gb_zigzag (frames[i].ip - (i > 0 ? frames[i - 1].ip : 0));

      for (; code >= 0x80; code >>= 7)
        *at++ = code | 0x80;
      *at++ = code;
      self->defined[i] = frames[i].ip;
    }
  self->n_defined = i;
  /* Another thread may have logged one of the modules since this stream's last stamp. */
  gb_stream_put_long (stream, GB_OP_STACK, gb_stream_stamp (stream), stream->address, number, kept,
                      scratch, at - scratch);
}

uint32_t
gb_stack_table_add (GbStackTable *self, const GbUnwinder *unwinder, GbRecordStream *stream,
                    uint8_t *scratch)
{
  uint64_t hash = unwinder->frames[unwinder->depth - 1].hash;
  uint32_t place;
  int shared = 0;

  /* What the table holds stays true when it grows, even if it is no longer found. */
  if (++self->n_logged > self->mask / 4 && self->mask < GB_STACK_SLOTS - 1)
    {
      gb_link_count_own_resident (3 * sizeof hash * (self->mask + 1));
      self->mask = self->mask * 4 + 3;
    }
  place = hash & self->mask;
  if (self->hashes[place] != 0)
    place ^= self->hashes[place ^ 1] == 0 || self->n_logged % 2;

  while (shared < self->n_defined && shared < unwinder->depth
         && self->defined[shared] == unwinder->frames[shared].ip)
    shared++;
  for (int i = shared; !gb_modules_watched && i < unwinder->depth; i++)
    gb_modules_note (stream, scratch, unwinder->frames[i].ip - 1);
  self->n_defined = shared;
  do
    define_more (self, unwinder, stream, scratch, place + 1);
  while (self->n_defined < unwinder->depth);
  self->hashes[place] = hash;
  return place + 1;
}
