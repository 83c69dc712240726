/* gb-commit.h: the hooks on calls that change the address space. */
#pragma once

#include "preload/arch/gb-thunks.h"

#pragma GCC visibility push(hidden)

void gb_commit_start (void);

/* @call stands for the system call @number with @arguments. */
bool gb_commit_handle (GbHookedCall *call, long number, const uintptr_t *arguments);

#pragma GCC visibility pop
