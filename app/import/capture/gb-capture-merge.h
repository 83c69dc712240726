/* gb-capture-merge.h: reads all the records of a capture in the order of their stamps. */
#pragma once

#include "import/capture/gb-capture-side.h"
#include "import/capture/gb-capture-stream.h"

/* Adds what it has to skip to the counts of @index.  @input gives progress and cancelling. */
gboolean gb_capture_merge (GbCaptureIndex *index, GbInput *input, const GbCaptureNotes *notes,
                           GbCaptureStacks *stacks, GbCaptureSide *side, GError **error);
