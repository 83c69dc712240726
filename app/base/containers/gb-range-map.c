/* gb-range-map.c: disjoint address ranges in a balanced tree.
 *
 * Each span is its own key, ordered by its end.  Ranges never overlap, so shrinking one in place
 * keeps the order.
 */
#include "base/containers/gb-range-map.h"

struct GbRangeMap
{
  GTree *spans;
};

static int
compare_ends (gconstpointer a, gconstpointer b, gpointer user_data)
{
  const GbSpan *left = a;
  const GbSpan *right = b;

  return (left->end > right->end) - (left->end < right->end);
}

static GbSpan *
first_after (const GbRangeMap *self, guint64 address)
{
  GbSpan wanted = { .end = address };
  GTreeNode *node = g_tree_upper_bound (self->spans, &wanted);

  return node ? g_tree_node_key (node) : NULL;
}

GbRangeMap *
gb_range_map_new (void)
{
  GbRangeMap *self = g_new (GbRangeMap, 1);

  self->spans = g_tree_new_full (compare_ends, NULL, g_free, NULL);
  return self;
}

void
gb_range_map_free (GbRangeMap *self)
{
  g_tree_unref (self->spans);
  g_free (self);
}

const GbSpan *
gb_range_map_next (const GbRangeMap *self, guint64 address)
{
  return first_after (self, address);
}

const GbSpan *
gb_range_map_find (const GbRangeMap *self, guint64 address)
{
  const GbSpan *span = first_after (self, address);

  return span && span->begin <= address ? span : NULL;
}

void
gb_range_map_insert (GbRangeMap *self, const GbSpan *span)
{
  g_tree_insert (self->spans, g_memdup2 (span, sizeof *span), NULL);
}

void
gb_range_map_clear (GbRangeMap *self, GbSpanFunc removed, gpointer user_data)
{
  for (GTreeNode *node = g_tree_node_first (self->spans); node != NULL && removed != NULL;
       node = g_tree_node_next (node))
    removed (g_tree_node_key (node), user_data);
  g_tree_remove_all (self->spans);
}

void
gb_range_map_remove (GbRangeMap *self, guint64 begin, guint64 end, GbSpanFunc removed,
                     gpointer user_data)
{
  GbSpan *span;

  while (begin < end && (span = first_after (self, begin)) && span->begin < end)
    {
      GbSpan before = *span;
      GbSpan piece = *span;

      piece.begin = before.end = MAX (span->begin, begin);
      piece.end = MIN (span->end, end);
      if (span->end > end)
        span->begin = end;
      else
        g_tree_remove (self->spans, span);
      if (before.begin < before.end)
        gb_range_map_insert (self, &before);
      if (removed != NULL)
        removed (&piece, user_data);
      begin = piece.end;
    }
}
