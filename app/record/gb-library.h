/* gb-library.h: where the library is that goes into recorded programs. */
#pragma once

#include "base/gb-error.h"

#define GB_LIBRARY_NAME "libgoldbar-preload.so"

/* An absolute path that LD_PRELOAD can hold. */
char *gb_library_find (GError **error);
