/* gb-glibc-functions.h: what is hooked in glibc and its dynamic loader, apart from the heap. */
#pragma once

#include "record/plan/gb-target.h"

/* Each adds nothing, and returns FALSE, if the file is another. */
gboolean gb_glibc_functions_find (GbTargetSearch *search, gboolean with_libunwind);
gboolean gb_loader_functions_find (GbTargetSearch *search);
