/* gb-bins-private.h: filling the bins of a series from a plan's rows. */
#pragma once

#include "analysis/scan/gb-summary-internal.h"
#include "analysis/series/gb-line.h"

/* Which line each row belongs to.  With no summary, all are in the total alone. */
typedef struct
{
  const GbSummary *summary;
  const guint32 *by_fact;
  const GbColumn *measure; /* of a profile, what is drawn; otherwise NULL */
} GbLineChooser;

/* Fills @series, whose grid and zeroed lines are set.  @range is the series' own: for snapshots and
 * counters @plan starts earlier, so as to know what was held on entering. */
gboolean gb_bins_fill (GbSeries *series, const GbPlan *plan, GbRange range,
                       const GbLineChooser *chooser, GCancellable *cancellable, GError **error);
