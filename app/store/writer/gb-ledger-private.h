/* gb-ledger-private.h: where finished rows go.
 *
 * The ledger hands out ticks, keeps the clock and each layer's outstanding bytes, and batches rows
 * by layer and tier.  A tick holds only starts or only ends, and is taken only if a row will use
 * it.
 */
#pragma once

#include "base/containers/gb-intern.h"
#include "base/gb-state.h"
#include "store/writer/gb-leaper-private.h"
#include "store/writer/gb-taper-private.h"

/* A shorter trace is swept quickly enough from its rows, and is spared the cost of tapes. */
#define GB_FIRST_TAPED_TICK ((GbTick) 1 << 25)

typedef struct
{
  gint64 now;      /* without the blocks that were there from the start, so it may be negative */
  gint64 high;     /* in the current bin */
  gint64 initial;  /* bytes that turned out to have been there from the start */
  gint64 at_exits; /* before the latest run of exits */
  gint64 *highs;   /* finished bins; NULL until the level has been other than 0 */
  gint64 *lasts;
} GbLevel;

typedef struct
{
  GbEncoder *encoder;

  /* A tier has at most one of these, which is not empty. */
  GbSlimBatch *slim_batches[GB_N_LAYERS][GB_N_TIERS];
  GbBatch *batches[GB_N_LAYERS][GB_N_TIERS];
  guint64 bytes;
  guint64 n_refused;

  GbTick *bin_ticks;              /* the first of each bin; NULL once there can be no tapes */
  GbTaper *tapers[GB_N_LAYERS];   /* or NULL */
  GbTick past_taped[GB_N_LAYERS]; /* until when, of the ticks before the first taped one */
  GArray *rekeys;                 /* pairs of guint32, from index 1; NULL without tapes */
  GbIntern *rekey_index;
  GbBlamer blamer; /* or zeroed */

  GbTick next_tick;
  gint64 time;
  gint64 clock_time; /* of the latest tick */
  gint64 extended_to;
  GbBatch *clock;
  GbTick kept_tick; /* as in GbExtent */
  gint64 kept_from;

  /* The latest unbroken run of exits, and the time of the tick before it. */
  GbTick exits_begin;
  GbTick exits_end;
  gint64 time_before_exits;

  GbLevel levels[GB_N_LAYERS]; /* those of instants stay 0 */
  guint bin;
  guint shift;
} GbLedger;

/* Takes @encoder. */
void gb_ledger_init (GbLedger *self, GbEncoder *encoder);
void gb_ledger_clear (GbLedger *self);
gboolean gb_ledger_finish (GbLedger *self, const GbCatalog *catalog, GError **error);

/* Makes @self a copy of @other that writes to @encoder, which it takes. */
void gb_ledger_init_copy (GbLedger *self, const GbLedger *other, GbEncoder *encoder);

/* Only a ledger that sees every block from its start, and forgets none, can write tapes and
 * the ticks of its bins. */
void gb_ledger_drop_tapes (GbLedger *self);

/* While a layer has a tape that lacks its past, each call adds a part of that.  @live has the
 * layer's GbBlocks that start in that part and have no row yet, or is NULL.  Finishing does what is
 * left. */
gboolean gb_ledger_has_past (const GbLedger *self, GbLayer layer);
void gb_ledger_tape_past (GbLedger *self, GbLayer layer, const GArray *live);

/* A live block of a layer that is paired by address changes its key. */
void gb_ledger_note_rekey (GbLedger *self, guint32 from, guint32 to);

/* Submits every batch, full or not. */
void gb_ledger_flush (GbLedger *self);

/* To restore a ledger, enter the rows and the readings of the clock, then pass the rest. */
void gb_ledger_add_reading (GbLedger *self, GbTick tick, gint64 time);
void gb_ledger_pass_state (GbLedger *self, GbState *state);

/* Ticks taken between these two calls do not lengthen the trace. */
void gb_ledger_begin_exit (GbLedger *self);
void gb_ledger_end_exit (GbLedger *self);
void gb_ledger_extend (GbLedger *self);

void gb_ledger_begin_tapes (GbLedger *self);
void gb_ledger_advance_clock (GbLedger *self);
void gb_ledger_submit (GbLedger *self, GbLayer layer, GbTier tier);
void gb_ledger_add_row (GbLedger *self, GbLayer layer, GbTier tier, GbEntry entry);

static inline GbTick
gb_ledger_tick (GbLedger *self)
{
  if (self->time != self->clock_time)
    gb_ledger_advance_clock (self);
  if (G_UNLIKELY (self->next_tick == GB_FIRST_TAPED_TICK))
    gb_ledger_begin_tapes (self);
  return self->next_tick++;
}

/* Accounts for a new row's size.  FALSE, and counted, if it is past the limits. */
static inline gboolean
gb_ledger_admit (GbLedger *self, guint64 size)
{
  if (G_UNLIKELY (size >= GB_SIZE_LIMIT || self->bytes + size > GB_BYTES_LIMIT))
    {
      self->n_refused++;
      return FALSE;
    }
  self->bytes += size;
  return TRUE;
}

/* Call for each start in a layer that is paired by address.  Entering a row tapes its end. */
G_ALWAYS_INLINE static inline void
gb_ledger_tape (GbLedger *self, GbLayer layer, GbTick tick, guint32 key, guint64 size, guint is_end)
{
  if (self->tapers[layer] != NULL && !gb_taper_add (self->tapers[layer], tick, key, size, is_end))
    g_clear_pointer (&self->tapers[layer], gb_taper_free);
}

/* A block starts.  Call after taking its tick. */
static inline void
gb_ledger_raise (GbLedger *self, GbLayer layer, guint64 size)
{
  GbLevel *level = &self->levels[layer];

  level->now += size;
  level->high = MAX (level->high, level->now);
}

/* Writes a row, which for a block that has an end also lowers the level. */
G_ALWAYS_INLINE static inline void
gb_ledger_enter (GbLedger *self, GbLayer layer, const GbEntry *entry)
{
  GbTick lifetime = entry->end - entry->start;
  GbTier tier = (lifetime >> 16 != 0) + (lifetime >> 20 != 0) + (lifetime >> 24 != 0);
  GbSlimBatch *slim;

  if (entry->end == GB_TICK_NEVER)
    tier = GB_TIER_ENDLESS;
  else
    {
      self->levels[layer].now -= entry->size;
      gb_ledger_tape (self, layer, entry->end, entry->key, entry->size, TRUE);
    }
  if ((entry->flags & GB_FLAG_ENDED_BY) == GB_ENDED_EXIT)
    tier = GB_TIER_EXIT;

  slim = self->slim_batches[layer][tier];
  if (G_UNLIKELY (slim == NULL || !gb_slim_batch_add (slim, entry)))
    gb_ledger_add_row (self, layer, tier, *entry);
  else if (G_UNLIKELY (slim->n_rows == GB_CHUNK_ROWS))
    gb_ledger_submit (self, layer, tier);
}
