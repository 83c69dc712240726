/* gb-export-sqlite.c: a view's rows as one plain SQLite table, named as in `goldbar sql`.
 *
 * Names in the SQL come from Goldbar's own tables and columns; what a trace says is only ever
 * bound.
 */
#include "export/gb-export.h"

#include <sqlite3.h>

/* The file is a temporary one until it is whole, so it needs no journal. */
#define PREAMBLE "PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF; PRAGMA user_version=2; BEGIN;"

static const char *
get_sql_type (GbType type)
{
  return type == GB_TYPE_COUNT || type == GB_TYPE_BYTES || type == GB_TYPE_ADDRESS ? "INTEGER"
         : type == GB_TYPE_TIME                                                    ? "REAL"
                                                                                   : "TEXT";
}

/* Creates the table and returns the statement that inserts a row, or NULL. */
static sqlite3_stmt *
create_table (sqlite3 *db, const GbTable *table, GbResult *result)
{
  g_autofree char *name = g_strdelimit (g_strdup (table->id), "-", '_');
  g_autoptr (GString) create = g_string_new (NULL);
  g_autoptr (GString) insert = g_string_new (NULL);
  sqlite3_stmt *statement = NULL;
  guint n_fields;
  const GbField *fields = gb_result_get_fields (result, &n_fields);

  g_string_printf (create, PREAMBLE "CREATE TABLE \"%s\" (", name);
  g_string_printf (insert, "INSERT INTO \"%s\" VALUES (", name);
  for (guint i = 0; i < n_fields; i++)
    {
      g_autofree char *id = gb_field_dup_id (&fields[i]);
      const char *after = i + 1 < n_fields ? ", " : ")";

      g_string_append_printf (create, "\"%s\" %s%s", id,
                              get_sql_type (gb_field_get_type (&fields[i])), after);
      g_string_append_printf (insert, "?%s", after);
    }
  if (sqlite3_exec (db, create->str, NULL, NULL, NULL) == SQLITE_OK)
    sqlite3_prepare_v2 (db, insert->str, -1, &statement, NULL);
  return statement;
}

static gboolean
insert_row (sqlite3_stmt *insert, const GbValue *values, gint64 time_scale, GString *scratch)
{
  for (int i = 1; i <= sqlite3_bind_parameter_count (insert); i++, values++)
    if (values->absent)
      sqlite3_bind_null (insert, i);
    else if (values->type == GB_TYPE_COUNT || values->type == GB_TYPE_BYTES
             || values->type == GB_TYPE_ADDRESS)
      sqlite3_bind_int64 (insert, i, values->number);
    else if (values->type == GB_TYPE_TIME)
      sqlite3_bind_double (insert, i, (double) values->number / (double) time_scale);
    else
      {
        gb_value_append_plain (values, time_scale, g_string_truncate (scratch, 0));
        sqlite3_bind_text (insert, i, scratch->str, -1, SQLITE_TRANSIENT);
      }
  return sqlite3_step (insert) == SQLITE_DONE && sqlite3_reset (insert) == SQLITE_OK;
}

gboolean
gb_export_sqlite (const char *path, GbTrace *trace, const GbView *view, GCancellable *cancellable,
                  GError **error)
{
  g_autoptr (GbResult) result = gb_result_new (trace, view, NULL, cancellable, error);
  g_autofree char *never_a_uri = g_canonicalize_filename (path, NULL);
  g_autoptr (GString) scratch = g_string_new (NULL);
  sqlite3_stmt *insert = NULL;
  GError *failure = NULL;
  const GbValue *values;
  gboolean written;
  sqlite3 *db;

  if (result == NULL)
    return FALSE;
  written = sqlite3_open (never_a_uri, &db) == SQLITE_OK
            && (insert = create_table (db, view->table, result)) != NULL;
  while (written && (values = gb_result_next (result, &failure)) != NULL)
    written = insert_row (insert, values, gb_trace_get_time_scale (trace), scratch);
  if (failure != NULL)
    g_propagate_error (error, failure);
  else if (!written || sqlite3_exec (db, "COMMIT", NULL, NULL, NULL) != SQLITE_OK)
    written = gb_fail (error, GB_ERROR_FAILED, _ ("Cannot write the SQLite file: %s"),
                       sqlite3_errmsg (db));
  sqlite3_finalize (insert);
  sqlite3_close (db);
  return written && failure == NULL;
}
