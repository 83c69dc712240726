/* gb-names.h: the names of code, made short for people. */
#pragma once

#include <glib.h>

/* A function, or a frame's "module!function", without its return type, parameters and template
 * arguments: "std::vector<…>::push_back".  Text that is no such name comes back as it is. */
char *gb_shorten_function (const char *name);

/* "file:line" without the file's folders. */
char *gb_shorten_line (const char *line);
