/* gb-holds-internal.h: the paths by which blocks are held, as a tree of frames. */
#pragma once

#include "analysis/trace/gb-frames-internal.h"

/* Its of_stack has a node for each GbHold of the catalog. */
const GbTree *gb_trace_get_hold_tree (GbTrace *self, gboolean by_module);
