/* gb-capture-gaps.h: what a recording is known to have missed, as its hooks and launcher tell it.
 */
#pragma once

#include "base/gb-cursor.h"
#include "base/gb-state.h"
#include "capture/gb-capture-records.h"
#include "store/gb-writer.h"

typedef struct GbCaptureGaps GbCaptureGaps;

GbCaptureGaps *gb_capture_gaps_new (GbWriter *writer);
void gb_capture_gaps_free (GbCaptureGaps *self);

/* The recorder's process @number has begun, as the catalog's @process. */
void gb_capture_gaps_note_start (GbCaptureGaps *self, guint32 number, guint32 process);

/* What is missed of the catalog's process @parent is missed of its forked @child too. */
void gb_capture_gaps_note_fork (GbCaptureGaps *self, guint32 parent, guint32 child);

/* @pid is about to run @path, a string of the catalog's.  With a @path of 0, it failed to. */
void gb_capture_gaps_note_exec (GbCaptureGaps *self, guint32 pid, guint32 obstacle, guint32 path);

/* The recorder has started in a new program, which knows itself as @pid. */
void gb_capture_gaps_note_program (GbCaptureGaps *self, guint32 pid);

/* A GB_OP_NOTICE of the catalog's @process. */
void gb_capture_gaps_note_notice (GbCaptureGaps *self, guint32 process, const GbRecord *record,
                                  GbCursor *payload);

/* A GB_SIDE_EXEC.  FALSE if it is damaged. */
gboolean gb_capture_gaps_read_exec (GbCaptureGaps *self, GbCursor *data);

/* A GB_SIDE_GAP, which may come before its process begins.  FALSE if it is damaged. */
gboolean gb_capture_gaps_read_side (GbCaptureGaps *self, GbCursor *data);

/* Tells the writer of what had to wait for the end of the capture, which has @version. */
void gb_capture_gaps_finish (GbCaptureGaps *self, GbWriter *writer, guint32 version,
                             gboolean is_growing);

void gb_capture_gaps_pass_state (GbCaptureGaps *self, GbState *state);
