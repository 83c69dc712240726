/* gb-meter.c: a progress bar that polls.  The job may outlive it, so they share the progress. */
#include "ui/widgets/gb-meter.h"

#include "base/gb-effort.h"
#include "ui/widgets/gb-widgets.h"

#include <glib/gi18n.h>

#define POLL_MS 80

struct _GbMeter
{
  GtkBox parent_instance;
  GtkWidget *stage;
  GtkWidget *bar;
  GbProgress *progress;
  char *first_stage;
  gboolean follows_effort;
  gint64 start;
  guint source;
};

enum
{
  PROP_PROGRESS = 1,
  PROP_STAGE,
  PROP_FOLLOWS_EFFORT
};

G_DEFINE_FINAL_TYPE (GbMeter, gb_meter, GTK_TYPE_BOX)

static gboolean
on_poll (gpointer data)
{
  GbMeter *self = data;
  const char *stage = gb_progress_get_stage (self->progress);
  double fraction = gb_progress_get_fraction (self->progress);
  int seconds = (g_get_monotonic_time () - self->start) / G_USEC_PER_SEC;
  g_autofree char *timed = NULL;

  /* A job that gives no figure of its own may be in one of the engine's passes. */
  if (fraction == 0 && self->follows_effort)
    fraction = MAX (gb_effort_get_fraction (0), 0);

  /* A clock shows that a job of unknown length lives.  A pulsing bar would redraw on every frame,
   * and on a busy machine keep the rest of the window waiting. */
  if (stage == NULL)
    stage = self->first_stage;
  if (fraction == 0 && seconds > 0)
    timed = g_strdup_printf ("%s  ·  %d:%02d", stage, seconds / 60, seconds % 60);
  gtk_label_set_text (GTK_LABEL (self->stage), timed != NULL ? timed : stage);
  if (fraction != gtk_progress_bar_get_fraction (GTK_PROGRESS_BAR (self->bar)))
    gtk_progress_bar_set_fraction (GTK_PROGRESS_BAR (self->bar), fraction);
  return G_SOURCE_CONTINUE;
}

static void
follow (GbMeter *self, GbProgress *progress)
{
  g_clear_handle_id (&self->source, g_source_remove);
  g_clear_pointer (&self->progress, g_atomic_rc_box_release);
  gtk_widget_set_visible (GTK_WIDGET (self), progress != NULL);
  if (progress == NULL)
    return;
  self->progress = g_atomic_rc_box_acquire (progress);
  self->start = g_get_monotonic_time ();
  self->source = g_timeout_add (POLL_MS, on_poll, self);
  on_poll (self);
}

GbProgress *
gb_meter_start (GbMeter *self)
{
  GbProgress *progress = g_atomic_rc_box_new0 (GbProgress);

  follow (self, progress);
  return progress;
}

void
gb_meter_stop (GbMeter *self)
{
  follow (self, NULL);
}

gboolean
gb_meter_is_running (GbMeter *self)
{
  return self->progress != NULL;
}

static void
on_cancel (GbMeter *self)
{
  g_signal_emit_by_name (self, "cancel");
}

static void
gb_meter_set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  GbMeter *self = GB_METER (object);

  if (id == PROP_PROGRESS)
    follow (self, g_value_get_pointer (value));
  else if (id == PROP_FOLLOWS_EFFORT)
    self->follows_effort = g_value_get_boolean (value);
  else
    {
      g_free (self->first_stage);
      self->first_stage = g_value_dup_string (value);
    }
}

static void
gb_meter_dispose (GObject *object)
{
  GbMeter *self = GB_METER (object);

  g_clear_handle_id (&self->source, g_source_remove);
  g_clear_pointer (&self->progress, g_atomic_rc_box_release);
  g_clear_pointer (&self->first_stage, g_free);
  G_OBJECT_CLASS (gb_meter_parent_class)->dispose (object);
}

static void
gb_meter_class_init (GbMeterClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = gb_meter_dispose;
  G_OBJECT_CLASS (klass)->set_property = gb_meter_set_property;
  g_object_class_install_property (G_OBJECT_CLASS (klass), PROP_PROGRESS,
                                   g_param_spec_pointer ("progress", NULL, NULL, G_PARAM_WRITABLE));
  g_object_class_install_property (
      G_OBJECT_CLASS (klass), PROP_STAGE,
      g_param_spec_string ("stage", NULL, NULL, NULL, G_PARAM_WRITABLE));
  g_object_class_install_property (
      G_OBJECT_CLASS (klass), PROP_FOLLOWS_EFFORT,
      g_param_spec_boolean ("follows-effort", NULL, NULL, FALSE, G_PARAM_WRITABLE));
  gb_template_use (klass, "widgets/gb-meter.ui");
  gb_template_bind (klass, GbMeter, stage);
  gb_template_bind (klass, GbMeter, bar);
  gtk_widget_class_bind_template_callback (klass, on_cancel);

  g_signal_new ("cancel", GB_TYPE_METER, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
}

static void
gb_meter_init (GbMeter *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
