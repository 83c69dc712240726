/* gb-endings.h: has a process scanned as it ends, by exit or by a signal that asks it to. */
#pragma once

#include "preload/arch/gb-thunks.h"

#pragma GCC visibility push(hidden)

/* Call once sigaction() is hooked. */
void gb_endings_start (void);

bool gb_endings_handle_exit (GbHookedCall *call);
bool gb_endings_handle_exit_group (GbHookedCall *call);
bool gb_endings_handle_sigaction (GbHookedCall *call, int number);

/* A sandbox is about to forbid @denied, as in gb_denied. */
void gb_endings_prepare (uint64_t denied);

#pragma GCC visibility pop
