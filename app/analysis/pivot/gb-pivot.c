/* gb-pivot.c: which nodes are open, and the row that each is on.
 *
 * A node knows how many rows it shows when open, whether or not it is, so closing one and opening
 * it again brings back what was open below.
 */
#include "analysis/pivot/gb-pivot-private.h"

static guint64
count_rows (const GbNode *node)
{
  return 1 + (node->is_open ? node->n_below : 0);
}

static const guint64 *
get_offsets (GbPivot *self, GbNode *node)
{
  guint n = gb_nodes_count_shown (self->nodes, node);

  if (node->offsets == NULL)
    {
      node->offsets = g_new0 (guint64, n + 1);
      for (guint i = 0; i < n; i++)
        node->offsets[i + 1] = node->offsets[i] + count_rows (node->children[i]);
    }
  return node->offsets;
}

GbPlace
gb_pivot_locate (GbPivot *self, guint64 row)
{
  GbNode *node = self->nodes->root;

  if (row >= node->n_below)
    return (GbPlace){ NULL, GB_NO_ROW };
  while (node->leaves == NULL)
    {
      const guint64 *offsets = get_offsets (self, node);
      guint low = 0, high = gb_nodes_count_shown (self->nodes, node);

      while (high - low > 1)
        *(offsets[(low + high) / 2] <= row ? &low : &high) = (low + high) / 2;
      node = node->children[low];
      if (row == offsets[low])
        return (GbPlace){ node, GB_NO_ROW };
      row -= offsets[low] + 1;
    }
  return (GbPlace){ node, row };
}

guint64
gb_pivot_get_row (GbPivot *self, GbNode *node)
{
  guint64 row = GB_NO_ROW;

  for (; node->parent != NULL; node = node->parent)
    row += get_offsets (self, node->parent)[node->index] + 1;
  return row;
}

GbNode *
gb_pivot_step (GbPivot *self, GbNode *node, gboolean enter)
{
  if (enter && node->n_children > 0)
    return node->children[0];
  for (; node->parent != NULL; node = node->parent)
    if (node->index + 1 < gb_nodes_count_shown (self->nodes, node->parent))
      return node->parent->children[node->index + 1];
  return NULL;
}

static void
set_open (GbNode *node, gboolean open)
{
  guint64 change = open ? node->n_below : -node->n_below;

  if (node->is_open == open)
    return;
  node->is_open = open;
  for (; node->parent != NULL; node = node->parent)
    {
      node->parent->n_below += change;
      g_clear_pointer (&node->parent->offsets, g_free);
      if (!node->parent->is_open)
        break;
    }
}

gboolean
gb_pivot_can_open (GbPivot *self, const GbNode *node)
{
  return self->answer->n_sides == 1 || !gb_nodes_is_last (self->nodes, node);
}

/* Makes @node ready to open and adds it to @ready, unless it cannot be opened.  No row moves. */
static gboolean
prepare (GbPivot *self, GbNode *node, GPtrArray *ready, GCancellable *cancellable, GError **error)
{
  guint64 limit = self->answer->view->limit;

  if (g_cancellable_set_error_if_cancelled (cancellable, error)
      || !gb_nodes_sort (self->nodes, node, cancellable, error))
    return FALSE;
  if (!gb_pivot_can_open (self, node))
    return TRUE;

  if (node->n_below == 0 && gb_nodes_is_last (self->nodes, node))
    {
      g_clear_pointer (&node->leaves, gb_leaves_free);
      node->leaves = gb_leaves_new (self->answer, node->slices[0]);
      node->n_below = gb_summary_count_rows (self->answer->sides[0], node->slices[0]);
      node->n_below = limit > 0 ? MIN (limit, node->n_below) : node->n_below;
    }
  else if (node->n_below == 0)
    node->n_below = gb_nodes_count_shown (self->nodes, node);
  g_ptr_array_add (ready, node);
  return TRUE;
}

/* Children first: their rows then climb only to a parent that is still closed, not to the top. */
static gboolean
open_ready (GPtrArray *ready)
{
  for (guint i = ready->len; i > 0; i--)
    set_open (ready->pdata[i - 1], TRUE);
  return TRUE;
}

gboolean
gb_pivot_open (GbPivot *self, GbNode *node, GCancellable *cancellable, GError **error)
{
  g_autoptr (GPtrArray) ready = g_ptr_array_new ();

  return prepare (self, node, ready, cancellable, error) && open_ready (ready);
}

/* Gains and losses can cancel in a total, so a top-level row may be the larger. */
static void
choose_scales (GbPivot *self)
{
  const GbNode *root = self->nodes->root;

  self->scales = g_new0 (double, self->answer->n_fields);
  for (guint f = 0; f < self->answer->n_fields; f++)
    if (gb_field_adds_up (gb_answer_field (self->answer, f)) || (int) f == self->answer->peak)
      for (guint i = 0; i <= root->n_children; i++)
        {
          const GbNode *node = i < root->n_children ? root->children[i] : root;
          gint64 number =
              gb_answer_get_value (self->answer, node->cells, node->slices, f, NULL).number;

          self->scales[f] = MAX (self->scales[f], (double) ABS (number));
        }
}

static gboolean
is_summable (const GbSummary *summary)
{
  GbShape shape = summary->plan->table->table.shape;
  GbGetter snapshot = gb_getter_make (summary->plan->trace, gb_column_get (GB_COLUMN_SNAPSHOT));

  for (guint i = 1; shape == GB_SHAPE_SNAPSHOTS && i < summary->n_items; i++)
    if (gb_getter_at (&snapshot, gb_fact_key (summary->facts, summary->items[i]), 0)
        != gb_getter_at (&snapshot, gb_fact_key (summary->facts, summary->items[0]), 0))
      return FALSE;
  return shape != GB_SHAPE_COUNTERS;
}

GbPivot *
gb_pivot_new (GbTrace *trace, const GbView *view, const GbBaseline *baseline,
              GCancellable *cancellable, GError **error)
{
  GbNodes *nodes = gb_nodes_new (trace, view, baseline, cancellable, error);
  g_autoptr (GbPivot) self = NULL;

  if (nodes == NULL)
    return NULL;
  self = g_new (GbPivot, 1);
  *self = (GbPivot){ nodes, nodes->answer, NULL, is_summable (nodes->answer->sides[0]) };
  if (!gb_pivot_open (self, nodes->root, cancellable, error))
    return NULL;
  choose_scales (self);
  return g_steal_pointer (&self);
}

void
gb_pivot_free (GbPivot *self)
{
  gb_nodes_free (self->nodes);
  g_free (self->scales);
  g_free (self);
}

guint64
gb_pivot_get_n_rows (GbPivot *self)
{
  return self->nodes->root->n_below;
}

const GbField *
gb_pivot_get_weight (GbPivot *self)
{
  return gb_answer_field (self->answer, self->answer->weight);
}

gboolean
gb_pivot_expand (GbPivot *self, guint64 row, guint64 *last, GCancellable *cancellable,
                 GError **error)
{
  GbPlace place = gb_pivot_locate (self, row);
  GbNode *node = place.leaf == GB_NO_ROW ? place.node : NULL;
  g_autoptr (GPtrArray) ready = g_ptr_array_new ();

  for (; node != NULL; row++)
    {
      if (!prepare (self, node, ready, cancellable, error))
        return FALSE;
      if (node->n_children != 1 || gb_nodes_is_last (self->nodes, node->children[0]))
        break;
      node = node->children[0];
    }
  if (last != NULL)
    *last = row;
  return open_ready (ready);
}

void
gb_pivot_collapse (GbPivot *self, guint64 row)
{
  GbPlace place = gb_pivot_locate (self, row);

  if (place.node != NULL && place.leaf == GB_NO_ROW)
    set_open (place.node, FALSE);
}

static GbNode *
find_heaviest (GbPivot *self, const GbNode *node)
{
  GbNode *heaviest = NULL;
  gint64 most = -1;

  for (guint i = 0; i < gb_nodes_count_shown (self->nodes, node); i++)
    {
      gint64 weight = gb_nodes_get_weight (self->nodes, node->children[i]);

      if (ABS (weight) > most)
        {
          most = ABS (weight);
          heaviest = node->children[i];
        }
    }
  return heaviest;
}

guint64
gb_pivot_get_heaviest_child (GbPivot *self, guint64 row)
{
  GbPlace place = gb_pivot_locate (self, row);

  if (place.node == NULL || place.leaf != GB_NO_ROW || !place.node->is_open
      || place.node->n_below == 0)
    return GB_NO_ROW;
  return place.node->leaves ? row + 1 : gb_pivot_get_row (self, find_heaviest (self, place.node));
}

gboolean
gb_pivot_expand_heaviest (GbPivot *self, double share, GCancellable *cancellable, GError **error)
{
  double least = share * self->scales[self->answer->weight];
  g_autoptr (GPtrArray) ready = g_ptr_array_new ();

  for (GbNode *node = find_heaviest (self, self->nodes->root);
       node != NULL && !gb_nodes_is_last (self->nodes, node)
       && (double) ABS (gb_nodes_get_weight (self->nodes, node)) >= least;
       node = find_heaviest (self, node))
    if (!prepare (self, node, ready, cancellable, error))
      return FALSE;
  return open_ready (ready);
}

gboolean
gb_pivot_expand_all (GbPivot *self, guint max_depth, GCancellable *cancellable, GError **error)
{
  g_autoptr (GPtrArray) ready = g_ptr_array_new ();

  /* Split first, so that one sweep finds every peak. */
  for (guint pass = 0; pass < 2; pass++)
    for (GbNode *node = self->nodes->root; node != NULL;)
      {
        gboolean opens = node->depth <= max_depth && !gb_nodes_is_last (self->nodes, node);

        if (opens && pass == 0)
          gb_nodes_split (self->nodes, node);
        if (g_cancellable_set_error_if_cancelled (cancellable, error)
            || (opens && pass > 0 && !prepare (self, node, ready, cancellable, error)))
          return FALSE;
        node = gb_pivot_step (self, node, opens);
      }
  return open_ready (ready);
}
