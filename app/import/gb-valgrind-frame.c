/* gb-valgrind-frame.c: a frame as Valgrind's tools write it.  Names hold spaces, colons and
 * brackets, so it is split from the right. */
#include "import/gb-valgrind-frame.h"

#include "import/gb-digits.h"

/* Takes ":NUMBER" off the end of @text. */
static gboolean
take_number (char *text, guint64 *number)
{
  char *colon = strrchr (text, ':');
  const char *digits = colon != NULL ? colon + 1 : "";
  guint64 value;

  if (colon == NULL || !gb_scan_decimal (&digits, &value) || *digits != '\0')
    return FALSE;
  *colon = '\0';
  *number = value;
  return TRUE;
}

/* Takes the part in brackets off the end of @text, if it is a place. */
static void
split_place (GbWriter *writer, char *text, GbSymbol *symbol, guint32 *module)
{
  char *end = text + strlen (text), *open = end;
  guint64 line;
  int depth = 0;

  if (end == text || end[-1] != ')')
    return;
  do
    {
      open--;
      depth += (*open == ')') - (*open == '(');
    }
  while (depth > 0 && open > text);
  if (open == text || open[-1] != ' ')
    return;

  end[-1] = '\0';
  if (g_str_has_prefix (open, "(in ") || g_str_has_prefix (open, "(within "))
    *module = gb_writer_module (
        writer, &(GbModule){ GB_MODULE_NAMED, gb_writer_string (writer, strchr (open, ' ') + 1) });
  else if (take_number (open, &line))
    {
      take_number (open, &line);
      symbol->file = g_str_equal (open, "(???") ? 0 : gb_writer_string (writer, open + 1);
      symbol->line = line;
    }
  else if (!g_str_equal (open, "(???"))
    {
      end[-1] = ')';
      return;
    }
  open[-1] = '\0';
}

guint32
gb_import_valgrind_frame (GbWriter *writer, const char *text)
{
  const char *c = g_str_has_prefix (text, "0x") ? text + 2 : NULL;
  g_autofree char *function = NULL;
  GbSymbol symbol = { 0 };
  guint64 address = 0;
  guint32 module = 0;

  if (c != NULL && gb_scan_hex (&c, &address) && *c == ':')
    text = gb_scan_skip_blanks (c + 1);
  function = g_strdup (text);
  split_place (writer, function, &symbol, &module);
  if (!g_str_equal (function, "???"))
    symbol.function = gb_writer_string (writer, function);
  return gb_writer_add_location (writer, module, address, &symbol, symbol.function != 0);
}
