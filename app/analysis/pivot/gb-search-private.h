/* gb-search-private.h: finding a label among nodes, open or not. */
#pragma once

#include "analysis/pivot/gb-nodes-internal.h"

/* Moves @node to the next whose label contains @text, ignoring case and wrapping round; or to NULL.
 */
gboolean gb_search_nodes (GbNodes *nodes, const char *text, gboolean backwards, GbNode **node,
                          GCancellable *cancellable, GError **error);

/* As gb_pivot_count_matches(). */
gboolean gb_search_count (GbNodes *nodes, const char *text, const GbNode *subject, guint most,
                          guint *position, guint *count, GCancellable *cancellable, GError **error);
