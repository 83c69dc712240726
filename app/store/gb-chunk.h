/* gb-chunk.h: how rows are cut up for storage.
 *
 * A block is written once, when it ends, into the tier that suits its lifetime.  The chunks of a
 * short tier therefore cover a narrow span of ticks, and a query can skip most of them by their
 * bounds.  Every few chunks of a tier are followed by their totals for each key, which stand in for
 * them when a range does not cut through their bounds.  All numbers here are part of the format.
 */
#pragma once

#include "store/gb-catalog.h"

#define GB_CHUNK_ROWS 65536
#define GB_CHUNKS_PER_TOTAL 16
#define GB_LEVEL_BINS 16384
#define GB_CHUNKS_PER_REEL 64
#define GB_KINDS_PER_REEL 32768
#define GB_TAPE_SEAL 1 /* the shift of the chunk of kinds, of no reel, that ends a whole tape */
#define GB_GAP_LIMIT ((guint64) 1 << 31) /* ticks between two steps of a tape */

#define GB_SIZE_LIMIT ((guint64) 1 << 48)  /* bytes in one row */
#define GB_BYTES_LIMIT ((guint64) 1 << 60) /* bytes in all rows, so that no sum overflows */
#define GB_COUNT_LIMIT ((guint64) 1 << 32) /* things that one weighted row stands for */
#define GB_TICK_LIMIT ((guint64) 1 << 47)
#define GB_TIME_LIMIT ((gint64) 1 << 61)

typedef enum
{
  GB_TIER_BRIEF,  /* under 2^16 ticks */
  GB_TIER_SHORT,  /* under 2^20 */
  GB_TIER_MEDIUM, /* under 2^24 */
  GB_TIER_LONG,
  GB_TIER_EXIT,    /* ended with their process */
  GB_TIER_ENDLESS, /* blocks that never end, and instants */
  GB_N_TIERS
} GbTier;

typedef enum
{
  GB_CHUNK_OF_ROWS,    /* columns: GbPart */
  GB_CHUNK_OF_TOTALS,  /* key, flags, count, size */
  GB_CHUNK_OF_CLOCK,   /* tick, time: the ticks at which the time changes */
  GB_CHUNK_OF_LEVELS,  /* high, last: a layer's outstanding bytes in bins of 2^shift */
  GB_CHUNK_OF_STACKS,  /* distance to the parent, location */
  GB_CHUNK_OF_KEYS,    /* process, thread, stack, traits */
  GB_CHUNK_OF_AMOUNTS, /* key, measure, low half, high half */
  GB_CHUNK_OF_STEPS,   /* a piece of a tape: see gb-tape.h */
  GB_CHUNK_OF_KINDS,   /* key, size, gap, starts, ends: of the reel's steps, which come before */
  GB_CHUNK_OF_KIN,     /* a key, and one that a block with that key had later */
  GB_CHUNK_OF_BINS,    /* the first tick of each bin of the levels */
  GB_CHUNK_OF_LEAPS,   /* columns: GbLeapPart; see gb-leaps.h */
  GB_CHUNK_OF_SITES,   /* the site of each key, in the layer's leaps */
  GB_N_CHUNK_KINDS
} GbStoredChunkKind;

/* The stored parts of a row. */
typedef enum
{
  GB_PART_START, /* stored as end - start in the tiers that go by lifetime */
  GB_PART_END,
  GB_PART_KEY,
  GB_PART_SIZE,
  GB_PART_FLAGS,
  GB_PART_ADDRESS,
  GB_PART_FREE_KEY,
  GB_PART_METADATA, /* in a weighted layer, the row's count */
  GB_N_PARTS
} GbPart;

/* What the steps of one bin do to one site's level. */
typedef enum
{
  GB_LEAP_FIRST, /* the ticks of the bin's first and last steps, of any site */
  GB_LEAP_LAST,
  GB_LEAP_SITE,
  GB_LEAP_RISE, /* from its level on entering to its highest */
  GB_LEAP_FALL, /* from that to its level on leaving */
  GB_LEAP_DIP,  /* from that to its level when the total is first at its highest */
  GB_N_LEAP_PARTS
} GbLeapPart;

#define GB_PART_BIT(part) (1u << (part))
#define GB_ALL_PARTS (GB_PART_BIT (GB_N_PARTS) - 1)

#define GB_FLAG_ENDED_BY 3u /* a GbEndedBy */
#define GB_FLAG_TEMPORARY 4u
#define GB_FLAG_BITS 3

/* One line of the directory.  A chunk's columns are the blobs from first_blob on. */
typedef struct
{
  guint32 kind;
  guint32 layer;
  guint32 tier;
  guint32 n_rows;
  guint32 covers; /* totals: how many of the tier's latest chunks of rows */
  guint32 shift;  /* levels */
  guint64 first_blob;
  guint64 bytes;    /* the sum of its sizes */
  GbTick min_start; /* clock: its first and last tick */
  GbTick max_start;
  GbTick min_end; /* clock: its first and last time */
  GbTick max_end;
} GbChunk;

static inline guint
gb_chunk_count_columns (GbStoredChunkKind kind)
{
  static const guint8 counts[GB_N_CHUNK_KINDS] = {
    [GB_CHUNK_OF_ROWS] = GB_N_PARTS, [GB_CHUNK_OF_TOTALS] = 4,
    [GB_CHUNK_OF_CLOCK] = 2,         [GB_CHUNK_OF_LEVELS] = 2,
    [GB_CHUNK_OF_STACKS] = 2,        [GB_CHUNK_OF_KEYS] = 4,
    [GB_CHUNK_OF_AMOUNTS] = 4,       [GB_CHUNK_OF_STEPS] = 1,
    [GB_CHUNK_OF_KINDS] = 5,         [GB_CHUNK_OF_KIN] = 2,
    [GB_CHUNK_OF_BINS] = 1,          [GB_CHUNK_OF_LEAPS] = GB_N_LEAP_PARTS,
    [GB_CHUNK_OF_SITES] = 1,
  };

  return counts[kind];
}

static inline int
gb_chunk_compare_starts (gconstpointer a, gconstpointer b)
{
  const GbChunk *x = a, *y = b;

  return (x->min_start > y->min_start) - (x->min_start < y->min_start);
}

/* The rows of one chunk, a column at a time. */
typedef struct
{
  guint n_rows;
  guint64 *parts[GB_N_PARTS];
} GbBatch;

/* Room for GB_CHUNK_ROWS.  Pages that are never used cost no memory. */
GbBatch *gb_batch_new (void);
void gb_batch_free (GbBatch *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbBatch, gb_batch_free)
