/* gb-question.h: all that a table or a chart is computed from, as a copy that a job can own.
 *
 * A question that is shared, with g_atomic_rc_box_acquire(), must not change any more.
 */
#pragma once

#include "analysis/pivot/gb-result.h"

typedef struct
{
  GbTrace *trace;
  GbView *view;        /* NULL for all layers together */
  GbRange range;       /* overrides the view's */
  GbBaseline baseline; /* its trace may be NULL */
  GStrv path;          /* of a flame graph; may be NULL */
  guint max_lines;     /* of a timeline */
  guint n_bins;
} GbQuestion;

/* @view and @baseline may be NULL. */
GbQuestion *gb_question_new (GbTrace *trace, const GbView *view, const GbBaseline *baseline);
GbQuestion *gb_question_copy (const GbQuestion *self);
void gb_question_unref (GbQuestion *self);

/* NULL if there is none. */
const GbBaseline *gb_question_get_baseline (const GbQuestion *self);

/* Equal for views whose rows are named alike, such as two ranges of one grouping. */
char *gb_question_dup_tree_id (const GbQuestion *self);

/* GbJobFuncs that take a question.  They return a GbSeries, a GbFlame and the peak's time. */
gpointer gb_question_find_series (gpointer question, GCancellable *cancellable, GError **error);
gpointer gb_question_find_flame (gpointer question, GCancellable *cancellable, GError **error);
gpointer gb_question_find_peak (gpointer question, GCancellable *cancellable, GError **error);

/* Whether two questions, either of which may be NULL, are about the same rows and the same first
 * group column, over whatever range; and the lines of @a tell all that @b draws. */
gboolean gb_question_has_same_lines (const GbQuestion *a, const GbQuestion *b);

/* Of whichever trace.  Either may be NULL. */
gboolean gb_question_has_same_view (const GbQuestion *a, const GbQuestion *b);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbQuestion, gb_question_unref)
