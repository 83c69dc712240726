/* gb-pdb-search.h: the addresses that a PDB is searched for, and the framing of its records.
 *
 * Records speak of the image as it was linked.  If it was rearranged afterwards, the addresses to
 * look up are first mapped back, so every address here is a linker's RVA.
 */
#pragma once

#include "base/gb-cursor.h"
#include "symbols/gb-lookup.h"

#define GB_PDB_NOWHERE ((guint64) 1 << 48) /* beyond every section */
#define GB_PDB_FIRST_HIDDEN_LINE 0xf00f00  /* this and 0xfeefee mark code that has no line */

/* An inlined function at one address. */
typedef struct
{
  guint outer; /* the one that it was inlined into, or 0 for the procedure */
  guint32 id;
  guint32 file;
  guint32 line;
} GbPdbInline;

/* What is known about one address. */
typedef struct
{
  guint index;         /* in the caller's lookup */
  guint32 piece_start; /* where its section, or its object file's part of that, begins */
  const char *procedure;
  const char *public_name; /* the last public symbol after the previous address */
  guint32 public_start;
  guint32 file; /* an offset in the /names stream */
  guint32 line;
  guint32 scope;   /* the number of the innermost procedure or inline site that holds it */
  guint depth;     /* how many inlined functions it is in */
  guint innermost; /* of those */

  /* Functions that the linker folded have their lines in the order of their records. */
  guint n_procedures; /* that hold it, so far */
  guint rank;         /* of the one that names it, from 1 */
  guint n_tables;     /* of lines that hold it, so far */
} GbPdbTarget;

typedef struct
{
  guint64 *addresses; /* ascending */
  GbPdbTarget *targets;
  guint n_targets;
  GArray *section_starts; /* guint32 */
  GStringChunk *text;     /* holds the targets' procedures */
  GArray *inlines;        /* GbPdbInline; 0 is none */
  guint32 n_scopes;
  guint64 steps_left; /* overlapping ranges could otherwise take quadratic time */
} GbPdbSearch;

static inline GbCursor
gb_pdb_cursor (GBytes *bytes)
{
  return gb_cursor_make (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));
}

/* The next @length bytes as a cursor, which is empty if too few remain. */
static inline GbCursor
gb_pdb_slice (GbCursor *cursor, gsize length)
{
  const guint8 *start = gb_cursor_take (cursor, length);

  return gb_cursor_make (start, start ? length : 0);
}

/* The address at @offset in @section, which counts from 1, or GB_PDB_NOWHERE. */
guint64 gb_pdb_search_locate (const GbPdbSearch *self, guint section, guint32 offset);

/* Sets @first and returns the end of the targets within the @size bytes at @start. */
guint gb_pdb_search_span (GbPdbSearch *self, guint64 start, guint64 size, guint *first);

/* Both return the kind of what comes next, and set @record or @body to its contents. */
guint gb_pdb_next_record (GbCursor *records, GbCursor *record);
guint32 gb_pdb_next_subsection (GbCursor *subsections, GbCursor *body);

/* An object file's table of source files.  An entry starts with an offset in the /names stream. */
GbCursor gb_pdb_find_files (GbCursor subsections);
