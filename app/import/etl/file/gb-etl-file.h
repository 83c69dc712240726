/* gb-etl-file.h: an .etl file as a list of buffers.
 *
 * Opening reads the whole file once, to find each buffer, the times that it spans and the kinds of
 * record there are.  Damage is skipped and reported then, and is skipped alike at every later read.
 */
#pragma once

#include "base/io/gb-input.h"
#include "import/etl/file/gb-etl-record.h"

/* A file with fewer buffers than this is not worth a second thread. */
#define GB_ETL_MANY_BUFFERS 16

typedef struct
{
  guint64 offset;
  gint64 first; /* the times of its earliest and latest record */
  gint64 last;
} GbEtlExtent;

/* Memory that one buffer after another is read into.  Start it zeroed. */
typedef struct
{
  GbEtlRecord *records; /* in time order, equal times in file order */
  gsize n_records;
  gsize max_records;
  guint8 *data;
  gsize capacity;
} GbEtlBuffer;

typedef struct GbEtlFile GbEtlFile;

gboolean gb_etl_probe (const guint8 *head, gsize length);

/* Borrows @input.  Gives @writer the header's properties, and warnings of loss and damage. */
GbEtlFile *gb_etl_file_open (GbInput *input, GbWriter *writer, GError **error);
void gb_etl_file_free (GbEtlFile *self);

/* The GbEtlExtents of its buffers.  The caller may reorder them. */
GArray *gb_etl_file_get_extents (GbEtlFile *self);
gboolean gb_etl_file_has (GbEtlFile *self, GbEtlHook hook);

/* Fails only if the file cannot be read, or on cancellation.  Safe from any thread. */
gboolean gb_etl_file_read (GbEtlFile *self, guint64 offset, GbEtlBuffer *buffer, GError **error);
void gb_etl_buffer_clear (GbEtlBuffer *self);

/* Nanoseconds since the start of the trace, for the time of one of its records. */
gint64 gb_etl_file_get_time (GbEtlFile *self, gint64 ticks);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbEtlFile, gb_etl_file_free)
