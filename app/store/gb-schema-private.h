/* gb-schema-private.h: writing and reading the SQLite tables that a GbFormat describes.
 */
#pragma once

#include "base/gb-error.h"
#include "store/gb-format-private.h"

#include <sqlite3.h>

/* Makes the empty tables and begins the one transaction. */
sqlite3 *gb_schema_create (const char *path, const GbFormat *format, GError **error);
gboolean gb_schema_write_blob (sqlite3 *db, guint64 id, const GByteArray *blob, GError **error);

/* Fills the plain tables, marks the file as a store, and commits. */
gboolean gb_schema_finish (sqlite3 *db, const GbFormat *format, const GbContents *contents,
                           GError **error);

/* Opens @path defensively, and lowers the version of @format to the file's.  The file's tables must
 * be exactly those of that version. */
sqlite3 *gb_schema_open (const char *path, GbFormat *format, GError **error);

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
