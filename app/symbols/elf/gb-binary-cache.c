/* gb-binary-cache.c: copies, in the user's cache folder, of ELF files that raw captures need.
 *
 * A copy is named after its build's identity, and its modification time is when it was last used.
 */
#include "symbols/elf/gb-binary-cache.h"

#include "symbols/gb-files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define SIZE_LIMIT (G_GINT64_CONSTANT (2) << 30)

typedef struct
{
  char *path;
  gint64 used; /* seconds */
  gint64 size;
} Copy;

static char *
dup_folder (void)
{
  return g_build_filename (g_get_user_cache_dir (), "goldbar", "binaries", NULL);
}

static char *
dup_path (const char *identity, GbBuildPart part)
{
  static const char *const suffixes[GB_BUILD_N_PARTS] = { "", ".debug", ".sup", ".dwp" };
  g_autofree char *folder = dup_folder ();

  return gb_is_hex (identity, 2, 128) ? g_strconcat (folder, "/", identity, suffixes[part], NULL)
                                      : NULL;
}

GbElfFile *
gb_binary_cache_open (const char *identity, GbBuildPart part, const char *path)
{
  g_autofree char *copy = dup_path (identity, part);
  int fd = copy != NULL ? gb_open_regular (copy, NULL) : -1;

  if (fd >= 0)
    futimens (fd, NULL);
  return gb_elf_file_new (fd, path);
}

void
gb_binary_cache_add (const char *identity, GbBuildPart part, GbElfFile *file)
{
  g_autofree char *folder = dup_folder ();
  g_autofree char *path = dup_path (identity, part);
  size_t size;
  const char *contents = elf_rawfile (file->elf, &size);
  struct stat old;

  if (path == NULL || contents == NULL || g_mkdir_with_parents (folder, 0700) != 0)
    return;
  if (stat (path, &old) == 0 && (gsize) old.st_size >= size)
    utimensat (AT_FDCWD, path, NULL, 0);
  else
    g_file_set_contents_full (path, contents, size, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL);
}

static int
compare_newest_first (gconstpointer a, gconstpointer b)
{
  gint64 first = ((const Copy *) a)->used, second = ((const Copy *) b)->used;

  return (first < second) - (first > second);
}

void
gb_binary_cache_trim (gint64 since)
{
  g_autofree char *folder = dup_folder ();
  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);
  g_autoptr (GArray) copies = g_array_new (FALSE, FALSE, sizeof (Copy));
  gint64 total = 0;
  const char *name;

  while (dir != NULL && (name = g_dir_read_name (dir)))
    {
      g_autofree char *path = g_build_filename (folder, name, NULL);
      struct stat file;

      if (lstat (path, &file) == 0)
        g_array_append_vals (copies, &(Copy){ g_strdup (path), file.st_mtime, file.st_size }, 1);
    }
  g_array_sort (copies, compare_newest_first);
  for (guint i = 0; i < copies->len; i++)
    {
      Copy *copy = &g_array_index (copies, Copy, i);

      total += copy->size;
      if (total > SIZE_LIMIT && copy->used + 1 < since / G_USEC_PER_SEC)
        unlink (copy->path);
      g_free (copy->path);
    }
}
