/* gb-capture-notes.c: the records of a capture that have a payload, apart from those about the
 * address space. */
#include "import/capture/gb-capture-private.h"

#define MOST_ANCESTORS 256

static guint32
take_text (GbCaptureContext *self, GbCursor *payload)
{
  gsize length = gb_cursor_left (payload);

  return gb_capture_context_text (self, gb_cursor_take (payload, length), length);
}

static guint64
take_varint (GbCursor *payload)
{
  guint64 value = 0;

  for (guint shift = 0; shift < 64 && payload->offset < payload->size; shift += 7)
    {
      guint8 byte = payload->data[payload->offset++];

      value |= (guint64) (byte & 0x7f) << shift;
      if (byte < 0x80)
        return value;
    }
  payload->failed = TRUE;
  return 0;
}

static void
store_stack (GbCaptureContext *self, GbCaptureStream *stream, guint32 number, guint32 stack)
{
  if (number >= stream->n_stacks)
    {
      guint32 n = MAX (64, 2 * number);

      stream->stacks = g_renew (GbStackUse, stream->stacks, n);
      memset (stream->stacks + stream->n_stacks, 0, (n - stream->n_stacks) * sizeof (GbStackUse));
      self->held += (n - stream->n_stacks) * sizeof (GbStackUse);
      stream->n_stacks = n;
    }
  stream->stacks[number] = (GbStackUse){ stack };
}

static gboolean
read_stack (GbCaptureContext *self, GbCaptureStream *stream, const GbRecord *record,
            GbCursor *payload)
{
  guint depth = record->stack;

  if (record->size == 0 || record->size > GB_MAX_STACK_IDS)
    return FALSE;

  /* It builds on a definition that was lost.  No stack is better than a wrong one. */
  if (depth > stream->depth)
    {
      stream->depth = 0;
      store_stack (self, stream, record->size, 0);
      return TRUE;
    }
  for (; gb_cursor_left (payload) > 0; depth++)
    {
      guint64 address = gb_unzigzag (take_varint (payload));

      if (payload->failed || depth > GB_MAX_FRAMES)
        return FALSE;
      if (depth == stream->frame_room)
        {
          stream->frame_room = MAX (32, 2 * depth);
          stream->frames = g_renew (guint64, stream->frames, stream->frame_room);
          stream->nodes = g_renew (guint32, stream->nodes, stream->frame_room);
        }
      stream->frames[depth] = address + (depth > 0 ? stream->frames[depth - 1] : 0);
      stream->nodes[depth] = gb_capture_context_push (
          self, stream->process, depth > 0 ? stream->nodes[depth - 1] : 0, stream->frames[depth]);
    }
  stream->depth = depth;
  store_stack (self, stream, record->size, depth > 0 ? stream->nodes[depth - 1] : 0);
  return TRUE;
}

static guint32
make_key (GbCaptureContext *self, const GbCaptureStream *stream, guint32 stack,
          const GbTraits *traits)
{
  return gb_writer_key (self->writer, stream->process->id, stream->thread, stack,
                        gb_writer_traits (self->writer, traits));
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

static gboolean
read_process (GbCaptureContext *self, GbCaptureStream *stream, GbCursor *payload)
{
  guint32 parent_pid = gb_cursor_u32 (payload);
  guint32 forked_from = gb_cursor_u32 (payload);
  const char *run_as = gb_cursor_string (payload);
  const char *executable = gb_cursor_string (payload);
  const GbCaptureProcess *parent =
      forked_from != 0 ? g_hash_table_lookup (self->by_number, GUINT_TO_POINTER (forked_from))
                       : g_hash_table_lookup (self->by_pid, GUINT_TO_POINTER (parent_pid));
  gsize length = gb_cursor_left (payload);
  g_autofree char *command = NULL;
  g_autofree char *name = NULL;
  GbProcess *process;
  GbTraits traits = { 0 };

  if (payload->failed)
    return FALSE;
  command = g_memdup2 (gb_cursor_take (payload, length), length);
  for (gsize i = 0; i + 1 < length; i++)
    command[i] = command[i] != '\0' ? command[i] : ' ';
  name = dup_process_name (run_as, executable);

  stream->process->executable = gb_capture_context_text (self, executable, strlen (executable));
  stream->process->forked_from = forked_from != 0 ? parent : NULL;
  process = gb_catalog_process (self->catalog, stream->process->id);
  process->name = gb_writer_string (self->writer, name);
  process->command = gb_capture_context_text (self, command, length);
  process->parent = parent != NULL && parent->id < stream->process->id ? parent->id : 0;

  traits.event = gb_writer_string (self->writer, forked_from != 0 ? "fork" : "exec");
  if (!self->paused)
    gb_writer_event (self->writer, make_key (self, stream, 0, &traits), 0, 0, 0);
  return TRUE;
}

/* A forked child has the names that its ancestors gave. */
static guint32
find_allocator (GbCaptureContext *self, const GbCaptureProcess *process, guint32 number)
{
  guint n_before = self->catalog->allocators->len;
  guint32 id = gb_writer_allocator (self->writer, process->id, number);
  guint32 *name = &gb_catalog_allocator (self->catalog, id)->name;

  if (id < n_before)
    return id;
  if (number == GB_HEAPTRACK_ALLOCATOR)
    *name = gb_writer_string (self->writer, "heaptrack_api");
  for (int i = 0; i < MOST_ANCESTORS && *name == 0 && (process = process->forked_from) != NULL; i++)
    if (process->allocator_names != NULL)
      *name = GPOINTER_TO_UINT (
          g_hash_table_lookup (process->allocator_names, GUINT_TO_POINTER (number)));
  return id;
}

static gboolean
read_custom (GbCaptureContext *self, GbCaptureStream *stream, const GbRecord *record,
             GbCursor *payload)
{
  gboolean allocates = record->op == GB_OP_CUSTOM_ALLOC;
  guint64 metadata = gb_cursor_u64 (payload);
  guint64 number = gb_cursor_u64 (payload);
  GbTraits traits = { 0 };
  guint32 key;

  if (payload->failed || number > GB_HEAPTRACK_ALLOCATOR)
    return FALSE;
  traits.allocator = find_allocator (self, stream->process, number);
  if (allocates || !self->paused)
    traits.event = gb_writer_string (self->writer, allocates ? "CustomAlloc" : "CustomFree");
  key = make_key (self, stream, gb_capture_stream_get_stack (stream, record->stack), &traits);
  (allocates ? gb_writer_custom_alloc : gb_writer_custom_free) (self->writer, key, stream->address,
                                                                record->size, metadata);
  return TRUE;
}

static void
name_thread (GbCaptureContext *self, guint32 thread, GbCursor *payload)
{
  gb_catalog_thread (self->catalog, thread)->name = take_text (self, payload);
}

static void
name_allocator (GbCaptureContext *self, GbCaptureProcess *process, guint32 number,
                GbCursor *payload)
{
  guint32 allocator = gb_writer_allocator (self->writer, process->id, number);
  guint32 name = take_text (self, payload);

  gb_catalog_allocator (self->catalog, allocator)->name = name;
  if (process->allocator_names == NULL)
    process->allocator_names = g_hash_table_new (NULL, NULL);
  g_hash_table_insert (process->allocator_names, GUINT_TO_POINTER (number),
                       GUINT_TO_POINTER (name));
}

gboolean
gb_capture_read_note (GbCaptureContext *self, GbCaptureStream *stream, const GbRecord *record,
                      GbCursor *payload)
{
  GbCaptureProcess *process = stream->process;
  guint32 text;

  switch (record->op)
    {
    case GB_OP_STACK:
      return read_stack (self, stream, record, payload);
    case GB_OP_THREAD:
      stream->thread =
          (record->stack == 0 ? gb_capture_context_new_thread
                              : gb_capture_context_thread) (self, process->id, record->size);
      name_thread (self, stream->thread, payload);
      return TRUE;
    case GB_OP_THREAD_NAME:
      name_thread (self, gb_capture_context_thread (self, process->id, record->size), payload);
      return TRUE;
    case GB_OP_PROCESS:
      return read_process (self, stream, payload);
    case GB_OP_EXITING:
      process->leaving = TRUE;
      gb_capture_check_commit (self, process, record->size);
      return TRUE;
    case GB_OP_EXEC:
      gb_capture_gaps_note_exec (self->gaps, record->size, take_text (self, payload));
      return TRUE;
    case GB_OP_MODULE:
      return gb_capture_read_module (self, stream, record, payload);
    case GB_OP_OWN:
      gb_capture_add_own (self, process, stream->address, record->size);
      return TRUE;
    case GB_OP_MAP:
      return gb_capture_read_map (self, stream, record, payload);
    case GB_OP_CUSTOM_ALLOC:
    case GB_OP_CUSTOM_FREE:
      return read_custom (self, stream, record, payload);
    case GB_OP_ALLOCATOR_NAME:
      name_allocator (self, process, record->size, payload);
      return TRUE;
    case GB_OP_MARK:
      text = take_text (self, payload);
      gb_capture_context_mark (self, process->id, stream->thread,
                               gb_catalog_string (self->catalog, text));
      return TRUE;
    case GB_OP_NOTICE:
      gb_capture_gaps_note_notice (self->gaps, process->id, record->size, payload);
      return TRUE;
    case GB_OP_FORK:
      gb_capture_context_fork (self, process, record->size);
      return TRUE;
    case GB_OP_REAPED:
      gb_capture_context_reap (self, record->size);
      return TRUE;
    default:
      return FALSE;
    }
}
