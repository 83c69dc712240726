/* gb-indirect.h: allocators whose functions the loader chooses, as with ifunc or target_clones. */
#pragma once

#include "record/plan/gb-target.h"

/* Replaces each such target by the functions that it may choose. */
void gb_indirect_resolve (GbTargetSearch *search);
