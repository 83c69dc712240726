/* gb-etl-header.h: the log header, which is the first record of a file, and its clock. */
#pragma once

#include "import/etl/file/gb-etl-record.h"

#define GB_ETL_FILETIME_RATE 10000000

typedef struct
{
  guint64 rate;  /* ticks a second */
  gint64 origin; /* the tick at which the session started */
  gint64 start;  /* the same moment, as a FILETIME */
} GbEtlClock;

typedef struct
{
  GbEtlClock clock;
  gboolean is_rate_assumed;
  gint64 end;  /* the tick at which the session stopped; before the origin if unknown */
  gint64 boot; /* a FILETIME, or 0 */
  guint32 buffer_size;
  guint32 n_written; /* buffers */
  guint32 events_lost;
  guint32 buffers_lost;
  gboolean is_compressed;
  gboolean is_circular;  /* new buffers took the place of the oldest in the file */
  gboolean is_in_memory; /* or in memory, until the session was saved */
  guint os_version[3];
  guint width;
} GbEtlHeader;

/* FALSE if @record is too short. */
gboolean gb_etl_header_parse (GbEtlHeader *self, const GbEtlRecord *record);

/* Gives @writer the properties of the machine and the time. */
void gb_etl_header_describe (const GbEtlHeader *self, GbWriter *writer);

/* Nanoseconds from the origin to @ticks, or 0 if they precede it. */
gint64 gb_etl_clock_get_time (const GbEtlClock *self, gint64 ticks);

/* The tick of @other at which @self showed @ticks. */
gint64 gb_etl_clock_convert (const GbEtlClock *self, const GbEtlClock *other, gint64 ticks);

/* TRUE if both read the same counter, whose ticks are more exact than any conversion. */
gboolean gb_etl_clock_is_shared (const GbEtlClock *self, const GbEtlClock *other);
