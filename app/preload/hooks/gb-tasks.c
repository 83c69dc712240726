/* gb-tasks.c: logs what a process knows of its children and threads sooner than the launcher can.
 */
#include "preload/hooks/gb-tasks.h"

#include "preload/base/gb-glibc.h"
#include "preload/log/gb-process.h"
#include "preload/stream/gb-members.h"

#include <sys/wait.h>

bool
gb_tasks_handle_fork (GbHookedCall *call)
{
  uint32_t number = gb_wanted () != 0 ? gb_add (&gb_link.control->n_processes, 1) : 0;

  if (number != 0)
    gb_log_text (GB_OP_FORK, number, 0, NULL);
  gb_call_original (call, 0);
  if ((int) call->result > 0 && number != 0)
    gb_members_expect (call->result);
  else if ((int) call->result == 0)
    {
      /* Emulators and sandboxes leave MADV_WIPEONFORK undone. */
      gb_process_life.wanted = NULL;
      gb_process_life.beginning = gb_process_life.exiting = 0;
      gb_process_life.ending = gb_process_life.changing_action = 0;
      gb_process_begin_child (number);
    }
  return true;
}

static void
log_reaped (uint32_t number)
{
  gb_log_text (GB_OP_REAPED, number, 0, NULL);
}

bool
gb_tasks_handle_wait4 (GbHookedCall *call, uintptr_t *arguments)
{
  uintptr_t given = arguments[1];
  int own = 0, *status = given != 0 ? (int *) given : &own;

  arguments[1] = (uintptr_t) status;
  gb_call_original (call, 0);
  arguments[1] = given;
  if ((int) call->result > 0 && (WIFEXITED (*status) || WIFSIGNALED (*status)) && gb_wanted () != 0)
    gb_members_find (call->result, log_reaped);
  return true;
}

bool
gb_tasks_handle_waitid (GbHookedCall *call, const uintptr_t *arguments)
{
  const siginfo_t *news = (const siginfo_t *) arguments[2];

  gb_call_original (call, 0);
  if ((int) call->result == 0 && news != NULL && news->si_pid > 0
      && (news->si_code == CLD_EXITED || news->si_code == CLD_KILLED || news->si_code == CLD_DUMPED)
      && gb_wanted () != 0)
    gb_members_find (news->si_pid, log_reaped);
  return true;
}

static bool
name_thread (GbHookedCall *call, pthread_t thread, const char *name)
{
  uint32_t tid = gb_glibc_get_tid (thread);
  char kept[16] = "";

  gb_call_original (call, 0);
  if ((int) call->result == 0 && tid != 0 && gb_wanted () != 0 && !gb_process_is_borrowed ())
    {
      memcpy (kept, name, strnlen (name, sizeof kept - 1));
      gb_log_text (GB_OP_THREAD_NAME, tid, 0, kept);
    }
  return true;
}

bool
gb_tasks_handle_naming (GbHookedCall *call)
{
  return name_thread (call, call->arguments[0], (const char *) call->arguments[1]);
}

bool
gb_tasks_handle_own_naming (GbHookedCall *call, const char *name)
{
  return name_thread (call, gb_glibc_get_thread (), name);
}
