/* gb-filter.h: what a seccomp filter would do to a system call. */
#pragma once

#include "preload/base/gb-base.h"

#include <linux/filter.h>

/* Whether call @number can succeed, and at worst fails, whatever its arguments.  Not reentrant. */
GB_HIDDEN bool gb_filter_allows (const struct sock_fprog *filter, int number);
