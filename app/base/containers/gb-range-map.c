/* gb-range-map.c: disjoint address ranges in short sorted arrays, which a balanced tree orders.
 *
 * A leaf holds the ranges that end after the limit of the leaf before it, and no later than its
 * own.  The last leaf lies outside the tree, so a small map is only an array.  No other is empty.
 */
#include "base/containers/gb-range-map.h"

#include <string.h>

#define LEAF_LENGTH 32

typedef struct
{
  guint64 limit;
  guint length;
  guint capacity;
  GbSpan *spans;
} Leaf;

struct GbRangeMap
{
  GTree *leaves; /* NULL until the last leaf first splits */
  Leaf last;
};

static int
compare_limits (gconstpointer a, gconstpointer b, gpointer user_data)
{
  const Leaf *left = a;
  const Leaf *right = b;

  return (left->limit > right->limit) - (left->limit < right->limit);
}

static void
leaf_free (gpointer leaf)
{
  g_free (((Leaf *) leaf)->spans);
  g_free (leaf);
}

static void
leaf_resize (Leaf *self, guint capacity)
{
  self->spans = g_renew (GbSpan, self->spans, self->capacity = capacity);
}

/* How many of its ranges end at or before @address. */
static inline guint
leaf_count_before (const Leaf *self, guint64 address)
{
  guint low = 0, high = self->length;

  while (low < high)
    {
      guint middle = (low + high) / 2;

      if (self->spans[middle].end > address)
        high = middle;
      else
        low = middle + 1;
    }
  return low;
}

/* The leaf for a range whose last byte is @address. */
static inline Leaf *
find_leaf (const GbRangeMap *self, guint64 address)
{
  GTreeNode *node = self->leaves ? g_tree_upper_bound (self->leaves, &(Leaf){ address }) : NULL;

  return node != NULL ? g_tree_node_key (node) : (Leaf *) &self->last;
}

static GbSpan *
first_after (const GbRangeMap *self, guint64 address, Leaf **leaf)
{
  guint at = leaf_count_before (*leaf = find_leaf (self, address), address);

  if (at == (*leaf)->length && *leaf != &self->last)
    {
      *leaf = find_leaf (self, (*leaf)->limit);
      at = 0;
    }
  return at < (*leaf)->length ? &(*leaf)->spans[at] : NULL;
}

/* Moves the first half of a full @leaf into a new one, and returns that. */
static Leaf *
split (GbRangeMap *self, Leaf *leaf)
{
  const guint half = LEAF_LENGTH / 2;
  Leaf *lower = g_new (Leaf, 1);

  *lower = (Leaf){ leaf->spans[half - 1].end, half, half,
                   g_memdup2 (leaf->spans, half * sizeof (GbSpan)) };
  memcpy (leaf->spans, leaf->spans + half, half * sizeof (GbSpan));
  leaf->length = half;
  if (self->leaves == NULL)
    self->leaves = g_tree_new_full (compare_limits, NULL, leaf_free, NULL);
  g_tree_insert (self->leaves, lower, NULL);
  return lower;
}

static void
erase (GbRangeMap *self, Leaf *leaf, GbSpan *span)
{
  memmove (span, span + 1, (leaf->spans + --leaf->length - span) * sizeof *span);
  if (leaf == &self->last)
    return;
  if (leaf->length == 0)
    g_tree_remove (self->leaves, leaf);
  else if (leaf->length <= leaf->capacity / 4)
    leaf_resize (leaf, leaf->capacity / 2);
}

GbRangeMap *
gb_range_map_new (void)
{
  return g_new0 (GbRangeMap, 1);
}

void
gb_range_map_free (GbRangeMap *self)
{
  gb_range_map_clear (self, NULL, NULL);
  g_free (self);
}

const GbSpan *
gb_range_map_next (const GbRangeMap *self, guint64 address)
{
  Leaf *leaf;

  return first_after (self, address, &leaf);
}

const GbSpan *
gb_range_map_find (const GbRangeMap *self, guint64 address)
{
  const GbSpan *span = gb_range_map_next (self, address);

  return span && span->begin <= address ? span : NULL;
}

void
gb_range_map_insert (GbRangeMap *self, const GbSpan *span)
{
  Leaf *leaf = find_leaf (self, span->end - 1);
  guint at;

  if (leaf->length == LEAF_LENGTH)
    {
      Leaf *lower = split (self, leaf);

      leaf = span->end <= lower->limit ? lower : leaf;
    }
  if (leaf->length == leaf->capacity)
    leaf_resize (leaf, MAX (2 * leaf->capacity, 2));
  at = leaf_count_before (leaf, span->end);
  memmove (&leaf->spans[at + 1], &leaf->spans[at], (leaf->length++ - at) * sizeof *span);
  leaf->spans[at] = *span;
}

static void
visit (const Leaf *leaf, GbSpanFunc function, gpointer user_data)
{
  for (guint i = 0; function != NULL && i < leaf->length; i++)
    function (&leaf->spans[i], user_data);
}

void
gb_range_map_clear (GbRangeMap *self, GbSpanFunc removed, gpointer user_data)
{
  for (GTreeNode *node = self->leaves ? g_tree_node_first (self->leaves) : NULL; node != NULL;
       node = g_tree_node_next (node))
    visit (g_tree_node_key (node), removed, user_data);
  visit (&self->last, removed, user_data);
  g_clear_pointer (&self->leaves, g_tree_unref);
  g_free (self->last.spans);
  self->last = (Leaf){ 0 };
}

void
gb_range_map_remove (GbRangeMap *self, guint64 begin, guint64 end, GbSpanFunc removed,
                     gpointer user_data)
{
  GbSpan *span;
  Leaf *leaf;

  while (begin < end && (span = first_after (self, begin, &leaf)) && span->begin < end)
    {
      GbSpan before = *span;
      GbSpan piece = *span;

      piece.begin = before.end = MAX (span->begin, begin);
      piece.end = MIN (span->end, end);
      if (span->end > end)
        span->begin = end;
      else
        erase (self, leaf, span);
      if (before.begin < before.end)
        gb_range_map_insert (self, &before);
      if (removed != NULL)
        removed (&piece, user_data);
      begin = piece.end;
    }
}
