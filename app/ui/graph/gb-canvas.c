/* gb-canvas.c: a cached cairo picture. */
#include "ui/graph/gb-canvas.h"

#define MAX_PICTURE_SIDE 16384

/* What a picture depends on, besides its owner's data. */
typedef struct
{
  double width, height, line;
  int scale;
  gboolean is_dark;
} Look;

struct _GbCanvas
{
  GtkWidget parent_instance;
  GbCanvasFunc draw;
  GbCanvasFunc draw_over;
  GbCanvasFunc resized;
  gpointer data;

  GskRenderNode *picture;
  Look look;
};

G_DEFINE_FINAL_TYPE (GbCanvas, gb_canvas, GTK_TYPE_WIDGET)

GbRect
gb_canvas_get_area (GbCanvas *self)
{
  return (GbRect){ 0, 0, gtk_widget_get_width (GTK_WIDGET (self)),
                   gtk_widget_get_height (GTK_WIDGET (self)) };
}

/* Any theme may be in use, so the colour of its text decides. */
gboolean
gb_canvas_is_dark (GbCanvas *self)
{
  GdkRGBA color;

  gtk_style_context_get_color (gtk_widget_get_style_context (GTK_WIDGET (self)), &color);
  return color.red + color.green + color.blue > 1.7;
}

static void
init_painter (GbCanvas *self, GbPainter *painter, cairo_t *cr)
{
  gb_painter_init (painter, cr, gtk_widget_get_pango_context (GTK_WIDGET (self)),
                   gb_canvas_is_dark (self));
}

double
gb_canvas_get_line_height (GbCanvas *self)
{
  g_auto (GbPainter) painter = { 0 };

  init_painter (self, &painter, NULL);
  return painter.line;
}

/* Pixels in a cairo node, not a texture: GTK 4.8's software renderer converts every texture of the
 * window to floats and back on each frame, even those that it does not redraw. */
static void
update_picture (GbCanvas *self, GbPainter *painter, GbRect area)
{
  int scale = gtk_widget_get_scale_factor (GTK_WIDGET (self));
  int width = MIN (area.width * scale, MAX_PICTURE_SIDE);
  int height = MIN (area.height * scale, MAX_PICTURE_SIDE);
  Look look = { area.width, area.height, painter->line, scale, painter->palette->dark };
  cairo_surface_t *surface;
  cairo_t *cr;

  if (self->picture != NULL && look.width == self->look.width && look.height == self->look.height
      && look.line == self->look.line && look.scale == self->look.scale
      && look.is_dark == self->look.is_dark)
    return;

  surface = cairo_image_surface_create (CAIRO_FORMAT_ARGB32, width, height);
  cairo_surface_set_device_scale (surface, width / area.width, height / area.height);
  painter->cr = cairo_create (surface);
  self->draw (painter, area, self->data);
  cairo_destroy (painter->cr);

  g_clear_pointer (&self->picture, gsk_render_node_unref);
  self->picture = gsk_cairo_node_new (&GRAPHENE_RECT_INIT (0, 0, area.width, area.height));
  self->look = look;
  cr = gsk_cairo_node_get_draw_context (self->picture);
  cairo_set_source_surface (cr, surface, 0, 0);
  cairo_paint (cr);
  cairo_destroy (cr);
  cairo_surface_destroy (surface);
}

static void
gb_canvas_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  GbCanvas *self = GB_CANVAS (widget);
  GbRect area = gb_canvas_get_area (self);
  graphene_rect_t bounds = GRAPHENE_RECT_INIT (0, 0, area.width, area.height);
  g_auto (GbPainter) painter = { 0 };

  if (area.width < 1 || area.height < 1)
    return;
  init_painter (self, &painter, NULL);
  update_picture (self, &painter, area);
  gtk_snapshot_append_node (snapshot, self->picture);
  if (self->draw_over != NULL)
    {
      painter.cr = gtk_snapshot_append_cairo (snapshot, &bounds);
      self->draw_over (&painter, area, self->data);
      cairo_destroy (painter.cr);
    }
}

static void
gb_canvas_size_allocate (GtkWidget *widget, int width, int height, int baseline)
{
  GbCanvas *self = GB_CANVAS (widget);

  if (self->resized != NULL)
    self->resized (NULL, (GbRect){ 0, 0, width, height }, self->data);
}

static void
gb_canvas_finalize (GObject *object)
{
  g_clear_pointer (&GB_CANVAS (object)->picture, gsk_render_node_unref);
  G_OBJECT_CLASS (gb_canvas_parent_class)->finalize (object);
}

static void
gb_canvas_class_init (GbCanvasClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gb_canvas_finalize;
  GTK_WIDGET_CLASS (klass)->snapshot = gb_canvas_snapshot;
  GTK_WIDGET_CLASS (klass)->size_allocate = gb_canvas_size_allocate;
  gtk_widget_class_set_css_name (GTK_WIDGET_CLASS (klass), "gbcanvas");
  g_signal_new ("menu-requested", GB_TYPE_CANVAS, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                G_TYPE_NONE, 2, G_TYPE_DOUBLE, G_TYPE_DOUBLE);
}

static void
gb_canvas_init (GbCanvas *self)
{
}

GtkWidget *
gb_canvas_new (const char *name, GbCanvasFunc draw, GbCanvasFunc draw_over, gpointer data)
{
  GbCanvas *self =
      g_object_new (GB_TYPE_CANVAS, "accessible-role",
                    name != NULL ? GTK_ACCESSIBLE_ROLE_IMG : GTK_ACCESSIBLE_ROLE_PRESENTATION,
                    "focusable", name != NULL, NULL);

  self->draw = draw;
  self->draw_over = draw_over;
  self->data = data;
  if (name != NULL)
    gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LABEL, name, -1);
  return GTK_WIDGET (self);
}

void
gb_canvas_invalidate (GbCanvas *self)
{
  g_clear_pointer (&self->picture, gsk_render_node_unref);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

void
gb_canvas_watch_size (GbCanvas *self, GbCanvasFunc func)
{
  self->resized = func;
}

void
gb_canvas_add_input (GbCanvas *self, const GbCanvasInput *input, gpointer data)
{
  GtkGesture *click = gtk_gesture_click_new ();
  GtkEventController *motion = gtk_event_controller_motion_new ();
  GtkEventController *keys = gtk_event_controller_key_new ();
  GtkEventController *scroll = gtk_event_controller_scroll_new (input->axes);
  gpointer controllers[] = { click, motion, keys, scroll };

  gtk_gesture_single_set_button (GTK_GESTURE_SINGLE (click), 0);
  if (input->pressed != NULL)
    g_signal_connect (click, "pressed", input->pressed, data);
  g_signal_connect (click, "released", input->released, data);
  g_signal_connect_swapped (motion, "enter", input->motion, data);
  g_signal_connect_swapped (motion, "motion", input->motion, data);
  g_signal_connect_swapped (motion, "leave", input->leave, data);
  g_signal_connect_swapped (keys, "key-pressed", input->key, data);
  g_signal_connect (scroll, "scroll", input->scroll, data);
  for (guint i = 0; i < G_N_ELEMENTS (controllers); i++)
    gtk_widget_add_controller (GTK_WIDGET (self), controllers[i]);
}

void
gb_canvas_set_busy (GbCanvas *self, gboolean busy)
{
  if (busy)
    gtk_widget_add_css_class (GTK_WIDGET (self), "busy");
  else
    gtk_widget_remove_css_class (GTK_WIDGET (self), "busy");
  gtk_accessible_update_state (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_STATE_BUSY, busy, -1);
}

void
gb_canvas_set_description (GbCanvas *self, const char *description)
{
  g_autofree char *valid = g_utf8_make_valid (description, -1);

  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, valid,
                                  -1);
}

gboolean
gb_canvas_is_menu_key (guint key, GdkModifierType state)
{
  return key == GDK_KEY_Menu || (key == GDK_KEY_F10 && (state & GDK_SHIFT_MASK) != 0);
}
