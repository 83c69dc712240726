/* gb-graph.h: the chart of a view: lines, stacked areas, bars or a flame graph.
 *
 * It fetches its own numbers in the background, while it is on screen.  Graphs of one width put a
 * time at the same x.
 *
 * Signals, whose points are in the graph's own coordinates:
 *   "box-activated" (GStrv path)  a flame box or a bar, for gb_pivot_reveal()
 *   "box-menu-requested" (GStrv path, const GbFlameBox *, double x, double y)
 */
#pragma once

#include "ui/model/gb-view-model.h"
#include "workflow/gb-print.h"

#define GB_TYPE_GRAPH (gb_graph_get_type ())
G_DECLARE_FINAL_TYPE (GbGraph, gb_graph, GB, GRAPH, GtkWidget)

/* Call once, first. */
void gb_graph_bind (GbGraph *self, GbTabModel *tab);

/* Without a model, it shows heap, custom, commit and resident size together. */
void gb_graph_set_model (GbGraph *self, GbViewModel *model);

/* Sections that the owner adds to the graph's menu, above and below its own. */
void gb_graph_set_menu (GbGraph *self, GMenuModel *above, GMenuModel *below);

/* Shades what the rows that meet @query hold over time; NULL shades nothing. */
void gb_graph_set_highlight (GbGraph *self, const char *query);

/* Moves the focus to the flame graph's search field.  FALSE if the chart is another. */
gboolean gb_graph_start_search (GbGraph *self);

/* The chart of a view as shown, to be written as PNG, SVG or PDF by the ending of @path. */
GbPrint *gb_graph_dup_print (GbGraph *self, const char *path, GError **error);
