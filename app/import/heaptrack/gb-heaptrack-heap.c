/* gb-heaptrack-heap.c: the live blocks of a heaptrack file.
 *
 * Each kind heads a list of runs, newest first, and a run stands for blocks of that kind that were
 * allocated one directly after another.  All runs share one pool, whose element 0 means "none", so
 * an event costs neither a look-up nor an allocation.  With a million kinds it would still wait
 * twice for memory, so events come in batches and what they will touch is fetched ahead.
 */
#include "import/heaptrack/gb-heaptrack-heap.h"

#include "base/containers/gb-containers.h"
#include "base/containers/gb-memory.h"
#include "base/containers/gb-sort.h"
#include "store/gb-chunk.h"

#define RUN_LIMIT 0xffff
#define RUN_START(run) ((run).ticks >> 16)
#define RUN_LENGTH(run) ((run).ticks & RUN_LIMIT) /* 0 for a spare run */
#define BATCH 256
#define LOOK_AHEAD 12
#define CACHED_RECORDS 32768 /* so few kinds and runs stay in the processor's cache */

typedef struct
{
  guint64 size;
  guint32 key;
  guint32 newest;
} Kind;

typedef struct
{
  guint64 ticks; /* the first, and how many; not bit-fields, whose partial stores stall loads */
  guint32 older;
  guint32 kind;
} Run;

struct GbHeaptrackHeap
{
  GbWriter *writer;
  guint32 free_key;
  GArray *kinds;
  Run *runs;
  gsize n_runs;
  gsize room;
  guint32 *spare; /* an array, because a list would be followed one cache miss at a time */
  gsize n_spare;
  guint64 last; /* the kind or address just allocated; heaptrack resets it to 0, a valid kind */
  guint64 n_unmatched;
  gboolean is_full;
  guint32 n_sound_kinds;  /* before the first that could not be read */
  GHashTable *by_address; /* format 0: GbBlocks */
  GArray *displaced;      /* format 0: GbBlocks whose address was allocated again */
};

GbHeaptrackHeap *
gb_heaptrack_heap_new (GbWriter *writer, guint32 free_key)
{
  GbHeaptrackHeap *self = g_new0 (GbHeaptrackHeap, 1);

  self->writer = writer;
  self->free_key = free_key;
  self->kinds = g_array_new (FALSE, FALSE, sizeof (Kind));
  self->room = 1024;
  self->runs = g_new0 (Run, self->room);
  self->spare = g_new (guint32, self->room);
  self->n_runs = 1;
  self->by_address = g_hash_table_new_full (gb_hash_uint64, g_int64_equal, NULL, g_free);
  self->displaced = g_array_new (FALSE, FALSE, sizeof (GbBlock));
  return self;
}

void
gb_heaptrack_heap_free (GbHeaptrackHeap *self)
{
  g_array_unref (self->displaced);
  g_hash_table_unref (self->by_address);
  g_array_unref (self->kinds);
  g_free (self->runs);
  g_free (self->spare);
  g_free (self);
}

void
gb_heaptrack_heap_add_kind (GbHeaptrackHeap *self, guint64 size, guint32 key)
{
  Kind kind = { size, key };

  if (self->kinds->len == G_MAXINT32)
    return;
  self->n_sound_kinds += key != 0 && self->n_sound_kinds == self->kinds->len;
  gb_array_push (self->kinds, kind);
}

guint64
gb_heaptrack_heap_get_n_kinds (GbHeaptrackHeap *self)
{
  return self->kinds->len;
}

guint32
gb_heaptrack_heap_get_n_sound_kinds (GbHeaptrackHeap *self)
{
  return self->n_sound_kinds;
}

gboolean
gb_heaptrack_heap_has_kind (GbHeaptrackHeap *self, guint64 kind)
{
  return kind < self->kinds->len && g_array_index (self->kinds, Kind, kind).key != 0;
}

static gboolean
grow (GbHeaptrackHeap *self)
{
  guint32 *spare = NULL;
  Run *runs = NULL;

  if (!self->is_full && self->room <= G_MAXINT32)
    runs = g_try_renew (Run, self->runs, self->room * 2);
  if (runs != NULL)
    {
      self->runs = gb_advise_large (runs, 2 * self->room * sizeof (Run));
      spare = g_try_renew (guint32, self->spare, self->room * 2);
    }
  if (spare != NULL)
    {
      self->spare = spare;
      self->room *= 2;
    }
  self->is_full = spare == NULL;
  return spare != NULL;
}

/* What playing changes, apart from the heap so that it can stay in registers. */
typedef struct
{
  Kind *kinds;
  Run *runs;
  guint32 *spare; /* past the last */
  guint64 last;
  GbTick tick;
  guint64 bytes_left;
  GbPairedCall *call;
} Play;

static inline void
alloc_kind (GbHeaptrackHeap *self, Play *play, guint32 index)
{
  Kind *kind = &play->kinds[index];
  Run *run = &play->runs[kind->newest];
  gboolean repeats = play->last == index;
  guint32 slot;

  play->last = index;
  *play->call++ = (GbPairedCall){ kind->size, 0, kind->key };
  if (G_UNLIKELY (kind->size >= GB_SIZE_LIMIT || kind->size > play->bytes_left))
    return;
  play->bytes_left -= kind->size;
  if (repeats && kind->newest != 0 && RUN_LENGTH (*run) < RUN_LIMIT
      && RUN_START (*run) + RUN_LENGTH (*run) == play->tick)
    run->ticks++;
  else
    {
      slot = play->spare > self->spare ? *--play->spare : self->n_runs++;
      if (play->spare - self->spare > LOOK_AHEAD)
        __builtin_prefetch (&play->runs[play->spare[-LOOK_AHEAD]], 1);
      play->runs[slot] = (Run){ play->tick << 16 | 1, kind->newest, index };
      kind->newest = slot;
    }
  play->tick++;
}

static inline void
free_kind (GbHeaptrackHeap *self, Play *play, guint32 index)
{
  Kind *kind = &play->kinds[index];
  gboolean is_temporary = play->last == index;
  guint32 slot = kind->newest;
  Run *run = &play->runs[slot];

  play->last = 0;
  if (G_UNLIKELY (slot == 0))
    {
      self->n_unmatched++;
      return;
    }
  run->ticks--;
  *play->call++ =
      (GbPairedCall){ kind->size, RUN_START (*run) + RUN_LENGTH (*run), kind->key, is_temporary };
  play->tick++;
  if (RUN_LENGTH (*run) == 0)
    {
      kind->newest = run->older;
      *play->spare++ = slot;
      __builtin_prefetch (&play->runs[run->older]);
    }
}

/* Plays @n events, and looks into the first @n_ahead of them for what later ones will touch. */
static void
play_batch (GbHeaptrackHeap *self, const guint32 *events, guint n, guint n_ahead)
{
  GbPairedCall calls[BATCH];
  Play play = { (Kind *) self->kinds->data,
                self->runs,
                self->spare + self->n_spare,
                self->last,
                gb_writer_count_ticks (self->writer),
                gb_writer_count_bytes_left (self->writer),
                calls };

  for (gsize i = 0; i < n; i++)
    {
      if (i + 3 * LOOK_AHEAD < n_ahead)
        {
          __builtin_prefetch (&play.kinds[events[i + 3 * LOOK_AHEAD] / 2]);
          __builtin_prefetch (&play.runs[play.kinds[events[i + LOOK_AHEAD] / 2].newest]);
        }
      if (events[i] % 2)
        free_kind (self, &play, events[i] / 2);
      else
        alloc_kind (self, &play, events[i] / 2);
    }
  self->n_spare = play.spare - self->spare;
  self->last = play.last;
  gb_writer_paired_calls (self->writer, calls, play.call - calls, self->free_key);
}

void
gb_heaptrack_heap_play (GbHeaptrackHeap *self, const guint32 *events, guint n)
{
  gboolean looks_ahead = self->kinds->len + self->n_runs > CACHED_RECORDS;

  for (guint i = 0; looks_ahead && i < MIN (n, 3 * LOOK_AHEAD); i++)
    __builtin_prefetch (&g_array_index (self->kinds, Kind, events[i] / 2));
  for (guint at = 0; at < n && (self->n_runs + BATCH <= self->room || grow (self)); at += BATCH)
    play_batch (self, events + at, MIN (n - at, BATCH), looks_ahead ? n - at : 0);
}

void
gb_heaptrack_heap_alloc_address (GbHeaptrackHeap *self, guint64 address, guint64 size, guint32 key)
{
  const GbBlock *earlier = g_hash_table_lookup (self->by_address, &address);
  GbBlock block = { address, size, 0, key };
  GbBlock *copy;

  self->last = address;
  if (!gb_writer_open_block (self->writer, &block))
    return;
  /* heaptrack counts the earlier block as leaked, and so must we to agree with it. */
  if (earlier != NULL)
    g_array_append_val (self->displaced, *earlier);
  copy = g_memdup2 (&block, sizeof block);
  g_hash_table_replace (self->by_address, &copy->address, copy);
}

void
gb_heaptrack_heap_free_address (GbHeaptrackHeap *self, guint64 address)
{
  const GbBlock *block = g_hash_table_lookup (self->by_address, &address);

  if (block == NULL)
    {
      self->n_unmatched++;
      return;
    }
  gb_writer_close_block (self->writer, block, GB_ENDED_FREE, self->free_key, self->last == address);
  g_hash_table_remove (self->by_address, &address);
  self->last = 0;
}

gboolean
gb_heaptrack_heap_check (GbHeaptrackHeap *self, GError **error)
{
  return !self->is_full
         || gb_fail (error, GB_ERROR_LIMIT,
                     _ ("The trace has more live blocks than there is memory to follow"));
}

static void
close_runs (GbHeaptrackHeap *self)
{
  g_autofree GbPair *live = g_new (GbPair, self->n_runs);
  gsize n = 0;

  for (gsize i = 1; i < self->n_runs; i++)
    if (RUN_LENGTH (self->runs[i]) > 0)
      live[n++] = (GbPair){ RUN_START (self->runs[i]),
                            (guint64) self->runs[i].kind << 16 | RUN_LENGTH (self->runs[i]) };
  g_clear_pointer (&self->runs, g_free);
  gb_sort_pairs (live, n);

  for (gsize i = 0; i < n; i++)
    {
      const Kind *kind = &g_array_index (self->kinds, Kind, live[i].value >> 16);
      GbBlock block = { 0, kind->size, live[i].key, kind->key };

      for (; block.start < live[i].key + (live[i].value & RUN_LIMIT); block.start++)
        gb_writer_close_block (self->writer, &block, GB_ENDED_NEVER, 0, FALSE);
    }
}

static int
compare_starts (gconstpointer a, gconstpointer b)
{
  GbTick start_a = ((const GbBlock *) a)->start, start_b = ((const GbBlock *) b)->start;

  return (start_a > start_b) - (start_a < start_b);
}

void
gb_heaptrack_heap_finish (GbHeaptrackHeap *self)
{
  GHashTableIter iter;
  gpointer live;

  close_runs (self);
  for (g_hash_table_iter_init (&iter, self->by_address);
       g_hash_table_iter_next (&iter, NULL, &live);)
    g_array_append_vals (self->displaced, live, 1);
  g_array_sort (self->displaced, compare_starts);
  for (guint i = 0; i < self->displaced->len; i++)
    gb_writer_close_block (self->writer, &g_array_index (self->displaced, GbBlock, i),
                           GB_ENDED_NEVER, 0, FALSE);

  if (self->n_unmatched > 0)
    gb_writer_warn (self->writer, self->n_unmatched, "%s",
                    _ ("Frees that match no live block were skipped"));
}
