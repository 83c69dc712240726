/* gb-settings.h: what the window remembers from run to run, whatever the trace. */
#pragma once

#include <gtk/gtk.h>

/* Borrowed.  The keys are in data/org.goldbar.Goldbar.gschema.xml. */
GSettings *gb_settings_get (void);

/* Writes the floating @value, unless the key has it already. */
void gb_settings_change (const char *key, GVariant *value);

/* Takes over what version 0.1 kept in window.ini, once.  Needs GTK. */
void gb_settings_upgrade (void);

/* The paths of recent traces, newest first. */
GStrv gb_settings_list_recent (void);

/* Puts the absolute @path first, or with @keep FALSE removes it. */
void gb_settings_note_recent (const char *path, gboolean keep);
