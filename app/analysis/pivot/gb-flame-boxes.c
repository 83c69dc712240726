/* gb-flame-boxes.c: a pivot's tree laid out as boxes. */
#include "analysis/pivot/gb-flame-boxes-private.h"

#include "base/containers/gb-sort.h"

static void
clear_box (gpointer data)
{
  GbFlameBox *box = data;

  g_free ((char *) box->label);
  g_free ((char *) box->module);
  g_free ((char *) box->shown);
}

/* Children share their parent's width by magnitude, so gains and losses both show.  They come
 * widest first, unless it @keeps_order. */
static void
add_children (GbNodes *nodes, GbNode *node, GbFlameBox box, double min_width, gboolean keeps_order,
              GArray *boxes, GPtrArray *behind)
{
  g_autofree GbPair *order = NULL;
  double width = box.width;
  double total = 0;

  gb_nodes_split (nodes, node);
  order = g_new (GbPair, node->n_children);
  for (guint i = 0; i < node->n_children; i++)
    {
      gint64 weight = gb_nodes_get_weight (nodes, node->children[i]);

      order[i] = (GbPair){ keeps_order ? i : G_MAXINT64 - ABS (weight), i };
      total += ABS (weight);
    }
  gb_sort_pairs (order, node->n_children);

  for (guint i = 0; i < node->n_children; i++, box.left += box.width)
    {
      GbNode *child = node->children[order[i].value];

      box.weight = gb_nodes_get_weight (nodes, child);
      box.width = box.weight != 0 ? width * ABS (box.weight) / total : 0;
      if (box.weight == 0 || box.width < min_width)
        continue;
      box.kind = child->kind;
      box.label = gb_nodes_dup_label (nodes, child);
      box.module = g_strdup (gb_nodes_get_module (nodes, child));
      box.shown = gb_nodes_dup_shown (nodes, child);
      box.owner = gb_nodes_get_owner (nodes, child);
      g_array_append_val (boxes, box);
      g_ptr_array_add (behind, child);
    }
}

GArray *
gb_flame_boxes_list (GbNodes *nodes, const char *const *path, double min_width, guint max_depth,
                     GCancellable *cancellable, GError **error)
{
  g_autoptr (GArray) boxes = g_array_new (FALSE, FALSE, sizeof (GbFlameBox));
  g_autoptr (GPtrArray) behind = g_ptr_array_new ();
  GbNode *top = nodes->root;

  g_array_set_clear_func (boxes, clear_box);
  for (; top != NULL && path != NULL && *path != NULL; path++)
    top = gb_nodes_find_child (nodes, top, *path);
  if (top != NULL)
    add_children (nodes, top, (GbFlameBox){ .parent = -1, .width = 1 }, min_width,
                  max_depth == 1 && nodes->answer->sort < nodes->answer->n_groups, boxes, behind);

  for (guint i = 0; i < boxes->len; i++)
    {
      GbFlameBox box = g_array_index (boxes, GbFlameBox, i);

      if (g_cancellable_set_error_if_cancelled (cancellable, error))
        return NULL;
      box.parent = i;
      if (++box.depth != max_depth)
        add_children (nodes, behind->pdata[i], box, min_width, FALSE, boxes, behind);
    }
  return g_steal_pointer (&boxes);
}
