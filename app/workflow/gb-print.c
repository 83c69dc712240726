/* gb-print.c: draws a graph to a file. */
#include "workflow/gb-print.h"

#include "draw/gb-axis.h"

static gboolean
write_boxes (GbPrint *self, GbPicture picture, FILE *stream, GCancellable *cancellable,
             GError **error)
{
  g_autoptr (GbFlame) flame = gb_question_find_flame (self->question, cancellable, error);

  picture.flame = flame;
  picture.search = self->search;
  return flame != NULL && gb_picture_write (&picture, self->format, stream, error);
}

static GbSeries *
find_highlight (GbPrint *self, GCancellable *cancellable, GError **error)
{
  GbQuestion *question = gb_question_copy (self->question);
  GbSeries *series;

  question->max_lines = 0;
  gb_view_add_filter (question->view, self->highlight);
  series = gb_question_find_series (question, cancellable, error);
  gb_question_unref (question);
  return series;
}

static gboolean
write_timeline (GbPrint *self, GbPicture picture, FILE *stream, GCancellable *cancellable,
                GError **error)
{
  g_autoptr (GbSeries) series = gb_question_find_series (self->question, cancellable, error);
  const GbView *view = self->question->view;
  gboolean stacked = view->chart == GB_CHART_STACKED;
  g_autoptr (GbSeries) highlight = NULL;
  g_autoptr (GArray) legend = NULL;

  if (series == NULL
      || (self->highlight != NULL
          && (highlight = find_highlight (self, cancellable, error)) == NULL))
    return FALSE;

  legend =
      gb_legend_list (series, stacked, (const char *const *) view->hidden_series, self->colors);
  picture.timeline =
      &(GbTimeline){ .trace = self->question->trace,
                     .range = gb_axis_resolve (self->question->trace, self->question->range),
                     .series = series,
                     .legend = legend,
                     .highlight = highlight,
                     .stacked = stacked,
                     .budget = view->budget };
  return gb_picture_write (&picture, self->format, stream, error);
}

gboolean
gb_print_write (GbPrint *self, FILE *stream, GCancellable *cancellable, GError **error)
{
  g_autofree char *subtitle = gb_picture_describe (self->question->trace, self->question->view);
  GbPicture picture = { .title = self->title,
                        .subtitle = subtitle,
                        .width = self->width,
                        .height = self->height,
                        .dark = self->dark };

  if (self->colors == NULL)
    return write_boxes (self, picture, stream, cancellable, error);
  return write_timeline (self, picture, stream, cancellable, error);
}

void
gb_print_free (GbPrint *self)
{
  gb_question_unref (self->question);
  g_clear_pointer (&self->colors, gb_color_book_free);
  g_free (self->search);
  g_free (self->highlight);
  g_free (self);
}
