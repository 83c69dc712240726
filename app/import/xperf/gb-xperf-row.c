/* gb-xperf-row.c: turns the text of an event row into values.
 *
 * The format is not CSV: quotes have no escapes, and names and command lines keep their commas.
 * So each column is cut by what it is known to hold.
 */
#include "import/xperf/gb-xperf-row.h"

#include "import/gb-digits.h"
#include "import/xperf/gb-xperf-sheet.h"

#define BIT(column) (1u << GB_XPERF_COLUMN_##column)
#define RANGE (BIT (PROCESS) | BIT (ADDRESS) | BIT (END))

typedef struct
{
  const char *begin;
  const char *end;
} Field;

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
find_command_end (const GbXperfLayout *layout, const char *text)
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
find_end (const GbXperfLayout *layout, GbXperfColumn column, const char *text)
{
  if (column == GB_XPERF_COLUMN_PROCESS)
    return find_end_after (text, ')');
  if (column == GB_XPERF_COLUMN_COMMAND)
    return find_command_end (layout, text);
  if (column == GB_XPERF_COLUMN_MARK)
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
read_field (GbXperfParser *self, GbXperfColumn column, Field field, GbXperfRow *row, guint64 *end)
{
  GbXperfSubject subject = row->kind->subject;

  switch (column)
    {
    case GB_XPERF_COLUMN_PROCESS:
      return read_process (self, field, row);
    case GB_XPERF_COLUMN_THREAD:
      return read_id (field, &row->tid);
    case GB_XPERF_COLUMN_PARENT:
      return read_id (field, &row->parent_pid);
    case GB_XPERF_COLUMN_ADDRESS:
      return read_number (field, TRUE, &row->address);
    case GB_XPERF_COLUMN_END:
      return read_number (field, TRUE, end);
    case GB_XPERF_COLUMN_METADATA:
      return read_number (field, TRUE, &row->metadata);
    case GB_XPERF_COLUMN_SIZE:
      return read_number (field, subject != GB_XPERF_CONTIGUOUS && subject != GB_XPERF_OTHER,
                          &row->size);
    case GB_XPERF_COLUMN_HEAP:
      return read_number (field, TRUE, &row->heap);
    case GB_XPERF_COLUMN_FLAGS:
      return read_flags (field, &row->flags);
    case GB_XPERF_COLUMN_PATH:
      row->path = intern (self, unquote (field));
      return TRUE;
    case GB_XPERF_COLUMN_TYPE:
    case GB_XPERF_COLUMN_COMMAND:
    case GB_XPERF_COLUMN_MARK:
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
gb_xperf_parser_read (GbXperfParser *self, GbXperfLayout *layout, const char *fields,
                      GbXperfRow *row)
{
  guint64 end = 0;
  guint found = 0;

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
  if ((layout->needed & ~found) != 0)
    return FALSE;

  if ((found & RANGE) == RANGE && end >= row->address)
    row->size = end - row->address;
  else if ((layout->needed & BIT (END)) != 0)
    return FALSE;
  row->is_null = (found & BIT (ADDRESS)) != 0 && row->address == 0;
  if (layout->kind.subject == GB_XPERF_THREAD)
    row->text = read_thread_name (self, fields);
  return row->address + row->size >= row->address;
}
