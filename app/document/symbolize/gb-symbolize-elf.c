/* gb-symbolize-elf.c: names the ELF locations of a catalog that is being written. */
#include "document/symbolize/gb-symbolize.h"

#include "document/symbolize/gb-symbolize-batch.h"
#include "symbols/elf/gb-demangle.h"
#include "symbols/elf/gb-elf.h"

#include <sys/stat.h>

typedef struct
{
  GbCatalog *catalog;
  const GbAddressBatch *batch;
  GArray *symbols;
  GbElfRequest request;
} Naming;

static void
name_location (guint index, const GbName *names, guint n_names, gpointer data)
{
  Naming *naming = data;
  GbSymbol *symbols = (GbSymbol *) g_array_set_size (naming->symbols, n_names)->data;

  for (guint i = 0; i < n_names; i++)
    symbols[i] = (GbSymbol){ names[i].function, names[i].file, names[i].line };
  gb_catalog_name_location (
      naming->catalog, g_array_index (naming->batch->locations, guint32, index), symbols, n_names);
}

static char *
format_nameless (const char *path, const char *reason)
{
  return g_strdup_printf (_ ("The frames of %s have no names: %s"), path, reason);
}

static void
name_module (Naming *naming, guint32 id, GStrvBuilder *warnings, GCancellable *cancellable)
{
  const GbModule *module = gb_catalog_module (naming->catalog, id);
  const char *path = gb_catalog_string (naming->catalog, module->path);
  GbLookup lookup = gb_address_batch_get_lookup (naming->batch, naming->catalog, cancellable);
  g_autoptr (GError) error = NULL;

  lookup.found = name_location;
  lookup.data = naming;
  naming->request.path = path;
  naming->request.identity = gb_catalog_string (naming->catalog, module->debug_id);
  naming->request.mapped = (GbMappedCode){ module->mapped_from, module->mapped_size };
  naming->request.recorded = (gint64) module->seen ?: naming->request.recorded;

  /* A module with no folder, such as the vDSO, never was a file. */
  if (path != NULL && !gb_elf_resolve (&naming->request, &lookup, &error)
      && strchr (path, '/') != NULL)
    {
      g_autofree char *warning = format_nameless (path, error->message);

      g_strv_builder_add (warnings, warning);
    }
}

/* When the recording had ended at the latest, or 0. */
static gint64
get_end_time (const char *trace)
{
  struct stat file;

  if (stat (trace, &file) != 0 || !S_ISREG (file.st_mode))
    return 0;
  return (gint64) file.st_mtim.tv_sec * G_USEC_PER_SEC + file.st_mtim.tv_nsec / 1000;
}

/* Other profilers leave Rust's names mangled, or read them as C++. */
static void
demangle_imported (GbCatalog *catalog)
{
  g_autofree guint32 *readable = g_new0 (guint32, gb_strings_get_count (catalog->strings));

  for (guint i = 1; i < catalog->symbols->len; i++)
    {
      guint32 *function = &gb_catalog_symbol (catalog, i)->function;

      if (*function != 0 && readable[*function] == 0)
        {
          g_autofree char *name = gb_demangle_rust (gb_catalog_string (catalog, *function));

          readable[*function] = name ? gb_strings_intern (catalog->strings, name, -1) : *function;
        }
      *function = readable[*function];
    }
}

GStrv
gb_symbolize_elf (GbCatalog *catalog, const char *trace, GbBinaries *binaries, GbProgress *progress,
                  GCancellable *cancellable, GError **error)
{
  g_autoptr (GPtrArray) batches = gb_address_batch_list (catalog, GB_MODULE_ELF, NULL, FALSE);
  g_autoptr (GStrvBuilder) warnings = g_strv_builder_new ();
  g_autoptr (GArray) symbols = g_array_new (FALSE, FALSE, sizeof (GbSymbol));
  GbElfRequest request = { .recorded = get_end_time (trace),
                           .binaries = binaries,
                           .asks_servers = TRUE };

  demangle_imported (catalog);
  for (guint32 id = 1; id < batches->len; id++)
    {
      Naming naming = { catalog, batches->pdata[id], symbols, request };

      if (naming.batch == NULL)
        continue;
      gb_progress_begin (progress, _ ("Reading symbols"));
      gb_progress_set (progress, id, batches->len);
      name_module (&naming, id, warnings, cancellable);
      if (g_cancellable_set_error_if_cancelled (cancellable, error))
        return NULL;
    }
  return g_strv_builder_end (warnings);
}

/* The openings of the warnings about paths at which every build that stacks use has names. */
static GHashTable *
list_outdated (const GbCatalog *catalog)
{
  GHashTable *openings = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autofree guint8 *is_used = g_malloc0 (catalog->modules->len);
  g_autofree guint8 *is_named = g_malloc0 (catalog->modules->len);

  for (guint32 id = 1; id < catalog->locations->len; id++)
    {
      const GbLocation *location = gb_catalog_location (catalog, id);

      is_used[location->module] = TRUE;
      is_named[location->module] |= location->n_symbols > 0;
    }
  for (int named = TRUE; named >= FALSE; named--)
    for (guint32 id = 1; id < catalog->modules->len; id++)
      if (is_used[id] && is_named[id] == named)
        {
          const char *path = gb_catalog_string (catalog, gb_catalog_module (catalog, id)->path);
          g_autofree char *opening = format_nameless (path ? path : "", "");

          if (named)
            g_hash_table_add (openings, g_steal_pointer (&opening));
          else
            g_hash_table_remove (openings, opening);
        }
  return openings;
}

static gboolean
has_opening (const char *warning, GHashTable *openings)
{
  g_autofree char *text = g_strndup (warning, PATH_MAX);

  for (gsize length = strlen (text); length > 0; text[--length] = '\0')
    if (text[length - 1] == ' ' && g_hash_table_contains (openings, text))
      return TRUE;
  return FALSE;
}

GStrv
gb_symbolize_list_trace_warnings (const GbCatalog *catalog)
{
  g_auto (GStrv) stored = gb_catalog_list_warnings (catalog);
  g_autoptr (GHashTable) outdated = stored[0] != NULL ? list_outdated (catalog) : NULL;
  g_autoptr (GStrvBuilder) current = g_strv_builder_new ();

  for (guint i = 0; stored[i] != NULL; i++)
    if (!has_opening (stored[i], outdated))
      g_strv_builder_add (current, stored[i]);
  return g_strv_builder_end (current);
}
