/* gb-output.c: a file that appears whole or not at all.
 *
 * A temporary file is claimed for as long as its writer lives, so one that can be claimed is a
 * leftover.
 * The stream writes through this file's own function, which remembers why a write failed.
 */
#include "base/io/gb-output.h"

#include "base/io/gb-fd.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define TEMPORARY_PREFIX ".goldbar-unfinished-"
#define BUFFER_SIZE 65536

struct GbOutput
{
  char *name;      /* for messages */
  char *target;    /* what the temporary file replaces; NULL if the output is direct */
  char *temporary; /* for a direct output, made only on request */
  int temporary_fd;
  int direct_fd;
  FILE *stream;
  int failure; /* the errno of the first failed write */
  gboolean started;
  gboolean abandoned;
  char buffer[BUFFER_SIZE];
};

/* The paths of temporary files, for a signal handler.  Any beyond these are left to the next run.
 */
static gpointer unfinished[8];

static GMutex protected_lock;
static GHashTable *protected_files; /* an identity, to a path */

static void
replace_unfinished (char *old_path, char *path)
{
  for (guint i = 0; i < G_N_ELEMENTS (unfinished); i++)
    if (g_atomic_pointer_compare_and_exchange (&unfinished[i], old_path, path))
      return;
}

void
gb_output_abandon_all (void)
{
  for (guint i = 0; i < G_N_ELEMENTS (unfinished); i++)
    {
      const char *path = g_atomic_pointer_get (&unfinished[i]);

      if (path != NULL)
        unlink (path);
    }
}

static gboolean
fail_with (GbOutput *self, int code, GError **error)
{
  g_set_error (error, G_FILE_ERROR, g_file_error_from_errno (code), _ ("Cannot write %s: %s"),
               self->name, g_strerror (code));
  return FALSE;
}

static void
remove_leftovers (const char *folder)
{
  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);
  const char *name;

  while (dir != NULL && (name = g_dir_read_name (dir)))
    if (g_str_has_prefix (name, TEMPORARY_PREFIX) && strlen (name) == strlen (TEMPORARY_PREFIX) + 6)
      {
        g_autofree char *path = g_build_filename (folder, name, NULL);
        int fd = open (path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);

        if (fd < 0)
          continue;
        if (gb_claim_file (fd, FALSE))
          unlink (path);
        close (fd);
      }
}

/* Returns 0 or an errno. */
static int
create_temporary (GbOutput *self, const char *folder, int mode)
{
  remove_leftovers (folder);
  while (self->temporary == NULL)
    {
      g_autofree char *path = g_build_filename (folder, TEMPORARY_PREFIX "XXXXXX", NULL);
      int fd = g_mkstemp_full (path, O_RDWR | O_CLOEXEC, mode);

      if (fd < 0)
        return errno;

      /* Until it is claimed, another Goldbar may take it for a leftover. */
      gb_claim_file (fd, TRUE);
      if (access (path, F_OK) != 0 && errno == ENOENT)
        {
          close (fd);
          continue;
        }
      self->temporary_fd = fd;
      self->temporary = g_steal_pointer (&path);
    }
  replace_unfinished (NULL, self->temporary);
  return 0;
}

static gboolean
is_same_file (const struct stat *a, const struct stat *b)
{
  return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* With the time, since a later file may have the same inode. */
static char *
identify (const struct stat *file)
{
  return g_strdup_printf ("%ju %ju %jd %ld", (uintmax_t) file->st_dev, (uintmax_t) file->st_ino,
                          (intmax_t) file->st_mtim.tv_sec, file->st_mtim.tv_nsec);
}

void
gb_output_protect (const char *path)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&protected_lock);
  struct stat file;

  if (protected_files == NULL)
    protected_files = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  if (stat (path, &file) == 0 && S_ISREG (file.st_mode))
    g_hash_table_insert (protected_files, identify (&file), g_strdup (path));
}

static gboolean
refuse_inputs (const struct stat *target, const char *const *inputs, GError **error)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&protected_lock);
  g_autofree char *identity = identify (target);
  const char *found = protected_files ? g_hash_table_lookup (protected_files, identity) : NULL;
  struct stat input;

  for (; inputs != NULL && *inputs != NULL && found == NULL; inputs++)
    if (S_ISREG (target->st_mode) && stat (*inputs, &input) == 0 && is_same_file (target, &input))
      found = *inputs;
  return found == NULL
         || gb_fail (error, GB_ERROR_FAILED,
                     _ ("The output would overwrite the input %s; choose another name"), found);
}

/* Goldbar writes neither, and may need one that this run happens not to read. */
static gboolean
refuse_symbol_file (const char *path, const struct stat *target, GError **error)
{
  static const char *const magics[] = { "\177ELF", "Microsoft C/C++ MSF", "Microsoft MSFZ",
                                        "MSCF" };
  int fd = S_ISREG (target->st_mode) ? open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
  char head[32] = "";
  gboolean is_read = fd >= 0 && read (fd, head, sizeof head - 1) > 0;

  if (fd >= 0)
    close (fd);
  for (guint i = 0; is_read && i < G_N_ELEMENTS (magics); i++)
    if (g_str_has_prefix (head, magics[i]))
      return gb_fail (error, GB_ERROR_FAILED,
                      _ ("The output would overwrite %s, which is a program or holds symbols; "
                         "choose another name"),
                      path);
  return TRUE;
}

static gboolean
refuse_protected (const char *path, GError **error)
{
  struct stat target;

  return stat (path, &target) != 0
         || (refuse_inputs (&target, NULL, error) && refuse_symbol_file (path, &target, error));
}

/* @old is the file that is there now, or NULL.  Returns 0 or an errno. */
static int
open_replacement (GbOutput *self, const char *path, const struct stat *old)
{
  g_autofree char *folder = NULL;
  int code;

  if (old == NULL && g_str_has_suffix (path, "/"))
    return EISDIR;
  if (old != NULL && access (path, W_OK) != 0)
    return errno;

  /* A symbolic link stays, and what it points to is replaced. */
  self->target = old != NULL ? realpath (path, NULL) : g_strdup (path);
  if (self->target == NULL)
    return errno;
  folder = g_path_get_dirname (self->target);
  code = create_temporary (self, folder, old != NULL ? 0600 : 0666);
  if (code == 0 && old != NULL)
    fchmod (self->temporary_fd, (old->st_mode & 0777) | 0600);
  return code;
}

static gboolean
names_standard_output (const char *path)
{
  return path == NULL || g_str_equal (path, "-") || g_str_equal (path, "/dev/stdout");
}

gboolean
gb_output_is_direct (const char *path)
{
  struct stat file;

  return names_standard_output (path)
         || (stat (path, &file) == 0 && !S_ISREG (file.st_mode) && !S_ISDIR (file.st_mode));
}

gboolean
gb_output_adopt (const char *path, const char *file)
{
  g_autofree char *target = realpath (path, NULL);

  return !gb_output_is_direct (path) && refuse_protected (path, NULL)
         && rename (file, target ?: path) == 0;
}

GbOutput *
gb_output_new (const char *path, const char *const *inputs, GError **error)
{
  g_autoptr (GbOutput) self = g_new0 (GbOutput, 1);
  gboolean is_standard = names_standard_output (path);
  struct stat old;
  int code = (is_standard ? fstat (STDOUT_FILENO, &old) : stat (path, &old)) == 0 ? 0 : errno;

  self->name = is_standard ? g_strdup (_ ("to standard output")) : g_filename_display_name (path);
  self->temporary_fd = self->direct_fd = -1;
  if (code == 0
      && (!refuse_inputs (&old, inputs, error)
          || (!is_standard && !refuse_symbol_file (path, &old, error))))
    return NULL;

  if (code == 0 && (is_standard || !S_ISREG (old.st_mode)))
    {
      self->direct_fd = is_standard ? fcntl (STDOUT_FILENO, F_DUPFD_CLOEXEC, 3)
                                    : open (path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
      code = self->direct_fd < 0 ? errno : 0;
    }
  else if (code == 0 || (code == ENOENT && !is_standard && *path != '\0'))
    code = open_replacement (self, path, code == 0 ? &old : NULL);

  if (code != 0)
    {
      fail_with (self, code, error);
      return NULL;
    }
  return g_steal_pointer (&self);
}

static void
forget_temporary (GbOutput *self)
{
  replace_unfinished (self->temporary, NULL);
  g_clear_pointer (&self->temporary, g_free);
}

void
gb_output_free (GbOutput *self)
{
  if (self == NULL)
    return;
  self->abandoned = TRUE;
  g_clear_pointer (&self->stream, fclose);
  if (self->temporary != NULL)
    {
      unlink (self->temporary);
      forget_temporary (self);
    }
  if (self->temporary_fd >= 0)
    close (self->temporary_fd);
  if (self->direct_fd >= 0)
    close (self->direct_fd);
  g_free (self->target);
  g_free (self->name);
  g_free (self);
}

static ssize_t
write_bytes (void *cookie, const char *data, size_t length)
{
  GbOutput *self = cookie;
  int fd = self->direct_fd >= 0 ? self->direct_fd : self->temporary_fd;

  for (size_t done = 0; done < length && self->failure == 0 && !self->abandoned;)
    {
      ssize_t n = write (fd, data + done, length - done);

      self->started = self->direct_fd >= 0;
      if (n >= 0)
        done += n;
      else if (errno == EAGAIN)
        g_poll (&(GPollFD){ .fd = fd, .events = G_IO_OUT }, 1, -1);
      else if (errno != EINTR)
        self->failure = errno;
    }
  errno = self->failure;
  return self->failure == 0 ? (ssize_t) length : 0;
}

FILE *
gb_output_get_stream (GbOutput *self)
{
  if (self->stream == NULL)
    {
      self->stream = fopencookie (self, "w", (cookie_io_functions_t){ .write = write_bytes });
      if (self->stream == NULL)
        g_error ("Out of memory");
      setvbuf (self->stream, self->buffer, _IOFBF, sizeof self->buffer);
    }
  return self->stream;
}

const char *
gb_output_get_temporary_path (GbOutput *self)
{
  if (self->temporary == NULL && self->failure == 0)
    self->failure = create_temporary (self, g_get_tmp_dir (), 0600);

  /* No file can be made under this path, so the caller fails too. */
  return self->temporary != NULL ? self->temporary : "/dev/null/unwritable";
}

gboolean
gb_output_check (GbOutput *self, GError **error)
{
  return self->failure == 0 || fail_with (self, self->failure, error);
}

gboolean
gb_output_has_started (GbOutput *self)
{
  return self->started;
}

static void
pour_temporary (GbOutput *self)
{
  ssize_t n;

  while (self->failure == 0 && (n = read (self->temporary_fd, self->buffer, BUFFER_SIZE)) != 0)
    if (n > 0)
      write_bytes (self, self->buffer, n);
    else if (errno != EINTR)
      self->failure = errno;
}

static void
replace_target (GbOutput *self)
{
  /* EINVAL: the file system has no way to sync. */
  if ((fsync (self->temporary_fd) != 0 && errno != EINVAL)
      || rename (self->temporary, self->target) != 0)
    self->failure = errno;
  else
    forget_temporary (self);
}

gboolean
gb_output_commit (GbOutput *self, GError **error)
{
  g_clear_pointer (&self->stream, fclose);
  if (self->target != NULL && !refuse_protected (self->target, error))
    return FALSE;
  if (self->failure == 0 && self->temporary != NULL)
    (self->target != NULL ? replace_target : pour_temporary) (self);
  return gb_output_check (self, error);
}
