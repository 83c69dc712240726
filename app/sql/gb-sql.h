/* gb-sql.h: read-only SQL over a trace.
 *
 * A query runs on a private in-memory SQLite connection, whose views read the engine: it can reach
 * no file and change nothing.  Each query is independent; use one from one thread at a time.
 */
#pragma once

#include "analysis/view/gb-view.h"

#define GB_SQL_NO_POSITION G_MAXUINT

typedef struct GbSql GbSql;

typedef enum
{
  GB_SQL_NULL,
  GB_SQL_INTEGER,
  GB_SQL_REAL,
  GB_SQL_TEXT, /* also a blob, in hex */
} GbSqlType;

typedef struct
{
  GbSqlType type;
  const char *text; /* valid UTF-8; "" for NULL; numbers are exact and follow no locale */
  gint64 integer;
  double real;
} GbSqlCell;

/* Compiles the one statement in @query, over @range of @trace.  A mistake is GB_ERROR_USAGE with
 * SQLite's message, and sets @position (which may be NULL) to its offset in characters or to
 * GB_SQL_NO_POSITION.  @cancellable is also obeyed while reading. */
GbSql *gb_sql_new (GbTrace *trace, const GbRange *range, const char *query, guint *position,
                   GCancellable *cancellable, GError **error);
void gb_sql_free (GbSql *self);

guint gb_sql_get_n_columns (GbSql *self);
const char *gb_sql_get_column_name (GbSql *self, guint column);

/* The next row's cells, valid until the next call.  NULL at the end, or with @error set. */
const GbSqlCell *gb_sql_next (GbSql *self, GError **error);

/* A line for each view, "name (column, ...)", for help texts. */
GStrv gb_sql_describe (void);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbSql, gb_sql_free)
