/* gb-peak.c: the most that is outstanding at one moment.
 *
 * For an unfiltered table the stored levels say which bin holds the peak, and only that bin and the
 * two at the range's edges are swept.  Otherwise each thread sweeps a span of the range.
 */
#include "analysis/scan/gb-peak-internal.h"

#include "analysis/scan/gb-memo-private.h"
#include "analysis/scan/gb-summits-private.h"
#include "store/gb-clock.h"

#define KEPT_PEAKS 32

typedef struct
{
  gint64 level;
  GbTick from; /* steps before it only change the level */
  GbPeak peak; /* negative until the level at `from` is known */
} Watch;

static inline void
note_level (Watch *self, GbTick tick)
{
  if (self->level > self->peak.bytes)
    self->peak = (GbPeak){ self->level, tick };
}

static void
watch_steps (const GbLevelStep *steps, gsize n, GbTick first, gpointer user_data)
{
  Watch watch = *(Watch *) user_data;
  gsize i = 0;

  for (; i < n && first + steps[i].offset < watch.from; i++)
    watch.level += steps[i].change;
  if (i < n)
    note_level (&watch, watch.from);
  for (; i < n; i++)
    {
      watch.level += steps[i].change;
      note_level (&watch, first + steps[i].offset + 1);
    }
  *(Watch *) user_data = watch;
}

/* For a sweep that starts at the watch's `from`.  Only the last new high needs its tick. */
static void
watch_passage (const GbPassage *passage, gpointer user_data)
{
  Watch *self = user_data;
  GbPassage rest = *passage;
  gint64 level = self->level, high;
  gsize n_to_high = 0;

  note_level (self, self->from);
  high = self->peak.bytes;
#pragma GCC unroll 8
  for (gsize i = 0; i < rest.n; i++)
    if (__builtin_expect_with_probability ((level += gb_passage_at (&rest, i)->change) > high, 0,
                                           0.999))
      {
        high = level;
        n_to_high = i + 1;
      }
  self->level = level;
  gb_passage_skip (&rest, n_to_high);
  if (n_to_high > 0)
    self->peak = (GbPeak){ high, rest.tick + 1 };
}

static void
keep_first_highest (GbPeak *best, const GbPeak *other)
{
  if (other->bytes > best->bytes || (other->bytes == best->bytes && other->tick < best->tick))
    *best = *other;
}

static gboolean
sweep_bin (const GbPlan *plan, GbReader *reader, const GbLevels *levels, guint bin, GbPeak *best,
           GCancellable *cancellable, GError **error)
{
  gint64 edges[] = { (gint64) bin << levels->shift, (gint64) (bin + 1) << levels->shift };
  Watch watch = { .level = bin > 0 ? levels->lasts[bin - 1] : 0, .peak.bytes = -1 };
  GbPlan wider = *plan;
  GbTick ticks[2];

  if ((gint64) levels->highs[bin] < best->bytes)
    return TRUE;
  if (!gb_clock_find_ticks (reader, edges, ticks, 2, error))
    return FALSE;
  wider.to = MIN (ticks[1], plan->to);
  wider.from = MIN (ticks[0], wider.to);
  watch.from = MAX (wider.from, plan->from);
  if (!gb_sweep (&wider, wider.from, wider.to,
                 &(GbSweep){ .step = watch_steps, .user_data = &watch }, cancellable, error))
    return FALSE;
  note_level (&watch, watch.from);
  keep_first_highest (best, &watch.peak);
  return TRUE;
}

/* Leaves @peak negative if the levels cannot tell. */
static gboolean
find_in_levels (const GbPlan *plan, GbPeak *peak, GCancellable *cancellable, GError **error)
{
  g_autoptr (GbReader) reader = gb_reader_new (plan->store);
  gint64 end = MIN (plan->range.to, gb_trace_get_duration (plan->trace));
  guint first, last, highest;
  GbLevels levels;

  if (!gb_reader_read_levels (reader, plan->table->layer, &levels, error))
    return FALSE;
  if (levels.n_bins == 0 || plan->range.from >= end)
    return TRUE;

  first = plan->range.from >> levels.shift;
  last = (end - 1) >> levels.shift;
  highest = MIN (first + 1, last);
  for (guint bin = highest; bin < last; bin++)
    if (levels.highs[bin] > levels.highs[highest])
      highest = bin;
  return sweep_bin (plan, reader, &levels, highest, peak, cancellable, error)
         && (first == highest || sweep_bin (plan, reader, &levels, first, peak, cancellable, error))
         && (last == highest || sweep_bin (plan, reader, &levels, last, peak, cancellable, error));
}

typedef struct
{
  const GbPlan *plan;
  guint n_workers;
  GCancellable *cancellable;
  GbPeak found[GB_MAX_WORKERS];

  const GbChooser *chooser;
  guint n_groups;
  const guint32 *parents;
  gint64 *peaks[GB_MAX_WORKERS];
} Search;

static GbTick
edge_of (const Search *self, guint worker)
{
  return self->plan->from + (self->plan->to - self->plan->from) * worker / self->n_workers;
}

static gboolean
search_total (guint worker, gpointer user_data, GError **error)
{
  Search *self = user_data;
  Watch watch = { .from = edge_of (self, worker), .peak.bytes = -1 };
  GbSweep sweep = { { 0 }, &watch.level, watch_steps, &watch, watch_passage };

  if (!gb_sweep (self->plan, watch.from, edge_of (self, worker + 1), &sweep, self->cancellable,
                 error))
    return FALSE;
  note_level (&watch, watch.from);
  self->found[worker] = watch.peak;
  return TRUE;
}

gboolean
gb_peak_find (const GbPlan *plan, GbPeak *peak, GCancellable *cancellable, GError **error)
{
  Search search = { plan, gb_sweep_count_workers (plan), cancellable };

  *peak = (GbPeak){ -1, 0 };
  if (gb_plan_lists_all (plan) && !find_in_levels (plan, peak, cancellable, error))
    return FALSE;
  if (peak->bytes >= 0)
    return TRUE;

  if (!gb_run_workers (search.n_workers, search_total, &search, error))
    return FALSE;
  for (guint i = 0; i < search.n_workers; i++)
    keep_first_highest (peak, &search.found[i]);
  return TRUE;
}

static gpointer
new_memo (GbTrace *trace)
{
  return gb_memo_new (KEPT_PEAKS, g_atomic_rc_box_release);
}

gboolean
gb_peak_find_unflipped (const GbPlan *plan, GbPeak *peak, GCancellable *cancellable, GError **error)
{
  static const GbDerivation kept = { new_memo, (GDestroyNotify) gb_memo_free };
  GbMemo *memo = gb_trace_derive (plan->trace, &kept);
  GbPlan whole = gb_plan_without_flip (plan);
  g_autofree char *question = gb_plan_describe (plan, TRUE);
  GbPeak *known = gb_memo_find (memo, question);

  if (known == NULL)
    {
      if (!gb_peak_find (&whole, peak, cancellable, error))
        return FALSE;
      gb_memo_keep (memo, question, known = g_atomic_rc_box_dup (sizeof *peak, peak));
    }
  *peak = *known;
  g_atomic_rc_box_release (known);
  return TRUE;
}

static gboolean
search_groups (guint worker, gpointer user_data, GError **error)
{
  Search *self = user_data;
  g_autoptr (GbSummits) summits = gb_summits_new (self->n_groups, self->parents);
  GbSweep sweep = { *self->chooser, gb_summits_get_levels (summits), gb_summits_take_steps, summits,
                    gb_summits_take_passage };

  if (!gb_sweep (self->plan, edge_of (self, worker), edge_of (self, worker + 1), &sweep,
                 self->cancellable, error))
    return FALSE;
  gb_summits_finish (summits, self->peaks[worker]);
  return TRUE;
}

gboolean
gb_peak_find_for_groups (const GbPlan *plan, const GbChooser *chooser, guint n_groups,
                         const guint32 *parents, gint64 *peaks, GCancellable *cancellable,
                         GError **error)
{
  Search search = { .plan = plan,
                    .n_workers = gb_sweep_count_workers (plan),
                    .cancellable = cancellable,
                    .chooser = chooser,
                    .n_groups = n_groups,
                    .parents = parents,
                    .peaks = { peaks } };
  gboolean done;

  for (guint i = 1; i < search.n_workers; i++)
    search.peaks[i] = g_new0 (gint64, n_groups);
  done = gb_run_workers (search.n_workers, search_groups, &search, error);
  for (guint i = 1; i < search.n_workers; i++)
    {
      for (guint group = 0; group < n_groups; group++)
        peaks[group] = MAX (peaks[group], search.peaks[i][group]);
      g_free (search.peaks[i]);
    }
  return done;
}
