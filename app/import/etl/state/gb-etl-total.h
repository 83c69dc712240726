/* gb-etl-total.h: all that a process has committed in private regions, since before the trace.
 *
 * A rundown tells how much of a region is committed, but not which pages.  Where that matters, a
 * commit is taken to add as much as it can and a decommit to remove as much as it can.  The total
 * is exact again once the region is released or listed anew.  Ranges are whole pages.
 */
#pragma once

#include "base/containers/gb-range-map.h"

typedef struct GbEtlTotal GbEtlTotal;

GbEtlTotal *gb_etl_total_new (void);
void gb_etl_total_free (GbEtlTotal *self);

/* Replaces what was known of @region. */
void gb_etl_total_list (GbEtlTotal *self, GbSpan region, guint64 committed);
void gb_etl_total_change (GbEtlTotal *self, GbSpan pages, gboolean commits);

guint64 gb_etl_total_get_bytes (const GbEtlTotal *self);
