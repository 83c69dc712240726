/* gb-etl-file.h: an .etl file as a list of buffers.
 *
 * Opening reads the whole file once, to find each buffer, the times that it spans and the kinds of
 * record there are.  Damage is skipped and counted then, and is skipped alike at every later read.
 */
#pragma once

#include "base/io/gb-input.h"
#include "import/etl/file/gb-etl-header.h"
#include "import/etl/file/gb-etl-survey.h"

/* A file with fewer buffers than this is not worth a second thread. */
#define GB_ETL_MANY_BUFFERS 16

typedef struct
{
  guint64 offset : 45;
  guint64 cpu : 11;
  guint64 file : 8; /* its number in a recording */
  gint64 first;     /* the times of its earliest and latest record */
  gint64 last;
  guint32 kept_at; /* where the file keeps its expanded bytes, if it keeps any */
  guint32 length;
} GbEtlExtent;

/* Memory that one buffer after another is read into.  Start it zeroed. */
typedef struct
{
  GbEtlRecord *records; /* in time order, equal times in file order */
  gsize n_records;
  gsize max_records;
  guint8 *data; /* @room, or bytes that the file keeps */
  gsize length;
  guint8 *room;
  gsize capacity;
} GbEtlBuffer;

typedef struct GbEtlFile GbEtlFile;

gboolean gb_etl_probe (const guint8 *head, gsize length);

/* Opens what @input is at, and stays open when that moves on.  Borrows @input.  A file that
 * fits in @allowance bytes when expanded takes them from it, and is read only once. */
GbEtlFile *gb_etl_file_open (GbInput *input, gsize *allowance, GError **error);
void gb_etl_file_free (GbEtlFile *self);

/* Its name in an archive or a folder, or NULL. */
const char *gb_etl_file_get_name (GbEtlFile *self);
const GbEtlHeader *gb_etl_file_get_header (GbEtlFile *self);
const GbEtlSurvey *gb_etl_file_get_survey (GbEtlFile *self);
guint64 gb_etl_file_count_records (GbEtlFile *self);

/* Tells @writer of damage. */
void gb_etl_file_report (GbEtlFile *self, GbWriter *writer);

/* Makes the times below, and those in stack records, ticks of @clock.  Call it once at most. */
void gb_etl_file_set_clock (GbEtlFile *self, const GbEtlClock *clock);

/* When the session ran, which may be longer than it had anything to log. */
gint64 gb_etl_file_get_start (GbEtlFile *self);
gint64 gb_etl_file_get_end (GbEtlFile *self);

/* From when on no event has been overwritten; G_MININT64 if the session did not wrap. */
gint64 gb_etl_file_get_whole_from (GbEtlFile *self);

/* The GbEtlExtents of the buffers that hold records. */
GArray *gb_etl_file_get_extents (GbEtlFile *self);

/* Fails only if the file cannot be read, or on cancellation.  Safe from any thread. */
gboolean gb_etl_file_read (GbEtlFile *self, const GbEtlExtent *extent, GbEtlBuffer *buffer,
                           GError **error);
void gb_etl_buffer_clear (GbEtlBuffer *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbEtlFile, gb_etl_file_free)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GbEtlBuffer, gb_etl_buffer_clear)
