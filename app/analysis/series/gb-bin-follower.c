/* gb-bin-follower.c: takes changes of level singly, in runs of steps, or a stride at a time. */
#include "analysis/series/gb-bin-follower-private.h"

#define FEWEST_IN_LANES 16

void
gb_bin_follower_init (GbBinFollower *self, GbSeries *series, const GbTick *edges, guint bin)
{
  guint n_lines = MAX (series->n_lines, 1);

  *self = (GbBinFollower){ series, edges, n_lines, bin, FALSE, g_new0 (gint64, 2 * n_lines) };
  self->highs = self->levels + n_lines;
}

void
gb_bin_follower_clear (GbBinFollower *self)
{
  g_free (self->levels);
  gb_lanes_clear (&self->lanes);
}

static void
note_stacked (GbBinFollower *self)
{
  for (guint i = 0; self->is_at_high && i < self->series->n_lines; i++)
    self->series->lines[i].stacked[self->bin] = self->levels[i];
  self->is_at_high = FALSE;
}

static void
open_bin (GbBinFollower *self)
{
  self->total = 0;
  for (guint i = 0; i < self->n_lines; i++)
    self->total += self->highs[i] = self->levels[i];
  self->total_high = self->total;
  self->is_at_high = self->is_open = TRUE;
}

void
gb_bin_follower_move (GbBinFollower *self, guint bin)
{
  GbSeries *series = self->series;

  if (!self->is_open)
    open_bin (self);
  for (; self->bin < bin; self->bin++, open_bin (self))
    {
      note_stacked (self);
      for (guint i = 0; i < series->n_lines; i++)
        {
          series->lines[i].high[self->bin] = self->highs[i];
          series->lines[i].last[self->bin] = self->levels[i];
        }
      series->total.high[self->bin] = series->total.stacked[self->bin] = self->total_high;
      series->total.last[self->bin] = self->total;
    }
}

void
gb_bin_follower_change (GbBinFollower *self, GbTick tick, guint line, gint64 change)
{
  while (G_UNLIKELY (tick >= self->edges[self->bin + 1]))
    gb_bin_follower_move (self, self->bin + 1);
  if (G_UNLIKELY (self->is_at_high) && change < 0)
    note_stacked (self);
  self->levels[line] += change;
  self->highs[line] = MAX (self->highs[line], self->levels[line]);
  self->total += change;
  if (G_UNLIKELY (self->total > self->total_high))
    {
      self->total_high = self->total;
      self->is_at_high = TRUE;
    }
}

static void
raise_lines (GbBinFollower *self, const GbLaneSums *sums)
{
  for (guint line = 0; line < self->n_lines; line++)
    {
      self->highs[line] =
          MAX (self->highs[line], self->levels[line] + sums->rises[GB_LANE_OF_LINE + line]);
      self->levels[line] += sums->changes[GB_LANE_OF_LINE + line];
    }
}

/* As gb_bin_follower_change() for steps that lie in the open bin.  The lines' levels at a new high
 * of the total are found afterwards, by taking back the steps since. */
static void
follow_in_bin (GbBinFollower *self, const GbLevelStep *steps, gsize n)
{
  gint64 *restrict levels = self->levels;
  gint64 *restrict highs = self->highs;
  GbLine *lines = self->series->lines;
  gint64 total = self->total, total_high = self->total_high;
  GbLaneSums sums;

  note_stacked (self);
  if (self->n_lines <= GB_LINES_IN_LANES && gb_lanes_add_to_lines (steps, n, &sums))
    {
      raise_lines (self, &sums);
      total_high = MAX (total_high, total + sums.rises[GB_LANE_OF_TOTAL]);
      total += sums.changes[GB_LANE_OF_TOTAL];
    }
  else
    for (gsize i = 0; i < n; i++)
      {
        levels[steps[i].group] += steps[i].change;
        highs[steps[i].group] = MAX (highs[steps[i].group], levels[steps[i].group]);
        total += steps[i].change;
        total_high = MAX (total_high, total);
      }
  if (total_high > self->total_high && self->series->n_lines > 0)
    {
      gsize i = 0;

      self->is_at_high = TRUE;
      note_stacked (self);
      while (self->total < total_high)
        self->total += steps[i++].change;
      for (; i < n; i++)
        lines[steps[i].group].stacked[self->bin] -= steps[i].change;
    }
  self->total = total;
  self->total_high = total_high;
}

static void
follow_steps (const GbLevelStep *steps, gsize n, GbTick first, gpointer user_data)
{
  GbBinFollower *self = user_data;
  const GbTick *edges = self->edges;

  gb_bin_follower_move (self, 0);
  for (gsize at = 0, end; at < n; at = end)
    {
      while (first + steps[at].offset >= edges[self->bin + 1])
        gb_bin_follower_move (self, self->bin + 1);
      end = MIN (n, at + GB_STEPS_IN_LANES);
      while (first + steps[end - 1].offset >= edges[self->bin + 1])
        end--;
      follow_in_bin (self, steps + at, end - at);
    }
}

/* The steps in which the total reached its high, and the total before them. */
typedef struct
{
  GbPassage steps;
  gint64 total;
} Climb;

/* The bin has the lines' levels before @climb, and gets those at its top. */
static void
finish_climb (GbBinFollower *self, Climb *climb)
{
  GbSeries *series = self->series;

  for (guint i = 0; i < climb->steps.n && series->n_lines > 0 && climb->total < self->total_high;
       i++)
    {
      const GbLevelStep *step = gb_passage_at (&climb->steps, i);

      series->lines[step->group].stacked[self->bin] += step->change;
      climb->total += step->change;
    }
  climb->steps.n = 0;
}

/* Only the steps about the edge of a bin, or about a large one, are unpacked. */
static void
follow_passage (const GbPassage *passage, gpointer user_data)
{
  GbBinFollower *self = user_data;
  GbPassage rest = *passage;
  Climb climb = { 0 };

  gb_bin_follower_move (self, 0);
  while (rest.n > 0)
    {
      gint64 room = (gint64) (self->edges[self->bin + 1] - rest.tick);
      GbPassage run = rest;
      GbLaneSums sums;

      run.n = MIN (rest.n, CLAMP (room - FEWEST_IN_LANES, FEWEST_IN_LANES, GB_STEPS_IN_LANES));
      if (!gb_lanes_add_passage (&self->lanes, &run, &sums)
          || sums.changes[GB_LANE_OF_TICKS] >= room)
        {
          finish_climb (self, &climb);
          gb_passage_unpack (&rest, run.n, follow_steps, self);
          continue;
        }
      if (self->total + sums.rises[GB_LANE_OF_TOTAL] > self->total_high)
        {
          climb = (Climb){ run, self->total };
          self->total_high = self->total + sums.rises[GB_LANE_OF_TOTAL];
          self->is_at_high = TRUE;
        }
      note_stacked (self);
      raise_lines (self, &sums);
      self->total += sums.changes[GB_LANE_OF_TOTAL];
      gb_passage_advance (&rest, run.n, rest.tick + sums.changes[GB_LANE_OF_TICKS]);
    }
  finish_climb (self, &climb);
}

GbSweep
gb_bin_follower_make_sweep (GbBinFollower *self, const GbChooser *chooser)
{
  GbSweep sweep = { *chooser, self->levels, follow_steps, self };

  if (self->n_lines <= GB_LINES_IN_LANES)
    {
      gb_lanes_clear (&self->lanes);
      gb_lanes_init_lines (&self->lanes, self->n_lines);
      sweep.play = follow_passage;
    }
  return sweep;
}

gboolean
gb_bin_follower_take_stride (GbBinFollower *self, const GbStride *stride)
{
  const GbGroupStride *end = stride->groups + stride->n_groups;
  gboolean knows_highs = TRUE;
  gint64 high;

  gb_bin_follower_move (self, 0);
  while (stride->first >= self->edges[self->bin + 1])
    gb_bin_follower_move (self, self->bin + 1);
  high = self->total;
  for (const GbGroupStride *line = stride->groups; line < end; line++)
    high += line->at_high;
  self->is_at_high |= high > self->total_high;
  note_stacked (self);
  for (const GbGroupStride *line = stride->groups; line < end; line++)
    {
      gint64 level = self->levels[line->group];

      if (high > self->total_high)
        self->series->lines[line->group].stacked[self->bin] += line->at_high;
      self->highs[line->group] = MAX (self->highs[line->group], level + line->least_rise);
      knows_highs &= level + line->most_rise <= self->highs[line->group];
      self->levels[line->group] += line->change;
      self->total += line->change;
    }
  self->total_high = MAX (self->total_high, high);
  return knows_highs;
}
