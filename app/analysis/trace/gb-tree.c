/* gb-tree.c: building a tree of frames.
 *
 * A real tree has millions of nodes and most have a child or two, so a look-up in a hash table
 * would mostly wait for memory to learn that the child is new.  Children are therefore a list, with
 * a few bits in the parent that usually rule a frame out, and only long lists are hashed.
 */
#include "analysis/trace/gb-tree-internal.h"

#include "base/containers/gb-containers.h"
#include "base/containers/gb-memory.h"

#define LONG_LIST 12
#define HASHED G_MAXUINT32 /* as a first child */

struct GbTreeNode
{
  guint32 parent;
  guint32 frame;
  guint32 first_child;
  guint32 next_sibling; /* at the end: its number less its parent's */
  guint32 child_bits;   /* at the end: the size of its subtree */
};

typedef struct
{
  guint32 parent;
  guint32 frame;
  guint32 node;
} Edge;

void
gb_tree_free (GbTree *self)
{
  g_free (self->parents);
  g_free (self->frames);
  g_free (self->ends);
  g_free (self->of_stack);
  g_free (self);
}

void
gb_tree_builder_init (GbTreeBuilder *self, gsize expected_nodes)
{
  self->room = expected_nodes + 1024;
  self->nodes = gb_new_large (GbTreeNode, self->room);
  self->nodes[0] = (GbTreeNode){ 0 };
  self->n_nodes = 1;
  self->edges = gb_array_new_numbered (sizeof (Edge));
  self->index = gb_intern_new (self->edges, offsetof (Edge, node));
}

static inline guint32
add_node (GbTreeBuilder *self, guint32 parent, guint32 frame, guint32 next_sibling)
{
  if (G_UNLIKELY (self->n_nodes == self->room))
    {
      self->room += self->room / 2;
      self->nodes = g_renew (GbTreeNode, self->nodes, self->room);
    }
  self->nodes[self->n_nodes] = (GbTreeNode){ parent, frame, 0, next_sibling, 0 };
  return self->n_nodes++;
}

static guint32
descend_hashed (GbTreeBuilder *self, guint32 parent, guint32 frame)
{
  guint32 at;

  for (at = self->nodes[parent].first_child; at != 0 && at != HASHED;
       at = self->nodes[at].next_sibling)
    gb_intern_add (self->index, &(Edge){ parent, self->nodes[at].frame, at });
  self->nodes[parent].first_child = HASHED;

  at = gb_intern_add (self->index, &(Edge){ parent, frame, self->n_nodes });
  at = g_array_index (self->edges, Edge, at).node;
  return at == self->n_nodes ? add_node (self, parent, frame, 0) : at;
}

void
gb_tree_builder_prefetch (const GbTreeBuilder *self, guint32 parent)
{
  __builtin_prefetch (&self->nodes[parent], 1);
}

guint32
gb_tree_builder_descend (GbTreeBuilder *self, guint32 parent, guint32 frame)
{
  guint32 first = self->nodes[parent].first_child;
  guint32 bit = 1u << (frame * 0x9e3779b1u >> 27);
  guint32 child = self->nodes[parent].child_bits & bit ? first : 0;

  if (first == HASHED)
    return descend_hashed (self, parent, frame);
  for (guint n = 0; child != 0; child = self->nodes[child].next_sibling)
    if (self->nodes[child].frame == frame)
      return child;
    else if (++n == LONG_LIST)
      return descend_hashed (self, parent, frame);

  child = add_node (self, parent, frame, first);
  self->nodes[parent].first_child = child;
  self->nodes[parent].child_bits |= bit;
  return child;
}

GbTree *
gb_tree_builder_end (GbTreeBuilder *self, guint32 *of_stack, gsize n_stacks)
{
  g_autofree GbTreeNode *nodes = self->nodes;
  guint32 n = self->n_nodes;
  g_autofree guint32 *numbers = gb_new_large0 (guint32, n);
  GbTree *tree = g_new (GbTree, 1);

  gb_intern_free (self->index);
  g_array_unref (self->edges);

  /* Parents come first, so a pass backwards finds the size of each subtree.  That gives a node its
   * distance from its parent, and a pass forwards turns distances into numbers. */
  for (guint32 i = n - 1; i > 0; i--)
    {
      nodes[i].next_sibling = numbers[nodes[i].parent] + 1;
      nodes[i].child_bits = numbers[i] + 1;
      numbers[nodes[i].parent] += nodes[i].child_bits;
    }

  *tree = (GbTree){ n, gb_new_large (guint32, n), gb_new_large (guint32, n),
                    gb_new_large (guint32, n), of_stack };
  numbers[0] = tree->parents[0] = tree->frames[0] = 0;
  tree->ends[0] = n;
  for (guint32 i = 1; i < n; i++)
    {
      guint32 parent = numbers[nodes[i].parent];
      guint32 number = numbers[i] = parent + nodes[i].next_sibling;

      tree->parents[number] = parent;
      tree->frames[number] = nodes[i].frame;
      tree->ends[number] = number + nodes[i].child_bits;
    }

  for (gsize i = 0; i < n_stacks; i++)
    of_stack[i] = numbers[of_stack[i]];
  return tree;
}
