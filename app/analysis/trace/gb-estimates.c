/* gb-estimates.c: which figures are estimates from a sample, and how far they may be off. */
#include "analysis/trace/gb-estimates.h"

#include <math.h>

const GbSampling *
gb_trace_find_sampling (GbTrace *self, const GbTable *table)
{
  return gb_catalog_find_sampling (gb_trace_get_catalog (self), gb_table_get_layers (table));
}

gboolean
gb_trace_has_sampled_blocks (GbTrace *self)
{
  return gb_catalog_find_sampling (gb_trace_get_catalog (self), GB_LAYER_BIT (GB_LAYER_HEAP))
         != NULL;
}

/* A block of z bytes is sampled with p = 1 - exp (-z / R), and adds z^2 (1 - p) / p to the
 * variance.  That is at most z R, and close to it for blocks much smaller than R. */
gint64
gb_sampling_bound_error (const GbSampling *self, gint64 bytes)
{
  return self->interval > 0 ? llround (sqrt (fabs ((double) bytes) * (double) self->interval)) : -1;
}
