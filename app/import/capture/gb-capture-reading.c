/* gb-capture-reading.c: the objects that read one capture, and what is wrong with that file. */
#include "import/capture/gb-capture-reading.h"

#define STATE_VERSION 1

GbCaptureReading *
gb_capture_reading_new (GbCaptureIndex *index, GbWriter *writer)
{
  GbCaptureReading *self = g_new0 (GbCaptureReading, 1);
  GbCaptureNotes *notes = &self->notes;

  self->index = index;
  self->writer = writer;
  if (index->header.sample_interval != 0)
    gb_writer_note_sampling (writer, GB_LAYER_BIT (GB_LAYER_HEAP), index->header.sample_interval);
  notes->timeline = gb_capture_timeline_new (index, writer);
  notes->timeline->code = gb_capture_code_new (writer);
  notes->gaps = gb_capture_gaps_new (writer);
  notes->processes = gb_capture_processes_new (notes->timeline, notes->gaps);
  self->stacks = gb_capture_stacks_new (writer, index->header.version);
  self->side = gb_capture_side_new (notes->timeline, notes->processes, notes->gaps);
  self->merge = gb_capture_merge_new (index, notes, self->stacks, self->side);
  return self;
}

void
gb_capture_reading_free (GbCaptureReading *self)
{
  gb_capture_merge_free (self->merge);
  g_clear_pointer (&self->side, gb_capture_side_finish);
  gb_capture_stacks_free (self->stacks);
  gb_capture_processes_free (self->notes.processes);
  gb_capture_gaps_free (self->notes.gaps);
  gb_capture_code_free (self->notes.timeline->code);
  g_free (self->notes.timeline);
  g_free (self);
}

void
gb_capture_reading_pass_state (GbCaptureReading *self, GbState *state)
{
  gb_state_require (state, gb_state_pass (state, STATE_VERSION, G_MAXUINT) == STATE_VERSION);
  GB_STATE_INDEX (state, self->notes.timeline->time, G_MAXINT64 / 2);
  GB_STATE_INDEX (state, self->notes.timeline->paused, 2);
  gb_capture_index_pass_state (self->index, state);
  gb_capture_gaps_pass_state (self->notes.gaps, state);
  gb_capture_processes_pass_state (self->notes.processes, state);
  gb_capture_code_pass_state (self->notes.timeline->code, state);
  gb_capture_stacks_pass_state (self->stacks, state);
  gb_capture_side_pass_state (self->side, state);
  gb_capture_merge_pass_state (self->merge, state);
}

static void
explain_ending (const GbCaptureIndex *index, GbWriter *writer)
{
  const GbCaptureHeader *header = &index->header;

  if (index->is_growing)
    gb_writer_note_gap (writer, &(GbGap){ .after_end = TRUE },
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

void
gb_capture_reading_explain (GbCaptureReading *self, GbWriter *writer)
{
  explain_ending (self->index, writer);
  explain_losses (self->index, writer);
  explain_stack_check (&self->index->header, writer);
  gb_capture_processes_explain (self->notes.processes, writer);
  gb_capture_stacks_finish (self->stacks, writer);
  gb_capture_gaps_finish (self->notes.gaps, writer, self->index->header.version,
                          self->index->is_growing);
}

void
gb_capture_reading_finish (GbCaptureReading *self)
{
  guint64 stop_time = self->index->header.stop_time;

  self->index->n_damaged += gb_capture_side_finish (g_steal_pointer (&self->side));
  gb_capture_processes_finish (self->notes.processes);
  if (stop_time != 0 && gb_capture_processes_list_running (self->notes.processes) != NULL)
    {
      gb_capture_timeline_move (self->notes.timeline, stop_time);
      gb_writer_extend (self->writer);
    }
  gb_capture_reading_explain (self, self->writer);
}
