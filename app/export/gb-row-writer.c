/* gb-row-writer.c: flat rows as aligned text, CSV or JSON.
 *
 * Text keeps its first rows as cells, the header among them, until the widths are known.  A longer
 * cell after that widens its column from there on.
 */
#include "export/gb-row-writer.h"

#include "export/gb-escape.h"

#include <errno.h>
#include <math.h>

#define N_HELD_ROWS 1000
#define MAX_WIDTH 60 /* a wider cell is written whole, but does not stretch the other rows */

typedef struct
{
  char *key; /* for JSON, with its quotes and colon */
  guint width;
  gboolean is_number;
} Column;

struct GbRowWriter
{
  FILE *stream;
  GbRowFormat format;
  gint64 time_scale;
  Column *columns;
  guint n_columns;
  guint column; /* of the next cell */
  guint64 n_rows;
  GString *line;
  GString *scratch;
  GPtrArray *held; /* the escaped cells of text that are still to be written */
};

gboolean
gb_format_parse (GbRowFormat *self, const char *text, GError **error)
{
  if (text == NULL || g_str_equal (text, "text"))
    *self = GB_FORMAT_TEXT;
  else if (g_str_equal (text, "csv"))
    *self = GB_FORMAT_CSV;
  else if (g_str_equal (text, "json"))
    *self = GB_FORMAT_JSON;
  else
    return gb_fail (error, GB_ERROR_USAGE, _ ("--format takes text, csv or json, not \"%s\""),
                    text);
  return TRUE;
}

gboolean
gb_stream_check (FILE *stream, GError **error)
{
  int code = errno;

  if (!ferror (stream))
    return TRUE;
  g_set_error (error, G_FILE_ERROR, g_file_error_from_errno (code),
               _ ("Cannot write the output: %s"), g_strerror (code));
  return FALSE;
}

static void
write_line (GbRowWriter *self)
{
  fwrite (self->line->str, 1, self->line->len, self->stream);
  g_string_truncate (self->line, 0);
}

static void
end_csv_line (GbRowWriter *self)
{
  /* Readers skip an empty line. */
  g_string_append (self->line, self->line->len == 0 ? "\"\"\n" : "\n");
}

GbRowWriter *
gb_row_writer_new (FILE *stream, GbRowFormat format, const char *const *names, gint64 time_scale)
{
  GbRowWriter *self = g_new0 (GbRowWriter, 1);

  self->stream = stream;
  self->format = format;
  self->time_scale = time_scale;
  self->n_columns = g_strv_length ((GStrv) names);
  self->columns = g_new0 (Column, self->n_columns);
  self->line = g_string_new (NULL);
  self->scratch = g_string_new (NULL);
  self->held = g_ptr_array_new_with_free_func (g_free);

  for (guint i = 0; i < self->n_columns; i++)
    if (format == GB_FORMAT_JSON)
      {
        gb_escape_json (g_string_truncate (self->scratch, 0), names[i]);
        self->columns[i].key = g_strconcat (self->scratch->str, ": ", NULL);
      }
    else
      gb_row_writer_add_text (self, names[i], FALSE);
  if (format == GB_FORMAT_CSV)
    end_csv_line (self);
  write_line (self);
  self->column = 0;
  return self;
}

void
gb_row_writer_free (GbRowWriter *self)
{
  for (guint i = 0; i < self->n_columns; i++)
    g_free (self->columns[i].key);
  g_free (self->columns);
  g_string_free (self->line, TRUE);
  g_string_free (self->scratch, TRUE);
  g_ptr_array_unref (self->held);
  g_free (self);
}

static void
begin_cell (GbRowWriter *self)
{
  if (self->format == GB_FORMAT_JSON)
    {
      g_string_append (self->line, self->column > 0   ? ", "
                                   : self->n_rows > 0 ? ",\n  {"
                                                      : "[\n  {");
      g_string_append (self->line, self->columns[self->column].key);
    }
  else if (self->format == GB_FORMAT_CSV && self->column > 0)
    g_string_append_c (self->line, ',');
  self->column++;
}

static void
hold_cell (GbRowWriter *self, const char *text, gboolean is_number)
{
  Column *column = &self->columns[self->column++];
  guint width;

  gb_escape_terminal (self->line, text);
  width = gb_text_get_width (self->line->str);
  column->width = CLAMP (width, column->width, MAX_WIDTH);
  column->is_number |= is_number;
  g_ptr_array_add (self->held, g_strdup (self->line->str));
  g_string_truncate (self->line, 0);
}

/* @text is a number in every format, or with @text empty, nothing. */
static void
add_number (GbRowWriter *self, const char *text)
{
  if (self->format == GB_FORMAT_TEXT)
    {
      hold_cell (self, text, *text != '\0');
      return;
    }
  begin_cell (self);
  g_string_append (self->line, *text == '\0' && self->format == GB_FORMAT_JSON ? "null" : text);
}

void
gb_row_writer_add_text (GbRowWriter *self, const char *text, gboolean is_number)
{
  if (self->format == GB_FORMAT_TEXT)
    {
      hold_cell (self, text, is_number);
      return;
    }
  begin_cell (self);
  (self->format == GB_FORMAT_JSON ? gb_escape_json : gb_escape_csv) (self->line, text);
}

static void
add_json_stack (GbRowWriter *self, const GbValue *value)
{
  begin_cell (self);
  g_string_append_c (self->line, '[');
  for (guint i = 0; i < value->n_frames; i++)
    gb_escape_json (g_string_append (self->line, i > 0 ? ", " : ""), value->frames[i]);
  g_string_append_c (self->line, ']');
}

void
gb_row_writer_add (GbRowWriter *self, const GbValue *value)
{
  gboolean is_json = self->format == GB_FORMAT_JSON;

  if (value->absent)
    add_number (self, "");
  else if (value->type == GB_TYPE_TEXT)
    gb_row_writer_add_text (self, value->text, FALSE);
  else if (value->type == GB_TYPE_STACK && is_json)
    add_json_stack (self, value);
  else
    {
      gb_value_append_plain (value, self->time_scale, g_string_truncate (self->scratch, 0));
      if (value->type == GB_TYPE_STACK
          || (is_json && (value->type == GB_TYPE_LABEL || value->type == GB_TYPE_ADDRESS)))
        gb_row_writer_add_text (self, self->scratch->str, FALSE);
      else
        add_number (self, self->scratch->str);
    }
}

void
gb_row_writer_add_real (GbRowWriter *self, double value)
{
  char text[G_ASCII_DTOSTR_BUF_SIZE] = "";

  /* The short form, unless that would read back as another number. */
  if (isfinite (value)
      && g_ascii_strtod (g_ascii_formatd (text, sizeof text, "%.15g", value), NULL) != value)
    g_ascii_dtostr (text, sizeof text, value);
  add_number (self, text);
}

static void
write_held (GbRowWriter *self)
{
  for (guint i = 0; i < self->held->len; i++)
    {
      const Column *column = &self->columns[i % self->n_columns];
      const char *cell = self->held->pdata[i];
      int padding = MAX ((int) column->width - (int) gb_text_get_width (cell), 0);

      g_string_append_printf (self->line, "%*s%s%*s", column->is_number ? padding : 0, "", cell,
                              column->is_number ? 2 : padding + 2, "");
      if ((i + 1) % self->n_columns != 0)
        continue;
      while (self->line->len > 0 && self->line->str[self->line->len - 1] == ' ')
        g_string_truncate (self->line, self->line->len - 1);
      g_string_append_c (self->line, '\n');
      write_line (self);
    }
  g_ptr_array_set_size (self->held, 0);
}

gboolean
gb_row_writer_end_row (GbRowWriter *self, GError **error)
{
  self->column = 0;
  self->n_rows++;
  if (self->format == GB_FORMAT_JSON)
    g_string_append_c (self->line, '}');
  else if (self->format == GB_FORMAT_CSV)
    end_csv_line (self);
  else if (self->n_rows >= N_HELD_ROWS)
    write_held (self);
  write_line (self);
  return gb_stream_check (self->stream, error);
}

gboolean
gb_row_writer_finish (GbRowWriter *self, GError **error)
{
  write_held (self);
  if (self->format == GB_FORMAT_JSON)
    fputs (self->n_rows > 0 ? "\n]\n" : "[]\n", self->stream);
  return gb_stream_check (self->stream, error);
}

/* The fields that a comparison also gives before and after, in columns that follow all the others.
 */
static GArray *
list_compared (GbResult *result)
{
  GArray *compared = g_array_new (FALSE, FALSE, sizeof (guint));
  guint n_fields;
  const GbField *fields = gb_result_get_fields (result, &n_fields);

  for (guint i = gb_result_count_groups (result); i < n_fields && gb_result_compares (result); i++)
    if (gb_field_is_amount (&fields[i]))
      g_array_append_val (compared, i);
  return compared;
}

gboolean
gb_export_rows (FILE *stream, GbRowFormat format, GbResult *result, gint64 time_scale,
                GError **error)
{
  guint n_fields;
  const GbField *fields = gb_result_get_fields (result, &n_fields);
  g_autoptr (GArray) compared = list_compared (result);
  g_auto (GStrv) ids = g_new0 (char *, n_fields + 2 * compared->len + 1);
  g_autoptr (GbRowWriter) writer = NULL;
  GError *failure = NULL;
  const GbValue *values;

  for (guint i = 0; i < n_fields; i++)
    ids[i] = gb_field_dup_id (&fields[i]);
  for (guint i = 0; i < 2 * compared->len; i++)
    ids[n_fields + i] = g_strconcat (ids[g_array_index (compared, guint, i / 2)],
                                     i % 2 ? "_after" : "_before", NULL);
  writer = gb_row_writer_new (stream, format, (const char **) ids, time_scale);
  while (failure == NULL && (values = gb_result_next (result, &failure)) != NULL)
    {
      for (guint i = 0; i < n_fields; i++)
        gb_row_writer_add (writer, &values[i]);
      for (guint i = 0; i < compared->len; i++)
        {
          GbValue before, after;

          gb_result_get_sides (result, g_array_index (compared, guint, i), &before, &after);
          gb_row_writer_add (writer, &before);
          gb_row_writer_add (writer, &after);
        }
      gb_row_writer_end_row (writer, &failure);
    }
  if (failure == NULL)
    return gb_row_writer_finish (writer, error);
  g_propagate_error (error, failure);
  return FALSE;
}
