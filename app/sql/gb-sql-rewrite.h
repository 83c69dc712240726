/* gb-sql-rewrite.h: changes to a query's text before it runs. */
#pragma once

#include "analysis/trace/gb-trace.h"

/* @sql with quotes round each use of the keyword COMMIT as a name, which is one of the tables'.
 * @offset, if not NULL, is a byte offset in the result and is moved to the same place in @sql. */
char *gb_sql_quote_commit (const char *sql, gsize *offset);

/* @sql, which must be valid, over its view's groups instead of its rows; or NULL if it is not of a
 * shape that allows this.  If the result compiles, it has the same rows under other column names.
 */
char *gb_sql_rewrite_for_groups (GbTrace *trace, const char *sql);

/* @sql with scaled_size in each sum of size; or NULL if it has none, or names no view whose rows
 * are a sample in @trace.  Names are the same throughout only if it @is_flat. */
char *gb_sql_scale_sums (const char *sql, GbTrace *trace, gboolean *is_flat);

/* JSON gives an address in quotes, and pasted so it would equal no number.  Where such a string is
 * compared with an address, its quotes become spaces. */
void gb_sql_unquote_addresses (char *sql);
