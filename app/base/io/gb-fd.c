/* gb-fd.c: whole reads and writes on the descriptor of a regular file. */
#include "base/io/gb-fd.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

gsize
gb_read_at (int fd, guint64 offset, void *data, gsize length)
{
  gsize done = 0;

  while (done < length)
    {
      gssize n = pread (fd, (char *) data + done, length - done, (off_t) (offset + done));

      if (n == 0)
        errno = 0;
      if (n <= 0 && errno != EINTR)
        break;
      done += MAX (n, 0);
    }
  return done;
}

gboolean
gb_write_at (int fd, guint64 offset, const void *data, gsize length)
{
  for (gsize done = 0; done < length;)
    {
      gssize n = pwrite (fd, (const char *) data + done, length - done, (off_t) (offset + done));

      if (n == 0)
        errno = ENOSPC;
      if (n <= 0 && errno != EINTR)
        return FALSE;
      done += MAX (n, 0);
    }
  return TRUE;
}

int
gb_open_nameless_file (void)
{
  /* /tmp is often in memory, and an unpacked trace can be larger than that. */
  const char *folders[] = { g_getenv ("TMPDIR"), "/var/tmp", "/tmp" };
  int fd = -1;

  for (gsize i = 0; i < G_N_ELEMENTS (folders) && fd < 0; i++)
    if (folders[i] != NULL)
      {
        g_autofree char *path = g_build_filename (folders[i], "goldbar-XXXXXX", NULL);

        fd = g_mkstemp_full (path, O_RDWR | O_CLOEXEC, 0600);
        if (fd >= 0)
          g_unlink (path);
      }
  return fd;
}

/* One byte far past the end. */
static const struct flock claim = { .l_type = F_WRLCK, .l_start = G_MAXINT64 - 1, .l_len = 1 };

gboolean
gb_claim_file (int fd, gboolean wait)
{
  return fcntl (fd, wait ? F_OFD_SETLKW : F_OFD_SETLK, &claim) == 0;
}

gboolean
gb_is_file_claimed (int fd)
{
  struct flock found = claim;

  return fcntl (fd, F_OFD_GETLK, &found) == 0 && found.l_type != F_UNLCK;
}
