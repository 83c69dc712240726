/* gb-footprint-node.c: a node's size is the answer to its own view, so the two always agree. */
#include "analysis/report/gb-footprint-node-private.h"

#include "analysis/pivot/gb-result.h"
#include "analysis/view/gb-expr.h"
#include "base/gb-units.h"

#define NO_VALUE "n/a"

#define child_at(node, i) ((GbFootprintNode *) (node)->children->pdata[i])

GbFootprintNode *
gb_footprint_node_new (const char *label, GbView *view)
{
  GbFootprintNode *self = g_new0 (GbFootprintNode, 1);

  self->label = g_strdup (label != NULL ? label : NO_VALUE);
  self->view = view;
  self->children = g_ptr_array_new_with_free_func ((GDestroyNotify) gb_footprint_node_free);
  return self;
}

void
gb_footprint_node_free (GbFootprintNode *self)
{
  g_ptr_array_unref (self->children);
  g_clear_pointer (&self->view, gb_view_free);
  g_free (self->label);
  g_free (self);
}

void
gb_footprint_node_add (GbFootprintNode *self, GbFootprintNode *child)
{
  g_ptr_array_add (self->children, child);
  self->size += child->size;
  self->known = TRUE;
}

GbView *
gb_footprint_narrow_view (const GbView *view, const char *value)
{
  g_autofree char *quoted = value != NULL ? gb_expr_quote (value) : g_strdup ("null");
  g_autofree char *query = g_strdup_printf ("[%s]:=%s", view->group[0], quoted);
  GbView *narrow = gb_view_copy (view);

  gb_view_add_filter (narrow, query);
  if (view->group[1] != NULL)
    gb_view_remove_column (narrow, view->group[0]);
  return narrow;
}

/* @index finds the children of all nodes, by their parent's address and their label. */
static GbFootprintNode *
find_child (GbFootprintNode *self, GHashTable *index, const GbValue *value)
{
  const char *text = value->absent ? NULL : value->text;
  char *key = g_strdup_printf ("%p %d %s", self, value->absent, text != NULL ? text : "");
  GbFootprintNode *child = g_hash_table_lookup (index, key);

  if (child == NULL)
    {
      child = gb_footprint_node_new (text, gb_footprint_narrow_view (self->view, text));
      g_ptr_array_add (self->children, child);
    }
  g_hash_table_replace (index, key, child);
  return child;
}

gboolean
gb_footprint_node_fill (GbFootprintNode *self, GbTrace *trace, guint n_levels,
                        GCancellable *cancellable, GError **error)
{
  g_autoptr (GHashTable) index = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GbView) view = gb_view_copy (self->view);
  g_autoptr (GbResult) result = NULL;
  GError *failure = NULL;
  const GbValue *values;

  for (guint i = n_levels; self->view->group[i] != NULL; i++)
    gb_view_remove_column (view, self->view->group[i]);
  if ((result = gb_result_new (trace, view, NULL, cancellable, error)) == NULL)
    return FALSE;

  while ((values = gb_result_next (result, &failure)) != NULL)
    {
      GbFootprintNode *node = self;

      for (guint level = 0; level <= n_levels; level++)
        {
          node->size += values[n_levels].number;
          node->known = TRUE;
          if (level < n_levels)
            node = find_child (node, index, &values[level]);
        }
    }
  if (failure != NULL)
    g_propagate_error (error, failure);
  return failure == NULL;
}

void
gb_footprint_node_compare (GbFootprintNode *self, const GbFootprintNode *before)
{
  g_autoptr (GHashTable) index = g_hash_table_new (g_str_hash, g_str_equal);

  self->baseline_known = before->known;
  self->baseline += before->size;
  if (!self->known || !before->known)
    return;

  for (guint i = 0; i < self->children->len; i++)
    g_hash_table_insert (index, child_at (self, i)->label, child_at (self, i));
  for (guint i = 0; i < before->children->len; i++)
    {
      GbFootprintNode *child = g_hash_table_lookup (index, child_at (before, i)->label);

      if (child == NULL)
        {
          child = gb_footprint_node_new (child_at (before, i)->label, NULL);
          child->known = TRUE;
          g_ptr_array_add (self->children, child);
        }
      gb_footprint_node_compare (child, child_at (before, i));
    }

  for (guint i = 0; i < self->children->len; i++)
    if (child_at (self, i)->id == NULL && !child_at (self, i)->baseline_known)
      {
        g_autoptr (GbFootprintNode) nothing = gb_footprint_node_new (NULL, NULL);

        nothing->known = TRUE;
        gb_footprint_node_compare (child_at (self, i), nothing);
      }
}

gboolean
gb_footprint_node_get_change (const GbFootprintNode *self, gint64 *bytes)
{
  *bytes = self->size - self->baseline;
  return self->known && self->baseline_known;
}

static int
compare_nodes (gconstpointer a, gconstpointer b)
{
  const GbFootprintNode *left = *(GbFootprintNode *const *) a,
                        *right = *(GbFootprintNode *const *) b;
  gint64 left_change = ABS (left->size - left->baseline);
  gint64 right_change = ABS (right->size - right->baseline);

  if (left_change != right_change)
    return left_change > right_change ? -1 : 1;
  if (left->size != right->size)
    return left->size > right->size ? -1 : 1;
  return gb_compare_naturally (left->label, right->label);
}

static void
fold_rest (GbFootprintNode *self, guint limit)
{
  guint n_rest = self->children->len - limit;
  g_autofree char *label = g_strdup_printf (ngettext ("%u other", "%u others", n_rest), n_rest);
  GbFootprintNode *rest = gb_footprint_node_new (label, NULL);

  rest->known = TRUE;
  rest->baseline_known = self->baseline_known;
  for (guint i = limit; i < self->children->len; i++)
    {
      rest->size += child_at (self, i)->size;
      rest->baseline += child_at (self, i)->baseline;
    }
  g_ptr_array_set_size (self->children, limit);
  g_ptr_array_add (self->children, rest);
}

void
gb_footprint_node_trim (GbFootprintNode *self, guint limit)
{
  g_ptr_array_sort (self->children, compare_nodes);
  if (limit > 0 && self->children->len > 1 && self->children->len - 1 > limit)
    fold_rest (self, limit);
  for (guint i = 0; i < self->children->len; i++)
    gb_footprint_node_trim (child_at (self, i), limit);

  /* An only child that repeats its parent, or has no name, says nothing. */
  if (self->children->len == 1 && child_at (self, 0)->children->len == 0
      && (g_str_equal (child_at (self, 0)->label, NO_VALUE)
          || g_str_equal (child_at (self, 0)->label, self->label)))
    g_ptr_array_set_size (self->children, 0);
}
