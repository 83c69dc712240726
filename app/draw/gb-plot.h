/* gb-plot.h: a series, reduced to what one graph of some width shows.
 *
 * Bins are merged into columns at least a pixel wide.  Levels keep their highest value, so a spike
 * survives however short it was; counts add up.  Columns are aligned to the series and not to the
 * range, which keeps their shape steady while panning.
 */
#pragma once

#include "analysis/series/gb-series.h"
#include "draw/gb-painter.h"

#define GB_PLOT_MAX_LINES 8   /* to ask of gb_series_new() */
#define GB_PLOT_TOTAL "Total" /* its name in a view's hidden_series */

/* Remembers which colour each name has had, so that a series keeps it through zooms and filters. */
typedef struct GbColorBook GbColorBook;

GbColorBook *gb_color_book_new (void);
GbColorBook *gb_color_book_copy (const GbColorBook *self);
void gb_color_book_free (GbColorBook *self);

/* A line as the legend lists it. */
typedef struct
{
  const char *name;   /* as in hidden_series */
  const char *title;  /* for people */
  const GbLine *line; /* these three belong to the series */
  int slot;           /* of the palette, or -1 for the total and the rest */
  gboolean is_total;
  gboolean hidden;
  gint64 summary; /* its highest level or its count, over the whole series */
} GbLegendEntry;

/* The GbLegendEntries of @series: the total, where it is drawn by itself, and then each line.
 * No two lines get one colour. */
GArray *gb_legend_list (const GbSeries *series, gboolean stacked, const char *const *hidden,
                        GbColorBook *colors);
GbColor gb_legend_entry_get_color (const GbLegendEntry *self, const GbPalette *palette);

typedef struct
{
  const GbLegendEntry *entry;
  gint64 *values; /* for each column; its own part, if stacked */
} GbPlotLine;

typedef struct
{
  GbShape shape;
  GbType type;
  gboolean stacked;
  gint64 origin; /* column i is [origin + i * step, origin + (i + 1) * step) */
  gint64 step;
  guint n_columns;
  guint n_lines; /* those that are not hidden */
  GbPlotLine *lines;
  gint64 *tops; /* the highest point drawn in each column */
  gint64 top;
  gint64 peak;       /* of the whole table, or 0 if no line shows it */
  guint peak_column; /* the first to reach it */
} GbPlot;

/* Borrows @legend, which must be of @series. */
GbPlot *gb_plot_new (const GbSeries *series, const GArray *legend, gboolean stacked, GbRange range,
                     double width);
void gb_plot_free (GbPlot *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbColorBook, gb_color_book_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbPlot, gb_plot_free)
