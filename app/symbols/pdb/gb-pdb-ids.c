/* gb-pdb-ids.c: the names of inlined functions, which a PDB knows only by id.
 *
 * The stream of ids names functions and namespaces, and the stream of types names classes.  In
 * both, a record's number is its position.
 */
#include "symbols/pdb/gb-pdb-ids.h"

#include "symbols/pdb/gb-pdb-search.h"

#define TYPE_STREAM 2
#define ID_STREAM 4
#define NAME_LIMIT 65536

#define LF_CLASS 0x1504
#define LF_STRUCTURE 0x1505
#define LF_UNION 0x1506
#define LF_ENUM 0x1507
#define LF_INTERFACE 0x1519
#define LF_FUNC_ID 0x1601
#define LF_MFUNC_ID 0x1602
#define LF_SUBSTR_LIST 0x1604
#define LF_STRING_ID 0x1605
#define LF_CLASS2 0x1608
#define LF_STRUCTURE2 0x1609
#define LF_NUMERIC 0x8000

typedef struct
{
  guint stream;
  GBytes *bytes; /* NULL until a record is wanted */
  guint32 first;
  GArray *offsets; /* guint32 */
} Table;

struct GbPdbIds
{
  GbMsf *msf;
  GbStrings *strings;
  Table types;
  Table ids;
  GHashTable *names; /* an id to a string id */
};

GbPdbIds *
gb_pdb_ids_new (GbMsf *msf, GbStrings *strings)
{
  GbPdbIds *self = g_new (GbPdbIds, 1);

  *self = (GbPdbIds){ msf, strings, { TYPE_STREAM }, { ID_STREAM }, g_hash_table_new (NULL, NULL) };
  return self;
}

static void
table_clear (Table *table)
{
  g_clear_pointer (&table->bytes, g_bytes_unref);
  g_clear_pointer (&table->offsets, g_array_unref);
}

void
gb_pdb_ids_free (GbPdbIds *self)
{
  table_clear (&self->types);
  table_clear (&self->ids);
  g_hash_table_unref (self->names);
  g_free (self);
}

static void
read_table (Table *table, GbMsf *msf)
{
  GbCursor cursor, record;
  guint32 header_size;

  table->bytes = gb_msf_read (msf, table->stream, G_MAXUINT32);
  table->offsets = g_array_new (FALSE, FALSE, sizeof (guint32));
  cursor = gb_pdb_cursor (table->bytes);
  gb_cursor_seek (&cursor, 4);
  header_size = gb_cursor_u32 (&cursor);
  table->first = gb_cursor_u32 (&cursor);
  gb_cursor_seek (&cursor, header_size);
  for (guint32 offset = header_size; gb_pdb_next_record (&cursor, &record) != 0;
       offset = cursor.offset)
    g_array_append_val (table->offsets, offset);
}

/* Returns the kind of the record @number, or 0. */
static guint
find_record (GbPdbIds *self, Table *table, guint32 number, GbCursor *record)
{
  GbCursor cursor;

  *record = gb_cursor_make (NULL, 0);
  if (table->bytes == NULL)
    read_table (table, self->msf);
  if (number - table->first >= table->offsets->len)
    return 0;
  cursor = gb_pdb_cursor (table->bytes);
  gb_cursor_seek (&cursor, g_array_index (table->offsets, guint32, number - table->first));
  return gb_pdb_next_record (&cursor, record);
}

/* A small number stands for itself, and a larger one follows a word that gives its type. */
static void
skip_number (GbCursor *record)
{
  static const guint8 sizes[] = { 1, 2, 2, 4, 4, 4, 8, 10, 16, 8, 8 };
  guint kind = gb_cursor_u16 (record);

  if (kind >= LF_NUMERIC)
    gb_cursor_take (record,
                    kind - LF_NUMERIC < sizeof sizes ? sizes[kind - LF_NUMERIC] : G_MAXUINT16);
}

static const char *
get_class_name (GbPdbIds *self, guint32 type)
{
  GbCursor record;

  switch (find_record (self, &self->types, type, &record))
    {
    case LF_CLASS2:
    case LF_STRUCTURE2:
      gb_cursor_take (&record, 2);
      G_GNUC_FALLTHROUGH;
    case LF_CLASS:
    case LF_STRUCTURE:
    case LF_INTERFACE:
      gb_cursor_take (&record, 8);
      G_GNUC_FALLTHROUGH;
    case LF_UNION:
      gb_cursor_take (&record, 8);
      skip_number (&record);
      break;
    case LF_ENUM:
      gb_cursor_take (&record, 12);
      break;
    default:
      return NULL;
    }
  return record.failed ? NULL : gb_cursor_string (&record);
}

/* A long string starts with a list of shorter ones. */
static void
append_string (GbPdbIds *self, GString *text, guint32 id, gboolean is_part)
{
  GbCursor record, parts;
  guint32 list;

  if (find_record (self, &self->ids, id, &record) != LF_STRING_ID)
    return;
  list = gb_cursor_u32 (&record);
  if (!is_part && find_record (self, &self->ids, list, &parts) == LF_SUBSTR_LIST)
    for (guint32 n = gb_cursor_u32 (&parts); n > 0 && !parts.failed && text->len < NAME_LIMIT; n--)
      append_string (self, text, gb_cursor_u32 (&parts), TRUE);
  g_string_append (text, gb_cursor_string (&record) ?: "");
}

static guint32
intern_name (GbPdbIds *self, guint32 id)
{
  g_autoptr (GString) text = g_string_new (NULL);
  GbCursor record;
  guint kind = find_record (self, &self->ids, id, &record);
  guint32 scope = gb_cursor_u32 (&record);
  const char *name = gb_cursor_take (&record, 4) ? gb_cursor_string (&record) : NULL;

  if (name == NULL || (kind != LF_FUNC_ID && kind != LF_MFUNC_ID))
    return 0;
  if (kind == LF_FUNC_ID)
    append_string (self, text, scope, FALSE);
  else
    g_string_append (text, get_class_name (self, scope) ?: "");
  g_string_append_printf (text, "%s%s", text->len > 0 ? "::" : "", name);
  return gb_strings_intern (self->strings, text->str, -1);
}

guint32
gb_pdb_ids_get_name (GbPdbIds *self, guint32 id)
{
  gpointer name;

  if (!g_hash_table_lookup_extended (self->names, GUINT_TO_POINTER (id), NULL, &name))
    {
      name = GUINT_TO_POINTER (intern_name (self, id));
      g_hash_table_insert (self->names, GUINT_TO_POINTER (id), name);
    }
  return GPOINTER_TO_UINT (name);
}
