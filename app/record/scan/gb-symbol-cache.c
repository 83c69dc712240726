/* gb-symbol-cache.c: the variables and functions of loaded images. */
#include "record/scan/gb-symbol-cache.h"

struct GbSymbolCache
{
  GbBinaries *binaries;
  GMutex lock;
  GHashTable *tables; /* GArrays of GbElfSymbol, by identity or else by path */
};

GbSymbolCache *
gb_symbol_cache_new (GbBinaries *binaries)
{
  GbSymbolCache *self = g_new0 (GbSymbolCache, 1);

  self->binaries = binaries;
  g_mutex_init (&self->lock);
  self->tables =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_array_unref);
  return self;
}

void
gb_symbol_cache_free (GbSymbolCache *self)
{
  g_hash_table_unref (self->tables);
  g_mutex_clear (&self->lock);
  g_free (self);
}

static const GArray *
get_table (GbSymbolCache *self, const GbLoadedImage *image)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  const char *name = image->identity ?: image->path;
  GArray *table = g_hash_table_lookup (self->tables, name);

  if (table == NULL)
    {
      table = gb_elf_list_symbols (
          &(GbElfRequest){ image->path, image->identity, .binaries = self->binaries });
      g_hash_table_insert (self->tables, g_strdup (name), table);
    }
  return table;
}

const GbElfSymbol *
gb_symbol_cache_find (GbSymbolCache *self, const GbLoadedImage *image, guint64 address)
{
  const GArray *table = get_table (self, image);
  const GbElfSymbol *symbol = (const GbElfSymbol *) table->data;

  address -= image->bias;
  for (guint n = table->len; n > 1; n -= n / 2)
    symbol += symbol[n / 2].address <= address ? n / 2 : 0;
  return table->len > 0 && address - symbol->address < symbol->size ? symbol : NULL;
}
