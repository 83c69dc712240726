/* gb-exit-watch.h: notes the moment at which each of some processes ends. */
#pragma once

#include <glib.h>

typedef struct GbExitWatch GbExitWatch;

/* @wake is called, on a thread of the watch's, whenever there is an exit to take. */
GbExitWatch *gb_exit_watch_new (void (*wake) (gpointer data), gpointer data);
void gb_exit_watch_free (GbExitWatch *self);

/* Returns a descriptor, to be closed when the process is of no more interest.  -1 if it cannot be
 * watched, with errno ESRCH if that is because it has gone. */
int gb_exit_watch_add (GbExitWatch *self, GPid pid, guint64 tag);

/* FALSE if no exit is waiting. */
gboolean gb_exit_watch_take (GbExitWatch *self, guint64 *tag, guint64 *time);
