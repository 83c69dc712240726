/* gb-settings-file.c: what the readers of profiles, stack tags and suppressions share. */
#include "settings/gb-settings-file.h"

#include "base/io/gb-lines.h"

#define NOTE_LIMIT 100

GBytes *
gb_settings_read (const char *path, GError **error)
{
  g_autoptr (GFile) file = g_file_new_for_path (path);
  g_autoptr (GFileInputStream) stream = g_file_read (file, NULL, error);
  g_autofree guint8 *buffer = g_malloc (GB_SETTINGS_SIZE_LIMIT + 1);
  gsize length;

  if (stream == NULL
      || !g_input_stream_read_all (G_INPUT_STREAM (stream), buffer, GB_SETTINGS_SIZE_LIMIT + 1,
                                   &length, NULL, error))
    return NULL;
  return g_bytes_new (buffer, length);
}

char *
gb_settings_decode (GBytes *bytes, const char *name, GError **error)
{
  g_autoptr (GbInput) input = gb_input_new_for_bytes (bytes);
  g_autoptr (GbLines) lines = gb_lines_new (input);
  g_autoptr (GString) text = g_string_new (NULL);
  GError *trouble = NULL;
  const char *line;
  gsize length;

  if (g_bytes_get_size (bytes) > GB_SETTINGS_SIZE_LIMIT)
    gb_fail (&trouble, GB_ERROR_LIMIT, _ ("%s is larger than %d MB, the limit for such a file"),
             name, GB_SETTINGS_SIZE_LIMIT >> 20);
  while (trouble == NULL && (line = gb_lines_next (lines, &length, &trouble)) != NULL)
    g_string_append_c (g_string_append_len (text, line, length), '\n');
  if (trouble != NULL)
    {
      g_propagate_error (error, trouble);
      return NULL;
    }

  /* A stray NUL would otherwise hide the rest of the file. */
  for (gsize i = 0; i < text->len; i++)
    if (text->str[i] == '\0')
      text->str[i] = ' ';
  return g_string_free (g_steal_pointer (&text), FALSE);
}

static char *G_GNUC_PRINTF (3, 0)
    dup_message (const char *name, guint line, const char *format, va_list arguments)
{
  g_autofree char *shown = g_utf8_make_valid (name, -1);
  g_autofree char *text = g_strdup_vprintf (format, arguments);

  return g_strdup_printf (_ ("%s, line %u: %s"), shown, line, text);
}

gboolean
gb_settings_fail (GError **error, const char *name, guint line, const char *format, ...)
{
  g_autofree char *message = NULL;
  va_list arguments;

  va_start (arguments, format);
  message = dup_message (name, line, format, arguments);
  va_end (arguments);
  return gb_fail (error, GB_ERROR_DAMAGED, "%s", message);
}

void
gb_settings_note (GPtrArray *notes, const char *name, guint line, const char *format, ...)
{
  va_list arguments;

  if (notes == NULL || notes->len > NOTE_LIMIT)
    return;
  va_start (arguments, format);
  if (notes->len == NOTE_LIMIT)
    g_ptr_array_add (notes, g_strdup (_ ("Further notes are left out")));
  else
    g_ptr_array_add (notes, dup_message (name, line, format, arguments));
  va_end (arguments);
}
