/* gb-tab-model.c: a tab's range, selection and baseline.
 *
 * Another trace gets the session's rules and symbol paths, or rows would differ for that reason
 * alone.
 */
#include "ui/model/gb-tab-model.h"

#include "draw/gb-axis.h"

#define SETTLE_MS 250

struct _GbTabModel
{
  GObject parent_instance;

  GbSession *session;
  GbRange range;
  GbRange shown;
  guint settle_source;
  GbRange selection;
  gboolean has_selection;

  gboolean is_comparing;
  char *path;          /* of the baseline; NULL for the session's own trace */
  GbBaseline baseline; /* its trace is NULL until it is open */
  GbWorker *worker;
  GbProgress *progress;
};

enum
{
  PROP_RANGE = 1,
  PROP_SHOWN,
  PROP_SELECTION,
  PROP_BASELINE,
  PROP_BASELINE_PROGRESS,
  N_PROPS
};

static GParamSpec *properties[N_PROPS];

G_DEFINE_FINAL_TYPE (GbTabModel, gb_tab_model, G_TYPE_OBJECT)

static void
notify (GbTabModel *self, guint id)
{
  g_object_notify_by_pspec (G_OBJECT (self), properties[id]);
}

GbSession *
gb_tab_model_get_session (GbTabModel *self)
{
  return self->session;
}

GbTrace *
gb_tab_model_get_trace (GbTabModel *self)
{
  return gb_session_get_trace (self->session);
}

GbRange
gb_tab_model_get_range (GbTabModel *self)
{
  return self->range;
}

GbRange
gb_tab_model_get_shown (GbTabModel *self)
{
  return gb_axis_resolve (gb_tab_model_get_trace (self), self->shown);
}

static void
on_settled (gpointer data)
{
  GbTabModel *self = data;

  self->settle_source = 0;
  gb_tab_model_zoom_to (self, self->shown);
}

void
gb_tab_model_preview (GbTabModel *self, GbRange range, gboolean settles)
{
  g_clear_handle_id (&self->settle_source, g_source_remove);
  if (settles)
    self->settle_source = g_timeout_add_once (SETTLE_MS, on_settled, self);
  if (gb_range_equal (range, self->shown))
    return;
  self->shown = range;
  notify (self, PROP_SHOWN);
}

void
gb_tab_model_set_range (GbTabModel *self, GbRange range)
{
  gb_tab_model_preview (self, range, FALSE);
  if (gb_range_equal (range, self->range))
    return;
  self->range = range;
  notify (self, PROP_RANGE);
}

void
gb_tab_model_zoom_to (GbTabModel *self, GbRange range)
{
  if (range.from >= range.to)
    return;
  if (range.to == gb_trace_get_duration (gb_tab_model_get_trace (self)))
    range.to = GB_TIME_END;
  gb_tab_model_set_range (self, range);
}

/* Around the selection if that is in sight, else around the middle. */
void
gb_tab_model_zoom_by (GbTabModel *self, double factor)
{
  GbRange range = gb_tab_model_get_shown (self);
  gint64 anchor = self->selection.from + (self->selection.to - self->selection.from) / 2;

  if (!self->has_selection || anchor < range.from || anchor > range.to)
    anchor = range.from + (range.to - range.from) / 2;
  gb_tab_model_zoom_to (self, gb_axis_move (range, factor, anchor, 0,
                                            gb_trace_get_duration (gb_tab_model_get_trace (self))));
}

void
gb_tab_model_zoom_to_selection (GbTabModel *self)
{
  if (gb_tab_model_get_span (self) == NULL)
    return;
  gb_tab_model_select (self, NULL);
  gb_tab_model_zoom_to (self, self->selection);
}

const GbRange *
gb_tab_model_get_selection (GbTabModel *self)
{
  return self->has_selection ? &self->selection : NULL;
}

const GbRange *
gb_tab_model_get_span (GbTabModel *self)
{
  return self->selection.from < self->selection.to ? gb_tab_model_get_selection (self) : NULL;
}

void
gb_tab_model_select (GbTabModel *self, const GbRange *selection)
{
  if (selection == NULL ? !self->has_selection
                        : self->has_selection && gb_range_equal (*selection, self->selection))
    return;
  if ((self->has_selection = selection != NULL))
    self->selection = *selection;
  notify (self, PROP_SELECTION);
}

typedef struct
{
  char *path;
  GbViewOptions rules;
  GbProgress *progress;
} Job;

static void
job_free (gpointer data)
{
  Job *job = data;

  g_free (job->path);
  gb_view_options_clear (&job->rules);
  g_atomic_rc_box_release (job->progress);
  g_free (job);
}

static gpointer
open_baseline (gpointer data, GCancellable *cancellable, GError **error)
{
  Job *job = data;
  g_autoptr (GbDocument) document = gb_document_open (job->path, job->progress, cancellable, error);

  if (document == NULL
      || !gb_view_options_apply (&job->rules, document, NULL, job->progress, cancellable, error))
    return NULL;
  return g_steal_pointer (&document);
}

/* Takes over @trace, which may be NULL. */
static void
set_baseline_trace (GbTabModel *self, GbTrace *trace)
{
  G_GNUC_UNUSED g_autoptr (GbTrace) old = self->baseline.trace;

  g_clear_pointer (&self->progress, g_atomic_rc_box_release);
  self->baseline.trace = trace;
  notify (self, PROP_BASELINE_PROGRESS);
  notify (self, PROP_BASELINE);
}

static void
on_opened (gpointer result, const GError *error, gpointer data)
{
  g_autoptr (GbDocument) document = result;
  g_auto (GStrv) warnings = NULL;
  GbTabModel *self = data;

  if (document == NULL)
    {
      g_autofree char *text = gb_opening_describe_error (self->path, error);

      gb_session_fail (self->session, text);
      gb_tab_model_stop_comparing (self);
      return;
    }
  warnings = gb_document_list_warnings (document);
  for (guint i = 0; warnings[i] != NULL; i++)
    {
      g_autofree char *text = g_strdup_printf (_ ("In the baseline: %s"), warnings[i]);

      gb_session_add_note (self->session, text);
    }
  set_baseline_trace (self, gb_document_dup_trace (document));
}

static void
open_other (GbTabModel *self)
{
  Job *job;

  if (!self->is_comparing || self->path == NULL)
    return;
  g_clear_pointer (&self->progress, g_atomic_rc_box_release);
  self->progress = g_atomic_rc_box_new0 (GbProgress);
  job = g_new (Job, 1);
  *job = (Job){ g_strdup (self->path), .progress = g_atomic_rc_box_acquire (self->progress) };
  gb_rules_copy (&job->rules, gb_session_get_rules (self->session));
  gb_worker_run (self->worker, 1, open_baseline, job, job_free, (GDestroyNotify) gb_document_unref,
                 on_opened, self);
  notify (self, PROP_BASELINE_PROGRESS);
}

static void
follow_trace (GbTabModel *self)
{
  gint64 kept_from = gb_trace_get_kept_from (gb_tab_model_get_trace (self));
  GbRange base = self->baseline.range;

  if (self->is_comparing && self->path == NULL && kept_from > base.from
      && !gb_range_equal (base, GB_RANGE_WHOLE))
    {
      gb_session_say (self->session, _ ("The recording has forgotten the baseline"));
      gb_tab_model_stop_comparing (self);
    }
  if (kept_from > 0 && self->range.to <= kept_from)
    {
      gb_session_say (self->session, _ ("The recording has forgotten the range that was shown"));
      gb_tab_model_set_range (self, GB_RANGE_WHOLE);
    }
  if (self->is_comparing && self->path == NULL)
    set_baseline_trace (self, gb_trace_ref (gb_tab_model_get_trace (self)));
}

void
gb_tab_model_compare (GbTabModel *self, const char *path, GbRange range)
{
  gb_worker_cancel (self->worker, 1);
  g_free (self->path);
  self->path = g_strdup (path);
  self->is_comparing = TRUE;
  self->baseline.range = range;
  set_baseline_trace (self, path == NULL ? gb_trace_ref (gb_tab_model_get_trace (self)) : NULL);
  open_other (self);
}

void
gb_tab_model_set_baseline_range (GbTabModel *self, GbRange range)
{
  self->baseline.range = range;
  notify (self, PROP_BASELINE);
}

void
gb_tab_model_stop_comparing (GbTabModel *self)
{
  gb_worker_cancel (self->worker, 1);
  self->is_comparing = FALSE;
  set_baseline_trace (self, NULL);
}

gboolean
gb_tab_model_is_comparing (GbTabModel *self)
{
  return self->is_comparing;
}

const GbBaseline *
gb_tab_model_get_baseline (GbTabModel *self)
{
  return self->baseline.trace != NULL ? &self->baseline : NULL;
}

const char *
gb_tab_model_get_baseline_path (GbTabModel *self)
{
  return self->is_comparing ? self->path ?: gb_session_get_path (self->session) : NULL;
}

static void
save_range (GKeyFile *state, const char *group, GbRange range)
{
  g_key_file_set_int64 (state, group, "from", range.from);
  g_key_file_set_int64 (state, group, "to", range.to);
}

static GbRange
load_range (GKeyFile *state, const char *group)
{
  GbRange range = { g_key_file_get_int64 (state, group, "from", NULL),
                    g_key_file_get_int64 (state, group, "to", NULL) };

  return range.from >= 0 && range.from < range.to ? range : GB_RANGE_WHOLE;
}

void
gb_tab_model_save (GbTabModel *self, GKeyFile *state)
{
  g_autofree char *uri = self->path != NULL ? g_filename_to_uri (self->path, NULL, NULL) : NULL;

  save_range (state, "analysis", self->range);
  if (self->is_comparing && uri != NULL)
    g_key_file_set_string (state, "baseline", "file", uri);
  if (self->is_comparing)
    save_range (state, "baseline", self->baseline.range);
}

/* A range that is missing or makes no sense loads as the whole trace. */
void
gb_tab_model_restore (GbTabModel *self, GKeyFile *state)
{
  g_autofree char *uri = g_key_file_get_string (state, "baseline", "file", NULL);
  g_autofree char *path = uri != NULL ? g_filename_from_uri (uri, NULL, NULL) : NULL;

  gb_tab_model_set_range (self, load_range (state, "analysis"));
  if (g_key_file_has_group (state, "baseline") && (uri == NULL || path != NULL))
    gb_tab_model_compare (self, path, load_range (state, "baseline"));
}

static void
gb_tab_model_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  GbTabModel *self = GB_TAB_MODEL (object);
  gconstpointer values[N_PROPS] = { NULL,
                                    &self->range,
                                    &self->shown,
                                    gb_tab_model_get_selection (self),
                                    gb_tab_model_get_baseline (self),
                                    self->progress };

  g_value_set_pointer (value, (gpointer) values[id]);
}

static void
gb_tab_model_finalize (GObject *object)
{
  GbTabModel *self = GB_TAB_MODEL (object);

  gb_worker_free (self->worker);
  g_clear_handle_id (&self->settle_source, g_source_remove);
  g_clear_pointer (&self->progress, g_atomic_rc_box_release);
  g_clear_pointer (&self->baseline.trace, gb_trace_unref);
  g_free (self->path);
  g_object_unref (self->session);
  G_OBJECT_CLASS (gb_tab_model_parent_class)->finalize (object);
}

static void
gb_tab_model_class_init (GbTabModelClass *klass)
{
  static const char *const names[N_PROPS] = { NULL,        "range",    "shown",
                                              "selection", "baseline", "baseline-progress" };
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->get_property = gb_tab_model_get_property;
  object_class->finalize = gb_tab_model_finalize;
  for (guint id = 1; id < N_PROPS; id++)
    properties[id] = g_param_spec_pointer (names[id], NULL, NULL, G_PARAM_READABLE);
  g_object_class_install_properties (object_class, N_PROPS, properties);
}

static void
gb_tab_model_init (GbTabModel *self)
{
  self->range = self->shown = GB_RANGE_WHOLE;
  self->worker = gb_worker_new ();
}

GbTabModel *
gb_tab_model_new (GbSession *session)
{
  GbTabModel *self = g_object_new (GB_TYPE_TAB_MODEL, NULL);

  self->session = g_object_ref (session);
  g_signal_connect_object (session, "notify::trace", G_CALLBACK (follow_trace), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (session, "notify::rules", G_CALLBACK (open_other), self,
                           G_CONNECT_SWAPPED);
  return self;
}
