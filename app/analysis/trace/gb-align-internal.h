/* gb-align-internal.h: lines up the nameless frames of two runs. */
#pragma once

#include "analysis/trace/gb-trace.h"

/* @self with its nameless frames at the addresses that they have in @other. */
GbTrace *gb_trace_dup_aligned (GbTrace *self, GbTrace *other);
