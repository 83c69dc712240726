/* gb-sql-layout.h: the columns of the virtual tables.
 *
 * Each of the engine's tables has two.  "_rows_NAME" has its blocks or events.  "_groups_NAME" has
 * one row for each combination of whichever key columns a query mentions, with hidden columns for
 * their sums.  "pivot" is one more, which is told its table and its grouping.
 */
#pragma once

#include "analysis/columns/gb-field.h"

#define GB_SQL_ROW_COUNT "_count_rows" /* the hidden column behind count(*) */

typedef enum
{
  GB_SQL_ROWS,
  GB_SQL_GROUPS,
  GB_SQL_PIVOT,
} GbSqlMode;

typedef enum
{
  GB_SQL_PLAIN,
  GB_SQL_KEY,    /* groups: using it groups by it */
  GB_SQL_BARRED, /* groups: has no value for a group, and is there to keep names meaning the same */
  GB_SQL_SUMMARY,  /* groups: "_sum_size", "_max_size" and so on */
  GB_SQL_ARGUMENT, /* pivot: the first GB_SQL_N_ARGUMENTS columns */
} GbSqlRole;

enum
{
  GB_SQL_ARGUMENT_TABLE,
  GB_SQL_ARGUMENT_GROUP,
  GB_SQL_ARGUMENT_RANGE,
  GB_SQL_ARGUMENT_FILTER,
  GB_SQL_N_ARGUMENTS
};

typedef struct
{
  char *name;
  GbField field; /* no column for an argument */
  GbSqlRole role;
} GbSqlColumn;

/* The GbSqlColumns of a virtual table.  @table is NULL for the pivot. */
GArray *gb_sql_list_columns (GbTrace *trace, const GbTable *table, GbSqlMode mode);

/* The name of the table's view, after @prefix. */
char *gb_sql_dup_name (const char *prefix, const GbTable *table);
