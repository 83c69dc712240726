/* gb-symbolize-pdb.c: loads PDB names into an open document, and says how each module fared.
 *
 * One build of a DLL may appear under several paths; it has one status and is searched for once.
 */
#include "document/symbolize/gb-symbolize.h"

#include "base/gb-path.h"
#include "document/symbolize/gb-symbolize-batch.h"
#include "document/symbolize/gb-symbolize-private.h"
#include "symbols/gb-files.h"
#include "symbols/gb-pdb-finder.h"

#define MISSING_NAMES_SHOWN 5

typedef struct
{
  GbTrace *trace;
  const GbCatalog *catalog;
  GArray *symbols;             /* GbLateSymbol: those of the document, then the new ones */
  guint32 *leaders;            /* for each module, the first that is the same build */
  GPtrArray *by_module;        /* for each leader that stacks use, its status */
  GPtrArray *statuses;         /* owns them */
  const GbAddressBatch *batch; /* the one being resolved */
  guint n_named;               /* of its addresses */
} Load;

const char *
gb_symbols_state_get_title (GbSymbolsState state)
{
  static const char *const titles[] = {
    [GB_SYMBOLS_NOT_LOADED] = N_ ("Not loaded"), [GB_SYMBOLS_LOADED] = N_ ("Loaded"),
    [GB_SYMBOLS_NOT_FOUND] = N_ ("Not found"),   [GB_SYMBOLS_MISMATCHED] = N_ ("Wrong build"),
    [GB_SYMBOLS_FAILED] = N_ ("Failed"),         [GB_SYMBOLS_UNIDENTIFIED] = N_ ("No PDB named"),
  };

  return _ (titles[state]);
}

static void
status_free (gpointer data)
{
  GbModuleStatus *status = data;

  g_free (status->module);
  g_free (status->pdb);
  g_free (status->key);
  g_free (status->message);
  g_strfreev (status->places);
  g_free (status);
}

static void
status_set (GbModuleStatus *status, GbSymbolsState state, char *message)
{
  g_free (status->message);
  status->message = message;
  status->state = state;
}

static GbModuleStatus *
status_new (const GbCatalog *catalog, const GbModule *module)
{
  GbModuleStatus *status = g_new0 (GbModuleStatus, 1);
  const char *path = gb_catalog_string (catalog, module->path);
  const char *key = gb_catalog_string (catalog, module->debug_id);

  status->module = g_strdup (path ? gb_base_name (path) : "?");
  status->pdb =
      g_strdup (gb_pdb_check_identity (gb_catalog_string (catalog, module->debug_name), key));
  status->key = status->pdb ? g_ascii_strup (key, -1) : NULL;
  status->places = g_new0 (char *, 1);
  if (status->pdb != NULL)
    status_set (status, GB_SYMBOLS_NOT_LOADED, g_strdup (_ ("Symbols have not been loaded")));
  else
    status_set (status, GB_SYMBOLS_UNIDENTIFIED,
                g_strdup (_ ("The trace names no usable PDB for this module; merging the trace on "
                             "the machine that recorded it adds the names")));
  return status;
}

static int
compare_statuses (gconstpointer a, gconstpointer b)
{
  const GbModuleStatus *left = *(GbModuleStatus *const *) a;
  const GbModuleStatus *right = *(GbModuleStatus *const *) b;

  return g_ascii_strcasecmp (left->module, right->module);
}

/* Leaves the leader of a module that is not PE as 0. */
static gboolean
find_leaders (Load *self)
{
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  self->leaders = g_new0 (guint32, self->catalog->modules->len);
  for (guint32 id = 1; id < self->catalog->modules->len; id++)
    {
      const GbModule *module = gb_catalog_module (self->catalog, id);
      const char *path = gb_catalog_string (self->catalog, module->path);
      char *build;

      if (module->kind != GB_MODULE_PE)
        continue;
      build = g_strdup_printf ("%u %u %s", module->debug_name, module->debug_id,
                               path ? gb_base_name (path) : "");
      self->leaders[id] = GPOINTER_TO_UINT (g_hash_table_lookup (seen, build));
      if (self->leaders[id] == 0)
        self->leaders[id] = id;
      g_hash_table_insert (seen, build, GUINT_TO_POINTER (self->leaders[id]));
    }
  return g_hash_table_size (seen) > 0;
}

static void
count_locations (Load *self)
{
  const GbCatalog *catalog = self->catalog;
  g_autofree guint8 *named = g_malloc0 (catalog->locations->len);

  for (guint i = 0; i < self->symbols->len; i++)
    named[g_array_index (self->symbols, GbLateSymbol, i).location] = TRUE;
  for (guint32 id = 1; id < catalog->locations->len; id++)
    {
      const GbLocation *location = gb_catalog_location (catalog, id);
      guint32 leader = self->leaders[location->module];
      GbModuleStatus *status = self->by_module->pdata[leader];

      if (leader == 0)
        continue;
      if (status == NULL)
        {
          status = status_new (catalog, gb_catalog_module (catalog, leader));
          self->by_module->pdata[leader] = status;
          g_ptr_array_add (self->statuses, status);
        }
      status->n_addresses++;
      if ((named[id] || location->n_symbols > 0) && status->n_named++ == 0)
        status_set (status, GB_SYMBOLS_LOADED, g_strdup (_ ("The names were loaded earlier")));
    }
  g_ptr_array_sort (self->statuses, compare_statuses);
}

static void
load_init (Load *self, GbDocument *document)
{
  g_autoptr (GArray) known = gb_document_dup_symbols (document);

  self->trace = gb_document_dup_trace (document);
  self->catalog = gb_trace_get_catalog (self->trace);
  self->symbols = known ? g_array_copy (known) : g_array_new (FALSE, FALSE, sizeof (GbLateSymbol));
  self->statuses = g_ptr_array_new_with_free_func (status_free);
  self->by_module = g_ptr_array_new ();
  g_ptr_array_set_size (self->by_module, self->catalog->modules->len);
  if (find_leaders (self))
    count_locations (self);
}

static void
load_clear (Load *self)
{
  gb_trace_unref (self->trace);
  g_array_unref (self->symbols);
  g_free (self->leaders);
  g_ptr_array_unref (self->by_module);
  g_ptr_array_unref (self->statuses);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Load, load_clear)

GPtrArray *
gb_symbolize_list_modules (GbDocument *document)
{
  g_auto (Load) load = { 0 };

  load_init (&load, document);
  return g_ptr_array_ref (load.statuses);
}

static void
add_symbol (guint index, const GbName *names, guint n_names, gpointer data)
{
  Load *self = data;

  self->n_named++;
  for (guint i = 0; i < n_names; i++)
    {
      GbLateSymbol late = { g_array_index (self->batch->locations, guint32, index),
                            { names[i].function, names[i].file, names[i].line } };

      g_array_append_val (self->symbols, late);
    }
}

static void
load_module (Load *self, GbPdbFinder *finder, GbModuleStatus *status, GCancellable *cancellable)
{
  static const GbSymbolsState states[] = {
    [GB_PDB_ABSENT] = GB_SYMBOLS_NOT_FOUND,
    [GB_PDB_UNUSABLE] = GB_SYMBOLS_FAILED,
    [GB_PDB_OTHER_BUILD] = GB_SYMBOLS_MISMATCHED,
    [GB_PDB_USED] = GB_SYMBOLS_LOADED,
  };
  GbLookup lookup = gb_address_batch_get_lookup (self->batch, self->catalog, cancellable);
  GbPdbReport report;

  lookup.found = add_symbol;
  lookup.data = self;
  self->n_named = 0;
  report = gb_pdb_finder_resolve (finder, status->pdb, status->key, &lookup);
  if (report.reason == NULL)
    report.reason = g_strdup_printf (_ ("%s was not found"), status->pdb);
  status_set (status, states[report.outcome], report.reason);
  g_strfreev (status->places);
  status->places = report.places;
  status->n_named = self->n_named;
}

static void
load_modules (Load *self, GbPdbFinder *finder, guint n_wanted, GbProgress *progress,
              GCancellable *cancellable)
{
  g_autoptr (GPtrArray) batches =
      gb_address_batch_list (self->catalog, GB_MODULE_PE, self->leaders, FALSE);
  guint n_done = 0;

  gb_progress_begin (progress, _ ("Loading symbols"));
  for (guint id = 1; id < batches->len && !g_cancellable_is_cancelled (cancellable); id++)
    {
      GbModuleStatus *status = self->by_module->pdata[id];

      if (status == NULL || status->state != GB_SYMBOLS_NOT_LOADED)
        continue;
      self->batch = batches->pdata[id];
      load_module (self, finder, status, cancellable);
      gb_progress_set (progress, ++n_done, n_wanted);
    }
}

GPtrArray *
gb_symbolize_load (GbDocument *document, const char *symbol_path, GbProgress *progress,
                   GCancellable *cancellable, GError **error)
{
  g_auto (Load) load = { 0 };
  g_autoptr (GPtrArray) wanted = g_ptr_array_new_null_terminated (0, NULL, TRUE);
  guint n_known;

  gb_symbolize_update_elf (document, symbol_path, progress, cancellable);
  load_init (&load, document);
  n_known = load.symbols->len;
  for (guint i = 0; i < load.statuses->len; i++)
    {
      GbModuleStatus *status = load.statuses->pdata[i];

      if (status->state == GB_SYMBOLS_NOT_LOADED)
        g_ptr_array_add (wanted, status->pdb);
    }
  if (wanted->len > 0)
    {
      g_autoptr (GbPdbFinder) finder = gb_pdb_finder_new (
          gb_document_get_path (document), symbol_path, (const char *const *) wanted->pdata);

      load_modules (&load, finder, wanted->len, progress, cancellable);
    }

  if (load.symbols->len > n_known)
    gb_document_set_symbols (document, load.symbols);
  if (g_cancellable_set_error_if_cancelled (cancellable, error))
    return NULL;
  return g_ptr_array_ref (load.statuses);
}

GStrv
gb_symbolize_list_warnings (GPtrArray *statuses, gboolean with_missing)
{
  GPtrArray *warnings = g_ptr_array_new ();
  g_autoptr (GString) missing = g_string_new (NULL);
  const char *last_missing = "";
  guint n_missing = 0;

  for (guint i = 0; i < statuses->len; i++)
    {
      const GbModuleStatus *status = statuses->pdata[i];

      if (status->state == GB_SYMBOLS_MISMATCHED)
        g_ptr_array_add (warnings, g_strdup_printf (_ ("Refused a PDB of another build of %s: %s"),
                                                    status->module, status->message));
      else if (status->state == GB_SYMBOLS_FAILED)
        g_ptr_array_add (warnings, g_strdup_printf (_ ("Could not load symbols for %s: %s"),
                                                    status->module, status->message));
      else if (status->state != GB_SYMBOLS_LOADED
               && g_ascii_strcasecmp (status->module, last_missing) != 0)
        {
          last_missing = status->module; /* its 32-bit and 64-bit builds are neighbours */
          if (n_missing++ < MISSING_NAMES_SHOWN)
            g_string_append_printf (missing, "%s%s", n_missing > 1 ? ", " : "", status->module);
        }
    }
  if (n_missing > MISSING_NAMES_SHOWN)
    g_string_append (missing, ", …");
  if (with_missing && n_missing > 0)
    g_ptr_array_add (warnings,
                     g_strdup_printf (ngettext ("No PDB was found for %u module: %s",
                                                "No PDB was found for %u modules: %s", n_missing),
                                      n_missing, missing->str));
  g_ptr_array_add (warnings, NULL);
  return (GStrv) g_ptr_array_free (warnings, FALSE);
}
