/* gb-key-sums-private.h: one thread's count and size for each key and variant. */
#pragma once

#include "analysis/columns/gb-rows-internal.h"
#include "store/gb-totals.h"

typedef struct
{
  guint64 count;
  guint64 size;
} GbSums;

/* Empty when zeroed.  A key's sums are those in `rare` plus those in `common`. */
typedef struct
{
  GbTotals rare;
  GbSums *common[GB_N_VARIANTS];         /* by key, for the variants that many rows have had */
  guint8 common_variants[GB_N_VARIANTS]; /* which those are */
  guint n_common;
  guint64 seen[GB_N_VARIANTS]; /* rows, roughly */
} GbKeySums;

/* @n_keys must be the same in every call. */
void gb_key_sums_add (GbKeySums *self, const GbRows *rows, guint n_keys);
void gb_key_sums_clear (GbKeySums *self);
