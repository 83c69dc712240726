/* gb-heaptrack-lexer.c: a heaptrack file's lines, with the numbers of the usual ones read ahead. */
#include "import/heaptrack/gb-heaptrack-lexer.h"

#include "base/gb-simd.h"
#include "base/io/gb-lines.h"
#include "import/gb-digits.h"

#define N_RUNS 24
#define SHORTEST_EVENT (sizeof "+ 0")
#define PIECE 4096 /* bytes of text whose lines are read at once */
#define NO_EVENT G_MAXUINT32

struct GbHeaptrackLexer
{
  GbLines *lines;
  GThread *thread;
  GAsyncQueue *empty;
  GAsyncQueue *full; /* a run with no text is the last */
  GError *error;     /* the thread's, until it has sent that */
  int must_stop;
  GbHeaptrackRun *current;
  GbHeaptrackRun runs[N_RUNS];
};

/* Appends the offset after each LF in the piece at @from, and may write a few more. */
GB_VECTORIZED static guint
find_lines (const char *text, guint32 from, guint32 to, guint32 *starts)
{
  guint n = 0;

  for (guint32 at = from; at < to; at += GB_MASK_BYTES)
    {
      guint64 mask = gb_mask_bytes (text + at, '\n');
      guint32 *next = starts + n;

      n += __builtin_popcountll (mask);
      /* The number of lines varies at random, but their number in eights seldom does. */
      for (; mask != 0; next += 8)
#pragma GCC unroll 8
        for (guint i = 0; i < 8; i++, mask &= mask - 1)
          next[i] = at + 1 + __builtin_ctzll (mask | (guint64) 1 << 63);
    }
  return n;
}

/* The event of each line that is one and has up to six digits, or NO_EVENT.  No line waits for the
 * one before, and none takes a branch. */
GB_VECTORIZED static void
read_events (const char *text, const guint32 *restrict starts, gsize n, guint64 *restrict words,
             guint32 *restrict events)
{
  const guint64 each = G_GUINT64_CONSTANT (0x0101010101010101);

  for (gsize i = 0; i < n; i++)
    memcpy (&words[i], text + starts[i], sizeof *words);
  for (gsize i = 0; i < n; i++)
    {
      guint64 word = GUINT64_FROM_LE (words[i]);
      guint64 more_digits = (guint32) (starts[i + 1] - starts[i] - SHORTEST_EVENT);
      guint64 shift = (56 - 8 * more_digits) & 63;
      guint64 sign = (word & 0xffff) - (' ' << 8 | '+');
      guint64 digits = word >> 16 << shift, low = digits & 0x7f * each, letters, wrong;

#define FROM(c) (low + (0x80 - (c)) * each) /* sets the top bit of each byte that is at least c */
      letters = FROM ('a') & ~FROM ('f' + 1) & 0x80 * each;
      wrong = ((digits | ~((FROM ('0') & ~FROM ('9' + 1)) | letters)) & 0x80 * each) >> shift;
#undef FROM
      wrong |= (sign & ~(guint64) ('-' - '+')) | (more_digits + 2) >> 3;
      digits = (digits & 0xf * each) + (letters >> 4) + (letters >> 7);
      digits = (digits << 4 | digits >> 8) & G_GUINT64_CONSTANT (0x00ff00ff00ff00ff);
      digits = (digits << 8 | digits >> 16) & G_GUINT64_CONSTANT (0x0000ffff0000ffff);
      events[i] = (guint32) (wrong != 0 ? NO_EVENT : (digits << 16 | digits >> 32) * 2 + sign / 2);
    }
}

static gboolean
read_definition (GbHeaptrackRun *run, const char *line, guint32 n_events)
{
  GbHeaptrackDefinition found = { n_events, *line };
  const char *at = line + 1;

  if (*line != 't' && *line != 'a')
    return FALSE;
  for (guint i = 0, length; i < G_N_ELEMENTS (found.fields); i++, at += 1 + length)
    if (*at != ' ' || (length = gb_scan_short_hex (at + 1, &found.fields[i])) == 0)
      return FALSE;
  if (*at != '\n')
    return FALSE;
  if (run->n_definitions == run->definitions->len)
    g_array_set_size (run->definitions, 2 * run->n_definitions + 1);
  g_array_index (run->definitions, GbHeaptrackDefinition, run->n_definitions++) = found;
  return TRUE;
}

static void
end_stretch (GbHeaptrackRun *run, guint32 start, guint32 end, guint32 n_events)
{
  if (start < end)
    g_array_append_vals (run->stretches,
                         &(GbHeaptrackStretch){ start, end, n_events, run->n_definitions }, 1);
}

static void
read_run (GbHeaptrackRun *run)
{
  guint32 length = run->text->len, n_events = 0, stretch = 0;
  guint32 starts[1 + PIECE + 8] = { 0 }, found[PIECE];
  guint32 *restrict events =
      (guint32 *) g_array_set_size (run->events, length / SHORTEST_EVENT + 1)->data;
  guint64 words[PIECE];
  char *text = g_string_set_size (run->text, length + GB_MASK_BYTES)->str;

  memset (text + length, 0, GB_MASK_BYTES);
  g_string_truncate (run->text, length);
  g_array_set_size (run->stretches, 0);
  run->n_definitions = 0;
  for (guint32 from = 0; from < length; from += PIECE)
    {
      gsize n = find_lines (text, from, MIN (from + PIECE, length), starts + 1);

      read_events (text, starts, n, words, found);
      for (gsize i = 0; i < n; i++)
        if (G_LIKELY (found[i] != NO_EVENT))
          events[n_events++] = found[i];
        else if (!read_definition (run, text + starts[i], n_events))
          {
            end_stretch (run, stretch, starts[i], n_events);
            stretch = starts[i + 1];
          }
      starts[0] = starts[n];
    }
  end_stretch (run, stretch, length, n_events);
}

static gpointer
read_runs (gpointer data)
{
  GbHeaptrackLexer *self = data;
  gboolean goes_on;

  do
    {
      GbHeaptrackRun *run = g_async_queue_pop (self->empty);

      g_string_truncate (run->text, 0);
      goes_on = !g_atomic_int_get (&self->must_stop)
                && gb_lines_swap_run (self->lines, &run->text, &self->error);
      run->is_unfinished = gb_lines_is_unfinished (self->lines);
      read_run (run);
      g_async_queue_push (self->full, run);
    }
  while (goes_on);
  return NULL;
}

GbHeaptrackLexer *
gb_heaptrack_lexer_new (GbInput *input)
{
  GbHeaptrackLexer *self = g_new0 (GbHeaptrackLexer, 1);

  self->lines = gb_lines_new (input);
  self->empty = g_async_queue_new ();
  self->full = g_async_queue_new ();
  for (GbHeaptrackRun *run = self->runs; run < self->runs + N_RUNS; run++)
    {
      run->text = g_string_new (NULL);
      run->stretches = g_array_new (FALSE, FALSE, sizeof (GbHeaptrackStretch));
      run->definitions = g_array_new (FALSE, FALSE, sizeof (GbHeaptrackDefinition));
      run->events = g_array_new (FALSE, FALSE, sizeof (guint32));
      if (self->current != NULL)
        g_async_queue_push (self->empty, self->current);
      self->current = run;
    }
  self->thread = g_thread_new ("gb-lexer", read_runs, self);
  return self;
}

void
gb_heaptrack_lexer_free (GbHeaptrackLexer *self)
{
  g_atomic_int_set (&self->must_stop, TRUE);
  g_async_queue_push (self->empty, self->current);
  g_thread_join (self->thread);
  for (GbHeaptrackRun *run = self->runs; run < self->runs + N_RUNS; run++)
    {
      g_string_free (run->text, TRUE);
      g_array_unref (run->stretches);
      g_array_unref (run->definitions);
      g_array_unref (run->events);
    }
  g_async_queue_unref (self->empty);
  g_async_queue_unref (self->full);
  g_clear_error (&self->error);
  gb_lines_free (self->lines);
  g_free (self);
}

const GbHeaptrackRun *
gb_heaptrack_lexer_next (GbHeaptrackLexer *self, GError **error)
{
  g_async_queue_push (self->empty, self->current);
  self->current = g_async_queue_pop (self->full);
  if (self->current->text->len > 0)
    return self->current;
  if (self->error != NULL)
    g_propagate_error (error, g_steal_pointer (&self->error));
  return NULL;
}
