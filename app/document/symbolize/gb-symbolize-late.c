/* gb-symbolize-late.c: better names for a stored trace's ELF frames, from files that came later.
 *
 * This runs at every opening, so a module is read only if a file has turned up that can tell more
 * than its frames already say.
 */
#include "document/symbolize/gb-symbolize-private.h"

#include "document/symbolize/gb-symbolize-batch.h"
#include "import/capture/gb-capture-frames.h"
#include "symbols/elf/gb-elf.h"
#include "symbols/gb-symbol-path.h"

typedef struct
{
  const GbCatalog *catalog; /* with the late names so far */
  const GbAddressBatch *batch;
  GArray *chain;   /* GbSymbol */
  GArray *symbols; /* GbLateSymbol: the new ones */
  guint8 *is_renamed;
} Update;

static GbElfDetail
get_detail (const GbSymbol *symbols, guint n)
{
  return n == 0                ? GB_ELF_NO_NAMES
         : n > 1               ? GB_ELF_INLINES
         : symbols[0].line > 0 ? GB_ELF_LINES
                               : GB_ELF_FUNCTIONS;
}

static GbElfDetail
get_known_detail (const GbCatalog *catalog, guint32 id)
{
  const GbLocation *location = gb_catalog_location (catalog, id);

  return get_detail (gb_catalog_symbol (catalog, location->first_symbol), location->n_symbols);
}

static void
rename_location (guint index, const GbName *names, guint n_names, gpointer data)
{
  Update *self = data;
  guint32 location = g_array_index (self->batch->locations, guint32, index);
  GbSymbol *chain = (GbSymbol *) g_array_set_size (self->chain, n_names)->data;

  for (guint i = 0; i < n_names; i++)
    chain[i] = (GbSymbol){ names[i].function, names[i].file, names[i].line };
  n_names = gb_capture_count_kept_symbols (self->catalog, chain, n_names);
  if (get_detail (chain, n_names) <= get_known_detail (self->catalog, location))
    return;
  self->is_renamed[location] = TRUE;
  for (guint i = 0; i < n_names; i++)
    g_array_append_vals (self->symbols, &(GbLateSymbol){ location, chain[i] }, 1);
}

static GStrv
list_folders (const char *symbol_path)
{
  g_autoptr (GPtrArray) places = gb_symbol_path_parse (symbol_path);
  g_autoptr (GStrvBuilder) folders = g_strv_builder_new ();

  for (guint i = 0; i < places->len; i++)
    if (((GbSymbolPlace *) places->pdata[i])->cache == NULL)
      g_strv_builder_add (folders, ((GbSymbolPlace *) places->pdata[i])->location);
  return g_strv_builder_end (folders);
}

/* Without an identity, nothing says that today's file is the one that ran, unless the user names a
 * folder and the code fits. */
static gboolean
aim (GbElfRequest *request, const GbCatalog *catalog, guint32 id)
{
  const GbModule *module = gb_catalog_module (catalog, id);

  request->path = gb_catalog_string (catalog, module->path);
  request->identity = gb_catalog_string (catalog, module->debug_id);
  request->mapped = (GbMappedCode){ module->mapped_from, module->mapped_size };
  request->recorded = (gint64) module->seen;
  return module->kind == GB_MODULE_ELF && request->path != NULL
         && (request->identity != NULL || (module->mapped_size > 0 && request->folders[0] != NULL));
}

/* For each module, itself if it is worth reading again, or 0.  NULL if none is. */
static guint32 *
choose_modules (const GbCatalog *catalog, GbElfRequest *request, GCancellable *cancellable)
{
  g_autofree guint32 *chosen = g_new0 (guint32, catalog->modules->len);
  g_autofree guint8 *details = g_malloc0 (catalog->modules->len);
  gboolean any = FALSE;

  for (guint32 id = 1; id < catalog->locations->len; id++)
    {
      guint32 module = gb_catalog_location (catalog, id)->module;

      chosen[module] = module;
      details[module] = MAX (details[module], get_known_detail (catalog, id));
    }
  for (guint32 id = 1; id < catalog->modules->len; id++)
    if (chosen[id] != 0 && !g_cancellable_is_cancelled (cancellable) && aim (request, catalog, id)
        && gb_elf_can_tell_more (request, details[id], cancellable))
      any = TRUE;
    else
      chosen[id] = 0;
  return any ? g_steal_pointer (&chosen) : NULL;
}

static void
publish (Update *self, GbDocument *document)
{
  g_autoptr (GArray) known = gb_document_dup_symbols (document);

  for (guint i = 0; known != NULL && i < known->len; i++)
    if (!self->is_renamed[g_array_index (known, GbLateSymbol, i).location])
      g_array_append_val (self->symbols, g_array_index (known, GbLateSymbol, i));
  gb_document_set_symbols (document, self->symbols);
}

void
gb_symbolize_update_elf (GbDocument *document, const char *symbol_path, GbProgress *progress,
                         GCancellable *cancellable)
{
  g_autoptr (GbTrace) trace = gb_document_dup_trace (document);
  const GbCatalog *catalog = gb_trace_get_catalog (trace);
  g_auto (GStrv) folders = list_folders (symbol_path);
  GbElfRequest request = { .folders = (const char *const *) folders,
                           .asks_servers = folders[0] != NULL };
  g_autofree guint32 *chosen = choose_modules (catalog, &request, cancellable);
  g_autoptr (GPtrArray) batches = NULL;
  Update self = { catalog };

  if (chosen == NULL)
    return;
  batches = gb_address_batch_list (catalog, GB_MODULE_ELF, chosen, TRUE);
  self.chain = g_array_new (FALSE, FALSE, sizeof (GbSymbol));
  self.symbols = g_array_new (FALSE, FALSE, sizeof (GbLateSymbol));
  self.is_renamed = g_malloc0 (catalog->locations->len);
  gb_progress_begin (progress, _ ("Loading symbols"));
  for (guint32 id = 1; id < batches->len && !g_cancellable_is_cancelled (cancellable); id++)
    if ((self.batch = batches->pdata[id]) != NULL && aim (&request, catalog, id))
      {
        GbLookup lookup = gb_address_batch_get_lookup (self.batch, catalog, cancellable);

        lookup.found = rename_location;
        lookup.data = &self;
        gb_progress_set (progress, id, batches->len);
        gb_elf_resolve (&request, &lookup, NULL);
      }
  if (self.symbols->len > 0)
    publish (&self, document);
  g_array_unref (self.chain);
  g_array_unref (self.symbols);
  g_free (self.is_renamed);
}
