/* gb-capture-importer.c: reads Goldbar's own raw captures. */
#include "base/io/gb-fd.h"
#include "import/capture/gb-capture-reading.h"
#include "import/gb-importer.h"
#include "store/gb-growth.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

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

/* Only a write that was cut short needs the files to be writable. */
static GBytes *
resume_writer (const char *rows, GbWriter *writer, GCancellable *cancellable, GError **error)
{
  g_autofree char *journal_path = g_strconcat (rows, "-journal", NULL);
  struct stat status;
  gboolean is_cut = stat (journal_path, &status) == 0 && status.st_size > 0;
  int flags = (is_cut ? O_RDWR : O_RDONLY) | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  int journal = is_cut ? open (journal_path, flags) : -1;
  int fd = is_cut && journal < 0 ? -1 : open (rows, flags);
  GBytes *state = NULL;

  if (fd < 0)
    gb_fail (error, GB_ERROR_TRUNCATED,
             _ ("The beginning of this recording is in %s, which cannot be opened: %s"), rows,
             g_strerror (errno));
  else
    {
      if (is_cut)
        gb_claim_file (fd, TRUE);
      state = gb_writer_resume (writer, fd, journal, cancellable, error);
      close (fd);
    }
  if (journal >= 0)
    close (journal);
  return state;
}

static gboolean
resume (GbCaptureReading *reading, GCancellable *cancellable, GError **error)
{
  g_autoptr (GBytes) saved = NULL;
  GbState state = { NULL };

  if (reading->index->is_growing)
    return gb_fail (error, GB_ERROR_UNAVAILABLE,
                    _ ("This is still being recorded. Until it ends, it can be read only by the "
                       "same user, on the same machine and in the same network namespace"));
  if ((saved = resume_writer (reading->index->rows, reading->writer, cancellable, error)) == NULL)
    return FALSE;
  state.rest = gb_cursor_make (g_bytes_get_data (saved, NULL), g_bytes_get_size (saved));
  gb_capture_reading_pass_state (reading, &state);
  if (state.rest.failed)
    return gb_fail (error, GB_ERROR_DAMAGED, _ ("%s is damaged, or from a newer Goldbar"),
                    reading->index->rows);
  return gb_capture_index_read_rest (reading->index, cancellable, error);
}

static gboolean
read_records (GbCaptureIndex *index, GbInput *input, GbWriter *writer, GError **error)
{
  g_autoptr (GbCaptureReading) reading = gb_capture_reading_new (index, writer);
  GbCaptureRound round = { GB_NO_STAMP, go_on, &(Import){ input, reading } };

  if ((index->rows != NULL && !resume (reading, gb_input_get_cancellable (input), error))
      || !gb_capture_merge_run (reading->merge, &round, error))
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
