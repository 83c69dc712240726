/* gb-dominators.h: the immediate dominators of a directed graph. */
#pragma once

#include <glib.h>

/* The edges of node i lead to @targets[@first[i]] and on, up to those of the next.  Returns each
 * node's immediate dominator; that of @start, and of a node that it does not reach, is @start. */
guint32 *gb_find_dominators (const guint32 *first, const guint32 *targets, guint32 n_nodes,
                             guint32 start);
