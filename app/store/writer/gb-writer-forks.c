/* gb-writer-forks.c: the heap and custom blocks that outlive their process in a forked one.
 *
 * A block is in the spaces of one process at a time, and moves only when that process ends.  A
 * large heap may pass through many heirs, as when a server's workers follow their master, so the
 * set moves as a whole and a heap block keeps its old key until it is written.
 */
#include "base/containers/gb-sort.h"
#include "store/writer/gb-writer-private.h"

void
gb_writer_fork (GbWriter *self, guint32 parent, guint32 child)
{
  gb_writer_share_heap (self, parent);
  gb_lineage_fork (self->lineage, parent, child, self->ledger.next_tick);
}

void
gb_writer_expect_unseen_blocks (GbWriter *self, guint32 process)
{
  gb_lineage_expect_unseen (self->lineage, process);
}

static guint32
inherit_allocator (GbWriter *self, guint32 allocator, guint32 heir)
{
  GbAllocator old = *gb_catalog_allocator (self->catalog, allocator);
  guint32 id = gb_writer_allocator (self, heir, old.number);

  if (gb_catalog_allocator (self->catalog, id)->name == 0)
    gb_catalog_allocator (self->catalog, id)->name = old.name;
  return id;
}

guint32
gb_writer_inherit_key (GbWriter *self, guint32 key, guint32 heir)
{
  GbKeyCache *cache = gb_writer_get_key_cache (self, key);
  GbKey old = *gb_catalog_key (self->catalog, key);
  GbTraits traits;

  if (old.process == heir)
    return key;
  if (cache->inherited != 0 && gb_catalog_key (self->catalog, cache->inherited)->process == heir)
    return cache->inherited;
  traits = *gb_writer_get_traits (self, key);
  if (traits.allocator != 0)
    traits.allocator = inherit_allocator (self, traits.allocator, heir);
  cache->inherited =
      gb_writer_key (self, heir, old.thread, old.stack, gb_writer_traits (self, &traits));
  return cache->inherited;
}

static GbSpace *
receive (GbWriter *self, GbSpace *space, guint32 heir)
{
  space->heir = heir;
  space->inherited_before = space->shared_before = self->ledger.next_tick;
  return space;
}

/* ---- The heap */

typedef struct
{
  GPtrArray *heirs;
  GbSpace **heaps; /* theirs */
} HeapHeirs;

/* The first from @n on that has @block, or their number.  One that has a block of its own at that
 * address must have freed it unseen. */
static guint
find_heap_heir (const HeapHeirs *self, const GbBlock *block, guint n)
{
  guint64 until = 0;

  while (n < self->heirs->len
         && !(gb_heir_has (self->heirs->pdata[n], GB_POOL_HEAP, block, block->address, &until)
              /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): each heir has its heap. */
              && gb_live_set_peek (&self->heaps[n]->blocks, block->address) == NULL))
    n++;
  return n;
}

typedef struct
{
  const HeapHeirs *heirs;
  GArray *others;
} Sorting;

static void
list_other (const GbBlock *block, gpointer data)
{
  const Sorting *self = data;

  if (find_heap_heir (self->heirs, block, 0) != 0)
    g_array_append_vals (self->others, block, 1);
}

/* Takes out the blocks that do not go to the first heir. */
static GArray *
take_others (const HeapHeirs *self, GbLiveSet *set)
{
  GArray *others = g_array_new (FALSE, FALSE, sizeof (GbBlock));
  GbBlock taken;

  gb_live_set_foreach (set, TRUE, list_other, &(Sorting){ self, others });
  for (guint i = 0; i < others->len; i++)
    gb_live_set_take (set, g_array_index (others, GbBlock, i).address, &taken);
  return others;
}

static void
put_block (const GbBlock *block, gpointer set)
{
  GbBlock none;

  gb_live_set_put (set, block, &none);
}

static void
pour (GbLiveSet *from, GbLiveSet *to)
{
  if (from->n_used > to->n_used)
    {
      GbLiveSet smaller = *to;

      *to = *from;
      *from = smaller;
    }
  gb_live_set_foreach (from, TRUE, put_block, to);
  gb_live_set_clear (from);
}

static void
bequeath_heap (GbWriter *self, GbSpace *space, GPtrArray *heirs)
{
  g_autofree GbSpace **heaps = g_new (GbSpace *, heirs->len);
  const HeapHeirs all = { heirs, heaps };
  g_autoptr (GArray) others = NULL;

  for (guint n = 0; n < heirs->len; n++)
    heaps[n] = gb_writer_get_space (self, GB_LAYER_HEAP, gb_heir_get_process (heirs->pdata[n]), 0);
  gb_writer_bequeath_copies (self, space, heirs);
  others = take_others (&all, &space->blocks);
  if (space->blocks.n_used > 0)
    pour (&space->blocks, &receive (self, heaps[0], gb_heir_get_process (heirs->pdata[0]))->blocks);
  for (guint i = 0; i < others->len; i++)
    {
      const GbBlock *block = &g_array_index (others, GbBlock, i);
      guint n = find_heap_heir (&all, block, 1);
      GbSpace *owner =
          n < heirs->len ? receive (self, heaps[n], gb_heir_get_process (heirs->pdata[n])) : space;

      put_block (block, &owner->blocks);
    }
}

/* ---- Custom allocators, whose blocks an heir may have in part */

typedef struct
{
  GbWriter *writer;
  GPtrArray *heirs;
  guint32 allocator;
  gboolean of_empty; /* these are the blocks of size 0 */
} Estate;

static GbSpace *
get_heirs_space (const Estate *estate, guint32 heir)
{
  return gb_writer_get_space (estate->writer, GB_LAYER_CUSTOM, heir,
                              inherit_allocator (estate->writer, estate->allocator, heir));
}

static GbRangeMap *
choose_spans (const Estate *estate, const GbSpace *space)
{
  return estate->of_empty ? space->empty : space->spans;
}

/* The process that gets the byte of @span at @address, or 0, and the bytes after it up to *@until.
 */
static guint32
find_custom_heir (const Estate *estate, const GbSpan *span, guint64 address, guint64 *until)
{
  guint32 number = gb_catalog_allocator (estate->writer->catalog, estate->allocator)->number;
  GbBlock block = { span->begin, span->end - span->begin, span->value[GB_SPAN_START] };

  *until = span->end;
  for (guint n = 0; n < estate->heirs->len; n++)
    if (gb_heir_has (estate->heirs->pdata[n], GB_POOL_CUSTOM (number), &block, address, until))
      {
        guint32 heir = gb_heir_get_process (estate->heirs->pdata[n]);
        const GbSpan *own =
            gb_range_map_next (choose_spans (estate, get_heirs_space (estate, heir)), address);

        if (own != NULL)
          *until = MIN (*until, own->begin > address ? own->begin : own->end);
        if (own == NULL || own->begin > address)
          return heir;
      }
  return 0;
}

static void
bequeath_span (const Estate *estate, GbRangeMap *spans, const GbSpan *span)
{
  for (GbSpan piece = *span; piece.begin < span->end; piece.begin = piece.end)
    {
      guint32 heir = find_custom_heir (estate, span, piece.begin, &piece.end);
      guint64 further;

      while (piece.end < span->end && find_custom_heir (estate, span, piece.end, &further) == heir)
        piece.end = further;
      if (heir == 0)
        continue;
      gb_range_map_remove (spans, piece.begin, piece.end, NULL, NULL);
      piece.value[GB_SPAN_KEY] =
          gb_writer_inherit_key (estate->writer, span->value[GB_SPAN_KEY], heir);
      gb_range_map_insert (
          choose_spans (estate, receive (estate->writer, get_heirs_space (estate, heir), heir)),
          &piece);
    }
}

static void
bequeath_custom (GbWriter *self, GbSpace *space, GPtrArray *heirs, gboolean of_empty)
{
  Estate estate = { self, heirs, .of_empty = of_empty };
  GbRangeMap *spans = choose_spans (&estate, space);
  GbSpan span = { 0 };

  for (const GbSpan *next; (next = gb_range_map_next (spans, span.end)) != NULL;)
    {
      span = *next;
      estate.allocator = gb_writer_get_traits (self, span.value[GB_SPAN_KEY])->allocator;
      bequeath_span (&estate, spans, &span);
    }
}

void
gb_writer_bequeath (GbWriter *self, guint32 process)
{
  const GSList *spaces = self->spaces_by_process->pdata[process];
  g_autoptr (GPtrArray) heirs = NULL;
  gboolean has_inherited = FALSE;

  for (const GSList *item = spaces; item != NULL; item = item->next)
    has_inherited |= ((GbSpace *) item->data)->heir != 0;
  heirs = gb_lineage_list_heirs (self->lineage, process, has_inherited);
  for (const GSList *item = spaces; item != NULL && heirs != NULL; item = item->next)
    {
      GbSpace *space = item->data;

      if (space->layer == GB_LAYER_HEAP)
        bequeath_heap (self, space, heirs);
      else if (space->layer == GB_LAYER_CUSTOM)
        {
          bequeath_custom (self, space, heirs, FALSE);
          bequeath_custom (self, space, heirs, TRUE);
        }
    }
  gb_lineage_end (self->lineage, process);
}
