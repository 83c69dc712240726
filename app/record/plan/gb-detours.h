/* gb-detours.h: works out how functions can be patched. */
#pragma once

#include "record/plan/gb-target.h"

/* Fills in the detours of @n @sites, which stand for @targets, in order of address.  A site that
 * cannot be patched safely is left with none. */
void gb_detours_plan (GbPlanFile *file, const GbHookTarget *targets, GbHookSite *sites, guint n);

/* The address to which the function at @address jumps at once, or 0. */
guint64 gb_detours_find_forwarding (GbPlanFile *file, guint64 address);
