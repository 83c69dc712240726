/* gb-escape.c: keeps text from a trace from being obeyed where it is written. */
#include "export/gb-escape.h"

#include <string.h>

#define REPLACEMENT 0xfffd

static gboolean
is_dangerous (gunichar c)
{
  return c < 0x20 || (c >= 0x7f && c < 0xa0) || (c >= 0x2028 && c <= 0x202e)
         || (c >= 0x2066 && c <= 0x2069);
}

/* Copies the run of ASCII that no format minds, then takes one character.  0 at the end. */
static gunichar
copy_until_special (GString *out, const char **text)
{
  const char *at = *text;
  gunichar c;

  while (*at >= 0x20 && *at < 0x7f && *at != '"' && *at != '\\')
    at++;
  g_string_append_len (out, *text, at - *text);
  if (*at == '\0')
    return 0;
  c = g_utf8_get_char_validated (at, -1);
  *text = c < (gunichar) -2 ? g_utf8_next_char (at) : at + 1;
  return c < (gunichar) -2 ? c : REPLACEMENT;
}

static void
append_shown (GString *out, gunichar c)
{
  if (is_dangerous (c))
    g_string_append_printf (out, c < 0x100 ? "\\x%02x" : "\\u%04x", c);
  else
    g_string_append_unichar (out, c);
}

void
gb_escape_terminal (GString *out, const char *text)
{
  gunichar c;

  while ((c = copy_until_special (out, &text)) != 0)
    append_shown (out, c);
}

void
gb_escape_csv (GString *out, const char *text)
{
  const char *start = text + strspn (text, " \n");
  gboolean is_quoted = strpbrk (text, ",;\"\t\n") != NULL;
  gunichar c;

  if (is_quoted)
    g_string_append_c (out, '"');
  if (*start != '\0' && strchr ("=+-@\t", *start) != NULL)
    g_string_append_c (out, '\'');
  while ((c = copy_until_special (out, &text)) != 0)
    if (c == '"')
      g_string_append (out, "\"\"");
    else if (c == '\n' || c == '\t')
      g_string_append_c (out, (char) c);
    else
      append_shown (out, c);
  if (is_quoted)
    g_string_append_c (out, '"');
}

void
gb_escape_json (GString *out, const char *text)
{
  gunichar c;

  g_string_append_c (out, '"');
  while ((c = copy_until_special (out, &text)) != 0)
    if (c == '"' || c == '\\')
      g_string_append_c (g_string_append_c (out, '\\'), (char) c);
    else if (is_dangerous (c))
      g_string_append_printf (out, "\\u%04x", c);
    else
      g_string_append_unichar (out, c);
  g_string_append_c (out, '"');
}

void
gb_escape_json_document (GString *out, const char *json)
{
  gunichar c;

  while ((c = copy_until_special (out, &json)) != 0)
    if (c != '\n' && is_dangerous (c))
      g_string_append_printf (out, "\\u%04x", c);
    else
      g_string_append_unichar (out, c);
}

guint
gb_text_get_width (const char *text)
{
  guint width = 0;

  for (; *text != '\0'; text = g_utf8_next_char (text))
    {
      gunichar c = g_utf8_get_char (text);

      width += c < 0x80 ? 1 : g_unichar_iszerowidth (c) ? 0 : g_unichar_iswide (c) ? 2 : 1;
    }
  return width;
}
