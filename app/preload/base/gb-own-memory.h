/* gb-own-memory.h: zeroed memory for the library's tables, which a child does not inherit. */
#pragma once

#include "preload/base/gb-base.h"

#pragma GCC visibility push(hidden)

/* NULL on failure. */
void *gb_own_memory_take (size_t size);

/* Sets room aside, because mmap() is about to be forbidden. */
void gb_own_memory_reserve (void);

/* The room that was set aside, which unlike the rest counts in VmData. */
void *gb_own_memory_get_reserve (size_t *size);

/* For a new child: nothing is taken. */
void gb_own_memory_reset (void);

/* A mapping that pieces are or were taken from, or NULL past the last. */
void *gb_own_memory_list (size_t index, size_t *size);

/* For the end of a recording.  A thread may still be using what was taken, so that is unmapped only
 * at the end of the next. */
void gb_own_memory_retire (void);

#pragma GCC visibility pop
