/* gb-exec.h: the hook on running a program. */
#pragma once

#include "preload/arch/gb-thunks.h"

/* @call runs @path from the folder @at, or the file @at itself if @path is empty.  It takes its
 * environment from *@environment, which follows the vector of words among its arguments. */
GB_HIDDEN bool gb_exec_handle (GbHookedCall *call, int at, const char *path,
                               uintptr_t *environment);
