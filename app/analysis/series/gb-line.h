/* gb-line.h: the lines of a timeline, bin by bin. */
#pragma once

#include "analysis/schema/gb-table.h"

/* Arrays have a value for each bin.  For events, all three hold the count. */
typedef struct
{
  char *name;
  char *query;     /* selects its rows; NULL for "Other", the total and a whole table */
  gint64 *high;    /* its own highest level; for a whole stack of blocks, the same as the next */
  gint64 *stacked; /* its level when the total was highest: these add up to the total's high */
  gint64 *last;    /* its level on leaving the bin */
  char *shown;     /* its name for people, if that is another */
  gint64 peak;     /* its highest level in any bin, where `high` does not show it; or 0 */
} GbLine;

typedef struct
{
  GbShape shape;
  GbType type;   /* GB_TYPE_BYTES or GB_TYPE_COUNT */
  gint64 origin; /* bin i is [origin + i * step, origin + (i + 1) * step), clipped to the range */
  gint64 step;
  guint n_bins;
  guint n_lines;
  GbLine *lines; /* heaviest first, then perhaps "Other" */
  GbLine total;  /* meaningless where lines overlap: see is_additive */
  gboolean is_additive;
  gboolean is_estimate; /* from a sample */
  gint64 whole_from;    /* the trace is known to miss events of these lines before this time */
} GbSeries;
