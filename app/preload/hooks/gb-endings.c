/* gb-endings.c: has a process scanned as it ends.
 *
 * While a signal's action is the default, a handler stands in for it, and raises it again after the
 * scan.  The program's own action is put back for the length of each sigaction(), so that the
 * program sees and changes only that.
 */
#include "preload/hooks/gb-endings.h"

#include "preload/base/gb-system.h"
#include "preload/log/gb-process.h"

#include <errno.h>
#include <linux/futex.h>
#include <signal.h>

#define HAS_RESTORER 0x04000000
#define EXIT_FRAMES_SIZE 320 /* at most, from exit() to its own call of _exit() */
#define RED_ZONE 128
#define MOST_YIELDS 100000

typedef void (*Handler) (int number, siginfo_t *info, void *context);

/* As the kernel takes it. */
typedef struct
{
  Handler handler;
  unsigned long flags;
  void (*restorer) (void);
  uint64_t mask;
} Action;

static const int needed[] = { SYS_rt_sigaction, SYS_rt_sigreturn, SYS_rt_sigprocmask,
                              SYS_getpid,       SYS_gettid,       SYS_tgkill,
                              SYS_futex,        SYS_sched_yield };
static const int watched[] = { SIGHUP, SIGINT, SIGTERM };
static Action programs[SIGTERM + 1]; /* what each stand-in stands in for */
static bool is_watching;

/* The frames below this hold only what main() and the destructors left behind. */
static __thread GbRegisters *exit_registers;

static bool
is_scanned (void)
{
  return (gb_link.flags & GB_CAPTURE_SCAN) && gb_process_life.wanted != NULL && gb_wanted () != 0
         && !gb_process_is_borrowed ();
}

/* A scan takes time, in which no other thread may end the process in another way. */
static void
become_the_ender (void)
{
  uint32_t *ending = &gb_process_life.ending;

  while (!gb_swap_if (ending, 0, 1))
    if (gb_syscall (SYS_futex, (long) ending, FUTEX_WAIT, 1) == -ENOSYS)
      return;
}

/* ---- Exits */

static void
take_registers (GbRegisters *self, const GbHookedCall *call)
{
  *self = (GbRegisters){ call->caller.sp, .values = { call->caller.bp } };
  memcpy (self->values + 1, call->kept, sizeof call->kept);
}

bool
gb_endings_handle_exit (GbHookedCall *call)
{
  static GbRegisters registers;
  static uint32_t is_taken;

  if (call->has_kept && is_scanned () && gb_swap_if (&is_taken, 0, 1))
    take_registers (exit_registers = &registers, call);
  return false;
}

bool
gb_endings_handle_exit_group (GbHookedCall *call)
{
  const GbRegisters *earlier = exit_registers;
  GbRegisters registers;

  if (is_scanned ())
    {
      gb_block_signals ();
      become_the_ender ();
    }
  take_registers (&registers, call);
  if (earlier != NULL && earlier->stack_pointer - call->caller.sp < EXIT_FRAMES_SIZE)
    registers = *earlier;
  gb_process_note_exit (call->has_kept ? &registers : NULL);
  return false;
}

/* ---- Signals */

static bool
exchange (int number, const Action *action, Action *old)
{
  return gb_syscall (SYS_rt_sigaction, number, (long) action, (long) old, sizeof old->mask) == 0;
}

/* A child of fork() finds the lock free.  A holder that has jumped out of a fault is outwaited. */
static uint64_t
lock (void)
{
  uint64_t mask = gb_block_signals ();

  for (int i = 0; i < MOST_YIELDS && !gb_swap_if (&gb_process_life.changing_action, 0, 1); i++)
    gb_syscall (SYS_sched_yield, 0);
  return mask;
}

static void
unlock (uint64_t mask)
{
  gb_store (&gb_process_life.changing_action, 0);
  gb_restore_signals (mask);
}

static void
take_interrupted_registers (GbRegisters *self, const mcontext_t *context)
{
#ifdef __x86_64__
  *self = (GbRegisters){ context->gregs[REG_RSP] - RED_ZONE };
  memcpy (self->values, context->gregs, REG_RSP * sizeof context->gregs[0]);

  /* A system call leaves its return address in rcx, and no function keeps a vector across one. */
  if (context->fpregs != NULL
      && (uintptr_t) (context->gregs[REG_RCX] - context->gregs[REG_RIP]) > 2)
    memcpy (self->values + REG_RSP, context->fpregs->_xmm, sizeof context->fpregs->_xmm);
#else
  *self = (GbRegisters){ context->sp };
  memcpy (self->values, context->regs, sizeof context->regs);
#endif
}

static void
end_by_signal (int number, siginfo_t *info, void *context)
{
  bool scans = is_scanned ();
  uint64_t bit = (uint64_t) 1 << (number - 1);
  GbRegisters registers;

  if (scans)
    {
      become_the_ender ();
      take_interrupted_registers (&registers, &((ucontext_t *) context)->uc_mcontext);
      gb_process_note_exit (&registers);
    }
  exchange (number, &(Action){ 0 }, NULL);
  gb_syscall (SYS_tgkill, gb_syscall (SYS_getpid, 0), gb_syscall (SYS_gettid, 0), number);
  gb_syscall (SYS_rt_sigprocmask, SIG_UNBLOCK, (long) &bit, 0, sizeof bit);

  /* A debugger has withheld it. */
  if (scans)
    {
      gb_store (&gb_process_life.ending, 0);
      gb_syscall (SYS_futex, (long) &gb_process_life.ending, FUTEX_WAKE, INT32_MAX);
    }
}

static void stand_in (int number);

/* The kernel has just reset the action, as the program asked it to. */
static void
run_once (int number, siginfo_t *info, void *context)
{
  Handler handler = programs[number].handler;

  if (is_watching && !gb_process_is_borrowed ())
    {
      uint64_t mask = lock ();

      handler = programs[number].handler;
      stand_in (number);
      unlock (mask);
    }
  if (handler != NULL)
    handler (number, info, context);
  else
    end_by_signal (number, info, context);
}

static void
stand_in (int number)
{
  Action action;

  /* The first process of a namespace is spared the signals that it does not handle. */
  if (gb_link.inner_pid == 1 || !exchange (number, NULL, &action) || action.handler == run_once
      || action.handler == end_by_signal || (uintptr_t) action.handler == (uintptr_t) SIG_IGN
      || (action.handler != NULL && !(action.flags & SA_RESETHAND)))
    return;
  programs[number] = action;
  if (action.handler != NULL)
    action = (Action){ run_once, action.flags | SA_SIGINFO, action.restorer, action.mask };
  else
    action = (Action){ end_by_signal, SA_SIGINFO | SA_ONSTACK | SA_RESTART,
                       .mask = ~(uint64_t) 0 & ~(1ul << (SIGSYS - 1)) };
#ifdef __x86_64__
  if (action.restorer == NULL)
    action =
        (Action){ action.handler, action.flags | HAS_RESTORER, gb_thunk_after_signal, action.mask };
#endif
  exchange (number, &action, NULL);
}

static void
step_aside (int number)
{
  Action action;

  if (exchange (number, NULL, &action)
      && (action.handler == end_by_signal || action.handler == run_once))
    exchange (number, &programs[number], NULL);
}

bool
gb_endings_handle_sigaction (GbHookedCall *call, int number)
{
  uint64_t mask;

  if (!is_watching || (number != SIGHUP && number != SIGINT && number != SIGTERM))
    return false;
  if (gb_process_is_borrowed ())
    {
      step_aside (number);
      return false;
    }
  mask = lock ();
  step_aside (number);
  gb_call_original (call, call->hook->signature.role == GB_ROLE_ANY_SYSTEM_CALL);
  if (is_watching && gb_wanted () != 0)
    stand_in (number);
  unlock (mask);
  return true;
}

static bool
can_watch (uint64_t denied)
{
  for (size_t i = 0; i < GB_COUNT (needed); i++)
    if (gb_system_is_among (denied, needed[i]))
      return false;
  return true;
}

void
gb_endings_start (void)
{
  is_watching = is_scanned () && can_watch (gb_denied);
  for (size_t i = 0; is_watching && i < GB_COUNT (watched); i++)
    stand_in (watched[i]);
}

void
gb_endings_prepare (uint64_t denied)
{
  uint64_t mask;

  if (!is_watching || can_watch (denied))
    return;
  mask = lock ();
  for (size_t i = 0; i < GB_COUNT (watched); i++)
    step_aside (watched[i]);
  is_watching = gb_process_is_borrowed ();
  unlock (mask);
}
