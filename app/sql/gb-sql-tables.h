/* gb-sql-tables.h: the virtual tables through which SQLite reads the engine. */
#pragma once

#include "analysis/view/gb-view.h"

#include <sqlite3.h>

/* What one connection reads.  It must outlive the connection. */
/* The declared type of addresses: integers to SQLite, which results show in hex. */
#define GB_SQL_ADDRESS "ADDRESS INTEGER"

typedef struct
{
  GbTrace *trace;
  GbRange range;
  GCancellable *cancellable;
  GError *error; /* the engine's own, when it has failed a statement */
} GbSqlSource;

/* Adds those that gb-sql-layout.h describes, and returns SQLite's result code. */
int gb_sql_add_tables (sqlite3 *db, GbSqlSource *source);
