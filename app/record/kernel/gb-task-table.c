/* gb-task-table.c: follows forks, execs and mappings of code. */
#include "record/kernel/gb-task-table.h"

#include "record/snapshot/gb-proc.h"
#include "record/snapshot/gb-smaps.h"

#include <string.h>

struct GbTaskTable
{
  char *proc;
  GbBinaries *binaries; /* borrowed; may be NULL */
  GHashTable *tasks;    /* by pid */
  GHashTable *files;    /* by inode and path */
};

static void
task_free (gpointer data)
{
  GbTask *task = data;

  g_free (task->name);
  gb_range_map_free (task->code);
  g_free (task);
}

GbTaskTable *
gb_task_table_new (const char *proc, GbBinaries *binaries)
{
  GbTaskTable *self = g_new0 (GbTaskTable, 1);

  self->proc = g_strdup (proc);
  self->binaries = binaries;
  self->tasks = g_hash_table_new_full (NULL, NULL, NULL, task_free);
  self->files =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) gb_code_file_free);
  return self;
}

void
gb_task_table_free (GbTaskTable *self)
{
  g_hash_table_unref (self->tasks);
  g_hash_table_unref (self->files);
  g_free (self->proc);
  g_free (self);
}

static GbTask *
add_task (GbTaskTable *self, guint32 pid, const char *name)
{
  GbTask *task = g_new0 (GbTask, 1);

  task->name = g_strdup (name);
  task->code = gb_range_map_new ();
  task->n_threads = 1;
  g_hash_table_insert (self->tasks, GUINT_TO_POINTER (pid), task);
  return task;
}

static void
add_code (GbTaskTable *self, GbTask *task, const GbMapping *mapping)
{
  GbSpan span = { mapping->begin, mapping->end };

  if (mapping->name[0] != '\0' && !g_str_has_prefix (mapping->name, "//anon"))
    {
      g_autofree char *key =
          g_strdup_printf ("%" G_GUINT64_FORMAT " %s", mapping->inode, mapping->name);
      GbCodeFile *file = g_hash_table_lookup (self->files, key);

      if (file == NULL)
        {
          file = gb_code_file_new (mapping->name, self->binaries);
          g_hash_table_insert (self->files, g_steal_pointer (&key), file);
        }
      span.value[GB_CODE_FILE] = (guintptr) file;
      span.value[GB_CODE_BIAS] = gb_code_file_get_bias (file, mapping->begin, mapping->offset);
    }
  gb_range_map_remove (task->code, span.begin, span.end, NULL, NULL);
  gb_range_map_insert (task->code, &span);
}

static GbTask *
discover (GbTaskTable *self, guint32 pid)
{
  g_autofree char *name = pid != 0 ? gb_proc_dup_name (self->proc, pid) : g_strdup ("swapper");
  g_autofree char *maps = gb_proc_read ("%s/%u/maps", self->proc, pid);
  GbTask *task = add_task (self, pid, name);
  char *rest = maps, *line;
  GbMapping mapping;

  task->is_old = TRUE;
  while ((line = strsep (&rest, "\n")) != NULL)
    if (gb_mapping_parse (&mapping, line) && mapping.permissions[2] == 'x')
      add_code (self, task, &mapping);
  return task;
}

GbTask *
gb_task_table_find (GbTaskTable *self, guint32 pid)
{
  GbTask *task = g_hash_table_lookup (self->tasks, GUINT_TO_POINTER (pid));

  return task != NULL ? task : discover (self, pid);
}

void
gb_task_table_fork (GbTaskTable *self, guint32 pid, guint32 parent)
{
  GbTask *from = gb_task_table_find (self, parent), *task;

  if (pid == parent)
    {
      from->n_threads++;
      return;
    }
  task = add_task (self, pid, from->name);
  for (const GbSpan *span = gb_range_map_next (from->code, 0); span != NULL;
       span = gb_range_map_next (from->code, span->end))
    gb_range_map_insert (task->code, span);
}

void
gb_task_table_exec (GbTaskTable *self, guint32 pid, const char *name)
{
  add_task (self, pid, name);
}

/* The name stays, for what the kernel frees after it has reported the exit. */
void
gb_task_table_exit_thread (GbTaskTable *self, guint32 pid)
{
  GbTask *task = g_hash_table_lookup (self->tasks, GUINT_TO_POINTER (pid));

  if (task != NULL && !task->is_old && --task->n_threads == 0)
    gb_range_map_remove (task->code, 0, G_MAXUINT64, NULL, NULL);
}

void
gb_task_table_map_code (GbTaskTable *self, guint32 pid, guint64 begin, guint64 end, guint64 offset,
                        guint64 inode, const char *path)
{
  GbMapping mapping = {
    .begin = begin, .end = end, .offset = offset, .inode = inode, .name = path
  };

  if (begin < end)
    add_code (self, gb_task_table_find (self, pid), &mapping);
}
