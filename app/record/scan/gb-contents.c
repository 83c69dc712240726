/* gb-contents.c: threads take shares of the blocks in turn, whose edges are then joined. */
#include "record/scan/gb-contents-private.h"

#include "base/containers/gb-memory.h"
#include "base/gb-parallel.h"
#include "record/scan/gb-remote.h"

#define SMALL_GAP 16384 /* reading this much costs less than another system call */
#define BATCH 256
#define BLOCKS_FOR_A_SHARE 32768
#define MOVED_AT_ONCE (1 << 20)
#define HAS_VTABLE 0x80 /* in a shape */

/* A word that may be a pointer.  They are looked up in batches, so that their misses overlap. */
typedef struct
{
  guint64 value;
  const guint32 *bucket;
  guint32 source;
} Candidate;

typedef struct
{
  const GbContentsSearch *search;
  GbBlockIndex index;
  guint32 first;
  guint32 end;
  GbEdges edges;

  guint32 block;    /* the one being read */
  guint32 n_opened; /* blocks whose first edge is set, or that come before the share */
  guint n_candidates;
  Candidate candidates[BATCH];
} Share;

static void
open_blocks (Share *self, guint32 end)
{
  while (self->n_opened < end)
    self->search->first_edges[self->n_opened++] = self->edges.n;
}

static void
look_up_candidates (Share *self)
{
  guint32 latest = G_MAXUINT32;

  for (guint i = 0; i < self->n_candidates; i++)
    __builtin_prefetch (&self->index.blocks.items[*self->candidates[i].bucket]);
  for (guint i = 0; i < self->n_candidates; i++)
    {
      const Candidate *candidate = &self->candidates[i];
      guint32 block = gb_block_index_find (&self->index, candidate->bucket, candidate->value), edge;

      if (block == GB_NO_BLOCK || block == candidate->source)
        continue;
      edge = gb_edge_make (&self->index.blocks, block, candidate->value);
      if (edge == latest && candidate->source < self->n_opened)
        continue;
      open_blocks (self, candidate->source + 1);
      gb_edges_add (&self->edges, latest = edge);
    }
  self->n_candidates = 0;
}

static inline gboolean
may_be_vtable (const Share *self, guint64 word)
{
  return word % 8 == 0 && word > 0xffff && gb_range_map_find (self->search->frozen, word) != NULL;
}

static guint8
judge_head (const Share *self, guint64 size, const guint64 *words, gsize n_words)
{
  guint8 shape = 0;

  if (words[0] - 1 < size - 8 && (size - 8) % words[0] == 0)
    shape |= 1 << GB_AFTER_COUNT;
  if (n_words >= 2 && size > 24 && words[1] == size - 25 && words[0] <= words[1])
    shape |= 1 << GB_AFTER_HEADER;
  if (size >= 16 && gb_block_index_get_bucket (&self->index, words[0]) == NULL
      && may_be_vtable (self, words[0]))
    shape |= HAS_VTABLE;
  return shape;
}

static inline void
read_block (Share *self, guint64 size, gboolean from_start, const guint64 *words, gsize n_words)
{
  guint8 *shape = &self->search->shapes[self->block];
  guint8 head = from_start ? judge_head (self, size, words, n_words) : 0;

  /* Pages of shapes that are never written take no memory. */
  if (head != 0)
    *shape = head;
  for (gsize i = 0; i < n_words; i++)
    {
      const guint32 *bucket = gb_block_index_get_bucket (&self->index, words[i]);

      if (bucket != NULL)
        {
          __builtin_prefetch (bucket);
          self->candidates[self->n_candidates++] = (Candidate){ words[i], bucket, self->block };
          if (self->n_candidates == BATCH)
            look_up_candidates (self);
        }
      else if (G_UNLIKELY (*shape & HAS_VTABLE) && (i > 0 || !from_start)
               && may_be_vtable (self, words[i]))
        *shape = 1 << GB_AFTER_COUNT | 1 << GB_AFTER_HEADER | 1 << GB_AT_WORD;
    }
}

static void
read_heap (guint64 address, const guint64 *words, gsize n_words, gpointer data)
{
  Share *self = data;
  guint64 end = address + 8 * n_words;

  for (; self->block < self->end; self->block++)
    {
      guint64 start = gb_heap_blocks_get_start (&self->index.blocks, self->block);
      guint64 beyond = gb_heap_blocks_get_end (&self->index.blocks, self->block);
      guint64 from = (MAX (start, address) + 7) & ~(guint64) 7, to = MIN (beyond, end);

      if (from + 8 <= to)
        read_block (self, beyond - start, from == start, words + (from - address) / 8,
                    (to - from) / 8);
      if (beyond > end)
        break;
    }
}

static gboolean
read_share (Share *self, GbRemote *remote, GError **error)
{
  const GbHeapBlocks *blocks = &self->index.blocks;

  for (guint32 first = self->first, last; first < self->end; first = last + 1)
    {
      for (last = first; last + 1 < self->end; last++)
        if (gb_heap_blocks_get_start (blocks, last + 1) - gb_heap_blocks_get_end (blocks, last)
            > SMALL_GAP)
          break;
      self->block = first;
      if (!gb_remote_walk (remote, gb_heap_blocks_get_start (blocks, first),
                           gb_heap_blocks_get_end (blocks, last), FALSE, read_heap, self, error))
        return FALSE;
    }
  look_up_candidates (self);
  open_blocks (self, self->end);
  return TRUE;
}

typedef struct
{
  const GbContentsSearch *search;
  GbEdges *edges; /* of each share */
  guint n_shares;
  int next;
} Reading;

static guint32
get_first (const Reading *self, guint share)
{
  return MIN (share * BLOCKS_FOR_A_SHARE, self->search->index->blocks.n);
}

static gboolean
read_shares (guint worker, gpointer data, GError **error)
{
  Reading *self = data;
  const GbContentsSearch *search = self->search;
  g_autoptr (GbRemote) remote = gb_remote_new (search->folder, search->cancellable, error);
  gboolean done = remote != NULL;

  for (guint i; done && (i = g_atomic_int_add (&self->next, 1)) < self->n_shares;)
    {
      guint32 first = get_first (self, i), end = get_first (self, i + 1);
      gsize room = 2 * (gsize) (end - first) + 2;
      Share share = {
        search, *search->index, first, end, { g_new (guint32, room), 0, room }, .n_opened = first
      };

      gb_progress_set (search->progress, i, self->n_shares);
      done = read_share (&share, remote, error);
      self->edges[i] = share.edges;
    }
  return done;
}

/* From the end, so that the edges of a huge block are never in memory twice. */
static void
move_edges (GbEdges *part, guint32 *to)
{
  for (gsize left = part->n; left > 0;)
    {
      gsize n = MIN (left, MOVED_AT_ONCE);

      left -= n;
      memcpy (to + left, part->items + left, n * sizeof *to);
      part->items = g_renew (guint32, part->items, left);
    }
}

gboolean
gb_contents_read (const GbContentsSearch *search, GbEdges *edges, GError **error)
{
  guint n_shares = search->index->blocks.n / BLOCKS_FOR_A_SHARE + 1;
  g_autofree GbEdges *parts = g_new0 (GbEdges, n_shares);
  Reading reading = { search, parts, n_shares };
  gboolean done = gb_run_workers (gb_count_workers (n_shares), read_shares, &reading, error);

  *edges = (GbEdges){ .room = 1024 };
  for (guint i = 0; i < n_shares; i++)
    edges->room = MIN (edges->room + parts[i].n, GB_MOST_EDGES);
  edges->items = gb_new_large (guint32, edges->room);
  for (guint i = 0; i < n_shares; i++)
    {
      for (guint32 block = get_first (&reading, i); done && block < get_first (&reading, i + 1);
           block++)
        search->first_edges[block] += edges->n;
      if (done && edges->n + parts[i].n <= edges->room)
        move_edges (&parts[i], edges->items + edges->n);
      edges->n += parts[i].n;
      g_free (parts[i].items);
    }
  return done;
}
