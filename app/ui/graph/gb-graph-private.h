/* gb-graph-private.h: the two faces of a GbGraph, which emit their requests as its signals. */
#pragma once

#include "document/gb-worker.h"
#include "draw/gb-picture.h"
#include "ui/graph/gb-canvas.h"
#include "ui/graph/gb-graph.h"
#include "workflow/gb-question.h"

#define GB_TYPE_TIMELINE_VIEW (gb_timeline_view_get_type ())
G_DECLARE_FINAL_TYPE (GbTimelineView, gb_timeline_view, GB, TIMELINE_VIEW, GtkBox)

struct _GbTimelineView
{
  GtkBox parent_instance;
  GbGraph *graph;
  GbCanvas *canvas;
  GtkWidget *legend_box;
  GbWorker *worker;

  GbQuestion *question; /* NULL until the first view */
  GStrv hidden;
  char *highlight_query;
  GbRange shown; /* resolved; differs from the question's during a preview */

  GbSeries *series;      /* the latest answer */
  GbRange series_range;  /* empty if that answered another question */
  GbSeries *overview;    /* an earlier answer for the whole trace, or NULL */
  GbRange pending_range; /* being computed; empty if none is */
  GbSeries *highlight;
  GArray *legend;
  GbTimeline timeline; /* borrows from the above */
  char *failure;

  gboolean has_selection;
  GbRange selection;

  /* Input. */
  guint settle_source; /* makes a run of previews one request */
  double pointer_x;    /* negative when outside */
  double pointer_y;
  enum
  {
    GB_DRAG_NONE,
    GB_DRAG_SELECT,
    GB_DRAG_PAN,
  } drag;
  GbRange drag_range;
  gint64 anchor; /* the end of the selection that stays put */
};

GbTimelineView *gb_timeline_view_new (GbGraph *graph);

/* Takes over @question. */
void gb_timeline_view_ask (GbTimelineView *self, GbQuestion *question);
void gb_timeline_view_preview (GbTimelineView *self, GbRange range);
void gb_timeline_view_select (GbTimelineView *self, const GbRange *selection);
void gb_timeline_view_highlight (GbTimelineView *self, const char *query);
void gb_timeline_view_fill_print (GbTimelineView *self, GbPrint *print);
void gb_timeline_view_add_input (GbTimelineView *self);
GbRect gb_timeline_view_get_field (GbTimelineView *self);

#define GB_TYPE_FLAME_VIEW (gb_flame_view_get_type ())
G_DECLARE_FINAL_TYPE (GbFlameView, gb_flame_view, GB, FLAME_VIEW, GtkBox)

GbFlameView *gb_flame_view_new (GbGraph *graph);

/* Takes over @question. */
void gb_flame_view_ask (GbFlameView *self, GbQuestion *question);

/* Into the box that was last chosen, and out by one level or by all.  FALSE if there is no such
 * place. */
gboolean gb_flame_view_zoom_in (GbFlameView *self);
gboolean gb_flame_view_zoom_out (GbFlameView *self, gboolean fully);
void gb_flame_view_start_search (GbFlameView *self);
void gb_flame_view_fill_print (GbFlameView *self, GbPrint *print);
GbCanvas *gb_flame_view_get_canvas (GbFlameView *self);

/* Emits "range-requested", naming the whole trace as such. */
void gb_graph_request_range (GbGraph *self, GbRange range);

/* Changes the selection as the user would; NULL clears it. */
void gb_graph_select (GbGraph *self, const GbRange *selection);

/* Moves a point of @canvas into the graph's coordinates. */
void gb_graph_translate (GbGraph *self, GbCanvas *canvas, double *x, double *y);

static inline gboolean
gb_graph_is_menu_key (guint key, GdkModifierType state)
{
  return key == GDK_KEY_Menu || (key == GDK_KEY_F10 && (state & GDK_SHIFT_MASK) != 0);
}
