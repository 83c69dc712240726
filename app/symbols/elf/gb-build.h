/* gb-build.h: the files that together describe one build of an ELF module, and the search for them.
 */
#pragma once

#include "symbols/elf/gb-elf-file.h"

typedef enum
{
  GB_BUILD_PROGRAM, /* what was loaded */
  GB_BUILD_DEBUG,   /* its separate debug file, or a copy that was not stripped */
  GB_BUILD_SHARED,  /* what dwz took out of either */
  GB_BUILD_PACKAGE, /* the .dwp file of split DWARF */
  GB_BUILD_N_PARTS
} GbBuildPart;

typedef struct
{
  const char *path;     /* as recorded */
  const char *identity; /* in lower-case hex; NULL if the trace has none */
  GbElfFile *parts[GB_BUILD_N_PARTS];
} GbBuild;

typedef struct
{
  int root;                   /* as for gb_elf_file_open() */
  const char *const *folders; /* tried before GOLDBAR_DEBUG_PATH and the system's; or NULL */
  gboolean asks_servers;      /* those of DEBUGINFOD_URLS */
  GCancellable *cancellable;
} GbBuildSearch;

/* Finds the parts that are missing and would be of use. */
void gb_build_complete (GbBuild *self, const GbBuildSearch *search);

/* Where the .dwo file @name, which was compiled in @folder (or NULL), may be. */
GPtrArray *gb_build_list_dwo_paths (const GbBuild *self, const GbBuildSearch *search,
                                    const char *folder, const char *name);

/* The part that holds the DWARF, or NULL. */
GbElfFile *gb_build_get_dwarf_file (const GbBuild *self);

void gb_build_clear (GbBuild *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GbBuild, gb_build_clear)
