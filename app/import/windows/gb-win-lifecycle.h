/* gb-win-lifecycle.h: processes, threads, images and mapped files as they come and go.
 *
 * For each event, find its subject, make its key, and then apply it.  Applying writes the event
 * too.
 */
#pragma once

#include "import/windows/gb-win-system.h"

/* Strings are ids of the writer's, or 0. */
typedef struct
{
  guint32 pid;
  guint32 parent; /* its pid */
  guint32 name;
  guint32 command;
} GbWinProcessInfo;

typedef struct
{
  guint64 stack_begin; /* the committed part of its user stack, which may be empty */
  guint64 stack_end;
  guint32 pid;
  guint32 tid;
  guint32 name;
} GbWinThreadInfo;

/* The process that a process event is about, now with what @info says of it. */
GbWinProcess *gb_win_process_meet (GbWinSystem *system, GbWinPhase phase,
                                   const GbWinProcessInfo *info);
void gb_win_process_describe (GbWinSystem *system, GbWinProcess *process,
                              const GbWinProcessInfo *info);
void gb_win_process_apply (GbWinSystem *system, const GbWinCall *call, GbWinPhase phase);

/* The thread that a thread event is about.  @info must have a pid and a tid. */
GbWinThread *gb_win_thread_meet (GbWinSystem *system, GbWinPhase phase,
                                 const GbWinThreadInfo *info);

/* Takes note of a thread that exists, without an event. */
void gb_win_thread_describe (GbWinSystem *system, const GbWinCall *call, GbWinPhase phase,
                             const GbWinThreadInfo *info);

/* @is_last is what gb_win_exits_undo_thread() said of the event. */
void gb_win_thread_apply (GbWinSystem *system, const GbWinCall *call, GbWinPhase phase,
                          const GbWinThreadInfo *info, gboolean is_last);

/* A view is a block of GB_LAYER_IMAGES or GB_LAYER_MAPPINGS.  This one writes no event. */
void gb_win_view_change (GbWinSystem *system, const GbWinCall *call, GbLayer layer,
                         GbWinPhase phase, guint64 address, guint64 size);
