/* gb-pivot-paths.c: rows by name: paths, saved expansion, queries and search. */
#include "analysis/pivot/gb-pivot-private.h"
#include "base/gb-units.h"

#define EXPANSION_TYPE "a(us)" /* the depth and label of each open row, in order */
#define SAVED_ROW_LIMIT 100000

GStrv
gb_pivot_dup_path (GbPivot *self, guint64 row)
{
  const GbNode *node = gb_pivot_locate (self, row).node;
  GStrv path = g_new0 (char *, (node ? node->depth : 0) + 1);

  for (; node != NULL && node->parent != NULL; node = node->parent)
    path[node->depth - 1] = gb_nodes_dup_label (self->nodes, node);
  return path;
}

/* NULL if there is none, or the view's limit hides it.  @node must be sorted. */
static GbNode *
find_shown_child (GbPivot *self, GbNode *node, const char *label)
{
  GbNode *child = gb_nodes_find_child (self->nodes, node, label);

  return child != NULL && child->index < gb_nodes_count_shown (self->nodes, node) ? child : NULL;
}

static gboolean
open_above (GbPivot *self, GbNode *node, guint64 *row, GCancellable *cancellable, GError **error)
{
  g_autoptr (GPtrArray) above = g_ptr_array_new ();

  for (GbNode *at = node->parent; at != NULL; at = at->parent)
    g_ptr_array_add (above, at);
  for (guint i = above->len; i > 0; i--)
    if (!gb_pivot_open (self, above->pdata[i - 1], cancellable, error))
      return FALSE;
  if (row != NULL)
    *row = gb_pivot_get_row (self, node);
  return TRUE;
}

gboolean
gb_pivot_reveal (GbPivot *self, const char *const *path, guint64 *row, GCancellable *cancellable,
                 GError **error)
{
  GbNode *node = self->nodes->root;

  for (GbNode *child; path != NULL && *path != NULL; path++, node = child)
    {
      if (!gb_nodes_sort (self->nodes, node, cancellable, error))
        return FALSE;
      if (!(child = find_shown_child (self, node, *path)))
        break;
    }
  return open_above (self, node, row, cancellable, error);
}

GVariant *
gb_pivot_save_expansion (GbPivot *self)
{
  GVariantBuilder builder;
  guint n = 0;

  g_variant_builder_init (&builder, G_VARIANT_TYPE (EXPANSION_TYPE));
  for (GbNode *node = gb_pivot_step (self, self->nodes->root, TRUE);
       node != NULL && n < SAVED_ROW_LIMIT; node = gb_pivot_step (self, node, node->is_open))
    if (node->is_open)
      {
        g_autofree char *label = gb_nodes_dup_label (self->nodes, node);

        g_variant_builder_add (&builder, "(us)", node->depth, label);
        n++;
      }
  return g_variant_take_ref (g_variant_builder_end (&builder));
}

/* The shown children of the open @node, by label. */
static GHashTable *
index_children (GbPivot *self, GbNode *node)
{
  GHashTable *children = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (guint i = 0; i < gb_nodes_count_shown (self->nodes, node); i++)
    g_hash_table_insert (children, gb_nodes_dup_label (self->nodes, node->children[i]),
                         node->children[i]);
  return children;
}

gboolean
gb_pivot_restore_expansion (GbPivot *self, GVariant *expansion, GCancellable *cancellable,
                            GError **error)
{
  g_autoptr (GPtrArray) levels =
      g_ptr_array_new_with_free_func ((GDestroyNotify) g_hash_table_unref);
  GVariantIter iter;
  const char *label;
  guint32 depth;

  if (expansion == NULL || !g_variant_is_of_type (expansion, G_VARIANT_TYPE (EXPANSION_TYPE)))
    return TRUE;
  g_ptr_array_add (levels, index_children (self, self->nodes->root));
  g_variant_iter_init (&iter, expansion);
  while (g_variant_iter_next (&iter, "(u&s)", &depth, &label))
    {
      GbNode *node;

      if (depth == 0 || depth > levels->len)
        continue;
      g_ptr_array_set_size (levels, depth);
      if (!(node = g_hash_table_lookup (levels->pdata[depth - 1], label)))
        continue;
      if (!gb_pivot_open (self, node, cancellable, error))
        return FALSE;
      g_ptr_array_add (levels, index_children (self, node));
    }
  return TRUE;
}

char *
gb_pivot_dup_query (GbPivot *self, guint64 row, GCancellable *cancellable, GError **error)
{
  GbPlace place = gb_pivot_locate (self, row);
  g_autofree char *group = NULL;
  g_autofree char *time = NULL;
  GString *query;
  const GbRows *rows;

  if (place.node == NULL)
    {
      gb_fail (error, GB_ERROR_USAGE, _ ("That row is no longer in the table"));
      return NULL;
    }
  group = gb_nodes_dup_query (self->nodes, place.node);
  if (place.leaf == GB_NO_ROW)
    return g_steal_pointer (&group);
  if (!(rows = gb_leaves_read (place.node->leaves, place.leaf, 1, cancellable, error)))
    return NULL;

  time = gb_format_time (rows->start_times[0],
                         gb_trace_get_time_scale (self->answer->sides[0]->plan->trace));
  query = g_string_new (group);
  g_string_append_printf (
      query, "%s[%s]:=%s AND [size]:=%" G_GUINT64_FORMAT, group[0] ? " AND " : "",
      self->answer->view->table->shape == GB_SHAPE_BLOCKS ? "start" : "time", time, rows->sizes[0]);
  if (rows->addresses[0] != 0)
    g_string_append_printf (query, " AND [address]:=0x%" G_GINT64_MODIFIER "x", rows->addresses[0]);
  return g_string_free (query, FALSE);
}

/* ---- Search */

typedef struct
{
  GbPivot *pivot;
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
  const GbStacks *stacks = self->pivot->answer->sides[side]->slots[column].getter.stacks;
  guint32 **found = &self->innermost[side][column];

  if (*found == NULL)
    *found = gb_stacks_find_innermost (stacks, frame_contains, self->text);
  return *found;
}

static gboolean
has_match_in_frames (Search *self, const GbNode *node, guint side)
{
  const GbStacks *stacks = self->pivot->answer->sides[side]->slots[node->column].getter.stacks;
  const guint32 *innermost = get_innermost (self, side, node->column);
  const gint64 *values = self->pivot->nodes->values[side] + node->slices[side].first;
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
  const GbSummary *summary = self->pivot->answer->sides[side];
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
  const GbAnswer *answer = self->pivot->answer;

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
  GbNodes *nodes = self->pivot->nodes;

  if (g_cancellable_set_error_if_cancelled (cancellable, error))
    return NULL;
  if (!backwards)
    {
      gboolean enter = may_hold_match (self, node);

      if (enter && !gb_nodes_sort (nodes, node, cancellable, error))
        return NULL;
      node = gb_pivot_step (self->pivot, node, enter);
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
      node = node->children[gb_nodes_count_shown (nodes, node) - 1];
    }
  return node;
}

gboolean
gb_pivot_find (GbPivot *self, const char *text, gboolean backwards, guint64 *row,
               GCancellable *cancellable, GError **error)
{
  g_auto (Search) search = { self, text };
  GbNode *origin = gb_pivot_locate (self, *row).node;
  GbNode *node = origin = origin ? origin : self->nodes->root;

  do
    {
      g_autofree char *label = NULL;

      if (!(node = advance (&search, node, backwards, cancellable, error)))
        return FALSE;
      label = node->parent ? gb_nodes_dup_label (self->nodes, node) : NULL;
      if (label != NULL && strcasestr (label, text) != NULL)
        return open_above (self, node, row, cancellable, error);
    }
  while (node != origin);
  *row = GB_NO_ROW;
  return TRUE;
}
