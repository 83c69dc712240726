/* gb-effort-bar.h: how far the running queries have come.  It shows only while they are slow. */
#pragma once

#include <gtk/gtk.h>

#define GB_TYPE_EFFORT_BAR (gb_effort_bar_get_type ())
G_DECLARE_FINAL_TYPE (GbEffortBar, gb_effort_bar, GB, EFFORT_BAR, GtkBox)
