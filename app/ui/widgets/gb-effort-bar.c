/* gb-effort-bar.c: polls the engine's effort.
 *
 * Whatever asks a question also draws, so a frame starts the polling and an idle window sleeps.
 */
#include "ui/widgets/gb-effort-bar.h"

#include "base/gb-effort.h"
#include "ui/widgets/gb-widgets.h"

#include <glib/gi18n.h>

#define POLL_MS 100
#define DELAY (100 * G_TIME_SPAN_MILLISECOND)
#define LINGERING_POLLS 3 /* so that it does not blink between two passes */
#define QUIET_POLLS 20

struct _GbEffortBar
{
  GtkBox parent_instance;

  GtkWidget *bar;
  guint source;
  guint n_quiet;
};

G_DEFINE_FINAL_TYPE (GbEffortBar, gb_effort_bar, GTK_TYPE_BOX)

static gboolean
on_poll (gpointer data)
{
  GbEffortBar *self = data;
  double fraction = gb_effort_get_fraction (DELAY);

  self->n_quiet = fraction < 0 ? self->n_quiet + 1 : 0;
  if (fraction >= 0)
    gtk_progress_bar_set_fraction (GTK_PROGRESS_BAR (self->bar), fraction);
  if (fraction >= 0 || self->n_quiet >= LINGERING_POLLS)
    gtk_widget_set_visible (self->bar, fraction >= 0);
  if (self->n_quiet < QUIET_POLLS)
    return G_SOURCE_CONTINUE;
  self->source = 0;
  return G_SOURCE_REMOVE;
}

static void
on_frame (GbEffortBar *self)
{
  self->n_quiet = MIN (self->n_quiet, LINGERING_POLLS);
  if (self->source == 0)
    self->source = g_timeout_add (POLL_MS, on_poll, self);
}

static void
gb_effort_bar_realize (GtkWidget *widget)
{
  GTK_WIDGET_CLASS (gb_effort_bar_parent_class)->realize (widget);
  gb_observe (gtk_widget_get_frame_clock (widget), "after-paint", on_frame, widget);
}

static void
gb_effort_bar_unrealize (GtkWidget *widget)
{
  g_signal_handlers_disconnect_by_func (gtk_widget_get_frame_clock (widget), on_frame, widget);
  g_clear_handle_id (&GB_EFFORT_BAR (widget)->source, g_source_remove);
  GTK_WIDGET_CLASS (gb_effort_bar_parent_class)->unrealize (widget);
}

static void
gb_effort_bar_class_init (GbEffortBarClass *klass)
{
  GTK_WIDGET_CLASS (klass)->realize = gb_effort_bar_realize;
  GTK_WIDGET_CLASS (klass)->unrealize = gb_effort_bar_unrealize;
}

static void
gb_effort_bar_init (GbEffortBar *self)
{
  self->bar =
      g_object_new (GTK_TYPE_PROGRESS_BAR, "valign", GTK_ALIGN_CENTER, "visible", FALSE, NULL);
  gb_widget_set_name (self->bar, _ ("Working"));
  gtk_box_append (GTK_BOX (self), self->bar);
}
