/* gb-etl-replay.h: turning records into rows, forwards in time.  Private to this folder.
 *
 * Each gb_etl_replay_NOUN() takes the current record, and returns FALSE, having changed nothing, if
 * its payload does not fit the layout.
 */
#pragma once

#include "import/etl/gb-etl-traits.h"
#include "import/etl/stacks/gb-etl-frames.h"
#include "import/etl/state/gb-etl-past.h"

typedef struct GbEtlResident GbEtlResident;

typedef struct
{
  GbWriter *writer;
  GbEtlFile *file;
  GbEtlPast *past;
  GbEtlFrames *frames;
  GbEtlSystem *system;
  GbEtlTraits *traits;
  GbEtlResident *resident; /* NULL in a trace with no page records */
  GbEtlImageInfo pdb;      /* the last PDB record */
  guint64 n_malformed;

  const GbEtlRecord *record;
  guint32 walk;
} GbEtlReplay;

/* Who logged the current record, and from where.  Any field may be 0. */
typedef struct
{
  GbEtlProcess *process;
  guint32 thread;
  guint32 stack;
} GbEtlCaller;

/* Borrows its arguments, and writes what @past says was there at time 0. */
GbEtlReplay *gb_etl_replay_new (GbEtlPast *past, GbEtlFrames *frames);
void gb_etl_replay_free (GbEtlReplay *self);
void gb_etl_replay_add (GbEtlReplay *self, const GbEtlRecord *record, guint32 walk);
void gb_etl_replay_finish (GbEtlReplay *self);

GbEtlCaller gb_etl_replay_get_caller (GbEtlReplay *self);

/* A key for the current record, whose row belongs to @owner.  See gb_etl_traits_get(). */
guint32 gb_etl_replay_make_key (GbEtlReplay *self, const GbEtlProcess *owner,
                                const GbEtlCaller *caller, guint64 variant);

/* Writes the current record as a bare event of its caller. */
void gb_etl_replay_event (GbEtlReplay *self, guint64 variant);

/* gb-etl-lifecycle.c */
void gb_etl_replay_origin (GbEtlReplay *self, GbEtlProcess *process, GbEtlOrigin *origin);
gboolean gb_etl_replay_process (GbEtlReplay *self);
gboolean gb_etl_replay_thread (GbEtlReplay *self);
gboolean gb_etl_replay_image (GbEtlReplay *self);
gboolean gb_etl_replay_pdb (GbEtlReplay *self);

/* gb-etl-memory.c */
gboolean gb_etl_replay_virtual (GbEtlReplay *self);
gboolean gb_etl_replay_heap (GbEtlReplay *self);
gboolean gb_etl_replay_pool (GbEtlReplay *self);
gboolean gb_etl_replay_contiguous (GbEtlReplay *self);
gboolean gb_etl_replay_pix (GbEtlReplay *self);
gboolean gb_etl_replay_fault (GbEtlReplay *self);

/* gb-etl-counters.c */
gboolean gb_etl_replay_system_memory (GbEtlReplay *self);
gboolean gb_etl_replay_working_sets (GbEtlReplay *self);
gboolean gb_etl_replay_process_counters (GbEtlReplay *self);

/* gb-etl-resident.c */
GbEtlResident *gb_etl_resident_new (GbEtlReplay *replay);
void gb_etl_resident_free (GbEtlResident *self);
void gb_etl_resident_add_owner (GbEtlResident *self, GbEtlProcess *process,
                                const GbEtlProcessInfo *info);
void gb_etl_resident_add (GbEtlResident *self, const GbEtlRecord *record);

/* Writes the snapshot that ended before @ticks, if there is one. */
void gb_etl_resident_advance (GbEtlResident *self, gint64 ticks);
void gb_etl_resident_finish (GbEtlResident *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbEtlReplay, gb_etl_replay_free)
