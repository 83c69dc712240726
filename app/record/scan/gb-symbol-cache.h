/* gb-symbol-cache.h: the variables and functions of loaded images, each file read once.
 *
 * Any thread may call these.
 */
#pragma once

#include "record/scan/gb-scan-subject.h"
#include "symbols/elf/gb-elf.h"

typedef struct GbSymbolCache GbSymbolCache;

/* Borrows @binaries, which may be NULL. */
GbSymbolCache *gb_symbol_cache_new (GbBinaries *binaries);
void gb_symbol_cache_free (GbSymbolCache *self);

/* The symbol that covers @address, or NULL.  It lasts as long as the cache. */
const GbElfSymbol *gb_symbol_cache_find (GbSymbolCache *self, const GbLoadedImage *image,
                                         guint64 address);
