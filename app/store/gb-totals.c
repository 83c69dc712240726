/* gb-totals.c: a count and a size for each key and variant. */
#include "store/gb-totals.h"

#include "base/containers/gb-memory.h"

#include <string.h>

void
gb_totals_reserve (GbTotals *self, gsize n_keys)
{
  guint32 *first;

  if (n_keys <= self->n_keys)
    return;
  n_keys = MAX (n_keys, self->n_keys * 2);
  first = gb_new_large0 (guint32, n_keys);
  if (self->n_keys > 0)
    memcpy (first, self->first, self->n_keys * sizeof *first);
  g_free (self->first);
  self->first = first;
  self->n_keys = n_keys;
}

void
gb_totals_clear (GbTotals *self)
{
  g_free (self->first);
  g_free (self->totals);
  *self = (GbTotals){ 0 };
}

GbTotal *
gb_totals_append (GbTotals *self, guint32 key, guint32 variant)
{
  gsize at = ++self->n_totals;

  if (at >= self->room)
    {
      self->room = MAX (256, self->room * 2);
      self->totals = g_renew (GbTotal, self->totals, self->room);
      gb_advise_large (self->totals, self->room * sizeof (GbTotal));
    }
  self->totals[at] = (GbTotal){ .next = self->first[key], .variant = variant };
  self->first[key] = at;
  return &self->totals[at];
}
