/* gb-question.c: what a table or a chart asks, and the jobs behind charts. */
#include "workflow/gb-question.h"

#include "analysis/series/gb-series.h"
#include "analysis/view/gb-profile-view.h"
#include "draw/gb-flame.h"

GbQuestion *
gb_question_new (GbTrace *trace, const GbView *view, const GbBaseline *baseline)
{
  GbQuestion *self = g_atomic_rc_box_new0 (GbQuestion);

  self->trace = gb_trace_ref (trace);
  self->view = view != NULL ? gb_view_copy (view) : NULL;
  self->range = view != NULL ? view->range : GB_RANGE_WHOLE;
  if (baseline != NULL && baseline->trace != NULL)
    self->baseline = (GbBaseline){ gb_trace_ref (baseline->trace), baseline->range };
  return self;
}

GbQuestion *
gb_question_copy (const GbQuestion *self)
{
  GbQuestion *copy = gb_question_new (self->trace, self->view, &self->baseline);

  copy->range = self->range;
  copy->path = g_strdupv (self->path);
  copy->max_lines = self->max_lines;
  copy->n_bins = self->n_bins;
  return copy;
}

static void
question_clear (gpointer data)
{
  GbQuestion *self = data;

  gb_trace_unref (self->trace);
  g_clear_pointer (&self->view, gb_view_free);
  g_clear_pointer (&self->baseline.trace, gb_trace_unref);
  g_strfreev (self->path);
}

void
gb_question_unref (GbQuestion *self)
{
  g_atomic_rc_box_release_full (self, question_clear);
}

const GbBaseline *
gb_question_get_baseline (const GbQuestion *self)
{
  return self->baseline.trace != NULL ? &self->baseline : NULL;
}

char *
gb_question_dup_tree_id (const GbQuestion *self)
{
  const GbView *view = self->view;
  g_autofree char *group = g_strjoinv (",", view->group);

  return g_strdup_printf ("%s %s %d %d %d %s", view->table->id, group, self->baseline.trace != NULL,
                          view->by_module, view->flip,
                          view->flip != GB_FLIP_NONE ? view->flip_name : "");
}

gpointer
gb_question_find_series (gpointer question, GCancellable *cancellable, GError **error)
{
  GbQuestion *self = question;

  if (self->view == NULL)
    return gb_series_new_layers (self->trace, &self->range, self->n_bins, cancellable, error);
  self->view->range = self->range;
  return gb_series_new (self->trace, self->view, self->n_bins, self->max_lines, cancellable, error);
}

gpointer
gb_question_find_flame (gpointer question, GCancellable *cancellable, GError **error)
{
  GbQuestion *self = question;

  return gb_flame_new (self->trace, self->view, gb_question_get_baseline (self),
                       (const char *const *) self->path, cancellable, error);
}

gpointer
gb_question_find_peak (gpointer question, GCancellable *cancellable, GError **error)
{
  GbQuestion *self = question;
  gint64 time, bytes;

  self->view->range = self->range;
  if (!gb_series_find_peak (self->trace, self->view, &time, &bytes, cancellable, error))
    return NULL;
  return g_memdup2 (&time, sizeof time);
}

gboolean
gb_question_has_same_view (const GbQuestion *a, const GbQuestion *b)
{
  return a != NULL && b != NULL && a->view != NULL && b->view != NULL
         && gb_view_equal (a->view, b->view);
}

gboolean
gb_question_has_same_lines (const GbQuestion *a, const GbQuestion *b)
{
  if (a == NULL || b == NULL || a->trace != b->trace)
    return FALSE;
  if (a->view == NULL || b->view == NULL)
    return a->view == b->view;

  if (a->view->table->has_sums && b->view->table->has_sums
      && gb_view_choose_measure (a->view, a->trace) != gb_view_choose_measure (b->view, b->trace))
    return FALSE;

  if (!gb_series_needs_highs (a->view) && gb_series_needs_highs (b->view))
    return FALSE;

  /* A series passes over a first column of snapshots and splits by the next. */
  if (a->view->table->shape == GB_SHAPE_SNAPSHOTS
      && !g_strv_equal ((const char *const *) a->view->group, (const char *const *) b->view->group))
    return FALSE;
  return a->view->table == b->view->table && g_strcmp0 (a->view->group[0], b->view->group[0]) == 0
         && g_strv_equal ((const char *const *) a->view->filters,
                          (const char *const *) b->view->filters)
         && a->view->flip == b->view->flip && a->view->by_module == b->view->by_module
         && g_strcmp0 (a->view->flip_name, b->view->flip_name) == 0;
}
