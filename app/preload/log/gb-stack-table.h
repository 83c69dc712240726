/* gb-stack-table.h: the numbers that one stream has given to stacks.
 *
 * A stack is known by a 64-bit hash of its addresses, and its number is its place in a table of
 * hashes.  That is only a cache, kept small enough to stay in the processor's: a stack that was
 * pushed out is logged again.
 */
#pragma once

#include "preload/stream/gb-stream.h"
#include "preload/unwind/gb-unwinder.h"

#pragma GCC visibility push(hidden)

#define GB_STACK_SLOTS 32768

typedef struct
{
  uint32_t mask;
  uint32_t n_logged;
  int n_defined;
  uintptr_t defined[GB_MAX_FRAMES + 1];         /* the last stack that was logged */
  _Alignas(64) uint64_t hashes[GB_STACK_SLOTS]; /* by number less one */
} GbStackTable;

/* Also makes a zeroed table ready. */
void gb_stack_table_forget (GbStackTable *self);

/* Logs the unwinder's last stack, by way of @scratch, and returns its new number. */
uint32_t gb_stack_table_add (GbStackTable *self, const GbUnwinder *unwinder, GbRecordStream *stream,
                             uint8_t *scratch);

/* 0 if the stack has no number. */
GB_INLINE uint32_t
gb_stack_table_find (const GbStackTable *self, uint64_t hash)
{
  uint32_t place = hash & self->mask;

  place ^= self->hashes[place] != hash;
  return GB_LIKELY (self->hashes[place] == hash) ? place + 1 : 0;
}

#pragma GCC visibility pop
