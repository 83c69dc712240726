/* gb-blobs.c: threads read a finished file side by side, each through a connection of its own.
 *
 * A growing file is read without locks, so that no reader can hold up a recording.  Its blobs never
 * change, but the pages that lead to them do, and may be caught half written.  The blob's checksum
 * then fails, and it is read again with nothing cached.
 */
#include "store/gb-blobs-private.h"

#include "store/gb-codec.h"
#include "store/gb-fd-db-private.h"

#include <unistd.h>

#define MOST_TRIES 12 /* over four seconds */

struct GbBlobs
{
  GAsyncQueue *idle; /* connections to a finished file; NULL for a head */
  GMutex lock;
  sqlite3 *db;   /* of a head */
  guint64 first; /* in that */
  int fd;
  sqlite3 *earlier; /* or NULL until it is needed */
};

static void
close_db (gpointer db)
{
  sqlite3_close_v2 (db);
}

GbBlobs *
gb_blobs_new (sqlite3 *db, int fd, gboolean is_head)
{
  GbBlobs *self = g_new0 (GbBlobs, 1);

  g_mutex_init (&self->lock);
  self->fd = fd;
  if (is_head)
    {
      self->db = db;
      self->first = gb_schema_get_first_blob (db) ?: G_MAXUINT64;
    }
  else
    g_async_queue_push (self->idle = g_async_queue_new_full (close_db), db);
  return self;
}

void
gb_blobs_free (GbBlobs *self)
{
  sqlite3_close_v2 (self->earlier);
  sqlite3_close_v2 (self->db);
  g_clear_pointer (&self->idle, g_async_queue_unref);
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

static gboolean
read_finished (GbBlobs *self, guint64 id, GByteArray *blob, GError **error)
{
  g_autoptr (sqlite3) db = g_async_queue_try_pop (self->idle);
  gboolean done;

  if (db == NULL
      && !gb_schema_check_blobs (db = gb_schema_distrust (gb_fd_db_open_immutable (self->fd)),
                                 error))
    return FALSE;
  done = gb_schema_read_blob (db, id, blob, error);
  g_async_queue_push (self->idle, g_steal_pointer (&db));
  return done;
}

gboolean
gb_blobs_read (GbBlobs *self, guint64 id, GByteArray *blob, GError **error)
{
  gboolean done;

  if (self->idle != NULL)
    return read_finished (self, id, blob, error);
  g_mutex_lock (&self->lock);
  done = id >= self->first ? gb_schema_read_blob (self->db, id, blob, error)
                           : read_earlier (self, id, blob, error);
  g_mutex_unlock (&self->lock);
  return done;
}
