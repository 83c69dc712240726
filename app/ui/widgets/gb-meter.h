/* gb-meter.h: a progress bar that follows a job on another thread.
 *
 * Properties: "progress", a reference-counted GbProgress, without which the meter is hidden; and
 * "stage", which shows until the job names one.  Signal: "cancel" ().
 */
#pragma once

#include "base/gb-progress.h"

#include <gtk/gtk.h>

#define GB_TYPE_METER (gb_meter_get_type ())
G_DECLARE_FINAL_TYPE (GbMeter, gb_meter, GB, METER, GtkBox)

/* Returns a new progress for the job to write, and to release with g_atomic_rc_box_release(). */
GbProgress *gb_meter_start (GbMeter *self);
void gb_meter_stop (GbMeter *self);
gboolean gb_meter_is_running (GbMeter *self);
