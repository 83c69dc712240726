/* gb-dwarf-file.c: libdw's view of the debug sections of one file. */
#include "symbols/elf/gb-dwarf-file.h"

#include "symbols/elf/gb-elf-inflate.h"

GbDwarfFile *
gb_dwarf_file_new (GbElfFile *file)
{
  g_autoptr (GBytes) image = file ? gb_elf_inflate (file->elf) : NULL;
  g_autoptr (GbDwarfFile) self = g_new0 (GbDwarfFile, 1);

  if (image != NULL)
    file = self->image = gb_elf_file_new_in_memory (image, NULL);
  if (file != NULL)
    self->dwarf = dwarf_begin_elf (file->elf, DWARF_C_READ, NULL);
  return self->dwarf ? g_steal_pointer (&self) : NULL;
}

void
gb_dwarf_file_free (GbDwarfFile *self)
{
  g_clear_pointer (&self->dwarf, dwarf_end);
  g_clear_pointer (&self->image, gb_elf_file_free);
  g_clear_pointer (&self->shared, gb_dwarf_file_free);
  g_free (self);
}

void
gb_dwarf_file_set_shared (GbDwarfFile *self, GbElfFile *shared)
{
  if ((self->shared = gb_dwarf_file_new (shared)) != NULL)
    dwarf_setalt (self->dwarf, self->shared->dwarf);
}
