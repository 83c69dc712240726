/* gb-search.c: finds a label, without splitting nodes that cannot hold it. */
#include "analysis/pivot/gb-search-private.h"

#include "analysis/pivot/gb-node-order-private.h"
#include "analysis/pivot/gb-outline-private.h"

typedef struct
{
  GbNodes *nodes;
  const char *text;
  guint32 *innermost[2][GB_MAX_COLUMNS]; /* for stack columns: see gb_stacks_find_innermost() */
} Search;

static void
search_clear (Search *self)
{
  for (guint side = 0; side < 2; side++)
    for (guint column = 0; column < GB_MAX_COLUMNS; column++)
      g_free (self->innermost[side][column]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Search, search_clear)

static gboolean
frame_contains (GbTrace *trace, const GbFrameName *frame, gconstpointer text)
{
  return strcasestr (gb_trace_string (trace, frame->label), text) != NULL;
}

static const guint32 *
get_innermost (Search *self, guint side, guint column)
{
  const GbStacks *stacks = self->nodes->answer->sides[side]->slots[column].getter.stacks;
  guint32 **found = &self->innermost[side][column];

  if (*found == NULL)
    *found = gb_stacks_find_innermost (stacks, frame_contains, self->text);
  return *found;
}

static gboolean
has_match_in_frames (Search *self, const GbNode *node, guint side)
{
  const GbStacks *stacks = self->nodes->answer->sides[side]->slots[node->column].getter.stacks;
  const guint32 *innermost = get_innermost (self, side, node->column);
  const gint64 *values = self->nodes->values[side] + node->slices[side].first;
  /* Read outwards, a value is the cursor on the next frame; inwards, it is the whole stack. */
  gint64 passed = stacks->reversed ? 0 : node->values[side];

  for (guint i = 0; i < node->slices[side].n; i++)
    if (innermost[values[i]] > passed)
      return TRUE;
  return FALSE;
}

static gboolean
has_match_in_column (Search *self, const GbNode *node, guint side, guint column)
{
  const GbSummary *summary = self->nodes->answer->sides[side];
  const GbGetter *getter = &summary->slots[column].getter;
  gint64 previous = 0;

  for (guint i = 0; i < node->slices[side].n; i++)
    {
      gint64 value =
          gb_summary_get_value (summary, column, summary->items[node->slices[side].first + i]);

      if (getter->stacks != NULL && get_innermost (self, side, column)[value] != 0)
        return TRUE;
      if (getter->stacks == NULL && (i == 0 || value != previous))
        {
          GbValue shown = gb_getter_get_value (getter, value, NULL);
          g_autofree char *label = gb_value_dup_label (&shown, getter->trace);

          if (strcasestr (label, self->text) != NULL)
            return TRUE;
        }
      previous = value;
    }
  return FALSE;
}

/* FALSE only if no label below @node matches, so that it need not be split. */
static gboolean
may_hold_match (Search *self, const GbNode *node)
{
  const GbAnswer *answer = self->nodes->answer;

  if (node->is_split)
    return node->n_children > 0;
  for (guint side = 0; side < answer->n_sides; side++)
    {
      if (node->has_deeper && has_match_in_frames (self, node, side))
        return TRUE;
      for (guint column = node->column + 1; column < answer->n_groups; column++)
        if (has_match_in_column (self, node, side, column))
          return TRUE;
    }
  return FALSE;
}

/* The next node in preorder or the one before, with the root between the last and the first.
 * NULL with @error set. */
static GbNode *
advance (Search *self, GbNode *node, gboolean backwards, GCancellable *cancellable, GError **error)
{
  GbNodes *nodes = self->nodes;

  if (g_cancellable_set_error_if_cancelled (cancellable, error))
    return NULL;
  if (!backwards)
    {
      gboolean enter = may_hold_match (self, node);

      if (enter && !gb_nodes_sort (nodes, node, cancellable, error))
        return NULL;
      node = gb_outline_step (nodes, node, enter);
      return node ? node : nodes->root;
    }

  if (node->parent != NULL && node->index == 0)
    return node->parent;
  if (node->parent != NULL)
    node = node->parent->children[node->index - 1];
  while (may_hold_match (self, node))
    {
      if (!gb_nodes_sort (nodes, node, cancellable, error))
        return NULL;
      if (gb_nodes_count_shown (nodes, node) == 0)
        break;
      node = node->children[gb_nodes_count_shown (nodes, node) - 1];
    }
  return node;
}

gboolean
gb_search_nodes (GbNodes *nodes, const char *text, gboolean backwards, GbNode **node,
                 GCancellable *cancellable, GError **error)
{
  g_auto (Search) search = { nodes, text };
  const GbNode *origin = *node;

  do
    {
      g_autofree char *label = NULL;

      if (!(*node = advance (&search, *node, backwards, cancellable, error)))
        return FALSE;
      label = (*node)->parent ? gb_nodes_dup_label (nodes, *node) : NULL;
      if (label != NULL && strcasestr (label, text) != NULL)
        return TRUE;
    }
  while (*node != origin);
  *node = NULL;
  return TRUE;
}

gboolean
gb_search_count (GbNodes *nodes, const char *text, const GbNode *subject, guint most,
                 guint *position, guint *count, GCancellable *cancellable, GError **error)
{
  g_auto (Search) search = { nodes, text };
  GbNode *node = nodes->root;

  *position = *count = 0;
  while (*count < most && (node = advance (&search, node, FALSE, cancellable, error)) != NULL
         && node != nodes->root)
    {
      g_autofree char *label = gb_nodes_dup_label (nodes, node);

      *count += strcasestr (label, text) != NULL;
      if (node == subject)
        *position = *count;
    }
  return node != NULL;
}
