/* gb-allocators.h: finds the entry points of the allocators that Goldbar knows. */
#pragma once

#include "record/plan/gb-target.h"

/* Adds the file's, and a remark if it has a heap that cannot be hooked. */
void gb_allocators_find (GbTargetSearch *search, gboolean is_glibc);

/* rpmalloc and snmalloc, unless the user has named one of their functions. */
void gb_allocators_find_unless_named (GbTargetSearch *search);
