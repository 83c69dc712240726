/* gb-json.h: whole JSON documents, which json-glib builds.  Rows are streamed: gb-row-writer.h. */
#pragma once

#include <json-glib/json-glib.h>

/* An array of the NULL-terminated @texts. */
JsonArray *gb_json_array_from_strv (char *const *texts);

/* Appends @document, indented and with a line end.  Text in it is safe to show on a terminal. */
void gb_json_append (GString *out, JsonObject *document);
