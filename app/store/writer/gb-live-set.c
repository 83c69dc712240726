/* gb-live-set.c: live blocks by address: all that is not done for each event. */
#include "store/writer/gb-live-set-private.h"

#include "base/containers/gb-memory.h"
#include "base/containers/gb-sort.h"

void
gb_live_set_grow (GbLiveSet *self)
{
  GbLiveSet old = *self;

  /* It stays charged to the allowance until it has filled the room that it took. */
  if (old.is_sparse && *self->allowance < old.n_slots && old.n_used < old.n_slots / 8 * 5)
    {
      self->most_used = old.n_slots / 8 * 5;
      return;
    }

  self->n_slots = MAX (16, old.n_slots * 2);
  *self->allowance += old.is_sparse ? old.n_slots : 0;
  self->is_sparse = self->n_slots <= *self->allowance;
  *self->allowance -= self->is_sparse ? self->n_slots : 0;
  self->most_used = self->n_slots / 8 * (self->is_sparse ? 1 : 5);
  self->shift = 64 - __builtin_ctzll (self->n_slots);
  self->slots = gb_new_large0 (GbLiveSlot, self->n_slots);
  for (gsize i = 0; i < old.n_slots; i++)
    if (old.slots[i].address != 0)
      self->slots[gb_live_set_find (self, old.slots[i].address)] = old.slots[i];
  g_free (old.slots);
}

void
gb_live_set_clear (GbLiveSet *self)
{
  *self->allowance += self->is_sparse ? self->n_slots : 0;
  g_free (self->slots);
  *self = (GbLiveSet){ .allowance = self->allowance };
}

void
gb_live_set_foreach (const GbLiveSet *self, gboolean by_address, GbBlockFunc func,
                     gpointer user_data)
{
  g_autofree GbPair *order = g_new (GbPair, self->n_used);
  gsize n = 0;

  for (gsize i = 0; i < self->n_slots; i++)
    if (self->slots[i].address != 0)
      order[n++] = (GbPair){ by_address ? self->slots[i].address : self->slots[i].start, i };
  gb_sort_pairs (order, n);
  for (gsize i = 0; i < n; i++)
    {
      GbBlock block = gb_live_slot_unpack (&self->slots[order[i].value]);

      if (i + 16 < n)
        __builtin_prefetch (&self->slots[order[i + 16].value]);
      func (&block, user_data);
    }
}
