/* gb-full-unwind.h: the slow unwinder, which follows every register through any table. */
#pragma once

#include "preload/unwind/gb-readable.h"

#pragma GCC visibility push(hidden)

/* Return addresses, innermost first, starting inside the recorder.  One is added to the address of
 * an instruction that a signal interrupted.  @own is the thread's stack. */
int gb_full_unwind (uintptr_t *addresses, int limit, GbStackBounds own);

#pragma GCC visibility pop
