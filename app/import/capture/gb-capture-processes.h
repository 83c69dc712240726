/* gb-capture-processes.h: the processes and threads of a capture, and when each begins and ends. */
#pragma once

#include "import/capture/gb-capture-gaps.h"
#include "import/capture/gb-capture-maps.h"
#include "import/gb-side-reader.h"

typedef struct GbCaptureProcess
{
  guint32 id; /* the catalog's; 0 until it starts */
  guint32 executable;
  GbCaptureMaps *maps;   /* NULL unless it is running */
  gboolean is_exiting;   /* by its own word */
  gboolean has_scan_gap; /* it has been told why its last scan failed */

  /* Private. */
  guint32 number; /* the recorder's; 0 if only side records know the process */
  guint32 pid;
  guint32 inner_pid;   /* as it sees itself */
  gboolean is_execing; /* it has called exec, which has not failed */
  guint n_begun;
  guint n_streams;  /* that have records left */
  gboolean leaving; /* it ends when they have none */
  GList running;
  const struct GbCaptureProcess *forked_from;
  struct GbCaptureProcess *successor; /* what it became by exec */
  GHashTable *allocator_names;        /* by number; NULL if it named none */
} GbCaptureProcess;

GbCaptureProcesses *gb_capture_processes_new (GbCaptureTimeline *timeline, GbCaptureGaps *gaps);
void gb_capture_processes_free (GbCaptureProcesses *self);

/* By the recorder's number, and by the catalog's.  NULL if there is none. */
GbCaptureProcess *gb_capture_processes_find (GbCaptureProcesses *self, guint32 number);
GbCaptureProcess *gb_capture_processes_find_by_id (GbCaptureProcesses *self, guint32 id);

/* The GbCaptureProcesses that have started and not ended, eldest first.  Borrowed. */
const GList *gb_capture_processes_list_running (GbCaptureProcesses *self);

/* Announce every known stream before records are read.  A process starts with its first stream,
 * unless it was forked before, and cannot end before its last. */
void gb_capture_processes_expect_stream (GbCaptureProcesses *self, guint32 number, guint32 pid);
GbCaptureProcess *gb_capture_processes_begin_stream (GbCaptureProcesses *self, guint32 number);
void gb_capture_processes_end_stream (GbCaptureProcesses *self, GbCaptureProcess *process);

/* GB_OP_PROCESS, with its `size` as @inner_pid.  FALSE if the record makes no sense. */
gboolean gb_capture_processes_describe (GbCaptureProcesses *self, GbCaptureProcess *process,
                                        guint32 thread, guint32 inner_pid, GbCursor *payload);

/* Process @number, if it ever logs, starts now as a copy of @parent. */
void gb_capture_processes_fork (GbCaptureProcesses *self, const GbCaptureProcess *parent,
                                guint32 number);

/* GB_OP_EXITING.  @is_last_call unless the thread may make more. */
void gb_capture_processes_hear_exit (GbCaptureProcesses *self, GbCaptureProcess *process,
                                     gboolean is_last_call);

/* After the last record: ends those that were exiting. */
void gb_capture_processes_finish (GbCaptureProcesses *self);

/* @process has ended. */
void gb_capture_processes_leave (GbCaptureProcesses *self, GbCaptureProcess *process);

/* Process @number has ended by now, and so has whatever it became by exec. */
void gb_capture_processes_reap (GbCaptureProcesses *self, guint32 number);

/* Its tid no longer leads to @thread. */
void gb_capture_processes_end_thread (GbCaptureProcesses *self, guint32 thread);

/* As gb_capture_processes_thread(), but for a thread that has just begun: its id may be reused. */
guint32 gb_capture_processes_new_thread (GbCaptureProcesses *self, guint32 process, guint32 tid);

/* The catalog's allocator.  A forked child has the names that its ancestors gave. */
guint32 gb_capture_processes_allocator (GbCaptureProcesses *self, const GbCaptureProcess *process,
                                        guint32 number);
void gb_capture_processes_name_allocator (GbCaptureProcesses *self, GbCaptureProcess *process,
                                          guint32 number, guint32 name);

/* GB_OP_EXEC.  A child of vfork() logs in its parent's name, but with its own @pid. */
void gb_capture_process_hear_exec (GbCaptureProcess *process, guint32 pid, gboolean has_failed);

/* Notes in @writer that the lost blocks of the processes that still run are not known. */
void gb_capture_processes_explain (GbCaptureProcesses *self, GbWriter *writer);

void gb_capture_processes_pass_state (GbCaptureProcesses *self, GbState *state);
