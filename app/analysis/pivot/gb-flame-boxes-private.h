/* gb-flame-boxes-private.h: laying out nodes as boxes. */
#pragma once

#include "analysis/pivot/gb-flame-boxes.h"
#include "analysis/pivot/gb-nodes-internal.h"

/* See gb_pivot_list_flame(). */
GArray *gb_flame_boxes_list (GbNodes *nodes, const char *const *path, double min_width,
                             guint max_depth, GCancellable *cancellable, GError **error);
