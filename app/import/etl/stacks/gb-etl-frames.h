/* gb-etl-frames.h: stacks as bare addresses, and their translation into modules and offsets.
 *
 * A chain is a run of addresses, and a walk is the two chains that one event has.  Each distinct
 * one is kept once and has a number; 0 is none.
 */
#pragma once

#include "import/etl/state/gb-etl-machine.h"

typedef struct
{
  guint32 kernel; /* chains */
  guint32 user;
  guint32 pid; /* as the stack's own record gives them */
  guint32 tid;
  guint32 exact; /* the innermost address is an instruction pointer */
} GbEtlWalk;

typedef struct GbEtlFrames GbEtlFrames;

GbEtlFrames *gb_etl_frames_new (void);
void gb_etl_frames_free (GbEtlFrames *self);

/* @addresses holds @count of @width bytes each, innermost first. */
guint32 gb_etl_frames_add_chain (GbEtlFrames *self, const guint8 *addresses, gsize count,
                                 guint width);
guint32 gb_etl_frames_add_walk (GbEtlFrames *self, const GbEtlWalk *walk);
const GbEtlWalk *gb_etl_frames_get_walk (GbEtlFrames *self, guint32 walk);

/* Fetches the memory of a walk that will soon be used. */
void gb_etl_frames_prefetch (GbEtlFrames *self, guint32 walk);

/* The writer's stack for @walk, with the code that @process (which may be NULL) has now. */
guint32 gb_etl_frames_resolve (GbEtlFrames *self, guint32 walk, GbEtlMachine *machine,
                               GbWinProcess *process);

/* As gb_writer_key(), but quicker for an event that has @walk. */
guint32 gb_etl_frames_make_key (GbEtlFrames *self, guint32 walk, GbWriter *writer, GbKey key);
