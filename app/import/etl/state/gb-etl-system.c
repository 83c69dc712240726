/* gb-etl-system.c: look-up by ids that Windows reuses. */
#include "import/etl/state/gb-etl-system.h"

static void
drop_maps (GbEtlProcess *self)
{
  GbRangeMap **maps[] = { &self->images, &self->regions, &self->commits, &self->stacks };

  for (gsize i = 0; i < G_N_ELEMENTS (maps); i++)
    g_clear_pointer (maps[i], gb_range_map_free);
  g_clear_pointer (&self->heaps, gb_etl_heaps_free);
  self->is_replaced = TRUE;
}

static void
process_free (gpointer data)
{
  drop_maps (data);
  g_free (data);
}

GbEtlSystem *
gb_etl_system_new (GbWriter *writer)
{
  GbEtlSystem *self = g_new0 (GbEtlSystem, 1);

  self->writer = writer;
  self->processes = g_hash_table_new (NULL, NULL);
  self->threads = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  self->all_processes = g_ptr_array_new_with_free_func (process_free);
  self->epoch = 1;
  return self;
}

void
gb_etl_system_free (GbEtlSystem *self)
{
  g_hash_table_unref (self->processes);
  g_hash_table_unref (self->threads);
  g_ptr_array_unref (self->all_processes);
  g_free (self);
}

GbEtlProcess *
gb_etl_system_add_process (GbEtlSystem *self, guint32 pid)
{
  GbEtlProcess *earlier = g_hash_table_lookup (self->processes, GUINT_TO_POINTER (pid));
  GbEtlProcess *process = g_new (GbEtlProcess, 1);

  if (earlier != NULL)
    drop_maps (earlier);
  *process = (GbEtlProcess){
    .id = gb_writer_add_process (self->writer, pid, NULL),
    .pid = pid,
    .epoch = ++self->epoch,
    .images = gb_range_map_new (),
    .regions = gb_range_map_new (),
    .commits = gb_range_map_new (),
    .heaps = gb_etl_heaps_new (),
    .stacks = gb_range_map_new (),
  };
  g_hash_table_insert (self->processes, GUINT_TO_POINTER (pid), process);
  g_ptr_array_add (self->all_processes, process);
  if (pid == 0)
    self->kernel = process;
  return process;
}

GbEtlProcess *
gb_etl_system_get_process (GbEtlSystem *self, guint32 pid)
{
  GbEtlProcess *process = g_hash_table_lookup (self->processes, GUINT_TO_POINTER (pid));

  return process || pid == GB_NO_ID ? process : gb_etl_system_add_process (self, pid);
}

GbEtlProcess *
gb_etl_system_get_live_process (GbEtlSystem *self, guint32 pid)
{
  GbEtlProcess *process = gb_etl_system_get_process (self, pid);

  return process && process->has_exited ? gb_etl_system_add_process (self, pid) : process;
}

GbEtlThread *
gb_etl_system_add_thread (GbEtlSystem *self, GbEtlProcess *process, guint32 tid)
{
  GbEtlThread *thread = g_hash_table_lookup (self->threads, GUINT_TO_POINTER (tid));

  if (thread == NULL)
    g_hash_table_insert (self->threads, GUINT_TO_POINTER (tid), thread = g_new (GbEtlThread, 1));
  *thread = (GbEtlThread){ gb_writer_add_thread (self->writer, process ? process->id : 0, tid), tid,
                           process };
  return thread;
}

GbEtlThread *
gb_etl_system_get_thread (GbEtlSystem *self, guint32 pid, guint32 tid)
{
  GbEtlThread *thread;

  if (tid == GB_NO_ID)
    return NULL;
  if (tid == 0 && pid == GB_NO_ID)
    pid = 0;
  thread = g_hash_table_lookup (self->threads, GUINT_TO_POINTER (tid));
  if (thread != NULL
      && (thread->process == NULL
              ? pid == GB_NO_ID
              : !thread->process->is_replaced && (pid == GB_NO_ID || pid == thread->process->pid)))
    return thread;
  return gb_etl_system_add_thread (self, gb_etl_system_get_process (self, pid), tid);
}

const GbSpan *
gb_etl_system_find_image (GbEtlSystem *self, GbEtlProcess *process, guint64 address)
{
  const GbSpan *image =
      process && process->images ? gb_range_map_find (process->images, address) : NULL;

  return image || !self->kernel ? image : gb_range_map_find (self->kernel->images, address);
}

guint64
gb_etl_system_get_epoch (GbEtlSystem *self, GbEtlProcess *process)
{
  guint64 kernel = self->kernel ? self->kernel->epoch : 1;

  if (process != NULL && process->epoch < kernel)
    gb_etl_system_touch (self, process);
  return process ? process->epoch : kernel;
}

void
gb_etl_system_touch (GbEtlSystem *self, GbEtlProcess *process)
{
  process->epoch = ++self->epoch;
}

void
gb_etl_paint (GbRangeMap *map, guint64 begin, guint64 end)
{
  if (begin >= end)
    return;
  gb_range_map_remove (map, begin, end, NULL, NULL);
  gb_range_map_insert (map, &(GbSpan){ begin, end });
}
