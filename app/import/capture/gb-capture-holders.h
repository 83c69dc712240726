/* gb-capture-holders.h: from a scan's dominators to the rows of the holders table. */
#pragma once

#include "capture/gb-scan-format.h"
#include "store/gb-writer.h"

typedef struct
{
  guint64 address;
  guint32 holder; /* the number of an entry, or of a root; unchecked */
  guint8 reach;
  guint8 is_by_root;
} GbScannedBlock;

void gb_capture_name_reaches (GbWriter *writer, guint32 names[GB_N_REACHES]);

/* Writes a row for each of @entries, which are in order of address, that is @process's own block.
 * @roots has their names as strings.  FALSE, with no rows, if the holders form no tree. */
gboolean gb_capture_write_holders (GbWriter *writer, guint32 process, const char *snapshot,
                                   const GArray *entries, const GArray *roots);
