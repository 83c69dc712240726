/* gb-sql.c: one guarded connection for each query.
 *
 * The authorizer allows the user's statement nothing but reading.  The statement is always compiled
 * as it was written, which gives its errors and its column names, even if another form of it runs.
 */
#include "sql/gb-sql.h"

#include "analysis/trace/gb-estimates.h"
#include "sql/gb-sql-rewrite.h"
#include "sql/gb-sql-schema.h"
#include "sql/gb-sql-tables.h"

#define STEPS_BETWEEN_CHECKS 10000
#define LENGTH_LIMIT (256 << 20)

struct GbSql
{
  GbSqlSource source;
  sqlite3 *db;
  gboolean is_guarded;
  gboolean was_refused;
  guint lists; /* those that the statement reads */

  sqlite3_stmt *statement;
  gboolean is_done;
  GPtrArray *names;
  GbSqlCell *cells;
  GPtrArray *texts; /* made for the current row */
};

static int
authorize (void *data, int action, const char *first, const char *second, const char *database,
           const char *view)
{
  GbSql *self = data;
  gboolean allowed = action == SQLITE_SELECT || action == SQLITE_READ || action == SQLITE_RECURSIVE;

  if (!self->is_guarded)
    return SQLITE_OK;
  if (action == SQLITE_READ && first != NULL)
    self->lists |= gb_sql_find_list (first);
  else if (action == SQLITE_FUNCTION)
    allowed = g_ascii_strcasecmp (second, "load_extension") != 0
              && g_ascii_strcasecmp (second, "fts3_tokenizer") != 0;
  else if (action == SQLITE_PRAGMA)
    allowed = g_ascii_strcasecmp (first, "table_info") == 0;
  /* SQLite asks this while it declares a virtual table.  The statement is still checked. */
  else if (action == SQLITE_UPDATE && g_str_equal (first, "sqlite_master"))
    return SQLITE_IGNORE;
  self->was_refused |= !allowed;
  return allowed ? SQLITE_OK : SQLITE_DENY;
}

static int
is_cancelled (void *cancellable)
{
  return g_cancellable_is_cancelled (cancellable);
}

static gboolean
refuse_writing (GError **error)
{
  return gb_fail (error, GB_ERROR_USAGE,
                  _ ("Queries are read-only, and can reach nothing but the trace"));
}

static gboolean
fail (GbSql *self, GError **error)
{
  int code = sqlite3_errcode (self->db);
  gboolean is_mistake = code == SQLITE_ERROR || code == SQLITE_TOOBIG || code == SQLITE_MISMATCH;

  if (g_cancellable_set_error_if_cancelled (self->source.cancellable, error))
    return FALSE;
  if (self->source.error != NULL)
    {
      g_propagate_error (error, g_steal_pointer (&self->source.error));
      return FALSE;
    }
  if (self->was_refused)
    return refuse_writing (error);
  return gb_fail (error, is_mistake ? GB_ERROR_USAGE : GB_ERROR_FAILED, "%s",
                  sqlite3_errmsg (self->db));
}

static gboolean
open_connection (GbSql *self, GError **error)
{
  if (sqlite3_open_v2 (":memory:", &self->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL)
      != SQLITE_OK)
    return fail (self, error);
  sqlite3_db_config (self->db, SQLITE_DBCONFIG_DEFENSIVE, TRUE, NULL);
  sqlite3_db_config (self->db, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, FALSE, NULL);
  /* Otherwise a misspelt "column" would silently be a string. */
  sqlite3_db_config (self->db, SQLITE_DBCONFIG_DQS_DML, FALSE, NULL);
  sqlite3_limit (self->db, SQLITE_LIMIT_ATTACHED, 0);
  sqlite3_limit (self->db, SQLITE_LIMIT_LENGTH, LENGTH_LIMIT);
  sqlite3_set_authorizer (self->db, authorize, self);
  sqlite3_progress_handler (self->db, STEPS_BETWEEN_CHECKS, is_cancelled, self->source.cancellable);
  return (gb_sql_add_tables (self->db, &self->source) == SQLITE_OK
          && gb_sql_create_schema (self->db) == SQLITE_OK)
         || fail (self, error);
}

/* SQLite gives no offset for an unknown table, nor for a query that stops too soon. */
static const char *
locate_mistake (GbSql *self, const char *sql)
{
  static const char no_table[] = "no such table: ";
  g_autoptr (GArray) tokens = gb_sql_tokenize (sql);
  const char *message = sqlite3_errmsg (self->db);
  int offset = sqlite3_error_offset (self->db);

  if (offset >= 0 && (gsize) offset <= strlen (sql))
    return sql + offset;
  if (g_str_equal (message, "incomplete input"))
    return sql + strlen (sql);
  for (guint i = 0; i < tokens->len && g_str_has_prefix (message, no_table); i++)
    if (gb_token_names (&g_array_index (tokens, GbToken, i), message + strlen (no_table)))
      return g_array_index (tokens, GbToken, i).text;
  return NULL;
}

/* On a mistake, @place points at it in @sql, or is NULL. */
static gboolean
compile (GbSql *self, const char *sql, const char **place, GError **error)
{
  g_autoptr (GArray) rest = NULL;
  const char *tail;

  if (sqlite3_prepare_v2 (self->db, sql, -1, &self->statement, &tail) != SQLITE_OK)
    {
      *place = locate_mistake (self, sql);
      return fail (self, error);
    }
  if (self->statement == NULL)
    return gb_fail (error, GB_ERROR_USAGE, _ ("The query is empty"));
  if (!sqlite3_stmt_readonly (self->statement))
    return refuse_writing (error);
  rest = gb_sql_tokenize (tail);
  for (const GbToken *token = (GbToken *) rest->data; token->kind != GB_TOKEN_END; token++)
    if (!gb_token_is (token, ";"))
      {
        *place = token->text;
        return gb_fail (error, GB_ERROR_USAGE, _ ("Only one statement can run at a time"));
      }
  return TRUE;
}

/* Takes @rewritten, which may be NULL, and runs it instead if it compiles. */
static void
prefer (GbSql *self, char *rewritten)
{
  sqlite3_stmt *statement;

  if (rewritten != NULL
      && sqlite3_prepare_v2 (self->db, rewritten, -1, &statement, NULL) == SQLITE_OK)
    {
      sqlite3_finalize (self->statement);
      self->statement = statement;
    }
  g_free (rewritten);
}

/* A sampled block's size is its own, so a sum of it would be far too low. */
static gboolean
scale_sums (GbSql *self, const char *sql, GError **error)
{
  gboolean is_flat;
  g_autofree char *scaled = gb_sql_scale_sums (sql, self->source.trace, &is_flat);

  if (scaled != NULL && !is_flat)
    return gb_fail (
        error, GB_ERROR_USAGE,
        _ ("The heap was sampled, and size is each block's own. In a query with several "
           "SELECTs, add up scaled_size for an estimate, or +size for the plain sum"));
  prefer (self, g_steal_pointer (&scaled));
  return TRUE;
}

static gboolean
prepare (GbSql *self, const char *query, guint *position, GError **error)
{
  g_autofree char *sql = gb_sql_quote_commit (query, NULL);
  const char *place = NULL;
  gboolean good;

  gb_sql_unquote_addresses (sql);
  self->is_guarded = TRUE;
  if (!compile (self, sql, &place, error))
    {
      gsize offset = place ? place - sql : 0;

      g_free (gb_sql_quote_commit (query, &offset));
      if (place != NULL && position != NULL)
        *position = g_utf8_strlen (query, (gssize) offset);
      return FALSE;
    }
  for (int i = 0; i < sqlite3_column_count (self->statement); i++)
    g_ptr_array_add (self->names,
                     g_utf8_make_valid (sqlite3_column_name (self->statement, i) ?: "", -1));
  self->cells = g_new0 (GbSqlCell, self->names->len + 1);
  /* Groups do not know how many samples they have. */
  if (!gb_trace_has_sampled_blocks (self->source.trace))
    prefer (self, gb_sql_rewrite_for_groups (self->source.trace, sql));
  else if (!scale_sums (self, sql, error))
    return FALSE;

  self->is_guarded = FALSE;
  good = gb_sql_fill_lists (self->db, self->source.trace, self->lists) == SQLITE_OK;
  self->is_guarded = TRUE;
  return good || fail (self, error);
}

GbSql *
gb_sql_new (GbTrace *trace, const GbRange *range, const char *query, guint *position,
            GCancellable *cancellable, GError **error)
{
  g_autoptr (GbSql) self = g_new0 (GbSql, 1);

  self->source = (GbSqlSource){ gb_trace_ref (trace), range ? *range : GB_RANGE_WHOLE,
                                cancellable ? g_object_ref (cancellable) : NULL };
  self->names = g_ptr_array_new_with_free_func (g_free);
  self->texts = g_ptr_array_new_with_free_func (g_free);
  if (position != NULL)
    *position = GB_SQL_NO_POSITION;
  if (!g_utf8_validate (query, -1, NULL))
    {
      gb_fail (error, GB_ERROR_USAGE, _ ("The query is not valid UTF-8"));
      return NULL;
    }
  return open_connection (self, error) && prepare (self, query, position, error)
             ? g_steal_pointer (&self)
             : NULL;
}

void
gb_sql_free (GbSql *self)
{
  sqlite3_finalize (self->statement);
  sqlite3_close (self->db);
  g_clear_error (&self->source.error);
  g_clear_object (&self->source.cancellable);
  gb_trace_unref (self->source.trace);
  g_ptr_array_unref (self->names);
  g_ptr_array_unref (self->texts);
  g_free (self->cells);
  g_free (self);
}

guint
gb_sql_get_n_columns (GbSql *self)
{
  return self->names->len;
}

const char *
gb_sql_get_column_name (GbSql *self, guint column)
{
  return self->names->pdata[column];
}

/* The first of these forms that reads back the same.  Times always fit the first. */
static char *
format_real (double value)
{
  static const char *const formats[] = { "%.9f", "%.15g", "%.17g" };
  char text[G_ASCII_DTOSTR_BUF_SIZE];
  gsize length;

  for (gsize i = ABS (value) < 1e9 ? 0 : 1; i < G_N_ELEMENTS (formats); i++)
    if (g_ascii_strtod (g_ascii_formatd (text, sizeof text, formats[i], value), NULL) == value)
      break;
  length = strlen (text);
  if (strchr (text, '.') != NULL && strchr (text, 'e') == NULL)
    while (text[length - 1] == '0' && text[length - 2] != '.')
      length--;
  return g_strndup (text, length);
}

static char *
format_blob (const guint8 *bytes, gsize length)
{
  GString *hex = g_string_sized_new (2 * length);

  for (gsize i = 0; i < 2 * length; i++)
    g_string_append_c (hex, "0123456789abcdef"[bytes[i / 2] >> (i % 2 ? 0 : 4) & 15]);
  return g_string_free (hex, FALSE);
}

static GbSqlCell
read_cell (GbSql *self, int column)
{
  sqlite3_stmt *row = self->statement;
  int type = sqlite3_column_type (row, column);
  GbSqlCell cell = { type == SQLITE_NULL ? GB_SQL_NULL : GB_SQL_TEXT };
  char *made = NULL;

  if (type == SQLITE_INTEGER)
    cell = (GbSqlCell){ GB_SQL_INTEGER, .integer = sqlite3_column_int64 (row, column) };
  if (type == SQLITE_INTEGER
      && g_strcmp0 (sqlite3_column_decltype (row, column), GB_SQL_ADDRESS) == 0)
    {
      made = g_strdup_printf ("0x%" G_GINT64_MODIFIER "x", (guint64) cell.integer);
      cell.type = GB_SQL_TEXT;
    }
  else if (type == SQLITE_FLOAT)
    {
      cell = (GbSqlCell){ GB_SQL_REAL, .real = sqlite3_column_double (row, column) };
      made = format_real (cell.real);
    }
  else if (type == SQLITE_BLOB)
    {
      const guint8 *bytes = sqlite3_column_blob (row, column);

      made = format_blob (bytes, bytes ? sqlite3_column_bytes (row, column) : 0);
    }
  else
    {
      cell.text = (const char *) sqlite3_column_text (row, column) ?: "";
      if (!g_utf8_validate (cell.text, -1, NULL))
        made = g_utf8_make_valid (cell.text, -1);
    }
  if (made != NULL)
    {
      g_ptr_array_add (self->texts, made);
      cell.text = made;
    }
  return cell;
}

const GbSqlCell *
gb_sql_next (GbSql *self, GError **error)
{
  int code = self->is_done ? SQLITE_DONE : sqlite3_step (self->statement);

  self->is_done = code != SQLITE_ROW;
  if (code != SQLITE_ROW && code != SQLITE_DONE)
    fail (self, error);
  if (self->is_done)
    return NULL;
  g_ptr_array_set_size (self->texts, 0);
  for (guint i = 0; i < self->names->len; i++)
    self->cells[i] = read_cell (self, (int) i);
  return self->cells;
}

GStrv
gb_sql_describe (void)
{
  return gb_sql_describe_schema ();
}
