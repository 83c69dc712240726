/* gb-glibc.h: the little that the library asks of glibc.  None of it locks or allocates. */
#pragma once

#include "preload/base/gb-base.h"

#include <dlfcn.h>
#include <link.h>
#include <time.h>

#pragma GCC visibility push(hidden)

/* NULL until glibc's plan has been read. */
extern int (*gb_glibc_clock) (clockid_t clock, struct timespec *now);

/* False under musl, and before glibc 2.35.  Nothing else here may then be called. */
bool gb_glibc_is_usable (void);

bool gb_glibc_find_object (uintptr_t address, struct dl_find_object *object);
struct link_map *gb_glibc_get_own_map (void);
bool gb_glibc_is_single_threaded (void);

pthread_t gb_glibc_get_thread (void);
uint32_t gb_glibc_get_tid (pthread_t thread);

/* CLOCK_MONOTONIC in nanoseconds, or 0 if it may not be read. */
uint64_t gb_glibc_get_time (void);

#pragma GCC visibility pop
