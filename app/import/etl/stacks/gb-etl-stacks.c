/* gb-etl-stacks.c: matching stack fragments to events, backwards in time.
 *
 * A fragment waits in a heap until its event's tick comes, and is then ready.  An event of a kind
 * that has stacks takes the ready fragments of its thread, so where a coarse clock gives many
 * events one tick, each gets the stack that followed it.  What is still ready when the tick ends
 * goes to the event that fits it best.
 *
 * The survey misses a kind whose stacks never come straight after their events.  It is learnt here,
 * from an event that has its tick to itself.
 */
#include "import/etl/stacks/gb-etl-stacks.h"

#include "base/containers/gb-containers.h"
#include "base/containers/gb-heap.h"
#include "base/containers/gb-intern.h"
#include "import/etl/stacks/gb-etl-spool.h"

/* Far above anything real; they bound the memory and the searches of a hostile trace. */
#define WAITING_LIMIT (1 << 22)
#define READY_LIMIT 1024
#define TICK_LIMIT 256

#define LEAD 8 /* how many events ahead a walk is fetched */

enum
{
  KIND_LEARNT = 1,  /* it has stacks after all */
  KIND_DOUBTED = 2, /* it shared a tick with a stack while it was thought to have none */
};

typedef struct
{
  gint64 time; /* of its event */
  guint64 sequence;
  GbEtlWalk walk;
  guint32 caller; /* of a kernel half: the next user half of its thread */
  guint32 cpu;
} Fragment;

typedef struct
{
  GbEtlWalk walk; /* its tid is GB_NO_ID while unknown */
  guint32 caller;
  guint32 cpu;
  guint64 sequence; /* the fragments below this were logged after it */
  GbEtlHook hook;
  gboolean is_anonymous; /* its header names no thread */
} Event;

typedef struct
{
  guint64 key;
  guint16 is_kernel;
  guint16 file; /* each session has its own keys */
  guint32 chain;
} Definition;

struct GbEtlStacks
{
  const GbEtlSurvey *survey;
  GbEtlFrames *frames;
  GbWinCallers *callers;
  GbEtlSpool *spool;
  GArray *definitions;
  GbIntern *keys;
  GArray *waiting; /* a heap of Fragments, the latest event first */
  guint64 sequence;

  gint64 now;
  Fragment ready[READY_LIMIT];
  guint n_ready;
  Event events[TICK_LIMIT];
  guint n_events;
  gboolean has_offer; /* in this tick */

  guint8 kinds[GB_ETL_N_HOOKS];
  gboolean has_misjudged;

  guint64 n_orphans;
  guint64 n_undefined;
  guint64 n_empty;
};

GbEtlStacks *
gb_etl_stacks_new (const GbEtlSurvey *survey, GbEtlFrames *frames)
{
  GbEtlStacks *self = g_new0 (GbEtlStacks, 1);

  self->survey = survey;
  self->frames = frames;
  self->callers = gb_win_callers_new ();
  self->spool = gb_etl_spool_new ();
  self->definitions = gb_array_new_numbered (sizeof (Definition));
  self->keys = gb_intern_new (self->definitions, offsetof (Definition, chain));
  self->waiting = g_array_new (FALSE, FALSE, sizeof (Fragment));
  return self;
}

void
gb_etl_stacks_free (GbEtlStacks *self)
{
  gb_win_callers_free (self->callers);
  gb_etl_spool_free (self->spool);
  gb_intern_free (self->keys);
  g_array_unref (self->definitions);
  g_array_unref (self->waiting);
  g_free (self);
}

GbEtlStacks *
gb_etl_stacks_new_wiser (GbEtlStacks *self)
{
  GbEtlStacks *wiser = self->has_misjudged ? gb_etl_stacks_new (self->survey, self->frames) : NULL;

  if (wiser != NULL)
    memcpy (wiser->kinds, self->kinds, sizeof self->kinds);
  return wiser;
}

static inline gboolean
has_stacks (const GbEtlStacks *self, GbEtlHook hook)
{
  return self->kinds[hook] & KIND_LEARNT || gb_etl_survey_has_stacks (self->survey, hook);
}

static inline gboolean
is_due_before (const Fragment *a, const Fragment *b)
{
  return a->time > b->time || (a->time == b->time && a->sequence < b->sequence);
}

GB_DEFINE_HEAP (fragments, Fragment, is_due_before)

static void
push_waiting (GArray *waiting, const Fragment *fragment)
{
  g_array_append_vals (waiting, fragment, 1);
  fragments_sift_up ((Fragment *) waiting->data, waiting->len - 1);
}

static Fragment
pop_waiting (GArray *waiting)
{
  Fragment top = g_array_index (waiting, Fragment, 0);

  if (g_array_remove_index_fast (waiting, 0)->len > 1)
    fragments_sift_down ((Fragment *) waiting->data, waiting->len, 0);
  return top;
}

static void
offer (GbEtlStacks *self, const Fragment *fragment)
{
  self->has_offer |= fragment->time == self->now;
  if (fragment->time == self->now && self->n_ready < READY_LIMIT)
    self->ready[self->n_ready++] = *fragment;
  else if (fragment->time < self->now && self->waiting->len < WAITING_LIMIT)
    push_waiting (self->waiting, fragment);
  else
    self->n_orphans++;
}

static inline gboolean
has_room (const Event *event, const Fragment *fragment)
{
  return !(event->walk.kernel && fragment->walk.kernel)
         && !(event->walk.user && fragment->walk.user);
}

static inline void
absorb (Event *event, const Fragment *fragment)
{
  const GbEtlWalk *part = &fragment->walk;
  GbEtlWalk *walk = &event->walk;

  *walk = (GbEtlWalk){ walk->kernel | part->kernel, walk->user | part->user, part->pid, part->tid,
                       walk->exact };
  event->caller |= fragment->caller;
}

/* Each processor has its own idle thread, and all have the id 0. */
static inline gboolean
is_same_thread (const Event *event, const Fragment *fragment)
{
  return fragment->walk.tid == event->walk.tid && (event->walk.tid || fragment->cpu == event->cpu);
}

static void
claim_ready (GbEtlStacks *self, Event *event)
{
  guint n_kept = 0;

  for (guint i = self->n_ready; event->walk.tid == GB_NO_ID && i-- > 0;)
    if (self->ready[i].cpu == event->cpu)
      event->walk.tid = self->ready[i].walk.tid;
  for (guint i = 0; i < self->n_ready; i++)
    if (is_same_thread (event, &self->ready[i]) && has_room (event, &self->ready[i]))
      absorb (event, &self->ready[i]);
    else
      self->ready[n_kept++] = self->ready[i];
  self->n_ready = n_kept;
}

static GbWinTie
get_tie (const Event *event, const Fragment *fragment)
{
  gboolean is_near = event->cpu == fragment->cpu;

  if (!has_room (event, fragment))
    return GB_WIN_TIE_NONE;
  if (is_same_thread (event, fragment))
    return GB_WIN_TIE_SAME;
  if (!event->is_anonymous || event->walk.kernel || event->walk.user)
    return GB_WIN_TIE_NONE;
  if (event->walk.tid == GB_NO_ID)
    return is_near ? GB_WIN_TIE_OPEN : GB_WIN_TIE_DOUBTFUL;
  return is_near ? GB_WIN_TIE_DOUBTFUL : GB_WIN_TIE_NONE;
}

/* Of the first @n_events that fit equally, the last one logged before the fragment takes it. */
static gboolean
place_leftover (GbEtlStacks *self, const Fragment *fragment, guint n_events)
{
  guint best_rank = 2 * GB_WIN_FIT_NONE;
  Event *best = NULL;

  for (Event *event = self->events; event < self->events + n_events; event++)
    {
      guint rank = 2 * gb_win_fit (has_stacks (self, event->hook), get_tie (event, fragment))
                   + (fragment->sequence >= event->sequence);

      if (rank < best_rank)
        {
          best_rank = rank;
          best = event;
        }
    }
  if (best != NULL)
    absorb (best, fragment);
  return best != NULL;
}

/* Offers the first @n_events the fragments below @sequence, and is done with those events. */
static inline void
settle (GbEtlStacks *self, guint n_events, guint64 sequence)
{
  guint n_kept = 0;

  for (guint i = 0; i < self->n_ready; i++)
    if (self->ready[i].sequence >= sequence || !place_leftover (self, &self->ready[i], n_events))
      self->ready[n_kept++] = self->ready[i];
  self->n_ready = n_kept;

  for (Event *event = self->events; event < self->events + n_events; event++)
    {
      if (event->walk.user == 0)
        event->walk.user = event->caller;
      gb_etl_spool_push (self->spool, event->walk.kernel || event->walk.user
                                          ? gb_etl_frames_add_walk (self->frames, &event->walk)
                                          : 0);
    }
  if ((self->n_events -= n_events) > 0)
    memmove (self->events, self->events + n_events, self->n_events * sizeof (Event));
}

static void
learn_kinds (GbEtlStacks *self)
{
  const Event *first = self->events;

  if (self->n_events > 1)
    for (const Event *event = first; event < first + self->n_events; event++)
      self->kinds[event->hook] |= has_stacks (self, event->hook) ? 0 : KIND_DOUBTED;
  else if (self->n_events == 1 && self->n_ready > 0 && !has_stacks (self, first->hook)
           && get_tie (first, self->ready) <= GB_WIN_TIE_OPEN)
    {
      self->has_misjudged |= self->kinds[first->hook] & KIND_DOUBTED;
      self->kinds[first->hook] = KIND_LEARNT;
    }
}

static void
end_tick (GbEtlStacks *self)
{
  if (self->has_offer)
    learn_kinds (self);
  self->has_offer = FALSE;
  if (self->n_events > 0)
    settle (self, self->n_events, G_MAXUINT64);
  self->n_orphans += self->n_ready;
  self->n_ready = 0;
}

static inline gboolean
is_kernel_address (const guint8 *addresses, gsize index, guint width)
{
  return addresses[(index + 1) * width - 1] >> 7;
}

/* Splits the addresses that are left in @frames, since one record may hold both halves. */
static void
read_halves (GbEtlStacks *self, const GbCursor *frames, guint width, GbEtlWalk *walk)
{
  const guint8 *addresses = frames->data + frames->offset;
  gsize count = width == 8 ? gb_cursor_left (frames) / 8 : gb_cursor_left (frames) / 4;
  gsize inner = 0;

  while (inner < count && is_kernel_address (addresses, inner, width))
    inner++;
  walk->kernel = gb_etl_frames_add_chain (self->frames, addresses, inner, width);
  walk->user =
      gb_etl_frames_add_chain (self->frames, addresses + inner * width, count - inner, width);
}

/* Tells the callers of a user half, or asks them for the one that completes a kernel half. */
static inline void
link_halves (GbEtlStacks *self, Fragment *fragment)
{
  if (fragment->walk.kernel == 0)
    gb_win_callers_undo_user_half (self->callers, fragment->walk.tid, fragment->walk.user);
  else if (fragment->walk.user == 0)
    fragment->caller = gb_win_callers_get (self->callers, fragment->walk.tid);
}

/* A provider's event holds its own stack.  If it was logged in the kernel, the user half follows in
 * an event made for that. */
static void
add_own_stack (GbEtlStacks *self, Event *event, const GbEtlRecord *record)
{
  Fragment own = { .walk = { .pid = record->pid, .tid = record->tid } };
  guint width;
  GbCursor frames = gb_etl_record_read_stack (record, &width);

  read_halves (self, &frames, width, &own.walk);
  if (own.walk.kernel != 0 || record->hook == GB_ETL_USER_STACK)
    link_halves (self, &own);
  if (has_room (event, &own))
    absorb (event, &own);
}

static void
add_event (GbEtlStacks *self, const GbEtlRecord *record)
{
  Event *event;

  if (self->n_events == TICK_LIMIT)
    settle (self, TICK_LIMIT / 2, self->events[TICK_LIMIT / 2 - 1].sequence);
  event = &self->events[self->n_events++];
  *event = (Event){
    .walk = { .tid = gb_etl_record_get_tid (record), .exact = record->hook == GB_ETL_SAMPLE },
    .cpu = record->cpu,
    .sequence = self->sequence,
    .hook = record->hook,
    .is_anonymous = record->tid == GB_NO_ID,
  };
  if (self->n_ready > 0 && has_stacks (self, record->hook))
    claim_ready (self, event);
  if (record->stack != 0)
    add_own_stack (self, event, record);
  if (record->hook == GB_ETL_THREAD_START || record->hook == GB_ETL_THREAD_END)
    {
      GbCursor payload = gb_etl_record_read (record);

      gb_cursor_take (&payload, 4);
      gb_win_callers_undo_thread (self->callers, gb_etl_hook_get_phase (record->hook),
                                  gb_cursor_u32 (&payload));
    }
}

static void
add_fragment (GbEtlStacks *self, const GbEtlRecord *record)
{
  GbCursor payload = gb_etl_record_read (record);
  Fragment fragment = { (gint64) gb_cursor_u64 (&payload), self->sequence++, .cpu = record->cpu };
  GbEtlWalk *walk = &fragment.walk;

  walk->pid = gb_cursor_u32 (&payload);
  walk->tid = gb_cursor_u32 (&payload);
  if (record->hook != GB_ETL_STACK)
    {
      Definition wanted = { gb_etl_pointer (&payload, record->width),
                            record->hook == GB_ETL_STACK_KEY_KERNEL, record->file };

      *(wanted.is_kernel ? &walk->kernel : &walk->user) =
          g_array_index (self->definitions, Definition, gb_intern_find (self->keys, &wanted)).chain;
    }
  else if (!payload.failed)
    read_halves (self, &payload, record->width, walk);

  if (!payload.failed && (walk->kernel || walk->user || record->hook == GB_ETL_STACK_KEY_USER))
    link_halves (self, &fragment);
  if (!payload.failed && (walk->kernel || walk->user))
    offer (self, &fragment);
  else if (record->hook == GB_ETL_STACK)
    self->n_empty++;
  else
    self->n_undefined++;
}

/* A kernel and a user stack can hold the same key at once.  The outermost frame tells which. */
static void
define_key (GbEtlStacks *self, const GbEtlRecord *record)
{
  GbCursor payload = gb_etl_record_read (record);
  Definition definition = { gb_etl_pointer (&payload, record->width), .file = record->file };
  const guint8 *addresses = payload.data + payload.offset;
  gsize count = gb_cursor_left (&payload) / record->width;
  guint32 at;

  if (payload.failed || count == 0)
    return;
  definition.is_kernel = is_kernel_address (addresses, count - 1, record->width);
  at = gb_intern_add (self->keys, &definition);
  g_array_index (self->definitions, Definition, at).chain =
      gb_etl_frames_add_chain (self->frames, addresses, count, record->width);
}

void
gb_etl_stacks_add (GbEtlStacks *self, const GbEtlRecord *record)
{
  if (record->time != self->now)
    {
      end_tick (self);
      self->now = record->time;
      while (self->waiting->len > 0 && g_array_index (self->waiting, Fragment, 0).time >= self->now)
        {
          Fragment due = pop_waiting (self->waiting);

          offer (self, &due);
        }
    }

  if (gb_etl_record_is_event (record))
    add_event (self, record);
  else if (gb_etl_record_is_fragment (record))
    add_fragment (self, record);
  else if (record->hook == GB_ETL_STACK_KEY_DELETE || record->hook == GB_ETL_STACK_KEY_RUNDOWN)
    define_key (self, record);
}

void
gb_etl_stacks_finish (GbEtlStacks *self)
{
  end_tick (self);
  self->n_orphans += self->waiting->len;
}

void
gb_etl_stacks_report (GbEtlStacks *self, GbWriter *writer)
{
  if (self->n_orphans > 0)
    gb_writer_warn (writer, self->n_orphans, _ ("Stack records that match no event were left out"));
  if (self->n_empty > 0)
    gb_writer_warn (writer, self->n_empty, _ ("Stack records with no frames were left out"));
  if (self->n_undefined > 0)
    gb_writer_warn (writer, self->n_undefined,
                    _ ("Stacks refer to keys that the trace never defines, as happens when it is "
                       "trimmed or cut: they are missing, and others may be wrong"));
}

guint32
gb_etl_stacks_take (GbEtlStacks *self)
{
  gb_etl_frames_prefetch (self->frames, gb_etl_spool_peek (self->spool, LEAD));
  return gb_etl_spool_pop (self->spool);
}

gboolean
gb_etl_stacks_check (GbEtlStacks *self, GError **error)
{
  return gb_etl_spool_check (self->spool, error);
}
