/* gb-etl-system.h: the processes and threads of the traced machine, at the moment being read.
 *
 * An id names whichever process or thread had it last.  Each is made when it is first mentioned,
 * and stays at its address until the system is freed.
 */
#pragma once

#include "base/containers/gb-range-map.h"
#include "import/etl/state/gb-etl-heaps.h"

/* The values of a range of GbEtlProcess.images. */
enum
{
  GB_ETL_IMAGE_MODULE,
  GB_ETL_IMAGE_BASE,
  GB_ETL_IMAGE_TIME,
};

typedef struct
{
  guint32 id; /* the writer's */
  guint32 pid;
  gboolean is_described; /* FALSE while it may be one whose start record is still to come */
  gboolean has_exited;
  gboolean is_replaced; /* its pid is another's now, and its maps are gone */
  guint64 epoch;
  GbRangeMap *images;
  GbRangeMap *regions; /* VirtualAlloc's reservations */

  /* Kept only in a trace with resident pages, to tell what a page is for. */
  GbRangeMap *commits;
  GbEtlHeaps *heaps;
  GbRangeMap *stacks;
} GbEtlProcess;

typedef struct
{
  guint32 id; /* the writer's */
  guint32 tid;
  GbEtlProcess *process; /* NULL if unknown */
  gboolean is_described;
  guint64 stack_begin; /* what it holds in the thread-stacks table */
  guint64 stack_end;
} GbEtlThread;

typedef struct
{
  GbWriter *writer;
  GHashTable *processes; /* by pid */
  GHashTable *threads;   /* by tid */
  GPtrArray *all_processes;
  GbEtlProcess *kernel; /* pid 0, once mentioned */
  guint64 epoch;
} GbEtlSystem;

GbEtlSystem *gb_etl_system_new (GbWriter *writer);
void gb_etl_system_free (GbEtlSystem *self);

/* These give NULL for GB_NO_ID.  The first may give a process that has exited, since records trail
 * an exit; the second takes such a pid for a new process. */
GbEtlProcess *gb_etl_system_get_process (GbEtlSystem *self, guint32 pid);
GbEtlProcess *gb_etl_system_get_live_process (GbEtlSystem *self, guint32 pid);
GbEtlProcess *gb_etl_system_add_process (GbEtlSystem *self, guint32 pid);

/* NULL if @tid is GB_NO_ID.  @pid may be GB_NO_ID. */
GbEtlThread *gb_etl_system_get_thread (GbEtlSystem *self, guint32 pid, guint32 tid);
GbEtlThread *gb_etl_system_add_thread (GbEtlSystem *self, GbEtlProcess *process, guint32 tid);

/* In @process, which may be NULL, or else in the kernel. */
const GbSpan *gb_etl_system_find_image (GbEtlSystem *self, GbEtlProcess *process, guint64 address);

/* A number, never 0, that stands for the images that @process sees.  Call gb_etl_system_touch()
 * after changing them. */
guint64 gb_etl_system_get_epoch (GbEtlSystem *self, GbEtlProcess *process);
void gb_etl_system_touch (GbEtlSystem *self, GbEtlProcess *process);

/* Makes [@begin, @end) one range of one of a process's maps. */
void gb_etl_paint (GbRangeMap *map, guint64 begin, guint64 end);
