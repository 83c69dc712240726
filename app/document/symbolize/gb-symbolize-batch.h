/* gb-symbolize-batch.h: the unnamed locations of a catalog, in the order that readers want. */
#pragma once

#include "store/gb-catalog.h"
#include "symbols/gb-lookup.h"

typedef struct
{
  GArray *addresses; /* guint64, ascending */
  GArray *locations; /* guint32, one for each address */
} GbAddressBatch;

/* One element for each module of @catalog: a GbAddressBatch if it is of @kind and has locations
 * (unnamed ones, unless @with_named), else NULL.  Modules that @leaders (or NULL) maps to the same
 * index share the batch at that index, and those that it maps to 0 have none.  A return address is
 * taken one byte back, into its call. */
GPtrArray *gb_address_batch_list (const GbCatalog *catalog, GbModuleKind kind,
                                  const guint32 *leaders, gboolean with_named);

/* A lookup of the batch's addresses, without its callback. */
GbLookup gb_address_batch_get_lookup (const GbAddressBatch *self, const GbCatalog *catalog,
                                      GCancellable *cancellable);
