/* gb-table.h: the tables that users can ask for.
 *
 * Ids are a promise to scripts: add freely, rename none.  Titles and help texts are marked with
 * N_() and must go through _().
 */
#pragma once

#include "analysis/schema/gb-value.h"
#include "base/gb-error.h"

typedef enum
{
  GB_SHAPE_BLOCKS,    /* the graph is outstanding size */
  GB_SHAPE_EVENTS,    /* the graph is a count for each bin */
  GB_SHAPE_SNAPSHOTS, /* the graph is the size at each snapshot */
  GB_SHAPE_COUNTERS,  /* the graph holds each reading until the next */
} GbShape;

typedef struct
{
  const char *id; /* "stack-counts" */
  const char *title;
  const char *category; /* its heading in the Graph Explorer */
  const char *help;
  const char *hint; /* how to get such data, for a trace that has none */
  GbShape shape;

  /* A trace opens on the table with the lowest rank that it has.  0 is never chosen. */
  guint opening_rank;

  /* The preset that the window starts from, if not the default. */
  const char *window_preset;

  /* Set for the tables that an allocator fills.  These have totals in summaries. */
  struct
  {
    const char *label; /* one word, before its totals */
    const char *title;
    guint depth;       /* from 1; an allocator gets its memory from those deeper than itself */
    const char *calls; /* the events that are its calls, parted by commas; or NULL */
  } allocator;

  /* Its rows are another tool's sums: it has measures of its own, which a file may lack, and a
   * column for each label.  A view of it lists one snapshot unless it names them. */
  gboolean has_sums;

  gboolean is_system_wide;   /* its addresses are the kernel's, not one process's */
  gboolean has_whole_blocks; /* no block is split, or lies inside another */
  const char *wpa_graphs;    /* what WPA's profiles call it, parted by spaces; or NULL */
} GbTable;

/* What a text column names, if people read it shortened. */
typedef enum
{
  GB_NAMES_OTHER,
  GB_NAMES_FUNCTION,
  GB_NAMES_LINE,
} GbNames;

typedef struct
{
  const char *id; /* "impacting_size" */
  const char *title;
  const char *help;
  GbType type;
  GbNames names;
} GbColumn;

/* NULL-terminated. */
const GbTable *const *gb_table_list (void);

/* By id or title, ignoring case and taking _ for -.  The error lists the ids. */
const GbTable *gb_table_find (const char *name, GError **error);

/* The GB_LAYER_BITs of all that the table's rows are made from. */
guint32 gb_table_get_layers (const GbTable *self);

/* TRUE if one row may stand for several things, which its count tells. */
gboolean gb_table_is_weighted (const GbTable *self);
