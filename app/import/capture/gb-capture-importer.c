/* gb-capture-importer.c: reads Goldbar's own raw captures, and says what is wrong with the file. */
#include "import/capture/gb-capture-merge.h"
#include "import/gb-importer.h"

static void
explain_ending (const GbCaptureIndex *index, GbWriter *writer)
{
  const GbCaptureHeader *header = &index->header;

  if (index->is_growing)
    gb_writer_note_gap (writer, &(GbGap){ 0 },
                        _ ("The recording is still running, so this is only its part so far"));
  else if (header->ending == GB_CAPTURE_WRITE_FAILED)
    gb_writer_note_gap (
        writer, &(GbGap){ 0 },
        _ ("The recording ended early, because the capture could not be written: %s"),
        g_strerror (MIN (header->error_number, 4096)));
  else if (header->ending != GB_CAPTURE_COMPLETE)
    gb_writer_note_gap (
        writer, &(GbGap){ 0 },
        _ ("The recording was not finished, so the program may have run on after it"));
  if (header->start_time == 0)
    gb_writer_note_gap (writer, &(GbGap){ .effect = GB_GAP_TOO_LOW },
                        _ ("Recording was paused from start to end"));
}

static void
explain_losses (const GbCaptureIndex *index, GbWriter *writer)
{
  if (index->header.lost_events > 0)
    gb_writer_note_gap (writer, &(GbGap){ .count = index->header.lost_events },
                        _ ("Calls could not be logged, so totals may be wrong"));
  if (index->cut)
    gb_writer_note_gap (writer, &(GbGap){ 0 },
                        _ ("The capture is cut short, so totals may be wrong"));
  if (index->n_damaged > 0)
    gb_writer_note_gap (writer, &(GbGap){ .count = index->n_damaged },
                        _ ("Damaged parts of the capture were skipped, so totals may be wrong"));
  if (index->n_missing > 0)
    gb_writer_note_gap (
        writer, &(GbGap){ .count = index->n_missing },
        _ ("Threads have gaps in their records, and some stacks are missing after them"));
}

static void
explain_stack_check (const GbCaptureHeader *header, GbWriter *writer)
{
  g_autofree char *checked = g_strdup_printf ("%" G_GUINT64_FORMAT, header->checked_stacks);

  if (header->flags & GB_CAPTURE_CHECK_STACKS)
    gb_writer_set_property (writer, "checked_stacks", checked);
  if (header->differing_stacks > 0)
    gb_writer_warn (writer, header->differing_stacks, _ ("Stacks differ from libunwind's"));
}

static gboolean
read_records (GbCaptureIndex *index, GbInput *input, GbWriter *writer, GError **error)
{
  g_autofree GbCaptureTimeline *timeline = gb_capture_timeline_new (index, writer);
  GbCaptureGaps *gaps = gb_capture_gaps_new (writer);
  GbCaptureProcesses *processes = gb_capture_processes_new (timeline, gaps);
  GbCaptureStacks *stacks = gb_capture_stacks_new (writer, index->header.version);
  GbCaptureSide *side = gb_capture_side_new (timeline, processes, gaps);
  gboolean done = gb_capture_merge (index, input, &(GbCaptureNotes){ timeline, processes, gaps },
                                    stacks, side, error);

  index->n_damaged += gb_capture_side_finish (side);
  if (index->header.stop_time != 0 && gb_capture_processes_list_running (processes) != NULL)
    {
      gb_capture_timeline_move (timeline, index->header.stop_time);
      gb_writer_extend (writer);
    }
  explain_ending (index, writer);
  explain_losses (index, writer);
  explain_stack_check (&index->header, writer);
  gb_capture_stacks_finish (stacks);
  gb_capture_gaps_finish (gaps);

  gb_capture_stacks_free (stacks);
  gb_capture_processes_free (processes);
  gb_capture_gaps_free (gaps);
  return done;
}

static gboolean
probe (const guint8 *head, gsize length)
{
  return length >= strlen (GB_CAPTURE_MAGIC)
         && memcmp (head, GB_CAPTURE_MAGIC, strlen (GB_CAPTURE_MAGIC)) == 0;
}

static gboolean
read_capture (GbInput *input, GbWriter *writer, GError **error)
{
  g_autoptr (GbCaptureIndex) index = gb_capture_index_new (input, error);

  if (index == NULL)
    return FALSE;
  if (index->pieces->len == 0 && (index->cut || index->n_damaged > 0))
    return gb_fail (error, index->cut ? GB_ERROR_TRUNCATED : GB_ERROR_DAMAGED,
                    _ ("The capture is cut short or damaged before its first record"));
  return read_records (index, input, writer, error);
}

const GbImporter gb_capture_importer = { "capture", probe, read_capture };
