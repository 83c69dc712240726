/* gb-unseen.h: the hooks on calls that start or end blocks which no other hook sees. */
#pragma once

#include "preload/arch/gb-thunks.h"

#pragma GCC visibility push(hidden)

bool gb_unseen_handle_destroy (GbHookedCall *call);
bool gb_unseen_handle_stranger (GbHookedCall *call);

#pragma GCC visibility pop
