/* gb-contents-private.h: finds the pointers that a stopped process's blocks hold. */
#pragma once

#include "base/containers/gb-range-map.h"
#include "base/gb-progress.h"
#include "record/scan/gb-block-index.h"
#include "record/scan/gb-edges-private.h"

#include <gio/gio.h>

typedef struct
{
  const char *folder; /* as for gb_remote_new() */
  const GbBlockIndex *index;
  const GbRangeMap *frozen; /* where a vtable can lie */
  GbProgress *progress;
  GCancellable *cancellable;

  /* Filled in, for each block. */
  guint8 *shapes;
  guint32 *first_edges;
} GbContentsSearch;

/* Sets @edges, whose items the caller frees even on failure. */
gboolean gb_contents_read (const GbContentsSearch *search, GbEdges *edges, GError **error);
