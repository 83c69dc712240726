/* gb-graph.h: the chart of a view: lines, stacked areas, bars or a flame graph.
 *
 * The graph fetches its own numbers in the background and never changes the view: it asks its
 * owner, who answers with gb_graph_set_view().  Graphs of one width put a time at the same x.
 *
 * Signals, with their arguments; points are in the graph's own coordinates:
 *   "range-requested" (gint64 from, gint64 to)    one step of undo; the whole trace is
 *                                                 0 to GB_TIME_END
 *   "range-previewed" (gint64 from, gint64 to)    during a wheel zoom or a pan, for neighbours to
 *                                                 follow with gb_graph_preview_range()
 *   "selection-changed" ()                        the user selected a span of time, or cleared it
 *   "hidden-series-requested" (GStrv names)       the view's new hidden_series
 *   "menu-requested" (double x, double y)         by right click or the Menu key
 *   "box-activated" (GStrv path)                  a flame box or a bar, for gb_pivot_reveal()
 *   "box-menu-requested" (GStrv path, const char *label, const char *module, gboolean is_frame,
 *                         double x, double y)     module may be NULL
 *
 * It has the actions graph.zoom-in, graph.zoom-out, graph.zoom-selection, graph.zoom-full,
 * graph.go-to-peak and graph.clear-selection, so a menu must be a descendant of the graph to use
 * gb_graph_dup_menu(): gb_graph_popup() sees to that.
 */
#pragma once

#include "workflow/gb-print.h"

#include <gtk/gtk.h>

#define GB_TYPE_GRAPH (gb_graph_get_type ())
G_DECLARE_FINAL_TYPE (GbGraph, gb_graph, GB, GRAPH, GtkWidget)

GtkWidget *gb_graph_new (void);

/* Copies @view and @baseline, which may be NULL, and takes references to the traces.  Cheap when
 * nothing that the chart shows has changed, so call it on every change of view. */
void gb_graph_set_view (GbGraph *self, GbTrace *trace, const GbView *view,
                        const GbBaseline *baseline);

/* Shows heap, custom, commit and resident size together instead of a view's table.  Its legend
 * then needs no answer. */
void gb_graph_set_layers (GbGraph *self, GbTrace *trace, const GbRange *range);

/* Shows @range at once from the numbers at hand, until the next view is set. */
void gb_graph_preview_range (GbGraph *self, const GbRange *range);

/* FALSE if there is none.  A click selects an instant, whose from and to are equal. */
gboolean gb_graph_get_selection (GbGraph *self, GbRange *selection);

/* NULL clears it.  Emits nothing. */
void gb_graph_set_selection (GbGraph *self, const GbRange *selection);

/* The time under @x, as given by "menu-requested".  FALSE for a chart with no time axis. */
gboolean gb_graph_get_time_at (GbGraph *self, double x, gint64 *time);

/* Shades what the rows that meet @query hold over time; NULL shades nothing. */
void gb_graph_set_highlight (GbGraph *self, const char *query);

/* Moves the focus to the flame graph's search field.  FALSE if the chart is another. */
gboolean gb_graph_start_search (GbGraph *self);

/* Moves the focus to the timeline's legend.  FALSE if there is none. */
gboolean gb_graph_focus_legend (GbGraph *self);

/* These end in "range-requested"; on a flame graph, zooming out leaves the box zoomed into. */
void gb_graph_zoom_in (GbGraph *self);
void gb_graph_zoom_out (GbGraph *self);
void gb_graph_zoom_to_selection (GbGraph *self);
void gb_graph_zoom_full (GbGraph *self);

/* Requests the range that ends just after the peak, so that what is outstanding at its end is what
 * the peak held, and selects that instant. */
void gb_graph_go_to_peak (GbGraph *self);

/* The graph's own menu items: zooming, the peak and the spans between marks. */
GMenuModel *gb_graph_dup_menu (GbGraph *self);

/* Shows @menu at a point.  It may use the graph's actions and those of its ancestors. */
void gb_graph_popup (GbGraph *self, GMenuModel *menu, double x, double y);
/* Answers "menu-requested" for an owner with no items to add. */
void gb_graph_popup_own_menu (GbGraph *self, double x, double y);

/* The chart of a view as shown, to be written as PNG, SVG or PDF by the ending of @path. */
GbPrint *gb_graph_dup_print (GbGraph *self, const char *path, GError **error);
