/* gb-footprint-node.h: a figure of the footprint report, or one of its owners. */
#pragma once

#include "analysis/view/gb-view.h"

typedef struct
{
  const char *id;   /* of a fixed figure: "total", "in_use", ...; NULL for an owner */
  const char *help; /* of a fixed figure, translated; NULL for an owner */
  char *label;      /* for an owner, text from the trace */
  gboolean known;   /* FALSE if the trace does not say: size is then 0 and is not to be shown */
  gint64 size;      /* bytes */
  gboolean baseline_known;
  gint64 baseline;     /* bytes */
  GbView *view;        /* the rows behind it, or NULL */
  GPtrArray *children; /* GbFootprintNodes, the largest (or most changed) first; never NULL */
} GbFootprintNode;

/* The growth since the baseline.  FALSE if either size is unknown: @bytes is not to be shown. */
gboolean gb_footprint_node_get_change (const GbFootprintNode *self, gint64 *bytes);
