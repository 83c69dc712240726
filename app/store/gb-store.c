/* gb-store.c: an open .goldbar file, and verifying and copying it. */
#include "store/gb-store-private.h"

#include "store/gb-codec.h"

GbStore *
gb_store_ref (GbStore *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
store_clear (gpointer data)
{
  GbStore *self = data;

  for (guint i = 0; i < GB_CLOCK_CACHE_SIZE; i++)
    g_clear_pointer (&self->clock_cache[i].columns, g_bytes_unref);
  for (guint layer = 0; layer < GB_N_LAYERS; layer++)
    {
      g_array_unref (self->groups[layer]);
      g_clear_pointer (&self->tapes[layer], g_array_unref);
    }
  g_free (self->kin);
  g_ptr_array_unref (self->clock);
  g_array_unref (self->contents.chunks);
  g_array_unref (self->contents.extent);
  gb_catalog_free (self->catalog);
  g_clear_pointer (&self->blobs, gb_blobs_free);
  g_clear_pointer (&self->head, g_bytes_unref);
  g_mutex_clear (&self->lock);
}

void
gb_store_unref (GbStore *self)
{
  g_atomic_rc_box_release_full (self, store_clear);
}

const GbCatalog *
gb_store_get_catalog (GbStore *self)
{
  return self->catalog;
}

gboolean
gb_store_has_field (GbStore *self, const char *table, const char *field)
{
  return gb_format_has_field (&self->format, table, field);
}

/* Checks every blob, and writes it to @copy unless that is NULL. */
static gboolean
visit_blobs (GbStore *self, sqlite3 *copy, GCancellable *cancellable, GError **error)
{
  g_autoptr (GByteArray) blob = g_byte_array_new ();

  for (guint i = 1; i < self->contents.chunks->len; i++)
    for (guint column = 0; column < gb_chunk_count_columns (gb_store_get_chunk (self, i)->kind);
         column++)
      {
        guint64 id = gb_store_get_chunk (self, i)->first_blob + column;

        if (!gb_blobs_read (self->blobs, id, blob, error)
            || g_cancellable_set_error_if_cancelled (cancellable, error))
          return FALSE;
        if (!gb_codec_check (id, blob))
          return gb_schema_damaged (error, _ ("a checksum is wrong"));
        if (copy != NULL && !gb_schema_write_blob (copy, id, blob, error))
          return FALSE;
      }
  return TRUE;
}

gboolean
gb_store_verify (GbStore *self, GCancellable *cancellable, GError **error)
{
  return visit_blobs (self, NULL, cancellable, error);
}

gboolean
gb_store_copy (GbStore *self, const char *path, const GArray *late_symbols,
               GCancellable *cancellable, GError **error)
{
  g_autoptr (sqlite3) copy = gb_schema_create (path, &self->format, error);
  g_autoptr (GArray) locations = g_array_copy (self->catalog->locations);
  g_autoptr (GArray) symbols = g_array_copy (self->catalog->symbols);
  GbContents contents = self->contents;

  contents.catalog.locations = locations;
  contents.catalog.symbols = symbols;
  gb_catalog_apply_symbols (&contents.catalog, late_symbols);
  return copy != NULL && visit_blobs (self, copy, cancellable, error)
         && gb_schema_finish (copy, &self->format, &contents, error);
}
