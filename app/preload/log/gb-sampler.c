/* gb-sampler.c: the random distances between samples, and the set of sampled blocks.
 *
 * The set has no lock.  Only a block's holder adds or removes it, and threads compete only for free
 * slots.  A bucket that had no room is marked for good, and then every free that falls on it is
 * logged: the importer knows which of them match.
 */
#include "preload/log/gb-sampler.h"

#include "preload/base/gb-system.h"
#include "preload/stream/gb-link.h"

#include <sys/mman.h>

#define SLOTS 8
#define OVERFLOWED 0x80 /* in a count */
#define SET_SIZE (sizeof (Bucket) << GB_SAMPLER_BUCKET_BITS)
#define PAGE 4096
#define FRACTION_BITS 56
#define LN_2 0xb17217f7d1cf79acu /* times 2^64 */

/* No distance reaches it: they are below 64 ln 2 times the interval. */
#define FLOOR_STEP (GB_LARGEST_SAMPLE_INTERVAL * 64)

/* The 32 bits of each hash after those that chose the bucket, or 0. */
typedef uint32_t Bucket[SLOTS];

GbSampler gb_sampler;
__thread GbThreadSampler gb_thread_sampler;

static Bucket *buckets; /* private memory, so that a forked child has its own copy */
static uint8_t is_page_used[SET_SIZE / PAGE];
static uint64_t seed;
static uint32_t n_starts, n_threads;

static uint64_t
scramble (uint64_t bits)
{
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9u;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111ebu;
  return bits ^ bits >> 31;
}

static void
make_empty_set (void)
{
  long start;

  memset (gb_sampler.counts, 0, sizeof gb_sampler.counts);
  for (size_t i = 0; i < sizeof is_page_used; i++)
    if (is_page_used[i])
      memset ((uint8_t *) buckets + i * PAGE, 0, PAGE);
  if (buckets != NULL)
    return;
  start = gb_syscall (SYS_mmap, 0, SET_SIZE, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (gb_failed (start))
    return;
  gb_syscall (SYS_madvise, start, SET_SIZE, MADV_DONTDUMP);
  gb_syscall (SYS_madvise, start, SET_SIZE, MADV_NOHUGEPAGE);
  buckets = (Bucket *) start;
}

void
gb_sampler_start (bool is_child)
{
  size_t resident = sizeof gb_sampler.counts;

  gb_sampler.interval = gb_link.control->header.sample_interval;
  if (gb_sampler.interval == 0)
    {
      /* Hooks that an earlier recording chose must now skip nothing. */
      gb_sampler.floor = UINT64_MAX;
      if (n_starts > 0)
        memset (gb_sampler.counts, OVERFLOWED, sizeof gb_sampler.counts);
      return;
    }
  if (!is_child)
    make_empty_set ();
  seed = scramble (scramble (gb_link.control->sample_seed) + gb_link.number);
  n_threads = 0;
  gb_sampler.floor = ++n_starts * FLOOR_STEP;
  for (size_t i = 0; i < sizeof is_page_used; i++)
    resident += (size_t) is_page_used[i] * PAGE;
  gb_link_count_own_resident (resident);
}

void *
gb_sampler_get_memory (size_t *size)
{
  *size = buckets != NULL ? SET_SIZE : 0;
  return buckets;
}

/* ---- Distances */

/* -ln (@bits / 2^64), with FRACTION_BITS.  Each squaring of a number doubles its logarithm, and so
 * shows one more bit of it. */
static uint64_t
negate_logarithm (uint64_t bits)
{
  int zeros = __builtin_clzll (bits);
  uint64_t mantissa = bits << zeros; /* from 1 to 2, with 63 bits after the point */
  uint64_t fraction = 0;

  for (int i = 0; i < FRACTION_BITS; i++)
    {
      uint64_t square = (unsigned __int128) mantissa * mantissa >> 64;
      uint64_t is_over_two = square >> 63;

      fraction = fraction << 1 | is_over_two;
      mantissa = square << (1 - is_over_two);
    }
  return (unsigned __int128) (((uint64_t) (zeros + 1) << FRACTION_BITS) - fraction) * LN_2 >> 64;
}

static uint64_t
draw_distance (GbThreadSampler *self)
{
  uint64_t exponential = negate_logarithm (scramble (self->random += 0x9e3779b97f4a7c15u) | 1);

  return (uint64_t) ((unsigned __int128) exponential * gb_sampler.interval >> FRACTION_BITS) + 1;
}

bool
gb_sampler_draw_slowly (size_t size)
{
  GbThreadSampler *self = &gb_thread_sampler;
  uint64_t floor = gb_sampler.floor;
  uint64_t distance = self->left - floor;

  if (self->left <= floor)
    {
      self->random = scramble (seed + gb_add (&n_threads, 1));
      distance = draw_distance (self);
    }
  size = GB_MOST (size, 1);
  self->left = floor + (size < distance ? distance - size : draw_distance (self));
  return size >= distance;
}

/* ---- The set */

/* False if no slot of @bucket holds @old. */
static bool
replace_tag (size_t bucket, uint32_t old, uint32_t new)
{
  for (uint32_t *slot = buckets[bucket]; slot < buckets[bucket] + SLOTS; slot++)
    if (gb_load (slot) == old && gb_swap_if (slot, old, new))
      return true;
  return false;
}

void
gb_sampler_remember (uintptr_t block)
{
  size_t bucket = gb_sampler_hash (block) >> (64 - GB_SAMPLER_BUCKET_BITS);
  uint32_t tag = gb_sampler_hash (block) >> 16;
  uint8_t *is_used = &is_page_used[bucket * sizeof (Bucket) / PAGE];
  uint8_t *count = &gb_sampler.counts[bucket];
  bool can_be_kept = buckets != NULL && tag != 0;

  gb_thread_sampler.newest = block;
  gb_thread_sampler.left_after_newest = gb_thread_sampler.left;
  gb_thread_sampler.freed = 0;
  if (can_be_kept && !gb_load (is_used) && gb_swap_if (is_used, 0, 1))
    gb_link_count_own_resident (PAGE);

  /* It is there already if an earlier block at its address ended unseen. */
  if (can_be_kept && replace_tag (bucket, tag, tag))
    return;
  if (can_be_kept && replace_tag (bucket, 0, tag))
    gb_add (count, 1);
  else
    __atomic_fetch_or (count, OVERFLOWED, __ATOMIC_SEQ_CST);
}

bool
gb_sampler_forget (uintptr_t block)
{
  size_t bucket = gb_sampler_hash (block) >> (64 - GB_SAMPLER_BUCKET_BITS);
  uint32_t tag = gb_sampler_hash (block) >> 16;
  uint8_t count = gb_load (&gb_sampler.counts[bucket]);

  gb_thread_sampler.freed |= block;
  if ((count & ~OVERFLOWED) == 0 || tag == 0 || !replace_tag (bucket, tag, 0))
    return count & OVERFLOWED;
  gb_add (&gb_sampler.counts[bucket], -1);
  return true;
}

bool
gb_sampler_is_newest (uintptr_t block)
{
  const GbThreadSampler *self = &gb_thread_sampler;

  return self->newest == block && self->left == self->left_after_newest && self->freed == 0;
}
