/* gb-record-bar.h: follows a running recording, and steers it. */
#pragma once

#include "ui/model/gb-record-run.h"

#include <gtk/gtk.h>

#define GB_TYPE_RECORD_BAR (gb_record_bar_get_type ())
G_DECLARE_FINAL_TYPE (GbRecordBar, gb_record_bar, GB, RECORD_BAR, GtkBox)

/* Holds @run; NULL lets go of it, and hides the bar. */
void gb_record_bar_set_run (GbRecordBar *self, GbRecordRun *run);
GbRecordRun *gb_record_bar_get_run (GbRecordBar *self);
