/* gb-etl-past.c: running the system backwards.
 *
 * An end or a rundown record brings a thing into being, and its start record removes it, so only
 * what is alive at one moment is held.  Where records disagree, the earliest wins.
 */
#include "import/etl/state/gb-etl-past.h"

#include "base/containers/gb-containers.h"
#include "base/gb-units.h"

/* Page records further apart than this belong to different resident sets. */
#define SNAPSHOT_GAP GB_SECOND

/* Most names are never asked for, and are neither decoded nor stored. */
typedef struct
{
  guint64 key;
  guint32 id;
  guint32 size;
  guint8 text[];
} FileName;

static void
origin_free (gpointer data)
{
  GbEtlOrigin *self = data;

  g_hash_table_unref (self->images);
  g_hash_table_unref (self->threads);
  gb_etl_heaps_free (self->heaps);
  g_free (self);
}

GbEtlPast *
gb_etl_past_new (GbEtlFile *file, GbWriter *writer)
{
  GbEtlPast *self = g_new0 (GbEtlPast, 1);

  self->file = file;
  self->writer = writer;
  self->decoder = gb_etl_image_decoder_new (writer);
  self->has_pages = gb_etl_file_has (file, GB_ETL_PAGE_IN_MEMORY)
                    || gb_etl_file_has (file, GB_ETL_PAGE_IN_MEMORY_ACTIVE)
                    || gb_etl_file_has (file, GB_ETL_SHAREABLE_RUNDOWN)
                    || gb_etl_file_has (file, GB_ETL_ACTIVE_RUNDOWN);
  self->origins = g_hash_table_new_full (NULL, NULL, NULL, origin_free);
  self->started = g_ptr_array_new_with_free_func (origin_free);
  self->files = g_hash_table_new_full (gb_hash_uint64, g_int64_equal, g_free, NULL);
  self->snapshot_ends = g_array_new (FALSE, FALSE, sizeof (gint64));
  return self;
}

void
gb_etl_past_free (GbEtlPast *self)
{
  gb_etl_image_decoder_free (self->decoder);
  g_hash_table_unref (self->origins);
  g_ptr_array_unref (self->started);
  g_hash_table_unref (self->files);
  g_array_unref (self->snapshot_ends);
  g_free (self);
}

static GbEtlOrigin *
get_origin (GbEtlPast *self, guint32 pid)
{
  GbEtlOrigin *origin = g_hash_table_lookup (self->origins, GUINT_TO_POINTER (pid));

  if (origin == NULL)
    {
      origin = g_new0 (GbEtlOrigin, 1);
      origin->info.pid = pid;
      origin->images = g_hash_table_new_full (gb_hash_uint64, g_int64_equal, g_free, NULL);
      origin->threads = g_hash_table_new_full (NULL, NULL, NULL, g_free);
      origin->heaps = gb_etl_heaps_new ();
      g_hash_table_insert (self->origins, GUINT_TO_POINTER (pid), origin);
    }
  return origin;
}

static gboolean
is_unmapped (gpointer key, gpointer value, gpointer user_data)
{
  return ((GbEtlImageInfo *) key)->end == 0;
}

static void
undo_process (GbEtlPast *self, const GbEtlRecord *record)
{
  GbEtlProcessInfo info;
  GbEtlOrigin *origin;

  if (!gb_etl_decode_process (record, self->writer, &info))
    return;
  /* What was known under this pid is a later process's. */
  if (record->hook == GB_ETL_PROCESS_END)
    g_hash_table_remove (self->origins, GUINT_TO_POINTER (info.pid));
  origin = get_origin (self, info.pid);
  origin->info = info;
  if (record->hook != GB_ETL_PROCESS_START)
    return;

  g_hash_table_steal (self->origins, GUINT_TO_POINTER (info.pid));
  g_hash_table_foreach_remove (origin->images, is_unmapped, NULL);
  origin->start = record->time;
  if (g_hash_table_size (origin->images) > 0 || g_hash_table_size (origin->threads) > 0
      || !gb_etl_heaps_are_empty (origin->heaps))
    g_ptr_array_add (self->started, origin);
  else
    origin_free (origin);
}

static void
undo_thread (GbEtlPast *self, const GbEtlRecord *record)
{
  GbEtlThreadInfo info;
  GHashTable *threads;

  if (!gb_etl_decode_thread (record, self->writer, &info))
    return;
  threads = get_origin (self, info.pid)->threads;
  if (record->hook == GB_ETL_THREAD_START)
    g_hash_table_remove (threads, GUINT_TO_POINTER (info.tid));
  else
    g_hash_table_insert (threads, GUINT_TO_POINTER (info.tid), g_memdup2 (&info, sizeof info));
}

/* An image and its PDB record share a time.  The PDB is kept for earlier records of that image,
 * since a trace may give it only at the end. */
static void
undo_image (GbEtlPast *self, const GbEtlRecord *record)
{
  GbEtlImageInfo info, *known;
  GHashTable *images;

  if (!gb_etl_decode_image (record, self->decoder, &info))
    return;
  images = get_origin (self, info.pid)->images;
  known = g_hash_table_lookup (images, &info);
  if (record->hook == GB_ETL_IMAGE_LOAD)
    g_hash_table_remove (images, &info);
  else if (known == NULL)
    g_hash_table_add (images, g_memdup2 (&info, sizeof info));
  else if (record->hook != GB_ETL_IMAGE_PDB)
    {
      if (known->time == info.time || known->module.path == info.module.path)
        gb_etl_image_take_pdb (&info, known);
      *known = info;
    }
  else if (known->time == info.time || known->end == 0)
    {
      gb_etl_image_take_pdb (known, &info);
      known->time = info.time;
    }
}

static void
track_file (GbEtlPast *self, const GbEtlRecord *record, GbEtlHook removing)
{
  GbCursor payload = gb_etl_record_read (record);
  guint64 key = gb_etl_pointer (&payload, record->width);
  gsize size = gb_cursor_left (&payload);

  if (payload.failed || !(self->has_pages || gb_etl_file_has (self->file, GB_ETL_HARD_FAULT)))
    return;
  if (record->hook == removing)
    g_hash_table_remove (self->files, &key);
  else
    {
      FileName *name = g_malloc (sizeof *name + size);

      *name = (FileName){ key, 0, size };
      memcpy (name->text, gb_cursor_take (&payload, size), size);
      g_hash_table_add (self->files, name);
    }
}

void
gb_etl_past_redo_file (GbEtlPast *self, const GbEtlRecord *record)
{
  track_file (self, record, GB_ETL_FILE_DELETE);
}

guint32
gb_etl_past_name_file (GbEtlPast *self, guint64 key)
{
  FileName *name = g_hash_table_lookup (self->files, &key);

  if (name != NULL && name->id == 0)
    name->id = gb_etl_read_wide_string (&(GbCursor){ name->text, name->size }, self->writer);
  return name ? name->id : 0;
}

static void
note_page (GbEtlPast *self, const GbEtlRecord *record)
{
  gint64 time = gb_etl_file_get_time (self->file, record->time);

  if (self->snapshot_ends->len == 0 || self->page_time - time > SNAPSHOT_GAP)
    g_array_append_val (self->snapshot_ends, record->time);
  self->page_time = time;
}

void
gb_etl_past_undo (GbEtlPast *self, const GbEtlRecord *record)
{
  switch (record->hook)
    {
    case GB_ETL_PROCESS_START ... GB_ETL_PROCESS_DC_END:
      undo_process (self, record);
      break;
    case GB_ETL_THREAD_START ... GB_ETL_THREAD_DC_END:
      undo_thread (self, record);
      break;
    case GB_ETL_IMAGE_UNLOAD ... GB_ETL_IMAGE_DC_END:
    case GB_ETL_IMAGE_LOAD:
    case GB_ETL_IMAGE_PDB:
      undo_image (self, record);
      break;
    case GB_ETL_FILE_NAME:
    case GB_ETL_FILE_CREATE:
    case GB_ETL_FILE_DELETE:
    case GB_ETL_FILE_RUNDOWN:
      track_file (self, record, GB_ETL_FILE_CREATE);
      break;
    case GB_ETL_HEAP_RANGE_RUNDOWN ... GB_ETL_HEAP_RANGE_DESTROY:
      if (self->has_pages && gb_etl_heap_range_get_pid (record) != GB_NO_ID)
        gb_etl_heaps_track (get_origin (self, gb_etl_heap_range_get_pid (record))->heaps, record,
                            TRUE);
      break;
    default:
      if (gb_etl_record_is_page (record))
        note_page (self, record);
    }
}
