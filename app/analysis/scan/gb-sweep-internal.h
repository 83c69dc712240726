/* gb-sweep-internal.h: the starts and ends of listed blocks, in order.
 *
 * Peaks and graphs need this order, which is not the one that blocks are stored in.
 */
#pragma once

#include "analysis/scan/gb-scan-internal.h"
#include "analysis/scan/gb-steps-internal.h"

/* Sweeps the ticks from @from up to @to, which lie within the plan's, on this thread. */
gboolean gb_sweep (const GbPlan *plan, GbTick from, GbTick to, const GbSweep *sweep,
                   GCancellable *cancellable, GError **error);

/* How many threads suit a sweep of the whole plan, each with its own span of ticks. */
guint gb_sweep_count_workers (const GbPlan *plan);
