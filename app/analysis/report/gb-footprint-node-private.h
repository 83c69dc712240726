/* gb-footprint-node-private.h: builds, compares and trims the trees of the footprint report. */
#pragma once

#include "analysis/report/gb-footprint-node.h"

/* Its size is not known yet.  Takes @view, which may be NULL. */
GbFootprintNode *gb_footprint_node_new (const char *label, GbView *view);
void gb_footprint_node_free (GbFootprintNode *self);

/* Takes @child, and adds its size. */
void gb_footprint_node_add (GbFootprintNode *self, GbFootprintNode *child);

/* Sums the first data column of the node's own view, with a level of owners for each of the
 * view's first @n_levels group columns.  With no rows the size stays unknown. */
gboolean gb_footprint_node_fill (GbFootprintNode *self, GbTrace *trace, guint n_levels,
                                 GCancellable *cancellable, GError **error);

/* A copy of @view, for the rows whose first group column is @value (which may be NULL). */
GbView *gb_footprint_narrow_view (const GbView *view, const char *value);

/* Sets the baselines from @before, matching owners by label.  Those that are gone have size 0. */
void gb_footprint_node_compare (GbFootprintNode *self, const GbFootprintNode *before);

/* Sorts the owners at every level, and folds those past @limit (unless 0) into one. */
void gb_footprint_node_trim (GbFootprintNode *self, guint limit);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbFootprintNode, gb_footprint_node_free)
