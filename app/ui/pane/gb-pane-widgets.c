/* gb-pane-widgets.c: small widgets that the pane's bars share.
 *
 * The icons that no theme is sure to have are drawn, on a grid of 16 by 16.
 */
#include "ui/pane/gb-pane-private.h"

#define ICON_SIZE 16

static void
draw_mountains (cairo_t *cr, double top, double bottom)
{
  double height = bottom - top;

  cairo_move_to (cr, 1, bottom);
  cairo_line_to (cr, 5, top + 0.35 * height);
  cairo_line_to (cr, 8, top + 0.65 * height);
  cairo_line_to (cr, 12, top);
  cairo_line_to (cr, 15, top + 0.4 * height);
  cairo_line_to (cr, 15, bottom);
}

static void
draw_rows (cairo_t *cr, int top, int n_rows, int pitch)
{
  for (int i = 0; i < n_rows; i++)
    {
      cairo_rectangle (cr, 1, top + i * pitch, 4, 2);
      cairo_rectangle (cr, 7, top + i * pitch, 8, 2);
    }
}

static void
draw_icon (GtkDrawingArea *area, cairo_t *cr, int width, int height, gpointer data)
{
  static const double funnel[][2] = { { 1, 2 },   { 15, 2 }, { 10, 8 },
                                      { 10, 15 }, { 6, 12 }, { 6, 8 } };
  const char *icon = data;
  GdkRGBA color;

  gtk_style_context_get_color (gtk_widget_get_style_context (GTK_WIDGET (area)), &color);
  gdk_cairo_set_source_rgba (cr, &color);
  cairo_set_fill_rule (cr, CAIRO_FILL_RULE_EVEN_ODD);
  if (g_str_equal (icon, "filter"))
    for (guint i = 0; i < G_N_ELEMENTS (funnel); i++)
      cairo_line_to (cr, funnel[i][0], funnel[i][1]);
  else if (g_str_equal (icon, "graph"))
    draw_mountains (cr, 2, 14);
  else if (g_str_equal (icon, "table"))
    draw_rows (cr, 3, 3, 4);
  else if (g_str_equal (icon, "both"))
    {
      draw_mountains (cr, 1, 8);
      draw_rows (cr, 10, 2, 3);
    }
  else
    {
      cairo_rectangle (cr, 1, 2, 14, 12);
      cairo_rectangle (cr, 2, 3, 8, 10);
    }
  cairo_fill (cr);
}

GtkWidget *
gb_pane_icon_new (const char *icon)
{
  GtkWidget *area;

  if (g_str_has_suffix (icon, "-symbolic"))
    return gtk_image_new_from_icon_name (icon);
  area = g_object_new (GTK_TYPE_DRAWING_AREA, "content-width", ICON_SIZE, "content-height",
                       ICON_SIZE, "halign", GTK_ALIGN_CENTER, "valign", GTK_ALIGN_CENTER, NULL);
  gtk_drawing_area_set_draw_func (GTK_DRAWING_AREA (area), draw_icon, g_strdup (icon), g_free);
  return area;
}

GtkWidget *
gb_icon_button_new (GType type, const char *icon, const char *name, const char *action)
{
  GtkWidget *button = g_object_new (type, "child", gb_pane_icon_new (icon), "has-frame", FALSE,
                                    "valign", GTK_ALIGN_CENTER, "focus-on-click", FALSE, NULL);
  g_autofree char *tip = g_strdup (name);

  for (const GbPaneShortcut *key = gb_pane_list_shortcuts (); key->title != NULL; key++)
    if (action != NULL && g_strcmp0 (key->action, action) == 0)
      {
        g_autofree char *first = g_strndup (key->accelerator, strcspn (key->accelerator, " "));
        g_autofree char *label = NULL;
        GdkModifierType modifiers;
        guint keyval;

        gtk_accelerator_parse (first, &keyval, &modifiers);
        label = gtk_accelerator_get_label (keyval, modifiers);
        g_free (tip);
        tip = g_strdup_printf ("%s (%s)", name, label);
      }
  gtk_widget_set_tooltip_text (button, tip);
  gb_widget_set_name (button, name);
  gtk_widget_add_css_class (button, "tool");
  if (action != NULL)
    gtk_actionable_set_detailed_action_name (GTK_ACTIONABLE (button), action);
  return button;
}
