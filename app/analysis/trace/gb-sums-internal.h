/* gb-sums-internal.h: the figures and labels of a trace's profiles, by key. */
#pragma once

#include "analysis/trace/gb-trace-internal.h"

/* The GB_MEASURE_BITs of those that any of its profiles has. */
guint32 gb_trace_get_measures (GbTrace *self);

/* For each key, its figure; NULL if all are 0. */
const gint64 *gb_trace_get_sums (GbTrace *self, GbMeasure measure);

/* The strings that name labels, in order of appearance and ended by 0. */
const guint32 *gb_trace_get_label_names (GbTrace *self);
