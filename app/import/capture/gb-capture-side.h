/* gb-capture-side.h: reads the records that the launcher wrote, or passes them to their readers. */
#pragma once

#include "import/capture/gb-capture-processes.h"

typedef struct GbCaptureSide GbCaptureSide;

GbCaptureSide *gb_capture_side_new (GbCaptureTimeline *timeline, GbCaptureProcesses *processes,
                                    GbCaptureGaps *gaps);

/* Lets the readers report what is left, and returns how many records were damaged. */
guint64 gb_capture_side_finish (GbCaptureSide *self);

/* As gb_capture_stream_read(). */
guint64 gb_capture_side_read (GbCaptureSide *self, const guint8 **at, const guint8 *end,
                              guint64 limit);

void gb_capture_side_pass_state (GbCaptureSide *self, GbState *state);
