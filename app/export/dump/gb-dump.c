/* gb-dump.c: decides which rows a trace becomes, and in what order.
 *
 * The events, and the starts and ends of blocks, are merged by tick.  A Windows event is written as
 * itself, and reading it back has its effect again.  Blocks that other events made (malloc, mmap)
 * are written as the Windows rows that would make the same blocks.
 */
#include "export/dump/gb-dump.h"

#include "analysis/pivot/gb-result.h"
#include "export/dump/gb-dump-printer.h"

/* Blocks without an address get one from their tick, far from any real one. */
#define INVENTED_ADDRESS(tick) (G_GUINT64_CONSTANT (1) << 60 | (tick) << 4)

typedef enum
{
  HEAP_ENDS,
  HEAP_STARTS,
  CONTIGUOUS_ENDS,
  CONTIGUOUS_STARTS,
  IMAGE_ENDS,
  IMAGE_STARTS,
  COMMIT_ENDS,
  COMMIT_STARTS,
  EVENTS, /* last, so that a block comes before the event that it also is */
  N_STREAMS
} StreamId;

static const struct
{
  const char *table;
  const char *time;
  const char *row;
  const char *own_events; /* how the names start of the events that are replayed instead */
} plans[N_STREAMS] = {
  [HEAP_ENDS] = { "heap", "end", "HeapFree" },
  [HEAP_STARTS] = { "heap", "start", "HeapAlloc" },
  [CONTIGUOUS_ENDS] = { "contiguous", "end", "ContiguousMemoryFree" },
  [CONTIGUOUS_STARTS] = { "contiguous", "start", "ContiguousMemoryGeneration" },
  [IMAGE_ENDS] = { "images", "end", "I-End", "I-" },
  [IMAGE_STARTS] = { "images", "start", "I-Start", "I-" },
  [COMMIT_ENDS] = { "commit", "end", "VirtualFree", "Virtual" },
  [COMMIT_STARTS] = { "commit", "start", "VirtualAlloc", "Virtual" },
  [EVENTS] = { "events", "time" },
};

typedef struct
{
  GbResult *result;
  gboolean has_ends;
  gboolean has_metadata;
  GbTick tick; /* of its current row; GB_TICK_NEVER after the last */
  gint64 time;
  GbOrigin origin;
  guint64 metadata;
  gboolean by_exit;
  gboolean by_free;
} Stream;

typedef struct
{
  const GbCatalog *catalog;
  GbDumpPrinter *printer;
  Stream streams[N_STREAMS];
  gint64 duration;
  GbTick block_tick; /* of the last heap or contiguous change, whose event is not written again */
  GbDumpRow held;    /* a heap free that may be half of a HeapRealloc */
  GbDumpRow previous;
  gboolean has_process_rows;
  gboolean has_thread_rows;
  gboolean has_contiguous_rows;
  guint8 *seen_processes;
  guint8 *seen_threads;
  GHashTable *used_pids;
} Dump;

static gboolean
advance (Stream *self, GError **error)
{
  GError *failure = NULL;
  const GbValue *values = gb_result_next (self->result, &failure);

  self->tick = GB_TICK_NEVER;
  if (failure != NULL)
    g_propagate_error (error, failure);
  if (values == NULL)
    return failure == NULL;

  self->origin = *gb_result_get_origin (self->result);
  self->tick = self->has_ends ? self->origin.end : self->origin.start;
  self->time = values[0].number;
  self->metadata = self->has_metadata && !values[1].absent ? values[1].number : 0;
  self->by_exit = self->has_ends && g_str_equal (values[1].text, "exit");
  self->by_free = self->has_ends && g_str_equal (values[1].text, "free");
  return TRUE;
}

static gboolean
open_stream (Stream *self, GbTrace *trace, StreamId id, GCancellable *cancellable, GError **error)
{
  g_autoptr (GbView) view = gb_view_new (gb_table_find (plans[id].table, NULL));

  self->tick = GB_TICK_NEVER;
  if (!gb_trace_has_table (trace, view->table))
    return TRUE;

  /* Processes may exit after the end of the whole trace. */
  view->range = (GbRange){ 0, GB_TIME_END - 1 };
  view->sort = g_strdup (plans[id].time);
  gb_view_place_column (view, plans[id].time, FALSE, 0);
  self->has_ends = g_str_equal (plans[id].time, "end");
  self->has_metadata = id == EVENTS;
  if (self->has_metadata)
    gb_view_place_column (view, "metadata", FALSE, 1);
  if (self->has_ends)
    {
      gb_view_place_column (view, "ended_by", FALSE, 1);
      gb_view_add_filter (view, "NOT [ended_by]:=\"never\"");
    }
  self->result = gb_result_new (trace, view, NULL, cancellable, error);
  return self->result != NULL && advance (self, error);
}

static const char *
get_event (Dump *self, guint32 key)
{
  guint32 traits = gb_catalog_key (self->catalog, key)->traits;
  guint32 event = gb_catalog_traits (self->catalog, traits)->event;

  return event != 0 ? gb_catalog_string (self->catalog, event) : "";
}

/* Gives a process or a thread the row that names it, in traces that have no such events. */
static void
introduce (Dump *self, const GbDumpRow *row)
{
  guint32 process = row->key.process, thread = row->key.thread;

  if (process != 0 && !self->seen_processes[process])
    {
      guint32 pid = gb_catalog_process (self->catalog, process)->pid;
      gboolean reused = !g_hash_table_add (self->used_pids, GUINT_TO_POINTER (pid));
      gboolean is_start =
          g_str_equal (row->name, "P-Start") || g_str_equal (row->name, "P-DCStart");

      self->seen_processes[process] = TRUE;
      if (!is_start && (reused || !self->has_process_rows))
        gb_dump_printer_print (
            self->printer,
            &(GbDumpRow){ reused ? "P-Start" : "P-DCStart", row->time, { process } });
    }
  if (thread != 0 && !self->seen_threads[thread] && !self->has_thread_rows)
    {
      self->seen_threads[thread] = TRUE;
      if (gb_catalog_thread (self->catalog, thread)->process == process)
        gb_dump_printer_print (self->printer,
                               &(GbDumpRow){ "T-DCStart", row->time, { process, thread } });
    }
}

static void
print (Dump *self, const GbDumpRow *row)
{
  introduce (self, row);
  if (g_str_has_prefix (row->name, "I-"))
    gb_dump_printer_place_image (self->printer, &row->key, row->address);
  gb_dump_printer_print (self->printer, row);
  self->previous = *row;
}

static void
release_held (Dump *self)
{
  if (self->held.name != NULL)
    print (self, &self->held);
  self->held.name = NULL;
}

static void
emit (Dump *self, const GbDumpRow *row)
{
  release_held (self);
  print (self, row);
}

static GbDumpRow
make_row (Dump *self, const Stream *stream, const char *name, guint32 key)
{
  GbDumpRow row = { name, stream->time / 1000, *gb_catalog_key (self->catalog, key),
                    stream->origin.address, stream->origin.scaled_size };

  /* An exit after the end of the trace must stay after it when times are rounded. */
  if (stream->time >= self->duration)
    row.time = MAX (row.time, (guint64) (self->duration + 999) / 1000);
  row.flags = gb_catalog_traits (self->catalog, row.key.traits)->flags;
  return row;
}

static gboolean
follows (Dump *self, const char *name, guint32 process)
{
  return self->held.name == NULL && g_strcmp0 (self->previous.name, name) == 0
         && self->previous.key.process == process;
}

static void
write_exit (Dump *self, const Stream *stream)
{
  GbDumpRow row = make_row (self, stream, "P-End", stream->origin.key);

  row.key = (GbKey){ row.key.process };
  if (!follows (self, "P-End", row.key.process))
    emit (self, &row);
}

static void
write_event (Dump *self, const Stream *stream)
{
  GbDumpRow row = make_row (self, stream, get_event (self, stream->origin.key), stream->origin.key);

  row.metadata = stream->metadata;
  if (stream->time >= self->duration)
    row.name = "P-End";
  if (stream->tick != self->block_tick && *row.name != '\0')
    emit (self, &row);
}

static void
write_block (Dump *self, StreamId id)
{
  const Stream *stream = &self->streams[id];
  guint32 key = stream->has_ends && stream->origin.free_key != 0 ? stream->origin.free_key
                                                                 : stream->origin.key;
  const char *event = get_event (self, key);
  GbDumpRow row = make_row (self, stream, plans[id].row, key);

  self->block_tick = stream->tick;
  if (row.address == 0)
    row.address = INVENTED_ADDRESS (stream->origin.start);

  if (id == HEAP_ENDS && *event == '\0')
    {
      if (follows (self, "HeapDestroy", row.key.process))
        return;
      release_held (self);
      self->held = row;
      return;
    }
  if (id == HEAP_STARTS && g_str_equal (event, "HeapRealloc"))
    {
      row.name = event;
      row.metadata = row.address;
      if (self->held.name != NULL && self->held.address == row.address)
        {
          row.old_size = self->held.size;
          self->held.name = NULL;
        }
    }
  emit (self, &row);
}

static int
compare_pieces (gconstpointer data_a, gconstpointer data_b)
{
  const GbOrigin *a = data_a, *b = data_b;

  if (a->key != b->key)
    return a->key < b->key ? -1 : 1;
  return (a->address > b->address) - (a->address < b->address);
}

/* Writes all that starts or ends at the stream's tick, with the pieces that touch put together. */
static gboolean
write_ranges (Dump *self, StreamId id, GError **error)
{
  g_autoptr (GArray) pieces = g_array_new (FALSE, FALSE, sizeof (GbOrigin));
  Stream *stream = &self->streams[id];
  Stream whole = *stream;

  while (stream->tick == whole.tick)
    {
      if (stream->has_ends && stream->origin.free_key != 0)
        stream->origin.key = stream->origin.free_key;
      if (!g_str_has_prefix (get_event (self, stream->origin.key), plans[id].own_events))
        g_array_append_val (pieces, stream->origin);
      if (!advance (stream, error))
        return FALSE;
    }

  g_array_sort (pieces, compare_pieces);
  for (guint i = 0; i < pieces->len;)
    {
      const GbOrigin *all = &g_array_index (pieces, GbOrigin, 0);
      GbDumpRow row;

      for (whole.origin = all[i++]; i < pieces->len && all[i].key == whole.origin.key
                                    && all[i].address == whole.origin.address + whole.origin.size;
           i++)
        whole.origin.scaled_size = whole.origin.size += all[i].size;
      row = make_row (self, &whole, plans[id].row, whole.origin.key);
      row.flags = stream->has_ends ? GB_MEM_DECOMMIT : GB_MEM_COMMIT;
      emit (self, &row);
    }
  return TRUE;
}

static gboolean
write_next (Dump *self, StreamId id, GError **error)
{
  Stream *stream = &self->streams[id];

  /* A block that was overwritten needs no row: the next one overwrites it again. */
  if (id == EVENTS)
    write_event (self, stream);
  else if (stream->by_exit)
    write_exit (self, stream);
  else if (stream->has_ends && !stream->by_free)
    return advance (stream, error);
  else if (plans[id].own_events != NULL)
    return write_ranges (self, id, error);
  else
    write_block (self, id);
  return advance (stream, error);
}

/* An image that only the closing rundown lists has had frames long before its row. */
static gboolean
place_images (Dump *self, GbTrace *trace, GCancellable *cancellable, GError **error)
{
  Stream images = { 0 };
  gboolean ok = open_stream (&images, trace, IMAGE_STARTS, cancellable, error);

  for (; ok && images.tick == 0; ok = advance (&images, error))
    gb_dump_printer_place_image (self->printer, gb_catalog_key (self->catalog, images.origin.key),
                                 images.origin.address);
  g_clear_pointer (&images.result, gb_result_free);
  return ok;
}

static gboolean
write_rows (Dump *self, FILE *stream, GbProgress *progress, GError **error)
{
  while (!ferror (stream))
    {
      StreamId first = 0;

      for (StreamId id = 1; id < N_STREAMS; id++)
        if (self->streams[id].tick < self->streams[first].tick)
          first = id;
      if (self->streams[first].tick == GB_TICK_NEVER)
        break;
      gb_progress_set (progress, self->streams[first].time, self->duration);
      if (!write_next (self, first, error))
        return FALSE;
    }
  release_held (self);
  return TRUE;
}

/* Only with addresses can a reader tell an allocation that failed, or match a free. */
static gboolean
places_contiguous (const Dump *self)
{
  const Stream *starts = &self->streams[CONTIGUOUS_STARTS];

  return starts->tick != GB_TICK_NEVER
             ? starts->origin.address != 0 || self->streams[CONTIGUOUS_ENDS].tick != GB_TICK_NEVER
             : self->has_contiguous_rows;
}

gboolean
gb_dump_write (GbTrace *trace, const char *name, FILE *stream, GbProgress *progress,
               GCancellable *cancellable, GError **error)
{
  const GbCatalog *catalog = gb_trace_get_catalog (trace);
  g_autofree guint8 *seen_processes = g_malloc0 (catalog->processes->len);
  g_autofree guint8 *seen_threads = g_malloc0 (catalog->threads->len);
  g_autoptr (GHashTable) used_pids = g_hash_table_new (NULL, NULL);
  g_autoptr (GbDumpPrinter) printer = NULL;
  Dump self = { .catalog = catalog,
                .duration = gb_trace_get_duration (trace),
                .block_tick = GB_TICK_NEVER,
                .seen_processes = seen_processes,
                .seen_threads = seen_threads,
                .used_pids = used_pids };
  gboolean ok = TRUE;

  gb_progress_begin (progress, _ ("Writing the dump"));
  for (guint i = 1; i < catalog->traits->len; i++)
    {
      const char *event = gb_catalog_string (catalog, gb_catalog_traits (catalog, i)->event);

      self.has_process_rows |= event != NULL && g_str_has_prefix (event, "P-");
      self.has_thread_rows |= event != NULL && g_str_has_prefix (event, "T-");
      self.has_contiguous_rows |= g_strcmp0 (event, plans[CONTIGUOUS_STARTS].row) == 0;
    }
  for (StreamId id = 0; id < N_STREAMS && ok; id++)
    ok = open_stream (&self.streams[id], trace, id, cancellable, error);

  if (ok)
    {
      self.printer = printer = gb_dump_printer_new (trace, name, places_contiguous (&self), stream);
      ok = place_images (&self, trace, cancellable, error)
           && write_rows (&self, stream, progress, error);
    }
  for (StreamId id = 0; id < N_STREAMS; id++)
    g_clear_pointer (&self.streams[id].result, gb_result_free);
  return ok;
}
