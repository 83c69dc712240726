/* gb-overview.h: the first things to know about a whole trace's allocations.
 *
 * Heap, custom and commit are layers over the same memory, so nothing here adds two tables.  Each
 * entry has the view that shows the rows behind it.  An overview owns all its data.
 */
#pragma once

#include "analysis/view/gb-view.h"

typedef struct
{
  char *allocator; /* a custom allocator's name, or the translated name of a layer */
  char *process;   /* NULL where the entry covers them all, or the trace names none */
  GbView *view;
  gint64 count; /* blocks */
  gint64 size;  /* bytes: all that was allocated, or the blocks of a stack, or of a problem */
  gint64 peak;
  gint64 leaked;
  gint64 time;       /* of a peak or a problem */
  GStrv stack;       /* outermost first; NULL for totals and peaks */
  GStrv other_stack; /* these three are a problem's */
  char *kind;
  char *description;
} GbOverviewEntry;

/* Arrays of GbOverviewEntry pointers. */
typedef struct
{
  GPtrArray *peaks;  /* one for each layer */
  GPtrArray *totals; /* for each allocator and process; by layer, then the highest peak first */
  GPtrArray *outstanding; /* the stacks with most bytes never freed; by layer, the largest first */
  GPtrArray *problems;    /* the earliest */
  gint64 n_problems;
  GbView *problems_view;
} GbOverview;

#define GB_OVERVIEW_MAX_TOTALS 200 /* in each layer */
#define GB_OVERVIEW_MAX_STACKS 10  /* in each layer */
#define GB_OVERVIEW_MAX_PROBLEMS 100

/* Cheap.  TRUE if @trace has blocks of some allocator. */
gboolean gb_overview_is_available (GbTrace *trace);
gboolean gb_overview_has_problems (GbTrace *trace);

/* Blocks. */
GbOverview *gb_overview_new (GbTrace *trace, GCancellable *cancellable, GError **error);
void gb_overview_free (GbOverview *self);

/* A choice of allocation and free events. */
typedef struct
{
  char *name;
  char *query;   /* selects them in the events table */
  GbView *graph; /* their outstanding bytes */
} GbEventSource;

#define GB_OVERVIEW_MAX_ALLOCATORS 500

/* Cheap.  The GbEventSources of @trace: all custom allocators, each of them by name, the heap and
 * virtual memory, as far as it has them. */
GPtrArray *gb_overview_list_sources (GbTrace *trace);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbOverview, gb_overview_free)
