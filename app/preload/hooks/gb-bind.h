/* gb-bind.h: hooks a function by its name, where its code cannot be patched.  Calls from inside its
 * own module are then not seen. */
#pragma once

#include "preload/arch/gb-thunks.h"
#include "preload/hooks/gb-code-writer.h"
#include "preload/log/gb-modules.h"

#pragma GCC visibility push(hidden)

/* Makes the module's symbols for the hook's function lead to a copy of @hook.  False if the
 * function is not exported.  @n_symbols is the size of its dynamic symbol table. */
bool gb_bind (GbCodeWriter *writer, const GbLoadedModule *module, size_t n_symbols,
              const GbHook *hook);

/* Redirects the references to those functions that the loader has resolved already. */
void gb_bind_finish (void);

#pragma GCC visibility pop
