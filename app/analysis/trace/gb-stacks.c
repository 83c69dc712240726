/* gb-stacks.c: stacks as a view shows them, whole or flipped.
 *
 * Callers need no tree of their own: a stack cut at its innermost match is a node of the ordinary
 * tree, read upwards.  Callees merge what lies under many nodes, so they get a new tree.
 */
#include "analysis/trace/gb-stacks-internal.h"

#include "analysis/trace/gb-blame-internal.h"
#include "analysis/trace/gb-holds-internal.h"
#include "base/containers/gb-memory.h"

guint32 *
gb_stacks_find_innermost (const GbStacks *self, GbFrameTest test, gconstpointer data)
{
  const GbTree *tree = self->tree;
  g_autofree guint8 *passes = g_new0 (guint8, self->frames->names->len);
  guint32 *found = gb_new_large (guint32, tree->n_nodes);

  for (guint frame = 1; frame < self->frames->names->len; frame++)
    passes[frame] = test (self->trace, gb_frame_name (self->frames, frame), data);
  found[0] = 0;
  for (guint32 node = 1; node < tree->n_nodes; node++)
    found[node] = passes[tree->frames[node]] ? node : found[tree->parents[node]];
  return found;
}

GbStacks *
gb_stacks_new (GbTrace *trace, gboolean of_holds, GbFlip flip, const char *name, gboolean by_module)
{
  const GbCatalog *catalog = gb_trace_get_catalog (trace);
  const GbTree *tree = (of_holds ? gb_trace_get_hold_tree : gb_trace_get_tree) (trace, by_module);
  guint n_stacks = (of_holds ? catalog->holds : catalog->stacks)->len;
  GbStacks *self = g_new (GbStacks, 1);
  g_autofree guint32 *shown = NULL;
  GbTreeBuilder builder;
  guint32 *of_stack;

  *self = (GbStacks){ trace, gb_trace_get_frames (trace), tree, tree->of_stack };
  if (flip == GB_FLIP_NONE)
    return self;

  shown = gb_stacks_find_innermost (self, gb_frame_is_named, name ? name : "");
  if (flip == GB_FLIP_CALLEES)
    {
      gb_tree_builder_init (&builder, 0);
      for (guint32 node = 1; node < tree->n_nodes; node++)
        if (shown[node] != 0)
          shown[node] =
              gb_tree_builder_descend (&builder, shown[tree->parents[node]], tree->frames[node]);
    }

  self->of_stack = of_stack = gb_new_large (guint32, n_stacks);
  for (guint i = 0; i < n_stacks; i++)
    of_stack[i] = shown[tree->of_stack[i]];
  self->reversed = flip == GB_FLIP_CALLERS;
  if (self->reversed)
    self->own_map = of_stack;
  else
    self->tree = self->own_tree = gb_tree_builder_end (&builder, of_stack, n_stacks);
  return self;
}

GbStacks *
gb_stacks_new_bottom_up (GbTrace *trace, gboolean from_blame)
{
  const GbCatalog *catalog = gb_trace_get_catalog (trace);
  GbStacks *self = gb_stacks_new (trace, FALSE, GB_FLIP_NONE, NULL, FALSE);
  const guint32 *places = from_blame ? gb_trace_get_blame (trace)->of_stack : NULL;

  self->reversed = TRUE;
  if (places == NULL)
    return self;
  self->of_stack = self->own_map = gb_new_large0 (guint32, catalog->stacks->len);
  for (guint i = 1; i < catalog->stacks->len; i++)
    {
      const GbStackNode *stack = gb_catalog_stack (catalog, i);
      guint32 first = self->frames->of_location[stack->location];
      guint32 end = self->frames->of_location[stack->location + 1];
      guint32 node = self->tree->of_stack[i];

      for (guint32 place = places[i] + 1; places[i] >= first && place < end; place++)
        node = self->tree->parents[node];
      self->own_map[i] =
          places[i] >= first && places[i] < end ? node : self->own_map[stack->parent];
    }
  return self;
}

void
gb_stacks_free (GbStacks *self)
{
  g_clear_pointer (&self->own_tree, gb_tree_free);
  g_free (self->own_map);
  g_free (self);
}

const char *
gb_stacks_get_label (const GbStacks *self, guint32 node)
{
  return gb_trace_string (self->trace,
                          gb_frame_name (self->frames, self->tree->frames[node])->label);
}

void
gb_stacks_list_labels (const GbStacks *self, guint32 node, GPtrArray *labels)
{
  guint n = 0;

  for (guint32 at = node; at != 0; at = self->tree->parents[at])
    n++;
  g_ptr_array_set_size (labels, n);
  for (guint i = 0; i < n; i++, node = self->tree->parents[node])
    labels->pdata[self->reversed ? i : n - 1 - i] = (gpointer) gb_stacks_get_label (self, node);
}
