/* gb-bins.c: filling the bins of a series from a plan's rows.
 *
 * The edges of the bins are turned into ticks once, so that no row needs its time.
 */
#include "analysis/series/gb-bins-private.h"

#include "analysis/scan/gb-sweep-internal.h"
#include "analysis/series/gb-bin-follower-private.h"
#include "base/containers/gb-containers.h"
#include "store/gb-clock.h"

typedef struct
{
  GbSeries *series;
  const GbPlan *plan;
  const GbChooser *chooser;
  const GbColumn *measure;
  GCancellable *cancellable;
  GbTick *edges; /* one more than the bins */
  guint n_lines; /* at least one */
  guint n_workers;
  gpointer gathered[GB_MAX_WORKERS];
} Filling;

static void
choose_lines (const Filling *self, const GbRows *rows, guint32 *lines)
{
  if (self->chooser->choose != NULL)
    self->chooser->choose (rows, lines, self->chooser->data);
  else
    for (guint i = 0; i < rows->n; i++)
      lines[i] = rows->variants[i] == GB_DROPPED ? GB_NO_GROUP : 0;
}

/* ---- Blocks */

static gboolean
sweep_bins (const Filling *self, guint first, guint end, GError **error)
{
  g_auto (GbBinFollower) follower;
  GbSweep sweep;

  gb_bin_follower_init (&follower, self->series, self->edges, first);
  sweep = gb_bin_follower_make_sweep (&follower, self->chooser);
  if (first < end
      && !gb_sweep (self->plan, self->edges[first], self->edges[end], &sweep, self->cancellable,
                    error))
    return FALSE;
  gb_bin_follower_move (&follower, end);
  return TRUE;
}

/* The first bin of a worker's equal share of the ticks. */
static guint
find_share (const Filling *self, guint worker)
{
  GbTick wanted = self->plan->from + (self->plan->to - self->plan->from) * worker / self->n_workers;
  guint bin = 0;

  while (bin < self->series->n_bins && (worker == self->n_workers || self->edges[bin] < wanted))
    bin++;
  return bin;
}

static gboolean
sweep_share (guint worker, gpointer user_data, GError **error)
{
  return sweep_bins (user_data, find_share (user_data, worker), find_share (user_data, worker + 1),
                     error);
}

static void
copy_levels (GbSeries *series, const GbLevels *levels, guint bin)
{
  gint64 start = series->origin + bin * series->step;
  guint end = MIN ((start + series->step) >> levels->shift, levels->n_bins);

  for (guint i = start >> levels->shift; i < end; i++)
    series->total.high[bin] = MAX (series->total.high[bin], (gint64) levels->highs[i]);
  series->total.stacked[bin] = series->total.high[bin];
  series->total.last[bin] = levels->lasts[end - 1];
  if (series->n_lines > 0)
    {
      series->lines[0].high[bin] = series->lines[0].stacked[bin] = series->total.high[bin];
      series->lines[0].last[bin] = series->total.last[bin];
    }
}

static gboolean
fill_blocks (Filling *self, GError **error)
{
  g_autoptr (GbReader) reader = gb_reader_new (self->plan->store);
  GbSeries *series = self->series;
  GbRange range = self->plan->range;
  gint64 duration = gb_trace_get_duration (self->plan->trace);
  GbLevels levels = { 0 };
  guint first, end;

  if (self->chooser->choose == NULL && gb_plan_lists_all (self->plan)
      && !gb_reader_read_levels (reader, self->plan->table->layer, &levels, error))
    return FALSE;
  if (levels.n_bins == 0 || series->step >> levels.shift == 0
      || range.from >= MIN (range.to, duration))
    {
      self->n_workers = gb_sweep_count_workers (self->plan);
      return gb_run_workers (self->n_workers, sweep_share, self, error);
    }

  /* The stored levels serve for every bin that the range does not cut. */
  first = range.from > series->origin;
  end = range.to == duration ? series->n_bins
                             : (MIN (range.to, duration - 1) - series->origin) / series->step;
  end = MAX (first, end);
  for (guint bin = first; bin < end; bin++)
    copy_levels (series, &levels, bin);
  return sweep_bins (self, 0, first, error) && sweep_bins (self, end, series->n_bins, error);
}

/* ---- Events */

static inline guint
find_bin (const GbTick *edges, guint n_bins, guint guess, GbTick tick)
{
  guint bin = 0;

  if (tick >= edges[guess] && tick < edges[guess + 1])
    return guess;
  for (guint n = n_bins; n > 1; n -= n / 2)
    bin += edges[bin + n / 2] <= tick ? n / 2 : 0;
  return bin;
}

static void
count_events (const GbRows *rows, guint worker, gpointer user_data)
{
  Filling *self = user_data;
  g_autofree guint32 *lines = g_new (guint32, rows->n);
  const GbTick *edges = self->edges;
  guint n_bins = self->series->n_bins;
  gint64 *counts = self->gathered[worker];
  guint bin = 0, line = 0;
  gint64 run = 0; /* of that bin and line */

  if (counts == NULL)
    counts = self->gathered[worker] = g_new0 (gint64, (gsize) self->n_lines * n_bins);
  choose_lines (self, rows, lines);
  for (guint i = 0; i < rows->n; i++)
    {
      GbTick tick = rows->starts[i];

      if (lines[i] == GB_NO_GROUP)
        continue;
      if (G_UNLIKELY (tick < edges[bin] || tick >= edges[bin + 1] || lines[i] != line))
        {
          counts[(gsize) line * n_bins + bin] += run;
          run = 0;
          line = lines[i];
          bin = find_bin (edges, n_bins, bin, tick);
        }
      run += rows->counts ? rows->counts[i] : 1;
    }
  counts[(gsize) line * n_bins + bin] += run;
}

static void
add_count (GbLine *line, guint bin, gint64 count)
{
  line->stacked[bin] = line->last[bin] = line->high[bin] += count;
}

static gboolean
fill_events (Filling *self, GError **error)
{
  GbSeries *series = self->series;
  gboolean done = gb_scan (self->plan, self->chooser->needs | GB_PART_BIT (GB_PART_START),
                           count_events, self, self->cancellable, error);

  for (guint worker = 0; worker < GB_MAX_WORKERS; worker++)
    {
      g_autofree gint64 *counts = self->gathered[worker];

      for (guint line = 0; counts != NULL && line < self->n_lines; line++)
        for (guint bin = 0; bin < series->n_bins; bin++)
          {
            add_count (&series->total, bin, counts[(gsize) line * series->n_bins + bin]);
            if (series->n_lines > 0)
              add_count (&series->lines[line], bin, counts[(gsize) line * series->n_bins + bin]);
          }
    }
  return done;
}

/* ---- Snapshots and counters */

/* The latest reading of one counter of one process. */
typedef struct
{
  guint32 process;
  guint32 kind;
  guint32 line;
  gint64 bytes;
} Reading;

typedef struct
{
  const Filling *filling;
  GbBinFollower follower;
  GArray *readings;
  GbIntern *index;
  gint64 time; /* of the snapshot being read */
  guint32 snapshot;
  GbGetter measure; /* of a profile */
} Gauge;

static void
change_level (GbBinFollower *self, GbTick tick, guint line, gint64 change)
{
  if (tick < self->edges[0])
    self->levels[line] += change;
  else
    {
      gb_bin_follower_move (self, 0);
      gb_bin_follower_change (self, tick, line, change);
    }
}

static void
read_counter (Gauge *self, GbTick tick, Reading reading)
{
  guint32 at = gb_intern_add (self->index, &(Reading){ reading.process, reading.kind });
  Reading *held = &g_array_index (self->readings, Reading, at);

  change_level (&self->follower, tick, held->line, -held->bytes);
  *held = reading;
  if (reading.line == GB_NO_GROUP)
    held->line = held->bytes = 0;
  change_level (&self->follower, tick, held->line, held->bytes);
}

static gint64
weigh_row (const Gauge *self, const GbRows *rows, guint row)
{
  gint64 bytes = self->measure.info != NULL ? gb_getter_at (&self->measure, rows->keys[row], 0)
                                            : (gint64) rows->sizes[row];

  return bytes != GB_ABSENT ? bytes : 0;
}

static void
read_gauge (const GbRows *rows, guint worker, gpointer user_data)
{
  Gauge *self = user_data;
  const Filling *filling = self->filling;
  const GbCatalog *catalog = filling->plan->catalog;
  g_autofree guint32 *lines = g_new (guint32, rows->n);

  /* Even a row that is filtered out shows that what came before it is over. */
  choose_lines (filling, rows, lines);
  for (guint i = 0; i < rows->n && rows->starts[i] < filling->edges[filling->series->n_bins]; i++)
    {
      const GbKey *key = gb_catalog_key (catalog, rows->keys[i]);
      const GbTraits *traits = gb_catalog_traits (catalog, key->traits);

      if (filling->series->shape == GB_SHAPE_COUNTERS)
        {
          read_counter (self, rows->starts[i],
                        (Reading){ key->process, traits->kind, lines[i], rows->sizes[i] });
          continue;
        }
      if (rows->start_times[i] != self->time || traits->snapshot != self->snapshot)
        for (guint line = 0; line < filling->n_lines; line++)
          change_level (&self->follower, rows->starts[i], line, -self->follower.levels[line]);
      self->time = rows->start_times[i];
      self->snapshot = traits->snapshot;
      if (lines[i] != GB_NO_GROUP)
        change_level (&self->follower, rows->starts[i], lines[i], weigh_row (self, rows, i));
    }
}

/* Instants are stored in order, so one thread reading them in turn needs no sort. */
static gboolean
fill_gauge (Filling *self, GError **error)
{
  guint needs =
      self->chooser->needs | GB_PART_BIT (GB_PART_SIZE) | GB_NEED_START_TIMES | GB_SCAN_DROPPED;
  g_autoptr (GArray) readings = gb_array_new_numbered (sizeof (Reading));
  g_autoptr (GbIntern) index = gb_intern_new (readings, offsetof (Reading, line));
  g_autoptr (GArray) tasks = gb_scan_list_tasks (self->plan, needs);
  g_autoptr (GbScanner) scanner = gb_scanner_new (self->plan, needs);
  Gauge gauge = { self, .readings = readings, .index = index };
  gboolean done = TRUE;

  if (self->measure != NULL)
    gauge.measure = gb_getter_make (self->plan->trace, gb_column_info (self->measure));
  gb_bin_follower_init (&gauge.follower, self->series, self->edges, 0);
  for (guint i = 0; done && i < tasks->len; i++)
    done = !g_cancellable_set_error_if_cancelled (self->cancellable, error)
           && gb_scanner_read (scanner, &g_array_index (tasks, GbScanTask, i), read_gauge, 0,
                               &gauge, error);
  gb_bin_follower_move (&gauge.follower, self->series->n_bins);
  gb_bin_follower_clear (&gauge.follower);
  return done;
}

static GbTick *
find_edges (const GbSeries *series, const GbPlan *plan, GbRange range, GError **error)
{
  g_autoptr (GbReader) reader = gb_reader_new (plan->store);
  g_autofree GbTick *edges = g_new0 (GbTick, series->n_bins + 1);

  for (guint i = 0; i < series->n_bins; i++)
    edges[i] = MAX (series->origin + i * series->step, range.from);
  if (!gb_clock_find_edges (reader, (gint64 *) edges, edges, series->n_bins, error))
    return NULL;
  for (guint i = 0; i < series->n_bins; i++)
    edges[i] = CLAMP (edges[i], plan->from, plan->to);
  edges[series->n_bins] = plan->to;
  return g_steal_pointer (&edges);
}

/* The ends of the range, which cut through the store's bins, are swept. */
static GbStriding
follow_strides (Filling *self, GbStrides *strides, gboolean needs_highs, GError **error)
{
  const GbStride *stride = gb_strides_next (strides, error);
  GbTick tick = stride != NULL ? stride->first : self->plan->to;
  gboolean has_highs = TRUE;
  g_auto (GbBinFollower) follower;
  GbSweep sweep;

  gb_bin_follower_init (&follower, self->series, self->edges, 0);
  sweep = gb_bin_follower_make_sweep (&follower, self->chooser);
  if (*error != NULL
      || !gb_sweep (self->plan, self->plan->from, tick, &sweep, self->cancellable, error))
    return GB_STRIDING_FAILED;
  for (; stride != NULL; stride = gb_strides_next (strides, error))
    {
      has_highs &= gb_bin_follower_take_stride (&follower, stride);
      if ((tick = stride->last + 1) > self->edges[follower.bin + 1] || (needs_highs && !has_highs))
        return GB_STRIDING_UNSUITED;
    }
  sweep = gb_bin_follower_make_sweep (&follower, self->chooser);
  sweep.levels = NULL;
  if (*error != NULL
      || !gb_sweep (self->plan, tick, self->plan->to, &sweep, self->cancellable, error))
    return GB_STRIDING_FAILED;
  gb_bin_follower_move (&follower, self->series->n_bins);
  return has_highs ? GB_STRIDING_DONE : GB_STRIDING_LACKS_HIGHS;
}

GbStriding
gb_bins_fill_by_strides (GbSeries *series, const GbPlan *plan, const GbChooser *chooser,
                         GbStrides *strides, gboolean needs_highs, GCancellable *cancellable,
                         GError **error)
{
  g_autofree GbTick *edges = NULL;
  GbStriding outcome;
  GError *failure = NULL;

  if (series->step < gb_strides_get_width (strides))
    return GB_STRIDING_UNSUITED;
  if ((edges = find_edges (series, plan, plan->range, error)) == NULL)
    return GB_STRIDING_FAILED;
  outcome = follow_strides (&(Filling){ series, plan, chooser, NULL, cancellable, edges }, strides,
                            needs_highs, &failure);
  if (failure != NULL)
    g_propagate_error (error, failure);
  return outcome;
}

gboolean
gb_bins_fill (GbSeries *series, const GbPlan *plan, GbRange range, const GbChooser *chooser,
              const GbColumn *measure, GCancellable *cancellable, GError **error)
{
  g_autofree GbTick *edges = find_edges (series, plan, range, error);
  Filling filling = {
    series, plan, chooser, measure, cancellable, edges, MAX (series->n_lines, 1)
  };

  if (edges == NULL)
    return FALSE;
  if (series->shape == GB_SHAPE_BLOCKS)
    return fill_blocks (&filling, error);
  return (series->shape == GB_SHAPE_EVENTS ? fill_events : fill_gauge) (&filling, error);
}
