/* gb-opening.c: two jobs on one worker, so that the first can run before there is a window. */
#include "ui/model/gb-opening.h"

#include "document/options/gb-presets.h"
#include "settings/gb-wpa-profile.h"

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
opening_unref (gpointer self)
{
  g_atomic_rc_box_release_full (self, opening_clear);
}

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

/* The status line says that it grows and where it starts, and keeps that up to date. */
static gboolean
says_it_grows (GbDocument *document, const char *warning)
{
  g_autoptr (GbTrace) trace = gb_document_dup_trace (document);
  const GbCatalog *catalog = gb_trace_get_catalog (trace);

  for (guint i = 1; i < catalog->gaps->len; i++)
    {
      const GbGap *gap = &g_array_index (catalog->gaps, GbGap, i);

      if ((gap->after_end || gap->whole_from != 0)
          && g_strcmp0 (gb_catalog_string (catalog, gap->text), warning) == 0)
        return gb_document_is_growing (document);
    }
  return FALSE;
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
    return self;

  if (self->state == NULL)
    self->state = gb_document_load_state (self->document);
  warnings = gb_document_list_warnings (self->document);
  for (guint i = 0; warnings[i] != NULL; i++)
    if (!says_it_grows (self->document, warnings[i]))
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
  return self;
}

GbOpening *
gb_opening_new (const char *path)
{
  GbOpening *self = g_atomic_rc_box_new0 (GbOpening);

  self->path = g_canonicalize_filename (path, NULL);
  self->notes = g_ptr_array_new_with_free_func (g_free);
  self->views = g_ptr_array_new_with_free_func ((GDestroyNotify) gb_view_free);
  self->progress = g_atomic_rc_box_new0 (GbProgress);
  self->worker = gb_worker_new ();
  gb_worker_run (self->worker, 0, read_document, g_atomic_rc_box_acquire (self), opening_unref,
                 NULL, NULL, NULL);
  return self;
}

void
gb_opening_await (GbOpening *self, const GbTable *table, GbViewOptions *options, GKeyFile *state,
                  GbJobDone done, gpointer data)
{
  self->table = table;
  self->state = state;
  if (options != NULL)
    {
      self->options = *options;
      *options = (GbViewOptions){ 0 };
    }
  gb_worker_run (self->worker, 0, prepare_document, g_atomic_rc_box_acquire (self), opening_unref,
                 NULL, done, data);
}

void
gb_opening_free (GbOpening *self)
{
  gb_worker_free (self->worker);
  opening_unref (self);
}

char *
gb_opening_describe_error (const char *path, const GError *error)
{
  g_autofree char *name = g_filename_display_basename (path);

  return strstr (error->message, path) != NULL ? g_strdup (error->message)
                                               : g_strdup_printf ("%s: %s", name, error->message);
}
