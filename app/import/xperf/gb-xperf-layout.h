/* gb-xperf-layout.h: the kinds of row in an xperf dump, and the header lines that describe them.
 *
 * Columns are found by name.  Built-in column lists serve until a header line replaces them.
 */
#pragma once

#include "import/windows/gb-win-stacks.h"

#define GB_XPERF_COLUMN_LIMIT 64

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
  GB_XPERF_STACK,
  GB_XPERF_WHOLE_FROM,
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

typedef enum
{
  GB_XPERF_COLUMN_SKIPPED,
  GB_XPERF_COLUMN_PROCESS,
  GB_XPERF_COLUMN_THREAD,
  GB_XPERF_COLUMN_PARENT,
  GB_XPERF_COLUMN_ADDRESS,
  GB_XPERF_COLUMN_END,
  GB_XPERF_COLUMN_METADATA,
  GB_XPERF_COLUMN_SIZE,
  GB_XPERF_COLUMN_HEAP,
  GB_XPERF_COLUMN_FLAGS,
  GB_XPERF_COLUMN_PATH,
  GB_XPERF_COLUMN_TYPE,
  GB_XPERF_COLUMN_COMMAND,
  GB_XPERF_COLUMN_MARK,
  GB_XPERF_COLUMN_FRAME,
} GbXperfColumn;

typedef struct
{
  GbXperfKind kind;
  guint needed; /* a bit for each column without which a row is damaged */
  guint8 columns[GB_XPERF_COLUMN_LIMIT];
  guint n_columns;      /* up to the last one that is read */
  guint after_command;  /* how many columns follow the command line */
  guint before_address; /* of a Stack row: the columns between No. and Address */
  char *complaint;      /* about its header line, or NULL */
} GbXperfLayout;

typedef struct GbXperfLayouts GbXperfLayouts;

GbXperfLayouts *gb_xperf_layouts_new (GbStrings *strings);
void gb_xperf_layouts_free (GbXperfLayouts *self);

/* Every spelling of a built-in name has the same layout.  NULL if there are too many other names.
 */
GbXperfLayout *gb_xperf_layouts_get (GbXperfLayouts *self, const char *name);

/* @columns is what follows "TimeStamp," in a header line. */
void gb_xperf_layout_declare (GbXperfLayout *self, const char *columns);

/* TRUE if @name is that of a row with a built-in column list. */
gboolean gb_xperf_is_known_row (const char *name);
