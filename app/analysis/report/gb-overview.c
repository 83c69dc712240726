/* gb-overview.c: asks the engine the same questions that the entries' views do. */
#include "analysis/report/gb-overview.h"

#include "analysis/pivot/gb-result.h"
#include "analysis/series/gb-series.h"
#include "analysis/view/gb-expr.h"
#include "base/gb-units.h"

#define NEVER_FREED "[ended_by]:=\"exit\" OR [ended_by]:=\"never\""

typedef struct
{
  GbOverview *overview;
  GbTrace *trace;
  GCancellable *cancellable;
} Survey;

static gboolean
has_table (GbTrace *trace, const char *id)
{
  return gb_trace_has_table (trace, gb_table_find (id, NULL));
}

static gboolean
has_allocators (const GbTable *table)
{
  return gb_field_parse (&(GbField){ 0 }, table, "allocator", NULL);
}

/* The group columns that tell the allocators and processes of @table apart. */
static const char *
get_owners (const GbTable *table)
{
  return has_allocators (table) ? "allocator,process" : "process";
}

static int
compare_depths (gconstpointer a, gconstpointer b)
{
  return (int) (*(const GbTable *const *) a)->allocator.depth
         - (int) (*(const GbTable *const *) b)->allocator.depth;
}

/* The tables of @trace that allocators fill, from the program down to the kernel. */
static GPtrArray *
list_allocators (GbTrace *trace)
{
  GPtrArray *tables = g_ptr_array_new ();

  for (const GbTable *const *table = gb_table_list (); *table != NULL; table++)
    if ((*table)->allocator.depth != 0 && gb_trace_has_table (trace, *table))
      g_ptr_array_add (tables, (gpointer) *table);
  g_ptr_array_sort (tables, compare_depths);
  return tables;
}

/* Lists are parted by commas.  @sort and @filter may be NULL. */
static GbView *
new_view (const char *table, const char *group, const char *columns, const char *sort,
          const char *filter)
{
  GbView *view = gb_view_new (gb_table_find (table, NULL));

  g_strfreev (view->group);
  g_strfreev (view->columns);
  view->group = g_strsplit (group, ",", -1);
  view->columns = g_strsplit (columns, ",", -1);
  view->sort = g_strdup (sort);
  if (filter != NULL)
    gb_view_add_filter (view, filter);
  return view;
}

static char *
dup_comparison (const char *column, const char *operator, const char * text)
{
  g_autofree char *quoted = text != NULL ? gb_expr_quote (text) : g_strdup ("null");

  return g_strdup_printf ("[%s]:%s%s", column, operator, quoted);
}

static void
narrow (GbView *view, const char *column, const char *operator, const char * text)
{
  g_autofree char *query = dup_comparison (column, operator, text);

  gb_view_add_filter (view, query);
}

static void
free_entry (gpointer data)
{
  GbOverviewEntry *entry = data;

  g_free (entry->allocator);
  g_free (entry->process);
  gb_view_free (entry->view);
  g_strfreev (entry->stack);
  g_strfreev (entry->other_stack);
  g_free (entry->kind);
  g_free (entry->description);
  g_free (entry);
}

static GbOverviewEntry *
add_entry (GPtrArray *list, GbView *view)
{
  GbOverviewEntry *entry = g_new0 (GbOverviewEntry, 1);

  entry->view = view;
  g_ptr_array_add (list, entry);
  return entry;
}

static char *
dup_text (const GbValue *value)
{
  return value->absent ? NULL : g_strdup (value->text);
}

static GStrv
dup_frames (const GbValue *value)
{
  GStrv frames = g_new0 (char *, value->n_frames + 1);

  for (guint i = 0; i < value->n_frames; i++)
    frames[i] = g_strdup (value->frames[i]);
  return frames;
}

/* Names the entry's owners and narrows its view to them.  Returns the values after them. */
static const GbValue *
take_owners (GbOverviewEntry *entry, const GbTable *table, const GbValue *values)
{
  if (has_allocators (table))
    {
      entry->allocator = dup_text (values++);
      narrow (entry->view, "allocator", "=", entry->allocator);
    }
  else
    entry->allocator = g_strdup (_ (table->allocator.title));
  entry->process = dup_text (values++);
  narrow (entry->view, "process", "=", entry->process);
  return values;
}

static void
take_total (Survey *survey, const GbTable *table, const GbValue *values)
{
  GbOverviewEntry *entry =
      add_entry (survey->overview->totals,
                 new_view (table->id, "stack", "at_peak,leaked,size,count", "-at_peak", NULL));

  values = take_owners (entry, table, values);
  entry->peak = values[0].number;
  entry->leaked = values[1].number;
  entry->size = values[2].number;
  entry->count = values[3].number;
}

static void
take_outstanding (Survey *survey, const GbTable *table, const GbValue *values)
{
  GbOverviewEntry *entry =
      add_entry (survey->overview->outstanding,
                 new_view (table->id, "", "size,start,address,thread,function", "-size", NULL));
  g_autofree char *path = NULL;

  values = take_owners (entry, table, values);
  entry->stack = dup_frames (&values[0]);
  entry->size = entry->leaked = values[1].number;
  entry->count = values[2].number;
  path = g_strjoinv (";", entry->stack);
  narrow (entry->view, "stack", "$", path);
  gb_view_add_filter (entry->view, NEVER_FREED);

  /* A suppressed stack has no bytes left. */
  if (entry->leaked == 0)
    g_ptr_array_remove (survey->overview->outstanding, entry);
}

static GbView *
new_problem_list (void)
{
  return new_view ("problems", "", "time,kind,allocator,address,size,process,function", "time",
                   NULL);
}

static void
take_problem (Survey *survey, const GbTable *table, const GbValue *values)
{
  GbOverviewEntry *entry = add_entry (survey->overview->problems, new_problem_list ());
  g_autofree char *time =
      gb_format_time (values[0].number, gb_trace_get_time_scale (survey->trace));
  g_autofree char *at_time = g_strconcat ("[time]:=", time, NULL);

  entry->count = 1;
  entry->time = values[0].number;
  entry->kind = dup_text (&values[1]);
  entry->description = dup_text (&values[2]);
  entry->allocator = dup_text (&values[3]);
  entry->process = dup_text (&values[4]);
  entry->size = values[5].number;
  entry->stack = dup_frames (&values[6]);
  entry->other_stack = dup_frames (&values[7]);
  gb_view_add_filter (entry->view, at_time);
}

/* Takes over @question. */
static gboolean
read_rows (Survey *survey, const GbTable *table, GbView *question, guint limit,
           void (*take) (Survey *, const GbTable *, const GbValue *), GError **error)
{
  g_autoptr (GbView) view = question;
  g_autoptr (GbResult) result = NULL;
  GError *failure = NULL;
  const GbValue *values;

  view->limit = limit;
  result = gb_result_new (survey->trace, view, NULL, survey->cancellable, &failure);
  while (result != NULL && (values = gb_result_next (result, &failure)) != NULL)
    take (survey, table, values);
  if (failure == NULL)
    return TRUE;
  g_propagate_error (error, failure);
  return FALSE;
}

static gboolean
survey_allocator (Survey *survey, const GbTable *table, GError **error)
{
  g_autofree char *by_stack = g_strconcat (get_owners (table), ",stack", NULL);
  GbOverviewEntry *peak = add_entry (survey->overview->peaks,
                                     new_view (table->id, by_stack, "at_peak", "-at_peak", NULL));

  peak->allocator = g_strdup (_ (table->allocator.title));
  return gb_series_find_peak (survey->trace, peak->view, &peak->time, &peak->peak,
                              survey->cancellable, error)
         && read_rows (
             survey, table,
             new_view (table->id, get_owners (table), "peak,leaked,size,count", "-peak", NULL),
             GB_OVERVIEW_MAX_TOTALS, take_total, error)
         && read_rows (survey, table,
                       new_view (table->id, by_stack, "leaked,count", "-leaked", NEVER_FREED),
                       GB_OVERVIEW_MAX_STACKS, take_outstanding, error);
}

static gboolean
survey_problems (Survey *survey, GError **error)
{
  g_autoptr (GbView) counting = new_view ("problems", "", "count", NULL, NULL);
  g_autoptr (GbResult) total =
      gb_result_new_total (survey->trace, counting, NULL, survey->cancellable, error);
  const GbValue *count = total != NULL ? gb_result_next (total, error) : NULL;

  if (count == NULL)
    return FALSE;
  survey->overview->n_problems = count->number;
  return read_rows (survey, NULL,
                    new_view ("problems", "",
                              "time,kind,description,allocator,process,size,stack,other_stack",
                              "time", NULL),
                    GB_OVERVIEW_MAX_PROBLEMS, take_problem, error);
}

gboolean
gb_overview_is_available (GbTrace *trace)
{
  g_autoptr (GPtrArray) tables = list_allocators (trace);

  return tables->len > 0;
}

gboolean
gb_overview_has_problems (GbTrace *trace)
{
  return has_table (trace, "problems");
}

GbOverview *
gb_overview_new (GbTrace *trace, GCancellable *cancellable, GError **error)
{
  g_autoptr (GbOverview) self = g_new0 (GbOverview, 1);
  g_autoptr (GPtrArray) tables = list_allocators (trace);
  Survey survey = { self, trace, cancellable };

  self->peaks = g_ptr_array_new_with_free_func (free_entry);
  self->totals = g_ptr_array_new_with_free_func (free_entry);
  self->outstanding = g_ptr_array_new_with_free_func (free_entry);
  self->problems = g_ptr_array_new_with_free_func (free_entry);
  self->problems_view = new_problem_list ();
  for (guint i = 0; i < tables->len; i++)
    if (!survey_allocator (&survey, tables->pdata[i], error))
      return NULL;
  if (gb_overview_has_problems (trace) && !survey_problems (&survey, error))
    return NULL;
  return g_steal_pointer (&self);
}

void
gb_overview_free (GbOverview *self)
{
  g_ptr_array_unref (self->peaks);
  g_ptr_array_unref (self->totals);
  g_ptr_array_unref (self->outstanding);
  g_ptr_array_unref (self->problems);
  gb_view_free (self->problems_view);
  g_free (self);
}

static void
free_source (gpointer data)
{
  GbEventSource *source = data;

  g_free (source->name);
  g_free (source->query);
  gb_view_free (source->graph);
  g_free (source);
}

static void
add_source (GPtrArray *sources, const char *name, const char *query, GbView *graph)
{
  GbEventSource source = { g_strdup (name), g_strdup (query), graph };

  g_ptr_array_add (sources, g_memdup2 (&source, sizeof source));
}

static int
compare_names (gconstpointer a, gconstpointer b)
{
  return gb_compare_naturally (*(char *const *) a, *(char *const *) b);
}

/* Processes that use the same name share a source. */
static void
add_custom_sources (GPtrArray *sources, const GbCatalog *catalog)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new_with_free_func (g_free);

  for (guint i = 1; i < catalog->allocators->len; i++)
    {
      const GbAllocator *allocator = gb_catalog_allocator (catalog, i);

      g_ptr_array_add (names, allocator->name != 0
                                  ? g_strdup (gb_catalog_string (catalog, allocator->name))
                                  : g_strdup_printf ("%u", allocator->number));
    }
  g_ptr_array_sort (names, compare_names);

  add_source (sources, _ ("All custom allocators"), "[allocator]:<>null",
              new_view ("custom", "allocator", "size", NULL, NULL));
  for (guint i = 0; i < names->len && sources->len <= GB_OVERVIEW_MAX_ALLOCATORS; i++)
    if (i == 0 || !g_str_equal (names->pdata[i], names->pdata[i - 1]))
      {
        g_autofree char *query = dup_comparison ("allocator", "=", names->pdata[i]);

        add_source (sources, names->pdata[i], query,
                    new_view ("custom", "allocator", "size", NULL, query));
      }
}

static char *
dup_event_query (const char *events)
{
  g_auto (GStrv) terms = g_strsplit (events, ",", -1);

  for (guint i = 0; terms[i] != NULL; i++)
    {
      g_autofree char *name = terms[i];

      terms[i] = dup_comparison ("event", "=", name);
    }
  return g_strjoinv (" OR ", terms);
}

GPtrArray *
gb_overview_list_sources (GbTrace *trace)
{
  GPtrArray *sources = g_ptr_array_new_with_free_func (free_source);
  g_autoptr (GPtrArray) tables = list_allocators (trace);

  if (!has_table (trace, "events"))
    return sources;
  if (has_table (trace, "custom"))
    add_custom_sources (sources, gb_trace_get_catalog (trace));
  for (guint i = 0; i < tables->len; i++)
    {
      const GbTable *table = tables->pdata[i];
      g_autofree char *query =
          table->allocator.calls ? dup_event_query (table->allocator.calls) : NULL;

      if (query != NULL)
        add_source (sources, _ (table->allocator.title), query,
                    new_view (table->id, "process", "size", NULL, NULL));
    }
  return sources;
}
