/* gb-borrowed-thread.c: a call returns to glibc's rt_sigreturn, above a signal frame that holds the
 * thread's state.  While we live we catch it there, and put the state back ourselves, since that
 * system call would make a sleep start over. */
#include "record/attach/gb-borrowed-thread.h"

#ifdef __x86_64__

#include <cpuid.h>
#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <ucontext.h>

#define RED_ZONE 128
#define STACK_ROOM 65536
#define PATIENCE (20 * G_TIME_SPAN_SECOND)
#define DIRECTION_FLAG 0x400
#define SYSTEM_CALL_STOP (SIGTRAP | 0x80)

/* The kernel's codes for a system call that is to be made again. */
#define FIRST_RESTART 512
#define LAST_RESTART 516

/* Of the area that XSAVE writes. */
#define SOFTWARE_BYTES 464
#define FEATURES_IN_USE 512
#define LEAST_STATE 576
#define HAS_STATE 1 /* UC_FP_XSTATE */

typedef struct
{
  guint64 return_address;
  ucontext_t context;
} SignalFrame;

struct GbBorrowedThread
{
  GbHost *host;
  GPid tid;
  struct user_regs_struct registers;
  guint64 mask;
  int error_number;
  guint64 scratch;
  guint64 frame;
  gboolean is_lost; /* it is running, or dead */
  gsize state_size;
  guint8 state[16384];
};

gboolean
gb_thread_get_place (GPid tid, guint64 *ip, guint64 *sp)
{
  struct user_regs_struct registers;

  if (ptrace (PTRACE_GETREGS, tid, NULL, &registers) != 0)
    return FALSE;
  *ip = registers.rip;
  *sp = registers.rsp;
  return TRUE;
}

gboolean
gb_thread_set_ip (GPid tid, guint64 ip)
{
  return ptrace (PTRACE_POKEUSER, tid, offsetof (struct user, regs.rip), ip) == 0;
}

static gboolean
is_interrupted (const struct user_regs_struct *it)
{
  gint64 failure = (gint64) it->orig_rax >= 0 ? -(gint64) it->rax : 0;

  return (failure >= FIRST_RESTART && failure <= LAST_RESTART)
         || (failure == EINTR && it->orig_rax != SYS_close);
}

gboolean
gb_thread_was_blocked (GPid tid)
{
  struct user_regs_struct registers;

  return ptrace (PTRACE_GETREGS, tid, NULL, &registers) == 0 && is_interrupted (&registers);
}

/* A goroutine's or a fiber's stack may have no room, and no guard to say so. */
static gboolean
has_room (const GArray *mappings, const struct user_regs_struct *registers)
{
  const GbMapping *stack = gb_mappings_find (mappings, registers->rsp);

  return stack != NULL
         && (g_str_equal (stack->name, "[stack]")
             || (registers->fs_base > registers->rsp && registers->fs_base < stack->end
                 && registers->rsp - stack->begin > STACK_ROOM));
}

static gboolean
save (GbBorrowedThread *self)
{
  struct iovec state = { self->state, sizeof self->state - 8 };
  siginfo_t cause;

  if (ptrace (PTRACE_GETSIGINFO, self->tid, NULL, &cause) != 0
      || cause.si_code != (SIGTRAP | PTRACE_EVENT_STOP << 8)
      || ptrace (PTRACE_GETREGS, self->tid, NULL, &self->registers) != 0
      || ptrace (PTRACE_GETREGSET, self->tid, NT_X86_XSTATE, &state) != 0
      || ptrace (PTRACE_GETSIGMASK, self->tid, sizeof self->mask, &self->mask) != 0)
    return FALSE;
  self->state_size = state.iov_len;
  return gb_host_read (self->host, self->registers.fs_base + self->host->errno_offset,
                       &self->error_number, sizeof self->error_number);
}

/* The kernel takes no more than the thread has room for, which may be less than ptrace gives. */
static gsize
describe_state (guint8 *state)
{
  struct _fpx_sw_bytes description = { FP_XSTATE_MAGIC1, .xstate_size = LEAST_STATE };
  guint32 end = FP_XSTATE_MAGIC2;

  memcpy (&description.xstate_bv, state + FEATURES_IN_USE, sizeof description.xstate_bv);
  description.xstate_bv |= 3;
  for (guint feature = 2, size, offset, unused; feature < 63; feature++)
    if ((description.xstate_bv >> feature & 1)
        && __get_cpuid_count (0xd, feature, &size, &offset, &unused, &unused))
      description.xstate_size = MAX (description.xstate_size, offset + size);
  description.extended_size = description.xstate_size + sizeof end;
  memcpy (state + SOFTWARE_BYTES, &description, sizeof description);
  memcpy (state + description.xstate_size, &end, sizeof end);
  return description.extended_size;
}

static void
fill_context (ucontext_t *context, const struct user_regs_struct *it)
{
  gboolean restarts = is_interrupted (it);
  const greg_t values[] = {
    it->r8,
    it->r9,
    it->r10,
    it->r11,
    it->r12,
    it->r13,
    it->r14,
    it->r15,
    it->rdi,
    it->rsi,
    it->rbp,
    it->rbx,
    it->rdx,
    restarts ? it->orig_rax : it->rax,
    it->rcx,
    it->rsp,
    restarts ? it->rip - 2 : it->rip,
    it->eflags,
    it->cs | it->ss << 48,
  };

  memcpy (context->uc_mcontext.gregs, values, sizeof values);
  context->uc_flags = HAS_STATE;
  context->uc_stack.ss_flags = SS_ONSTACK | SS_DISABLE; /* refused, so nothing changes */
}

static gboolean
write_frame (GbBorrowedThread *self)
{
  g_autofree guint8 *state = g_memdup2 (self->state, sizeof self->state);
  gsize size = describe_state (state);
  guint64 place = (self->registers.rsp - RED_ZONE - size) & -64;
  SignalFrame frame = { self->host->sigreturn };

  self->scratch = place - GB_BORROWED_SCRATCH;
  self->frame = ((self->scratch - sizeof frame) & -16) - 8;
  fill_context (&frame.context, &self->registers);
  frame.context.uc_mcontext.fpregs = GSIZE_TO_POINTER (place);
  memcpy (&frame.context.uc_sigmask, &self->mask, sizeof self->mask);
  return gb_host_write (self->host, place, state, size)
         && gb_host_write (self->host, self->frame, &frame, sizeof frame);
}

/* Registers with which the thread is about to return through the frame. */
static struct user_regs_struct
park (GbBorrowedThread *self)
{
  struct user_regs_struct registers = self->registers;

  registers.rip = self->host->sigreturn;
  registers.rsp = self->frame + 8;
  registers.orig_rax = -1;
  registers.rax = 0;
  registers.eflags &= ~DIRECTION_FLAG;
  return registers;
}

GbBorrowedThread *
gb_borrowed_thread_new (GbHost *host, const GArray *mappings, GPid tid)
{
  g_autofree GbBorrowedThread *self = g_new0 (GbBorrowedThread, 1);
  /* A handler that ran meanwhile could not interrupt the thread's system call, as it means to. */
  guint64 most = ~(1ul << (SIGSEGV - 1) | 1ul << (SIGBUS - 1) | 1ul << (SIGILL - 1));
  struct user_regs_struct parked;

  self->host = host;
  self->tid = tid;
  if (!save (self) || !has_room (mappings, &self->registers) || !write_frame (self)
      || ptrace (PTRACE_SETOPTIONS, tid, NULL, PTRACE_O_TRACESYSGOOD) != 0)
    return NULL;
  parked = park (self);
  self->is_lost = ptrace (PTRACE_SETREGS, tid, NULL, &parked) != 0
                  || ptrace (PTRACE_SETSIGMASK, tid, sizeof most, &most) != 0;
  return g_steal_pointer (&self);
}

void
gb_borrowed_thread_free (GbBorrowedThread *self)
{
  if (!self->is_lost)
    {
      gb_host_write (self->host, self->registers.fs_base + self->host->errno_offset,
                     &self->error_number, sizeof self->error_number);
      ptrace (PTRACE_SETSIGMASK, self->tid, sizeof self->mask, &self->mask);
      ptrace (PTRACE_SETREGSET, self->tid, NT_X86_XSTATE,
              &(struct iovec){ self->state, self->state_size });
      ptrace (PTRACE_SETREGS, self->tid, NULL, &self->registers);
    }
  g_free (self);
}

guint64
gb_borrowed_thread_get_scratch (GbBorrowedThread *self)
{
  return self->scratch;
}

/* Returns the status of its next stop, or 0. */
static int
await_stop (GbBorrowedThread *self, gint64 deadline)
{
  gint64 began = g_get_monotonic_time ();
  siginfo_t news = { 0 };

  /* Its end is left for its parent to collect. */
  while (waitid (P_PID, self->tid, &news, WSTOPPED | WNOHANG | __WALL) == 0 && news.si_pid == 0)
    {
      gint64 now = g_get_monotonic_time ();

      if (now > deadline)
        return 0;
      if (now - began < 200)
        g_thread_yield ();
      else
        g_usleep (MIN ((now - began) / 4, 10000));
    }
  return news.si_pid != 0 && news.si_code == CLD_TRAPPED ? news.si_status : 0;
}

/* From the entry of rt_sigreturn, or from a fault, to a stop like the one that it was found in. */
static gboolean
catch_thread (GbBorrowedThread *self, gboolean in_call, gint64 deadline)
{
  struct user_regs_struct registers = park (self);
  int status = 0;

  /* A filter would see a call that is skipped as number -1, so it makes one that does nothing. */
  if (in_call)
    {
      registers.orig_rax = SYS_rt_sigprocmask;
      registers.rdi = registers.rsi = registers.rdx = 0;
      registers.r10 = sizeof self->mask;
    }
  if (ptrace (PTRACE_SETREGS, self->tid, NULL, &registers) == 0
      && ptrace (PTRACE_INTERRUPT, self->tid, NULL, NULL) == 0
      && ptrace (PTRACE_CONT, self->tid, NULL, NULL) == 0)
    status = await_stop (self, deadline);
  return status >> 8 == PTRACE_EVENT_STOP;
}

gboolean
gb_borrowed_thread_call (GbBorrowedThread *self, guint64 function, const guint64 arguments[5])
{
  gint64 deadline = g_get_monotonic_time () + PATIENCE;
  struct user_regs_struct registers = park (self);
  int status, passed = 0;

  registers.rip = function;
  registers.rsp = self->frame;
  registers.rdi = arguments[0];
  registers.rsi = arguments[1];
  registers.rdx = arguments[2];
  registers.rcx = arguments[3];
  registers.r8 = arguments[4];
  if (self->is_lost || ptrace (PTRACE_SETREGS, self->tid, NULL, &registers) != 0)
    return FALSE;
  while (ptrace (PTRACE_SYSCALL, self->tid, NULL, passed) == 0
         && (status = await_stop (self, deadline)) != 0
         && ptrace (PTRACE_GETREGS, self->tid, NULL, &registers) == 0)
    {
      gboolean has_returned = status == SYSTEM_CALL_STOP && registers.orig_rax == SYS_rt_sigreturn
                              && registers.rsp == self->frame + 8;

      if (has_returned || status == SIGSEGV || status == SIGBUS || status == SIGILL)
        {
          self->is_lost = !catch_thread (self, has_returned, deadline);
          return has_returned && !self->is_lost;
        }
      passed = status < NSIG ? status : 0;
    }
  self->is_lost = TRUE;
  return FALSE;
}

#else

/* No GbHost can be made on other processors. */

GbBorrowedThread *
gb_borrowed_thread_new (GbHost *host, const GArray *mappings, GPid tid)
{
  return NULL;
}

void
gb_borrowed_thread_free (GbBorrowedThread *self)
{
}

guint64
gb_borrowed_thread_get_scratch (GbBorrowedThread *self)
{
  return 0;
}

gboolean
gb_borrowed_thread_call (GbBorrowedThread *self, guint64 function, const guint64 arguments[5])
{
  return FALSE;
}

gboolean
gb_thread_get_place (GPid tid, guint64 *ip, guint64 *sp)
{
  return FALSE;
}

gboolean
gb_thread_set_ip (GPid tid, guint64 ip)
{
  return FALSE;
}

gboolean
gb_thread_was_blocked (GPid tid)
{
  return FALSE;
}

#endif
