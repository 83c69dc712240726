/* gb-timeline-view.h: a timeline over its legend, which shows what its tab's model does.
 *
 * Signal: "hidden-series-requested" (GStrv names), the view's new hidden_series.
 */
#pragma once

#include "ui/graph/gb-canvas.h"
#include "ui/model/gb-tab-model.h"
#include "workflow/gb-print.h"

#define GB_TYPE_TIMELINE_VIEW (gb_timeline_view_get_type ())
G_DECLARE_FINAL_TYPE (GbTimelineView, gb_timeline_view, GB, TIMELINE_VIEW, GtkBox)

void gb_timeline_view_bind (GbTimelineView *self, GbTabModel *tab);

/* Takes over @question. */
void gb_timeline_view_ask (GbTimelineView *self, GbQuestion *question);
void gb_timeline_view_highlight (GbTimelineView *self, const char *query);
void gb_timeline_view_fill_print (GbTimelineView *self, GbPrint *print);
gint64 gb_timeline_view_pick_time (GbTimelineView *self, double x);
gboolean gb_timeline_view_focus_legend (GbTimelineView *self);
GbCanvas *gb_timeline_view_get_canvas (GbTimelineView *self);
