/* gb-flame-view.h: a flame graph or a bar chart.
 *
 * Signals: "box-activated" (GStrv path), and "sort-requested" (const char *) for another measure.
 */
#pragma once

#include "ui/graph/gb-canvas.h"
#include "workflow/gb-print.h"

#define GB_TYPE_FLAME_VIEW (gb_flame_view_get_type ())
G_DECLARE_FINAL_TYPE (GbFlameView, gb_flame_view, GB, FLAME_VIEW, GtkBox)

/* Takes over @question.  If its trace @is_growing, a newer state of it keeps the zoom. */
void gb_flame_view_ask (GbFlameView *self, GbQuestion *question, gboolean is_growing);

/* Into the box that was last chosen, and out by one level or by all.  FALSE if there is no such
 * place. */
gboolean gb_flame_view_zoom_in (GbFlameView *self);
gboolean gb_flame_view_zoom_out (GbFlameView *self, gboolean fully);

/* The box that the menu was last asked for, and its path; or NULL. */
const GbFlameBox *gb_flame_view_get_target (GbFlameView *self, GStrv *path);

void gb_flame_view_start_search (GbFlameView *self);
void gb_flame_view_fill_print (GbFlameView *self, GbPrint *print);
GbCanvas *gb_flame_view_get_canvas (GbFlameView *self);
