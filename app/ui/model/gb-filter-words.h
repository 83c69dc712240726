/* gb-filter-words.h: a filter in plain words, for its chip. */
#pragma once

#include "analysis/view/gb-view.h"

/* "Never freed", "Size ≥ 4KB and not Stack contains Cache". */
char *gb_filter_describe (const GbTable *table, const char *query);

/* With its unit, or "the end". */
char *gb_format_moment (GbTrace *trace, gint64 time);
