/* gb-live-set.c: live blocks by address: all that is not done for each event.
 *
 * A page keeps its slots when it empties, since it will mostly fill again.  A set that has come to
 * take far more room than its blocks have ever needed is built anew.
 */
#include "store/writer/live/gb-live-set-internal.h"

#include "base/containers/gb-memory.h"
#include "base/containers/gb-sort.h"
#include "store/writer/live/gb-live-room-private.h"

#define REGION_ORDER 5 /* of the room for its pages */
#define LONGEST_PROBE 24
#define FEWEST_BYTES (4 << 20) /* that a set may take however few its blocks */
#define BYTES_FOR_A_BLOCK 64
#define SORTED_AT_ONCE (1 << 18)
#define MOST_ROUNDS 16
#define SAMPLES_FOR_A_ROUND 256
#define LOOK_AHEAD 16

G_STATIC_ASSERT (sizeof (GbLiveSlot) == GB_LIVE_ROOM_UNIT);
G_STATIC_ASSERT (GB_LIVE_PAGE_BITS < GB_LIVE_ROOM_ORDERS);
G_STATIC_ASSERT (GB_LIVE_REGION_PAGES * sizeof (GbLivePage) <= GB_LIVE_ROOM_UNIT << REGION_ORDER);

static gsize
count_places (const GbLiveSet *self)
{
  return self->regions != NULL ? (gsize) 1 << (64 - self->shift) : 0;
}

static inline GbLiveSlot *
get_slots (GbLivePage page)
{
  return (GbLiveSlot *) (page - page % sizeof (GbLiveSlot));
}

/* A page has 2^order slots. */
static inline guint
get_order (GbLivePage page)
{
  return GB_LIVE_PAGE_BITS - page % sizeof (GbLiveSlot);
}

void
gb_live_set_clear (GbLiveSet *self)
{
  g_free (self->regions);
  g_clear_pointer (&self->huge_sizes, g_array_unref);
  g_clear_pointer (&self->room, gb_live_room_free);
  *self = (GbLiveSet){ 0 };
}

/* ---- Putting */

static void
rehash (GbLiveSet *self, guint shift, guint64 factor)
{
  g_autofree GbLiveRegion *old = self->regions;
  gsize n = count_places (self);

  self->shift = shift;
  self->factor = factor;
  self->regions = g_new0 (GbLiveRegion, (gsize) 1 << (64 - shift));
  for (gsize i = 0; i < n; i++)
    if (old[i].number != 0)
      *gb_live_set_find_region (self, old[i].number) = old[i];
}

/* The first factor keeps neighbouring regions apart.  Each factor crowds some strides together. */
static GbLivePage *
get_pages (GbLiveSet *self, guint64 number)
{
  GbLiveRegion *region;
  GbLivePage *pages;
  gsize distance;

  if (self->regions == NULL)
    {
      self->room = gb_live_room_new ();
      rehash (self, 64 - 3, 0x9e3779b97f4a7c15u);
    }
  region = gb_live_set_find_region (self, number);
  if (region->number != 0)
    return region->pages;
  pages = gb_live_room_take (self->room, REGION_ORDER);
  *region = (GbLiveRegion){ number, pages };
  distance = (region - self->regions - (number * self->factor >> self->shift))
             & G_MAXUINT64 >> self->shift;
  if (++self->n_regions > count_places (self) / 4)
    rehash (self, self->shift - 1, self->factor);
  else if (distance > LONGEST_PROBE)
    rehash (self, self->shift, (guint64) g_random_int () << 32 | g_random_int () | 1);
  return pages;
}

/* Gives @page slots so fine that @offset has one of its own. */
static void
refine (GbLiveSet *self, GbLivePage *page, guint offset, guint taken)
{
  guint bits = g_bit_storage (offset ^ taken) - 1;
  GbLiveSlot *slots = gb_live_room_take (self->room, GB_LIVE_PAGE_BITS - bits);
  GbLiveSlot *old = get_slots (*page);

  for (guint i = 0; i < 1u << get_order (*page); i++)
    if (old[i].word != 0)
      slots[old[i].word % GB_LIVE_PAGE_SIZE >> bits] = old[i];
  gb_live_room_give_back (self->room, old, get_order (*page));
  *page = (GbLivePage) slots + bits;
}

static gboolean
place (GbLiveSet *self, GbBlock block, GbBlock *replaced)
{
  GbLivePage *page = get_pages (self, (block.address >> GB_LIVE_REGION_BITS) + 1)
                     + block.address / GB_LIVE_PAGE_SIZE % GB_LIVE_REGION_PAGES;
  guint64 word = block.start << GB_LIVE_START_SHIFT | gb_live_tag (block.address);
  GbLiveSlot *slot;
  gboolean replaces;

  if (*page == 0)
    *page = (GbLivePage) gb_live_room_take (self->room, 0) + GB_LIVE_PAGE_BITS;
  slot = gb_live_set_find (self, block.address);
  replaces = gb_live_slot_has (slot, block.address);
  if (replaces)
    *replaced = gb_live_set_unpack (self, slot, block.address);
  else if (slot->word != 0)
    refine (self, page, block.address % GB_LIVE_PAGE_SIZE, slot->word % GB_LIVE_PAGE_SIZE);
  if (block.size > G_MAXUINT32)
    {
      self->huge_sizes = self->huge_sizes ?: g_array_new (FALSE, FALSE, sizeof (guint64));
      block.size = g_array_append_vals (self->huge_sizes, &block.size, 1)->len - 1;
      word |= GB_LIVE_HUGE;
    }
  *gb_live_set_find (self, block.address) = (GbLiveSlot){ word, block.size, block.key };
  self->n_used += !replaces;
  return replaces;
}

static void
place_again (const GbBlock *block, gpointer set)
{
  GbBlock none;

  place (set, *block, &none);
}

gsize
gb_live_set_get_size (const GbLiveSet *self)
{
  return (self->room != NULL ? gb_live_room_get_size (self->room) : 0)
         + (self->huge_sizes != NULL ? self->huge_sizes->len * sizeof (guint64) : 0);
}

gboolean
gb_live_set_put_slowly (GbLiveSet *self, guint64 address, guint64 size, GbTick start, guint32 key,
                        GbBlock *replaced)
{
  self->most_used = MAX (self->most_used, self->n_used);
  if (gb_live_set_get_size (self)
      > FEWEST_BYTES + MAX (2 * self->built_size, BYTES_FOR_A_BLOCK * self->most_used))
    {
      GbLiveSet fresh = { 0 };

      gb_live_set_foreach (self, TRUE, place_again, &fresh);
      gb_live_set_clear (self);
      *self = fresh;
      self->built_size = gb_live_set_get_size (self);
    }
  return place (self, (GbBlock){ address, size, start, key }, replaced);
}

/* ---- Walking */

/* The numbers of the regions, from 0 and in order, with their places. */
static GbPair *
list_regions (const GbLiveSet *self)
{
  GbPair *regions = g_new (GbPair, self->n_regions);
  gsize n = 0;

  for (gsize i = 0; i < count_places (self); i++)
    if (self->regions[i].number != 0)
      regions[n++] = (GbPair){ self->regions[i].number - 1, i };
  gb_sort_pairs (regions, n);
  return regions;
}

G_ALWAYS_INLINE static inline void
walk_region (const GbLiveSet *self, GbPair region, GbBlockFunc func, gpointer user_data)
{
  const GbLivePage *pages = self->regions[region.value].pages;

  for (guint64 at = 0; at < GB_LIVE_REGION_PAGES; at++)
    {
      guint64 base = region.key << GB_LIVE_REGION_BITS | at * GB_LIVE_PAGE_SIZE;
      const GbLiveSlot *slots = get_slots (pages[at]);

      for (guint i = 0, n = pages[at] != 0 ? 1u << get_order (pages[at]) : 0; i < n; i++)
        if (slots[i].word != 0)
          {
            GbBlock block =
                gb_live_set_unpack (self, &slots[i], base + slots[i].word % GB_LIVE_PAGE_SIZE);

            func (&block, user_data);
          }
    }
}

/* The starts from the first up to the second. */
typedef struct
{
  GbTick from;
  GbTick to;
} Period;

/* The starts and addresses of some of the blocks. */
typedef struct
{
  GbPair *pairs;
  gsize n;
  Period period;
  gsize stride; /* of a sample */
  gsize n_seen;
} Picking;

static inline void
pick_sample (const GbBlock *block, gpointer data)
{
  Picking *self = data;

  self->period =
      (Period){ MIN (self->period.from, block->start), MAX (self->period.to, block->start + 1) };
  if (self->n_seen++ == self->n * self->stride)
    self->pairs[self->n++] = (GbPair){ block->start };
}

/* Slots are empty at random, so it takes no branch for them. */
static void
pick_period (Picking *self, const GbLivePage *pages, guint64 region)
{
  const Period period = self->period;
  GbPair *next = self->pairs + self->n;

  for (guint64 at = 0; at < GB_LIVE_REGION_PAGES; at++)
    {
      guint64 base = region << GB_LIVE_REGION_BITS | at * GB_LIVE_PAGE_SIZE;
      const GbLiveSlot *slots = get_slots (pages[at]);

      __builtin_prefetch (get_slots (pages[(at + 4) % GB_LIVE_REGION_PAGES]));
      for (guint i = 0, n = pages[at] != 0 ? 1u << get_order (pages[at]) : 0; i < n; i++)
        {
          guint64 word = slots[i].word;
          GbTick start = word >> GB_LIVE_START_SHIFT;

          *next = (GbPair){ start, base + word % GB_LIVE_PAGE_SIZE };
          next += (word != 0) & (start - period.from < period.to - period.from);
        }
    }
  self->n = next - self->pairs;
}

static void
walk_pairs (const GbLiveSet *self, const GbPair *pairs, gsize n, GbBlockFunc func,
            gpointer user_data)
{
  for (gsize i = 0; i < n; i++)
    {
      GbBlock block =
          gb_live_set_unpack (self, gb_live_set_find (self, pairs[i].value), pairs[i].value);

      if (i + 2 * LOOK_AHEAD < n)
        {
          gb_live_set_prepare (self, pairs[i + 2 * LOOK_AHEAD].value);
          __builtin_prefetch (gb_live_set_find (self, pairs[i + LOOK_AHEAD].value));
        }
      func (&block, user_data);
    }
}

/* Sorts in rounds of about SORTED_AT_ONCE blocks, which a sample divides. */
static void
walk_by_start (const GbLiveSet *self, const GbPair *regions, GbBlockFunc func, gpointer user_data)
{
  gsize n_rounds = MIN (self->n_used / SORTED_AT_ONCE + 1, MOST_ROUNDS);
  g_autofree GbPair *order = gb_new_large (GbPair, self->n_used + 1);
  g_autofree Period *periods = g_new (Period, self->n_regions);
  Picking picking = { order, .stride = self->n_used / (n_rounds * SAMPLES_FOR_A_ROUND) };
  GbTick bounds[MOST_ROUNDS + 1] = { 0 };

  for (gsize i = 0; i < self->n_regions && n_rounds > 1; i++)
    {
      picking.period = (Period){ G_MAXUINT64, 0 };
      walk_region (self, regions[i], pick_sample, &picking);
      periods[i] = picking.period;
    }
  gb_sort_pairs (order, picking.n);
  for (gsize i = 1; i < n_rounds; i++)
    bounds[i] = order[i * SAMPLES_FOR_A_ROUND].key;
  bounds[n_rounds] = G_MAXUINT64;
  for (gsize round = 0; round < n_rounds; round++)
    {
      picking = (Picking){ order, 0, { bounds[round], bounds[round + 1] } };
      for (gsize i = 0; i < self->n_regions; i++)
        if (n_rounds == 1 || (periods[i].from < bounds[round + 1] && periods[i].to > bounds[round]))
          pick_period (&picking, self->regions[regions[i].value].pages, regions[i].key);
      gb_sort_pairs (order, picking.n);
      walk_pairs (self, order, picking.n, func, user_data);
    }
}

void
gb_live_set_foreach (const GbLiveSet *self, gboolean by_address, GbBlockFunc func,
                     gpointer user_data)
{
  g_autofree GbPair *regions = self->n_used > 0 ? list_regions (self) : NULL;

  if (regions != NULL && !by_address)
    walk_by_start (self, regions, func, user_data);
  else if (regions != NULL)
    for (gsize i = 0; i < self->n_regions; i++)
      walk_region (self, regions[i], func, user_data);
}
