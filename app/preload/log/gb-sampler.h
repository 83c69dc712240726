/* gb-sampler.h: picks blocks at random by bytes, and remembers which it picked.
 *
 * Each thread counts down the bytes to its next sample.  The distances are exponential, so a block
 * of z bytes is picked with a chance of 1 - exp (-z / interval), whatever came before it.
 */
#pragma once

#include "preload/base/gb-base.h"

#pragma GCC visibility push(hidden)

#define GB_SAMPLER_BUCKET_BITS 16

typedef struct
{
  uint64_t left;   /* gb_sampler.floor more than the bytes to the next sample, once drawn */
  uintptr_t freed; /* not 0 if it has freed anything since its last sample */
  uintptr_t newest;
  uint64_t left_after_newest;
  uint64_t random;
} GbThreadSampler;

typedef struct
{
  /* It rises with each recording that the process joins, which outdates every thread's countdown.
   */
  uint64_t floor;
  uint64_t interval;                           /* 0 if every block is logged */
  uint8_t counts[1 << GB_SAMPLER_BUCKET_BITS]; /* of the remembered blocks in each bucket */
} GbSampler;

extern GbSampler gb_sampler;
extern __thread GbThreadSampler gb_thread_sampler;

/* For a process that joins a recording.  Only a forked child remembers what was picked before. */
void gb_sampler_start (bool is_child);

/* The memory that it has taken, or NULL. */
void *gb_sampler_get_memory (size_t *size);

/* Counts @size bytes.  True if their block is picked. */
bool gb_sampler_draw_slowly (size_t size);

void gb_sampler_remember (uintptr_t block);

/* Call before @block is freed.  True if it was remembered, or may have been. */
bool gb_sampler_forget (uintptr_t block);

/* Whether the last call of this thread was the one that allocated @block, a sample. */
bool gb_sampler_is_newest (uintptr_t block);

GB_INLINE bool
gb_sampler_is_on (void)
{
  return GB_UNLIKELY (gb_sampler.interval != 0);
}

/* Counts @size bytes, if that is all there is to do.  Otherwise it does nothing and is false. */
GB_INLINE bool
gb_sampler_skip (size_t size)
{
  uint64_t left;

  if (GB_UNLIKELY (size == 0 || __builtin_sub_overflow (gb_thread_sampler.left, size, &left)
                   || left <= gb_sampler.floor))
    return false;
  gb_thread_sampler.left = left;
  return true;
}

GB_INLINE bool
gb_sampler_draw (size_t size)
{
  return !gb_sampler_skip (size) && gb_sampler_draw_slowly (size);
}

/* The top 48 bits differ for any two addresses below 2^48. */
GB_INLINE uint64_t
gb_sampler_hash (uintptr_t block)
{
  return block * 0x9e3779b97f4b0000u;
}

/* The same as gb_sampler_skip(), for the end of a block. */
GB_INLINE bool
gb_sampler_skip_free (uintptr_t block)
{
  const uint8_t *count =
      &gb_sampler.counts[gb_sampler_hash (block) >> (64 - GB_SAMPLER_BUCKET_BITS)];

  if (GB_UNLIKELY (*(const volatile uint8_t *) count != 0))
    return false;
  gb_thread_sampler.freed |= block;
  return true;
}

#pragma GCC visibility pop
