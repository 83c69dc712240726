/* gb-sweep-internal.h: the starts and ends of listed blocks, in order.
 *
 * Peaks and graphs need this order, which is not the one that blocks are stored in.
 */
#pragma once

#include "analysis/scan/gb-scan-internal.h"

typedef struct
{
  guint32 group;
  guint32 offset; /* its tick, from the first of the call */
  gint64 change;  /* in bytes */
} GbLevelStep;

typedef struct
{
  guint needs; /* what choose() needs of a row */

  /* Sets the group of each row that is not dropped, or GB_NO_GROUP.  NULL puts all in group 0. */
  void (*choose) (const GbRows *rows, guint32 *groups, gpointer user_data);

  /* For each group, gains what was live on entering before the first call of step().  If it is
   * NULL, chunks that hold no step are not read. */
  gint64 *levels;

  void (*step) (const GbLevelStep *steps, gsize n, GbTick first, gpointer user_data);
  gpointer user_data;
} GbSweep;

/* Sweeps the ticks from @from up to @to, which lie within the plan's, on this thread. */
gboolean gb_sweep (const GbPlan *plan, GbTick from, GbTick to, const GbSweep *sweep,
                   GCancellable *cancellable, GError **error);

/* How many threads suit a sweep of the whole plan, each with its own span of ticks. */
guint gb_sweep_count_workers (const GbPlan *plan);
