/* gb-balance-private.h: plain facts from a tape, for views that only add up.
 *
 * A tape tells how much of each key started and ended before the range, before the peak and before
 * the range's end, but not which start had which end.  Count, size, impacting size and at_peak are
 * the same for every way of matching them, so these facts simply match the earliest first.  Their
 * variants are therefore true of no row.
 */
#pragma once

#include "analysis/scan/gb-fact-table-internal.h"
#include "analysis/scan/gb-plan-internal.h"

/* Whether that would be much quicker than reading rows. */
gboolean gb_balance_is_quicker (const GbPlan *plan);

/* The plan must suit gb_playback_can_serve().  Only keys that stand for their kin have facts. */
gboolean gb_balance_fill_facts (GbFacts *self, const GbPlan *plan, GCancellable *cancellable,
                                GError **error);
