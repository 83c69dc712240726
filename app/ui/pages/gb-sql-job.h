/* gb-sql-job.h: the SQL page's work off the main thread. */
#pragma once

#include "export/gb-row-writer.h"
#include "ui/table/gb-records.h"

/* The page keeps no more of a result than this. */
#define GB_SQL_JOB_MAX_ROWS 1000000
#define GB_SQL_JOB_MAX_BYTES (128 << 20)

/* Shared between the page and its worker. */
typedef struct
{
  GbTrace *trace;
  GbRange range;
  char *query;
  char *trace_path; /* these three are for exporting */
  char *output;
  GbRowFormat format;

  /* The answer: records or an error. */
  GbRecords *records;
  gboolean is_partial;
  gint64 elapsed; /* microseconds */
  GError *error;
  guint position; /* of the mistake in characters, or GB_SQL_NO_POSITION */
} GbSqlJob;

GbSqlJob *gb_sql_job_new (GbTrace *trace, GbRange range, const char *query);
void gb_sql_job_unref (gpointer self);

/* GbJobFuncs.  The first always returns a reference to the job, with its answer.  The second runs
 * the query into the output, every row of it, and returns that file's display name. */
gpointer gb_sql_job_answer (gpointer data, GCancellable *cancellable, GError **error);
gpointer gb_sql_job_export (gpointer data, GCancellable *cancellable, GError **error);
