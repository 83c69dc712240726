/* gb-capture-importer.c: reads Goldbar's own raw captures. */
#include "import/capture/gb-capture-reading.h"
#include "import/gb-importer.h"

typedef struct
{
  GbInput *input;
  GbCaptureReading *reading;
} Import;

static gboolean
go_on (gpointer data, guint64 progress, GError **error)
{
  const Import *self = data;

  gb_progress_set (gb_input_get_progress (self->input), progress, self->reading->index->total);
  return !g_cancellable_set_error_if_cancelled (gb_input_get_cancellable (self->input), error)
         && gb_import_check (self->input, self->reading->writer, 0, error);
}

static gboolean
read_records (GbCaptureIndex *index, GbInput *input, GbWriter *writer, GError **error)
{
  g_autoptr (GbCaptureReading) reading = gb_capture_reading_new (index, writer);
  GbCaptureRound round = { GB_NO_STAMP, go_on, &(Import){ input, reading } };

  if (!gb_capture_merge_run (reading->merge, &round, error))
    return FALSE;
  gb_capture_reading_finish (reading);
  return TRUE;
}

static gboolean
probe (const guint8 *head, gsize length)
{
  return length >= strlen (GB_CAPTURE_MAGIC)
         && memcmp (head, GB_CAPTURE_MAGIC, strlen (GB_CAPTURE_MAGIC)) == 0;
}

static gboolean
read_capture (GbInput *input, GbWriter *writer, GError **error)
{
  g_autoptr (GbCaptureIndex) index = gb_capture_index_new (input, error);

  if (index == NULL)
    return FALSE;
  if (index->pieces->len == 0 && (index->cut || index->n_damaged > 0))
    return gb_fail (error, index->cut ? GB_ERROR_TRUNCATED : GB_ERROR_DAMAGED,
                    _ ("The capture is cut short or damaged before its first record"));
  return read_records (index, input, writer, error);
}

const GbImporter gb_capture_importer = { "capture", probe, read_capture };
