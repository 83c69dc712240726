/* gb-footprint.c: what each figure of the report means, and where it comes from.
 *
 * A figure is taken from the resident set if that has such pages, or else from the counters
 * nearest to it in time, or else from the pool blocks that the trace never saw freed.
 */
#include "analysis/report/gb-footprint.h"

#include "analysis/pivot/gb-result.h"
#include "analysis/report/gb-footprint-node-private.h"
#include "analysis/view/gb-expr.h"
#include "base/gb-units.h"
#include "store/gb-physical.h"

#define LIST(name) "[mm_list]:=\"" name "\""
#define CATEGORY(name) "[category]:=\"" name "\""
#define OWNER(name) "[process]:=\"" name "\""
#define ACTIVE(query) LIST (GB_LIST_ACTIVE) " AND (" query ")"
#define IS_FREE LIST (GB_LIST_FREE) " OR " LIST (GB_LIST_ZEROED)
#define IS_AVAILABLE LIST (GB_LIST_STANDBY) " OR " IS_FREE
#define IS_NON_PAGED                                                                               \
  CATEGORY (GB_CATEGORY_NON_PAGED_POOL) " OR " CATEGORY (GB_CATEGORY_DRIVER_LOCKED)
#define IS_DRIVERS                                                                                 \
  IS_NON_PAGED " OR " CATEGORY (GB_CATEGORY_PAGED_POOL) " OR " CATEGORY (GB_CATEGORY_DRIVER)
#define IS_HELD "[ended_by]:=\"never\""

enum
{
  TOTAL,
  IN_USE,
  AVAILABLE,
  MODIFIED,
  DRIVER_NON_PAGED,
  DRIVER_PAGED,
  DRIVER_CODE,
  PROCESS_PRIVATE,
  SHARED,
  SYSTEM,
  UNACCOUNTED,
  WORKING_SETS,
  POOL_HELD,
  STANDBY, /* these two go under AVAILABLE */
  FREE,
  N_FIGURES
};

typedef struct
{
  const char *id;
  const char *title;
  const char *help;
  const char *pages;       /* a query on resident; "" for all of it */
  const char *levels;      /* the columns that name the owners of those pages */
  const char *counters[3]; /* their kinds */
  const char *pool;        /* a query on pool */
  gboolean per_process; /* a snapshot of some processes has it too, and its counters are theirs */
} Figure;

static const Figure figures[N_FIGURES] = {
  [TOTAL] = { "total", N_ ("Total"), N_ ("All the physical memory that the trace covers"), "",
              "mm_list,category" },
  [IN_USE] = { "in_use", N_ ("In Use"), N_ ("Memory that is not available"),
               "NOT (" IS_AVAILABLE ")", "process,category" },
  [AVAILABLE] = { "available", N_ ("Available"), N_ ("Standby plus free memory") },
  [MODIFIED] = { "modified",
                 N_ ("Modified"),
                 N_ ("Pages that nobody maps, but that must be written out before they are reused"),
                 LIST (GB_LIST_MODIFIED) " OR " LIST (GB_LIST_MODIFIED_NO_WRITE),
                 "category,description",
                 { GB_LIST_MODIFIED, GB_LIST_MODIFIED_NO_WRITE } },
  [DRIVER_NON_PAGED] = { "driver_non_paged",
                         N_ ("Driver Non-Paged Allocations"),
                         N_ ("Kernel memory that stays in RAM until it is freed"),
                         ACTIVE (IS_NON_PAGED),
                         "description",
                         { GB_CATEGORY_NON_PAGED_POOL },
                         IS_HELD " AND [paged]:=\"NonPaged\"" },
  [DRIVER_PAGED] = { "driver_paged",
                     N_ ("Driver Paged Allocations"),
                     N_ ("Kernel memory that can be paged out or, on Linux, discarded"),
                     ACTIVE (CATEGORY (GB_CATEGORY_PAGED_POOL)),
                     "description",
                     { GB_CATEGORY_PAGED_POOL },
                     IS_HELD " AND [paged]:=\"Paged\"" },
  [DRIVER_CODE] = { "driver_code", N_ ("Driver Code"), N_ ("The images of loaded drivers"),
                    ACTIVE (CATEGORY (GB_CATEGORY_DRIVER)), "description" },
  [PROCESS_PRIVATE] = { "process_private",
                        N_ ("Process Private Pages"),
                        N_ ("Active pages that belong to one process"),
                        ACTIVE ("NOT (" OWNER (GB_OWNER_SHARED) " OR " OWNER (GB_OWNER_NONE) ")"),
                        "process,category",
                        { GB_COUNTER_PRIVATE_WORKING_SET },
                        .per_process = TRUE },
  [SHARED] = { "shared", N_ ("Shared Pages"),
               N_ ("Active pages of images, files and shared memory, each counted once"),
               ACTIVE (OWNER (GB_OWNER_SHARED)), "category,description", .per_process = TRUE },
  [SYSTEM] = { "system", N_ ("Other System Pages"),
               N_ ("Page tables, kernel stacks and other active pages of no process"),
               ACTIVE (OWNER (GB_OWNER_NONE) " AND NOT (" IS_DRIVERS ")"), "category,description" },
  [UNACCOUNTED] = { "unaccounted", N_ ("Unaccounted"),
                    N_ ("Memory that no counter explains, such as pages that drivers take "
                        "directly"),
                    LIST (GB_LIST_UNACCOUNTED), "description" },
  [WORKING_SETS] = { "working_sets", N_ ("Process Working Sets"),
                     N_ ("Private plus shared pages. These overlap, and are outside the totals"),
                     .counters = { GB_COUNTER_WORKING_SET }, .per_process = TRUE },
  [POOL_HELD] = { "pool_held", N_ ("Pool Allocated During the Trace"),
                  N_ ("Pool blocks that the trace saw allocated and never saw freed"),
                  .pool = IS_HELD },
  [STANDBY] = { "standby",
                N_ ("Standby"),
                N_ ("Cached pages that can be reused at once"),
                LIST (GB_LIST_STANDBY),
                "category,description",
                { GB_LIST_STANDBY } },
  [FREE] = { "free",
             N_ ("Free"),
             N_ ("Pages that hold nothing"),
             IS_FREE,
             "mm_list",
             { GB_LIST_FREE, GB_LIST_ZEROED } },
};

typedef struct
{
  char *owner; /* the process or, for a counter of the machine, the kind */
  gint64 time;
  gint64 size;
} Reading;

/* One side of a report. */
typedef struct
{
  GbTrace *trace;
  GCancellable *cancellable;
  const char *process_column;
  GPtrArray *snapshots;
  const char *snapshot; /* one of those, or NULL */
  gint64 time;
  gboolean from_counters;
  gboolean from_pool;
  gboolean is_whole;
  gint64 outside; /* bytes of page lists that only the counters have */
  GbFootprintNode *nodes[N_FIGURES];
} Side;

static void
side_clear (Side *self)
{
  g_clear_pointer (&self->snapshots, g_ptr_array_unref);
  for (guint i = 0; i < N_FIGURES; i++)
    g_clear_pointer (&self->nodes[i], gb_footprint_node_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Side, side_clear)

static gboolean
has_table (GbTrace *trace, const char *id)
{
  return gb_trace_has_table (trace, gb_table_find (id, NULL));
}

static GbView *
make_view (const Side *side, const char *table, const char *group, const char *columns,
           const char *query)
{
  GbView *view = gb_view_new (gb_table_find (table, NULL));
  g_auto (GStrv) left = g_strsplit (group, ",", -1), right = g_strsplit (columns, ",", -1);

  for (guint i = 0; left[i] != NULL; i++)
    gb_view_place_column (view, g_str_equal (left[i], "process") ? side->process_column : left[i],
                          TRUE, i);
  for (guint i = 0; right[i] != NULL; i++)
    gb_view_place_column (view, right[i], FALSE, i);
  if (*query != '\0')
    gb_view_add_filter (view, query);
  return view;
}

static GbView *
make_pages_view (const Side *side, const char *group, const char *query)
{
  g_autofree char *name = gb_expr_quote (side->snapshot);
  g_autofree char *in_snapshot = g_strconcat ("[snapshot]:=", name, NULL);
  GbView *view = make_view (side, "resident", group, "size,count", query);

  if (side->snapshots->len > 1)
    gb_view_add_filter (view, in_snapshot);
  view->chart = GB_CHART_BARS;
  return view;
}

static gboolean
choose_snapshot (Side *side, const char *wanted, GError **error)
{
  g_autoptr (GbView) view = make_view (side, "resident", "snapshot", "time:min", "");
  g_autoptr (GbResult) result = NULL;
  GError *failure = NULL;
  const GbValue *values;

  view->sort = g_strdup ("time:min");
  if ((result = gb_result_new (side->trace, view, NULL, side->cancellable, error)) == NULL)
    return FALSE;
  while ((values = gb_result_next (result, &failure)) != NULL)
    if (!values[0].absent)
      {
        g_ptr_array_add (side->snapshots, g_strdup (values[0].text));
        if (wanted == NULL || g_str_equal (wanted, values[0].text))
          {
            side->snapshot = side->snapshots->pdata[side->snapshots->len - 1];
            side->time = values[1].number;
          }
      }
  if (failure != NULL)
    g_propagate_error (error, failure);
  else if (wanted != NULL && side->snapshot == NULL)
    return gb_fail (error, GB_ERROR_USAGE,
                    _ ("There is no snapshot \"%s\". To list them: goldbar table TRACE resident "
                       "--group snapshot"),
                    wanted);
  return failure == NULL;
}

static void
reading_free (gpointer data)
{
  g_free (((Reading *) data)->owner);
  g_free (data);
}

/* Keeps each counter's last reading up to the snapshot or, if it has none, its first. */
static gboolean
read_counters (Side *side, const Figure *figure, const char *query, GHashTable *readings,
               GError **error)
{
  g_autoptr (GbView) view =
      make_view (side, "counters", "", "process,counter,time,size,process_name", query);
  g_autoptr (GbResult) result =
      gb_result_new_unordered (side->trace, view, side->cancellable, error);
  GError *failure = NULL;
  const GbValue *values;

  while (result != NULL && (values = gb_result_next (result, &failure)) != NULL)
    {
      const GbValue *key = &values[figure->per_process ? 0 : 1];
      gboolean by_name = figure->per_process && !g_str_equal (side->process_column, "process");
      gint64 time = values[2].number;
      Reading *reading;

      if (key->absent || values[0].absent == figure->per_process)
        continue;
      if ((reading = g_hash_table_lookup (readings, key->text)) == NULL)
        {
          reading = g_new0 (Reading, 1);
          reading->owner = g_strdup (by_name && !values[4].absent ? values[4].text : key->text);
          g_hash_table_insert (readings, g_strdup (key->text), reading);
        }
      else if (reading->time > side->time ? time > reading->time
                                          : time < reading->time || time > side->time)
        continue;
      reading->time = time;
      reading->size = values[3].number;
    }
  if (failure != NULL)
    g_propagate_error (error, failure);
  return result != NULL && failure == NULL;
}

static void
add_readings (Side *side, const Figure *figure, GbFootprintNode *node, GHashTable *readings)
{
  g_autoptr (GHashTable) children = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GList) all = g_hash_table_get_values (readings);
  gboolean is_exact = FALSE;

  /* A snapshot that brings its own readings says which processes it covers. */
  for (const GList *at = all; at != NULL; at = at->next)
    is_exact |= figure->per_process && ((Reading *) at->data)->time == side->time;

  for (const GList *at = all; at != NULL; at = at->next)
    {
      const Reading *reading = at->data;
      GbFootprintNode *child = g_hash_table_lookup (children, reading->owner);

      node->known = TRUE;
      if (reading->size == 0 || (is_exact && reading->time != side->time))
        continue;
      if (child == NULL)
        {
          child = gb_footprint_node_new (reading->owner,
                                         gb_footprint_narrow_view (node->view, reading->owner));
          child->known = TRUE;
          gb_footprint_node_add (node, child);
          g_hash_table_insert (children, child->label, child);
        }
      child->size += reading->size;
      node->size += reading->size;
    }
  if (!figure->per_process && figure->counters[1] == NULL)
    g_ptr_array_set_size (node->children, 0);
}

static gboolean
fill_from_counters (Side *side, const Figure *figure, GbFootprintNode *node, GError **error)
{
  g_autoptr (GHashTable) readings =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, reading_free);
  g_autoptr (GString) query = g_string_new (NULL);

  for (guint i = 0; figure->counters[i] != NULL; i++)
    g_string_append_printf (query, "%s[counter]:=\"%s\"", i > 0 ? " OR " : "", figure->counters[i]);
  if (!read_counters (side, figure, query->str, readings, error))
    return FALSE;
  node->view = make_view (side, "counters", figure->per_process ? "process,time" : "counter,time",
                          "size", query->str);
  add_readings (side, figure, node, readings);
  return TRUE;
}

static gboolean
measure (Side *side, guint index, GError **error)
{
  const Figure *figure = &figures[index];
  GbFootprintNode *node = side->nodes[index] = gb_footprint_node_new (_ (figure->title), NULL);

  node->id = figure->id;
  node->help = _ (figure->help);
  if (figure->pages != NULL && side->snapshot != NULL)
    {
      guint n_levels;

      node->view = make_pages_view (side, figure->levels, figure->pages);
      n_levels = g_strv_length (node->view->group);
      if (index == PROCESS_PRIVATE)
        gb_view_place_column (node->view, "stack", TRUE, n_levels);
      if (!gb_footprint_node_fill (node, side->trace, n_levels, side->cancellable, error))
        return FALSE;
    }

  if (!node->known && figure->counters[0] != NULL)
    {
      g_clear_pointer (&node->view, gb_view_free);
      if (!fill_from_counters (side, figure, node, error))
        return FALSE;
      side->from_counters |= node->known && figure->pages != NULL;
      side->outside += index == MODIFIED || index == STANDBY || index == FREE ? node->size : 0;
    }

  /* A resident set of the machine is complete: what it does not list is not there. */
  node->known |= side->is_whole && figure->pages != NULL;
  if (!node->known && figure->pool != NULL && has_table (side->trace, "pool")
      && !(index == POOL_HELD && side->from_pool))
    {
      g_clear_pointer (&node->view, gb_view_free);
      node->view = make_view (side, "pool", "driver,tag,stack", "size,count", figure->pool);
      if (!gb_footprint_node_fill (node, side->trace, 2, side->cancellable, error))
        return FALSE;
      node->known = TRUE;
      side->from_pool |= index != POOL_HELD;
    }
  if (!node->known)
    g_clear_pointer (&node->view, gb_view_free);
  return TRUE;
}

/* Keeps the owners adding up when a figure turns out to be more than its pages. */
static void
set_size (GbFootprintNode *node, gint64 size)
{
  if (node->known && size > node->size)
    {
      GbFootprintNode *rest = gb_footprint_node_new (_ ("Not in the resident set"), NULL);

      rest->known = TRUE;
      rest->size = size - node->size;
      gb_footprint_node_add (node, rest);
    }
  node->size = MAX (node->size, size);
  node->known = TRUE;
}

static void
derive_totals (Side *side)
{
  const char *memory =
      gb_catalog_get_property (gb_trace_get_catalog (side->trace), GB_PROPERTY_PHYSICAL_MEMORY);
  GbFootprintNode **nodes = side->nodes, *available = nodes[AVAILABLE];
  gboolean has_available = nodes[STANDBY]->known && nodes[FREE]->known;
  gint64 installed = 0;

  gb_footprint_node_add (available, g_steal_pointer (&nodes[STANDBY]));
  gb_footprint_node_add (available, g_steal_pointer (&nodes[FREE]));
  if (!(available->known = has_available))
    available->size = 0;
  else if (side->is_whole && side->outside == 0)
    available->view = make_pages_view (side, "mm_list,category,description", IS_AVAILABLE);
  else
    available->view = make_view (side, "counters", "counter,time", "size", "[process]:=null");

  if (memory != NULL)
    g_ascii_string_to_signed (memory, 10, 0, G_MAXINT64, &installed, NULL);
  if (installed > 0 || nodes[TOTAL]->known)
    set_size (nodes[TOTAL], MAX (installed, nodes[TOTAL]->size + side->outside));
  if (nodes[TOTAL]->known && has_available)
    set_size (nodes[IN_USE], nodes[TOTAL]->size - available->size);
}

static gboolean
measure_side (Side *side, const char *snapshot, GError **error)
{
  side->snapshots = g_ptr_array_new_null_terminated (1, g_free, TRUE);
  side->time = GB_TIME_END;
  if (!choose_snapshot (side, snapshot, error))
    return FALSE;
  if (side->snapshot != NULL)
    {
      g_autoptr (GbFootprintNode) idle = gb_footprint_node_new (
          NULL, make_pages_view (side, "mm_list", IS_FREE " OR " LIST (GB_LIST_UNACCOUNTED)));

      if (!gb_footprint_node_fill (idle, side->trace, 1, side->cancellable, error))
        return FALSE;
      side->is_whole = idle->known;
    }

  for (guint i = 0; i < N_FIGURES; i++)
    if (!measure (side, i, error))
      return FALSE;
  derive_totals (side);
  return TRUE;
}

static GStrv
list_notes (const Side *side, const Side *before)
{
  g_autoptr (GStrvBuilder) notes = g_strv_builder_new ();

  if (side->snapshot != NULL && !side->nodes[AVAILABLE]->known)
    g_strv_builder_add (notes, _ ("This snapshot covers only part of the machine, such as some "
                                  "processes, and Total is the sum of that part"));
  if (side->from_counters)
    g_strv_builder_add (notes, _ ("Figures that no resident set gives are readings of the "
                                  "system's counters, which do not name every owner"));
  if (side->from_pool)
    g_strv_builder_add (notes, _ ("Driver allocations are only those that were made during the "
                                  "trace and not seen to be freed"));
  if (before->trace != NULL
      && (side->is_whole != before->is_whole || side->from_pool != before->from_pool))
    g_strv_builder_add (notes, _ ("The baseline does not cover the same memory, so the changes "
                                  "are not like for like"));
  return g_strv_builder_end (notes);
}

gboolean
gb_footprint_is_available (GbTrace *trace)
{
  const GbCatalog *catalog = gb_trace_get_catalog (trace);

  for (guint i = 1; has_table (trace, "counters") && i < catalog->traits->len; i++)
    {
      const char *kind = gb_catalog_string (catalog, gb_catalog_traits (catalog, i)->kind);

      if (g_strcmp0 (kind, GB_LIST_FREE) == 0
          || g_strcmp0 (kind, GB_COUNTER_PRIVATE_WORKING_SET) == 0)
        return TRUE;
    }
  return has_table (trace, "resident") || has_table (trace, "pool");
}

static gboolean
check_available (GbTrace *trace, const char *message, GError **error)
{
  return trace == NULL || gb_footprint_is_available (trace)
         || gb_fail (
             error, GB_ERROR_UNAVAILABLE,
             _ ("%s. Take one with goldbar snapshot, or record with --resident or --kernel"),
             message);
}

GbFootprint *
gb_footprint_new (GbTrace *trace, const GbFootprintOptions *options, GCancellable *cancellable,
                  GError **error)
{
  const char *process_column = options->baseline != NULL ? "process_name" : "process";
  g_auto (Side) side = { trace, cancellable, process_column };
  g_auto (Side) before = { options->baseline, cancellable, process_column };
  GbFootprint *self;

  if (!check_available (trace, _ ("The trace has no snapshot of physical memory"), error)
      || !check_available (before.trace, _ ("The baseline has no snapshot of physical memory"),
                           error)
      || !measure_side (&side, options->snapshot, error)
      || (before.trace != NULL && !measure_side (&before, options->baseline_snapshot, error)))
    return NULL;

  self = g_new0 (GbFootprint, 1);
  self->snapshot = g_strdup (side.snapshot);
  self->baseline_snapshot = g_strdup (before.snapshot);
  self->has_baseline = before.trace != NULL;
  self->snapshots = g_strdupv ((char **) side.snapshots->pdata);
  self->notes = list_notes (&side, &before);
  self->figures = g_ptr_array_new_with_free_func ((GDestroyNotify) gb_footprint_node_free);
  for (guint i = 0; i < STANDBY; i++)
    {
      if (self->has_baseline)
        gb_footprint_node_compare (side.nodes[i], before.nodes[i]);
      gb_footprint_node_trim (side.nodes[i], options->limit);

      /* The figures that every footprint report has are listed even if unknown. */
      if (i <= PROCESS_PRIVATE || side.nodes[i]->known)
        g_ptr_array_add (self->figures, g_steal_pointer (&side.nodes[i]));
    }
  return self;
}

void
gb_footprint_free (GbFootprint *self)
{
  g_free (self->snapshot);
  g_free (self->baseline_snapshot);
  g_strfreev (self->snapshots);
  g_strfreev (self->notes);
  g_ptr_array_unref (self->figures);
  g_free (self);
}
