/* gb-xperf-row.h: the event rows of an xperf dump, and the header lines that describe them.
 *
 * Columns are found by name.  Built-in column lists serve until a header line replaces them.
 */
#pragma once

#include "import/windows/gb-win-stacks.h"

typedef enum
{
  GB_XPERF_OTHER,
  GB_XPERF_PROCESS,
  GB_XPERF_THREAD,
  GB_XPERF_IMAGE,
  GB_XPERF_MAPPING,
  GB_XPERF_VIRTUAL,
  GB_XPERF_HEAP,
  GB_XPERF_HEAP_REALLOC,
  GB_XPERF_HEAP_DESTROY,
  GB_XPERF_CONTIGUOUS,
  GB_XPERF_MARK,
} GbXperfSubject;

/* What the rows of one name have in common. */
typedef struct
{
  guint32 name;
  GbXperfSubject subject;
  GbWinPhase phase;
  gboolean declared; /* by a header line, or built in */
  GbWinHabit habit;
} GbXperfKind;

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

typedef struct GbXperfParser GbXperfParser;

GbXperfParser *gb_xperf_parser_new (GbWriter *writer);
void gb_xperf_parser_free (GbXperfParser *self);

/* TRUE if @name is that of a row with a built-in column list. */
gboolean gb_xperf_is_known_row (const char *name);

/* @columns is what follows "TimeStamp," in a header line. */
void gb_xperf_parser_declare (GbXperfParser *self, const char *name, const char *columns);

/* Reads the @fields that follow a row's time.  FALSE if the row cannot be used. */
gboolean gb_xperf_parser_read (GbXperfParser *self, const char *name, const char *fields,
                               GbXperfRow *row);

/* Reads a pid or a tid, where -1 means none. */
gboolean gb_xperf_scan_id (const char **text, guint32 *id);
