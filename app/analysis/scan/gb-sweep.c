/* gb-sweep.c: the starts and ends of listed blocks, in order.
 *
 * A tape has them so.  Without one, chunks are read in order of their earliest start, and their
 * steps are dealt into windows of ticks.  A window is complete once the next chunk starts after it;
 * it is then sorted and handed on.  Memory is therefore bounded by the blocks that are live at
 * about one time.
 */
#include "analysis/scan/gb-sweep-internal.h"

#include "analysis/scan/gb-playback-internal.h"
#include "base/gb-effort.h"

#define WINDOW_BITS 13
#define WINDOW (1u << WINDOW_BITS)
#define PAGE_WORDS 254
#define FEW 32

/* A waiting step is one word: from the top, its change, its group, its offset and a bit that is 0.
 * If the change or the group does not fit, that bit is 1 and the change follows in a second word.
 */
#define GROUP_SHIFT (WINDOW_BITS + 1)
#define CHANGE_SHIFT (GROUP_SHIFT + 22)
#define OFFSET_OF(word) ((word) >> 1 & (WINDOW - 1))

typedef struct Page Page;
struct Page
{
  Page *next;
  gsize n;
  guint64 words[PAGE_WORDS];
};

typedef struct
{
  const GbSweep *sweep;
  GbTick from;
  GbTick to;
  Page **windows;
  gsize n_windows;
  gsize n_done;
  Page *spare;
  guint32 *groups;
  guint32 *places;
  GArray *sorted;
} State;

static Page *
add_page (State *self, Page **window)
{
  Page *page = self->spare ? self->spare : g_new (Page, 1);

  self->spare = self->spare ? self->spare->next : NULL;
  page->next = *window;
  page->n = 0;
  return *window = page;
}

static inline void
deal (State *self, GbTick tick, guint32 group, gint64 change)
{
  Page **window = &self->windows[(tick - self->from) >> WINDOW_BITS];
  Page *page = *window;
  guint64 word = (guint64) group << GROUP_SHIFT | (tick - self->from) % WINDOW << 1;
  guint64 narrow = (guint64) change << CHANGE_SHIFT;

  if (G_UNLIKELY (page == NULL || page->n + 2 > PAGE_WORDS))
    page = add_page (self, window);
  if (G_LIKELY (word >> CHANGE_SHIFT == 0 && (gint64) narrow >> CHANGE_SHIFT == change))
    page->words[page->n++] = narrow | word;
  else
    {
      page->words[page->n++] = word | 1;
      page->words[page->n++] = change;
    }
}

static inline GbLevelStep
unpack_step (const guint64 *words)
{
  if (G_UNLIKELY (words[0] & 1))
    return (GbLevelStep){ words[0] >> GROUP_SHIFT, OFFSET_OF (words[0]), (gint64) words[1] };
  return (GbLevelStep){ (words[0] & (((guint64) 1 << CHANGE_SHIFT) - 1)) >> GROUP_SHIFT,
                        OFFSET_OF (words[0]), (gint64) words[0] >> CHANGE_SHIFT };
}

static void
deal_rows (const GbRows *rows, guint worker, gpointer user_data)
{
  State *self = user_data;
  const GbSweep *sweep = self->sweep;
  GbTick from = self->from, to = self->to;

  if (sweep->chooser.choose != NULL)
    sweep->chooser.choose (rows, self->groups, sweep->chooser.data);
  for (guint i = 0; i < rows->n; i++)
    {
      guint32 group = self->groups[i];
      GbTick start = rows->starts[i], end = rows->ends[i];

      if (rows->variants[i] == GB_DROPPED || group == GB_NO_GROUP || start >= to || end < from)
        continue;
      if (start >= from)
        deal (self, start, group, rows->sizes[i]);
      else if (sweep->levels != NULL)
        sweep->levels[group] += rows->sizes[i];
      if (end < to)
        deal (self, end, group, -(gint64) rows->sizes[i]);
    }
}

/* Both return the number of steps. */
static gsize
sort_few (const Page *page, GbLevelStep *sorted)
{
  gsize n = 0;

  for (gsize i = 0; i < page->n; i += 1 + (page->words[i] & 1))
    {
      GbLevelStep step = unpack_step (page->words + i);
      gsize at = n++;

      for (; at > 0 && sorted[at - 1].offset > step.offset; at--)
        sorted[at] = sorted[at - 1];
      sorted[at] = step;
    }
  return n;
}

static gsize
sort_many (const Page *pages, guint32 *places, GbLevelStep *sorted)
{
  guint32 total = 0;

  memset (places, 0, WINDOW * sizeof *places);
  for (const Page *page = pages; page != NULL; page = page->next)
    for (gsize i = 0; i < page->n; i++)
      {
        places[OFFSET_OF (page->words[i])]++;
        if (G_UNLIKELY (page->words[i] & 1))
          i++;
      }
  for (guint i = 0; i < WINDOW; i++)
    {
      guint32 count = places[i];

      places[i] = total;
      total += count;
    }
  for (const Page *page = pages; page != NULL; page = page->next)
    for (gsize i = 0; i < page->n; i++)
      {
        sorted[places[OFFSET_OF (page->words[i])]++] = unpack_step (page->words + i);
        if (G_UNLIKELY (page->words[i] & 1))
          i++;
      }
  return total;
}

static void
finish_windows (State *self, gsize n_complete)
{
  for (; self->n_done < n_complete; self->n_done++)
    {
      Page *pages = g_steal_pointer (&self->windows[self->n_done]);
      Page *last = NULL;
      GbLevelStep *sorted;
      gsize n = 0;

      for (Page *page = pages; page != NULL; last = page, page = page->next)
        n += page->n;
      if (last == NULL)
        continue;
      sorted = (GbLevelStep *) g_array_set_size (self->sorted, n)->data;
      n = n <= FEW ? sort_few (pages, sorted) : sort_many (pages, self->places, sorted);
      last->next = self->spare;
      self->spare = pages;
      self->sweep->step (sorted, n, self->from + self->n_done * WINDOW, self->sweep->user_data);
    }
}

static void
free_pages (Page *page)
{
  for (Page *next; page != NULL; page = next)
    {
      next = page->next;
      g_free (page);
    }
}

static void
state_clear (State *self)
{
  for (gsize i = 0; i < self->n_windows; i++)
    free_pages (self->windows[i]);
  free_pages (self->spare);
  g_free (self->windows);
  g_free (self->groups);
  g_free (self->places);
  g_array_unref (self->sorted);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (State, state_clear)

static int
compare_tasks (gconstpointer a, gconstpointer b)
{
  GbTick left = ((const GbScanTask *) a)->chunk->min_start;
  GbTick right = ((const GbScanTask *) b)->chunk->min_start;

  return (left > right) - (left < right);
}

static gboolean
sweep_rows (const GbPlan *plan, GbTick from, GbTick to, const GbSweep *sweep,
            GCancellable *cancellable, GError **error)
{
  guint needs = sweep->chooser.needs | GB_PART_BIT (GB_PART_START) | GB_PART_BIT (GB_PART_END)
                | GB_PART_BIT (GB_PART_SIZE);
  g_autoptr (GArray) tasks = gb_scan_list_tasks (plan, needs);
  g_autoptr (GbScanner) scanner = gb_scanner_new (plan, needs);
  gsize n_windows = ((to - from) >> WINDOW_BITS) + 1;
  g_auto (GbEffort) effort = gb_effort_begin (n_windows);
  g_auto (State) state = {
    .sweep = sweep,
    .from = from,
    .to = to,
    .windows = g_new0 (Page *, n_windows),
    .n_windows = n_windows,
    .groups = g_new0 (guint32, GB_CHUNK_ROWS),
    .places = g_new (guint32, WINDOW),
    .sorted = g_array_new (FALSE, FALSE, sizeof (GbLevelStep)),
  };

  g_array_sort (tasks, compare_tasks);
  for (guint i = 0; i < tasks->len; i++)
    {
      const GbScanTask *task = &g_array_index (tasks, GbScanTask, i);
      const GbChunk *chunk = task->chunk;

      if (chunk->min_start >= to || chunk->max_end < from
          || (sweep->levels == NULL && chunk->max_start < from && chunk->min_end >= to))
        continue;
      if (chunk->min_start > from)
        finish_windows (&state, (chunk->min_start - from) >> WINDOW_BITS);
      gb_effort_reach (&effort, state.n_done);
      if (g_cancellable_set_error_if_cancelled (cancellable, error)
          || !gb_scanner_read (scanner, task, deal_rows, 0, &state, error))
        return FALSE;
    }
  finish_windows (&state, n_windows);
  return TRUE;
}

gboolean
gb_sweep (const GbPlan *plan, GbTick from, GbTick to, const GbSweep *sweep,
          GCancellable *cancellable, GError **error)
{
  gboolean goes_by_key = sweep->chooser.choose == NULL || sweep->chooser.by_key != NULL;

  return (goes_by_key && gb_playback_can_serve (plan) ? gb_playback_sweep : sweep_rows) (
      plan, from, to, sweep, cancellable, error);
}

guint
gb_sweep_count_workers (const GbPlan *plan)
{
  g_autoptr (GArray) tasks = gb_scan_list_tasks (plan, 0);

  return gb_count_workers (MIN (tasks->len / 2, (plan->to - plan->from) / GB_CHUNK_ROWS));
}
