/* gb-reach.c: marks the blocks that roots reach, and chooses the edges that count for holding. */
#include "record/scan/gb-reach.h"

#include "base/containers/gb-memory.h"
#include "record/scan/gb-dominators.h"

#include <string.h>

#define UNMARKED 0xff
#define LEAD 12

/* The best way in which a block is reached. */
typedef enum
{
  TIER_LASTING,
  TIER_LASTING_INTERIOR,
  TIER_PASSING,
  TIER_PASSING_INTERIOR,
  TIER_LOST,
} Tier;

typedef struct
{
  const GbHeapGraph *graph;
  guint8 *marks;
  guint32 *pending;
} Marking;

static Marking
begin_marking (const GbHeapGraph *graph)
{
  gsize n = (gsize) graph->n_blocks + graph->n_roots + 1;

  return (Marking){ graph, memset (gb_new_large (guint8, n), UNMARKED, n),
                    gb_new_large (guint32, n) };
}

/* Gives @mark to the unmarked blocks that @from leads to, going on only from those at or above
 * @lowest.  Going by breadth lets it fetch ahead. */
static inline void
spread (Marking *self, guint32 from, guint32 lowest, guint8 mark, gboolean through_middles)
{
  const GbHeapGraph *graph = self->graph;
  gsize n_pending = 0;

  self->pending[n_pending++] = from;
  for (gsize at = 0; at < n_pending; at++)
    {
      guint32 node = self->pending[at];

      if (at + 2 * LEAD < n_pending)
        {
          __builtin_prefetch (&graph->first_edges[self->pending[at + 2 * LEAD]]);
          __builtin_prefetch (&graph->edges[graph->first_edges[self->pending[at + LEAD]]]);
        }
      for (guint32 i = graph->first_edges[node]; i < graph->first_edges[node + 1]; i++)
        {
          guint32 edge = graph->edges[i], block = GB_EDGE_BLOCK (edge);

          if (self->marks[block] == UNMARKED && (through_middles || !GB_EDGE_IS_INTERIOR (edge)))
            {
              self->marks[block] = mark;
              self->pending[n_pending] = block;
              n_pending += block >= lowest;
            }
        }
    }
}

static inline gboolean
has_interior_edge (const GbHeapGraph *graph, guint32 node)
{
  guint32 all = 0;

  for (guint32 i = graph->first_edges[node]; i < graph->first_edges[node + 1]; i++)
    all |= graph->edges[i];
  return GB_EDGE_IS_INTERIOR (all);
}

/* From the roots that have @mark: that to what they surely reach, and the next to the rest. */
static void
spread_from_roots (Marking *self, guint8 mark)
{
  guint32 n_nodes = self->graph->n_blocks + self->graph->n_roots;

  /* Roots come last, and most blocks point to older ones, so a sweep down reads edges in order. */
  for (guint32 node = n_nodes; node-- > 0;)
    if (self->marks[node] == mark)
      spread (self, node, node, mark, FALSE);
  for (guint32 node = 0; node < n_nodes; node++)
    if (self->marks[node] == mark && has_interior_edge (self->graph, node))
      spread (self, node, 0, mark + 1, TRUE);
}

static void
mark_lost (Marking *self, guint32 leader)
{
  const GbHeapGraph *graph = self->graph;
  gsize n_pending = 0;

  self->marks[leader] = GB_BLOCK_LOST;
  for (self->pending[n_pending++] = leader; n_pending > 0;)
    {
      guint32 node = self->pending[--n_pending];

      for (guint32 i = graph->first_edges[node]; i < graph->first_edges[node + 1]; i++)
        {
          guint32 block = GB_EDGE_BLOCK (graph->edges[i]);

          if (self->marks[block] == UNMARKED)
            self->pending[n_pending++] = block;
          else if (self->marks[block] != GB_BLOCK_LOST || block == leader)
            continue;
          self->marks[block] = GB_BLOCK_INDIRECTLY_LOST;
        }
    }
}

guint8 *
gb_heap_graph_find_reach (const GbHeapGraph *self)
{
  Marking marking = begin_marking (self);

  G_STATIC_ASSERT (GB_BLOCK_POSSIBLY_LOST == GB_BLOCK_REACHABLE + 1);
  memset (marking.marks + self->n_blocks, GB_BLOCK_REACHABLE, self->n_roots);
  spread_from_roots (&marking, GB_BLOCK_REACHABLE);
  for (guint32 block = 0; block < self->n_blocks; block++)
    if (marking.marks[block] == UNMARKED)
      mark_lost (&marking, block);
  g_free (marking.pending);
  return marking.marks;
}

/* ---- Holders */

static guint8 *
find_tiers (const GbHeapGraph *graph)
{
  Marking marking = begin_marking (graph);

  for (guint32 root = 0; root < graph->n_roots; root++)
    marking.marks[graph->n_blocks + root] = graph->is_passing[root] ? TIER_PASSING : TIER_LASTING;
  spread_from_roots (&marking, TIER_LASTING);
  spread_from_roots (&marking, TIER_PASSING);
  for (guint32 block = 0; block < graph->n_blocks; block++)
    marking.marks[block] = MIN (marking.marks[block], TIER_LOST);
  g_free (marking.pending);
  return marking.marks;
}

static inline gboolean
edge_holds (Tier from, Tier to, guint32 edge)
{
  if (to == TIER_LASTING || to == TIER_PASSING)
    return from == to && !GB_EDGE_IS_INTERIOR (edge);
  return from / 2 == to / 2;
}

guint32 *
gb_heap_graph_find_holders (const GbHeapGraph *self, const guint8 *reach)
{
  g_autofree guint8 *tiers = find_tiers (self);
  guint32 several = GB_NODE_SEVERAL (self), none = GB_NODE_NONE (self), n = 0;
  g_autofree guint32 *first = gb_new_large (guint32, (gsize) none + 2);
  g_autofree guint32 *targets = gb_new_large (guint32, (gsize) self->first_edges[several] + none);

  for (guint32 node = 0; node < several; node++)
    {
      first[node] = n;
      for (guint32 i = self->first_edges[node]; i < self->first_edges[node + 1]; i++)
        if (edge_holds (tiers[node], tiers[GB_EDGE_BLOCK (self->edges[i])], self->edges[i]))
          targets[n++] = GB_EDGE_BLOCK (self->edges[i]);
    }

  first[several] = n;
  for (guint32 root = self->n_blocks; root < several; root++)
    targets[n++] = root;
  targets[n++] = none;
  first[none] = n;
  for (guint32 block = 0; block < self->n_blocks; block++)
    if (reach[block] == GB_BLOCK_LOST)
      targets[n++] = block;
  first[none + 1] = n;
  return gb_find_dominators (first, targets, none + 1, several);
}
