/* gb-finding.h: one thing worth knowing about a trace, with the code to blame for it.
 *
 * A finding owns all that it points to and refers to no trace, so it may go to another thread.
 * Texts for people are translated, and may hold any text of the trace.
 */
#pragma once

#include "analysis/view/gb-view.h"

#define GB_UNKNOWN G_MININT64  /* as a figure that does not apply, or that the trace lacks */
#define GB_MOST_CULPRITS 10    /* in a finding; a terminal shows fewer */
#define GB_FINDING_GAPS "gaps" /* the id of the one whose lines are sentences */

/* One line of a finding. */
typedef struct
{
  char *blame; /* the values of those columns in full, or NULL */
  char *blame_line;
  gint64 bytes;
  gint64 standard_error; /* the most that it can be, if the bytes are an estimate */
  gint64 count;

  char *amount; /* for people: "19.53 MB" */
  char *name;   /* "login", or what else the line is about: "Free heap" */
  char *place;  /* "stl.cpp:14", or NULL */
  char *remark; /* "20,000 blocks", or NULL */
  GbView *view; /* its own rows, by stack; or NULL */
} GbCulprit;

typedef struct
{
  const char *id;      /* for scripts: "peak", "lost" */
  char *title;         /* "Peak" */
  char *headline;      /* "33.20 MB at 0.41 s" */
  gboolean is_warning; /* something is wrong, or was not seen */
  gint64 bytes;
  gint64 standard_error;
  gint64 count;
  GPtrArray *culprits; /* GbCulprit, the largest first */

  /* The table behind it, or NULL.  gb_view_options_format_command() gives its command line. */
  GbView *view;
  gboolean is_difference; /* its bytes are one figure of the trace less another */
  gboolean compares;      /* the views are meant less the baseline */
} GbFinding;

void gb_finding_free (GbFinding *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbFinding, gb_finding_free)
