/* gb-system-calls.h: the hooks on glibc's wrappers for system calls. */
#pragma once

#include "preload/arch/gb-thunks.h"

/* For the roles GB_ROLE_SYSTEM_CALL, ANY_SYSTEM_CALL, LOADER_CALL and FEXECVE. */
GB_HIDDEN bool gb_system_calls_handle (GbHookedCall *call);
