/* gb-xperf-sessions.c: tells the rules of sessions what they need to know of each dump.
 *
 * A dump says when it starts.  Its end, and whether another has its rows, take a reading each.
 */
#include "import/xperf/gb-xperf-sessions.h"

#include "import/gb-importer.h"
#include "import/windows/gb-win-sessions.h"
#include "import/xperf/gb-xperf-row.h"

#define DUMP_LIMIT 64 /* the bits of a word */
#define RATE G_USEC_PER_SEC
#define N_SAMPLES 2 /* a dump's first row of activity, and its last */

typedef struct
{
  GbXperfRow row;   /* its time is since 1601 */
  guint32 name;     /* of its kind */
  guint64 found_in; /* a bit for each file */
} Sample;

typedef struct
{
  GbWinSession session;
  GbInput *copy;
  guint64 bit;
  Sample samples[N_SAMPLES];
} File;

static void
file_free (File *self)
{
  gb_input_free (self->copy);
  g_free (self);
}

static void
session_clear (gpointer data)
{
  gb_input_free (((GbXperfSession *) data)->copy);
}

/* Any two sessions may share their rundown, and the rows that only name things. */
static gboolean
is_activity (const GbXperfRow *row)
{
  GbXperfSubject subject = row->kind->subject;

  return row->kind->phase <= GB_WIN_END && subject != GB_XPERF_MARK
         && (subject != GB_XPERF_OTHER || row->kind->habit.is_expected || row->address != 0);
}

static void
note_row (File *self, const GbXperfRow *row, GPtrArray *files)
{
  self->session.end = MAX (self->session.end, (gint64) row->time);
  self->session.n_records++;
  if (!is_activity (row))
    return;
  self->samples[1] = (Sample){ *row, row->kind->name };
  if (!self->session.has_activity)
    self->samples[0] = self->samples[1];
  self->session.has_activity = TRUE;
}

/* Dumps round their times apart, so those need only agree to the millisecond. */
static void
match_row (File *self, const GbXperfRow *row, GPtrArray *files)
{
  for (guint i = 0; i < files->len * N_SAMPLES; i++)
    {
      Sample *sample = &((File *) files->pdata[i / N_SAMPLES])->samples[i % N_SAMPLES];
      const GbXperfRow *wanted = &sample->row;

      if (ABS ((gint64) (row->time - wanted->time)) <= RATE / 1000
          && row->kind->name == sample->name && row->pid == wanted->pid && row->tid == wanted->tid
          && row->address == wanted->address && row->size == wanted->size)
        sample->found_in |= self->bit;
    }
}

/* What is wrong with a dump's text is told when it is imported, if it is. */
static gboolean
read_file (File *self, GbStrings *strings, void (*take) (File *, const GbXperfRow *, GPtrArray *),
           GPtrArray *files, GError **error)
{
  g_autoptr (GbXperfDump) dump = gb_xperf_dump_new (self->copy, strings, NULL);
  const GbXperfHeading *heading = gb_xperf_dump_get_heading (dump);
  GbXperfParser parser = { strings };
  const GbXperfLine *line;
  GbXperfRow row;

  while ((line = gb_xperf_dump_next (dump, NULL)) != NULL)
    if (line->layout->kind.subject != GB_XPERF_STACK
        && gb_xperf_parser_read (&parser, line->layout, line->fields, &row))
      {
        row.time = heading->start + line->time;
        take (self, &row, files);
      }
  self->session.start = (gint64) heading->start;
  self->session.end = MAX (self->session.end, self->session.start);
  self->session.is_undated = heading->start == 0 || heading->is_own;
  return gb_input_rewind (self->copy, error);
}

static gboolean
is_part_of (GbWinSession *part, GbWinSession *whole, gpointer data)
{
  const Sample *samples = ((File *) part)->samples;

  return (samples[0].found_in & samples[1].found_in & ((File *) whole)->bit) != 0;
}

static gboolean
copy_files (GPtrArray *files, GbInput *input, GbWriter *writer, GError **error)
{
  GError *failure = NULL;

  do
    {
      gsize length;
      const guint8 *head = gb_input_peek (input, &length);
      GbInput *copy;
      File *file;

      if (g_strcmp0 (gb_import_identify (head, length), "xperf") != 0)
        {
          gb_import_warn_of_member (writer, gb_input_get_member (input));
          continue;
        }
      if (files->len == DUMP_LIMIT)
        return gb_fail (error, GB_ERROR_LIMIT,
                        _ ("There are more than %d dumps here; open those of one recording"),
                        DUMP_LIMIT);
      if ((copy = gb_input_copy_member (input, error)) == NULL)
        return FALSE;
      file = g_new0 (File, 1);
      *file = (File){ { gb_input_get_member (copy) }, copy, G_GUINT64_CONSTANT (1) << files->len };
      g_ptr_array_add (files, file);
    }
  while (gb_input_next (input, gb_import_probe, &failure));
  if (failure != NULL)
    g_propagate_error (error, failure);
  return failure == NULL;
}

static gboolean
choose_files (GPtrArray *files, GbWriter *writer, GError **error)
{
  GbStrings *strings = gb_writer_get_catalog (writer)->strings;

  for (guint i = 0; i < files->len; i++)
    if (!read_file (files->pdata[i], strings, note_row, files, error))
      return FALSE;
  gb_win_sessions_drop_strangers (files, RATE, writer);
  for (guint i = 0; i < files->len && files->len > 1; i++)
    if (!read_file (files->pdata[i], strings, match_row, files, error))
      return FALSE;
  gb_win_sessions_drop_parts (files, is_part_of, NULL, writer);
  gb_win_sessions_list (files, writer);
  return TRUE;
}

GArray *
gb_xperf_find_sessions (GbInput *input, GbWriter *writer, GError **error)
{
  g_autoptr (GPtrArray) files = g_ptr_array_new_with_free_func ((GDestroyNotify) file_free);
  g_autoptr (GArray) sessions = g_array_new (FALSE, TRUE, sizeof (GbXperfSession));
  gint64 start = G_MAXINT64;

  g_array_set_clear_func (sessions, session_clear);
  if (!gb_input_may_have_next (input, gb_import_probe))
    return g_array_set_size (g_steal_pointer (&sessions), 1);
  if (!copy_files (files, input, writer, error) || !choose_files (files, writer, error))
    return NULL;
  for (guint i = 0; i < files->len; i++)
    start = MIN (start, ((File *) files->pdata[i])->session.start);
  for (guint i = 0; i < files->len; i++)
    {
      File *file = files->pdata[i];
      GbXperfSession session = { g_steal_pointer (&file->copy), file->session.start - start };

      g_array_append_val (sessions, session);
    }
  return g_steal_pointer (&sessions);
}
