/* gb-custom.h: the hooks on a program's own allocators, which --allocator names. */
#pragma once

#include "preload/arch/gb-thunks.h"

GB_HIDDEN bool gb_custom_handle (GbHookedCall *call);
