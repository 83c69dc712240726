/* gb-schema-private.h: writing and reading the SQLite tables that a GbFormat describes.
 */
#pragma once

#include "base/gb-error.h"
#include "store/gb-format-private.h"

#include <sqlite3.h>

/* Makes the empty tables and begins the one transaction.  For one thread at a time. */
sqlite3 *gb_schema_create (const char *path, const GbFormat *format, GError **error);
gboolean gb_schema_write_blob (sqlite3 *db, guint64 id, const GByteArray *blob, GError **error);

/* The same in an empty database.  One that @is_growing has a journal, and may commit many times. */
gboolean gb_schema_begin (sqlite3 *db, const GbFormat *format, gboolean is_growing, GError **error);
gboolean gb_schema_commit (sqlite3 *db, GError **error);
gboolean gb_schema_delete_blobs (sqlite3 *db, gint64 first, gint64 last, GError **error);

/* Fills the plain tables, marks the file as a store, and commits. */
gboolean gb_schema_finish (sqlite3 *db, const GbFormat *format, const GbContents *contents,
                           GError **error);

/* Call both before reading a file.  The first returns @db.  The second lowers the version of
 * @format to the file's, whose tables must be exactly those of that version. */
sqlite3 *gb_schema_distrust (sqlite3 *db);
gboolean gb_schema_check_identity (sqlite3 *db, GbFormat *format, GError **error);

/* All that can be checked of a file that is not finished. */
gboolean gb_schema_check_blobs (sqlite3 *db, GError **error);
guint64 gb_schema_get_first_blob (sqlite3 *db);

/* Appends to the arrays of @contents and checks the checksum.  Fields that @format lacks stay 0. Of
 * the indexes, only those of strings are checked: call gb_schema_check_indexes() once stacks and
 * keys are there too. */
gboolean gb_schema_read (sqlite3 *db, const GbFormat *format, const GbContents *contents,
                         GError **error);
gboolean gb_schema_check_indexes (const GbFormat *format, const GbContents *contents,
                                  GError **error);
gboolean gb_schema_read_blob (sqlite3 *db, guint64 id, GByteArray *blob, GError **error);

/* Sets GB_ERROR_DAMAGED and returns FALSE. */
gboolean gb_schema_damaged (GError **error, const char *what);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (sqlite3, sqlite3_close_v2)
