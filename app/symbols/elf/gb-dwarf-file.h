/* gb-dwarf-file.h: libdw's view of the debug sections of one file. */
#pragma once

#include "symbols/elf/gb-elf-file.h"

#include <elfutils/libdw.h>

typedef struct GbDwarfFile GbDwarfFile;
struct GbDwarfFile
{
  Dwarf *dwarf;
  GbElfFile *image; /* what @dwarf reads, unless that is the file itself */
  GbDwarfFile *shared;
};

/* Borrows @file, which may be NULL.  NULL if it has no DWARF that can be read. */
GbDwarfFile *gb_dwarf_file_new (GbElfFile *file);
void gb_dwarf_file_free (GbDwarfFile *self);

/* Borrows the file that dwz made, or NULL. */
void gb_dwarf_file_set_shared (GbDwarfFile *self, GbElfFile *shared);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbDwarfFile, gb_dwarf_file_free)
