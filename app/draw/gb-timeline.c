/* gb-timeline.c: draws a series against time.
 *
 * Positions are clamped near the field before they reach cairo, whose coordinates are 24-bit.
 */
#include "draw/gb-timeline.h"

#include "draw/gb-axis.h"

#include <math.h>

#define HATCH_PITCH 9
#define MARK_REACH 4
#define MAX_SMOOTH_TRAVEL 4000 /* pixels */

/* A plot with its place and scale. */
typedef struct
{
  const GbTimeline *timeline;
  GbPainter *painter;
  GbRect field;
  GbPlot *plot; /* NULL without a series */
  double ceiling;
  GbPlot *baseline; /* or NULL */
} Scene;

static void
scene_clear (Scene *scene)
{
  g_clear_pointer (&scene->plot, gb_plot_free);
  g_clear_pointer (&scene->baseline, gb_plot_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Scene, scene_clear)

/* The total of @series, moved later by @shift. */
static GbPlot *
plot_total (const GbSeries *series, gint64 shift, GbRange range, double width)
{
  GbLegendEntry total = { .line = &series->total };
  g_autoptr (GArray) legend = g_array_new (FALSE, FALSE, sizeof total);
  GbSeries moved = *series;
  GbPlot *plot;

  moved.origin += shift;
  g_array_append_val (legend, total);
  plot = gb_plot_new (&moved, legend, FALSE, range, width);
  plot->lines[0].entry = NULL;
  return plot;
}

static Scene
make_scene (const GbTimeline *self, GbPainter *painter, GbRect field)
{
  Scene scene = { self, painter, field, NULL, 1 };

  if (self->series != NULL)
    {
      scene.plot =
          gb_plot_new (self->series, self->legend, self->stacked, self->range, field.width);
      scene.ceiling = MAX (scene.plot->top, 1);
      if (self->baseline != NULL && self->baseline->is_additive)
        {
          scene.baseline =
              plot_total (self->baseline, self->baseline_shift, self->range, field.width);
          scene.ceiling = MAX (scene.ceiling, scene.baseline->top);
        }
      if (scene.plot->type == GB_TYPE_BYTES)
        scene.ceiling = MAX (scene.ceiling, self->budget);
    }
  return scene;
}

GbRect
gb_timeline_get_field (GbRect area, double line_height)
{
  double left = round (line_height * 4.2), top = line_height + 4, bottom = line_height + 7;

  return (GbRect){ area.x + left, area.y + top, MAX (area.width - left - 8, 1),
                   MAX (area.height - top - bottom, 1) };
}

double
gb_timeline_get_x (GbRange range, GbRect field, gint64 time)
{
  double share = (double) (time - range.from) / (range.to - range.from);

  return field.x + CLAMP (share, -1, 2) * field.width;
}

gint64
gb_timeline_get_time (GbRange range, GbRect field, double x)
{
  long double share = CLAMP ((x - field.x) / field.width, 0, 1);

  return range.from + (gint64) roundl (share * (range.to - range.from));
}

static double
x_of (const Scene *scene, gint64 time)
{
  return gb_timeline_get_x (scene->timeline->range, scene->field, time);
}

static double
column_x (const Scene *scene, const GbPlot *plot, double column)
{
  GbRange range = scene->timeline->range;
  double share = ((plot->origin - range.from) + column * plot->step) / (range.to - range.from);

  return scene->field.x + CLAMP (share, 0, 1) * scene->field.width;
}

static double
y_of (const Scene *scene, double value)
{
  return scene->field.y + scene->field.height * (1 - MIN (value / scene->ceiling, 1.1));
}

/* Makes the outline of @values, in steps, the path. */
static void
trace_outline (const Scene *scene, const GbPlot *plot, const double *values)
{
  cairo_t *cr = scene->painter->cr;
  double held = -1;

  cairo_new_path (cr);
  for (guint i = 0; i < plot->n_columns; i++)
    {
      double x = column_x (scene, plot, i), y = round (y_of (scene, values[i]) * 2) / 2;

      if (y != held)
        {
          if (i > 0)
            cairo_line_to (cr, x, held);
          cairo_line_to (cr, x, y);
          held = y;
        }
    }
  if (plot->n_columns > 0)
    cairo_line_to (cr, column_x (scene, plot, plot->n_columns), held);
}

static void
draw_bars (const Scene *scene, const GbPlot *plot, const double *values, GbColor color)
{
  double floor_y = y_of (scene, 0);

  for (guint i = 0; i < plot->n_columns; i++)
    if (values[i] > 0)
      {
        double left = round (column_x (scene, plot, i));
        double width = round (column_x (scene, plot, i + 1)) - left - 1;
        double height = MAX (round (floor_y - y_of (scene, values[i])), 1);

        if (width < 2)
          {
            left = MIN (left, scene->field.x + scene->field.width - 2);
            width = 2;
          }
        cairo_rectangle (scene->painter->cr, left, floor_y - height, width, height);
      }
  gb_painter_set_color (scene->painter, color, 1);
  cairo_fill (scene->painter->cr);
}

/* Smoothing costs in proportion to how far a line travels up and down, and a sawtooth gains nothing
 * by it. */
static gboolean
is_jagged (const Scene *scene, const GbPlot *plot, const double *values)
{
  double travel = 0;

  for (guint i = 1; i < plot->n_columns; i++)
    travel += fabs (y_of (scene, values[i]) - y_of (scene, values[i - 1]));
  return travel > MAX_SMOOTH_TRAVEL;
}

/* One line, over an area of @fill with @alpha. */
static void
draw_level (const Scene *scene, const GbPlot *plot, const double *values, GbColor color,
            GbColor fill, double alpha)
{
  cairo_t *cr = scene->painter->cr;
  gboolean jagged;

  if (plot->shape == GB_SHAPE_EVENTS)
    {
      draw_bars (scene, plot, values, color);
      return;
    }

  jagged = is_jagged (scene, plot, values);
  cairo_save (cr);
  cairo_set_antialias (cr, jagged ? CAIRO_ANTIALIAS_NONE : CAIRO_ANTIALIAS_DEFAULT);
  /* With mitred corners, cairo draws steps as plain boxes. */
  cairo_set_line_join (cr, CAIRO_LINE_JOIN_MITER);
  trace_outline (scene, plot, values);
  if (alpha > 0 && cairo_has_current_point (cr))
    {
      double left, right, unused;

      cairo_path_extents (cr, &left, &unused, &right, &unused);
      cairo_line_to (cr, right, y_of (scene, 0));
      cairo_line_to (cr, left, y_of (scene, 0));
      gb_painter_set_color (scene->painter, fill, alpha);
      cairo_fill (cr);
      trace_outline (scene, plot, values);
    }
  gb_painter_set_color (scene->painter, color, 1);
  cairo_set_line_width (cr, plot->stacked || jagged ? 1 : 1.5);
  cairo_stroke (cr);
  cairo_restore (cr);
}

static void
draw_lines (const Scene *scene)
{
  const GbPalette *palette = scene->painter->palette;
  const GbPlot *plot = scene->plot;
  g_autofree double *values = g_new0 (double, plot->n_columns);
  gboolean has_total = plot->n_lines > 0 && plot->lines[0].entry->is_total;

  /* The heaviest line comes last, on top; in a stack it is the lowest, and covers the others. */
  for (guint n = 0; n < plot->n_lines; n++)
    {
      guint index = has_total ? (plot->n_lines - n) % plot->n_lines : plot->n_lines - 1 - n;
      const GbPlotLine *line = &plot->lines[index];
      GbColor color = gb_legend_entry_get_color (line->entry, palette);

      for (guint i = 0; i < plot->n_columns; i++)
        if (!plot->stacked)
          values[i] = line->values[i];
        else
          values[i] = n == 0 ? plot->tops[i] : values[i] - plot->lines[index + 1].values[i];

      if (scene->timeline->highlight != NULL)
        color = gb_color_mix (color, palette->background, 0.5);
      if (plot->stacked)
        draw_level (scene, plot, values, color, gb_color_mix (color, palette->background, 0.3), 1);
      else if (line->entry->is_total)
        draw_level (scene, plot, values, gb_color_mix (color, palette->background, 0.45), color,
                    0.1);
      else
        draw_level (scene, plot, values, color, color, plot->n_lines == 1 ? 0.2 : 0);
    }
}

static void
draw_highlight (const Scene *scene)
{
  GbColor color = scene->painter->palette->text;
  g_autoptr (GbPlot) plot =
      plot_total (scene->timeline->highlight, 0, scene->timeline->range, scene->field.width);
  g_autofree double *values = g_new0 (double, plot->n_columns);

  for (guint i = 0; i < plot->n_columns; i++)
    values[i] = plot->tops[i];
  draw_level (scene, plot, values, color, scene->painter->palette->accent, 0.45);

  /* A strip under the axis shows when they lived, even if they are too small to rise above it. */
  for (guint i = 0, start = 0; i < plot->n_columns; i++)
    if (plot->tops[i] == 0)
      start = i + 1;
    else if (i + 1 == plot->n_columns || plot->tops[i + 1] == 0)
      {
        double left = column_x (scene, plot, start), right = column_x (scene, plot, i + 1);

        gb_painter_fill (scene->painter,
                         (GbRect){ left, y_of (scene, 0) + 1, MAX (right - left, 2), 4 }, 0,
                         scene->painter->palette->accent, 1);
      }
}

static void
draw_baseline (const Scene *scene)
{
  g_autofree double *values = g_new0 (double, scene->baseline->n_columns);
  GbColor color = scene->painter->palette->text;

  for (guint i = 0; i < scene->baseline->n_columns; i++)
    values[i] = scene->baseline->tops[i];
  cairo_set_dash (scene->painter->cr, (const double[]){ 5, 3 }, 2, 0);
  draw_level (scene, scene->baseline, values, color, color, 0);
}

static void
draw_data (const Scene *scene)
{
  cairo_t *cr = scene->painter->cr;
  GbRect field = scene->field;

  cairo_save (cr);
  gb_painter_clip (scene->painter,
                   (GbRect){ field.x - 2, field.y - 2, field.width + 4, field.height + 8 });

  draw_lines (scene);
  if (scene->timeline->highlight != NULL)
    draw_highlight (scene);
  if (scene->baseline != NULL)
    draw_baseline (scene);
  cairo_restore (cr);
}

static void
draw_value_axis (const Scene *scene)
{
  GbPainter *painter = scene->painter;
  GbRect field = scene->field;
  gint64 top = MIN (scene->ceiling, 9e18);
  gint64 step =
      gb_axis_choose_step (top, MAX (field.height / painter->line / 1.4, 2), scene->plot->type);

  for (gint64 n = 0; n <= top / step; n++)
    {
      g_autofree char *label = gb_axis_format_tick (n * step, top, scene->plot->type);
      double y = round (y_of (scene, n * step));

      gb_painter_fill (painter, (GbRect){ field.x, y, field.width, 1 }, 0, painter->palette->dim,
                       0.15);
      gb_painter_text (painter, label, field.x - 7, y - painter->line / 2, 1, 0,
                       painter->palette->dim);
    }
}

static void
draw_time_axis (const Scene *scene, GbRect area)
{
  GbTrace *trace = scene->timeline->trace;
  GbRange range = scene->timeline->range;
  GbPainter *painter = scene->painter;
  GbRect field = scene->field;
  gint64 span = range.to - range.from;
  gint64 scale = gb_trace_get_time_scale (trace);
  const char *unit = gb_trace_get_time_unit (trace);
  g_autofree char *sample =
      gb_axis_format_time_tick (gb_axis_round (range.to, span / 10), range.to, scale, unit);
  double spacing = gb_painter_measure (painter, sample) + 2.5 * painter->line;
  gint64 step = gb_axis_choose_step (span, field.width / spacing, GB_TYPE_TIME);
  double y = field.y + field.height;

  gb_painter_fill (painter, (GbRect){ field.x, y, field.width, 1 }, 0, painter->palette->dim, 0.6);
  for (gint64 n = range.from / step + (range.from % step != 0); n <= range.to / step; n++)
    {
      g_autofree char *label = gb_axis_format_time_tick (n * step, range.to, scale, unit);
      double x = round (x_of (scene, n * step));

      gb_painter_fill (painter, (GbRect){ x, field.y, 1, field.height }, 0, painter->palette->dim,
                       0.08);
      gb_painter_fill (painter, (GbRect){ x, y, 1, 4 }, 0, painter->palette->dim, 0.6);
      if (x + gb_painter_measure (painter, label) / 2 <= area.x + area.width)
        gb_painter_text (painter, label, x, y + 5, 0.5, 0, painter->palette->dim);
    }
}

/* The index of the first mark at or after @time. */
static guint
find_mark (const GbCatalog *catalog, gint64 time)
{
  guint low = 1, high = MAX (catalog->marks->len, 1);

  while (low < high)
    {
      guint middle = low + (high - low) / 2;

      if (gb_catalog_mark (catalog, middle)->time < (guint64) MAX (time, 0))
        low = middle + 1;
      else
        high = middle;
    }
  return low;
}

/* NULL if there is none in reach. */
static const GbMark *
find_mark_near (const GbTimeline *self, GbRect field, double x)
{
  const GbCatalog *catalog = gb_trace_get_catalog (self->trace);
  guint next = find_mark (catalog, gb_timeline_get_time (self->range, field, x));
  const GbMark *nearest = NULL;
  double reach = MARK_REACH;

  for (guint i = MAX (next - 1, 1); i <= next && i < catalog->marks->len; i++)
    {
      const GbMark *mark = gb_catalog_mark (catalog, i);
      double distance = fabs (gb_timeline_get_x (self->range, field, mark->time) - x);

      if (distance <= reach)
        {
          reach = distance;
          nearest = mark;
        }
    }
  return nearest;
}

gint64
gb_timeline_pick_time (const GbTimeline *self, GbRect field, double x)
{
  const GbMark *mark = find_mark_near (self, field, x);
  GbRange range = self->range;
  gint64 time = gb_timeline_get_time (range, field, x);

  if (mark != NULL)
    time = mark->time;
  else if (time > range.from && time < range.to)
    time = gb_axis_round (time, (range.to - range.from) / MAX (field.width, 2));
  return CLAMP (time, range.from, range.to);
}

/* A trace may mark every frame, so marks that would touch are skipped without being visited. */
static void
draw_marks (const Scene *scene)
{
  const GbCatalog *catalog = gb_trace_get_catalog (scene->timeline->trace);
  GbRange range = scene->timeline->range;
  GbPainter *painter = scene->painter;
  GbRect field = scene->field;
  guint end = find_mark (catalog, range.to);
  double taken = field.x; /* how far the lines and names so far reach */

  for (guint i = find_mark (catalog, range.from), next; i < end; i = next)
    {
      const GbMark *mark = gb_catalog_mark (catalog, i);
      const char *name = gb_catalog_string (catalog, mark->name);
      double x = round (x_of (scene, mark->time)), top = field.y - painter->line - 2, room;
      double width = gb_painter_measure (painter, name);

      next = MAX (i + 1, find_mark (catalog, gb_timeline_get_time (range, field, x + 4)));
      room = (next < end ? x_of (scene, gb_catalog_mark (catalog, next)->time)
                         : field.x + field.width + 8)
             - x - 8;
      gb_painter_fill (painter, (GbRect){ x, top + 2, 1, painter->line }, 0, painter->palette->gold,
                       0.9);
      if (room > 0 || next == i + 1)
        gb_painter_fill (painter, (GbRect){ x, field.y, 1, field.height }, 0,
                         painter->palette->gold, 0.35);
      /* A name that the right edge would cut goes before its line, if it is clear of the others. */
      if (next >= end && width > room && x - width - 4 > taken + painter->line)
        gb_painter_text (painter, name, x - width - 4, top, 0, 0, painter->palette->gold);
      else if (room > 1.5 * painter->line)
        gb_painter_text (painter, name, x + 4, top, 0, room, painter->palette->gold);
      taken = x + 4 + MIN (width, MAX (room, 0));
    }
}

/* Text on a patch of background, beside @x on whichever side has room. */
static void
draw_tag (const Scene *scene, const char *text, double x, double y, GbColor color)
{
  GbPainter *painter = scene->painter;
  GbRect field = scene->field;
  GbRect tag = { x + 6, y, gb_painter_measure (painter, text) + 8, painter->line };

  if (tag.x + tag.width > field.x + field.width)
    tag.x = MAX (x - 6 - tag.width, field.x);
  tag.y = round (MAX (tag.y, field.y - 2));
  gb_painter_fill (painter, tag, 3, painter->palette->background, 0.85);
  gb_painter_text (painter, text, tag.x + 4, tag.y, 0, 0, color);
}

/* Hatches the time before the trace is whole. */
static void
draw_incomplete (const Scene *scene)
{
  const char *text = _ ("Incomplete");
  GbPainter *painter = scene->painter;
  GbColor color = painter->palette->dim;
  GbRect span = scene->field;
  double edge = round (x_of (scene, scene->timeline->series->whole_from));

  span.width = CLAMP (edge - span.x, 1, span.width);
  cairo_save (painter->cr);
  gb_painter_clip (painter, span);
  gb_painter_fill (painter, span, 0, color, 0.12);
  gb_painter_fill (painter, (GbRect){ edge - 1, span.y, 1, span.height }, 0, color, 0.6);
  for (int x = 0; x < span.width + span.height; x += HATCH_PITCH)
    {
      cairo_move_to (painter->cr, span.x + x, span.y);
      cairo_rel_line_to (painter->cr, -span.height, span.height);
    }
  gb_painter_set_color (painter, color, 0.25);
  cairo_set_line_width (painter->cr, 1);
  cairo_stroke (painter->cr);
  cairo_restore (painter->cr);
  if (span.width > gb_painter_measure (painter, text) + 20)
    draw_tag (scene, text, span.x, span.y + 4, color);
}

static void
draw_budget (const Scene *scene)
{
  g_autofree char *size = gb_axis_format_value (scene->timeline->budget, GB_TYPE_BYTES, FALSE);
  g_autofree char *text = g_strdup_printf (_ ("Budget %s"), size);
  double y = round (y_of (scene, scene->timeline->budget)) + 0.5;
  GbColor color = scene->painter->palette->more;
  cairo_t *cr = scene->painter->cr;

  cairo_save (cr);
  cairo_set_dash (cr, (const double[]){ 6, 4 }, 2, 0);
  cairo_set_line_width (cr, 1);
  cairo_move_to (cr, scene->field.x, y);
  cairo_rel_line_to (cr, scene->field.width, 0);
  gb_painter_set_color (scene->painter, color, 1);
  cairo_stroke (cr);
  cairo_restore (cr);
  draw_tag (scene, text, scene->field.x, y - scene->painter->line - 1, color);
}

static void
draw_peak (const Scene *scene)
{
  g_autofree char *size = gb_axis_format_value (scene->plot->peak, scene->plot->type,
                                                scene->timeline->series->is_estimate);
  g_autofree char *text = g_strdup_printf (_ ("Peak %s"), size);
  double x = column_x (scene, scene->plot, scene->plot->peak_column + 0.5);
  double y = y_of (scene, scene->plot->peak);
  GbPainter *painter = scene->painter;

  draw_tag (scene, text, x, y - painter->line - 1, painter->palette->text);
  gb_painter_fill (painter, (GbRect){ x - 4, y - 4, 8, 8 }, 4, painter->palette->background, 1);
  gb_painter_fill (painter, (GbRect){ x - 3, y - 3, 6, 6 }, 3, painter->palette->text, 1);
}

static void
draw_bar_width (const Scene *scene)
{
  gint64 step = scene->plot->step;
  g_autofree char *time = gb_axis_format_rounded (scene->timeline->trace, step, step, step / 100);
  g_autofree char *text = g_strdup_printf (_ ("Events in each %s"), time);

  draw_tag (scene, text, scene->field.x + scene->field.width, 0, scene->painter->palette->dim);
}

/* Leaves room above the highest point for its label. */
static Scene
make_full_scene (const GbTimeline *self, GbPainter *painter, GbRect area)
{
  Scene scene = make_scene (self, painter, gb_timeline_get_field (area, painter->line));

  scene.ceiling /= 1 - MIN (painter->line / scene.field.height, 0.3);
  return scene;
}

void
gb_timeline_draw (const GbTimeline *self, GbPainter *painter, GbRect area)
{
  g_auto (Scene) scene = make_full_scene (self, painter, area);
  gboolean has_budget = self->budget > 0 && scene.plot != NULL && scene.plot->type == GB_TYPE_BYTES;

  if (scene.plot != NULL && (scene.plot->top > 0 || has_budget))
    draw_value_axis (&scene);
  draw_time_axis (&scene, area);
  if (scene.plot != NULL && scene.plot->top > 0)
    draw_data (&scene);
  if (self->series != NULL && self->series->whole_from > self->range.from)
    draw_incomplete (&scene);
  draw_marks (&scene);
  if (scene.plot == NULL)
    return;

  if (has_budget)
    draw_budget (&scene);
  if (self->series != NULL && scene.plot->peak > 0)
    draw_peak (&scene);
  if (scene.plot->n_lines == 0 && self->legend->len > 0)
    gb_painter_notice (painter, scene.field,
                       _ ("Every series is hidden. Click one in the legend."));
  else if (scene.plot->top == 0 && scene.plot->n_columns > 0)
    gb_painter_notice (painter, scene.field, _ ("Nothing here. Zoom out or remove a filter."));
  else if (scene.plot->shape == GB_SHAPE_EVENTS)
    draw_bar_width (&scene);
}

void
gb_timeline_draw_thumbnail (const GbTimeline *self, GbPainter *painter, GbRect area)
{
  g_auto (Scene) scene = make_scene (self, painter, area);

  if (scene.plot != NULL)
    draw_data (&scene);
}

const char *
gb_timeline_get_summary_title (const GbSeries *series)
{
  return series->shape == GB_SHAPE_EVENTS ? _ ("Count") : _ ("Peak");
}

void
gb_timeline_draw_legend (const GbTimeline *self, GbPainter *painter, GbRect area)
{
  const GbPalette *palette = painter->palette;
  double right = area.x + area.width, pitch = painter->line + 4, y = area.y;

  if (self->series == NULL)
    return;
  gb_painter_text (painter, gb_timeline_get_summary_title (self->series), right, y, 1, 0,
                   palette->dim);
  for (guint i = 0; i < self->legend->len && y + 2 * pitch <= area.y + area.height; i++)
    {
      const GbLegendEntry *entry = &g_array_index (self->legend, GbLegendEntry, i);
      g_autofree char *value =
          gb_axis_format_value (entry->summary, self->series->type, self->series->is_estimate);
      double room;

      if (entry->hidden)
        continue;
      y += pitch;
      gb_painter_fill (painter, (GbRect){ area.x, round (y + painter->line / 2 - 5), 10, 10 }, 2,
                       gb_legend_entry_get_color (entry, palette), 1);
      room = area.width - gb_painter_text (painter, value, right, y, 1, 0, palette->dim) - 24;
      gb_painter_text (painter, entry->title, area.x + 16, y, 0, MAX (room, 1), palette->text);
    }
}

void
gb_timeline_draw_selection (const GbTimeline *self, GbPainter *painter, GbRect area,
                            GbRange selection)
{
  GbRect field = gb_timeline_get_field (area, painter->line);
  double left = round (gb_timeline_get_x (self->range, field, selection.from));
  double right = round (gb_timeline_get_x (self->range, field, selection.to));
  gint64 span = selection.to - selection.from;
  g_autofree char *length = gb_axis_format_rounded (self->trace, span, span, span / 100);
  GbColor color = painter->palette->accent;
  GbRect tag = { 0, field.y + field.height + 3, gb_painter_measure (painter, length) + 12,
                 painter->line + 3 };

  if (selection.to < self->range.from || selection.from > self->range.to)
    return;
  cairo_save (painter->cr);
  gb_painter_clip (painter, (GbRect){ field.x, field.y, field.width + 1, field.height });
  gb_painter_fill (painter, (GbRect){ left, field.y, right - left, field.height }, 0, color, 0.18);
  gb_painter_fill (painter, (GbRect){ left, field.y, 1, field.height }, 0, color, 1);
  gb_painter_fill (painter, (GbRect){ right, field.y, 1, field.height }, 0, color, 1);
  cairo_restore (painter->cr);
  if (span == 0)
    return;

  tag.x = (MAX (left, field.x) + MIN (right, field.x + field.width) - tag.width) / 2;
  tag.x = round (MIN (tag.x, area.x + area.width - tag.width));
  gb_painter_fill (painter, tag, 4, color, 1);
  gb_painter_text (painter, length, tag.x + 6, tag.y + 2, 0, 0, painter->palette->background);
}

static void
add_card_row (GArray *rows, GPtrArray *owned, const char *name, char *value, const GbColor *swatch)
{
  GbCardRow row = { name, value, swatch };

  g_ptr_array_add (owned, value);
  g_array_append_val (rows, row);
}

void
gb_timeline_draw_hover (const GbTimeline *self, GbPainter *painter, GbRect area, double x, double y)
{
  g_auto (Scene) scene = make_full_scene (self, painter, area);
  g_autoptr (GArray) rows = g_array_new (FALSE, FALSE, sizeof (GbCardRow));
  g_autoptr (GPtrArray) owned = g_ptr_array_new_with_free_func (g_free);
  const GbCatalog *catalog = gb_trace_get_catalog (self->trace);
  const GbPlot *plot = scene.plot;
  GbRect field = scene.field;
  gint64 time = gb_timeline_get_time (self->range, field, x);
  g_autofree GbColor *colors = NULL;
  const GbMark *mark = find_mark_near (self, field, x);
  guint column;

  if (plot == NULL || plot->n_columns == 0 || x < field.x || x > field.x + field.width)
    return;
  column = CLAMP ((time - plot->origin) / plot->step, 0, (gint64) plot->n_columns - 1);
  add_card_row (rows, owned, _ ("Time"),
                gb_axis_format_rounded (self->trace, time, self->range.to,
                                        (self->range.to - self->range.from) / MAX (field.width, 2)),
                NULL);
  if (mark != NULL)
    add_card_row (rows, owned, gb_catalog_string (catalog, mark->name), NULL,
                  &painter->palette->gold);
  if (scene.baseline != NULL && time >= scene.baseline->origin
      && (time - scene.baseline->origin) / scene.baseline->step < scene.baseline->n_columns)
    add_card_row (rows, owned, _ ("Baseline"),
                  gb_axis_format_value (
                      scene.baseline->tops[(time - scene.baseline->origin) / scene.baseline->step],
                      plot->type, self->baseline->is_estimate),
                  NULL);
  if (plot->stacked && plot->n_lines > 1)
    add_card_row (rows, owned, plot->n_lines == self->legend->len ? _ ("Total") : _ ("Shown"),
                  gb_axis_format_value (plot->tops[column], plot->type, self->series->is_estimate),
                  NULL);

  colors = g_new (GbColor, plot->n_lines);
  for (guint i = 0; i < plot->n_lines; i++)
    if (plot->lines[i].values[column] > 0 || plot->n_lines == 1)
      {
        colors[i] = gb_legend_entry_get_color (plot->lines[i].entry, painter->palette);
        add_card_row (rows, owned, plot->lines[i].entry->title,
                      gb_axis_format_value (plot->lines[i].values[column], plot->type,
                                            self->series->is_estimate),
                      &colors[i]);
      }
  gb_painter_fill (painter, (GbRect){ floor (x), field.y, 1, field.height }, 0,
                   painter->palette->text, 0.5);
  gb_painter_card (painter, area, x, y, MIN (area.width * 0.3, painter->line * 18),
                   (GbCardRow *) rows->data, rows->len);
}
