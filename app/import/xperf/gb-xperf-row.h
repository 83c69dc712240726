/* gb-xperf-row.h: the event rows of an xperf dump. */
#pragma once

#include "import/xperf/gb-xperf-layout.h"

/* Strings are ids in the writer's catalog.  Absent values are 0, and absent ids GB_NO_ID. */
typedef struct
{
  GbXperfKind *kind;
  guint64 time; /* microseconds */
  guint64 address;
  guint64 metadata; /* a realloc's old address, or a hard fault's offset in its file */
  guint64 size;
  guint64 heap;
  guint32 pid;
  guint32 tid;
  guint32 parent_pid;
  guint32 process_name;
  guint32 flags;
  guint32 path;
  guint32 text;     /* a command line, a thread's name, a fault's type or a mark */
  gboolean is_null; /* it gives an address, and that is 0 */
} GbXperfRow;

typedef struct
{
  GbStrings *strings;
  guint32 last_name; /* of a process: most rows repeat it */
} GbXperfParser;

/* Reads the @fields that follow a row's time.  FALSE if the row cannot be used. */
gboolean gb_xperf_parser_read (GbXperfParser *self, GbXperfLayout *layout, const char *fields,
                               GbXperfRow *row);

/* Reads a pid or a tid, where -1 means none. */
gboolean gb_xperf_scan_id (const char **text, guint32 *id);
