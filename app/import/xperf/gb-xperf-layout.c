/* gb-xperf-layout.c: the rows that Goldbar knows, and where their columns are. */
#include "import/xperf/gb-xperf-layout.h"

#include "import/xperf/gb-xperf-words.h"

#define NAME_LIMIT 65536

#define BIT(column) (1u << GB_XPERF_COLUMN_##column)
#define WHO (BIT (PROCESS) | BIT (THREAD))
#define RANGE (BIT (PROCESS) | BIT (ADDRESS) | BIT (END))
#define BLOCK (BIT (PROCESS) | BIT (HEAP) | BIT (ADDRESS))

typedef struct
{
  const char *name;
  GbXperfSubject subject;
  GbWinPhase phase;
  const char *columns;
  guint needed;   /* a row without one of these is damaged */
  guint optional; /* the other columns that are read */
} BuiltIn;

typedef struct
{
  GbXperfLayout layout;
  const BuiltIn *built_in;
} Entry;

struct GbXperfLayouts
{
  GbStrings *strings;
  GHashTable *entries; /* by each spelling of their names */
};

static const struct
{
  const char *title;
  GbXperfColumn column;
} titles[] = {
  { "ProcessName(PID)", GB_XPERF_COLUMN_PROCESS },
  { "NewProcessName(PID)", GB_XPERF_COLUMN_PROCESS },
  { "ThreadID", GB_XPERF_COLUMN_THREAD },
  { "NewTID", GB_XPERF_COLUMN_THREAD },
  { "ParentPID", GB_XPERF_COLUMN_PARENT },
  { "Address", GB_XPERF_COLUMN_ADDRESS },
  { "BaseAddr", GB_XPERF_COLUMN_ADDRESS },
  { "NewAddress", GB_XPERF_COLUMN_ADDRESS },
  { "VirtualAddr", GB_XPERF_COLUMN_ADDRESS },
  { "UsrStkLmt", GB_XPERF_COLUMN_ADDRESS },
  { "EndAddr", GB_XPERF_COLUMN_END },
  { "UsrStkBase", GB_XPERF_COLUMN_END },
  { "OldAddress", GB_XPERF_COLUMN_METADATA },
  { "ByteOffset", GB_XPERF_COLUMN_METADATA },
  { "Size", GB_XPERF_COLUMN_SIZE },
  { "NewSize", GB_XPERF_COLUMN_SIZE },
  { "IOSize", GB_XPERF_COLUMN_SIZE },
  { "HeapHandle", GB_XPERF_COLUMN_HEAP },
  { "Flags", GB_XPERF_COLUMN_FLAGS },
  { "FileName", GB_XPERF_COLUMN_PATH },
  { "Type", GB_XPERF_COLUMN_TYPE },
  { "CommandLine", GB_XPERF_COLUMN_COMMAND },
  { "Mark", GB_XPERF_COLUMN_MARK },
  { "Image!Function", GB_XPERF_COLUMN_FRAME },
};

#define PROC "Process Name ( PID), "
#define PROCESS_COLUMNS(status)                                                                    \
  PROC "ParentPID, SessionID, UniqueKey, " status "DirectoryTableBase, Flags, UserSid, "           \
       "Command Line, Package Full Name, Package Relative Application Id"
#define PROCESS_ROW(name, phase, status)                                                           \
  {                                                                                                \
    name, GB_XPERF_PROCESS, phase, PROCESS_COLUMNS (status), BIT (PROCESS),                        \
        BIT (PARENT) | BIT (COMMAND)                                                               \
  }
#define THREAD_ROW(name, phase)                                                                    \
  {                                                                                                \
    name, GB_XPERF_THREAD, phase, PROC "ThreadID, StackBase, StackLimit, UsrStkBase, UsrStkLmt",   \
        WHO, RANGE                                                                                 \
  }
#define IMAGE_ROW(name, phase)                                                                     \
  {                                                                                                \
    name, GB_XPERF_IMAGE, phase,                                                                   \
        PROC "BaseAddr, EndAddr, Checksum, TimeDateStamp, DefaultBase, FileName", RANGE,           \
        BIT (PATH)                                                                                 \
  }
#define MAPPING_ROW(name, phase)                                                                   \
  {                                                                                                \
    name, GB_XPERF_MAPPING, phase, PROC "VirtualAddr, Size, ByteOffset, FileName",                 \
        BIT (PROCESS) | BIT (ADDRESS) | BIT (SIZE), BIT (PATH)                                     \
  }
#define VIRTUAL_ROW(name, phase)                                                                   \
  {                                                                                                \
    name, GB_XPERF_VIRTUAL, phase, PROC "BaseAddr, EndAddr, Flags", RANGE | BIT (FLAGS), WHO       \
  }

static const BuiltIn built_ins[] = {
  PROCESS_ROW ("P-Start", GB_WIN_START, ""),
  PROCESS_ROW ("P-End", GB_WIN_END, "Status, "),
  PROCESS_ROW ("P-DCStart", GB_WIN_RUNDOWN_START, ""),
  PROCESS_ROW ("P-DCEnd", GB_WIN_RUNDOWN_END, ""),
  THREAD_ROW ("T-Start", GB_WIN_START),
  THREAD_ROW ("T-End", GB_WIN_END),
  THREAD_ROW ("T-DCStart", GB_WIN_RUNDOWN_START),
  THREAD_ROW ("T-DCEnd", GB_WIN_RUNDOWN_END),
  IMAGE_ROW ("I-Start", GB_WIN_START),
  IMAGE_ROW ("I-End", GB_WIN_END),
  IMAGE_ROW ("I-DCStart", GB_WIN_RUNDOWN_START),
  IMAGE_ROW ("I-DCEnd", GB_WIN_RUNDOWN_END),
  MAPPING_ROW ("MapFile", GB_WIN_START),
  MAPPING_ROW ("UnmapFile", GB_WIN_END),
  MAPPING_ROW ("MapFileDCStart", GB_WIN_RUNDOWN_START),
  MAPPING_ROW ("MapFileDCEnd", GB_WIN_RUNDOWN_END),
  VIRTUAL_ROW ("VirtualAlloc", GB_WIN_START),
  VIRTUAL_ROW ("VirtualFree", GB_WIN_END),
  VIRTUAL_ROW ("VirtualAllocDCStart", GB_WIN_RUNDOWN_START),
  VIRTUAL_ROW ("VirtualAllocDCEnd", GB_WIN_RUNDOWN_END),
  { "HeapAlloc", GB_XPERF_HEAP, GB_WIN_START, PROC "ThreadID, HeapHandle, Address, Size",
    BLOCK | BIT (SIZE), WHO },
  { "HeapFree", GB_XPERF_HEAP, GB_WIN_END, PROC "ThreadID, HeapHandle, Address", BLOCK, WHO },
  { "HeapRealloc", GB_XPERF_HEAP_REALLOC, GB_WIN_START,
    PROC "ThreadID, HeapHandle, NewAddress, OldAddress, NewSize",
    BLOCK | BIT (METADATA) | BIT (SIZE), WHO },
  { "HeapCreate", GB_XPERF_OTHER, GB_WIN_START, PROC "ThreadID, HeapHandle", 0, WHO | BIT (HEAP) },
  { "HeapDestroy", GB_XPERF_HEAP_DESTROY, GB_WIN_END, PROC "ThreadID, HeapHandle",
    BIT (PROCESS) | BIT (HEAP), WHO },
  { "ContiguousMemoryGeneration", GB_XPERF_CONTIGUOUS, GB_WIN_START, PROC "ThreadID, CPU, Size",
    BIT (PROCESS) | BIT (SIZE), WHO | BIT (ADDRESS) },
  { "ContiguousMemoryFree", GB_XPERF_CONTIGUOUS, GB_WIN_END, PROC "ThreadID, Address",
    BIT (ADDRESS), WHO },
  { "HardFault", GB_XPERF_OTHER, GB_WIN_START,
    PROC "ThreadID, VirtualAddr, ByteOffset, IOSize, ElapsedTime, FileObject, FileName",
    BIT (PROCESS) | BIT (ADDRESS), WHO | BIT (SIZE) | BIT (PATH) | BIT (METADATA) },
  { "PageFault", GB_XPERF_OTHER, GB_WIN_START, PROC "ThreadID, VirtualAddr, PrgrmCtr, Type",
    BIT (PROCESS) | BIT (ADDRESS), WHO | BIT (TYPE) },
  { "Mark", GB_XPERF_MARK, GB_WIN_START, "Mark", 0, BIT (MARK) },
  { "Stack", GB_XPERF_STACK, GB_WIN_START, "", 0, BIT (FRAME) },
  { "FirstReliableEventTimeStamp", GB_XPERF_WHOLE_FROM, GB_WIN_START, "" },
  { "SampledProfile", GB_XPERF_OTHER, GB_WIN_START, PROC "ThreadID", 0, WHO },
  { "CSwitch", GB_XPERF_OTHER, GB_WIN_START, PROC "New TID", 0, WHO },
  { "P-Zombie", GB_XPERF_OTHER, GB_WIN_RUNDOWN_END, PROC, 0, WHO },
  { "UnknownEvent/Classic", GB_XPERF_OTHER, GB_WIN_START, PROC "ThreadID", 0, WHO },
};

/* Most other rows start so. */
static const BuiltIn other_row = {
  NULL, GB_XPERF_OTHER, GB_WIN_START, PROC "ThreadID", 0, WHO | BIT (ADDRESS) | BIT (SIZE),
};

static const BuiltIn *
find_built_in (const char *name)
{
  g_autofree char *folded = gb_xperf_fold (name);

  for (gsize i = 0; i < G_N_ELEMENTS (built_ins); i++)
    if (gb_xperf_is_word (folded, built_ins[i].name))
      return &built_ins[i];
  return &other_row;
}

gboolean
gb_xperf_is_known_row (const char *name)
{
  return find_built_in (name) != &other_row;
}

/* Takes the column from @wanted. */
static GbXperfColumn
find_column (const char *folded, guint *wanted)
{
  for (gsize i = 0; i < G_N_ELEMENTS (titles); i++)
    if ((*wanted & 1u << titles[i].column) != 0 && gb_xperf_is_word (folded, titles[i].title))
      {
        *wanted &= ~(1u << titles[i].column);
        return titles[i].column;
      }
  return GB_XPERF_COLUMN_SKIPPED;
}

/* Returns the bits of the columns that it did not find. */
static guint
set_columns (Entry *entry, const char *columns)
{
  GbXperfLayout *self = &entry->layout;
  g_auto (GStrv) names = g_strsplit (columns, ",", GB_XPERF_COLUMN_LIMIT);
  const guint all = entry->built_in->needed | entry->built_in->optional;
  guint wanted = all;

  self->n_columns = self->after_command = 0;
  for (guint i = 0; names[i] != NULL; i++)
    {
      g_autofree char *folded = gb_xperf_fold (g_strstrip (names[i]));
      gboolean is_in_text = (all & ~wanted & (BIT (COMMAND) | BIT (MARK) | BIT (FRAME))) != 0;

      self->columns[i] = find_column (folded, &wanted);
      self->after_command += *names[i] != '\0';
      if (self->columns[i] == GB_XPERF_COLUMN_COMMAND)
        self->after_command = 0;
      if (self->columns[i] != GB_XPERF_COLUMN_SKIPPED)
        self->n_columns = i + 1;
      else if (is_in_text && *folded != '\0' && !g_str_has_prefix (folded, "package")
               && self->complaint == NULL)
        self->complaint = g_strdup_printf (
            _ ("The header line of %s has a column \"%s\" that is not xperf's, so names may be "
               "wrong. Delete it"),
            entry->built_in->name, names[i]);
    }
  return wanted;
}

static guint
count_before_address (const char *columns)
{
  const char *number = strstr (columns, "No.");
  const char *address = number != NULL ? g_strrstr (number, " Address,") : NULL;
  guint count = 0;

  if (address != NULL)
    for (const char *c = strchr (number, ',') + 1; c < address; c++)
      count += *c == ',';
  return count;
}

void
gb_xperf_layout_declare (GbXperfLayout *self, const char *columns)
{
  Entry *entry = (Entry *) self;
  g_auto (GStrv) usual = g_strsplit (entry->built_in->columns, ",", -1);
  guint missing;

  self->kind.declared = TRUE;
  self->before_address = count_before_address (columns);
  g_clear_pointer (&self->complaint, g_free);
  missing = set_columns (entry, columns);
  for (guint i = 0; entry->built_in != &other_row && usual[i] != NULL && self->complaint == NULL;
       i++)
    {
      g_autofree char *folded = gb_xperf_fold (usual[i]);

      if (find_column (folded, &missing) != GB_XPERF_COLUMN_SKIPPED)
        self->complaint = g_strdup_printf (_ ("The header line of %s has no column \"%s\""),
                                           entry->built_in->name, g_strstrip (usual[i]));
    }
}

static gboolean
expects_stacks (const BuiltIn *row)
{
  return (row->phase == GB_WIN_START
          && (row->subject == GB_XPERF_HEAP || row->subject == GB_XPERF_HEAP_REALLOC
              || row->subject == GB_XPERF_VIRTUAL || row->subject == GB_XPERF_CONTIGUOUS))
         || g_strcmp0 (row->name, "SampledProfile") == 0;
}

static Entry *
entry_new (GbStrings *strings, const char *name, const BuiltIn *built_in)
{
  Entry *entry = g_rc_box_new0 (Entry);
  GbXperfKind kind = { gb_strings_intern (strings, name, -1),
                       built_in->subject,
                       built_in->phase,
                       built_in != &other_row,
                       { expects_stacks (built_in) } };

  *entry = (Entry){ { kind, built_in->needed }, built_in };
  set_columns (entry, built_in->columns);
  return entry;
}

static void
entry_clear (gpointer entry)
{
  g_free (((Entry *) entry)->layout.complaint);
}

static void
entry_unref (gpointer entry)
{
  g_rc_box_release_full (entry, entry_clear);
}

GbXperfLayout *
gb_xperf_layouts_get (GbXperfLayouts *self, const char *name)
{
  Entry *entry = g_hash_table_lookup (self->entries, name);
  const BuiltIn *built_in;

  if (G_LIKELY (entry != NULL))
    return &entry->layout;
  built_in = find_built_in (name);
  if (built_in != &other_row
      && (entry = g_hash_table_lookup (self->entries, built_in->name)) == NULL)
    g_hash_table_insert (self->entries, g_strdup (built_in->name),
                         entry = entry_new (self->strings, built_in->name, built_in));
  if (g_hash_table_size (self->entries) < NAME_LIMIT)
    {
      entry = entry != NULL ? g_rc_box_acquire (entry) : entry_new (self->strings, name, built_in);
      g_hash_table_insert (self->entries, g_strdup (name), entry);
    }
  return (GbXperfLayout *) entry;
}

GbXperfLayouts *
gb_xperf_layouts_new (GbStrings *strings)
{
  GbXperfLayouts *self = g_new (GbXperfLayouts, 1);

  *self = (GbXperfLayouts){ strings,
                            g_hash_table_new_full (g_str_hash, g_str_equal, g_free, entry_unref) };
  return self;
}

void
gb_xperf_layouts_free (GbXperfLayouts *self)
{
  g_hash_table_unref (self->entries);
  g_free (self);
}
