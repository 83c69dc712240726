/* gb-importer.c: chooses the importer for a file, or says why there is none. */
#include "import/gb-importer.h"

#include "base/gb-path.h"
#include "base/io/gb-headroom.h"
#include "base/io/gb-lines.h"

/* The table of importers, in the order of probing.  The strings of a heaptrack file could hold
 * anything, so it comes before the other texts.  Each row is the name of a GbImporter, what lists
 * of formats call it, and the names that a file dialog offers for it. */
/* clang-format off */
#define IMPORTERS(ROW) \
  ROW (gb_capture_importer,     N_("its own recordings"),  "*.goldbar") \
  ROW (gb_etl_importer,         N_("Windows .etl traces"), "*.etl *.ETL") \
  ROW (gb_pprof_importer,       N_("pprof heap profiles"), "*.pprof *.pb *.prof") \
  ROW (gb_heaptrack_importer,   N_("heaptrack files"),     "heaptrack.*") \
  ROW (gb_jemalloc_importer,    N_("jemalloc dumps"),      "*.heap") \
  ROW (gb_dhat_importer,        N_("DHAT files"),          "dhat.* dhat-*") \
  ROW (gb_massif_importer,      N_("Massif files"),        "massif.*") \
  ROW (gb_perf_script_importer, N_("perf script output"),  "*.perf") \
  ROW (gb_snapshot_importer,    NULL,                      NULL) \
  ROW (gb_xperf_importer,       N_("xperf text dumps"),    "*.txt *.csv")
/* clang-format on */

#define DECLARE(name, title, patterns) extern const GbImporter name;
#define LIST(name, title, patterns) { &(name), title, patterns },

IMPORTERS (DECLARE)

static const struct
{
  const GbImporter *importer;
  const char *title; /* NULL if people do not meet it as a file */
  const char *patterns;
} formats[] = { IMPORTERS (LIST) };

#define PACKED_PATTERNS "*.gz *.zst *.bz2 *.xz *.zip *.7z"

/* Even packed, a real trace spends about a byte on each stack node, name or other definition. */
#define FREE_DEFINITIONS (4 << 20)
#define DEFINITIONS_PER_BYTE 16

#define MAGIC(text) text, sizeof (text) - 1

static const struct
{
  const char *magic;
  gsize length;
  const char *description;
} strangers[] = {
  { MAGIC ("\x89PNG"), N_ ("a PNG image") },
  { MAGIC ("\xff\xd8\xff"), N_ ("a JPEG image") },
  { MAGIC ("GIF8"), N_ ("a GIF image") },
  { MAGIC ("%PDF-"), N_ ("a PDF document") },
  { MAGIC ("\177ELF"), N_ ("an ELF program, library or core dump") },
  { MAGIC ("MZ"), N_ ("a Windows program or library") },
  { MAGIC ("MDMP"), N_ ("a Windows crash dump") },
  { MAGIC ("MSCF"), N_ ("a Windows cabinet") },
  { MAGIC ("Microsoft C/C++ "), N_ ("a PDB symbol file (name its folder with --symbols)") },
  { MAGIC ("ElfFile"), N_ ("a Windows event log") },
  { MAGIC ("Nettrace"), N_ ("a .NET EventPipe trace") },
  { MAGIC ("PERFILE2"), N_ ("a perf.data file (turn it into text with perf script)") },
  { MAGIC ("\x17\x08\x44tracing"), N_ ("a trace-cmd recording") },
  { MAGIC ("SQLite format 3"), N_ ("an SQLite database") },
  { MAGIC ("Rar!"), N_ ("a RAR archive (unpack it first)") },
  { MAGIC ("\x04\x22\x4d\x18"), N_ ("an LZ4 stream (unpack it first)") },
  { MAGIC ("heap profile:"),
    N_ ("a heap profile in gperftools' text (convert it with pprof -proto)") },
  { MAGIC ("#!"), N_ ("a script") },
};

char *
gb_import_describe_formats (void)
{
  g_autoptr (GPtrArray) titles = g_ptr_array_new ();
  g_autofree char *others = NULL;
  const char *last = NULL;

  for (guint i = 0; i < G_N_ELEMENTS (formats); i++)
    if (formats[i].title != NULL)
      g_ptr_array_add (titles, (gpointer) _ (formats[i].title));
  last = g_steal_pointer (&titles->pdata[titles->len - 1]);
  others = g_strjoinv (", ", (char **) titles->pdata);
  /* Translators: a list of file formats, and the last of them. */
  return g_strdup_printf (_ ("%s and %s"), others, last);
}

char *
gb_import_dup_patterns (void)
{
  GString *patterns = g_string_new (NULL);

  for (guint i = 0; i < G_N_ELEMENTS (formats); i++)
    if (formats[i].patterns != NULL)
      g_string_append_printf (patterns, "%s ", formats[i].patterns);
  return g_string_free (g_string_append (patterns, PACKED_PATTERNS), FALSE);
}

static const GbImporter *
find_importer (const guint8 *head, gsize length)
{
  for (guint i = 0; i < G_N_ELEMENTS (formats) && length > 0; i++)
    if (formats[i].importer->probe (head, length))
      return formats[i].importer;
  return NULL;
}

gboolean
gb_import_probe (const guint8 *head, gsize length)
{
  return find_importer (head, length) != NULL;
}

const char *
gb_import_identify (const guint8 *head, gsize length)
{
  const GbImporter *importer = find_importer (head, length);

  return importer != NULL ? importer->id : NULL;
}

gboolean
gb_import_probe_profile (const guint8 *head, gsize length)
{
  const GbImporter *importer = find_importer (head, length);

  return importer != NULL && importer->parts == GB_PARTS_OF_SERIES;
}

gboolean
gb_import_probe_part (const guint8 *head, gsize length)
{
  const GbImporter *importer = find_importer (head, length);

  return importer != NULL && importer->parts != GB_PARTS_NONE;
}

static const char *
describe_text (const guint8 *head, gsize length)
{
  g_autofree char *text = gb_text_decode_head (head, length);
  gsize n_bytes = strlen (text);
  gsize n_controls = 0;

  for (const char *c = text; *c != '\0'; c++)
    n_controls += g_ascii_iscntrl (*c) && !g_ascii_isspace (*c) && *c != '\033';
  /* Text shrinks to a quarter at most, as UTF-16 with CRLF; less means that it met a NUL. */
  if (n_bytes + 1 < length / 4 || n_controls > n_bytes / 32)
    return _ ("binary data of an unknown kind");

  switch (*g_strchug (text))
    {
    case '\0':
      return _ ("an empty file");
    case '<':
      return _ ("an XML or HTML document");
    case '{':
    case '[':
      return _ ("a JSON document");
    default:
      return _ ("text of an unknown kind");
    }
}

static const char *
describe (GbInput *input)
{
  gsize length;
  const guint8 *head = gb_input_peek (input, &length);

  if (gb_input_get_damage (input) != NULL)
    return _ ("a compressed file or archive that is cut or damaged");
  if (gb_input_lacks_trace (input))
    return _ ("an archive without a trace");
  for (gsize i = 0; i < G_N_ELEMENTS (strangers); i++)
    if (length >= strangers[i].length
        && memcmp (head, strangers[i].magic, strangers[i].length) == 0)
      return _ (strangers[i].description);
  return describe_text (head, length);
}

gboolean
gb_import (GbInput *input, GbWriter *writer, GError **error)
{
  gsize length;
  const guint8 *head = gb_input_peek (input, &length);
  const GbImporter *importer = find_importer (head, length);

  if (importer == NULL)
    {
      g_autofree char *known = gb_import_describe_formats ();

      return gb_fail (error, GB_ERROR_FORMAT, _ ("This seems to be %s; Goldbar reads %s"),
                      describe (input), known);
    }

  gb_writer_set_property (writer, GB_PROPERTY_FORMAT, importer->id);
  if (gb_input_get_member (input) != NULL && importer->parts != GB_PARTS_OF_SERIES)
    gb_writer_set_property (writer, "archive_member", gb_input_get_member (input));
  if (!importer->read (input, writer, error))
    return FALSE;
  if (gb_input_get_damage (input) != NULL)
    gb_writer_note_gap (writer, &(GbGap){ 0 }, "%s", gb_input_get_damage (input));
  if (!gb_import_check (input, writer, 0, error))
    return FALSE;
  if (importer->parts == GB_PARTS_NONE && gb_input_get_member (input) != NULL
      && gb_input_next (input, gb_import_probe, NULL))
    gb_import_warn_of_member (writer, gb_input_get_member (input));
  return TRUE;
}

void
gb_import_warn_of_member (GbWriter *writer, const char *name)
{
  gb_writer_warn (writer, 0, _ ("Only the archive's first trace was read, and not %s"), name);
}

char *
gb_import_dup_program (const char *command)
{
  g_autofree char *program = g_strndup (command, strcspn (command, " \n"));

  return g_strdup (gb_base_name (program));
}

void
gb_import_set_command (GbWriter *writer, guint32 process, const char *text, gsize length)
{
  g_autofree char *command = g_strstrip (g_strndup (text, length));
  g_autofree char *name = gb_import_dup_program (command);
  GbProcess *record = gb_catalog_process (gb_writer_get_catalog (writer), process);

  gb_writer_set_property (writer, GB_PROPERTY_COMMAND, command);
  record->command = gb_writer_string (writer, command);
  if (*name != '\0')
    record->name = gb_writer_string (writer, name);
}

gboolean
gb_import_check (GbInput *input, GbWriter *writer, guint64 n_own, GError **error)
{
  const GbCatalog *catalog = gb_writer_get_catalog (writer);
  const GArray *arrays[] = { catalog->processes, catalog->threads,   catalog->modules,
                             catalog->symbols,   catalog->locations, catalog->stacks,
                             catalog->traits,    catalog->keys,      catalog->marks };
  guint64 n_records = n_own + gb_strings_get_count (catalog->strings);

  for (guint i = 0; i < G_N_ELEMENTS (arrays); i++)
    n_records += arrays[i]->len;
  if (n_records > FREE_DEFINITIONS + DEFINITIONS_PER_BYTE * gb_input_get_file_size (input))
    return gb_fail (error, GB_ERROR_LIMIT,
                    _ ("The trace defines more than %d stack frames, names and the like for each "
                       "byte of the file, which no real trace does; if you trust it, unpack it "
                       "first"),
                    DEFINITIONS_PER_BYTE);
  return gb_writer_check (writer, error) && gb_headroom_check (error);
}

void
gb_import_warn_of_second (GbWriter *writer)
{
  gb_writer_note_gap (writer, &(GbGap){ 0 }, "%s",
                      _ ("The file holds a second recording after the first, which was skipped"));
}

gboolean
gb_import_refuse_depth (GError **error)
{
  return gb_fail (error, GB_ERROR_LIMIT, _ ("The trace has a stack of more than %d frames"),
                  GB_STACK_DEPTH_LIMIT);
}
