/* gb-frames.h: the named frames of a trace's stacks. */
#pragma once

#include "analysis/trace/gb-trace.h"

/* How a view turns its stacks round one frame. */
typedef enum
{
  GB_FLIP_NONE,
  GB_FLIP_CALLERS,
  GB_FLIP_CALLEES,
} GbFlip;

/* TRUE if a view of the callers or callees of @name would find a frame. */
gboolean gb_trace_has_frame (GbTrace *self, const char *name, gboolean by_module);

/* The GbFrames of a stack of the catalog, outermost first, with files and lines. */
GArray *gb_trace_list_frames (GbTrace *self, guint32 stack);
