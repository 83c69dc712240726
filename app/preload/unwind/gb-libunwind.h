/* gb-libunwind.h: libunwind, for checking our own unwinders and for other processors. */
#pragma once

#include "preload/base/gb-base.h"

#pragma GCC visibility push(hidden)

/* What this thread does meanwhile is not the program's doing. */
extern __thread bool gb_in_libunwind;

/* Call it only once the C library has started. */
bool gb_libunwind_load (void);

/* Innermost first, starting inside the recorder.  0 if libunwind is not loaded.  It may allocate.
 */
int gb_libunwind_backtrace (uintptr_t *addresses, int limit);

#pragma GCC visibility pop
