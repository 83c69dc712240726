/* gb-symbolize-batch.c: the unnamed locations of a catalog, in the order that readers want. */
#include "document/symbolize/gb-symbolize-batch.h"

static guint64
get_address (const GbCatalog *catalog, guint32 id)
{
  const GbLocation *location = gb_catalog_location (catalog, id);

  return location->offset - (!location->exact && location->offset > 0);
}

static int
compare_locations (gconstpointer a, gconstpointer b, gpointer catalog)
{
  guint64 left = get_address (catalog, *(const guint32 *) a);
  guint64 right = get_address (catalog, *(const guint32 *) b);

  return (left > right) - (left < right);
}

static GbAddressBatch *
batch_new (void)
{
  GbAddressBatch *self = g_new (GbAddressBatch, 1);

  self->addresses = g_array_new (FALSE, FALSE, sizeof (guint64));
  self->locations = g_array_new (FALSE, FALSE, sizeof (guint32));
  return self;
}

static void
batch_free (gpointer data)
{
  GbAddressBatch *self = data;

  if (self == NULL)
    return;
  g_array_unref (self->addresses);
  g_array_unref (self->locations);
  g_free (self);
}

static void
batch_sort (GbAddressBatch *self, const GbCatalog *catalog)
{
  g_array_sort_with_data (self->locations, compare_locations, (gpointer) catalog);
  g_array_set_size (self->addresses, self->locations->len);
  for (guint i = 0; i < self->locations->len; i++)
    g_array_index (self->addresses, guint64, i) =
        get_address (catalog, g_array_index (self->locations, guint32, i));
}

GPtrArray *
gb_address_batch_list (const GbCatalog *catalog, GbModuleKind kind, const guint32 *leaders,
                       gboolean with_named)
{
  GPtrArray *batches = g_ptr_array_new_with_free_func (batch_free);

  g_ptr_array_set_size (batches, catalog->modules->len);
  for (guint32 id = 1; id < catalog->locations->len; id++)
    {
      const GbLocation *location = gb_catalog_location (catalog, id);
      guint32 module = leaders ? leaders[location->module] : location->module;

      if (gb_catalog_module (catalog, location->module)->kind != kind || module == 0
          || (location->n_symbols > 0 && !with_named))
        continue;
      if (batches->pdata[module] == NULL)
        batches->pdata[module] = batch_new ();
      g_array_append_val (((GbAddressBatch *) batches->pdata[module])->locations, id);
    }
  for (guint i = 0; i < batches->len; i++)
    if (batches->pdata[i] != NULL)
      batch_sort (batches->pdata[i], catalog);
  return batches;
}

GbLookup
gb_address_batch_get_lookup (const GbAddressBatch *self, const GbCatalog *catalog,
                             GCancellable *cancellable)
{
  return (GbLookup){ .addresses = (const guint64 *) self->addresses->data,
                     .n_addresses = self->addresses->len,
                     .strings = catalog->strings,
                     .cancellable = cancellable };
}
