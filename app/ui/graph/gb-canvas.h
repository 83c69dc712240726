/* gb-canvas.h: a widget drawn with a GbPainter in the theme's colours.
 *
 * The picture is kept as pixels until it is invalidated, so what follows the pointer, drawn over
 * it, costs little.
 *
 * Signal: "menu-requested" (double x, double y), which those that handle its input emit.
 */
#pragma once

#include "draw/gb-painter.h"

#include <gtk/gtk.h>

#define GB_TYPE_CANVAS (gb_canvas_get_type ())
G_DECLARE_FINAL_TYPE (GbCanvas, gb_canvas, GB, CANVAS, GtkWidget)

typedef void (*GbCanvasFunc) (GbPainter *painter, GbRect area, gpointer data);

/* With a @name it is an accessible image that takes the focus; without, a decoration.  @draw_over
 * may be NULL, and runs after each gtk_widget_queue_draw(). */
GtkWidget *gb_canvas_new (const char *name, GbCanvasFunc draw, GbCanvasFunc draw_over,
                          gpointer data);
void gb_canvas_invalidate (GbCanvas *self);

/* Calls @func with a NULL painter whenever the size has changed. */
void gb_canvas_watch_size (GbCanvas *self, GbCanvasFunc func);

/* Handlers of GTK's signals for clicks of any button, the pointer, keys and the wheel.  Those of a
 * click and the wheel get the data last, and the others first. */
typedef struct
{
  GCallback pressed; /* or NULL */
  GCallback released;
  GCallback motion;
  GCallback leave;
  GCallback key;
  GCallback scroll;
  GtkEventControllerScrollFlags axes;
} GbCanvasInput;

void gb_canvas_add_input (GbCanvas *self, const GbCanvasInput *input, gpointer data);

/* Fades the picture, after a moment, while its replacement is computed. */
void gb_canvas_set_busy (GbCanvas *self, gboolean busy);
void gb_canvas_set_description (GbCanvas *self, const char *description);

gboolean gb_canvas_is_menu_key (guint key, GdkModifierType state);

GbRect gb_canvas_get_area (GbCanvas *self);
double gb_canvas_get_line_height (GbCanvas *self);
gboolean gb_canvas_is_dark (GbCanvas *self);
