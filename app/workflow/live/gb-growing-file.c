/* gb-growing-file.c: a descriptor is -1 once its file is where it is to stay. */
#include "workflow/live/gb-growing-file.h"

#include "base/io/gb-fd.h"
#include "base/io/gb-output.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define NEW_FILE (O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC)
#define LONGEST_STEM 200

GbGrowingFile *
gb_growing_file_new (const char *capture)
{
  g_autofree char *folder = g_path_get_dirname (capture), *stem = g_path_get_basename (capture);
  g_autofree char *rows = g_strdup_printf ("%s/%.*s.XXXXXX.rows", folder, LONGEST_STEM, stem);
  g_autofree char *journal = NULL;
  GbGrowingFile *self = g_new (GbGrowingFile, 1);

  self->rows = g_mkstemp_full (rows, NEW_FILE, 0600);
  journal = g_strconcat (rows, "-journal", NULL);
  self->journal = self->rows >= 0 ? open (journal, NEW_FILE, 0600) : -1;
  self->name = g_path_get_basename (rows);
  if (self->journal < 0)
    g_clear_pointer (&self, gb_growing_file_free);
  return self;
}

static void
let_be (int *fd)
{
  if (*fd >= 0)
    close (*fd);
  *fd = -1;
}

static void
discard (int *fd)
{
  g_autofree char *path = *fd >= 0 ? gb_find_file_name (*fd) : NULL;

  if (path != NULL)
    unlink (path);
  let_be (fd);
}

void
gb_growing_file_free (GbGrowingFile *self)
{
  discard (&self->journal);
  discard (&self->rows);
  g_free (self->name);
  g_free (self);
}

/* It gets the checks and the permissions of any other output. */
gboolean
gb_growing_file_adopt (GbGrowingFile *self, const char *output)
{
  g_autoptr (GbOutput) model = NULL;
  g_autofree char *path = NULL;
  struct stat status;

  if (gb_output_is_direct (output) || (path = gb_find_file_name (self->rows)) == NULL
      || fsync (self->rows) != 0 || (model = gb_output_new (output, NULL, NULL)) == NULL
      || stat (gb_output_get_temporary_path (model), &status) != 0)
    return FALSE;
  fchmod (self->rows, status.st_mode & 0777);
  if (!gb_output_adopt (output, path))
    return FALSE;
  let_be (&self->rows);
  return TRUE;
}

static void
move_to (int *fd, const char *wanted)
{
  g_autofree char *path = gb_find_file_name (*fd);
  int copy;

  if ((path == NULL || rename (path, wanted) != 0) && (copy = open (wanted, NEW_FILE, 0600)) >= 0)
    {
      if (gb_copy_file (*fd, copy))
        discard (fd);
      else
        unlink (wanted);
      close (copy);
    }
  let_be (fd);
}

void
gb_growing_file_leave_beside (GbGrowingFile *self, const char *capture)
{
  g_autofree char *folder = g_path_get_dirname (capture);
  g_autofree char *rows = g_build_filename (folder, self->name, NULL);
  g_autofree char *journal = g_strconcat (rows, "-journal", NULL);
  struct stat status;

  move_to (&self->rows, rows);
  if (fstat (self->journal, &status) != 0 || status.st_size > 0)
    move_to (&self->journal, journal);
}
