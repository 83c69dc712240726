/* gb-readable.h: whether memory can be read, without the risk of trying. */
#pragma once

#include "preload/base/gb-base.h"

#pragma GCC visibility push(hidden)

/* A word may be read at any address that is less than `span` above `low`. */
typedef struct
{
  uintptr_t low;
  uintptr_t span;
} GbStackBounds;

/* Whether all @size bytes can be read.  False also if a sandbox forbids asking. */
bool gb_readable (uintptr_t address, size_t size);

/* Lets answers be kept, since gb_readable_forget() will hear of each range that may go. */
void gb_readable_trust (bool trusted);
void gb_readable_forget (uintptr_t start, size_t size);

/* The stack that the calling thread was started on; empty if that cannot be told. */
GbStackBounds gb_readable_find_thread_stack (void);

/* What is sure to be there above @sp, for a thread whose own stack is @own. */
GB_INLINE GbStackBounds
gb_readable_above (uintptr_t sp, GbStackBounds own)
{
  uintptr_t low = sp - 8;

  if (GB_LIKELY (low - own.low < own.span))
    return (GbStackBounds){ low, own.low + own.span - low };
  return (GbStackBounds){ low, ((low | 4095) - low + 1) & ~(uintptr_t) 7 };
}

GB_INLINE bool
gb_readable_word (GbStackBounds bounds, uintptr_t address)
{
  return GB_LIKELY (address - bounds.low < bounds.span && address % 8 == 0)
         || gb_readable (address, 8);
}

#pragma GCC visibility pop
