/* gb-writer-blocks.c: pairing by address, for heap, pool and contiguous blocks.
 *
 * These blocks are not also stored as events: the events table is derived from their starts and
 * ends, wherever the key names an event.  A block is temporary if it is freed before its heap sees
 * any other allocation or free.
 */
#include "store/writer/gb-writer-private.h"

#define LONGEST_RUN 48 /* of calls whose slots are fetched together */

static inline GbSpace *
get_space (GbWriter *self, GbLayer layer, guint32 key)
{
  GbKeyCache *cache;

  if (layer != GB_LAYER_HEAP)
    return gb_writer_get_space (self, layer, 0, 0);
  cache = gb_writer_get_key_cache (self, key);
  if (G_UNLIKELY (cache->heap == NULL))
    cache->heap = gb_writer_get_space (self, layer, gb_catalog_key (self->catalog, key)->process,
                                       gb_writer_get_traits (self, key)->heap);
  return cache->heap;
}

/* For ends that show who caused them without being an event each. */
static guint32
silence (GbWriter *self, guint32 key)
{
  GbKeyCache *cache = gb_writer_get_key_cache (self, key);

  if (cache->silent == 0)
    {
      GbTraits traits = *gb_writer_get_traits (self, key);

      traits.event = 0;
      cache->silent = gb_writer_vary_key (self, key, &traits);
    }
  return cache->silent;
}

static void
rekey (GbWriter *self, GbBlock *block, guint32 key)
{
  gb_ledger_note_rekey (&self->ledger, block->key, key);
  block->key = key;
}

static inline GbBlock *
update_key (GbWriter *self, const GbSpace *space, GbBlock *block)
{
  if (G_UNLIKELY (block->start < space->inherited_before))
    rekey (self, block, gb_writer_inherit_key (self, block->key, space->heir));
  return block;
}

G_ALWAYS_INLINE static inline void
close_block (GbWriter *self, GbLayer layer, const GbBlock *block, GbTick end, guint32 flags,
             guint32 free_key)
{
  gb_ledger_enter (
      &self->ledger, layer,
      &(GbEntry){ block->start, end, block->address, block->size, 0, block->key, free_key, flags });
}

/* TRUE if it takes the place of a live block. */
G_ALWAYS_INLINE static inline gboolean
alloc_in (GbWriter *self, GbSpace *space, GbLiveSlot *slot, GbLayer layer, guint32 key,
          guint64 address, guint64 size)
{
  GbBlock block = { address, size, 0, key };
  gboolean overwrites = FALSE;
  GbBlock replaced;

  if (!gb_ledger_admit (&self->ledger, size))
    return FALSE;

  block.start = gb_ledger_tick (&self->ledger);
  if (address == 0)
    close_block (self, layer, &block, GB_TICK_NEVER, GB_ENDED_NEVER, 0);
  else if (G_UNLIKELY (gb_live_set_put_at (&space->blocks, slot, &block, &replaced)))
    {
      /* The old block must end before the new one starts. */
      close_block (self, layer, update_key (self, space, &replaced), block.start,
                   GB_ENDED_OVERWRITTEN, 0);
      block.start = gb_ledger_tick (&self->ledger);
      gb_live_set_put (&space->blocks, &block, &replaced);
      overwrites = TRUE;
    }
  space->newest = address;
  gb_ledger_raise (&self->ledger, layer, size);
  gb_ledger_tape (&self->ledger, layer, block.start, key, size, FALSE);
  return overwrites;
}

void
gb_writer_alloc (GbWriter *self, GbLayer layer, guint32 key, guint64 address, guint64 size)
{
  GbSpace *space = get_space (self, layer, key);

  alloc_in (self, space, gb_live_set_find (&space->blocks, address), layer, key, address, size);
}

G_ALWAYS_INLINE static inline gboolean
free_in (GbWriter *self, GbSpace *space, GbLiveSlot *slot, GbLayer layer, guint32 key,
         guint64 address)
{
  guint32 flags = space->newest == address ? GB_FLAG_TEMPORARY : 0;
  GbBlock block;

  space->newest = 0;
  if (!gb_live_set_take_at (&space->blocks, slot, address, &block))
    {
      GbBlock copy;

      if (gb_live_set_take (&space->copies, address, &copy) && space->shared_before != 0)
        gb_writer_note_departed (self, space, copy, TRUE);
      self->freed_size = 0;
      return FALSE;
    }
  self->freed_size = block.size;
  if (G_UNLIKELY (block.start < space->shared_before))
    gb_writer_note_departed (self, space, block, FALSE);
  close_block (self, layer, update_key (self, space, &block), gb_ledger_tick (&self->ledger),
               flags | GB_ENDED_FREE, key);
  return TRUE;
}

static gboolean
free_if_live (GbWriter *self, GbLayer layer, guint32 key, guint64 address)
{
  GbSpace *space = get_space (self, layer, key);

  return free_in (self, space, gb_live_set_find (&space->blocks, address), layer, key, address);
}

/* TRUE if nothing explains it. */
static gboolean
note_unmatched (GbWriter *self, GbLayer layer, guint32 key, guint64 address)
{
  gboolean is_inherited =
      layer == GB_LAYER_HEAP
      && gb_lineage_note_free (self->lineage, gb_catalog_key (self->catalog, key)->process,
                               GB_POOL_HEAP, address, 0);
  gboolean counts = !is_inherited && gb_writer_get_traits (self, key)->event != 0;

  self->n_unmatched += counts;
  gb_writer_event (self, key, address, 0, 0);
  return counts;
}

void
gb_writer_free_block (GbWriter *self, GbLayer layer, guint32 key, guint64 address)
{
  if (!free_if_live (self, layer, key, address))
    note_unmatched (self, layer, key, address);
}

/* An exit or a fork can catch each other thread inside realloc(), before it has logged the release.
 * So only more than that shows a fault. */
static G_GNUC_NO_INLINE void
note_unseen_free (GbWriter *self, GbSpace *space)
{
  const GArray *threads = self->catalog->threads;
  guint32 parent = gb_catalog_process (self->catalog, space->process)->parent;
  guint64 n = ++space->n_overwritten, n_threads = 0;

  if ((n & (n - 1)) != 0)
    return;
  for (guint i = 1; i < threads->len; i++)
    {
      guint32 process = g_array_index (threads, GbThread, i).process;

      n_threads += process == space->process || process == parent;
    }
  if (n >= n_threads)
    gb_writer_note_gap (
        self, &(GbGap){ GB_LAYER_BIT (GB_LAYER_HEAP), space->process, .effect = GB_GAP_TOO_HIGH },
        _ ("Addresses were handed out again with no free between, so some frees were not seen"));
}

/* A few may be the program's own mistakes. */
static G_GNUC_NO_INLINE void
note_unseen_block (GbWriter *self, GbSpace *space, const GbHeapCall *call)
{
  if (note_unmatched (self, GB_LAYER_HEAP, call->key, call->address) && ++space->n_unknown == 64)
    gb_writer_note_gap (
        self, &(GbGap){ GB_LAYER_BIT (GB_LAYER_HEAP), space->process, .effect = GB_GAP_TOO_LOW },
        _ ("Many blocks were freed whose allocation was not seen, as when the compiler has inlined "
           "the allocator"));
}

/* Plays the first calls, of one process, and returns how many. */
static guint
play_run (GbWriter *self, const GbHeapCall *calls, guint most)
{
  GbSpace *space = gb_writer_get_space (self, GB_LAYER_HEAP, calls->process, 0);
  GbLiveSlot *slots[LONGEST_RUN];
  gboolean have_moved = FALSE;
  guint n = 0;

  for (guint i = 0; i < most && gb_live_set_is_vast (&space->blocks); i++)
    gb_live_set_prepare (&space->blocks, calls[i].address);
  for (; n < most && calls[n].process == calls->process; n++)
    __builtin_prefetch (slots[n] = gb_live_set_find (&space->blocks, calls[n].address), 1);
  for (guint i = 0; i < n; i++)
    {
      const GbHeapCall *call = &calls[i];
      GbLiveSlot *slot =
          G_UNLIKELY (have_moved) ? gb_live_set_find (&space->blocks, call->address) : slots[i];

      gb_writer_move_time (self, call->time);
      if (!call->is_free)
        {
          if (G_UNLIKELY (!gb_live_slot_fits (slot, call->size)))
            have_moved = TRUE;
          if (G_UNLIKELY (alloc_in (self, space, slot, GB_LAYER_HEAP, call->key, call->address,
                                    call->size)))
            note_unseen_free (self, space);
        }
      else if (!free_in (self, space, slot, GB_LAYER_HEAP, call->key, call->address))
        note_unseen_block (self, space, call);
      if (G_UNLIKELY (call->is_realloc))
        gb_writer_note_realloc (self, call);
    }
  return n;
}

void
gb_writer_heap_calls (GbWriter *self, const GbHeapCall *calls, guint n)
{
  for (guint at = 0; at < n;)
    at += play_run (self, calls + at, MIN (n - at, LONGEST_RUN));
}

gboolean
gb_writer_is_live (GbWriter *self, guint32 key, guint64 address)
{
  return gb_live_set_peek (&get_space (self, GB_LAYER_HEAP, key)->blocks, address) != NULL;
}

void
gb_writer_free_quietly (GbWriter *self, guint32 key, guint64 address)
{
  if (address != 0)
    free_if_live (self, GB_LAYER_HEAP, silence (self, key), address);
}

void
gb_writer_realloc (GbWriter *self, guint32 key, guint64 old_address, guint64 address, guint64 size)
{
  gb_writer_free_quietly (self, key, old_address);
  gb_writer_alloc (self, GB_LAYER_HEAP, key, address, size);
}

typedef struct
{
  GbSpace *space;
  GbEnding *ending;
} SpaceEnding;

static void
end_block (const GbBlock *block, gpointer data)
{
  const SpaceEnding *self = data;
  GbBlock copy = *block;

  update_key (self->ending->writer, self->space, &copy);
  if (self->space->verdicts != NULL && copy.start < self->space->judged_before)
    rekey (self->ending->writer, &copy,
           gb_writer_judge_key (self->ending->writer, self->space, &copy));
  gb_ending_add (self->ending, &copy, 0);
}

void
gb_writer_end_blocks (GbSpace *space, GbEnding *ending)
{
  gb_live_set_foreach (&space->blocks, FALSE, end_block, &(SpaceEnding){ space, ending });
  gb_live_set_clear (&space->blocks);
  gb_writer_forget_scans (space);
  space->newest = 0;
}

void
gb_writer_destroy_heap (GbWriter *self, guint32 key)
{
  GbEnding ending = { self, GB_LAYER_HEAP, GB_ENDED_FREE, silence (self, key) };

  gb_writer_event (self, key, 0, 0, 0);
  gb_writer_end_blocks (get_space (self, GB_LAYER_HEAP, key), &ending);
}

static void
list_block (const GbBlock *block, gpointer list)
{
  g_array_append_vals (list, block, 1);
}

void
gb_writer_list_blocks (const GbSpace *space, GArray *list)
{
  gb_live_set_foreach (&space->blocks, TRUE, list_block, list);
}

G_ALWAYS_INLINE static inline gboolean
open_block (GbWriter *self, GbBlock *block)
{
  if (!gb_ledger_admit (&self->ledger, block->size))
    return FALSE;
  block->start = gb_ledger_tick (&self->ledger);
  gb_ledger_raise (&self->ledger, GB_LAYER_HEAP, block->size);
  gb_ledger_tape (&self->ledger, GB_LAYER_HEAP, block->start, block->key, block->size, FALSE);
  return TRUE;
}

gboolean
gb_writer_open_block (GbWriter *self, GbBlock *block)
{
  return open_block (self, block);
}

void
gb_writer_close_block (GbWriter *self, const GbBlock *block, GbEndedBy ended_by, guint32 free_key,
                       gboolean temporary)
{
  GbTick end = ended_by == GB_ENDED_NEVER ? GB_TICK_NEVER : gb_ledger_tick (&self->ledger);

  close_block (self, GB_LAYER_HEAP, block, end, ended_by | (temporary ? GB_FLAG_TEMPORARY : 0),
               free_key);
}

void
gb_writer_paired_calls (GbWriter *self, const GbPairedCall *calls, guint n, guint32 free_key)
{
  for (const GbPairedCall *call = calls; call < calls + n; call++)
    {
      GbBlock block = { 0, call->size, call->start, call->key };

      if (call->start == 0)
        open_block (self, &block);
      else
        close_block (self, GB_LAYER_HEAP, &block, gb_ledger_tick (&self->ledger),
                     GB_ENDED_FREE | (call->is_temporary ? GB_FLAG_TEMPORARY : 0), free_key);
    }
}

guint64
gb_writer_count_bytes_left (GbWriter *self)
{
  return GB_BYTES_LIMIT - self->ledger.bytes;
}
