/* gb-pointers.c: takes every aligned word for a pointer, in blocks first and then in roots.
 *
 * Some pointers into a block's middle are as good as one to its start.  That depends on what the
 * block holds, which may not have been read yet, so an edge keeps the kind of its offset until the
 * end.  The kinds are those that Valgrind knows.
 */
#include "record/scan/gb-pointers.h"

#include "base/containers/gb-memory.h"
#include "base/gb-path.h"
#include "record/scan/gb-block-index.h"
#include "record/scan/gb-roots.h"
#include "symbols/elf/gb-demangle.h"

#define OFFSET_BITS 3
#define MOST_BLOCKS (G_MAXUINT32 >> OFFSET_BITS)
#define MOST_EDGES (G_MAXUINT32 - 2 * MOST_BLOCKS)
#define SMALL_GAP 16384 /* reading this much costs less than another system call */
#define BATCH 256

/* Each is also a bit in a block's shape, set if such a pointer counts as one to its start. */
typedef enum
{
  AT_START,
  AFTER_COUNT,  /* new[]'s cookie, or a length */
  AFTER_HEADER, /* the length, capacity and count of an old std::string */
  AT_WORD,      /* a second base class */
  AT_BYTE,
} Offset;

#define HAS_VTABLE 0x80

/* A word that may be a pointer.  They are looked up in batches, so that their misses overlap. */
typedef struct
{
  guint64 value;
  const guint32 *bucket;
  guint32 source;
} Candidate;

typedef struct
{
  const GbPointerSearch *search;
  const GbHeapBlock *blocks;
  GbBlockIndex index;
  GbRemote *remote;
  GbRoots *roots;
  GbHeapGraph *graph;
  guint8 *shapes;
  gsize n_edges;
  gsize room;

  guint32 block;    /* the one being read */
  guint32 n_opened; /* blocks whose first edge is set */
  guint n_candidates;
  Candidate candidates[BATCH];

  const GbSpan *span; /* of roots, being read */
  const GbLoadedImage *image;
  gboolean has_bins;         /* it is glibc */
  gboolean has_batches;      /* it is tcmalloc */
  const GbElfSymbol *symbol; /* of the latest global, and its edges */
  GArray *symbol_edges;
  GHashTable *root_numbers; /* by name */
  GPtrArray *root_edges;
  GByteArray *is_passing;
} Finder;

static inline guint32
make_edge (const Finder *self, guint32 block, guint64 value)
{
  guint64 offset = value - self->blocks[block].address;

  return block << OFFSET_BITS
         | (offset == 0       ? AT_START
            : offset == 8     ? AFTER_COUNT
            : offset == 24    ? AFTER_HEADER
            : offset % 8 == 0 ? AT_WORD
                              : AT_BYTE);
}

/* Past the limit edges are only counted. */
static inline void
add_edge (Finder *self, guint32 edge)
{
  if (G_UNLIKELY (self->n_edges == self->room) && self->room < MOST_EDGES)
    {
      self->room = MIN (self->room + self->room / 2, MOST_EDGES);
      self->graph->edges = g_renew (guint32, self->graph->edges, self->room);
    }
  if (G_LIKELY (self->n_edges < self->room))
    self->graph->edges[self->n_edges] = edge;
  self->n_edges++;
}

/* ---- Blocks */

static void
open_blocks (Finder *self, guint32 end)
{
  while (self->n_opened < end)
    self->graph->first_edges[self->n_opened++] = self->n_edges;
}

static void
look_up_candidates (Finder *self)
{
  guint32 latest = G_MAXUINT32;

  for (guint i = 0; i < self->n_candidates; i++)
    __builtin_prefetch (&self->blocks[*self->candidates[i].bucket]);
  for (guint i = 0; i < self->n_candidates; i++)
    {
      const Candidate *candidate = &self->candidates[i];
      guint32 block = gb_block_index_find (&self->index, candidate->bucket, candidate->value), edge;

      if (block == GB_NO_BLOCK || block == candidate->source)
        continue;
      edge = make_edge (self, block, candidate->value);
      if (edge == latest && candidate->source < self->n_opened)
        continue;
      open_blocks (self, candidate->source + 1);
      add_edge (self, latest = edge);
    }
  self->n_candidates = 0;
}

static inline gboolean
may_be_vtable (const Finder *self, guint64 word)
{
  return word % 8 == 0 && word > 0xffff && gb_range_map_find (self->roots->frozen, word) != NULL;
}

static guint8
judge_head (const Finder *self, guint64 size, const guint64 *words, gsize n_words)
{
  guint8 shape = 0;

  if (words[0] - 1 < size - 8 && (size - 8) % words[0] == 0)
    shape |= 1 << AFTER_COUNT;
  if (n_words >= 2 && size > 24 && words[1] == size - 25 && words[0] <= words[1])
    shape |= 1 << AFTER_HEADER;
  if (size >= 16 && gb_block_index_get_bucket (&self->index, words[0]) == NULL
      && may_be_vtable (self, words[0]))
    shape |= HAS_VTABLE;
  return shape;
}

static inline void
read_block (Finder *self, gboolean from_start, const guint64 *words, gsize n_words)
{
  guint8 *shape = &self->shapes[self->block];

  if (from_start)
    *shape = judge_head (self, self->blocks[self->block].size, words, n_words);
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
        *shape = 1 << AFTER_COUNT | 1 << AFTER_HEADER | 1 << AT_WORD;
    }
}

static void
read_heap (guint64 address, const guint64 *words, gsize n_words, gpointer data)
{
  Finder *self = data;
  guint64 end = address + 8 * n_words;

  for (; self->block < self->graph->n_blocks; self->block++)
    {
      const GbHeapBlock *block = &self->blocks[self->block];
      guint64 from = (MAX (block->address, address) + 7) & ~(guint64) 7;
      guint64 to = MIN (block->address + block->size, end);

      if (from + 8 <= to)
        read_block (self, from == block->address, words + (from - address) / 8, (to - from) / 8);
      if (block->address + block->size > end)
        break;
    }
  gb_progress_set (self->search->progress, self->block, self->graph->n_blocks);
}

static gboolean
read_blocks (Finder *self, GError **error)
{
  const GbHeapBlock *blocks = self->blocks;
  guint32 n = self->graph->n_blocks;

  for (guint32 first = 0, last; first < n; first = last + 1)
    {
      for (last = first; last + 1 < n; last++)
        if (blocks[last + 1].address - blocks[last].address - blocks[last].size > SMALL_GAP)
          break;
      self->block = first;
      if (!gb_remote_walk (self->remote, blocks[first].address,
                           blocks[last].address + blocks[last].size, FALSE, read_heap, self, error))
        return FALSE;
    }
  look_up_candidates (self);
  open_blocks (self, n);
  return TRUE;
}

/* ---- Roots */

static GArray *
get_root_edges (Finder *self, const char *name, gboolean is_passing)
{
  guint number = GPOINTER_TO_UINT (g_hash_table_lookup (self->root_numbers, name));

  if (number == 0)
    {
      char *copy = g_strdup (name);

      g_ptr_array_add (self->graph->root_names, copy);
      g_ptr_array_add (self->root_edges, g_array_new (FALSE, FALSE, sizeof (guint32)));
      g_byte_array_append (self->is_passing, &(guint8){ is_passing }, 1);
      number = self->root_edges->len;
      g_hash_table_insert (self->root_numbers, copy, GUINT_TO_POINTER (number));
    }
  return self->root_edges->pdata[number - 1];
}

static GArray *
get_edges_at (Finder *self, guint64 address)
{
  const GbElfSymbol *symbol = NULL;
  g_autofree char *variable = NULL;
  g_autofree char *name = NULL;

  if (self->image != NULL && self->search->names_globals)
    symbol = gb_symbol_cache_find (self->search->symbols, self->image, address);
  if (self->symbol_edges != NULL && symbol == self->symbol)
    return self->symbol_edges;

  self->symbol = symbol;
  variable = symbol != NULL ? gb_demangle (symbol->name) : g_strdup ("[globals]");
  name = self->image != NULL
             ? g_strconcat (gb_base_name (self->image->path), "!", variable, NULL)
             : g_strdup (self->roots->names->pdata[self->span->value[GB_ROOT_NAME]]);
  return self->symbol_edges =
             get_root_edges (self, name, self->span->value[GB_ROOT_KIND] == GB_ROOT_STACK);
}

/* glibc's bins point to the header of a free chunk, which is the last word of the block before. */
static gboolean
is_next_header (const GbHeapBlock *block, guint64 value)
{
  return value != block->address && value % 16 == 0 && value + 8 >= block->address + block->size;
}

/* tcmalloc leaves behind the first and last address of each batch of blocks that it has passed on.
 */
static gboolean
is_in_pair (const guint64 *words, gsize n_words, gsize i)
{
  for (gsize j = i > 0 ? i - 1 : 1; j <= i + 1 && j < n_words; j += 2)
    if (words[j] > 0xffff && words[j] % 8 == 0 && (words[j] ^ words[i]) >> 36 == 0)
      return TRUE;
  return FALSE;
}

static void
read_root (guint64 address, const guint64 *words, gsize n_words, gpointer data)
{
  Finder *self = data;

  for (gsize i = 0; i < n_words; i++)
    {
      const guint32 *bucket = gb_block_index_get_bucket (&self->index, words[i]);
      guint32 block = bucket ? gb_block_index_find (&self->index, bucket, words[i]) : GB_NO_BLOCK;
      guint32 edge;

      if (block == GB_NO_BLOCK
          || (self->has_bins && is_next_header (&self->blocks[block], words[i]))
          || (self->has_batches && is_in_pair (words, n_words, i)))
        continue;
      edge = make_edge (self, block,
                        self->span->value[GB_ROOT_KIND] == GB_ROOT_DIRECTORY
                            ? self->blocks[block].address
                            : words[i]);
      g_array_append_val (get_edges_at (self, address + 8 * i), edge);
    }
}

static void
begin_span (Finder *self, const GbSpan *span)
{
  self->span = span;
  self->symbol_edges = NULL;
  self->image = span->value[GB_ROOT_KIND] == GB_ROOT_GLOBALS
                    ? gb_scan_subject_find_image (self->search->subject, span->begin)
                    : NULL;
  self->has_bins =
      self->image != NULL && g_str_has_prefix (gb_base_name (self->image->path), "libc.so");
  self->has_batches =
      self->image != NULL && g_str_has_prefix (gb_base_name (self->image->path), "libtcmalloc");
}

/* Passes over the words that lie in blocks. */
static void
read_between_blocks (guint64 address, const guint64 *words, gsize n_words, gpointer data)
{
  Finder *self = data;
  guint64 at = address, end = address + 8 * n_words;

  for (gsize i = gb_scan_subject_find_block (self->search->subject, at); at < end; i++)
    {
      guint64 to = i < self->graph->n_blocks ? MIN (self->blocks[i].address, end) : end;

      if (to > at)
        read_root (at, words + (at - address) / 8, (to - at) / 8, self);
      at = to == end ? end : (self->blocks[i].address + self->blocks[i].size + 7) & ~(guint64) 7;
    }
}

static gboolean
read_roots (Finder *self, GError **error)
{
  const GArray *threads = self->search->threads;

  for (guint i = 0; i < threads->len; i++)
    {
      const GbRegisters *registers = &g_array_index (threads, GbFrozenThread, i).registers;
      GbSpan span = { .value = { GB_ROOT_STACK, i } };

      begin_span (self, &span);
      read_root (0, (const guint64 *) registers, sizeof *registers / 8, self);
      self->span = NULL;
    }
  for (const GbSpan *span = gb_range_map_next (self->roots->spans, 0); span != NULL;
       span = gb_range_map_next (self->roots->spans, span->end))
    {
      begin_span (self, span);
      if (!gb_remote_walk (self->remote, span->begin, span->end, span->value[GB_ROOT_IS_PRIVATE],
                           read_between_blocks, self, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
finish_graph (Finder *self, GError **error)
{
  GbHeapGraph *graph = self->graph;

  graph->n_roots = self->root_edges->len;
  graph->is_passing = g_memdup2 (self->is_passing->data, graph->n_roots);
  graph->first_edges = g_renew (guint32, graph->first_edges, graph->n_blocks + graph->n_roots + 1);
  for (guint32 root = 0; root < graph->n_roots; root++)
    {
      const GArray *edges = self->root_edges->pdata[root];

      graph->first_edges[graph->n_blocks + root] = self->n_edges;
      for (guint i = 0; i < edges->len; i++)
        add_edge (self, g_array_index (edges, guint32, i));
    }
  if (self->n_edges > MOST_EDGES)
    return gb_fail (error, GB_ERROR_LIMIT, _ ("It has too many blocks or pointers"));
  graph->first_edges[graph->n_blocks + graph->n_roots] = self->n_edges;
  for (gsize i = 0; i < self->n_edges; i++)
    {
      guint32 block = graph->edges[i] >> OFFSET_BITS;
      Offset offset = graph->edges[i] & ((1 << OFFSET_BITS) - 1);

      graph->edges[i] = GB_EDGE (block, offset != AT_START && !(self->shapes[block] >> offset & 1));
    }
  return TRUE;
}

static GbHeapGraph *
find_pointers (const GbPointerSearch *search, GbRemote *remote, GbRoots *roots, GError **error)
{
  gsize n = search->subject->n_blocks;
  g_autoptr (GbHeapGraph) graph = g_new0 (GbHeapGraph, 1);
  g_autofree guint8 *shapes = g_new0 (guint8, n + 1);
  g_autoptr (GHashTable) root_numbers = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GPtrArray) root_edges =
      g_ptr_array_new_with_free_func ((GDestroyNotify) g_array_unref);
  g_autoptr (GByteArray) is_passing = g_byte_array_new ();
  Finder self = { search,
                  search->subject->blocks,
                  .remote = remote,
                  .roots = roots,
                  .graph = graph,
                  .shapes = shapes,
                  .room = 2 * n + 1024,
                  .root_numbers = root_numbers,
                  .root_edges = root_edges,
                  .is_passing = is_passing };
  gboolean done;

  graph->n_blocks = n;
  graph->first_edges = gb_new_large (guint32, n + 1024);
  graph->edges = gb_new_large (guint32, self.room);
  graph->root_names = g_ptr_array_new_with_free_func (g_free);
  gb_block_index_init (&self.index, self.blocks, n);
  done = read_blocks (&self, error) && read_roots (&self, error) && finish_graph (&self, error);
  gb_block_index_clear (&self.index);
  return done ? g_steal_pointer (&graph) : NULL;
}

GbHeapGraph *
gb_pointer_search_run (const GbPointerSearch *search, GError **error)
{
  g_autofree char *folder = g_strdup_printf (
      "/proc/%u/task/%u", search->pid, g_array_index (search->threads, GbFrozenThread, 0).tid);
  g_autoptr (GbRemote) remote = NULL;
  g_autoptr (GbRoots) roots = NULL;

  if (search->subject->n_blocks >= MOST_BLOCKS)
    gb_fail (error, GB_ERROR_LIMIT, _ ("It has too many blocks or pointers"));
  else if ((remote = gb_remote_new (folder, search->cancellable, error)) != NULL)
    roots = gb_roots_new (folder, search->pid, search->threads, search->subject, remote,
                          search->symbols, error);
  return roots != NULL ? find_pointers (search, remote, roots, error) : NULL;
}
