/* gb-task-table.h: the name and the code of each traced process, as perf's records tell them. */
#pragma once

#include "record/kernel/gb-user-stack.h"
#include "symbols/elf/gb-binaries.h"

typedef struct
{
  char *name;       /* may be NULL */
  GbRangeMap *code; /* for gb_user_stack_unwind() */
  int n_threads;    /* meaningless for a process that is older than the recording */
  gboolean is_old;
} GbTask;

typedef struct GbTaskTable GbTaskTable;

GbTaskTable *gb_task_table_new (const char *proc, GbBinaries *binaries);
void gb_task_table_free (GbTaskTable *self);

/* A process that no record has told of is looked up in the folder proc. */
GbTask *gb_task_table_find (GbTaskTable *self, guint32 pid);

/* A new thread of @pid, or, if @parent differs, a new process. */
void gb_task_table_fork (GbTaskTable *self, guint32 pid, guint32 parent);
void gb_task_table_exec (GbTaskTable *self, guint32 pid, const char *name);
void gb_task_table_exit_thread (GbTaskTable *self, guint32 pid);
void gb_task_table_map_code (GbTaskTable *self, guint32 pid, guint64 begin, guint64 end,
                             guint64 offset, guint64 inode, const char *path);
