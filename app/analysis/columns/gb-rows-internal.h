/* gb-rows-internal.h: rows of a table, a column at a time. */
#pragma once

#include "store/gb-chunk.h"

/* A row's variant is its stored flags, and how it stands to the range and to the peak. */
#define GB_STARTS_INSIDE (1u << GB_FLAG_BITS)
#define GB_ENDS_INSIDE (2u << GB_FLAG_BITS)
#define GB_LIVE_AT_PEAK (4u << GB_FLAG_BITS)
#define GB_N_VARIANTS (8u << GB_FLAG_BITS)
#define GB_DROPPED 0xffu /* not listed, or filtered out: skip the row */

#define GB_NO_GROUP G_MAXUINT32 /* where rows are given groups: this one has none */

/* Besides GB_PART_BITs, a reader of rows can ask for these. */
#define GB_NEED_START_TIMES (1u << GB_N_PARTS)
#define GB_NEED_END_TIMES (2u << GB_N_PARTS)

/* At most GB_CHUNK_ROWS.  Only keys, variants and the parts that were asked for can be read.
 * An event's tick is its start. */
typedef struct
{
  guint n;
  guint8 *variants;
  const guint64 *keys;
  const guint64 *sizes;
  const guint64 *counts; /* NULL if each row counts once */
  const GbTick *starts;
  const GbTick *ends;
  const guint64 *addresses;
  const guint64 *free_keys;
  const guint64 *metadata;
  const gint64 *start_times;
  const gint64 *end_times;

  /* NULL unless some rows are sampled blocks.  Their sizes and counts are what they stand for. */
  const guint8 *samples; /* marks, as in gb-sample.h */
  const guint64 *own_sizes;
} GbRows;

static inline const guint64 *
gb_rows_get_own_sizes (const GbRows *self)
{
  return self->own_sizes != NULL ? self->own_sizes : self->sizes;
}
