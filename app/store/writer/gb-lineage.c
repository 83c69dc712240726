/* gb-lineage.c: who was forked from whom.
 *
 * A process that has ended stays in the tree only while it says something about the living: that
 * two lines part there, or that it freed blocks before it forked.  Forks are numbered, since a fork
 * and a free may fall between the same two ticks.
 */
#include "store/writer/gb-lineage-private.h"

#include "base/containers/gb-range-map.h"
#include "base/containers/gb-sort.h"
#include "store/writer/live/gb-live-set-internal.h"

#define RANK_OF_COUSINS (1u << 31)

/* The inherited blocks of one pool that a process freed, each with the number of forks until then.
 */
typedef struct
{
  guint64 pool;
  GbLiveSet starts; /* that number is a block's start */
  GbRangeMap *bytes;
} Losses;

typedef struct Kin
{
  guint32 process; /* 0 once it has ended */
  gboolean has_unseen;
  GbTick born;    /* 0 if it was not forked */
  guint64 number; /* of that fork */

  /* The fork by which its line left its parent in the tree, who may be a more distant ancestor. */
  struct Kin *parent;
  GbTick branch_tick;
  guint64 branch_number;

  GQueue children;
  GList link;
  GHashTable *losses; /* by pool, or NULL */
} Kin;

/* One step of a walk through the tree from the owner. */
struct GbHeir
{
  const Kin *kin;
  const Kin *from;
  GbTick before;         /* it shares the blocks that began before this */
  guint rank;            /* how many of the living stand between it and the owner */
  gboolean is_filtered;  /* the step was down from a process that has losses */
  const GbHeir *earlier; /* the latest step before it of which that is true */
};

struct GbLineage
{
  GHashTable *living; /* Kin, by process */
  GPtrArray *steps;   /* of the latest walk */
  guint64 n_forks;
};

GbLineage *
gb_lineage_new (void)
{
  GbLineage *self = g_new0 (GbLineage, 1);

  self->living = g_hash_table_new (NULL, NULL);
  self->steps = g_ptr_array_new_with_free_func (g_free);
  return self;
}

void
gb_lineage_free (GbLineage *self)
{
  g_autoptr (GList) processes = g_hash_table_get_keys (self->living);

  for (GList *item = processes; item != NULL; item = item->next)
    gb_lineage_end (self, GPOINTER_TO_UINT (item->data));
  g_hash_table_unref (self->living);
  g_ptr_array_unref (self->steps);
  g_free (self);
}

static Kin *
find_kin (GbLineage *self, guint32 process)
{
  return g_hash_table_lookup (self->living, GUINT_TO_POINTER (process));
}

static Kin *
add_kin (GbLineage *self, guint32 process)
{
  Kin *kin = g_new0 (Kin, 1);

  kin->process = process;
  kin->link.data = kin;
  g_hash_table_insert (self->living, GUINT_TO_POINTER (process), kin);
  return kin;
}

static void
set_parent (Kin *kin, Kin *parent)
{
  if (kin->parent != NULL)
    g_queue_unlink (&kin->parent->children, &kin->link);
  if ((kin->parent = parent) != NULL)
    g_queue_push_tail_link (&parent->children, &kin->link);
}

void
gb_lineage_fork (GbLineage *self, guint32 parent, guint32 child, GbTick tick)
{
  Kin *kin;

  if (find_kin (self, child) != NULL || parent == child)
    return;
  kin = add_kin (self, child);
  kin->born = kin->branch_tick = tick;
  kin->number = kin->branch_number = ++self->n_forks;
  set_parent (kin, find_kin (self, parent) ?: add_kin (self, parent));
  kin->has_unseen = kin->parent->has_unseen;
}

void
gb_lineage_expect_unseen (GbLineage *self, guint32 process)
{
  (find_kin (self, process) ?: add_kin (self, process))->has_unseen = TRUE;
}

gboolean
gb_lineage_has_unseen (GbLineage *self, guint32 process)
{
  const Kin *kin = find_kin (self, process);

  return kin != NULL && kin->has_unseen;
}

static gboolean
is_needless (const Kin *kin)
{
  return kin->process == 0
         && (kin->children.length == 0
             || (kin->children.length == 1 && (kin->parent == NULL || kin->losses == NULL)));
}

void
gb_lineage_end (GbLineage *self, guint32 process)
{
  Kin *kin = find_kin (self, process);

  if (kin == NULL)
    return;
  g_hash_table_remove (self->living, GUINT_TO_POINTER (process));
  kin->process = 0;
  while (kin != NULL && is_needless (kin))
    {
      Kin *parent = kin->parent, *child = g_queue_peek_head (&kin->children);

      if (child != NULL)
        {
          set_parent (child, parent);
          child->branch_tick = kin->branch_tick;
          child->branch_number = kin->branch_number;
        }
      set_parent (kin, NULL);
      g_clear_pointer (&kin->losses, g_hash_table_unref);
      g_free (kin);
      kin = parent;
    }
}

/* ---- Losses */

static void
free_losses (gpointer data)
{
  Losses *losses = data;

  gb_live_set_clear (&losses->starts);
  g_clear_pointer (&losses->bytes, gb_range_map_free);
  g_free (losses);
}

static Losses *
get_losses (Kin *kin, guint64 pool)
{
  Losses *losses;

  if (kin->losses == NULL)
    kin->losses = g_hash_table_new_full (g_int64_hash, g_int64_equal, NULL, free_losses);
  if ((losses = g_hash_table_lookup (kin->losses, &pool)) == NULL)
    {
      losses = g_new0 (Losses, 1);
      losses->pool = pool;
      g_hash_table_insert (kin->losses, &losses->pool, losses);
    }
  return losses;
}

/* Bytes that are lost already keep their earlier number. */
static void
lose_bytes (Losses *losses, guint64 begin, guint64 end, guint64 n_forks)
{
  if (losses->bytes == NULL)
    losses->bytes = gb_range_map_new ();
  while (begin < end)
    {
      const GbSpan *lost = gb_range_map_next (losses->bytes, begin);
      GbSpan more = { begin, lost != NULL ? MIN (lost->begin, end) : end, { n_forks } };

      begin = lost != NULL ? lost->end : end;
      if (more.begin < more.end)
        gb_range_map_insert (losses->bytes, &more);
    }
}

gboolean
gb_lineage_note_free (GbLineage *self, guint32 process, guint64 pool, guint64 address, guint64 size)
{
  Kin *kin = find_kin (self, process);
  Losses *losses;
  GbBlock unused;

  if (kin == NULL || kin->born == 0)
    return kin != NULL && kin->has_unseen;
  if (kin->parent == NULL && kin->children.length == 0)
    return TRUE;
  losses = get_losses (kin, pool);
  if (size > 0)
    lose_bytes (losses, address, address + MIN (size, G_MAXUINT64 - address), self->n_forks);
  else if (address != 0 && gb_live_set_peek (&losses->starts, address) == NULL)
    gb_live_set_put (&losses->starts, &(GbBlock){ address, 0, self->n_forks }, &unused);
  return TRUE;
}

/* Whether @kin had inherited this byte, and freed it before the fork with @number. */
static gboolean
had_lost (const Kin *kin, guint64 number, guint64 pool, const GbBlock *block, guint64 address,
          guint64 *until)
{
  const Losses *losses = kin->losses != NULL && block->start < kin->born
                             ? g_hash_table_lookup (kin->losses, &pool)
                             : NULL;
  const GbLiveSlot *slot;
  const GbSpan *span;

  if (losses == NULL)
    return FALSE;
  if ((slot = gb_live_set_peek (&losses->starts, block->address)) != NULL
      && gb_live_slot_get_start (slot) < number)
    return TRUE;
  if (losses->bytes == NULL || (span = gb_range_map_next (losses->bytes, address)) == NULL)
    return FALSE;
  *until = MIN (*until, span->begin > address ? span->begin : span->end);
  return span->begin <= address && span->value[0] < number;
}

/* ---- Saving and restoring */

static void
list_loss (const GbBlock *block, gpointer data)
{
  GbPair **next = data;

  *(*next)++ = (GbPair){ block->address, block->start };
}

static void
pass_losses (Losses *losses, GbState *state)
{
  guint n = gb_state_pass_length (state, losses->starts.n_used);
  g_autofree GbPair *order = g_new0 (GbPair, n);
  GbBlock unused;

  if (!gb_state_restores (state))
    gb_live_set_foreach (&losses->starts, TRUE, list_loss, &(GbPair *){ order });
  for (guint i = 0; i < n; i++)
    {
      GB_STATE_NUMBER (state, order[i].key);
      GB_STATE_NUMBER (state, order[i].value);
      if (gb_state_restores (state) && order[i].key != 0)
        gb_live_set_put (&losses->starts, &(GbBlock){ order[i].key, 0, order[i].value }, &unused);
    }
  if (losses->bytes == NULL)
    losses->bytes = gb_range_map_new ();
  gb_state_pass_spans (state, losses->bytes, (guint64[3]){ 0 });
}

static void
pass_kin (GbLineage *self, Kin *kin, GbState *state)
{
  g_autoptr (GList) pools = kin->losses != NULL ? g_hash_table_get_keys (kin->losses) : NULL;
  guint n_pools = gb_state_pass_length (state, g_list_length (pools));

  GB_STATE_NUMBER (state, kin->has_unseen);
  GB_STATE_NUMBER (state, kin->born);
  GB_STATE_NUMBER (state, kin->number);
  GB_STATE_NUMBER (state, kin->branch_tick);
  GB_STATE_NUMBER (state, kin->branch_number);
  for (const GList *item = pools; n_pools > 0; n_pools--, item = g_list_next (item))
    {
      guint64 pool = gb_state_pass (state, item != NULL ? *(guint64 *) item->data : 0, G_MAXUINT64);

      pass_losses (get_losses (kin, pool), state);
    }
}

/* Passes @kin's process, and returns it or, when restoring, a new child of @parent. */
static Kin *
pass_birth (GbLineage *self, Kin *kin, Kin *parent, guint n_processes, GbState *state)
{
  guint32 process = gb_state_pass (state, kin != NULL ? kin->process : 0, n_processes - 1);

  if (kin != NULL)
    return kin;
  kin = add_kin (self, gb_state_require (state, find_kin (self, process) == NULL) ? process : 0);
  g_hash_table_remove (self->living, NULL);
  set_parent (kin, parent);
  return kin;
}

static void
list_roots (GbLineage *self, GPtrArray *roots)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);
  GHashTableIter iter;
  gpointer value;

  g_hash_table_iter_init (&iter, self->living);
  while (g_hash_table_iter_next (&iter, NULL, &value))
    for (Kin *kin = value; kin != NULL && g_hash_table_add (seen, kin); kin = kin->parent)
      if (kin->parent == NULL)
        g_ptr_array_add (roots, kin);
}

void
gb_lineage_pass_state (GbLineage *self, guint n_processes, GbState *state)
{
  g_autoptr (GPtrArray) all = g_ptr_array_new ();

  GB_STATE_NUMBER (state, self->n_forks);
  list_roots (self, all);
  g_ptr_array_set_size (all, gb_state_pass_length (state, all->len));
  for (guint i = 0; i < all->len; i++)
    all->pdata[i] = pass_birth (self, all->pdata[i], NULL, n_processes, state);
  for (guint i = 0; i < all->len; i++)
    {
      Kin *kin = all->pdata[i];
      const GList *child = kin->children.head;

      pass_kin (self, kin, state);
      for (guint n = gb_state_pass_length (state, kin->children.length); n > 0; n--)
        {
          g_ptr_array_add (
              all, pass_birth (self, child != NULL ? child->data : NULL, kin, n_processes, state));
          child = g_list_next (child);
        }
    }
}

/* ---- Heirs */

gboolean
gb_lineage_is_alone (GbLineage *self, guint32 process)
{
  const Kin *kin = find_kin (self, process);

  return kin == NULL || (kin->parent == NULL && kin->children.length == 0);
}

gboolean
gb_lineage_descends (GbLineage *self, guint32 process, guint32 ancestor)
{
  const Kin *kin = find_kin (self, process);

  while (kin != NULL && kin->process != ancestor)
    kin = kin->parent;
  return kin != NULL;
}

gboolean
gb_heir_descends (const GbHeir *self)
{
  return !(self->rank & RANK_OF_COUSINS);
}

GbTick
gb_heir_get_parting (const GbHeir *self)
{
  return self->before;
}

guint32
gb_heir_get_process (const GbHeir *self)
{
  return self->kin->process;
}

gboolean
gb_heir_has (const GbHeir *self, guint64 pool, const GbBlock *block, guint64 address,
             guint64 *until)
{
  if (block->start >= self->before
      || had_lost (self->kin, G_MAXUINT64, pool, block, address, until))
    return FALSE;
  for (const GbHeir *step = self; step != NULL; step = step->earlier)
    if (step->is_filtered
        && had_lost (step->from, step->kin->branch_number, pool, block, address, until))
      return FALSE;
  return TRUE;
}

static void
take_step (GbLineage *self, const GbHeir *last, const Kin *to)
{
  gboolean is_down = to->parent == last->kin;
  GbHeir *step = g_new (GbHeir, 1);

  *step = (GbHeir){
    .kin = to,
    .from = last->kin,
    .before = MIN (last->before, (is_down ? to : last->kin)->branch_tick),
    .rank = (last->rank + (last->from != NULL && last->kin->process != 0))
            | (is_down ? 0 : RANK_OF_COUSINS),
    .is_filtered = is_down && last->kin->losses != NULL,
    .earlier = last->is_filtered ? last : last->earlier,
  };
  g_ptr_array_add (self->steps, step);
}

static int
compare_heirs (gconstpointer a, gconstpointer b)
{
  const GbHeir *x = *(const GbHeir *const *) a, *y = *(const GbHeir *const *) b;

  if (x->rank != y->rank)
    return x->rank < y->rank ? -1 : 1;
  return (x->kin->number > y->kin->number) - (x->kin->number < y->kin->number);
}

GPtrArray *
gb_lineage_list_heirs (GbLineage *self, guint32 process, gboolean has_inherited)
{
  const GbHeir owner = { .kin = find_kin (self, process), .before = GB_TICK_NEVER };
  GPtrArray *heirs;

  if (owner.kin == NULL || (owner.kin->children.length == 0 && !has_inherited))
    return NULL;
  heirs = g_ptr_array_new ();
  g_ptr_array_set_size (self->steps, 0);
  g_ptr_array_add (self->steps, g_memdup2 (&owner, sizeof owner));
  for (guint i = 0; i < self->steps->len; i++)
    {
      GbHeir *step = self->steps->pdata[i];
      const Kin *kin = step->kin;

      if (i > 0 && kin->process != 0)
        g_ptr_array_add (heirs, step);
      for (const GList *child = kin->children.head; child != NULL; child = child->next)
        if (child->data != step->from)
          take_step (self, step, child->data);
      if (has_inherited && kin->parent != NULL && kin->parent != step->from)
        take_step (self, step, kin->parent);
    }
  g_ptr_array_sort (heirs, compare_heirs);
  if (heirs->len == 0)
    g_clear_pointer (&heirs, g_ptr_array_unref);
  return heirs;
}
