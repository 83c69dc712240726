/* gb-etl-event.h: the record being replayed: who logged it, from where, and the key of its row. */
#pragma once

#include "import/etl/gb-etl-traits.h"
#include "import/etl/stacks/gb-etl-frames.h"

typedef struct
{
  const GbEtlRecord *record;
  guint32 walk;

  GbEtlMachine *machine;
  GbEtlFrames *frames;
  GbEtlTraits *traits;
} GbEtlEvent;

/* Any field may be 0. */
typedef struct
{
  GbWinProcess *process;
  GbWinThread *thread;
  guint32 stack;
} GbEtlCaller;

GbEtlCaller gb_etl_event_get_caller (const GbEtlEvent *self);

/* For records that only a running program can log: after its exit, the pid is a new process's. */
GbEtlCaller gb_etl_event_get_live_caller (const GbEtlEvent *self);

/* For the record of something else that comes or goes.  The header of a rundown names a thread of
 * no interest, so that has a caller only if it has a stack. */
GbEtlCaller gb_etl_event_get_cause (const GbEtlEvent *self, GbWinPhase phase);

/* The event as a call on @owner's memory.  For @variant, see gb_etl_traits_get(). */
GbWinCall gb_etl_event_make_call (const GbEtlEvent *self, GbWinProcess *owner,
                                  const GbEtlCaller *caller, guint64 variant);

/* Writes it as an event of its caller, and no more. */
void gb_etl_event_write (const GbEtlEvent *self, guint64 variant, guint64 address, guint64 size,
                         guint64 metadata);
