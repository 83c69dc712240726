/* gb-loader.h: hooks each module as its plan says. */
#pragma once

#include "preload/log/gb-thread-log.h"

#pragma GCC visibility push(hidden)

/* Hooks the modules that are new.  The loader must not be changing its lists. */
void gb_loader_hook_modules (GbThreadLog *log);

/* For a new recording in the same process: every module is new. */
void gb_loader_reset (void);

bool gb_loader_has_patched_glibc (void);
bool gb_loader_has_met_sanitizer (void);

#pragma GCC visibility pop
