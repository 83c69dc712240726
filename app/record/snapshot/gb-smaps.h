/* gb-smaps.h: a process's mappings, and what kind of memory each one is. */
#pragma once

#include "base/containers/gb-strings.h"
#include "record/snapshot/gb-mapping.h"

/* Reads one line of maps, or the first of a mapping in smaps.  The name points into @line. */
gboolean gb_mapping_parse (GbMapping *self, const char *line);

/* The GbMappings of the process at @folder, by address, or NULL with errno set.  Their names
 * belong to @names.  Sets @damaged if reading stopped early or a line made no sense. */
GArray *gb_smaps_read (const char *folder, GbStrings *names, gboolean *damaged);
