/* gb-timeline-input.h: the pointer, the wheel and the keys on a timeline, which act on its tab. */
#pragma once

#include "draw/gb-timeline.h"
#include "ui/graph/gb-canvas.h"
#include "ui/model/gb-tab-model.h"

typedef struct
{
  GbCanvas *canvas;
  GbTabModel *tab;
  const GbTimeline *timeline;

  double pointer_x; /* negative when outside */
  double pointer_y;
  gboolean is_selecting;
  gboolean is_panning;
  GbRange drag_range;
  gint64 anchor; /* the end of the selection that stays put */
} GbTimelineInput;

/* Borrows its arguments. */
void gb_timeline_input_init (GbTimelineInput *self, GbCanvas *canvas, GbTabModel *tab,
                             const GbTimeline *timeline);

/* The time that a user means by the canvas's @x. */
gint64 gb_timeline_input_pick_time (GbTimelineInput *self, double x);
