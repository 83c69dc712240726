/* gb-grid-cell.c: one visible cell of a table.
 *
 * Setting what it already shows costs no layout and no redraw.
 */
#include "ui/table/gb-grid-cell.h"

#include <math.h>

#define MAX_SHOWN_BYTES 2000 /* Pango shapes all of a text before cutting it off */

struct _GbGridCell
{
  GtkWidget parent_instance;

  char *text;
  GbCellLook look;
  int found_at;
  int found_bytes;
  int span_left;
  int span_right;
  PangoLayout *layout;
  gboolean layout_is_stale;
};

G_DEFINE_FINAL_TYPE (GbGridCell, gb_grid_cell, GTK_TYPE_WIDGET)

static char *
dup_showable (const char *text)
{
  return g_utf8_make_valid (text, (gssize) strnlen (text, MAX_SHOWN_BYTES));
}

static gboolean
is_sort_arrow (GbArrow arrow)
{
  return arrow == GB_ARROW_ASCENDING || arrow == GB_ARROW_DESCENDING;
}

static int
get_arrow_x (GbGridCell *self)
{
  if (is_sort_arrow (self->look.arrow) && !self->look.right_aligned)
    return gtk_widget_get_width (GTK_WIDGET (self)) - GB_ARROW_WIDTH - 2;
  return self->look.indent + 2;
}

static void
get_text_span (GbGridCell *self, int *x, int *width)
{
  int arrow = get_arrow_x (self);
  int end = gtk_widget_get_width (GTK_WIDGET (self)) - GB_CELL_PADDING;

  *x = GB_CELL_PADDING;
  if (is_sort_arrow (self->look.arrow) && !self->look.right_aligned)
    end = arrow;
  else if (self->look.arrow != GB_ARROW_NONE)
    *x = arrow + GB_ARROW_WIDTH + 1;
  *width = MAX (end - *x, 1);
}

static void
update_layout (GbGridCell *self)
{
  PangoAttrList *attributes;
  PangoAttribute *attribute;

  if (self->layout == NULL)
    {
      self->layout = gtk_widget_create_pango_layout (GTK_WIDGET (self), NULL);
      pango_layout_set_single_paragraph_mode (self->layout, TRUE);
      pango_layout_set_auto_dir (self->layout, FALSE);
      pango_layout_set_ellipsize (self->layout, PANGO_ELLIPSIZE_END);
    }
  if (!self->layout_is_stale)
    return;

  attributes = pango_attr_list_new ();
  if (self->look.dim_bytes > 0)
    {
      attribute = pango_attr_foreground_alpha_new (0xA000);
      attribute->end_index = self->look.dim_bytes;
      pango_attr_list_insert (attributes, attribute);
    }
  if (self->found_bytes > 0)
    {
      PangoAttribute *marks[] = { pango_attr_background_new (0xF800, 0xE400, 0x5C00),
                                  pango_attr_foreground_new (0, 0, 0),
                                  pango_attr_foreground_alpha_new (0xFFFF) };

      for (guint i = 0; i < G_N_ELEMENTS (marks); i++)
        {
          marks[i]->start_index = self->found_at;
          marks[i]->end_index = self->found_at + self->found_bytes;
          pango_attr_list_change (attributes, marks[i]);
        }
    }
  pango_layout_set_text (self->layout, self->text, -1);
  pango_layout_set_attributes (self->layout, attributes);
  pango_layout_set_alignment (self->layout,
                              self->look.right_aligned ? PANGO_ALIGN_RIGHT : PANGO_ALIGN_LEFT);
  pango_attr_list_unref (attributes);
  self->layout_is_stale = FALSE;
}

static void
snapshot_arrow (GbGridCell *self, GtkSnapshot *snapshot, GdkRGBA color, int height)
{
  GbArrow arrow = self->look.arrow;
  float x = (float) get_arrow_x (self) + GB_ARROW_WIDTH / 2.0f;
  float y = floorf ((float) height / 2);
  float angle = arrow == GB_ARROW_CLOSED ? -45 : arrow == GB_ARROW_ASCENDING ? -135 : 45;

  color.alpha *= arrow == GB_ARROW_RUN ? 0.25f : 0.7f;
  if (arrow == GB_ARROW_RUN)
    {
      gtk_snapshot_append_color (snapshot, &color, &GRAPHENE_RECT_INIT (x - 1, 0, 1, height));
      return;
    }

  /* A chevron is the corner of a square, turned. */
  gtk_snapshot_save (snapshot);
  gtk_snapshot_translate (snapshot, &GRAPHENE_POINT_INIT (x - 0.5f, y));
  gtk_snapshot_rotate (snapshot, angle);
  gtk_snapshot_append_color (snapshot, &color, &GRAPHENE_RECT_INIT (-4, 0.5f, 6, 1.5f));
  gtk_snapshot_append_color (snapshot, &color, &GRAPHENE_RECT_INIT (0.5f, -4, 1.5f, 4.5f));
  gtk_snapshot_restore (snapshot);
}

/* Red and blue mean growth and shrinkage wherever they appear, so a plain share has neither. */
static void
snapshot_bar (GtkSnapshot *snapshot, const GbCellLook *look, int width, int height)
{
  static const GdkRGBA plain = { 0.93f, 0.71f, 0.13f, 0.28f };
  static const GdkRGBA grew = { 0.83f, 0.24f, 0.24f, 0.3f };
  static const GdkRGBA shrank = { 0.18f, 0.49f, 0.85f, 0.3f };
  float length = roundf ((float) (MIN (fabs (look->share), 1) * (width - 6)));

  if (length >= 1)
    gtk_snapshot_append_color (snapshot,
                               look->share < 0   ? &shrank
                               : look->is_change ? &grew
                                                 : &plain,
                               &GRAPHENE_RECT_INIT (width - 3 - length, 3, length, height - 6));
}

/* Part of a number would read as another number, so a mark stands for one that does not fit. */
static PangoLayout *
dup_stand_in (GbGridCell *self, int *x, int width)
{
  int right = *x + width, text_width;
  PangoLayout *mark;

  pango_layout_get_pixel_size (self->layout, &text_width, NULL);
  if (!self->look.is_number
      || (!pango_layout_is_ellipsized (self->layout) && right - text_width >= self->span_left
          && right <= self->span_right))
    return NULL;
  mark = gtk_widget_create_pango_layout (GTK_WIDGET (self), "…");
  pango_layout_get_pixel_size (mark, &text_width, NULL);
  *x = MIN (right, self->span_right - 2) - text_width;
  return mark;
}

static void
gb_grid_cell_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  GbGridCell *self = GB_GRID_CELL (widget);
  int height = gtk_widget_get_height (widget);
  int x, width, text_height, y;
  g_autoptr (PangoLayout) stand_in = NULL;
  GdkRGBA color;

  gtk_style_context_get_color (gtk_widget_get_style_context (widget), &color);
  snapshot_bar (snapshot, &self->look, gtk_widget_get_width (widget), height);
  if (self->look.arrow > GB_ARROW_BLANK)
    snapshot_arrow (self, snapshot, color, height);
  if (self->text == NULL || self->text[0] == '\0' || self->look.mute)
    return;

  get_text_span (self, &x, &width);
  update_layout (self);
  pango_layout_set_width (self->layout, width * PANGO_SCALE);
  pango_layout_get_pixel_size (self->layout, NULL, &text_height);
  y = (height - text_height) / 2;
  stand_in = dup_stand_in (self, &x, width);
  gtk_snapshot_translate (snapshot, &GRAPHENE_POINT_INIT (x, y));
  gtk_snapshot_append_layout (snapshot, stand_in ?: self->layout, &color);
}

void
gb_grid_cell_set (GbGridCell *self, const char *text, const char *found, const GbCellLook *look)
{
  g_autofree char *shown = dup_showable (text);
  const char *hit = found != NULL && found[0] != '\0' ? strcasestr (shown, found) : NULL;
  int found_at = hit != NULL ? (int) (hit - shown) : 0;
  int found_bytes = hit != NULL ? (int) strlen (found) : 0;
  gboolean renamed = g_strcmp0 (self->text, shown) != 0;

  if (renamed)
    {
      g_free (self->text);
      self->text = g_steal_pointer (&shown);
      gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                      self->text, -1);
    }
  if (renamed || found_at != self->found_at || found_bytes != self->found_bytes
      || look->dim_bytes != self->look.dim_bytes || look->right_aligned != self->look.right_aligned)
    self->layout_is_stale = TRUE;
  else if (look->arrow == self->look.arrow && look->indent == self->look.indent
           && look->share == self->look.share && look->mute == self->look.mute
           && look->is_change == self->look.is_change && look->is_link == self->look.is_link)
    return;

  if (look->is_link != self->look.is_link)
    {
      gtk_widget_set_css_classes (GTK_WIDGET (self),
                                  (const char *[]){ look->is_link ? "accent" : NULL, NULL });
      gtk_widget_set_cursor_from_name (GTK_WIDGET (self), look->is_link ? "pointer" : NULL);
    }

  self->look = *look;
  self->found_at = found_at;
  self->found_bytes = found_bytes;
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

void
gb_grid_cell_set_span (GbGridCell *self, int left, int right)
{
  if (left != self->span_left || right != self->span_right)
    gtk_widget_queue_draw (GTK_WIDGET (self));
  self->span_left = left;
  self->span_right = right;
}

const char *
gb_grid_cell_get_text (GbGridCell *self)
{
  return self->text != NULL ? self->text : "";
}

gboolean
gb_grid_cell_is_cut_off (GbGridCell *self)
{
  return self->layout != NULL && !self->layout_is_stale
         && pango_layout_is_ellipsized (self->layout);
}

gboolean
gb_grid_cell_has_expander_at (GbGridCell *self, double x)
{
  GbArrow arrow = self->look.arrow;

  return arrow > GB_ARROW_BLANK && !is_sort_arrow (arrow) && x >= get_arrow_x (self) - 4
         && x < get_arrow_x (self) + GB_ARROW_WIDTH + 1;
}

int
gb_measure_text (GtkWidget *widget, const char *text)
{
  g_autofree char *shown = dup_showable (text);
  g_autoptr (PangoLayout) layout = gtk_widget_create_pango_layout (widget, shown);
  int width;

  pango_layout_set_single_paragraph_mode (layout, TRUE);
  pango_layout_get_pixel_size (layout, &width, NULL);
  return width;
}

static void
gb_grid_cell_finalize (GObject *object)
{
  GbGridCell *self = GB_GRID_CELL (object);

  g_clear_object (&self->layout);
  g_free (self->text);
  G_OBJECT_CLASS (gb_grid_cell_parent_class)->finalize (object);
}

static void
gb_grid_cell_class_init (GbGridCellClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gb_grid_cell_finalize;
  GTK_WIDGET_CLASS (klass)->snapshot = gb_grid_cell_snapshot;
  gtk_widget_class_set_css_name (GTK_WIDGET_CLASS (klass), "gridcell");
}

static void
gb_grid_cell_init (GbGridCell *self)
{
}

GtkWidget *
gb_grid_cell_new (GtkAccessibleRole role)
{
  return g_object_new (GB_TYPE_GRID_CELL, "accessible-role", role, NULL);
}
