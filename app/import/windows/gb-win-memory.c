/* gb-win-memory.c: which events start and end blocks. */
#include "import/windows/gb-win-memory.h"

#define PAGE_MASK ((guint64) GB_WIN_PAGE - 1)

/* A thread that no event introduces still keeps its process from counting as exiting. */
static inline void
note_running (const GbWinSystem *system, const GbWinCall *call)
{
  if (call->thread != NULL && !call->thread->is_running && !call->thread->has_ended
      && system->is_whole)
    gb_win_thread_set_running (call->thread, TRUE);
}

static inline gboolean
can_end (const GbWinSystem *system, const GbWinCall *call)
{
  return system->is_whole && !gb_win_process_is_exiting (call->process);
}

/* Follows reservations, so that a free of size 0 can reach to the end of its own.  A commit outside
 * every known one counts as one, since VirtualAlloc reserves for a commit with no address. */
static void
allocate_pages (GbWinSystem *system, const GbWinCall *call, GbSpan pages, guint32 flags)
{
  const GbSpan *next = gb_range_map_next (call->process->regions, pages.begin);
  gboolean is_outside = next == NULL || next->begin >= pages.end;

  if (flags & GB_MEM_RESERVE || (flags & GB_MEM_COMMIT && is_outside))
    gb_win_paint (call->process->regions, pages.begin, pages.end);
  if (flags & GB_MEM_COMMIT && system->is_whole)
    gb_writer_claim (system->writer, GB_LAYER_COMMIT, call->key, pages.begin,
                     pages.end - pages.begin);
}

static void
free_pages (GbWinSystem *system, const GbWinCall *call, GbSpan pages, guint32 flags)
{
  if (flags & (GB_MEM_DECOMMIT | GB_MEM_RELEASE) && can_end (system, call))
    gb_writer_release (system->writer, GB_LAYER_COMMIT, call->key, pages.begin,
                       pages.end - pages.begin);
  if (flags & GB_MEM_RELEASE)
    gb_range_map_remove (call->process->regions, pages.begin, pages.end, NULL, NULL);
}

static guint64
measure_rest_of_region (GbWinSystem *system, const GbWinCall *call, guint64 base)
{
  const GbSpan *region = gb_range_map_find (call->process->regions, base);
  GbGap gap = { .layers = GB_LAYER_BIT (GB_LAYER_COMMIT), .effect = GB_GAP_TOO_HIGH, .count = 1 };

  if (region == NULL && can_end (system, call) && !call->process->has_exited)
    gb_writer_note_gap (system->writer, &gap,
                        _ ("VirtualFree records give no size for a region that is not in the "
                           "trace, so leaks may be overstated"));
  return region != NULL ? region->end - base : 0;
}

GbSpan
gb_win_virtual (GbWinSystem *system, const GbWinCall *call, GbWinPhase phase, guint64 base,
                guint64 size, guint32 flags)
{
  GbSpan pages = { base & ~PAGE_MASK, base & ~PAGE_MASK };

  if (phase == GB_WIN_END && size == 0)
    size = measure_rest_of_region (system, call, base);
  gb_writer_event (system->writer, call->key, base, size, 0);
  if (size == 0)
    return pages;

  pages.end = (MIN (base + MIN (size, ~base), ~PAGE_MASK) + PAGE_MASK) & ~PAGE_MASK;
  if (phase == GB_WIN_END)
    free_pages (system, call, pages, flags);
  else if (phase == GB_WIN_START)
    {
      note_running (system, call);
      allocate_pages (system, call, pages, flags);
    }
  else /* a rundown gives a region, but not which pages are committed */
    allocate_pages (system, call, pages, GB_MEM_RESERVE);
  return pages;
}

void
gb_win_heap_alloc (GbWinSystem *system, const GbWinCall *call, guint64 address, guint64 size)
{
  GbWinThread *thread = call->thread;

  note_running (system, call);
  if (thread != NULL)
    {
      if (thread->next_allocated != 0)
        thread->last_freed = 0;
      thread->next_allocated = address;
    }
  if (address != 0 && system->is_whole)
    gb_writer_alloc (system->writer, GB_LAYER_HEAP, call->key, address, size);
  else
    gb_writer_event (system->writer, call->key, address, size, 0);
}

void
gb_win_heap_free (GbWinSystem *system, const GbWinCall *call, guint64 address)
{
  note_running (system, call);
  if (call->thread != NULL)
    {
      call->thread->last_freed = address;
      call->thread->next_allocated = 0;
    }
  if (can_end (system, call))
    gb_writer_free_block (system->writer, GB_LAYER_HEAP, call->key, address);
  else
    gb_writer_event (system->writer, call->key, address, 0, 0);
}

/* TRUE if the realloc has logged the free of its old block.  What is at that address by now is
 * another thread's. */
static gboolean
has_logged_free (GbWinThread *thread, guint64 old_address, guint64 address)
{
  gboolean has_logged = thread != NULL && thread->last_freed == old_address
                        && (thread->next_allocated == 0 || thread->next_allocated == address);

  if (thread != NULL)
    thread->last_freed = 0;
  return has_logged;
}

/* One that moves has logged its own alloc and free on the NT heap, but only its free on the segment
 * heap.  The event does not tell the heaps apart, so it does whatever is still undone. */
void
gb_win_heap_realloc (GbWinSystem *system, const GbWinCall *call, guint64 old_address,
                     guint64 address, guint64 size)
{
  GbWriter *writer = system->writer;
  gboolean moves = address != old_address;
  guint64 to_end = has_logged_free (call->thread, old_address, address) && moves ? 0 : old_address;

  note_running (system, call);
  if (address == 0 || !system->is_whole)
    gb_writer_event (writer, call->key, address, size, old_address);
  else if (!moves || !gb_writer_is_live (writer, call->key, address))
    gb_writer_realloc (writer, call->key, to_end, address, size);
  else
    {
      gb_writer_free_quietly (writer, call->key, to_end);
      gb_writer_event (writer, call->key, address, size, old_address);
    }
}

void
gb_win_heap_destroy (GbWinSystem *system, const GbWinCall *call)
{
  if (can_end (system, call))
    gb_writer_destroy_heap (system->writer, call->key);
  else
    gb_writer_event (system->writer, call->key, 0, 0, 0);
}

void
gb_win_kernel_alloc (GbWinSystem *system, const GbWinCall *call, GbLayer layer, guint64 address,
                     guint64 size)
{
  if (system->is_whole)
    gb_writer_alloc (system->writer, layer, call->key, address, size);
  else
    gb_writer_event (system->writer, call->key, address, size, 0);
}

void
gb_win_kernel_free (GbWinSystem *system, const GbWinCall *call, GbLayer layer, guint64 address)
{
  if (system->is_whole)
    gb_writer_free_block (system->writer, layer, call->key, address);
  else
    gb_writer_event (system->writer, call->key, address, 0, 0);
}

void
gb_win_custom (GbWinSystem *system, const GbWinCall *call, GbWinPhase phase, guint64 address,
               guint64 size, guint64 metadata)
{
  note_running (system, call);
  if (phase == GB_WIN_START && system->is_whole)
    gb_writer_custom_alloc (system->writer, call->key, address, size, metadata);
  else if (phase == GB_WIN_END && can_end (system, call))
    gb_writer_custom_free (system->writer, call->key, address, size, metadata);
  else
    gb_writer_event (system->writer, call->key, address, size, metadata);
}

void
gb_win_report_heap_snapshots (GbWriter *writer, gboolean has_heap_events)
{
  const char *text =
      _ ("This trace holds heap snapshots. Goldbar lists their records as events, but cannot read "
         "the blocks in them, whose layout is unpublished. The heap table takes heap events: "
         "record them with “wpr -start Heap”");

  if (has_heap_events)
    gb_writer_warn (writer, 0, "%s", text);
  else
    gb_writer_note_gap (
        writer, &(GbGap){ .layers = GB_LAYER_BIT (GB_LAYER_HEAP), .effect = GB_GAP_TOO_LOW }, "%s",
        text);
}
