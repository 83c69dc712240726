/* gb-window-open.c: opening and closing a window's document.
 *
 * The old document stays until the new one has opened, so an error or a cancel loses nothing.
 */
#include "document/options/gb-presets.h"
#include "settings/gb-wpa-profile.h"
#include "ui/gb-preferences.h"
#include "ui/window/gb-window-internal.h"

#define CHANNEL_OPEN 1
#define CHANNEL_READ 2
#define SAVE_DELAY_SECONDS 2

typedef struct
{
  GbDocument *document;
  GKeyFile *state;
} Saving;

static gpointer
do_nothing (gpointer data, GCancellable *cancellable, GError **error)
{
  return data;
}

/* This is a job's cleanup and not its work, because that runs even when the window is closing. */
static void
write_state (gpointer data)
{
  Saving *saving = data;

  gb_document_save_state (saving->document, saving->state);
  gb_document_unref (saving->document);
  g_key_file_unref (saving->state);
  g_free (saving);
}

static GKeyFile *
dup_state (GbWindow *self)
{
  GKeyFile *state = g_key_file_new ();

  gb_window_save_tabs (self, state);
  gb_rules_save (&self->rules, state);
  return state;
}

static void
save_state (GbWindow *self)
{
  Saving *saving;

  g_clear_handle_id (&self->save_source, g_source_remove);
  if (self->document == NULL)
    return;
  saving = g_new (Saving, 1);
  *saving = (Saving){ gb_document_ref (self->document), dup_state (self) };
  gb_worker_run (self->opener, 0, do_nothing, saving, write_state, NULL, NULL, NULL);
}

static void
on_save_due (gpointer data)
{
  GB_WINDOW (data)->save_source = 0;
  save_state (data);
}

void
gb_window_queue_save (GbWindow *self)
{
  if (self->save_source == 0)
    self->save_source = g_timeout_add_once (SAVE_DELAY_SECONDS * 1000, on_save_due, self);
}

/* Shared by the job and its result. */
struct GbOpening
{
  char *path;
  const GbTable *table;
  GbViewOptions options;
  GbProgress *progress;
  GbWorker *worker; /* its own, until a window takes it */

  GError *error;
  GbDocument *document;
  GKeyFile *state;
  GbViewOptions rules;
  GPtrArray *notes;
  GPtrArray *views; /* what the command line asked for */
  GError *mistake;  /* in that */
};

static void
opening_clear (gpointer data)
{
  GbOpening *self = data;

  g_free (self->path);
  gb_view_options_clear (&self->options);
  g_atomic_rc_box_release (self->progress);
  g_clear_error (&self->error);
  g_clear_pointer (&self->document, gb_document_unref);
  g_clear_pointer (&self->state, g_key_file_unref);
  gb_view_options_clear (&self->rules);
  g_ptr_array_unref (self->notes);
  g_ptr_array_unref (self->views);
  g_clear_error (&self->mistake);
}

static void
opening_unref (GbOpening *self)
{
  g_atomic_rc_box_release_full (self, opening_clear);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbOpening, opening_unref)

/* With a profile and no table, each of its views is opened. */
static void
build_views (GbOpening *self)
{
  g_autoptr (GbTrace) trace = gb_document_dup_trace (self->document);
  g_autoptr (GbWpaProfile) profile = NULL;
  GbViewOptions options = self->options;
  GbView *view;

  if (options.profile != NULL && (profile = gb_wpa_profile_load (options.profile, NULL)) != NULL
      && profile->stack_tags == NULL)
    g_clear_pointer (&self->rules.profile, g_free);
  if (profile != NULL && self->table == NULL && options.preset == NULL)
    for (guint i = 0; i < profile->views->len && self->mistake == NULL; i++)
      {
        const GbView *wanted = profile->views->pdata[i];

        options.preset = wanted->name;
        view = gb_view_options_build (&options, trace, wanted->table, self->notes, &self->mistake);
        if (view != NULL)
          g_ptr_array_add (self->views, view);
      }
  if (self->views->len == 0 && self->mistake == NULL
      && (view = gb_view_options_build (
              &options, trace, self->table != NULL ? self->table : gb_presets_choose_table (trace),
              self->notes, &self->mistake))
             != NULL)
    g_ptr_array_add (self->views, view);
}

static gpointer
read_document (gpointer data, GCancellable *cancellable, GError **error)
{
  GbOpening *self = data;

  self->document = gb_document_open (self->path, self->progress, cancellable, &self->error);
  return NULL;
}

/* A command line that asks for a view gets no saved rules, so that it shows what `goldbar table`
 * prints with the same options. */
static gpointer
prepare_document (gpointer data, GCancellable *cancellable, GError **error)
{
  GbOpening *self = data;
  gboolean has_view = self->table != NULL || gb_view_options_has_view (&self->options);
  g_auto (GStrv) warnings = NULL;

  if (self->document == NULL)
    return g_atomic_rc_box_acquire (self);

  if (self->state == NULL)
    self->state = gb_document_load_state (self->document);
  warnings = gb_document_list_warnings (self->document);
  for (guint i = 0; warnings[i] != NULL; i++)
    g_ptr_array_add (self->notes, g_strdup (warnings[i]));

  if (has_view || gb_view_options_has_rules (&self->options))
    gb_rules_copy (&self->rules, &self->options);
  else
    {
      gb_rules_load (&self->rules, self->state);
      self->rules.symbols = g_strdupv (self->options.symbols);
    }
  if (gb_view_options_has_rules (&self->rules)
      && !gb_view_options_apply_rules (&self->rules, self->document, self->notes, &self->mistake))
    gb_rules_copy (&self->rules, &(GbViewOptions){ .symbols = self->options.symbols });
  else if (has_view && self->options.symbols != NULL)
    gb_view_options_apply (&(GbViewOptions){ .symbols = self->options.symbols }, self->document,
                           NULL, self->progress, cancellable, &self->mistake);
  if (has_view && self->mistake == NULL)
    build_views (self);
  return g_atomic_rc_box_acquire (self);
}

static void
on_opened (gpointer result, const GError *error, gpointer data)
{
  g_autoptr (GbOpening) opening = result;
  GbWindow *self = data;

  gb_meter_stop (self->loading_meter);
  if (opening->document == NULL)
    {
      if (g_error_matches (opening->error, G_FILE_ERROR, G_FILE_ERROR_NOENT)
          || g_error_matches (opening->error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND))
        gb_preferences_note_recent (opening->path, FALSE);
      gb_window_update_recent (self);
      gb_window_show_file_error (self, opening->path, opening->error);
      gb_window_update (self);
      return;
    }

  gb_window_close_document (self);
  self->document = g_steal_pointer (&opening->document);
  self->trace = gb_document_dup_trace (self->document);
  self->symbolizer = gb_worker_new ();
  self->helper = gb_worker_new ();
  gb_rules_copy (&self->rules, &opening->rules);
  for (guint i = 0; i < opening->notes->len; i++)
    gb_window_add_note (self, opening->notes->pdata[i]);
  if (opening->mistake != NULL)
    gb_window_show_error (self, opening->mistake->message);

  gb_window_update (self);
  gb_window_restore_tabs (self, opening->state, opening->views);
  gb_explorer_show (self->explorer, self->trace, self->page_types);
  gb_window_update (self);
  gb_preferences_note_recent (opening->path, TRUE);
  gb_window_update_recent (self);
  g_signal_emit_by_name (self, "trace-changed");
  gb_window_search_symbols (self, FALSE);
}

/* An opening is two jobs on one worker, so that the first can run before there is a window. */
static GbOpening *
begin_opening (GbWorker *worker, const char *path)
{
  GbOpening *self = g_atomic_rc_box_new0 (GbOpening);

  self->path = g_canonicalize_filename (path, NULL);
  self->notes = g_ptr_array_new_with_free_func (g_free);
  self->views = g_ptr_array_new_with_free_func ((GDestroyNotify) gb_view_free);
  self->progress = g_atomic_rc_box_new0 (GbProgress);
  gb_worker_run (worker, CHANNEL_READ, read_document, g_atomic_rc_box_acquire (self),
                 (GDestroyNotify) opening_unref, NULL, NULL, NULL);
  return self;
}

/* Takes @opening, and the contents of @options, which may be NULL. */
static void
await_opening (GbWindow *self, GbOpening *opening, GbViewOptions *options)
{
  g_autofree char *name = g_filename_display_basename (opening->path);

  if (options != NULL)
    {
      opening->options = *options;
      *options = (GbViewOptions){ 0 };
    }
  g_atomic_rc_box_release (gb_meter_follow (self->loading_meter, opening->progress, _ ("Opening")));
  gb_worker_run (self->opener, CHANNEL_OPEN, prepare_document, opening,
                 (GDestroyNotify) opening_unref, (GDestroyNotify) opening_unref, on_opened, self);
  gb_widget_set_text (self->loading_title, name);
  gtk_widget_set_visible (self->error.box, FALSE);
  gb_window_update (self);
}

/* Takes over @state, or if that is NULL, uses what was saved with the trace. */
static void
start_opening (GbWindow *self, const char *path, GbViewOptions *options, GKeyFile *state)
{
  GbOpening *opening;

  /* First, or the earlier opening would go on without its document. */
  gb_worker_cancel (self->opener, CHANNEL_OPEN);
  save_state (self);
  opening = begin_opening (self->opener, path);
  opening->state = state;
  await_opening (self, opening, options);
}

GbOpening *
gb_opening_new (const char *path)
{
  GbWorker *worker = gb_worker_new ();
  GbOpening *self = begin_opening (worker, path);

  self->worker = worker;
  return self;
}

void
gb_opening_abandon (GbOpening *self)
{
  gb_worker_free (self->worker);
  opening_unref (self);
}

void
gb_window_take_opening (GbWindow *self, GbOpening *opening, const GbTable *table,
                        GbViewOptions *options)
{
  gb_worker_free (self->opener);
  self->opener = g_steal_pointer (&opening->worker);
  opening->table = table;
  await_opening (self, opening, options);
}

/* The state is carried over, because a file that has changed has none saved. */
void
gb_window_reload (GbWindow *self)
{
  GbViewOptions options = { .symbols = g_strdupv (self->rules.symbols) };

  start_opening (self, gb_document_get_path (self->document), &options, dup_state (self));
}

/* Traces are told by their content, but files of rules have only their endings. */
void
gb_window_open (GbWindow *self, const char *path)
{
  static const struct
  {
    const char *ending;
    void (*load) (GbWindow *self, const char *path);
  } kinds[] = {
    { ".wpaProfile", gb_window_load_profile },
    { ".stacktags", gb_window_load_stack_tags },
    { ".supp", gb_window_load_suppressions },
  };
  const char *dot = strrchr (path, '.');

  for (guint i = 0; i < G_N_ELEMENTS (kinds); i++)
    if (self->document != NULL && dot != NULL && g_ascii_strcasecmp (dot, kinds[i].ending) == 0)
      {
        kinds[i].load (self, path);
        return;
      }
  start_opening (self, path, NULL, NULL);
}

void
gb_window_cancel_opening (GbWindow *self)
{
  gb_worker_cancel (self->opener, CHANNEL_OPEN);
  gb_worker_cancel (self->opener, CHANNEL_READ);
  gb_meter_stop (self->loading_meter);
  gb_window_update (self);
}

void
gb_window_close_document (GbWindow *self)
{
  if (self->document == NULL)
    return;
  save_state (self);
  g_clear_pointer (&self->symbolizer, gb_worker_free);
  g_clear_pointer (&self->helper, gb_worker_free);
  gb_meter_stop (self->symbols_meter);
  gb_meter_stop (self->helper_meter);
  gb_window_release_focus (self, GTK_WIDGET (self->paned));
  gb_window_clear_tabs (self);
  gb_explorer_show (self->explorer, NULL, NULL);

  g_clear_pointer (&self->trace, gb_trace_unref);
  g_clear_pointer (&self->document, gb_document_unref);
  g_clear_pointer (&self->symbol_statuses, g_ptr_array_unref);
  gb_view_options_clear (&self->rules);
  g_ptr_array_set_size (self->notes, 0);
  self->was_checked = FALSE;
  gtk_widget_set_visible (self->warning.box, FALSE);
  gtk_widget_set_visible (self->notes_button, FALSE);
  gb_window_update (self);
  g_signal_emit_by_name (self, "trace-changed");
}

void
gb_window_refresh_trace (GbWindow *self)
{
  g_autoptr (GbTrace) old = self->trace;

  if (self->document == NULL)
    return;
  self->trace = gb_document_dup_trace (self->document);
  if (self->trace == old)
    return;
  for (int i = 0; i < gtk_notebook_get_n_pages (self->tabs); i++)
    if (GB_IS_ANALYSIS_TAB (gtk_notebook_get_nth_page (self->tabs, i)))
      gb_analysis_tab_refresh (GB_ANALYSIS_TAB (gtk_notebook_get_nth_page (self->tabs, i)));
  g_signal_emit_by_name (self, "trace-changed");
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
on_cache_discarded (gpointer result, const GError *error, gpointer data)
{
  GbWindow *self = data;

  if (result == NULL)
    gb_window_show_error (self, error->message);
  else if (!gb_meter_is_running (self->loading_meter))
    gb_window_reload (self);
}

void
gb_window_repair (GbWindow *self)
{
  if (!self->was_checked)
    gb_worker_run (self->helper, 0, discard_cache, gb_document_ref (self->document),
                   (GDestroyNotify) gb_document_unref, NULL, on_cache_discarded, self);
  self->was_checked = TRUE;
}
