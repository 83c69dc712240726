/* gb-etl-recording.c: opens the files of a recording, and puts them on one clock. */
#include "import/etl/file/gb-etl-recording.h"

#include "import/windows/gb-win-sessions.h"

#define N_SAMPLED_BUFFERS 8
#define KEPT_LIMIT (48 << 20)

typedef struct
{
  GbWinSession session;
  GbEtlFile *file;
} Candidate;

struct GbEtlRecording
{
  GPtrArray *files;
  GbEtlClock clock;
  GbEtlSurvey *survey;
  GArray *extents;
};

/* A file whose header is cut is a gap in the others, if there are any. */
static gboolean
open_files (GbEtlRecording *self, GbInput *input, GbWriter *writer, GError **error)
{
  g_autoptr (GError) cut = NULL;
  GError *failure = NULL;
  gsize allowance = KEPT_LIMIT;
  guint n_tried = 0;

  do
    {
      GbEtlFile *file;

      if (n_tried++ == GB_ETL_FILE_LIMIT)
        return gb_fail (error, GB_ERROR_LIMIT,
                        _ ("There are more than %d .etl files here; open those of one recording"),
                        GB_ETL_FILE_LIMIT);
      if ((file = gb_etl_file_open (input, &allowance, &failure)) != NULL)
        g_ptr_array_add (self->files, file);
      else if (gb_input_get_member (input) != NULL
               && g_error_matches (failure, GB_ERROR, GB_ERROR_TRUNCATED))
        {
          g_clear_error (&cut);
          cut = g_steal_pointer (&failure);
          gb_writer_note_gap (writer, &(GbGap){ 0 }, _ ("%s was left out: %s"),
                              gb_input_get_member (input), cut->message);
        }
    }
  while (failure == NULL && gb_input_next (input, gb_etl_probe, &failure));
  if (failure == NULL && self->files->len == 0)
    failure = g_steal_pointer (&cut);
  if (failure != NULL)
    g_propagate_error (error, failure);
  return failure == NULL;
}

/* The finest clock, so that no two ticks of a session become one. */
static void
share_clock (GbEtlRecording *self)
{
  for (guint i = 0; i < self->files->len; i++)
    if (gb_etl_file_get_header (self->files->pdata[i])->clock.rate > self->clock.rate)
      self->clock = gb_etl_file_get_header (self->files->pdata[i])->clock;
  for (guint i = 0; i < self->files->len; i++)
    gb_etl_file_set_clock (self->files->pdata[i], &self->clock);
}

static gboolean
is_same_event (const GbEtlRecord *a, const GbEtlRecord *b)
{
  GbCursor x = gb_etl_record_read (a), y = gb_etl_record_read (b);

  return a->hook == b->hook && a->tid == b->tid && x.size == y.size
         && memcmp (x.data, y.data, x.size) == 0;
}

/* Merging may convert times to another clock, so they need only agree to the millisecond. */
static gboolean
has_event (GbEtlRecording *self, GbEtlFile *file, const GbEtlRecord *event)
{
  __int128 earliest = (__int128) event->time - self->clock.rate / 1000;
  __int128 latest = (__int128) event->time + self->clock.rate / 1000;
  GArray *extents = gb_etl_file_get_extents (file);
  g_auto (GbEtlBuffer) buffer = { 0 };

  for (guint i = 0; i < extents->len; i++)
    {
      const GbEtlExtent *extent = &g_array_index (extents, GbEtlExtent, i);

      if (extent->first > latest || extent->last < earliest
          || !gb_etl_file_read (file, extent, &buffer, NULL))
        continue;
      for (const GbEtlRecord *r = buffer.records; r < buffer.records + buffer.n_records; r++)
        if (r->time >= earliest && r->time <= latest && is_same_event (r, event))
          return TRUE;
    }
  return FALSE;
}

/* Tries the first and the last event of a few buffers.  Any two sessions may share their rundown.
 */
static gboolean
is_part_of (GbWinSession *part_session, GbWinSession *whole_session, gpointer data)
{
  GbEtlRecording *self = data;
  GbEtlFile *part = ((Candidate *) part_session)->file,
            *whole = ((Candidate *) whole_session)->file;
  GArray *extents = gb_etl_file_get_extents (part);
  guint n = MIN (extents->len, N_SAMPLED_BUFFERS);
  g_auto (GbEtlBuffer) buffer = { 0 };
  gboolean is_part = FALSE;

  for (guint64 i = 1; i <= n; i++)
    {
      const GbEtlRecord *first = NULL, *last = NULL;

      if (!gb_etl_file_read (part, &g_array_index (extents, GbEtlExtent, i * extents->len / n - 1),
                             &buffer, NULL))
        return FALSE;
      for (const GbEtlRecord *r = buffer.records; r < buffer.records + buffer.n_records; r++)
        if (gb_etl_record_is_activity (r))
          {
            first = first != NULL ? first : r;
            last = r;
          }
      if (first != NULL && !(has_event (self, whole, first) && has_event (self, whole, last)))
        return FALSE;
      is_part |= first != NULL;
    }
  return is_part;
}

static void
candidate_free (Candidate *self)
{
  g_clear_pointer (&self->file, gb_etl_file_free);
  g_free (self);
}

static void
choose_files (GbEtlRecording *self, GbWriter *writer)
{
  g_autoptr (GPtrArray) candidates =
      g_ptr_array_new_with_free_func ((GDestroyNotify) candidate_free);

  while (self->files->len > 0)
    {
      GbEtlFile *file = g_ptr_array_steal_index (self->files, 0);
      GbEtlOnset onset = gb_etl_survey_get_onset (gb_etl_file_get_survey (file));
      Candidate candidate = { { gb_etl_file_get_name (file), gb_etl_file_get_start (file),
                                gb_etl_file_get_end (file), gb_etl_file_get_header (file)->boot,
                                gb_etl_file_count_records (file), onset.earliest != G_MAXINT64 },
                              file };

      g_ptr_array_add (candidates, g_memdup2 (&candidate, sizeof candidate));
    }
  gb_win_sessions_drop_strangers (candidates, self->clock.rate, writer);
  gb_win_sessions_drop_parts (candidates, is_part_of, self, writer);
  gb_win_sessions_list (candidates, writer);
  for (guint i = 0; i < candidates->len; i++)
    g_ptr_array_add (self->files, g_steal_pointer (&((Candidate *) candidates->pdata[i])->file));
}

static void
report_loss (GbWriter *writer, guint64 count, const char *property, const char *cause)
{
  char text[24];

  if (count == 0)
    return;
  g_snprintf (text, sizeof text, "%" G_GUINT64_FORMAT, count);
  gb_writer_set_property (writer, property, text);
  gb_writer_note_gap (writer, &(GbGap){ .count = count }, "%s", cause);
}

static void
report (GbEtlRecording *self, GbEtlFile *earliest, GbWriter *writer)
{
  guint64 events_lost = 0, buffers_lost = 0;

  gb_etl_header_describe (gb_etl_file_get_header (earliest), writer);
  for (guint i = 0; i < self->files->len; i++)
    {
      events_lost += gb_etl_file_get_header (self->files->pdata[i])->events_lost;
      buffers_lost += gb_etl_file_get_header (self->files->pdata[i])->buffers_lost;
    }
  report_loss (writer, events_lost, "events_lost",
               _ ("Windows lost events while recording, so leaks may be overstated"));
  report_loss (writer, buffers_lost, "buffers_lost",
               _ ("Windows lost whole buffers while recording, so leaks may be overstated"));
  for (guint i = 0; i < self->files->len; i++)
    gb_etl_file_report (self->files->pdata[i], writer);
}

static void
join_files (GbEtlRecording *self, GbWriter *writer)
{
  GbEtlFile *earliest = self->files->pdata[0];

  for (guint i = 0; i < self->files->len; i++)
    {
      GbEtlFile *file = self->files->pdata[i];
      GArray *extents = gb_etl_file_get_extents (file);

      for (guint e = 0; e < extents->len; e++)
        g_array_index (extents, GbEtlExtent, e).file = i;
      g_array_append_vals (self->extents, extents->data, extents->len);
      gb_etl_survey_combine (self->survey, gb_etl_file_get_survey (file));
      if (gb_etl_file_get_start (file) < gb_etl_file_get_start (earliest))
        earliest = file;
    }
  self->clock.origin = gb_etl_file_get_start (earliest);
  self->clock.start = gb_etl_file_get_header (earliest)->clock.start;
  report (self, earliest, writer);
}

GbEtlRecording *
gb_etl_recording_open (GbInput *input, GbWriter *writer, GError **error)
{
  g_autoptr (GbEtlRecording) self = g_new0 (GbEtlRecording, 1);

  self->files = g_ptr_array_new_with_free_func ((GDestroyNotify) gb_etl_file_free);
  self->survey = gb_etl_survey_new ();
  self->extents = g_array_new (FALSE, FALSE, sizeof (GbEtlExtent));
  if (!open_files (self, input, writer, error))
    return NULL;
  share_clock (self);
  choose_files (self, writer);
  join_files (self, writer);
  return g_steal_pointer (&self);
}

void
gb_etl_recording_free (GbEtlRecording *self)
{
  g_ptr_array_unref (self->files);
  gb_etl_survey_free (self->survey);
  g_array_unref (self->extents);
  g_free (self);
}

const GbEtlSurvey *
gb_etl_recording_get_survey (GbEtlRecording *self)
{
  return self->survey;
}

const GbEtlClock *
gb_etl_recording_get_clock (GbEtlRecording *self)
{
  return &self->clock;
}

gint64
gb_etl_recording_get_whole_from (GbEtlRecording *self)
{
  gint64 latest = G_MININT64;

  for (guint i = 0; i < self->files->len; i++)
    latest = MAX (latest, gb_etl_file_get_whole_from (self->files->pdata[i]));
  return gb_etl_clock_get_time (&self->clock, latest);
}

GArray *
gb_etl_recording_get_extents (GbEtlRecording *self)
{
  return self->extents;
}

gboolean
gb_etl_recording_read (GbEtlRecording *self, const GbEtlExtent *extent, GbEtlBuffer *buffer,
                       GError **error)
{
  if (!gb_etl_file_read (self->files->pdata[extent->file], extent, buffer, error))
    return FALSE;
  for (gsize i = 0; extent->file != 0 && i < buffer->n_records; i++)
    buffer->records[i].file = extent->file;
  return TRUE;
}
