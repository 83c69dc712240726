/* gb-etl-past.h: what existed before the trace began.
 *
 * A trace may name a process's images and threads, and its open files, only as they end or as it
 * ends.  Undoing every record, last first, leaves just what was there from the start.
 */
#pragma once

#include "import/etl/file/gb-etl-file.h"
#include "import/etl/state/gb-etl-heaps.h"
#include "import/etl/state/gb-etl-payload.h"

/* What a process had with no record of its getting it. */
typedef struct
{
  GbEtlProcessInfo info; /* only the pid, if it is in no process record */
  gint64 start;          /* the time of its start record, if it has one */
  GHashTable *images;    /* of GbEtlImageInfo; those whose end is 0 are to be ignored */
  GHashTable *threads;   /* of GbEtlThreadInfo */
  GbEtlHeaps *heaps;
} GbEtlOrigin;

typedef struct
{
  GbEtlFile *file;
  GbWriter *writer;
  GbEtlImageDecoder *decoder;
  gboolean has_pages;
  GHashTable *origins;   /* by pid: of the processes that precede the trace */
  GPtrArray *started;    /* GbEtlOrigins of those that start in it, the earliest last */
  GHashTable *files;     /* names, if any record needs them */
  GArray *snapshot_ends; /* the time of each resident set's last page record, the earliest last */
  gint64 page_time;
} GbEtlPast;

GbEtlPast *gb_etl_past_new (GbEtlFile *file, GbWriter *writer);
void gb_etl_past_free (GbEtlPast *self);
void gb_etl_past_undo (GbEtlPast *self, const GbEtlRecord *record);

/* Keeps the file names current while the trace is then read forwards. */
void gb_etl_past_redo_file (GbEtlPast *self, const GbEtlRecord *record);

/* A string of the writer's, or 0. */
guint32 gb_etl_past_name_file (GbEtlPast *self, guint64 key);
