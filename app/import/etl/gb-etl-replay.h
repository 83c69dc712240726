/* gb-etl-replay.h: turning records into rows, forwards in time. */
#pragma once

#include "import/etl/stacks/gb-etl-frames.h"
#include "import/etl/state/gb-etl-past.h"

typedef struct GbEtlReplay GbEtlReplay;

/* Borrows its arguments, and writes what @past says was there at time 0. */
GbEtlReplay *gb_etl_replay_new (GbEtlRecording *recording, GbWriter *writer, GbEtlPast *past,
                                GbEtlFrames *frames);
void gb_etl_replay_free (GbEtlReplay *self);
void gb_etl_replay_add (GbEtlReplay *self, const GbEtlRecord *record, guint32 walk);
void gb_etl_replay_finish (GbEtlReplay *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbEtlReplay, gb_etl_replay_free)
