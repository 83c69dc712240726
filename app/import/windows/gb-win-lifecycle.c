/* gb-win-lifecycle.c: a rundown is neither a start nor an end.
 *
 * What a rundown lists, and what is first heard of as it goes, has been there from time 0.
 */
#include "import/windows/gb-win-lifecycle.h"

void
gb_win_process_describe (GbWinSystem *system, GbWinProcess *process, const GbWinProcessInfo *info)
{
  GbProcess *entry = gb_catalog_process (gb_writer_get_catalog (system->writer), process->id);

  process->is_described = TRUE;
  entry->name = entry->name ? entry->name : info->name;
  entry->command = entry->command ? entry->command : info->command;
}

static gboolean
is_another (const GbWinProcess *process, GbWinPhase phase)
{
  /* A parent builds its child's address space before the start, so the pid may be in use. */
  if (phase == GB_WIN_START)
    return process->is_described || process->has_exited;
  /* A second end is that of a process whose start was lost.  The last rundown lists the dead too.
   */
  return process->has_exited && phase != GB_WIN_RUNDOWN_END;
}

GbWinProcess *
gb_win_process_meet (GbWinSystem *system, GbWinPhase phase, const GbWinProcessInfo *info)
{
  GbWinProcess *process = gb_win_system_find_process (system, info->pid);
  const GbWinProcess *parent =
      info->parent != GB_NO_ID ? gb_win_system_find_process (system, info->parent) : NULL;
  GbProcess *entry;

  if (process == NULL || is_another (process, phase))
    process = gb_win_system_add_process (system, info->pid);
  process->has_started |= phase == GB_WIN_START;
  gb_win_process_describe (system, process, info);
  entry = gb_catalog_process (gb_writer_get_catalog (system->writer), process->id);
  if (entry->parent == 0 && parent != NULL && parent->id < process->id)
    entry->parent = parent->id;
  return process;
}

void
gb_win_process_apply (GbWinSystem *system, const GbWinCall *call, GbWinPhase phase)
{
  if (phase == GB_WIN_END)
    {
      gb_writer_exit (system->writer, call->key);
      call->process->has_exited = TRUE;
    }
  else
    gb_writer_event (system->writer, call->key, 0, 0, 0);
}

GbWinThread *
gb_win_thread_meet (GbWinSystem *system, GbWinPhase phase, const GbWinThreadInfo *info)
{
  GbWinThread *thread;

  if (phase == GB_WIN_START)
    gb_win_system_get_live_process (system, info->pid);
  thread = gb_win_system_get_thread (system, info->pid, info->tid);
  if (phase == GB_WIN_START && thread->is_described)
    return gb_win_system_add_thread (system, thread->process, info->tid);
  return thread;
}

/* Stacks grow without an event, so a later rundown may add to the part that a thread has. */
static void
grow_stack (GbWinSystem *system, const GbWinCall *call, GbWinPhase phase,
            const GbWinThreadInfo *info)
{
  GbWinThread *thread = call->thread;
  gboolean is_new = thread->stack_end == 0;
  guint64 end = is_new ? info->stack_end : thread->stack_begin;

  if (info->stack_begin >= end || (!is_new && thread->stack_end != info->stack_end))
    return;
  (is_new && phase != GB_WIN_START ? gb_writer_claim_from_start : gb_writer_claim) (
      system->writer, GB_LAYER_THREAD_STACKS, call->key, info->stack_begin,
      end - info->stack_begin);
  thread->stack_begin = info->stack_begin;
  thread->stack_end = info->stack_end;
}

void
gb_win_thread_describe (GbWinSystem *system, const GbWinCall *call, GbWinPhase phase,
                        const GbWinThreadInfo *info)
{
  GbWinThread *thread = call->thread;
  gboolean was_there = !thread->is_described && !call->process->has_started;
  gboolean may_be_gone = phase == GB_WIN_START && !system->is_whole;

  if (!call->process->has_exited && !may_be_gone && (phase != GB_WIN_END || was_there))
    grow_stack (system, call, phase, info);
  if (info->name != 0)
    gb_catalog_thread (gb_writer_get_catalog (system->writer), thread->id)->name = info->name;
  thread->is_described = TRUE;
  thread->has_ended |= phase == GB_WIN_END;
  /* Before the trace is whole, its end may have been overwritten. */
  gb_win_thread_set_running (thread, !thread->has_ended && system->is_whole);
}

void
gb_win_thread_apply (GbWinSystem *system, const GbWinCall *call, GbWinPhase phase,
                     const GbWinThreadInfo *info, gboolean is_last)
{
  GbWinThread *thread = call->thread;

  gb_writer_event (system->writer, call->key, info->stack_begin,
                   info->stack_end - info->stack_begin, 0);
  gb_win_thread_describe (system, call, phase, info);
  if (phase != GB_WIN_END)
    return;
  gb_writer_release (system->writer, GB_LAYER_THREAD_STACKS, call->key, thread->stack_begin,
                     thread->stack_end - thread->stack_begin);
  thread->stack_begin = thread->stack_end = 0;
  call->process->is_past_last_thread = is_last;
}

void
gb_win_view_change (GbWinSystem *system, const GbWinCall *call, GbLayer layer, GbWinPhase phase,
                    guint64 address, guint64 size)
{
  const GbWinProcess *process = call->process;
  gboolean is_unheard_of;

  if (size == 0 || process->has_exited || (phase == GB_WIN_START && !system->is_whole))
    return;
  is_unheard_of = gb_win_system_note_view (system, process, layer, address);
  if (phase == GB_WIN_START)
    gb_writer_claim (system->writer, layer, call->key, address, size);
  else if (phase != GB_WIN_END || (is_unheard_of && !process->has_started))
    gb_writer_claim_from_start (system->writer, layer, call->key, address, size);
  if (phase == GB_WIN_END && !gb_win_process_is_exiting (process))
    gb_writer_release (system->writer, layer, call->key, address, size);
}
