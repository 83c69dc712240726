/* gb-profile-importer.c: one heap profile, or all those of a folder or archive as a series. */
#include "import/profile/gb-pprof-message-private.h"
#include "import/profile/gb-profile-readers-private.h"

static gboolean
read_member (GbInput *input, GbWriter *writer, GbSamples *samples, GError **error)
{
  gsize length;
  const guint8 *head = gb_input_peek (input, &length);

  if (gb_pprof_probe (head, length))
    return gb_pprof_read (input, writer, samples, error);
  if (gb_jemalloc_probe (head, length))
    return gb_jemalloc_read (input, writer, samples, error);
  return gb_dhat_read (input, writer, samples, error);
}

static gboolean
can_skip (const GError *error)
{
  return g_error_matches (error, GB_ERROR, GB_ERROR_FORMAT)
         || g_error_matches (error, GB_ERROR, GB_ERROR_DAMAGED)
         || g_error_matches (error, GB_ERROR, GB_ERROR_TRUNCATED);
}

/* A CPU profile beside the heap's is no loss, but a damaged one may have been the largest. */
static void
report_skipped (GbInput *input, GbWriter *writer, const GError *cause)
{
  g_autofree char *text =
      g_strdup_printf (_ ("%s was skipped: %s"), gb_input_get_name (input), cause->message);

  if (cause->code == GB_ERROR_FORMAT)
    gb_writer_warn (writer, 0, "%s", text);
  else
    gb_writer_note_gap (writer, &(GbGap){ .effect = GB_GAP_TOO_LOW }, "%s", text);
}

static gboolean
read_series (GbInput *input, GbWriter *writer, GError **error)
{
  g_autoptr (GbSamples) samples = gb_samples_new (input, writer);
  g_autoptr (GError) refusal = NULL;
  GError *failure = NULL;

  do
    {
      if (read_member (input, writer, samples, &failure))
        continue;
      if (!can_skip (failure))
        break;
      report_skipped (input, writer, failure);
      g_clear_error (&refusal);
      refusal = g_steal_pointer (&failure);
    }
  while (gb_import_check (input, writer, 0, &failure)
         && gb_input_next (input, gb_import_probe_profile, &failure));

  if (failure == NULL && gb_samples_finish (samples))
    return TRUE;
  g_propagate_error (error, failure ?: g_steal_pointer (&refusal));
  return FALSE;
}

const GbImporter gb_pprof_importer = { "pprof", gb_pprof_probe, read_series, GB_PARTS_OF_SERIES };
const GbImporter gb_jemalloc_importer = { "jemalloc", gb_jemalloc_probe, read_series,
                                          GB_PARTS_OF_SERIES };
const GbImporter gb_dhat_importer = { "dhat", gb_dhat_probe, read_series, GB_PARTS_OF_SERIES };
