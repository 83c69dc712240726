/* gb-painter.h: colours and text for every chart, on any cairo surface.
 *
 * Lengths are logical pixels.  Text is never markup, and is cut to one line.
 */
#pragma once

#include <pango/pangocairo.h>

typedef struct
{
  double red;
  double green;
  double blue;
} GbColor;

typedef struct
{
  double x;
  double y;
  double width;
  double height;
} GbRect;

typedef struct
{
  gboolean dark;
  GbColor background;
  GbColor text;
  GbColor dim;    /* axes, totals and whatever else should recede */
  GbColor accent; /* selection and search */
  GbColor gold;   /* marks */
  GbColor more;   /* growth, and the budget */
  GbColor less;
} GbPalette;

#define GB_N_SERIES_COLORS 10

GbColor gb_palette_get_series (const GbPalette *self, guint slot);

/* @a with @share of @b in it. */
GbColor gb_color_mix (GbColor a, GbColor b, double share);

typedef struct
{
  cairo_t *cr;
  PangoLayout *layout;
  const GbPalette *palette;
  double line; /* the height of a line of text, on which all spacing is based */
} GbPainter;

/* Borrows @cr.  Text is in the font of @context, a little smaller; NULL gives the font of files. */
void gb_painter_init (GbPainter *self, cairo_t *cr, PangoContext *context, gboolean dark);
void gb_painter_clear (GbPainter *self);

void gb_painter_set_color (GbPainter *self, GbColor color, double alpha);
void gb_painter_fill (GbPainter *self, GbRect rect, double radius, GbColor color, double alpha);
void gb_painter_clip (GbPainter *self, GbRect rect);

/* The width of @text. */
double gb_painter_measure (GbPainter *self, const char *text);

/* Where to shorten a @name that does not fit.  Of a frame or a path, the end says most. */
PangoEllipsizeMode gb_painter_choose_cut (const char *name);

/* Draws @text from the top of @y, shortened to @max_width unless that is 0.  @align says which part
 * of it lies at @x: 0 its left edge, 1 its right.  Returns its width. */
double gb_painter_text (GbPainter *self, const char *text, double x, double y, double align,
                        double max_width, GbColor color);

/* Centres @text in @area. */
void gb_painter_notice (GbPainter *self, GbRect area, const char *text);

typedef struct
{
  const char *name;
  const char *value;     /* or NULL */
  const GbColor *swatch; /* or NULL */
} GbCardRow;

/* A floating list beside a point, kept within @bounds; rows that do not fit are left out. */
void gb_painter_card (GbPainter *self, GbRect bounds, double x, double y, double max_width,
                      const GbCardRow *rows, guint n_rows);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GbPainter, gb_painter_clear)
