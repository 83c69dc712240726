/* gb-effort.h: how far the queries that are running have come, all taken together.
 *
 * A query is many passes on several threads, and none knows how many follow.  So each share of a
 * pass announces itself here, and whoever shows progress polls.  Safe from any thread.
 */
#pragma once

#include <glib.h>

typedef struct
{
  guint64 total;
  guint64 done;
} GbEffort;

/* One thread's share, in any unit.  Keep it in a g_auto variable. */
GbEffort gb_effort_begin (guint64 total);
void gb_effort_reach (GbEffort *self, guint64 done);
void gb_effort_end (GbEffort *self);

/* From 0 to 1, or negative unless work has gone on for @delay microseconds.  The pause
 * between two passes is no break. */
double gb_effort_get_fraction (gint64 delay);

/* Has the thread that ends the last share call @func, or nothing, before it goes on. */
void gb_effort_set_rest_func (void (*func) (void));

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GbEffort, gb_effort_end)
