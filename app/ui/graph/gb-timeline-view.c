/* gb-timeline-view.c: keeps a timeline's numbers up with its range.
 *
 * Drawing never waits: it uses the best series at hand, which has several bins for each pixel.  At
 * most one series is being computed.  A new view cancels it; a preview lets it finish and then asks
 * again, so that a long pan sharpens as it goes.
 */
#include "ui/graph/gb-timeline-view.h"

#include "draw/gb-axis.h"
#include "ui/graph/gb-legend.h"
#include "ui/graph/gb-timeline-input.h"
#include "ui/widgets/gb-busy.h"
#include "ui/widgets/gb-widgets.h"

#define N_BINS 4096

enum
{
  CHANNEL_SERIES = 1,
  CHANNEL_HIGHLIGHT,
  CHANNEL_BASELINE,
};

struct _GbTimelineView
{
  GtkBox parent_instance;

  GbCanvas *canvas;
  GtkWidget *legend_box;
  GbTabModel *tab;
  GbTimelineInput input;
  GbWorker *worker;
  GbWorker *shader; /* for the highlight, which a recording does not wait for */

  GbQuestion *question; /* NULL until the first view */
  GStrv hidden;
  char *highlight_query;

  GbSeries *series;      /* the latest answer */
  GbRange series_range;  /* empty if that answered another question */
  GbSeries *overview;    /* an earlier answer for the whole trace, or NULL */
  GbRange pending_range; /* being computed; empty if none is */
  GbSeries *highlight;
  GbSeries *baseline;
  GArray *legend;
  GbTimeline timeline; /* borrows from the above */
  char *failure;
};

G_DEFINE_FINAL_TYPE (GbTimelineView, gb_timeline_view, GTK_TYPE_BOX)

static void fetch (GbTimelineView *self);

/* One book for each column, so that a process has one colour in every graph. */
static GbColorBook *
get_colors (const GbView *view)
{
  static GHashTable *books;
  const char *column = view == NULL ? "layers" : view->group[0] != NULL ? view->group[0] : "";
  GbColorBook *book;

  if (books == NULL)
    books = g_hash_table_new (g_str_hash, g_str_equal);
  if ((book = g_hash_table_lookup (books, column)) == NULL)
    g_hash_table_insert (books, g_strdup (column), book = gb_color_book_new ());
  return book;
}

static void
describe (GbTimelineView *self)
{
  g_autofree char *range =
      gb_axis_format_range (self->question->trace, gb_tab_model_get_shown (self->tab));
  g_autoptr (GString) text = g_string_new (range);

  if (gb_tab_model_get_selection (self->tab) != NULL)
    {
      g_autofree char *selection =
          gb_axis_format_range (self->question->trace, *gb_tab_model_get_selection (self->tab));

      g_string_append (text, "; ");
      g_string_append_printf (text, _ ("selected %s"), selection);
    }
  if (self->highlight != NULL)
    g_string_append_printf (text, "; %s", _ ("selected rows are shaded"));
  if (self->baseline != NULL)
    g_string_append_printf (text, "; %s", _ ("the baseline is dashed"));
  if (self->failure != NULL)
    g_string_append_printf (text, "; %s", self->failure);
  gb_canvas_set_description (self->canvas, text->str);
}

static const GbSeries *
choose_series (GbTimelineView *self)
{
  GbRange have = self->series_range, want = gb_tab_model_get_shown (self->tab);
  gint64 covered = MIN (have.to, want.to) - MAX (have.from, want.from);

  return self->overview != NULL && covered < (want.to - want.from) * 0.6 ? self->overview
                                                                         : self->series;
}

/* Two whole traces run side by side.  A part of one starts where the range does. */
static gint64
get_baseline_shift (const GbQuestion *question)
{
  return gb_range_equal (question->baseline.range, GB_RANGE_WHOLE)
             ? 0
             : question->range.from - question->baseline.range.from;
}

static void
show_range (GbTimelineView *self)
{
  self->timeline.range = gb_tab_model_get_shown (self->tab);
  gb_canvas_invalidate (self->canvas);
  describe (self);
}

static void
refresh (GbTimelineView *self)
{
  const GbView *view = self->question->view;
  const GbSeries *series = choose_series (self);
  gboolean stacked = view != NULL && view->chart == GB_CHART_STACKED;

  g_clear_pointer (&self->legend, g_array_unref);
  if (series != NULL)
    self->legend =
        gb_legend_list (series, stacked, (const char *const *) self->hidden, get_colors (view));
  self->timeline = (GbTimeline){ .trace = self->question->trace,
                                 .series = series,
                                 .legend = self->legend,
                                 .highlight = self->highlight,
                                 .baseline = self->baseline,
                                 .baseline_shift = get_baseline_shift (self->question),
                                 .stacked = stacked,
                                 .budget = view != NULL ? view->budget : 0 };
  show_range (self);
}

static void
refresh_with_legend (GbTimelineView *self)
{
  refresh (self);
  gb_legend_show (GB_LEGEND (self->legend_box), self->timeline.series, self->legend);
}

static GbQuestion *
make_question (GbTimelineView *self, guint max_lines)
{
  GbQuestion *question = gb_question_copy (self->question);

  question->range = gb_tab_model_get_shown (self->tab);
  question->n_bins = N_BINS;
  question->max_lines = max_lines;
  return question;
}

/* A recording stands still under a selection. */
static void
update_hold (GbTimelineView *self)
{
  if (self->tab != NULL)
    gb_session_hold (gb_tab_model_get_session (self->tab), self,
                     gtk_widget_get_mapped (GTK_WIDGET (self))
                         && gb_tab_model_get_span (self->tab) != NULL);
}

static void
on_highlight (gpointer result, const GError *error, gpointer data)
{
  GbTimelineView *self = data;

  g_clear_pointer (&self->highlight, gb_series_free);
  self->highlight = result;
  refresh (self);
}

static void
fetch_highlight (GbTimelineView *self)
{
  GbQuestion *question;

  if (self->highlight_query == NULL || self->question->view == NULL)
    return;
  question = make_question (self, 0);
  gb_view_add_filter (question->view, self->highlight_query);
  gb_worker_run (self->shader, CHANNEL_HIGHLIGHT, gb_question_find_series, question,
                 (GDestroyNotify) gb_question_unref, (GDestroyNotify) gb_series_free, on_highlight,
                 self);
}

static void
on_series (gpointer result, const GError *error, gpointer data)
{
  GbTimelineView *self = data;
  GbRange whole = gb_axis_resolve (self->question->trace, GB_RANGE_WHOLE);

  if (self->overview == NULL && gb_range_equal (self->series_range, whole))
    self->overview = g_steal_pointer (&self->series);
  g_clear_pointer (&self->series, gb_series_free);
  g_free (self->failure);
  self->failure = error != NULL ? g_strdup (error->message) : NULL;
  self->series = result;
  self->series_range = self->pending_range;
  self->pending_range = (GbRange){ 0 };
  gb_canvas_set_busy (self->canvas, FALSE);
  refresh_with_legend (self);
  gb_session_check_error (gb_tab_model_get_session (self->tab), error);
  if (!gb_range_equal (self->series_range, gb_tab_model_get_shown (self->tab)))
    fetch (self);
  else if (!gb_worker_is_busy (self->shader))
    fetch_highlight (self);
}

/* Makes sure that the range shown is, or will be, the one answered. */
static void
fetch (GbTimelineView *self)
{
  if (gb_range_equal (self->pending_range, gb_tab_model_get_shown (self->tab)))
    return;
  if (!gb_session_is_growing (gb_tab_model_get_session (self->tab)))
    gb_worker_cancel (self->shader, CHANNEL_HIGHLIGHT);
  self->pending_range = gb_tab_model_get_shown (self->tab);
  gb_worker_run (self->worker, CHANNEL_SERIES, gb_question_find_series,
                 make_question (self, GB_PLOT_MAX_LINES), (GDestroyNotify) gb_question_unref,
                 (GDestroyNotify) gb_series_free, on_series, self);
}

static void
on_baseline (gpointer result, const GError *error, gpointer data)
{
  GbTimelineView *self = data;

  g_clear_pointer (&self->baseline, gb_series_free);
  self->timeline.baseline = self->baseline = result;
  gb_canvas_invalidate (self->canvas);
  describe (self);
}

static void
fetch_baseline (GbTimelineView *self)
{
  const GbBaseline *baseline = gb_question_get_baseline (self->question);
  GbQuestion *question;

  gb_worker_cancel (self->worker, CHANNEL_BASELINE);
  if (baseline == NULL || self->question->view == NULL
      || self->question->view->table->shape == GB_SHAPE_EVENTS)
    {
      if (self->baseline != NULL)
        on_baseline (NULL, NULL, self);
      return;
    }
  question = gb_question_new (baseline->trace, self->question->view, NULL);
  question->range = baseline->range;
  question->n_bins = N_BINS;
  gb_worker_run (self->worker, CHANNEL_BASELINE, gb_question_find_series, question,
                 (GDestroyNotify) gb_question_unref, (GDestroyNotify) gb_series_free, on_baseline,
                 self);
}

static gboolean
is_computing (GbTimelineView *self)
{
  return self->pending_range.to != 0;
}

void
gb_timeline_view_ask (GbTimelineView *self, GbQuestion *question)
{
  gboolean same_lines = gb_question_has_same_lines (self->question, question);
  gboolean same_view = gb_question_has_same_view (self->question, question);

  g_clear_pointer (&self->question, gb_question_unref);
  self->question = question;
  if (question->view != NULL)
    {
      g_strfreev (self->hidden);
      self->hidden = g_strdupv (question->view->hidden_series);
    }

  if (!same_view && gb_session_is_growing (gb_tab_model_get_session (self->tab)))
    gb_worker_cancel (self->shader, CHANNEL_HIGHLIGHT);
  if (!same_lines)
    {
      g_clear_pointer (&self->overview, gb_series_free);
      if (!same_view)
        g_clear_pointer (&self->highlight, gb_series_free);
      self->series_range = self->pending_range = (GbRange){ 0 };
    }
  if (is_computing (self)
      || !gb_range_equal (self->series_range, gb_tab_model_get_shown (self->tab)))
    {
      gb_canvas_set_busy (self->canvas,
                          !gb_session_is_growing (gb_tab_model_get_session (self->tab)));
      fetch (self);
    }

  fetch_baseline (self);

  /* The old lines stay in sight until the new ones come, but must not use up their colours. */
  if (same_lines || self->series == NULL)
    refresh_with_legend (self);
  else
    {
      if (self->timeline.series != self->series)
        self->timeline.series = NULL;
      self->timeline.trace = question->trace;
      self->timeline.highlight = self->highlight;
      show_range (self);
    }
}

static void
follow_shown (GbTimelineView *self)
{
  if (self->question == NULL || !gtk_widget_get_mapped (GTK_WIDGET (self)))
    return;
  if (!is_computing (self)
      && !gb_range_equal (self->series_range, gb_tab_model_get_shown (self->tab)))
    fetch (self);
  if (choose_series (self) != self->timeline.series)
    refresh (self);
  else
    show_range (self);
}

static void
follow_selection (GbTimelineView *self)
{
  update_hold (self);
  gtk_widget_queue_draw (GTK_WIDGET (self->canvas));
  if (self->question != NULL)
    describe (self);
}

void
gb_timeline_view_bind (GbTimelineView *self, GbTabModel *tab)
{
  self->tab = g_object_ref (tab);
  gb_timeline_input_init (&self->input, self->canvas, tab, &self->timeline);
  gb_observe (tab, "notify::shown", follow_shown, self);
  gb_observe (tab, "notify::selection", follow_selection, self);
}

gint64
gb_timeline_view_pick_time (GbTimelineView *self, double x)
{
  return gb_timeline_input_pick_time (&self->input, x);
}

gboolean
gb_timeline_view_focus_legend (GbTimelineView *self)
{
  return gb_legend_focus (GB_LEGEND (self->legend_box));
}

GbCanvas *
gb_timeline_view_get_canvas (GbTimelineView *self)
{
  return self->canvas;
}

void
gb_timeline_view_highlight (GbTimelineView *self, const char *query)
{
  if (g_strcmp0 (query, self->highlight_query) == 0)
    return;
  g_free (self->highlight_query);
  self->highlight_query = g_strdup (query);
  if (self->question == NULL)
    return;
  gb_worker_cancel (self->shader, CHANNEL_HIGHLIGHT);
  if (query == NULL)
    on_highlight (NULL, NULL, self);
  else if (!is_computing (self))
    fetch_highlight (self);
}

void
gb_timeline_view_fill_print (GbTimelineView *self, GbPrint *print)
{
  print->question = make_question (self, GB_PLOT_MAX_LINES);
  print->colors = gb_color_book_copy (get_colors (self->question->view));
  print->highlight = g_strdup (self->highlight_query);
}

static void
draw (GbPainter *painter, GbRect area, gpointer data)
{
  GbTimelineView *self = data;

  if (self->question == NULL)
    return;
  gb_timeline_draw (&self->timeline, painter, area);
  if (self->timeline.series == NULL)
    gb_painter_notice (painter, area, self->failure != NULL ? self->failure : _ ("Computing…"));
}

static void
draw_over (GbPainter *painter, GbRect area, gpointer data)
{
  GbTimelineView *self = data;

  if (self->question == NULL)
    return;
  if (gb_tab_model_get_selection (self->tab) != NULL)
    gb_timeline_draw_selection (&self->timeline, painter, area,
                                *gb_tab_model_get_selection (self->tab));
  if (self->input.pointer_x >= 0 && !self->input.is_selecting && !self->input.is_panning)
    gb_timeline_draw_hover (&self->timeline, painter, area, self->input.pointer_x,
                            self->input.pointer_y);
}

static void
on_legend_changed (GbTimelineView *self, GStrv hidden)
{
  if (self->question->view != NULL)
    g_signal_emit_by_name (self, "hidden-series-requested", hidden);
  else
    {
      g_strfreev (self->hidden);
      self->hidden = g_strdupv (hidden);
      refresh_with_legend (self);
    }
}

static void
gb_timeline_view_dispose (GObject *object)
{
  GbTimelineView *self = GB_TIMELINE_VIEW (object);

  g_clear_pointer (&self->worker, gb_worker_free);
  g_clear_pointer (&self->shader, gb_worker_free);
  G_OBJECT_CLASS (gb_timeline_view_parent_class)->dispose (object);
}

static void
gb_timeline_view_finalize (GObject *object)
{
  GbTimelineView *self = GB_TIMELINE_VIEW (object);

  g_clear_pointer (&self->question, gb_question_unref);
  g_clear_pointer (&self->series, gb_series_free);
  g_clear_pointer (&self->overview, gb_series_free);
  g_clear_pointer (&self->highlight, gb_series_free);
  g_clear_pointer (&self->legend, g_array_unref);
  g_clear_pointer (&self->baseline, gb_series_free);
  g_clear_object (&self->tab);
  g_strfreev (self->hidden);
  g_free (self->highlight_query);
  g_free (self->failure);
  G_OBJECT_CLASS (gb_timeline_view_parent_class)->finalize (object);
}

static void
gb_timeline_view_class_init (GbTimelineViewClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = gb_timeline_view_dispose;
  G_OBJECT_CLASS (klass)->finalize = gb_timeline_view_finalize;
  g_signal_new ("hidden-series-requested", GB_TYPE_TIMELINE_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                NULL, G_TYPE_NONE, 1, G_TYPE_STRV);
}

static void
gb_timeline_view_init (GbTimelineView *self)
{
  self->worker = gb_worker_new_yielding ();
  self->shader = gb_worker_new_yielding ();
  gb_busy_watch (self, &self->worker);

  self->canvas = GB_CANVAS (gb_canvas_new (_ ("Timeline"), draw, draw_over, self));
  gtk_widget_set_vexpand (GTK_WIDGET (self->canvas), TRUE);
  gtk_widget_set_size_request (GTK_WIDGET (self->canvas), 200, 110);
  self->legend_box = gb_legend_new ();
  g_signal_connect_swapped (self->legend_box, "changed", G_CALLBACK (on_legend_changed), self);
  g_object_connect (self, "signal-after::map", update_hold, NULL, "signal-after::unmap",
                    update_hold, NULL, NULL);
  gtk_box_append (GTK_BOX (self), GTK_WIDGET (self->canvas));
  gtk_box_append (GTK_BOX (self), self->legend_box);
}
