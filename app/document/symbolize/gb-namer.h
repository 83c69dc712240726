/* gb-namer.h: names the ELF locations of a growing catalog, each once.  For one thread at a time.
 */
#pragma once

#include "base/gb-progress.h"
#include "store/gb-writer.h"
#include "symbols/elf/gb-binaries.h"

typedef struct GbNamer GbNamer;

/* Borrows @binaries.  @trace is the path of the capture. */
GbNamer *gb_namer_new (const char *trace, GbBinaries *binaries);
void gb_namer_free (GbNamer *self);

/* Notes the locations that are new in @catalog.  Quick. */
void gb_namer_take (GbNamer *self, const GbCatalog *catalog);

/* Finds their names.  Slow, but needs nothing of the catalog apart from its strings. */
gboolean gb_namer_run (GbNamer *self, GbProgress *progress, GCancellable *cancellable,
                       GError **error);

/* Gives all the names and warnings so far to a writer that is about to finish. */
void gb_namer_give (GbNamer *self, GbWriter *writer);
