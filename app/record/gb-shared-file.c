/* gb-shared-file.c: chooses where the shared file lies, and maps it. */
#include "record/gb-shared-file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define MEMORY_FOLDER "/dev/shm"
#define LEAST_FREE_MEMORY (G_GUINT64_CONSTANT (1) << 30)

struct GbSharedFile
{
  GbCaptureFile *capture;
  int fd; /* the capture's, unless it lies apart */
  char *path;
  gboolean lies_apart;
  gboolean has_own_name;
  GbControl *control;
  guint n_extents;
  GbExtentHead *extents[GB_MAX_EXTENTS];
};

/* A store through a mapping raises SIGBUS if the file system needs room for it and has none.  One
 * that copies on write needs room even where it was reserved. */
static gboolean
overwrites_in_place (int fd)
{
  struct statfs system;

  return fstatfs (fd, &system) == 0
         && (system.f_type == EXT4_SUPER_MAGIC || system.f_type == XFS_SUPER_MAGIC
             || system.f_type == TMPFS_MAGIC || system.f_type == OVERLAYFS_SUPER_MAGIC);
}

/* A name lets programs in a container find it, but containers have little room there. */
static int
create_apart (GbSharedFile *self)
{
  struct statfs system;

  g_free (self->path);
  self->path = g_strdup (MEMORY_FOLDER "/goldbar-XXXXXX");
  self->has_own_name = statfs (MEMORY_FOLDER, &system) == 0
                       && (guint64) system.f_bavail * system.f_bsize >= LEAST_FREE_MEMORY
                       && (self->fd = g_mkstemp_full (self->path, O_RDWR | O_CLOEXEC, 0600)) >= 0;
  if (!self->has_own_name)
    {
      self->fd = memfd_create ("goldbar", MFD_CLOEXEC);
      g_free (self->path);
      self->path = g_strdup_printf ("/proc/%d/fd/%d", getpid (), self->fd);
    }
  return self->fd < 0 || fchmod (self->fd, 0600) != 0
             ? errno
             : posix_fallocate (self->fd, 0, GB_CONTROL_SIZE);
}

static void *
map (GbSharedFile *self, guint64 offset, gsize size)
{
  void *start = mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, self->fd, offset);

  if (start == MAP_FAILED)
    return NULL;
  madvise (start, size, MADV_RANDOM);
  return start;
}

static int
map_control (GbSharedFile *self, int capture_fd)
{
  int code = self->lies_apart ? create_apart (self) : 0;
  GbCaptureHeader header;

  if (code != 0)
    return code;
  if ((self->control = map (self, 0, GB_CONTROL_SIZE)) == NULL
      || pread (capture_fd, &header, sizeof header, 0) != sizeof header)
    return errno;
  self->control->header = header;
  self->control->layout = GB_CONTROL_LAYOUT;
  self->control->cookie = (guint64) g_random_int () << 32 | g_random_int ();
  return 0;
}

GbSharedFile *
gb_shared_file_new (int fd, const char *path, GError **error)
{
  GbSharedFile *self = g_new0 (GbSharedFile, 1);
  int copy = fcntl (fd, F_DUPFD_CLOEXEC, 3), code = errno;

  self->path = g_strdup (path);
  self->lies_apart = !overwrites_in_place (fd);
  self->fd = self->lies_apart ? -1 : copy;
  if (copy >= 0)
    self->capture = gb_capture_file_new_for_fd (
        copy, path, self->lies_apart ? offsetof (GbControl, layout) : GB_CONTROL_SIZE, error);
  if (self->capture != NULL && (code = map_control (self, copy)) == 0
      && (code = gb_shared_file_add_extent (self)) == 0)
    return self;
  if (copy < 0 || self->capture != NULL)
    g_set_error (error, G_FILE_ERROR, g_file_error_from_errno (code), _ ("Cannot write %s: %s"),
                 self->path, g_strerror (code));
  gb_shared_file_free (self);
  return NULL;
}

void
gb_shared_file_free (GbSharedFile *self)
{
  if (self == NULL)
    return;
  for (guint i = 0; i < self->n_extents; i++)
    munmap (self->extents[i], GB_EXTENT_SIZE);
  if (self->control != NULL)
    munmap (self->control, GB_CONTROL_SIZE);
  if (self->lies_apart && self->fd >= 0)
    close (self->fd);
  if (self->has_own_name)
    unlink (self->path);
  gb_capture_file_free (self->capture);
  g_free (self->path);
  g_free (self);
}

GbCaptureFile *
gb_shared_file_get_capture (GbSharedFile *self)
{
  return self->capture;
}

GbControl *
gb_shared_file_get_control (GbSharedFile *self)
{
  return self->control;
}

gboolean
gb_shared_file_is_capture (GbSharedFile *self)
{
  return !self->lies_apart;
}

int
gb_shared_file_add_extent (GbSharedFile *self)
{
  guint n = self->n_extents;
  guint64 offset = GB_CONTROL_SIZE + n * GB_EXTENT_SIZE;
  int code = 0;

  if (n == GB_MAX_EXTENTS)
    return ENOBUFS;
  if (self->lies_apart)
    while ((code = posix_fallocate (self->fd, offset, GB_EXTENT_SIZE)) == EINTR)
      ;
  else if ((offset = gb_capture_file_add_extent (self->capture)) == 0)
    code = gb_capture_file_get_failure (self->capture);
  if (code != 0 || (self->extents[n] = map (self, offset, GB_EXTENT_SIZE)) == NULL)
    return code ?: errno;
  self->control->extents[n] = offset;
  gb_store (&self->n_extents, n + 1);
  gb_store (&self->control->n_extents, n + 1);
  return 0;
}

GbExtentHead *
gb_shared_file_get_extent (GbSharedFile *self, guint index)
{
  return index < gb_load (&self->n_extents) ? self->extents[index] : NULL;
}

void
gb_shared_file_save_header (GbSharedFile *self)
{
  if (self->lies_apart)
    gb_capture_file_set_header (self->capture, &self->control->header);
}

const char *
gb_shared_file_get_path (GbSharedFile *self)
{
  return self->path;
}

GbInvitation
gb_shared_file_get_invitation (GbSharedFile *self)
{
  struct stat status = { 0 };

  fstat (self->fd, &status);
  return (GbInvitation){ self->control->cookie, status.st_ino, getpid (), self->fd };
}

int
gb_shared_file_reopen (GbSharedFile *self)
{
  g_autofree char *link = g_strdup_printf ("/proc/self/fd/%d", self->fd);

  return open (link, O_RDWR | O_CLOEXEC);
}

GStrv
gb_shared_file_invite (GbSharedFile *self, GStrv environment)
{
  g_autoptr (GString) text = g_string_new (NULL);
  GbInvitation invitation = gb_shared_file_get_invitation (self);
  guint64 numbers[sizeof invitation / 8];

  memcpy (numbers, &invitation, sizeof numbers);
  for (guint i = 0; i < G_N_ELEMENTS (numbers); i++)
    g_string_append_printf (text, "%" G_GINT64_MODIFIER "x.", numbers[i]);
  environment = g_environ_setenv (environment, GB_CAPTURE_VARIABLE, self->path, TRUE);
  return g_environ_setenv (environment, GB_RECORDING_VARIABLE, text->str, TRUE);
}
