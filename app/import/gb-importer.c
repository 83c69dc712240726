/* gb-importer.c: chooses the importer for a file, or says why there is none. */
#include "import/gb-importer.h"

#include "base/gb-path.h"
#include "base/io/gb-headroom.h"
#include "base/io/gb-lines.h"

extern const GbImporter gb_capture_importer;
extern const GbImporter gb_etl_importer;
extern const GbImporter gb_heaptrack_importer;
extern const GbImporter gb_massif_importer;
extern const GbImporter gb_perf_script_importer;
extern const GbImporter gb_snapshot_importer;
extern const GbImporter gb_xperf_importer;

/* The strings of a heaptrack file could hold anything, so it comes before the other texts. */
static const GbImporter *const importers[] = {
  &gb_capture_importer,     &gb_etl_importer,      &gb_heaptrack_importer, &gb_massif_importer,
  &gb_perf_script_importer, &gb_snapshot_importer, &gb_xperf_importer,     NULL,
};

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
  { MAGIC ("#!"), N_ ("a script") },
};

static const GbImporter *
find_importer (const guint8 *head, gsize length)
{
  for (const GbImporter *const *importer = importers; *importer != NULL && length > 0; importer++)
    if ((*importer)->probe (head, length))
      return *importer;
  return NULL;
}

gboolean
gb_import_probe (const guint8 *head, gsize length)
{
  return find_importer (head, length) != NULL;
}

static const char *
describe_text (const guint8 *head, gsize length)
{
  g_autofree char *text = gb_text_decode (head, length);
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
    return gb_fail (error, GB_ERROR_FORMAT,
                    _ ("This seems to be %s; Goldbar reads its own recordings, Windows .etl "
                       "traces, xperf text dumps, and heaptrack, Massif and perf script files"),
                    describe (input));

  gb_writer_set_property (writer, GB_PROPERTY_FORMAT, importer->id);
  if (gb_input_get_member (input) != NULL)
    gb_writer_set_property (writer, "archive_member", gb_input_get_member (input));
  if (!importer->read (input, writer, error))
    return FALSE;
  if (gb_input_get_damage (input) != NULL)
    gb_writer_warn (writer, 0, "%s", gb_input_get_damage (input));
  return gb_import_check (input, writer, 0, error);
}

void
gb_import_set_command (GbWriter *writer, guint32 process, const char *text, gsize length)
{
  g_autofree char *command = g_strstrip (g_strndup (text, length));
  g_autofree char *program = g_strndup (command, strcspn (command, " \n"));
  const char *name = gb_base_name (program);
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
  gb_writer_warn (writer, 0, "%s",
                  _ ("The file holds a second recording after the first, which was skipped"));
}

gboolean
gb_import_refuse_depth (GError **error)
{
  return gb_fail (error, GB_ERROR_LIMIT, _ ("The trace has a stack of more than %d frames"),
                  GB_STACK_DEPTH_LIMIT);
}
