/* gb-dwarf-file.c: libdw's view of a chosen set of debug sections.
 *
 * libdw gets a small ELF image whose sections point at ours.  Given the file itself, it would
 * unpack every section with zlib, which for libc alone costs more than the rest of a short
 * recording; it would follow links to other files without checking them; and it could not read one
 * unit out of a package.
 */
#include "symbols/elf/gb-dwarf-file.h"

#include <string.h>

#define NATIVE_ORDER (G_BYTE_ORDER == G_LITTLE_ENDIAN ? ELFDATA2LSB : ELFDATA2MSB)
#define FIRST_SECTION 2 /* after the null one and the names */
#define NAME_SIZE 24

static const char *const names[GB_DEBUG_N_SECTIONS] = {
  ".debug_info", ".debug_abbrev", ".debug_line",  ".debug_str",         ".debug_line_str",
  ".debug_addr", ".debug_ranges", ".debug_types", ".debug_str_offsets", ".debug_rnglists",
};

typedef struct
{
  Elf64_Ehdr header;
  Elf64_Shdr sections[FIRST_SECTION + GB_DEBUG_N_SECTIONS];
  char names[1 + GB_DEBUG_N_SECTIONS][NAME_SIZE];
} Image;

static void
spell (char *name, GbDebugSection section, gboolean is_split)
{
  g_snprintf (name, NAME_SIZE, "%s%s", names[section], is_split ? ".dwo" : "");
}

void
gb_debug_sections_read (GbDebugSections *self, GbElfFile *file, gboolean is_split)
{
  for (guint i = 0; i < GB_DEBUG_N_SECTIONS; i++)
    {
      char name[NAME_SIZE];

      spell (name, i, is_split);
      self->bytes[i] = gb_elf_file_unpack_section (file, name);
    }
}

void
gb_debug_sections_clear (GbDebugSections *self)
{
  for (guint i = 0; i < GB_DEBUG_N_SECTIONS; i++)
    g_clear_pointer (&self->bytes[i], g_bytes_unref);
}

/* Every section starts as one zero byte: libdw refuses a file that has only strings, as dwz may
 * write. */
static GbElfFile *
make_image (gboolean is_split)
{
  Image *image = g_new0 (Image, 1);
  g_autoptr (GBytes) bytes = g_bytes_new_take (image, sizeof *image);

  image->header = (Elf64_Ehdr){
    .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, NATIVE_ORDER, EV_CURRENT },
    .e_type = ET_DYN,
    .e_version = EV_CURRENT,
    .e_shoff = offsetof (Image, sections),
    .e_ehsize = sizeof image->header,
    .e_shentsize = sizeof (Elf64_Shdr),
    .e_shnum = G_N_ELEMENTS (image->sections),
    .e_shstrndx = 1,
  };
  image->sections[1] = (Elf64_Shdr){ .sh_type = SHT_STRTAB,
                                     .sh_offset = offsetof (Image, names),
                                     .sh_size = sizeof image->names };
  for (guint i = 0; i < GB_DEBUG_N_SECTIONS; i++)
    {
      spell (image->names[1 + i], i, is_split);
      image->sections[FIRST_SECTION + i] = (Elf64_Shdr){ .sh_name = (1 + i) * NAME_SIZE,
                                                         .sh_type = SHT_PROGBITS,
                                                         .sh_offset = offsetof (Image, names),
                                                         .sh_size = 1 };
    }
  return gb_elf_file_new_in_memory (bytes, NULL);
}

static void
point_section (GbDwarfFile *self, GbDebugSection index)
{
  Elf_Scn *section = elf_getscn (self->image->elf, FIRST_SECTION + index);
  Elf_Data *views[] = { elf_getdata (section, NULL), elf_rawdata (section, NULL) };
  GBytes *bytes = self->sections.bytes[index];
  gsize size = 0;
  const char *data = bytes ? g_bytes_get_data (bytes, &size) : NULL;

  /* Older libdw would read past a string that has no end. */
  while (size > 0 && (index == GB_DEBUG_STR || index == GB_DEBUG_LINE_STR) && data[size - 1] != 0)
    size--;
  for (guint i = 0; i < G_N_ELEMENTS (views); i++)
    if (views[i] != NULL && (size > 0 || index != GB_DEBUG_LINE))
      {
        views[i]->d_buf = (void *) data;
        views[i]->d_size = size;
      }
}

static GbDwarfFile *
file_new (GbDebugSections *sections, gboolean is_split)
{
  g_autoptr (GbDwarfFile) self = g_new0 (GbDwarfFile, 1);

  self->sections = *sections;
  *sections = (GbDebugSections){ 0 };
  if ((self->image = make_image (is_split)) == NULL)
    return NULL;
  for (guint i = 0; i < GB_DEBUG_N_SECTIONS; i++)
    point_section (self, i);
  self->dwarf = dwarf_begin_elf (self->image->elf, DWARF_C_READ, NULL);
  return self->dwarf ? g_steal_pointer (&self) : NULL;
}

static GbDwarfFile *
read_file (GbElfFile *file)
{
  const char *identity = file ? elf_getident (file->elf, NULL) : NULL;
  GbDebugSections sections;

  if (identity == NULL || identity[EI_DATA] != NATIVE_ORDER)
    return NULL;
  gb_debug_sections_read (&sections, file, FALSE);
  return file_new (&sections, FALSE);
}

GbDwarfFile *
gb_dwarf_file_new (GbElfFile *file, GbElfFile *shared)
{
  GbDwarfFile *self = read_file (file);

  if (self != NULL && (self->shared = read_file (shared)) != NULL)
    dwarf_setalt (self->dwarf, self->shared->dwarf);
  return self;
}

GbDwarfFile *
gb_dwarf_file_new_split (GbDebugSections *sections)
{
  return file_new (sections, TRUE);
}

void
gb_dwarf_file_free (GbDwarfFile *self)
{
  g_clear_pointer (&self->dwarf, dwarf_end);
  g_clear_pointer (&self->image, gb_elf_file_free);
  g_clear_pointer (&self->shared, gb_dwarf_file_free);
  gb_debug_sections_clear (&self->sections);
  g_free (self);
}
