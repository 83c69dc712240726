/* gb-summits.c: the peaks of a tree of groups, from their steps.
 *
 * Carrying each step up the tree costs its depth, but a parent is seldom near its peak.  So a run
 * of steps is first tried on the groups that they name alone.  A parent cannot have been higher
 * than the sum of its children's highs, so steps are carried up only to those where that sum beats
 * the peak.  On a tape, a small tree needs no trial: each of its groups has a lane of a vector.
 */
#include "analysis/scan/gb-summits-private.h"

#include "analysis/scan/gb-lanes-internal.h"

#define STEPS_FOR_A_GROUP 2 /* a shorter run is not worth the trial */
#define RUN_FOR_A_GROUP 8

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
  guint32 *at_risk;     /* the nearest group from this one up that a run may take past its peak */
  GArray *risky;        /* the steps of a run that have one, as guint32 */
  gboolean has_one_top; /* group 0, whose high a trial knows exactly */
  gboolean has_entered;
  GbLanes lanes; /* if the groups are few */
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
  self->at_risk = g_new (guint32, n_groups);
  self->risky = g_array_new (FALSE, FALSE, sizeof (guint32));
  self->is_parent = g_new0 (guint8, n_groups);
  for (guint group = 0; parents != NULL && group < n_groups; group++)
    if (parents[group] != GB_NO_GROUP)
      {
        self->is_parent[parents[group]] = TRUE;
        self->parents = parents;
        n_tops--;
      }
  self->has_one_top = n_tops == 1;
  if (n_groups <= GB_GROUPS_IN_LANES)
    gb_lanes_init_tree (&self->lanes, n_groups, self->parents);
  return self;
}

void
gb_summits_free (GbSummits *self)
{
  g_free (self->levels);
  g_free (self->peaks);
  g_free (self->trials);
  g_free (self->is_parent);
  g_free (self->at_risk);
  gb_lanes_clear (&self->lanes);
  g_array_unref (self->risky);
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

/* The loops below are compiled twice: for a passage, and for steps that are their own moves. */
G_ALWAYS_INLINE static inline const GbLevelStep *
get_step (GbPassage run, gboolean is_packed, gsize i)
{
  return is_packed ? gb_passage_at (&run, i) : &run.moves[i];
}

G_ALWAYS_INLINE static inline void
take_flat (GbSummits *self, GbPassage run, gboolean is_packed)
{
  gint64 *restrict levels = self->levels;
  gint64 *restrict peaks = self->peaks;

#pragma GCC unroll 4
  for (gsize i = 0; i < run.n; i++)
    {
      GbLevelStep step = *get_step (run, is_packed, i);

      if (G_UNLIKELY ((levels[step.group] += step.change) > peaks[step.group]))
        peaks[step.group] = levels[step.group];
    }
}

static inline void
change_level (GbSummits *self, guint32 group, gint64 change)
{
  gint64 level = self->levels[group] += change;

  self->peaks[group] = MAX (self->peaks[group], level);
}

G_ALWAYS_INLINE static inline void
carry_up (GbSummits *self, GbPassage run, gboolean is_packed)
{
  for (gsize i = 0; i < run.n; i++)
    {
      GbLevelStep step = *get_step (run, is_packed, i);

      for (guint32 group = step.group; group != GB_NO_GROUP; group = self->parents[group])
        change_level (self, group, step.change);
    }
}

/* Returns what the run does to the total. */
G_ALWAYS_INLINE static inline Trial
try_alone (GbSummits *self, GbPassage run, gboolean is_packed)
{
  Trial *restrict trials = memset (self->trials, 0, self->n_groups * sizeof (Trial));
  Trial total = { 0 };

#pragma GCC unroll 4
  for (gsize i = 0; i < run.n; i++)
    {
      GbLevelStep step = *get_step (run, is_packed, i);
      Trial *trial = &trials[step.group];

      trial->change += step.change;
      trial->rise = MAX (trial->rise, trial->change);
      total.change += step.change;
      total.rise = MAX (total.rise, total.change);
    }
  return total;
}

static inline guint32
get_risk_above (const GbSummits *self, guint32 group)
{
  return self->parents[group] != GB_NO_GROUP ? self->at_risk[self->parents[group]] : GB_NO_GROUP;
}

/* Applies the trial to the groups that it settles.  TRUE if it leaves any at risk. */
static gboolean
settle (GbSummits *self, Trial total)
{
  Trial *restrict trials = self->trials;
  gboolean has_risk = FALSE;

  for (guint group = self->n_groups; group-- > 0;)
    if (self->parents[group] != GB_NO_GROUP)
      {
        trials[self->parents[group]].change += trials[group].change;
        trials[self->parents[group]].rise += trials[group].rise;
      }
  if (self->has_one_top)
    trials[0] = total;
  for (guint group = 0; group < self->n_groups; group++)
    {
      gint64 high = self->levels[group] + trials[group].rise;

      self->at_risk[group] = get_risk_above (self, group);
      if (G_UNLIKELY (high > self->peaks[group]))
        {
          if (self->is_parent[group] && !(group == 0 && self->has_one_top))
            {
              self->at_risk[group] = group;
              has_risk = TRUE;
              continue;
            }
          self->peaks[group] = high;
        }
      self->levels[group] += trials[group].change;
    }
  return has_risk;
}

G_ALWAYS_INLINE static inline void
carry_to_risks (GbSummits *self, GbPassage run, gboolean is_packed)
{
  guint32 *restrict risky = (guint32 *) g_array_set_size (self->risky, run.n)->data;
  const guint32 *restrict at_risk = self->at_risk;
  gsize n = 0;

#pragma GCC unroll 4
  for (gsize i = 0; i < run.n; i++)
    {
      risky[n] = i;
      n += at_risk[get_step (run, is_packed, i)->group] != GB_NO_GROUP;
    }
  for (gsize i = 0; i < n; i++)
    {
      GbLevelStep step = *get_step (run, is_packed, risky[i]);

      for (guint32 group = at_risk[step.group]; group != GB_NO_GROUP;
           group = get_risk_above (self, group))
        change_level (self, group, step.change);
    }
}

G_ALWAYS_INLINE static inline void
take_run (GbSummits *self, GbPassage run, gboolean is_packed)
{
  if (self->parents == NULL)
    take_flat (self, run, is_packed);
  else if (run.n < STEPS_FOR_A_GROUP * (gsize) self->n_groups)
    carry_up (self, run, is_packed);
  else if (settle (self, try_alone (self, run, is_packed)))
    carry_to_risks (self, run, is_packed);
}

void
gb_summits_take_steps (const GbLevelStep *steps, gsize n, GbTick first, gpointer self)
{
  enter (self);
  take_run (self, (GbPassage){ .n = n, .moves = steps }, FALSE);
}

static gboolean
take_in_lanes (GbSummits *self, const GbPassage *run)
{
  GbLaneSums sums;

  if (self->lanes.n_lanes == 0 || !gb_lanes_add_passage (&self->lanes, run, &sums))
    return FALSE;
  for (guint group = 0; group < self->n_groups; group++)
    {
      self->peaks[group] =
          MAX (self->peaks[group], self->levels[group] + sums.rises[GB_LANE_OF_GROUP + group]);
      self->levels[group] += sums.changes[GB_LANE_OF_GROUP + group];
    }
  return TRUE;
}

void
gb_summits_take_passage (const GbPassage *passage, gpointer data)
{
  GbSummits *self = data;
  gsize longest = MAX (GB_STEPS_IN_LANES, RUN_FOR_A_GROUP * (gsize) self->n_groups);
  GbPassage run = *passage;

  enter (self);
  for (gsize left = run.n; left > 0; left -= run.n, run.codes += run.n)
    {
      run.n = MIN (left, longest);
      if (!take_in_lanes (self, &run))
        take_run (self, run, TRUE);
    }
}

void
gb_summits_finish (GbSummits *self, gint64 *peaks)
{
  enter (self);
  memcpy (peaks, self->peaks, self->n_groups * sizeof *peaks);
}
