/* gb-profile-view.h: what a view means for a trace of profiles.
 *
 * A profile is a state, and states do not add up.  So a view of a series lists the last profile
 * before the end of its range, unless it tells them apart by snapshot or time.  For other tables
 * these calls do nothing.
 */
#pragma once

#include "analysis/view/gb-view.h"

/* TRUE if @trace is a single profile, which has no time. */
gboolean gb_trace_is_one_profile (GbTrace *trace);

/* The one profile that @self lists over @range, or NULL if the range alone decides. */
const GbProfileFile *gb_view_choose_profile (const GbView *self, GbTrace *trace,
                                             const GbRange *range);

/* NULL, or for one profile of several, a sentence that says which. */
char *gb_view_describe_choice (const GbView *self, GbTrace *trace, const GbRange *range);

/* The range that holds just the profile called @name. */
gboolean gb_range_find_profile (GbRange *self, GbTrace *trace, const char *name, GError **error);

/* Drops the data columns that the profiles lack.  If none is left, shows those that they have. */
void gb_view_fit (GbView *self, GbTrace *trace);

/* FALSE for a preset that has nothing to show of @trace. */
gboolean gb_view_suits (const GbView *self, GbTrace *trace);

/* Fails if the view names a label that @trace lacks. */
gboolean gb_view_check_labels (const GbView *self, GbTrace *trace, GError **error);

/* The bytes that a graph draws: the first of the view's that the profiles have, or else any. */
const GbColumn *gb_view_choose_measure (const GbView *self, GbTrace *trace);
