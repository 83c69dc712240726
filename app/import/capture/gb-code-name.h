/* gb-code-name.h: what a runtime's name for a piece of generated code says. */
#pragma once

#include "store/gb-writer.h"

/* Names @location after @text, the end of a line of a perf map.  Its module becomes the script or
 * assembly if the text tells, and otherwise "[jit]". */
void gb_code_name_location (GbWriter *writer, guint32 location, const char *text);
