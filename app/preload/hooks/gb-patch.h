/* gb-patch.h: hooks a function by its code, so that every call is seen however it was bound. */
#pragma once

#include "preload/arch/gb-thunks.h"
#include "preload/hooks/gb-code-writer.h"
#include "preload/log/gb-modules.h"

#pragma GCC visibility push(hidden)

/* Maps the module's island, with room for @n_sites, within a jump of its code.  It may fail. */
void gb_patch_prepare (GbLoadedModule *module, size_t n_sites);

/* Sends calls of @site, the plan's @index, to a copy of @hook.  No thread may be running there.
 * False if the code is left as it was. */
bool gb_patch_apply (GbCodeWriter *writer, const GbLoadedModule *module, size_t index,
                     const GbHookSite *site, const GbHook *hook);

#pragma GCC visibility pop
