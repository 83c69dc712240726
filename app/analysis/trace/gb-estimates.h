/* gb-estimates.h: which figures are estimates from a sample, and how far they may be off. */
#pragma once

#include "analysis/trace/gb-trace.h"

#define GB_ESTIMATE_MARK "~" /* before such a figure, in text for people */

/* NULL if the figures of @table are exact. */
const GbSampling *gb_trace_find_sampling (GbTrace *self, const GbTable *table);

/* TRUE if it has single blocks that each stand for many, as gb-sample.h describes. */
gboolean gb_trace_has_sampled_blocks (GbTrace *self);

/* The most that the standard error of an estimate of @bytes can be, or -1 if that is not known. */
gint64 gb_sampling_bound_error (const GbSampling *self, gint64 bytes);
