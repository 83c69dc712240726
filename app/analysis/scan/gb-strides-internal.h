/* gb-strides-internal.h: the store's leaps, added up for the groups of a view.
 *
 * The changes of a group's sites add up.  Their highs need not come at one moment, so of the
 * group's high only bounds are known, unless one site alone moves it.
 */
#pragma once

#include "analysis/scan/gb-plan-internal.h"
#include "analysis/scan/gb-steps-internal.h"

/* As GbSiteLeap. */
typedef struct
{
  guint32 group;
  gint64 least_rise;
  gint64 most_rise;
  gint64 change;
  gint64 at_high;
} GbGroupStride;

typedef struct
{
  GbTick first; /* of its steps */
  GbTick last;
  const GbGroupStride *groups; /* those that have steps */
  guint n_groups;
} GbStride;

typedef struct GbStrides GbStrides;

/* Borrows its arguments.  @chooser must give every listed block one of @n_groups.  NULL if the
 * plan's layer has no leaps, or they do not suit the plan or the groups; or with @error set. */
GbStrides *gb_strides_new (const GbPlan *plan, const GbChooser *chooser, guint n_groups,
                           GError **error);
void gb_strides_free (GbStrides *self);

/* The width of their bins, in nanoseconds. */
gint64 gb_strides_get_width (const GbStrides *self);

/* The strides that lie wholly within the plan's range: NULL at the end, or with @error set.  Each
 * lasts until the next call. */
void gb_strides_rewind (GbStrides *self);
const GbStride *gb_strides_next (GbStrides *self, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbStrides, gb_strides_free)
