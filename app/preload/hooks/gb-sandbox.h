/* gb-sandbox.h: the hooks on a program restricting itself. */
#pragma once

#include "preload/arch/gb-thunks.h"

#pragma GCC visibility push(hidden)

/* @call installs the seccomp filter at @filter. */
bool gb_sandbox_handle_filter (GbHookedCall *call, uintptr_t filter);

/* @call forbids what the bits of @denied stand for, as in gb_denied. */
bool gb_sandbox_handle_ban (GbHookedCall *call, uint64_t denied);

#pragma GCC visibility pop
