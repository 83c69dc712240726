/* gb-sql-job.c: runs a query into records, or into a file. */
#include "ui/pages/gb-sql-job.h"

#include "base/io/gb-output.h"
#include "sql/gb-sql.h"

GbSqlJob *
gb_sql_job_new (GbTrace *trace, GbRange range, const char *query)
{
  GbSqlJob *self = g_atomic_rc_box_new0 (GbSqlJob);

  self->trace = gb_trace_ref (trace);
  self->range = range;
  self->query = g_strdup (query);
  self->position = GB_SQL_NO_POSITION;
  return self;
}

static void
clear (gpointer data)
{
  GbSqlJob *self = data;

  gb_trace_unref (self->trace);
  g_free (self->query);
  g_free (self->trace_path);
  g_free (self->output);
  g_clear_pointer (&self->records, gb_records_unref);
  g_clear_error (&self->error);
}

void
gb_sql_job_unref (gpointer self)
{
  g_atomic_rc_box_release_full (self, clear);
}

/* A column lines up on the right while it holds no text. */
static void
read_records (GbSqlJob *self, GbSql *sql)
{
  GbRecords *records = self->records = gb_records_new ();
  guint n_columns = gb_sql_get_n_columns (sql);
  const GbSqlCell *cells;

  for (guint i = 0; i < n_columns; i++)
    gb_records_add_column (records, gb_sql_get_column_name (sql, i), GB_HEADING_NUMBER);
  while ((cells = gb_sql_next (sql, &self->error)) != NULL)
    {
      self->is_partial =
          records->rows->len == GB_SQL_JOB_MAX_ROWS || records->n_bytes > GB_SQL_JOB_MAX_BYTES;
      if (self->is_partial)
        break;
      gb_records_add_row (records, (GbRecordRow){ NULL });
      for (guint i = 0; i < n_columns; i++)
        {
          gb_records_add_cell (records, cells[i].text);
          if (cells[i].type == GB_SQL_TEXT)
            gb_records_column (records, i)->kind = GB_HEADING_TEXT;
        }
    }
  if (self->error != NULL)
    g_clear_pointer (&self->records, gb_records_unref);
}

gpointer
gb_sql_job_answer (gpointer data, GCancellable *cancellable, GError **error)
{
  GbSqlJob *self = data;
  gint64 start = g_get_monotonic_time ();
  g_autoptr (GbSql) sql = gb_sql_new (self->trace, &self->range, self->query, &self->position,
                                      cancellable, &self->error);

  if (sql != NULL)
    read_records (self, sql);
  self->elapsed = g_get_monotonic_time () - start;
  return g_atomic_rc_box_acquire (self);
}

static gboolean
write_row (GbRowWriter *writer, const GbSqlCell *cells, guint n, GError **error)
{
  for (const GbSqlCell *cell = cells; cell < cells + n; cell++)
    switch (cell->type)
      {
      case GB_SQL_TEXT:
        gb_row_writer_add_text (writer, cell->text, FALSE);
        break;
      case GB_SQL_REAL:
        gb_row_writer_add_real (writer, cell->real);
        break;
      default:
        gb_row_writer_add (writer,
                           &(GbValue){ GB_TYPE_COUNT, cell->type == GB_SQL_NULL, cell->integer });
      }
  return gb_row_writer_end_row (writer, error);
}

gpointer
gb_sql_job_export (gpointer data, GCancellable *cancellable, GError **error)
{
  GbSqlJob *self = data;
  g_autoptr (GbSql) sql =
      gb_sql_new (self->trace, &self->range, self->query, NULL, cancellable, error);
  g_autoptr (GPtrArray) names = g_ptr_array_new ();
  g_autoptr (GbOutput) output = NULL;
  g_autoptr (GbRowWriter) writer = NULL;
  const GbSqlCell *cells;

  if (sql == NULL
      || (output = gb_output_new (self->output, (const char *[]){ self->trace_path, NULL }, error))
             == NULL)
    return NULL;
  for (guint i = 0; i < gb_sql_get_n_columns (sql); i++)
    g_ptr_array_add (names, (gpointer) gb_sql_get_column_name (sql, i));
  g_ptr_array_add (names, NULL);
  writer = gb_row_writer_new (gb_output_get_stream (output), self->format,
                              (const char *const *) names->pdata, 1);
  while ((cells = gb_sql_next (sql, error)) != NULL)
    if (!write_row (writer, cells, names->len - 1, error))
      return NULL;
  if (*error != NULL || !gb_row_writer_finish (writer, error) || !gb_output_commit (output, error))
    return NULL;
  return g_filename_display_basename (self->output);
}
