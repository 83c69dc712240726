/* gb-clock.c: between ticks and times.
 *
 * The clock lists the ticks at which the time changes, and both columns rise strictly.  It can be
 * as long as the trace, so only some of its chunks are kept decoded, and look-ups go in order.  The
 * edges of the levels' bins, which are those of most graphs, may be stored apart.
 */
#include "store/gb-clock.h"

#include "base/containers/gb-sort.h"
#include "store/gb-reader-private.h"

/* A position in the clock that only moves forward. */
typedef struct
{
  GbReader *reader;
  guint index; /* of the chunk */
  GBytes *columns;
  const guint64 *ticks;
  const guint64 *times;
  gsize n;
  gsize at;
} Position;

static void
position_clear (Position *self)
{
  g_clear_pointer (&self->columns, g_bytes_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Position, position_clear)

static GBytes *
decode (GbReader *reader, const GbChunk *chunk, GError **error)
{
  gsize n = chunk->n_rows;
  g_autofree guint64 *values = g_new (guint64, 2 * n);
  gboolean sound;

  if (!gb_reader_read_columns (reader, chunk, 2, values, error))
    return NULL;
  sound = values[0] == chunk->min_start && values[n - 1] == chunk->max_start
          && values[n] == chunk->min_end && values[2 * n - 1] == chunk->max_end;
  for (gsize i = 1; i < n; i++)
    sound &= (values[i] > values[i - 1]) & (values[n + i] > values[n + i - 1]);
  if (!sound)
    {
      gb_schema_damaged (error, _ ("a value is out of range"));
      return NULL;
    }
  return g_bytes_new_take (g_steal_pointer (&values), 2 * n * sizeof (guint64));
}

static gboolean
position_load (Position *self, guint index, GError **error)
{
  GbStore *store = self->reader->store;
  const GbChunk *chunk = store->clock->pdata[index];
  guint slot = index % GB_CLOCK_CACHE_SIZE;

  if (self->columns != NULL && self->index == index)
    return TRUE;
  position_clear (self);

  g_mutex_lock (&store->lock);
  if (store->clock_cache[slot].chunk == chunk)
    self->columns = g_bytes_ref (store->clock_cache[slot].columns);
  g_mutex_unlock (&store->lock);
  if (self->columns == NULL)
    {
      if (!(self->columns = decode (self->reader, chunk, error)))
        return FALSE;
      g_mutex_lock (&store->lock);
      g_clear_pointer (&store->clock_cache[slot].columns, g_bytes_unref);
      store->clock_cache[slot].chunk = chunk;
      store->clock_cache[slot].columns = g_bytes_ref (self->columns);
      g_mutex_unlock (&store->lock);
    }

  self->index = index;
  self->n = chunk->n_rows;
  self->ticks = g_bytes_get_data (self->columns, NULL);
  self->times = self->ticks + self->n;
  self->at = 0;
  return TRUE;
}

/* The last index from @at on whose value is at most @wanted, or @at. */
static inline gsize
gallop (const guint64 *values, gsize n, gsize at, guint64 wanted)
{
  gsize step = 1;

  for (; at + step < n && values[at + step] <= wanted; step *= 2)
    at += step;
  while ((step /= 2) > 0)
    if (at + step < n && values[at + step] <= wanted)
      at += step;
  return at;
}

static guint64 *
read_bins (GbReader *reader, GError **error)
{
  const GbChunk *chunk = reader->store->bins;
  g_autofree guint64 *ticks = g_new (guint64, chunk->n_rows);

  return gb_reader_read_columns (reader, chunk, 1, ticks, error)
                 && (gb_all_within (ticks, chunk->n_rows, 0, reader->store->extent.n_ticks)
                     || gb_schema_damaged (error, _ ("a value is out of range")))
             ? g_steal_pointer (&ticks)
             : NULL;
}

gboolean
gb_clock_find_ticks (GbReader *reader, const gint64 *times, GbTick *ticks, gsize n, GError **error)
{
  const GPtrArray *clock = reader->store->clock;
  g_auto (Position) position = { .reader = reader };
  const GbChunk *bins = reader->store->bins;
  g_autofree guint64 *bin_ticks = NULL;
  guint index = 0;

  for (gsize i = 0; i < n; i++)
    {
      guint64 time = MAX (times[i], 0);

      if (bins != NULL && time >> bins->shift < bins->n_rows
          && time >> bins->shift << bins->shift == time)
        {
          if (bin_ticks == NULL && !(bin_ticks = read_bins (reader, error)))
            return FALSE;
          ticks[i] = bin_ticks[time >> bins->shift];
          continue;
        }
      while (index < clock->len && ((const GbChunk *) clock->pdata[index])->max_end < time)
        index++;
      if (index == clock->len)
        {
          ticks[i] = reader->store->extent.n_ticks;
          continue;
        }
      if (!position_load (&position, index, error))
        return FALSE;
      position.at = gallop (position.times, position.n, position.at, time);
      ticks[i] = position.ticks[position.at + (position.times[position.at] < time)];
    }
  /* Only a file whose bins contradict its clock needs this. */
  for (gsize i = 1; i < n; i++)
    ticks[i] = MAX (ticks[i], ticks[i - 1]);
  return TRUE;
}

gboolean
gb_clock_find_edges (GbReader *reader, const gint64 *times, GbTick *ticks, gsize n, GError **error)
{
  const GbExtent *extent = &reader->store->extent;
  gsize before = 0, beyond;

  while (before < n && times[before] < (gint64) extent->duration)
    before++;
  for (beyond = before; beyond < n && times[beyond] == (gint64) extent->duration;)
    beyond++;
  if (!gb_clock_find_ticks (reader, times, ticks, n, error))
    return FALSE;
  for (gsize i = 0; i < n; i++)
    ticks[i] = i < before   ? MIN (ticks[i], extent->end_tick)
               : i < beyond ? extent->end_tick
                            : MAX (ticks[i], extent->end_tick);
  for (gsize i = 0; i < n; i++)
    ticks[i] = MAX (ticks[i], extent->kept_tick);
  return TRUE;
}

gboolean
gb_clock_find_times (GbReader *reader, const GbTick *ticks, gint64 *times, gsize n, GError **error)
{
  const GPtrArray *clock = reader->store->clock;
  g_autofree GbPair *order = g_new (GbPair, n);
  g_auto (Position) position = { .reader = reader };
  gsize n_wanted = 0;
  guint index = 0;

  for (gsize i = 0; i < n; i++)
    if (ticks[i] == GB_TICK_NEVER)
      times[i] = GB_TICK_NEVER;
    else
      order[n_wanted++] = (GbPair){ ticks[i], i };
  gb_sort_pairs (order, n_wanted);

  for (gsize i = 0; i < n_wanted; i++)
    {
      while (index + 1 < clock->len
             && ((const GbChunk *) clock->pdata[index + 1])->min_start <= order[i].key)
        index++;
      if (!position_load (&position, index, error))
        return FALSE;
      position.at = gallop (position.ticks, position.n, position.at, order[i].key);
      times[order[i].value] = position.times[position.at];
    }
  return TRUE;
}
