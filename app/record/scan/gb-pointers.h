/* gb-pointers.h: finds the pointers to a stopped process's blocks. */
#pragma once

#include "base/gb-progress.h"
#include "record/scan/gb-heap-graph.h"
#include "record/scan/gb-symbol-cache.h"

typedef struct
{
  guint32 pid;
  const GArray *threads; /* GbFrozenThreads */
  const GbScanSubject *subject;
  GbSymbolCache *symbols;
  gboolean names_globals; /* otherwise all those of one image are one root */
  GbProgress *progress;
  GCancellable *cancellable;
} GbPointerSearch;

GbHeapGraph *gb_pointer_search_run (const GbPointerSearch *search, GError **error);
