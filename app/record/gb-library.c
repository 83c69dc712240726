/* gb-library.c: looks in the build folder, beside a prefix that was moved, and where it was
 * installed. */
#include "config.h"

#include "record/gb-library.h"

#include "base/gb-program.h"

#include <errno.h>
#include <unistd.h>

/* GB_PKGLIBDIR as it is reached from GB_BINDIR, so that a prefix can be moved. */
static char *
dup_relative_library (void)
{
  g_auto (GStrv) from = g_strsplit (GB_BINDIR, "/", -1);
  g_auto (GStrv) to = g_strsplit (GB_PKGLIBDIR, "/", -1);
  GString *path = g_string_new (NULL);
  guint shared = 0;

  while (from[shared] != NULL && g_strcmp0 (from[shared], to[shared]) == 0)
    shared++;
  for (guint i = shared; from[i] != NULL; i++)
    g_string_append (path, "../");
  for (guint i = shared; to[i] != NULL; i++)
    g_string_append_printf (path, "%s/", to[i]);
  return g_string_free (g_string_append (path, GB_LIBRARY_NAME), FALSE);
}

/* LD_PRELOAD is split at spaces and colons, so such a path needs another name. */
static char *
dup_plain_name (const char *path, GError **error)
{
  g_autofree char *sum = g_compute_checksum_for_string (G_CHECKSUM_SHA256, path, -1);
  g_autofree char *folder = g_strdup_printf ("%s/goldbar/%.16s", g_get_user_runtime_dir (), sum);
  g_autofree char *link = g_build_filename (folder, GB_LIBRARY_NAME, NULL);

  if (strpbrk (link, " :") == NULL && g_mkdir_with_parents (folder, 0700) == 0
      && (symlink (path, link) == 0 || errno == EEXIST))
    return g_steal_pointer (&link);
  gb_fail (error, GB_ERROR_UNAVAILABLE,
           _ ("The dynamic loader cannot preload %s, because its path has a space or a colon"),
           path);
  return NULL;
}

char *
gb_library_find (GError **error)
{
  g_autofree char *relative = dup_relative_library ();
  g_autofree char *built = gb_program_dup_sibling ("preload/" GB_LIBRARY_NAME);
  g_autofree char *moved = gb_program_dup_sibling (relative);
  const char *places[] = { built, moved, GB_PKGLIBDIR "/" GB_LIBRARY_NAME };

  for (guint i = 0; i < G_N_ELEMENTS (places); i++)
    if (access (places[i], R_OK) == 0)
      {
        g_autofree char *path = g_canonicalize_filename (places[i], NULL);

        return strpbrk (path, " :") ? dup_plain_name (path, error) : g_steal_pointer (&path);
      }
  gb_fail (error, GB_ERROR_UNAVAILABLE, _ ("Goldbar's recording library is missing: %s"),
           places[2]);
  return NULL;
}
