/* gb-capture-reading.h: all that it takes to read one capture, at once or in rounds. */
#pragma once

#include "import/capture/gb-capture-merge.h"

typedef struct
{
  GbCaptureIndex *index; /* borrowed */
  GbWriter *writer;      /* borrowed */
  GbCaptureNotes notes;
  GbCaptureStacks *stacks;
  GbCaptureSide *side;
  GbCaptureMerge *merge;
} GbCaptureReading;

GbCaptureReading *gb_capture_reading_new (GbCaptureIndex *index, GbWriter *writer);
void gb_capture_reading_free (GbCaptureReading *self);

/* Tells @writer, which may be a head of its own, what the capture misses so far. */
void gb_capture_reading_explain (GbCaptureReading *self, GbWriter *writer);

/* Between rounds.  It restores into a new reading, whose writer has resumed. */
void gb_capture_reading_pass_state (GbCaptureReading *self, GbState *state);

/* After the last round: ends the trace, and explains. */
void gb_capture_reading_finish (GbCaptureReading *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbCaptureReading, gb_capture_reading_free)
