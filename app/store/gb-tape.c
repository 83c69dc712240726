/* gb-tape.c: finding a store's tapes, and reading their reels. */
#include "store/gb-tape.h"

#include "store/gb-reader-private.h"

#define MOST_BYTES (2 * GB_BYTES_LIMIT)   /* each block is there twice */
#define HARMLESS_SIZE ((guint64) 1 << 26) /* no file has enough such steps to overflow a sum */

static gboolean
is_of_tape (const GbChunk *chunk, GbLayer layer)
{
  return (chunk->kind == GB_CHUNK_OF_STEPS || chunk->kind == GB_CHUNK_OF_KINDS)
         && chunk->layer == layer && chunk->shift != GB_TAPE_SEAL;
}

static gboolean
list_reels (const GArray *chunks, GbLayer layer, GbTick n_ticks, GArray *reels)
{
  GbReel reel = { 0 };
  guint64 bytes = 0, before = 0;
  GbTick tick = 0;

  for (guint i = 1; i < chunks->len; i++)
    {
      const GbChunk *chunk = &g_array_index (chunks, GbChunk, i);

      if (!is_of_tape (chunk, layer))
        continue;
      if (chunk->kind == GB_CHUNK_OF_STEPS)
        {
          if (reel.n_chunks == GB_CHUNKS_PER_REEL || (reel.n_chunks > 0 && chunk->min_start != tick)
              || chunk->max_start < chunk->min_start || chunk->max_start >= n_ticks
              || chunk->bytes > MOST_BYTES - bytes)
            return FALSE;
          reel.chunks[reel.n_chunks++] = chunk;
          tick = chunk->max_start;
          bytes += chunk->bytes;
          continue;
        }
      if (reel.n_chunks == 0 || chunk->n_rows > GB_KINDS_PER_REEL || chunk->bytes != bytes - before
          || chunk->min_start != reel.chunks[0]->min_start || chunk->max_start != tick)
        return FALSE;
      reel.kinds = chunk;
      g_array_append_val (reels, reel);
      reel.n_chunks = 0;
      before = bytes;
    }
  return reel.n_chunks == 0;
}

static int
compare_reels (gconstpointer a, gconstpointer b)
{
  return gb_chunk_compare_starts (((const GbReel *) a)->kinds, ((const GbReel *) b)->kinds);
}

/* The first reels are written later. */
static gboolean
order_reels (GArray *reels)
{
  g_array_sort (reels, compare_reels);
  for (guint i = 1; i < reels->len; i++)
    if (g_array_index (reels, GbReel, i).kinds->min_start
        < g_array_index (reels, GbReel, i - 1).kinds->max_start)
      return FALSE;
  return TRUE;
}

GArray *
gb_tape_list_reels (const GArray *chunks, GbLayer layer, GbTick n_ticks)
{
  g_autoptr (GArray) reels = g_array_new (FALSE, FALSE, sizeof (GbReel));

  return list_reels (chunks, layer, n_ticks, reels) && order_reels (reels)
             ? g_steal_pointer (&reels)
             : NULL;
}

static guint32
find_root (guint32 *kin, guint32 key)
{
  while (kin[key] != key)
    key = kin[key] = kin[kin[key]];
  return key;
}

static gboolean
find_kin (GbReader *reader, GError **error)
{
  GbStore *self = reader->store;
  guint n_keys = self->catalog->keys->len;

  self->kin = g_new (guint32, n_keys);
  for (guint key = 0; key < n_keys; key++)
    self->kin[key] = key;
  for (guint i = 1; i < self->contents.chunks->len; i++)
    {
      const GbChunk *chunk = &g_array_index (self->contents.chunks, GbChunk, i);
      const guint64 *keys;

      if (chunk->kind != GB_CHUNK_OF_KIN)
        continue;
      if (!(keys = gb_reader_read_scratch (reader, chunk, error)))
        return FALSE;
      if (!gb_all_within (keys, 2 * (gsize) chunk->n_rows, 0, n_keys - 1))
        return gb_schema_damaged (error, _ ("a value is out of range"));
      for (guint row = 0; row < chunk->n_rows; row++)
        {
          guint32 one = find_root (self->kin, keys[row]);
          guint32 other = find_root (self->kin, keys[chunk->n_rows + row]);

          self->kin[MAX (one, other)] = MIN (one, other);
        }
    }
  for (guint key = 0; key < n_keys; key++)
    self->kin[key] = self->kin[self->kin[key]];
  return TRUE;
}

gboolean
gb_reader_find_tapes (GbReader *reader, GError **error)
{
  GbStore *self = reader->store;
  gboolean has_any = FALSE;

  /* One that was given up, or is still being written, has no seal. */
  for (guint i = 1; i < self->contents.chunks->len; i++)
    {
      const GbChunk *chunk = &g_array_index (self->contents.chunks, GbChunk, i);

      if (chunk->kind != GB_CHUNK_OF_KINDS || chunk->shift != GB_TAPE_SEAL
          || self->tapes[chunk->layer] != NULL)
        continue;
      has_any = TRUE;
      self->tapes[chunk->layer] =
          gb_tape_list_reels (self->contents.chunks, chunk->layer, self->extent.n_ticks);
      if (!GB_LAYER_HAS_BLOCK_EVENTS (chunk->layer) || self->tapes[chunk->layer] == NULL)
        return gb_schema_damaged (error, _ ("a value is out of range"));
    }
  return !has_any || find_kin (reader, error);
}

const GArray *
gb_store_get_tape (GbStore *self, GbLayer layer)
{
  return self->tapes[layer];
}

const guint32 *
gb_store_get_kin (GbStore *self)
{
  return self->kin;
}

gboolean
gb_reader_read_kinds (GbReader *self, const GbReel *reel, GbKinds *kinds, GError **error)
{
  guint64 *values = gb_reader_read_scratch (self, reel->kinds, error);
  gsize n = reel->kinds->n_rows;
  unsigned __int128 bytes = 0;

  if (values == NULL)
    return FALSE;
  *kinds = (GbKinds){ n, values, values + n, values + 2 * n, { values + 3 * n, values + 4 * n } };
  if (!gb_all_within (kinds->keys, n, 0, self->store->catalog->keys->len - 1)
      || !gb_all_within (kinds->sizes, n, 0, GB_SIZE_LIMIT - 1)
      || !gb_all_within (kinds->gaps, n, 0, GB_GAP_LIMIT - 1)
      || !gb_all_within (kinds->counts[0], 2 * n, 0, (guint64) reel->n_chunks * GB_CHUNK_ROWS))
    return gb_schema_damaged (error, _ ("a value is out of range"));
  for (gsize i = 0; i < n; i++)
    {
      values[i] = self->store->kin[values[i]];
      kinds->largest = MAX (kinds->largest, kinds->sizes[i]);
      bytes += (unsigned __int128) kinds->sizes[i] * (kinds->counts[0][i] + kinds->counts[1][i]);
    }
  return bytes == reel->kinds->bytes || gb_schema_damaged (error, _ ("a value is out of range"));
}

static guint64
add_sizes (const GbKinds *kinds, const guint16 *steps, gsize n)
{
  guint64 bytes = 0;

  for (gsize i = 0; i < n; i++)
    bytes += kinds->sizes[steps[i] / 2];
  return bytes;
}

gboolean
gb_reader_read_steps (GbReader *self, const GbChunk *chunk, const GbKinds *kinds, guint16 *steps,
                      GError **error)
{
  int highest;

  if (!gb_reader_fetch (self, chunk->first_blob, error))
    return FALSE;
  highest =
      gb_codec_decode_short (self->codec, chunk->first_blob, self->blob, steps, chunk->n_rows);
  if (highest < 0)
    return gb_schema_damaged (error, _ ("a checksum is wrong"));
  return ((guint) highest / 2 < kinds->n
          && (kinds->largest <= HARMLESS_SIZE
              || add_sizes (kinds, steps, chunk->n_rows) == chunk->bytes))
         || gb_schema_damaged (error, _ ("a value is out of range"));
}
