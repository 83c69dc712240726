/* gb-strangers.h: allocators whose blocks cannot be recorded.  A call to one makes a gap. */
#pragma once

#include "record/plan/gb-target.h"

/* Call it last: it leaves out the allocators that have a target already. */
void gb_strangers_find (GbTargetSearch *search);
