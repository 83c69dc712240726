/* gb-busy.h: which widgets are still working out what they are to show.
 *
 * A recording in progress waits for them, since a newer state would make them start again.
 */
#pragma once

#include "document/gb-worker.h"

#include <gtk/gtk.h>

/* For the life of @widget, in which @worker points.  The worker may be NULL at any time. */
void gb_busy_watch (gpointer widget, GbWorker *const *worker);

/* TRUE if one that is on screen inside @ancestor awaits an answer. */
gboolean gb_busy_is_within (GtkWidget *ancestor);
