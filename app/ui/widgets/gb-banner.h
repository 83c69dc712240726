/* gb-banner.h: a strip with a warning or an error, which stays until it is dismissed. */
#pragma once

#include <gtk/gtk.h>

#define GB_TYPE_BANNER (gb_banner_get_type ())
G_DECLARE_FINAL_TYPE (GbBanner, gb_banner, GB, BANNER, GtkBox)

/* Shows plain @text, with a button for the detailed @action unless that is NULL. */
void gb_banner_show (GbBanner *self, const char *text, const char *label, const char *action);
void gb_banner_hide (GbBanner *self);
