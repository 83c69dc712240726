/* gb-record-bar.c: a recording's figures and buttons. */
#include "ui/window/gb-record-bar.h"

#include "base/gb-units.h"
#include "ui/widgets/gb-meter.h"
#include "ui/widgets/gb-widgets.h"

struct _GbRecordBar
{
  GtkBox parent_instance;

  GtkWidget *state;
  GtkWidget *figures;
  GtkWidget *controls;
  GtkButton *pause;
  GtkButton *end;
  GtkButton *last;
  GbMeter *meter;

  GbRecordRun *run;
  gboolean was_asked_to_end;
};

G_DEFINE_FINAL_TYPE (GbRecordBar, gb_record_bar, GTK_TYPE_BOX)

static void
show_status (GbRecordBar *self)
{
  const GbRecordStatus *status = gb_record_run_get_status (self->run);
  guint seconds = status->elapsed / GB_SECOND;
  g_autofree char *events = gb_format_count ((gint64) status->events);
  g_autofree char *resident = gb_format_size ((gint64) status->resident, NULL);
  g_autofree char *figures = status->error_number != 0
                                 ? g_strdup_printf (_ ("The capture could not be written: %s"),
                                                    g_strerror (status->error_number))
                                 : g_strdup_printf (_ ("%u:%02u · %s events · %s resident"),
                                                    seconds / 60, seconds % 60, events, resident);

  gb_widget_set_text (self->state, status->ended    ? _ ("Recording has ended")
                                   : status->paused ? _ ("Not recording")
                                                    : _ ("Recording"));
  gb_widget_set_text (self->figures, figures);
  if (gb_record_run_is_attached (self->run))
    gtk_button_set_label (self->pause, status->paused ? _ ("Resume") : _ ("Pause"));
  else
    gtk_button_set_label (self->pause,
                          status->paused ? _ ("Start Recording") : _ ("Stop Recording"));
  gtk_button_set_label (self->end, self->was_asked_to_end ? _ ("Kill Program") : _ ("End Program"));
  gtk_widget_set_sensitive (GTK_WIDGET (self->pause), !status->ended);
}

static void
show_saving (GbRecordBar *self)
{
  GbProgress *progress;

  g_object_get (self->run, "progress", &progress, NULL);
  g_object_set (self->meter, "progress", progress, NULL);
  gb_widget_set_text (self->state, _ ("Saving the trace"));
  gb_widget_set_text (self->figures, _ ("If you cancel, the raw capture is saved instead."));
  gtk_widget_set_visible (self->controls, FALSE);
}

static void
toggle_pause (GbRecordBar *self)
{
  gb_record_run_request (self->run, gb_record_run_get_status (self->run)->paused ? GB_RECORD_RESUME
                                                                                 : GB_RECORD_PAUSE);
}

static void
end_program (GbRecordBar *self)
{
  gb_record_run_request (self->run, self->was_asked_to_end ? GB_RECORD_KILL : GB_RECORD_TERMINATE);
  self->was_asked_to_end = TRUE;
}

static void
finish (GbRecordBar *self)
{
  gb_record_run_request (self->run, GB_RECORD_FINISH);
}

static void
cancel (GbRecordBar *self)
{
  gb_record_bar_set_run (self, NULL);
}

GbRecordRun *
gb_record_bar_get_run (GbRecordBar *self)
{
  return self->run;
}

void
gb_record_bar_set_run (GbRecordBar *self, GbRecordRun *run)
{
  g_set_object (&self->run, run);
  self->was_asked_to_end = FALSE;
  gb_meter_stop (self->meter);
  gtk_widget_set_visible (self->controls, TRUE);
  gtk_widget_set_visible (GTK_WIDGET (self), run != NULL);
  if (run == NULL)
    return;
  /* A program that was running already is not ours to end. */
  gtk_widget_set_visible (GTK_WIDGET (self->end), !gb_record_run_is_attached (run));
  gtk_button_set_label (self->last,
                        gb_record_run_is_attached (run) ? _ ("Stop and Detach") : _ ("Finish"));
  gb_observe (run, "notify::status", show_status, self);
  gb_observe (run, "notify::progress", show_saving, self);
  show_status (self);
}

static void
gb_record_bar_dispose (GObject *object)
{
  g_clear_object (&GB_RECORD_BAR (object)->run);
  G_OBJECT_CLASS (gb_record_bar_parent_class)->dispose (object);
}

static void
gb_record_bar_class_init (GbRecordBarClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = gb_record_bar_dispose;
  g_type_ensure (GB_TYPE_METER);
  gb_template_use (klass, "window/gb-record-bar.ui");
  gb_template_bind (klass, GbRecordBar, state);
  gb_template_bind (klass, GbRecordBar, figures);
  gb_template_bind (klass, GbRecordBar, controls);
  gb_template_bind (klass, GbRecordBar, pause);
  gb_template_bind (klass, GbRecordBar, end);
  gb_template_bind (klass, GbRecordBar, last);
  gb_template_bind (klass, GbRecordBar, meter);
  gtk_widget_class_bind_template_callback (klass, toggle_pause);
  gtk_widget_class_bind_template_callback (klass, end_program);
  gtk_widget_class_bind_template_callback (klass, finish);
  gtk_widget_class_bind_template_callback (klass, cancel);
}

static void
gb_record_bar_init (GbRecordBar *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
