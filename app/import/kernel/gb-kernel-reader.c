/* gb-kernel-reader.c: checks the entries of kernel side records and hands their events on. */
#include "import/kernel/gb-kernel-reader.h"

#include "base/containers/gb-containers.h"
#include "base/gb-cursor.h"
#include "import/kernel/gb-kernel-pairing.h"

#define PAGE_SIZE_LIMIT (1 << 20)

typedef struct
{
  GbCaptureProcesses *processes;
  GbWriter *writer;
  GbKernelPairing *pairing; /* NULL before the start entry */
  GHashTable *strangers;    /* the processes that these events added */

  /* From the capture's numbers to the catalog's. */
  GArray *strings;
  GArray *frames;
  GArray *stacks;
  GArray *depths; /* of the stacks */
} Reader;

static guint32
translate (const GArray *numbering, guint32 number, GbCursor *cursor)
{
  cursor->failed |= number >= numbering->len;
  return cursor->failed ? 0 : g_array_index (numbering, guint32, number);
}

static guint32
read_number (const GArray *numbering, GbCursor *cursor)
{
  return translate (numbering, gb_cursor_u32 (cursor), cursor);
}

static gboolean
define (GArray *numbering, guint32 id)
{
  g_array_append_val (numbering, id);
  return TRUE;
}

static gpointer
begin (GbCaptureProcesses *processes, GbWriter *writer)
{
  Reader *self = g_new0 (Reader, 1);

  self->processes = processes;
  self->writer = writer;
  self->strangers = g_hash_table_new (NULL, NULL);
  self->strings = gb_array_new_numbered (sizeof (guint32));
  self->frames = gb_array_new_numbered (sizeof (guint32));
  self->stacks = gb_array_new_numbered (sizeof (guint32));
  self->depths = gb_array_new_numbered (sizeof (guint32));
  return self;
}

static gboolean
read_start (Reader *self, GbCursor *cursor)
{
  guint32 version = gb_cursor_u32 (cursor), page_size = gb_cursor_u32 (cursor);
  gboolean whole_system = gb_cursor_u8 (cursor);

  if (cursor->failed || self->pairing != NULL || version != GB_KERNEL_VERSION || page_size == 0
      || page_size > PAGE_SIZE_LIMIT)
    return FALSE;
  self->pairing = gb_kernel_pairing_new (self->writer, page_size);
  if (!whole_system)
    gb_writer_note_gap (
        self->writer, &(GbGap){ GB_KERNEL_LAYERS, .effect = GB_GAP_TOO_HIGH },
        _ ("Only the program's own kernel events were recorded. A free made by another "
           "task is unseen, so pool and contiguous blocks that stay outstanding may "
           "not be leaks; --system sees those frees"));
  else
    gb_writer_warn (self->writer, 0,
                    _ ("The kernel does not trace bulk and RCU frees, so what stays outstanding in "
                       "some slab caches is an upper bound. goldbar info lists them"));
  return TRUE;
}

static gboolean
read_frame (Reader *self, GbCursor *cursor)
{
  guint kind = gb_cursor_u8 (cursor);
  guint32 path = read_number (self->strings, cursor), name = read_number (self->strings, cursor);
  guint64 offset = gb_cursor_u64 (cursor);
  GbModule module = { .kind = GB_MODULE_ELF, .path = path, .debug_id = name };
  GbWriter *writer = self->writer;

  if (cursor->failed || kind > GB_FRAME_INSTRUCTION)
    return FALSE;
  if (kind != GB_FRAME_OF_KERNEL)
    return define (self->frames,
                   gb_writer_location (writer, path != 0 ? gb_writer_module (writer, &module) : 0,
                                       offset, kind == GB_FRAME_INSTRUCTION));
  if (name == 0)
    return define (self->frames, gb_writer_location (writer, 0, offset, FALSE));

  module = (GbModule){ .path = path != 0 ? path : gb_writer_string (writer, GB_KERNEL_MODULE) };
  return define (self->frames, gb_writer_add_location (writer, gb_writer_module (writer, &module),
                                                       offset, &(GbSymbol){ name }, 1));
}

static gboolean
read_stack (Reader *self, GbCursor *cursor)
{
  guint32 number = gb_cursor_u32 (cursor), frame = read_number (self->frames, cursor);
  guint32 parent = translate (self->stacks, number, cursor);
  guint32 depth = translate (self->depths, number, cursor) + 1;

  return !cursor->failed && frame != 0 && depth <= GB_STACK_DEPTH_LIMIT
         && define (self->stacks, gb_writer_stack (self->writer, parent, frame))
         && define (self->depths, depth);
}

/* Only these events name a process that the recorder is not in, and before its exec it still has
 * its parent's name. */
static guint32
find_process (Reader *self, guint32 pid, guint32 name)
{
  GbCatalog *catalog = gb_writer_get_catalog (self->writer);
  guint n_known = catalog->processes->len;
  guint32 id =
      gb_capture_processes_by_pid (self->processes, pid, gb_catalog_string (catalog, name));
  GbProcess *process = gb_catalog_process (catalog, id);

  if (id >= n_known)
    g_hash_table_add (self->strangers, GUINT_TO_POINTER (id));
  else if (process->name != name && name != 0 && process->command == 0
           && g_hash_table_contains (self->strangers, GUINT_TO_POINTER (id)))
    process->name = name;
  return id;
}

static gboolean
read_event (Reader *self, GbCursor *cursor)
{
  GbKernelEvent event = { .tracepoint = gb_cursor_u8 (cursor) };
  guint32 pid, tid, name;

  event.reclaimable = gb_cursor_u8 (cursor) != 0;
  pid = gb_cursor_u32 (cursor);
  tid = gb_cursor_u32 (cursor);
  name = read_number (self->strings, cursor);
  event.stack = read_number (self->stacks, cursor);
  event.cache = read_number (self->strings, cursor);
  event.address = gb_cursor_u64 (cursor);
  event.amount = gb_cursor_u64 (cursor);
  if (cursor->failed || event.tracepoint >= GB_N_TRACEPOINTS || self->pairing == NULL)
    return FALSE;

  event.process = find_process (self, pid, name);
  event.thread = gb_capture_processes_thread (self->processes, event.process, tid);
  return gb_kernel_pairing_add (self->pairing, &event);
}

static gboolean
read_entry (Reader *self, GbCursor *cursor)
{
  const char *text;
  guint64 count;

  switch (gb_cursor_u8 (cursor))
    {
    case GB_KERNEL_START:
      return read_start (self, cursor);
    case GB_KERNEL_STRING:
      return (text = gb_cursor_string (cursor)) != NULL
             && define (self->strings, gb_writer_string (self->writer, text));
    case GB_KERNEL_FRAME:
      return read_frame (self, cursor);
    case GB_KERNEL_STACK:
      return read_stack (self, cursor);
    case GB_KERNEL_EVENT:
      return read_event (self, cursor);
    case GB_KERNEL_LOST:
      if ((count = gb_cursor_u64 (cursor)) > 0)
        gb_kernel_warn_lost (self->writer, count);
      return !cursor->failed;
    case GB_KERNEL_WARNING:
      if ((text = gb_cursor_string (cursor)) != NULL)
        gb_writer_warn (self->writer, 0, "%s", text);
      return text != NULL;
    default:
      return FALSE;
    }
}

static gboolean
read_record (gpointer data, guint32 kind, const guint8 *bytes, gsize length)
{
  GbCursor cursor = gb_cursor_make (bytes, length);

  while (gb_cursor_left (&cursor) > 0)
    if (!read_entry (data, &cursor))
      return FALSE;
  return TRUE;
}

static void
end (gpointer data)
{
  Reader *self = data;

  g_clear_pointer (&self->pairing, gb_kernel_pairing_free);
  g_hash_table_unref (self->strangers);
  g_array_unref (self->strings);
  g_array_unref (self->frames);
  g_array_unref (self->stacks);
  g_array_unref (self->depths);
  g_free (self);
}

const GbSideReader gb_kernel_side_reader = { GB_SIDE_KERNEL, begin, read_record, end };
