/* gb-blame-internal.h: the frame that each stack is blamed on. */
#pragma once

#include "analysis/trace/gb-blame.h"
#include "analysis/trace/gb-frames-internal.h"

/* A place is an index into GbFrameTable.frames: one function, perhaps inlined, at one location.
 * Place 0 is that of the empty stack, and has no strings. */
typedef struct
{
  guint32 *of_stack;  /* the place to blame */
  guint32 *functions; /* a string for each place; with no name, "module!+0x10" */
} GbBlame;

const GbBlame *gb_trace_get_blame (GbTrace *trace);

/* For each place, "file:line" as a string, or 0. */
const guint32 *gb_trace_get_lines (GbTrace *trace);
