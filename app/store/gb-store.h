/* gb-store.h: an open .goldbar file.
 *
 * The file is untrusted: it is opened read-only, none of its own SQL runs, and all that is read is
 * checksummed and range-checked.  Chunks are checked as they are used, so any query can fail with
 * GB_ERROR_DAMAGED.  A store is reference-counted and safe to read from several threads.
 */
#pragma once

#include "base/gb-error.h"
#include "base/gb-progress.h"
#include "store/gb-catalog.h"

/* The catalog and the directory of chunks, which are read when it is opened and never change.  Rows
 * stay in the file until a GbReader asks for them.
 */
typedef struct GbStore GbStore;

/* Tells from a file's first bytes whether it is a store, of any version. */
gboolean gb_store_probe (const guint8 *head, gsize length);

GbStore *gb_store_open (const char *path, GbProgress *progress, GCancellable *cancellable,
                        GError **error);

/* These keep a duplicate of @fd.  A head is from gb_writer_finish_head(), and @fd is then the file
 * of its writer, which may go on growing. */
GbStore *gb_store_open_fd (int fd, GError **error);
GbStore *gb_store_open_head (GBytes *head, int fd, GError **error);

/* One with a copy of @catalog, and no rows. */
GbStore *gb_store_new_empty (const GbCatalog *catalog);

GbStore *gb_store_ref (GbStore *self);
void gb_store_unref (GbStore *self);

const GbCatalog *gb_store_get_catalog (GbStore *self);

/* Whether the file's version has a field of a plain table, by their names in gb-format.c.  A field
 * that it lacks reads as 0 in the catalog, and must be shown as absent. */
gboolean gb_store_has_field (GbStore *self, const char *table, const char *field);

/* Checks every chunk now. */
gboolean gb_store_verify (GbStore *self, GCancellable *cancellable, GError **error);

/* Writes a copy into @path, which must be new or empty, with @late_symbols (GbLateSymbols, those
 * of one location together; or NULL) built in.  It keeps the file's version, so that what the file
 * lacks stays absent. */
gboolean gb_store_copy (GbStore *self, const char *path, const GArray *late_symbols,
                        GCancellable *cancellable, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbStore, gb_store_unref)
