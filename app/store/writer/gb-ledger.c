/* gb-ledger.c: ticks, the clock, and the outstanding bytes of each layer over time.
 *
 * The length of the trace is unknown until its end, so the bins of the levels start a nanosecond
 * wide and merge in pairs whenever they run out.
 */
#include "store/writer/gb-ledger-private.h"

#include "base/containers/gb-containers.h"
#include "store/writer/gb-past-private.h"

void
gb_ledger_add_reading (GbLedger *self, GbTick tick, gint64 time)
{
  if (self->clock == NULL)
    self->clock = gb_encoder_take_batch (self->encoder);
  self->clock->parts[0][self->clock->n_rows] = tick;
  self->clock->parts[1][self->clock->n_rows] = time;
  self->clock_time = time;
  if (++self->clock->n_rows == GB_CHUNK_ROWS)
    gb_encoder_submit (self->encoder, (GbChunk){ .kind = GB_CHUNK_OF_CLOCK },
                       g_steal_pointer (&self->clock));
}

void
gb_ledger_init (GbLedger *self, GbEncoder *encoder)
{
  *self = (GbLedger){ .encoder = encoder, .bin_ticks = g_new0 (GbTick, GB_LEVEL_BINS + 1) };
  gb_ledger_add_reading (self, self->next_tick, self->time);
  self->next_tick = 1;
}

void
gb_ledger_begin_tapes (GbLedger *self)
{
  if (self->bin_ticks == NULL)
    return;
  for (guint layer = 0; layer < GB_N_LAYERS; layer++)
    if (GB_LAYER_HAS_BLOCK_EVENTS (layer))
      self->tapers[layer] = gb_taper_new (self->encoder, layer, self->next_tick);
  self->rekeys = gb_array_new_numbered (2 * sizeof (guint32));
  self->rekey_index = gb_intern_new (self->rekeys, 2 * sizeof (guint32));
}

void
gb_ledger_drop_tapes (GbLedger *self)
{
  for (guint layer = 0; layer < GB_N_LAYERS; layer++)
    g_clear_pointer (&self->tapers[layer], gb_taper_free);
  g_clear_pointer (&self->bin_ticks, g_free);
  g_clear_pointer (&self->rekey_index, gb_intern_free);
  g_clear_pointer (&self->rekeys, g_array_unref);
}

void
gb_ledger_note_rekey (GbLedger *self, guint32 from, guint32 to)
{
  if (from != to && self->rekeys != NULL)
    gb_intern_add (self->rekey_index, (guint32[]){ from, to });
}

gboolean
gb_ledger_has_past (const GbLedger *self, GbLayer layer)
{
  return self->tapers[layer] != NULL && self->tapers[layer]->n_steps_written > 0
         && self->past_taped[layer] < GB_FIRST_TAPED_TICK;
}

void
gb_ledger_tape_past (GbLedger *self, GbLayer layer, const GArray *live)
{
  gb_ledger_flush (self);
  gb_taper_flush (self->tapers[layer]);
  if (!gb_tape_past (self->encoder, layer, self->past_taped[layer], live))
    g_clear_pointer (&self->tapers[layer], gb_taper_free);
  self->past_taped[layer] += GB_PAST_WINDOW;
}

static gboolean
has_whole_tape (const GbLedger *self, GbLayer layer)
{
  return self->tapers[layer] != NULL && self->past_taped[layer] >= GB_FIRST_TAPED_TICK;
}

static void
finish_tapes (GbLedger *self)
{
  gboolean has_any = FALSE;

  for (guint layer = 0; layer < GB_N_LAYERS; layer++)
    {
      while (gb_ledger_has_past (self, layer))
        gb_ledger_tape_past (self, layer, NULL);
      if (!has_whole_tape (self, layer))
        continue;
      gb_taper_flush (self->tapers[layer]);
      gb_taper_seal (self->tapers[layer]);
      has_any = TRUE;
    }
  if (has_any)
    gb_encoder_submit_records (self->encoder, GB_CHUNK_OF_KIN, self->rekeys);
}

static GbBatch *
copy_batch (GbLedger *self, const GbBatch *batch, guint n_parts)
{
  GbBatch *copy;

  if (batch == NULL)
    return NULL;
  copy = gb_encoder_take_batch (self->encoder);
  copy->n_rows = batch->n_rows;
  for (guint part = 0; part < n_parts; part++)
    memcpy (copy->parts[part], batch->parts[part], batch->n_rows * sizeof (guint64));
  return copy;
}

void
gb_ledger_init_copy (GbLedger *self, const GbLedger *other, GbEncoder *encoder)
{
  *self = *other;
  self->encoder = encoder;
  memset (self->tapers, 0, sizeof self->tapers);
  self->bin_ticks = NULL;
  self->rekeys = NULL;
  self->rekey_index = NULL;
  self->clock = copy_batch (self, other->clock, 2);
  for (guint layer = 0; layer < GB_N_LAYERS; layer++)
    {
      GbLevel *level = &self->levels[layer];

      level->highs = g_memdup2 (level->highs, GB_LEVEL_BINS * sizeof (gint64));
      level->lasts = g_memdup2 (level->lasts, GB_LEVEL_BINS * sizeof (gint64));
      for (guint tier = 0; tier < GB_N_TIERS; tier++)
        {
          self->batches[layer][tier] = copy_batch (self, other->batches[layer][tier], GB_N_PARTS);
          if (g_steal_pointer (&self->slim_batches[layer][tier]) != NULL)
            gb_slim_batch_widen (other->slim_batches[layer][tier],
                                 self->batches[layer][tier] = gb_encoder_take_batch (encoder));
        }
    }
}

static void
pass_level (GbLevel *level, guint n_bins, GbState *state)
{
  GB_STATE_INDEX (state, level->now, GB_BYTES_LIMIT);
  GB_STATE_INDEX (state, level->high, GB_BYTES_LIMIT);
  GB_STATE_INDEX (state, level->at_exits, GB_BYTES_LIMIT);
  if (!gb_state_pass (state, level->highs != NULL, TRUE))
    return;
  if (level->highs == NULL)
    {
      level->highs = g_new0 (gint64, GB_LEVEL_BINS);
      level->lasts = g_new0 (gint64, GB_LEVEL_BINS);
    }
  for (guint i = 0; i < n_bins; i++)
    {
      GB_STATE_NUMBER (state, level->highs[i]);
      GB_STATE_NUMBER (state, level->lasts[i]);
    }
}

void
gb_ledger_pass_state (GbLedger *self, GbState *state)
{
  guint n_layers = gb_state_pass (state, GB_N_LAYERS, GB_N_LAYERS);

  GB_STATE_INDEX (state, self->bytes, GB_BYTES_LIMIT + 1);
  GB_STATE_NUMBER (state, self->n_refused);
  GB_STATE_INDEX (state, self->time, GB_TIME_LIMIT);
  GB_STATE_INDEX (state, self->extended_to, GB_TIME_LIMIT);
  GB_STATE_INDEX (state, self->time_before_exits, GB_TIME_LIMIT);
  GB_STATE_NUMBER (state, self->exits_begin);
  GB_STATE_NUMBER (state, self->exits_end);
  GB_STATE_INDEX (state, self->bin, GB_LEVEL_BINS);
  GB_STATE_INDEX (state, self->shift, 62);
  for (guint layer = 0; layer < n_layers; layer++)
    pass_level (&self->levels[layer], self->bin, state);
}

void
gb_ledger_clear (GbLedger *self)
{
  for (guint layer = 0; layer < GB_N_LAYERS; layer++)
    for (guint tier = 0; tier < GB_N_TIERS; tier++)
      {
        g_clear_pointer (&self->batches[layer][tier], gb_batch_free);
        g_clear_pointer (&self->slim_batches[layer][tier], g_free);
      }
  for (guint layer = 0; layer < G_N_ELEMENTS (self->levels); layer++)
    {
      g_free (self->levels[layer].highs);
      g_free (self->levels[layer].lasts);
    }
  g_clear_pointer (&self->clock, gb_batch_free);
  gb_ledger_drop_tapes (self);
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
  for (guint i = self->bin + 1; self->bin_ticks != NULL && i <= bin; i++)
    self->bin_ticks[i] = self->next_tick;
  self->bin = bin;
}

static void
move_to_bin_of (GbLedger *self, gint64 time)
{
  while (time >> self->shift >= GB_LEVEL_BINS)
    {
      guint n_pairs = (self->bin + 1) / 2;

      close_bins (self, 2 * n_pairs);
      for (guint layer = 0; layer < G_N_ELEMENTS (self->levels); layer++)
        for (guint i = 0; self->levels[layer].highs != NULL && i < n_pairs; i++)
          {
            GbLevel *level = &self->levels[layer];

            level->highs[i] = MAX (level->highs[2 * i], level->highs[2 * i + 1]);
            level->lasts[i] = level->lasts[2 * i + 1];
          }
      for (gsize i = 0; self->bin_ticks != NULL && i <= n_pairs; i++)
        self->bin_ticks[i] = self->bin_ticks[2 * i];
      self->bin = n_pairs;
      self->shift++;
    }
  if (time >> self->shift > self->bin)
    close_bins (self, time >> self->shift);
}

void
gb_ledger_advance_clock (GbLedger *self)
{
  gb_ledger_add_reading (self, self->next_tick, self->time);
  if (self->time >> self->shift != self->bin)
    move_to_bin_of (self, self->time);
}

void
gb_ledger_submit (GbLedger *self, GbLayer layer, GbTier tier)
{
  GbChunk chunk = { .kind = GB_CHUNK_OF_ROWS, .layer = layer, .tier = tier };

  if (self->slim_batches[layer][tier] != NULL)
    gb_encoder_submit_slim (self->encoder, chunk,
                            g_steal_pointer (&self->slim_batches[layer][tier]));
  else if (self->batches[layer][tier] != NULL)
    gb_encoder_submit (self->encoder, chunk, g_steal_pointer (&self->batches[layer][tier]));
}

/* A chunk of a tier that goes by lifetime begins slim, and widens for a row that does not fit. */
static GbBatch *
begin_batch (GbLedger *self, GbLayer layer, GbTier tier, const GbEntry *entry)
{
  GbSlimBatch *slim = g_steal_pointer (&self->slim_batches[layer][tier]);
  GbBatch *batch;

  if (slim == NULL && tier <= GB_TIER_LONG)
    {
      slim = gb_encoder_take_slim_batch (self->encoder);
      slim->first_end = entry->end;
      slim->has_addresses = entry->address != 0;
      if (gb_slim_batch_add (slim, entry))
        {
          self->slim_batches[layer][tier] = slim;
          return NULL;
        }
    }
  batch = self->batches[layer][tier] = gb_encoder_take_batch (self->encoder);
  if (slim != NULL)
    gb_slim_batch_widen (slim, batch);
  g_free (slim);
  return batch;
}

void
gb_ledger_add_row (GbLedger *self, GbLayer layer, GbTier tier, GbEntry entry)
{
  GbBatch *batch = self->batches[layer][tier] ?: begin_batch (self, layer, tier, &entry);
  guint row;

  if (batch == NULL)
    return;
  row = batch->n_rows++;
  batch->parts[GB_PART_START][row] = entry.start;
  batch->parts[GB_PART_END][row] = entry.end;
  batch->parts[GB_PART_KEY][row] = entry.key;
  batch->parts[GB_PART_SIZE][row] = entry.size;
  batch->parts[GB_PART_FLAGS][row] = entry.flags;
  batch->parts[GB_PART_ADDRESS][row] = entry.address;
  batch->parts[GB_PART_FREE_KEY][row] = entry.free_key;
  batch->parts[GB_PART_METADATA][row] = entry.metadata;
  if (row == GB_CHUNK_ROWS - 1)
    gb_ledger_submit (self, layer, tier);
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

  /* They spare a graph the reading of a long clock. */
  if (self->bin_ticks != NULL && extent->n_ticks > GB_CHUNK_ROWS)
    {
      GbBatch *batch = gb_encoder_take_batch (self->encoder);

      memcpy (batch->parts[0], self->bin_ticks, (batch->n_rows = n_bins) * sizeof (GbTick));
      gb_encoder_submit (self->encoder, (GbChunk){ .kind = GB_CHUNK_OF_BINS, .shift = self->shift },
                         batch);
    }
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

void
gb_ledger_flush (GbLedger *self)
{
  for (guint layer = 0; layer < GB_N_LAYERS; layer++)
    for (guint tier = 0; tier < GB_N_TIERS; tier++)
      gb_ledger_submit (self, layer, tier);
  if (self->clock != NULL)
    gb_encoder_submit (self->encoder, (GbChunk){ .kind = GB_CHUNK_OF_CLOCK },
                       g_steal_pointer (&self->clock));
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
    .kept_tick = self->kept_tick,
    .kept_from = self->kept_from,
  };

  extent.end_tick = MAX (extent.end_tick, extent.kept_tick);
  extent.duration = MAX (extent.duration, extent.kept_from);
  gb_ledger_flush (self);
  finish_tapes (self);
  submit_levels (self, &extent);
  for (guint layer = 0; layer < GB_N_LAYERS && self->blamer.blame != NULL; layer++)
    if (has_whole_tape (self, layer))
      gb_write_leaps (self->encoder, layer,
                      &(GbBinTicks){ self->bin_ticks, self->bin, self->shift }, catalog,
                      &self->blamer);
  return gb_encoder_finish (self->encoder, catalog, &extent, error);
}
