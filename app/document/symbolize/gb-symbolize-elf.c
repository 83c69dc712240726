/* gb-symbolize-elf.c: names the ELF locations of a catalog that is being written. */
#include "document/symbolize/gb-symbolize.h"

#include "document/symbolize/gb-symbolize-batch.h"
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

  /* A module with no folder, such as the vDSO, never was a file. */
  if (path != NULL && !gb_elf_resolve (&naming->request, &lookup, &error)
      && strchr (path, '/') != NULL)
    {
      g_autofree char *warning =
          g_strdup_printf (_ ("The frames of %s have no names: %s"), path, error->message);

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

GStrv
gb_symbolize_elf (GbCatalog *catalog, const char *trace, GbBinaries *binaries, GbProgress *progress,
                  GCancellable *cancellable, GError **error)
{
  g_autoptr (GPtrArray) batches = gb_address_batch_list (catalog, GB_MODULE_ELF, NULL);
  g_autoptr (GStrvBuilder) warnings = g_strv_builder_new ();
  g_autoptr (GArray) symbols = g_array_new (FALSE, FALSE, sizeof (GbSymbol));
  GbElfRequest request = { .recorded = get_end_time (trace),
                           .binaries = binaries,
                           .asks_servers = TRUE };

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
