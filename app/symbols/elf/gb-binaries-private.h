/* gb-binaries-private.h: how the readers of symbols reach the files that were kept. */
#pragma once

#include "symbols/elf/gb-binaries.h"
#include "symbols/elf/gb-build.h"

/* Opens those parts of @build that it lacks and that were kept, in @self or, if that is NULL, in
 * the user's cache. */
void gb_binaries_lend (GbBinaries *self, GbBuild *build);
