/* gb-capture-stacks.h: from a capture's addresses to the catalog's stacks and keys, quickly. */
#pragma once

#include "capture/gb-capture-records.h"
#include "import/capture/gb-capture-maps.h"

typedef struct GbCaptureStacks GbCaptureStacks;

/* @version is the capture's. */
GbCaptureStacks *gb_capture_stacks_new (GbWriter *writer, guint32 version);
void gb_capture_stacks_free (GbCaptureStacks *self);

/* The stack @parent with a frame at @address, unless that is the recorder's. */
guint32 gb_capture_stacks_push (GbCaptureStacks *self, const GbCaptureMaps *maps, guint32 parent,
                                guint64 address);

/* Stands for a thread and a heap operation, and is never 0. */
#define GB_CAPTURE_USE(thread, op) ((thread) << 4 | (op))

/* The key of a call to the heap. */
guint32 gb_capture_stacks_key (GbCaptureStacks *self, guint32 process, guint32 thread,
                               guint32 stack, GbOp op);

/* Warns if frames were left out. */
void gb_capture_stacks_finish (GbCaptureStacks *self, GbWriter *writer);

void gb_capture_stacks_pass_state (GbCaptureStacks *self, GbState *state);

/* @stack with its retired locations replaced.  @done, at first empty, remembers the answers. */
guint32 gb_capture_stacks_renew (GbCaptureStacks *self, const GbCaptureMaps *maps, guint32 stack,
                                 GHashTable *done);
