/* gb-pdb-search.c: the addresses that a PDB is searched for, and the framing of its records. */
#include "symbols/pdb/gb-pdb-search.h"

#define SUBSECTION_FILES 0xf4

guint64
gb_pdb_search_locate (const GbPdbSearch *self, guint section, guint32 offset)
{
  if (section == 0 || section > self->section_starts->len)
    return GB_PDB_NOWHERE;
  return (guint64) g_array_index (self->section_starts, guint32, section - 1) + offset;
}

guint
gb_pdb_search_span (GbPdbSearch *self, guint64 start, guint64 size, guint *first)
{
  guint end;

  *first = gb_addresses_find (self->addresses, self->n_targets, start);
  if (start >= GB_PDB_NOWHERE || self->steps_left == 0)
    return *first;
  end = gb_addresses_find (self->addresses, self->n_targets, start + size);
  self->steps_left -= MIN (self->steps_left, end - *first);
  return end;
}

guint
gb_pdb_next_record (GbCursor *records, GbCursor *record)
{
  *record = gb_pdb_slice (records, gb_cursor_u16 (records));
  return gb_cursor_u16 (record);
}

guint32
gb_pdb_next_subsection (GbCursor *subsections, GbCursor *body)
{
  guint32 kind = gb_cursor_u32 (subsections);
  guint32 size = gb_cursor_u32 (subsections);

  *body = gb_pdb_slice (subsections, size);
  gb_cursor_take (subsections, MIN (-size & 3, gb_cursor_left (subsections)));
  return kind;
}

GbCursor
gb_pdb_find_files (GbCursor subsections)
{
  GbCursor files = { 0 };
  GbCursor body;

  while (gb_cursor_left (&subsections) > 0 && !subsections.failed)
    if (gb_pdb_next_subsection (&subsections, &body) == SUBSECTION_FILES)
      files = body;
  return files;
}
