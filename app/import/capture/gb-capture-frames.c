/* gb-capture-frames.c: drops wrappers from the inner end of a recording's stacks.  A static C++
 * library has an operator new of its own, so no address could tell the recorder which they are. */
#include "import/capture/gb-capture-frames.h"

static gboolean
is_wrapper (const GbCatalog *catalog, const GbSymbol *symbol, gboolean is_inlined)
{
  static const char *const prefixes[] = {
    "operator new",         "operator delete",     "goldbar_call_",
    "goldbar_record_alloc", "goldbar_record_free", "PIXRecordMemory",
  };
  const char *name = gb_catalog_string (catalog, symbol->function);

  /* The dynamic loader reaches the heap through inline functions of the same names. */
  if (is_inlined && name != NULL
      && g_strv_contains ((const char *const[]){ "malloc", "calloc", "realloc", "free", NULL },
                          name))
    return TRUE;
  for (guint i = 0; name != NULL && i < G_N_ELEMENTS (prefixes); i++)
    if (name[0] == prefixes[i][0] && g_str_has_prefix (name, prefixes[i]))
      return TRUE;
  return FALSE;
}

static gboolean
is_capture (const GbCatalog *catalog)
{
  return g_strcmp0 (gb_catalog_get_property (catalog, GB_PROPERTY_FORMAT), "capture") == 0;
}

guint
gb_capture_count_kept_symbols (const GbCatalog *catalog, const GbSymbol *symbols, guint n)
{
  while (n > 1 && is_wrapper (catalog, &symbols[n - 1], TRUE) && is_capture (catalog))
    n--;
  return n;
}

void
gb_capture_trim_frames (GbCatalog *catalog)
{
  g_autofree gboolean *dropped = NULL;
  gboolean any = FALSE;

  if (!is_capture (catalog))
    return;
  dropped = g_new0 (gboolean, catalog->locations->len);
  for (guint i = 1; i < catalog->locations->len; i++)
    {
      GbLocation *location = gb_catalog_location (catalog, i);
      const GbSymbol *symbols = gb_catalog_symbol (catalog, location->first_symbol);

      location->n_symbols = gb_capture_count_kept_symbols (catalog, symbols, location->n_symbols);
      any |= dropped[i] = location->n_symbols > 0 && is_wrapper (catalog, symbols, FALSE);
    }
  for (guint i = 1; any && i < catalog->keys->len; i++)
    {
      GbKey *key = gb_catalog_key (catalog, i);
      const GbStackNode *node;

      while ((node = gb_catalog_stack (catalog, key->stack))->parent != 0
             && dropped[node->location])
        key->stack = node->parent;
    }
}
