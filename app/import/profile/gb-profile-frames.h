/* gb-profile-frames.h: drops the allocator's own frames from a profile's stacks. */
#pragma once

#include "store/gb-catalog.h"

/* pprof's regular expressions for the functions to drop, and for exceptions to that. */
#define GB_PROPERTY_DROP_FRAMES "drop_frames"
#define GB_PROPERTY_KEEP_FRAMES "keep_frames"

/* Call once the locations have their names.  Other traces are left alone. */
void gb_profile_trim_frames (GbCatalog *catalog);
