/* gb-strides.c: from sites to groups. */
#include "analysis/scan/gb-strides-internal.h"

#include "store/gb-leaps.h"

struct GbStrides
{
  const GbPlan *plan;
  guint shift;
  guint32 *group_of_site;
  GbLeapReader *reader;
  guint32 *places; /* of each group in the stride, if it is there */
  GbGroupStride *groups;
  GbStride stride;
};

/* NULL if a site is in two groups. */
static guint32 *
group_sites (const guint32 *site_of_key, const guint32 *group_of_key, guint n_keys)
{
  g_autofree guint32 *groups = g_new (guint32, n_keys);

  for (guint site = 0; site < n_keys; site++)
    groups[site] = GB_NO_GROUP;
  for (guint key = 0; key < n_keys; key++)
    {
      guint32 *known = &groups[site_of_key[key]];

      if (*known == GB_NO_GROUP)
        *known = group_of_key[key];
      else if (group_of_key[key] != GB_NO_GROUP && group_of_key[key] != *known)
        return NULL;
    }
  return g_steal_pointer (&groups);
}

GbStrides *
gb_strides_new (const GbPlan *plan, const GbChooser *chooser, guint n_groups, GError **error)
{
  g_autofree guint32 *sites = NULL;
  GbStrides self = { plan };

  if (chooser->by_key == NULL || !gb_plan_lists_all (plan)
      || !gb_store_has_leaps (plan->store, plan->table->layer, &self.shift)
      || !(sites = gb_store_read_sites (plan->store, plan->table->layer, error))
      || !(self.group_of_site = group_sites (sites, chooser->by_key, plan->catalog->keys->len)))
    return NULL;
  self.places = g_new0 (guint32, n_groups);
  self.stride.groups = self.groups = g_new (GbGroupStride, n_groups);
  gb_strides_rewind (&self);
  return g_memdup2 (&self, sizeof self);
}

void
gb_strides_free (GbStrides *self)
{
  gb_leap_reader_free (self->reader);
  g_free (self->group_of_site);
  g_free (self->places);
  g_free (self->groups);
  g_free (self);
}

gint64
gb_strides_get_width (const GbStrides *self)
{
  return (gint64) 1 << self->shift;
}

void
gb_strides_rewind (GbStrides *self)
{
  const GbPlan *plan = self->plan;

  g_clear_pointer (&self->reader, gb_leap_reader_free);
  self->reader = gb_leap_reader_new (plan->store, plan->table->layer, plan->from, plan->to);
}

static void
add_site (GbStrides *self, guint32 group, const GbSiteLeap *site)
{
  GbGroupStride *sum = &self->groups[self->places[group]];

  if (self->places[group] >= self->stride.n_groups || sum->group != group)
    {
      self->groups[self->places[group] = self->stride.n_groups++] =
          (GbGroupStride){ group, site->rise, site->rise, site->change, site->at_high };
      return;
    }
  sum->most_rise += site->rise;
  sum->change += site->change;
  sum->at_high += site->at_high;
  sum->least_rise = MAX (0, MAX (sum->change, sum->at_high));
}

const GbStride *
gb_strides_next (GbStrides *self, GError **error)
{
  const GbLeap *leap = gb_leap_reader_next (self->reader, error);

  if (leap == NULL)
    return NULL;
  self->stride = (GbStride){ leap->first, leap->last, self->groups };
  for (const GbSiteLeap *site = leap->sites; site < leap->sites + leap->n_sites; site++)
    if (self->group_of_site[site->site] != GB_NO_GROUP)
      add_site (self, self->group_of_site[site->site], site);
  return &self->stride;
}
