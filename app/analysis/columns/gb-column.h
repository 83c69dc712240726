/* gb-column.h: the columns that users can ask for.
 *
 * Ids are a promise to scripts: add freely, rename none.  Titles and help texts are marked with
 * N_() and must go through _().
 */
#pragma once

#include "analysis/trace/gb-trace.h"

/* The table's columns, NULL-terminated; free the array with g_free(). */
const GbColumn **gb_table_list_columns (const GbTable *self);

/* The same with a profile's labels, and unless @with_lacking, without what its files lack. */
const GbColumn **gb_trace_list_columns (GbTrace *self, const GbTable *table, gboolean with_lacking);
gboolean gb_trace_has_column (GbTrace *self, const GbTable *table, const GbColumn *column);

/* FALSE for columns that exist only for a group, such as peak. */
gboolean gb_column_can_group (const GbColumn *self);

/* As gb_value_format(), but with short names, and a stack's library frames folded. */
char *gb_column_format_short (const GbColumn *self, GbTrace *trace, const GbValue *value,
                              const char *unit);

/* The short form of a value of a text column, or of one frame of a stack column. */
char *gb_column_shorten (const GbColumn *self, const char *text);
