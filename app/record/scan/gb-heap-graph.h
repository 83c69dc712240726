/* gb-heap-graph.h: who points to whom.
 *
 * The nodes are the blocks, in order of address, and then the roots.  An edge leads to a block.
 */
#pragma once

#include <glib.h>

#define GB_EDGE(block, is_interior) ((guint32) (block) << 1 | (is_interior))
#define GB_EDGE_BLOCK(edge) ((edge) >> 1)
#define GB_EDGE_IS_INTERIOR(edge) ((edge) &1) /* it points into the middle, for no known reason */

typedef struct
{
  guint32 n_blocks;
  guint32 n_roots;
  guint32 *first_edges; /* for each node, and one more */
  guint32 *edges;
  GPtrArray *root_names;
  guint8 *is_passing; /* for each root: a stack or registers, which may hold stale pointers */
} GbHeapGraph;

static inline void
gb_heap_graph_free (GbHeapGraph *self)
{
  g_free (self->first_edges);
  g_free (self->edges);
  g_clear_pointer (&self->root_names, g_ptr_array_unref);
  g_free (self->is_passing);
  g_free (self);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbHeapGraph, gb_heap_graph_free)
