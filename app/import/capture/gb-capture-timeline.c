/* gb-capture-timeline.c: how far the import of a capture has come. */
#include "import/capture/gb-capture-timeline.h"

GbCaptureTimeline *
gb_capture_timeline_new (const GbCaptureIndex *index, GbWriter *writer)
{
  GbCaptureTimeline *self = g_new0 (GbCaptureTimeline, 1);

  self->writer = writer;
  self->index = index;
  self->call_stamp = GB_NO_STAMP;
  return self;
}

void
gb_capture_timeline_hand_over (GbCaptureTimeline *self)
{
  guint64 interval = self->index->header.sample_interval;

  if (interval != 0)
    gb_writer_sampled_calls (self->writer, interval, self->calls, self->n_calls);
  else
    gb_writer_heap_calls (self->writer, self->calls, self->n_calls);
  self->n_calls = 0;
}

void
gb_capture_timeline_move (GbCaptureTimeline *self, guint64 time)
{
  gb_capture_timeline_hand_over (self);
  gb_writer_set_time (self->writer, gb_capture_timeline_advance (self, time));
}

void
gb_capture_timeline_move_to_stamp (GbCaptureTimeline *self, guint64 stamp)
{
  gb_capture_timeline_move (self, gb_capture_timeline_get_time (self, stamp));
}

void
gb_capture_timeline_mark (GbCaptureTimeline *self, guint32 process, guint32 thread,
                          const char *name)
{
  gb_writer_set_time (self->writer, ++self->time);
  gb_writer_mark (self->writer, process, thread, name);
}

gboolean
gb_capture_timeline_set_paused (GbCaptureTimeline *self, gboolean paused)
{
  if (self->paused == paused)
    return FALSE;
  self->paused = paused;
  if (self->time > 0)
    gb_capture_timeline_mark (self, 0, 0, paused ? GB_MARK_PAUSED : GB_MARK_RESUMED);
  return TRUE;
}
