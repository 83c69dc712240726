/* gb-peak-internal.h: the most that is outstanding at one moment. */
#pragma once

#include "analysis/scan/gb-sweep-internal.h"

typedef struct
{
  gint64 bytes;
  GbTick tick; /* the first on entering which that much was live */
} GbPeak;

/* Of all that @plan lists. */
gboolean gb_peak_find (const GbPlan *plan, GbPeak *peak, GCancellable *cancellable, GError **error);

/* The same, but a flip is only another look at the same table, and so does not move this peak.  The
 * trace remembers it. */
gboolean gb_peak_find_unflipped (const GbPlan *plan, GbPeak *peak, GCancellable *cancellable,
                                 GError **error);

/* Sets @peaks for each of @n_groups at once.  A row also counts toward the group's parent, and so
 * on up; @parents, which may be NULL, has GB_NO_GROUP at the top and puts parents first. */
gboolean gb_peak_find_for_groups (const GbPlan *plan, const GbChooser *chooser, guint n_groups,
                                  const guint32 *parents, gint64 *peaks, GCancellable *cancellable,
                                  GError **error);
