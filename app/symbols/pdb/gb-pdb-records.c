/* gb-pdb-records.c: CodeView's records of public symbols, procedures and lines.
 *
 * Where several names share an address, the first in byte order wins, so that the choice does not
 * depend on the linker.  That is NtClose rather than ZwClose.
 */
#include "symbols/pdb/gb-pdb-records.h"

#include "symbols/pdb/gb-pdb-sites.h"

#define S_PUB32 0x110e
#define S_LPROC32 0x110f
#define S_GPROC32 0x1110
#define S_SEPCODE 0x1132
#define S_LPROC32_ID 0x1146
#define S_GPROC32_ID 0x1147

#define SUBSECTION_LINES 0xf2

#define LINE_MASK 0xffffff

static guint64
read_address (const GbPdbSearch *self, GbCursor *record)
{
  guint32 offset = gb_cursor_u32 (record);

  return gb_pdb_search_locate (self, gb_cursor_u16 (record), offset);
}

gboolean
gb_pdb_search_publics (GbPdbSearch *self, GbCursor records)
{
  while (gb_cursor_left (&records) > 0 && !records.failed)
    {
      GbPdbTarget *target;
      GbCursor record;
      const char *name;
      guint64 start;
      guint index;

      if (gb_pdb_next_record (&records, &record) != S_PUB32)
        continue;
      gb_cursor_take (&record, 4);
      start = read_address (self, &record);
      if ((name = gb_cursor_string (&record)) == NULL)
        return FALSE;
      index = gb_addresses_find (self->addresses, self->n_targets, start);
      if (index == self->n_targets || start > G_MAXUINT32)
        continue;

      target = &self->targets[index];
      if (target->public_name == NULL || start > target->public_start
          || (start == target->public_start && strcmp (name, target->public_name) < 0))
        {
          target->public_name = name;
          target->public_start = start;
        }
    }
  return !records.failed;
}

/* Returns the scope of the targets that took the name, or 0 if none did. */
static guint32
name_range (GbPdbSearch *self, guint64 start, guint32 size, const char *name)
{
  const char *rival = NULL;
  const char *copy = NULL;
  gboolean wins = TRUE;
  guint i;

  for (guint end = gb_pdb_search_span (self, start, size, &i); i < end; i++)
    {
      GbPdbTarget *target = &self->targets[i];

      target->n_procedures++;
      if (target->procedure != rival)
        {
          rival = target->procedure;
          wins = rival == NULL || strcmp (name, rival) < 0;
        }
      if (!wins)
        continue;
      if (copy == NULL)
        {
          copy = g_string_chunk_insert_const (self->text, name);
          self->n_scopes++;
        }
      target->procedure = copy;
      target->scope = self->n_scopes;
      target->rank = target->n_procedures;

      /* These were of a function that the linker folded into this one. */
      target->line = target->depth = target->innermost = 0;
    }
  return copy != NULL ? self->n_scopes : 0;
}

gboolean
gb_pdb_search_procedures (GbPdbSearch *self, GbCursor records, GbCursor subsections)
{
  g_autoptr (GbPdbSites) sites = gb_pdb_sites_new (self, subsections);
  const char *name = NULL;
  guint64 start = GB_PDB_NOWHERE;

  while (gb_cursor_left (&records) > 0 && !records.failed)
    {
      GbCursor record;
      guint kind = gb_pdb_next_record (&records, &record);

      if (kind == S_GPROC32 || kind == S_LPROC32 || kind == S_GPROC32_ID || kind == S_LPROC32_ID)
        {
          guint32 size;

          gb_cursor_take (&record, 12);
          size = gb_cursor_u32 (&record);
          gb_cursor_take (&record, 12);
          start = read_address (self, &record);
          gb_cursor_take (&record, 1);
          if ((name = gb_cursor_string (&record)) == NULL)
            return FALSE;
          gb_pdb_sites_begin (sites, start, name_range (self, start, size, name));
        }
      else if (kind == S_SEPCODE && name != NULL && gb_cursor_take (&record, 8) != NULL)
        {
          /* The cold part of the procedure before it, moved away by the optimizer. */
          guint32 size = gb_cursor_u32 (&record);
          guint32 offset = gb_cursor_take (&record, 4) ? gb_cursor_u32 (&record) : 0;
          guint32 parent_offset = gb_cursor_u32 (&record);
          guint section = gb_cursor_u16 (&record);

          if (gb_pdb_search_locate (self, gb_cursor_u16 (&record), parent_offset) == start)
            name_range (self, gb_pdb_search_locate (self, section, offset), size, name);
          gb_pdb_sites_begin (sites, GB_PDB_NOWHERE, 0);
        }
      else
        gb_pdb_sites_read (sites, kind, record);
    }
  return !records.failed;
}

typedef struct
{
  guint32 offset;
  guint32 file;
  guint32 line;
} Row;

static int
compare_rows (gconstpointer a, gconstpointer b)
{
  const Row *left = a, *right = b;

  return (left->offset > right->offset) - (left->offset < right->offset);
}

/* The rows of one function, which has a block of them for each run within one source file. */
static GArray *
read_rows (GbCursor blocks, GbCursor files)
{
  GArray *rows = g_array_new (FALSE, FALSE, sizeof (Row));

  while (gb_cursor_left (&blocks) > 0 && !blocks.failed)
    {
      GbCursor entry = files;
      GbCursor block;
      guint32 count;
      Row row;

      gb_cursor_seek (&entry, gb_cursor_u32 (&blocks));
      row.file = gb_cursor_u32 (&entry);
      count = gb_cursor_u32 (&blocks);
      block = gb_pdb_slice (&blocks, gb_cursor_u32 (&blocks) - 12);
      for (guint32 i = 0; i < count && gb_cursor_left (&block) >= 8; i++)
        {
          row.offset = gb_cursor_u32 (&block);
          row.line = gb_cursor_u32 (&block) & LINE_MASK;
          if (row.line < GB_PDB_FIRST_HIDDEN_LINE)
            g_array_append_val (rows, row);
        }
    }
  g_array_sort (rows, compare_rows);
  return rows;
}

static void
search_function_lines (GbPdbSearch *self, GbCursor body, GbCursor files)
{
  guint64 start = read_address (self, &body);
  guint32 size = gb_cursor_take (&body, 2) ? gb_cursor_u32 (&body) : 0;
  guint i;
  guint end = gb_pdb_search_span (self, start, size, &i);
  g_autoptr (GArray) rows = i < end ? read_rows (body, files) : NULL;

  for (guint next = 0; i < end; i++)
    {
      GbPdbTarget *target = &self->targets[i];

      if (++target->n_tables != target->rank && target->n_procedures > 1)
        continue;
      while (next < rows->len
             && start + g_array_index (rows, Row, next).offset <= self->addresses[i])
        next++;
      if (next > 0 && target->line == 0)
        {
          target->file = g_array_index (rows, Row, next - 1).file;
          target->line = g_array_index (rows, Row, next - 1).line;
        }
    }
}

gboolean
gb_pdb_search_lines (GbPdbSearch *self, GbCursor subsections)
{
  GbCursor files = gb_pdb_find_files (subsections);
  GbCursor body;

  while (gb_cursor_left (&subsections) > 0 && !subsections.failed)
    if (gb_pdb_next_subsection (&subsections, &body) == SUBSECTION_LINES)
      search_function_lines (self, body, files);
  return !subsections.failed;
}
