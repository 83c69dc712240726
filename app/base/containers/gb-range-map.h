/* gb-range-map.h: disjoint address ranges, each with a small value.
 *
 * Every operation costs O(log n) plus the number of ranges it touches.
 */
#pragma once

#include <glib.h>

typedef struct
{
  guint64 begin;
  guint64 end;      /* one past the last byte */
  guint64 value[3]; /* the caller's; both halves of a split range keep it */
} GbSpan;

typedef struct GbRangeMap GbRangeMap;
typedef void (*GbSpanFunc) (const GbSpan *span, gpointer user_data);

GbRangeMap *gb_range_map_new (void);
void gb_range_map_free (GbRangeMap *self);

/* The first range that ends after @address, or NULL.  Valid until the map changes. */
const GbSpan *gb_range_map_next (const GbRangeMap *self, guint64 address);

/* The range that holds @address, or NULL. */
const GbSpan *gb_range_map_find (const GbRangeMap *self, guint64 address);

/* Adds @span, which must not be empty nor overlap a range of the map. */
void gb_range_map_insert (GbRangeMap *self, const GbSpan *span);

/* Removes [@begin, @end), splitting ranges at its edges.  @removed, which may be NULL, is given
 * each removed piece in address order and must not change the map. */
void gb_range_map_remove (GbRangeMap *self, guint64 begin, guint64 end, GbSpanFunc removed,
                          gpointer user_data);

/* The same for every range. */
void gb_range_map_clear (GbRangeMap *self, GbSpanFunc removed, gpointer user_data);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbRangeMap, gb_range_map_free)
