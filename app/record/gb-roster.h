/* gb-roster.h: the recorded processes that are running, as the launcher sees them come and go. */
#pragma once

#include "record/gb-drain.h"

typedef struct GbRoster GbRoster;

GbRoster *gb_roster_new (GbSharedFile *shared, GbDrain *drain);
void gb_roster_free (GbRoster *self);

/* From now on, tells @func of each process that joins, and with a NULL @member, that ends. */
typedef void (*GbRosterFunc) (guint32 number, GPid pid, const GbMember *member, gpointer user_data);
void gb_roster_listen (GbRoster *self, GbRosterFunc func, gpointer user_data);

/* Notes those that have come, and logs the end of those that have gone.  TRUE if the table of
 * members is nearly full. */
gboolean gb_roster_update (GbRoster *self);

/* Looks at each process and, if @sample, logs its resident size.  Fills @pids with their GPids, and
 * returns their resident bytes. */
guint64 gb_roster_watch (GbRoster *self, gboolean sample, GArray *pids);

/* The numbers of those that are running, as guint32; 0 stands for one that has not joined yet. */
GArray *gb_roster_list_running (GbRoster *self);

/* Calls @func for each that is running and has joined. */
typedef void (*GbMemberFunc) (guint32 number, GPid pid, gpointer user_data);
void gb_roster_foreach (GbRoster *self, GbMemberFunc func, gpointer user_data);

gboolean gb_roster_has_pid (GbRoster *self, GPid pid);

/* Answers a GB_PETITION_PID, by a search among the descendants of @program and of the members. */
void gb_roster_answer_pid (GbRoster *self, GPid program, GbPetition *petition);
