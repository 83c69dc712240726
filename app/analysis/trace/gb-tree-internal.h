/* gb-tree-internal.h: stacks as a tree of frames in which equal paths are one node.
 *
 * Node 0 is the empty stack.  Nodes are numbered in preorder, so a parent precedes its children and
 * the nodes under n are exactly those from n + 1 up to ends[n].
 */
#pragma once

#include "base/containers/gb-intern.h"

typedef struct
{
  guint32 n_nodes;
  guint32 *parents;
  guint32 *frames;
  guint32 *ends;
  guint32 *of_stack; /* the node for each stack of the catalog */
} GbTree;

void gb_tree_free (GbTree *self);

typedef struct GbTreeNode GbTreeNode;

typedef struct
{
  GbTreeNode *nodes;
  gsize n_nodes;
  gsize room;
  GArray *edges;
  GbIntern *index;
} GbTreeBuilder;

void gb_tree_builder_init (GbTreeBuilder *self, gsize expected_nodes);

/* The child of @parent for @frame, made if it is new.  These numbers last only until the end. */
guint32 gb_tree_builder_descend (GbTreeBuilder *self, guint32 parent, guint32 frame);
void gb_tree_builder_prefetch (const GbTreeBuilder *self, guint32 parent);

/* Takes @of_stack, which holds the builder's numbers. */
GbTree *gb_tree_builder_end (GbTreeBuilder *self, guint32 *of_stack, gsize n_stacks);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbTree, gb_tree_free)
