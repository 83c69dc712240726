/* gb-input-folder.c: the files of a folder or of a list, as the members of an archive.
 *
 * Windows splits a recording into .etl files, and Visual Studio puts each in a subfolder.  Heap
 * profilers write a series of files, under any names.
 */
#include "base/gb-units.h"
#include "base/io/gb-input-source-private.h"
#include "base/io/gb-output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct
{
  GbSource source;
  char *path;
  GPtrArray *names; /* relative to it */
  guint n_opened;
} Folder;

static void
list_files (Folder *self, const char *subfolder, gboolean of_etl, guint64 *size)
{
  g_autofree char *folder = g_build_filename (self->path, subfolder, NULL);
  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);
  const char *name;

  while (dir != NULL && (name = g_dir_read_name (dir)) != NULL)
    {
      g_autofree char *path = g_build_filename (folder, name, NULL);
      const char *suffix = strrchr (name, '.');
      struct stat file;

      if (*name == '.' || stat (path, &file) != 0)
        continue;
      if (S_ISDIR (file.st_mode) && *subfolder == '\0' && of_etl)
        list_files (self, name, of_etl, size);
      else if (S_ISREG (file.st_mode)
               && (!of_etl || (suffix != NULL && g_ascii_strcasecmp (suffix, ".etl") == 0)))
        {
          g_ptr_array_add (self->names, g_build_filename (subfolder, name, NULL));
          if (of_etl)
            gb_output_protect (path);
          *size += file.st_size;
        }
    }
}

static void
fail (Folder *self, int code)
{
  g_autofree char *name = g_filename_display_name (self->names->pdata[self->n_opened - 1]);

  if (self->source.pipeline->error == NULL)
    g_set_error (&self->source.pipeline->error, G_IO_ERROR, g_io_error_from_errno (code),
                 _ ("Cannot open %s: %s"), name, g_strerror (code));
}

static gsize
folder_pull (GbSource *source, guint8 *buffer, gsize length)
{
  gssize got = gb_pipeline_is_running (source->pipeline) ? read (source->fd, buffer, length) : 0;

  if (got < 0)
    fail ((Folder *) source, errno);
  g_atomic_pointer_add (&source->pipeline->packed, MAX (got, 0));
  return MAX (got, 0);
}

static const char *
folder_next_member (GbSource *source)
{
  Folder *self = (Folder *) source;
  struct stat file;

  g_clear_pointer (&source->path, g_free);
  if (source->fd >= 0)
    close (source->fd);
  source->fd = -1;
  if (self->n_opened == self->names->len || !gb_pipeline_is_running (source->pipeline))
    return NULL;
  source->path = g_build_filename (self->path, self->names->pdata[self->n_opened++], NULL);
  source->fd = open (source->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (source->fd < 0 || fstat (source->fd, &file) != 0)
    {
      fail (self, errno);
      return NULL;
    }
  source->size = file.st_size;
  source->ended = FALSE;
  return self->names->pdata[self->n_opened - 1];
}

static void
folder_clear (GbSource *source)
{
  Folder *self = (Folder *) source;

  if (source->fd >= 0)
    close (source->fd);
  g_ptr_array_unref (self->names);
  g_free (source->path);
  g_free (self->path);
}

static int
compare_names (gconstpointer a, gconstpointer b)
{
  return gb_compare_naturally (*(char *const *) a, *(char *const *) b);
}

static Folder *
folder_new (GbPipeline *pipeline, const char *path)
{
  Folder *self = gb_source_new (sizeof *self, pipeline, NULL);

  self->source.pull = folder_pull;
  self->source.clear = folder_clear;
  self->source.next_member = folder_next_member;
  self->path = g_strdup (path);
  self->names = g_ptr_array_new_with_free_func (g_free);
  return self;
}

GbSource *
gb_source_new_folder (GbPipeline *pipeline, const char *path, guint64 *size)
{
  Folder *self = folder_new (pipeline, path);

  list_files (self, "", TRUE, size);
  if (self->names->len == 0)
    list_files (self, "", FALSE, size);
  g_ptr_array_sort (self->names, compare_names);
  return &self->source;
}

GbSource *
gb_source_new_files (GbPipeline *pipeline, const char *const *paths, guint64 *size)
{
  Folder *self = folder_new (pipeline, "");
  struct stat file;

  for (; *paths != NULL; paths++)
    {
      g_ptr_array_add (self->names, g_strdup (*paths));
      *size += stat (*paths, &file) == 0 ? file.st_size : 0;
    }
  g_ptr_array_sort (self->names, compare_names);
  return &self->source;
}
