/* gb-elf.c: names for addresses in an ELF module.
 *
 * The physical function is named from the symbol tables, which know its public alias and agree
 * with a stripped copy of the file.  DWARF adds what was inlined into it, with files and lines.
 */
#include "symbols/elf/gb-elf.h"

#include "base/gb-path.h"
#include "symbols/elf/gb-binaries-private.h"
#include "symbols/elf/gb-dwarf.h"
#include "symbols/elf/gb-symtab.h"

#include <sys/stat.h>

static void
report (const GbLookup *lookup, GbSymtab *symtab, GbDwarf *dwarf)
{
  g_autoptr (GArray) names = g_array_new (FALSE, FALSE, sizeof (GbName));

  for (guint i = 0; i < lookup->n_addresses; i++)
    {
      GbName name = { gb_symtab_get_name (symtab, i) };

      g_array_set_size (names, 0);
      if (dwarf != NULL)
        gb_dwarf_list_names (dwarf, i, name.function, names);
      else
        g_array_append_val (names, name);
      if (g_array_index (names, GbName, 0).function != 0)
        lookup->found (i, (const GbName *) names->data, names->len, lookup->data);
    }
}

static gboolean
resolve (const GbBuild *build, const GbBuildSearch *search, const GbLookup *lookup, GError **error)
{
  GbElfFile *program = build->parts[GB_BUILD_PROGRAM], *debug = build->parts[GB_BUILD_DEBUG];
  g_autoptr (GbElfFile) mini = gb_elf_file_open_mini_debug (debug ? debug : program);
  g_autoptr (GbSymtab) symtab = gb_symtab_new (lookup);
  g_autoptr (GbDwarf) dwarf = gb_dwarf_new (build, search, lookup);
  GbElfFile *files[] = { program, debug, mini };

  if (g_cancellable_set_error_if_cancelled (lookup->cancellable, error))
    return FALSE;
  for (guint i = 0; i < G_N_ELEMENTS (files); i++)
    if (files[i] != NULL)
      gb_symtab_add (symtab, files[i]->elf);
  report (lookup, symtab, dwarf);
  return TRUE;
}

static gboolean
has_changed_since (GbElfFile *file, gint64 time)
{
  struct stat status;

  return fstat (file->fd, &status) != 0
         || (gint64) status.st_ctim.tv_sec * G_USEC_PER_SEC + status.st_ctim.tv_nsec / 1000 > time;
}

static GbElfFile *
open_by_path (const GbBuild *build, gint64 recorded, GError **error)
{
  g_autoptr (GbElfFile) file = gb_elf_file_open (GB_OUR_ROOT, build->path, error);

  if (file == NULL)
    return NULL;
  if (build->identity != NULL && g_strcmp0 (gb_elf_file_get_identity (file), build->identity) != 0)
    gb_fail (error, GB_ERROR_DAMAGED, "%s",
             gb_identity_is_fingerprint (build->identity)
                 ? _ ("The file has changed since it was recorded (its contents differ)")
                 : _ ("The file has changed since it was recorded (its build id differs)"));
  else if (build->identity == NULL && recorded != 0 && has_changed_since (file, recorded))
    gb_fail (
        error, GB_ERROR_DAMAGED,
        _ ("The file has changed since it was recorded, and the trace has no build id for it"));
  else
    return g_steal_pointer (&file);
  return NULL;
}

static gboolean
fits (const GbElfRequest *request, GbElfFile *file, const GbLookup *lookup)
{
  return gb_mapped_code_fits (&request->mapped, file, lookup ? lookup->addresses : NULL,
                              lookup ? lookup->n_addresses : 0);
}

/* With no identity, only the code can tell.  The age of a file in the user's folders tells nothing,
 * since it is a copy. */
static GbElfFile *
open_by_code (const GbElfRequest *request, const GbBuild *build, const GbLookup *lookup,
              GError **error)
{
  g_autoptr (GError) trouble = NULL;
  g_autoptr (GbElfFile) file = open_by_path (build, request->recorded, &trouble);

  if (file != NULL && fits (request, file, lookup))
    return g_steal_pointer (&file);
  for (guint i = 0; request->folders != NULL && request->folders[i] != NULL; i++)
    for (guint way = 0; way < 3; way++)
      {
        const char *names[] = { build->path, gb_base_name (build->path), NULL };
        g_autofree char *path = g_build_filename (request->folders[i], names[way], NULL);
        g_autoptr (GbElfFile) copy = gb_elf_file_open (GB_OUR_ROOT, path, NULL);

        if (copy != NULL && fits (request, copy, lookup))
          return g_steal_pointer (&copy);
      }
  if (trouble != NULL)
    g_propagate_error (error, g_steal_pointer (&trouble));
  else
    gb_fail (error, GB_ERROR_DAMAGED,
             _ ("The file is another build than the one that ran (its code differs)"));
  return NULL;
}

/* @lookup may be NULL.  FALSE if neither the program nor a debug file is found. */
static gboolean
find_build (const GbElfRequest *request, const GbLookup *lookup, GbBuild *build,
            GbBuildSearch *search, GError **error)
{
  GbElfFile **program = &build->parts[GB_BUILD_PROGRAM];
  g_autoptr (GError) trouble = NULL;

  search->root = GB_OUR_ROOT;
  search->folders = request->folders;
  search->asks_servers = request->asks_servers;
  if (request->binaries != NULL)
    gb_binaries_lend (request->binaries, build);
  if (*program == NULL && build->identity == NULL && request->mapped.size > 0)
    *program = open_by_code (request, build, lookup, &trouble);
  else if (*program == NULL)
    *program = open_by_path (build, request->recorded, &trouble);
  if (*program != NULL && build->identity == NULL)
    build->identity = (*program)->build_id;
  gb_binaries_lend (NULL, build);
  gb_build_complete (build, search);

  if (*program != NULL || build->parts[GB_BUILD_DEBUG] != NULL)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&trouble));
  return FALSE;
}

static gboolean
resolve_places (const GbMappedCode *mapped, const GbBuild *build, const GbBuildSearch *search,
                const GbLookup *lookup, GError **error)
{
  g_autofree guint64 *addresses = g_new (guint64, lookup->n_addresses + 1);
  GbLookup shifted = *lookup;
  guint64 shift;

  if (!gb_mapped_code_find_shift (
          mapped, build->parts[GB_BUILD_PROGRAM] ?: build->parts[GB_BUILD_DEBUG], &shift))
    return gb_fail (error, GB_ERROR_DAMAGED, _ ("The file has no code where the profile maps it"));
  for (guint i = 0; i < lookup->n_addresses; i++)
    addresses[i] = MAX (lookup->addresses[i] + shift, i > 0 ? addresses[i - 1] : 0);
  shifted.addresses = addresses;
  return resolve (build, search, &shifted, error);
}

gboolean
gb_elf_resolve (const GbElfRequest *request, const GbLookup *lookup, GError **error)
{
  GbBuildSearch search = { .cancellable = lookup->cancellable };
  g_auto (GbBuild) build = { request->path, request->identity };

  if (!find_build (request, lookup, &build, &search, error))
    return FALSE;
  return request->mapped.size > 0
             ? resolve_places (&request->mapped, &build, &search, lookup, error)
             : resolve (&build, &search, lookup, error);
}

static void
clear_symbol (gpointer symbol)
{
  g_free (((GbElfSymbol *) symbol)->name);
}

static void
add_symbol (guint64 address, guint64 size, const char *name, gpointer list)
{
  g_array_append_vals (list, &(GbElfSymbol){ address, size, g_strdup (name) }, 1);
}

GArray *
gb_elf_list_symbols (const GbElfRequest *request)
{
  GArray *list = g_array_new (FALSE, FALSE, sizeof (GbElfSymbol));
  g_auto (GbBuild) build = { request->path, request->identity };
  GbBuildSearch search = { 0 };

  g_array_set_clear_func (list, clear_symbol);
  if (find_build (request, NULL, &build, &search, NULL))
    gb_symtab_list ((build.parts[GB_BUILD_DEBUG] ?: build.parts[GB_BUILD_PROGRAM])->elf, add_symbol,
                    list);
  return list;
}

gboolean
gb_elf_can_tell_more (const GbElfRequest *request, GbElfDetail known, GCancellable *cancellable)
{
  GbBuildSearch search = { .cancellable = cancellable };
  g_auto (GbBuild) build = { request->path, request->identity };
  GbElfFile **parts = build.parts;

  /* Lines without inlined frames are common, and DWARF is slow to read: only a user who names
   * folders pays for the chance that its other half was missing. */
  if (known == GB_ELF_INLINES
      || (known == GB_ELF_LINES && (request->folders == NULL || request->folders[0] == NULL))
      || !find_build (request, NULL, &build, &search, NULL))
    return FALSE;
  if (known == GB_ELF_LINES)
    return parts[GB_BUILD_SHARED] != NULL || parts[GB_BUILD_PACKAGE] != NULL;
  return known == GB_ELF_NO_NAMES || parts[GB_BUILD_DEBUG] != NULL
         || gb_build_get_dwarf_file (&build) != NULL;
}
