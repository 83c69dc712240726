/* gb-xperf-sheet.c: undoes what a spreadsheet does to a dump that it opens and saves as CSV.
 *
 * A dump is not CSV, so a spreadsheet cuts it at every comma, also inside names; or, where it
 * expects another separator, keeps each line in one cell.  Joining the cells again restores the
 * line, except that a cell which was taken for a number or a truth value has lost its blanks and
 * its spelling.
 *
 * LibreOffice also obeys xperf's quotes.  It drops those around a path, and from a field such as
 * "Unknown" (4) it reads on to the next quote that ends a field, even in a later line: a span.
 */
#include "import/xperf/gb-xperf-sheet.h"

#include "import/gb-digits.h"
#include "import/xperf/gb-xperf-words.h"

#define DIGITS "0123456789"
#define TIME_CELL 1
#define WIDE_GAP 4 /* more empty cells than follow each other in a row that ends with text */

struct GbXperfSheet
{
  char separator;
  gboolean is_confirmed;
  gboolean was_saved;
  gboolean is_unpadded; /* BeginHeader stood alone on its line */
  gboolean is_spaced;   /* a space was added after each separator */
  guint n_columns;      /* before the first that someone added */
  gboolean changed_name;
  gboolean began_in_cell; /* the line goes on with the last cell of the line before */
  gboolean ended_in_cell;
  GHashTable *without_packages; /* the process rows whose header lines have no such columns */

  /* Bits by column, for the formats in which its numbers have been seen. */
  guint64 without_decimals;
  guint64 with_decimals;
  GRegex *number;

  GString *unquoted; /* the cells, each ended by a NUL */
  GPtrArray *cells;
  GString *line;
};

#define cell_at(self, i) ((const char *) (self)->cells->pdata[i])

GbXperfSheet *
gb_xperf_sheet_new (void)
{
  GbXperfSheet *self = g_new0 (GbXperfSheet, 1);

  self->n_columns = G_MAXUINT;
  self->without_packages = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->unquoted = g_string_new (NULL);
  self->cells = g_ptr_array_new ();
  self->line = g_string_new (NULL);
  return self;
}

void
gb_xperf_sheet_free (GbXperfSheet *self)
{
  g_hash_table_unref (self->without_packages);
  g_clear_pointer (&self->number, g_regex_unref);
  g_string_free (self->unquoted, TRUE);
  g_ptr_array_unref (self->cells);
  g_string_free (self->line, TRUE);
  g_free (self);
}

/* ---- Cells */

static char
guess_separator (const char *text, gsize length)
{
  const char *c = text + strspn (text, " \t");

  /* A whole line in one cell, and empty cells after it. */
  if (length > 0 && (text[length - 1] == ';' || text[length - 1] == '\t'))
    return text[length - 1];
  if (*c == '"')
    while (*c == '"')
      {
        c = strchrnul (c + 1, '"');
        c += *c != '\0';
      }
  else
    c += strcspn (c, ",;\t");
  return *gb_scan_skip_blanks (c) != ',' && (*c == ';' || *c == '\t') ? *c : ',';
}

/* xperf puts a space before a field's quote, and never pads a row with empty fields. */
static gboolean
bears_marks (const GbXperfSheet *self, const char *text, gsize length)
{
  const char *quote = memchr (text, '"', length);
  const char *next;

  if (self->separator != ',' || quote == text)
    return TRUE;
  if (!self->is_confirmed && strstr (text, ",,,,") != NULL)
    return TRUE;
  if (!self->is_unpadded && length >= 2 && text[length - 1] == ',' && text[length - 2] != ' ')
    return TRUE;
  if (quote == NULL || quote[-1] != ',')
    return FALSE;
  next = strchr (quote + 1, '"');
  return (next != NULL && next[1] == '"') || strchr (text, ',') == quote - 1;
}

/* Empty cells at the end are padding, and are left out. */
static void
split (GbXperfSheet *self, const char *text, gsize length)
{
  char *out = g_string_set_size (self->unquoted, length + 1)->str;
  guint n_cells = 0;

  g_ptr_array_set_size (self->cells, 0);
  for (const char *c = text;; c++)
    {
      char *cell = out;

      self->ended_in_cell = self->began_in_cell && c == text;
      c += self->is_spaced && c > text && *c == ' ';
      if (!self->ended_in_cell && *c == '"')
        {
          self->ended_in_cell = TRUE;
          c++;
        }
      while (self->ended_in_cell && *c != '\0')
        if (*c != '"' || *++c == '"')
          *out++ = *c++;
        else
          self->ended_in_cell = FALSE;
      while (*c != '\0' && *c != self->separator)
        *out++ = *c++;
      *out++ = '\0';
      g_ptr_array_add (self->cells, cell);
      if (*cell != '\0' && self->cells->len <= self->n_columns)
        n_cells = self->cells->len;
      if (*c == '\0')
        break;
    }
  g_ptr_array_set_size (self->cells, (int) n_cells);
}

/* xperf puts no blank fields after a first line, and one space between the facts of a trace. */
static gboolean
shows_added_spaces (const GbXperfSheet *self, const char *text)
{
  const char s = self->separator, padding[] = { s, ' ', s, ' ', s, ' ', '\0' };

  if (*text == 'O' && g_str_has_prefix (text, "OS Version:"))
    return strstr (text, "  Trace Size:") != NULL;
  return !self->is_confirmed && g_str_has_suffix (text, padding);
}

/* What someone typed beside the dump lies beyond the padding.  Beside the header it is a title, and
 * tells where the column is in rows that have no padding. */
static void
drop_added_cells (GbXperfSheet *self)
{
  const char *name = gb_scan_skip_blanks (cell_at (self, 0));
  const char *time = self->cells->len > TIME_CELL ? cell_at (self, TIME_CELL) : "";
  gboolean is_row = g_ascii_isdigit (*gb_scan_skip_blanks (time));
  gboolean is_edge = g_str_equal (name, "BeginHeader") || g_str_equal (name, "EndHeader");
  guint gap = is_row && !g_str_equal (name, "Stack") ? WIDE_GAP : is_row ? 1 : is_edge ? 0 : 2;
  guint n_empty = 0;

  if (self->began_in_cell || self->ended_in_cell)
    return;
  for (guint i = 1; i < self->cells->len; i++)
    if (*cell_at (self, i) == '\0')
      n_empty++;
    else if (n_empty < gap)
      n_empty = 0;
    else
      {
        if (is_edge ? i > TIME_CELL + 1 : !is_row && gb_xperf_is_time_title (time, strlen (time)))
          self->n_columns = i;
        g_ptr_array_set_size (self->cells, (int) (i - n_empty));
      }
}

/* ---- Numbers and truth values */

static const char *
get_truth (const char *cell)
{
  static const char *const spellings[][2] = {
    { "FALSE", "TRUE" }, { "FALSCH", "WAHR" },     { "FAUX", "VRAI" },
    { "FALSO", "VERO" }, { "FALSO", "VERDADERO" }, { "ONWAAR", "WAAR" },
  };

  for (gsize i = 0; g_ascii_isupper (*cell) && i < 2 * G_N_ELEMENTS (spellings); i++)
    if (g_str_equal (cell, spellings[i / 2][i % 2]))
      return i % 2 ? "true" : "false";
  return NULL;
}

static gboolean
is_number (const char *cell)
{
  cell += *cell == '-';
  return g_ascii_isdigit (*cell) && cell[strspn (cell, DIGITS ".,' E+\u00a0\u202f")] == '\0';
}

/* Takes the separators of thousands and the decimal zeros from a whole number.  "1,000" may have
 * either, and is read as its column's other numbers are.  FALSE for anything else. */
static gboolean
append_whole_number (GbXperfSheet *self, const char *cell, guint column)
{
  guint64 bit = column < 64 ? G_GUINT64_CONSTANT (1) << column : 0;
  gsize n_digits = strspn (cell, "-" DIGITS);
  g_autoptr (GMatchInfo) match = NULL;
  int length = (int) n_digits;

  if (n_digits <= 3 && *cell != '0' && (cell[n_digits] == '.' || cell[n_digits] == ',')
      && g_str_equal (cell + n_digits + 1, "000"))
    {
      if ((self->with_decimals & bit) == (self->without_decimals & bit))
        return FALSE;
      g_string_append_len (self->line, cell, length);
      g_string_append (self->line, self->with_decimals & bit ? "" : "000");
      return TRUE;
    }

  if (cell[n_digits] != '\0')
    {
      if (self->number == NULL)
        self->number = g_regex_new ("^(-?(?:[1-9]\\d{0,2}([.,' "
                                    "\u00a0\u202f])\\d{3}(?:\\2\\d{3})*|\\d+))(?:(?!\\2)[.,]0+)?$",
                                    0, 0, NULL);
      if (!g_regex_match (self->number, cell, 0, &match))
        return FALSE;
      g_match_info_fetch_pos (match, 1, NULL, &length);
    }
  *(cell[length] != '\0' ? &self->with_decimals : &self->without_decimals) |= bit;
  for (int i = 0; i < length; i++)
    if (g_ascii_isdigit (cell[i]) || cell[i] == '-')
      g_string_append_c (self->line, cell[i]);
  return TRUE;
}

static gboolean
is_lost_number (const char *field)
{
  if (field[strspn (field, "#")] == '\0')
    return strlen (field) >= 3;
  return is_number (field) && (strstr (field, "E+") != NULL || g_str_has_suffix (field, ".000"));
}

char *
gb_xperf_find_lost_number (const char *begin, const char *end)
{
  for (const char *comma; begin < end; begin = comma + 1)
    {
      char field[32];

      comma = memchr (begin, ',', end - begin) ?: end;
      begin = MIN (gb_scan_skip_blanks (begin), comma);
      if (comma - begin >= (gssize) sizeof field)
        continue;
      *(char *) mempcpy (field, begin, comma - begin) = '\0';
      if (is_lost_number (field))
        return g_strdup (field);
    }
  return NULL;
}

/* ---- Lines */

/* What is known of a row whose cells a spreadsheet has converted. */
typedef struct
{
  gboolean is_mark;
  gboolean is_process;
  gboolean is_thread;
  gboolean is_trimmed; /* no cell has kept its blanks */
  gboolean has_frame;  /* so far */
  int depth;           /* of the brackets that are open so far */
  guint next_text;     /* the next cell that is no number or truth value */
} Row;

static gboolean
is_converted (const char *cell)
{
  return is_number (cell) || get_truth (cell) != NULL;
}

/* It matters only inside a name, where the next piece of text shows the writer's habit. */
static gboolean
had_space (const GbXperfSheet *self, Row *row, guint i)
{
  if (row->is_process)
    return FALSE;
  row->next_text = MAX (row->next_text, i);
  while (row->next_text < self->cells->len && is_converted (cell_at (self, row->next_text)))
    row->next_text++;
  if (row->next_text == self->cells->len)
    return TRUE;
  return *cell_at (self, row->next_text) == ' ';
}

/* Whether LibreOffice took the quotes from a field that needs or keeps them. */
static gboolean
had_quotes (const GbXperfSheet *self, const Row *row, guint i)
{
  const char *cell = cell_at (self, i);

  if (*cell == '\0' || *cell == ' ' || strchr (cell, '"') != NULL)
    return FALSE;
  if (row->is_process && g_str_has_prefix (cell_at (self, i - 1), " S-1-"))
    return TRUE;
  if (row->is_thread && i == self->cells->len - 1 && row->depth == 0)
    return !g_str_has_prefix (cell, "0x") && (row->has_frame || strchr (cell, '!') == NULL);
  return strchr (cell, ',') != NULL;
}

/* Whether cell @i goes on with a name that began in the cell before it. */
static gboolean
continues_name (const GbXperfSheet *self, const Row *row, guint i)
{
  const char *before = cell_at (self, i - 1);

  return i > TIME_CELL + 1
         && (row->depth > 0 || row->is_mark
             || (g_str_has_suffix (cell_at (self, i), ")") && i == TIME_CELL + 2
                 && !g_ascii_isdigit (*before)));
}

/* Puts back a span's outer quotes, and the second quote of each empty field in it. */
static void
append_span (GbXperfSheet *self, guint i)
{
  const char *cell = cell_at (self, i);
  gboolean is_open = self->ended_in_cell && i == self->cells->len - 1;

  g_string_append (self->line, i > 0 ? " \"" : "");
  for (const char *c = cell; *c != '\0'; c++)
    {
      g_string_append_c (self->line, *c);
      if (*c == '"' && c > cell && c[-1] == ' ' && (c[1] == ',' || (c[1] == '\0' && is_open)))
        g_string_append_c (self->line, '"');
    }
  g_string_append (self->line, is_open ? "" : "\"");
}

static void
append_cell (GbXperfSheet *self, Row *row, guint i)
{
  const char *cell = cell_at (self, i);
  GString *line = self->line;

  g_string_append_c (line, ',');
  if (is_converted (cell))
    {
      gsize start = g_string_append (line, had_space (self, row, i) ? " " : "")->len;

      if (!is_number (cell))
        g_string_append (line, row->depth > 0 ? get_truth (cell) : cell);
      else if ((row->is_mark && i > TIME_CELL) || !append_whole_number (self, cell, i))
        g_strdelimit (g_string_append (line, cell)->str + start, ",", '.');
    }
  else if (strchr (cell, ',') != NULL && strchr (cell, '"') != NULL)
    append_span (self, i);
  else if (had_quotes (self, row, i))
    g_string_append_printf (line, " \"%s\"", cell);
  else
    g_string_append (g_string_append (line, *cell == '"' ? " " : ""), cell);

  self->changed_name |= (row->is_trimmed && continues_name (self, row, i))
                        || g_str_equal (cell, "#NAME?") || g_str_has_prefix (cell, "Err:5");
  row->has_frame |= strchr (cell, '!') != NULL;
  for (const char *c = cell; (c = strpbrk (c, "<(>)")) != NULL; c++)
    row->depth = MAX (row->depth + (*c == '<' || *c == '(' ? 1 : -1), 0);
}

/* A process's last two columns name its package, and look like padding if it has none. */
static gboolean
lost_package_cells (const GbXperfSheet *self)
{
  const char *cell = self->cells->len > 1 ? cell_at (self, self->cells->len - 2) : NULL;
  const char *name, *quote;
  guint n_underscores = 0;

  if (self->ended_in_cell || cell == NULL)
    return !self->ended_in_cell;
  cell = gb_scan_skip_blanks (cell);
  quote = g_str_has_suffix (cell, "\"") ? NULL : strrchr (cell, '"');
  name = quote != NULL ? quote + 1 : cell;
  for (const char *c = name; (c = strchr (c, '_')) != NULL; c++)
    n_underscores++;
  return *cell != '\0' && !g_str_equal (cell, "\"\"")
         && (n_underscores != 4 || strpbrk (name, " \\") != NULL);
}

static void
join_converted (GbXperfSheet *self, const char *name)
{
  Row row = { .is_mark = g_str_equal (name, "Mark"),
              .is_process = g_str_has_prefix (name, "P-"),
              .is_thread = g_str_has_prefix (name, "T-"),
              .is_trimmed = TRUE };

  for (guint i = 0; i < self->cells->len; i++)
    row.is_trimmed &= *cell_at (self, i) != ' ';
  for (guint i = TIME_CELL; i < self->cells->len; i++)
    append_cell (self, &row, i);
  if (row.is_process && !g_hash_table_contains (self->without_packages, name)
      && lost_package_cells (self))
    g_string_append (self->line, ", , ");
}

static void
join (GbXperfSheet *self)
{
  const char *name = gb_scan_skip_blanks (cell_at (self, 0));
  const char *time = self->cells->len > TIME_CELL ? cell_at (self, TIME_CELL) : "";
  gboolean is_whole = strchr (name, ',') != NULL;
  gboolean is_header = !is_number (time) && gb_xperf_is_time_title (time, strlen (time));

  if (self->began_in_cell)
    append_span (self, 0);
  else
    g_string_append (self->line, name);
  if (self->began_in_cell || (!is_whole && is_number (time)))
    {
      join_converted (self, name);
      return;
    }

  self->ended_in_cell = FALSE;
  for (guint i = 1; i < self->cells->len; i++)
    {
      g_string_append_c (self->line, is_whole ? self->separator : ',');
      g_string_append (self->line, is_header && *cell_at (self, i) != ' ' ? " " : "");
      g_string_append (self->line, cell_at (self, i));
    }
}

char *
gb_xperf_sheet_restore (GbXperfSheet *self, char *text, gsize *length)
{
  self->changed_name = FALSE;
  if (G_UNLIKELY (!self->is_confirmed))
    {
      /* Excel's hint.  The rows show the separator as well. */
      if (g_ascii_strncasecmp (text + (*text == '"'), "sep=", 4) == 0)
        {
          *text = '\0';
          *length = 0;
        }
      self->separator = guess_separator (text, *length);
      self->is_unpadded |= g_str_equal (text, "BeginHeader");
      self->was_saved = FALSE;
    }
  self->is_spaced = self->is_spaced || shows_added_spaces (self, text);
  self->was_saved = self->was_saved || self->is_spaced || self->ended_in_cell
                    || bears_marks (self, text, *length);
  if (G_LIKELY (!self->was_saved))
    return text;

  self->began_in_cell = self->ended_in_cell;
  split (self, text, *length);
  g_string_truncate (self->line, 0);
  if (self->cells->len > 0)
    {
      drop_added_cells (self);
      join (self);
    }
  self->is_confirmed |=
      g_str_equal (self->line->str, "BeginHeader") && text[*length - 1] == self->separator;
  *length = self->line->len;
  return self->line->str;
}

void
gb_xperf_sheet_note_no_packages (GbXperfSheet *self, const char *name)
{
  g_hash_table_add (self->without_packages, g_strdup (name));
}

void
gb_xperf_sheet_confirm (GbXperfSheet *self)
{
  self->is_confirmed = TRUE;
}

gboolean
gb_xperf_sheet_was_saved (GbXperfSheet *self)
{
  return self->was_saved;
}

gboolean
gb_xperf_sheet_changed_name (GbXperfSheet *self)
{
  return self->changed_name;
}
