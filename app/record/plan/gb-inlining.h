/* gb-inlining.h: where a file's debugging information says that functions were inlined. */
#pragma once

#include "record/plan/gb-target.h"

/* @address is in the copy.  Returns TRUE to end the search. */
typedef gboolean (*GbInlinedFunc) (const GbHookTarget *target, guint64 address, gpointer data);

/* The units that define the @n @targets are searched whole, and the others up to a limit, since
 * the program is waiting. */
void gb_inlining_find (GbPlanFile *file, const GbHookTarget *targets, guint n, GbInlinedFunc func,
                       gpointer data);
