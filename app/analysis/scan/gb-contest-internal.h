/* gb-contest-internal.h: the highest peaks of groups, from strides and as little tape as will do.
 */
#pragma once

#include "analysis/scan/gb-strides-internal.h"

/* Sets the exact @peaks of the @n_wanted highest groups, and of any that ties with them.  The
 * others get a figure below those.  @strides were made for the other arguments. */
gboolean gb_contest_find_peaks (const GbPlan *plan, const GbChooser *chooser, GbStrides *strides,
                                guint n_groups, guint n_wanted, gint64 *peaks,
                                GCancellable *cancellable, GError **error);
