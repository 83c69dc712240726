/* gb-live-set.c: live blocks by address: all that is not done for each event. */
#include "store/writer/gb-live-set-private.h"

#include "base/containers/gb-memory.h"
#include "base/containers/gb-sort.h"

#include <sys/mman.h>
#include <unistd.h>

#define SLOTS_AT_ONCE (1 << 19) /* that growing moves, before it gives their memory back */
#define SORTED_AT_ONCE (1 << 20)
#define MOST_ROUNDS 16
#define SAMPLES_FOR_A_ROUND 256

static void
give_back (GbLiveSlot *first, gsize n)
{
  guintptr page = sysconf (_SC_PAGESIZE);
  char *from = (char *) first + (page - (guintptr) first % page);

  madvise (from, ((char *) (first + n) - from) / page * page, MADV_DONTNEED);
}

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
  /* Homes keep their order, so the new slots are touched only as fast as the old ones go. */
  for (gsize i = 0; i < old.n_slots; i++)
    {
      if (old.slots[i].address != 0)
        self->slots[gb_live_set_find (self, old.slots[i].address)] = old.slots[i];
      if ((i + 1) % SLOTS_AT_ONCE == 0)
        give_back (old.slots + i + 1 - SLOTS_AT_ONCE, SLOTS_AT_ONCE);
    }
  g_free (old.slots);
}

void
gb_live_set_clear (GbLiveSet *self)
{
  *self->allowance += self->is_sparse ? self->n_slots : 0;
  g_free (self->slots);
  *self = (GbLiveSet){ .allowance = self->allowance };
}

static inline guint64
order_of (const GbLiveSlot *slot, gboolean by_address)
{
  return by_address ? slot->address : slot->start;
}

/* Cuts the order into rounds of about SORTED_AT_ONCE blocks, by a sample, which the hash has drawn.
 * Returns GbPairs whose keys are the last values of each. */
static GArray *
plan_rounds (const GbLiveSet *self, gboolean by_address)
{
  GArray *sample = g_array_new (FALSE, FALSE, sizeof (GbPair));
  gsize n_rounds = MIN (self->n_used / SORTED_AT_ONCE + 1, MOST_ROUNDS);

  for (gsize i = 0; n_rounds > 1 && sample->len < SAMPLES_FOR_A_ROUND * n_rounds; i++)
    if (self->slots[i].address != 0)
      g_array_append_vals (sample, &(GbPair){ order_of (&self->slots[i], by_address) }, 1);
  gb_sort_pairs ((GbPair *) sample->data, sample->len);
  for (gsize i = 1; i < n_rounds; i++)
    g_array_index (sample, GbPair, i - 1) = g_array_index (sample, GbPair, SAMPLES_FOR_A_ROUND * i);
  g_array_set_size (sample, n_rounds - 1);
  return g_array_append_vals (sample, &(GbPair){ G_MAXUINT64 }, 1);
}

void
gb_live_set_foreach (const GbLiveSet *self, gboolean by_address, GbBlockFunc func,
                     gpointer user_data)
{
  g_autoptr (GArray) rounds = plan_rounds (self, by_address);
  g_autofree GbPair *order = gb_new_large (GbPair, self->n_used + 1);
  guint64 done = 0;

  for (guint round = 0; round < rounds->len; done = g_array_index (rounds, GbPair, round++).key)
    {
      guint64 last = g_array_index (rounds, GbPair, round).key;
      gsize n = 0;

      for (gsize i = 0; i < self->n_slots; i++)
        {
          guint64 value = order_of (&self->slots[i], by_address);

          order[n] = (GbPair){ value, i };
          n += (self->slots[i].address != 0) & (round == 0 || value > done) & (value <= last);
        }
      gb_sort_pairs (order, n);
      for (gsize i = 0; i < n; i++)
        {
          GbBlock block = gb_live_slot_unpack (&self->slots[order[i].value]);

          /* A slot may lie across two lines of the cache. */
          if (i + 16 < n)
            {
              __builtin_prefetch (&self->slots[order[i + 16].value]);
              __builtin_prefetch (&self->slots[order[i + 16].value].key);
            }
          func (&block, user_data);
        }
    }
}
