/* gb-welcome.h: the page of a window with no trace. */
#pragma once

#include <adwaita.h>

#define GB_TYPE_WELCOME (gb_welcome_get_type ())
G_DECLARE_FINAL_TYPE (GbWelcome, gb_welcome, GB, WELCOME, AdwBin)

/* Each opens by win.recent, with its path as bytes. */
void gb_welcome_show_recent (GbWelcome *self, GStrv paths);
