/* gb-seccomp.h: what a seccomp filter would do to the system calls that the library makes.
 *
 * The library asks as a program installs one, and the launcher before it attaches.  Neither
 * function is reentrant.
 */
#pragma once

#include <linux/filter.h>
#include <stdbool.h>
#include <stdint.h>

/* Every call that the library makes, and then -1. */
extern const int gb_system_calls[];

/* Whether call @number can succeed, and at worst fails, whatever its arguments. */
bool gb_filter_allows (const struct sock_fprog *filter, int number);

/* A bit for each of gb_system_calls that it does not allow. */
uint64_t gb_filter_find_denied (const struct sock_fprog *filter);
