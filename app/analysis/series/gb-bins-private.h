/* gb-bins-private.h: filling the bins of a series from a plan's rows. */
#pragma once

#include "analysis/scan/gb-plan-internal.h"
#include "analysis/scan/gb-steps-internal.h"
#include "analysis/series/gb-line.h"

/* Fills @series, whose grid and zeroed lines are set.  @range is the series' own: for snapshots and
 * counters @plan starts earlier, so as to know what was held on entering.  @chooser gives each row
 * its line.  @measure is what is drawn of a profile, and otherwise NULL. */
gboolean gb_bins_fill (GbSeries *series, const GbPlan *plan, GbRange range,
                       const GbChooser *chooser, const GbColumn *measure, GCancellable *cancellable,
                       GError **error);
