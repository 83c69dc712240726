/* gb-heap.h: the hooks on allocators' functions. */
#pragma once

#include "preload/arch/gb-thunks.h"

#pragma GCC visibility push(hidden)

/* NULL if the role is not one of these. */
GbHeapHandler gb_heap_choose_stand_in (const GbHookSite *site);

/* Whether this thread is in a call to an allocator. */
bool gb_heap_is_serving (void);

/* It changes with each new block that this thread logs, other than by realloc(). */
unsigned gb_heap_count_logged (void);

/* Passes a call on to the hook's stand-in. */
bool gb_heap_handle (GbHookedCall *call);

/* Logs the end of a block, if there is one, as no event. */
void gb_heap_release_quietly (uintptr_t block);

#pragma GCC visibility pop
