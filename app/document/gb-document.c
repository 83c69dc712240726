/* gb-document.c: an open trace file, of any format.
 *
 * A plain store is read where it is.  Anything else is imported into the cache or, failing that,
 * into a temporary file.  An open store does not need its name, so it is opened before it is
 * renamed or deleted, and no other Goldbar can take it away.
 */
#include "document/gb-document.h"

#include "analysis/trace/gb-blame.h"
#include "document/gb-cache.h"
#include "document/symbolize/gb-symbolize.h"
#include "import/capture/gb-capture-frames.h"
#include "import/capture/live/gb-capture-follower.h"
#include "import/gb-importer.h"
#include "import/profile/gb-profile-frames.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define COPY_SIZE (1 << 20)

struct GbDocument
{
  char *path;
  char *source;         /* what is read: the path, or the capture that stands for it */
  GStrv series;         /* all the files, if there are several */
  GbCacheEntry *entry;  /* or NULL */
  gboolean is_cached;   /* the store is the entry's */
  GPtrArray *warnings;  /* of opening */
  GbBinaries *binaries; /* borrowed while a recording is converted */

  /* Between the two steps of a conversion. */
  char *target;
  GbOutput *converted;  /* the store's file; NULL if the trace was a store already */
  gboolean is_own_work; /* the store has just been written here, and needs no checking */

  GMutex lock; /* guards the rest */
  GbStore *store;
  gboolean is_growing;
  GbTraceOptions options;
  GbTrace *trace;
};

static gboolean
is_plain_store (const char *path)
{
  FILE *file = g_file_test (path, G_FILE_TEST_IS_REGULAR) ? fopen (path, "rbe") : NULL;
  guint8 head[4096];
  gsize length;

  if (file == NULL)
    return FALSE;
  length = fread (head, 1, sizeof head, file);
  fclose (file);
  return gb_store_probe (head, length);
}

static gboolean
is_trace (const guint8 *head, gsize length)
{
  return gb_store_probe (head, length) || gb_import_probe (head, length);
}

/* In these three, @unwritable is set if the fault lay with the output, so another place may do. */

static gboolean
unpack_store (GbInput *input, GbOutput *output, gboolean *unwritable, GError **error)
{
  g_autofree char *buffer = g_malloc (COPY_SIZE);
  FILE *stream = gb_output_get_stream (output);
  gssize length;

  while ((length = gb_input_read (input, buffer, COPY_SIZE, error)) > 0)
    {
      fwrite (buffer, 1, length, stream);
      fflush (stream);
      if ((*unwritable = !gb_output_check (output, error)))
        return FALSE;
    }
  if (length == 0 && gb_input_get_damage (input) != NULL)
    return gb_fail (error, GB_ERROR_TRUNCATED, "%s", gb_input_get_damage (input));
  return length == 0;
}

static gboolean
write_store (GbDocument *self, GbInput *input, const char *path, gboolean *unwritable,
             GError **error)
{
  g_autoptr (GbWriter) writer = gb_writer_new (path, error);
  g_auto (GStrv) warnings = NULL;

  if ((*unwritable = writer == NULL))
    return FALSE;
  if (!gb_import (input, writer, error))
    {
      *unwritable = !gb_writer_check (writer, NULL);
      return FALSE;
    }
  warnings =
      gb_symbolize_elf (gb_writer_get_catalog (writer), self->source, self->binaries,
                        gb_input_get_progress (input), gb_input_get_cancellable (input), error);
  if (warnings == NULL)
    return FALSE;
  for (guint i = 0; warnings[i] != NULL; i++)
    gb_writer_warn (writer, 0, "%s", warnings[i]);
  gb_capture_trim_frames (gb_writer_get_catalog (writer));
  gb_profile_trim_frames (gb_writer_get_catalog (writer));
  gb_writer_set_blamer (writer, &(GbBlamer){ gb_blame_stacks, gb_input_get_progress (input),
                                             gb_input_get_cancellable (input) });
  *unwritable = !gb_writer_finish (writer, error);
  return self->is_own_work = !*unwritable;
}

/* @output must be a regular file's.  It is left uncommitted. */
static GbStore *
import_into (GbDocument *self, GbOutput *output, gboolean *unwritable, GbProgress *progress,
             GCancellable *cancellable, GError **error)
{
  const char *temporary = gb_output_get_temporary_path (output);
  g_autoptr (GbInput) input = NULL;
  const guint8 *head;
  gsize length;

  gb_progress_begin (progress, _ ("Reading the trace"));
  if (self->series != NULL)
    input = gb_input_open_files ((const char **) self->series, gb_import_probe_profile, progress,
                                 cancellable, error);
  else
    input = gb_input_open (self->source,
                           g_file_test (self->source, G_FILE_TEST_IS_DIR) ? gb_import_probe_part
                                                                          : is_trace,
                           progress, cancellable, error);
  if (input == NULL)
    return NULL;
  head = gb_input_peek (input, &length);
  if (gb_store_probe (head, length) ? !unpack_store (input, output, unwritable, error)
                                    : !write_store (self, input, temporary, unwritable, error))
    return NULL;
  return gb_store_open (temporary, progress, cancellable, error);
}

static GbStore *
import_nameless (GbDocument *self, GbProgress *progress, GCancellable *cancellable, GError **error)
{
  g_autofree char *name = g_uuid_string_random ();
  g_autofree char *never_made = g_build_filename (g_get_tmp_dir (), name, NULL);
  g_autoptr (GbOutput) output = gb_output_new (never_made, NULL, error);
  gboolean unwritable = output == NULL;
  GbStore *store = NULL;

  /* Others can list this folder, and a trace can be private. */
  if (output != NULL && chmod (gb_output_get_temporary_path (output), 0600) != 0)
    g_debug ("The temporary store keeps its permissions");
  if (output != NULL)
    store = import_into (self, output, &unwritable, progress, cancellable, error);
  if (unwritable)
    g_prefix_error (error, _ ("There is no room to read the trace in the cache or in %s: "),
                    g_get_tmp_dir ());
  return store;
}

static GbStore *
open_cached (GbDocument *self, GbProgress *progress, GCancellable *cancellable)
{
  const char *path = gb_cache_entry_get_path (self->entry, GB_CACHE_STORE);
  GbStore *store = gb_store_open (path, progress, cancellable, NULL);

  if (store == NULL && !g_cancellable_is_cancelled (cancellable))
    unlink (path);
  self->is_cached = store != NULL;
  return store;
}

static GbStore *
import_cached (GbDocument *self, GbProgress *progress, GCancellable *cancellable, GError **error)
{
  g_autoptr (GError) failure = NULL;
  g_autoptr (GbOutput) output = gb_cache_entry_create (self->entry, GB_CACHE_STORE, &failure);
  gboolean unwritable = output == NULL;
  GbStore *store = NULL;

  if (output != NULL)
    store = import_into (self, output, &unwritable, progress, cancellable, &failure);
  if (store == NULL && !unwritable)
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return NULL;
    }

  /* What was read from a file that is still growing must not be taken for its next state. */
  if (store != NULL && !gb_cache_entry_is_current (self->entry))
    g_clear_pointer (&self->entry, gb_cache_entry_free);
  else if (store != NULL)
    self->is_cached = gb_cache_entry_commit (self->entry, output, &failure);

  if (failure != NULL)
    g_ptr_array_add (self->warnings,
                     g_strdup_printf (_ ("The cache cannot be written, so this trace will be read "
                                         "in full each time (%s)"),
                                      failure->message));
  g_clear_pointer (&output, gb_output_free);
  return store != NULL ? store : import_nameless (self, progress, cancellable, error);
}

static GbDocument *
document_new (const char *path)
{
  GbDocument *self = g_atomic_rc_box_new0 (GbDocument);

  self->path = g_strdup (path);
  self->source = g_strdup (path);
  self->warnings = g_ptr_array_new_with_free_func (g_free);
  g_mutex_init (&self->lock);
  return self;
}

/* A recorder that was killed just as it had finished left the whole trace in its growing store. */
static void
prefer_finished_rows (GbDocument *self)
{
  int fd = g_file_test (self->source, G_FILE_TEST_IS_REGULAR)
               ? open (self->source, O_RDONLY | O_CLOEXEC)
               : -1;
  g_autofree char *rows = fd >= 0 ? gb_capture_follower_find_rows (fd) : NULL;
  g_autofree char *journal = g_strconcat (rows ?: "", "-journal", NULL);
  struct stat status;

  if (fd >= 0)
    close (fd);
  if (rows == NULL || !is_plain_store (rows)
      || (stat (journal, &status) == 0 && status.st_size > 0))
    return;
  g_free (self->source);
  self->source = g_steal_pointer (&rows);
}

static void
find_source (GbDocument *self)
{
  g_free (self->source);
  self->source = gb_live_link_find_capture (self->path, &self->is_growing) ?: g_strdup (self->path);
}

/* Leaves the store NULL, and succeeds, unless a recorder answers for the path. */
static gboolean
ask_recorder (GbDocument *self, GCancellable *cancellable, GError **error)
{
  g_autoptr (GError) failure = NULL;

  find_source (self);
  if (self->is_growing
      && (self->store = gb_live_link_open (self->source, cancellable, &failure)) != NULL)
    return TRUE;
  if (g_error_matches (failure, G_IO_ERROR, G_IO_ERROR_CONNECTION_CLOSED))
    find_source (self);
  else if (failure != NULL)
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  prefer_finished_rows (self);
  return TRUE;
}

GbDocument *
gb_document_new_for_store (const char *path, GbStore *store)
{
  GbDocument *self = document_new (path);

  self->store = store;
  self->trace = gb_trace_new (store, NULL);
  return self;
}

GbDocument *
gb_document_open (const char *path, GbProgress *progress, GCancellable *cancellable, GError **error)
{
  g_autoptr (GbDocument) self = document_new (path);

  if (!ask_recorder (self, cancellable, error))
    return NULL;
  self->entry = self->is_growing ? NULL : gb_cache_entry_new (self->source);
  if (self->store != NULL)
    {
      self->trace = gb_trace_new (self->store, &self->options);
      return g_steal_pointer (&self);
    }
  if (is_plain_store (self->source))
    self->store = gb_store_open (self->source, progress, cancellable, error);
  else if (self->entry == NULL)
    self->store = import_nameless (self, progress, cancellable, error);
  else if ((self->store = open_cached (self, progress, cancellable)) == NULL)
    self->store = import_cached (self, progress, cancellable, error);
  if (self->store == NULL)
    return NULL;

  if (self->entry != NULL)
    {
      gb_cache_entry_touch (self->entry);
      self->options.late_symbols =
          gb_cache_entry_load_symbols (self->entry, gb_store_get_catalog (self->store));
    }
  self->trace = gb_trace_new (self->store, &self->options);
  return g_steal_pointer (&self);
}

gboolean
gb_document_is_profile (const char *path)
{
  g_autoptr (GbInput) input = g_file_test (path, G_FILE_TEST_IS_REGULAR)
                                  ? gb_input_open (path, is_trace, NULL, NULL, NULL)
                                  : NULL;
  gsize length = 0;
  const guint8 *head = input != NULL ? gb_input_peek (input, &length) : NULL;

  return gb_import_probe_profile (head, length);
}

GbDocument *
gb_document_open_series (const char *const *paths, GbProgress *progress, GCancellable *cancellable,
                         GError **error)
{
  g_autoptr (GbDocument) self = document_new (paths[0]);

  self->series = g_strdupv ((char **) paths);
  if ((self->store = import_nameless (self, progress, cancellable, error)) == NULL)
    return NULL;
  self->trace = gb_trace_new (self->store, &self->options);
  return g_steal_pointer (&self);
}

char *
gb_document_describe_formats (void)
{
  return gb_import_describe_formats ();
}

char *
gb_document_dup_patterns (void)
{
  return gb_import_dup_patterns ();
}

GbDocument *
gb_document_ref (GbDocument *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
document_clear (gpointer data)
{
  GbDocument *self = data;

  g_clear_pointer (&self->trace, gb_trace_unref);
  g_clear_pointer (&self->options.late_symbols, g_array_unref);
  g_clear_pointer (&self->options.stack_tags, gb_stack_rules_unref);
  g_clear_pointer (&self->options.suppressions, gb_stack_rules_unref);
  g_strfreev (self->options.mine);
  g_strfreev (self->options.not_mine);
  g_clear_pointer (&self->store, gb_store_unref);
  g_clear_pointer (&self->converted, gb_output_free);
  g_clear_pointer (&self->entry, gb_cache_entry_free);
  g_ptr_array_unref (self->warnings);
  g_mutex_clear (&self->lock);
  g_free (self->target);
  g_free (self->source);
  g_free (self->path);
  g_strfreev (self->series);
}

void
gb_document_unref (GbDocument *self)
{
  g_atomic_rc_box_release_full (self, document_clear);
}

const char *
gb_document_get_path (GbDocument *self)
{
  return self->path;
}

GbTrace *
gb_document_dup_trace (GbDocument *self)
{
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&self->lock);

  return gb_trace_ref (self->trace);
}

gboolean
gb_document_is_growing (GbDocument *self)
{
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&self->lock);

  return self->is_growing;
}

gboolean
gb_document_refresh (GbDocument *self, GCancellable *cancellable, GError **error)
{
  g_autoptr (GbDocument) newer = NULL;
  g_autoptr (GbTrace) old_trace = NULL;
  g_autoptr (GbStore) old_store = NULL;

  if (!gb_document_is_growing (self))
    return TRUE;
  if ((newer = gb_document_open (self->path, NULL, cancellable, error)) == NULL)
    return FALSE;
  g_mutex_lock (&self->lock);
  old_trace = self->trace;
  old_store = self->store;
  self->store = gb_store_ref (newer->store);
  self->is_growing = newer->is_growing;
  g_clear_pointer (&self->options.late_symbols, g_array_unref);
  self->trace = gb_trace_new (self->store, &self->options);
  g_mutex_unlock (&self->lock);
  return TRUE;
}

gboolean
gb_document_ask (GbDocument *self, GbAsk ask, const char *name, GError **error)
{
  return gb_live_link_ask (self->source, ask, name, error);
}

/* Puts @value in one field of the options, makes the trace anew and returns what was there. */
static gpointer
exchange_option (GbDocument *self, gpointer *field, gpointer value)
{
  GbTrace *old_trace;
  gpointer old_value;

  g_mutex_lock (&self->lock);
  old_value = *field;
  old_trace = self->trace;
  *field = value;
  self->trace = gb_trace_new (self->store, &self->options);
  g_mutex_unlock (&self->lock);
  gb_trace_unref (old_trace);
  return old_value;
}

void
gb_document_set_symbols (GbDocument *self, GArray *late_symbols)
{
  GArray *old = exchange_option (self, (gpointer *) &self->options.late_symbols,
                                 late_symbols ? g_array_ref (late_symbols) : NULL);

  if (self->entry != NULL)
    gb_cache_entry_save_symbols (self->entry, gb_store_get_catalog (self->store), late_symbols);
  g_clear_pointer (&old, g_array_unref);
}

static void
set_rules (GbDocument *self, GbStackRules **field, GbStackRules *rules)
{
  GbStackRules *old =
      exchange_option (self, (gpointer *) field, rules ? g_atomic_rc_box_acquire (rules) : NULL);

  g_clear_pointer (&old, gb_stack_rules_unref);
}

void
gb_document_set_stack_tags (GbDocument *self, GbStackRules *tags)
{
  set_rules (self, &self->options.stack_tags, tags);
}

void
gb_document_set_suppressions (GbDocument *self, GbStackRules *suppressions)
{
  set_rules (self, &self->options.suppressions, suppressions);
}

void
gb_document_set_owners (GbDocument *self, GStrv mine, GStrv not_mine)
{
  g_strfreev (exchange_option (self, (gpointer *) &self->options.mine, g_strdupv (mine)));
  g_strfreev (exchange_option (self, (gpointer *) &self->options.not_mine, g_strdupv (not_mine)));
}

GArray *
gb_document_dup_symbols (GbDocument *self)
{
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&self->lock);

  return self->options.late_symbols ? g_array_ref (self->options.late_symbols) : NULL;
}

GStrv
gb_document_list_warnings (GbDocument *self)
{
  g_autoptr (GbTrace) trace = gb_document_dup_trace (self);
  g_auto (GStrv) stored = gb_symbolize_list_trace_warnings (gb_trace_get_catalog (trace));
  g_autoptr (GStrvBuilder) all = g_strv_builder_new ();

  g_strv_builder_addv (all, (const char **) stored);
  for (guint i = 0; i < self->warnings->len; i++)
    g_strv_builder_add (all, self->warnings->pdata[i]);
  return g_strv_builder_end (all);
}

gboolean
gb_document_save (GbDocument *self, const char *path, GCancellable *cancellable, GError **error)
{
  const char *inputs[] = { self->path, self->source, NULL };
  g_autoptr (GbOutput) output = gb_output_new (path, inputs, error);
  g_autoptr (GbTrace) trace = gb_document_dup_trace (self);
  g_autoptr (GArray) symbols = gb_document_dup_symbols (self);

  return output != NULL
         && gb_store_copy (gb_trace_get_store (trace), gb_output_get_temporary_path (output),
                           symbols, cancellable, error)
         && !g_cancellable_set_error_if_cancelled (cancellable, error)
         && gb_output_commit (output, error);
}

GbDocument *
gb_document_begin_convert (const char *path, const char *output, GbBinaries *binaries,
                           GbProgress *progress, GCancellable *cancellable, GError **error)
{
  g_autoptr (GbDocument) self = document_new (path);
  gboolean unwritable = FALSE;

  self->target = g_strdup (output);
  self->binaries = binaries;
  if (binaries == NULL && !ask_recorder (self, cancellable, error))
    return NULL;
  if (self->store != NULL)
    {
      self->trace = gb_trace_new (self->store, NULL);
      return g_steal_pointer (&self);
    }
  if (is_plain_store (self->source))
    self->store = gb_store_open (self->source, progress, cancellable, error);
  else if (gb_output_is_direct (output))
    self->store = import_nameless (self, progress, cancellable, error);
  else if ((self->converted = gb_output_new (output, (const char *[]){ self->source, NULL }, error))
           != NULL)
    self->store = import_into (self, self->converted, &unwritable, progress, cancellable, error);
  if (self->store == NULL)
    return NULL;
  self->trace = gb_trace_new (self->store, NULL);
  return g_steal_pointer (&self);
}

gboolean
gb_document_end_convert (GbDocument *self, GCancellable *cancellable, GError **error)
{
  g_autoptr (GbOutput) converted = g_steal_pointer (&self->converted);
  g_autoptr (GArray) symbols = gb_document_dup_symbols (self);

  if (!self->is_own_work && !gb_store_verify (self->store, cancellable, error))
    return FALSE;
  if (converted == NULL || symbols != NULL)
    return gb_document_save (self, self->target, cancellable, error);
  return gb_output_commit (converted, error);
}

gboolean
gb_document_discard_damaged (GbDocument *self, const GError *cause)
{
  if (!self->is_cached || !g_error_matches (cause, GB_ERROR, GB_ERROR_DAMAGED)
      || gb_store_verify (self->store, NULL, NULL))
    return FALSE;
  unlink (gb_cache_entry_get_path (self->entry, GB_CACHE_STORE));
  return TRUE;
}

GKeyFile *
gb_document_load_state (GbDocument *self)
{
  GKeyFile *state = g_key_file_new ();

  if (self->entry != NULL)
    gb_cache_entry_load_state (self->entry, state);
  return state;
}

void
gb_document_save_state (GbDocument *self, GKeyFile *state)
{
  if (self->entry != NULL)
    gb_cache_entry_save_state (self->entry, state);
}
