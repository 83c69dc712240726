/* gb-flame.c: flame graphs and bar charts.
 *
 * A box's colour follows its module, and the language's own frames are pale, so that the program
 * stands out.  In a comparison it tells growth from shrinkage instead.
 */
#include "draw/gb-flame.h"

#include "analysis/trace/gb-estimates.h"
#include "draw/gb-axis.h"

#include <math.h>

#define MIN_BOX_WIDTH (1. / 4000)
#define MIN_BAR_WIDTH 1e-6
#define MAX_BARS 200

static void
add_heading (GbFlame *self, const char *label)
{
  GbFlameItem item = { .box = { .width = 1, .kind = GB_ROW_GROUP } };

  item.box.label = item.box.shown = g_string_chunk_insert (self->strings, label);
  item.row = self->n_rows++;
  item.parent = (int) self->n_headings++ - 1;
  g_array_append_val (self->items, item);
}

/* Tells the headings which of them are frames, so that they too can be flipped on. */
static void
identify_headings (GbFlame *self, GbPivot *pivot, GCancellable *cancellable)
{
  guint64 row = GB_NO_ROW;

  if (self->path[0] == NULL
      || !gb_pivot_reveal (pivot, (const char *const *) self->path, &row, cancellable, NULL))
    return;
  while (row != GB_NO_ROW)
    {
      g_autoptr (GbPage) page = gb_pivot_read (pivot, row, 1, cancellable, NULL);
      GbFlameBox *box;

      if (page == NULL || page->n_rows == 0 || page->rows->depth + 1 >= self->n_headings)
        return;
      box = &gb_flame_item (self, page->rows->depth + 1)->box;
      box->kind = page->rows->kind;
      box->shown = g_string_chunk_insert_const (self->strings, page->rows->shown);
      if (page->rows->module != NULL)
        box->module = g_string_chunk_insert_const (self->strings, page->rows->module);
      row = page->rows->parent;
    }
}

static void
add_boxes (GbFlame *self, const GArray *boxes)
{
  for (guint i = 0; i < boxes->len; i++)
    {
      GbFlameItem item = { g_array_index (boxes, GbFlameBox, i) };

      item.box.label = g_string_chunk_insert_const (self->strings, item.box.label);
      item.box.shown = g_string_chunk_insert_const (self->strings, item.box.shown);
      if (item.box.module != NULL)
        item.box.module = g_string_chunk_insert_const (self->strings, item.box.module);
      self->widest = MAX (self->widest, item.box.width);
      item.row = self->as_bars ? i : self->n_headings + item.box.depth;
      item.parent = (int) self->n_headings + item.box.parent;
      self->n_rows = MAX (self->n_rows, item.row + 1);
      g_array_append_val (self->items, item);
    }
}

static int
compare_widths (gconstpointer a, gconstpointer b)
{
  const GbFlameBox *first = a, *second = b;

  return (first->width < second->width) - (first->width > second->width);
}

/* A view that is sorted by what it groups, such as size classes, makes a histogram. */
static gboolean
is_in_key_order (const GbView *view, const GArray *boxes)
{
  return boxes->len <= MAX_BARS && view->sort != NULL
         && g_str_equal (view->sort + (view->sort[0] == '-'), view->group[0]);
}

GbFlame *
gb_flame_new (GbTrace *trace, const GbView *view, const GbBaseline *baseline,
              const char *const *path, GCancellable *cancellable, GError **error)
{
  g_autoptr (GbView) grouped = gb_view_copy (view);
  gboolean as_bars = view->chart == GB_CHART_BARS;
  g_autoptr (GbPivot) pivot = NULL;
  g_autoptr (GArray) boxes = NULL;
  const GbField *weight;
  GbFlame *self;

  if (grouped->group[0] == NULL)
    gb_view_place_column (grouped, as_bars ? "process" : "stack", TRUE, 0);
  if (as_bars)
    path = NULL;
  if ((pivot = gb_pivot_new_for_reading (trace, grouped, baseline, cancellable, error)) == NULL
      || (boxes = gb_pivot_list_flame (pivot, path, as_bars ? MIN_BAR_WIDTH : MIN_BOX_WIDTH,
                                       as_bars ? 1 : 0, cancellable, error))
             == NULL)
    return NULL;

  weight = gb_pivot_get_weight (pivot);
  self = g_new0 (GbFlame, 1);
  self->as_bars = as_bars;
  self->is_comparison = baseline != NULL;
  self->is_estimate =
      gb_trace_find_sampling (trace, view->table) != NULL
      || (baseline != NULL && gb_trace_find_sampling (baseline->trace, view->table) != NULL);
  self->type = weight != NULL ? gb_field_get_type (weight) : GB_TYPE_COUNT;
  self->weight_title =
      weight != NULL ? gb_field_dup_title (weight, view->table) : g_strdup (_ ("Count"));
  self->path = path != NULL ? g_strdupv ((GStrv) path) : g_new0 (char *, 1);
  self->items = g_array_new (FALSE, FALSE, sizeof (GbFlameItem));
  self->strings = g_string_chunk_new (4096);
  if (as_bars && !is_in_key_order (grouped, boxes))
    g_array_sort (boxes, compare_widths);
  else if (!as_bars)
    add_heading (self, _ ("All"));
  for (guint i = 0; self->path[i] != NULL; i++)
    add_heading (self, self->path[i]);
  identify_headings (self, pivot, cancellable);
  add_boxes (self, boxes);
  if (as_bars && self->n_rows > MAX_BARS)
    {
      self->n_rows = MAX_BARS;
      g_array_set_size (self->items, MAX_BARS);
    }
  return self;
}

void
gb_flame_free (GbFlame *self)
{
  g_free (self->weight_title);
  g_strfreev (self->path);
  g_array_unref (self->items);
  g_string_chunk_free (self->strings);
  g_free (self);
}

GStrv
gb_flame_dup_path (const GbFlame *self, int index)
{
  guint n = self->as_bars ? 1 : gb_flame_item (self, index)->row;
  GStrv path = g_new0 (char *, n + 1);

  for (; n > 0; index = gb_flame_item (self, index)->parent)
    path[--n] = g_strdup (gb_flame_item (self, index)->box.label);
  return path;
}

static char *
format_weight (const GbFlame *self, gint64 weight)
{
  g_autofree char *text = gb_axis_format_value (weight, self->type, self->is_estimate);

  return g_strconcat (self->is_comparison && weight > 0 ? "+" : "", text, NULL);
}

int
gb_flame_find_again (const GbFlame *self, const GbFlame *other, int index)
{
  const GbFlameItem *item = index >= 0 ? gb_flame_item (other, index) : NULL;
  int parent = item != NULL ? gb_flame_find_again (self, other, item->parent) : -1;

  if (item == NULL || (item->parent >= 0 && parent < 0))
    return -1;
  for (guint i = parent + 1; i < self->items->len; i++)
    if (gb_flame_item (self, i)->parent == parent
        && g_strcmp0 (gb_flame_item (self, i)->box.label, item->box.label) == 0)
      return (int) i;
  return -1;
}

char *
gb_flame_describe (const GbFlame *self, int index)
{
  const GbFlameBox *box = &gb_flame_item (self, index)->box;
  g_autofree char *weight = format_weight (self, box->weight);

  if (index < (int) self->n_headings)
    return g_strdup (box->shown);
  return g_strconcat (box->shown, ": ", weight, NULL);
}

gboolean
gb_flame_is_match (const GbFlame *self, guint index, const char *search)
{
  return search != NULL && *search != '\0' && (index > 0 || self->as_bars)
         && strcasestr (gb_flame_item (self, index)->box.label, search) != NULL;
}

double
gb_flame_measure_matches (const GbFlame *self, const char *search)
{
  g_autofree gboolean *covered = g_new0 (gboolean, self->items->len);
  double share = 0;

  for (guint i = 0; i < self->items->len; i++)
    {
      const GbFlameItem *item = gb_flame_item (self, i);

      covered[i] = item->parent >= 0 && covered[item->parent];
      if (!covered[i] && gb_flame_is_match (self, i, search))
        {
          covered[i] = TRUE;
          share += item->box.width;
        }
    }
  return share;
}

double
gb_flame_get_row_height (const GbFlame *self, double line_height)
{
  return line_height + (self->as_bars ? 7 : 2);
}

GbRect
gb_flame_get_bounds (const GbFlame *self, int index, GbRect area, double line_height)
{
  const GbFlameItem *item = gb_flame_item (self, index);
  double height = gb_flame_get_row_height (self, line_height);
  double left = self->as_bars ? 0 : round (item->box.left * area.width);
  double right =
      self->as_bars ? area.width : round ((item->box.left + item->box.width) * area.width);

  return (GbRect){ area.x + left, area.y + item->row * height, right - left, height };
}

int
gb_flame_find (const GbFlame *self, GbRect area, double line_height, double x, double y)
{
  for (guint i = 0; i < self->items->len; i++)
    {
      GbRect bounds = gb_flame_get_bounds (self, i, area, line_height);

      if (x >= bounds.x && x < bounds.x + bounds.width && y >= bounds.y
          && y < bounds.y + bounds.height)
        return i;
    }
  return -1;
}

static GbColor
choose_color (const GbFlame *self, guint index, const GbPalette *palette)
{
  /* Warm hues, leaving blue to groups and purple to search. */
  static const GbColor frames[] = {
    { 0.95, 0.55, 0.15 }, { 0.93, 0.73, 0.15 }, { 0.90, 0.38, 0.27 }, { 0.62, 0.70, 0.22 },
    { 0.80, 0.55, 0.32 }, { 0.30, 0.68, 0.50 }, { 0.93, 0.48, 0.48 },
  };
  const GbFlameBox *box = &gb_flame_item (self, index)->box;
  double shade = (g_str_hash (box->label) % 5) * 0.035;
  GbColor color = gb_palette_get_series (palette, 0);

  if (index < self->n_headings || (box->weight == 0 && self->is_comparison))
    return gb_color_mix (palette->dim, palette->background, 0.75);
  if (self->is_comparison)
    color = box->weight > 0 ? palette->more : palette->less;
  else if (box->weight < 0)
    color = gb_palette_get_series (palette, 5);
  else if (box->kind == GB_ROW_SELF && !self->as_bars)
    color = gb_color_mix (palette->dim, palette->background, 0.45);
  else if (gb_owner_is_plumbing (box->owner) && !self->as_bars)
    color = gb_color_mix (frames[4], palette->background, 0.62);
  else if (box->kind == GB_ROW_FRAME && !self->as_bars)
    color = frames[g_str_hash (box->module != NULL ? box->module : "") % G_N_ELEMENTS (frames)];
  if (self->as_bars)
    return color;
  return gb_color_mix (color, palette->background, (palette->dark ? 0.42 : 0.3) + shade);
}

static void
draw_box (const GbFlame *self, GbPainter *painter, guint index, GbRect bounds, GbColor color)
{
  const GbFlameBox *box = &gb_flame_item (self, index)->box;
  const char *bang = box->kind == GB_ROW_FRAME ? strchr (box->shown, '!') : NULL;
  const char *label = box->shown;
  double room = bounds.width - 8;

  gb_painter_fill (painter,
                   (GbRect){ bounds.x, bounds.y, MAX (bounds.width - 1, 1), bounds.height - 1 },
                   bounds.width > 12 ? 2 : 0, color, 1);
  if (room < 1.5 * painter->line)
    return;

  /* Where only part fits, the function says more than its module; an offset alone says nothing. */
  if (bang != NULL && bang[1] != '+' && bang[1] != '0'
      && gb_painter_measure (painter, label) > room)
    label = bang + 1;
  gb_painter_text (painter, label, bounds.x + 4, bounds.y + 0.4, 0, room, painter->palette->text);
}

static void
draw_bar (const GbFlame *self, GbPainter *painter, guint index, GbRect bounds, GbColor color)
{
  const GbFlameBox *box = &gb_flame_item (self, index)->box;
  g_autofree char *weight = format_weight (self, box->weight);
  double names = round (MIN (bounds.width * 0.3, painter->line * 18));
  double longest = MAX (bounds.width - names - painter->line * 7, 1);
  double length = MAX (round (longest * box->width / self->widest), 1);
  double y = bounds.y + 3;

  gb_painter_text (painter, box->shown, bounds.x + names - 8, y, 1, MAX (names - 12, 1),
                   painter->palette->text);
  gb_painter_fill (painter, (GbRect){ bounds.x + names, y, length, painter->line + 1 }, 2, color,
                   1);
  gb_painter_text (painter, weight, bounds.x + names + length + 6, y, 0, 0, painter->palette->dim);
}

void
gb_flame_draw (const GbFlame *self, GbPainter *painter, GbRect area, const char *search)
{
  const GbPalette *palette = painter->palette;
  GbColor found = gb_color_mix (gb_palette_get_series (palette, 4), palette->background, 0.35);
  double left, top, right, bottom;

  cairo_clip_extents (painter->cr, &left, &top, &right, &bottom);
  if (self->items->len == self->n_headings && self->path[0] == NULL)
    {
      /* Translators: %s is a column, such as Impacting Size. */
      g_autofree char *text = g_strdup_printf (
          _ ("%s is zero here. Sort by another column, zoom out or remove a filter."),
          self->weight_title);

      gb_painter_notice (painter, (GbRect){ left, top, right - left, bottom - top }, text);
      return;
    }

  for (guint i = 0; i < self->items->len; i++)
    {
      GbRect bounds = gb_flame_get_bounds (self, i, area, painter->line);
      GbColor color;

      if (bounds.width < 1 || bounds.y > bottom || bounds.y + bounds.height < top)
        continue;
      color = choose_color (self, i, palette);
      if (gb_flame_is_match (self, i, search))
        color = found;
      else if (search != NULL && *search != '\0')
        color = gb_color_mix (color, palette->background, 0.6);
      (self->as_bars ? draw_bar : draw_box) (self, painter, i, bounds, color);
    }
}

void
gb_flame_draw_outline (const GbFlame *self, GbPainter *painter, GbRect area, int index)
{
  GbRect bounds = gb_flame_get_bounds (self, index, area, painter->line);

  if (self->as_bars)
    {
      gb_painter_fill (painter, bounds, 3, painter->palette->text, 0.07);
      return;
    }
  cairo_rectangle (painter->cr, bounds.x + 0.5, bounds.y + 0.5, MAX (bounds.width - 2, 1),
                   bounds.height - 2);
  cairo_set_line_width (painter->cr, 1);
  gb_painter_set_color (painter, painter->palette->text, 1);
  cairo_stroke (painter->cr);
}

void
gb_flame_draw_hover (const GbFlame *self, GbPainter *painter, GbRect bounds, int index, double x,
                     double y)
{
  const GbFlameBox *box = &gb_flame_item (self, index)->box;
  g_autofree char *weight = format_weight (self, box->weight);
  g_autofree char *share = g_strdup_printf ("%.1f%%", box->width * 100);
  GbCardRow rows[] = {
    { box->shown },
    { self->weight_title, weight },
    { _ ("Share of what is shown"), share },
  };

  gb_painter_card (painter, bounds, x, y, bounds.width * 0.45, rows,
                   index < (int) self->n_headings ? 1 : G_N_ELEMENTS (rows));
}
