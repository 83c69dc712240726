/* gb-json.c: whole JSON documents. */
#include "export/gb-json.h"

#include "export/gb-escape.h"

JsonArray *
gb_json_array_from_strv (char *const *texts)
{
  JsonArray *array = json_array_new ();

  for (; *texts != NULL; texts++)
    json_array_add_string_element (array, *texts);
  return array;
}

/* json-glib puts a space before each colon, and gives 17 digits where fewer make the same number.
 * It writes one value on each line, so neither pattern can match inside a string. */
#define UNTIDY "^ *\"(?:[^\"\\\\]|\\\\.)*+\"\\K (?=:)|(?<=[ -])\\d+\\.\\d{9,}(?:e-\\d+)?(?=,?$)"

static gboolean
tidy (const GMatchInfo *match, GString *out, gpointer unused)
{
  g_autofree char *found = g_match_info_fetch (match, 0);
  double number = g_ascii_strtod (found, NULL);
  char shorter[G_ASCII_DTOSTR_BUF_SIZE];

  g_ascii_formatd (shorter, sizeof shorter, "%.15g", number);
  if (*found != ' ')
    g_string_append (out, g_ascii_strtod (shorter, NULL) == number ? shorter : found);
  return FALSE;
}

void
gb_json_append (GString *out, JsonObject *document)
{
  g_autoptr (JsonNode) root = json_node_init_object (json_node_alloc (), document);
  g_autofree char *raw = json_to_string (root, TRUE);
  g_autoptr (GRegex) untidy = g_regex_new (UNTIDY, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
  g_autofree char *text = g_regex_replace_eval (untidy, raw, -1, 0, 0, tidy, NULL, NULL);

  gb_escape_json_document (out, text);
  g_string_append_c (out, '\n');
}
