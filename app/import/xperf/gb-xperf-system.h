/* gb-xperf-system.h: hands a dump's rows to the rules of Windows. */
#pragma once

#include "import/xperf/gb-xperf-row.h"

/* What only the rows around a row can tell of it. */
typedef struct
{
  guint32 stack;     /* or 0 */
  guint32 stack_tid; /* the thread that it came from, or GB_NO_ID */
  gboolean is_last_thread;
  gboolean has_unseen_future; /* the dump went on beyond the rows that told this */
} GbXperfContext;

/* The pid of the running process that owns @tid, or GB_NO_ID. */
guint32 gb_xperf_get_owner (GbWinSystem *system, guint32 tid);

void gb_xperf_apply (GbWinSystem *system, const GbXperfRow *row, const GbXperfContext *context);
