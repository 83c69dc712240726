/* gb-outline.c: which nodes are open, and the row that each is on.
 *
 * A node knows how many rows it shows when open, whether or not it is, so closing one and opening
 * it again brings back what was open below.
 */
#include "analysis/pivot/gb-outline-private.h"

#include "analysis/pivot/gb-node-order-private.h"

static guint64
count_rows (const GbNode *node)
{
  return !node->is_folded + (node->is_open ? node->n_below : 0);
}

static const guint64 *
get_offsets (GbNodes *nodes, GbNode *node)
{
  guint n = gb_nodes_count_shown (nodes, node);

  if (node->offsets == NULL)
    {
      node->offsets = g_new0 (guint64, n + 1);
      for (guint i = 0; i < n; i++)
        node->offsets[i + 1] = node->offsets[i] + count_rows (node->children[i]);
    }
  return node->offsets;
}

GbPlace
gb_outline_locate (GbNodes *nodes, guint64 row)
{
  GbNode *node = nodes->root;

  if (row >= node->n_below)
    return (GbPlace){ NULL, GB_NO_ROW };
  while (node->leaves == NULL)
    {
      const guint64 *offsets = get_offsets (nodes, node);
      guint low = 0, high = gb_nodes_count_shown (nodes, node);

      while (high - low > 1)
        *(offsets[(low + high) / 2] <= row ? &low : &high) = (low + high) / 2;
      node = node->children[low];
      if (row == offsets[low] && !node->is_folded)
        return (GbPlace){ node, GB_NO_ROW };
      row -= offsets[low] + !node->is_folded;
    }
  return (GbPlace){ node, row };
}

guint64
gb_outline_get_row (GbNodes *nodes, GbNode *node)
{
  guint64 row = GB_NO_ROW;

  for (; node->parent != NULL; node = node->parent)
    row += get_offsets (nodes, node->parent)[node->index] + !node->is_folded;
  return row;
}

GbNode *
gb_outline_step (GbNodes *nodes, GbNode *node, gboolean enter)
{
  if (enter && gb_nodes_count_shown (nodes, node) > 0)
    return node->children[0];
  for (; node->parent != NULL; node = node->parent)
    if (node->index + 1 < gb_nodes_count_shown (nodes, node->parent))
      return node->parent->children[node->index + 1];
  return NULL;
}

/* @node now takes @change more rows. */
static void
renumber (GbNode *node, guint64 change)
{
  for (; node->parent != NULL; node = node->parent)
    {
      node->parent->n_below += change;
      g_clear_pointer (&node->parent->offsets, g_free);
      if (!node->parent->is_open)
        break;
    }
}

static void
set_open (GbNode *node, gboolean open)
{
  if (node->is_open == open)
    return;
  node->is_open = open;
  renumber (node, open ? node->n_below : -node->n_below);
}

GbNode *
gb_outline_find_run_end (GbNodes *nodes, GbNode *node)
{
  for (GbNode *next; (next = gb_nodes_follow_run (nodes, node)) != NULL;)
    node = next;
  return node;
}

void
gb_outline_set_folded (GbNodes *nodes, GbNode *first, gboolean folded)
{
  for (GbNode *node = first; (node = gb_nodes_follow_run (nodes, node)) != NULL;)
    if (node->is_folded != folded && (node->is_open || !folded))
      {
        node->is_folded = folded;
        renumber (node, folded ? -1 : 1);
      }
}

gboolean
gb_outline_can_open (GbNodes *nodes, const GbNode *node)
{
  return nodes->answer->n_sides == 1 || !gb_nodes_is_last (nodes, node);
}

/* Makes @node ready to open and adds it to @ready, unless it cannot be opened.  No row moves. */
gboolean
gb_outline_prepare (GbNodes *nodes, GbNode *node, GPtrArray *ready, GCancellable *cancellable,
                    GError **error)
{
  guint64 limit = nodes->answer->view->limit;

  if (g_cancellable_set_error_if_cancelled (cancellable, error)
      || !gb_nodes_sort (nodes, node, cancellable, error))
    return FALSE;
  if (!gb_outline_can_open (nodes, node))
    return TRUE;

  if (node->n_below == 0 && gb_nodes_is_last (nodes, node))
    {
      g_clear_pointer (&node->leaves, gb_leaves_free);
      node->leaves = gb_leaves_new (nodes->answer, node->slices[0]);
      node->n_below = gb_summary_count_rows (nodes->answer->sides[0], node->slices[0]);
      node->n_below = limit > 0 ? MIN (limit, node->n_below) : node->n_below;
    }
  else if (node->n_below == 0)
    node->n_below = gb_nodes_count_shown (nodes, node);
  g_ptr_array_add (ready, node);
  return TRUE;
}

/* Children first: their rows then climb only to a parent that is still closed, not to the top. */
gboolean
gb_outline_open_ready (GPtrArray *ready)
{
  for (guint i = ready->len; i > 0; i--)
    set_open (ready->pdata[i - 1], TRUE);
  return TRUE;
}

gboolean
gb_outline_open (GbNodes *nodes, GbNode *node, GCancellable *cancellable, GError **error)
{
  g_autoptr (GPtrArray) ready = g_ptr_array_new ();

  return gb_outline_prepare (nodes, node, ready, cancellable, error)
         && gb_outline_open_ready (ready);
}

void
gb_outline_close (GbNode *node)
{
  set_open (node, FALSE);
}
