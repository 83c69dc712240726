/* gb-node-order-private.h: the order of a node's children. */
#pragma once

#include "analysis/pivot/gb-nodes-internal.h"

/* Splits @node, completes its children's cells and puts them in the view's order. */
gboolean gb_nodes_sort (GbNodes *self, GbNode *node, GCancellable *cancellable, GError **error);
