/* gb-elf-file.h: an open ELF file, and what tells it from every other build. */
#pragma once

#include "base/gb-error.h"

#include <gelf.h>

#define GB_OUR_ROOT (-1)

typedef struct
{
  char *path; /* where it is or was, with links resolved; may be NULL */
  int fd;     /* -1 for a file in memory */
  GBytes *bytes;
  Elf *elf;
  char *build_id;    /* in lower-case hex, or NULL.  A supplementary file's checksum counts */
  char *fingerprint; /* set on demand */
} GbElfFile;

/* Opens @path as a process whose root is the descriptor @root, or GB_OUR_ROOT, would. */
GbElfFile *gb_elf_file_open (int root, const char *path, GError **error);

/* These two return NULL for what is not ELF.  The first takes @fd; the second may write to
 * @bytes. */
GbElfFile *gb_elf_file_new (int fd, const char *path);
GbElfFile *gb_elf_file_new_in_memory (GBytes *bytes, const char *path);
void gb_elf_file_free (GbElfFile *self);

/* The build id or, without one, a fingerprint of the whole file; in lower-case hex.  NULL if the
 * file cannot be read. */
const char *gb_elf_file_get_identity (GbElfFile *self);
gboolean gb_identity_is_fingerprint (const char *identity);

/* The last section of that name that has contents, or NULL. */
Elf_Scn *gb_elf_file_find_section (GbElfFile *self, const char *name);
gboolean gb_elf_file_has_dwarf (GbElfFile *self);

/* The contents of a debug section, unpacked or else borrowed from @self; or NULL. */
GBytes *gb_elf_file_unpack_section (GbElfFile *self, const char *name);

/* The name of the file to which dwz moved what this one has in common with others, or NULL.
 * Sets @build_id to that file's. */
const char *gb_elf_file_get_shared_link (GbElfFile *self, char **build_id);

/* The symbols that some distributions keep compressed in .gnu_debugdata, or NULL. */
GbElfFile *gb_elf_file_open_mini_debug (GbElfFile *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbElfFile, gb_elf_file_free)
