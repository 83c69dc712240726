/* gb-past.c: the part of a tape that comes before the trace proved long enough for one.
 *
 * The rows are read back for one window of ticks at a time, and each step is put at its tick.
 */
#include "store/writer/gb-past-private.h"

#include "base/containers/gb-memory.h"
#include "base/containers/gb-sort.h"

#define LOOK_AHEAD 24
#define SIZE_SHIFT 34
#define IS_THERE ((guint64) 1 << 33)
#define IS_END ((guint64) 1 << 32)

typedef struct
{
  GbTick from;
  GbTick length;
  guint64 *words; /* for each tick: size, IS_THERE, IS_END and key; or 0 */
  GArray *others; /* GbPairs for steps that share a tick or are large: offset and flags, and size */
} Window;

static inline void
put (Window *self, GbTick tick, guint64 key, guint64 size)
{
  GbTick offset = tick - self->from;

  if (offset >= self->length)
    return;
  if (G_LIKELY (self->words[offset] == 0 && size >> (64 - SIZE_SHIFT) == 0))
    self->words[offset] = size << SIZE_SHIFT | IS_THERE | key;
  else
    g_array_append_vals (self->others, &(GbPair){ offset << SIZE_SHIFT | key, size }, 1);
}

static gboolean
fill (Window *self, GbEncoder *encoder, GbLayer layer, GbBatch *batch)
{
  g_autoptr (GArray) chunks = gb_encoder_copy_directory (encoder);
  guint64 *const *parts = batch->parts, *starts = parts[GB_PART_START], *ends = parts[GB_PART_END];

  for (guint i = 1; i < chunks->len; i++)
    {
      const GbChunk *chunk = &g_array_index (chunks, GbChunk, i);
      gboolean has_ends =
          chunk->max_end >= self->from && chunk->min_end < self->from + self->length;

      if (chunk->kind != GB_CHUNK_OF_ROWS || chunk->layer != layer)
        continue;
      if (!has_ends
          && (chunk->max_start < self->from || chunk->min_start >= self->from + self->length))
        continue;
      if (!gb_encoder_read_back (encoder, chunk, GB_PART_SIZE + 1, batch))
        return FALSE;
      for (guint row = 0; row < chunk->n_rows && chunk->tier <= GB_TIER_LONG; row++)
        starts[row] = ends[row] - starts[row];
      for (guint row = 0; row < chunk->n_rows; row++)
        {
          GbTick ahead = starts[MIN (row + LOOK_AHEAD, chunk->n_rows - 1)] - self->from;

          __builtin_prefetch (&self->words[MIN (ahead, self->length - 1)], 1);
          put (self, starts[row], parts[GB_PART_KEY][row], parts[GB_PART_SIZE][row]);
          put (self, ends[row], IS_END | parts[GB_PART_KEY][row], parts[GB_PART_SIZE][row]);
        }
    }
  gb_sort_pairs ((GbPair *) self->others->data, self->others->len);
  return TRUE;
}

static gboolean
play (const Window *self, GbTaper *taper)
{
  const GbPair *others = (const GbPair *) self->others->data;
  gboolean goes_on = TRUE;
  guint at = 0;

  for (GbTick offset = 0; goes_on && offset < self->length; offset++)
    {
      guint64 word = self->words[offset];

      if (word != 0)
        goes_on = gb_taper_add (taper, self->from + offset, word, word >> SIZE_SHIFT,
                                (word & IS_END) != 0);
      for (; goes_on && at < self->others->len && others[at].key >> SIZE_SHIFT == offset; at++)
        goes_on = gb_taper_add (taper, self->from + offset, others[at].key, others[at].value,
                                (others[at].key & IS_END) != 0);
    }
  return goes_on;
}

gboolean
gb_tape_past (GbEncoder *encoder, GbLayer layer, GbTick from, const GArray *live)
{
  g_autoptr (GArray) others = g_array_new (FALSE, FALSE, sizeof (GbPair));
  g_autofree guint64 *words = gb_new_large (guint64, GB_PAST_WINDOW);
  g_autoptr (GbBatch) batch = gb_batch_new ();
  GbTaper *taper = gb_taper_new (encoder, layer, from);
  Window window = { from, GB_PAST_WINDOW, words, others };
  gboolean goes_on;

  memset (words, 0, GB_PAST_WINDOW * sizeof *words);
  for (guint i = 0; live != NULL && i < live->len; i++)
    {
      const GbBlock *block = &g_array_index (live, GbBlock, i);

      put (&window, block->start, block->key, block->size);
    }
  if ((goes_on = fill (&window, encoder, layer, batch) && play (&window, taper)))
    gb_taper_flush (taper);
  gb_taper_free (taper);
  return goes_on;
}
