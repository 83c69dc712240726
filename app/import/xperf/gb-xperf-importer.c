/* gb-xperf-importer.c: the text that `xperf -i X.etl -o X.txt` writes.
 *
 * This file takes the rows of a recording's dumps in the order of time, and hands them on.
 */
#include "import/gb-importer.h"
#include "import/windows/gb-win-memory.h"
#include "import/xperf/gb-xperf-sessions.h"
#include "import/xperf/gb-xperf-window.h"

#define CHECK_INTERVAL 4096

/* A dump, and where the reading of it stands. */
typedef struct
{
  GbXperfDump *dump;
  const GbXperfLine *line; /* NULL past its end */
  guint64 offset;          /* of its start from the recording's */
  guint64 reached;         /* the latest time of its rows so far, since stacks come late */
} Strand;

typedef struct
{
  GbInput *input;
  GbWriter *writer;
  GArray *strands;
  GbXperfParser parser;
  GbXperfStacks *stacks;
  GbWinSystem *system;
  GbXperfWindow *window;
  GbXperfCounts counts;
  guint64 n_lines;
  gboolean is_adjacent;
  gboolean has_heap_rows;
  gboolean has_heap_snapshots;
} Reader;

static gboolean
advance (Reader *self, Strand *strand, GError **error)
{
  const GbXperfHeading *heading = gb_xperf_dump_get_heading (strand->dump);

  if ((strand->line = gb_xperf_dump_next (strand->dump, error)) != NULL)
    strand->reached = MAX (strand->reached, strand->offset + strand->line->time);
  if (G_UNLIKELY (heading->whole_from != 0))
    gb_win_system_set_whole_from (self->system,
                                  (gint64) (strand->offset + heading->whole_from) * 1000);
  if (G_UNLIKELY (heading->is_own) && !self->is_adjacent)
    {
      gb_xperf_stacks_close (self->stacks);
      gb_xperf_window_set_adjacent (self->window);
      self->is_adjacent = TRUE;
    }
  return *error == NULL;
}

/* FALSE if its fields cannot be used. */
static gboolean
read_row (Reader *self, const GbXperfLine *line, guint64 time)
{
  const GbXperfKind *kind = &line->layout->kind;
  GbXperfRow row;

  if (kind->subject == GB_XPERF_STACK)
    return gb_xperf_stacks_read (self->stacks, line->layout, time, line->fields, line->end);
  gb_xperf_stacks_close (self->stacks);
  if (!gb_xperf_parser_read (&self->parser, line->layout, line->fields, &row))
    return FALSE;
  self->has_heap_rows |= kind->subject == GB_XPERF_HEAP;
  self->has_heap_snapshots |=
      kind->subject == GB_XPERF_OTHER
      && g_str_has_prefix (gb_strings_get (self->parser.strings, kind->name),
                           "Microsoft-Windows-Heap-Snapshot/");
  row.time = time;
  gb_xperf_window_add_row (self->window, &row);
  return TRUE;
}

/* The strand that is furthest behind, or NULL at the end.  @until is set to where the next is. */
static Strand *
choose_strand (Reader *self, guint64 *until)
{
  Strand *strands = (Strand *) self->strands->data, *first = NULL;

  *until = G_MAXUINT64;
  for (Strand *strand = strands; strand < strands + self->strands->len; strand++)
    if (strand->line != NULL && (first == NULL || strand->reached < first->reached))
      {
        *until = first != NULL ? first->reached : *until;
        first = strand;
      }
    else if (strand->line != NULL)
      *until = MIN (*until, strand->reached);
  return first;
}

static gboolean
read_rows (Reader *self, GError **error)
{
  Strand *strand;
  guint64 until;

  for (guint i = 0; i < self->strands->len; i++)
    if (!advance (self, &g_array_index (self->strands, Strand, i), error))
      return FALSE;
  while ((strand = choose_strand (self, &until)) != NULL)
    {
      while (strand->line != NULL && strand->reached <= until)
        {
          if (!read_row (self, strand->line, strand->offset + strand->line->time)
              && !gb_xperf_dump_reject (strand->dump, error))
            return FALSE;
          if (++self->n_lines % CHECK_INTERVAL == 0
              && (!gb_xperf_stacks_check (self->stacks, error)
                  || !gb_import_check (self->input, self->writer, 0, error)))
            return FALSE;
          if (!advance (self, strand, error))
            return FALSE;
        }
      gb_xperf_stacks_close (self->stacks);
    }
  gb_xperf_window_flush (self->window);
  return gb_xperf_stacks_check (self->stacks, error);
}

static gboolean
report (Reader *self, GError **error)
{
  for (guint i = 0; i < self->strands->len; i++)
    if (!gb_xperf_dump_report (g_array_index (self->strands, Strand, i).dump, self->counts.rows > 0,
                               error))
      return FALSE;
  if (self->has_heap_snapshots)
    gb_win_report_heap_snapshots (self->writer, self->has_heap_rows);
  if (self->counts.undeclared > 0)
    gb_writer_warn (self->writer, self->counts.undeclared,
                    _ ("Rows of kinds that no header line describes were skipped, such as \"%s\""),
                    gb_strings_get (self->parser.strings, self->counts.first_undeclared));
  if (self->counts.first_guessed != 0)
    gb_writer_warn (self->writer, 0,
                    _ ("Rows with stacks whose kinds no header line describes count only as "
                       "events, such as \"%s\""),
                    gb_strings_get (self->parser.strings, self->counts.first_guessed));
  if (self->counts.orphans > 0)
    gb_writer_warn (self->writer, self->counts.orphans, "%s",
                    _ ("Stacks that belong to no event were skipped"));
  return TRUE;
}

static void
take_block (const GbXperfBlock *block, gpointer data)
{
  gb_xperf_window_add_block (((Reader *) data)->window, block);
}

static gboolean
xperf_read (GbInput *input, GbWriter *writer, GError **error)
{
  g_autoptr (GArray) sessions = gb_xperf_find_sessions (input, writer, error);
  Reader self = { input, writer };
  GError *failure = NULL;
  gboolean ok;

  if (sessions == NULL)
    return FALSE;
  self.parser.strings = gb_writer_get_catalog (writer)->strings;
  self.strands = g_array_new (FALSE, FALSE, sizeof (Strand));
  for (guint i = 0; i < sessions->len; i++)
    {
      const GbXperfSession *session = &g_array_index (sessions, GbXperfSession, i);
      Strand strand = { gb_xperf_dump_new (session->copy ?: input, self.parser.strings, writer),
                        .offset = session->offset };

      g_array_append_val (self.strands, strand);
    }
  self.stacks = gb_xperf_stacks_new (writer, take_block, &self);
  self.system = gb_win_system_new (writer, NULL);
  self.window = gb_xperf_window_new (self.system, self.stacks, &self.counts);

  if (!(ok = read_rows (&self, &failure) && report (&self, &failure)))
    g_propagate_error (error, failure);

  gb_xperf_window_free (self.window);
  gb_win_system_free (self.system);
  gb_xperf_stacks_free (self.stacks);
  for (guint i = 0; i < self.strands->len; i++)
    gb_xperf_dump_free (g_array_index (self.strands, Strand, i).dump);
  g_array_unref (self.strands);
  return ok;
}

const GbImporter gb_xperf_importer = { "xperf", gb_xperf_probe, xperf_read, GB_PARTS_OF_RECORDING };
