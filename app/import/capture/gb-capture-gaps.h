/* gb-capture-gaps.h: what a recording is known to have missed, as its hooks and launcher tell it.
 */
#pragma once

#include "base/gb-cursor.h"
#include "store/gb-writer.h"

typedef struct GbCaptureGaps GbCaptureGaps;

GbCaptureGaps *gb_capture_gaps_new (GbWriter *writer);
void gb_capture_gaps_free (GbCaptureGaps *self);

/* The recorder's process @number has begun under @pid, as the catalog's @process. */
void gb_capture_gaps_note_start (GbCaptureGaps *self, guint32 number, guint32 pid, guint32 process);

/* @pid is about to run @path, a string of the catalog's.  With a @path of 0, it failed to. */
void gb_capture_gaps_note_exec (GbCaptureGaps *self, guint32 pid, guint32 path);

/* A GB_OP_NOTICE of the catalog's @process. */
void gb_capture_gaps_note_notice (GbCaptureGaps *self, guint32 process, guint64 notice,
                                  GbCursor *payload);

/* A GB_SIDE_GAP, which may come before its process begins.  FALSE if it is damaged. */
gboolean gb_capture_gaps_read_side (GbCaptureGaps *self, GbCursor *data);

/* Tells the writer of what had to wait for the end of the capture. */
void gb_capture_gaps_finish (GbCaptureGaps *self, GbWriter *writer);
