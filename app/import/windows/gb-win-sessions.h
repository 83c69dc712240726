/* gb-win-sessions.h: decides which files belong to one recording.
 *
 * They do if they ran at the same time on the same machine.  A merged file often lies beside its
 * parts, so a file whose events another one has too is left out.
 */
#pragma once

#include "store/gb-writer.h"

/* The first member of whatever an importer keeps of a file. */
typedef struct
{
  const char *name; /* NULL outside an archive or folder */
  gint64 start;     /* in ticks of one clock for all */
  gint64 end;
  gint64 boot; /* a FILETIME, or 0 */
  guint64 n_records;
  gboolean has_activity; /* FALSE if it only names things */
  gboolean is_undated;
} GbWinSession;

typedef gboolean (*GbWinPartTest) (GbWinSession *part, GbWinSession *whole, gpointer user_data);

/* These take GbWinSessions out of @sessions, each with a warning, but never the last.  The first
 * keeps the first session and those that it leads to.  @rate is in ticks a second. */
void gb_win_sessions_drop_strangers (GPtrArray *sessions, guint64 rate, GbWriter *writer);
void gb_win_sessions_drop_parts (GPtrArray *sessions, GbWinPartTest is_part_of, gpointer user_data,
                                 GbWriter *writer);

/* Names them in the property `archive_member`. */
void gb_win_sessions_list (GPtrArray *sessions, GbWriter *writer);
