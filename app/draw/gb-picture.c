/* gb-picture.c: a chart as a file.  In SVG, cairo writes text as outlines, so names stay inert. */
#include "draw/gb-picture.h"

#include "analysis/trace/gb-estimates.h"
#include "analysis/view/gb-profile-view.h"
#include "draw/gb-axis.h"

#include <cairo-pdf.h>
#include <cairo-svg.h>
#include <errno.h>

#define MARGIN 16
#define USUAL_WIDTH 1200
#define USUAL_HEIGHT 420

typedef struct
{
  FILE *stream;
  int error_number;
} Sink;

gboolean
gb_picture_parse_format (const char *name, GbPictureFormat *format, GError **error)
{
  static const char *const endings[] = { "png", "svg", "pdf" };
  const char *dot = strrchr (name, '.');

  for (guint i = 0; i < G_N_ELEMENTS (endings); i++)
    if (g_ascii_strcasecmp (dot != NULL ? dot + 1 : name, endings[i]) == 0)
      {
        *format = i;
        return TRUE;
      }
  return gb_fail (error, GB_ERROR_USAGE, _ ("“%s” does not end in png, svg or pdf"), name);
}

char *
gb_picture_describe (GbTrace *trace, const GbView *view)
{
  const GbCatalog *catalog = gb_trace_get_catalog (trace);
  GString *text = g_string_new (NULL);
  g_autofree char *range = gb_axis_format_range (trace, gb_axis_resolve (trace, view->range));

  if (gb_trace_is_one_profile (trace))
    g_string_append (text,
                     gb_catalog_string (catalog, gb_catalog_profile (catalog, 1)->name) ?: "");
  else
    g_string_append (text, range);
  if (gb_trace_find_sampling (trace, view->table) != NULL)
    g_string_append_printf (text, "  ·  %s", _ ("Estimated from a sample"));
  if (view->flip != GB_FLIP_NONE)
    {
      g_string_append (text, "  ·  ");
      g_string_append_printf (
          text, view->flip == GB_FLIP_CALLERS ? _ ("Callers of %s") : _ ("Callees of %s"),
          view->flip_name);
    }
  for (guint i = 0; view->filters[i] != NULL; i++)
    g_string_append_printf (text, "  ·  %s", view->filters[i]);
  return g_string_free (text, FALSE);
}

static double
get_top (double line_height)
{
  return MARGIN + 2 * line_height + 10;
}

static int
choose_height (const GbPicture *self)
{
  cairo_surface_t *surface;
  g_auto (GbPainter) painter = { 0 };
  cairo_t *cr;
  double height;

  if (self->height > 0 || self->flame == NULL)
    return self->height > 0 ? self->height : USUAL_HEIGHT;

  surface = cairo_image_surface_create (CAIRO_FORMAT_RGB24, 1, 1);
  cr = cairo_create (surface);
  gb_painter_init (&painter, cr, NULL, FALSE);
  height = get_top (painter.line) + MARGIN
           + self->flame->n_rows * gb_flame_get_row_height (self->flame, painter.line);
  cairo_destroy (cr);
  cairo_surface_destroy (surface);
  return CLAMP (height, GB_PICTURE_MIN_SIDE, GB_PICTURE_MAX_SIDE);
}

static void
draw (const GbPicture *self, cairo_t *cr, int width, int height)
{
  g_auto (GbPainter) painter = { 0 };
  g_autofree char *title = NULL;
  GbRect area;

  gb_painter_init (&painter, cr, NULL, self->dark);
  area = (GbRect){ MARGIN, get_top (painter.line), width - 2 * MARGIN, 0 };
  area.height = height - area.y - MARGIN;
  title = g_strjoin ("  ·  ", self->title, self->flame != NULL ? self->flame->weight_title : NULL,
                     NULL);

  gb_painter_fill (&painter, (GbRect){ 0, 0, width, height }, 0, painter.palette->background, 1);
  gb_painter_text (&painter, title, MARGIN, MARGIN, 0, area.width, painter.palette->text);
  gb_painter_text (&painter, self->subtitle, MARGIN, MARGIN + painter.line, 0, area.width,
                   painter.palette->dim);
  gb_painter_clip (&painter, area);
  if (self->flame != NULL)
    gb_flame_draw (self->flame, &painter, area, self->search);
  else
    {
      GbRect legend = area;

      legend.width = MIN (260, width / 4);
      legend.x += area.width - legend.width;
      area.width -= legend.width + MARGIN;
      gb_timeline_draw (self->timeline, &painter, area);
      gb_timeline_draw_legend (self->timeline, &painter, legend);
    }
}

static cairo_status_t
write_bytes (void *closure, const unsigned char *data, unsigned int length)
{
  Sink *sink = closure;

  if (fwrite (data, 1, length, sink->stream) == length)
    return CAIRO_STATUS_SUCCESS;
  sink->error_number = errno;
  return CAIRO_STATUS_WRITE_ERROR;
}

gboolean
gb_picture_write (const GbPicture *self, GbPictureFormat format, FILE *stream, GError **error)
{
  int width = self->width > 0 ? self->width : USUAL_WIDTH, height = choose_height (self);
  Sink sink = { stream, 0 };
  cairo_surface_t *surface;
  cairo_status_t status;
  cairo_t *cr;

  if (format == GB_PICTURE_PNG)
    surface = cairo_image_surface_create (CAIRO_FORMAT_RGB24, width, height);
  else if (format == GB_PICTURE_PDF)
    surface = cairo_pdf_surface_create_for_stream (write_bytes, &sink, width, height);
  else
    {
      surface = cairo_svg_surface_create_for_stream (write_bytes, &sink, width, height);
      cairo_svg_surface_set_document_unit (surface, CAIRO_SVG_UNIT_PX);
    }

  cr = cairo_create (surface);
  draw (self, cr, width, height);
  status = cairo_status (cr);
  cairo_destroy (cr);
  if (status == CAIRO_STATUS_SUCCESS && format == GB_PICTURE_PNG)
    status = cairo_surface_write_to_png_stream (surface, write_bytes, &sink);
  cairo_surface_finish (surface);
  if (status == CAIRO_STATUS_SUCCESS)
    status = cairo_surface_status (surface);
  cairo_surface_destroy (surface);

  if (status == CAIRO_STATUS_SUCCESS && sink.error_number == 0)
    return TRUE;
  return gb_fail (error, GB_ERROR_FAILED, _ ("The picture could not be written: %s"),
                  sink.error_number != 0 ? g_strerror (sink.error_number)
                                         : cairo_status_to_string (status));
}
