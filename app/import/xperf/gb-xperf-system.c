/* gb-xperf-system.c: what each row of a dump means.
 *
 * A pid stays with its process after the exit, for the rows that trail it, until something shows
 * that it has been reused.
 */
#include "import/xperf/gb-xperf-system.h"

#include "base/containers/gb-containers.h"
#include "base/containers/gb-range-map.h"

#define PAGE_MASK G_GUINT64_CONSTANT (4095)

typedef struct
{
  guint32 id;
  gboolean introduced; /* by a process row, rather than by a mention */
  gboolean started;    /* within the trace */
  gboolean exited;
  GHashTable *bases;   /* of the images that it has had, or NULL */
  GbRangeMap *regions; /* its reservations, or NULL */
} Process;

typedef struct
{
  guint32 id;
  Process *process; /* NULL if no row has named it */
  gboolean introduced;
  guint64 stack_address;
  guint64 stack_size;
} Thread;

struct GbXperfSystem
{
  GbWriter *writer;
  GbCatalog *catalog;
  GPtrArray *all_processes;
  GHashTable *processes; /* by pid */
  GHashTable *threads;   /* by tid */
};

static void
free_process (gpointer data)
{
  Process *process = data;

  g_clear_pointer (&process->regions, gb_range_map_free);
  g_clear_pointer (&process->bases, g_hash_table_unref);
  g_free (process);
}

GbXperfSystem *
gb_xperf_system_new (GbWriter *writer)
{
  GbXperfSystem *self = g_new0 (GbXperfSystem, 1);

  self->writer = writer;
  self->catalog = gb_writer_get_catalog (writer);
  self->all_processes = g_ptr_array_new_with_free_func (free_process);
  self->processes = g_hash_table_new (NULL, NULL);
  self->threads = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  gb_writer_track_budget (writer);
  return self;
}

void
gb_xperf_system_free (GbXperfSystem *self)
{
  g_hash_table_unref (self->threads);
  g_hash_table_unref (self->processes);
  g_ptr_array_unref (self->all_processes);
  g_free (self);
}

guint32
gb_xperf_system_get_owner (GbXperfSystem *self, guint32 tid)
{
  const Thread *thread = g_hash_table_lookup (self->threads, GUINT_TO_POINTER (tid));

  if (thread == NULL || thread->process == NULL || thread->process->exited)
    return GB_NO_ID;
  return gb_catalog_process (self->catalog, thread->process->id)->pid;
}

static gboolean
is_row (const GbXperfRow *row, GbXperfSubject subject, GbXperfPhase phase)
{
  return row->kind->subject == subject && row->kind->phase == phase;
}

static gboolean
is_pid_reused (GbXperfSystem *self, const Process *process, const GbXperfRow *row)
{
  guint32 name = gb_catalog_process (self->catalog, process->id)->name;

  if (is_row (row, GB_XPERF_PROCESS, GB_XPERF_START) && (process->introduced || process->exited))
    return TRUE;
  if (is_row (row, GB_XPERF_PROCESS, GB_XPERF_RUNDOWN_START) && process->exited)
    return TRUE;
  if (process->introduced && !process->exited)
    return FALSE;
  return name != row->process_name && name != 0 && row->process_name != 0
         && g_ascii_strcasecmp (gb_catalog_string (self->catalog, name),
                                gb_catalog_string (self->catalog, row->process_name))
                != 0;
}

static Process *
get_process (GbXperfSystem *self, const GbXperfRow *row)
{
  Process *process = g_hash_table_lookup (self->processes, GUINT_TO_POINTER (row->pid));
  GbProcess *record;

  if (row->pid == GB_NO_ID && row->process_name == 0)
    return NULL;
  if (process == NULL || is_pid_reused (self, process, row))
    {
      if (process != NULL && !process->exited)
        {
          process->exited = TRUE;
          gb_writer_exit (self->writer, gb_writer_key (self->writer, process->id, 0, 0, 0));
        }
      process = g_new0 (Process, 1);
      process->id = gb_writer_add_process (self->writer, row->pid, NULL);
      g_ptr_array_add (self->all_processes, process);
      g_hash_table_insert (self->processes, GUINT_TO_POINTER (row->pid), process);
    }
  record = gb_catalog_process (self->catalog, process->id);
  if (record->name == 0)
    record->name = row->process_name;
  return process;
}

static Thread *
get_thread (GbXperfSystem *self, Process *process, const GbXperfRow *row, guint32 stack_tid)
{
  guint32 tid = row->tid != GB_NO_ID ? row->tid : stack_tid;
  Thread *thread = g_hash_table_lookup (self->threads, GUINT_TO_POINTER (tid));

  if (tid == GB_NO_ID || (process == NULL && thread != NULL))
    return thread;
  /* A row without a thread names the owner of the memory, which need not be the caller. */
  if (thread != NULL && row->tid == GB_NO_ID && gb_xperf_system_get_owner (self, tid) != GB_NO_ID)
    return thread;
  if (thread != NULL && thread->process == process
      && !(thread->introduced && is_row (row, GB_XPERF_THREAD, GB_XPERF_START)))
    return thread;

  thread = g_new0 (Thread, 1);
  thread->id = gb_writer_add_thread (self->writer, process != NULL ? process->id : 0, tid);
  thread->process = process;
  g_hash_table_insert (self->threads, GUINT_TO_POINTER (tid), thread);
  return thread;
}

static void
apply_process (GbXperfSystem *self, Process *process, const GbXperfRow *row, guint32 key)
{
  const Process *parent = g_hash_table_lookup (self->processes, GUINT_TO_POINTER (row->parent_pid));
  GbProcess *record = gb_catalog_process (self->catalog, process->id);

  process->introduced = TRUE;
  process->started |= row->kind->phase == GB_XPERF_START;
  if (record->command == 0)
    record->command = row->text;
  if (record->parent == 0 && parent != NULL && parent->id < process->id)
    record->parent = parent->id;
  if (row->kind->phase == GB_XPERF_END)
    {
      process->exited = TRUE;
      gb_writer_exit (self->writer, key);
    }
  else
    gb_writer_event (self->writer, key, 0, 0, 0);
}

static void
apply_range (GbXperfSystem *self, GbLayer layer, const GbXperfRow *row, guint32 key)
{
  if (row->size == 0)
    return;
  if (row->kind->phase == GB_XPERF_START)
    gb_writer_claim (self->writer, layer, key, row->address, row->size);
  else if (row->kind->phase == GB_XPERF_END)
    gb_writer_release (self->writer, layer, key, row->address, row->size);
  else
    gb_writer_claim_from_start (self->writer, layer, key, row->address, row->size);
}

static void
apply_image (GbXperfSystem *self, Process *process, const GbXperfRow *row, guint32 key)
{
  if (process->bases == NULL)
    process->bases = g_hash_table_new_full (gb_hash_uint64, g_int64_equal, g_free, NULL);
  /* An image that is first heard of as it goes was there before the trace began. */
  if (g_hash_table_add (process->bases, g_memdup2 (&row->address, sizeof row->address))
      && row->kind->phase == GB_XPERF_END && !process->started && row->size > 0)
    gb_writer_claim_from_start (self->writer, GB_LAYER_IMAGES, key, row->address, row->size);
  apply_range (self, GB_LAYER_IMAGES, row, key);
}

static void
apply_thread (GbXperfSystem *self, Thread *thread, const GbXperfRow *row, guint32 key)
{
  GbXperfRow stack = *row;

  thread->introduced = TRUE;
  if (row->text != 0)
    gb_catalog_thread (self->catalog, thread->id)->name = row->text;

  /* The limit moves as a stack grows, so end just what was begun. */
  if (row->kind->phase == GB_XPERF_END)
    {
      stack.address = thread->stack_address;
      stack.size = thread->stack_size;
    }
  else if (thread->stack_size == 0)
    {
      thread->stack_address = row->address;
      thread->stack_size = row->size;
    }
  if (!thread->process->exited)
    apply_range (self, GB_LAYER_THREAD_STACKS, &stack, key);
}

static void
apply_virtual (GbXperfSystem *self, Process *process, const GbXperfRow *row, guint32 key)
{
  gboolean is_free = row->kind->phase == GB_XPERF_END;
  GbXperfRow pages = *row;
  const GbSpan *region;
  guint64 end;

  if (process->regions == NULL)
    process->regions = gb_range_map_new ();
  /* As in the call itself, a free of no bytes reaches to the end of the reservation. */
  if (is_free && row->size == 0
      && (region = gb_range_map_find (process->regions, row->address)) != NULL)
    pages.size = region->end - row->address;
  gb_writer_event (self->writer, key, row->address, pages.size, 0);
  if (pages.size == 0)
    return;

  end = (MIN (row->address + pages.size, ~PAGE_MASK) + PAGE_MASK) & ~PAGE_MASK;
  pages.address &= ~PAGE_MASK;
  pages.size = end - pages.address;
  if ((row->flags & (GB_MEM_RESERVE | GB_MEM_RELEASE)) != 0)
    gb_range_map_remove (process->regions, pages.address, end, NULL, NULL);
  if ((row->flags & GB_MEM_RESERVE) != 0 && pages.size > 0)
    gb_range_map_insert (process->regions, &(GbSpan){ pages.address, end });

  if (is_free ? (row->flags & (GB_MEM_DECOMMIT | GB_MEM_RELEASE)) != 0
              : row->kind->phase == GB_XPERF_START && (row->flags & GB_MEM_COMMIT) != 0)
    apply_range (self, GB_LAYER_COMMIT, &pages, key);
}

/* For rows whose effect is also their event.  FALSE for the others. */
static gboolean
apply_block (GbXperfSystem *self, const GbXperfRow *row, guint32 key)
{
  GbXperfSubject subject = row->kind->subject;
  GbLayer layer = subject == GB_XPERF_CONTIGUOUS ? GB_LAYER_CONTIGUOUS : GB_LAYER_HEAP;

  /* A call that failed made no block. */
  if (row->is_null)
    return FALSE;
  /* A realloc that moves its block comes with its own HeapAlloc and HeapFree. */
  if (subject == GB_XPERF_HEAP_REALLOC && row->address == row->metadata)
    gb_writer_realloc (self->writer, key, row->metadata, row->address, row->size);
  else if (subject == GB_XPERF_HEAP_DESTROY)
    gb_writer_destroy_heap (self->writer, key);
  else if (subject != GB_XPERF_HEAP && subject != GB_XPERF_CONTIGUOUS)
    return FALSE;
  else if (row->kind->phase == GB_XPERF_START)
    gb_writer_alloc (self->writer, layer, key, row->address, row->size);
  else
    gb_writer_free_block (self->writer, layer, key, row->address);
  return TRUE;
}

static guint32
make_key (GbXperfSystem *self, const GbXperfRow *row, const Process *process, const Thread *thread,
          guint32 stack)
{
  GbTraits traits = {
    .heap = row->heap, .event = row->kind->name, .flags = row->flags, .path = row->path
  };

  if (row->kind->subject == GB_XPERF_OTHER)
    traits.detail = row->text;
  else if (row->kind->subject == GB_XPERF_MARK)
    traits.description = row->text;
  if (process == NULL && thread != NULL)
    process = thread->process;
  return gb_writer_key (self->writer, process != NULL ? process->id : 0,
                        thread != NULL ? thread->id : 0, stack,
                        gb_writer_traits (self->writer, &traits));
}

void
gb_xperf_system_apply (GbXperfSystem *self, const GbXperfRow *row, guint32 stack, guint32 stack_tid)
{
  GbXperfSubject subject = row->kind->subject;
  Process *process;
  Thread *thread;
  guint32 key;

  gb_writer_set_time (self->writer, row->time * 1000);
  process = get_process (self, row);
  thread = get_thread (self, process, row, stack_tid);
  key = make_key (self, row, process, thread, stack);

  if (subject == GB_XPERF_MARK)
    {
      GbMark mark = { row->time * 1000, row->text };
      guint n_marks = self->catalog->marks->len;

      /* Not gb_writer_mark(), whose event could not carry the stack. */
      mark.time = MAX (mark.time, gb_catalog_mark (self->catalog, n_marks - 1)->time);
      if (mark.name != 0)
        g_array_append_val (self->catalog->marks, mark);
    }
  if (subject == GB_XPERF_PROCESS && process != NULL)
    apply_process (self, process, row, key);
  else if (subject == GB_XPERF_VIRTUAL && process != NULL)
    apply_virtual (self, process, row, key);
  else if (!apply_block (self, row, key))
    gb_writer_event (self->writer, key, row->address, row->size, row->metadata);

  if (process == NULL)
    return;
  if (subject == GB_XPERF_THREAD && thread != NULL)
    apply_thread (self, thread, row, key);
  else if (subject == GB_XPERF_IMAGE && !process->exited)
    apply_image (self, process, row, key);
  else if (subject == GB_XPERF_MAPPING && !process->exited)
    apply_range (self, GB_LAYER_MAPPINGS, row, key);
}
