/* gb-summits.c: the peaks of a tree of groups, from their steps.
 *
 * Carrying each step up the tree costs its depth, but a parent is seldom near its peak.  So a run
 * of steps is first tried on the groups that they name alone.  A parent cannot have been higher
 * than the sum of its children's highs, and only if that sum beats its peak is the run carried up.
 */
#include "analysis/scan/gb-summits-private.h"

#define STEPS_FOR_A_GROUP 2 /* a shorter run is not worth the trial */
#define LONGEST_WAIT 8      /* runs, after trials that failed */

typedef struct
{
  gint64 change;
  gint64 rise;
} Trial;

struct GbSummits
{
  guint n_groups;
  const guint32 *parents;
  gint64 *levels;
  gint64 *peaks;
  Trial *trials;
  guint8 *is_parent;
  gboolean has_one_top; /* group 0, whose high a trial knows exactly */
  gboolean has_entered;
  guint wait; /* runs until the next trial */
  guint last_wait;
};

GbSummits *
gb_summits_new (guint n_groups, const guint32 *parents)
{
  GbSummits *self = g_new0 (GbSummits, 1);
  guint n_tops = n_groups;

  self->n_groups = n_groups;
  self->levels = g_new0 (gint64, n_groups);
  self->peaks = g_new0 (gint64, n_groups);
  self->trials = g_new (Trial, n_groups);
  self->is_parent = g_new0 (guint8, n_groups);
  for (guint group = 0; parents != NULL && group < n_groups; group++)
    if (parents[group] != GB_NO_GROUP)
      {
        self->is_parent[parents[group]] = TRUE;
        self->parents = parents;
        n_tops--;
      }
  self->has_one_top = n_tops == 1;
  return self;
}

void
gb_summits_free (GbSummits *self)
{
  g_free (self->levels);
  g_free (self->peaks);
  g_free (self->trials);
  g_free (self->is_parent);
  g_free (self);
}

gint64 *
gb_summits_get_levels (GbSummits *self)
{
  return self->levels;
}

static void
enter (GbSummits *self)
{
  for (guint group = self->n_groups; !self->has_entered && group-- > 0;)
    {
      self->peaks[group] = self->levels[group];
      if (self->parents != NULL && self->parents[group] != GB_NO_GROUP)
        self->levels[self->parents[group]] += self->levels[group];
    }
  self->has_entered = TRUE;
}

static void
take_flat (GbSummits *self, const GbLevelStep *steps, gsize n)
{
  gint64 *restrict levels = self->levels;
  gint64 *restrict peaks = self->peaks;

#pragma GCC unroll 4
  for (gsize i = 0; i < n; i++)
    {
      guint32 group = steps[i].group;

      if (G_UNLIKELY ((levels[group] += steps[i].change) > peaks[group]))
        peaks[group] = levels[group];
    }
}

static void
carry_up (GbSummits *self, const GbLevelStep *steps, gsize n)
{
  const guint32 *parents = self->parents;
  gint64 *restrict levels = self->levels;
  gint64 *restrict peaks = self->peaks;

  for (gsize i = 0; i < n; i++)
    for (guint32 group = steps[i].group; group != GB_NO_GROUP; group = parents[group])
      {
        levels[group] += steps[i].change;
        peaks[group] = MAX (peaks[group], levels[group]);
      }
}

/* FALSE, with nothing changed, if a parent may have passed its peak. */
static gboolean
try_alone (GbSummits *self, const GbLevelStep *steps, gsize n)
{
  Trial *restrict trials = memset (self->trials, 0, self->n_groups * sizeof (Trial));
  Trial total = { 0 };

#pragma GCC unroll 4
  for (gsize i = 0; i < n; i++)
    {
      Trial *trial = &trials[steps[i].group];

      trial->change += steps[i].change;
      trial->rise = MAX (trial->rise, trial->change);
      total.change += steps[i].change;
      total.rise = MAX (total.rise, total.change);
    }
  for (guint group = self->n_groups; group-- > 0;)
    {
      if (group == 0 && self->has_one_top)
        trials[0] = total;
      else if (self->is_parent[group]
               && self->levels[group] + trials[group].rise > self->peaks[group])
        return FALSE;
      if (self->parents[group] != GB_NO_GROUP)
        {
          trials[self->parents[group]].change += trials[group].change;
          trials[self->parents[group]].rise += trials[group].rise;
        }
    }
  for (guint group = 0; group < self->n_groups; group++)
    {
      self->peaks[group] = MAX (self->peaks[group], self->levels[group] + trials[group].rise);
      self->levels[group] += trials[group].change;
    }
  return TRUE;
}

void
gb_summits_take_steps (const GbLevelStep *steps, gsize n, GbTick first, gpointer data)
{
  GbSummits *self = data;

  enter (self);
  if (self->parents == NULL)
    take_flat (self, steps, n);
  else if (self->wait > 0 || n < STEPS_FOR_A_GROUP * (gsize) self->n_groups)
    {
      self->wait -= self->wait > 0;
      carry_up (self, steps, n);
    }
  else if (try_alone (self, steps, n))
    self->last_wait = 0;
  else
    {
      self->wait = self->last_wait;
      self->last_wait = MIN (2 * self->last_wait + 1, LONGEST_WAIT);
      carry_up (self, steps, n);
    }
}

void
gb_summits_finish (GbSummits *self, gint64 *peaks)
{
  enter (self);
  memcpy (peaks, self->peaks, self->n_groups * sizeof *peaks);
}
