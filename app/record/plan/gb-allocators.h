/* gb-allocators.h: finds the entry points of the allocators that Goldbar knows. */
#pragma once

#include "record/plan/gb-target.h"

/* Adds the file's, and a remark if it has a heap that cannot be hooked. */
void gb_allocators_find (GbTargetSearch *search, gboolean is_glibc);
