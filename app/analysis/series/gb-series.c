/* gb-series.c: the grid and the lines of a timeline.
 *
 * Bins are a power of two wide and aligned to it, like the stored levels, which can then fill them.
 */
#include "analysis/series/gb-series.h"

#include "analysis/pivot/gb-nodes-internal.h"
#include "analysis/scan/gb-contest-internal.h"
#include "analysis/scan/gb-peak-internal.h"
#include "analysis/series/gb-bins-private.h"
#include "analysis/trace/gb-estimates.h"
#include "analysis/view/gb-profile-view.h"
#include "base/containers/gb-sort.h"
#include "store/gb-clock.h"
#include "store/gb-physical.h"

#define BIN_LIMIT (1 << 20)

static GbLine
new_line (const GbSeries *self, char *name, char *query)
{
  gint64 *room = g_new0 (gint64, 3 * (gsize) self->n_bins);

  return (GbLine){ name, query, room, room + self->n_bins, room + 2 * (gsize) self->n_bins };
}

static void
add_line (GbSeries *self, GbLine line)
{
  self->lines = g_renew (GbLine, self->lines, self->n_lines + 1);
  self->lines[self->n_lines++] = line;
}

static GbSeries *
series_new (GbShape shape, GbRange range, guint n_bins)
{
  GbSeries *self = g_new0 (GbSeries, 1);
  gint64 last = MAX (range.from, range.to - 1);
  guint shift = 0;

  while ((last >> shift) - (range.from >> shift) >= 2 * (gint64) CLAMP (n_bins, 1, BIN_LIMIT))
    shift++;
  self->shape = shape;
  self->type = shape == GB_SHAPE_EVENTS ? GB_TYPE_COUNT : GB_TYPE_BYTES;
  self->origin = range.from >> shift << shift;
  self->step = (gint64) 1 << shift;
  self->n_bins = (last >> shift) - (range.from >> shift) + 1;
  self->total = new_line (self, g_strdup (_ ("Total")), NULL);
  self->is_additive = shape != GB_SHAPE_COUNTERS;
  return self;
}

static void
clear_line (GbLine *line)
{
  g_free (line->name);
  g_free (line->shown);
  g_free (line->query);
  g_free (line->high);
}

void
gb_series_free (GbSeries *self)
{
  for (guint i = 0; i < self->n_lines; i++)
    clear_line (&self->lines[i]);
  clear_line (&self->total);
  g_free (self->lines);
  g_free (self);
}

/* The nodes that could each have a line. */
static GPtrArray *
list_candidates (GbNodes *nodes)
{
  GPtrArray *candidates = g_ptr_array_new ();
  GbNode *top = nodes->root;

  /* Frames that every stack shares would all draw the same one line. */
  for (gb_nodes_split (nodes, top); top->n_children == 1 && top->children[0]->has_deeper;)
    gb_nodes_split (nodes, top = top->children[0]);

  for (guint i = 0; i < top->n_children; i++)
    if (nodes->answer->n_groups == 1)
      g_ptr_array_add (candidates, top->children[i]);
    else
      {
        gb_nodes_split (nodes, top->children[i]);
        for (guint j = 0; j < top->children[i]->n_children; j++)
          g_ptr_array_add (candidates, top->children[i]->children[j]);
      }
  return candidates;
}

/* The groups of a graph's facts, and the ways to read them. */
typedef struct
{
  const GbSummary *summary;
  guint n_groups;
  guint32 *by_fact;
  guint n_assigned;
  GbFactChooser *chooser;
  GbStrides *strides; /* or NULL */
} Grouping;

static void
grouping_clear (Grouping *self)
{
  g_clear_pointer (&self->strides, gb_strides_free);
  g_clear_pointer (&self->chooser, gb_fact_chooser_free);
  g_free (self->by_fact);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Grouping, grouping_clear)

static Grouping
grouping_make (const GbSummary *summary)
{
  return (Grouping){ summary, .by_fact = gb_summary_new_groups (summary) };
}

static void
grouping_assign (Grouping *self, const GbNode *node, guint group)
{
  gb_summary_assign (self->summary, node->slices[0], group, self->by_fact);
  self->n_assigned += node->slices[0].n;
  self->n_groups = MAX (self->n_groups, group + 1);
}

static gboolean
grouping_finish (Grouping *self, GError **error)
{
  GError *failure = NULL;

  self->chooser = gb_fact_chooser_new (self->summary, self->by_fact);
  if (self->n_assigned == self->summary->n_items)
    self->strides =
        gb_strides_new (self->summary->plan, &self->chooser->chooser, self->n_groups, &failure);
  if (failure != NULL)
    g_propagate_error (error, failure);
  return failure == NULL;
}

/* As gb_contest_find_peaks(). */
static gboolean
grouping_find_peaks (Grouping *self, guint n_wanted, gint64 *peaks, GCancellable *cancellable,
                     GError **error)
{
  const GbPlan *plan = self->summary->plan;
  const GbChooser *chooser = &self->chooser->chooser;

  return self->strides != NULL ? gb_contest_find_peaks (
             plan, chooser, self->strides, self->n_groups, n_wanted, peaks, cancellable, error)
                               : gb_peak_find_for_groups (plan, chooser, self->n_groups, NULL,
                                                          peaks, cancellable, error);
}

/* Orders the first @max_lines of @candidates for the legend.  When some must give way to "Other",
 * blocks go by their peaks: what was merely allocated often would draw a flat line. */
static GbPair *
rank_candidates (GbNodes *nodes, GPtrArray *candidates, guint max_lines, GCancellable *cancellable,
                 GError **error)
{
  GbNode **list = (GbNode **) candidates->pdata;
  guint n = candidates->len;
  g_autofree gint64 *weights = g_new0 (gint64, n + 1);
  GbPair *order;

  if (n > max_lines && nodes->answer->view->table->shape == GB_SHAPE_BLOCKS)
    {
      g_auto (Grouping) grouping = grouping_make (nodes->answer->sides[0]);

      for (guint i = 0; i < n; i++)
        grouping_assign (&grouping, list[i], i);
      if (!grouping_finish (&grouping, error)
          || !grouping_find_peaks (&grouping, max_lines, weights, cancellable, error))
        return NULL;
    }
  else
    for (guint i = 0; i < n; i++)
      weights[i] = list[i]->cells[0];

  order = g_new (GbPair, n + 1);
  for (guint i = 0; i < n; i++)
    order[i] = (GbPair){ G_MAXINT64 - weights[i], i };
  gb_sort_pairs (order, n);
  return order;
}

static char *
name_line (GbNodes *nodes, const GbNode *node, char *(*dup_name) (const GbNodes *, const GbNode *) )
{
  g_autofree char *label = dup_name (nodes, node);
  g_autofree char *owner = NULL;

  if (node->parent->parent == NULL || node->parent->column == node->column
      || node->parent->values[0] == GB_ABSENT)
    return g_steal_pointer (&label);
  owner = dup_name (nodes, node->parent);
  return g_strdup_printf ("%s: %s", owner, label);
}

static GbLine
new_node_line (const GbSeries *self, GbNodes *nodes, const GbNode *node)
{
  GbLine line = new_line (self, name_line (nodes, node, gb_nodes_dup_label),
                          gb_nodes_dup_query (nodes, node));

  line.shown = name_line (nodes, node, gb_nodes_dup_shown);
  return line;
}

/* For lines that overlap, the total is only their outline. */
static void
outline (GbSeries *self)
{
  for (gsize at = 0; at < 3 * (gsize) self->n_bins; at++)
    {
      self->total.high[at] = 0;
      for (guint i = 0; i < self->n_lines; i++)
        self->total.high[at] = MAX (self->total.high[at], self->lines[i].high[at]);
    }
}

static gint64
find_highest (const GbSeries *self, const GbLine *line)
{
  gint64 highest = line->peak;

  for (guint bin = 0; bin < self->n_bins; bin++)
    highest = MAX (highest, line->high[bin]);
  return highest;
}

static int
compare_peaks (gconstpointer a, gconstpointer b, gpointer self)
{
  gint64 first = find_highest (self, a), second = find_highest (self, b);

  return (first < second) - (first > second);
}

static const GbColumn *
choose_measure (GbTrace *trace, const GbView *view)
{
  return view->table->has_sums ? gb_view_choose_measure (view, trace) : NULL;
}

/* What is left of the lines' own highs is the same, however the bins were filled. */
static void
drop_highs (GbSeries *self, const gint64 *peaks)
{
  for (guint i = 0; i < self->n_lines; i++)
    {
      GbLine *line = &self->lines[i];

      line->peak = MAX (peaks[i], find_highest (self, line));
      memcpy (line->high, line->stacked, self->n_bins * sizeof *line->high);
    }
}

static gboolean
fill_lines (GbSeries *self, Grouping *grouping, const GbView *view, GbRange range,
            GCancellable *cancellable, GError **error)
{
  const GbPlan *plan = grouping->summary->plan;
  gboolean needs_highs = self->shape != GB_SHAPE_BLOCKS || gb_series_needs_highs (view);
  g_autofree gint64 *peaks = g_new0 (gint64, self->n_lines);
  GbStriding outcome = GB_STRIDING_UNSUITED;

  if (!grouping_finish (grouping, error))
    return FALSE;
  if (grouping->strides != NULL)
    outcome = gb_bins_fill_by_strides (self, plan, &grouping->chooser->chooser, grouping->strides,
                                       needs_highs, cancellable, error);
  if (outcome == GB_STRIDING_FAILED
      || (outcome == GB_STRIDING_LACKS_HIGHS
          && !grouping_find_peaks (grouping, self->n_lines, peaks, cancellable, error))
      || (outcome == GB_STRIDING_UNSUITED
          && !gb_bins_fill (self, plan, range, &grouping->chooser->chooser,
                            choose_measure (plan->trace, view), cancellable, error)))
    return FALSE;
  if (!needs_highs)
    drop_highs (self, peaks);
  return TRUE;
}

gboolean
gb_series_needs_highs (const GbView *view)
{
  return view->chart != GB_CHART_STACKED || view->hidden_series[0] != NULL;
}

static gboolean
fill_by_group (GbSeries *self, GbTrace *trace, const GbView *view, GbRange range, guint max_lines,
               GCancellable *cancellable, GError **error)
{
  g_autoptr (GbNodes) nodes = gb_nodes_new (trace, view, NULL, cancellable, error);
  g_autoptr (GPtrArray) candidates = nodes ? list_candidates (nodes) : NULL;
  g_autofree GbPair *order = NULL;
  g_auto (Grouping) grouping = { 0 };

  if (nodes == NULL
      || !(order = rank_candidates (nodes, candidates, max_lines, cancellable, error)))
    return FALSE;

  grouping = grouping_make (nodes->answer->sides[0]);
  for (guint i = 0; i < candidates->len && (i < max_lines || self->is_additive); i++)
    {
      const GbNode *node = candidates->pdata[order[i].value];

      if (i < max_lines)
        add_line (self, new_node_line (self, nodes, node));
      else if (i == max_lines)
        add_line (self, new_line (self, g_strdup (_ ("Other")), NULL));
      grouping_assign (&grouping, node, MIN (i, max_lines));
    }
  if (candidates->len > 1 ? !fill_lines (self, &grouping, view, range, cancellable, error)
                          : !gb_bins_fill (self, grouping.summary->plan, range, &(GbChooser){ 0 },
                                           choose_measure (trace, view), cancellable, error))
    return FALSE;
  /* These few were ranked by size, which spared a pass.  Their peaks are known now. */
  if (candidates->len <= max_lines && view->table->shape == GB_SHAPE_BLOCKS)
    g_qsort_with_data (self->lines, (int) self->n_lines, sizeof (GbLine), compare_peaks, self);
  if (!self->is_additive)
    outline (self);
  return TRUE;
}

GbSeries *
gb_series_new (GbTrace *trace, const GbView *view, guint n_bins, guint max_lines,
               GCancellable *cancellable, GError **error)
{
  GbShape shape = view->table->shape;
  GbRange range = gb_range_resolve (&view->range, trace);
  g_autoptr (GbSeries) self = series_new (shape, range, n_bins);
  /* A line for each snapshot would only repeat the time axis. */
  guint column =
      shape == GB_SHAPE_SNAPSHOTS && view->group[0] && g_str_equal (view->group[0], "snapshot");
  char *group[] = { view->group[column], NULL, NULL };
  char *weight[] = { shape == GB_SHAPE_EVENTS     ? "count"
                     : shape == GB_SHAPE_COUNTERS ? "size:max"
                                                  : "size",
                     NULL };
  g_autoptr (GbPlan) plan = NULL;
  GbView simpler = *view;

  self->is_estimate = gb_trace_find_sampling (trace, view->table) != NULL;
  self->whole_from =
      gb_catalog_get_whole_from (gb_trace_get_catalog (trace), gb_table_get_layers (view->table));

  /* Different counters overlap, so they never share a line. */
  if (shape == GB_SHAPE_COUNTERS)
    group[group[0] != NULL && !g_str_equal (group[0], "stack")] = "counter";
  if (view->table->has_sums)
    weight[0] = (char *) choose_measure (trace, view)->id;
  simpler.lists_all_profiles = TRUE;
  simpler.group = group;
  simpler.columns = weight;
  simpler.sort = NULL;
  if (shape >= GB_SHAPE_SNAPSHOTS)
    simpler.range.from = 0;
  if (max_lines > 0 && group[0] != NULL)
    return fill_by_group (self, trace, &simpler, range, max_lines, cancellable, error)
               ? g_steal_pointer (&self)
               : NULL;

  if (max_lines > 0)
    add_line (self, new_line (self, g_strdup (_ (view->table->title)), NULL));
  if (!(plan = gb_plan_new (trace, view->table->has_sums ? &simpler : view, &simpler.range, error))
      || !gb_bins_fill (self, plan, range, &(GbChooser){ 0 }, choose_measure (trace, view),
                        cancellable, error))
    return NULL;
  return g_steal_pointer (&self);
}

static gboolean
is_flat (const GbSeries *self)
{
  for (guint bin = 0; bin < self->n_bins; bin++)
    if (self->total.high[bin] != 0)
      return FALSE;
  return TRUE;
}

/* Those of one table together. */
static const struct
{
  const char *table;
  const char *name;
  const char *filter;
} layers[] = {
  { "commit", N_ ("Commit") },
  { "counters", N_ ("Resident"), "[counter]:=" GB_COUNTER_RESIDENT },
  { "counters", N_ ("Working Sets"), "[counter]:=\"" GB_COUNTER_WORKING_SET "\" [snapshot]:=null" },
  { "heap", N_ ("Heap") },
  { "custom", N_ ("Custom") },
};

gboolean
gb_series_has_layers (GbTrace *trace)
{
  guint n = 0;

  for (guint i = 0; i < G_N_ELEMENTS (layers); i++)
    if (i == 0 || !g_str_equal (layers[i].table, layers[i - 1].table))
      n += gb_trace_has_table (trace, gb_table_find (layers[i].table, NULL));
  return n > 1;
}

GbSeries *
gb_series_new_layers (GbTrace *trace, const GbRange *range, guint n_bins, GCancellable *cancellable,
                      GError **error)
{
  g_autoptr (GbSeries) self = series_new (GB_SHAPE_BLOCKS, gb_range_resolve (range, trace), n_bins);

  self->is_additive = FALSE;
  for (guint i = 0; i < G_N_ELEMENTS (layers); i++)
    {
      g_autoptr (GbView) view = gb_view_new (gb_table_find (layers[i].table, NULL));
      g_autoptr (GbSeries) layer = NULL;
      GbLine line;

      if (!gb_trace_has_table (trace, view->table))
        continue;
      view->range = *range;
      if (layers[i].filter != NULL)
        gb_view_add_filter (view, layers[i].filter);
      if (!(layer = gb_series_new (trace, view, n_bins, 0, cancellable, error)))
        return NULL;
      if (layers[i].filter != NULL && is_flat (layer))
        continue;

      line = new_line (
          self,
          g_strdup_printf (layer->is_estimate ? _ ("%s, estimated") : "%s", _ (layers[i].name)),
          NULL);
      memcpy (line.high, layer->total.high, 3 * sizeof (gint64) * self->n_bins);
      add_line (self, line);
      self->whole_from = MAX (self->whole_from, layer->whole_from);
    }
  outline (self);
  return g_steal_pointer (&self);
}

/* Narrows the range to its highest bin until that is one unit of time wide. */
static gboolean
find_gauge_peak (GbTrace *trace, const GbView *view, gint64 *time, gint64 *bytes,
                 GCancellable *cancellable, GError **error)
{
  GbView narrower = *view;

  for (narrower.range = gb_range_resolve (&view->range, trace);;)
    {
      g_autoptr (GbSeries) series =
          gb_series_new (trace, &narrower, 1 << 14, view->table->shape == GB_SHAPE_COUNTERS ? 1 : 0,
                         cancellable, error);
      guint highest = 0;

      if (series == NULL)
        return FALSE;
      for (guint bin = 1; bin < series->n_bins; bin++)
        if (series->total.high[bin] > series->total.high[highest])
          highest = bin;
      *bytes = series->total.high[highest];
      *time = narrower.range.from =
          MAX (narrower.range.from, series->origin + highest * series->step);
      narrower.range.to = MIN (narrower.range.to, series->origin + (highest + 1) * series->step);
      if (series->step == 1)
        return TRUE;
    }
}

gboolean
gb_series_find_peak (GbTrace *trace, const GbView *view, gint64 *time, gint64 *bytes,
                     GCancellable *cancellable, GError **error)
{
  g_autoptr (GbReader) reader = NULL;
  g_autoptr (GbPlan) plan = NULL;
  GbPeak peak;

  if (view->table->shape == GB_SHAPE_EVENTS)
    return gb_fail (error, GB_ERROR_USAGE, _ ("Events have no peak"));
  if (view->table->shape != GB_SHAPE_BLOCKS)
    return find_gauge_peak (trace, view, time, bytes, cancellable, error);

  if (!(plan = gb_plan_new (trace, view, &view->range, error))
      || !gb_peak_find (plan, &peak, cancellable, error))
    return FALSE;
  *bytes = peak.bytes;
  *time = plan->range.from;
  reader = gb_reader_new (gb_trace_get_store (trace));
  return peak.tick <= plan->from
         || gb_clock_find_times (reader, &(GbTick){ peak.tick - 1 }, time, 1, error);
}

char *
gb_series_dup_peak_query (GbTrace *trace, const GbView *view, GCancellable *cancellable,
                          GError **error)
{
  g_autoptr (GbPlan) plan = gb_plan_new (trace, view, &view->range, error);
  GbPeak peak;

  if (plan == NULL || !gb_peak_find_unflipped (plan, &peak, cancellable, error))
    return NULL;
  return g_strdup_printf ("[start]:<#%" G_GUINT64_FORMAT " AND NOT [end]:<#%" G_GUINT64_FORMAT,
                          peak.tick, peak.tick);
}
