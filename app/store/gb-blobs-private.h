/* gb-blobs-private.h: where the packed columns of an open store come from.  Any thread may read. */
#pragma once

#include "store/gb-schema-private.h"

typedef struct GbBlobs GbBlobs;

/* Takes @db, and @fd.  If @is_head, the blobs before the first of @db are in the
 * file @fd, which may be growing.  Otherwise @db is a connection to @fd. */
GbBlobs *gb_blobs_new (sqlite3 *db, int fd, gboolean is_head);
void gb_blobs_free (GbBlobs *self);

gboolean gb_blobs_read (GbBlobs *self, guint64 id, GByteArray *blob, GError **error);
