/* gb-build.c: the way from an ELF module to its debug information.
 *
 * A file is used only if its identity, or else the debug link's checksum, proves it right.  A .dwp
 * file has neither; each of its units is checked when it is read.
 */
#include "symbols/elf/gb-build.h"

#include "symbols/elf/gb-debuginfod.h"
#include "symbols/gb-files.h"

#include <elfutils/libdwelf.h>
#include <libdeflate.h>

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

typedef struct
{
  const GbBuildSearch *search;
  GStrv folders;
} Finder;

#define add_path(paths, ...) g_ptr_array_add (paths, g_build_filename (__VA_ARGS__, NULL))

static GStrv
list_folders (const GbBuildSearch *search)
{
  g_autoptr (GStrvBuilder) all = g_strv_builder_new ();
  g_auto (GStrv) extra = g_strsplit (g_getenv ("GOLDBAR_DEBUG_PATH") ?: "", ":", -1);

  if (search->folders != NULL)
    g_strv_builder_addv (all, (const char **) search->folders);
  for (guint i = 0; extra[i] != NULL; i++)
    if (extra[i][0] != '\0')
      g_strv_builder_add (all, extra[i]);
  g_strv_builder_add (all, SYSTEM_DEBUG_FOLDER);
  return g_strv_builder_end (all);
}

/* Where a file called @name that belongs with @owner may be. */
static GPtrArray *
list_paths (const Finder *finder, const char *owner, const char *name)
{
  GPtrArray *paths = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *home = g_path_get_dirname (owner);

  if (g_path_is_absolute (home))
    {
      add_path (paths, home, name);
      add_path (paths, home, ".debug", name);
    }
  for (guint i = 0; finder->folders[i] != NULL; i++)
    {
      add_path (paths, finder->folders[i], home, name);
      add_path (paths, finder->folders[i], name);
    }
  return paths;
}

static GbElfFile *
open_build (int root, const char *path, const char *identity)
{
  g_autoptr (GbElfFile) file = path && identity ? gb_elf_file_open (root, path, NULL) : NULL;

  return file && g_strcmp0 (gb_elf_file_get_identity (file), identity) == 0
             ? g_steal_pointer (&file)
             : NULL;
}

/* TRUE if @file, of the same build, names more than @known, which may be NULL. */
static gboolean
tells_more (GbElfFile *file, GbElfFile *known)
{
  return known == NULL
         || (!gb_elf_file_has_dwarf (known)
             && (gb_elf_file_has_dwarf (file)
                 || (gb_elf_file_find_section (file, ".symtab")
                     && !gb_elf_file_find_section (known, ".symtab"))));
}

/* Takes @file, which may be NULL, and keeps it if it is the best so far of this build. */
static void
offer_debug (GbBuild *self, GbElfFile *file, gboolean is_proven)
{
  GbElfFile **debug = &self->parts[GB_BUILD_DEBUG];

  if (file != NULL && tells_more (file, *debug ? *debug : self->parts[GB_BUILD_PROGRAM])
      && (is_proven
          || (self->identity && g_strcmp0 (gb_elf_file_get_identity (file), self->identity) == 0)))
    {
      g_clear_pointer (debug, gb_elf_file_free);
      *debug = g_steal_pointer (&file);
    }
  g_clear_pointer (&file, gb_elf_file_free);
}

static GPtrArray *
list_build_id_paths (const Finder *finder, const char *build_id)
{
  GPtrArray *paths = g_ptr_array_new_with_free_func (g_free);

  for (guint i = 0; gb_is_hex (build_id, 4, 128) && finder->folders[i] != NULL; i++)
    g_ptr_array_add (paths, g_strdup_printf ("%s/.build-id/%.2s/%s.debug", finder->folders[i],
                                             build_id, build_id + 2));
  return paths;
}

static GbElfFile *
fetch (const GbBuildSearch *search, const char *build_id)
{
  g_autofree char *path = NULL;

  if (search->asks_servers && gb_is_hex (build_id, 4, 128)
      && !gb_identity_is_fingerprint (build_id))
    path = gb_debuginfod_fetch (build_id, search->cancellable);
  return open_build (GB_OUR_ROOT, path, build_id);
}

/* Takes @paths. */
static void
try_paths (GbBuild *self, const Finder *finder, GPtrArray *paths)
{
  for (guint i = 0; i < paths->len && gb_build_get_dwarf_file (self) == NULL; i++)
    offer_debug (self, gb_elf_file_open (finder->search->root, paths->pdata[i], NULL), FALSE);
  g_ptr_array_unref (paths);
}

static gboolean
has_checksum (GbElfFile *file, GElf_Word checksum)
{
  size_t size;
  const char *contents = elf_rawfile (file->elf, &size);

  return contents != NULL && libdeflate_crc32 (0, contents, size) == checksum;
}

static void
follow_debug_link (GbBuild *self, const Finder *finder)
{
  GbElfFile *program = self->parts[GB_BUILD_PROGRAM] ?: self->parts[GB_BUILD_DEBUG];
  g_autoptr (GPtrArray) paths = NULL;
  gboolean has_build_id;
  GElf_Word checksum;
  const char *name = program ? dwelf_elf_gnu_debuglink (program->elf, &checksum) : NULL;

  if (name == NULL)
    return;
  has_build_id = program->build_id != NULL;
  paths = list_paths (finder, program->path ?: self->path, name);
  for (guint i = 0; i < paths->len && gb_build_get_dwarf_file (self) == NULL; i++)
    {
      g_autoptr (GbElfFile) file = gb_elf_file_open (finder->search->root, paths->pdata[i], NULL);
      gboolean is_proven = file != NULL && !has_build_id && has_checksum (file, checksum);

      offer_debug (self, g_steal_pointer (&file), is_proven);
    }
}

static void
find_debug (GbBuild *self, const Finder *finder)
{
  const char *name = gb_base_name (self->path);
  g_autofree char *debug_name = g_strconcat (name, ".debug", NULL);
  GPtrArray *files = g_ptr_array_new ();

  /* What the user gave as a folder may be the file. */
  for (guint i = 0; finder->folders[i] != NULL; i++)
    g_ptr_array_add (files, finder->folders[i]);
  try_paths (self, finder, files);
  try_paths (self, finder, list_build_id_paths (finder, self->identity));
  try_paths (self, finder, list_paths (finder, self->path, name));
  follow_debug_link (self, finder);
  try_paths (self, finder, list_paths (finder, self->path, debug_name));
  if (gb_build_get_dwarf_file (self) == NULL)
    offer_debug (self, fetch (finder->search, self->identity), TRUE);
}

static GbElfFile *
find_shared (GbElfFile *owner, const Finder *finder)
{
  g_autofree char *build_id = NULL;
  const char *name = gb_elf_file_get_shared_link (owner, &build_id);
  g_autoptr (GPtrArray) paths = NULL;
  GbElfFile *file = NULL;

  if (name == NULL)
    return NULL;
  paths = list_build_id_paths (finder, build_id);
  if (owner->path != NULL)
    {
      g_autofree char *home = g_path_get_dirname (owner->path);

      g_ptr_array_insert (paths, 0, g_canonicalize_filename (name, home));
      g_ptr_array_extend_and_steal (paths, list_paths (finder, owner->path, gb_base_name (name)));
    }
  /* A debug package that was unpacked elsewhere still names the system's folder. */
  if (g_str_has_prefix (name, SYSTEM_DEBUG_FOLDER "/"))
    for (guint i = 0; finder->folders[i] != NULL; i++)
      add_path (paths, finder->folders[i], name + strlen (SYSTEM_DEBUG_FOLDER));
  for (guint i = 0; i < paths->len && file == NULL; i++)
    file = open_build (finder->search->root, paths->pdata[i], build_id);
  return file ? file : fetch (finder->search, build_id);
}

static GbElfFile *
find_package (GbBuild *self, GbElfFile *owner, const Finder *finder)
{
  const GbElfFile *program = self->parts[GB_BUILD_PROGRAM];
  const char *owners[] = { self->path, program ? program->path : NULL, owner->path };
  GbElfFile *file = NULL;

  /* Every skeleton unit has its addresses there. */
  if (gb_elf_file_find_section (owner, ".debug_addr") == NULL)
    return NULL;
  for (guint i = 0; i < G_N_ELEMENTS (owners) && file == NULL; i++)
    if (owners[i] != NULL)
      {
        g_autofree char *name = g_strconcat (gb_base_name (owners[i]), ".dwp", NULL);
        g_autoptr (GPtrArray) paths = list_paths (finder, owners[i], name);

        for (guint j = 0; j < paths->len && file == NULL; j++)
          file = gb_elf_file_open (finder->search->root, paths->pdata[j], NULL);
      }
  return file;
}

void
gb_build_complete (GbBuild *self, const GbBuildSearch *search)
{
  g_auto (GStrv) folders = list_folders (search);
  Finder finder = { search, folders };
  GbElfFile *owner;

  if (gb_build_get_dwarf_file (self) == NULL)
    find_debug (self, &finder);
  if ((owner = gb_build_get_dwarf_file (self)) == NULL)
    return;
  if (self->parts[GB_BUILD_SHARED] == NULL)
    self->parts[GB_BUILD_SHARED] = find_shared (owner, &finder);
  if (self->parts[GB_BUILD_PACKAGE] == NULL)
    self->parts[GB_BUILD_PACKAGE] = find_package (self, owner, &finder);
}

GPtrArray *
gb_build_list_dwo_paths (const GbBuild *self, const GbBuildSearch *search, const char *folder,
                         const char *name)
{
  g_auto (GStrv) folders = list_folders (search);
  Finder finder = { search, folders };
  const char *owner = gb_build_get_dwarf_file (self)->path ?: self->path;
  g_autofree char *home = g_path_get_dirname (owner);
  g_autofree char *built = g_canonicalize_filename (folder ?: ".", home[0] == '/' ? home : NULL);
  GPtrArray *paths = list_paths (&finder, owner, name);

  g_ptr_array_insert (paths, 0, g_canonicalize_filename (name, built));
  g_ptr_array_extend_and_steal (paths, list_paths (&finder, owner, gb_base_name (name)));
  return paths;
}

GbElfFile *
gb_build_get_dwarf_file (const GbBuild *self)
{
  for (guint i = GB_BUILD_PROGRAM; i <= GB_BUILD_DEBUG; i++)
    if (self->parts[i] != NULL && gb_elf_file_has_dwarf (self->parts[i]))
      return self->parts[i];
  return NULL;
}

void
gb_build_clear (GbBuild *self)
{
  for (guint i = 0; i < GB_BUILD_N_PARTS; i++)
    g_clear_pointer (&self->parts[i], gb_elf_file_free);
}
