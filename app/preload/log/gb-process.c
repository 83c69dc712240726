/* gb-process.c: the first and last records of a process. */
#include "preload/log/gb-process.h"

#include "preload/base/gb-own-memory.h"
#include "preload/base/gb-startup.h"
#include "preload/base/gb-system.h"
#include "preload/log/gb-modules.h"
#include "preload/log/gb-sampler.h"
#include "preload/stream/gb-members.h"

#include <sys/mman.h>

#define MOST_WAITS 20 /* of 50 ms; a log that longjmp() has stranded stays busy */

GbProcessLife gb_process_life;

static const uint32_t nothing;

/* Arguments can hold passwords.  Those of the typed command are in the trace anyway. */
static char *
put_arguments (char *at, const char *end, bool is_child)
{
  bool is_typed = gb_link.number == 1 && gb_link.pid == gb_link.control->typed_pid;

  if (!is_typed && !(gb_link.flags & GB_CAPTURE_ARGUMENTS))
    return stpcpy (at, gb_startup.name) + 1;
  /* A program may have rewritten them by the time that it forks. */
  if (is_child || gb_startup.argv == NULL)
    return at + gb_read_file ("/proc/self/cmdline", at, end - at);
  for (int i = 0; i < gb_startup.argc && at < end; i++)
    {
      at = mempcpy (at, gb_startup.argv[i], strnlen (gb_startup.argv[i], end - at - 1));
      *at++ = '\0';
    }
  return at;
}

static void
log_process (GbThreadLog *log, GbProcessRecord record)
{
  const char *executable = gb_modules_get_executable (log->scratch);
  char *start = (char *) log->scratch;
  char *at = mempcpy (start, &record, sizeof record);

  at = stpcpy (at, gb_startup.is_run_by_loader ? executable : gb_startup.name) + 1;
  at = (char *) mempcpy (at, executable, strnlen (executable, 2048));
  *at++ = '\0';
  at = put_arguments (at, start + GB_PAYLOAD_LIMIT, record.forked_from != 0);
  gb_stream_put_long (&log->stream, GB_OP_PROCESS, gb_stream_stamp (&log->stream), 0,
                      gb_link.inner_pid, 0, start, at - start);
}

static void
log_own_memory (GbRecordStream *stream)
{
  size_t size;
  void *start;

  gb_stream_put_own (stream, gb_link.control, GB_CONTROL_SIZE);
  for (size_t i = 0; (start = gb_own_memory_list (i, &size)) != NULL; i++)
    gb_stream_put_own (stream, start, size);
  for (size_t i = 0; (start = gb_link_list_retired (i, &size)) != NULL; i++)
    gb_stream_put_own (stream, start, size);
  start = gb_link_get_window (&size);
  gb_stream_put_own (stream, start, size);
  start = gb_sampler_get_memory (&size);
  gb_stream_put_own (stream, start, size);
  start = gb_own_memory_get_reserve (&size);
  gb_stream_put_own (stream, start, size);
}

static bool
join (uint32_t number, void (*find_modules) (GbThreadLog *log))
{
  GbProcessRecord record = { .forked_from = gb_link.number };
  GbThreadLog *log;

  gb_buffers_reset ();
  gb_streams_reset ();
  gb_thread_logs_reset ();
  record.parent_pid =
      gb_members_join (number != 0 ? number : gb_add (&gb_link.control->n_processes, 1));
  gb_sampler_start (record.forked_from != 0);
  if (!gb_rules_start ())
    {
      gb_add (&gb_link.control->header.lost_events, 1);
      return false;
    }
  if ((log = gb_thread_log_enter ()) == NULL)
    return false;
  log->pinned = true;
  log_process (log, record);
  find_modules (log);
  gb_thread_log_leave (log);
  return true;
}

static bool
list_mappings (void)
{
  GbThreadLog *log = gb_thread_log_enter ();

  if (log == NULL)
    return false;
  log_own_memory (&log->stream);
  if (gb_link.flags & GB_CAPTURE_COMMIT)
    gb_mappings_list (&(GbMapLog){ &log->stream, log->scratch }, gb_thread_log_borrow (log));
  gb_thread_log_leave (log);
  return true;
}

/* A child has none of its parent's tables. */
static void
forget_parent (void)
{
  gb_own_memory_reset ();
  gb_thread_logs_reset ();
}

static unsigned
begin (uint32_t number, void (*find_modules) (GbThreadLog *log))
{
  uint64_t mask;
  bool joined;

  if (gb_link.control == NULL)
    gb_store (&gb_process_life.wanted, &nothing);
  if (gb_link.control == NULL || !gb_swap_if (&gb_process_life.beginning, 0, 1))
    return 0;
  mask = gb_block_signals ();
  forget_parent ();
  joined = gb_link_check () && join (number, find_modules) && list_mappings ();
  gb_store (&gb_process_life.wanted, joined ? &gb_link.control->wanted : &nothing);
  gb_restore_signals (mask);
  return gb_load (gb_process_life.wanted);
}

void
gb_process_start (void (*hook) (GbThreadLog *log))
{
  gb_process_life = (GbProcessLife){ 0 };
  gb_syscall (SYS_madvise, (long) &gb_process_life, sizeof gb_process_life, MADV_WIPEONFORK);
  begin (0, hook);
}

/* It may be a child that no hook has run in, or new to the library. */
static void
stay_quiet (void)
{
  if (gb_swap_if (&gb_process_life.beginning, 0, 1))
    forget_parent ();
  gb_store (&gb_process_life.wanted, &nothing);
  gb_syscall (SYS_madvise, (long) &gb_process_life, sizeof gb_process_life, MADV_WIPEONFORK);
}

void
gb_process_await_quiet (void)
{
  uint32_t never = 0;

  stay_quiet ();
  for (int i = 0; i < MOST_WAITS && gb_thread_logs_are_busy (); i++)
    gb_link_wait (&never, 0);
}

bool
gb_process_prepare (void (*hook) (GbThreadLog *log))
{
  /* Even if the launcher has gone: leaving this recording unmaps the logs of the last. */
  gb_thread_logs_reset ();
  return gb_link_check () && join (0, hook);
}

bool
gb_process_resume (void)
{
  if (!list_mappings ())
    return false;
  gb_store (&gb_process_life.wanted, &gb_link.control->wanted);
  return true;
}

void
gb_process_leave (void)
{
  stay_quiet ();
  gb_link_close ();
  gb_add (&gb_log_epoch, 1);
  gb_own_memory_retire ();
}

static void
log_inherited_modules (GbThreadLog *log)
{
  gb_modules_log_all (&log->stream, log->scratch);
}

unsigned
gb_process_begin_child (uint32_t number)
{
  return begin (number, log_inherited_modules);
}

bool
gb_process_is_borrowed (void)
{
  long pid = gb_syscall (SYS_getpid, 0);

  return pid > 0 && gb_link.inner_pid != 0 && pid != gb_link.inner_pid;
}

static GB_SLOW void
ask (GbPetitionKind kind, const char *text, const GbRegisters *registers)
{
  GbHeldBuffer held = { 0 };
  long tid = gb_syscall (SYS_gettid, 0);
  GbPetition *petition;

  if (gb_link.member != NULL && (petition = gb_petition_open (&held, kind, text)) != NULL)
    {
      petition->registers.stack_pointer = (uintptr_t) __builtin_frame_address (0);
      if (registers != NULL)
        petition->registers = *registers;
      petition->registers.thread_pointer = (uintptr_t) __builtin_thread_pointer ();
      held.header->tid = tid > 0 ? tid : 0;
      gb_petition_send (&held);
    }
  gb_petition_close (&held);
}

/* This saves every register that its callers count on, so the stack from here has them all. */
GB_SLOW void
gb_process_ask (GbPetitionKind kind, const char *text, const GbRegisters *registers)
{
  __builtin_unwind_init ();
  ask (kind, text, registers);
  gb_signal_fence ();
}

void
gb_process_note_exit (const GbRegisters *registers)
{
  unsigned wanted = gb_process_life.wanted != NULL ? gb_wanted () : 0;
  uint64_t commit = 0;
  GbThreadLog *log;

  if (wanted == 0 || gb_process_is_borrowed () || !gb_swap_if (&gb_process_life.exiting, 0, 1))
    return;
  if ((gb_link.flags & (GB_CAPTURE_EXIT_SNAPSHOTS | GB_CAPTURE_SCAN)) && (wanted & GB_WANT_MARKS))
    gb_process_ask (GB_PETITION_EXIT, "", registers);
  if ((log = gb_thread_log_enter ()) == NULL)
    return;
  if (gb_link.flags & GB_CAPTURE_COMMIT)
    commit =
        gb_mappings_finish (&(GbMapLog){ &log->stream, log->scratch }, gb_thread_log_borrow (log));
  gb_stream_put_long (&log->stream, GB_OP_EXITING, gb_stream_stamp (&log->stream), 0, commit, 0,
                      NULL, 0);
  gb_thread_log_leave (log);
}
