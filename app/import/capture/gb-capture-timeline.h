/* gb-capture-timeline.h: how far the import of a capture has come, and whether it is in a pause.
 *
 * Heap calls wait here, to reach the writer in batches.  So move the timeline before any other call
 * to the writer that takes effect at a time.  Times are rounded down to the microsecond, which
 * makes the store much smaller; the order of events is kept exactly.
 */
#pragma once

#include "import/capture/gb-capture-code.h"
#include "import/capture/gb-capture-index.h"
#include "store/gb-writer.h"

typedef struct
{
  GbWriter *writer;
  GbCaptureCode *code; /* borrowed */
  const GbCaptureIndex *index;
  gint64 time; /* the writer's: since the start of the trace */
  gboolean paused;

  /* Private. */
  GbClockLine line;
  guint64 call_stamp; /* the last one's */
  guint n_calls;
  GbHeapCall calls[512];
} GbCaptureTimeline;

GbCaptureTimeline *gb_capture_timeline_new (const GbCaptureIndex *index, GbWriter *writer);

/* Bring the writer up to a time of the capture's, or to a stamp.  Neither steps back. */
void gb_capture_timeline_move (GbCaptureTimeline *self, guint64 time);
void gb_capture_timeline_move_to_stamp (GbCaptureTimeline *self, guint64 stamp);

/* Sets a time later than all so far, so that a range that starts or ends here divides exactly. */
void gb_capture_timeline_mark (GbCaptureTimeline *self, guint32 process, guint32 thread,
                               const char *name);

/* FALSE if it was so already. */
gboolean gb_capture_timeline_set_paused (GbCaptureTimeline *self, gboolean paused);

/* Ids that a restored state may use are below these. */
#define GB_CAPTURE_COUNT(timeline, array) (gb_writer_get_catalog ((timeline)->writer)->array->len)
#define GB_CAPTURE_N_STRINGS(timeline)                                                             \
  gb_strings_get_count (gb_writer_get_catalog ((timeline)->writer)->strings)

/* For the functions below. */
void gb_capture_timeline_hand_over (GbCaptureTimeline *self);

static inline gint64
gb_capture_timeline_advance (GbCaptureTimeline *self, guint64 time)
{
  guint64 start = self->index->header.start_time;
  gint64 since = time > start && start != 0 ? MIN (time - start, G_MAXINT64 / 2) / 1000 * 1000 : 0;

  return self->time = MAX (self->time, since);
}

static inline guint64
gb_capture_timeline_get_time (GbCaptureTimeline *self, guint64 stamp)
{
  GbClockLine *line = &self->line;

  if (G_UNLIKELY (stamp - line->stamp >= line->until - line->stamp))
    *line = gb_capture_index_get_line (self->index, stamp);
  return line->time + (guint64) ((unsigned __int128) (stamp - line->stamp) * line->slope >> 32);
}

/* Gives @call the time of @stamp. */
static inline void
gb_capture_timeline_add_call (GbCaptureTimeline *self, guint64 stamp, GbHeapCall call)
{
  /* The calls of a lone thread mostly share their stamps. */
  if (stamp != self->call_stamp)
    gb_capture_timeline_advance (self,
                                 gb_capture_timeline_get_time (self, self->call_stamp = stamp));
  call.time = self->time;
  self->calls[self->n_calls++] = call;
  if (self->n_calls == G_N_ELEMENTS (self->calls))
    gb_capture_timeline_hand_over (self);
}
