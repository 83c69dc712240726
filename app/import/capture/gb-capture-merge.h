/* gb-capture-merge.h: reads all the records of a capture in the order of their stamps. */
#pragma once

#include "import/capture/gb-capture-side.h"
#include "import/capture/gb-capture-stream.h"

typedef struct GbCaptureMerge GbCaptureMerge;

typedef struct
{
  guint64 until; /* the last stamp to read, or GB_NO_STAMP */

  /* Called now and then with the stored bytes that the round has read.  FALSE ends the round, which
   * need not be an error. */
  gboolean (*go_on) (gpointer data, guint64 progress, GError **error);
  gpointer data;
} GbCaptureRound;

GbCaptureMerge *gb_capture_merge_new (GbCaptureIndex *index, const GbCaptureNotes *notes,
                                      GbCaptureStacks *stacks, GbCaptureSide *side);
void gb_capture_merge_free (GbCaptureMerge *self);

/* Reads the index's pieces, and adds what it has to skip to its counts.  Only an index that is
 * followed can have more than one round.  FALSE if the round ended early. */
gboolean gb_capture_merge_run (GbCaptureMerge *self, const GbCaptureRound *round, GError **error);

/* Between rounds: how many bytes of @buffer's records need no reading, or more than it has. */
guint32 gb_capture_merge_count_read (GbCaptureMerge *self, const GbBufferHeader *buffer);
void gb_capture_merge_pass_state (GbCaptureMerge *self, GbState *state);
