/* gb-destination.c: the files of one recording.
 *
 * A capture that is in use is claimed (see gb-fd.h).  One that is not may be all that is left of an
 * earlier run, so no capture is ever replaced.
 */
#include "workflow/gb-destination.h"

#include "base/io/gb-fd.h"
#include "base/io/gb-output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define SECONDS_TO_CLAIM 10

typedef struct
{
  char *output;
  char *capture; /* absolute */
  int fd;
} Place;

struct GbDestination
{
  Place place;
  char *wanted;
  char *wanted_absolute; /* for when the working directory has gone */
  gboolean may_replace;  /* what is at @wanted */
  GStrv inputs;
};

static void
clear_place (Place *place)
{
  g_clear_pointer (&place->output, g_free);
  g_clear_pointer (&place->capture, g_free);
  if (place->fd >= 0)
    close (place->fd);
  place->fd = -1;
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Place, clear_place)

static gboolean
exists (const char *path)
{
  struct stat status;

  return lstat (path, &status) == 0;
}

/* Where the file is now, or NULL if it has been deleted. */
static char *
find_name (const Place *place)
{
  return gb_is_name_of_file (place->capture, place->fd) ? g_strdup (place->capture)
                                                        : gb_find_file_name (place->fd);
}

static char *
number_path (const char *path, guint n)
{
  const char *slash = strrchr (path, '/'), *name = slash != NULL ? slash + 1 : path;
  const char *dot = strrchr (name, '.');
  const char *suffix = dot != NULL && dot != name ? dot : name + strlen (name);

  return n == 1 ? g_strdup (path)
                : g_strdup_printf ("%.*s.%u%s", (int) (suffix - path), path, n, suffix);
}

/* It goes beside the target of a symbolic link, since it may be renamed to that. */
static char *
name_capture (const char *output)
{
  g_autofree char *folder = g_path_get_dirname (output), *name = g_path_get_basename (output);
  g_autofree char *target = realpath (output, NULL), *real_folder = realpath (folder, NULL);

  if (gb_output_is_direct (output))
    return g_canonicalize_filename ("goldbar.capture", g_get_tmp_dir ());
  return target != NULL ? g_strconcat (target, ".capture", NULL)
                        : g_strconcat (real_folder ?: folder, "/", name, ".capture", NULL);
}

char *
gb_destination_suggest (const char *path)
{
  for (guint n = 1;; n++)
    {
      g_autofree char *output = number_path (path, n);
      g_autofree char *capture = name_capture (output);

      if (!exists (output) && !exists (capture))
        return g_steal_pointer (&output);
    }
}

/* A capture is claimed just after it is created, and before it is written to. */
static gboolean
is_in_use (const char *capture)
{
  int fd = open (capture, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
  struct stat status;
  gboolean in_use = fd >= 0 && fstat (fd, &status) == 0
                    && ((status.st_size == 0 && time (NULL) - status.st_mtime < SECONDS_TO_CLAIM)
                        || gb_is_file_claimed (fd));

  if (fd >= 0)
    close (fd);
  return in_use;
}

/* Returns 0 or an errno, which is EEXIST if the output is taken. */
static int
reserve_output (Place *place, const char *output, gboolean may_replace)
{
  g_autofree char *first = name_capture (output);

  place->output = g_strdup (output);
  for (guint n = 1; place->fd < 0; n++)
    {
      g_free (place->capture);
      place->capture = number_path (first, n);
      place->fd = open (place->capture, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
      if (place->fd < 0 && errno != EEXIST)
        return errno;
      if (place->fd < 0 && !gb_output_is_direct (output)
          && (!may_replace || is_in_use (place->capture)))
        return EEXIST;
    }
  gb_claim_file (place->fd, TRUE);

  /* Its last owner may have finished a moment ago. */
  if (may_replace || !exists (output))
    return 0;
  unlink (place->capture);
  return EEXIST;
}

static gboolean
reserve (Place *place, const char *wanted, gboolean may_replace, GError **error)
{
  int code = EEXIST;

  for (guint n = 1; code == EEXIST; n++)
    {
      g_autofree char *output = number_path (wanted, n);
      gboolean replaces = may_replace && n == 1;

      clear_place (place);
      if (replaces || !exists (output))
        code = reserve_output (place, output, replaces);
    }
  if (code != 0)
    g_set_error (error, G_FILE_ERROR, g_file_error_from_errno (code), _ ("Cannot write %s: %s"),
                 place->capture, g_strerror (code));
  return code == 0;
}

static gboolean
check_output (GbDestination *self, const char *output, GError **error)
{
  g_autoptr (GbOutput) trial = NULL;

  /* Opening a pipe and closing it again would end its reader. */
  if (gb_output_is_direct (output))
    return TRUE;
  trial = gb_output_new (output, (const char *const *) self->inputs, error);
  return trial != NULL;
}

GbDestination *
gb_destination_new (const char *output, gboolean may_replace, GError **error)
{
  g_autoptr (GbDestination) self = g_new0 (GbDestination, 1);

  self->place.fd = -1;
  self->wanted = g_strdup (output);
  self->wanted_absolute = g_canonicalize_filename (output, NULL);
  self->may_replace = may_replace;
  if ((may_replace && !check_output (self, output, error))
      || !reserve (&self->place, output, may_replace, error))
    return NULL;
  return g_steal_pointer (&self);
}

void
gb_destination_free (GbDestination *self)
{
  if (self == NULL)
    return;
  clear_place (&self->place);
  g_free (self->wanted);
  g_free (self->wanted_absolute);
  g_strfreev (self->inputs);
  g_free (self);
}

gboolean
gb_destination_spare (GbDestination *self, GStrv inputs, GError **error)
{
  g_strfreev (self->inputs);
  self->inputs = inputs;
  return check_output (self, self->place.output, error);
}

const char *
gb_destination_get_output (GbDestination *self)
{
  return self->place.output;
}

const char *
gb_destination_get_capture (GbDestination *self)
{
  return self->place.capture;
}

int
gb_destination_get_fd (GbDestination *self)
{
  return self->place.fd;
}

/* A deleted file cannot be given a name again, so it is copied. */
static gboolean
move_capture (GbDestination *self, Place *place)
{
  g_autofree char *name = find_name (&self->place);
  Place old = self->place;

  if (name != NULL && rename (name, place->capture) == 0)
    {
      old.fd = place->fd;
      place->fd = self->place.fd;
    }
  else if (!gb_copy_file (self->place.fd, place->fd))
    {
      unlink (place->capture);
      return FALSE;
    }
  else if (name != NULL)
    unlink (name);
  self->place = *place;
  *place = old;
  return TRUE;
}

static gboolean
settle_at (GbDestination *self, const char *output, gboolean may_replace)
{
  g_autofree char *folder = g_path_get_dirname (output);
  g_autofree char *capture = NULL, *name = find_name (&self->place);
  g_auto (Place) place = { .fd = -1 };
  gboolean is_usable;

  g_mkdir_with_parents (folder, 0777);
  is_usable = (may_replace || !exists (output)) && check_output (self, output, NULL);
  capture = name_capture (output);

  /* The second case is that of a working directory that was renamed. */
  if (is_usable && output == self->place.output && name != NULL
      && (g_str_equal (name, self->place.capture) || gb_is_name_of_file (capture, self->place.fd)))
    {
      g_free (self->place.capture);
      self->place.capture = g_steal_pointer (&name);
      return TRUE;
    }
  return reserve (&place, output, may_replace && is_usable, NULL) && move_capture (self, &place);
}

void
gb_destination_settle (GbDestination *self)
{
  gboolean may_replace = self->may_replace && g_str_equal (self->place.output, self->wanted);
  g_autofree char *name = g_path_get_basename (self->wanted);
  g_autofree char *folder = NULL, *last_resort = NULL;
  char *capture;

  if (settle_at (self, self->place.output, may_replace)
      || settle_at (self, self->wanted_absolute, may_replace))
    return;
  if ((folder = g_dir_make_tmp ("goldbar-XXXXXX", NULL)) != NULL)
    {
      last_resort = g_build_filename (folder, name, NULL);
      if (settle_at (self, last_resort, FALSE))
        return;
      rmdir (folder);
    }

  /* There is no room for a copy anywhere, but there may be for a store, which is smaller. */
  if (!may_replace || !check_output (self, self->place.output, NULL))
    gb_output_protect (self->place.output);
  capture = find_name (&self->place);
  g_free (self->place.capture);
  self->place.capture = capture ?: g_strdup_printf ("/proc/self/fd/%d", self->place.fd);
}

gboolean
gb_destination_adopt_capture (GbDestination *self, GError **error)
{
  if (!gb_is_name_of_file (self->place.capture, self->place.fd))
    return gb_fail (error, GB_ERROR_FAILED,
                    _ ("The raw capture was deleted, and there is no room to restore it"));
  if (!gb_output_adopt (self->place.output, self->place.capture))
    return gb_fail (error, GB_ERROR_FAILED, _ ("Cannot write %s. The raw capture is %s"),
                    self->place.output, self->place.capture);
  return TRUE;
}

void
gb_destination_remove_capture (GbDestination *self)
{
  g_autofree char *name = find_name (&self->place);

  if (name != NULL)
    unlink (name);
}
