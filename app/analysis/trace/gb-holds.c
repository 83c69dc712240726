/* gb-holds.c: the paths by which blocks are held, as a tree of frames.
 *
 * The store has the stack of each block on a path, since blame depends on symbols and rules.
 */
#include "analysis/trace/gb-holds-internal.h"

#include "analysis/trace/gb-blame-internal.h"

static GbTree *
build_tree (GbTrace *trace, gboolean by_module)
{
  const GbCatalog *catalog = gb_trace_get_catalog (trace);
  const GbFrameTable *table = gb_trace_get_frames (trace);
  const guint32 *blamed = gb_trace_get_blame (trace)->of_stack;
  guint n = catalog->holds->len;
  g_autofree guint32 *last_frames = g_new0 (guint32, n);
  guint32 *nodes = g_new0 (guint32, n);
  GbTreeBuilder builder;

  gb_tree_builder_init (&builder, 0);
  for (guint i = 1; i < n; i++)
    {
      const GbHold *hold = gb_catalog_hold (catalog, i);
      guint32 frame = table->of_root[i] ?: table->frames[blamed[hold->stack]];

      if (by_module)
        frame = gb_frame_name (table, frame)->module_frame;
      last_frames[i] = frame;
      nodes[i] = frame == last_frames[hold->parent]
                     ? nodes[hold->parent]
                     : gb_tree_builder_descend (&builder, nodes[hold->parent], frame);
    }
  return gb_tree_builder_end (&builder, nodes, n);
}

static gpointer
build_function_tree (GbTrace *trace)
{
  return build_tree (trace, FALSE);
}

static gpointer
build_module_tree (GbTrace *trace)
{
  return build_tree (trace, TRUE);
}

const GbTree *
gb_trace_get_hold_tree (GbTrace *self, gboolean by_module)
{
  static const GbDerivation trees[] = { { build_function_tree, (GDestroyNotify) gb_tree_free },
                                        { build_module_tree, (GDestroyNotify) gb_tree_free } };

  return gb_trace_derive (self, &trees[!!by_module]);
}
