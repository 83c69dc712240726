/* gb-page-owners.c: walks runs of pages beside sorted lists of blocks.
 *
 * The walk goes from one edge of a block to the next, so its cost does not grow with their sizes.
 */
#include "import/resident/gb-page-owners.h"

#include "base/containers/gb-containers.h"
#include "base/containers/gb-intern.h"

#define LARGE_BLOCK_PAGES 16

struct GbPageOwners
{
  guint64 page_size;
  GArray *heap; /* GbBlocks by address, none empty or overlapping */
  GArray *commit;
  GArray *stacks;
};

typedef struct
{
  GbPageOwners *owners;
  const GArray *runs;
  gboolean is_heap;
  GArray *shares;
  GbIntern *index;
} Division;

#define block_at(blocks, i) (&g_array_index (blocks, GbBlock, i))
#define block_end(block) ((block)->address + (block)->size)

/* Where a free went unseen, blocks can overlap.  The one that starts lower is cut short. */
static GArray *
list_disjoint (GbWriter *writer, GbLayer layer, guint32 process)
{
  GArray *blocks = gb_writer_list_live (writer, layer, process);
  guint kept = 0;

  for (guint i = 0; i < blocks->len; i++)
    {
      GbBlock block = *block_at (blocks, i);
      guint64 limit = i + 1 < blocks->len ? block_at (blocks, i + 1)->address : G_MAXUINT64;

      if ((block.size = MIN (block.size, limit - block.address)) > 0)
        *block_at (blocks, kept++) = block;
    }
  return g_array_set_size (blocks, kept);
}

GbPageOwners *
gb_page_owners_new (GbWriter *writer, guint32 process, guint64 page_size)
{
  GbPageOwners *self = g_new0 (GbPageOwners, 1);

  self->page_size = page_size;
  if (gb_catalog_find_sampling (gb_writer_get_catalog (writer), GB_LAYER_BIT (GB_LAYER_HEAP)))
    {
      /* A page with no known block would seem free, and a known block would seem alone in its own.
       */
      self->heap = g_array_new (FALSE, FALSE, sizeof (GbBlock));
      gb_writer_warn (writer, 0,
                      _ ("The heap was sampled, so resident pages have the stack of their mapping "
                         "and not of the blocks in them"));
    }
  else
    self->heap = list_disjoint (writer, GB_LAYER_HEAP, process);
  self->commit = list_disjoint (writer, GB_LAYER_COMMIT, process);
  self->stacks = list_disjoint (writer, GB_LAYER_THREAD_STACKS, process);
  return self;
}

void
gb_page_owners_free (GbPageOwners *self)
{
  g_array_unref (self->heap);
  g_array_unref (self->commit);
  g_array_unref (self->stacks);
  g_free (self);
}

/* The index of the first block that ends after @address. */
static guint
search (const GArray *blocks, guint64 address)
{
  guint low = 0, high = blocks->len;

  while (low < high)
    {
      guint middle = low + (high - low) / 2;

      if (block_end (block_at (blocks, middle)) > address)
        high = middle;
      else
        low = middle + 1;
    }
  return low;
}

/* The first block in the page at @page, or NULL.  Lowers @end to where that answer may change. */
static const GbBlock *
find_in_page (const GbPageOwners *self, const GArray *blocks, guint64 page, guint64 *end)
{
  guint i = search (blocks, page);
  const GbBlock *block = i < blocks->len ? block_at (blocks, i) : NULL;
  guint64 edge;

  if (block == NULL)
    return NULL;
  edge = block->address > page ? block->address : block_end (block);
  *end = MIN (*end, MAX (edge - edge % self->page_size, page + self->page_size));
  return block->address < page + self->page_size ? block : NULL;
}

static void
add_share (Division *division, GbHolder holder, guint32 key, guint64 address, guint64 bytes)
{
  GbPageShare share = { holder, key, address, 0 };
  guint32 i = gb_intern_add (division->index, &share);

  g_array_index (division->shares, GbPageShare, i).bytes += bytes;
}

/* The pages at a block's two ends are resident for the allocator's headers, whatever the program
 * does.  So a large block with no page of its very own in RAM was never touched. */
static gboolean
is_untouched (const Division *division, const GbBlock *block)
{
  guint64 page_size = division->owners->page_size;
  guint64 inner_begin = block->address + (page_size - block->address % page_size) % page_size;
  guint64 inner_end = block_end (block) - block_end (block) % page_size;
  const GbResidentRun *runs = (const GbResidentRun *) division->runs->data;
  guint low = 0, high = division->runs->len;

  if (block->size < LARGE_BLOCK_PAGES * page_size)
    return FALSE;
  while (low < high)
    {
      guint middle = low + (high - low) / 2;

      if (runs[middle].end > inner_begin)
        high = middle;
      else
        low = middle + 1;
    }
  return low == division->runs->len || runs[low].begin >= inner_end;
}

static guint64
bytes_in_page (const Division *division, const GbBlock *block, guint64 page)
{
  if (is_untouched (division, block))
    return 0;
  return MIN (block_end (block), page + division->owners->page_size) - MAX (block->address, page);
}

/* @first is the first of the heap blocks in the page. */
static void
divide_page (Division *division, const GbBlock *first, guint64 page, guint64 charge)
{
  const GArray *heap = division->owners->heap;
  const GbBlock *end = first;
  guint64 used = 0, passed = 0, given = 0;

  while (end < block_at (heap, heap->len) && end->address < page + division->owners->page_size)
    used += bytes_in_page (division, end++, page);
  if (used == 0)
    {
      add_share (division, GB_HELD_BY_HEAP_HEADER, 0, page, charge);
      return;
    }

  for (const GbBlock *block = first; block < end; block++)
    {
      guint64 due;

      passed += bytes_in_page (division, block, page);
      due = charge * passed / used;
      if (due > given)
        add_share (division, GB_HELD_BY_HEAP_BLOCK, block->key, MAX (block->address, page),
                   due - given);
      given = due;
    }
}

/* Allocators other than glibc's map memory that nothing marks as heap, except the blocks in it. */
static gboolean
holds_heap_blocks (const GbPageOwners *self, const GbBlock *commit)
{
  guint i = search (self->heap, commit->address);

  return i < self->heap->len && block_at (self->heap, i)->address < block_end (commit);
}

/* Returns where it stopped: at @end, or where the pages have another holder. */
static guint64
divide_some (Division *division, guint64 page, guint64 end, guint64 charge)
{
  const GbPageOwners *self = division->owners;
  const GbBlock *block = find_in_page (self, self->heap, page, &end);
  const GbBlock *commit = block == NULL ? find_in_page (self, self->commit, page, &end) : NULL;
  const GbBlock *stack = block == NULL ? find_in_page (self, self->stacks, page, &end) : NULL;
  guint64 bytes = (end - page) / self->page_size * charge;
  guint32 key = commit != NULL ? commit->key : 0;

  if (block != NULL && block->address <= page && block_end (block) >= end)
    add_share (division, GB_HELD_BY_HEAP_BLOCK, block->key, page, bytes);
  else if (block != NULL)
    divide_page (division, block, page, charge);
  else if (stack != NULL)
    add_share (division, GB_HELD_BY_THREAD_STACK, key, page, bytes);
  else if (self->heap->len > 0
           && (division->is_heap || (commit != NULL && holds_heap_blocks (self, commit))))
    add_share (division, GB_HELD_BY_FREE_HEAP, 0, page, bytes);
  else
    add_share (division, GB_HELD_BY_MAPPING, key, page, bytes);
  return end;
}

GArray *
gb_page_owners_divide (GbPageOwners *self, const GArray *runs, gboolean is_heap)
{
  GArray *shares = gb_array_new_numbered (sizeof (GbPageShare));
  g_autoptr (GbIntern) index = gb_intern_new (shares, G_STRUCT_OFFSET (GbPageShare, address));
  Division division = { self, runs, is_heap, shares, index };

  for (guint i = 0; i < runs->len; i++)
    {
      const GbResidentRun *run = &g_array_index (runs, GbResidentRun, i);

      for (guint64 page = run->begin; page < run->end;)
        page = divide_some (&division, page, run->end, run->charge);
    }
  return shares;
}
