/* gb-view-model.c: a view and its history.
 *
 * What survives from a span, or is live at an instant, is a filter.  It is read from Size, since a
 * block that is alive at that instant may be freed later and so have no impacting size.
 */
#include "ui/model/gb-view-model.h"

#include "analysis/report/gb-comparability.h"
#include "analysis/series/gb-series.h"
#include "analysis/view/gb-expr.h"
#include "ui/model/gb-filter-words.h"

#define MAX_HISTORY 500

struct _GbViewModel
{
  GObject parent_instance;

  GbTabModel *tab;
  GbSession *session; /* the tab's */
  GbView *view;
  GPtrArray *past; /* GbViews, the latest last */
  GPtrArray *future;
  const GbTable *home;
  const char *layout; /* interned */
  gboolean has_details;
  gboolean has_neighbours;
  GHashTable *filter_names; /* by query */
  char *leak_filter;
  gint64 leak_from; /* the earliest moment that it can name */
  GbWorker *peak_finder;
};

enum
{
  PROP_VIEW = 1,
  PROP_LAYOUT,
  PROP_DETAILS,
  PROP_NEIGHBOURS,
  N_PROPS
};

static GParamSpec *properties[N_PROPS];

G_DEFINE_FINAL_TYPE (GbViewModel, gb_view_model, G_TYPE_OBJECT)

void
gb_view_drop_filter (GbView *view, const char *query)
{
  for (guint i = g_strv_length (view->filters); i-- > 0;)
    if (g_strcmp0 (view->filters[i], query) == 0)
      gb_view_remove_filter (view, i);
}

GbTabModel *
gb_view_model_get_tab (GbViewModel *self)
{
  return self->tab;
}

GbSession *
gb_view_model_get_session (GbViewModel *self)
{
  return self->session;
}

GbTrace *
gb_view_model_get_trace (GbViewModel *self)
{
  return gb_session_get_trace (self->session);
}

const GbView *
gb_view_model_get_view (GbViewModel *self)
{
  return self->view;
}

GbView *
gb_view_model_dup_view (GbViewModel *self)
{
  return gb_view_copy (self->view);
}

const GbTable *
gb_view_model_get_home (GbViewModel *self)
{
  return self->home;
}

GbQuestion *
gb_view_model_dup_question (GbViewModel *self, const GbView *view)
{
  return gb_question_new (gb_view_model_get_trace (self), view ?: self->view,
                          gb_tab_model_get_baseline (self->tab));
}

static void
notify_view (GbViewModel *self)
{
  g_object_notify_by_pspec (G_OBJECT (self), properties[PROP_VIEW]);
}

/* Shows @view, and puts the one that it replaces on @pile. */
static void
replace_view (GbViewModel *self, GbView *view, GPtrArray *pile)
{
  /* A peak that is still being looked for is that of the old view. */

  gb_worker_cancel (self->peak_finder, 1);
  g_ptr_array_add (pile, self->view);
  if (pile->len > MAX_HISTORY)
    g_ptr_array_remove_index (pile, 0);
  self->view = view;
  if (!gb_range_equal (view->range, gb_tab_model_get_range (self->tab)))
    gb_tab_model_set_range (self->tab, view->range);
  notify_view (self);
}

void
gb_view_model_change (GbViewModel *self, GbView *taken)
{
  g_autoptr (GbView) view = taken;
  g_autoptr (GError) error = NULL;

  if (!gb_view_normalize (view, &error))
    gb_session_say (self->session, "%s", error->message);
  else if (!gb_view_equal (view, self->view))
    {
      g_ptr_array_set_size (self->future, 0);
      replace_view (self, g_steal_pointer (&view), self->past);
    }
}

void
gb_view_model_travel (GbViewModel *self, gboolean forward)
{
  GPtrArray *from = forward ? self->future : self->past;

  if (from->len > 0)
    replace_view (self, g_ptr_array_steal_index (from, from->len - 1),
                  forward ? self->past : self->future);
}

gboolean
gb_view_model_can_travel (GbViewModel *self, gboolean forward)
{
  return (forward ? self->future : self->past)->len > 0;
}

static void
follow_range (GbViewModel *self)
{
  GbView *view = gb_view_copy (self->view);

  view->range = gb_tab_model_get_range (self->tab);
  gb_view_model_change (self, view);
}

/* A leak filter names moments of the view, which would pick arbitrary blocks from a baseline. */
static void
follow_baseline (GbViewModel *self)
{
  const GbBaseline *baseline = gb_tab_model_get_baseline (self->tab);

  if (baseline != NULL)
    {
      g_auto (GStrv) warnings =
          gb_baseline_list_warnings (baseline, gb_view_model_get_trace (self), self->view->table);

      for (guint i = 0; warnings[i] != NULL; i++)
        gb_session_add_note (self->session, warnings[i]);
      gb_view_drop_filter (self->view, self->leak_filter);
    }
  notify_view (self);
}

/* About a moment that is forgotten, a leak filter would show just the blocks that have lasted. */
static void
follow_trace (GbViewModel *self)
{
  if (self->leak_filter != NULL
      && self->leak_from < gb_trace_get_kept_from (gb_view_model_get_trace (self))
      && g_strv_contains ((const char *const *) self->view->filters, self->leak_filter))
    {
      gb_view_drop_filter (self->view, self->leak_filter);
      gb_session_say (self->session,
                      _ ("The recording has forgotten the time that the filter asked about"));
    }
  notify_view (self);
}

const char *
gb_view_model_get_layout (GbViewModel *self)
{
  return self->layout;
}

void
gb_view_model_show_table (GbViewModel *self)
{
  if (g_str_equal (self->layout, "graph"))
    g_object_set (self, "layout", "both", NULL);
}

char *
gb_view_model_describe_filter (GbViewModel *self, const char *query)
{
  return g_strdup (g_hash_table_lookup (self->filter_names, query))
             ?: gb_filter_describe (self->view->table, query);
}

void
gb_view_model_name_filter (GbViewModel *self, const char *query, const char *name)
{
  g_hash_table_insert (self->filter_names, g_strdup (query), g_utf8_make_valid (name, -1));
}

gboolean
gb_view_model_can_ask_leaks (GbViewModel *self)
{
  return self->view->table->shape == GB_SHAPE_BLOCKS && !gb_tab_model_is_comparing (self->tab);
}

/* Takes @query and @name.  The range is widened unless it takes in all of @needed. */
static void
apply (GbViewModel *self, char *query, char *name, GbRange needed)
{
  GbView *view = gb_view_copy (self->view);

  gb_view_drop_filter (view, self->leak_filter);
  gb_view_add_filter (view, query);
  g_free (self->leak_filter);
  self->leak_filter = g_strdup (query);
  self->leak_from = MAX (needed.from, gb_trace_get_kept_from (gb_view_model_get_trace (self)));
  g_hash_table_insert (self->filter_names, query, name);

  if (view->range.from > needed.from || view->range.to < needed.to)
    view->range = GB_RANGE_WHOLE;
  if (!g_strv_contains ((const char *const *) view->group, "size"))
    gb_view_place_column (view, "size", FALSE, 0);
  g_free (view->sort);
  view->sort = g_strdup ("-size");
  gb_view_model_change (self, view);
  gb_view_model_show_table (self);
}

void
gb_view_model_show_survivors (GbViewModel *self, gint64 from, gint64 to, gint64 alive_at)
{
  g_autofree char *first = gb_format_moment (gb_view_model_get_trace (self), from);
  g_autofree char *last = gb_format_moment (gb_view_model_get_trace (self), to);
  g_autofree char *alive = gb_format_moment (gb_view_model_get_trace (self), alive_at);

  apply (self, gb_expr_survivors (gb_view_model_get_trace (self), from, to, alive_at),
         g_strdup_printf (_ ("Allocated from %s to %s, alive at %s"), first, last, alive),
         (GbRange){ from, to });
}

void
gb_view_model_show_live (GbViewModel *self, gint64 time)
{
  g_autofree char *when = gb_format_moment (gb_view_model_get_trace (self), time);
  gint64 within = MIN (time, MAX (gb_trace_get_duration (gb_view_model_get_trace (self)) - 1, 0));

  apply (self, gb_expr_live_at (gb_view_model_get_trace (self), time),
         g_strdup_printf (_ ("Live at %s"), when), (GbRange){ within, within + 1 });
}

static gpointer
find_peak_query (gpointer data, GCancellable *cancellable, GError **error)
{
  GbQuestion *question = data;

  return gb_series_dup_peak_query (question->trace, question->view, cancellable, error);
}

static void
on_peak_query (gpointer query, const GError *error, gpointer data)
{
  GbViewModel *self = data;

  if (error != NULL)
    gb_session_say (self->session, "%s", error->message);
  else
    apply (self, query, g_strdup (_ ("Live at the peak")), self->view->range);
}

/* The answer replaces the form's last filter, so the peak is looked for without that. */
void
gb_view_model_show_peak (GbViewModel *self)
{
  g_autoptr (GbView) view = gb_view_copy (self->view);

  gb_view_drop_filter (view, self->leak_filter);

  gb_worker_run (self->peak_finder, 1, find_peak_query,
                 gb_question_new (gb_view_model_get_trace (self), view, NULL),
                 (GDestroyNotify) gb_question_unref, g_free, on_peak_query, self);
}

void
gb_view_model_save (GbViewModel *self, GKeyFile *file, const char *group)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new ();

  gb_view_save (self->view, file, group);
  g_key_file_set_string (file, group, "layout", self->layout);
  g_key_file_set_boolean (file, group, "details", self->has_details);
  g_key_file_set_boolean (file, group, "neighbours", self->has_neighbours);
  if (self->leak_filter != NULL)
    {
      g_key_file_set_string (file, group, "leak-filter", self->leak_filter);
      g_key_file_set_int64 (file, group, "leak-from", self->leak_from);
    }
  for (guint i = 0; self->view->filters[i] != NULL; i++)
    g_ptr_array_add (names, g_hash_table_lookup (self->filter_names, self->view->filters[i]) ?: "");
  if (names->len > 0)
    g_key_file_set_string_list (file, group, "filter-names", (const char *const *) names->pdata,
                                names->len);
}

void
gb_view_model_restore (GbViewModel *self, GKeyFile *file, const char *group)
{
  g_autofree char *layout = g_key_file_get_string (file, group, "layout", NULL);
  g_auto (GStrv) names = g_key_file_get_string_list (file, group, "filter-names", NULL, NULL);

  for (guint i = 0; names != NULL && names[i] != NULL && self->view->filters[i] != NULL; i++)
    if (names[i][0] != '\0')
      gb_view_model_name_filter (self, self->view->filters[i], names[i]);
  g_free (self->leak_filter);
  self->leak_filter = g_key_file_get_string (file, group, "leak-filter", NULL);
  self->leak_from = g_key_file_get_int64 (file, group, "leak-from", NULL);
  g_object_set (self, "layout", layout, "details",
                g_key_file_get_boolean (file, group, "details", NULL), "neighbours",
                g_key_file_get_boolean (file, group, "neighbours", NULL), NULL);
  follow_baseline (self);
}

static void
gb_view_model_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  GbViewModel *self = GB_VIEW_MODEL (object);

  if (id == PROP_VIEW)
    g_value_set_pointer (value, self->view);
  else if (id == PROP_LAYOUT)
    g_value_set_string (value, self->layout);
  else
    g_value_set_boolean (value, id == PROP_DETAILS ? self->has_details : self->has_neighbours);
}

static void
gb_view_model_set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  static const char *const layouts[] = { "both", "graph", "table", NULL };
  GbViewModel *self = GB_VIEW_MODEL (object);

  if (id != PROP_LAYOUT)
    {
      *(id == PROP_DETAILS ? &self->has_details : &self->has_neighbours) =
          g_value_get_boolean (value);
      if (g_value_get_boolean (value))
        gb_view_model_show_table (self);
    }
  else if (g_strv_contains (layouts, g_value_get_string (value) ?: ""))
    self->layout = g_intern_string (g_value_get_string (value));
}

static void
gb_view_model_finalize (GObject *object)
{
  GbViewModel *self = GB_VIEW_MODEL (object);

  gb_worker_free (self->peak_finder);
  gb_view_free (self->view);
  g_ptr_array_unref (self->past);
  g_ptr_array_unref (self->future);
  g_hash_table_unref (self->filter_names);
  g_free (self->leak_filter);
  g_object_unref (self->tab);
  G_OBJECT_CLASS (gb_view_model_parent_class)->finalize (object);
}

static void
gb_view_model_class_init (GbViewModelClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->get_property = gb_view_model_get_property;
  object_class->set_property = gb_view_model_set_property;
  object_class->finalize = gb_view_model_finalize;
  properties[PROP_VIEW] = g_param_spec_pointer ("view", NULL, NULL, G_PARAM_READABLE);
  properties[PROP_LAYOUT] = g_param_spec_string ("layout", NULL, NULL, "both", G_PARAM_READWRITE);
  properties[PROP_DETAILS] = g_param_spec_boolean ("details", NULL, NULL, FALSE, G_PARAM_READWRITE);
  properties[PROP_NEIGHBOURS] =
      g_param_spec_boolean ("neighbours", NULL, NULL, FALSE, G_PARAM_READWRITE);
  g_object_class_install_properties (object_class, N_PROPS, properties);
}

static void
gb_view_model_init (GbViewModel *self)
{
  self->past = g_ptr_array_new_with_free_func ((GDestroyNotify) gb_view_free);
  self->future = g_ptr_array_new_with_free_func ((GDestroyNotify) gb_view_free);
  self->filter_names = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  self->layout = "both";
  self->peak_finder = gb_worker_new ();
}

GbViewModel *
gb_view_model_new (GbTabModel *tab, const GbView *view)
{
  GbViewModel *self = g_object_new (GB_TYPE_VIEW_MODEL, NULL);

  self->tab = g_object_ref (tab);
  self->session = gb_tab_model_get_session (tab);
  self->view = gb_view_copy (view);
  self->view->range = gb_tab_model_get_range (tab);
  self->home = view->table;
  g_object_connect (tab, "swapped-object-signal::notify::range", follow_range, self,
                    "swapped-object-signal::notify::baseline", follow_baseline, self, NULL);
  g_signal_connect_object (self->session, "notify::trace", G_CALLBACK (follow_trace), self,
                           G_CONNECT_SWAPPED);
  follow_baseline (self);
  return self;
}
