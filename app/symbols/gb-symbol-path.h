/* gb-symbol-path.h: _NT_SYMBOL_PATH's syntax, as a flat list of places. */
#pragma once

#include <glib.h>

typedef struct
{
  char *location; /* a folder, or a URL without its final slash */
  char *cache;    /* for a server, the folder that keeps its downloads; else NULL */
  gboolean unreachable;
  guint n_tiers; /* of the store where it last had a file; 0 until then */
} GbSymbolPlace;

/* The GbSymbolPlaces of @text, which may be NULL, in order and each once.  A cache comes before
 * its server.  Every text is a valid path. */
GPtrArray *gb_symbol_path_parse (const char *text);
