/* gb-leaper-private.h: writing one layer's leaps, which gb-leaps.h describes, from its tape. */
#pragma once

#include "store/gb-writer.h"
#include "store/writer/gb-encoder-private.h"

typedef struct
{
  const GbTick *first_ticks;
  guint n;
  guint shift;
} GbBinTicks;

/* The layer's tape must be whole. */
void gb_write_leaps (GbEncoder *encoder, GbLayer layer, const GbBinTicks *bins,
                     const GbCatalog *catalog, const GbBlamer *blamer);
