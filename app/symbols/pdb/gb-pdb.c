/* gb-pdb.c: the layout of a PDB: its identity, sections, address map and object files.
 *
 * Only the object files that hold a wanted address are read.  A public symbol has no size, so it is
 * believed only within the piece of the image that the address's own object file contributed;
 * otherwise a static function would take the name of whatever was linked before it.
 */
#include "symbols/pdb/gb-pdb.h"

#include "base/containers/gb-containers.h"
#include "symbols/pdb/gb-pdb-ids.h"
#include "symbols/pdb/gb-pdb-records.h"
#include "symbols/pdb/gb-undecorate.h"

#define INFO_STREAM 1
#define DBI_STREAM 3
#define NO_STREAM 0xffff
#define MACHINE_X86 0x14c
#define CONTRIBUTIONS_V2 (0xeffe0000 + 20140516)
#define SECTION_HEADER_SIZE 40

/* Entries of the debug table. */
#define OMAP_TO_SOURCE 3
#define SECTION_HEADERS 5
#define ORIGINAL_SECTION_HEADERS 10

typedef struct
{
  GbMsf *msf;
  GBytes *dbi;
  guint symbol_stream;
  guint machine;
  GbCursor modules;
  GbCursor contributions;
  GbCursor debug_table;
  GBytes *publics;
  GbPdbSearch search;
  guint8 *wanted_modules; /* a flag for each 16-bit module number; NULL wants all */
} Reader;

static void
reader_clear (Reader *self)
{
  g_clear_pointer (&self->msf, gb_msf_free);
  g_clear_pointer (&self->dbi, g_bytes_unref);
  g_clear_pointer (&self->publics, g_bytes_unref);
  g_clear_pointer (&self->search.section_starts, g_array_unref);
  g_clear_pointer (&self->search.text, g_string_chunk_free);
  g_clear_pointer (&self->search.inlines, g_array_unref);
  g_free (self->search.addresses);
  g_free (self->search.targets);
  g_free (self->wanted_modules);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Reader, reader_clear)

static gboolean
fail_damaged (GError **error)
{
  return gb_fail (error, GB_ERROR_DAMAGED, _ ("The PDB is damaged"));
}

char *
gb_pdb_dup_key (GBytes *bytes, GError **error)
{
  static const guint8 printed_order[] = { 3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15 };
  g_autoptr (GbMsf) msf = gb_msf_new (bytes, error);
  g_autoptr (GBytes) info = msf ? gb_msf_read (msf, INFO_STREAM, 28) : NULL;
  g_autoptr (GBytes) dbi = msf ? gb_msf_read (msf, DBI_STREAM, 12) : NULL;
  GbCursor cursor;
  const guint8 *guid;
  guint32 info_age, age;
  GString *key;

  if (msf == NULL)
    return NULL;
  cursor = gb_pdb_cursor (info);
  gb_cursor_seek (&cursor, 8);
  info_age = gb_cursor_u32 (&cursor);
  if ((guid = gb_cursor_take (&cursor, 16)) == NULL || gb_msf_has_failed (msf))
    {
      fail_damaged (error);
      return NULL;
    }

  /* Tools that edit a PDB raise the first age; the image keeps the one of this stream. */
  cursor = gb_pdb_cursor (dbi);
  gb_cursor_seek (&cursor, 8);
  age = gb_cursor_u32 (&cursor);

  key = g_string_new (NULL);
  for (guint i = 0; i < sizeof printed_order; i++)
    g_string_append_printf (key, "%02X", guid[printed_order[i]]);
  g_string_append_printf (key, "%X", age ? age : info_age);
  return g_string_free (key, FALSE);
}

static gboolean
read_header (Reader *self)
{
  GbCursor cursor;
  guint32 sizes[8];

  self->dbi = gb_msf_read (self->msf, DBI_STREAM, G_MAXSIZE);
  cursor = gb_pdb_cursor (self->dbi);
  gb_cursor_seek (&cursor, 20);
  self->symbol_stream = gb_cursor_u16 (&cursor);
  gb_cursor_seek (&cursor, 24);
  for (guint i = 0; i < G_N_ELEMENTS (sizes); i++)
    sizes[i] = gb_cursor_u32 (&cursor);
  gb_cursor_seek (&cursor, 58);
  self->machine = gb_cursor_u16 (&cursor);
  gb_cursor_seek (&cursor, 64);

  self->modules = gb_pdb_slice (&cursor, sizes[0]);
  self->contributions = gb_pdb_slice (&cursor, sizes[1]);
  gb_cursor_take (&cursor, (gsize) sizes[2] + sizes[3] + sizes[4] + sizes[7]);
  self->debug_table = gb_pdb_slice (&cursor, sizes[6]);
  return !cursor.failed;
}

static GBytes *
read_debug_stream (Reader *self, guint entry)
{
  GbCursor table = self->debug_table;
  guint stream;

  gb_cursor_seek (&table, entry * 2);
  stream = gb_cursor_u16 (&table);
  return gb_msf_read (self->msf, stream, table.failed || stream == NO_STREAM ? 0 : G_MAXSIZE);
}

/* The map holds ascending pairs: an address in the image, and where the linker had it or else 0. */
static guint64
map_back (GbCursor map, guint64 address)
{
  guint64 mapped = GB_PDB_NOWHERE;

  if (map.size == 0)
    return MIN (address, GB_PDB_NOWHERE);
  for (gsize low = 0, high = map.size / 8; low < high;)
    {
      gsize middle = low + (high - low) / 2;
      guint32 from, to;

      gb_cursor_seek (&map, middle * 8);
      from = gb_cursor_u32 (&map);
      to = gb_cursor_u32 (&map);
      if (from > address)
        high = middle;
      else
        {
          low = middle + 1;
          mapped = to != 0 && address <= G_MAXUINT32 ? address - from + to : GB_PDB_NOWHERE;
        }
    }
  return mapped;
}

static int
compare_targets (gconstpointer a, gconstpointer b, gpointer mapped)
{
  guint64 left = ((const guint64 *) mapped)[((const GbPdbTarget *) a)->index];
  guint64 right = ((const guint64 *) mapped)[((const GbPdbTarget *) b)->index];

  return (left > right) - (left < right);
}

static void
place_targets (GbPdbSearch *search, const GbLookup *lookup, GBytes *map)
{
  guint n = lookup->n_addresses;
  g_autofree guint64 *mapped = g_new (guint64, n);

  search->n_targets = n;
  search->addresses = g_new (guint64, n);
  search->targets = g_new (GbPdbTarget, n);
  search->text = g_string_chunk_new (4096);
  search->inlines = gb_array_new_numbered (sizeof (GbPdbInline));
  for (guint i = 0; i < n; i++)
    {
      mapped[i] = map_back (gb_pdb_cursor (map), lookup->addresses[i]);
      search->targets[i] = (GbPdbTarget){ .index = i, .piece_start = G_MAXUINT32 };
    }
  g_qsort_with_data (search->targets, n, sizeof (GbPdbTarget), compare_targets, mapped);
  for (guint i = 0; i < n; i++)
    search->addresses[i] = mapped[search->targets[i].index];
}

/* TRUE if the piece holds a target. */
static gboolean
mark_piece (GbPdbSearch *search, guint64 start, guint32 size)
{
  guint first;
  guint end = gb_pdb_search_span (search, start, size, &first);

  for (guint i = first; i < end; i++)
    search->targets[i].piece_start = MIN (start, G_MAXUINT32);
  return first < end;
}

static gboolean
read_sections (Reader *self, gboolean rearranged)
{
  /* A tool that rearranges an image and keeps no original headers has left the others alone. */
  g_autoptr (GBytes) original = read_debug_stream (self, ORIGINAL_SECTION_HEADERS);
  g_autoptr (GBytes) headers = read_debug_stream (self, SECTION_HEADERS);
  GbCursor cursor =
      gb_pdb_cursor (rearranged && g_bytes_get_size (original) > 0 ? original : headers);

  self->search.section_starts = g_array_new (FALSE, FALSE, sizeof (guint32));
  while (gb_cursor_left (&cursor) >= SECTION_HEADER_SIZE)
    {
      GbCursor header = gb_pdb_slice (&cursor, SECTION_HEADER_SIZE);
      guint32 size = gb_cursor_take (&header, 8) ? gb_cursor_u32 (&header) : 0;
      guint32 start = gb_cursor_u32 (&header);

      g_array_append_val (self->search.section_starts, start);
      mark_piece (&self->search, start, size);
    }
  return self->search.section_starts->len > 0;
}

static void
read_contributions (Reader *self)
{
  GbCursor cursor = self->contributions;
  gsize entry_size = gb_cursor_u32 (&cursor) == CONTRIBUTIONS_V2 ? 32 : 28;

  if (gb_cursor_left (&cursor) >= entry_size)
    self->wanted_modules = g_malloc0 (G_MAXUINT16 + 1);
  while (gb_cursor_left (&cursor) >= entry_size)
    {
      GbCursor entry = gb_pdb_slice (&cursor, entry_size);
      guint section = gb_cursor_u32 (&entry) & 0xffff;
      guint64 start = gb_pdb_search_locate (&self->search, section, gb_cursor_u32 (&entry));

      if (mark_piece (&self->search, start, gb_cursor_u32 (&entry)) && gb_cursor_take (&entry, 4))
        self->wanted_modules[gb_cursor_u16 (&entry)] = TRUE;
    }
}

/* @entry is at the module's stream number, which the sizes of the stream's parts follow. */
static gboolean
read_module (Reader *self, GbCursor entry, guint8 *streams_read)
{
  guint stream = gb_cursor_u16 (&entry);
  g_autoptr (GBytes) bytes = NULL;
  GbCursor cursor, records, lines;

  if (stream == NO_STREAM || streams_read[stream])
    return TRUE;
  streams_read[stream] = TRUE;
  bytes = gb_msf_read (self->msf, stream, G_MAXSIZE);
  cursor = gb_pdb_cursor (bytes);
  if (cursor.size == 0)
    return TRUE; /* stripped */

  records = gb_pdb_slice (&cursor, gb_cursor_u32 (&entry));
  gb_cursor_take (&cursor, gb_cursor_u32 (&entry));
  lines = gb_pdb_slice (&cursor, gb_cursor_u32 (&entry));
  gb_cursor_take (&records, MIN (records.size, 4));
  return !cursor.failed && gb_pdb_search_procedures (&self->search, records, lines)
         && gb_pdb_search_lines (&self->search, lines);
}

static gboolean
read_modules (Reader *self, GCancellable *cancellable)
{
  g_autofree guint8 *streams_read = g_malloc0 (NO_STREAM);
  GbCursor cursor = self->modules;

  for (guint number = 0; gb_cursor_left (&cursor) > 0 && number <= G_MAXUINT16; number++)
    {
      GbCursor entry = gb_pdb_slice (&cursor, 64);

      gb_cursor_seek (&entry, 34);
      gb_cursor_string (&cursor);
      gb_cursor_string (&cursor);
      gb_cursor_take (&cursor, MIN (-cursor.offset & 3, gb_cursor_left (&cursor)));
      if (cursor.failed || g_cancellable_is_cancelled (cancellable))
        return FALSE;
      if ((self->wanted_modules == NULL || self->wanted_modules[number])
          && !read_module (self, entry, streams_read))
        return FALSE;
    }
  return TRUE;
}

/* The stream of source file names, found in the info stream's hash table of named streams. */
static GBytes *
read_file_names (Reader *self)
{
  g_autoptr (GBytes) info = gb_msf_read (self->msf, INFO_STREAM, G_MAXSIZE);
  GbCursor cursor = gb_pdb_cursor (info);
  GbCursor names;
  guint32 count;

  gb_cursor_seek (&cursor, 28);
  names = gb_pdb_slice (&cursor, gb_cursor_u32 (&cursor));
  count = gb_cursor_u32 (&cursor);
  gb_cursor_take (&cursor, 4);
  for (guint bit_set = 0; bit_set < 2; bit_set++)
    gb_cursor_take (&cursor, (gsize) gb_cursor_u32 (&cursor) * 4);

  for (guint32 i = 0; i < count && !cursor.failed; i++)
    {
      GbCursor key = names;
      const guint8 *name;
      guint32 stream;

      gb_cursor_seek (&key, gb_cursor_u32 (&cursor));
      stream = gb_cursor_u32 (&cursor);
      name = gb_cursor_take (&key, sizeof "/names");
      if (name != NULL && memcmp (name, "/names", sizeof "/names") == 0)
        return gb_msf_read (self->msf, stream, G_MAXSIZE);
    }
  return g_bytes_new (NULL, 0);
}

static guint32
intern_file (GBytes *file_names, guint32 offset, GbStrings *strings)
{
  GbCursor cursor = gb_pdb_cursor (file_names);

  gb_cursor_seek (&cursor, 12 + (gsize) offset);
  cursor.size = cursor.offset + MIN (gb_cursor_left (&cursor), G_MAXUINT16);
  return gb_strings_intern (strings, gb_cursor_string (&cursor), -1);
}

typedef struct
{
  GbStrings *strings;
  GBytes *file_names;
  GbPdbIds *ids;
  GArray *names; /* GbName */
} Answers;

static void
add_name (Answers *answers, guint32 function, guint32 file, guint32 line)
{
  GbName name = { function, line ? intern_file (answers->file_names, file, answers->strings) : 0,
                  line };

  if (function != 0)
    g_array_append_val (answers->names, name);
}

static void
add_inlines (Answers *answers, const GArray *inlines, guint index)
{
  const GbPdbInline *frame = &g_array_index (inlines, GbPdbInline, index);

  if (index == 0)
    return;
  add_inlines (answers, inlines, frame->outer);
  add_name (answers, gb_pdb_ids_get_name (answers->ids, frame->id), frame->file, frame->line);
}

/* FALSE if a stream that only now was needed turns out to be damaged. */
static gboolean
report (Reader *self, const GbLookup *lookup)
{
  g_autoptr (GBytes) file_names = read_file_names (self);
  g_autoptr (GbPdbIds) ids = gb_pdb_ids_new (self->msf, lookup->strings);
  g_autoptr (GArray) names = g_array_new (FALSE, FALSE, sizeof (GbName));
  g_autofree guint *firsts = g_new0 (guint, lookup->n_addresses);
  g_autofree guint *counts = g_new0 (guint, lookup->n_addresses);
  Answers answers = { lookup->strings, file_names, ids, names };
  const GbPdbTarget *nearest = NULL;
  guint32 nearest_name = 0;

  for (guint i = 0; i < self->search.n_targets; i++)
    {
      const GbPdbTarget *target = &self->search.targets[i];
      guint32 function = gb_strings_intern (lookup->strings, target->procedure, -1);

      if (target->public_name != NULL)
        {
          g_autofree char *text = gb_undecorate (target->public_name, self->machine == MACHINE_X86);

          nearest = target;
          nearest_name = gb_strings_intern (lookup->strings, text, -1);
        }
      if (function == 0 && nearest != NULL && nearest->public_start >= target->piece_start)
        function = nearest_name;
      if (function == 0)
        continue;
      firsts[target->index] = names->len;
      add_name (&answers, function, target->file, target->line);
      add_inlines (&answers, self->search.inlines, target->innermost);
      counts[target->index] = names->len - firsts[target->index];
    }
  if (gb_msf_has_failed (self->msf))
    return FALSE;
  for (guint i = 0; i < lookup->n_addresses; i++)
    if (counts[i] > 0)
      lookup->found (i, &g_array_index (names, GbName, firsts[i]), counts[i], lookup->data);
  return TRUE;
}

/* NGEN compiles no object files, and says only how long each section is, not where it starts. */
static gboolean
fail_unplaced (Reader *self, GError **error)
{
  if (gb_msf_has_failed (self->msf))
    return fail_damaged (error);
  return gb_fail (
      error, GB_ERROR_FORMAT, "%s",
      self->modules.size == 0
          ? _ ("It is an NGEN PDB, of precompiled .NET code. It has no section headers, "
               "so its names cannot be placed")
          : _ ("The PDB has no section headers, so its names cannot be placed"));
}

gboolean
gb_pdb_resolve (GBytes *bytes, const GbLookup *lookup, GError **error)
{
  g_auto (Reader) self = { gb_msf_new (bytes, error) };
  g_autoptr (GBytes) map = NULL;
  gboolean sound;

  if (self.msf == NULL)
    return FALSE;
  if (!read_header (&self))
    return fail_damaged (error);

  map = read_debug_stream (&self, OMAP_TO_SOURCE);
  place_targets (&self.search, lookup, map);
  self.search.steps_left = 64 * (gb_msf_get_size (self.msf) + lookup->n_addresses);
  if (!read_sections (&self, g_bytes_get_size (map) > 0))
    return fail_unplaced (&self, error);
  read_contributions (&self);

  self.publics = gb_msf_read (self.msf, self.symbol_stream, G_MAXSIZE);
  sound = gb_pdb_search_publics (&self.search, gb_pdb_cursor (self.publics))
          && read_modules (&self, lookup->cancellable) && self.search.steps_left > 0;
  if (g_cancellable_set_error_if_cancelled (lookup->cancellable, error))
    return FALSE;
  return (sound && report (&self, lookup)) || fail_damaged (error);
}
