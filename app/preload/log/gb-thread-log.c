/* gb-thread-log.c: gives each thread a log.
 *
 * Nothing runs when a thread ends, because it still frees memory after its last destructor.
 * Instead a new thread takes over the log of one that has gone, with its buffer and its caches.
 */
#include "preload/log/gb-thread-log.h"

#include "preload/base/gb-glibc.h"
#include "preload/base/gb-own-memory.h"
#include "preload/base/gb-startup.h"
#include "preload/base/gb-system.h"
#include "preload/unwind/gb-libunwind.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>

#define PROBES_FOR_A_NEW_THREAD 4
#define STACK_STEP 65536 /* the main stack's growth is logged in no smaller pieces */
#define RESIDENT_AT_FIRST 32768
#define FORGOTTEN UINT64_MAX /* as a generation */

__thread GbThreadLog *gb_thread_logs[GB_LOG_LEVELS];
__thread uint32_t gb_thread_epoch;
uint32_t gb_log_epoch;

static GbThreadLog *logs, *next_to_probe;

void
gb_thread_logs_reset (void)
{
  logs = next_to_probe = NULL;
  gb_add (&gb_log_epoch, 1);
}

bool
gb_thread_logs_are_busy (void)
{
  for (GbThreadLog *self = gb_load (&logs); self != NULL; self = self->next)
    if (gb_load (&self->busy) != 0)
      return true;
  return false;
}

static void
watch_main_stack (GbThreadLog *self)
{
  uintptr_t floor = gb_startup.stack_floor, low = gb_load (&gb_mappings_stack_low);

  self->unlogged =
      (GbStackBounds){ floor, low > floor + STACK_STEP ? low - STACK_STEP - floor : 0 };
}

GB_INLINE uint32_t
number_stack (GbThreadLog *self, uint64_t hash)
{
  return gb_stack_table_find (&self->stacks, hash)
             ?: gb_stack_table_add (&self->stacks, &self->unwinder, &self->stream, self->scratch);
}

uint32_t
gb_thread_log_unwind (GbThreadLog *self, const GbCaller *caller)
{
  uint64_t hash = gb_unwinder_run (&self->unwinder, caller);

  gb_stack_guesser_learn (&self->guesser, &self->unwinder, caller);
  return number_stack (self, hash);
}

/* Under GB_CAPTURE_CHECK_STACKS a guess is checked too. */
static uint64_t
unwind_with_libunwind (GbThreadLog *self, const GbCaller *caller)
{
  uint64_t guess = gb_stack_guesser_guess (&self->guesser, caller, self->unwinder.own);
  uint64_t hash = gb_unwinder_run_with_libunwind (&self->unwinder, caller);

  if (guess == 0)
    gb_stack_guesser_learn (&self->guesser, &self->unwinder, caller);
  else if (guess != hash && (gb_link.flags & GB_CAPTURE_CHECK_STACKS))
    gb_add (&gb_link.control->header.differing_stacks, 1);
  return hash;
}

uint32_t
gb_thread_log_stack_slowly (GbThreadLog *self, const GbCaller *caller, bool under_lock)
{
  uint64_t generation = gb_load (&gb_code_generation), hash;
  uint32_t number;

  if (self->generation != generation)
    {
      gb_stack_table_forget (&self->stacks);
      gb_stack_guesser_forget (&self->guesser);
      self->unwinder.depth = 0;
      self->generation = generation;
      watch_main_stack (self);
    }
  hash = self->uses_libunwind && !under_lock ? unwind_with_libunwind (self, caller)
                                             : gb_unwinder_run (&self->unwinder, caller);
  number = number_stack (self, hash);
  if (caller->sp - self->unlogged.low < self->unlogged.span)
    {
      gb_mappings_grow_stack (&(GbMapLog){ &self->stream, self->scratch, number }, caller->sp);
      watch_main_stack (self);
    }
  return number;
}

void
gb_log_text (GbOp op, uint64_t number, uint32_t detail, const char *text)
{
  GbThreadLog *self = gb_thread_log_enter ();

  if (self == NULL)
    return;
  gb_stream_put_long (&self->stream, op, gb_stream_stamp (&self->stream), self->stream.address,
                      number, detail, text, text != NULL ? strnlen (text, 4096) : 0);
  gb_thread_log_leave (self);
}

static GbThreadLog *
adopt (uint32_t tid)
{
  GbThreadLog *self = gb_load (&next_to_probe);

  for (int i = 0; i < PROBES_FOR_A_NEW_THREAD; i++, self = self->next)
    {
      uint32_t owner;

      if (self == NULL && (self = gb_load (&logs)) == NULL)
        return NULL;
      gb_store (&next_to_probe, self->next);
      owner = gb_load (&self->stream.tid);
      if (!self->pinned && gb_syscall (SYS_tgkill, gb_link.inner_pid, owner, 0) == -ESRCH
          && self->busy == 0 && gb_swap_if (&self->stream.tid, owner, tid))
        {
          self->unwinder.depth = 0;
          return self;
        }
    }
  return NULL;
}

/* A thread that begins where another's descriptor was has outlived it. */
static GbThreadLog *
adopt_by_stack (uint32_t tid, GbStackBounds own)
{
  for (GbThreadLog *self = gb_load (&logs); self != NULL && own.span != 0; self = self->next)
    {
      uint32_t owner = gb_load (&self->stream.tid);

      if (!self->pinned && owner != tid && self->unwinder.own.low == own.low && self->busy == 0
          && gb_swap_if (&self->stream.tid, owner, tid))
        {
          self->unwinder.depth = 0;
          return self;
        }
    }
  return NULL;
}

static GbThreadLog *
create (uint32_t tid, bool pinned)
{
  GbThreadLog *self = gb_own_memory_take (sizeof *self);

  if (self == NULL)
    return NULL;
  gb_link_count_own_resident (RESIDENT_AT_FIRST);
  gb_stream_start (&self->stream, tid);
  self->pinned = pinned;
  self->generation = FORGOTTEN;
  self->uses_libunwind = gb_link.flags & (GB_CAPTURE_LIBUNWIND | GB_CAPTURE_CHECK_STACKS);
  do
    self->next = gb_load (&logs);
  while (!gb_swap_if (&logs, self->next, self));
  return self;
}

static GbThreadLog *
start (int level, uintptr_t frame)
{
  /* A child of vfork() borrows its parent's thread, and so must not claim a log in its name. */
  long pid = gb_syscall (SYS_getpid, 0), tid = gb_syscall (SYS_gettid, 0);
  bool borrowed = pid > 0 && pid != gb_link.inner_pid;
  GbStackBounds own = gb_readable_find_thread_stack ();
  GbThreadLog *self = NULL;
  char name[17] = "";
  uint64_t stamp;

  if (borrowed || tid <= 0)
    tid = gb_glibc_get_tid (gb_glibc_get_thread ());
  if (!borrowed)
    self = gb_system_allows (SYS_tgkill) ? adopt (tid) : adopt_by_stack (tid, own);
  if (self == NULL && (self = create (tid, borrowed)) == NULL)
    return NULL;
  self->busy = frame;
  self->unwinder.own = own;
  stamp = gb_stream_stamp (&self->stream);
  gb_syscall (SYS_prctl, PR_GET_NAME, (long) name);
  gb_stream_put_long (&self->stream, GB_OP_THREAD, stamp, 0, tid, level, name, strlen (name));
  gb_stream_put_own (&self->stream, self, sizeof *self);
  return gb_thread_logs[level] = self;
}

/* A signal handler that leaves by longjmp() strands the log of the hook that it interrupted. */
static void
repair (GbThreadLog *self)
{
  self->generation = FORGOTTEN;
  self->busy = 0;
  gb_stream_repair (&self->stream);
}

/* With every level busy some must be stranded: those that are not above @frame on the stack. */
static GbThreadLog *
reclaim (uintptr_t frame)
{
  stack_t alternate = { 0 };
  GbThreadLog *self = NULL;

  gb_syscall (SYS_sigaltstack, 0, (long) &alternate);
  for (int level = GB_LOG_LEVELS - 1; level >= 0 && !(alternate.ss_flags & SS_ONSTACK); level--)
    if (gb_thread_logs[level]->busy <= frame)
      repair (self = gb_thread_logs[level]);
  return self;
}

GbThreadLog *
gb_thread_log_enter_slowly (uintptr_t frame)
{
  GbThreadLog *self = NULL;
  uint64_t mask;
  int level = 0;

  if (gb_in_libunwind || !gb_link.is_open)
    return NULL;
  if (gb_thread_epoch != gb_log_epoch)
    {
      memset (gb_thread_logs, 0, sizeof gb_thread_logs);
      gb_thread_epoch = gb_log_epoch;
    }

  /* No two hooks that are running have one frame, so a log that is busy at ours is stranded. */
  while (level < GB_LOG_LEVELS && (self = gb_thread_logs[level]) != NULL && self->busy != 0
         && self->busy != frame)
    level++;
  if (self != NULL && self->busy == 0)
    {
      self->busy = frame;
      return self;
    }

  mask = gb_block_signals ();
  if (level == GB_LOG_LEVELS)
    self = reclaim (frame);
  else if (self == NULL)
    self = start (level, frame);
  else
    repair (self);
  if (self != NULL)
    self->busy = frame;
  else
    gb_add (&gb_link.control->header.lost_events, 1);
  gb_restore_signals (mask);
  return self;
}
