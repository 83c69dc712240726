/* gb-session.c: an open trace, and the background work on it. */
#include "ui/model/gb-session.h"

#include "document/symbolize/gb-symbolize.h"
#include "settings/gb-wpa-profile.h"

#define CHANNEL_SYMBOLS 1
#define CHANNEL_COPY 1
#define LOOK_MS 50
#define FOLLOW_INTERVAL (300 * G_TIME_SPAN_MILLISECOND)

struct _GbSession
{
  GObject parent_instance;

  GbDocument *document;
  GbTrace *trace;
  GbViewOptions rules;
  GtkStringList *notes;
  GHashTable *noted;
  GPtrArray *symbol_statuses;
  GbRange range;
  gboolean was_checked; /* for a damaged cache */

  gboolean is_growing;
  GHashTable *holders;
  guint follow_source;
  gint64 next_follow;
  guint n_asked;

  GbWorker *follower;
  GbWorker *symbolizer;
  GbWorker *helper;
  GbProgress *symbols_progress;
  GbProgress *saving_progress;
};

enum
{
  PROP_TRACE = 1,
  PROP_RULES,
  PROP_SYMBOL_STATUSES,
  PROP_SYMBOLS_PROGRESS,
  PROP_SAVING_PROGRESS,
  PROP_GROWING,
  N_PROPS
};

static GParamSpec *properties[N_PROPS];

G_DEFINE_FINAL_TYPE (GbSession, gb_session, G_TYPE_OBJECT)

GbDocument *
gb_session_get_document (GbSession *self)
{
  return self->document;
}

const char *
gb_session_get_path (GbSession *self)
{
  return gb_document_get_path (self->document);
}

GbTrace *
gb_session_get_trace (GbSession *self)
{
  return self->trace;
}

const GbViewOptions *
gb_session_get_rules (GbSession *self)
{
  return &self->rules;
}

GtkStringList *
gb_session_get_notes (GbSession *self)
{
  return self->notes;
}

const char *
gb_session_get_title (GbSession *self, const GbTable *table)
{
  const char *format =
      gb_catalog_get_property (gb_trace_get_catalog (self->trace), GB_PROPERTY_FORMAT);
  gboolean is_windows = g_strcmp0 (format, "etl") == 0 || g_strcmp0 (format, "xperf") == 0;

  return !is_windows && g_str_equal (table->id, "commit") ? _ ("Committed Memory")
                                                          : _ (table->title);
}

GbRange
gb_session_get_range (GbSession *self)
{
  return self->range;
}

void
gb_session_set_range (GbSession *self, GbRange range)
{
  self->range = range;
}

void
gb_session_say (GbSession *self, const char *format, ...)
{
  g_autofree char *message = NULL;
  g_autofree char *valid = NULL;
  va_list arguments;

  va_start (arguments, format);
  message = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  valid = g_utf8_make_valid (message, -1);
  g_signal_emit_by_name (self, "message", valid);
}

void
gb_session_fail (GbSession *self, const char *text)
{
  g_signal_emit_by_name (self, "failure", text);
}

void
gb_session_add_note (GbSession *self, const char *text)
{
  if (g_hash_table_add (self->noted, g_strdup (text)))
    gtk_string_list_take (self->notes, g_utf8_make_valid (text, -1));
}

void
gb_session_open_view (GbSession *self, const GbViewRequest *request)
{
  g_signal_emit_by_name (self, "view-requested", request);
}

void
gb_session_report_saved (gpointer name, const GError *error, gpointer self)
{
  if (name != NULL)
    gb_session_say (self, _ ("Saved %s"), (char *) name);
  else
    gb_session_fail (self, error->message);
  g_free (name);
}

static void
take_up_trace (GbSession *self)
{
  g_autoptr (GbTrace) old = self->trace;

  self->trace = gb_document_dup_trace (self->document);
  if (self->trace != old)
    g_object_notify_by_pspec (G_OBJECT (self), properties[PROP_TRACE]);
}

/* Returns a reference for the job, or NULL if it is no longer @running. */
static GbProgress *
set_running (GbSession *self, guint property, gboolean running)
{
  GbProgress **progress =
      property == PROP_SYMBOLS_PROGRESS ? &self->symbols_progress : &self->saving_progress;

  g_clear_pointer (progress, g_atomic_rc_box_release);
  *progress = running ? g_atomic_rc_box_new0 (GbProgress) : NULL;
  g_object_notify_by_pspec (G_OBJECT (self), properties[property]);
  return running ? g_atomic_rc_box_acquire (*progress) : NULL;
}

typedef struct
{
  GbDocument *document;
  GbProgress *progress; /* or NULL */
  char *path;           /* a file, or where to look for symbols; may be NULL */
  GbViewOptions rules;
  GbWpaProfile *profile;
  GbAsk ask;
  GPtrArray *notes;
} Job;

static Job *
job_new (GbSession *session, const char *path)
{
  Job *self = g_atomic_rc_box_new0 (Job);

  self->document = gb_document_ref (session->document);
  self->path = g_strdup (path);
  self->notes = g_ptr_array_new_with_free_func (g_free);
  gb_rules_copy (&self->rules, &session->rules);
  return self;
}

static void
job_clear (gpointer data)
{
  Job *self = data;

  gb_document_unref (self->document);
  g_clear_pointer (&self->progress, g_atomic_rc_box_release);
  g_free (self->path);
  gb_view_options_clear (&self->rules);
  g_clear_pointer (&self->profile, gb_wpa_profile_free);
  g_ptr_array_unref (self->notes);
}

static void
job_unref (gpointer self)
{
  g_atomic_rc_box_release_full (self, job_clear);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Job, job_unref)

static gpointer
find_symbols (gpointer data, GCancellable *cancellable, GError **error)
{
  Job *job = data;
  g_autofree char *path = gb_symbolize_dup_path (job->path);

  return gb_symbolize_load (job->document, path, job->progress, cancellable, error);
}

/* Takes over @statuses, which may be NULL. */
static void
finish_symbols (GbSession *self, GPtrArray *statuses)
{
  if (statuses != NULL)
    {
      g_auto (GStrv) warnings = gb_symbolize_list_warnings (statuses, FALSE);

      for (guint i = 0; warnings[i] != NULL; i++)
        gb_session_add_note (self, warnings[i]);
      g_clear_pointer (&self->symbol_statuses, g_ptr_array_unref);
      self->symbol_statuses = statuses;
    }
  set_running (self, PROP_SYMBOLS_PROGRESS, FALSE);
  take_up_trace (self);
  g_object_notify_by_pspec (G_OBJECT (self), properties[PROP_SYMBOL_STATUSES]);
}

static void
on_symbols_found (gpointer result, const GError *error, gpointer data)
{
  finish_symbols (data, result);
}

static void
on_asked_symbols_found (gpointer result, const GError *error, gpointer self)
{
  GPtrArray *statuses = result;
  guint n_loaded = 0;

  for (guint i = 0; statuses != NULL && i < statuses->len; i++)
    n_loaded += ((GbModuleStatus *) statuses->pdata[i])->state == GB_SYMBOLS_LOADED;
  if (statuses == NULL)
    gb_session_fail (self, error->message);
  else if (statuses->len == 0)
    gb_session_say (self, _ ("The search for debug files is done"));
  else
    gb_session_say (self,
                    ngettext ("Symbols are loaded for %u of %u module",
                              "Symbols are loaded for %u of %u modules", statuses->len),
                    n_loaded, statuses->len);
  finish_symbols (self, statuses);
}

void
gb_session_load_symbols (GbSession *self, gboolean was_asked)
{
  g_autofree char *given =
      self->rules.symbols != NULL ? g_strjoinv (";", self->rules.symbols) : NULL;
  Job *job = job_new (self, given);

  job->progress = set_running (self, PROP_SYMBOLS_PROGRESS, TRUE);
  gb_worker_run (self->symbolizer, CHANNEL_SYMBOLS, find_symbols, job, job_unref,
                 (GDestroyNotify) g_ptr_array_unref,
                 was_asked ? on_asked_symbols_found : on_symbols_found, self);
}

static gpointer
list_modules (gpointer data, GCancellable *cancellable, GError **error)
{
  return gb_symbolize_list_modules (((Job *) data)->document);
}

/* The modules that were done keep their names, so the trace is refreshed once the search stops. */
void
gb_session_cancel_symbols (GbSession *self)
{
  gb_worker_run (self->symbolizer, CHANNEL_SYMBOLS, list_modules, job_new (self, NULL), job_unref,
                 (GDestroyNotify) g_ptr_array_unref, on_symbols_found, self);
}

gboolean
gb_session_is_loading_symbols (GbSession *self)
{
  return self->symbols_progress != NULL;
}

GPtrArray *
gb_session_get_symbol_statuses (GbSession *self)
{
  return self->symbol_statuses;
}

/* The job's path, if it has one, is a profile.  Its tags replace those in use. */
static gpointer
apply_rules (gpointer data, GCancellable *cancellable, GError **error)
{
  Job *job = data;

  if (job->path != NULL)
    {
      if ((job->profile = gb_wpa_profile_load (job->path, error)) == NULL)
        return NULL;
      for (guint i = 0; i < job->profile->notes->len; i++)
        g_ptr_array_add (job->notes, g_strdup (job->profile->notes->pdata[i]));
      if (job->profile->stack_tags == NULL)
        return g_atomic_rc_box_acquire (job);
      g_clear_pointer (&job->rules.stack_tags, g_strfreev);
      g_free (job->rules.profile);
      job->rules.profile = g_strdup (job->path);
    }
  if (!gb_view_options_apply_rules (&job->rules, job->document, job->notes, error))
    return NULL;
  return g_atomic_rc_box_acquire (job);
}

static void
open_profile_views (GbSession *self, const GbWpaProfile *profile)
{
  GPtrArray *views = profile->views->len > 0 ? profile->views : profile->presets;
  g_autoptr (GPtrArray) present = g_ptr_array_new ();

  for (guint i = 0; i < views->len; i++)
    {
      GbView *view = views->pdata[i];
      g_autofree char *note = g_strdup_printf (
          _ ("The profile shows %s, which this trace does not have"), _ (view->table->title));

      if (gb_trace_has_table (self->trace, view->table))
        g_ptr_array_add (present, view);
      else
        gb_session_add_note (self, note);
    }
  if (present->len == 0)
    gb_session_say (self, _ ("The profile has no view for this trace"));
  g_signal_emit_by_name (self, "views-requested", present);
}

static void
on_rules_applied (gpointer result, const GError *error, gpointer data)
{
  g_autoptr (Job) job = result;
  GbSession *self = data;

  if (job == NULL)
    {
      gb_session_fail (self, error->message);
      return;
    }
  for (guint i = 0; i < job->notes->len; i++)
    gb_session_add_note (self, job->notes->pdata[i]);
  if (job->rules.stack_tags != NULL && self->rules.stack_tags == NULL)
    gb_session_say (self, _ ("Group by the Stack Tag column to use the tags"));
  gb_rules_copy (&self->rules, &job->rules);
  g_object_notify_by_pspec (G_OBJECT (self), properties[PROP_RULES]);
  take_up_trace (self);
  if (job->profile != NULL)
    open_profile_views (self, job->profile);
}

static void
run_rules (GbSession *self, Job *job)
{
  gb_worker_run (self->helper, 0, apply_rules, job, job_unref, job_unref, on_rules_applied, self);
}

void
gb_session_load_profile (GbSession *self, const char *path)
{
  run_rules (self, job_new (self, path));
}

void
gb_session_load_stack_tags (GbSession *self, const char *path)
{
  Job *job = job_new (self, NULL);

  g_clear_pointer (&job->rules.profile, g_free);
  gb_rules_add (&job->rules.stack_tags, path);
  run_rules (self, job);
}

void
gb_session_load_suppressions (GbSession *self, const char *path)
{
  Job *job = job_new (self, NULL);

  gb_rules_add (&job->rules.suppressions, path);
  run_rules (self, job);
}

void
gb_session_clear_rules (GbSession *self)
{
  Job *job = job_new (self, NULL);

  gb_rules_copy (&job->rules, &(GbViewOptions){ .symbols = self->rules.symbols });
  run_rules (self, job);
}

static gpointer
write_copy (gpointer data, GCancellable *cancellable, GError **error)
{
  Job *job = data;

  if (!gb_document_save (job->document, job->path, cancellable, error))
    return NULL;
  return g_filename_display_basename (job->path);
}

static void
on_copy_written (gpointer name, const GError *error, gpointer self)
{
  set_running (self, PROP_SAVING_PROGRESS, FALSE);
  gb_session_report_saved (name, error, self);
}

void
gb_session_save_copy (GbSession *self, const char *path)
{
  Job *job = job_new (self, path);

  job->progress = set_running (self, PROP_SAVING_PROGRESS, TRUE);
  gb_worker_run (self->helper, CHANNEL_COPY, write_copy, job, job_unref, g_free, on_copy_written,
                 self);
}

void
gb_session_cancel_saving (GbSession *self)
{
  gb_worker_cancel (self->helper, CHANNEL_COPY);
  set_running (self, PROP_SAVING_PROGRESS, FALSE);
}

void
gb_session_set_owner (GbSession *self, const char *frame, gboolean is_mine)
{
  Job *job = job_new (self, NULL);

  gb_rules_set_owner (&job->rules, frame, is_mine);
  run_rules (self, job);
}

gboolean
gb_session_is_growing (GbSession *self)
{
  return self->is_growing;
}

void
gb_session_hold (GbSession *self, gpointer holder, gboolean holds)
{
  if (holds)
    g_hash_table_add (self->holders, holder);
  else
    g_hash_table_remove (self->holders, holder);
}

static gpointer
refresh (gpointer document, GCancellable *cancellable, GError **error)
{
  return !gb_document_is_growing (document) || gb_document_refresh (document, cancellable, error)
             ? document
             : NULL;
}

static void
on_refreshed (gpointer result, const GError *error, gpointer data)
{
  GbSession *self = data;
  g_auto (GStrv) warnings = NULL;

  if (result == NULL)
    gb_session_fail (self, error->message);
  else if (g_hash_table_size (self->holders) > 0)
    return;
  self->is_growing = result != NULL && gb_document_is_growing (self->document);
  take_up_trace (self);
  if (self->is_growing)
    return;
  warnings = gb_document_list_warnings (self->document);
  for (guint i = 0; warnings[i] != NULL; i++)
    gb_session_add_note (self, warnings[i]);
  g_clear_handle_id (&self->follow_source, g_source_remove);
  g_object_notify_by_pspec (G_OBJECT (self), properties[PROP_GROWING]);
}

static gboolean
on_follow_due (gpointer data)
{
  GbSession *self = data;
  gboolean is_busy = FALSE;

  if (g_get_monotonic_time () < self->next_follow || g_hash_table_size (self->holders) > 0
      || gb_worker_is_busy (self->follower))
    return G_SOURCE_CONTINUE;
  g_signal_emit_by_name (self, "is-busy", &is_busy);
  if (is_busy)
    return G_SOURCE_CONTINUE;
  self->next_follow = g_get_monotonic_time () + FOLLOW_INTERVAL;
  gb_worker_run (self->follower, 0, refresh, gb_document_ref (self->document),
                 (GDestroyNotify) gb_document_unref, NULL, on_refreshed, self);
  return G_SOURCE_CONTINUE;
}

/* The job's path is the name to give. */
static gpointer
ask_recorder (gpointer data, GCancellable *cancellable, GError **error)
{
  Job *job = data;

  return gb_document_ask (job->document, job->ask, job->path, error) ? g_strdup (job->path) : NULL;
}

static void
on_asked (gpointer name, const GError *error, gpointer self)
{
  if (name != NULL)
    gb_session_say (self, _ ("Taking “%s”"), (char *) name);
  else
    gb_session_fail (self, error->message);
  g_free (name);
}

static gboolean
has_mark (const GbCatalog *catalog, const char *name)
{
  for (guint i = 1; i < catalog->marks->len; i++)
    if (g_strcmp0 (gb_catalog_string (catalog, gb_catalog_mark (catalog, i)->name), name) == 0)
      return TRUE;
  return FALSE;
}

/* Another window may have been at the recording before. */
static char *
choose_name (GbSession *self, const char *stem)
{
  for (;;)
    {
      g_autofree char *name = g_strdup_printf ("%s-%u", stem, ++self->n_asked);

      if (!has_mark (gb_trace_get_catalog (self->trace), name))
        return g_steal_pointer (&name);
    }
}

void
gb_session_ask (GbSession *self, GbAsk ask)
{
  static const char *const stems[] = {
    [GB_ASK_MARK] = "mark", [GB_ASK_SNAPSHOT] = "snapshot", [GB_ASK_HOLDERS] = "scan"
  };
  g_autofree char *name = choose_name (self, stems[ask]);
  Job *job = job_new (self, name);

  job->ask = ask;
  gb_worker_run (self->helper, 0, ask_recorder, job, job_unref, g_free, on_asked, self);
}

/* Returns non-NULL if opening the file again will help. */
static gpointer
discard_cache (gpointer data, GCancellable *cancellable, GError **error)
{
  g_autoptr (GbTrace) trace = gb_document_dup_trace (data);

  if (gb_store_verify (gb_trace_get_store (trace), cancellable, error))
    gb_fail (error, GB_ERROR_FAILED, _ ("Part of the trace is damaged"));
  if (!gb_document_discard_damaged (data, *error))
    return NULL;
  g_clear_error (error);
  return data;
}

static void
on_cache_discarded (gpointer result, const GError *error, gpointer self)
{
  if (result == NULL)
    gb_session_fail (self, error->message);
  else
    g_signal_emit_by_name (self, "repaired");
}

void
gb_session_check_error (GbSession *self, const GError *error)
{
  if (self->was_checked || self->helper == NULL
      || !g_error_matches (error, GB_ERROR, GB_ERROR_DAMAGED))
    return;
  self->was_checked = TRUE;
  gb_worker_run (self->helper, 0, discard_cache, gb_document_ref (self->document),
                 (GDestroyNotify) gb_document_unref, NULL, on_cache_discarded, self);
}

static void
gb_session_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  GbSession *self = GB_SESSION (object);
  gpointer values[N_PROPS] = { NULL,
                               self->trace,
                               &self->rules,
                               self->symbol_statuses,
                               self->symbols_progress,
                               self->saving_progress };

  if (id == PROP_GROWING)
    g_value_set_boolean (value, self->is_growing);
  else
    g_value_set_pointer (value, values[id]);
}

static void
gb_session_dispose (GObject *object)
{
  GbSession *self = GB_SESSION (object);

  g_clear_handle_id (&self->follow_source, g_source_remove);
  g_clear_pointer (&self->follower, gb_worker_free);
  g_clear_pointer (&self->symbolizer, gb_worker_free);
  g_clear_pointer (&self->helper, gb_worker_free);
  if (self->symbols_progress != NULL)
    set_running (self, PROP_SYMBOLS_PROGRESS, FALSE);
  if (self->saving_progress != NULL)
    set_running (self, PROP_SAVING_PROGRESS, FALSE);
  G_OBJECT_CLASS (gb_session_parent_class)->dispose (object);
}

static void
gb_session_finalize (GObject *object)
{
  GbSession *self = GB_SESSION (object);
  g_autoptr (GbWorker) worker = gb_worker_new ();

  /* A large trace is slow to free. */
  gb_worker_release (worker, self->trace, (GDestroyNotify) gb_trace_unref);
  gb_worker_release (worker, self->document, (GDestroyNotify) gb_document_unref);
  gb_view_options_clear (&self->rules);
  g_object_unref (self->notes);
  g_hash_table_unref (self->noted);
  g_hash_table_unref (self->holders);
  g_clear_pointer (&self->symbol_statuses, g_ptr_array_unref);
  G_OBJECT_CLASS (gb_session_parent_class)->finalize (object);
}

static void
add_signal (const char *name, guint n_parameters, GType type)
{
  g_signal_new (name, GB_TYPE_SESSION, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                n_parameters, type);
}

static void
gb_session_class_init (GbSessionClass *klass)
{
  static const char *const names[N_PROPS] = {
    NULL, "trace", "rules", "symbol-statuses", "symbols-progress", "saving-progress"
  };
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->get_property = gb_session_get_property;
  object_class->dispose = gb_session_dispose;
  object_class->finalize = gb_session_finalize;
  for (guint id = 1; id < PROP_GROWING; id++)
    properties[id] = g_param_spec_pointer (names[id], NULL, NULL, G_PARAM_READABLE);
  properties[PROP_GROWING] = g_param_spec_boolean ("growing", NULL, NULL, FALSE, G_PARAM_READABLE);
  g_object_class_install_properties (object_class, N_PROPS, properties);
  add_signal ("message", 1, G_TYPE_STRING);
  add_signal ("failure", 1, G_TYPE_STRING);
  add_signal ("view-requested", 1, G_TYPE_POINTER);
  add_signal ("views-requested", 1, G_TYPE_POINTER);
  add_signal ("repaired", 0, G_TYPE_NONE);
  g_signal_new ("is-busy", GB_TYPE_SESSION, G_SIGNAL_RUN_LAST, 0, g_signal_accumulator_true_handled,
                NULL, NULL, G_TYPE_BOOLEAN, 0);
}

static void
gb_session_init (GbSession *self)
{
  self->notes = gtk_string_list_new (NULL);
  self->noted = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->range = GB_RANGE_WHOLE;
  self->holders = g_hash_table_new (NULL, NULL);
  self->follower = gb_worker_new ();
  self->symbolizer = gb_worker_new ();
  self->helper = gb_worker_new ();
}

GbSession *
gb_session_new (GbOpening *opening)
{
  GbSession *self = g_object_new (GB_TYPE_SESSION, NULL);

  self->document = g_steal_pointer (&opening->document);
  self->trace = gb_document_dup_trace (self->document);
  gb_rules_copy (&self->rules, &opening->rules);
  if ((self->is_growing = gb_document_is_growing (self->document)))
    self->follow_source = g_timeout_add (LOOK_MS, on_follow_due, self);
  for (guint i = 0; i < opening->notes->len; i++)
    gb_session_add_note (self, opening->notes->pdata[i]);
  return self;
}
