/* gb-pointers.c: takes every aligned word for a pointer, in blocks first and then in roots. */
#include "record/scan/gb-pointers.h"

#include "base/containers/gb-memory.h"
#include "base/gb-path.h"
#include "record/scan/gb-contents-private.h"
#include "record/scan/gb-roots.h"
#include "symbols/elf/gb-demangle.h"

typedef struct
{
  const GbPointerSearch *search;
  const GbHeapBlocks *blocks;
  GbBlockIndex index;
  GbRemote *remote;
  GbRoots *roots;
  GbHeapGraph *graph;
  guint8 *shapes;
  GbEdges edges;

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
is_next_header (const GbHeapBlocks *blocks, guint32 block, guint64 value)
{
  return value != gb_heap_blocks_get_start (blocks, block) && value % 16 == 0
         && value + 8 >= gb_heap_blocks_get_end (blocks, block);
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

      if (block == GB_NO_BLOCK || (self->has_bins && is_next_header (self->blocks, block, words[i]))
          || (self->has_batches && is_in_pair (words, n_words, i)))
        continue;
      edge = gb_edge_make (self->blocks, block,
                           self->span->value[GB_ROOT_KIND] == GB_ROOT_DIRECTORY
                               ? gb_heap_blocks_get_start (self->blocks, block)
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

  for (gsize i = gb_heap_blocks_find (self->blocks, at); at < end; i++)
    {
      guint64 to =
          i < self->graph->n_blocks ? MIN (gb_heap_blocks_get_start (self->blocks, i), end) : end;

      if (to > at)
        read_root (at, words + (at - address) / 8, (to - at) / 8, self);
      at = to == end ? end : (gb_heap_blocks_get_end (self->blocks, i) + 7) & ~(guint64) 7;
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

      graph->first_edges[graph->n_blocks + root] = self->edges.n;
      for (guint i = 0; i < edges->len; i++)
        gb_edges_add (&self->edges, g_array_index (edges, guint32, i));
    }
  graph->edges = g_steal_pointer (&self->edges.items);
  if (self->edges.n > GB_MOST_EDGES)
    return gb_fail (error, GB_ERROR_LIMIT, _ ("It has too many blocks or pointers"));
  graph->first_edges[graph->n_blocks + graph->n_roots] = self->edges.n;
  for (gsize i = 0; i < self->edges.n; i++)
    {
      guint32 block = graph->edges[i] >> GB_OFFSET_BITS;
      GbOffsetKind offset = graph->edges[i] & ((1 << GB_OFFSET_BITS) - 1);

      graph->edges[i] =
          GB_EDGE (block, offset != GB_AT_START && !(self->shapes[block] >> offset & 1));
    }
  return TRUE;
}

static GbHeapGraph *
find_pointers (const GbPointerSearch *search, const char *folder, GbRemote *remote, GbRoots *roots,
               GError **error)
{
  gsize n = search->subject->blocks.n;
  g_autoptr (GbHeapGraph) graph = g_new0 (GbHeapGraph, 1);
  g_autofree guint8 *shapes = g_new0 (guint8, n + 1);
  g_autoptr (GHashTable) root_numbers = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GPtrArray) root_edges =
      g_ptr_array_new_with_free_func ((GDestroyNotify) g_array_unref);
  g_autoptr (GByteArray) is_passing = g_byte_array_new ();
  Finder self = { search,
                  &search->subject->blocks,
                  .remote = remote,
                  .roots = roots,
                  .graph = graph,
                  .shapes = shapes,
                  .root_numbers = root_numbers,
                  .root_edges = root_edges,
                  .is_passing = is_passing };
  gboolean done;

  graph->n_blocks = n;
  graph->first_edges = gb_new_large (guint32, n + 1024);
  graph->root_names = g_ptr_array_new_with_free_func (g_free);
  gb_block_index_init (&self.index, self.blocks);
  done =
      gb_contents_read (&(GbContentsSearch){ folder, &self.index, roots->frozen, search->progress,
                                             search->cancellable, shapes, graph->first_edges },
                        &self.edges, error)
      && read_roots (&self, error) && finish_graph (&self, error);
  gb_block_index_clear (&self.index);
  g_free (self.edges.items);
  return done ? g_steal_pointer (&graph) : NULL;
}

GbHeapGraph *
gb_pointer_search_run (const GbPointerSearch *search, GError **error)
{
  g_autofree char *folder = g_strdup_printf (
      "/proc/%u/task/%u", search->pid, g_array_index (search->threads, GbFrozenThread, 0).tid);
  g_autoptr (GbRemote) remote = NULL;
  g_autoptr (GbRoots) roots = NULL;

  if (search->subject->blocks.n >= GB_MOST_BLOCKS)
    gb_fail (error, GB_ERROR_LIMIT, _ ("It has too many blocks or pointers"));
  else if ((remote = gb_remote_new (folder, search->cancellable, error)) != NULL)
    roots = gb_roots_new (folder, search->pid, search->threads, search->subject, remote,
                          search->symbols, error);
  return roots != NULL ? find_pointers (search, folder, remote, roots, error) : NULL;
}
