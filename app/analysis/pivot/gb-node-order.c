/* gb-node-order.c: puts the children of a node in order, which may take finding their peaks. */
#include "analysis/pivot/gb-node-order-private.h"

#include "analysis/scan/gb-lanes-internal.h"
#include "analysis/scan/gb-playback-internal.h"

/* Each batch of peaks costs a sweep of the store, so it also covers the nodes likely to be opened
 * next: those that hold this part of the one being opened, or all of them if rows are few. */
#define LOOK_AHEAD_SHARE 64
#define FEW_ROWS 200000

/* A tape is swept three times as fast for groups that fit in a vector.  So with many rows on one,
 * looking ahead stops while another node's children are still likely to fit. */
#define MANY_ROWS 30000000
#define FEW_GROUPS (GB_GROUPS_IN_LANES - 4)

static guint64
count_rows (const GbNodes *self, const GbNode *node)
{
  return gb_summary_count_rows (self->answer->sides[0], node->slices[0]);
}

/* Numbers the nodes that lack a peak.  An only child shares its parent's number. */
static GArray *
number_groups (GbNodes *self)
{
  GArray *parents = g_array_new (FALSE, FALSE, sizeof (guint32));

  for (guint i = self->n_with_peaks; i < self->nodes->len; i++)
    {
      GbNode *node = self->nodes->pdata[i];
      guint32 above =
          node->parent && !node->parent->has_peak ? node->parent->peak_group : GB_NO_GROUP;

      node->peak_group = above != GB_NO_GROUP && node->parent->n_children == 1
                             ? above
                             : g_array_append_val (parents, above)->len - 1;
    }
  return parents;
}

static void
split_ahead (GbNodes *self, const GbNode *opened)
{
  guint64 n_rows = count_rows (self, self->root);
  guint64 least = n_rows <= FEW_ROWS ? 0 : count_rows (self, opened) / LOOK_AHEAD_SHARE;
  gint64 heavy = ABS (gb_nodes_get_weight (self, opened)) / LOOK_AHEAD_SHARE;
  gboolean is_sparing = n_rows > MANY_ROWS && gb_playback_can_serve (self->answer->sides[0]->plan);
  g_autoptr (GArray) groups = is_sparing ? number_groups (self) : NULL;
  guint n_groups = is_sparing ? groups->len : 0;

  for (guint i = self->n_with_peaks;
       i < self->nodes->len && i - self->n_with_peaks < FEW_ROWS && n_groups <= FEW_GROUPS; i++)
    {
      GbNode *node = self->nodes->pdata[i];
      guint before = self->nodes->len;

      if (least == 0 || ABS (gb_nodes_get_weight (self, node)) > heavy)
        gb_nodes_split (self, node);
      if (is_sparing && self->nodes->len > before + 1)
        n_groups += self->nodes->len - before;
    }
}

static gboolean
find_peaks (GbNodes *self, GCancellable *cancellable, GError **error)
{
  const GbAnswer *answer = self->answer;
  g_autoptr (GArray) parents = number_groups (self);
  GbNode **nodes = (GbNode **) self->nodes->pdata;

  for (guint side = 0; side < answer->n_sides; side++)
    {
      g_autofree guint32 *by_fact = gb_summary_new_groups (answer->sides[side]);
      g_autofree gint64 *peaks = g_new0 (gint64, parents->len);

      for (guint i = self->n_with_peaks; i < self->nodes->len; i++)
        if (nodes[i]->n_children == 0)
          gb_summary_assign (answer->sides[side], nodes[i]->slices[side], nodes[i]->peak_group,
                             by_fact);
      if (!gb_summary_find_peaks (answer->sides[side], by_fact, parents->len,
                                  (guint32 *) parents->data, peaks, cancellable, error))
        return FALSE;
      for (guint i = self->n_with_peaks; i < self->nodes->len; i++)
        nodes[i]->cells[side * answer->n_fields + answer->peak] = peaks[nodes[i]->peak_group];
    }
  for (; self->n_with_peaks < self->nodes->len; self->n_with_peaks++)
    nodes[self->n_with_peaks]->has_peak = TRUE;
  return TRUE;
}

typedef struct
{
  const GbNodes *nodes;
  const GbNode *parent;
  int field; /* -1 for the label */
} Sorting;

static GbValue
get_sort_value (guint index, GPtrArray *frames, gpointer user_data)
{
  const Sorting *self = user_data;
  const GbNode *child = self->parent->children[index];

  return self->field < 0 ? gb_nodes_get_value (self->nodes, child)
                         : gb_answer_get_value (self->nodes->answer, child->cells, child->slices,
                                                self->field, frames);
}

static gboolean
has_change (const GbNodes *self, const GbNode *node)
{
  for (guint side = 0; side < 2; side++)
    for (guint i = 0; i < node->slices[side].n; i++)
      if (self->changed[side][self->answer->sides[side]->items[node->slices[side].first + i]])
        return TRUE;
  return gb_answer_differs (self->answer, node->cells);
}

/* Moves the children with no change in or under them to the end.  A row whose own peak is all that
 * changed keeps its children, so that what can be opened has rows. */
static void
leave_out_unchanged (const GbNodes *self, GbNode *node)
{
  g_autoptr (GPtrArray) unchanged = g_ptr_array_new ();
  guint n = 0;

  for (guint i = 0; i < node->n_children; i++)
    if (has_change (self, node->children[i]))
      node->children[n++] = node->children[i];
    else
      g_ptr_array_add (unchanged, node->children[i]);
  node->n_unchanged = n > 0 || node->parent == NULL ? unchanged->len : 0;
  for (guint i = 0; i < node->n_children; i++)
    (node->children[i] = i < n ? node->children[i] : unchanged->pdata[i - n])->index = i;
}

gboolean
gb_nodes_sort (GbNodes *self, GbNode *node, GCancellable *cancellable, GError **error)
{
  const GbAnswer *answer = self->answer;
  Sorting sorting = { self, node, (int) answer->sort - (int) answer->n_groups };
  gboolean descending = answer->descending;
  g_autofree guint32 *order = NULL;
  g_autofree GbNode **unsorted = NULL;

  if (node->is_sorted)
    return TRUE;
  gb_nodes_split (self, node);
  if (answer->peak >= 0 && !(node->n_children > 0 ? node->children[0] : node)->has_peak)
    {
      split_ahead (self, node);
      if (!find_peaks (self, cancellable, error))
        return FALSE;
    }
  node->is_sorted = TRUE;
  if (node->n_children == 0 || (node->n_children == 1 && node->parent != NULL))
    return TRUE;

  if (sorting.field < 0 && (int) answer->sort != node->children[0]->column)
    {
      sorting.field = answer->weight;
      descending = TRUE;
    }
  order = gb_order_by_value (node->n_children, get_sort_value, descending, &sorting);
  unsorted = g_memdup2 (node->children, node->n_children * sizeof (GbNode *));
  for (guint i = 0; i < node->n_children; i++)
    (node->children[i] = unsorted[order[i]])->index = i;
  if (answer->omits_unchanged)
    leave_out_unchanged (self, node);
  return TRUE;
}
