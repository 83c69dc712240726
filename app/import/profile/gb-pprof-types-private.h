/* gb-pprof-types-private.h: what the values of a pprof file's samples mean. */
#pragma once

#include "import/profile/gb-pprof-message-private.h"
#include "store/gb-writer.h"

typedef struct
{
  guint32 measures;              /* GB_MEASURE_BITs */
  gsize position[GB_N_MEASURES]; /* of each of those among a sample's values */
  gboolean is_export;            /* Goldbar wrote it */
} GbPprofTypes;

/* Fails, naming the kind of profile, unless it is about memory.  Warns of what it leaves out. */
gboolean gb_pprof_types_read (GbPprofTypes *self, const Pprof__Profile *profile, GbWriter *writer,
                              GError **error);
