/* gb-xperf-window.c: decides which stack belongs to which row.
 *
 * A stack gives only a microsecond and a thread, which several rows can share.  So the rows and
 * blocks of one microsecond form a group, which is settled as a whole when its first member leaves
 * the window.  Settling is quadratic, and GROUP_LIMIT bounds it.  The rules that need hindsight run
 * backwards over the window each time that half of it has left.
 */
#include "import/xperf/gb-xperf-window.h"

#include "import/windows/gb-win-exits.h"

#define GROUP_LIMIT 1024

typedef struct Item Item;

struct Item
{
  union
  {
    guint64 time; /* of either */
    GbXperfBlock block;
  };
  GbXperfRow row; /* a block has no kind */
  GbXperfContext context;
  guint32 caller; /* of a kernel half: the next user half of its thread */
  Item *next;     /* in its group */
  Item *last;     /* of the group that it leads, until that is settled */
  Item *outer;    /* the block that holds this block's callers */
  guint size;     /* of the group that it leads */
  gboolean taken; /* a block that has a row, or is the outer part of another */
};

struct GbXperfWindow
{
  GbWinSystem *system;
  GbXperfStacks *stacks;
  GbXperfCounts *counts;
  Item *ring;
  guint64 head;
  guint64 tail;
  guint64 reviewed; /* hindsight has been applied to the items before this */
  gboolean has_thread_end;
  GHashTable *groups; /* the leader of each open group, by time */
  gboolean adjacent;
};

/* After the GbWinFits: a row that fits but follows the stack. */
#define FIT_LATER GB_WIN_FIT_NONE
#define N_FITS (FIT_LATER + 1)

GbXperfWindow *
gb_xperf_window_new (GbWinSystem *system, GbXperfStacks *stacks, GbXperfCounts *counts)
{
  GbXperfWindow *self = g_new0 (GbXperfWindow, 1);

  self->system = system;
  self->stacks = stacks;
  self->counts = counts;
  self->ring = g_new (Item, GB_XPERF_WINDOW);
  self->groups = g_hash_table_new (g_int64_hash, g_int64_equal);
  return self;
}

void
gb_xperf_window_free (GbXperfWindow *self)
{
  g_hash_table_unref (self->groups);
  g_free (self->ring);
  g_free (self);
}

static gboolean
is_free_block (const Item *item, guint32 tid)
{
  return item->row.kind == NULL && !item->taken && item->block.tid == tid;
}

static void
join (Item *inner, Item *outer)
{
  inner->block.all_kernel &= outer->block.all_kernel;
  inner->block.all_user &= outer->block.all_user;
  outer->taken = TRUE;
  while (inner->outer != NULL)
    inner = inner->outer;
  inner->outer = outer;
}

static void
join_parts (Item *group)
{
  for (Item *item = group; item != NULL; item = item->next)
    if (item->row.kind == NULL && item->block.continues)
      {
        Item *inner = NULL;

        for (Item *other = group; other != item; other = other->next)
          inner = is_free_block (other, item->block.tid) ? other : inner;
        if (inner != NULL)
          join (inner, item);
      }

  for (Item *item = group; item != NULL; item = item->next)
    for (Item *other = item->next;
         other != NULL && is_free_block (item, item->block.tid) && item->block.all_kernel;
         other = other->next)
      if (is_free_block (other, item->block.tid) && other->block.all_user)
        join (item, other);

  /* A user part comes before its kernel part only when nothing lies between them. */
  for (Item *item = group; item->next != NULL; item = item->next)
    if (is_free_block (item, item->block.tid) && item->block.all_user
        && is_free_block (item->next, item->block.tid) && item->next->block.all_kernel)
      join (item->next, item);
}

static GbWinTie
get_tie (const GbXperfRow *row, guint32 tid, guint32 owner)
{
  /* A thread is started by another one. */
  gboolean starts = row->kind->subject == GB_XPERF_THREAD && row->kind->phase == GB_WIN_START;

  if (row->tid == tid)
    return GB_WIN_TIE_SAME;
  if (row->tid != GB_NO_ID)
    return starts ? GB_WIN_TIE_DOUBTFUL : GB_WIN_TIE_NONE;
  return owner != GB_NO_ID && row->pid != GB_NO_ID && row->pid != owner ? GB_WIN_TIE_DOUBTFUL
                                                                        : GB_WIN_TIE_OPEN;
}

/* How well @item suits a stack of thread @tid, which belongs to @owner. */
static GbWinFit
get_fit (const Item *item, guint32 tid, guint32 owner)
{
  if (item->row.kind == NULL || item->context.stack != 0)
    return GB_WIN_FIT_NONE;
  return gb_win_fit (gb_win_habit_has_stacks (&item->row.kind->habit),
                     get_tie (&item->row, tid, owner));
}

static Item *
choose_row (GbXperfWindow *self, Item *group, const Item *block, guint worst)
{
  guint32 owner = gb_xperf_get_owner (self->system, block->block.tid);
  Item *first[N_FITS] = { NULL };
  Item *earliest = NULL;
  gboolean later = FALSE;
  int spare = 0;

  for (Item *item = group; item != NULL; item = item->next)
    {
      guint fit = get_fit (item, block->block.tid, owner);

      spare += is_free_block (item, block->block.tid) - (fit == GB_WIN_FIT_GOOD);
      later |= item == block;
      if (fit >= (later ? GB_WIN_FIT_DOUBTFUL : GB_WIN_FIT_NONE))
        continue;
      if (later)
        fit = FIT_LATER;
      if (earliest == NULL && fit <= GB_WIN_FIT_UNLIKELY)
        earliest = item;
      if (first[fit] == NULL)
        first[fit] = item;
    }

  /* With stacks enough to go round, file order alone decides. */
  if (spare > 0 && earliest != NULL)
    return earliest;
  for (guint fit = 0; fit <= worst; fit++)
    if (first[fit] != NULL)
      return first[fit];
  return NULL;
}

static guint32
build_stack (GbXperfWindow *self, const Item *block)
{
  if (block->outer == NULL)
    return block->block.stack;
  return gb_xperf_stacks_join (self->stacks, build_stack (self, block->outer), block->block.stack);
}

static void
give_stacks (GbXperfWindow *self, Item *group, guint worst)
{
  for (Item *block = group; block != NULL; block = block->next)
    if (is_free_block (block, block->block.tid))
      {
        Item *row = choose_row (self, group, block, worst);

        if (row != NULL)
          {
            guint32 stack = build_stack (self, block);

            if (block->block.all_kernel && block->caller != 0)
              stack = gb_xperf_stacks_join (self->stacks, block->caller, stack);
            row->context.stack = stack;
            row->context.stack_tid = block->block.tid;
            block->taken = TRUE;
          }
      }
}

static void
settle (GbXperfWindow *self, Item *group)
{
  if (g_hash_table_lookup (self->groups, &group->time) == group)
    g_hash_table_remove (self->groups, &group->time);
  join_parts (group);
  give_stacks (self, group, GB_WIN_FIT_UNLIKELY_AND_OPEN);
  give_stacks (self, group, FIT_LATER);
}

/* A row that is alone in its microsecond shows whether its kind was recorded with stacks.  So does
 * one that a stack of its thread follows at once. */
static void
learn_habit (const Item *leader)
{
  GbWinHabit *habit = &leader->row.kind->habit;
  gboolean has_stack = FALSE;

  habit->seen_with |= leader->next != NULL && is_free_block (leader->next, leader->row.tid);
  for (const Item *item = leader->next; item != NULL; item = item->next)
    if (item->row.kind != NULL)
      return;
    else
      has_stack |= get_tie (&leader->row, item->block.tid, GB_NO_ID) != GB_WIN_TIE_NONE;
  *(has_stack ? &habit->seen_with : &habit->seen_without) = TRUE;
}

static void
review (GbXperfWindow *self, gboolean has_unseen_future)
{
  g_autoptr (GbWinCallers) callers = gb_win_callers_new ();
  g_autoptr (GbWinExits) exits = gb_win_exits_new ();

  for (guint64 at = self->tail; at-- > self->head;)
    {
      Item *item = &self->ring[at % GB_XPERF_WINDOW];
      const GbXperfRow *row = &item->row;

      if (row->kind != NULL && item->last != NULL)
        learn_habit (item);
      if (row->kind == NULL && item->block.all_user)
        gb_win_callers_undo_user_half (callers, item->block.tid, item->block.stack);
      else if (row->kind == NULL)
        item->caller = gb_win_callers_get (callers, item->block.tid);
      else if (row->kind->subject == GB_XPERF_PROCESS)
        gb_win_exits_undo_process (exits, row->kind->phase, row->pid);
      else if (row->kind->subject == GB_XPERF_THREAD)
        {
          gb_win_callers_undo_thread (callers, row->kind->phase, row->tid);
          item->context.has_unseen_future = has_unseen_future;
          item->context.is_last_thread =
              gb_win_exits_undo_thread (exits, row->kind->phase, row->pid);
        }
    }
  self->reviewed = self->head + GB_XPERF_WINDOW / 2;
}

static void
pop (GbXperfWindow *self, gboolean has_unseen_future)
{
  Item *item = &self->ring[self->head % GB_XPERF_WINDOW];

  if (self->head >= self->reviewed && self->tail - self->head > 1)
    review (self, has_unseen_future);
  self->head++;
  if (item->last != NULL)
    settle (self, item);
  if (item->row.kind == NULL)
    self->counts->orphans += !item->taken;
  else if (!item->row.kind->declared && item->context.stack == 0)
    {
      if (self->counts->undeclared++ == 0)
        self->counts->first_undeclared = item->row.kind->name;
    }
  else
    {
      if (!item->row.kind->declared && self->counts->first_guessed == 0)
        self->counts->first_guessed = item->row.kind->name;
      gb_xperf_apply (self->system, &item->row, &item->context);
      self->counts->rows++;
    }
}

void
gb_xperf_window_flush (GbXperfWindow *self)
{
  self->reviewed = 0;
  while (self->head < self->tail)
    pop (self, FALSE);
  /* Starting over keeps the ring's untouched pages out of memory. */
  self->head = self->tail = self->reviewed = 0;
}

void
gb_xperf_window_set_adjacent (GbXperfWindow *self)
{
  gb_xperf_window_flush (self);
  self->adjacent = TRUE;
}

static void
push (GbXperfWindow *self, const Item *new_item)
{
  Item *item, *group;

  if (self->tail - self->head == GB_XPERF_WINDOW)
    pop (self, TRUE);
  item = &self->ring[self->tail++ % GB_XPERF_WINDOW];
  *item = *new_item;
  item->context.stack_tid = GB_NO_ID;
  if (self->adjacent)
    return;

  /* A full group still takes the stacks of its rows. */
  group = g_hash_table_lookup (self->groups, &item->time);
  if (group == NULL || group->size >= (item->row.kind != NULL ? GROUP_LIMIT : 3 * GROUP_LIMIT))
    {
      group = item;
      g_hash_table_add (self->groups, &item->time);
    }
  else
    group->last->next = item;
  group->last = item;
  group->size++;
}

void
gb_xperf_window_add_row (GbXperfWindow *self, const GbXperfRow *row)
{
  /* With its stack at hand, a row need only wait to learn whether a thread was the last. */
  if (self->adjacent && !self->has_thread_end)
    gb_xperf_window_flush (self);
  self->has_thread_end |= row->kind->subject == GB_XPERF_THREAD && row->kind->phase == GB_WIN_END;
  push (self, &(Item){ .time = row->time, .row = *row });
}

void
gb_xperf_window_add_block (GbXperfWindow *self, const GbXperfBlock *block)
{
  Item *row = &self->ring[(self->tail - 1) % GB_XPERF_WINDOW];

  if (!self->adjacent)
    push (self, &(Item){ .block = *block });
  else if (self->tail > 0 && row->time == block->time && row->context.stack == 0)
    {
      row->context.stack = block->stack;
      row->context.stack_tid = block->tid;
    }
  else
    self->counts->orphans++;
}
