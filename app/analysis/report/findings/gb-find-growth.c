/* gb-find-growth.c: the sites that keep growing through the run.
 *
 * One pass reads each site's level at a few moments.  It skips the chunks that lie between two of
 * them, and where long lives leave few such chunks, it reads the tape instead.
 */
#include "analysis/report/findings/gb-topics-private.h"
#include "analysis/report/findings/gb-trend-private.h"
#include "analysis/scan/gb-playback-internal.h"
#include "analysis/scan/gb-scan-internal.h"
#include "analysis/trace/gb-blame-internal.h"
#include "analysis/trace/gb-estimates.h"
#include "base/containers/gb-containers.h"
#include "base/gb-effort.h"
#include "store/gb-clock.h"

#define LEAST_ERRORS 3 /* standard errors, by which a sampled site must grow */
#define NEEDS (GB_PART_BIT (GB_PART_START) | GB_PART_BIT (GB_PART_END) | GB_PART_BIT (GB_PART_SIZE))

typedef struct
{
  guint32 function;
  guint32 line;
  gint64 levels[GB_N_READINGS + 1]; /* while reading, each less the one before */
  guint end;                        /* the reading at which its growth ends, or 0 */
} Site;

typedef struct
{
  const GbCatalog *catalog;
  const GbBlame *blame;
  const guint32 *lines;
  gint64 times[GB_N_READINGS];
  GbTick ticks[GB_N_READINGS];
  guint first; /* the readings that the chunk in hand may span */
  guint last;
  guint last_start; /* and those before which its blocks may start, and end */
  guint first_end;
  GArray *sites;
  GbIntern *index;
  guint32 *of_key; /* a site, or 0 until it is needed */
} Readings;

/* The first reading from @low to @high that comes after @tick, or else @high. */
static inline guint
find_reading (const Readings *self, guint low, guint high, GbTick tick)
{
  while (low < high)
    if (self->ticks[(low + high) / 2] > tick)
      high = (low + high) / 2;
    else
      low = (low + high) / 2 + 1;
  return low;
}

static Site *
get_site (Readings *self, guint32 key)
{
  if (self->of_key[key] == 0)
    {
      guint32 place = self->blame->of_stack[gb_catalog_key (self->catalog, key)->stack];

      self->of_key[key] =
          gb_intern_add (self->index, &(Site){ self->blame->functions[place], self->lines[place] });
    }
  return &g_array_index (self->sites, Site, self->of_key[key]);
}

static void
take_rows (const GbRows *rows, guint worker, gpointer data)
{
  Readings *self = data;

  for (guint i = 0; i < rows->n; i++)
    {
      guint from = find_reading (self, self->first, self->last_start, rows->starts[i]);
      Site *site;

      if (rows->variants[i] == GB_DROPPED || from == self->last
          || self->ticks[from] > rows->ends[i])
        continue;
      site = get_site (self, rows->keys[i]);
      site->levels[from] += rows->sizes[i];
      site->levels[find_reading (self, MAX (from, self->first_end), self->last, rows->ends[i])] -=
          rows->sizes[i];
    }
}

static void
take_steps (guint zone, const GbRows *rows, const guint64 *const counts[2], gpointer self)
{
  for (guint i = 0; i < rows->n; i++)
    if (counts[0][i] != counts[1][i])
      get_site (self, rows->keys[i])->levels[zone] +=
          (gint64) rows->sizes[i] * ((gint64) counts[0][i] - (gint64) counts[1][i]);
}

/* A process stands still while it is scanned at exit, which would look like a plateau. */
static gint64
leave_out_scan (const GbPlan *plan, gint64 length)
{
  const char *text = gb_catalog_get_property (plan->catalog, GB_PROPERTY_LAST_SCAN);
  GbRange scan;

  return text != NULL && gb_range_parse (&scan, plan->trace, text, NULL) && scan.to <= length
                 && length - scan.to <= MAX (scan.to - scan.from, length / GB_N_READINGS)
             ? scan.from
             : length;
}

/* The run lasts until its last exit: a program that idles before it has stopped growing. */
static gboolean
choose_moments (Readings *self, const GbPlan *plan, GError **error)
{
  g_autoptr (GbReader) reader = gb_reader_new (plan->store);
  gint64 length = GB_TIME_LIMIT, step = 1;
  GbTick last;

  if (!gb_clock_find_ticks (reader, &length, &last, 1, error)
      || !gb_clock_find_times (reader, &(GbTick){ last - (last > 0) }, &length, 1, error))
    return FALSE;
  length = MAX (leave_out_scan (plan, MAX (length, plan->range.to)) - plan->range.from, 0);
  /* They end up in command lines. */
  while (length / step >= 10000)
    step *= 10;
  for (guint i = 0; i < GB_N_READINGS; i++)
    self->times[i] = (plan->range.from + step - 1) / step * step
                     + (gint64) (gb_trend_get_moment (i) * (double) length) / step * step;
  return gb_clock_find_edges (reader, self->times, self->ticks, GB_N_READINGS, error);
}

/* Whether a reading lies within the bounds of @chunk, which it takes in hand. */
static gboolean
spans_reading (Readings *self, const GbChunk *chunk)
{
  self->first = find_reading (self, 0, GB_N_READINGS, chunk->min_start);
  self->last = find_reading (self, 0, GB_N_READINGS, chunk->max_end);
  self->last_start = find_reading (self, self->first, self->last, chunk->max_start);
  self->first_end = find_reading (self, self->first, self->last, chunk->min_end);
  return self->first < self->last;
}

static gboolean
prefers_tape (Readings *self, const GbPlan *plan, const GArray *tasks)
{
  guint64 cost = 0;

  for (guint i = 0; i < tasks->len; i++)
    if (spans_reading (self, g_array_index (tasks, GbScanTask, i).chunk))
      cost += 4 * (guint64) g_array_index (tasks, GbScanTask, i).chunk->n_rows;
  return gb_playback_can_serve (plan)
         && gb_playback_guess_cost (plan, self->ticks, GB_N_READINGS) < cost;
}

static gboolean
read_levels (Readings *self, const GbPlan *plan, GCancellable *cancellable, GError **error)
{
  g_autoptr (GArray) tasks = gb_scan_list_tasks (plan, NEEDS);
  g_autoptr (GbScanner) scanner = gb_scanner_new (plan, NEEDS);
  g_auto (GbEffort) effort = gb_effort_begin (tasks->len);

  if (prefers_tape (self, plan, tasks))
    return gb_playback_count (plan, self->ticks, GB_N_READINGS, take_steps, self, cancellable,
                              error);
  for (guint i = 0; i < tasks->len; i++)
    {
      const GbScanTask *task = &g_array_index (tasks, GbScanTask, i);

      gb_effort_reach (&effort, i);
      if (g_cancellable_set_error_if_cancelled (cancellable, error)
          || (spans_reading (self, task->chunk)
              && !gb_scanner_read (scanner, task, take_rows, 0, self, error)))
        return FALSE;
    }
  return TRUE;
}

static gint64
get_gain (const Site *site)
{
  return site->end != 0 ? site->levels[site->end] - site->levels[GB_WARM_READING] : 0;
}

/* In a sample, the gain has the errors of both its ends. */
static gint64
add_ends (const Site *site)
{
  return site->levels[GB_WARM_READING] + site->levels[site->end];
}

static int
compare_gains (gconstpointer a, gconstpointer b)
{
  return (get_gain (a) < get_gain (b)) - (get_gain (a) > get_gain (b));
}

static GbRange
get_range (const Readings *self, const Site *site)
{
  return (GbRange){ self->times[GB_WARM_READING], self->times[site->end] };
}

static void
add_site (GbInquest *inquest, GbFinding *finding, const Readings *readings, const Site *site)
{
  const GbSampling *sampling = gb_trace_find_sampling (inquest->trace, finding->view->table);
  GbRange range = get_range (readings, site);
  double rate = (double) get_gain (site) / (double) MAX (range.to - range.from, 1)
                * (double) gb_trace_get_time_scale (inquest->trace);
  GbCulprit *culprit =
      gb_finding_add_site (finding, gb_trace_string (inquest->trace, site->function),
                           gb_trace_string (inquest->trace, site->line), get_gain (site));

  culprit->view->range = range;
  if (sampling != NULL)
    culprit->standard_error = gb_sampling_bound_error (sampling, add_ends (site));
  /* Translators: "1.20 MB/s, to 19.53 MB". */
  culprit->remark = g_strdup_printf (_ ("%s/%s, to %s"), gb_size_text ((gint64) MIN (rate, 1e18)),
                                     gb_trace_get_time_unit (inquest->trace),
                                     gb_size_text (site->levels[site->end]));
}

static void
add_finding (GbInquest *inquest, const GbTable *table, const Readings *readings)
{
  const GbSampling *sampling = gb_trace_find_sampling (inquest->trace, table);
  const Site *sites = (const Site *) readings->sites->data;
  gint64 ends = 0;
  g_autofree char *since = gb_inquest_format_time (inquest, readings->times[GB_WARM_READING]);
  GbFinding *finding =
      gb_inquest_add (inquest, "growth", _ ("Growth"),
                      gb_inquest_new_view (table, GB_SITE, "impacting_size", NULL));

  finding->view->range = get_range (readings, sites);
  finding->bytes = finding->count = 0;
  for (guint i = 0; i < readings->sites->len && sites[i].end != 0; i++)
    {
      if (i < GB_MOST_CULPRITS)
        add_site (inquest, finding, readings, &sites[i]);
      finding->bytes += get_gain (&sites[i]);
      ends += add_ends (&sites[i]);
      finding->count++;
    }
  if (sampling != NULL)
    finding->standard_error = gb_sampling_bound_error (sampling, ends);
  finding->headline =
      g_strdup_printf (g_dngettext (NULL, "%s: %s site kept growing, by %s after %s",
                                    "%s: %s sites kept growing, by %s after %s", finding->count),
                       _ (table->allocator.label), gb_count_text (finding->count),
                       gb_size_text (finding->bytes), since);
}

static void
find_in_table (GbInquest *inquest, const GbTable *table)
{
  const GbCatalog *catalog = gb_trace_get_catalog (inquest->trace);
  const GbSampling *sampling = gb_trace_find_sampling (inquest->trace, table);
  g_autoptr (GbView) view = gb_view_new (table);
  g_autoptr (GbPlan) plan = gb_plan_new (inquest->trace, view, &view->range, &inquest->error);
  g_autoptr (GArray) sites = gb_array_new_numbered (sizeof (Site));
  g_autoptr (GbIntern) index = gb_intern_new (sites, offsetof (Site, levels));
  g_autofree guint32 *of_key = g_new0 (guint32, catalog->keys->len);
  Readings readings = { catalog,
                        gb_trace_get_blame (inquest->trace),
                        gb_trace_get_lines (inquest->trace),
                        .sites = sites,
                        .index = index,
                        .of_key = of_key };

  if (plan == NULL || !choose_moments (&readings, plan, &inquest->error)
      || !read_levels (&readings, plan, inquest->cancellable, &inquest->error))
    return;
  for (guint i = 1; i < sites->len; i++)
    {
      Site *site = &g_array_index (sites, Site, i);

      for (guint j = 1; j < GB_N_READINGS; j++)
        site->levels[j] += site->levels[j - 1];
      site->end = gb_trend_find_growth (site->levels);
      if (sampling != NULL
          && get_gain (site) < LEAST_ERRORS * gb_sampling_bound_error (sampling, add_ends (site)))
        site->end = 0;
    }
  g_array_sort (sites, compare_gains);
  if (g_array_index (sites, Site, 0).end != 0)
    add_finding (inquest, table, &readings);
}

/* Where frees are missing, anything would seem to grow. */
static gboolean
may_lack_frees (const GbCatalog *catalog, const GbTable *table)
{
  for (guint i = 1; i < catalog->gaps->len; i++)
    if (gb_catalog_gap (catalog, i)->layers & gb_table_get_layers (table)
        && gb_catalog_gap (catalog, i)->effect == GB_GAP_TOO_HIGH)
      return TRUE;
  return FALSE;
}

void
gb_find_growth (GbInquest *inquest)
{
  g_autoptr (GPtrArray) tables = gb_inquest_list_tables (inquest);

  for (guint i = 0; i < tables->len && inquest->error == NULL; i++)
    if (!may_lack_frees (gb_trace_get_catalog (inquest->trace), tables->pdata[i]))
      find_in_table (inquest, tables->pdata[i]);
}
