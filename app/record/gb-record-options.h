/* gb-record-options.h: what to record. */
#pragma once

#include "base/gb-progress.h"
#include "record/scan/gb-scan-subject.h"
#include "symbols/elf/gb-binaries.h"

#define GB_DEFAULT_SAMPLE_INTERVAL (512 << 10)

typedef struct
{
  const char *const *argv; /* the program is searched for in PATH */
  GPid pid;                /* instead, a running process to attach to */
  guint64 duration;        /* nanoseconds after which the recording stops, unless 0 */
  const char *directory;   /* its working directory, or NULL for ours */
  const char *const
      *allocators; /* the program's own, as in "take(_,size)/give(_,address)"; or NULL */
  gboolean heap;
  gboolean commit;
  gboolean custom;
  gboolean free_stacks;
  guint64 sample_interval;   /* log one heap block for so many bytes, on average; 0 for all */
  gboolean arguments;        /* store those of children too */
  gboolean paused;           /* wait for gb_recorder_set_paused() */
  gboolean wait_children;    /* go on until every child of the caller has ended */
  gboolean kernel;           /* kernel allocations of the program and its children */
  gboolean system;           /* those of the whole machine; implies kernel */
  gboolean resident;         /* a resident set as each process exits */
  guint64 resident_interval; /* and every so many nanoseconds, unless 0 */
  gboolean no_scan;          /* do not look for lost blocks as each process exits */
  gboolean holders;          /* also find who holds the rest: then, and at goldbar_snapshot() */
  guint64 holders_interval;  /* and every so many nanoseconds, unless 0 */
  GbScanSource scan_source;  /* without one there are no scans */
  GbProgress *scan_progress; /* has a stage while a long scan holds up an exit; or NULL */
  gint64 keep;               /* nanoseconds after which the trace forgets an ended block, or 0 */
  GbBinaries *binaries;      /* gets the programs and libraries as they are loaded */
} GbRecordOptions;
