/* gb-capture-frames.h: the frames of a recording that can be dropped only once they have names. */
#pragma once

#include "store/gb-catalog.h"

/* Makes stacks end in the caller of operator new or delete, or of a function of goldbar.h.  Call
 * it between naming the locations and gb_writer_finish().  It leaves other formats alone. */
void gb_capture_trim_frames (GbCatalog *catalog);

/* How many of a location's @n @symbols remain when the wrappers inlined into it are dropped. */
guint gb_capture_count_kept_symbols (const GbCatalog *catalog, const GbSymbol *symbols, guint n);
