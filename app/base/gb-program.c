/* gb-program.c: where the running program is. */
#include "config.h"

#include "base/gb-program.h"

#include <libintl.h>
#include <locale.h>

char *
gb_program_dup_sibling (const char *name)
{
  g_autofree char *executable = g_file_read_link ("/proc/self/exe", NULL);
  g_autofree char *folder = executable ? g_path_get_dirname (executable) : g_strdup (GB_BINDIR);

  return g_canonicalize_filename (name, folder);
}

/* A folder as a build tree has it, as it was installed, or under a prefix that has been moved. */
static char *
find_folder (const char *built, const char *installed, const char *moved)
{
  g_autofree char *build_tree = gb_program_dup_sibling ("../meson-info");
  g_autofree char *folder = gb_program_dup_sibling (".");

  if (g_file_test (build_tree, G_FILE_TEST_IS_DIR))
    return gb_program_dup_sibling (built);
  return g_str_equal (folder, GB_BINDIR) ? g_strdup (installed) : gb_program_dup_sibling (moved);
}

char *
gb_program_dup_data_path (const char *name)
{
  g_autofree char *folder = find_folder ("../data", GB_PKGDATADIR, "../share/goldbar");

  return g_canonicalize_filename (name, folder);
}

void
gb_program_init_locale (void)
{
  g_autofree char *folder = find_folder ("../po", GB_LOCALEDIR, "../share/locale");

  setlocale (LC_ALL, "");
  setlocale (LC_NUMERIC, "C");
  bindtextdomain (GETTEXT_PACKAGE, folder);
  bind_textdomain_codeset (GETTEXT_PACKAGE, "UTF-8");
  textdomain (GETTEXT_PACKAGE);
}
