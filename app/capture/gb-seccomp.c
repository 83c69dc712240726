/* gb-seccomp.c: follows every path that a filter may take for one call.
 *
 * Its jumps only go forward, so one pass does, noting at each instruction what the accumulator
 * holds when that is reached.  Only the call's number and the architecture are ever known.
 */
#include "capture/gb-seccomp.h"

#include <linux/audit.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/syscall.h>

#ifdef __x86_64__
#define ARCHITECTURE AUDIT_ARCH_X86_64
#else
#define ARCHITECTURE AUDIT_ARCH_AARCH64
#endif

#define UNREACHED 0
#define UNKNOWN ((uint64_t) 1 << 32)
#define KNOWN(value) ((uint64_t) 2 << 32 | (uint32_t) (value))

const int gb_system_calls[] = {
  SYS_rt_sigprocmask, SYS_futex,
  SYS_getpid,         SYS_gettid,
  SYS_tgkill,         SYS_prctl,
  SYS_mmap,           SYS_munmap,
  SYS_mremap,         SYS_mprotect,
  SYS_madvise,        SYS_brk,
  SYS_openat,         SYS_read,
  SYS_pread64,        SYS_pwrite64,
  SYS_close,          SYS_getppid,
  SYS_newfstatat,     SYS_readlinkat,
  SYS_faccessat,      SYS_fgetxattr,
  SYS_getuid,         SYS_getgid,
  SYS_getcwd,         SYS_sigaltstack,
  SYS_prlimit64,      SYS_sched_yield,
  SYS_clock_gettime,  SYS_rt_sigaction,
  SYS_rt_sigreturn,   SYS_socketpair,
  SYS_recvmsg,        -1,
};

_Static_assert(sizeof gb_system_calls / sizeof (int) < 63, "each has a bit");

static uint64_t states[BPF_MAXINSNS];

static void
reach (uint64_t place, uint64_t state)
{
  if (place < BPF_MAXINSNS)
    states[place] = states[place] == UNREACHED || states[place] == state ? state : UNKNOWN;
}

static bool
is_permission (uint64_t verdict)
{
  uint32_t action = verdict & SECCOMP_RET_ACTION_FULL;

  return verdict != UNKNOWN && (action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG);
}

/* An error number of 0 would pass for a success. */
static bool
is_refusal (uint64_t verdict)
{
  return verdict != UNKNOWN && (verdict & SECCOMP_RET_ACTION_FULL) == SECCOMP_RET_ERRNO
         && (verdict & SECCOMP_RET_DATA) != 0;
}

static bool
holds (const struct sock_filter *test, uint32_t value)
{
  switch (BPF_OP (test->code))
    {
    case BPF_JEQ:
      return value == test->k;
    case BPF_JGT:
      return value > test->k;
    case BPF_JGE:
      return value >= test->k;
    default:
      return (value & test->k) != 0;
    }
}

static void
jump (const struct sock_filter *it, uint64_t next, uint64_t state)
{
  bool is_known = state != UNKNOWN && BPF_SRC (it->code) == BPF_K;

  if (BPF_OP (it->code) == BPF_JA)
    {
      reach (next + it->k, state);
      return;
    }
  if (!is_known || holds (it, state))
    reach (next + it->jt, state);
  if (!is_known || !holds (it, state))
    reach (next + it->jf, state);
}

/* The accumulator after an instruction that neither jumps nor returns. */
static uint64_t
compute (const struct sock_filter *it, uint64_t state, int number)
{
  switch (it->code)
    {
    case BPF_LD | BPF_W | BPF_ABS:
      return it->k == offsetof (struct seccomp_data, nr)     ? KNOWN (number)
             : it->k == offsetof (struct seccomp_data, arch) ? KNOWN (ARCHITECTURE)
                                                             : UNKNOWN;
    case BPF_LD | BPF_IMM:
      return KNOWN (it->k);
    case BPF_ALU | BPF_AND | BPF_K:
      return state != UNKNOWN ? KNOWN (state & it->k) : UNKNOWN;
    case BPF_ST:
    case BPF_STX:
    case BPF_MISC | BPF_TAX:
      return state;
    default:
      return BPF_CLASS (it->code) == BPF_LDX ? state : UNKNOWN;
    }
}

bool
gb_filter_allows (const struct sock_fprog *filter, int number)
{
  size_t length = filter->len < BPF_MAXINSNS ? filter->len : BPF_MAXINSNS;
  bool may_succeed = false;

  memset (states, 0, length * sizeof states[0]);
  states[0] = KNOWN (0);
  for (size_t i = 0; i < length; i++)
    {
      const struct sock_filter *it = &filter->filter[i];
      uint64_t verdict = BPF_RVAL (it->code) == BPF_K ? KNOWN (it->k) : states[i];

      if (states[i] == UNREACHED)
        continue;
      if (BPF_CLASS (it->code) == BPF_JMP)
        jump (it, i + 1, states[i]);
      else if (BPF_CLASS (it->code) != BPF_RET)
        reach (i + 1, compute (it, states[i], number));
      else if (is_permission (verdict))
        may_succeed = true;
      else if (!is_refusal (verdict))
        return false;
    }
  return may_succeed;
}

uint64_t
gb_filter_find_denied (const struct sock_fprog *filter)
{
  uint64_t denied = 0;

  for (unsigned i = 0; gb_system_calls[i] >= 0; i++)
    denied |= (uint64_t) !gb_filter_allows (filter, gb_system_calls[i]) << i;
  return denied;
}
