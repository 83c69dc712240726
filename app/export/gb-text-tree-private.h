/* gb-text-tree-private.h: the lines of a tree for people, before they are indented and written. */
#pragma once

#include "analysis/pivot/gb-pivot.h"

typedef struct GbTextLine GbTextLine;
struct GbTextLine
{
  GbTextLine *parent;
  char *label;
  GStrv cells;
  GbValue sides[2]; /* in a comparison, the weight before and after */
  gboolean is_frame;
  gboolean is_library; /* a frame that may be folded into a run */
  gboolean under_mine; /* it is, or is below, a frame of the user's */
  gboolean leads_out;  /* it, or something under it, is no library frame */
  gboolean is_merged;  /* into the run that its parent is part of */
  guint n_merged;      /* frames in the longest run under it */
  guint n_children;
  guint n_written; /* of its children */
  char *indent;    /* what its children start with */

  /* Its children that are too small to show. */
  guint64 n_folded;
  gint64 *folded; /* their sum in each column */
};

typedef struct
{
  const GbView *view;
  GbPivot *pivot;
  GbField *fields;
  guint n_fields;
  gboolean compares;
  int weight;   /* an index into the fields, or -1 */
  double whole; /* what shares are of */
  double share;
  gboolean has_folded;
  gboolean has_total;    /* FALSE if the top rows, such as snapshots, must not be added up */
  GPtrArray *lines;      /* the total first */
  guint n_library_lines; /* of those, the ones that will likely be merged */
} GbTextTree;

/* Given its view, pivot and fields, makes the lines.  @min_share is as for gb_export_tree(). */
gboolean gb_text_tree_grow (GbTextTree *self, double min_share, GCancellable *cancellable,
                            GError **error);
void gb_text_line_free (gpointer data);

/* @text, with a + if @is_rise. */
char *gb_text_dup_signed (const char *text, gboolean is_rise);
