/* gb-leaps.h: what the steps of a tape do to each site, one bin of time at a leap.
 *
 * A site is all the stacks that have the same innermost address and are blamed on the same one.  So
 * a view by function, line, module or blame keeps each site whole, and can pass over most steps.
 */
#pragma once

#include "store/gb-reader.h"

/* Each is from the site's level on entering the bin. */
typedef struct
{
  guint32 site;
  gint64 rise;    /* to its highest */
  gint64 change;  /* to its last */
  gint64 at_high; /* to that at which the total is first at its highest */
} GbSiteLeap;

typedef struct
{
  GbTick first; /* of its steps */
  GbTick last;
  const GbSiteLeap *sites; /* those that have steps */
  guint n_sites;
} GbLeap;

typedef struct GbLeapReader GbLeapReader;

/* FALSE if the layer has no leaps.  Otherwise their bins are 2^@shift nanoseconds wide. */
gboolean gb_store_has_leaps (GbStore *self, GbLayer layer, guint *shift);

/* The site of each key, which is below the number of keys.  Only for a layer that has leaps. */
guint32 *gb_store_read_sites (GbStore *self, GbLayer layer, GError **error);

/* Gives the leaps that lie wholly within [@from, @to), in order. */
GbLeapReader *gb_leap_reader_new (GbStore *store, GbLayer layer, GbTick from, GbTick to);
void gb_leap_reader_free (GbLeapReader *self);

/* NULL at the end, or with @error set.  It lasts until the next call. */
const GbLeap *gb_leap_reader_next (GbLeapReader *self, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbLeapReader, gb_leap_reader_free)
