/* gb-window-jobs.c: background work on the open document: symbols, rules, profiles and copies.
 *
 * The document's workers are freed with it, so a job never reports to a window that has moved on.
 */
#include "document/symbolize/gb-symbolize.h"
#include "settings/gb-wpa-profile.h"
#include "ui/window/gb-window-internal.h"

#define CHANNEL_SYMBOLS 1
#define CHANNEL_COPY 1

typedef struct
{
  GbDocument *document;
  GbProgress *progress; /* or NULL */
  char *path;           /* a file, or where to look for symbols; may be NULL */
  GbViewOptions rules;
  GbWpaProfile *profile;
  GPtrArray *notes;
} Job;

static Job *
job_new (GbWindow *window, const char *path)
{
  Job *self = g_atomic_rc_box_new0 (Job);

  self->document = gb_document_ref (window->document);
  self->path = g_strdup (path);
  self->notes = g_ptr_array_new_with_free_func (g_free);
  gb_rules_copy (&self->rules, &window->rules);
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
finish_symbols (GbWindow *self, GPtrArray *statuses, gboolean with_missing)
{
  gb_meter_stop (self->symbols_meter);
  if (statuses != NULL)
    {
      g_auto (GStrv) warnings = gb_symbolize_list_warnings (statuses, with_missing);

      for (guint i = 0; warnings[i] != NULL; i++)
        gb_window_add_note (self, warnings[i]);
      g_clear_pointer (&self->symbol_statuses, g_ptr_array_unref);
      self->symbol_statuses = statuses;
    }
  gb_window_refresh_trace (self);
  g_signal_emit_by_name (self, "symbols-changed");
}

static void
on_symbols_found (gpointer result, const GError *error, gpointer data)
{
  finish_symbols (data, result, GB_WINDOW (data)->rules.symbols != NULL);
}

static void
on_asked_symbols_found (gpointer result, const GError *error, gpointer data)
{
  GPtrArray *statuses = result;
  g_autofree char *text = NULL;
  guint n_loaded = 0;

  for (guint i = 0; statuses != NULL && i < statuses->len; i++)
    n_loaded += ((GbModuleStatus *) statuses->pdata[i])->state == GB_SYMBOLS_LOADED;
  if (statuses == NULL)
    gb_window_show_error (data, error->message);
  else if (statuses->len == 0)
    gb_window_show_message (data, _ ("The search for debug files is done"));
  else
    {
      text = g_strdup_printf (ngettext ("Symbols are loaded for %u of %u module",
                                        "Symbols are loaded for %u of %u modules", statuses->len),
                              n_loaded, statuses->len);
      gb_window_show_message (data, text);
    }
  finish_symbols (data, statuses, TRUE);
}

void
gb_window_search_symbols (GbWindow *self, gboolean was_asked)
{
  g_autofree char *given =
      self->rules.symbols != NULL ? g_strjoinv (";", self->rules.symbols) : NULL;
  Job *job = job_new (self, given);

  job->progress = gb_meter_start (self->symbols_meter, _ ("Looking for symbols"));
  gb_worker_run (self->symbolizer, CHANNEL_SYMBOLS, find_symbols, job, job_unref,
                 (GDestroyNotify) g_ptr_array_unref,
                 was_asked ? on_asked_symbols_found : on_symbols_found, self);
  g_signal_emit_by_name (self, "symbols-changed");
}

void
gb_window_load_symbols (GbWindow *self)
{
  if (self->document != NULL)
    gb_window_search_symbols (self, TRUE);
}

static gpointer
list_modules (gpointer data, GCancellable *cancellable, GError **error)
{
  return gb_symbolize_list_modules (((Job *) data)->document);
}

/* The modules that were done keep their names, so the trace is refreshed once the search stops. */
void
gb_window_cancel_symbols (GbWindow *self)
{
  gb_worker_run (self->symbolizer, CHANNEL_SYMBOLS, list_modules, job_new (self, NULL), job_unref,
                 (GDestroyNotify) g_ptr_array_unref, on_symbols_found, self);
}

gboolean
gb_window_is_loading_symbols (GbWindow *self)
{
  return gb_meter_is_running (self->symbols_meter);
}

GPtrArray *
gb_window_get_symbol_statuses (GbWindow *self)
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
open_profile_views (GbWindow *self, const GbWpaProfile *profile)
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
        gb_window_add_note (self, note);
    }
  if (present->len == 0)
    gb_window_show_message (self, _ ("The profile has no view for this trace"));
  gb_window_open_views (self, present);
}

static void
on_rules_applied (gpointer result, const GError *error, gpointer data)
{
  g_autoptr (Job) job = result;
  GbWindow *self = data;

  if (job == NULL)
    {
      gb_window_show_error (self, error->message);
      return;
    }
  gtk_widget_set_visible (self->error.box, FALSE);
  if (job->notes->len > 0)
    gtk_widget_set_visible (self->warning.box, FALSE);
  for (guint i = 0; i < job->notes->len; i++)
    gb_window_add_note (self, job->notes->pdata[i]);
  if (job->rules.stack_tags != NULL && self->rules.stack_tags == NULL)
    gb_window_show_message (self, _ ("Group by the Stack Tag column to use the tags"));
  gb_rules_copy (&self->rules, &job->rules);
  gb_window_refresh_trace (self);
  if (job->profile != NULL)
    open_profile_views (self, job->profile);
  gb_window_update (self);
  gb_window_queue_save (self);
}

static void
run_rules (GbWindow *self, Job *job)
{
  gb_worker_run (self->helper, 0, apply_rules, job, job_unref, job_unref, on_rules_applied, self);
}

void
gb_window_load_profile (GbWindow *self, const char *path)
{
  run_rules (self, job_new (self, path));
}

void
gb_window_load_stack_tags (GbWindow *self, const char *path)
{
  Job *job = job_new (self, NULL);

  g_clear_pointer (&job->rules.profile, g_free);
  gb_rules_add (&job->rules.stack_tags, path);
  run_rules (self, job);
}

void
gb_window_load_suppressions (GbWindow *self, const char *path)
{
  Job *job = job_new (self, NULL);

  gb_rules_add (&job->rules.suppressions, path);
  run_rules (self, job);
}

void
gb_window_clear_rules (GbWindow *self)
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
on_copy_written (gpointer result, const GError *error, gpointer data)
{
  g_autofree char *name = result;
  g_autofree char *text = name != NULL ? g_strdup_printf (_ ("Saved %s"), name) : NULL;
  GbWindow *self = data;

  gb_meter_stop (self->helper_meter);
  if (name != NULL)
    gb_window_show_message (self, text);
  else
    gb_window_show_error (self, error->message);
}

void
gb_window_save_copy (GbWindow *self, const char *path)
{
  Job *job = job_new (self, path);

  job->progress = gb_meter_start (self->helper_meter, _ ("Saving"));
  gb_worker_run (self->helper, CHANNEL_COPY, write_copy, job, job_unref, g_free, on_copy_written,
                 self);
}

void
gb_window_cancel_saving (GbWindow *self)
{
  gb_worker_cancel (self->helper, CHANNEL_COPY);
  gb_meter_stop (self->helper_meter);
}
