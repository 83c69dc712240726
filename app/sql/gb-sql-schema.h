/* gb-sql-schema.h: the views, lists and functions that a query can name. */
#pragma once

#include "analysis/trace/gb-trace.h"
#include "sql/gb-sql-tokens.h"

#include <sqlite3.h>

/* Both return SQLite's result code.  The lists (processes, threads, modules and marks) start
 * empty, since most queries read none: fill those whose bits are in @wanted. */
int gb_sql_create_schema (sqlite3 *db);
int gb_sql_fill_lists (sqlite3 *db, GbTrace *trace, guint wanted);

/* The bit of the list of this name, or 0. */
guint gb_sql_find_list (const char *name);

/* The table whose rows the view of this name shows, or NULL. */
const GbTable *gb_sql_find_view (const GbToken *name);

/* See gb_sql_describe(). */
GStrv gb_sql_describe_schema (void);
