/* gb-win-system.c: look-up by ids that Windows reuses. */
#include "import/windows/gb-win-system.h"

#include "base/containers/gb-containers.h"
#include "base/gb-units.h"

typedef struct
{
  guint64 address;
  guint32 process;
  guint32 layer;
} View;

GbWinSystem *
gb_win_system_new (GbWriter *writer, GDestroyNotify free_detail)
{
  GbWinSystem *self = g_new0 (GbWinSystem, 1);

  self->writer = writer;
  self->processes = g_hash_table_new (NULL, NULL);
  self->threads = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  self->all_processes = g_ptr_array_new_with_free_func (g_free);
  self->free_detail = free_detail;
  self->views = gb_array_new_numbered (sizeof (View));
  self->view_index = gb_intern_new (self->views, sizeof (View));
  self->is_whole = TRUE;
  gb_writer_track_budget (writer);
  return self;
}

static void
retire (GbWinSystem *self, GbWinProcess *process)
{
  g_clear_pointer (&process->regions, gb_range_map_free);
  if (process->detail != NULL)
    self->free_detail (g_steal_pointer (&process->detail));
  process->is_replaced = TRUE;
}

void
gb_win_system_free (GbWinSystem *self)
{
  for (guint i = 0; i < self->all_processes->len; i++)
    retire (self, self->all_processes->pdata[i]);
  g_hash_table_unref (self->processes);
  g_hash_table_unref (self->threads);
  g_ptr_array_unref (self->all_processes);
  gb_intern_free (self->view_index);
  g_array_unref (self->views);
  g_free (self);
}

void
gb_win_system_set_whole_from (GbWinSystem *self, gint64 time)
{
  char seconds[G_ASCII_DTOSTR_BUF_SIZE];

  if (time <= self->whole_from)
    return;
  self->whole_from = time;
  self->is_whole = FALSE;
  gb_writer_note_gap (self->writer, &(GbGap){ .whole_from = time },
                      _ ("The trace wrapped, so its oldest events were overwritten. Allocations "
                         "are counted from %s s on, where every processor's events are whole"),
                      g_ascii_formatd (seconds, sizeof seconds, "%.6f", (double) time / GB_SECOND));
}

GbWinProcess *
gb_win_system_find_process (GbWinSystem *self, guint32 pid)
{
  return g_hash_table_lookup (self->processes, GUINT_TO_POINTER (pid));
}

GbWinProcess *
gb_win_system_add_process (GbWinSystem *self, guint32 pid)
{
  GbWinProcess *earlier = gb_win_system_find_process (self, pid);
  GbWinProcess *process = g_new (GbWinProcess, 1);

  if (earlier != NULL)
    {
      if (!earlier->has_exited)
        gb_writer_exit (self->writer, gb_writer_key (self->writer, earlier->id, 0, 0, 0));
      earlier->has_exited = TRUE;
      retire (self, earlier);
    }
  *process = (GbWinProcess){
    .id = gb_writer_add_process (self->writer, pid, NULL),
    .pid = pid,
    .regions = gb_range_map_new (),
  };
  g_hash_table_insert (self->processes, GUINT_TO_POINTER (pid), process);
  g_ptr_array_add (self->all_processes, process);
  if (pid == 0)
    self->kernel = process;
  return process;
}

GbWinProcess *
gb_win_system_get_process (GbWinSystem *self, guint32 pid)
{
  GbWinProcess *process = gb_win_system_find_process (self, pid);

  return process || pid == GB_NO_ID ? process : gb_win_system_add_process (self, pid);
}

GbWinProcess *
gb_win_system_get_live_process (GbWinSystem *self, guint32 pid)
{
  GbWinProcess *process = gb_win_system_get_process (self, pid);

  return process && process->has_exited ? gb_win_system_add_process (self, pid) : process;
}

GbWinThread *
gb_win_system_find_thread (GbWinSystem *self, guint32 tid)
{
  return g_hash_table_lookup (self->threads, GUINT_TO_POINTER (tid));
}

GbWinThread *
gb_win_system_add_thread (GbWinSystem *self, GbWinProcess *process, guint32 tid)
{
  GbWinThread *thread = gb_win_system_find_thread (self, tid);

  if (thread == NULL)
    g_hash_table_insert (self->threads, GUINT_TO_POINTER (tid), thread = g_new (GbWinThread, 1));
  else
    gb_win_thread_set_running (thread, FALSE);
  *thread = (GbWinThread){ gb_writer_add_thread (self->writer, process ? process->id : 0, tid), tid,
                           process };
  return thread;
}

GbWinThread *
gb_win_system_get_thread (GbWinSystem *self, guint32 pid, guint32 tid)
{
  GbWinThread *thread;

  if (tid == GB_NO_ID)
    return NULL;
  if (tid == 0 && pid == GB_NO_ID)
    pid = 0;
  thread = gb_win_system_find_thread (self, tid);
  if (thread != NULL
      && (thread->process == NULL
              ? pid == GB_NO_ID
              : !thread->process->is_replaced && (pid == GB_NO_ID || pid == thread->process->pid)))
    return thread;
  return gb_win_system_add_thread (self, gb_win_system_get_process (self, pid), tid);
}

void
gb_win_thread_set_running (GbWinThread *self, gboolean is_running)
{
  if (self->process != NULL)
    self->process->n_running += is_running - self->is_running;
  self->is_running = is_running;
}

void
gb_win_paint (GbRangeMap *map, guint64 begin, guint64 end)
{
  if (begin >= end)
    return;
  gb_range_map_remove (map, begin, end, NULL, NULL);
  gb_range_map_insert (map, &(GbSpan){ begin, end });
}

gboolean
gb_win_system_note_view (GbWinSystem *self, const GbWinProcess *process, GbLayer layer,
                         guint64 address)
{
  guint n_before = self->views->len;

  return gb_intern_add (self->view_index, &(View){ address, process->id, layer }) == n_before;
}
