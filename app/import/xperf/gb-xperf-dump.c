/* gb-xperf-dump.c: sorts lines into header lines, rows and the rest. */
#include "import/xperf/gb-xperf-dump.h"

#include "base/io/gb-lines.h"
#include "import/gb-digits.h"
#include "import/gb-importer.h"
#include "import/xperf/gb-xperf-sheet.h"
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

struct GbXperfDump
{
  GbInput *input;
  GbStrings *strings;
  GbWriter *writer;
  GbLines *lines;
  GbXperfSheet *sheet;
  GbXperfLayouts *layouts;
  GbXperfLayout *stack_layout;
  GbXperfHeading heading;
  GbXperfLine row;
  const char *text; /* of the whole row */
  gboolean began_header;
  gboolean in_header;
  gboolean has_rows;
  gboolean is_newer;
  guint64 n_skipped;
  guint64 first_skipped;
  guint64 first_changed_name;
  char *complaint; /* the first about a header line that was used */
};

/* Takes out a terminal's colour codes, and returns the length that is left. */
static gsize
drop_colors (char *text)
{
  char *out = text;

  for (const char *c = text; *c != '\0'; c++)
    {
      const char *end = c[0] == '\033' && c[1] == '[' ? c + 2 + strspn (c + 2, "0123456789;") : "";

      if (*end == 'm' || *end == 'K')
        c = end;
      else
        *out++ = *c;
    }
  *out = '\0';
  return out - text;
}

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

gboolean
gb_xperf_probe (const guint8 *head, gsize length)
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
      gsize line_length = drop_colors (line);

      if (is_telling (gb_xperf_sheet_restore (sheet, line, &line_length)))
        return TRUE;
    }
  return FALSE;
}

static void
read_trace_line (GbXperfDump *self, const char *text)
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
  const char *start = strcasestr (text, "Trace Start:");

  if (start != NULL)
    self->heading.start = g_ascii_strtoull (strchr (start, ':') + 1, NULL, 10) / 10;
  for (gsize i = 0; i < G_N_ELEMENTS (facts) && self->writer != NULL; i++)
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
read_other_line (GbXperfDump *self, char *text)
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
read_gap (GbXperfDump *self, const char *columns)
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
read_header_line (GbXperfDump *self, const Line *line)
{
  const char *columns = line->rest + (*line->rest == ',');
  GbXperfLayout *layout;

  if (g_str_equal (line->name, "Goldbar/Gap"))
    {
      if (self->writer != NULL)
        read_gap (self, columns);
    }
  else if (g_str_equal (line->name, "Goldbar/Dump"))
    {
      self->is_newer =
          g_ascii_strtoull (columns + strcspn (columns, "0123456789"), NULL, 10) > DUMP_VERSION;
      self->heading.is_own = TRUE;
    }
  else if ((layout = gb_xperf_layouts_get (self->layouts, line->name)) != NULL)
    {
      gb_xperf_layout_declare (layout, columns);
      if (layout->kind.subject == GB_XPERF_PROCESS && layout->after_command == 0)
        gb_xperf_sheet_note_no_packages (self->sheet,
                                         gb_strings_get (self->strings, layout->kind.name));
    }
}

gboolean
gb_xperf_dump_reject (GbXperfDump *self, GError **error)
{
  g_autofree char *lost = gb_xperf_find_lost_number (self->text, self->row.end);
  guint64 number = gb_lines_get_number (self->lines);
  g_autofree char *line = NULL;

  if (self->n_skipped++ == 0)
    self->first_skipped = number;
  if (lost == NULL)
    return TRUE;
  /* A lost number is no accident: other rows lost theirs too, and no total would be right. */
  line = g_strdup_printf ("%" G_GUINT64_FORMAT, number);
  return gb_fail (error, GB_ERROR_DAMAGED,
                  _ ("Line %s has \"%s\" for a whole number, as if a spreadsheet had rounded or "
                     "reformatted it. Open the dump as xperf wrote it"),
                  line, lost);
}

/* FALSE for a line that is no row.  @is_skipped then tells if it should have been. */
static gboolean
read_line (GbXperfDump *self, char *text, gboolean *is_skipped)
{
  GbXperfLayout *layout;
  Line line;
  LineKind kind = split_line (text, &line);

  *is_skipped = kind == LINE_OTHER && !read_other_line (self, text);
  if (kind != LINE_OTHER)
    gb_xperf_sheet_confirm (self->sheet);
  if (kind == LINE_HEADER)
    read_header_line (self, &line);
  if (kind != LINE_ROW)
    return FALSE;

  self->in_header = FALSE;
  self->has_rows = TRUE;
  layout = strcmp (line.name, "Stack") == 0 ? self->stack_layout
                                            : gb_xperf_layouts_get (self->layouts, line.name);
  if ((*is_skipped = layout == NULL))
    return FALSE;
  if (G_UNLIKELY (layout->complaint != NULL) && self->complaint == NULL)
    self->complaint = g_strdup (layout->complaint);
  if (layout->kind.subject == GB_XPERF_WHOLE_FROM)
    self->heading.whole_from = MAX (self->heading.whole_from, line.time);
  self->row = (GbXperfLine){ layout, line.time, line.rest, self->row.end };
  return layout->kind.subject != GB_XPERF_WHOLE_FROM
         && !(*line.name == 'F' && g_str_has_prefix (line.name, "FirstReliable"));
}

/* The next line as xperf wrote it, or NULL. */
static char *
take_line (GbXperfDump *self, GError **error)
{
  gsize length;
  char *text = gb_lines_next (self->lines, &length, error);

  if (text == NULL)
    return NULL;
  if (G_UNLIKELY (text[strspn (text, "\"")] == '\033'))
    length = drop_colors (text);
  self->text = text = gb_xperf_sheet_restore (self->sheet, text, &length);
  self->row.end = text + length;
  if (gb_xperf_sheet_changed_name (self->sheet) && self->first_changed_name == 0)
    self->first_changed_name = gb_lines_get_number (self->lines);
  if (*text == 'B' && self->began_header && self->has_rows
      && g_str_has_prefix (text, "BeginHeader"))
    {
      if (self->writer != NULL)
        gb_import_warn_of_second (self->writer);
      return NULL;
    }
  /* An excerpt often lacks its last line end, but a whole dump never does. */
  if (gb_lines_is_unfinished (self->lines) && gb_input_get_damage (self->input) != NULL)
    return NULL;
  if (gb_lines_is_unfinished (self->lines) && self->began_header && self->writer != NULL)
    gb_writer_note_gap (self->writer, &(GbGap){ 0 }, "%s",
                        _ ("The dump ends in the middle of a line, so it seems to be cut short: "
                           "its last row may be wrong and leaks may be overstated"));
  return text;
}

const GbXperfLine *
gb_xperf_dump_next (GbXperfDump *self, GError **error)
{
  gboolean is_skipped;
  char *text;

  while ((text = take_line (self, error)) != NULL)
    if (read_line (self, text, &is_skipped))
      return &self->row;
    else if (is_skipped && !gb_xperf_dump_reject (self, error))
      break;
  return NULL;
}

gboolean
gb_xperf_dump_report (GbXperfDump *self, gboolean has_events, GError **error)
{
  g_autofree char *first = g_strdup_printf ("%" G_GUINT64_FORMAT, self->first_skipped);
  g_autofree char *changed = g_strdup_printf ("%" G_GUINT64_FORMAT, self->first_changed_name);

  if (self->is_newer)
    return gb_fail (error, GB_ERROR_NEWER, _ ("This dump was written by a later Goldbar"));
  if (!has_events && self->complaint != NULL)
    return gb_fail (error, GB_ERROR_DAMAGED, "%s", self->complaint);
  if (!has_events && (self->in_header || !self->began_header))
    return gb_fail (error, GB_ERROR_TRUNCATED,
                    _ ("This is part of an xperf text dump, but it holds no whole event row: a "
                       "name, a time, and xperf's other columns in their order"));

  if (!has_events)
    gb_writer_warn (self->writer, 0, "%s", _ ("The dump has a header but no events"));
  if (self->complaint != NULL)
    gb_writer_warn (self->writer, 0, "%s", self->complaint);
  if (gb_xperf_sheet_was_saved (self->sheet) && gb_lines_get_number (self->lines) == SHEET_ROWS)
    gb_writer_note_gap (self->writer, &(GbGap){ 0 }, "%s",
                        _ ("A spreadsheet saved this dump with 1,048,576 lines, which is all that "
                           "it can hold, so the rest of the trace is probably missing"));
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
  return TRUE;
}

const GbXperfHeading *
gb_xperf_dump_get_heading (GbXperfDump *self)
{
  return &self->heading;
}

GbXperfDump *
gb_xperf_dump_new (GbInput *input, GbStrings *strings, GbWriter *writer)
{
  GbXperfDump *self = g_new0 (GbXperfDump, 1);

  self->input = input;
  self->strings = strings;
  self->writer = writer;
  self->lines = gb_lines_new (input);
  self->sheet = gb_xperf_sheet_new ();
  self->layouts = gb_xperf_layouts_new (strings);
  self->stack_layout = gb_xperf_layouts_get (self->layouts, "Stack");
  return self;
}

void
gb_xperf_dump_free (GbXperfDump *self)
{
  gb_xperf_layouts_free (self->layouts);
  gb_xperf_sheet_free (self->sheet);
  gb_lines_free (self->lines);
  g_free (self->complaint);
  g_free (self);
}
