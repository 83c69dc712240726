/* gb-patch.h: hooks a function by its code, so that every call is seen however it was bound. */
#pragma once

#include "capture/gb-attach-request.h"
#include "preload/arch/gb-thunks.h"
#include "preload/hooks/gb-code-writer.h"
#include "preload/log/gb-modules.h"

#pragma GCC visibility push(hidden)

/* Sends calls of site @index of @plan to a copy of @hook.  No thread may be running there.  False
 * if the code is left as it was. */
bool gb_patch_apply (GbCodeWriter *writer, GbLoadedModule *module, const GbHookPlan *plan,
                     size_t index, const GbHook *hook);

/* While patches are deferred, their jumps are only noted.  Deferring unwants all earlier ones. */
void gb_patch_defer (bool defers);
const GbPatchNote *gb_patch_list_notes (uint64_t *n);

#pragma GCC visibility pop
