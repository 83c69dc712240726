/* gb-expansion.c: which nodes are open, by label. */
#include "analysis/pivot/gb-expansion-private.h"

#include "analysis/pivot/gb-outline-private.h"

#define EXPANSION_TYPE "a(us)" /* the depth and label of each open row, in order */
#define SAVED_ROW_LIMIT 100000

GVariant *
gb_expansion_save (GbNodes *nodes)
{
  GVariantBuilder builder;
  guint n = 0;

  g_variant_builder_init (&builder, G_VARIANT_TYPE (EXPANSION_TYPE));
  for (GbNode *node = gb_outline_step (nodes, nodes->root, TRUE);
       node != NULL && n < SAVED_ROW_LIMIT; node = gb_outline_step (nodes, node, node->is_open))
    if (node->is_open)
      {
        g_autofree char *label = gb_nodes_dup_label (nodes, node);

        g_variant_builder_add (&builder, "(us)", node->depth, label);
        n++;
      }
  return g_variant_take_ref (g_variant_builder_end (&builder));
}

/* The shown children of the open @node, by label. */
static GHashTable *
index_children (GbNodes *nodes, GbNode *node)
{
  GHashTable *children = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (guint i = 0; i < gb_nodes_count_shown (nodes, node); i++)
    g_hash_table_insert (children, gb_nodes_dup_label (nodes, node->children[i]),
                         node->children[i]);
  return children;
}

gboolean
gb_expansion_restore (GbNodes *nodes, GVariant *expansion, GCancellable *cancellable,
                      GError **error)
{
  g_autoptr (GPtrArray) levels =
      g_ptr_array_new_with_free_func ((GDestroyNotify) g_hash_table_unref);
  GVariantIter iter;
  const char *label;
  guint32 depth;

  if (expansion == NULL || !g_variant_is_of_type (expansion, G_VARIANT_TYPE (EXPANSION_TYPE)))
    return TRUE;
  g_ptr_array_add (levels, index_children (nodes, nodes->root));
  g_variant_iter_init (&iter, expansion);
  while (g_variant_iter_next (&iter, "(u&s)", &depth, &label))
    {
      GbNode *node;

      if (depth == 0 || depth > levels->len)
        continue;
      g_ptr_array_set_size (levels, depth);
      if (!(node = g_hash_table_lookup (levels->pdata[depth - 1], label)))
        continue;
      if (!gb_outline_open (nodes, node, cancellable, error))
        return FALSE;
      g_ptr_array_add (levels, index_children (nodes, node));
    }
  return TRUE;
}
