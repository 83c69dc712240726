/* gb-pivot.c: a tree of nodes, for callers who know only the numbers of rows. */
#include "analysis/pivot/gb-pivot.h"

#include "analysis/pivot/gb-expansion-private.h"
#include "analysis/pivot/gb-flame-boxes-private.h"
#include "analysis/pivot/gb-node-order-private.h"
#include "analysis/pivot/gb-outline-private.h"
#include "analysis/pivot/gb-page-private.h"
#include "analysis/pivot/gb-search-private.h"
#include "base/gb-units.h"

struct GbPivot
{
  GbNodes *nodes;
  GbPageScale *scale;
};

static GbPivot *
pivot_new (GbNodes *nodes, GCancellable *cancellable, GError **error)
{
  g_autoptr (GbPivot) self = NULL;

  if (nodes == NULL)
    return NULL;
  self = g_new (GbPivot, 1);
  *self = (GbPivot){ nodes };
  if (!gb_outline_open (self->nodes, nodes->root, cancellable, error))
    return NULL;
  self->scale = gb_page_scale_new (nodes);
  return g_steal_pointer (&self);
}

GbPivot *
gb_pivot_new (GbTrace *trace, const GbView *view, const GbBaseline *baseline,
              GCancellable *cancellable, GError **error)
{
  return pivot_new (gb_nodes_new (trace, view, baseline, cancellable, error), cancellable, error);
}

GbPivot *
gb_pivot_new_for_reading (GbTrace *trace, const GbView *view, const GbBaseline *baseline,
                          GCancellable *cancellable, GError **error)
{
  return pivot_new (gb_nodes_new_for_reading (trace, view, baseline, cancellable, error),
                    cancellable, error);
}

/* Whether @node and all below it are one run of library frames, which stays closed until asked. */
static gboolean
is_tail (GbPivot *self, GbNode *node)
{
  return node->is_library && !gb_outline_find_run_end (self->nodes, node)->has_deeper;
}

/* Opens @ready, and folds the runs that start in it, but for that of @asked. */
static gboolean
open_folded (GbPivot *self, GPtrArray *ready, GbNode *asked)
{
  gb_outline_open_ready (ready);
  for (guint i = 0; i < ready->len; i++)
    {
      GbNode *node = ready->pdata[i];

      if (node == asked
          || (node->is_library && gb_nodes_follow_run (self->nodes, node->parent) != node))
        gb_outline_set_folded (self->nodes, node, node != asked);
    }
  return TRUE;
}

void
gb_pivot_free (GbPivot *self)
{
  gb_nodes_free (self->nodes);
  g_free (self->scale);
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
  return gb_answer_field (self->nodes->answer, self->nodes->answer->weight);
}

gboolean
gb_pivot_expand (GbPivot *self, guint64 row, guint64 *last, GCancellable *cancellable,
                 GError **error)
{
  GbPlace place = gb_outline_locate (self->nodes, row);
  GbNode *node = place.leaf == GB_NO_ROW ? place.node : NULL;
  g_autoptr (GPtrArray) ready = g_ptr_array_new ();

  for (; node != NULL; node = node->children[0])
    {
      if (!gb_outline_prepare (self->nodes, node, ready, cancellable, error))
        return FALSE;
      if (node->n_children != 1 || gb_nodes_is_last (self->nodes, node->children[0])
          || (!node->is_library && is_tail (self, node->children[0])))
        break;
    }
  open_folded (self, ready, place.node);
  if (last != NULL)
    *last = node != NULL ? gb_outline_get_row (self->nodes, node) : row;
  return TRUE;
}

void
gb_pivot_collapse (GbPivot *self, guint64 row)
{
  GbPlace place = gb_outline_locate (self->nodes, row);

  if (place.node != NULL && place.leaf == GB_NO_ROW)
    gb_outline_close (place.node);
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
  GbPlace place = gb_outline_locate (self->nodes, row);

  if (place.node == NULL || place.leaf != GB_NO_ROW || !place.node->is_open
      || place.node->n_below == 0)
    return GB_NO_ROW;
  while (place.node->n_children == 1 && place.node->children[0]->is_folded)
    place.node = place.node->children[0];
  return place.node->leaves ? row + 1
                            : gb_outline_get_row (self->nodes, find_heaviest (self, place.node));
}

gboolean
gb_pivot_expand_heaviest (GbPivot *self, double share, GCancellable *cancellable, GError **error)
{
  double least = share * self->scale->full[self->nodes->answer->weight];
  g_autoptr (GPtrArray) ready = g_ptr_array_new ();

  for (GbNode *node = find_heaviest (self, self->nodes->root);
       node != NULL && !gb_nodes_is_last (self->nodes, node)
       && (gb_nodes_follow_run (self->nodes, node->parent) == node || !is_tail (self, node))
       && (double) ABS (gb_nodes_get_weight (self->nodes, node)) >= least;
       node = find_heaviest (self, node))
    if (!gb_outline_prepare (self->nodes, node, ready, cancellable, error))
      return FALSE;
  return open_folded (self, ready, NULL);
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
            || (opens && pass > 0
                && !gb_outline_prepare (self->nodes, node, ready, cancellable, error)))
          return FALSE;
        node = gb_outline_step (self->nodes, node, opens);
      }
  return gb_outline_open_ready (ready);
}

GStrv
gb_pivot_dup_path (GbPivot *self, guint64 row)
{
  const GbNode *node = gb_outline_locate (self->nodes, row).node;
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
    if (!gb_outline_open (self->nodes, above->pdata[i - 1], cancellable, error))
      return FALSE;
  if (node->is_folded)
    {
      GbNode *first = node;

      while (first->is_folded && first->parent != NULL)
        first = first->parent;
      gb_outline_set_folded (self->nodes, first, FALSE);
    }
  if (row != NULL)
    *row = gb_outline_get_row (self->nodes, node);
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

char *
gb_pivot_dup_query (GbPivot *self, guint64 row, GCancellable *cancellable, GError **error)
{
  GbPlace place = gb_outline_locate (self->nodes, row);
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
                         gb_trace_get_time_scale (self->nodes->answer->sides[0]->plan->trace));
  query = g_string_new (group);
  g_string_append_printf (
      query, "%s[%s]:=%s AND [size]:=%" G_GUINT64_FORMAT, group[0] ? " AND " : "",
      self->nodes->answer->view->table->shape == GB_SHAPE_BLOCKS ? "start" : "time", time,
      gb_rows_get_own_sizes (rows)[0]);
  if (rows->addresses[0] != 0)
    g_string_append_printf (query, " AND [address]:=0x%" G_GINT64_MODIFIER "x", rows->addresses[0]);
  return g_string_free (query, FALSE);
}

gboolean
gb_pivot_find (GbPivot *self, const char *text, gboolean backwards, guint64 *row,
               GCancellable *cancellable, GError **error)
{
  GbNode *node = gb_outline_locate (self->nodes, *row).node ?: self->nodes->root;

  if (!gb_search_nodes (self->nodes, text, backwards, &node, cancellable, error))
    return FALSE;
  if (node != NULL)
    return open_above (self, node, row, cancellable, error);
  *row = GB_NO_ROW;
  return TRUE;
}

gboolean
gb_pivot_count_matches (GbPivot *self, const char *text, guint64 row, guint most, guint *position,
                        guint *count, GCancellable *cancellable, GError **error)
{
  return gb_search_count (self->nodes, text, gb_outline_locate (self->nodes, row).node, most,
                          position, count, cancellable, error);
}

GbPage *
gb_pivot_read (GbPivot *self, guint64 first, guint n_rows, GCancellable *cancellable,
               GError **error)
{
  return gb_page_new (self->nodes, self->scale, first, n_rows, cancellable, error);
}

GVariant *
gb_pivot_save_expansion (GbPivot *self)
{
  return gb_expansion_save (self->nodes);
}

gboolean
gb_pivot_restore_expansion (GbPivot *self, GVariant *expansion, GCancellable *cancellable,
                            GError **error)
{
  if (!gb_expansion_restore (self->nodes, expansion, cancellable, error))
    return FALSE;
  for (GbNode *node = gb_outline_step (self->nodes, self->nodes->root, TRUE); node != NULL;
       node = gb_outline_step (self->nodes, node, node->is_open))
    if (node->is_open && node->is_library && gb_nodes_follow_run (self->nodes, node->parent) != node
        && !is_tail (self, node))
      gb_outline_set_folded (self->nodes, node, TRUE);
  return TRUE;
}

GArray *
gb_pivot_list_flame (GbPivot *self, const char *const *path, double min_width, guint max_depth,
                     GCancellable *cancellable, GError **error)
{
  return gb_flame_boxes_list (self->nodes, path, min_width, max_depth, cancellable, error);
}
