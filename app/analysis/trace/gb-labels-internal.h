/* gb-labels-internal.h: names for what a trace stores as numbers. */
#pragma once

#include "analysis/trace/gb-trace-internal.h"

/* A string for each allocator of the catalog: its name, or else its number. */
const guint32 *gb_trace_get_allocator_labels (GbTrace *trace);

/* A string for each traits of the catalog, or 0: "RESERVE COMMIT". */
const guint32 *gb_trace_get_flag_labels (GbTrace *trace);
