/* gb-etl-event.c: the header names the caller if it can, and else the payload or the stack does. */
#include "import/etl/gb-etl-event.h"

GbEtlCaller
gb_etl_event_get_caller (const GbEtlEvent *self)
{
  GbWinSystem *system = self->machine->system;
  guint32 pid = self->record->pid, tid = gb_etl_record_get_tid (self->record);
  GbEtlCaller caller = { 0 };

  if (self->walk != 0 && pid == GB_NO_ID)
    {
      const GbEtlWalk *walk = gb_etl_frames_get_walk (self->frames, self->walk);

      tid = walk->tid;
      /* Thread records know better than a stack, which names the address space it was taken in. */
      if (gb_win_system_find_thread (system, tid) == NULL)
        pid = walk->pid;
    }
  caller.thread = gb_win_system_get_thread (system, pid, tid);
  caller.process = caller.thread ? caller.thread->process : gb_win_system_get_process (system, pid);
  if (self->walk != 0)
    caller.stack = gb_etl_frames_resolve (self->frames, self->walk, self->machine, caller.process);
  return caller;
}

GbEtlCaller
gb_etl_event_get_live_caller (const GbEtlEvent *self)
{
  GbEtlCaller caller = gb_etl_event_get_caller (self);

  if (G_LIKELY (caller.process == NULL || !caller.process->has_exited))
    return caller;
  gb_win_system_get_live_process (self->machine->system, caller.process->pid);
  return gb_etl_event_get_caller (self);
}

GbEtlCaller
gb_etl_event_get_cause (const GbEtlEvent *self, GbWinPhase phase)
{
  return phase == GB_WIN_START || phase == GB_WIN_END || self->walk != 0
             ? gb_etl_event_get_caller (self)
             : (GbEtlCaller){ 0 };
}

GbWinCall
gb_etl_event_make_call (const GbEtlEvent *self, GbWinProcess *owner, const GbEtlCaller *caller,
                        guint64 variant)
{
  GbKey key = { owner ? owner->id : 0, caller->thread ? caller->thread->id : 0, caller->stack,
                gb_etl_traits_get (self->traits, self->record->hook, variant) };

  return (GbWinCall){ owner, caller->thread,
                      gb_etl_frames_make_key (self->frames, self->walk,
                                              self->machine->system->writer, key) };
}

void
gb_etl_event_write (const GbEtlEvent *self, guint64 variant, guint64 address, guint64 size,
                    guint64 metadata)
{
  GbEtlCaller caller = gb_etl_event_get_caller (self);

  gb_writer_event (self->machine->system->writer,
                   gb_etl_event_make_call (self, caller.process, &caller, variant).key, address,
                   size, metadata);
}
