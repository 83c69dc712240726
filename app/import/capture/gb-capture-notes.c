/* gb-capture-notes.c: hands each record with a payload to the object that it concerns. */
#include "import/capture/gb-capture-notes.h"

#include "import/capture/gb-capture-text.h"

static gboolean
read_custom (const GbCaptureNotes *self, const GbCaptureProcess *process, const GbCaptureCall *call,
             gboolean allocates, GbCursor *payload)
{
  GbWriter *writer = self->timeline->writer;
  guint64 metadata = gb_cursor_u64 (payload);
  guint64 number = gb_cursor_u64 (payload);
  GbTraits traits = { 0 };
  guint32 key;

  if (payload->failed || number > GB_HEAPTRACK_ALLOCATOR + GB_MAX_NAMED_ALLOCATORS)
    return FALSE;
  traits.allocator = gb_capture_processes_allocator (self->processes, process, number);
  if (allocates || !self->timeline->paused)
    traits.event = gb_writer_string (writer, allocates ? "CustomAlloc" : "CustomFree");
  key = gb_writer_key (writer, process->id, call->thread, call->stack,
                       gb_writer_traits (writer, &traits));
  (allocates ? gb_writer_custom_alloc : gb_writer_custom_free) (writer, key, call->address,
                                                                call->size, metadata);
  return TRUE;
}

static void
read_thread (const GbCaptureNotes *self, GbCaptureAuthor *author, const GbRecord *record,
             GbCursor *payload)
{
  GbWriter *writer = self->timeline->writer;
  gboolean is_new = record->op == GB_OP_THREAD && record->stack == 0;
  guint32 thread;

  /* A stream passes on only when its thread has gone. */
  if (record->op == GB_OP_THREAD && author->founder != 0)
    gb_capture_processes_end_thread (self->processes, author->founder);
  thread = (is_new ? gb_capture_processes_new_thread : gb_capture_processes_thread) (
      self->processes, author->process->id, record->size);
  gb_catalog_thread (gb_writer_get_catalog (writer), thread)->name =
      gb_capture_take_text (writer, payload);
  if (record->op == GB_OP_THREAD)
    {
      author->thread = thread;
      author->founder = is_new ? thread : 0;
    }
}

gboolean
gb_capture_notes_read (const GbCaptureNotes *self, GbCaptureAuthor *author, const GbRecord *record,
                       guint64 address, guint32 stack, GbCursor *payload)
{
  GbWriter *writer = self->timeline->writer;
  GbCaptureProcess *process = author->process;
  GbCaptureCall call = { author->thread, stack, address, record->size };
  guint32 text;

  switch (record->op)
    {
    case GB_OP_THREAD:
    case GB_OP_THREAD_NAME:
      read_thread (self, author, record, payload);
      return TRUE;
    case GB_OP_PROCESS:
      return gb_capture_processes_describe (self->processes, process, call.thread, record->size,
                                            payload);
    case GB_OP_FORK:
      gb_capture_processes_fork (self->processes, process, record->size);
      return TRUE;
    case GB_OP_EXITING:
      gb_capture_maps_check_commit (process->maps, record->size);
      gb_capture_processes_hear_exit (self->processes, process, record->stack == 0);
      return TRUE;
    case GB_OP_REAPED:
      gb_capture_processes_reap (self->processes, record->size);
      return TRUE;
    case GB_OP_EXEC:
      gb_capture_process_hear_exec (process, record->size, gb_cursor_left (payload) == 0);
      gb_capture_gaps_note_exec (self->gaps, record->size, record->stack,
                                 gb_capture_take_text (writer, payload));
      return TRUE;
    case GB_OP_NOTICE:
      gb_capture_gaps_note_notice (self->gaps, process->id, record, payload);
      return TRUE;
    case GB_OP_MODULE:
      return gb_capture_maps_read_module (process->maps, &call, process->executable, payload);
    case GB_OP_OWN:
      gb_capture_maps_add_own (process->maps, address, record->size);
      return TRUE;
    case GB_OP_MAP:
      return gb_capture_maps_read_map (process->maps, &call, &author->remap, payload);
    case GB_OP_CUSTOM_ALLOC:
    case GB_OP_CUSTOM_FREE:
      return read_custom (self, process, &call, record->op == GB_OP_CUSTOM_ALLOC, payload);
    case GB_OP_ALLOCATOR_NAME:
      gb_capture_processes_name_allocator (self->processes, process, record->size,
                                           gb_capture_take_text (writer, payload));
      return TRUE;
    case GB_OP_MARK:
      text = gb_capture_take_text (writer, payload);
      gb_capture_timeline_mark (self->timeline, process->id, call.thread,
                                gb_catalog_string (gb_writer_get_catalog (writer), text));
      return TRUE;
    default:
      return FALSE;
    }
}
