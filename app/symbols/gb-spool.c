/* gb-spool.c: a nameless temporary file that gathers a download or an unpacked member. */
#include "symbols/gb-spool.h"

#include "base/io/gb-fd.h"
#include "symbols/gb-files.h"

#include <unistd.h>

struct GbSpool
{
  int fd;
  guint64 size;
  guint64 limit;
};

GbSpool *
gb_spool_new (guint64 limit, GError **error)
{
  GbSpool spool = { .fd = gb_open_nameless_file (), .limit = limit };

  if (spool.fd >= 0)
    return g_memdup2 (&spool, sizeof spool);
  gb_fail_with_errno (error);
  return NULL;
}

void
gb_spool_free (GbSpool *self)
{
  close (self->fd);
  g_free (self);
}

gboolean
gb_spool_write (GbSpool *self, const void *data, gsize length, GError **error)
{
  if (length > self->limit - self->size)
    return gb_fail (error, GB_ERROR_LIMIT, _ ("It is larger than a symbol file can be"));
  if (!gb_write_at (self->fd, self->size, data, length))
    return gb_fail_with_errno (error);
  self->size += length;
  return TRUE;
}

GBytes *
gb_spool_map (GbSpool *self, GError **error)
{
  return gb_map_descriptor (self->fd, error);
}
