/* gb-system.h: the kernel, reached without passing through any hook or breaking a sandbox. */
#pragma once

#include "capture/gb-seccomp.h"
#include "preload/base/gb-base.h"

#include <sys/syscall.h>

#pragma GCC visibility push(hidden)

#define GB_DENY_COUNTER ((uint64_t) 1 << 63) /* the processor's, which every clock reads */

/* A bit for each of gb_system_calls that would end the program, and GB_DENY_COUNTER. */
extern uint64_t gb_denied;

/* @calls is a set like gb_denied. */
bool gb_system_is_among (uint64_t calls, long number);
bool gb_system_allows (long number);

/* Failure is a negative errno, and -ENOSYS if the call is denied. */
long gb_system_call (long number, const long arguments[6]);
#define gb_syscall(number, ...) gb_system_call (number, (const long[6]){ __VA_ARGS__ })
#define gb_failed(result) ((unsigned long) (result) > -4096ul)

uint64_t gb_block_signals (void);
void gb_restore_signals (uint64_t mask);
long gb_open (const char *path, int flags);

/* Both end @buffer with a NUL and return the length before it, which is 0 on failure. */
size_t gb_read_file (const char *path, char *buffer, size_t size);
size_t gb_read_link (const char *path, char *buffer, size_t size);

/* Writes @number and a NUL, and returns the place of the NUL. */
char *gb_put_number (char *at, uint64_t number, unsigned base);

/* Leaves *@at after the digits. */
uint64_t gb_take_number (const char **at, unsigned base);

#pragma GCC visibility pop
