/* gb-files.c: symbol files, whose names came from a trace and whose bytes may be downloaded. */
#include "symbols/gb-files.h"

#include "base/io/gb-output.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

gboolean
gb_fail_with_errno (GError **error)
{
  int code = errno;

  g_set_error_literal (error, G_IO_ERROR, g_io_error_from_errno (code), g_strerror (code));
  return FALSE;
}

int
gb_open_regular (const char *path, GError **error)
{
  struct stat status;
  int fd = -1;

  if (stat (path, &status) == 0)
    {
      if (!S_ISREG (status.st_mode))
        {
          gb_fail (error, GB_ERROR_FORMAT, _ ("It is not a regular file"));
          return -1;
        }
      fd = open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    }
  if (fd < 0)
    gb_fail_with_errno (error);
  else
    gb_output_protect (path);
  return fd;
}

int
gb_open_in_root (int root, const char *path, GError **error)
{
  struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT };
  int handle = syscall (SYS_openat2, root, path, &how, sizeof how);
  g_autofree char *link = NULL;
  int fd;

  if (handle < 0)
    {
      gb_fail_with_errno (error);
      return -1;
    }
  link = g_strdup_printf ("/proc/self/fd/%d", handle);
  fd = gb_open_regular (link, error);
  close (handle);
  return fd;
}

GBytes *
gb_map_descriptor (int fd, GError **error)
{
  g_autoptr (GMappedFile) file = g_mapped_file_new_from_fd (fd, FALSE, error);

  return file ? g_mapped_file_get_bytes (file) : NULL;
}

GBytes *
gb_map_regular (const char *path, GError **error)
{
  int fd = gb_open_regular (path, error);
  GBytes *bytes;

  if (fd < 0)
    return NULL;
  bytes = gb_map_descriptor (fd, error);
  close (fd);
  return bytes;
}

gboolean
gb_is_hex (const char *text, gsize shortest, gsize longest)
{
  gsize length = text ? strspn (text, "0123456789abcdefABCDEF") : 0;

  return length > 0 && text[length] == '\0' && length >= shortest && length <= longest;
}
