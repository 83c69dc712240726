/* gb-schema.c: writing and reading the SQLite tables that a GbFormat describes.
 *
 * One description of each record drives creating, writing, reading and checking it.  A checksum
 * runs over every value in the order in which it is written.
 */
#include "store/gb-schema-private.h"

#include "base/containers/gb-containers.h"
#include "base/gb-error.h"

#include <string.h>

/* The checksum calls it for every value. */
#define XXH_INLINE_ALL
#include <xxhash.h>

#define BLOB_LIMIT (64 << 20)
#define ROWS_A_STATEMENT 16

G_DEFINE_AUTOPTR_CLEANUP_FUNC (sqlite3_stmt, sqlite3_finalize)

/* These visit what the version of @format has. */
#define FOR_TABLES(table, format)                                                                  \
  for (const GbStoredTable *(table) = (format)->tables; (table)->name; (table)++)                  \
    if ((table)->since <= (format)->version)
#define FOR_FIELDS(field, table, format)                                                           \
  for (const GbStoredField *(field) = (table)->fields; (field)->name; (field)++)                   \
    if ((field)->since <= (format)->version)

static const char *const other_tables[][2] = {
  { "strings", "CREATE TABLE strings (id INTEGER PRIMARY KEY, text TEXT)" },
  { "blobs", "CREATE TABLE blobs (id INTEGER PRIMARY KEY, data BLOB)" },
  { "checksum", "CREATE TABLE checksum (value INTEGER)" },
};

/* SQLite's count of its memory takes a global lock for each block. */
__attribute__ ((constructor)) static void
configure_sqlite (void)
{
  sqlite3_config (SQLITE_CONFIG_MEMSTATUS, 0);
}

static GArray *
array_at (const GbContents *contents, gssize offset)
{
  return G_STRUCT_MEMBER (GArray *, contents, offset);
}

static guint64
get_field (const GArray *records, gsize record_size, guint index, const GbStoredField *field)
{
  gpointer at = records->data + index * record_size + field->offset;

  return field->size == 8 ? *(guint64 *) at : *(guint32 *) at;
}

static char *
dup_definition (const GbFormat *format, const GbStoredTable *table)
{
  GString *sql = g_string_new (NULL);

  g_string_printf (sql, "CREATE TABLE %s (id INTEGER PRIMARY KEY", table->name);
  FOR_FIELDS (field, table, format)
    g_string_append_printf (sql, ", \"%s\" INTEGER", field->name);
  return g_string_free (g_string_append_c (sql, ')'), FALSE);
}

static guint64
mix_number (guint64 sum, guint64 value)
{
  value = GUINT64_TO_LE (value);
  return XXH3_64bits_withSeed (&value, sizeof value, sum);
}

static sqlite3_stmt *
prepare (sqlite3 *db, const char *sql)
{
  sqlite3_stmt *statement = NULL;

  sqlite3_prepare_v2 (db, sql, -1, &statement, NULL);
  return statement;
}

gboolean
gb_schema_damaged (GError **error, const char *what)
{
  return gb_fail (error, GB_ERROR_DAMAGED, _ ("The Goldbar file is damaged or cut short (%s)"),
                  what);
}

/* ---- Writing */

static gboolean
write_failed (sqlite3 *db, GError **error)
{
  int code = sqlite3_errcode (db);
  int number = code == SQLITE_FULL ? ENOSPC : sqlite3_system_errno (db);

  g_set_error (error, G_IO_ERROR, number ? g_io_error_from_errno (number) : G_IO_ERROR_FAILED,
               _ ("The Goldbar file cannot be written: %s"),
               number ? g_strerror (number) : sqlite3_errmsg (db));
  return FALSE;
}

static gboolean
run (sqlite3 *db, const char *sql, GError **error)
{
  return sqlite3_exec (db, sql, NULL, NULL, NULL) == SQLITE_OK || write_failed (db, error);
}

static gboolean
insert (sqlite3 *db, sqlite3_stmt *statement, GError **error)
{
  if (statement == NULL || sqlite3_step (statement) != SQLITE_DONE)
    return write_failed (db, error);
  sqlite3_reset (statement);
  return TRUE;
}

sqlite3 *
gb_schema_create (const char *path, const GbFormat *format, GError **error)
{
  /* SQLite gives some relative names a meaning of their own. */
  g_autofree char *absolute = g_canonicalize_filename (path, NULL);
  g_autoptr (sqlite3) db = NULL;

  if (sqlite3_open_v2 (absolute, &db,
                       SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, NULL)
      != SQLITE_OK)
    {
      write_failed (db, error);
      return NULL;
    }
  /* No journal: the caller renames the finished file into place. */
  return gb_schema_begin (db, format, FALSE, error) ? g_steal_pointer (&db) : NULL;
}

gboolean
gb_schema_begin (sqlite3 *db, const GbFormat *format, gboolean is_growing, GError **error)
{
  if (!run (db,
            is_growing ? "PRAGMA page_size = 8192; PRAGMA journal_mode = TRUNCATE;"
                         "PRAGMA synchronous = OFF; PRAGMA auto_vacuum = INCREMENTAL;"
                         "PRAGMA temp_store = MEMORY"
                       : "PRAGMA page_size = 8192; PRAGMA journal_mode = OFF",
            error)
      || !run (db, "PRAGMA synchronous = OFF; PRAGMA secure_delete = OFF; BEGIN", error))
    return FALSE;
  for (guint i = 0; i < G_N_ELEMENTS (other_tables); i++)
    if (!run (db, other_tables[i][1], error))
      return FALSE;
  FOR_TABLES (table, format)
    {
      g_autofree char *sql = dup_definition (format, table);

      if (!run (db, sql, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
gb_schema_commit (sqlite3 *db, GError **error)
{
  return run (db, "COMMIT; BEGIN", error);
}

gboolean
gb_schema_delete_blobs (sqlite3 *db, gint64 first, gint64 last, GError **error)
{
  g_autoptr (sqlite3_stmt) statement = prepare (db, "DELETE FROM blobs WHERE id BETWEEN ? AND ?");

  sqlite3_bind_int64 (statement, 1, first);
  sqlite3_bind_int64 (statement, 2, last);
  return insert (db, statement, error);
}

gboolean
gb_schema_write_blob (sqlite3 *db, guint64 id, const GByteArray *blob, GError **error)
{
  g_autoptr (sqlite3_stmt) statement = prepare (db, "INSERT INTO blobs VALUES (?, ?)");

  sqlite3_bind_int64 (statement, 1, id);
  sqlite3_bind_blob (statement, 2, blob->data, blob->len, SQLITE_STATIC);
  return insert (db, statement, error);
}

/* Fills a table, with many rows to a statement while many are left. */
typedef struct
{
  sqlite3 *db;
  const char *table;
  guint n_columns; /* after the id */
  guint n_left;
  sqlite3_stmt *statement;
  guint n_rows; /* of the statement */
  guint n_bound;
} Filler;

static void
filler_clear (Filler *self)
{
  sqlite3_finalize (self->statement);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Filler, filler_clear)

/* The number of the parameter for the next value. */
static int
filler_next (Filler *self)
{
  if (self->n_rows == 0 || self->n_rows > self->n_left)
    {
      g_autoptr (GString) sql = g_string_new (NULL);

      self->n_rows = self->n_left >= 8 * ROWS_A_STATEMENT ? ROWS_A_STATEMENT : 1;
      g_string_printf (sql, "INSERT INTO %s VALUES ", self->table);
      for (guint row = 0; row < self->n_rows; row++)
        {
          g_string_append (sql, row > 0 ? ", (NULL" : "(NULL");
          for (guint column = 0; column < self->n_columns; column++)
            g_string_append (sql, ", ?");
          g_string_append_c (sql, ')');
        }
      sqlite3_finalize (self->statement);
      self->statement = prepare (self->db, sql->str);
    }
  return (int) ++self->n_bound;
}

static gboolean
filler_end_row (Filler *self, GError **error)
{
  if (self->n_bound < self->n_rows * self->n_columns)
    return TRUE;
  self->n_bound = 0;
  self->n_left -= self->n_rows;
  return insert (self->db, self->statement, error);
}

/* Writes the strings that some record uses, and sets @numbers to their ids in the file. */
static gboolean
write_strings (sqlite3 *db, const GbFormat *format, const GbContents *contents, guint32 *numbers,
               guint64 *sum, GError **error)
{
  g_autoptr (GPtrArray) texts = g_ptr_array_new ();
  g_auto (Filler) filler = { db, "strings", 1 };

  FOR_TABLES (table, format)
    {
      GArray *records = array_at (contents, table->array);
      gsize size = g_array_get_element_size (records);

      FOR_FIELDS (field, table, format)
        for (guint i = 1; field->target == GB_STORED_STRING && i < records->len; i++)
          {
            guint32 id = get_field (records, size, i, field);

            if (id == 0 || numbers[id] != 0)
              continue;
            g_ptr_array_add (texts, (char *) gb_catalog_string (&contents->catalog, id));
            numbers[id] = texts->len;
          }
    }

  filler.n_left = texts->len;
  for (guint i = 0; i < texts->len; i++)
    {
      const char *text = texts->pdata[i];
      int parameter = filler_next (&filler);

      *sum = XXH3_64bits_withSeed (text, strlen (text), *sum);
      sqlite3_bind_text (filler.statement, parameter, text, -1, SQLITE_STATIC);
      if (!filler_end_row (&filler, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
write_table (sqlite3 *db, const GbFormat *format, const GbStoredTable *table, GArray *records,
             const guint32 *numbers, guint64 *sum, GError **error)
{
  g_auto (Filler) filler = { db, table->name, .n_left = records->len - 1 };
  gsize size = g_array_get_element_size (records);

  FOR_FIELDS (field, table, format)
    filler.n_columns++;
  for (guint i = 1; i < records->len; i++)
    {
      FOR_FIELDS (field, table, format)
        {
          guint64 value = get_field (records, size, i, field);
          int parameter = filler_next (&filler);

          if (field->target == GB_STORED_STRING)
            value = numbers[value];
          *sum = mix_number (*sum, value);
          sqlite3_bind_int64 (filler.statement, parameter, value);
        }
      if (!filler_end_row (&filler, error))
        return FALSE;
    }
  *sum = mix_number (*sum, records->len);
  return TRUE;
}

gboolean
gb_schema_finish (sqlite3 *db, const GbFormat *format, const GbContents *contents, GError **error)
{
  g_autofree guint32 *numbers = g_new0 (guint32, gb_strings_get_count (contents->catalog.strings));
  g_autofree char *last = NULL;
  guint64 sum = 0;

  if (!write_strings (db, format, contents, numbers, &sum, error))
    return FALSE;
  FOR_TABLES (table, format)
    if (!write_table (db, format, table, array_at (contents, table->array), numbers, &sum, error))
      return FALSE;

  last = g_strdup_printf ("INSERT INTO checksum VALUES (%" G_GUINT64_FORMAT ");"
                          "PRAGMA incremental_vacuum;"
                          "PRAGMA user_version = %u; PRAGMA application_id = %d; COMMIT",
                          sum >> 1, format->version, GB_STORE_APPLICATION_ID);
  return run (db, last, error);
}

/* ---- Reading */

static gboolean
read_number (sqlite3 *db, const char *sql, gint64 *number, GError **error)
{
  g_autoptr (sqlite3_stmt) statement = prepare (db, sql);

  if (statement == NULL || sqlite3_step (statement) != SQLITE_ROW)
    return gb_schema_damaged (error, sqlite3_errmsg (db));
  *number = sqlite3_column_int64 (statement, 0);
  return TRUE;
}

static sqlite3_stmt *
prepare_definition_check (sqlite3 *db)
{
  return prepare (db, "SELECT count (*) = 1 AND min (type = 'table' AND sql = ?) "
                      "FROM sqlite_schema WHERE name = ? COLLATE NOCASE");
}

/* A view, or a table with generated columns, would run the file's own SQL when it is read. */
static gboolean
check_definition (sqlite3 *db, sqlite3_stmt *check, const char *name, const char *definition,
                  GError **error)
{
  gboolean is_same;

  if (check == NULL || sqlite3_bind_text (check, 1, definition, -1, SQLITE_STATIC) != SQLITE_OK
      || sqlite3_bind_text (check, 2, name, -1, SQLITE_STATIC) != SQLITE_OK
      || sqlite3_step (check) != SQLITE_ROW)
    return gb_schema_damaged (error, sqlite3_errmsg (db));
  is_same = sqlite3_column_int (check, 0);
  sqlite3_reset (check);
  return is_same || gb_schema_damaged (error, name);
}

gboolean
gb_schema_check_identity (sqlite3 *db, GbFormat *format, GError **error)
{
  g_autoptr (sqlite3_stmt) check = NULL;
  gint64 application = 0;
  gint64 version = 0;

  if (!read_number (db, "PRAGMA application_id", &application, error)
      || !read_number (db, "PRAGMA user_version", &version, error))
    return FALSE;
  if (application != GB_STORE_APPLICATION_ID || version < 1)
    return gb_fail (error, GB_ERROR_FORMAT, _ ("This is not a finished Goldbar file"));
  if (version > format->version)
    return gb_fail (error, GB_ERROR_NEWER,
                    _ ("This file was written by a newer Goldbar: it has format version %d, and "
                       "this Goldbar reads up to version %d"),
                    (int) version, (int) format->version);
  format->version = version;

  check = prepare_definition_check (db);
  for (guint i = 0; i < G_N_ELEMENTS (other_tables); i++)
    if (!check_definition (db, check, other_tables[i][0], other_tables[i][1], error))
      return FALSE;
  FOR_TABLES (table, format)
    {
      g_autofree char *definition = dup_definition (format, table);

      if (!check_definition (db, check, table->name, definition, error))
        return FALSE;
    }
  return TRUE;
}

sqlite3 *
gb_schema_distrust (sqlite3 *db)
{
  sqlite3_db_config (db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
  sqlite3_db_config (db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
  sqlite3_db_config (db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
  sqlite3_db_config (db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
  sqlite3_drop_modules (db, NULL);
  sqlite3_limit (db, SQLITE_LIMIT_LENGTH, BLOB_LIMIT);
  sqlite3_limit (db, SQLITE_LIMIT_SQL_LENGTH, 1 << 16);
  sqlite3_exec (db, "PRAGMA cell_size_check = ON; PRAGMA mmap_size = 0; PRAGMA cache_size = 64",
                NULL, NULL, NULL);
  return db;
}

gboolean
gb_schema_check_blobs (sqlite3 *db, GError **error)
{
  g_autoptr (sqlite3_stmt) check = prepare_definition_check (db);

  return check_definition (db, check, other_tables[1][0], other_tables[1][1], error);
}

guint64
gb_schema_get_first_blob (sqlite3 *db)
{
  gint64 id = 0;

  read_number (db, "SELECT min (id) FROM blobs", &id, NULL);
  return id;
}

/* Steps to the row numbered @id.  Numbers that must rise by one keep a looping tree from being
 * read for ever.  FALSE at the end, or with @error set. */
static gboolean
step_to (sqlite3 *db, sqlite3_stmt *statement, guint id, GError **error)
{
  int status = statement ? sqlite3_step (statement) : SQLITE_ERROR;

  if (status == SQLITE_ROW && sqlite3_column_int64 (statement, 0) == id)
    return TRUE;
  if (status != SQLITE_DONE)
    gb_schema_damaged (error, status == SQLITE_ROW ? _ ("a row is missing") : sqlite3_errmsg (db));
  return FALSE;
}

static void
read_strings (sqlite3 *db, GbStrings *strings, GArray *ids, guint64 *sum, GError **error)
{
  g_autoptr (sqlite3_stmt) statement = prepare (db, "SELECT * FROM strings NOT INDEXED");

  while (step_to (db, statement, ids->len, error))
    {
      const char *text = (const char *) sqlite3_column_text (statement, 1);
      guint32 id = gb_strings_intern (strings, text, -1);

      *sum = XXH3_64bits_withSeed (text, sqlite3_column_bytes (statement, 1), *sum);
      g_array_append_val (ids, id);
    }
}

static void
read_table (sqlite3 *db, const GbFormat *format, const GbStoredTable *table, GArray *records,
            GArray *ids, guint64 *sum, GError **error)
{
  g_autofree char *sql = g_strdup_printf ("SELECT * FROM %s NOT INDEXED", table->name);
  g_autoptr (sqlite3_stmt) statement = prepare (db, sql);
  gsize size = g_array_get_element_size (records);

  while (step_to (db, statement, records->len, error))
    {
      int column = 0;

      g_array_set_size (records, records->len + 1);
      FOR_FIELDS (field, table, format)
        {
          guint64 value = sqlite3_column_int64 (statement, ++column);
          gpointer at = records->data + (records->len - 1) * size + field->offset;

          *sum = mix_number (*sum, value);
          if (field->target == GB_STORED_STRING && value >= ids->len)
            {
              gb_schema_damaged (error, table->name);
              return;
            }
          if (field->size == 8)
            *(guint64 *) at = value;
          else
            *(guint32 *) at =
                field->target == GB_STORED_STRING ? g_array_index (ids, guint32, value) : value;
        }
    }
  *sum = mix_number (*sum, records->len);
}

gboolean
gb_schema_read (sqlite3 *db, const GbFormat *format, const GbContents *contents, GError **error)
{
  g_autoptr (GArray) ids = gb_array_new_numbered (sizeof (guint32));
  GError *failure = NULL;
  guint64 sum = 0;
  gint64 stated = 0;

  read_strings (db, contents->catalog.strings, ids, &sum, &failure);
  FOR_TABLES (table, format)
    if (failure == NULL)
      read_table (db, format, table, array_at (contents, table->array), ids, &sum, &failure);
  if (failure != NULL)
    {
      g_propagate_error (error, failure);
      return FALSE;
    }
  if (!read_number (db, "SELECT value FROM checksum NOT INDEXED", &stated, error))
    return FALSE;
  return (guint64) stated == sum >> 1 || gb_schema_damaged (error, _ ("a checksum is wrong"));
}

gboolean
gb_schema_check_indexes (const GbFormat *format, const GbContents *contents, GError **error)
{
  FOR_TABLES (table, format)
    {
      GArray *records = array_at (contents, table->array);
      gsize size = g_array_get_element_size (records);

      FOR_FIELDS (field, table, format)
        for (guint i = 1; field->target >= 0 && i < records->len; i++)
          if (get_field (records, size, i, field) >= array_at (contents, field->target)->len)
            return gb_schema_damaged (error, table->name);
    }
  return TRUE;
}

gboolean
gb_schema_read_blob (sqlite3 *db, guint64 id, GByteArray *blob, GError **error)
{
  sqlite3_blob *handle = NULL;
  int status = sqlite3_blob_open (db, "main", "blobs", "data", id, 0, &handle);

  if (status == SQLITE_OK && sqlite3_blob_bytes (handle) > BLOB_LIMIT)
    status = SQLITE_TOOBIG;
  if (status == SQLITE_OK)
    {
      g_byte_array_set_size (blob, sqlite3_blob_bytes (handle));
      status = sqlite3_blob_read (handle, blob->data, blob->len, 0);
    }
  sqlite3_blob_close (handle);
  return status == SQLITE_OK || gb_schema_damaged (error, sqlite3_errstr (status));
}
