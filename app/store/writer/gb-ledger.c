/* gb-ledger.c: ticks, the clock, and the outstanding bytes of each layer over time.
 *
 * The length of the trace is unknown until its end, so the bins of the levels start a nanosecond
 * wide and merge in pairs whenever they run out.
 */
#include "store/writer/gb-ledger-private.h"

static void
append_clock (GbLedger *self)
{
  if (self->clock == NULL)
    self->clock = gb_encoder_take_batch (self->encoder);
  self->clock->parts[0][self->clock->n_rows] = self->next_tick;
  self->clock->parts[1][self->clock->n_rows] = self->time;
  self->clock_time = self->time;
  if (++self->clock->n_rows == GB_CHUNK_ROWS)
    gb_encoder_submit (self->encoder, (GbChunk){ .kind = GB_CHUNK_OF_CLOCK },
                       g_steal_pointer (&self->clock));
}

void
gb_ledger_init (GbLedger *self, GbEncoder *encoder)
{
  *self = (GbLedger){ .encoder = encoder };
  append_clock (self);
  self->next_tick = 1;
}

void
gb_ledger_clear (GbLedger *self)
{
  for (guint layer = 0; layer < GB_N_LAYERS; layer++)
    for (guint tier = 0; tier < GB_N_TIERS; tier++)
      g_clear_pointer (&self->batches[layer][tier], gb_batch_free);
  for (guint layer = 0; layer < G_N_ELEMENTS (self->levels); layer++)
    {
      g_free (self->levels[layer].highs);
      g_free (self->levels[layer].lasts);
    }
  g_clear_pointer (&self->clock, gb_batch_free);
  gb_encoder_free (self->encoder);
}

/* Finishes the bins before @bin. */
static void
close_bins (GbLedger *self, guint bin)
{
  for (GbLevel *level = self->levels; level < self->levels + G_N_ELEMENTS (self->levels); level++)
    {
      if (level->highs == NULL && level->high == 0 && level->initial == 0)
        continue;
      if (level->highs == NULL)
        {
          level->highs = g_new0 (gint64, GB_LEVEL_BINS);
          level->lasts = g_new0 (gint64, GB_LEVEL_BINS);
        }
      for (guint i = self->bin; i < bin; i++)
        {
          level->highs[i] = level->high;
          level->lasts[i] = level->high = level->now;
        }
    }
  self->bin = bin;
}

static void
move_to_bin_of (GbLedger *self, gint64 time)
{
  while (time >> self->shift >= GB_LEVEL_BINS)
    {
      close_bins (self, GB_LEVEL_BINS);
      for (guint layer = 0; layer < G_N_ELEMENTS (self->levels); layer++)
        for (guint i = 0; self->levels[layer].highs != NULL && i < GB_LEVEL_BINS / 2; i++)
          {
            GbLevel *level = &self->levels[layer];

            level->highs[i] = MAX (level->highs[2 * i], level->highs[2 * i + 1]);
            level->lasts[i] = level->lasts[2 * i + 1];
          }
      self->bin = GB_LEVEL_BINS / 2;
      self->shift++;
    }
  if (time >> self->shift > self->bin)
    close_bins (self, time >> self->shift);
}

void
gb_ledger_advance_clock (GbLedger *self)
{
  append_clock (self);
  move_to_bin_of (self, self->time);
}

void
gb_ledger_submit (GbLedger *self, GbLayer layer, GbTier tier)
{
  gb_encoder_submit (self->encoder,
                     (GbChunk){ .kind = GB_CHUNK_OF_ROWS, .layer = layer, .tier = tier },
                     g_steal_pointer (&self->batches[layer][tier]));
}

void
gb_ledger_begin_exit (GbLedger *self)
{
  if (self->exits_end == self->next_tick)
    return;
  self->exits_begin = self->next_tick;
  self->time_before_exits = self->clock_time;
  for (guint layer = 0; layer < G_N_ELEMENTS (self->levels); layer++)
    self->levels[layer].at_exits = self->levels[layer].now;
}

void
gb_ledger_end_exit (GbLedger *self)
{
  self->exits_end = self->next_tick;
}

void
gb_ledger_extend (GbLedger *self)
{
  self->extended_to = self->time;
  self->exits_end = 0;
}

static void
submit_levels (GbLedger *self, const GbExtent *extent)
{
  guint n_bins;

  move_to_bin_of (self, extent->duration - 1);
  close_bins (self, self->bin + 1);
  n_bins = ((extent->duration - 1) >> self->shift) + 1;

  for (guint layer = 0; layer < G_N_ELEMENTS (self->levels); layer++)
    {
      GbLevel *level = &self->levels[layer];
      GbBatch *batch;

      if (level->highs == NULL)
        continue;
      if (extent->end_tick < extent->n_ticks)
        level->lasts[n_bins - 1] = level->at_exits;
      batch = gb_encoder_take_batch (self->encoder);
      batch->n_rows = n_bins;
      for (guint i = 0; i < n_bins; i++)
        {
          batch->parts[0][i] = level->highs[i] + level->initial;
          batch->parts[1][i] = level->lasts[i] + level->initial;
        }
      gb_encoder_submit (
          self->encoder,
          (GbChunk){ .kind = GB_CHUNK_OF_LEVELS, .layer = layer, .shift = self->shift }, batch);
    }
}

gboolean
gb_ledger_finish (GbLedger *self, const GbCatalog *catalog, GError **error)
{
  gboolean ends_in_exits = self->exits_end == self->next_tick;
  gint64 last = ends_in_exits ? self->time_before_exits : self->clock_time;
  GbExtent extent = {
    .n_ticks = self->next_tick,
    .end_tick = ends_in_exits ? self->exits_begin : self->next_tick,
    .duration = MAX (last, self->extended_to) + 1,
  };

  for (guint layer = 0; layer < GB_N_LAYERS; layer++)
    for (guint tier = 0; tier < GB_N_TIERS; tier++)
      if (self->batches[layer][tier] != NULL)
        gb_ledger_submit (self, layer, tier);
  if (self->clock != NULL)
    gb_encoder_submit (self->encoder, (GbChunk){ .kind = GB_CHUNK_OF_CLOCK },
                       g_steal_pointer (&self->clock));
  submit_levels (self, &extent);
  return gb_encoder_finish (self->encoder, catalog, &extent, error);
}
