/* gb-filter-words.h: filters and times in plain words. */
#pragma once

#include "analysis/view/gb-view.h"

/* "Never freed", "Size ≥ 4KB and not Stack contains Cache". */
char *gb_filter_describe (const GbTable *table, const char *query);

/* The name of a mark, a time with its unit, or "the end". */
char *gb_format_moment (GbTrace *trace, gint64 time);

/* FROM:TO for a text field, by marks where that means the same; "" for the whole of @trace. */
char *gb_format_range_to_edit (GbTrace *trace, GbRange range);
