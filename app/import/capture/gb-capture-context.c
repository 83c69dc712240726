/* gb-capture-context.c: the processes, threads and stacks of a capture.
 *
 * Word that a process is ending comes early, from its own destructor, or late, from the launcher.
 * It ends at that word or at its last record, whichever is later.
 */
#include "import/capture/gb-capture-private.h"

#include "base/containers/gb-memory.h"

static void
clear_maps (GbCaptureProcess *process)
{
  g_clear_pointer (&process->mappings, gb_range_map_free);
  g_clear_pointer (&process->images, gb_range_map_free);
  g_clear_pointer (&process->own, gb_range_map_free);
}

static void
free_process (gpointer data)
{
  GbCaptureProcess *process = data;

  clear_maps (process);
  g_clear_pointer (&process->allocator_names, g_hash_table_unref);
  g_free (process);
}

GbCaptureContext *
gb_capture_context_new (GbCaptureIndex *index, GbWriter *writer)
{
  GbCaptureContext *self = g_new0 (GbCaptureContext, 1);

  self->writer = writer;
  self->catalog = gb_writer_get_catalog (writer);
  self->index = index;
  self->processes = g_ptr_array_new_with_free_func (free_process);
  self->by_number = g_hash_table_new (NULL, NULL);
  self->by_pid = g_hash_table_new (NULL, NULL);
  self->by_id = g_hash_table_new (NULL, NULL);
  self->running = g_hash_table_new (NULL, NULL);
  self->threads = g_hash_table_new (NULL, NULL);
  self->started = g_hash_table_new (NULL, NULL);
  self->gaps = gb_capture_gaps_new (writer);
  self->memos = g_array_new (FALSE, TRUE, sizeof (GbNodeMemo));
  return self;
}

void
gb_capture_context_free (GbCaptureContext *self)
{
  GHashTable *tables[] = { self->by_number, self->by_pid,  self->by_id,
                           self->running,   self->threads, self->started };

  for (guint i = 0; i < G_N_ELEMENTS (tables); i++)
    g_hash_table_unref (tables[i]);
  gb_capture_gaps_free (self->gaps);
  g_ptr_array_unref (self->processes);
  g_array_unref (self->memos);
  g_free (self);
}

guint32
gb_capture_context_text (GbCaptureContext *self, const void *text, gsize length)
{
  g_autofree char *copy = length > 0 ? g_strndup (text, length) : NULL;

  return copy != NULL && copy[0] != '\0' ? gb_writer_string (self->writer, copy) : 0;
}

void
gb_capture_context_mark (GbCaptureContext *self, guint32 process, guint32 thread, const char *name)
{
  gb_writer_set_time (self->writer, ++self->time);
  gb_writer_mark (self->writer, process, thread, name);
}

static GbCaptureProcess *
add_process (GbCaptureContext *self, guint32 pid)
{
  GbCaptureProcess *process = g_new0 (GbCaptureProcess, 1);

  process->pid = pid;
  g_ptr_array_add (self->processes, process);
  return process;
}

static void
enter_process (GbCaptureContext *self, GbCaptureProcess *process, guint32 id)
{
  process->id = id;
  g_hash_table_insert (self->by_pid, GUINT_TO_POINTER (process->pid), process);
  g_hash_table_insert (self->by_id, GUINT_TO_POINTER (id), process);
}

GbCaptureProcess *
gb_capture_context_expect (GbCaptureContext *self, guint32 number, guint32 pid)
{
  GbCaptureProcess *process = g_hash_table_lookup (self->by_number, GUINT_TO_POINTER (number));

  if (process == NULL)
    {
      process = add_process (self, pid);
      process->number = number;
      g_hash_table_insert (self->by_number, GUINT_TO_POINTER (number), process);
    }
  return process;
}

void
gb_capture_context_start (GbCaptureContext *self, GbCaptureProcess *process)
{
  GbCaptureProcess *before = g_hash_table_lookup (self->by_pid, GUINT_TO_POINTER (process->pid));
  gboolean takes_over = before != NULL && before->number == 0;

  if (process->id != 0)
    return;
  g_hash_table_add (self->running, process);
  if (before != NULL && !takes_over)
    {
      before->leaving = TRUE;
      before->successor = process->forked_from == NULL ? process : NULL;
      gb_capture_context_settle (self, before);
    }
  enter_process (self, process,
                 takes_over ? before->id
                            : gb_writer_add_process (self->writer, process->pid, NULL));
  process->epoch = ++self->last_epoch;
  process->mappings = gb_range_map_new ();
  process->images = gb_range_map_new ();
  process->own = gb_range_map_new ();
  gb_capture_gaps_note_start (self->gaps, process->number, process->pid, process->id);
}

void
gb_capture_context_fork (GbCaptureContext *self, const GbCaptureProcess *parent, guint32 number)
{
  GbCaptureProcess *child = g_hash_table_lookup (self->by_number, GUINT_TO_POINTER (number));
  GbProcess *entry;

  if (child == NULL || child->id != 0)
    return;
  child->forked_from = parent;
  child->executable = parent->executable;
  gb_capture_context_start (self, child);
  entry = gb_catalog_process (self->catalog, child->id);
  entry->name = gb_catalog_process (self->catalog, parent->id)->name;
  entry->parent = parent->id < child->id ? parent->id : 0;
}

void
gb_capture_context_reap (GbCaptureContext *self, guint32 number)
{
  GbCaptureProcess *process = g_hash_table_lookup (self->by_number, GUINT_TO_POINTER (number));

  for (; process != NULL; process = g_steal_pointer (&process->successor))
    {
      process->leaving = TRUE;
      gb_capture_context_settle (self, process);
    }
}

void
gb_capture_context_settle (GbCaptureContext *self, GbCaptureProcess *process)
{
  GbTraits traits = { 0 };

  if (!process->leaving || process->n_streams > 0 || process->ended || process->id == 0)
    return;
  traits.event = self->paused ? 0 : gb_writer_string (self->writer, "exit");
  gb_writer_exit (self->writer, gb_writer_key (self->writer, process->id, 0, 0,
                                               gb_writer_traits (self->writer, &traits)));
  process->ended = TRUE;
  clear_maps (process);
  g_hash_table_remove (self->running, process);
}

guint32
gb_capture_context_process (GbCaptureContext *self, guint32 pid, const char *name)
{
  GbCaptureProcess *process = g_hash_table_lookup (self->by_pid, GUINT_TO_POINTER (pid));

  if (process == NULL)
    {
      process = add_process (self, pid);
      enter_process (self, process, gb_writer_add_process (self->writer, pid, name));
    }
  return process->id;
}

static gpointer
thread_key (guint32 process, guint32 tid)
{
  /* The hash is the low half, so both must show there. */
  return GSIZE_TO_POINTER ((guint64) process << 32 | (guint32) (tid + process * 40503u));
}

guint32
gb_capture_context_thread (GbCaptureContext *self, guint32 process, guint32 tid)
{
  guint32 thread =
      GPOINTER_TO_UINT (g_hash_table_lookup (self->threads, thread_key (process, tid)));

  if (thread == 0)
    {
      thread = gb_writer_add_thread (self->writer, process, tid);
      g_hash_table_insert (self->threads, thread_key (process, tid), GUINT_TO_POINTER (thread));
    }
  return thread;
}

guint32
gb_capture_context_new_thread (GbCaptureContext *self, guint32 process, guint32 tid)
{
  guint32 thread = gb_capture_context_thread (self, process, tid);

  if (g_hash_table_contains (self->started, GUINT_TO_POINTER (thread)))
    {
      g_hash_table_remove (self->threads, thread_key (process, tid));
      thread = gb_capture_context_thread (self, process, tid);
    }
  g_hash_table_add (self->started, GUINT_TO_POINTER (thread));
  return thread;
}

static guint32
find_location (GbCaptureContext *self, const GbCaptureProcess *process, guint64 address)
{
  const GbSpan *image = gb_range_map_find (process->images, address - 1);

  if (address == GB_FRAME_CUT)
    {
      GbSymbol symbol = { gb_writer_string (self->writer, self->index->header.version < 2
                                                              ? "[stack cut at 256 frames]"
                                                              : "[frames left out]") };

      if (self->cut_location == 0)
        self->cut_location = gb_writer_add_location (self->writer, 0, 0, &symbol, 1);
      return self->cut_location;
    }
  if (image != NULL)
    return gb_writer_location (self->writer, image->value[GB_IMAGE_MODULE],
                               address - image->value[GB_IMAGE_BIAS], FALSE);
  return gb_range_map_find (process->own, address - 1) == NULL
             ? gb_writer_location (self->writer, 0, address, FALSE)
             : 0;
}

static inline GbNodeMemo *
get_memo (GbCaptureContext *self, guint32 stack)
{
  if (G_UNLIKELY (stack >= self->memos->len))
    gb_array_extend (self->memos, stack + 4096);
  return &g_array_index (self->memos, GbNodeMemo, stack);
}

guint32
gb_capture_context_push (GbCaptureContext *self, const GbCaptureProcess *process, guint32 parent,
                         guint64 address)
{
  GbKnownAddress *known = &self->addresses[((address >> 2) ^ (address >> 17)) % GB_KNOWN_ADDRESSES];
  GbNodeMemo *memo = get_memo (self, parent);

  if (known->address != address || known->epoch != process->epoch)
    *known = (GbKnownAddress){ address, process->epoch, find_location (self, process, address) };
  if (known->location == 0)
    return parent;
  if (memo->child == 0)
    {
      memo->child_location = known->location;
      memo->child = gb_writer_add_stack (self->writer, parent, known->location);
    }
  return memo->child_location == known->location
             ? memo->child
             : gb_writer_stack (self->writer, parent, known->location);
}

guint32
gb_capture_context_key (GbCaptureContext *self, const GbKey *key, guint32 use)
{
  GbNodeMemo *memo = get_memo (self, key->stack);

  if (memo->key == 0 && key->thread != 0)
    {
      memo->use = use;
      memo->key = gb_writer_add_key (self->writer, key);
    }
  return memo->use == use
             ? memo->key
             : gb_writer_key (self->writer, key->process, key->thread, key->stack, key->traits);
}
