/* gb-heaptrack-importer.c: interpreted heaptrack files, formats 0 to 3.
 *
 * Strings, addresses, stack nodes and kinds are numbered by their order in the file, so a damaged
 * line still takes its number.  Lines here end with LF, not NUL.
 */
#include "base/containers/gb-containers.h"
#include "base/containers/gb-memory.h"
#include "base/gb-simd.h"
#include "base/gb-units.h"
#include "base/io/gb-lines.h"
#include "import/gb-digits.h"
#include "import/gb-importer.h"
#include "import/heaptrack/gb-heaptrack-heap.h"
#include "import/heaptrack/gb-heaptrack-lexer.h"

#define NEWEST_FORMAT 3
#define MILLISECOND (GB_SECOND / 1000)
#define TIME_LIMIT (G_MAXINT64 / 2 / MILLISECOND)
#define INLINE_LIMIT 1024
#define FIELD_LIMIT (2 + 3 * INLINE_LIMIT)
#define PROBE_LINES 20

typedef struct
{
  guint32 id;
  guint32 module; /* once it has been used as one */
} String;

typedef struct
{
  guint32 location;
  guint16 n_frames;
  guint16 is_operator_new;
} Address;

typedef struct
{
  guint32 stack;
  guint32 depth; /* inlined frames included */
  guint32 key;   /* once a block has used it */
} Node;

typedef struct
{
  GbWriter *writer;
  GbCatalog *catalog;
  GbHeaptrackHeap *heap;
  GArray *strings;
  GArray *addresses;
  GArray *nodes;
  GString *suppressions;
  guint32 process;
  guint32 malloc_traits;
  guint32 resident_key;
  guint64 format;
  guint64 page_size;
  guint64 time; /* milliseconds */
  guint64 n_lines;
  guint64 n_title_lines;
  guint64 n_skipped;
  guint64 first_skipped;
  gboolean has_version;
  gboolean has_command;
  gboolean is_complete;
  gboolean stopped;
  GError *error;
  guint64 fields[FIELD_LIMIT];
  GbSymbol symbols[INLINE_LIMIT];
} Reader;

/* Reads the numbers after a line's type.  Returns how many, or -1 if there is anything else. */
static inline int
scan_fields (const char *line, guint64 *fields, int limit)
{
  const char *c = line + 1;
  int n = 0;

  while (*c == ' ')
    {
      c = gb_scan_skip_blanks (c);
      if (*c != '\n' && (n == limit || !gb_scan_hex (&c, &fields[n++])))
        return -1;
    }
  return *c == '\n' ? n : -1;
}

static gboolean
is_record (const char *line)
{
  guint64 fields[64];

  if (strchr ("sSXxm", *line) != NULL)
    return line[1] == ' ';
  if (*line == 'A')
    return line[1] == '\n';
  return strchr ("vIitacR+-", *line) != NULL
         && scan_fields (line, fields, G_N_ELEMENTS (fields)) > 0;
}

/* How many lines, such as a title or a shell's prompt, come before the version line. */
static guint
count_title_lines (const guint8 *head, gsize length)
{
  g_autofree char *text = gb_text_decode_head (head, length);
  const char *line = text, *end;
  gboolean has_title = FALSE;
  guint64 fields[2];

  for (guint n = 0; n < PROBE_LINES && (end = strchr (line, '\n')) != NULL; n++, line = end + 1)
    {
      if (*line == 'v' && scan_fields (line, fields, 2) > 0)
        return has_title && strchr (end + 1, '\n') != NULL && is_record (end + 1) ? n : 0;
      has_title |= *line != '\n' && !is_record (line);
    }
  return 0;
}

static gboolean
heaptrack_probe (const guint8 *head, gsize length)
{
  g_autofree char *text = gb_text_decode_head (head, length);
  gboolean has_numbers = FALSE;
  guint n_records = 0;

  for (const char *line = text, *end; (end = strchr (line, '\n')) != NULL; line = end + 1)
    {
      if (*line == '#' || *gb_scan_skip_blanks (line) == '\n')
        continue;
      if (!is_record (line))
        return count_title_lines (head, length) > 0;
      /* The earliest files have no version line. */
      has_numbers |= strchr ("Iit+", *line) != NULL;
      if (*line == 'v' || ++n_records == PROBE_LINES)
        return TRUE;
    }
  return has_numbers && n_records > 1;
}

static gboolean
get_string (Reader *self, guint64 number, guint32 *id)
{
  *id = number < self->strings->len ? g_array_index (self->strings, String, number).id : 0;
  return number < self->strings->len;
}

static guint32
get_module (Reader *self, guint64 number)
{
  String *string = &g_array_index (self->strings, String, number);

  if (string->module == 0 && string->id != 0)
    string->module = gb_writer_module (self->writer, &(GbModule){ GB_MODULE_NAMED, string->id });
  return string->module;
}

/* What follows the type, and in format 3 the length. */
static const char *
find_text (Reader *self, const char *line)
{
  const char *text = line + 1 + (line[1] == ' ');
  const char *c = text;
  guint64 length;

  if (self->format >= 3 && gb_scan_hex (&c, &length) && (*c == ' ' || *c == '\n'))
    return c + (*c == ' ');
  return text;
}

static void
read_string (Reader *self, const char *line, const char *end)
{
  const char *text = find_text (self, line);
  String string = { 0 };

  while (end > text && end[-1] == ' ')
    end--;
  string.id = gb_strings_intern (self->catalog->strings, text, end - text);
  g_array_append_val (self->strings, string);
}

static gboolean
is_operator_new (const char *function)
{
  if (function == NULL || !g_str_has_prefix (function, "operator new"))
    return FALSE;
  function += strlen ("operator new");
  function += g_str_has_prefix (function, "[]") ? 2 : 0;
  return g_str_equal (function, "(unsigned long)") || g_str_equal (function, "(unsigned int)");
}

static gboolean
read_address (Reader *self, const char *line)
{
  guint64 *fields = self->fields;
  int n = scan_fields (line, fields, FIELD_LIMIT);
  gboolean ok = n >= 2 && fields[1] < self->strings->len;
  guint n_symbols = ok ? n / 3 : 0;
  Address address = { 0 };

  /* The file starts with the innermost inlined function; the catalog ends with it. */
  for (guint i = 0; i < n_symbols; i++)
    {
      GbSymbol *symbol = &self->symbols[n_symbols - 1 - i];
      int first = 2 + 3 * i;

      ok &= get_string (self, fields[first], &symbol->function);
      ok &= get_string (self, first + 1 < n ? fields[first + 1] : 0, &symbol->file);
      symbol->line = first + 2 < n ? fields[first + 2] : 0;
    }
  if (n_symbols > 0)
    address.is_operator_new =
        is_operator_new (gb_catalog_string (self->catalog, self->symbols[n_symbols - 1].function));
  if (!ok || (n_symbols == 1 && self->symbols[0].function == 0))
    n_symbols = 0;

  /* The file gives no module's base, so a nameless frame has an address and no offset. */
  if (ok && n_symbols == 0 && get_module (self, fields[1]) != 0)
    {
      char name[sizeof "0x" + 16];

      g_snprintf (name, sizeof name, "0x%" G_GINT64_MODIFIER "x", fields[0]);
      self->symbols[n_symbols++] = (GbSymbol){ gb_writer_string (self->writer, name) };
    }

  address.n_frames = MAX (n_symbols, 1);
  address.location = gb_writer_add_location (self->writer, ok ? get_module (self, fields[1]) : 0,
                                             n > 0 ? fields[0] : 0, self->symbols, n_symbols);
  g_array_append_val (self->addresses, address);
  return ok;
}

static inline gboolean
add_node (Reader *self, guint64 address_number, guint64 parent)
{
  gboolean ok = address_number < self->addresses->len && parent < self->nodes->len;
  Node node = { 0 };

  if (ok)
    {
      Address address = g_array_index (self->addresses, Address, address_number);

      node = g_array_index (self->nodes, Node, parent);
      if (address.location != 0 && !address.is_operator_new)
        node = (Node){ gb_writer_add_stack (self->writer, node.stack, address.location),
                       node.depth + address.n_frames };
    }
  if (node.depth > GB_STACK_DEPTH_LIMIT)
    self->stopped = !gb_import_refuse_depth (&self->error);
  gb_array_push (self->nodes, node);
  return ok;
}

static gboolean
read_node (Reader *self, const char *line)
{
  guint64 fields[2] = { 0 };
  gboolean ok = scan_fields (line, fields, 2) == 2;

  return add_node (self, ok ? fields[0] : G_MAXUINT64, fields[1]);
}

/* An unknown node costs the blocks their stack, but they still count. */
static guint32
get_key (Reader *self, guint64 node)
{
  Node *record = &g_array_index (self->nodes, Node, node < self->nodes->len ? node : 0);

  if (record->key == 0)
    record->key = gb_writer_add_key (
        self->writer, &(GbKey){ self->process, 0, record->stack, self->malloc_traits });
  return record->key;
}

static gboolean
add_kind (Reader *self, guint64 size, guint64 node)
{
  gb_heaptrack_heap_add_kind (self->heap, size, get_key (self, node));
  return node < self->nodes->len;
}

static gboolean
read_kind (Reader *self, const char *line)
{
  guint64 fields[2];

  if (scan_fields (line, fields, 2) == 2 && self->format > 0)
    return add_kind (self, fields[0], fields[1]);
  gb_heaptrack_heap_add_kind (self->heap, 0, 0);
  return FALSE;
}

static gboolean
read_event (Reader *self, const char *line)
{
  guint64 fields[3];
  int n = scan_fields (line, fields, 3);

  if (n != (self->format == 0 && *line == '+' ? 3 : 1)
      || (self->format > 0 && !gb_heaptrack_heap_has_kind (self->heap, fields[0])))
    return FALSE;
  if (self->format > 0)
    gb_heaptrack_heap_play (self->heap, &(guint32){ 2 * fields[0] + (*line == '-') }, 1);
  else if (*line == '+')
    gb_heaptrack_heap_alloc_address (self->heap, fields[2], fields[0], get_key (self, fields[1]));
  else
    gb_heaptrack_heap_free_address (self->heap, fields[0]);
  return TRUE;
}

static gboolean
read_version (Reader *self, const char *line)
{
  guint64 fields[2];
  int n = scan_fields (line, fields, 2);
  g_autofree char *version = NULL;

  if (n < 1)
    return FALSE;
  self->has_version = TRUE;
  self->format = n == 2 ? fields[1] : fields[0] == 0x10200;
  version = gb_format_count (MIN (self->format, G_MAXINT64));
  gb_writer_set_property (self->writer, "file_version", version);
  if (self->format > NEWEST_FORMAT)
    self->stopped =
        !gb_fail (&self->error, GB_ERROR_NEWER,
                  _ ("This heaptrack file has format %s; Goldbar reads formats 0 to %d"), version,
                  NEWEST_FORMAT);
  return TRUE;
}

static gboolean
read_machine (Reader *self, const char *line)
{
  g_autofree char *text = NULL;
  guint64 fields[2], bytes;

  if (scan_fields (line, fields, 2) != 2 || !g_uint64_checked_mul (&bytes, fields[0], fields[1]))
    return FALSE;
  self->page_size = fields[0];
  text = g_strdup_printf ("%" G_GUINT64_FORMAT, bytes);
  gb_writer_set_property (self->writer, "system_memory", text);
  return TRUE;
}

static gboolean
read_time (Reader *self, const char *line)
{
  guint64 time;

  if (scan_fields (line, &time, 1) != 1 || time > TIME_LIMIT)
    return FALSE;
  self->time = MAX (self->time, time);
  gb_writer_set_time (self->writer, time * MILLISECOND);
  return TRUE;
}

static gboolean
read_resident (Reader *self, const char *line)
{
  guint64 pages, bytes;

  if (scan_fields (line, &pages, 1) != 1 || !g_uint64_checked_mul (&bytes, pages, self->page_size))
    return FALSE;
  if (self->page_size > 0)
    gb_writer_counter (self->writer, self->resident_key, bytes);
  return TRUE;
}

/* A command is written raw, so one with line ends in it runs on until the I line. */
static const char *
find_command_end (const char *end, const char *limit)
{
  gboolean has_stray_line = FALSE;

  for (const char *line = end + 1; line < limit; line = (char *) rawmemchr (line, '\n') + 1)
    {
      gboolean is_valid = is_record (line);

      if (is_valid && (*line == 'I' || *line == '+'))
        return *line == 'I' && has_stray_line ? line - 1 : end;
      has_stray_line |= !is_valid;
    }
  return end;
}

static gboolean
stop_at_second_recording (Reader *self)
{
  gb_import_warn_of_second (self->writer);
  self->stopped = TRUE;
  return TRUE;
}

/* Reads any line but an event's.  May move *@end, which is the line's LF, towards @limit. */
static gboolean
read_record (Reader *self, const char *line, const char **end, const char *limit)
{
  if (*line == '#')
    self->is_complete |= strncmp (line, "# ips:", 6) == 0;
  if (*line == '#' || *gb_scan_skip_blanks (line) == '\n')
    return TRUE;
  if (line[1] != ' ' && line[1] != '\n')
    return FALSE;

  switch (*line)
    {
    case 't':
      return read_node (self, line);
    case 'a':
      return read_kind (self, line);
    case '+':
    case '-':
      return read_event (self, line);
    case 'i':
      return read_address (self, line);
    case 's':
      read_string (self, line, *end);
      return TRUE;
    case 'c':
      return read_time (self, line);
    case 'R':
      return read_resident (self, line);
    case 'I':
      return read_machine (self, line);
    case 'v':
      return self->has_version ? stop_at_second_recording (self) : read_version (self, line);
    case 'X':
      if (self->has_command)
        return stop_at_second_recording (self);
      *end = find_command_end (*end, limit);
      gb_import_set_command (self->writer, self->process, line + 1, *end - line - 1);
      self->has_command = TRUE;
      return TRUE;
    case 'S':
      line = find_text (self, line);
      g_string_append_len (self->suppressions, line, *end + 1 - line);
      return TRUE;
    case 'A':
      gb_writer_note_gap (
          self->writer, &(GbGap){ GB_LAYER_BIT (GB_LAYER_HEAP), .effect = GB_GAP_TOO_LOW }, "%s",
          _ ("heaptrack was attached to a running process, so what that process had "
             "allocated before is missing"));
      return TRUE;
    case 'x':
    case 'm':
      if (self->strings->len == 1 && self->nodes->len == 1)
        self->stopped = !gb_fail (
            &self->error, GB_ERROR_FORMAT,
            _ ("This is a raw heaptrack recording; interpret it on the machine that recorded it, "
               "with /usr/lib/heaptrack/libexec/heaptrack_interpret <RAW >OUT (unpack it first if "
               "it is compressed), and open OUT"));
      return FALSE;
    default:
      return FALSE;
    }
}

static void
skip_line (Reader *self)
{
  if (self->n_skipped++ == 0)
    self->first_skipped = self->n_lines;
}

GB_VECTORIZED static guint32
find_highest (const guint32 *values, gsize n)
{
  guint32 highest = 0;

  for (gsize i = 0; i < n; i++)
    highest = MAX (highest, values[i]);
  return highest;
}

/* Counts the events from @at up to @end, and skips those of no known kind.  The others are played
 * later, from *@first on. */
static inline void
check_events (Reader *self, const guint32 *events, guint *first, guint at, guint end)
{
  guint32 n_sound_kinds = gb_heaptrack_heap_get_n_sound_kinds (self->heap);

  self->n_lines += end - at;
  if (end - at > 32 && find_highest (events + at, end - at) / 2 < n_sound_kinds)
    return;
  for (; at < end; at++)
    if (G_UNLIKELY (events[at] / 2 >= n_sound_kinds)
        && !gb_heaptrack_heap_has_kind (self->heap, events[at] / 2))
      {
        gb_heaptrack_heap_play (self->heap, events + *first, at - *first);
        *first = at + 1;
        if (self->n_skipped++ == 0)
          self->first_skipped = self->n_lines - (end - *first);
      }
}

static void
read_stretch (Reader *self, const GbHeaptrackRun *run, guint index)
{
  const GbHeaptrackStretch *stretch = &g_array_index (run->stretches, GbHeaptrackStretch, index);
  const guint32 *events = (const guint32 *) run->events->data;
  guint first = index > 0 ? stretch[-1].events_end : 0, at = first;

  for (guint i = index > 0 ? stretch[-1].definitions_end : 0; i < stretch->definitions_end; i++)
    {
      const GbHeaptrackDefinition *line =
          &g_array_index (run->definitions, GbHeaptrackDefinition, i);

      if (at < line->n_events_before)
        check_events (self, events, &first, at, line->n_events_before);
      at = line->n_events_before;
      self->n_lines++;
      if (!(line->type == 't' ? add_node (self, line->fields[0], line->fields[1])
                              : add_kind (self, line->fields[0], line->fields[1])))
        skip_line (self);
      if (self->stopped)
        return;
    }
  check_events (self, events, &first, at, stretch->events_end);
  gb_heaptrack_heap_play (self->heap, events + first, stretch->events_end - first);
}

static void
read_run (Reader *self, const GbHeaptrackRun *run)
{
  const GbHeaptrackStretch *stretches = (const GbHeaptrackStretch *) run->stretches->data;
  const char *text = run->text->str, *limit = text + run->text->len;
  guint next = 0;

  for (const char *line = text, *end; line < limit && !self->stopped; line = end + 1)
    {
      while (next < run->stretches->len && text + stretches[next].start < line)
        next++;
      if (self->format > 0 && next < run->stretches->len && text + stretches[next].start == line)
        {
          read_stretch (self, run, next);
          end = text + stretches[next].end - 1;
          continue;
        }
      end = rawmemchr (line, '\n');
      self->n_lines++;
      if (self->n_lines > self->n_title_lines && !read_record (self, line, &end, limit))
        skip_line (self);
    }
}

/* Whether a last line with no line end means the same however it would have gone on. */
static gboolean
is_safe_unfinished (Reader *self, const char *line)
{
  guint64 number;

  if (*line == '#' || (self->format == 0 && (*line == '+' || *line == '-')))
    return TRUE;
  if (*line == '\n' || scan_fields (line, &number, 1) != 1)
    return FALSE;
  if (*line == 'c')
    return number >= self->time;
  return (*line == '+' || *line == '-')
         && (number == 0 || number * 16 >= gb_heaptrack_heap_get_n_kinds (self->heap));
}

static guint64
count_definitions (Reader *self)
{
  return gb_heaptrack_heap_get_n_kinds (self->heap) + self->strings->len + self->nodes->len;
}

static gboolean
read_runs (Reader *self, GbInput *input, GError **error)
{
  g_autoptr (GbHeaptrackLexer) lexer = gb_heaptrack_lexer_new (input);
  const GbHeaptrackRun *run;

  while (!self->stopped && (run = gb_heaptrack_lexer_next (lexer, &self->error)) != NULL)
    {
      if (!run->is_unfinished || is_safe_unfinished (self, run->text->str))
        read_run (self, run);
      if (!gb_heaptrack_heap_check (self->heap, error)
          || !gb_import_check (input, self->writer, count_definitions (self), error))
        return FALSE;
    }
  if (self->error == NULL)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&self->error));
  return FALSE;
}

static void
finish (Reader *self)
{
  g_autofree char *first = g_strdup_printf ("%" G_GUINT64_FORMAT, self->first_skipped);

  /* heaptrack's runtime includes the millisecond that its last time begins. */
  gb_writer_set_time (self->writer, (self->time + 1) * MILLISECOND - 1);
  gb_writer_extend (self->writer);

  if (!self->is_complete)
    gb_writer_note_gap (self->writer, &(GbGap){ 0 }, "%s",
                        _ ("The file lacks heaptrack's closing lines, so it seems to be cut short: "
                           "whatever followed is missing and leaks may be overstated"));
  if (self->n_skipped > 0)
    gb_writer_note_gap (
        self->writer, &(GbGap){ .count = self->n_skipped },
        _ ("Damaged or unknown lines were skipped, from line %s on, so stacks may be "
           "wrong and leaks may be overstated"),
        first);
  if (self->format > 0)
    gb_writer_warn (self->writer, 0, "%s",
                    _ ("heaptrack does not record which block of a kind was freed, so lifetimes "
                       "are estimates; totals and peaks are exact"));
  if (self->suppressions->len > 0)
    gb_writer_set_property (self->writer, GB_PROPERTY_SUPPRESSIONS,
                            g_strchomp (self->suppressions->str));
  gb_heaptrack_heap_finish (self->heap);
}

static gboolean
heaptrack_read (GbInput *input, GbWriter *writer, GError **error)
{
  g_autofree Reader *self = g_new0 (Reader, 1);
  GbTraits allocation = { .event = gb_writer_string (writer, "malloc") };
  GbTraits release = { .event = gb_writer_string (writer, "free") };
  GbTraits resident = { .kind = gb_writer_string (writer, GB_COUNTER_RESIDENT) };
  gsize length;
  const guint8 *head = gb_input_peek (input, &length);
  gboolean ok;

  self->n_title_lines = count_title_lines (head, length);
  self->writer = writer;
  self->catalog = gb_writer_get_catalog (writer);
  self->process = gb_writer_add_process (writer, GB_NO_ID, "Unknown");
  self->malloc_traits = gb_writer_traits (writer, &allocation);
  self->resident_key =
      gb_writer_key (writer, self->process, 0, 0, gb_writer_traits (writer, &resident));
  self->heap = gb_heaptrack_heap_new (
      writer, gb_writer_key (writer, self->process, 0, 0, gb_writer_traits (writer, &release)));
  self->strings = gb_array_new_numbered (sizeof (String));
  self->addresses = gb_array_new_numbered (sizeof (Address));
  self->nodes = gb_array_new_numbered (sizeof (Node));
  self->suppressions = g_string_new (NULL);

  ok = read_runs (self, input, error);
  g_array_unref (self->nodes);
  g_array_unref (self->addresses);
  g_array_unref (self->strings);
  if (ok)
    finish (self);

  g_clear_error (&self->error);
  g_string_free (self->suppressions, TRUE);
  gb_heaptrack_heap_free (self->heap);
  return ok;
}

const GbImporter gb_heaptrack_importer = { "heaptrack", heaptrack_probe, heaptrack_read };
