/* gb-etl-names.c: most names are never asked for, and are neither decoded nor stored. */
#include "import/etl/state/gb-etl-names.h"

#include "base/containers/gb-containers.h"
#include "import/etl/state/gb-etl-payload.h"

typedef struct
{
  guint64 key;
  guint32 id;
  guint32 size;
  guint8 text[];
} FileName;

struct GbEtlNames
{
  GbWriter *writer;
  GHashTable *files;
};

GbEtlNames *
gb_etl_names_new (GbWriter *writer)
{
  GbEtlNames *self = g_new (GbEtlNames, 1);

  self->writer = writer;
  self->files = g_hash_table_new_full (gb_hash_uint64, g_int64_equal, g_free, NULL);
  return self;
}

void
gb_etl_names_free (GbEtlNames *self)
{
  g_hash_table_unref (self->files);
  g_free (self);
}

void
gb_etl_names_track (GbEtlNames *self, const GbEtlRecord *record, gboolean backwards)
{
  GbCursor payload = gb_etl_record_read (record);
  guint64 key = gb_etl_pointer (&payload, record->width);
  gsize size = gb_cursor_left (&payload);

  if (payload.failed)
    return;
  if (record->hook == (backwards ? GB_ETL_FILE_CREATE : GB_ETL_FILE_DELETE))
    g_hash_table_remove (self->files, &key);
  else
    {
      FileName *name = g_malloc (sizeof *name + size);

      *name = (FileName){ key, 0, size };
      memcpy (name->text, gb_cursor_take (&payload, size), size);
      g_hash_table_add (self->files, name);
    }
}

guint32
gb_etl_names_get (GbEtlNames *self, guint64 key)
{
  FileName *name = g_hash_table_lookup (self->files, &key);

  if (name != NULL && name->id == 0)
    name->id = gb_etl_read_wide_string (&(GbCursor){ name->text, name->size }, self->writer);
  return name ? name->id : 0;
}
