/* gb-report-charts.c: a timeline and a flame graph for a page.
 *
 * Names are the page's own text, not outlines in a picture, so that they can be searched for and
 * copied.  Coordinates are whole numbers, which no locale spells differently.
 */
#include "export/report/gb-report-charts-private.h"

#include "analysis/pivot/gb-pivot.h"
#include "analysis/series/gb-series.h"
#include "base/gb-units.h"
#include "export/gb-html.h"

#define N_BINS 400
#define N_LINES 7 /* and Other: the page has a colour for each */
#define HEIGHT 1000
#define LEAST_WIDTH 0.002
#define MOST_DEPTH 200

static GbView *
regroup (const GbView *view, const char *column)
{
  GbView *copy = gb_view_copy (view);

  g_strfreev (copy->group);
  copy->group = g_strsplit (column, ",", -1);
  return copy;
}

/* The area under the first @n_lines together.  Those of fewer lines are drawn over it. */
static void
append_area (GString *out, const GbSeries *series, guint n_lines, gint64 top)
{
  int before = HEIGHT;

  g_string_append_printf (out, "<path class=\"c%u\" d=\"M0 %d", n_lines - 1, HEIGHT);
  for (guint bin = 0; bin < series->n_bins; bin++)
    {
      gint64 level = 0;
      int y;

      for (guint i = 0; i < n_lines; i++)
        level += series->n_lines > 1 ? series->lines[i].stacked[bin] : series->total.high[bin];
      if ((y = HEIGHT - (int) ((double) level / (double) top * HEIGHT)) != before)
        g_string_append_printf (out, "H%uV%d", bin, before = y);
    }
  g_string_append_printf (out, "H%uV%dZ\"/>\n", series->n_bins, HEIGHT);
}

static void
append_value (GString *out, GbTrace *trace, GbType type, gint64 number)
{
  g_autofree char *time = gb_format_time (number, gb_trace_get_time_scale (trace));
  g_autofree char *text = type == GB_TYPE_BYTES
                              ? gb_format_size (number, NULL)
                              : g_strconcat (time, " ", gb_trace_get_time_unit (trace), NULL);

  gb_html_append (out, "<span>", text, "</span>");
}

static gint64
round_time (gint64 time)
{
  gint64 step = 1;

  while (time / step >= 1000)
    step *= 10;
  return time / step * step;
}

gboolean
gb_report_append_timeline (GString *out, GbTrace *trace, const GbView *peak,
                           GCancellable *cancellable, GError **error)
{
  g_autoptr (GbView) view = regroup (peak, "blame");
  g_autoptr (GbSeries) series = NULL;
  gint64 top = 1;
  GbField blame;

  /* The peak of a table of snapshots is one of them, and the timeline has them all. */
  while (view->filters[0] != NULL)
    gb_view_remove_filter (view, 0);
  view->chart = GB_CHART_STACKED;
  if (!gb_field_parse (&blame, view->table, "blame", error)
      || !(series = gb_series_new (trace, view, N_BINS, N_LINES, cancellable, error)))
    return FALSE;
  for (guint bin = 0; bin < series->n_bins; bin++)
    top = MAX (top, series->total.high[bin]);

  g_string_append (out, "<div class=\"plot\"><div class=\"sizes\">");
  for (int i = 2; i >= 0; i--)
    append_value (out, trace, GB_TYPE_BYTES, top * i / 2);
  g_string_append_printf (out, "</div>\n<svg viewBox=\"0 0 %u %d\" preserveAspectRatio=\"none\">\n",
                          series->n_bins, HEIGHT);
  for (guint n = series->n_lines; n > 0; n--)
    append_area (out, series, n, top);
  g_string_append (out, "</svg>\n<div class=\"times\">");
  for (int i = 0; i <= 4; i++)
    append_value (out, trace, GB_TYPE_TIME,
                  round_time (series->origin + series->step * series->n_bins / 4 * i));
  g_string_append (out, "</div></div>\n<ul class=\"legend\">");
  for (guint i = 0; i < series->n_lines; i++)
    {
      g_autofree char *name = gb_column_shorten (blame.column, series->lines[i].name);

      g_string_append_printf (out, "<li class=\"c%u\">", i);
      gb_html_append (out, "", name, "</li>");
    }
  g_string_append (out, "</ul>\n");
  return TRUE;
}

static void
append_box (GString *out, const GbFlameBox *box, const char *name, guint row)
{
  g_autofree char *size = gb_format_size (box->weight, NULL);
  g_autofree char *tip = g_strconcat (size, "  ", box->label, NULL);
  guint left = (guint) (box->left * 1e5), width = (guint) (box->width * 1e5);

  g_string_append_printf (out, "<div%s style=\"left:%u.%03u%%;width:%u.%03u%%;top:%upx\"",
                          box->owner == GB_OWNER_MINE ? " class=\"mine\"" : "", left / 1000,
                          left % 1000, width / 1000, width % 1000, row * 20);
  gb_html_append (out, " title=\"", tip, "\">");
  gb_html_append (out, "", name, "</div>\n");
}

gboolean
gb_report_append_flame (GString *out, GbTrace *trace, const GbView *peak, GCancellable *cancellable,
                        GError **error)
{
  g_autoptr (GbView) view = regroup (peak, "stack");
  g_autoptr (GbPivot) pivot = gb_pivot_new (trace, view, NULL, cancellable, error);
  g_autoptr (GArray) boxes =
      pivot ? gb_pivot_list_flame (pivot, NULL, LEAST_WIDTH, MOST_DEPTH, cancellable, error) : NULL;
  guint n_rows = 0;

  if (boxes == NULL)
    return FALSE;
  for (guint i = 0; i < boxes->len; i++)
    n_rows = MAX (n_rows, g_array_index (boxes, GbFlameBox, i).depth + 1);
  g_string_append_printf (out, "<div class=\"flame\" style=\"height:%upx\">\n", n_rows * 20);
  for (guint i = 0; i < boxes->len; i++)
    {
      const GbFlameBox *box = &g_array_index (boxes, GbFlameBox, i);
      const char *function = box->module != NULL ? strchr (box->shown, '!') : NULL;

      if (box->kind != GB_ROW_SELF || box->depth == 0)
        append_box (out, box, function && function[1] != '+' ? function + 1 : box->shown,
                    box->depth);
    }
  g_string_append (out, "</div>\n");
  return TRUE;
}
