/* gb-footprint.h: the memory footprint report, as a plain tree.
 *
 * The top level is a fixed list of figures (total, in use, available, ...), which overlap and must
 * not be added up.  Below each are its largest owners, which do add up to their parent.  A report
 * describes one snapshot, owns all its data and refers to no trace.
 */
#pragma once

#include "analysis/report/gb-footprint-node.h"

typedef struct
{
  char *snapshot;          /* the one described; NULL for a trace with only pool or counter data */
  char *baseline_snapshot; /* likewise */
  gboolean has_baseline;
  GStrv snapshots;    /* all those of the trace, in time order */
  GStrv notes;        /* sentences on what the figures cover */
  GPtrArray *figures; /* GbFootprintNodes */
} GbFootprint;

#define GB_FOOTPRINT_DEFAULT_LIMIT 10

typedef struct
{
  const char *snapshot;          /* NULL for the last */
  GbTrace *baseline;             /* NULL for none; may be the trace itself */
  const char *baseline_snapshot; /* NULL for the baseline's last */
  guint limit;                   /* owners under each node, the rest in one more row; 0 for all */
} GbFootprintOptions;

/* Cheap.  TRUE if @trace has a resident set, pool allocations or page-list counters. */
gboolean gb_footprint_is_available (GbTrace *trace);

/* Blocks.  Fails with GB_ERROR_UNAVAILABLE for a trace with no such data.  In a comparison,
 * processes are matched by name. */
GbFootprint *gb_footprint_new (GbTrace *trace, const GbFootprintOptions *options,
                               GCancellable *cancellable, GError **error);
void gb_footprint_free (GbFootprint *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbFootprint, gb_footprint_free)
