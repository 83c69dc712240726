/* gb-flame.h: a view's groups as a flame graph, roots on top, or as a bar chart.
 *
 * Loading blocks; what it returns is a copy that may go to any thread.
 */
#pragma once

#include "analysis/pivot/gb-pivot.h"
#include "draw/gb-painter.h"

typedef struct
{
  GbFlameBox box;
  guint row;  /* from the top */
  int parent; /* an index, or -1 */
} GbFlameItem;

typedef struct
{
  gboolean as_bars;
  gboolean is_comparison;
  gboolean is_estimate;
  GbType type;
  char *weight_title; /* "Impacting Size" */
  GStrv path;         /* what is zoomed into */
  guint n_rows;
  double widest; /* of the boxes */
  /* GbFlameItems, parents first.  In a flame graph the first stands for all, and is followed by one
   * for each label of the path; these have no weight of their own. */
  GArray *items;
  guint n_headings;
  GStringChunk *strings;
} GbFlame;

/* A bar chart if that is the view's chart.  @baseline and @path may be NULL. */
GbFlame *gb_flame_new (GbTrace *trace, const GbView *view, const GbBaseline *baseline,
                       const char *const *path, GCancellable *cancellable, GError **error);
void gb_flame_free (GbFlame *self);

#define gb_flame_item(self, index) (&g_array_index ((self)->items, GbFlameItem, index))

/* The labels from the top down to an item, as a pivot names its row. */
GStrv gb_flame_dup_path (const GbFlame *self, int index);

/* The item with the same labels as the one at @index of @other, or -1. */
int gb_flame_find_again (const GbFlame *self, const GbFlame *other, int index);

/* "module!function: 1.50 MB" */
char *gb_flame_describe (const GbFlame *self, int index);

/* Whether an item's label contains @search, ignoring case. */
gboolean gb_flame_is_match (const GbFlame *self, guint index, const char *search);

/* How much of the width lies in or under matches, from 0 to 1. */
double gb_flame_measure_matches (const GbFlame *self, const char *search);

/* These take the @area of the whole chart, which may reach beyond the clip. */
double gb_flame_get_row_height (const GbFlame *self, double line_height);
GbRect gb_flame_get_bounds (const GbFlame *self, int index, GbRect area, double line_height);
int gb_flame_find (const GbFlame *self, GbRect area, double line_height, double x, double y);

/* @search may be NULL. */
void gb_flame_draw (const GbFlame *self, GbPainter *painter, GbRect area, const char *search);
void gb_flame_draw_outline (const GbFlame *self, GbPainter *painter, GbRect area, int index);
void gb_flame_draw_hover (const GbFlame *self, GbPainter *painter, GbRect bounds, int index,
                          double x, double y);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbFlame, gb_flame_free)
