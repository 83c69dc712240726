/* gb-capture-side.c: the records that the launcher wrote. */
#include "import/capture/gb-capture-side.h"

#include "capture/gb-resident-format.h"
#include "import/capture/gb-capture-scans.h"
#include "import/kernel/gb-kernel-reader.h"
#include "import/resident/gb-resident-reader.h"

static const GbRangeMap *
get_own (GbCaptureProcesses *processes, guint32 id)
{
  const GbCaptureProcess *process = gb_capture_processes_find_by_id (processes, id);

  return process != NULL && process->maps != NULL ? process->maps->own : NULL;
}

static gpointer
begin_snapshots (GbCaptureProcesses *processes, GbWriter *writer)
{
  GbResidentRecording recording = { processes, gb_capture_processes_by_pid, get_own };

  return gb_resident_reader_new (writer, &recording);
}

static gboolean
read_snapshot (gpointer self, guint32 kind, const guint8 *data, gsize length)
{
  return gb_resident_reader_read (self, data, length, kind != GB_SIDE_MARKED_SNAPSHOT);
}

static const GbSideReader snapshot_reader = { GB_SIDE_SNAPSHOT, begin_snapshots, read_snapshot,
                                              (GDestroyNotify) gb_resident_reader_free,
                                              gb_resident_reader_pass_state };

static const GbSideReader *const readers[] = { &snapshot_reader, &gb_kernel_side_reader };

struct GbCaptureSide
{
  GbCaptureTimeline *timeline;
  GbCaptureProcesses *processes;
  GbCaptureGaps *gaps;
  GbWriter *writer;
  GbCaptureScans *scans;
  guint64 n_damaged;
  gpointer begun[G_N_ELEMENTS (readers)];
};

GbCaptureSide *
gb_capture_side_new (GbCaptureTimeline *timeline, GbCaptureProcesses *processes,
                     GbCaptureGaps *gaps)
{
  GbCaptureSide *self = g_new (GbCaptureSide, 1);

  *self = (GbCaptureSide){ timeline, processes, gaps, timeline->writer,
                           gb_capture_scans_new (timeline, processes) };
  return self;
}

guint64
gb_capture_side_finish (GbCaptureSide *self)
{
  guint64 n_damaged = self->n_damaged;

  for (guint i = 0; i < G_N_ELEMENTS (readers); i++)
    if (self->begun[i] != NULL)
      readers[i]->end (self->begun[i]);
  gb_capture_scans_free (self->scans);
  g_free (self);
  return n_damaged;
}

void
gb_capture_side_pass_state (GbCaptureSide *self, GbState *state)
{
  guint n = gb_state_pass (state, G_N_ELEMENTS (readers), G_N_ELEMENTS (readers));

  GB_STATE_NUMBER (state, self->n_damaged);
  gb_capture_scans_pass_state (self->scans, state);
  for (guint i = 0; i < MIN (n, G_N_ELEMENTS (readers)); i++)
    if (gb_state_pass (state, self->begun[i] != NULL, TRUE)
        && gb_state_require (state, readers[i]->pass_state != NULL))
      {
        self->begun[i] = self->begun[i] ?: readers[i]->begin (self->processes, self->writer);
        readers[i]->pass_state (self->begun[i], state);
      }
}

static void
read_mark (GbCaptureSide *self, GbCursor *data)
{
  g_autofree char *name = g_strndup ((const char *) data->data, data->size);

  gb_capture_timeline_mark (self->timeline, 0, 0, name);
}

static void
set_paused (GbCaptureSide *self, gboolean paused)
{
  if (!gb_capture_timeline_set_paused (self->timeline, paused) || paused)
    return;
  for (const GList *it = gb_capture_processes_list_running (self->processes); it; it = it->next)
    {
      const GbCaptureProcess *process = it->data;

      gb_capture_maps_claim_waiting (process->maps);
      gb_writer_expect_unseen_blocks (self->writer, process->id);
    }
}

static gboolean
read_process_news (GbCaptureSide *self, guint32 kind, GbCursor *data)
{
  guint64 number = gb_cursor_u64 (data);
  guint64 value = gb_cursor_u64 (data);
  GbCaptureProcess *process = gb_capture_processes_find (self->processes, number);
  GbWriter *writer = self->writer;

  if (process == NULL || data->failed)
    return !data->failed;
  if (kind == GB_SIDE_EXIT)
    gb_capture_processes_leave (self->processes, process);
  else if (process->maps != NULL && !self->timeline->paused
           && !(process->is_exiting && self->timeline->index->header.version >= 2))
    {
      GbTraits traits = { .kind = gb_writer_string (writer, GB_COUNTER_RESIDENT) };

      gb_writer_counter (
          writer, gb_writer_key (writer, process->id, 0, 0, gb_writer_traits (writer, &traits)),
          value);
    }
  return TRUE;
}

static gboolean
read_code (GbCaptureSide *self, GbCursor *data)
{
  guint32 number = gb_cursor_u64 (data);
  GbCaptureProcess *process = gb_capture_processes_find (self->processes, number);

  if (!data->failed
      && gb_capture_code_read (self->timeline->code, number,
                               (const char *) data->data + data->offset, gb_cursor_left (data))
      && process != NULL && process->maps != NULL)
    gb_capture_maps_note_new_code (process->maps);
  return !data->failed;
}

static gboolean
pass_to_reader (GbCaptureSide *self, guint32 kind, const GbCursor *data)
{
  for (guint i = 0; i < G_N_ELEMENTS (readers); i++)
    if (kind - readers[i]->first_kind < 256)
      {
        if (self->begun[i] == NULL)
          self->begun[i] = readers[i]->begin (self->processes, self->writer);
        return readers[i]->read (self->begun[i], kind, data->data, data->size);
      }
  gb_writer_warn (self->writer, 1,
                  _ ("Records of a kind that this Goldbar does not know were skipped"));
  return TRUE;
}

static gboolean
read_side_text (GbWriter *writer, guint32 kind, GbCursor *data)
{
  const char *name = kind == GB_SIDE_PROPERTY ? gb_cursor_string (data) : NULL;
  g_autofree char *text =
      g_strndup ((const char *) data->data + data->offset, gb_cursor_left (data));

  if (kind == GB_SIDE_WARNING)
    gb_writer_relay_warning (writer, text);
  else if (name != NULL && name[0] != '\0')
    gb_writer_set_property (writer, name, text);
  return !data->failed;
}

static gboolean
read_record (GbCaptureSide *self, guint64 time, guint32 kind, GbCursor *data)
{
  const GbCaptureHeader *header = &self->timeline->index->header;

  if (kind == GB_SIDE_WARNING || kind == GB_SIDE_PROPERTY)
    return read_side_text (self->writer, kind, data);
  if (kind == GB_SIDE_GAP)
    return gb_capture_gaps_read_side (self->gaps, data);
  if (kind == GB_SIDE_CODE)
    return read_code (self, data);
  if (kind == GB_SIDE_EXEC)
    return gb_capture_gaps_read_exec (self->gaps, data);
  if (header->stop_time != 0 && time > header->stop_time)
    return TRUE;
  gb_capture_timeline_move (self->timeline, time);
  if (kind == GB_SIDE_EXIT || kind == GB_SIDE_RESIDENT_SIZE)
    return read_process_news (self, kind, data);
  if (kind - GB_SIDE_SCAN < 256)
    return gb_capture_scans_read (self->scans, kind, data);
  if (kind == GB_SIDE_PAUSE || kind == GB_SIDE_RESUME)
    set_paused (self, kind == GB_SIDE_PAUSE);
  else if (kind == GB_SIDE_MARK)
    read_mark (self, data);
  else if (time == 0 || (!self->timeline->paused && time >= header->start_time))
    return pass_to_reader (self, kind, data);
  return TRUE;
}

guint64
gb_capture_side_read (GbCaptureSide *self, const guint8 **at, const guint8 *end, guint64 limit)
{
  while (*at < end)
    {
      GbCursor rest = gb_cursor_make (*at, end - *at);
      guint64 time = gb_cursor_u64 (&rest);
      guint32 kind = gb_cursor_u32 (&rest);
      guint32 length = gb_cursor_u32 (&rest);
      GbCursor data = gb_cursor_make (gb_cursor_take (&rest, length), length);
      guint64 stamp =
          MIN (gb_capture_index_get_stamp (self->timeline->index, time), GB_NO_STAMP - 1);

      if (rest.failed)
        break;
      if (stamp > limit)
        return stamp;
      *at += rest.offset;
      self->n_damaged += !read_record (self, time, kind, &data);
    }
  return GB_NO_STAMP;
}
