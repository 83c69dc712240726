/* gb-etl-past.h: what existed before the trace began, and what else takes hindsight.
 *
 * A trace may name a process's images, threads and methods, and its open files, only as they end or
 * as it ends.  Undoing every record, last first, leaves just what was there from the start.  Then
 * take from this while the trace is read forwards.
 */
#pragma once

#include "import/etl/file/gb-etl-recording.h"
#include "import/etl/state/gb-etl-heaps.h"
#include "import/etl/state/gb-etl-methods.h"
#include "import/etl/state/gb-etl-names.h"
#include "import/etl/state/gb-etl-payload.h"

/* What a process had with no record of its getting it. */
typedef struct
{
  GbEtlProcessInfo info; /* only the pid, if it is in no process record */
  gint64 start;          /* the time of its start record, if it has one */
  GHashTable *images;    /* of GbEtlImageInfo; those whose end is 0 are to be ignored */
  GHashTable *threads;   /* of GbWinThreadInfo */
  GbEtlHeaps *heaps;
  GbEtlMethods *methods; /* or NULL */
  GbEtlHook listing;     /* the rundown of its regions that was undone last */
} GbEtlOrigin;

typedef struct GbEtlPast GbEtlPast;

/* Borrows its arguments. */
GbEtlPast *gb_etl_past_new (GbEtlRecording *recording, GbWriter *writer);
void gb_etl_past_free (GbEtlPast *self);
void gb_etl_past_undo (GbEtlPast *self, const GbEtlRecord *record);

gboolean gb_etl_past_has_pages (GbEtlPast *self);

GbEtlImageDecoder *gb_etl_past_get_decoder (GbEtlPast *self);

/* The files that were open at the start.  Keep them current while reading forwards. */
GbEtlNames *gb_etl_past_get_names (GbEtlPast *self);

/* FALSE if no record refers to a file. */
gboolean gb_etl_past_needs_names (GbEtlPast *self);

/* The GbEtlOrigins of the processes that precede the trace, by pid. */
GPtrArray *gb_etl_past_take_elders (GbEtlPast *self);

/* That of the process that starts now, or NULL if it needs none. */
GbEtlOrigin *gb_etl_past_take_origin (GbEtlPast *self, guint32 pid, gint64 ticks);
void gb_etl_origin_free (GbEtlOrigin *self);

/* Call it for each thread's end and each region of a rundown, in order, whatever their payloads.
 * TRUE for the last thread of a process that exits, and for the last region listed of a process. */
gboolean gb_etl_past_take_is_last (GbEtlPast *self);

/* TRUE, once for each resident set, when @ticks is past its last page record. */
gboolean gb_etl_past_take_snapshot_end (GbEtlPast *self, gint64 ticks);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbEtlOrigin, gb_etl_origin_free)
