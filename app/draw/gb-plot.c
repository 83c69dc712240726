/* gb-plot.c: from bins to columns, and from names to colours. */
#include "draw/gb-plot.h"

#include <math.h>

#define MIN_BAR_WIDTH 5

struct GbColorBook
{
  GHashTable *slots; /* name to slot + 1 */
};

GbColorBook *
gb_color_book_new (void)
{
  GbColorBook *self = g_new (GbColorBook, 1);

  self->slots = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  return self;
}

GbColorBook *
gb_color_book_copy (const GbColorBook *self)
{
  GbColorBook *copy = gb_color_book_new ();
  GHashTableIter iter;
  gpointer name, slot;

  g_hash_table_iter_init (&iter, self->slots);
  while (g_hash_table_iter_next (&iter, &name, &slot))
    g_hash_table_insert (copy->slots, g_strdup (name), slot);
  return copy;
}

void
gb_color_book_free (GbColorBook *self)
{
  g_hash_table_unref (self->slots);
  g_free (self);
}

/* Lines that want a colour come with slot 0.  Names seen before choose first. */
static void
assign_colors (GbColorBook *self, GArray *legend)
{
  g_autoptr (GPtrArray) waiting = g_ptr_array_new ();
  guint taken = 0;

  for (guint i = 0; i < legend->len; i++)
    {
      GbLegendEntry *entry = &g_array_index (legend, GbLegendEntry, i);

      if (entry->slot < 0)
        continue;
      entry->slot = GPOINTER_TO_INT (g_hash_table_lookup (self->slots, entry->name)) - 1;
      if (entry->slot < 0 || (taken & 1u << entry->slot) != 0)
        g_ptr_array_add (waiting, entry);
      else
        taken |= 1u << entry->slot;
    }

  for (guint i = 0; i < waiting->len; i++)
    {
      GbLegendEntry *entry = waiting->pdata[i];
      guint slot = g_hash_table_size (self->slots) % GB_N_SERIES_COLORS;
      gboolean is_new = entry->slot < 0;

      for (guint tries = 0; tries < GB_N_SERIES_COLORS && (taken & 1u << slot) != 0; tries++)
        slot = (slot + 1) % GB_N_SERIES_COLORS;
      entry->slot = slot;
      taken |= 1u << slot;
      if (is_new)
        g_hash_table_insert (self->slots, g_strdup (entry->name), GINT_TO_POINTER (slot + 1));
    }
}

static gint64
add (gint64 a, gint64 b)
{
  gint64 sum;

  return __builtin_add_overflow (a, b, &sum) ? G_MAXINT64 : sum;
}

static gint64
merge_bins (const GbSeries *series, const gint64 *values, guint first, guint end)
{
  gint64 merged = 0;

  for (guint bin = first; bin < end; bin++)
    merged =
        series->shape == GB_SHAPE_EVENTS ? add (merged, values[bin]) : MAX (merged, values[bin]);
  return merged;
}

/* Counts are always drawn as stacked bars, and lines that overlap cannot be stacked. */
static gboolean
is_stacked (const GbSeries *series, gboolean wanted)
{
  return series->shape == GB_SHAPE_EVENTS || (wanted && series->is_additive);
}

GArray *
gb_legend_list (const GbSeries *series, gboolean stacked, const char *const *hidden,
                GbColorBook *colors)
{
  GArray *legend = g_array_new (FALSE, TRUE, sizeof (GbLegendEntry));
  guint n = series->n_lines;

  if (n == 0 ? series->is_additive : n > 1 && series->is_additive && !is_stacked (series, stacked))
    {
      GbLegendEntry total = { GB_PLOT_TOTAL, _ ("Total"), &series->total, n == 0 ? 0 : -1, n > 0 };

      g_array_append_val (legend, total);
    }
  for (guint i = 0; i < n; i++)
    {
      const GbLine *line = &series->lines[i];
      const char *name = line->name != NULL ? line->name : "";
      gboolean is_rest = i == n - 1 && i > 0 && line->query == NULL && series->is_additive;
      GbLegendEntry entry = { name, *name != '\0' ? line->shown ?: name : _ ("n/a"), line,
                              is_rest ? -1 : 0 };

      g_array_append_val (legend, entry);
    }
  for (guint i = 0; i < legend->len; i++)
    {
      GbLegendEntry *entry = &g_array_index (legend, GbLegendEntry, i);

      entry->hidden = hidden != NULL && g_strv_contains (hidden, entry->name);
      entry->summary =
          MAX (entry->line->peak, merge_bins (series, entry->line->high, 0, series->n_bins));
    }
  if (colors != NULL)
    assign_colors (colors, legend);
  return legend;
}

GbColor
gb_legend_entry_get_color (const GbLegendEntry *self, const GbPalette *palette)
{
  if (self->slot >= 0)
    return gb_palette_get_series (palette, self->slot);
  return self->is_total ? palette->dim : gb_color_mix (palette->dim, palette->background, 0.35);
}

/* Parts of a stack must be read at one instant, or they would add up to more than ever was. */
static guint
find_highest_bin (const GbPlot *self, guint first, guint end)
{
  gint64 highest = -1;
  guint found = first;

  for (guint bin = first; bin < end; bin++)
    {
      gint64 sum = 0;

      for (guint i = 0; i < self->n_lines; i++)
        sum = add (sum, self->lines[i].entry->line->stacked[bin]);
      if (sum > highest)
        {
          highest = sum;
          found = bin;
        }
    }
  return found;
}

static void
fill_column (GbPlot *self, const GbSeries *series, guint column, guint first, guint end)
{
  gboolean at_once = self->stacked && self->shape != GB_SHAPE_EVENTS && self->n_lines > 1;
  guint bin = at_once ? find_highest_bin (self, first, end) : first;
  gint64 top = 0;

  for (guint i = 0; i < self->n_lines; i++)
    {
      const GbLine *line = self->lines[i].entry->line;
      gint64 value =
          at_once ? MAX (line->stacked[bin], 0) : merge_bins (series, line->high, first, end);

      self->lines[i].values[column] = value;
      top = self->stacked ? add (top, value) : MAX (top, value);
    }
  self->tops[column] = top;
  if (top > self->top)
    {
      self->top = top;
      self->peak_column = column;
    }
}

GbPlot *
gb_plot_new (const GbSeries *series, const GArray *legend, gboolean stacked, GbRange range,
             double width)
{
  GbPlot *self = g_new0 (GbPlot, 1);
  gint64 step = MAX (series->step, 1), n_bins = series->n_bins;
  gint64 first = CLAMP ((range.from - series->origin) / step, 0, n_bins);
  gint64 end = range.to <= series->origin
                   ? first
                   : CLAMP ((range.to - 1 - series->origin) / step + 1, first, n_bins);
  double per_pixel = (double) (range.to - range.from) / step / MAX (width, 1);
  double wanted = ceil (per_pixel * (series->shape == GB_SHAPE_EVENTS ? MIN_BAR_WIDTH : 1));
  gint64 merged = CLAMP (wanted, 1, MAX (MIN (n_bins, G_MAXINT64 / step), 1));
  gint64 first_column = first / merged;
  gboolean shows_total;

  self->shape = series->shape;
  self->type = series->type;
  self->stacked = is_stacked (series, stacked);
  self->step = step * merged;
  self->origin = series->origin + first_column * self->step;
  self->n_columns = end > first ? (end - 1) / merged + 1 - first_column : 0;
  self->tops = g_new0 (gint64, self->n_columns);
  self->lines = g_new0 (GbPlotLine, legend->len);
  for (guint i = 0; i < legend->len; i++)
    {
      const GbLegendEntry *entry = &g_array_index (legend, GbLegendEntry, i);

      if (!entry->hidden)
        self->lines[self->n_lines++] = (GbPlotLine){ entry, g_new0 (gint64, self->n_columns) };
    }

  for (guint column = 0; column < self->n_columns; column++)
    fill_column (self, series, column, MAX ((first_column + column) * merged, first),
                 MIN ((first_column + column + 1) * merged, end));

  shows_total =
      self->n_lines == legend->len || (self->n_lines > 0 && self->lines[0].entry->is_total);
  if (shows_total && series->is_additive && series->shape != GB_SHAPE_EVENTS)
    self->peak = self->top;
  return self;
}

void
gb_plot_free (GbPlot *self)
{
  for (guint i = 0; i < self->n_lines; i++)
    g_free (self->lines[i].values);
  g_free (self->lines);
  g_free (self->tops);
  g_free (self);
}
