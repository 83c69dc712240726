/* gb-cache.h: the files that Goldbar keeps about one trace in the user's cache folder.
 *
 * An entry is named after the trace's identity, times and a sample of its bytes, so a changed trace
 * simply has another entry.  Files are replaced whole and never edited, which makes the cache safe
 * to share without locks.  Nothing here fails: a cache that cannot be used is only slower.
 */
#pragma once

#include "base/io/gb-output.h"
#include "store/gb-catalog.h"

typedef struct GbCacheEntry GbCacheEntry;

typedef enum
{
  GB_CACHE_STORE,
  GB_CACHE_SYMBOLS,
  GB_CACHE_STATE, /* the only part that outlasts a new build of Goldbar */
  GB_CACHE_N_PARTS
} GbCachePart;

/* NULL if @path is not a regular file that can be read, or the cache is switched off. */
GbCacheEntry *gb_cache_entry_new (const char *path);
void gb_cache_entry_free (GbCacheEntry *self);

/* FALSE if the trace has changed since the entry was made. */
gboolean gb_cache_entry_is_current (GbCacheEntry *self);

const char *gb_cache_entry_get_path (GbCacheEntry *self, GbCachePart part);

/* Marks the entry as the last one to evict. */
void gb_cache_entry_touch (GbCacheEntry *self);

/* Starts to replace a part. */
GbOutput *gb_cache_entry_create (GbCacheEntry *self, GbCachePart part, GError **error);

/* Commits @output and evicts the least recently used files beyond the cache's bounds. */
gboolean gb_cache_entry_commit (GbCacheEntry *self, GbOutput *output, GError **error);

/* GbLateSymbols, with their strings in @catalog's pool; NULL if there are none that can be used. */
GArray *gb_cache_entry_load_symbols (GbCacheEntry *self, const GbCatalog *catalog);
void gb_cache_entry_save_symbols (GbCacheEntry *self, const GbCatalog *catalog,
                                  const GArray *symbols);

/* Leaves @state empty if there is none that can be used. */
void gb_cache_entry_load_state (GbCacheEntry *self, GKeyFile *state);
void gb_cache_entry_save_state (GbCacheEntry *self, GKeyFile *state);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbCacheEntry, gb_cache_entry_free)
