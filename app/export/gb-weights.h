/* gb-weights.h: the columns of a view that can weigh a stack, for formats that add rows up. */
#pragma once

#include "analysis/view/gb-view.h"

/* A copy of @view that keeps only the data columns that add up, the sorted one first.  It is
 * grouped by stack too if @with_stack or if it had no groups.  A GB_ERROR_USAGE if no column is
 * left. */
GbView *gb_view_copy_weights (const GbView *view, gboolean with_stack, GError **error);
