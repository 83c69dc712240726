/* gb-split-unit.c: the entries that -gsplit-dwarf leaves in .dwo files, or in their .dwp package.
 *
 * libdw joins a unit to its skeleton only if it opened the .dwo file itself, and knows packages
 * only from 0.191.  So it reads each unit alone, with the skeleton's addresses lent as one more
 * section. Range lists count from the skeleton's base address, and are decoded here.
 */
#include "symbols/elf/gb-split-unit.h"

#include "base/gb-cursor.h"

#include <dwarf.h>
#include <unistd.h>

#define INDEX_HEADER_SIZE 16

struct GbSplitUnit
{
  GbElfFile *file; /* NULL in a package */
  GbDwarfFile *dwarf;
  Dwarf_Addr base;
  Dwarf_Half version;
  guint8 address_size;
  guint8 offset_size;
};

struct GbSplitUnits
{
  const GbBuild *build;
  const GbBuildSearch *search;
  const GbDwarfFile *skeletons;
  GPtrArray *units;
  GBytes *index; /* of the package; NULL until that is needed */
  GbDebugSections package;
};

static void
unit_free (gpointer data)
{
  GbSplitUnit *unit = data;

  g_clear_pointer (&unit->dwarf, gb_dwarf_file_free);
  g_clear_pointer (&unit->file, gb_elf_file_free);
  g_free (unit);
}

GbSplitUnits *
gb_split_units_new (const GbBuild *build, const GbBuildSearch *search, const GbDwarfFile *skeletons)
{
  GbSplitUnits *self = g_new (GbSplitUnits, 1);

  *self = (GbSplitUnits){ build, search, skeletons, g_ptr_array_new_with_free_func (unit_free) };
  return self;
}

void
gb_split_units_free (GbSplitUnits *self)
{
  g_ptr_array_unref (self->units);
  g_clear_pointer (&self->index, g_bytes_unref);
  gb_debug_sections_clear (&self->package);
  g_free (self);
}

static GbCursor
cursor_at (GBytes *bytes, guint64 offset)
{
  GbCursor cursor = bytes
                        ? gb_cursor_make (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes))
                        : gb_cursor_make ((const guint8 *) "", 0);

  gb_cursor_seek (&cursor, offset);
  return cursor;
}

static guint64
number_at (GBytes *bytes, guint64 offset, guint size)
{
  GbCursor cursor = cursor_at (bytes, offset);

  return gb_cursor_uint (&cursor, size);
}

static guint64
read_leb128 (GbCursor *cursor)
{
  guint64 value = 0;
  guint8 byte = 0x80;

  for (guint shift = 0; shift < 64 && (byte & 0x80); shift += 7)
    {
      byte = gb_cursor_u8 (cursor);
      value |= (guint64) (byte & 0x7f) << shift;
    }
  return value;
}

/* Replaces @slot with as much as there is of the @size bytes at @offset in @whole. */
static void
set_slice (GBytes **slot, GBytes *whole, guint64 offset, guint64 size)
{
  g_clear_pointer (slot, g_bytes_unref);
  if (whole != NULL && offset < g_bytes_get_size (whole))
    *slot = g_bytes_new_from_bytes (whole, offset, MIN (size, g_bytes_get_size (whole) - offset));
}

/* The section that a column of the index stands for, or -1 if it is not needed. */
static int
get_column_section (guint32 column, guint version)
{
  switch (column)
    {
    case DW_SECT_INFO:
      return GB_DEBUG_INFO;
    case DW_SECT_ABBREV:
      return GB_DEBUG_ABBREV;
    case DW_SECT_STR_OFFSETS:
      return GB_DEBUG_STR_OFFSETS;
    case DW_SECT_RNGLISTS:
      return version >= 5 ? GB_DEBUG_RNGLISTS : -1;
    default:
      return -1;
    }
}

/* The index is a hash table of ids, their row numbers, a row that names the columns, and then rows
 * of offsets and rows of sizes. */
static gboolean
slice_package (GbSplitUnits *self, guint64 id, GbDebugSections *sections)
{
  GBytes *index = self->index;
  guint version = number_at (index, 0, 4) & 0xffff;
  guint64 n_columns = number_at (index, 4, 4), n_rows = number_at (index, 8, 4);
  guint64 n_slots = number_at (index, 12, 4), mask = n_slots - 1;
  guint64 rows = INDEX_HEADER_SIZE + 8 * n_slots, table = rows + 4 * n_slots;
  guint64 slot = id & mask, row = 0;

  if (n_columns > 16 || table + 4 * n_columns * (1 + 2 * n_rows) > cursor_at (index, 0).size)
    return FALSE;
  for (guint64 i = 0; i < n_slots; i++, slot = (slot + ((id >> 32 & mask) | 1)) & mask)
    if ((row = number_at (index, rows + 4 * slot, 4)) == 0
        || number_at (index, INDEX_HEADER_SIZE + 8 * slot, 8) == id)
      break;
  for (guint64 i = 0; row != 0 && i < n_columns; i++)
    {
      int section = get_column_section (number_at (index, table + 4 * i, 4), version);

      if (section >= 0)
        set_slice (&sections->bytes[section], self->package.bytes[section],
                   number_at (index, table + 4 * (row * n_columns + i), 4),
                   number_at (index, table + 4 * ((n_rows + row) * n_columns + i), 4));
    }
  set_slice (&sections->bytes[GB_DEBUG_STR], self->package.bytes[GB_DEBUG_STR], 0, G_MAXUINT64);
  return row != 0;
}

/* DWARF 4 has GNU's attribute where DWARF 5 has the standard one. */
static Dwarf_Attribute *
get_attribute (Dwarf_Die *die, guint standard, guint gnu, Dwarf_Attribute *attribute)
{
  return dwarf_attr (die, standard, attribute) ?: dwarf_attr (die, gnu, attribute);
}

static Dwarf_Word
get_base (Dwarf_Die *skeleton, guint standard, guint gnu)
{
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;

  dwarf_formudata (get_attribute (skeleton, standard, gnu, &attribute), &value);
  return value;
}

/* Takes what is in @sections.  NULL unless they hold the unit @id. */
static GbSplitUnit *
open_unit (GbSplitUnits *self, Dwarf_Die *skeleton, guint64 id, GbDebugSections *sections,
           Dwarf_Die *root)
{
  GBytes *const *lent = self->skeletons->sections.bytes;
  g_autoptr (GbDwarfFile) dwarf = NULL;
  GbSplitUnit unit = { 0 };
  Dwarf_CU *next = NULL;
  guint64 found;
  guint8 type;

  set_slice (&sections->bytes[GB_DEBUG_ADDR], lent[GB_DEBUG_ADDR],
             get_base (skeleton, DW_AT_addr_base, DW_AT_GNU_addr_base), G_MAXUINT64);
  set_slice (&sections->bytes[GB_DEBUG_RANGES], lent[GB_DEBUG_RANGES],
             get_base (skeleton, DW_AT_GNU_ranges_base, DW_AT_GNU_ranges_base), G_MAXUINT64);
  dwarf = gb_dwarf_file_new_split (sections);
  dwarf_lowpc (skeleton, &unit.base);
  while (dwarf && dwarf_get_units (dwarf->dwarf, next, &next, NULL, NULL, NULL, NULL) == 0)
    if (dwarf_cu_info (next, &unit.version, &type, root, NULL, &found, &unit.address_size,
                       &unit.offset_size)
            == 0
        && type == DW_UT_split_compile && found == id)
      {
        unit.dwarf = g_steal_pointer (&dwarf);
        g_ptr_array_add (self->units, g_memdup2 (&unit, sizeof unit));
        return self->units->pdata[self->units->len - 1];
      }
  return NULL;
}

static GbSplitUnit *
find_in_package (GbSplitUnits *self, Dwarf_Die *skeleton, guint64 id, Dwarf_Die *root)
{
  GbElfFile *package = self->build->parts[GB_BUILD_PACKAGE];
  g_auto (GbDebugSections) sections = { 0 };

  if (package != NULL && self->index == NULL
      && (self->index = gb_elf_file_unpack_section (package, ".debug_cu_index")) != NULL)
    gb_debug_sections_read (&self->package, package, TRUE);
  return slice_package (self, id, &sections) ? open_unit (self, skeleton, id, &sections, root)
                                             : NULL;
}

GbSplitUnit *
gb_split_units_find (GbSplitUnits *self, Dwarf_Die *skeleton, Dwarf_Die *root)
{
  Dwarf_Attribute attribute;
  const char *name =
      dwarf_formstring (get_attribute (skeleton, DW_AT_dwo_name, DW_AT_GNU_dwo_name, &attribute));
  const char *folder = dwarf_formstring (dwarf_attr (skeleton, DW_AT_comp_dir, &attribute));
  g_autoptr (GPtrArray) paths = NULL;
  GbSplitUnit *unit;
  guint64 id = 0;

  dwarf_cu_info (skeleton->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL);
  if ((unit = find_in_package (self, skeleton, id, root)) != NULL || name == NULL)
    return unit;

  paths = gb_build_list_dwo_paths (self->build, self->search, folder, name);
  for (guint i = 0; i < paths->len && unit == NULL; i++)
    {
      g_autoptr (GbElfFile) file = gb_elf_file_open (GB_OUR_ROOT, paths->pdata[i], NULL);
      GbDebugSections sections;

      if (file == NULL)
        continue;
      gb_debug_sections_read (&sections, file, TRUE);

      /* A program can have more units than a process has descriptors. */
      elf_cntl (file->elf, ELF_C_FDDONE);
      close (g_steal_fd (&file->fd));
      if ((unit = open_unit (self, skeleton, id, &sections, root)) != NULL)
        unit->file = g_steal_pointer (&file);
    }
  return unit;
}

static Dwarf_Addr
read_indexed_address (const GbSplitUnit *self, GbCursor *list)
{
  return number_at (self->dwarf->sections.bytes[GB_DEBUG_ADDR],
                    read_leb128 (list) * self->address_size, self->address_size);
}

/* Both read one entry, and return FALSE at the end of the list.  A change of @base is an empty
 * range. */

static gboolean
read_range_4 (const GbSplitUnit *self, GbCursor *list, Dwarf_Addr *base, Dwarf_Addr *start,
              Dwarf_Addr *end)
{
  guint64 from = gb_cursor_uint (list, self->address_size),
          to = gb_cursor_uint (list, self->address_size);

  if (from == (self->address_size == 8 ? G_MAXUINT64 : G_MAXUINT32))
    *base = to;
  else
    {
      *start = *base + from;
      *end = *base + to;
    }
  return from != 0 || to != 0;
}

static gboolean
read_range_5 (const GbSplitUnit *self, GbCursor *list, Dwarf_Addr *base, Dwarf_Addr *start,
              Dwarf_Addr *end)
{
  switch (gb_cursor_u8 (list))
    {
    case DW_RLE_base_addressx:
      *base = read_indexed_address (self, list);
      return TRUE;
    case DW_RLE_startx_endx:
      *start = read_indexed_address (self, list);
      *end = read_indexed_address (self, list);
      return TRUE;
    case DW_RLE_startx_length:
      *start = read_indexed_address (self, list);
      *end = *start + read_leb128 (list);
      return TRUE;
    case DW_RLE_offset_pair:
      *start = *base + read_leb128 (list);
      *end = *base + read_leb128 (list);
      return TRUE;
    default: /* the rest hold addresses, which nothing has relocated in a .dwo file */
      return FALSE;
    }
}

static guint64
locate_list (const GbSplitUnit *self, const Dwarf_Attribute *attribute)
{
  GBytes *const *sections = self->dwarf->sections.bytes;
  GbCursor value = cursor_at (sections[GB_DEBUG_INFO], 0);
  guint64 table = self->offset_size == 8 ? 20 : 12; /* of offsets, after the header */

  gb_cursor_seek (&value, attribute->valp - value.data);
  if (attribute->form != DW_FORM_rnglistx)
    return gb_cursor_uint (&value, self->offset_size);
  return table
         + number_at (sections[GB_DEBUG_RNGLISTS], table + read_leb128 (&value) * self->offset_size,
                      self->offset_size);
}

ptrdiff_t
gb_split_unit_next_range (const GbSplitUnit *self, Dwarf_Die *die, ptrdiff_t next, Dwarf_Addr *base,
                          Dwarf_Addr *start, Dwarf_Addr *end)
{
  GBytes *lists =
      self->dwarf->sections.bytes[self->version < 5 ? GB_DEBUG_RANGES : GB_DEBUG_RNGLISTS];
  Dwarf_Attribute attribute;
  GbCursor list;

  if (dwarf_attr (die, DW_AT_ranges, &attribute) == NULL)
    return next == 0 && dwarf_lowpc (die, start) == 0 && dwarf_highpc (die, end) == 0;
  if (next == 0)
    *base = self->base;
  list = cursor_at (lists, next == 0 ? locate_list (self, &attribute) : (guint64) next);
  *start = *end = 0;
  if (!(self->version < 5 ? read_range_4 : read_range_5) (self, &list, base, start, end)
      || list.failed)
    return 0;
  return list.offset;
}
