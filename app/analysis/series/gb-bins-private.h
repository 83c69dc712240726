/* gb-bins-private.h: filling the bins of a series from a plan's rows. */
#pragma once

#include "analysis/scan/gb-plan-internal.h"
#include "analysis/scan/gb-strides-internal.h"
#include "analysis/series/gb-line.h"

/* Fills @series, whose grid and zeroed lines are set.  @range is the series' own: for snapshots and
 * counters @plan starts earlier, so as to know what was held on entering.  @chooser gives each row
 * its line.  @measure is what is drawn of a profile, and otherwise NULL. */
gboolean gb_bins_fill (GbSeries *series, const GbPlan *plan, GbRange range,
                       const GbChooser *chooser, const GbColumn *measure, GCancellable *cancellable,
                       GError **error);

typedef enum
{
  GB_STRIDING_FAILED,
  GB_STRIDING_UNSUITED,    /* the bins must be filled in the other way */
  GB_STRIDING_LACKS_HIGHS, /* the lines' own are too low */
  GB_STRIDING_DONE,
} GbStriding;

/* The same for blocks, from @strides that were made for @plan and @chooser. */
GbStriding gb_bins_fill_by_strides (GbSeries *series, const GbPlan *plan, const GbChooser *chooser,
                                    GbStrides *strides, gboolean needs_highs,
                                    GCancellable *cancellable, GError **error);
