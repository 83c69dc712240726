/* gb-records.c: a trace waits for these as it is finished and opened, so threads share the chunks.
 */
#include "store/gb-records-private.h"

#include "base/containers/gb-memory.h"
#include "base/gb-parallel.h"
#include "store/gb-codec.h"
#include "store/gb-reader-private.h"

#define CHUNKS_FOR_A_WORKER 3

/* ---- Packing */

typedef struct
{
  GbStoredChunkKind kind;
  const GArray *records;
  guint64 first_blob;
  GPtrArray *blobs;
  int next;
} Packing;

static const GByteArray *
pack_column (const Packing *self, GbCodec *codec, guint blob, gpointer room)
{
  static const guint8 deltas[GB_N_CHUNK_KINDS] = {
    [GB_CHUNK_OF_KEYS] = 1 << 2,
    [GB_CHUNK_OF_AMOUNTS] = 1,
    [GB_CHUNK_OF_KIN] = 3,
  };
  gsize n_fields = gb_chunk_count_columns (self->kind), field = blob % n_fields;
  gsize first = 1 + blob / n_fields * GB_CHUNK_ROWS;
  gsize n = MIN (GB_CHUNK_ROWS, self->records->len - first);
  const guint32 *fields = (const guint32 *) self->records->data + first * n_fields + field;
  guint64 *wide = room;
  guint32 *slim = room;

  if (deltas[self->kind] >> field & 1)
    {
      for (gsize i = 0; i < n; i++)
        wide[i] = fields[i * n_fields];
      return gb_codec_encode (codec, self->first_blob + blob, wide, n, TRUE);
    }
  if (self->kind == GB_CHUNK_OF_STACKS && field == 0)
    for (gsize i = 0; i < n; i++)
      slim[i] = first + i - fields[i * n_fields];
  else
    for (gsize i = 0; i < n; i++)
      slim[i] = fields[i * n_fields];
  return gb_codec_encode_slim (codec, self->first_blob + blob, slim, n);
}

static gboolean
pack_columns (guint worker, gpointer data, GError **error)
{
  Packing *self = data;
  g_autofree gpointer room = g_new (guint64, GB_CHUNK_ROWS);
  GbCodec *codec = gb_codec_new ();

  for (guint i; (i = g_atomic_int_add (&self->next, 1)) < self->blobs->len;)
    {
      const GByteArray *blob = pack_column (self, codec, i, room);

      self->blobs->pdata[i] = g_byte_array_new_take (g_memdup2 (blob->data, blob->len), blob->len);
    }
  gb_codec_free (codec);
  return TRUE;
}

GPtrArray *
gb_pack_records (GbStoredChunkKind kind, const GArray *records, guint64 first_blob)
{
  guint n_chunks = (records->len + GB_CHUNK_ROWS - 2) / GB_CHUNK_ROWS;
  Packing self = { kind, records, first_blob,
                   g_ptr_array_new_with_free_func ((GDestroyNotify) g_byte_array_unref) };

  g_ptr_array_set_size (self.blobs, (int) (n_chunks * gb_chunk_count_columns (kind)));
  gb_run_workers (gb_count_workers (n_chunks), pack_columns, &self, NULL);
  return self.blobs;
}

/* ---- Loading */

typedef struct
{
  const GbChunk *chunk;
  const GArray *records;
  gsize first;
} Task;

typedef struct
{
  GbStore *store;
  GArray *tasks;
  int next;
  GbProgress *progress;
  GCancellable *cancellable;
} Loading;

static void
list_tasks (Loading *self, GbStoredChunkKind kind, GArray **records)
{
  guint first_task = self->tasks->len;
  gsize n = 1;

  for (guint i = 1; i < self->store->contents.chunks->len; i++)
    {
      Task task = { gb_store_get_chunk (self->store, i), NULL, n };

      if (task.chunk->kind != kind)
        continue;
      g_array_append_val (self->tasks, task);
      n += task.chunk->n_rows;
    }
  gb_array_reserve (records, n);
  g_array_set_size (*records, n);
  for (guint i = first_task; i < self->tasks->len; i++)
    g_array_index (self->tasks, Task, i).records = *records;
}

static gboolean
load_chunk (GbReader *reader, const Task *task, GError **error)
{
  const GbCatalog *catalog = reader->store->catalog;
  GbStoredChunkKind kind = task->chunk->kind;
  const guint64 limits[GB_N_CHUNK_KINDS][4] = {
    [GB_CHUNK_OF_STACKS] = { G_MAXUINT32, catalog->locations->len },
    [GB_CHUNK_OF_KEYS] = { catalog->processes->len, catalog->threads->len, catalog->stacks->len,
                           catalog->traits->len },
    [GB_CHUNK_OF_AMOUNTS] = { catalog->keys->len, GB_N_MEASURES, G_MAXUINT32 + 1ull,
                              G_MAXUINT32 + 1ull },
  };
  gsize n_fields = gb_chunk_count_columns (kind), first = task->first, n = task->chunk->n_rows;
  guint32 *fields = (guint32 *) task->records->data + first * n_fields;
  guint64 *values = gb_reader_read_scratch (reader, task->chunk, error);
  gboolean sound = TRUE;

  if (values == NULL)
    return FALSE;
  for (gsize i = 0; kind == GB_CHUNK_OF_STACKS && i < n; i++)
    {
      values[i] = first + i - values[i];
      sound &= values[i] < first + i;
    }
  for (gsize field = 0; field < n_fields; field++, values += n)
    {
      sound &= gb_all_within (values, n, 0, limits[kind][field] - 1);
      for (gsize i = 0; i < n; i++)
        fields[i * n_fields + field] = values[i];
    }
  return sound || gb_schema_damaged (error, _ ("a value is out of range"));
}

static gboolean
load_chunks (guint worker, gpointer data, GError **error)
{
  Loading *self = data;
  g_autoptr (GbReader) reader = gb_reader_new (self->store);

  for (guint i; (i = g_atomic_int_add (&self->next, 1)) < self->tasks->len;)
    {
      if (g_cancellable_set_error_if_cancelled (self->cancellable, error)
          || !load_chunk (reader, &g_array_index (self->tasks, Task, i), error))
        return FALSE;
      gb_progress_set (self->progress, i + 1, self->tasks->len);
    }
  return TRUE;
}

gboolean
gb_store_load_records (GbStore *self, GbProgress *progress, GCancellable *cancellable,
                       GError **error)
{
  g_autoptr (GArray) tasks = g_array_new (FALSE, FALSE, sizeof (Task));
  Loading loading = { self, tasks, 0, progress, cancellable };

  list_tasks (&loading, GB_CHUNK_OF_STACKS, &self->catalog->stacks);
  list_tasks (&loading, GB_CHUNK_OF_KEYS, &self->catalog->keys);
  list_tasks (&loading, GB_CHUNK_OF_AMOUNTS, &self->catalog->amounts);
  return gb_run_workers (gb_count_workers (tasks->len / CHUNKS_FOR_A_WORKER), load_chunks, &loading,
                         error);
}
