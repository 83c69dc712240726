/* gb-writer-scans.c: the blocks that a scan must know of, and the verdicts that it gives.
 *
 * A forked child still has its copy of a block that the owner has freed, and that copy may be all
 * that points to one of the child's own.  So such blocks are remembered while anyone may have them.
 */
#include "base/containers/gb-memory.h"
#include "base/containers/gb-sort.h"
#include "store/writer/gb-writer-private.h"

#define FEW_DEPARTED 4096

typedef struct
{
  GbBlock block;
  GbTick end;
  gboolean was_copy;
} Departed;

static GbSpace *
get_heap (GbWriter *self, guint32 process)
{
  return gb_writer_get_space (self, GB_LAYER_HEAP, process, 0);
}

/* ---- Copies that outlast their blocks */

void
gb_writer_note_departed (GbWriter *self, GbSpace *space, GbBlock block, gboolean was_copy)
{
  Departed departed = { block, self->ledger.next_tick, was_copy };

  if (gb_lineage_is_alone (self->lineage, space->process))
    return;
  if (block.start < space->inherited_before)
    gb_lineage_note_free (self->lineage, space->process, GB_POOL_HEAP, block.address, 0);
  if (space->departed == NULL)
    space->departed = g_array_new (FALSE, FALSE, sizeof (Departed));
  gb_array_push (space->departed, departed);
}

/* Keeps those that were live when the line of one of @heirs parted from the owner's. */
static void
prune_departed (GArray *departed, GPtrArray *heirs)
{
  g_autoptr (GbRangeMap) partings = gb_range_map_new ();
  guint n_kept = 0;

  for (guint i = 0; heirs != NULL && i < heirs->len; i++)
    {
      GbTick tick = gb_heir_get_parting (heirs->pdata[i]);

      if (gb_range_map_find (partings, tick) == NULL)
        gb_range_map_insert (partings, &(GbSpan){ tick, tick + 1 });
    }
  for (guint i = 0; i < departed->len; i++)
    {
      Departed one = g_array_index (departed, Departed, i);
      const GbSpan *first = gb_range_map_next (partings, one.block.start + 1);

      if (first != NULL && first->begin <= one.end)
        g_array_index (departed, Departed, n_kept++) = one;
    }
  g_array_set_size (departed, n_kept);
}

void
gb_writer_share_heap (GbWriter *self, guint32 process)
{
  GbSpace *space = get_heap (self, process);

  space->shared_before = self->ledger.next_tick;
  if (space->departed != NULL && space->departed->len > 2 * space->n_pruned + FEW_DEPARTED)
    {
      g_autoptr (GPtrArray) heirs =
          gb_lineage_list_heirs (self->lineage, process, space->heir != 0);

      prune_departed (space->departed, heirs);
      space->n_pruned = space->departed->len;
    }
}

static void
offer (const GbHeir *heir, const GbBlock *block, GArray *list)
{
  guint64 until = 0;

  if (gb_heir_has (heir, GB_POOL_HEAP, block, block->address, &until))
    gb_array_push_bytes (list, block);
}

typedef struct
{
  const GbHeir *heir;
  GArray *list;
} Offering;

static void
offer_block (const GbBlock *block, gpointer data)
{
  const Offering *self = data;

  offer (self->heir, block, self->list);
}

static void
offer_set (const GbHeir *heir, const GbLiveSet *set, GArray *list)
{
  gb_live_set_foreach (set, TRUE, offer_block, &(Offering){ heir, list });
}

/* Appends the ended blocks that @space knows of, and of which @heir has a copy.  Each heir of
 * an ended owner was told of its own copies, so those are passed only downwards. */
static void
offer_copies (const GbHeir *heir, const GbSpace *space, GArray *list)
{
  gboolean descends = gb_heir_descends (heir);

  if (descends)
    offer_set (heir, &space->copies, list);
  for (guint i = 0; space->departed != NULL && i < space->departed->len; i++)
    {
      const Departed *one = &g_array_index (space->departed, Departed, i);

      if (one->end >= gb_heir_get_parting (heir) && (descends || !one->was_copy))
        offer (heir, &one->block, list);
    }
}

void
gb_writer_bequeath_copies (GbWriter *self, const GbSpace *space, GPtrArray *heirs)
{
  g_autoptr (GArray) list = g_array_new (FALSE, FALSE, sizeof (GbBlock));
  GbBlock none;

  for (guint n = 0; n < heirs->len && (space->departed != NULL || space->copies.n_used > 0); n++)
    {
      GbSpace *theirs = get_heap (self, gb_heir_get_process (heirs->pdata[n]));

      offer_copies (heirs->pdata[n], space, g_array_set_size (list, 0));
      for (guint i = 0; i < list->len; i++)
        gb_live_set_put (&theirs->copies, &g_array_index (list, GbBlock, i), &none);
    }
}

void
gb_writer_list_copies (const GbSpace *space, GbBlockFunc func, gpointer user_data)
{
  gb_live_set_foreach (&space->copies, TRUE, func, user_data);
  for (guint i = 0; space->departed != NULL && i < space->departed->len; i++)
    func (&g_array_index (space->departed, Departed, i).block, user_data);
}

void
gb_writer_forget_scans (GbSpace *space)
{
  gb_live_set_clear (&space->copies);
  g_clear_pointer (&space->departed, g_array_unref);
  g_clear_pointer (&space->verdicts, g_array_unref);
}

/* ---- What a process has */

static void
list_inherited_from (GbWriter *self, guint32 owner, guint32 process, GArray *list)
{
  const GbSpace *space = get_heap (self, owner);
  g_autoptr (GPtrArray) heirs = NULL;

  if (space->heir == 0 && !gb_lineage_descends (self->lineage, process, owner))
    return;
  heirs = gb_lineage_list_heirs (self->lineage, owner, space->heir != 0);
  for (guint i = 0; heirs != NULL && i < heirs->len; i++)
    if (gb_heir_get_process (heirs->pdata[i]) == process)
      {
        offer_set (heirs->pdata[i], &space->blocks, list);
        offer_copies (heirs->pdata[i], space, list);
      }
}

static void
push_block (const GbBlock *block, gpointer list)
{
  gb_array_push_bytes (list, block);
}

static GArray *
list_inherited (GbWriter *self, guint32 process)
{
  g_autoptr (GPtrArray) heirs = gb_lineage_list_heirs (self->lineage, process, TRUE);
  guint n = heirs != NULL ? heirs->len : 0;
  g_autofree guint32 *relatives = g_new (guint32, n);
  GArray *list = g_array_new (FALSE, FALSE, sizeof (GbBlock));

  /* The next walk of the lineage ends this one. */
  for (guint i = 0; i < n; i++)
    relatives[i] = gb_heir_get_process (heirs->pdata[i]);
  for (guint i = 0; i < n; i++)
    list_inherited_from (self, relatives[i], process, list);
  gb_live_set_foreach (&get_heap (self, process)->copies, TRUE, push_block, list);
  return list;
}

GArray *
gb_writer_list_inherited (GbWriter *self, guint32 process)
{
  GArray *list = list_inherited (self, process);

  g_array_sort (list, gb_block_compare_addresses);
  return list;
}

typedef struct
{
  const GbHeapVisitor *visitor;
  const GbPair *inherited; /* the next */
  const GbPair *end;
} Listing;

static inline void
visit_inherited (Listing *self, guint64 last)
{
  for (; self->inherited < self->end && self->inherited->key <= last; self->inherited++)
    self->visitor->add (self->inherited->key, self->inherited->value, self->visitor->data);
}

static void
visit_own (const GbBlock *block, gpointer data)
{
  Listing *self = data;

  visit_inherited (self, block->address);
  self->visitor->add (block->address, block->size, self->visitor->data);
}

void
gb_writer_visit_heap (GbWriter *self, guint32 process, const GbHeapVisitor *visitor)
{
  g_autoptr (GArray) inherited = list_inherited (self, process);
  g_autofree GbPair *pairs = gb_new_large (GbPair, inherited->len + 1);
  const GbLiveSet *own = &get_heap (self, process)->blocks;
  Listing listing = { visitor, pairs, pairs + inherited->len };

  for (guint i = 0; i < inherited->len; i++)
    pairs[i] = (GbPair){ g_array_index (inherited, GbBlock, i).address,
                         g_array_index (inherited, GbBlock, i).size };
  gb_sort_pairs (pairs, inherited->len);
  visitor->begin (inherited->len + own->n_used, visitor->data);
  gb_live_set_foreach (own, TRUE, visit_own, &listing);
  visit_inherited (&listing, G_MAXUINT64);
}

guint64
gb_writer_count_ticks (GbWriter *self)
{
  return self->ledger.next_tick;
}

gboolean
gb_writer_has_unseen_blocks (GbWriter *self, guint32 process)
{
  return gb_lineage_has_unseen (self->lineage, process);
}

gsize
gb_writer_count_heap (GbWriter *self, guint32 process)
{
  return get_heap (self, process)->blocks.n_used;
}

/* ---- Verdicts */

void
gb_writer_set_verdicts (GbWriter *self, guint32 process, GArray *verdicts)
{
  GbSpace *space = get_heap (self, process);

  g_clear_pointer (&space->verdicts, g_array_unref);
  space->verdicts = g_array_ref (verdicts);
  space->last_verdict = 0;
  space->judged_before = self->ledger.next_tick;
  space->reachable = gb_writer_string (self, GB_REACH_REACHABLE);
  gb_catalog_process (self->catalog, process)->scan = GB_SCAN_DONE;
}

/* Blocks that start together mostly lie together, so the last place is tried first. */
static guint32
find_verdict (GbSpace *space, guint64 address)
{
  const GbPair *all = (const GbPair *) space->verdicts->data, *at = all + space->last_verdict;
  guint n = space->verdicts->len;

  if (n == 0)
    return space->reachable;
  if ((at > all && at->key > address) || (at + 1 < all + n && at[1].key <= address))
    for (at = all; n > 1; n -= n / 2)
      at += at[n / 2].key <= address ? n / 2 : 0;
  space->last_verdict = at - all;
  return at->key == address ? at->value : space->reachable;
}

guint32
gb_writer_judge_key (GbWriter *self, GbSpace *space, const GbBlock *block)
{
  guint32 reach = find_verdict (space, block->address);
  GbKeyCache *cache = gb_writer_get_key_cache (self, block->key);

  if (cache->judged == 0 || gb_writer_get_traits (self, cache->judged)->reach != reach)
    {
      GbTraits traits = *gb_writer_get_traits (self, block->key);

      traits.reach = reach;
      cache->judged = gb_writer_vary_key (self, block->key, &traits);
    }
  return cache->judged;
}

guint32
gb_writer_hold (GbWriter *self, const GbHold *hold, gboolean adds)
{
  return adds ? gb_intern_add (self->holds, hold) : gb_intern_find (self->holds, hold);
}
