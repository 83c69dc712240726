/* gb-stacks-internal.h: stacks as a view shows them, whole or flipped. */
#pragma once

#include "analysis/trace/gb-frames-internal.h"

/* Each distinct stack that is shown is one node of the tree.  Under a flip, node 0 means that the
 * stack does not hold the frame, and its row is not listed. */
typedef struct
{
  GbTrace *trace;
  const GbFrameTable *frames;
  const GbTree *tree;
  const guint32 *of_stack;
  gboolean reversed; /* read from the node up to the root */

  GbTree *own_tree;
  guint32 *own_map;
} GbStacks;

/* Borrows @trace.  With @of_holds, these are the paths of its GbHolds in place of its stacks. */
GbStacks *gb_stacks_new (GbTrace *trace, gboolean of_holds, GbFlip flip, const char *name,
                         gboolean by_module);

/* Each stack read outwards from its innermost frame, or with @from_blame, from the blamed one. */
GbStacks *gb_stacks_new_bottom_up (GbTrace *trace, gboolean from_blame);
void gb_stacks_free (GbStacks *self);

/* The label of the node's own frame. */
const char *gb_stacks_get_label (const GbStacks *self, guint32 node);

/* Replaces the contents of @labels with the node's frames, in the order shown. */
void gb_stacks_list_labels (const GbStacks *self, guint32 node, GPtrArray *labels);

/* For each node, the innermost node at or above it whose frame passes @test, or 0. */
typedef gboolean (*GbFrameTest) (GbTrace *trace, const GbFrameName *frame, gconstpointer data);
guint32 *gb_stacks_find_innermost (const GbStacks *self, GbFrameTest test, gconstpointer data);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbStacks, gb_stacks_free)
