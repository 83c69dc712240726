/* gb-win-system.h: the processes and threads of a Windows machine, at the moment being read.
 *
 * This folder holds what Windows' events mean, whether they come from an .etl file or from xperf's
 * text.  An id names whichever process or thread had it last.  Each is made when it is first
 * mentioned, and stays at its address until the system is freed.
 */
#pragma once

#include "base/containers/gb-intern.h"
#include "base/containers/gb-range-map.h"
#include "store/gb-writer.h"

#define GB_WIN_PAGE 4096u

/* A rundown lists what exists as recording starts or ends. */
typedef enum
{
  GB_WIN_START,
  GB_WIN_END,
  GB_WIN_RUNDOWN_START,
  GB_WIN_RUNDOWN_END,
} GbWinPhase;

typedef struct
{
  guint32 id; /* the writer's */
  guint32 pid;
  gboolean is_described; /* FALSE while it may be one whose start is still to come */
  gboolean has_started;  /* within the trace */
  gboolean is_past_last_thread;
  gboolean has_exited;
  gboolean is_replaced; /* its pid is another's now, and what follows is gone */
  guint n_running;      /* threads */
  GbRangeMap *regions;  /* VirtualAlloc's reservations */
  gpointer detail;      /* the importer's own */
} GbWinProcess;

typedef struct
{
  guint32 id; /* the writer's */
  guint32 tid;
  GbWinProcess *process; /* NULL if unknown */
  gboolean is_described;
  gboolean is_running;
  gboolean has_ended;
  guint64 stack_begin; /* what it holds in the thread-stacks table */
  guint64 stack_end;
  guint64 last_freed; /* the heap block that it freed last, while that may be part of a realloc */
  guint64 next_allocated; /* the one that it allocated after that */
} GbWinThread;

typedef struct
{
  GbWriter *writer;
  GHashTable *processes; /* by pid */
  GHashTable *threads;   /* by tid */
  GPtrArray *all_processes;
  GbWinProcess *kernel; /* pid 0, once mentioned */
  GDestroyNotify free_detail;
  GArray *views; /* every image and mapping that has been counted */
  GbIntern *view_index;
  gint64 whole_from;
  gboolean is_whole; /* no event of this moment or a later one has been overwritten */
} GbWinSystem;

/* An event, and whom it concerns.  The process owns the memory and the thread made the call. Either
 * may be NULL. */
typedef struct
{
  GbWinProcess *process;
  GbWinThread *thread;
  guint32 key;
} GbWinCall;

/* @free_detail may be NULL. */
GbWinSystem *gb_win_system_new (GbWriter *writer, GDestroyNotify free_detail);
void gb_win_system_free (GbWinSystem *self);

/* For a trace that wrapped: nothing allocated before @time is counted, since its free may be lost.
 * Tells the user, unless @time is 0. */
void gb_win_system_set_whole_from (GbWinSystem *self, gint64 time);

static inline void
gb_win_system_set_time (GbWinSystem *self, gint64 time)
{
  self->is_whole = time >= self->whole_from;
  gb_writer_set_time (self->writer, time);
}

GbWinProcess *gb_win_system_find_process (GbWinSystem *self, guint32 pid);

/* Makes @pid a new process's.  The one that had it exits, if it has not yet. */
GbWinProcess *gb_win_system_add_process (GbWinSystem *self, guint32 pid);

/* These make no process of GB_NO_ID.  The first may give one that has exited, since events trail an
 * exit; the second takes such a pid for a new process. */
GbWinProcess *gb_win_system_get_process (GbWinSystem *self, guint32 pid);
GbWinProcess *gb_win_system_get_live_process (GbWinSystem *self, guint32 pid);

GbWinThread *gb_win_system_find_thread (GbWinSystem *self, guint32 tid);
GbWinThread *gb_win_system_add_thread (GbWinSystem *self, GbWinProcess *process, guint32 tid);

/* NULL if @tid is GB_NO_ID.  @pid may be GB_NO_ID. */
GbWinThread *gb_win_system_get_thread (GbWinSystem *self, guint32 pid, guint32 tid);

void gb_win_thread_set_running (GbWinThread *self, gboolean is_running);

/* TRUE between the end of its last thread and its own, when Windows takes its memory back.  What is
 * released then was leaked, so it is left to end by the exit.  @self may be NULL. */
static inline gboolean
gb_win_process_is_exiting (const GbWinProcess *self)
{
  return self != NULL && self->is_past_last_thread && self->n_running == 0 && !self->has_exited;
}

/* Makes [@begin, @end) one range of @map. */
void gb_win_paint (GbRangeMap *map, guint64 begin, guint64 end);

/* TRUE if @process has not had a view of @layer at @address before. */
gboolean gb_win_system_note_view (GbWinSystem *self, const GbWinProcess *process, GbLayer layer,
                                  guint64 address);
