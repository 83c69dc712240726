/* gb-dwarf-file.h: libdw's view of a chosen set of debug sections. */
#pragma once

#include "symbols/elf/gb-elf-file.h"

#include <elfutils/libdw.h>

/* The sections that naming addresses needs. */
typedef enum
{
  GB_DEBUG_INFO,
  GB_DEBUG_ABBREV,
  GB_DEBUG_LINE,
  GB_DEBUG_STR,
  GB_DEBUG_LINE_STR,
  GB_DEBUG_ADDR,
  GB_DEBUG_RANGES,
  GB_DEBUG_TYPES,
  GB_DEBUG_STR_OFFSETS,
  GB_DEBUG_RNGLISTS,
  GB_DEBUG_N_SECTIONS
} GbDebugSection;

typedef struct
{
  GBytes *bytes[GB_DEBUG_N_SECTIONS]; /* NULL where there is none */
} GbDebugSections;

/* Unpacks those that are compressed, and borrows the others from @file.  @is_split asks for the
 * sections of a .dwo or .dwp file. */
void gb_debug_sections_read (GbDebugSections *self, GbElfFile *file, gboolean is_split);
void gb_debug_sections_clear (GbDebugSections *self);

typedef struct GbDwarfFile GbDwarfFile;
struct GbDwarfFile
{
  Dwarf *dwarf;
  GbDebugSections sections;
  GbElfFile *image; /* what @dwarf reads */
  GbDwarfFile *shared;
};

/* Borrows @file and @shared, which is what dwz took out of it, or NULL.  NULL if there is no DWARF
 * that can be read. */
GbDwarfFile *gb_dwarf_file_new (GbElfFile *file, GbElfFile *shared);

/* Takes what is in @sections. */
GbDwarfFile *gb_dwarf_file_new_split (GbDebugSections *sections);
void gb_dwarf_file_free (GbDwarfFile *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GbDebugSections, gb_debug_sections_clear)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbDwarfFile, gb_dwarf_file_free)
