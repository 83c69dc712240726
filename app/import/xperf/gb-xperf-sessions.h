/* gb-xperf-sessions.h: the dumps of an archive or folder that make up one recording. */
#pragma once

#include "import/xperf/gb-xperf-dump.h"

typedef struct
{
  GbInput
      *copy; /* at its start; NULL for a dump that is alone, and is read from the input itself */
  guint64 offset; /* microseconds from the start of the recording to that of the dump */
} GbXperfSession;

/* GbXperfSessions, at least one, or NULL with @error set.  Warns of the files that it leaves out.
 */
GArray *gb_xperf_find_sessions (GbInput *input, GbWriter *writer, GError **error);
