/* gb-tasks.h: the hooks on forking, waiting for children and naming threads. */
#pragma once

#include "preload/arch/gb-thunks.h"

#pragma GCC visibility push(hidden)

bool gb_tasks_handle_fork (GbHookedCall *call);
bool gb_tasks_handle_wait4 (GbHookedCall *call, uintptr_t *arguments);
bool gb_tasks_handle_waitid (GbHookedCall *call, const uintptr_t *arguments);

/* pthread_setname_np(), and prctl() for the calling thread. */
bool gb_tasks_handle_naming (GbHookedCall *call);
bool gb_tasks_handle_own_naming (GbHookedCall *call, const char *name);

#pragma GCC visibility pop
