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

void
gb_json_append (GString *out, JsonObject *document)
{
  g_autoptr (JsonNode) root = json_node_init_object (json_node_alloc (), document);
  g_autofree char *text = json_to_string (root, TRUE);

  gb_escape_json_document (out, text);
  g_string_append_c (out, '\n');
}
