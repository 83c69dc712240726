/* gb-plan-internal.h: which rows a view lists, worked out for one trace.
 *
 * Once its getters have been made a plan does not change, and the threads of a scan share it.
 */
#pragma once

#include "analysis/scan/gb-filter-internal.h"
#include "store/gb-reader.h"

typedef struct
{
  GbTrace *trace;
  const GbCatalog *catalog;
  GbStore *store;
  const GbTableInfo *table;
  GbRange range; /* with a real time for its end */
  GbTick from;
  GbTick to;
  GbTick peak; /* the peak is what was live on entering this tick; 0 until it is asked for */

  guint64 sample_interval; /* 0 unless it lists sampled blocks, or their events */

  GbFilter *filter;
  char *queries;      /* those of the filter, as one text */
  const guint8 *keys; /* 1 for each key that the table, filter and flip list; NULL for all */
  guint8 *own_keys;

  const GbColumnInfo *flipped;
  GbFlip flip;
  char *flip_name;
  gboolean by_module;
  GbStacks *stacks[3]; /* as flipped, whole stacks, and whole paths of holders */
} GbPlan;

GbPlan *gb_plan_new (GbTrace *trace, const GbView *view, const GbRange *range, GError **error);
void gb_plan_free (GbPlan *self);

/* With a real time for its end, which is not before its start. */
GbRange gb_range_resolve (const GbRange *range, GbTrace *trace);

/* Valid as long as the plan. */
GbGetter gb_plan_make_getter (GbPlan *self, const GbColumnInfo *column);

/* A copy for scanning only, that borrows everything and ignores the flip. */
GbPlan gb_plan_without_flip (const GbPlan *self);

/* A text that is equal for plans with one table, range and peak, and if asked, one filter. */
char *gb_plan_describe (const GbPlan *self, gboolean with_filter);

/* Gives @rows their @samples, and fills @own_sizes and @counts for them. */
void gb_plan_weigh_samples (const GbPlan *self, GbRows *rows, const guint8 *samples,
                            guint64 *own_sizes, guint64 *counts);

/* TRUE if a row may count for more than one. */
gboolean gb_plan_is_weighted (const GbPlan *self);

/* TRUE if it lists every row of its layer that the range touches. */
gboolean gb_plan_lists_all (const GbPlan *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbPlan, gb_plan_free)
