/* gb-meter.h: a progress bar that follows a job on another thread. */
#pragma once

#include "base/gb-progress.h"

#include <gtk/gtk.h>

#define GB_TYPE_METER (gb_meter_get_type ())
G_DECLARE_FINAL_TYPE (GbMeter, gb_meter, GB, METER, GtkBox)

/* It holds the stage, the bar and a Cancel button, and is visible only between start and stop.
 * Signal: "cancel" (). */
GtkWidget *gb_meter_new (GtkOrientation orientation);

/* Returns the progress for the job to write, and to release with g_atomic_rc_box_release().
 * @stage shows until the job names one. */
GbProgress *gb_meter_start (GbMeter *self, const char *stage);

/* The same for a job that has a box for its @progress already, unless that is NULL. */
GbProgress *gb_meter_follow (GbMeter *self, GbProgress *progress, const char *stage);
void gb_meter_stop (GbMeter *self);
gboolean gb_meter_is_running (GbMeter *self);
