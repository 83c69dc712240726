/* gb-pdb-sites.c: the places, in one object file's procedures, where functions were inlined.
 *
 * Sites nest.  Each has a small program that gives its ranges of code, and their lines as distances
 * from the function's first.  A range claims a target from any scope around it, not only from its
 * parent, whose own ranges may leave out its children's.
 */
#include "symbols/pdb/gb-pdb-sites.h"

#define S_INLINESITE 0x114d
#define S_INLINESITE_END 0x114e
#define S_INLINESITE2 0x115d
#define SUBSECTION_INLINEES 0xf6
#define NESTING_LIMIT 1024

enum
{
  OP_END,
  OP_SET_OFFSET,
  OP_SET_CHUNK,
  OP_ADD_OFFSET,
  OP_LENGTH,
  OP_FILE,
  OP_ADD_LINE,
  OP_ADD_OFFSET_AND_LINE = 11,
  OP_LENGTH_AND_OFFSET,
};

typedef struct
{
  guint32 number; /* as in GbPdbTarget.scope */
  guint32 function;
} Scope;

struct GbPdbSites
{
  GbPdbSearch *search;
  GbCursor subsections;
  GbCursor files;
  GHashTable *origins; /* a function's id to its file and first line; NULL until needed */

  guint64 start;
  guint depth; /* 0 in the procedure itself */
  Scope scopes[NESTING_LIMIT + 1];
};

typedef struct
{
  guint32 chunk; /* 0 for the procedure's own code, else a part that was moved out of it */
  guint32 offset;
  guint32 file;
  guint32 line;
  gboolean has_line;
} Row;

GbPdbSites *
gb_pdb_sites_new (GbPdbSearch *search, GbCursor subsections)
{
  GbPdbSites *self = g_new0 (GbPdbSites, 1);

  self->search = search;
  self->subsections = subsections;
  return self;
}

void
gb_pdb_sites_free (GbPdbSites *self)
{
  g_clear_pointer (&self->origins, g_hash_table_unref);
  g_free (self);
}

void
gb_pdb_sites_begin (GbPdbSites *self, guint64 start, guint32 scope)
{
  self->start = start;
  self->depth = 0;
  self->scopes[0].number = scope;
}

static void
read_origins (GbPdbSites *self)
{
  GbCursor all = self->subsections, body;

  self->origins = g_hash_table_new (NULL, NULL);
  self->files = gb_pdb_find_files (all);
  while (gb_cursor_left (&all) > 0 && !all.failed)
    if (gb_pdb_next_subsection (&all, &body) == SUBSECTION_INLINEES)
      for (gboolean has_more_files = gb_cursor_u32 (&body);
           gb_cursor_left (&body) >= 12 && !body.failed;)
        {
          guint32 function = gb_cursor_u32 (&body);

          g_hash_table_insert (self->origins, GUINT_TO_POINTER (function),
                               (gpointer) gb_cursor_take (&body, 8));
          if (has_more_files)
            gb_cursor_take (&body, (gsize) gb_cursor_u32 (&body) * 4);
        }
}

static Row
make_first_row (GbPdbSites *self, guint32 function)
{
  const guint8 *origin;
  GbCursor cursor;
  Row row = { 0 };

  if (self->origins == NULL)
    read_origins (self);
  origin = g_hash_table_lookup (self->origins, GUINT_TO_POINTER (function));
  cursor = gb_cursor_make (origin, origin ? 8 : 0);
  row.file = gb_cursor_u32 (&cursor);
  row.line = gb_cursor_u32 (&cursor);
  row.has_line = origin != NULL;
  return row;
}

static void
enter (GbPdbSites *self, GbPdbTarget *target, guint32 file, guint32 line)
{
  const Scope *scope = &self->scopes[++target->depth];
  GbPdbInline frame = { target->innermost, scope->function, file, line };

  target->scope = scope->number;
  target->innermost = self->search->inlines->len;
  g_array_append_val (self->search->inlines, frame);
}

static void
claim (GbPdbSites *self, const Row *row, guint32 length)
{
  gboolean has_line = row->has_line && row->line < GB_PDB_FIRST_HIDDEN_LINE;
  GbCursor entry = self->files;
  guint32 file;
  guint i;

  if (row->chunk != 0)
    return;
  gb_cursor_seek (&entry, row->file);
  file = gb_cursor_u32 (&entry);
  for (guint end = gb_pdb_search_span (self->search, self->start + row->offset, length, &i);
       i < end; i++)
    {
      GbPdbTarget *target = &self->search->targets[i];

      if (target->depth >= self->depth || self->scopes[target->depth].number != target->scope)
        continue;
      while (target->depth + 1 < self->depth)
        enter (self, target, 0, 0);
      enter (self, target, file, has_line && !entry.failed ? row->line : 0);
    }
}

/* One, two or four bytes, the highest first. */
static guint32
read_operand (GbCursor *program)
{
  guint32 value = gb_cursor_u8 (program);
  guint n_more = value < 0x80 ? 0 : value < 0xc0 ? 1 : 3;

  value &= n_more == 0 ? 0x7f : n_more == 1 ? 0x3f : 0x1f;
  for (; n_more > 0; n_more--)
    value = value << 8 | gb_cursor_u8 (program);
  return value;
}

static guint32
to_signed (guint32 operand)
{
  return operand & 1 ? -(operand >> 1) : operand >> 1;
}

/* Changes @row as @op says, and returns TRUE if a range starts there. */
static gboolean
step (Row *row, guint op, guint32 operand, GbCursor *program)
{
  switch (op)
    {
    case OP_SET_OFFSET:
      row->offset = operand;
      return FALSE;
    case OP_SET_CHUNK:
      row->chunk = operand;
      return FALSE;
    case OP_FILE:
      row->file = operand;
      return FALSE;
    case OP_ADD_LINE:
      row->line += to_signed (operand);
      return FALSE;
    case OP_LENGTH:
      row->offset += operand;
      return FALSE;
    case OP_ADD_OFFSET:
      row->offset += operand;
      return TRUE;
    case OP_ADD_OFFSET_AND_LINE:
      row->offset += operand & 0xf;
      row->line += to_signed (operand >> 4);
      return TRUE;
    case OP_LENGTH_AND_OFFSET:
      row->offset += read_operand (program);
      return TRUE;
    default: /* columns and the like */
      return FALSE;
    }
}

/* A range ends where the next begins, unless it is given a length. */
static void
run (GbPdbSites *self, GbCursor program, Row row)
{
  gboolean is_open = FALSE;
  Row open = row;

  for (guint op; (op = read_operand (&program)) != OP_END;)
    {
      guint32 operand = read_operand (&program);
      gboolean starts = step (&row, op, operand, &program);

      if (program.failed)
        return;
      if (starts && is_open && row.chunk == open.chunk && row.offset > open.offset)
        claim (self, &open, row.offset - open.offset);
      if (starts)
        {
          open = row;
          is_open = TRUE;
        }
      if (is_open && (op == OP_LENGTH || op == OP_LENGTH_AND_OFFSET))
        {
          claim (self, &open, operand);
          is_open = FALSE;
        }
    }
}

void
gb_pdb_sites_read (GbPdbSites *self, guint kind, GbCursor record)
{
  guint32 function;

  if (kind == S_INLINESITE_END && self->depth > 0)
    self->depth--;
  if ((kind != S_INLINESITE && kind != S_INLINESITE2) || self->scopes[0].number == 0
      || ++self->depth > NESTING_LIMIT)
    return;
  gb_cursor_take (&record, 8);
  function = gb_cursor_u32 (&record);
  if (kind == S_INLINESITE2)
    gb_cursor_take (&record, 4); /* how often it ran */
  self->scopes[self->depth] = (Scope){ ++self->search->n_scopes, function };
  run (self, record, make_first_row (self, function));
}
