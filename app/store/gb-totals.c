/* gb-totals.c: a count and a size for each key and variant. */
#include "store/gb-totals.h"

#include "base/containers/gb-memory.h"

#include <string.h>

#define N_RECENT 4096

typedef struct
{
  guint32 key;
  guint32 variant;
  guint32 at;
} Recent;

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

/* A key's variants take turns at random, so following its chain would be mispredicted.  The totals
 * that were used last are found by a hash of both. */
void
gb_totals_add_rows (GbTotals *self, const guint32 *keys, const guint32 *variants,
                    const guint32 *sizes, gsize n)
{
  g_autofree Recent *recent = memset (g_new (Recent, N_RECENT), 0xff, N_RECENT * sizeof *recent);
  gboolean looks_ahead = self->n_totals > 4 * N_RECENT;

  for (gsize i = 0; i < n; i++)
    {
      guint32 key = keys[i], variant = variants[i];
      Recent *known = &recent[(key + variant * (N_RECENT / 8 + 1)) % N_RECENT];

      if (looks_ahead && i + 32 < n)
        {
          __builtin_prefetch (&self->first[keys[i + 32]]);
          __builtin_prefetch (&self->totals[self->first[keys[i + 16]]]);
        }
      if (G_UNLIKELY (known->key != key || known->variant != variant))
        {
          const GbTotal *total = gb_totals_find (self, key, variant);

          *known = (Recent){ key, variant, total - self->totals };
        }
      self->totals[known->at].count++;
      self->totals[known->at].size += sizes[i];
    }
}
