/* gb-reader.c: the chunks of an open store, decoded and checked.
 *
 * Checksums catch accidents.  The checks here also catch a file that was made to mislead, so that
 * the analysis can index by key and by tick, and add up sizes, without looking again.
 */
#include "base/gb-simd.h"
#include "store/gb-reader-private.h"

const GArray *
gb_store_get_groups (GbStore *self, GbLayer layer)
{
  return self->groups[layer];
}

gint64
gb_store_get_duration (GbStore *self)
{
  return self->extent.duration;
}

gint64
gb_store_get_kept_from (GbStore *self)
{
  return self->extent.kept_from;
}

GbReader *
gb_reader_new (GbStore *store)
{
  GbReader *self = g_new0 (GbReader, 1);

  self->store = store;
  self->codec = gb_codec_new ();
  self->blob = g_byte_array_new ();
  self->columns = g_array_new (FALSE, FALSE, sizeof (guint64));
  return self;
}

void
gb_reader_free (GbReader *self)
{
  gb_codec_free (self->codec);
  g_byte_array_unref (self->blob);
  g_array_unref (self->columns);
  g_free (self);
}

gboolean
gb_reader_fetch (GbReader *self, guint64 id, GError **error)
{
  return gb_blobs_read (self->store->blobs, id, self->blob, error);
}

static gboolean
read_column (GbReader *self, const GbChunk *chunk, guint column, guint64 *values, GError **error)
{
  guint64 id = chunk->first_blob + column;

  return gb_reader_fetch (self, id, error)
         && (gb_codec_decode (self->codec, id, self->blob, values, chunk->n_rows)
             || gb_schema_damaged (error, _ ("a checksum is wrong")));
}

gboolean
gb_reader_read_columns (GbReader *self, const GbChunk *chunk, guint n_columns, guint64 *values,
                        GError **error)
{
  for (guint column = 0; column < n_columns; column++)
    if (!read_column (self, chunk, column, values + (gsize) column * chunk->n_rows, error))
      return FALSE;
  return TRUE;
}

/* Both bounds are below 2^63, so a value outside them sets the top bit of a difference. */
GB_VECTORIZED static gboolean
all_within (const guint64 *values, gsize n, guint64 min, guint64 max)
{
  guint64 outside = 0;

  for (gsize i = 0; i < n; i++)
    outside |= values[i] | (values[i] - min) | (max - values[i]);
  return outside >> 63 == 0;
}

gboolean
gb_all_within (const guint64 *values, gsize n, guint64 min, guint64 max)
{
  return all_within (values, n, min, max);
}

GB_VECTORIZED static guint64
sum_of (const guint64 *values, gsize n)
{
  guint64 sum = 0;

  for (gsize i = 0; i < n; i++)
    sum += values[i];
  return sum;
}

GB_VECTORIZED static gboolean
restore_starts (guint64 *restrict starts, const guint64 *restrict ends, gsize n)
{
  guint64 negative = 0;

  for (gsize i = 0; i < n; i++)
    {
      negative |= starts[i];
      starts[i] = ends[i] - starts[i];
    }
  return negative >> 63 == 0;
}

static gboolean
check_part (GbReader *self, const GbChunk *chunk, GbPart part, const guint64 *values)
{
  gsize n = chunk->n_rows;

  switch (part)
    {
    case GB_PART_START:
      return all_within (values, n, chunk->min_start, chunk->max_start);
    case GB_PART_END:
      return all_within (values, n, chunk->min_end, chunk->max_end);
    case GB_PART_KEY:
    case GB_PART_FREE_KEY:
      return all_within (values, n, 0, self->store->catalog->keys->len - 1);
    case GB_PART_SIZE:
      return all_within (values, n, 0, GB_SIZE_LIMIT - 1) && sum_of (values, n) == chunk->bytes;
    case GB_PART_FLAGS:
      return all_within (values, n, 0, (1 << GB_FLAG_BITS) - 1);
    case GB_PART_METADATA:
      return !GB_LAYER_IS_WEIGHTED (chunk->layer) || all_within (values, n, 0, GB_COUNT_LIMIT - 1);
    default:
      return TRUE;
    }
}

gboolean
gb_reader_read_rows (GbReader *self, const GbChunk *chunk, guint parts, GbBatch *batch,
                     GError **error)
{
  gboolean by_lifetime = chunk->tier <= GB_TIER_LONG && parts & GB_PART_BIT (GB_PART_START);

  if (by_lifetime)
    parts |= GB_PART_BIT (GB_PART_END);
  batch->n_rows = chunk->n_rows;

  /* Backwards, so that the ends are there when the starts need them. */
  for (int part = GB_N_PARTS - 1; part >= 0; part--)
    {
      guint64 *values = batch->parts[part];

      if (!(parts & GB_PART_BIT (part)))
        continue;
      if (!read_column (self, chunk, part, values, error))
        return FALSE;
      if ((part == GB_PART_START && by_lifetime
           && !restore_starts (values, batch->parts[GB_PART_END], chunk->n_rows))
          || !check_part (self, chunk, part, values))
        return gb_schema_damaged (error, _ ("a value is out of range"));
    }
  return TRUE;
}

guint64 *
gb_reader_read_scratch (GbReader *self, const GbChunk *chunk, GError **error)
{
  guint n_columns = gb_chunk_count_columns (chunk->kind);
  guint64 *values = (guint64 *) g_array_set_size (self->columns, n_columns * chunk->n_rows)->data;

  return gb_reader_read_columns (self, chunk, n_columns, values, error) ? values : NULL;
}

gboolean
gb_reader_read_totals (GbReader *self, const GbChunk *chunk, GbTotalsBatch *totals, GError **error)
{
  const guint64 *values = gb_reader_read_scratch (self, chunk, error);
  gsize n = chunk->n_rows;

  if (values == NULL)
    return FALSE;
  *totals = (GbTotalsBatch){ n, values, values + n, values + 2 * n, values + 3 * n };
  return (check_part (self, chunk, GB_PART_KEY, totals->keys)
          && check_part (self, chunk, GB_PART_FLAGS, totals->flags)
          && all_within (totals->counts, n, 1, (guint64) chunk->covers * GB_CHUNK_ROWS)
          && all_within (totals->sizes, n, 0, chunk->bytes)
          && sum_of (totals->sizes, n) == chunk->bytes)
         || gb_schema_damaged (error, _ ("a value is out of range"));
}

gboolean
gb_reader_read_levels (GbReader *self, GbLayer layer, GbLevels *levels, GError **error)
{
  const GbChunk *chunk = self->store->levels[layer];
  const guint64 *values;

  *levels = (GbLevels){ 0 };
  if (chunk == NULL)
    return TRUE;
  if (!(values = gb_reader_read_scratch (self, chunk, error)))
    return FALSE;
  *levels = (GbLevels){ chunk->n_rows, chunk->shift, values, values + chunk->n_rows };
  return all_within (values, 2 * chunk->n_rows, 0, GB_BYTES_LIMIT)
         || gb_schema_damaged (error, _ ("a value is out of range"));
}
