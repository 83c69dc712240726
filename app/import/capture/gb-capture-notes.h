/* gb-capture-notes.h: the records of a stream that have a payload, apart from its stacks. */
#pragma once

#include "capture/gb-capture-records.h"
#include "import/capture/gb-capture-processes.h"

/* Who hears of them.  All borrowed. */
typedef struct
{
  GbCaptureTimeline *timeline;
  GbCaptureProcesses *processes;
  GbCaptureGaps *gaps;
} GbCaptureNotes;

/* Whose records a stream holds at present. */
typedef struct
{
  GbCaptureProcess *process;
  guint32 thread;
  guint32 founder; /* the last thread that began with this stream, or 0 */
  GbCaptureRemap remap;
} GbCaptureAuthor;

/* @stack is the catalog's for the record's number.  FALSE if the record makes no sense. */
gboolean gb_capture_notes_read (const GbCaptureNotes *self, GbCaptureAuthor *author,
                                const GbRecord *record, guint64 address, guint32 stack,
                                GbCursor *payload);
