/* gb-capture-processes.c: the processes and threads of a capture.
 *
 * Word that a process is ending comes early, from itself, or late, from its parent or the launcher.
 * It ends at the first word or at its last record, whichever is later.  A recording in progress
 * cannot tell which record is the last, so its own word counts only if nothing can follow it.
 */
#include "import/capture/gb-capture-processes.h"

#include "capture/gb-capture-records.h"
#include "import/capture/gb-capture-areas.h"
#include "import/capture/gb-capture-text.h"
#include "store/gb-growth.h"

#define MOST_ANCESTORS 256

struct GbCaptureProcesses
{
  GbCaptureTimeline *timeline;
  GbWriter *writer;
  GbCatalog *catalog;
  GbCaptureGaps *gaps;

  GPtrArray *all; /* GbCaptureProcess, owned */
  GQueue running;
  GHashTable *by_number;
  GHashTable *by_pid; /* the latest */
  GHashTable *by_id;
  GHashTable *threads; /* process and tid, to the catalog's thread */
  GHashTable *started; /* the threads that have had a stream */
};

static void
free_process (gpointer data)
{
  GbCaptureProcess *process = data;

  g_clear_pointer (&process->maps, gb_capture_maps_free);
  g_clear_pointer (&process->allocator_names, g_hash_table_unref);
  g_free (process);
}

GbCaptureProcesses *
gb_capture_processes_new (GbCaptureTimeline *timeline, GbCaptureGaps *gaps)
{
  GbCaptureProcesses *self = g_new0 (GbCaptureProcesses, 1);

  self->timeline = timeline;
  self->writer = timeline->writer;
  self->catalog = gb_writer_get_catalog (self->writer);
  self->gaps = gaps;
  self->all = g_ptr_array_new_with_free_func (free_process);
  self->by_number = g_hash_table_new (NULL, NULL);
  self->by_pid = g_hash_table_new (NULL, NULL);
  self->by_id = g_hash_table_new (NULL, NULL);
  self->threads = g_hash_table_new (NULL, NULL);
  self->started = g_hash_table_new (NULL, NULL);
  return self;
}

void
gb_capture_processes_free (GbCaptureProcesses *self)
{
  GHashTable *tables[] = { self->by_number, self->by_pid, self->by_id, self->threads,
                           self->started };

  for (guint i = 0; i < G_N_ELEMENTS (tables); i++)
    g_hash_table_unref (tables[i]);
  g_ptr_array_unref (self->all);
  g_free (self);
}

GbCaptureProcess *
gb_capture_processes_find (GbCaptureProcesses *self, guint32 number)
{
  return g_hash_table_lookup (self->by_number, GUINT_TO_POINTER (number));
}

GbCaptureProcess *
gb_capture_processes_find_by_id (GbCaptureProcesses *self, guint32 id)
{
  return g_hash_table_lookup (self->by_id, GUINT_TO_POINTER (id));
}

const GList *
gb_capture_processes_list_running (GbCaptureProcesses *self)
{
  return self->running.head;
}

/* ---- Beginnings and ends */

static GbCaptureProcess *
add_process (GbCaptureProcesses *self, guint32 pid)
{
  GbCaptureProcess *process = g_new0 (GbCaptureProcess, 1);

  process->pid = pid;
  process->running.data = process;
  g_ptr_array_add (self->all, process);
  return process;
}

static void
enter_process (GbCaptureProcesses *self, GbCaptureProcess *process, guint32 id)
{
  process->id = id;
  g_hash_table_insert (self->by_pid, GUINT_TO_POINTER (process->pid), process);
  g_hash_table_insert (self->by_id, GUINT_TO_POINTER (id), process);
}

static guint32
make_key (GbCaptureProcesses *self, const GbCaptureProcess *process, guint32 thread,
          const char *event)
{
  GbTraits traits = { .event =
                          self->timeline->paused ? 0 : gb_writer_string (self->writer, event) };

  return gb_writer_key (self->writer, process->id, thread, 0,
                        gb_writer_traits (self->writer, &traits));
}

static gboolean
awaits_scan (GbCaptureProcesses *self, const GbCaptureProcess *process)
{
  return (self->timeline->index->header.flags & GB_CAPTURE_SCAN) && !process->has_scan_gap
         && gb_catalog_process (self->catalog, process->id)->scan == GB_SCAN_NONE;
}

static void
note_scan_gap (GbWriter *writer, const GbCaptureProcess *process, const char *text)
{
  gb_writer_add_gap (
      writer, &(GbGap){ .layers = GB_LAYER_BIT (GB_LAYER_HOLDERS), .process = process->id }, text);
}

static void
account_for_no_scan (GbCaptureProcesses *self, const GbCaptureProcess *process)
{
  GbProcess *entry = gb_catalog_process (self->catalog, process->id);

  if (gb_writer_count_heap (self->writer, process->id) == 0)
    entry->scan = GB_SCAN_DONE;
  else if (process->is_execing)
    entry->scan = GB_SCAN_REPLACED;
  else
    note_scan_gap (self->writer, process,
                   _ ("It was not scanned for lost blocks, because it crashed, was killed, or "
                      "ended in a pause"));
}

void
gb_capture_processes_explain (GbCaptureProcesses *self, GbWriter *writer)
{
  for (const GList *link = self->running.head; link != NULL; link = link->next)
    if (awaits_scan (self, link->data))
      note_scan_gap (writer, link->data,
                     _ ("It was not scanned for lost blocks, because it was still running"));
}

void
gb_capture_process_hear_exec (GbCaptureProcess *process, guint32 pid, gboolean has_failed)
{
  if (pid == (process->inner_pid ?: process->pid))
    process->is_execing = !has_failed;
}

static void
settle (GbCaptureProcesses *self, GbCaptureProcess *process)
{
  if (!process->leaving || process->n_streams > 0 || process->maps == NULL)
    return;
  if (awaits_scan (self, process))
    account_for_no_scan (self, process);
  gb_writer_exit (self->writer, make_key (self, process, 0, "exit"));
  g_clear_pointer (&process->maps, gb_capture_maps_free);
  g_queue_unlink (&self->running, &process->running);
}

void
gb_capture_processes_leave (GbCaptureProcesses *self, GbCaptureProcess *process)
{
  process->leaving = TRUE;
  settle (self, process);
}

void
gb_capture_processes_hear_exit (GbCaptureProcesses *self, GbCaptureProcess *process,
                                gboolean is_last_call)
{
  process->is_exiting = TRUE;
  if (self->timeline->index->header.version < 2 || (is_last_call && process->n_begun == 1))
    gb_capture_processes_leave (self, process);
}

void
gb_capture_processes_finish (GbCaptureProcesses *self)
{
  for (guint i = 0; i < self->all->len; i++)
    if (((GbCaptureProcess *) self->all->pdata[i])->is_exiting)
      gb_capture_processes_leave (self, self->all->pdata[i]);
}

void
gb_capture_processes_reap (GbCaptureProcesses *self, guint32 number)
{
  for (GbCaptureProcess *process = gb_capture_processes_find (self, number); process != NULL;
       process = g_steal_pointer (&process->successor))
    gb_capture_processes_leave (self, process);
}

static void
start (GbCaptureProcesses *self, GbCaptureProcess *process)
{
  GbCaptureProcess *before = g_hash_table_lookup (self->by_pid, GUINT_TO_POINTER (process->pid));
  gboolean takes_over = before != NULL && before->number == 0;

  if (before != NULL && !takes_over)
    {
      before->successor = process->forked_from == NULL ? process : NULL;
      gb_capture_processes_leave (self, before);
    }
  enter_process (self, process,
                 takes_over ? before->id
                            : gb_writer_add_process (self->writer, process->pid, NULL));
  process->maps = gb_capture_maps_new (self->timeline, process->id, process->number);
  g_queue_push_tail_link (&self->running, &process->running);
  gb_capture_gaps_note_start (self->gaps, process->number, process->id);
}

void
gb_capture_processes_expect_stream (GbCaptureProcesses *self, guint32 number, guint32 pid)
{
  GbCaptureProcess *process = gb_capture_processes_find (self, number);

  if (process == NULL)
    {
      process = add_process (self, pid);
      process->number = number;
      g_hash_table_insert (self->by_number, GUINT_TO_POINTER (number), process);
    }
  process->n_streams += !self->timeline->index->is_followed;
}

GbCaptureProcess *
gb_capture_processes_begin_stream (GbCaptureProcesses *self, guint32 number)
{
  GbCaptureProcess *process = gb_capture_processes_find (self, number);

  if (process->id == 0)
    start (self, process);
  process->n_begun++;
  return process;
}

void
gb_capture_processes_end_stream (GbCaptureProcesses *self, GbCaptureProcess *process)
{
  process->n_streams -= process->n_streams > 0;
  settle (self, process);
}

static void
inherit (GbCaptureProcesses *self, const GbCaptureProcess *parent, GbCaptureProcess *child)
{
  gb_writer_fork (self->writer, parent->id, child->id);
  gb_capture_code_fork (self->timeline->code, parent->number, child->number);
  if (parent->maps != NULL && child->maps != NULL && parent != child)
    gb_capture_areas_copy (child->maps->areas, parent->maps->areas);
}

void
gb_capture_processes_fork (GbCaptureProcesses *self, const GbCaptureProcess *parent, guint32 number)
{
  GbCaptureProcess *child = gb_capture_processes_find (self, number);
  GbProcess *entry;

  if (child == NULL || child->id != 0)
    return;
  child->forked_from = parent;
  child->executable = parent->executable;
  start (self, child);
  inherit (self, parent, child);
  entry = gb_catalog_process (self->catalog, child->id);
  entry->name = gb_catalog_process (self->catalog, parent->id)->name;
  entry->parent = parent->id < child->id ? parent->id : 0;
}

/* The name that the program was run by, which for a script or a link is not the executable's. */
static char *
dup_process_name (const char *run_as, const char *executable)
{
  gboolean is_telling = run_as[0] != '\0' && !g_str_has_prefix (run_as, "/proc/")
                        && !g_str_has_prefix (run_as, "/dev/fd/");

  return is_telling || executable[0] != '\0'
             ? g_path_get_basename (is_telling ? run_as : executable)
             : NULL;
}

/* The parent logged no fork, so the child's first record must stand for it.  In version 1, a block
 * always ends with the process that made it. */
static void
note_unannounced_fork (GbCaptureProcesses *self, const GbCaptureProcess *parent,
                       GbCaptureProcess *child)
{
  gboolean inherits =
      parent != NULL && parent->maps != NULL && self->timeline->index->header.version >= 2;

  child->forked_from = parent;
  if (inherits)
    inherit (self, parent, child);
  else
    gb_writer_expect_unseen_blocks (self->writer, child->id);
}

gboolean
gb_capture_processes_describe (GbCaptureProcesses *self, GbCaptureProcess *process, guint32 thread,
                               guint32 inner_pid, GbCursor *payload)
{
  guint32 parent_pid = gb_cursor_u32 (payload);
  guint32 forked_from = gb_cursor_u32 (payload);
  const char *run_as = gb_cursor_string (payload);
  const char *executable = gb_cursor_string (payload);
  const GbCaptureProcess *parent =
      forked_from != 0 ? gb_capture_processes_find (self, forked_from)
                       : g_hash_table_lookup (self->by_pid, GUINT_TO_POINTER (parent_pid));
  gboolean is_attached =
      process->number == 1 && (self->timeline->index->header.flags & GB_CAPTURE_ATTACHED);
  gsize length = gb_cursor_left (payload);
  g_autofree char *command = NULL;
  g_autofree char *name = NULL;
  GbProcess *entry = gb_catalog_process (self->catalog, process->id);

  if (payload->failed)
    return FALSE;
  command = g_memdup2 (gb_cursor_take (payload, length), length);
  for (gsize i = 0; i + 1 < length; i++)
    command[i] = command[i] != '\0' ? command[i] : ' ';
  name = dup_process_name (run_as, executable);

  process->inner_pid = inner_pid;
  process->executable = gb_capture_intern_text (self->writer, executable, strlen (executable));
  if (forked_from != 0 && process->forked_from == NULL)
    note_unannounced_fork (self, parent, process);
  if (is_attached)
    gb_writer_expect_unseen_blocks (self->writer, process->id);
  if (forked_from == 0)
    gb_capture_gaps_note_program (self->gaps, inner_pid ?: process->pid);
  else if (parent != NULL)
    gb_capture_gaps_note_fork (self->gaps, parent->id, process->id);
  entry->name = gb_writer_string (self->writer, name);
  entry->command = gb_capture_intern_text (self->writer, command, length);
  entry->parent = parent != NULL && parent->id < process->id ? parent->id : 0;
  if (!self->timeline->paused && !is_attached)
    gb_writer_event (self->writer,
                     make_key (self, process, thread, forked_from != 0 ? "fork" : "exec"), 0, 0, 0);
  return TRUE;
}

guint32
gb_capture_processes_by_pid (GbCaptureProcesses *self, guint32 pid, const char *name)
{
  GbCaptureProcess *process = g_hash_table_lookup (self->by_pid, GUINT_TO_POINTER (pid));

  if (process == NULL)
    {
      process = add_process (self, pid);
      enter_process (self, process, gb_writer_add_process (self->writer, pid, name));
    }
  return process->id;
}

/* ---- Threads and allocators */

static gpointer
thread_key (guint32 process, guint32 tid)
{
  /* The hash is the low half, so both must show there. */
  return GSIZE_TO_POINTER ((guint64) process << 32 | (guint32) (tid + process * 40503u));
}

guint32
gb_capture_processes_thread (GbCaptureProcesses *self, guint32 process, guint32 tid)
{
  guint32 thread =
      GPOINTER_TO_UINT (g_hash_table_lookup (self->threads, thread_key (process, tid)));

  if (thread == 0)
    {
      thread = gb_writer_add_thread (self->writer, process, tid);
      g_hash_table_remove (self->started, GUINT_TO_POINTER (thread));
      g_hash_table_insert (self->threads, thread_key (process, tid), GUINT_TO_POINTER (thread));
    }
  return thread;
}

void
gb_capture_processes_end_thread (GbCaptureProcesses *self, guint32 thread)
{
  const GbThread *record = gb_catalog_thread (self->catalog, thread);
  gpointer key = thread_key (record->process, record->tid);

  if (g_hash_table_lookup (self->threads, key) == GUINT_TO_POINTER (thread))
    g_hash_table_remove (self->threads, key);
  gb_writer_end_thread (self->writer, thread);
}

guint32
gb_capture_processes_new_thread (GbCaptureProcesses *self, guint32 process, guint32 tid)
{
  guint32 thread = gb_capture_processes_thread (self, process, tid);

  if (g_hash_table_contains (self->started, GUINT_TO_POINTER (thread)))
    {
      g_hash_table_remove (self->threads, thread_key (process, tid));
      thread = gb_capture_processes_thread (self, process, tid);
    }
  g_hash_table_add (self->started, GUINT_TO_POINTER (thread));
  return thread;
}

/* One that --allocator described goes by the name of its first function. */
static guint32
name_described (GbCaptureProcesses *self, guint place)
{
  g_autofree char *property = g_strdup_printf (GB_ALLOCATOR_PROPERTY, place);
  const char *description = gb_catalog_get_property (self->catalog, property) ?: "";
  const char *end = memrchr (description, '(', strcspn (description, "/"));
  g_autofree char *name = end != NULL ? g_strndup (description, end - description) : NULL;

  return gb_writer_string (self->writer, name != NULL ? g_strstrip (name) : NULL);
}

guint32
gb_capture_processes_allocator (GbCaptureProcesses *self, const GbCaptureProcess *process,
                                guint32 number)
{
  guint n_before = self->catalog->allocators->len;
  guint32 id = gb_writer_allocator (self->writer, process->id, number);
  guint32 *name = &gb_catalog_allocator (self->catalog, id)->name;

  if (id < n_before)
    return id;
  if (number == GB_HEAPTRACK_ALLOCATOR)
    *name = gb_writer_string (self->writer, "heaptrack_api");
  else if (number > GB_HEAPTRACK_ALLOCATOR)
    *name = name_described (self, number - GB_HEAPTRACK_ALLOCATOR);
  for (int i = 0; i < MOST_ANCESTORS && *name == 0 && (process = process->forked_from) != NULL; i++)
    if (process->allocator_names != NULL)
      *name = GPOINTER_TO_UINT (
          g_hash_table_lookup (process->allocator_names, GUINT_TO_POINTER (number)));
  return id;
}

void
gb_capture_processes_name_allocator (GbCaptureProcesses *self, GbCaptureProcess *process,
                                     guint32 number, guint32 name)
{
  guint32 allocator = gb_writer_allocator (self->writer, process->id, number);

  gb_catalog_allocator (self->catalog, allocator)->name = name;
  if (process->allocator_names == NULL)
    process->allocator_names = g_hash_table_new (NULL, NULL);
  g_hash_table_insert (process->allocator_names, GUINT_TO_POINTER (number),
                       GUINT_TO_POINTER (name));
}

/* ---- Saving and restoring */

/* Passes whether @process is the one that @table has under @key. */
static void
pass_entry (GHashTable *table, guint32 key, GbCaptureProcess *process, GbState *state)
{
  if (gb_state_pass (state, g_hash_table_lookup (table, GUINT_TO_POINTER (key)) == process, TRUE))
    g_hash_table_insert (table, GUINT_TO_POINTER (key), process);
}

static void
pass_process (GbCaptureProcesses *self, GbCaptureProcess *process, GbState *state)
{
  GB_STATE_INDEX (state, process->id, self->catalog->processes->len);
  GB_STATE_INDEX (state, process->executable, GB_CAPTURE_N_STRINGS (self->timeline));
  GB_STATE_NUMBER (state, process->is_exiting);
  GB_STATE_NUMBER (state, process->is_execing);
  GB_STATE_NUMBER (state, process->has_scan_gap);
  GB_STATE_NUMBER (state, process->inner_pid);
  GB_STATE_NUMBER (state, process->number);
  GB_STATE_NUMBER (state, process->pid);
  GB_STATE_NUMBER (state, process->n_begun);
  GB_STATE_NUMBER (state, process->leaving);
  pass_entry (self->by_number, process->number, process, state);
  pass_entry (self->by_pid, process->pid, process, state);
  pass_entry (self->by_id, process->id, process, state);
  if (gb_state_pass (state, process->allocator_names != NULL, TRUE))
    {
      process->allocator_names = process->allocator_names ?: g_hash_table_new (NULL, NULL);
      gb_state_pass_table (state, process->allocator_names, GB_CAPTURE_N_STRINGS (self->timeline));
    }
  if (!gb_state_pass (state, process->maps != NULL, process->id != 0))
    return;
  if (process->maps == NULL)
    {
      process->maps = gb_capture_maps_new (self->timeline, process->id, process->number);
      g_queue_push_tail_link (&self->running, &process->running);
    }
  gb_capture_maps_pass_state (process->maps, state);
}

static GbCaptureProcess *
pass_relative (GbCaptureProcesses *self, const GbCaptureProcess *relative, GbState *state)
{
  guint32 number = gb_state_pass (state, relative != NULL ? relative->number : 0, G_MAXUINT32);

  return number != 0 ? gb_capture_processes_find (self, number) : NULL;
}

void
gb_capture_processes_pass_state (GbCaptureProcesses *self, GbState *state)
{
  guint n = gb_state_pass_length (state, self->all->len);

  for (guint i = 0; i < n; i++)
    pass_process (self, i < self->all->len ? self->all->pdata[i] : add_process (self, 0), state);
  for (guint i = 0; i < n; i++)
    {
      GbCaptureProcess *process = self->all->pdata[i];

      process->forked_from = pass_relative (self, process->forked_from, state);
      process->successor = pass_relative (self, process->successor, state);
    }
  gb_state_pass_table (state, self->started, self->catalog->threads->len);
  for (guint i = 1; i < self->catalog->threads->len && gb_state_restores (state); i++)
    g_hash_table_insert (self->threads,
                         thread_key (gb_catalog_thread (self->catalog, i)->process,
                                     gb_catalog_thread (self->catalog, i)->tid),
                         GUINT_TO_POINTER (i));
}
