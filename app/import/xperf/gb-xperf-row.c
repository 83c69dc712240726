/* gb-xperf-row.c: turns the text of an event row into values.
 *
 * The format is not CSV: quotes have no escapes, and names and command lines keep their commas.
 * So each column is cut by what it is known to hold.
 */
#include "import/xperf/gb-xperf-row.h"

#include "import/gb-digits.h"
#include "import/xperf/gb-xperf-sheet.h"

#define KIND_LIMIT 65536
#define COLUMN_LIMIT 64

typedef enum
{
  COLUMN_SKIPPED,
  COLUMN_PROCESS,
  COLUMN_THREAD,
  COLUMN_PARENT,
  COLUMN_ADDRESS,
  COLUMN_END,
  COLUMN_METADATA,
  COLUMN_SIZE,
  COLUMN_HEAP,
  COLUMN_FLAGS,
  COLUMN_PATH,
  COLUMN_TYPE,
  COLUMN_COMMAND,
  COLUMN_MARK,
} Column;

#define BIT(column) (1u << COLUMN_##column)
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
  GbXperfKind kind;
  const BuiltIn *built_in;
  guint8 columns[COLUMN_LIMIT];
  guint n_columns;     /* up to the last one that is read */
  guint after_command; /* how many columns follow the command line */
} Layout;

struct GbXperfParser
{
  GbStrings *strings;
  GHashTable *layouts;
  guint32 last_name; /* of a process: most rows repeat it */
};

typedef struct
{
  const char *begin;
  const char *end;
} Field;

static const struct
{
  const char *title; /* without its spaces */
  Column column;
} titles[] = {
  { "ProcessName(PID)", COLUMN_PROCESS },
  { "NewProcessName(PID)", COLUMN_PROCESS },
  { "ThreadID", COLUMN_THREAD },
  { "NewTID", COLUMN_THREAD },
  { "ParentPID", COLUMN_PARENT },
  { "Address", COLUMN_ADDRESS },
  { "BaseAddr", COLUMN_ADDRESS },
  { "NewAddress", COLUMN_ADDRESS },
  { "VirtualAddr", COLUMN_ADDRESS },
  { "UsrStkLmt", COLUMN_ADDRESS },
  { "EndAddr", COLUMN_END },
  { "UsrStkBase", COLUMN_END },
  { "OldAddress", COLUMN_METADATA },
  { "ByteOffset", COLUMN_METADATA },
  { "Size", COLUMN_SIZE },
  { "NewSize", COLUMN_SIZE },
  { "IOSize", COLUMN_SIZE },
  { "HeapHandle", COLUMN_HEAP },
  { "Flags", COLUMN_FLAGS },
  { "FileName", COLUMN_PATH },
  { "Type", COLUMN_TYPE },
  { "CommandLine", COLUMN_COMMAND },
  { "Mark", COLUMN_MARK },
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
  for (gsize i = 0; i < G_N_ELEMENTS (built_ins); i++)
    if (strcmp (built_ins[i].name, name) == 0)
      return &built_ins[i];
  return &other_row;
}

gboolean
gb_xperf_is_known_row (const char *name)
{
  return find_built_in (name) != &other_row;
}

static gboolean
is_title (const char *text, const char *title)
{
  for (text = gb_scan_skip_blanks (text); *title != '\0'; text = gb_scan_skip_blanks (text + 1))
    if (g_ascii_tolower (*text) != g_ascii_tolower (*title++))
      return FALSE;
  return *text == '\0';
}

static void
set_columns (Layout *self, const char *columns)
{
  g_auto (GStrv) names = g_strsplit (columns, ",", COLUMN_LIMIT);
  guint wanted = self->built_in->needed | self->built_in->optional;

  self->n_columns = self->after_command = 0;
  for (guint i = 0; names[i] != NULL; i++)
    {
      self->columns[i] = COLUMN_SKIPPED;
      self->after_command += *gb_scan_skip_blanks (names[i]) != '\0';
      for (gsize t = 0; t < G_N_ELEMENTS (titles); t++)
        if ((wanted & 1u << titles[t].column) != 0 && is_title (names[i], titles[t].title))
          {
            wanted &= ~(1u << titles[t].column);
            self->columns[i] = titles[t].column;
            self->n_columns = i + 1;
            if (titles[t].column == COLUMN_COMMAND)
              self->after_command = 0;
          }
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

static Layout *
get_layout (GbXperfParser *self, const char *name)
{
  Layout *layout = g_hash_table_lookup (self->layouts, name);
  const BuiltIn *built_in;

  if (layout != NULL)
    return layout;
  built_in = find_built_in (name);
  if (built_in == &other_row && g_hash_table_size (self->layouts) >= KIND_LIMIT)
    return NULL;

  layout = g_new0 (Layout, 1);
  layout->built_in = built_in;
  layout->kind = (GbXperfKind){ gb_strings_intern (self->strings, name, -1), built_in->subject,
                                built_in->phase, built_in != &other_row };
  layout->kind.habit.is_expected = expects_stacks (built_in);
  set_columns (layout, built_in->columns);
  g_hash_table_insert (self->layouts, g_strdup (name), layout);
  return layout;
}

GbXperfParser *
gb_xperf_parser_new (GbWriter *writer)
{
  GbXperfParser *self = g_new0 (GbXperfParser, 1);

  self->strings = gb_writer_get_catalog (writer)->strings;
  self->layouts = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  return self;
}

void
gb_xperf_parser_free (GbXperfParser *self)
{
  g_hash_table_unref (self->layouts);
  g_free (self);
}

void
gb_xperf_parser_declare (GbXperfParser *self, const char *name, const char *columns)
{
  Layout *layout = get_layout (self, name);

  if (layout != NULL)
    {
      layout->kind.declared = TRUE;
      set_columns (layout, columns);
    }
}

gboolean
gb_xperf_scan_id (const char **text, guint32 *id)
{
  guint64 value;

  *text = gb_scan_skip_blanks (*text);
  if (**text == '-' && (*text)[1] == '1')
    {
      *text += 2;
      value = GB_NO_ID;
    }
  else if (!gb_scan_decimal (text, &value) || value > G_MAXUINT32)
    return FALSE;
  *id = value;
  return TRUE;
}

static Field
trim (const char *begin, const char *end)
{
  while (end > begin && (end[-1] == ' ' || end[-1] == '\t'))
    end--;
  return (Field){ begin, end };
}

static guint32
intern (GbXperfParser *self, Field field)
{
  return gb_strings_intern (self->strings, field.begin, field.end - field.begin);
}

static Field
unquote (Field field)
{
  if (field.end - field.begin >= 2 && *field.begin == '"' && field.end[-1] == '"')
    return (Field){ field.begin + 1, field.end - 1 };
  return field;
}

/* TRUE if the parenthesis at @close ends "(PID)", rather than part of a name. */
static gboolean
closes_pid (const char *text, const char *close)
{
  const char *c = close;

  while (c > text && (g_ascii_isdigit (c[-1]) || c[-1] == ' ' || c[-1] == '-'))
    c--;
  return c > text && c < close && c[-1] == '(';
}

/* The comma or NUL after the first field-ending @closer, or else after a plain field. */
static const char *
find_end_after (const char *text, char closer)
{
  for (const char *c = strchr (text, closer); c != NULL; c = strchr (c + 1, closer))
    {
      const char *after = gb_scan_skip_blanks (c + 1);

      if ((*after == ',' || *after == '\0') && (closer != ')' || closes_pid (text, c)))
        return after;
    }
  return strchrnul (text, ',');
}

static const char *
find_command_end (const Layout *layout, const char *text)
{
  const char *end = text + strlen (text);

  for (guint i = 0; i < layout->after_command; i++)
    {
      const char *comma = memrchr (text, ',', end - text);

      end = comma != NULL ? comma : end;
    }
  return end;
}

static const char *
find_end (const Layout *layout, Column column, const char *text)
{
  if (column == COLUMN_PROCESS)
    return find_end_after (text, ')');
  if (column == COLUMN_COMMAND)
    return find_command_end (layout, text);
  if (column == COLUMN_MARK)
    return text + strlen (text);
  return *text == '"' ? find_end_after (text + 1, '"') : strchrnul (text, ',');
}

static gboolean
read_process (GbXperfParser *self, Field field, GbXperfRow *row)
{
  const char *open = memrchr (field.begin, '(', field.end - field.begin);
  const char *c, *last;
  guint32 pid;
  gsize length;
  Field name;

  if (open == NULL)
    return FALSE;
  c = open + 1;
  if (!gb_xperf_scan_id (&c, &pid) || gb_scan_skip_blanks (c) != field.end - 1)
    return FALSE;
  row->pid = pid;

  name = unquote (trim (field.begin, open));
  length = name.end - name.begin;
  if (length == strlen ("Unknown") && strncmp (name.begin, "Unknown", length) == 0)
    return TRUE;
  last = gb_strings_get (self->strings, self->last_name);
  if (last == NULL || strncmp (last, name.begin, length) != 0 || last[length] != '\0')
    self->last_name = intern (self, name);
  row->process_name = self->last_name;
  return TRUE;
}

static gboolean
read_id (Field field, guint32 *id)
{
  guint32 value;

  if (!gb_xperf_scan_id (&field.begin, &value) || field.begin != field.end)
    return FALSE;
  *id = value;
  return TRUE;
}

static gboolean
read_number (Field field, gboolean is_hex, guint64 *number)
{
  const char *c = field.begin;
  guint64 value;

  if (c[0] == '0' && (c[1] == 'x' || c[1] == 'X'))
    {
      c += 2;
      is_hex = TRUE;
    }
  if (!(is_hex ? gb_scan_hex (&c, &value) : gb_scan_decimal (&c, &value)) || c != field.end)
    return FALSE;
  *number = value;
  return TRUE;
}

static gboolean
read_flags (Field field, guint32 *flags)
{
  static const struct
  {
    const char *word;
    guint32 bit;
  } words[] = {
    { "COMMIT", GB_MEM_COMMIT },   { "RESERVE", GB_MEM_RESERVE }, { "DECOMMIT", GB_MEM_DECOMMIT },
    { "RELEASE", GB_MEM_RELEASE }, { "ROTATE", 0x800000 },
  };
  gboolean has_word = FALSE;

  for (const char *c = field.begin; c < field.end; c = gb_scan_skip_blanks (c))
    {
      gsize length = strcspn (c, " \t,");

      for (gsize i = 0; i < G_N_ELEMENTS (words); i++)
        if (strlen (words[i].word) == length && strncmp (c, words[i].word, length) == 0)
          *flags |= words[i].bit;
      has_word = TRUE;
      c += MAX (length, 1);
    }
  return !has_word || *flags != 0;
}

static gboolean
read_field (GbXperfParser *self, Column column, Field field, GbXperfRow *row, guint64 *end)
{
  GbXperfSubject subject = row->kind->subject;

  switch (column)
    {
    case COLUMN_PROCESS:
      return read_process (self, field, row);
    case COLUMN_THREAD:
      return read_id (field, &row->tid);
    case COLUMN_PARENT:
      return read_id (field, &row->parent_pid);
    case COLUMN_ADDRESS:
      return read_number (field, TRUE, &row->address);
    case COLUMN_END:
      return read_number (field, TRUE, end);
    case COLUMN_METADATA:
      return read_number (field, TRUE, &row->metadata);
    case COLUMN_SIZE:
      return read_number (field, subject != GB_XPERF_CONTIGUOUS && subject != GB_XPERF_OTHER,
                          &row->size);
    case COLUMN_HEAP:
      return read_number (field, TRUE, &row->heap);
    case COLUMN_FLAGS:
      return read_flags (field, &row->flags);
    case COLUMN_PATH:
      row->path = intern (self, unquote (field));
      return TRUE;
    case COLUMN_TYPE:
    case COLUMN_COMMAND:
    case COLUMN_MARK:
      row->text = intern (self, field);
      return TRUE;
    default:
      return TRUE;
    }
}

static gboolean
is_lost (const char *begin, const char *end)
{
  g_autofree char *number = gb_xperf_find_lost_number (begin, end);

  return number != NULL;
}

/* A thread's name is a last, quoted column that the header leaves out. */
static guint32
read_thread_name (GbXperfParser *self, const char *rest)
{
  const char *start = g_strrstr (rest, ", \"");
  Field field = trim (start != NULL ? start + 2 : rest, rest + strlen (rest));

  return start != NULL && field.end[-1] == '"' ? intern (self, unquote (field)) : 0;
}

gboolean
gb_xperf_parser_read (GbXperfParser *self, const char *name, const char *fields, GbXperfRow *row)
{
  Layout *layout = get_layout (self, name);
  guint64 end = 0;
  guint found = 0;

  if (layout == NULL)
    return FALSE;
  *row = (GbXperfRow){
    .kind = &layout->kind, .pid = GB_NO_ID, .tid = GB_NO_ID, .parent_pid = GB_NO_ID
  };

  for (guint i = 0; i < layout->n_columns && *fields == ','; i++)
    {
      const char *begin = gb_scan_skip_blanks (fields + 1);

      fields = find_end (layout, layout->columns[i], begin);
      if (read_field (self, layout->columns[i], trim (begin, fields), row, &end))
        found |= 1u << layout->columns[i];
      else if (is_lost (begin, fields))
        return FALSE;
    }
  if ((layout->built_in->needed & ~found) != 0)
    return FALSE;

  if ((found & RANGE) == RANGE && end >= row->address)
    row->size = end - row->address;
  else if ((layout->built_in->needed & BIT (END)) != 0)
    return FALSE;
  row->is_null = (found & BIT (ADDRESS)) != 0 && row->address == 0;
  if (layout->kind.subject == GB_XPERF_THREAD)
    row->text = read_thread_name (self, fields);
  return row->address + row->size >= row->address;
}
