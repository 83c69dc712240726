/* gb-capture-code.h: code that lies in no image, and the names that perf maps give it.
 *
 * A name may come after the stacks that use it.  When a named address gets another name, the
 * location that it had is retired: earlier stacks keep it, and later ones need another.  Processes
 * go by the recorder's numbers, since a map may be dated from before its process starts.
 */
#pragma once

#include "base/gb-state.h"
#include "store/gb-writer.h"

typedef struct GbCaptureCode GbCaptureCode;

GbCaptureCode *gb_capture_code_new (GbWriter *writer);
void gb_capture_code_free (GbCaptureCode *self);

void gb_capture_code_fork (GbCaptureCode *self, guint32 parent, guint32 child);

/* Whole @lines of the map of @process.  TRUE if they retired a location. */
gboolean gb_capture_code_read (GbCaptureCode *self, guint32 process, const char *lines,
                               gsize length);

/* The location of a return address in @process, as of now. */
guint32 gb_capture_code_locate (GbCaptureCode *self, guint32 process, guint64 address);

/* What stands for @location in @process now: itself, unless it is retired. */
guint32 gb_capture_code_renew (GbCaptureCode *self, guint32 process, guint32 location);

void gb_capture_code_pass_state (GbCaptureCode *self, GbState *state);
