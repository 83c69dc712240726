/* gb-stack-facts-internal.h: what follows from frames, as an array with an element for each stack.
 */
#pragma once

#include "analysis/trace/gb-trace-internal.h"

/* Not 0 if it goes through XMemAlloc. */
const guint32 *gb_trace_get_title_stacks (GbTrace *trace);

/* The innermost driver or kernel module as a string, or 0. */
const guint32 *gb_trace_get_stack_drivers (GbTrace *trace);

/* Not 0 if a suppression matches.  NULL if there are no suppressions. */
const guint32 *gb_trace_get_suppressed_stacks (GbTrace *trace);

/* Not 0 if it is suppressed, or is one by which an allocator itself is known to lose a block. */
const guint32 *gb_trace_get_excused_stacks (GbTrace *trace);

/* Its tag as a string.  NULL if there are no stack tags. */
const guint32 *gb_trace_get_stack_tags (GbTrace *trace);
