/* gb-playback-internal.h: answers from a layer's tape, for the plans that it can serve. */
#pragma once

#include "analysis/scan/gb-plan-internal.h"
#include "analysis/scan/gb-steps-internal.h"

/* Whether there is a tape, and it can tell which steps are of the blocks that @plan lists. */
gboolean gb_playback_can_serve (const GbPlan *plan);

/* As gb_sweep(), which must have groups by key or none. */
gboolean gb_playback_sweep (const GbPlan *plan, GbTick from, GbTick to, const GbSweep *sweep,
                            GCancellable *cancellable, GError **error);

/* Some of the steps of one zone: for each of @rows, how many blocks started and how many ended. */
typedef void (*GbZoneFunc) (guint zone, const GbRows *rows, const guint64 *const counts[2],
                            gpointer user_data);

/* Counts the steps before each of @edges, which must not fall, and from the edge before it on.  The
 * rows have keys and sizes, and those that fail the filter are dropped.  The plan's range and keys
 * play no part. */
gboolean gb_playback_count (const GbPlan *plan, const GbTick *edges, guint n_edges, GbZoneFunc func,
                            gpointer user_data, GCancellable *cancellable, GError **error);

/* Roughly what that costs, in rows read. */
guint64 gb_playback_guess_cost (const GbPlan *plan, const GbTick *edges, guint n_edges);
