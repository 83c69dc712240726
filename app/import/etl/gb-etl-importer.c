/* gb-etl-importer.c: Windows' binary event traces.
 *
 * Each file is read three times, so that memory does not grow with it.  The first pass indexes its
 * buffers.  The second runs backwards in time, because Windows logs stacks and names after what
 * they describe.  The third runs forwards and writes the rows.
 */
#include "import/etl/file/gb-etl-merge.h"
#include "import/etl/gb-etl-replay.h"
#include "import/etl/stacks/gb-etl-stacks.h"
#include "import/gb-importer.h"

#define CHECK_INTERVAL 65536

typedef struct
{
  GbInput *input;
  GbWriter *writer;
  GbEtlRecording *recording;
  GbEtlFrames *frames;
  GbEtlStacks *stacks;
  GbEtlPast *past;
} Import;

/* Indexing takes the first fifth of the progress, and each merge two fifths. */
static gboolean
check (Import *self, GbEtlMerge *merge, guint pass, GError **error)
{
  gb_progress_set (gb_input_get_progress (self->input),
                   (guint64) (200 + 400 * (pass + gb_etl_merge_get_fraction (merge))), 1000);
  return gb_etl_stacks_check (self->stacks, error)
         && gb_import_check (self->input, self->writer, 0, error);
}

/* @past may be NULL. */
static gboolean
read_backwards (Import *self, GbEtlPast *past, GError **error)
{
  g_autoptr (GbEtlMerge) merge = gb_etl_merge_new (self->recording, TRUE);
  const GbEtlRecord *record;

  for (guint n = 1; (record = gb_etl_merge_next (merge, error)) != NULL; n++)
    {
      gb_etl_stacks_add (self->stacks, record);
      if (past != NULL)
        gb_etl_past_undo (past, record);
      if (n % CHECK_INTERVAL == 0 && !check (self, merge, 0, error))
        return FALSE;
    }
  gb_etl_stacks_finish (self->stacks);
  return *error == NULL && check (self, merge, 0, error);
}

static gboolean
find_stacks_and_past (Import *self, GError **error)
{
  GbEtlStacks *wiser;

  if (!read_backwards (self, self->past, error))
    return FALSE;
  if ((wiser = gb_etl_stacks_new_wiser (self->stacks)) != NULL)
    {
      gb_etl_stacks_free (self->stacks);
      self->stacks = wiser;
      if (!read_backwards (self, NULL, error))
        return FALSE;
    }
  gb_etl_stacks_report (self->stacks, self->writer);
  return TRUE;
}

static gboolean
read_forwards (Import *self, GError **error)
{
  g_autoptr (GbEtlMerge) merge = gb_etl_merge_new (self->recording, FALSE);
  g_autoptr (GbEtlReplay) replay =
      gb_etl_replay_new (self->recording, self->writer, self->past, self->frames);
  const GbEtlRecord *record;

  for (guint n = 1; (record = gb_etl_merge_next (merge, error)) != NULL; n++)
    {
      gb_etl_replay_add (replay, record,
                         gb_etl_record_is_event (record) ? gb_etl_stacks_take (self->stacks) : 0);
      if (n % CHECK_INTERVAL == 0 && !check (self, merge, 1, error))
        return FALSE;
    }
  gb_etl_replay_finish (replay);
  return *error == NULL && check (self, merge, 1, error);
}

static gboolean
read_etl (GbInput *input, GbWriter *writer, GError **error)
{
  Import self = { input, writer, gb_etl_recording_open (input, writer, error) };
  GError *failure = NULL;
  gboolean good;

  if (self.recording == NULL)
    return FALSE;
  self.frames = gb_etl_frames_new ();
  self.stacks = gb_etl_stacks_new (gb_etl_recording_get_survey (self.recording), self.frames);
  self.past = gb_etl_past_new (self.recording, writer);

  good = find_stacks_and_past (&self, &failure) && read_forwards (&self, &failure);
  if (!good)
    g_propagate_error (error, failure);

  gb_etl_past_free (self.past);
  gb_etl_stacks_free (self.stacks);
  gb_etl_frames_free (self.frames);
  gb_etl_recording_free (self.recording);
  return good;
}

const GbImporter gb_etl_importer = { "etl", gb_etl_probe, read_etl, GB_PARTS_OF_RECORDING };
