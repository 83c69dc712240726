/* gb-system-calls.c: sends each system call of interest to its handler, whichever way it came. */
#include "preload/hooks/gb-system-calls.h"

#include "preload/base/gb-system.h"
#include "preload/hooks/gb-commit.h"
#include "preload/hooks/gb-endings.h"
#include "preload/hooks/gb-exec.h"
#include "preload/hooks/gb-sandbox.h"
#include "preload/hooks/gb-tasks.h"
#include "preload/log/gb-process.h"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

#define GUARD_INSTALL 102 /* an advice of Linux 6.13 */

static bool
handle_prctl (GbHookedCall *call, const uintptr_t *arguments)
{
  int option = arguments[0], mode = arguments[1];

  if (option == PR_SET_NAME)
    return gb_tasks_handle_own_naming (call, (const char *) arguments[1]);
  if (option == PR_SET_TSC && mode == PR_TSC_SIGSEGV)
    return gb_sandbox_handle_ban (call, GB_DENY_COUNTER);
  if (option == PR_SET_SECCOMP && mode == SECCOMP_MODE_STRICT)
    return gb_sandbox_handle_ban (call, UINT64_MAX);
  return option == PR_SET_SECCOMP && mode == SECCOMP_MODE_FILTER
         && gb_sandbox_handle_filter (call, arguments[2]);
}

static bool
handle_seccomp (GbHookedCall *call, const uintptr_t *arguments)
{
  if ((int) arguments[0] == SECCOMP_SET_MODE_STRICT && (int) arguments[1] == 0)
    return gb_sandbox_handle_ban (call, UINT64_MAX);
  return (int) arguments[0] == SECCOMP_SET_MODE_FILTER
         && gb_sandbox_handle_filter (call, arguments[2]);
}

static bool
handle (GbHookedCall *call, long number, uintptr_t *arguments)
{
  switch (number)
    {
    case SYS_mmap:
    case SYS_munmap:
    case SYS_mprotect:
    case SYS_pkey_mprotect:
    case SYS_mremap:
    case SYS_brk:
    case SYS_shmat:
    case SYS_shmdt:
      return gb_commit_handle (call, number, arguments);
    case SYS_madvise:
      if ((int) arguments[2] == GUARD_INSTALL)
        gb_readable_forget (arguments[0], arguments[1]);
      return false;
    case SYS_execve:
      return gb_exec_handle (call, AT_FDCWD, (const char *) arguments[0], &arguments[2]);
    case SYS_execveat:
      return gb_exec_handle (call, arguments[0], (const char *) arguments[1], &arguments[3]);
    case SYS_wait4:
      return gb_tasks_handle_wait4 (call, arguments);
    case SYS_waitid:
      return gb_tasks_handle_waitid (call, arguments);
    case SYS_prctl:
      return handle_prctl (call, arguments);
    case SYS_seccomp:
      return handle_seccomp (call, arguments);
    case SYS_exit_group:
      return gb_endings_handle_exit_group (call);
    case SYS_rt_sigaction:
      return gb_endings_handle_sigaction (call, arguments[0]);
    default:
      return false;
    }
}

bool
gb_system_calls_handle (GbHookedCall *call)
{
  const GbSignature *signature = &call->hook->signature;

  if (signature->role == GB_ROLE_FEXECVE)
    return gb_exec_handle (call, call->arguments[0], "", &call->arguments[2]);
  if (signature->role == GB_ROLE_ANY_SYSTEM_CALL)
    return handle (call, call->arguments[0], call->arguments + 1);
  return handle (call, signature->number, call->arguments);
}
