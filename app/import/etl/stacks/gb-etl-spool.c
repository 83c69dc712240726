/* gb-etl-spool.c: full blocks go to a nameless file, which is made when first needed. */
#include "import/etl/stacks/gb-etl-spool.h"

#include "base/io/gb-fd.h"

#include <errno.h>
#include <unistd.h>

#define BLOCK_LENGTH (1 << 18)

struct GbEtlSpool
{
  int fd;
  int failure; /* an errno */
  guint64 n_blocks;
  gsize length;
  guint32 top[BLOCK_LENGTH];
};

GbEtlSpool *
gb_etl_spool_new (void)
{
  GbEtlSpool *self = g_new0 (GbEtlSpool, 1);

  self->fd = -1;
  return self;
}

void
gb_etl_spool_free (GbEtlSpool *self)
{
  if (self->fd >= 0)
    close (self->fd);
  g_free (self);
}

static void
transfer (GbEtlSpool *self, guint64 block, gboolean writing)
{
  gsize size = sizeof self->top;

  if (self->failure == 0
      && (writing ? !gb_write_at (self->fd, block * size, self->top, size)
                  : gb_read_at (self->fd, block * size, self->top, size) < size))
    self->failure = errno != 0 ? errno : EIO;
}

void
gb_etl_spool_push (GbEtlSpool *self, guint32 value)
{
  if (G_UNLIKELY (self->length == BLOCK_LENGTH))
    {
      if (self->n_blocks == 0 && (self->fd = gb_open_nameless_file ()) < 0)
        self->failure = errno;
      transfer (self, self->n_blocks++, TRUE);
      self->length = 0;
    }
  self->top[self->length++] = value;
}

guint32
gb_etl_spool_pop (GbEtlSpool *self)
{
  if (G_UNLIKELY (self->length == 0))
    {
      if (self->n_blocks == 0)
        return 0;
      transfer (self, --self->n_blocks, FALSE);
      if (self->failure != 0)
        return 0;
      self->length = BLOCK_LENGTH;
    }
  return self->top[--self->length];
}

guint32
gb_etl_spool_peek (GbEtlSpool *self, guint n)
{
  return n < self->length ? self->top[self->length - n - 1] : 0;
}

gboolean
gb_etl_spool_check (GbEtlSpool *self, GError **error)
{
  return self->failure == 0
         || gb_fail (error, GB_ERROR_FAILED,
                     _ ("The trace's stacks cannot be kept in a temporary file: %s"),
                     g_strerror (self->failure));
}
