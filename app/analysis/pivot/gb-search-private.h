/* gb-search-private.h: finding a label among nodes, open or not. */
#pragma once

#include "analysis/pivot/gb-nodes-internal.h"

/* Moves @node to the next whose label contains @text, ignoring case and wrapping round; or to NULL.
 */
gboolean gb_search_nodes (GbNodes *nodes, const char *text, gboolean backwards, GbNode **node,
                          GCancellable *cancellable, GError **error);
