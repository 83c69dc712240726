/* gb-meter.c: a progress bar that polls.  The job may outlive it, so they share the progress. */
#include "ui/widgets/gb-meter.h"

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
  gint64 start;
  guint source;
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
forget_job (GbMeter *self)
{
  g_clear_handle_id (&self->source, g_source_remove);
  g_clear_pointer (&self->progress, g_atomic_rc_box_release);
  g_clear_pointer (&self->first_stage, g_free);
}

GbProgress *
gb_meter_follow (GbMeter *self, GbProgress *progress, const char *stage)
{
  forget_job (self);
  self->progress =
      progress != NULL ? g_atomic_rc_box_acquire (progress) : g_atomic_rc_box_new0 (GbProgress);
  self->first_stage = g_strdup (stage);
  self->start = g_get_monotonic_time ();
  self->source = g_timeout_add (POLL_MS, on_poll, self);
  gtk_label_set_text (GTK_LABEL (self->stage), stage);
  gtk_progress_bar_set_fraction (GTK_PROGRESS_BAR (self->bar), 0);
  gtk_widget_set_visible (GTK_WIDGET (self), TRUE);
  return g_atomic_rc_box_acquire (self->progress);
}

GbProgress *
gb_meter_start (GbMeter *self, const char *stage)
{
  return gb_meter_follow (self, NULL, stage);
}

void
gb_meter_stop (GbMeter *self)
{
  forget_job (self);
  gtk_progress_bar_set_fraction (GTK_PROGRESS_BAR (self->bar), 0);
  gtk_widget_set_visible (GTK_WIDGET (self), FALSE);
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
gb_meter_dispose (GObject *object)
{
  forget_job (GB_METER (object));
  G_OBJECT_CLASS (gb_meter_parent_class)->dispose (object);
}

static void
gb_meter_class_init (GbMeterClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = gb_meter_dispose;
  g_signal_new ("cancel", GB_TYPE_METER, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
}

static void
gb_meter_init (GbMeter *self)
{
  GtkWidget *cancel = gtk_button_new_with_mnemonic (_ ("_Cancel"));

  self->stage = gb_widget_new_label (NULL, "dim-label");
  gtk_label_set_xalign (GTK_LABEL (self->stage), 0.5f);
  self->bar = g_object_new (GTK_TYPE_PROGRESS_BAR, "valign", GTK_ALIGN_CENTER, NULL);
  g_object_set (cancel, "halign", GTK_ALIGN_CENTER, "valign", GTK_ALIGN_CENTER, NULL);
  g_signal_connect_swapped (cancel, "clicked", G_CALLBACK (on_cancel), self);
  gtk_box_append (GTK_BOX (self), self->stage);
  gtk_box_append (GTK_BOX (self), self->bar);
  gtk_box_append (GTK_BOX (self), cancel);
}

GtkWidget *
gb_meter_new (GtkOrientation orientation)
{
  return g_object_new (GB_TYPE_METER, "orientation", orientation, "spacing", 12, "visible", FALSE,
                       NULL);
}
