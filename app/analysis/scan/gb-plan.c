/* gb-plan.c: which rows a view lists, worked out for one trace. */
#include "analysis/scan/gb-plan-internal.h"

#include "analysis/columns/gb-column-internal.h"
#include "analysis/view/gb-profile-view.h"
#include "store/gb-clock.h"
#include "store/gb-sample.h"

static const GbStacks *
get_stacks (GbPlan *self, const GbColumnInfo *column)
{
  gboolean flipped = column == self->flipped && self->flip != GB_FLIP_NONE;
  gboolean of_holds = column->role == GB_COLUMN_HELD_BY;
  GbStacks **stacks = &self->stacks[flipped ? 0 : 1 + of_holds];

  if (*stacks == NULL)
    *stacks = gb_stacks_new (self->trace, of_holds, flipped ? self->flip : GB_FLIP_NONE,
                             self->flip_name, self->by_module);
  return *stacks;
}

static gboolean
find_ticks (GbPlan *self, const GbView *view, const GbRange *range, GError **error)
{
  const GbProfileFile *only = gb_view_choose_profile (view, self->trace, range);
  g_autoptr (GbReader) reader = gb_reader_new (self->store);
  GbTick ticks[2];

  self->range = only != NULL ? (GbRange){ only->time, only->time + 1 }
                             : gb_range_resolve (range, self->trace);
  if (!gb_clock_find_edges (reader, (gint64[]){ self->range.from, self->range.to }, ticks, 2,
                            error))
    return FALSE;
  self->from = ticks[0];
  self->to = ticks[1];
  return TRUE;
}

GbRange
gb_range_resolve (const GbRange *range, GbTrace *trace)
{
  gint64 from = CLAMP (range->from, gb_trace_get_kept_from (trace), GB_TIME_LIMIT);
  gint64 to = range->to == GB_TIME_END ? gb_trace_get_duration (trace) : range->to;

  return (GbRange){ from, CLAMP (to, from, GB_TIME_LIMIT) };
}

static void
choose_keys (GbPlan *self)
{
  const GbCatalog *catalog = self->catalog;
  const guint8 *filtered = gb_filter_get_keys (self->filter);
  gboolean flips = self->flip != GB_FLIP_NONE;
  GbGetter flipped = flips ? gb_plan_make_getter (self, self->flipped) : (GbGetter){ 0 };
  gboolean is_choosy = self->table->lists != NULL;

  self->keys = filtered;
  if (!flips && !is_choosy)
    return;
  self->keys = self->own_keys = g_new (guint8, catalog->keys->len);
  for (guint key = 0; key < catalog->keys->len; key++)
    self->own_keys[key] = (filtered == NULL || filtered[key])
                          && (!flips || gb_getter_at (&flipped, key, 0) != 0)
                          && (!is_choosy || gb_table_lists_key (self->table, catalog, key));
}

static guint64
find_sample_interval (const GbPlan *self)
{
  const GbSampling *sampling =
      gb_catalog_find_sampling (self->catalog, GB_LAYER_BIT (GB_LAYER_HEAP));

  return sampling != NULL && (self->table->layer == GB_LAYER_HEAP || self->table->has_block_events)
             ? sampling->interval
             : 0;
}

static char *
join_queries (char *const *queries)
{
  GString *text = g_string_new (NULL);

  for (; queries != NULL && *queries != NULL; queries++)
    g_string_append_printf (text, " %zu:%s", strlen (*queries), *queries);
  return g_string_free (text, FALSE);
}

GbPlan *
gb_plan_new (GbTrace *trace, const GbView *view, const GbRange *range, GError **error)
{
  g_autoptr (GbPlan) self = g_new0 (GbPlan, 1);

  self->trace = gb_trace_ref (trace);
  self->catalog = gb_trace_get_catalog (trace);
  self->store = gb_trace_get_store (trace);
  self->table = gb_table_info (view->table);
  self->flipped = gb_column_find (view->table, gb_view_get_stack_column (view), NULL);
  self->sample_interval = find_sample_interval (self);
  self->flip = view->flip;
  self->flip_name = g_strdup (view->flip_name);
  self->by_module = view->by_module;
  self->queries = join_queries (view->filters);
  self->filter = gb_filter_new (trace, view->table, (const char *const *) view->filters, error);
  if (self->filter == NULL || !find_ticks (self, view, range, error))
    return NULL;
  choose_keys (self);
  return g_steal_pointer (&self);
}

void
gb_plan_free (GbPlan *self)
{
  for (guint i = 0; i < G_N_ELEMENTS (self->stacks); i++)
    g_clear_pointer (&self->stacks[i], gb_stacks_free);
  g_clear_pointer (&self->filter, gb_filter_free);
  g_free (self->own_keys);
  g_free (self->queries);
  g_free (self->flip_name);
  gb_trace_unref (self->trace);
  g_free (self);
}

GbGetter
gb_plan_make_getter (GbPlan *self, const GbColumnInfo *column)
{
  GbGetter getter = gb_getter_make (self->trace, column);

  if (column->column.type == GB_TYPE_STACK)
    getter.stacks = get_stacks (self, column);
  return getter;
}

GbPlan
gb_plan_without_flip (const GbPlan *self)
{
  GbPlan plan = *self;

  plan.keys = gb_filter_get_keys (self->filter);
  return plan;
}

char *
gb_plan_describe (const GbPlan *self, gboolean with_filter)
{
  return g_strdup_printf ("%s %" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT "%s",
                          self->table->table.id, self->from, self->to, self->peak,
                          with_filter ? self->queries : "");
}

void
gb_plan_weigh_samples (const GbPlan *self, GbRows *rows, const guint8 *samples, guint64 *own_sizes,
                       guint64 *counts)
{
  GbSample sample = { 0 };

  for (guint i = 0; i < rows->n; i++)
    {
      if (i == 0 || rows->sizes[i] != rows->sizes[i - 1] || samples[i] != samples[i - 1])
        sample = gb_sample_decode (self->sample_interval, rows->sizes[i], samples[i]);
      own_sizes[i] = sample.size;
      counts[i] = sample.count;
    }
  rows->samples = samples;
  rows->own_sizes = own_sizes;
  rows->counts = counts;
}

gboolean
gb_plan_is_weighted (const GbPlan *self)
{
  return GB_LAYER_IS_WEIGHTED (self->table->layer) || self->sample_interval != 0;
}

gboolean
gb_plan_lists_all (const GbPlan *self)
{
  return self->keys == NULL && !gb_filter_tests_rows (self->filter);
}
