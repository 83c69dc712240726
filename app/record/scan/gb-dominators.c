/* gb-dominators.c: Lengauer and Tarjan's algorithm with path compression, and without recursion.
 *
 * Nodes go by their number in preorder, from 1.  The variant that climbs the tree in place of
 * keeping buckets is quadratic on a list whose items are also in a table, and heaps have those.
 */
#include "record/scan/gb-dominators.h"

#include "base/containers/gb-memory.h"

#include <string.h>

typedef struct
{
  guint32 ancestor; /* at first its parent; later a short cut */
  guint32 label;    /* the node with the least semidominator on the way there */
  guint32 semi;
} Link;

typedef struct
{
  guint32 n;
  guint32 *numbers; /* by node; 0 if it was not reached */
  guint32 *parents;
  guint32 *first_sources; /* the edges that come in, but for the tree's own */
  guint32 *sources;
  Link *links;
  guint32 *path;
} Search;

static void
number_nodes (Search *self, const guint32 *first, const guint32 *targets, guint32 start)
{
  guint32 *nodes = self->path, *next = self->first_sources; /* both by number, for now */
  guint32 at = self->numbers[start] = self->n = 1;

  nodes[1] = start;
  next[1] = first[start];
  self->parents[1] = 0;
  while (at != 0)
    if (next[at] == first[nodes[at] + 1])
      at = self->parents[at];
    else
      {
        guint32 node = targets[next[at]++];

        if (self->numbers[node] != 0)
          continue;
        self->parents[++self->n] = at;
        at = self->numbers[node] = self->n;
        nodes[at] = node;
        next[at] = first[node];
      }
}

static void
list_sources (Search *self, const guint32 *first, const guint32 *targets, guint32 n_nodes)
{
  guint32 *ends = memset (self->first_sources, 0, ((gsize) self->n + 2) * sizeof (guint32));

  for (guint pass = 0; pass < 2; pass++)
    {
      for (guint32 node = 0; node < n_nodes; node++)
        for (guint32 i = first[node]; self->numbers[node] != 0 && i < first[node + 1]; i++)
          {
            guint32 from = self->numbers[node], to = self->numbers[targets[i]];

            if (self->parents[to] != from && pass == 0)
              ends[to]++;
            else if (self->parents[to] != from)
              self->sources[--ends[to]] = from;
          }
      for (guint32 i = 1; pass == 0 && i <= self->n + 1; i++)
        ends[i] += ends[i - 1];
      if (pass == 0)
        self->sources = gb_new_large (guint32, (gsize) ends[self->n] + 1);
    }
}

/* Of the nodes from @node up that are numbered above @done, the one with the least semi. */
static guint32
evaluate (Search *self, guint32 node, guint32 done)
{
  Link *links = self->links;
  gsize depth = 0;

  for (guint32 at = node; links[at].ancestor > done; at = links[at].ancestor)
    self->path[depth++] = at;
  while (depth > 0)
    {
      Link *link = &links[self->path[--depth]];
      const Link *above = &links[link->ancestor];

      if (links[above->label].semi < links[link->label].semi)
        link->label = above->label;
      link->ancestor = above->ancestor;
    }
  return links[node].label;
}

/* Leaves each node's dominator in place of its parent. */
static void
find_dominators (Search *self)
{
  g_autofree guint32 *waiting = gb_new_large0 (guint32, (gsize) self->n + 1);
  guint32 *dominators = self->parents; /* and, for a node that waits, the next that does */
  Link *links = self->links = gb_new_large (Link, (gsize) self->n + 1);

  for (guint32 i = 1; i <= self->n; i++)
    links[i] = (Link){ self->parents[i], i, self->parents[i] };
  for (guint32 node = self->n; node >= 1; node--)
    {
      guint32 semi = links[node].semi;

      for (guint32 at = waiting[node], next; at != 0; at = next)
        {
          guint32 least = evaluate (self, at, node);

          next = dominators[at];
          dominators[at] = links[least].semi < node ? least : node;
        }
      for (guint32 i = self->first_sources[node]; i < self->first_sources[node + 1]; i++)
        {
          guint32 from = self->sources[i];

          from = from > node ? links[evaluate (self, from, node)].semi : from;
          semi = MIN (semi, from);
        }
      links[node].semi = semi;
      dominators[node] = waiting[semi];
      waiting[semi] = node;
    }
  dominators[1] = 1;
  for (guint32 node = 2; node <= self->n; node++)
    if (dominators[node] != links[node].semi)
      dominators[node] = dominators[dominators[node]];
  g_free (links);
}

guint32 *
gb_find_dominators (const guint32 *first, const guint32 *targets, guint32 n_nodes, guint32 start)
{
  gsize room = (gsize) n_nodes + 2;
  Search self = { .numbers = gb_new_large0 (guint32, room),
                  .parents = gb_new_large (guint32, room),
                  .first_sources = gb_new_large (guint32, room),
                  .path = gb_new_large (guint32, room) };
  guint32 *nodes = self.path;

  number_nodes (&self, first, targets, start);
  list_sources (&self, first, targets, n_nodes);
  find_dominators (&self);

  for (guint32 node = 0; node < n_nodes; node++)
    nodes[self.numbers[node]] = node;
  for (guint32 node = 0; node < n_nodes; node++)
    self.numbers[node] = self.numbers[node] != 0 ? nodes[self.parents[self.numbers[node]]] : start;
  g_free (self.parents);
  g_free (self.first_sources);
  g_free (self.sources);
  g_free (self.path);
  return self.numbers;
}
