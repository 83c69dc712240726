/* gb-fd.c: whole reads and writes on the descriptor of a regular file. */
#include "base/io/gb-fd.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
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

/* A pin is a lock on one byte, between those of SQLite and the claim. */
#define FIRST_PIN ((gint64) 1 << 62)

int
gb_reopen_pinned (int fd, guint64 number)
{
  g_autofree char *link = g_strdup_printf ("/proc/self/fd/%d", fd);
  struct flock pin = { .l_type = F_RDLCK, .l_start = FIRST_PIN + number, .l_len = 1 };
  int own = open (link, O_RDONLY | O_CLOEXEC);

  if (own >= 0)
    fcntl (own, F_OFD_SETLK, &pin);
  return own;
}

gboolean
gb_is_any_pinned (int fd, guint64 first, guint64 last)
{
  struct flock found = { .l_type = F_WRLCK,
                         .l_start = FIRST_PIN + first,
                         .l_len = last - first + 1 };

  return fcntl (fd, F_OFD_GETLK, &found) == 0 && found.l_type != F_UNLCK;
}

gboolean
gb_is_name_of_file (const char *path, int fd)
{
  struct stat named, opened;

  return path != NULL && lstat (path, &named) == 0 && fstat (fd, &opened) == 0
         && named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

char *
gb_find_file_name (int fd)
{
  g_autofree char *link = g_strdup_printf ("/proc/self/fd/%d", fd);
  g_autofree char *name = g_file_read_link (link, NULL);

  return gb_is_name_of_file (name, fd) ? g_steal_pointer (&name) : NULL;
}

gboolean
gb_copy_file (int from, int to)
{
  off_t size = lseek (from, 0, SEEK_END), offset = 0;

  while ((offset = lseek (from, offset, SEEK_DATA)) >= 0)
    {
      off_t end = lseek (from, offset, SEEK_HOLE);

      if (end < 0 || lseek (to, offset, SEEK_SET) < 0)
        return FALSE;
      while (offset < end)
        {
          ssize_t n = sendfile (to, from, &offset, MIN (end - offset, 1 << 30));

          if (n == 0 || (n < 0 && errno != EINTR))
            return FALSE;
        }
    }
  return errno == ENXIO && ftruncate (to, size) == 0;
}
