/* gb-painter.c: colours and text for every chart. */
#include "draw/gb-painter.h"

#include <math.h>

#define RGB(hex)                                                                                   \
  {                                                                                                \
    ((hex) >> 16) / 255., (((hex) >> 8) & 0xff) / 255., (0xff & (hex)) / 255.                      \
  }

/* More than any chart has room for.  Shaping a whole template name would cost milliseconds. */
#define MAX_TEXT_BYTES 400

static const GbPalette *
get_palette (gboolean dark)
{
  static const GbPalette palettes[] = {
    { FALSE, RGB (0xffffff), RGB (0x24282e), RGB (0x666d78), RGB (0x3584e4), RGB (0x9a6d00),
      RGB (0xd43d3d), RGB (0x2f7ed8) },
    { TRUE, RGB (0x1e1e1e), RGB (0xeeeeec), RGB (0xa3a8b0), RGB (0x62a0ea), RGB (0xe9bd4a),
      RGB (0xf66f66), RGB (0x62a0ea) },
  };

  return &palettes[dark ? 1 : 0];
}

GbColor
gb_palette_get_series (const GbPalette *self, guint slot)
{
  static const GbColor colors[GB_N_SERIES_COLORS] = {
    RGB (0x2f7ed8), RGB (0xe8821e), RGB (0x2aa36b), RGB (0xd1495b), RGB (0x8d62c9),
    RGB (0x17a5b8), RGB (0xbfa013), RGB (0xd667b0), RGB (0x96694a), RGB (0x7fa52e),
  };
  GbColor color = colors[slot % GB_N_SERIES_COLORS];

  return self->dark ? gb_color_mix (color, (GbColor){ 1, 1, 1 }, 0.2) : color;
}

GbColor
gb_color_mix (GbColor a, GbColor b, double share)
{
  return (GbColor){ a.red + (b.red - a.red) * share, a.green + (b.green - a.green) * share,
                    a.blue + (b.blue - a.blue) * share };
}

void
gb_painter_init (GbPainter *self, cairo_t *cr, PangoContext *context, gboolean dark)
{
  PangoFontDescription *font;
  int height;

  self->cr = cr;
  self->palette = get_palette (dark);
  if (context == NULL)
    {
      self->layout = pango_cairo_create_layout (cr);
      font = pango_font_description_from_string ("Cantarell, Sans 12px");
    }
  else
    {
      int size;

      self->layout = pango_layout_new (context);
      font = pango_font_description_copy (pango_context_get_font_description (context));
      size = pango_font_description_get_size (font) * 9 / 10;
      if (pango_font_description_get_size_is_absolute (font))
        pango_font_description_set_absolute_size (font, size);
      else
        pango_font_description_set_size (font, size);
    }
  pango_layout_set_font_description (self->layout, font);
  pango_font_description_free (font);
  pango_layout_set_single_paragraph_mode (self->layout, TRUE);
  pango_layout_set_auto_dir (self->layout, FALSE);
  pango_layout_set_text (self->layout, "0", -1);
  pango_layout_get_pixel_size (self->layout, NULL, &height);
  self->line = height;
}

void
gb_painter_clear (GbPainter *self)
{
  g_clear_object (&self->layout);
}

void
gb_painter_set_color (GbPainter *self, GbColor color, double alpha)
{
  cairo_set_source_rgba (self->cr, color.red, color.green, color.blue, alpha);
}

void
gb_painter_fill (GbPainter *self, GbRect rect, double radius, GbColor color, double alpha)
{
  double right = rect.x + rect.width, bottom = rect.y + rect.height;
  cairo_t *cr = self->cr;

  if (radius <= 0 || MIN (rect.width, rect.height) < 2 * radius)
    cairo_rectangle (cr, rect.x, rect.y, rect.width, rect.height);
  else
    {
      cairo_new_sub_path (cr);
      cairo_arc (cr, right - radius, rect.y + radius, radius, -G_PI_2, 0);
      cairo_arc (cr, right - radius, bottom - radius, radius, 0, G_PI_2);
      cairo_arc (cr, rect.x + radius, bottom - radius, radius, G_PI_2, G_PI);
      cairo_arc (cr, rect.x + radius, rect.y + radius, radius, G_PI, 3 * G_PI_2);
    }
  gb_painter_set_color (self, color, alpha);
  cairo_fill (cr);
}

void
gb_painter_clip (GbPainter *self, GbRect rect)
{
  cairo_rectangle (self->cr, rect.x, rect.y, MAX (rect.width, 0), MAX (rect.height, 0));
  cairo_clip (self->cr);
}

PangoEllipsizeMode
gb_painter_choose_cut (const char *name)
{
  return strpbrk (name, "!/\\") != NULL || strstr (name, "::") != NULL ? PANGO_ELLIPSIZE_START
                                                                       : PANGO_ELLIPSIZE_END;
}

static double
set_text (GbPainter *self, const char *text, double max_width)
{
  g_autofree char *valid = g_utf8_make_valid (text, strnlen (text, MAX_TEXT_BYTES));
  int width;

  pango_layout_set_width (self->layout, max_width > 0 ? max_width * PANGO_SCALE : -1);
  pango_layout_set_ellipsize (self->layout, gb_painter_choose_cut (valid));
  pango_layout_set_text (self->layout, valid, -1);
  pango_layout_get_pixel_size (self->layout, &width, NULL);
  return width;
}

double
gb_painter_measure (GbPainter *self, const char *text)
{
  return set_text (self, text, 0);
}

double
gb_painter_text (GbPainter *self, const char *text, double x, double y, double align,
                 double max_width, GbColor color)
{
  double width = set_text (self, text, max_width);

  gb_painter_set_color (self, color, 1);
  cairo_move_to (self->cr, round (x - width * align), round (y));
  pango_cairo_show_layout (self->cr, self->layout);
  cairo_new_path (self->cr);
  return width;
}

void
gb_painter_notice (GbPainter *self, GbRect area, const char *text)
{
  gb_painter_text (self, text, area.x + area.width / 2, area.y + (area.height - self->line) / 2,
                   0.5, MAX (area.width - self->line, 1), self->palette->dim);
}

static double
measure_card (GbPainter *self, const GbCardRow *rows, guint n_rows)
{
  double widest = 0;

  for (guint i = 0; i < n_rows; i++)
    {
      double width = gb_painter_measure (self, rows[i].name) + 1;

      if (rows[i].swatch != NULL)
        width += self->line;
      if (rows[i].value != NULL)
        width += gb_painter_measure (self, rows[i].value) + self->line;
      widest = MAX (widest, width);
    }
  return widest;
}

void
gb_painter_card (GbPainter *self, GbRect bounds, double x, double y, double max_width,
                 const GbCardRow *rows, guint n_rows)
{
  const GbPalette *palette = self->palette;
  const double padding = 6, gap = 14, line = self->line;
  guint n = MIN (n_rows, MAX (1, (bounds.height - 2 * padding - 2) / line));
  GbRect card = { x + gap, y + gap, 0, n * line + 2 * padding };

  card.width = floor (MIN (measure_card (self, rows, n) + 2 * padding, MAX (max_width, 11 * line)));
  if (card.x + card.width > bounds.x + bounds.width - 1)
    card.x = x - gap - card.width;
  card.x = round (MAX (card.x, bounds.x + 1));
  card.y = round (MAX (MIN (card.y, bounds.y + bounds.height - card.height - 1), bounds.y + 1));

  gb_painter_fill (self, (GbRect){ card.x - 1, card.y - 1, card.width + 2, card.height + 2 }, 6,
                   palette->dim, 0.45);
  gb_painter_fill (self, card, 5, palette->background, 1);
  for (guint i = 0; i < n; i++)
    {
      double left = card.x + padding, right = card.x + card.width - padding;
      double top = card.y + padding + i * line;

      if (rows[i].swatch != NULL)
        {
          gb_painter_fill (self, (GbRect){ left, round (top + line / 2 - 4), 9, 9 }, 2,
                           *rows[i].swatch, 1);
          left += line;
        }
      if (rows[i].value != NULL)
        right -= gb_painter_text (self, rows[i].value, right, top, 1, 0, palette->text) + line;
      gb_painter_text (self, rows[i].name, left, top, 0, MAX (right - left, 1), palette->text);
    }
}
