/* gb-encoder.c: turns batches into chunks of a new file, on its own thread.
 *
 * While it has jobs, the thread alone touches the database, the directory and the totals.  After a
 * failed write it goes on recycling batches, so that the importer never waits for ever.
 */
#include "store/writer/gb-encoder-private.h"

#include "base/containers/gb-containers.h"
#include "base/containers/gb-sort.h"
#include "base/gb-simd.h"
#include "base/io/gb-fd.h"
#include "store/gb-codec.h"
#include "store/gb-fd-db-private.h"
#include "store/gb-records-private.h"
#include "store/gb-totals.h"

#define MAX_WAITING 3
#define LARGEST_HEAD 0x7f000000 /* SQLite allocates no more at once */
#define CHECKPOINT_PIECE (1 << 20)

typedef struct
{
  GbChunk chunk;
  GbBatch *batch;
  GbSlimBatch *slim; /* with neither, the thread stops */
} Job;

/* The chunks of one tier since its last totals. */
typedef struct
{
  GbChunk chunk;
  GbTotals totals;
  guint64 n_rows;
} Group;

typedef struct
{
  guint64 first_blob;
  guint n_blobs;
  guint64 last_head; /* the first blob of the last head that can know of them */
} Forgotten;

struct GbEncoder
{
  GThread *thread;
  GAsyncQueue *jobs;
  GAsyncQueue *spare_batches;
  GAsyncQueue *spare_slim_batches;
  GAsyncQueue *permits; /* one for each job that may still wait */
  GError *error;        /* set once, atomically */

  sqlite3 *db; /* NULL if all is discarded */
  gboolean is_growing;
  gboolean is_head;  /* it lacks the earlier chunks of its groups, and so writes no totals */
  GArray *forgotten; /* Forgotten */
  int fd;            /* of a growing file */
  GbCodec *codec;
  GArray *chunks;
  guint64 next_blob;
  Group groups[GB_N_LAYERS][GB_N_TIERS];
};

/* Returns the @outcome of a write that may have set @error. */
static gboolean
note_outcome (GbEncoder *self, gboolean outcome, GError **error)
{
  if (!outcome)
    g_atomic_pointer_set (&self->error, g_steal_pointer (error));
  return outcome;
}

static void
commit (GbEncoder *self)
{
  GError *error = NULL;

  if (self->is_growing && self->error == NULL)
    note_outcome (self, gb_schema_commit (self->db, &error), &error);
}

static void
list_chunk (GbEncoder *self, GbChunk *chunk)
{
  chunk->first_blob = self->next_blob;
  g_array_append_val (self->chunks, *chunk);
}

/* @blob must have been encoded as the next. */
static void
write_blob (GbEncoder *self, const GByteArray *blob)
{
  GError *error = NULL;

  if (self->error == NULL)
    note_outcome (self, gb_schema_write_blob (self->db, self->next_blob++, blob, &error), &error);
}

/* Bit i of @deltas says that column i is nearly sorted. */
static void
write_chunk (GbEncoder *self, GbChunk *chunk, guint64 *const *columns, guint n_columns,
             guint deltas)
{
  list_chunk (self, chunk);
  for (guint i = 0; i < n_columns; i++)
    write_blob (self, chunk->kind == GB_CHUNK_OF_STEPS
                          ? gb_codec_encode_short (self->codec, self->next_blob,
                                                   (guint16 *) columns[i], chunk->n_rows)
                          : gb_codec_encode (self->codec, self->next_blob, columns[i],
                                             chunk->n_rows, deltas >> i & 1));
}

static void
write_totals (GbEncoder *self, Group *group, gboolean always)
{
  const GbTotals *totals = &group->totals;
  gsize n = totals->n_totals;

  /* Totals that are hardly fewer than their rows would only take up room. */
  if (n > 0 && (always || n <= group->n_rows / 2))
    {
      g_autofree guint64 *room = g_new (guint64, 4 * n);
      guint64 *columns[] = { room, room + n, room + 2 * n, room + 3 * n };
      gsize row = 0;

      for (gsize key = 0; key < totals->n_keys; key++)
        for (guint32 at = totals->first[key]; at != 0; at = totals->totals[at].next, row++)
          {
            columns[0][row] = key;
            columns[1][row] = totals->totals[at].variant;
            columns[2][row] = totals->totals[at].count;
            columns[3][row] = totals->totals[at].size;
          }
      group->chunk.kind = GB_CHUNK_OF_TOTALS;
      group->chunk.n_rows = n;
      write_chunk (self, &group->chunk, columns, 4, 1);
    }
  gb_totals_clear (&group->totals);
  *group = (Group){ 0 };
}

GB_VECTORIZED static void
find_bounds (const guint64 *values, guint n, guint64 *min, guint64 *max)
{
  gint64 least = G_MAXINT64;
  gint64 most = 0;

  for (guint i = 0; i < n; i++)
    {
      least = MIN (least, (gint64) values[i]);
      most = MAX (most, (gint64) values[i]);
    }
  *min = least;
  *max = most;
}

static void
add_to_totals (Group *group, GbChunk *chunk, const GbBatch *batch)
{
  guint64 *const *parts = batch->parts;
  gboolean weighted = GB_LAYER_IS_WEIGHTED (chunk->layer);
  guint64 min_key, max_key;
  guint64 bytes = 0;

  find_bounds (parts[GB_PART_KEY], batch->n_rows, &min_key, &max_key);
  gb_totals_reserve (&group->totals, max_key + 1);
  for (guint i = 0; i < batch->n_rows; i++)
    {
      gb_totals_look_ahead (&group->totals, parts[GB_PART_KEY], i, batch->n_rows);
      gb_totals_add (&group->totals, parts[GB_PART_KEY][i], parts[GB_PART_FLAGS][i],
                     weighted ? parts[GB_PART_METADATA][i] : 1, parts[GB_PART_SIZE][i]);
      bytes += parts[GB_PART_SIZE][i];
    }
  chunk->bytes = bytes;
}

/* For a chunk that has been written, and whose rows are in the totals. */
static void
add_to_group (GbEncoder *self, Group *group, const GbChunk *chunk)
{
  if (group->chunk.covers == 0)
    {
      group->chunk = *chunk;
      group->chunk.bytes = 0;
    }
  group->n_rows += chunk->n_rows;
  group->chunk.covers++;
  group->chunk.bytes += chunk->bytes;
  group->chunk.min_start = MIN (group->chunk.min_start, chunk->min_start);
  group->chunk.max_start = MAX (group->chunk.max_start, chunk->max_start);
  group->chunk.min_end = MIN (group->chunk.min_end, chunk->min_end);
  group->chunk.max_end = MAX (group->chunk.max_end, chunk->max_end);
  if (group->chunk.covers == GB_CHUNKS_PER_TOTAL && !self->is_head)
    write_totals (self, group, FALSE);
}

static void
write_rows (GbEncoder *self, GbChunk *chunk, GbBatch *batch)
{
  Group *group = &self->groups[chunk->layer][chunk->tier];
  guint64 *starts = batch->parts[GB_PART_START];
  guint64 *ends = batch->parts[GB_PART_END];
  guint deltas = GB_PART_BIT (GB_PART_END);

  add_to_totals (group, chunk, batch);
  if (chunk->tier <= GB_TIER_LONG)
    for (guint i = 0; i < chunk->n_rows; i++)
      starts[i] = ends[i] - starts[i];
  else
    deltas |= GB_PART_BIT (GB_PART_START) | GB_PART_BIT (GB_PART_ADDRESS);
  write_chunk (self, chunk, batch->parts, GB_N_PARTS, deltas);
  add_to_group (self, group, chunk);
}

static void
write_slim_rows (GbEncoder *self, GbChunk *chunk, GbSlimBatch *slim)
{
  Group *group = &self->groups[chunk->layer][chunk->tier];
  guint32 *columns[GB_N_PARTS] = {
    [GB_PART_START] = slim->lifetimes, [GB_PART_END] = slim->ends,
    [GB_PART_KEY] = slim->keys,        [GB_PART_SIZE] = slim->sizes,
    [GB_PART_FLAGS] = slim->flags,     [GB_PART_FREE_KEY] = slim->free_keys,
  };
  gsize n = slim->n_rows;

  gb_totals_reserve (&group->totals, (gsize) gb_slim_batch_describe (slim, chunk) + 1);
  gb_totals_add_rows (&group->totals, slim->keys, slim->flags, slim->sizes, n);
  list_chunk (self, chunk);
  for (guint part = 0; part < GB_N_PARTS; part++)
    if (part == GB_PART_ADDRESS && slim->has_addresses)
      write_blob (self, gb_codec_encode (self->codec, self->next_blob, slim->addresses, n, FALSE));
    else if (part == GB_PART_END)
      write_blob (self, gb_codec_encode_steps (self->codec, self->next_blob, slim->first_end,
                                               slim->ends, n));
    else
      write_blob (self, gb_codec_encode_slim (self->codec, self->next_blob, columns[part], n));
  add_to_group (self, group, chunk);
}

static void
write_job (GbEncoder *self, GbChunk *chunk, GbBatch *batch)
{
  static const guint8 deltas[GB_N_CHUNK_KINDS] = {
    [GB_CHUNK_OF_CLOCK] = 3,
    [GB_CHUNK_OF_LEVELS] = 3,
    [GB_CHUNK_OF_BINS] = 1,
    [GB_CHUNK_OF_LEAPS] = 3,
  };

  chunk->n_rows = batch->n_rows;
  if (chunk->kind == GB_CHUNK_OF_ROWS || chunk->kind == GB_CHUNK_OF_CLOCK
      || chunk->kind == GB_CHUNK_OF_LEAPS)
    {
      find_bounds (batch->parts[0], batch->n_rows, &chunk->min_start, &chunk->max_start);
      find_bounds (batch->parts[1], batch->n_rows, &chunk->min_end, &chunk->max_end);
    }

  if (chunk->kind == GB_CHUNK_OF_ROWS)
    write_rows (self, chunk, batch);
  else
    write_chunk (self, chunk, batch->parts, gb_chunk_count_columns (chunk->kind),
                 deltas[chunk->kind]);
}

static gpointer
encode_jobs (gpointer data)
{
  GbEncoder *self = data;

  for (;;)
    {
      g_autofree Job *job = g_async_queue_pop (self->jobs);
      gboolean writes = self->error == NULL && self->db != NULL;

      if (job->batch == NULL && job->slim == NULL)
        return NULL;
      if (writes && job->slim != NULL)
        write_slim_rows (self, &job->chunk, job->slim);
      else if (writes)
        write_job (self, &job->chunk, job->batch);
      commit (self);
      if (job->slim != NULL)
        g_async_queue_push (self->spare_slim_batches, job->slim);
      else
        g_async_queue_push (self->spare_batches, job->batch);
      g_async_queue_push (self->permits, self);
    }
}

static GbEncoder *
encoder_new (sqlite3 *db, gboolean is_growing)
{
  GbEncoder *self = g_new0 (GbEncoder, 1);

  self->is_growing = is_growing;
  self->forgotten = g_array_new (FALSE, FALSE, sizeof (Forgotten));
  self->db = db;
  self->codec = gb_codec_new ();
  self->chunks = gb_array_new_numbered (sizeof (GbChunk));
  self->next_blob = 1;
  self->jobs = g_async_queue_new ();
  self->spare_batches = g_async_queue_new_full ((GDestroyNotify) gb_batch_free);
  self->spare_slim_batches = g_async_queue_new_full (g_free);
  self->permits = g_async_queue_new ();
  for (guint i = 0; i < MAX_WAITING; i++)
    g_async_queue_push (self->permits, self);
  self->thread = g_thread_new ("gb-encoder", encode_jobs, self);
  return self;
}

/* Until the next job, the caller may do what the thread does. */
static void
wait_for_thread (GbEncoder *self)
{
  for (guint i = 0; i < MAX_WAITING; i++)
    g_async_queue_pop (self->permits);
  for (guint i = 0; i < MAX_WAITING; i++)
    g_async_queue_push (self->permits, self);
}

GbEncoder *
gb_encoder_new (const char *path, GError **error)
{
  sqlite3 *db = gb_schema_create (path, &gb_format_newest, error);

  return db != NULL ? encoder_new (db, FALSE) : NULL;
}

GbEncoder *
gb_encoder_new_growing (int fd, int journal, GError **error)
{
  g_autoptr (sqlite3) db = fd >= 0 ? gb_fd_db_open (fd, journal) : NULL;
  GbEncoder *self;

  if (fd >= 0 && !gb_schema_begin (db, &gb_format_newest, TRUE, error))
    return NULL;
  self = encoder_new (g_steal_pointer (&db), fd >= 0);
  self->fd = fd;
  return self;
}

GbEncoder *
gb_encoder_new_head (GbEncoder *body, GError **error)
{
  g_autoptr (sqlite3) db = NULL;
  GbEncoder *self;

  wait_for_thread (body);
  /* In one piece of memory, which is then the image. */
  sqlite3_open (":memory:", &db);
  sqlite3_deserialize (db, "main", NULL, 0, 0,
                       SQLITE_DESERIALIZE_RESIZEABLE | SQLITE_DESERIALIZE_FREEONCLOSE);
  sqlite3_file_control (db, "main", SQLITE_FCNTL_SIZE_LIMIT, &(sqlite3_int64){ LARGEST_HEAD });
  if (!gb_encoder_check (body, error) || !gb_schema_begin (db, &gb_format_newest, FALSE, error))
    return NULL;
  self = encoder_new (g_steal_pointer (&db), FALSE);
  self->is_head = TRUE;
  self->next_blob = body->next_blob;
  g_array_append_vals (g_array_set_size (self->chunks, 0), body->chunks->data, body->chunks->len);
  return self;
}

static void
close_db (gpointer db)
{
  sqlite3_close_v2 (db);
}

GBytes *
gb_encoder_steal_image (GbEncoder *self)
{
  sqlite3_int64 size = 0;
  guint8 *image = sqlite3_serialize (self->db, "main", &size, SQLITE_SERIALIZE_NOCOPY);

  return g_bytes_new_with_free_func (image, image != NULL ? size : 0, close_db,
                                     g_steal_pointer (&self->db));
}

static void
stop_thread (GbEncoder *self)
{
  if (self->thread == NULL)
    return;
  g_async_queue_push (self->jobs, g_new0 (Job, 1));
  g_thread_join (g_steal_pointer (&self->thread));
}

void
gb_encoder_free (GbEncoder *self)
{
  stop_thread (self);
  for (guint layer = 0; layer < GB_N_LAYERS; layer++)
    for (guint tier = 0; tier < GB_N_TIERS; tier++)
      gb_totals_clear (&self->groups[layer][tier].totals);
  g_async_queue_unref (self->jobs);
  g_async_queue_unref (self->spare_batches);
  g_async_queue_unref (self->spare_slim_batches);
  g_async_queue_unref (self->permits);
  g_array_unref (self->chunks);
  g_array_unref (self->forgotten);
  gb_codec_free (self->codec);
  sqlite3_close_v2 (self->db);
  g_clear_error (&self->error);
  g_free (self);
}

GbBatch *
gb_encoder_take_batch (GbEncoder *self)
{
  GbBatch *batch = g_async_queue_try_pop (self->spare_batches);

  if (batch == NULL)
    return gb_batch_new ();
  batch->n_rows = 0;
  return batch;
}

GbSlimBatch *
gb_encoder_take_slim_batch (GbEncoder *self)
{
  GbSlimBatch *slim = g_async_queue_try_pop (self->spare_slim_batches) ?: g_new (GbSlimBatch, 1);

  slim->n_rows = 0;
  return slim;
}

static void
submit (GbEncoder *self, Job job)
{
  g_async_queue_pop (self->permits);
  g_async_queue_push (self->jobs, g_memdup2 (&job, sizeof job));
}

void
gb_encoder_submit (GbEncoder *self, GbChunk chunk, GbBatch *batch)
{
  submit (self, (Job){ chunk, batch });
}

void
gb_encoder_submit_slim (GbEncoder *self, GbChunk chunk, GbSlimBatch *slim)
{
  submit (self, (Job){ chunk, NULL, slim });
}

gboolean
gb_encoder_check (GbEncoder *self, GError **error)
{
  GError *failure = g_atomic_pointer_get (&self->error);

  if (failure != NULL)
    g_propagate_error (error, g_error_copy (failure));
  return failure == NULL;
}

void
gb_encoder_submit_records (GbEncoder *self, GbStoredChunkKind kind, GArray *records)
{
  guint n_fields = gb_chunk_count_columns (kind);
  g_autoptr (GPtrArray) blobs = NULL;

  if (records->len <= 1)
    return;
  wait_for_thread (self);
  if (self->db == NULL)
    return;
  blobs = gb_pack_records (kind, records, self->next_blob);
  for (gsize first = 1, at = 0; first < records->len; first += GB_CHUNK_ROWS)
    {
      list_chunk (self,
                  &(GbChunk){ .kind = kind, .n_rows = MIN (GB_CHUNK_ROWS, records->len - first) });
      for (guint field = 0; field < n_fields; field++)
        write_blob (self, blobs->pdata[at++]);
    }
  commit (self);
}

GArray *
gb_encoder_copy_directory (GbEncoder *self)
{
  wait_for_thread (self);
  return g_array_copy (self->chunks);
}

gboolean
gb_encoder_read_back (GbEncoder *self, const GbChunk *chunk, guint n_columns, GbBatch *batch)
{
  g_autoptr (GByteArray) blob = g_byte_array_new ();
  GError *error = NULL;

  wait_for_thread (self);
  for (guint i = 0; i < n_columns && self->db != NULL && self->error == NULL; i++)
    note_outcome (self,
                  gb_schema_read_blob (self->db, chunk->first_blob + i, blob, &error)
                      && (gb_codec_decode (self->codec, chunk->first_blob + i, blob,
                                           batch->parts[i], chunk->n_rows)
                          || gb_schema_damaged (&error, _ ("a checksum is wrong"))),
                  &error);
  return self->db != NULL && self->error == NULL;
}

/* ---- A growing file */

static gboolean
delete_blobs (GbEncoder *self, gint64 first, gint64 last)
{
  GError *error = NULL;

  return self->error == NULL
         && note_outcome (self, gb_schema_delete_blobs (self->db, first, last, &error), &error);
}

int
gb_encoder_lend_file (GbEncoder *self)
{
  wait_for_thread (self);
  return gb_reopen_pinned (self->fd, self->next_blob);
}

static void
delete_forgotten (GbEncoder *self)
{
  Forgotten *all = (Forgotten *) self->forgotten->data;
  guint n_pinned = 0;

  for (guint i = 0; i < self->forgotten->len; i++)
    if (gb_is_any_pinned (self->fd, all[i].first_blob + 1, all[i].last_head))
      all[n_pinned++] = all[i];
    else
      delete_blobs (self, all[i].first_blob, all[i].first_blob + all[i].n_blobs - 1);
  g_array_set_size (self->forgotten, n_pinned);
}

void
gb_encoder_delete_forgotten (GbEncoder *self)
{
  wait_for_thread (self);
  delete_forgotten (self);
  commit (self);
}

gboolean
gb_encoder_save_checkpoint (GbEncoder *self, const GByteArray *parts, guint n_parts, GError **error)
{
  GError *failure = NULL;
  gint64 id = -1;

  wait_for_thread (self);
  delete_blobs (self, G_MININT64, -1);
  for (const GByteArray *part = parts; part < parts + n_parts; part++)
    for (gsize at = 0; at < part->len && self->error == NULL; at += CHECKPOINT_PIECE)
      {
        GByteArray piece = { part->data + at, MIN (CHECKPOINT_PIECE, part->len - at) };

        note_outcome (self, gb_schema_write_blob (self->db, id--, &piece, &failure), &failure);
      }
  commit (self);
  return gb_encoder_check (self, error);
}

static void
write_all_totals (GbEncoder *self, gboolean always)
{
  for (guint layer = 0; layer < GB_N_LAYERS; layer++)
    for (guint tier = 0; tier < GB_N_TIERS; tier++)
      write_totals (self, &self->groups[layer][tier], always);
}

guint64
gb_encoder_close_groups (GbEncoder *self)
{
  wait_for_thread (self);
  write_all_totals (self, TRUE);
  commit (self);
  return self->next_blob;
}

static void
keep_reading (GbEncoder *self, GbBatch *kept, GbPair reading, gboolean is_last)
{
  kept->parts[0][kept->n_rows] = reading.key;
  kept->parts[1][kept->n_rows] = reading.value;
  if (++kept->n_rows == GB_CHUNK_ROWS || is_last)
    {
      write_job (self, &(GbChunk){ .kind = GB_CHUNK_OF_CLOCK }, kept);
      kept->n_rows = 0;
    }
}

/* Writes the first and last readings of @chunks anew, and those that hold at one of @starts. */
static void
thin_clock (GbEncoder *self, GArray *chunks, const GArray *starts)
{
  g_autoptr (GbBatch) old = gb_batch_new (), kept = gb_batch_new ();
  GbPair last = { 0 };
  guint at = 0;

  g_array_sort (chunks, gb_chunk_compare_starts);
  for (guint i = 0;
       i < chunks->len && gb_encoder_read_back (self, &g_array_index (chunks, GbChunk, i), 2, old);
       i++)
    for (guint row = i == 0; row < g_array_index (chunks, GbChunk, i).n_rows; row++)
      {
        guint before = at;

        while (at < starts->len && g_array_index (starts, GbPair, at).key < old->parts[0][row])
          at++;
        if (at > before || last.key == 0)
          keep_reading (self, kept, last, FALSE);
        last = (GbPair){ old->parts[0][row], old->parts[1][row] };
      }
  keep_reading (self, kept, last, TRUE);
}

void
gb_encoder_forget (GbEncoder *self, guint64 blob, GbTick tick, const GArray *starts)
{
  g_autoptr (GArray) clock = g_array_new (FALSE, FALSE, sizeof (GbChunk));
  guint n_kept = 1;

  wait_for_thread (self);
  for (guint i = 1; i < self->chunks->len; i++)
    {
      GbChunk chunk = g_array_index (self->chunks, GbChunk, i);
      Forgotten forgotten = { chunk.first_blob, gb_chunk_count_columns (chunk.kind),
                              self->next_blob };

      if (chunk.kind == GB_CHUNK_OF_CLOCK ? chunk.max_start >= tick : chunk.first_blob >= blob)
        {
          g_array_index (self->chunks, GbChunk, n_kept++) = chunk;
          continue;
        }
      g_array_append_val (self->forgotten, forgotten);
      if (chunk.kind == GB_CHUNK_OF_CLOCK)
        g_array_append_val (clock, chunk);
    }
  g_array_set_size (self->chunks, n_kept);
  thin_clock (self, clock, starts);
  commit (self);
}

gboolean
gb_encoder_finish (GbEncoder *self, const GbCatalog *catalog, const GbExtent *extent,
                   GError **error)
{
  g_autoptr (GArray) extents = gb_array_new_numbered (sizeof *extent);
  GbContents contents = { *catalog, self->chunks, g_array_append_vals (extents, extent, 1) };

  gb_encoder_submit_records (self, GB_CHUNK_OF_STACKS, catalog->stacks);
  gb_encoder_submit_records (self, GB_CHUNK_OF_KEYS, catalog->keys);
  gb_encoder_submit_records (self, GB_CHUNK_OF_AMOUNTS, catalog->amounts);
  stop_thread (self);
  if (!self->is_head)
    write_all_totals (self, FALSE);
  if (self->is_growing && delete_blobs (self, G_MININT64, -1))
    delete_forgotten (self);
  return gb_encoder_check (self, error)
         && gb_schema_finish (self->db, &gb_format_newest, &contents, error);
}
