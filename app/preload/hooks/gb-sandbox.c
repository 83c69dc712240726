/* gb-sandbox.c: takes what the recorder will need before a sandbox closes, and from then on leaves
 * out the calls that it forbids.  One thread's sandbox is taken for the whole process's. */
#include "preload/hooks/gb-sandbox.h"

#include "preload/base/gb-own-memory.h"
#include "preload/base/gb-system.h"
#include "preload/hooks/gb-endings.h"
#include "preload/log/gb-process.h"

static void
prepare (uint64_t denied)
{
  GbThreadLog *log = gb_thread_log_enter ();
  size_t size;
  void *start;

  if (log == NULL)
    return;
  if (gb_system_is_among (denied, SYS_mmap))
    gb_own_memory_reserve ();
  if (gb_system_is_among (denied, SYS_mremap) || gb_system_is_among (denied, SYS_munmap))
    gb_link_map_ahead ();
  start = gb_own_memory_get_reserve (&size);
  gb_stream_put_own (&log->stream, start, size);
  start = gb_link_get_window (&size);
  gb_stream_put_own (&log->stream, start, size);
  gb_thread_log_leave (log);

  if ((denied & GB_DENY_COUNTER) || gb_system_is_among (denied, SYS_futex))
    gb_store (&gb_link.control->is_polled, 1);
  if (denied & GB_DENY_COUNTER)
    gb_streams_leave_counter ();
  gb_link_ring ();
}

bool
gb_sandbox_handle_ban (GbHookedCall *call, uint64_t denied)
{
  uint64_t added = denied & ~gb_load (&gb_denied);

  gb_endings_prepare (added);
  if (added != 0 && gb_wanted () != 0)
    prepare (added);
  __atomic_fetch_or (&gb_denied, added, __ATOMIC_SEQ_CST);
  gb_call_original (call, 0);
  if ((int) call->result == -1)
    __atomic_fetch_and (&gb_denied, ~added, __ATOMIC_SEQ_CST);
  return true;
}

bool
gb_sandbox_handle_filter (GbHookedCall *call, uintptr_t filter)
{
  static uint32_t in_use;
  const struct sock_fprog *program = (const struct sock_fprog *) filter;
  bool can_ask = gb_system_allows (SYS_rt_sigprocmask);
  uint64_t denied;

  /* Libraries pass no filter, to learn whether the kernel has the call. */
  if (filter == 0 || (can_ask && !gb_readable (filter, sizeof *program)) || program->filter == NULL
      || (can_ask && !gb_readable ((uintptr_t) program->filter, program->len * sizeof (uint64_t))))
    return false;
  while (!gb_swap_if (&in_use, 0, 1))
    gb_arch_relax ();
  denied = gb_filter_find_denied (program);
  gb_store (&in_use, 0);
  return gb_sandbox_handle_ban (call, denied);
}
