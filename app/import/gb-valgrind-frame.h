/* gb-valgrind-frame.h: a frame as Valgrind's tools, and those that imitate them, write it. */
#pragma once

#include "store/gb-writer.h"

/* A new location for "0xADDRESS: NAME (FILE:LINE)", with perhaps ":COLUMN", or for
 * "0xADDRESS: NAME (in PATH)".  All but the name may be missing, and "???" is unknown. */
guint32 gb_import_valgrind_frame (GbWriter *writer, const char *text);
