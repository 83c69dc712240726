/* gb-record-limits.c: what makes a recording cheap enough to run for days. */
#include "ui/dialogs/gb-record-limits.h"

#include "base/gb-units.h"
#include "capture/gb-capture.h"

struct _GbRecordLimits
{
  GtkGrid parent_instance;

  GtkCheckButton *samples;
  GtkEditable *interval;
  GtkCheckButton *forgets;
  GtkEditable *age;
};

G_DEFINE_FINAL_TYPE (GbRecordLimits, gb_record_limits, GTK_TYPE_GRID)

static gboolean
refuse (gpointer field, const char *text)
{
  gb_form_complain (gtk_widget_get_root (field), field, text);
  return FALSE;
}

static gboolean
apply_sampling (GbRecordLimits *self, GbRecordOptions *options)
{
  gint64 size;

  if (!gb_parse_size (gtk_editable_get_text (self->interval), &size) || size < 1
      || (guint64) size > GB_LARGEST_SAMPLE_INTERVAL)
    return refuse (self->interval, _ ("Sampling needs a size from 1 byte to 1 GB"));
  if (!options->heap)
    return refuse (self->samples, _ ("Sampling needs the heap to be recorded"));
  if (options->holders)
    return refuse (self->samples, _ ("Holders need every block, so they do not go with sampling"));
  options->sample_interval = size;
  return TRUE;
}

static gboolean
apply_forgetting (GbRecordLimits *self, GbRecordOptions *options)
{
  if (!gb_parse_time (gtk_editable_get_text (self->age), GB_SECOND, &options->keep)
      || options->keep <= 0)
    return refuse (self->age, _ ("Say after how many seconds to forget freed blocks"));
  if (options->kernel)
    return refuse (self->forgets,
                   _ ("Kernel memory cannot be recorded while blocks are forgotten"));
  return TRUE;
}

gboolean
gb_record_limits_apply (GbRecordLimits *self, GbRecordOptions *options)
{
  return (!gtk_check_button_get_active (self->samples) || apply_sampling (self, options))
         && (!gtk_check_button_get_active (self->forgets) || apply_forgetting (self, options));
}

static void
on_toggled (GtkCheckButton *button, GtkWidget *field)
{
  gtk_widget_grab_focus (gtk_check_button_get_active (button) ? field : GTK_WIDGET (button));
}

static void
gb_record_limits_class_init (GbRecordLimitsClass *klass)
{
  gb_template_use (klass, "dialogs/gb-record-limits.ui");
  gb_template_bind (klass, GbRecordLimits, samples);
  gb_template_bind (klass, GbRecordLimits, interval);
  gb_template_bind (klass, GbRecordLimits, forgets);
  gb_template_bind (klass, GbRecordLimits, age);
  gtk_widget_class_bind_template_callback (klass, on_toggled);
}

static void
gb_record_limits_init (GbRecordLimits *self)
{
  g_autofree char *size = g_strdup_printf ("%d KB", GB_DEFAULT_SAMPLE_INTERVAL >> 10);

  gtk_widget_init_template (GTK_WIDGET (self));
  gtk_editable_set_text (self->interval, size);
}
