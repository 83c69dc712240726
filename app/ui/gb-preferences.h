/* gb-preferences.h: what the window remembers from run to run, whatever the trace.
 *
 * Several programs may share the file, so each change reads it afresh.  Failures are silent.
 */
#pragma once

#include <glib.h>

/* NULL, or @fallback, if it was never set. */
char *gb_preferences_dup_string (const char *key);
int gb_preferences_get_number (const char *key, int fallback);

void gb_preferences_set_string (const char *key, const char *value);
void gb_preferences_set_number (const char *key, int value);

/* The file: URIs of recent traces, newest first. */
GStrv gb_preferences_list_recent (void);

/* Puts the absolute @path first, or with @keep FALSE removes it. */
void gb_preferences_note_recent (const char *path, gboolean keep);
