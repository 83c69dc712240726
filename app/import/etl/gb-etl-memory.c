/* gb-etl-memory.c: layouts only; what the records do is in import/windows. */
#include "import/etl/gb-etl-memory.h"

#include "import/etl/gb-etl-counters.h"
#include "import/windows/gb-win-memory.h"

#define COUNTER_TOTAL_COMMIT "Total Commit"

typedef struct
{
  GbWinPhase phase;
  GbSpan pages;
  guint32 flags;
  guint64 committed; /* in a rundown */
} Change;

static gboolean
commits (const Change *change)
{
  return change->phase == GB_WIN_START && change->flags & GB_MEM_COMMIT;
}

static gboolean
decommits (const Change *change)
{
  return change->phase == GB_WIN_END && change->flags & (GB_MEM_DECOMMIT | GB_MEM_RELEASE);
}

/* The total is unknown until a rundown has listed the process, unless all its life is on record. */
static void
count_total (GbEtlMachine *machine, GbWinProcess *owner, const Change *change, gboolean is_last)
{
  GbEtlSpace *space = gb_etl_machine_get_space (machine, owner);
  guint64 before;

  if (!machine->system->is_whole || gb_win_process_is_exiting (owner))
    return;
  if (space->total == NULL)
    space->total = gb_etl_total_new ();
  before = gb_etl_total_get_bytes (space->total);
  if (commits (change) || decommits (change))
    gb_etl_total_change (space->total, change->pages, commits (change));
  else if (change->phase == GB_WIN_RUNDOWN_START || change->phase == GB_WIN_RUNDOWN_END)
    gb_etl_total_list (space->total, change->pages, change->committed);

  space->is_listed |= is_last || (owner->has_started && machine->system->whole_from == 0);
  if (is_last
      || (space->is_listed && (commits (change) || decommits (change))
          && gb_etl_total_get_bytes (space->total) != before))
    gb_etl_write_counter (machine->system->writer, owner, COUNTER_TOTAL_COMMIT,
                          gb_etl_total_get_bytes (space->total));
}

static void
map_commit (GbEtlSpace *space, const Change *change)
{
  if (commits (change))
    gb_win_paint (space->commits, change->pages.begin, change->pages.end);
  else if (decommits (change))
    gb_range_map_remove (space->commits, change->pages.begin, change->pages.end, NULL, NULL);
}

gboolean
gb_etl_read_virtual (const GbEtlEvent *event, GbEtlVirtualUses uses, gboolean is_last)
{
  const GbEtlRecord *record = event->record;
  GbWinSystem *system = event->machine->system;
  GbCursor payload = gb_etl_record_read (record);
  guint64 base = gb_etl_pointer (&payload, record->width);
  guint64 size = gb_etl_pointer (&payload, record->width);
  guint32 pid = gb_cursor_u32 (&payload);
  Change change = { gb_etl_hook_get_phase (record->hook), .flags = gb_cursor_u32 (&payload) };
  GbWinProcess *owner;
  GbEtlCaller caller;
  GbWinCall call;

  if (change.phase == GB_WIN_RUNDOWN_START || change.phase == GB_WIN_RUNDOWN_END)
    change.committed = gb_etl_pointer (&payload, record->width);
  if (payload.failed || pid == GB_NO_ID || base + size < base
      || base + size > G_MAXUINT64 - GB_WIN_PAGE + 1)
    return FALSE;
  owner = change.phase == GB_WIN_START ? gb_win_system_get_live_process (system, pid)
                                       : gb_win_system_get_process (system, pid);
  caller = gb_etl_event_get_cause (event, change.phase);
  call = gb_etl_event_make_call (event, owner, &caller, change.flags);
  change.pages = gb_win_virtual (system, &call, change.phase, base, size, change.flags);
  if (uses.has_pages)
    map_commit (gb_etl_machine_get_space (event->machine, owner), &change);
  if (uses.has_rundown)
    count_total (event->machine, owner, &change, is_last);
  return TRUE;
}

gboolean
gb_etl_read_heap (const GbEtlEvent *event)
{
  static const guint8 n_fields[] = { 1, 3, 4, 1, 2 };
  const GbEtlRecord *record = event->record;
  GbWinSystem *system = event->machine->system;
  GbCursor payload = gb_etl_record_read (record);
  guint64 fields[4] = { 0 };
  GbEtlCaller caller;
  GbWinCall call;

  for (guint i = 0; i < n_fields[record->hook - GB_ETL_HEAP_CREATE]; i++)
    fields[i] = gb_etl_pointer (&payload, record->width);
  if (payload.failed)
    return FALSE;
  caller = record->hook == GB_ETL_HEAP_FREE || record->hook == GB_ETL_HEAP_DESTROY
               ? gb_etl_event_get_caller (event)
               : gb_etl_event_get_live_caller (event);
  call = gb_etl_event_make_call (event, caller.process, &caller, fields[0]);

  if (record->hook == GB_ETL_HEAP_ALLOC)
    gb_win_heap_alloc (system, &call, fields[2], fields[1]);
  else if (record->hook == GB_ETL_HEAP_FREE)
    gb_win_heap_free (system, &call, fields[1]);
  else if (record->hook == GB_ETL_HEAP_REALLOC)
    gb_win_heap_realloc (system, &call, fields[2], fields[1], fields[3]);
  else if (record->hook == GB_ETL_HEAP_DESTROY)
    gb_win_heap_destroy (system, &call);
  else
    gb_writer_event (system->writer, call.key, 0, 0, 0);
  return TRUE;
}

gboolean
gb_etl_read_pool (const GbEtlEvent *event)
{
  const GbEtlRecord *record = event->record;
  GbWinSystem *system = event->machine->system;
  GbCursor payload = gb_etl_record_read (record);
  guint32 type = gb_cursor_u32 (&payload);
  guint64 tag = gb_cursor_u32 (&payload);
  guint64 size = gb_etl_pointer (&payload, record->width);
  guint64 address = gb_etl_pointer (&payload, record->width);
  GbEtlCaller caller;
  GbWinCall call;

  if (payload.failed)
    return FALSE;
  caller = gb_etl_event_get_caller (event);
  call = gb_etl_event_make_call (event, caller.process, &caller,
                                 tag | (type & 1 ? GB_ETL_POOL_PAGED : 0));
  if (record->hook == GB_ETL_POOL_FREE || record->hook == GB_ETL_POOL_SESSION_FREE)
    gb_win_kernel_free (system, &call, GB_LAYER_POOL, address);
  else if (address != 0)
    gb_win_kernel_alloc (system, &call, GB_LAYER_POOL, address, size);
  else
    gb_writer_event (system->writer, call.key, 0, size, 0);
  return TRUE;
}

gboolean
gb_etl_read_contiguous (const GbEtlEvent *event, gboolean has_provider)
{
  const GbEtlRecord *record = event->record;
  GbWinSystem *system = event->machine->system;
  GbCursor payload = gb_etl_record_read (record);
  guint64 address = 0, size = 0;
  GbEtlCaller caller;
  GbWinCall call;

  if (record->hook != GB_ETL_CONTIGUOUS_FREE)
    {
      gb_cursor_seek (&payload, 8);
      size = gb_cursor_u64 (&payload);
    }
  if (record->hook == GB_ETL_CONTIGUOUS_ALLOC)
    gb_cursor_seek (&payload, 48);
  if (record->hook != GB_ETL_CONTIGUOUS)
    address = gb_etl_pointer (&payload, record->width);
  if (payload.failed)
    return FALSE;

  caller = gb_etl_event_get_caller (event);
  call = gb_etl_event_make_call (event, caller.process, &caller, 0);
  if (record->hook == GB_ETL_CONTIGUOUS_FREE)
    gb_win_kernel_free (system, &call, GB_LAYER_CONTIGUOUS, address);
  else if (address != 0 || (record->hook == GB_ETL_CONTIGUOUS && !has_provider))
    gb_win_kernel_alloc (system, &call, GB_LAYER_CONTIGUOUS, address, size);
  else
    gb_writer_event (system->writer, call.key, 0, size, 0);
  return TRUE;
}

gboolean
gb_etl_read_pix (const GbEtlEvent *event)
{
  const GbEtlRecord *record = event->record;
  GbWinSystem *system = event->machine->system;
  GbCursor payload = gb_etl_record_read (record);
  guint number = gb_cursor_u16 (&payload);
  guint64 address = gb_etl_pointer (&payload, record->width);
  guint64 size = gb_cursor_u64 (&payload);
  guint64 metadata = gb_cursor_u64 (&payload);
  gboolean is_free = record->hook == GB_ETL_PIX_FREE;
  GbEtlCaller caller;
  GbWinCall call;

  if (payload.failed)
    return FALSE;
  caller = is_free ? gb_etl_event_get_caller (event) : gb_etl_event_get_live_caller (event);
  call = gb_etl_event_make_call (
      event, caller.process, &caller,
      gb_writer_allocator (system->writer, caller.process ? caller.process->id : 0, number));
  gb_win_custom (system, &call, is_free ? GB_WIN_END : GB_WIN_START, address, size, metadata);
  return TRUE;
}

gboolean
gb_etl_read_fault (const GbEtlEvent *event, GbEtlNames *names)
{
  const GbEtlRecord *record = event->record;
  GbCursor payload = gb_etl_record_read (record);
  guint64 address, size = 0, file_offset = 0;
  guint32 path = 0;

  if (record->hook == GB_ETL_HARD_FAULT)
    {
      gb_cursor_seek (&payload, 8);
      file_offset = gb_cursor_u64 (&payload);
      address = gb_etl_pointer (&payload, record->width);
      path = gb_etl_names_get (names, gb_etl_pointer (&payload, record->width));
      gb_cursor_take (&payload, 4);
      size = gb_cursor_u32 (&payload);
    }
  else
    address = gb_etl_pointer (&payload, record->width);
  if (payload.failed)
    return FALSE;
  gb_etl_event_write (event, path, address, size, file_offset);
  return TRUE;
}
