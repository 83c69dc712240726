/* gb-bin-follower-private.h: follows the levels of a series' lines through a run of its bins. */
#pragma once

#include "analysis/scan/gb-lanes-internal.h"
#include "analysis/scan/gb-strides-internal.h"
#include "analysis/series/gb-line.h"

typedef struct
{
  GbSeries *series;
  const GbTick *edges; /* one more than the bins */
  guint n_lines;       /* at least one */
  guint bin;
  gboolean is_open;
  gint64 *levels; /* set them for the first bin before anything else is done */
  gint64 *highs;
  gint64 total;
  gint64 total_high;
  gboolean is_at_high; /* and the lines' levels there are still to be noted */
  GbLanes lanes;
} GbBinFollower;

/* Borrows @series and @edges, and begins at @bin. */
void gb_bin_follower_init (GbBinFollower *self, GbSeries *series, const GbTick *edges, guint bin);
void gb_bin_follower_clear (GbBinFollower *self);

/* Closes the bins before @bin. */
void gb_bin_follower_move (GbBinFollower *self, guint bin);

void gb_bin_follower_change (GbBinFollower *self, GbTick tick, guint line, gint64 change);

/* For one sweep, which also sets the levels. */
GbSweep gb_bin_follower_make_sweep (GbBinFollower *self, const GbChooser *chooser);

/* @stride must lie in one bin.  FALSE if a line may have been higher than it shows. */
gboolean gb_bin_follower_take_stride (GbBinFollower *self, const GbStride *stride);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GbBinFollower, gb_bin_follower_clear)
