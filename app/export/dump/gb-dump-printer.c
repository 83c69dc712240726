/* gb-dump-printer.c: rows in xperf's columns and padding.
 *
 * Scripts count columns, so those that Goldbar does not keep are still there, as zeros or blanks.
 * The format has no escapes: control characters in a trace's text become spaces.
 */
#include "export/dump/gb-dump-printer.h"

#include "analysis/trace/gb-frames.h"
#include "base/containers/gb-containers.h"
#include "base/gb-units.h"

#define LINE_END "\r\n"
#define NAME_WIDTH 23
#define NUMBER_WIDTH 10
#define PROCESS_WIDTH 16

/* A layout has a letter for each column; see append_cell(). */
typedef struct
{
  const char *names; /* of the rows that have it, separated by spaces */
  const char *cells;
  const char *titles;
} Layout;

#define PROC "    Process Name ( PID), "
#define PROCESS_TITLES(status)                                                                     \
  PROC "ParentPID, SessionID, UniqueKey, " status "DirectoryTableBase, Flags, UserSid, "           \
       "Command Line, Package Full Name, Package Relative Application Id"

static const Layout layouts[] = {
  { "P-Start P-DCStart P-DCEnd P-Zombie", "pP0xxX_cqq", PROCESS_TITLES ("") },
  { "P-End", "pP0xXxX_cqq", PROCESS_TITLES ("Status, ") },
  { "T-Start T-End T-DCStart T-DCEnd", "ptxxeaxX000X_N",
    PROC "ThreadID, StackBase, StackLimit, UsrStkBase, UsrStkLmt, TebBase, SubProcessTag, BasePri, "
         "PagePri, IoPri, Flags, Image!Function" },
  { "I-Start I-End I-DCStart I-DCEnd", "paeXXxn_n",
    PROC "BaseAddr, EndAddr, Checksum, TimeDateStamp, DefaultBase, FileName, Relocated, "
         "NT FileName" },
  { "MapFile UnmapFile MapFileDCStart MapFileDCEnd", "pazxn",
    PROC "VirtualAddr, Size, ByteOffset, FileName" },
  { "VirtualAlloc VirtualFree VirtualAllocDCStart VirtualAllocDCEnd", "paef",
    PROC "BaseAddr, EndAddr, Flags" },
  { "HeapAlloc", "pthazS", PROC "ThreadID, HeapHandle, Address, Size, Source" },
  { "HeapRealloc", "pthaozOS",
    PROC "ThreadID, HeapHandle, NewAddress, OldAddress, NewSize, OldSize, Source" },
  { "HeapFree", "ptha_S", PROC "ThreadID, HeapHandle, Address, __Reserved, Source" },
  { "HeapCreate", "pthX000",
    PROC "ThreadID, HeapHandle, Flags, ReserveSize, CommitSize, AllocatedSize" },
  { "HeapDestroy", "pth", PROC "ThreadID, HeapHandle" },
  { "ContiguousMemoryGeneration", "pt0d", PROC "ThreadID, CPU, Size" },
  { "HardFault", "ptaoz0xn_",
    PROC "ThreadID, VirtualAddr, ByteOffset, IOSize, ElapsedTime, FileObject, FileName, "
         "Hardfaulted Address Information" },
  { "PageFault", "ptaxy_", PROC "ThreadID, VirtualAddr, PrgrmCtr, Type, Image!Function" },
  { "SampledProfile", "pta0__1_",
    PROC "ThreadID, PrgrmCtr, CPU, ThreadStartImage!Function, Image!Function, Count, "
         "SampledProfile type" },
  { "CSwitch", "pt", "New Process Name ( PID), New TID" },
  { "Mark", "m", "Mark" },
};

static const Layout contiguous_layouts[] = {
  { "ContiguousMemoryGeneration", "pt0da", PROC "ThreadID, CPU, Size, Address" },
  { "ContiguousMemoryFree", "pta", PROC "ThreadID, Address" },
};

static const Layout other_layout = { NULL, "ptad", PROC "ThreadID, Address, Size" };

struct GbDumpPrinter
{
  GbTrace *trace;
  const GbCatalog *catalog;
  FILE *stream;
  GString *text;
  GHashTable *layouts; /* by row name */
  GbStrings *image_names;
  GHashTable *images; /* Images */
};

typedef struct
{
  guint64 id; /* its process, or 0 for the kernel's, and its name */
  guint64 address;
} Image;

static void
append_padding (GString *text, gsize length, gsize width)
{
  if (length < width)
    g_string_append_len (text, "                       ", width - length);
}

static void
append_text (GString *text, const char *value, gsize width)
{
  gsize length = value != NULL ? strlen (value) : 0;

  append_padding (text, length, width);
  g_string_append_len (text, value != NULL ? value : "", length);
  for (char *c = text->str + text->len - length; *c != '\0'; c++)
    if ((guint8) *c < ' ' || *c == 0x7f)
      *c = ' ';
    else if ((guint8) c[0] == 0xc2 && (guint8) c[1] < 0xa0)
      c[0] = c[1] = ' ';
}

static void
append_decimal (GString *text, guint64 value, gsize width)
{
  char digits[20];
  gsize start = sizeof digits;

  do
    digits[--start] = '0' + value % 10;
  while ((value /= 10) != 0);
  append_padding (text, sizeof digits - start, width);
  g_string_append_len (text, digits + start, sizeof digits - start);
}

static void
append_id (GString *text, guint32 id, gsize width)
{
  if (id == GB_NO_ID)
    append_text (text, "-1", width);
  else
    append_decimal (text, id, width);
}

static void
append_hex (GString *text, guint64 value)
{
  char digits[18] = { '0', 'x' };

  for (gsize i = sizeof digits - 1; i >= 2; i--, value >>= 4)
    digits[i] = "0123456789abcdef"[value & 0xf];
  g_string_append_len (text, digits, sizeof digits);
}

static void
append_quoted (GString *text, const char *value)
{
  g_string_append_c (text, '"');
  append_text (text, value, 0);
  g_string_append_c (text, '"');
}

static void
append_name (GString *text, const char *name)
{
  gsize start = text->len;

  /* No event may pass for a stack, or add a column. */
  append_text (text, g_str_equal (name, "Stack") ? "Stack/Event" : name, NAME_WIDTH);
  g_strdelimit (text->str + start, ",", ';');
  g_string_append (text, ", ");
}

static void
append_flags (GString *text, guint32 flags)
{
  static const struct
  {
    guint32 bit;
    const char *word;
  } words[] = {
    { GB_MEM_RESERVE, "RESERVE" },
    { GB_MEM_COMMIT, "COMMIT" },
    { GB_MEM_DECOMMIT, "DECOMMIT" },
    { GB_MEM_RELEASE, "RELEASE" },
  };
  gsize start = text->len;

  for (gsize i = 0; i < G_N_ELEMENTS (words); i++)
    if ((flags & words[i].bit) != 0)
      g_string_append_printf (text, "%s%s", text->len > start ? " " : "", words[i].word);
}

static guint32
get_pid (const GbCatalog *catalog, guint32 process)
{
  return process != 0 ? gb_catalog_process (catalog, process)->pid : GB_NO_ID;
}

static guint32
get_tid (const GbCatalog *catalog, guint32 thread)
{
  return thread != 0 ? gb_catalog_thread (catalog, thread)->tid : GB_NO_ID;
}

static void
append_process (GbDumpPrinter *self, guint32 process)
{
  const char *name =
      gb_catalog_string (self->catalog, gb_catalog_process (self->catalog, process)->name);

  append_text (self->text, name != NULL ? name : "\"Unknown\"", PROCESS_WIDTH);
  g_string_append (self->text, " (");
  append_id (self->text, get_pid (self->catalog, process), 4);
  g_string_append_c (self->text, ')');
}

static const char *
get_filler (char cell)
{
  switch (cell)
    {
    case '0':
      return "0";
    case '1':
      return "1";
    case 'x':
      return "0x0000000000000000";
    case 'X':
      return "0x00000000";
    case 'q':
      return "\"\"";
    case 'S':
      return "UNDEFINED";
    default:
      return "";
    }
}

static void
append_cell (GbDumpPrinter *self, char cell, const GbDumpRow *row)
{
  const GbCatalog *catalog = self->catalog;
  const GbTraits *traits = gb_catalog_traits (catalog, row->key.traits);
  const GbProcess *process = gb_catalog_process (catalog, row->key.process);
  static const char hex_cells[] = "aezoOh";
  const guint64 hex_values[] = { row->address,  row->address + row->size,
                                 row->size,     row->metadata,
                                 row->old_size, traits->heap };
  GString *text = self->text;

  if (strchr (hex_cells, cell) != NULL)
    append_hex (text, hex_values[strchr (hex_cells, cell) - hex_cells]);
  else if (cell == 'p')
    append_process (self, row->key.process);
  else if (cell == 't')
    append_id (text, get_tid (catalog, row->key.thread), NUMBER_WIDTH);
  else if (cell == 'P')
    append_id (text, get_pid (catalog, process->parent), NUMBER_WIDTH);
  else if (cell == 'd')
    append_decimal (text, row->size, NUMBER_WIDTH);
  else if (cell == 'f')
    append_flags (text, row->flags);
  else if (cell == 'n')
    append_quoted (text, gb_catalog_string (catalog, traits->path));
  else if (cell == 'N')
    append_quoted (text,
                   gb_catalog_string (catalog, gb_catalog_thread (catalog, row->key.thread)->name));
  else if (cell == 'c')
    append_text (text, gb_catalog_string (catalog, process->command), 0);
  else if (cell == 'y')
    append_text (text, gb_catalog_string (catalog, traits->detail), 0);
  else if (cell == 'm')
    append_text (text, gb_catalog_string (catalog, traits->description), 0);
  else
    g_string_append (text, get_filler (cell));
}

static guint64
get_image_id (GbDumpPrinter *self, guint32 process, guint32 path)
{
  const char *name = path != 0 ? gb_catalog_string (self->catalog, path) : "";

  for (const char *c = name; (c = strpbrk (c, "/\\")) != NULL;)
    name = ++c;
  return (guint64) process << 32 | gb_strings_intern (self->image_names, name, -1);
}

void
gb_dump_printer_place_image (GbDumpPrinter *self, const GbKey *key, guint64 address)
{
  gboolean is_kernel = address >> 63 != 0 || get_pid (self->catalog, key->process) == 0;
  Image image = { get_image_id (self, is_kernel ? 0 : key->process,
                                gb_catalog_traits (self->catalog, key->traits)->path),
                  address };

  g_hash_table_add (self->images, g_memdup2 (&image, sizeof image));
}

/* 0 if it cannot be told. */
static guint64
get_address (GbDumpPrinter *self, guint32 process, const GbLocation *location)
{
  const GbModule *module = gb_catalog_module (self->catalog, location->module);
  const Image *image;
  guint64 id;

  if (module->kind == GB_MODULE_NAMED)
    return location->offset;
  id = get_image_id (self, process, module->path);
  image = g_hash_table_lookup (self->images, &id);
  id &= G_MAXUINT32;
  if (image == NULL && (image = g_hash_table_lookup (self->images, &id)) == NULL)
    return 0;
  /* An ELF program that is not position-independent has no load bias. */
  if (module->kind == GB_MODULE_ELF && location->offset >= image->address)
    return location->offset;
  return image->address + location->offset;
}

/* One for each of the stack's @n_frames, innermost first. */
static guint64 *
list_addresses (GbDumpPrinter *self, const GbKey *key, guint n_frames)
{
  guint64 *addresses = g_new0 (guint64, n_frames);
  gsize n = 0;

  for (guint32 id = key->stack; id != 0; id = gb_catalog_stack (self->catalog, id)->parent)
    {
      const GbLocation *location =
          gb_catalog_location (self->catalog, gb_catalog_stack (self->catalog, id)->location);
      guint64 address = get_address (self, key->process, location);

      for (guint i = 0; i < MAX (location->n_symbols, 1); i++, n++)
        if (n < n_frames)
          addresses[n] = address;
    }
  /* Symbols loaded later have added inlined frames, and which those are is not known here. */
  if (n != n_frames && n_frames > 0)
    memset (addresses, 0, n_frames * sizeof *addresses);
  return addresses;
}

static void
append_stack (GbDumpPrinter *self, const GbDumpRow *row)
{
  g_autoptr (GArray) frames = gb_trace_list_frames (self->trace, row->key.stack);
  g_autofree guint64 *addresses = list_addresses (self, &row->key, frames->len);
  g_autoptr (GString) start = g_string_sized_new (64);

  append_text (start, "Stack", NAME_WIDTH);
  append_decimal (g_string_append (start, ", "), row->time, NUMBER_WIDTH);
  append_id (g_string_append (start, ", "), get_tid (self->catalog, row->key.thread), NUMBER_WIDTH);
  g_string_append (start, ", ");
  for (guint i = 0; i < frames->len; i++)
    {
      append_decimal (g_string_append_len (self->text, start->str, start->len), i + 1, 3);
      append_hex (g_string_append_len (self->text, ", ", 2), addresses[i]);
      append_text (g_string_append_len (self->text, ", ", 2),
                   g_array_index (frames, GbFrameInfo, frames->len - 1 - i).label, 0);
      g_string_append_len (self->text, LINE_END, 2);
    }
}

static void
send (GbDumpPrinter *self)
{
  /* The stream remembers a failure. */
  (void) fwrite (self->text->str, 1, self->text->len, self->stream);
  g_string_truncate (self->text, 0);
}

void
gb_dump_printer_print (GbDumpPrinter *self, const GbDumpRow *row)
{
  const Layout *layout = g_hash_table_lookup (self->layouts, row->name);

  append_name (self->text, row->name);
  append_decimal (self->text, row->time, NUMBER_WIDTH);
  for (const char *cell = (layout != NULL ? layout : &other_layout)->cells; *cell != '\0'; cell++)
    {
      g_string_append_len (self->text, ", ", 2);
      append_cell (self, *cell, row);
    }
  g_string_append (self->text, LINE_END);
  if (row->key.stack != 0)
    append_stack (self, row);
  send (self);
}

static void
declare (GbDumpPrinter *self, const char *name, const Layout *layout)
{
  if (name == NULL || g_hash_table_contains (self->layouts, name))
    return;
  g_hash_table_insert (self->layouts, g_strdup (name), (gpointer) layout);
  append_name (self->text, name);
  g_string_append_printf (self->text, " TimeStamp, %s" LINE_END, layout->titles);
}

static void
declare_all (GbDumpPrinter *self, const Layout *list, gsize n_layouts)
{
  for (const Layout *layout = list; layout < list + n_layouts; layout++)
    {
      g_auto (GStrv) names = g_strsplit (layout->names, " ", -1);

      for (char **name = names; *name != NULL; name++)
        declare (self, *name, layout);
    }
}

static void
append_property (GbDumpPrinter *self, const char *label, const char *name)
{
  const char *value = gb_catalog_get_property (self->catalog, name);

  append_text (g_string_append (self->text, label), value != NULL ? value : "0", 0);
}

static void
append_trace_line (GbDumpPrinter *self, const char *name)
{
  append_property (self, "OS Version: ", "os_version");
  append_property (self, ", Trace Size: 0KB, Events Lost: ", "events_lost");
  append_property (self, ", Buffers lost: ", "buffers_lost");
  g_string_append (self->text, ", Trace Start: 0, Trace Length: ");
  append_decimal (self->text, gb_trace_get_duration (self->trace) / GB_SECOND, 0);
  g_string_append (self->text, " sec, PointerSize: 8, Trace Name: ");
  append_text (self->text, name, 0);
  g_string_append (self->text, LINE_END "FirstReliableEventTimeStamp, ");
  append_decimal (self->text, gb_catalog_get_whole_from (self->catalog, GB_ALL_LAYERS) / 1000, 0);
  g_string_append (self->text, LINE_END "FirstReliableCSwitchEventTimeStamp, 0" LINE_END);
}

/* Without these, the dump of an incomplete trace would read as a whole one. */
static void
append_gaps (GbDumpPrinter *self)
{
  for (guint i = 1; i < self->catalog->gaps->len; i++)
    {
      const GbGap *gap = gb_catalog_gap (self->catalog, i);

      g_string_append_printf (
          self->text, "            Goldbar/Gap,  TimeStamp, %u, %u, %" G_GUINT64_FORMAT ", ",
          gap->layers, gap->effect, gap->whole_from);
      append_text (self->text, gb_catalog_string (self->catalog, gap->text), 0);
      g_string_append (self->text, LINE_END);
    }
}

GbDumpPrinter *
gb_dump_printer_new (GbTrace *trace, const char *name, gboolean places_contiguous, FILE *stream)
{
  GbDumpPrinter *self = g_new0 (GbDumpPrinter, 1);
  const GbCatalog *catalog = gb_trace_get_catalog (trace);

  self->trace = trace;
  self->catalog = catalog;
  self->stream = stream;
  self->text = g_string_new ("BeginHeader" LINE_END);
  self->layouts = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->image_names = gb_strings_new ();
  self->images = g_hash_table_new_full (gb_hash_uint64, g_int64_equal, g_free, NULL);

  if (places_contiguous)
    declare_all (self, contiguous_layouts, G_N_ELEMENTS (contiguous_layouts));
  declare_all (self, layouts, G_N_ELEMENTS (layouts));
  for (guint i = 1; i < catalog->traits->len; i++)
    declare (self, gb_catalog_string (catalog, gb_catalog_traits (catalog, i)->event),
             &other_layout);
  append_gaps (self);
  /* No row has the second name.  It promises readers that each stack directly follows its row. */
  g_string_append (self->text,
                   "                  Stack,  TimeStamp,   ThreadID, No.,            Address, "
                   "Image!Function" LINE_END
                   "           Goldbar/Dump,  TimeStamp, Version 1" LINE_END "EndHeader" LINE_END);
  append_trace_line (self, name);
  send (self);
  return self;
}

void
gb_dump_printer_free (GbDumpPrinter *self)
{
  g_hash_table_unref (self->images);
  gb_strings_free (self->image_names);
  g_hash_table_unref (self->layouts);
  g_string_free (self->text, TRUE);
  g_free (self);
}
