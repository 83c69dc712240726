/* gb-xperf-importer.c: the text that `xperf -i X.etl -o X.txt` writes, whole or in excerpt.
 *
 * This file sorts lines into header lines, event rows, Stack rows and the rest.
 */
#include "base/io/gb-lines.h"
#include "import/gb-digits.h"
#include "import/gb-importer.h"
#include "import/windows/gb-win-memory.h"
#include "import/xperf/gb-xperf-sheet.h"
#include "import/xperf/gb-xperf-window.h"
#include "import/xperf/gb-xperf-words.h"

#define NAME_LIMIT 256
#define TIME_LIMIT (G_MAXINT64 / 2000) /* microseconds: 146 years */
#define DUMP_VERSION 1
#define SHEET_ROWS 1048576 /* Excel and LibreOffice drop the lines after these */

typedef enum
{
  LINE_OTHER,
  LINE_HEADER,
  LINE_ROW,
} LineKind;

typedef struct
{
  char *name;
  guint64 time;
  const char *rest; /* a comma and the other fields, or nothing */
} Line;

typedef struct
{
  GbWriter *writer;
  GbXperfSheet *sheet;
  GbXperfLayouts *layouts;
  GbXperfLayout *stack_layout;
  GbXperfParser parser;
  GbXperfStacks *stacks;
  GbWinSystem *system;
  GbXperfWindow *window;
  GbXperfCounts counts;
  gboolean began_header;
  gboolean in_header;
  gboolean has_rows;
  gboolean has_heap_rows;
  gboolean has_heap_snapshots;
  gboolean is_newer;
  guint64 n_skipped;
  guint64 first_skipped;
  guint64 first_changed_name;
  char *complaint; /* the first about a header line that was used */
} Reader;

/* Ends the name with a NUL, unless the result is LINE_OTHER. */
static LineKind
split_line (char *text, Line *line)
{
  char *name = text + strspn (text, " \t");
  char *end = strchr (name, ',');
  LineKind kind = LINE_ROW;
  const char *c;

  if (end == NULL || end == name || end - name > NAME_LIMIT)
    return LINE_OTHER;
  c = gb_scan_skip_blanks (end + 1);
  if (!g_ascii_isdigit (*c) && gb_xperf_is_time_title (c, strcspn (c, ",")))
    {
      kind = LINE_HEADER;
      c += strcspn (c, ",");
    }
  else if (!gb_scan_decimal (&c, &line->time) || line->time > TIME_LIMIT)
    return LINE_OTHER;
  c = gb_scan_skip_blanks (c);
  if (*c != ',' && *c != '\0')
    return LINE_OTHER;

  while (end[-1] == ' ' || end[-1] == '\t')
    end--;
  *end = '\0';
  line->name = name;
  line->rest = c;
  return kind;
}

static gboolean
is_telling (char *text)
{
  Line line;
  LineKind kind = split_line (text, &line);

  if (kind == LINE_OTHER)
    return g_str_equal (g_strstrip (text), "BeginHeader");
  if (g_str_equal (line.name, "Stack"))
    return strchr (line.rest, '!') != NULL;
  if (kind == LINE_HEADER)
    return gb_xperf_is_known_row (line.name) || strstr (line.rest, "( PID)") != NULL;
  return gb_xperf_is_known_row (line.name) && strchr (line.rest, ')') != NULL;
}

static gboolean
xperf_probe (const guint8 *head, gsize length)
{
  g_autofree char *text = gb_text_decode_head (head, length);
  g_autoptr (GbXperfSheet) sheet = gb_xperf_sheet_new ();
  char *rest = text;

  /* The strings of a heaptrack file could hold anything. */
  if (g_str_has_prefix (text, "v "))
    return FALSE;
  while (rest != NULL)
    {
      char *line = strsep (&rest, "\n");
      gsize line_length = strlen (line);

      if (is_telling (gb_xperf_sheet_restore (sheet, line, &line_length)))
        return TRUE;
    }
  return FALSE;
}

static void
read_trace_line (Reader *self, const char *text)
{
  static const struct
  {
    const char *label;
    const char *property;
    const char *warning;
  } facts[] = {
    { "OS Version:", "os_version", NULL },
    { "PointerSize:", "pointer_size", NULL },
    { "Events Lost:", "events_lost",
      N_ ("Events were lost while the trace was recorded, so leaks may be overstated") },
    { "Buffers lost:", "buffers_lost",
      N_ ("Buffers were lost while the trace was recorded, so leaks may be overstated") },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (facts); i++)
    {
      const char *c = strcasestr (text, facts[i].label);
      g_autofree char *value = NULL;
      guint64 count = 0;

      if (c == NULL)
        continue;
      c = gb_scan_skip_blanks (c + strlen (facts[i].label));
      value = g_strndup (c, strcspn (c, ","));
      if (facts[i].warning != NULL && (!gb_scan_decimal (&c, &count) || count == 0))
        continue;
      gb_writer_set_property (self->writer, facts[i].property, value);
      if (facts[i].warning != NULL)
        gb_writer_note_gap (self->writer, &(GbGap){ .count = count }, "%s", _ (facts[i].warning));
    }
}

static gboolean
read_other_line (Reader *self, char *text)
{
  g_strstrip (text);
  if (g_str_has_prefix (text, "BeginHeader"))
    self->began_header = self->in_header = TRUE;
  else if (g_str_has_prefix (text, "EndHeader"))
    self->in_header = FALSE;
  else if (g_str_has_prefix (text, "OS Version:"))
    read_trace_line (self, text);
  else
    return self->in_header || text[strspn (text, ", ")] == '\0'
           || g_str_has_prefix (text, "FirstReliable");
  return TRUE;
}

/* "LAYERS, EFFECT, WHOLE_FROM, sentence".  One that is damaged still says that something is
 * missing. */
static void
read_gap (Reader *self, const char *columns)
{
  const char *c = gb_scan_skip_blanks (columns);
  guint64 numbers[3] = { 0 };
  guint n = 0;

  while (n < G_N_ELEMENTS (numbers) && gb_scan_decimal (&c, &numbers[n]) && *c == ',')
    {
      c = gb_scan_skip_blanks (c + 1);
      n++;
    }
  if (n < G_N_ELEMENTS (numbers) || numbers[1] >= GB_N_GAP_EFFECTS)
    memset (numbers, 0, sizeof numbers);
  gb_writer_note_gap (self->writer,
                      &(GbGap){ numbers[0], .effect = numbers[1], .whole_from = numbers[2] }, "%s",
                      c);
}

static void
read_header_line (Reader *self, const Line *line)
{
  const char *columns = line->rest + (*line->rest == ',');
  GbXperfLayout *layout;

  if (g_str_equal (line->name, "Goldbar/Gap"))
    read_gap (self, columns);
  else if (g_str_equal (line->name, "Goldbar/Dump"))
    {
      self->is_newer =
          g_ascii_strtoull (columns + strcspn (columns, "0123456789"), NULL, 10) > DUMP_VERSION;
      gb_xperf_stacks_close (self->stacks);
      gb_xperf_window_set_adjacent (self->window);
    }
  else if ((layout = gb_xperf_layouts_get (self->layouts, line->name)) != NULL)
    {
      gb_xperf_layout_declare (layout, columns);
      if (layout->kind.subject == GB_XPERF_PROCESS && layout->after_command == 0)
        gb_xperf_sheet_note_no_packages (self->sheet,
                                         gb_strings_get (self->parser.strings, layout->kind.name));
      else if (layout->kind.subject == GB_XPERF_STACK)
        gb_xperf_stacks_declare (self->stacks, columns);
    }
}

/* FALSE if the line had to be skipped. */
static gboolean
read_line (Reader *self, char *text, gsize length)
{
  GbXperfLayout *layout;
  GbXperfRow row;
  Line line;
  LineKind kind = split_line (text, &line);

  if (kind == LINE_OTHER)
    return read_other_line (self, text);
  gb_xperf_sheet_confirm (self->sheet);
  if (kind == LINE_HEADER)
    {
      read_header_line (self, &line);
      return TRUE;
    }

  self->in_header = FALSE;
  self->has_rows = TRUE;
  layout = strcmp (line.name, "Stack") == 0 ? self->stack_layout
                                            : gb_xperf_layouts_get (self->layouts, line.name);
  if (layout == NULL)
    return FALSE;
  if (G_UNLIKELY (layout->complaint != NULL) && self->complaint == NULL)
    self->complaint = g_strdup (layout->complaint);
  if (layout->kind.subject == GB_XPERF_STACK)
    return gb_xperf_stacks_read (self->stacks, line.time, line.rest, text + length);
  if (layout->kind.subject == GB_XPERF_WHOLE_FROM)
    gb_win_system_set_whole_from (self->system, (gint64) line.time * 1000);
  if (layout->kind.subject == GB_XPERF_WHOLE_FROM || g_str_has_prefix (line.name, "FirstReliable"))
    return TRUE;

  gb_xperf_stacks_close (self->stacks);
  if (!gb_xperf_parser_read (&self->parser, layout, line.rest, &row))
    return FALSE;
  self->has_heap_rows |= layout->kind.subject == GB_XPERF_HEAP;
  self->has_heap_snapshots |= g_str_has_prefix (line.name, "Microsoft-Windows-Heap-Snapshot/");
  row.time = line.time;
  gb_xperf_window_add_row (self->window, &row);
  return TRUE;
}

/* A row that lost a number is no accident: others like it did too, and no total would be right. */
static gboolean
skip_line (Reader *self, const char *text, gsize length, guint64 number, GError **error)
{
  g_autofree char *lost = gb_xperf_find_lost_number (text, text + length);
  g_autofree char *line = NULL;

  if (self->n_skipped++ == 0)
    self->first_skipped = number;
  if (lost == NULL)
    return TRUE;
  line = g_strdup_printf ("%" G_GUINT64_FORMAT, number);
  return gb_fail (error, GB_ERROR_DAMAGED,
                  _ ("Line %s has \"%s\" for a whole number, as if a spreadsheet had rounded or "
                     "reformatted it. Open the dump as xperf wrote it"),
                  line, lost);
}

static gboolean
read_lines (Reader *self, GbInput *input, GError **error)
{
  g_autoptr (GbLines) lines = gb_lines_new (input);
  GError *failure = NULL;
  gsize length;
  char *text;

  while ((text = gb_lines_next (lines, &length, &failure)) != NULL)
    {
      guint64 number = gb_lines_get_number (lines);

      text = gb_xperf_sheet_restore (self->sheet, text, &length);
      if (gb_xperf_sheet_changed_name (self->sheet) && self->first_changed_name == 0)
        self->first_changed_name = number;
      if (*text == 'B' && self->began_header && self->has_rows
          && g_str_has_prefix (text, "BeginHeader"))
        {
          gb_import_warn_of_second (self->writer);
          break;
        }
      /* An excerpt often lacks its last line end, but a whole dump never does. */
      if (gb_lines_is_unfinished (lines) && gb_input_get_damage (input) != NULL)
        break;
      if (gb_lines_is_unfinished (lines) && self->began_header)
        gb_writer_note_gap (
            self->writer, &(GbGap){ 0 }, "%s",
            _ ("The dump ends in the middle of a line, so it seems to be cut short: "
               "its last row may be wrong and leaks may be overstated"));
      if (!read_line (self, text, length) && !skip_line (self, text, length, number, error))
        return FALSE;
      if (number % 4096 == 0
          && (!gb_xperf_stacks_check (self->stacks, error)
              || !gb_import_check (input, self->writer, 0, error)))
        return FALSE;
    }
  if (failure != NULL)
    {
      g_propagate_error (error, failure);
      return FALSE;
    }
  if (gb_xperf_sheet_was_saved (self->sheet) && gb_lines_get_number (lines) == SHEET_ROWS)
    gb_writer_note_gap (self->writer, &(GbGap){ 0 }, "%s",
                        _ ("A spreadsheet saved this dump with 1,048,576 lines, which is all that "
                           "it can hold, so the rest of the trace is probably missing"));
  gb_xperf_stacks_close (self->stacks);
  gb_xperf_window_flush (self->window);
  return gb_xperf_stacks_check (self->stacks, error);
}

static gboolean
report (Reader *self, GError **error)
{
  g_autofree char *first = g_strdup_printf ("%" G_GUINT64_FORMAT, self->first_skipped);
  g_autofree char *changed = g_strdup_printf ("%" G_GUINT64_FORMAT, self->first_changed_name);

  if (self->is_newer)
    return gb_fail (error, GB_ERROR_NEWER, _ ("This dump was written by a later Goldbar"));
  if (self->counts.rows == 0 && self->complaint != NULL)
    return gb_fail (error, GB_ERROR_DAMAGED, "%s", self->complaint);
  if (self->counts.rows == 0 && (self->in_header || !self->began_header))
    return gb_fail (error, GB_ERROR_TRUNCATED,
                    _ ("This is part of an xperf text dump, but it holds no whole event row: a "
                       "name, a time, and xperf's other columns in their order"));

  if (self->counts.rows == 0)
    gb_writer_warn (self->writer, 0, "%s", _ ("The dump has a header but no events"));
  if (self->complaint != NULL)
    gb_writer_warn (self->writer, 0, "%s", self->complaint);
  if (self->has_heap_snapshots)
    gb_win_report_heap_snapshots (self->writer, self->has_heap_rows);
  if (self->first_changed_name != 0)
    gb_writer_warn (self->writer, 0,
                    _ ("A spreadsheet trimmed this dump's cells or took some for formulas, so "
                       "names with commas may have changed, from line %s on"),
                    changed);
  if (self->n_skipped > 0)
    gb_writer_note_gap (
        self->writer, &(GbGap){ .count = self->n_skipped },
        _ ("Lines that are cut, damaged or not rows were skipped, from line %s on, so "
           "leaks may be overstated"),
        first);
  if (self->counts.undeclared > 0)
    gb_writer_warn (self->writer, self->counts.undeclared,
                    _ ("Rows of kinds that no header line describes were skipped, such as \"%s\""),
                    gb_strings_get (self->parser.strings, self->counts.first_undeclared));
  if (self->counts.first_guessed != 0)
    gb_writer_warn (self->writer, 0,
                    _ ("Rows with stacks whose kinds no header line describes count only as "
                       "events, such as \"%s\""),
                    gb_strings_get (self->parser.strings, self->counts.first_guessed));
  if (self->counts.orphans > 0)
    gb_writer_warn (self->writer, self->counts.orphans, "%s",
                    _ ("Stacks that belong to no event were skipped"));
  return TRUE;
}

static void
take_block (const GbXperfBlock *block, gpointer data)
{
  gb_xperf_window_add_block (((Reader *) data)->window, block);
}

static gboolean
xperf_read (GbInput *input, GbWriter *writer, GError **error)
{
  Reader self = { .writer = writer };
  gboolean ok;

  self.sheet = gb_xperf_sheet_new ();
  self.parser.strings = gb_writer_get_catalog (writer)->strings;
  self.layouts = gb_xperf_layouts_new (self.parser.strings);
  self.stack_layout = gb_xperf_layouts_get (self.layouts, "Stack");
  self.stacks = gb_xperf_stacks_new (writer, take_block, &self);
  self.system = gb_win_system_new (writer, NULL);
  self.window = gb_xperf_window_new (self.system, self.stacks, &self.counts);

  ok = read_lines (&self, input, error) && report (&self, error);

  gb_xperf_window_free (self.window);
  gb_win_system_free (self.system);
  gb_xperf_stacks_free (self.stacks);
  gb_xperf_layouts_free (self.layouts);
  g_free (self.complaint);
  gb_xperf_sheet_free (self.sheet);
  return ok;
}

const GbImporter gb_xperf_importer = { "xperf", xperf_probe, xperf_read };
