/* gb-timeline.h: draws a series against time.
 *
 * Margins depend only on the font, so timelines of one width put a time at the same x.
 */
#pragma once

#include "draw/gb-plot.h"

/* Everything is borrowed. */
typedef struct
{
  GbTrace *trace;
  GbRange range;             /* what is shown, resolved: any part of the series, or none */
  const GbSeries *series;    /* NULL draws just the axes */
  const GArray *legend;      /* of the series */
  const GbSeries *highlight; /* its total is shaded; may be NULL */
  const GbSeries *baseline;  /* its total is dashed; may be NULL */
  gint64 baseline_shift;     /* added to its times */
  gboolean stacked;
  gint64 budget;
} GbTimeline;

/* The part of @area inside the axes. */
GbRect gb_timeline_get_field (GbRect area, double line_height);

/* Between times and positions in @field.  A time is kept within the range. */
double gb_timeline_get_x (GbRange range, GbRect field, gint64 time);
gint64 gb_timeline_get_time (GbRange range, GbRect field, double x);

/* The time that a user means by @x: a mark within a few pixels, or else a round number. */
gint64 gb_timeline_pick_time (const GbTimeline *self, GbRect field, double x);

/* Axes, lines, marks, the budget and the peak. */
void gb_timeline_draw (const GbTimeline *self, GbPainter *painter, GbRect area);

/* Only the lines, filling @area. */
void gb_timeline_draw_thumbnail (const GbTimeline *self, GbPainter *painter, GbRect area);

void gb_timeline_draw_legend (const GbTimeline *self, GbPainter *painter, GbRect area);

/* What is drawn over a timeline in the same @area: a selected span, and the values at a point. */
void gb_timeline_draw_selection (const GbTimeline *self, GbPainter *painter, GbRect area,
                                 GbRange selection);
void gb_timeline_draw_hover (const GbTimeline *self, GbPainter *painter, GbRect area, double x,
                             double y);

/* The heading of a legend's values: "Peak" or "Count". */
const char *gb_timeline_get_summary_title (const GbSeries *series);
