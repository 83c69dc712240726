/* gb-blobs.c: a growing file is read without locks, so that no reader can hold up a recording.
 *
 * Its blobs never change, but the pages that lead to them do, and may be caught half written.  The
 * blob's checksum then fails, and it is read again with nothing cached.
 */
#include "store/gb-blobs-private.h"

#include "store/gb-codec.h"
#include "store/gb-fd-db-private.h"

#include <unistd.h>

#define MOST_TRIES 12 /* over four seconds */

struct GbBlobs
{
  GMutex lock;
  sqlite3 *db;
  guint64 first; /* in that */
  int fd;
  sqlite3 *earlier; /* or NULL until it is needed */
};

GbBlobs *
gb_blobs_new (sqlite3 *db, int fd, gboolean is_head)
{
  GbBlobs *self = g_new0 (GbBlobs, 1);

  g_mutex_init (&self->lock);
  self->db = db;
  self->fd = fd;
  self->first = is_head ? gb_schema_get_first_blob (db) ?: G_MAXUINT64 : 0;
  return self;
}

void
gb_blobs_free (GbBlobs *self)
{
  sqlite3_close_v2 (self->earlier);
  sqlite3_close_v2 (self->db);
  if (self->fd >= 0)
    close (self->fd);
  g_mutex_clear (&self->lock);
  g_free (self);
}

static gboolean
try_earlier (GbBlobs *self, guint64 id, GByteArray *blob)
{
  if (self->earlier == NULL)
    {
      self->earlier = gb_schema_distrust (gb_fd_db_open (self->fd, -1));
      if (!gb_schema_check_blobs (self->earlier, NULL))
        return FALSE;
    }
  return gb_schema_read_blob (self->earlier, id, blob, NULL) && gb_codec_check (id, blob);
}

static gboolean
read_earlier (GbBlobs *self, guint64 id, GByteArray *blob, GError **error)
{
  for (guint i = 0; i < MOST_TRIES; i++)
    {
      if (try_earlier (self, id, blob))
        return TRUE;
      sqlite3_close_v2 (g_steal_pointer (&self->earlier));
      g_usleep (i > 0 ? 1000 << i : 0);
    }
  return gb_fail (error, GB_ERROR_FAILED, _ ("The rows of this recording can no longer be read"));
}

gboolean
gb_blobs_read (GbBlobs *self, guint64 id, GByteArray *blob, GError **error)
{
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&self->lock);

  return id >= self->first ? gb_schema_read_blob (self->db, id, blob, error)
                           : read_earlier (self, id, blob, error);
}
