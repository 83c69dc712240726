/* gb-etl-replay.c: sends each record to its reader, and says what the trace lacks. */
#include "import/etl/gb-etl-replay.h"

#include "import/etl/gb-etl-counters.h"
#include "import/etl/gb-etl-lifecycle.h"
#include "import/etl/gb-etl-memory.h"
#include "import/windows/gb-win-memory.h"

struct GbEtlReplay
{
  GbWriter *writer;
  const GbEtlClock *clock;
  const GbEtlSurvey *survey;
  GbEtlPast *past;
  GbEtlEvent event;
  GbEtlLifecycle *lifecycle;
  GbEtlResident *resident; /* NULL in a trace with no page records */
  GbEtlVirtualUses uses;
  guint64 n_malformed;
};

GbEtlReplay *
gb_etl_replay_new (GbEtlRecording *recording, GbWriter *writer, GbEtlPast *past,
                   GbEtlFrames *frames)
{
  GbEtlReplay *self = g_new0 (GbEtlReplay, 1);

  self->writer = writer;
  self->clock = gb_etl_recording_get_clock (recording);
  self->survey = gb_etl_recording_get_survey (recording);
  self->past = past;
  self->event.machine = gb_etl_machine_new (writer);
  self->event.frames = frames;
  self->event.traits = gb_etl_traits_new (writer);
  self->uses.has_pages = gb_etl_past_has_pages (past);
  self->uses.has_rundown = gb_etl_survey_has (self->survey, GB_ETL_VIRTUAL_DC_START)
                           || gb_etl_survey_has (self->survey, GB_ETL_VIRTUAL_DC_END);
  if (self->uses.has_pages)
    self->resident = gb_etl_resident_new (self->event.machine, gb_etl_past_get_names (past));
  gb_win_system_set_whole_from (self->event.machine->system,
                                gb_etl_recording_get_whole_from (recording));
  self->lifecycle = gb_etl_lifecycle_new (&self->event, past, self->resident);
  return self;
}

void
gb_etl_replay_free (GbEtlReplay *self)
{
  gb_etl_lifecycle_free (self->lifecycle);
  g_clear_pointer (&self->resident, gb_etl_resident_free);
  gb_etl_machine_free (self->event.machine);
  gb_etl_traits_free (self->event.traits);
  g_free (self);
}

/* The text is 8-bit or UTF-16, and only its second byte tells. */
static gboolean
read_mark (GbEtlReplay *self)
{
  GbCursor payload = gb_etl_record_read (self->event.record);
  GbEtlCaller caller = gb_etl_event_get_caller (&self->event);
  g_autofree char *name = payload.size > 2 && payload.data[1] == 0
                              ? gb_etl_dup_wide_string (&payload)
                              : gb_etl_dup_narrow_string (&payload, GB_ETL_ANSI);

  gb_writer_mark (self->writer, caller.process ? caller.process->id : 0,
                  caller.thread ? caller.thread->id : 0, name);
  return TRUE;
}

static void
track_heap_ranges (GbEtlMachine *machine, const GbEtlRecord *record)
{
  GbEtlSpace *space = gb_etl_machine_get_space (
      machine, gb_win_system_get_process (machine->system, gb_etl_heap_range_get_pid (record)));

  if (space != NULL)
    gb_etl_heaps_track (space->heaps, record, FALSE);
}

/* For records that are plain events, whatever else they tell. */
static void
read_other (GbEtlReplay *self)
{
  const GbEtlRecord *record = self->event.record;

  switch (record->hook)
    {
    case GB_ETL_METHOD_LOAD ... GB_ETL_ASSEMBLY_MODULE:
      if (gb_etl_survey_may_have_walked (self->survey, record->pid))
        gb_etl_lifecycle_read_method (self->lifecycle);
      break;
    case GB_ETL_FILE_NAME:
    case GB_ETL_FILE_CREATE:
    case GB_ETL_FILE_DELETE:
    case GB_ETL_FILE_RUNDOWN:
      if (gb_etl_past_needs_names (self->past))
        gb_etl_names_track (gb_etl_past_get_names (self->past), record, FALSE);
      break;
    case GB_ETL_HEAP_RANGE_RUNDOWN ... GB_ETL_HEAP_RANGE_DESTROY:
      if (self->resident != NULL)
        track_heap_ranges (self->event.machine, record);
      break;
    default:
      break;
    }
  if (gb_etl_record_is_page (record) && self->resident != NULL)
    gb_etl_resident_add (self->resident, record);
  else
    gb_etl_event_write (&self->event,
                        gb_etl_hook_is_foreign (record->hook)
                            ? gb_etl_traits_number_provider (self->event.traits, record)
                            : 0,
                        0, 0, 0);
}

static gboolean
dispatch (GbEtlReplay *self)
{
  const GbEtlEvent *event = &self->event;

  switch (event->record->hook)
    {
    case GB_ETL_PROCESS_START ... GB_ETL_PROCESS_DC_END:
    case GB_ETL_PROCESS_DEFUNCT:
      return gb_etl_lifecycle_read_process (self->lifecycle);
    case GB_ETL_THREAD_START ... GB_ETL_THREAD_DC_END:
    case GB_ETL_THREAD_NAME:
      return gb_etl_lifecycle_read_thread (self->lifecycle);
    case GB_ETL_IMAGE_UNLOAD ... GB_ETL_IMAGE_DC_END:
    case GB_ETL_IMAGE_LOAD:
      return gb_etl_lifecycle_read_image (self->lifecycle);
    case GB_ETL_IMAGE_PDB:
      return gb_etl_lifecycle_read_pdb (self->lifecycle);
    case GB_ETL_MAP_FILE ... GB_ETL_MAP_FILE_DC_END:
      return gb_etl_lifecycle_read_mapping (self->lifecycle);
    case GB_ETL_VIRTUAL_ALLOC ... GB_ETL_VIRTUAL_FREE:
      return gb_etl_read_virtual (event, self->uses, FALSE);
    case GB_ETL_VIRTUAL_DC_START ... GB_ETL_VIRTUAL_DC_END:
      return gb_etl_read_virtual (event, self->uses, gb_etl_past_take_is_last (self->past));
    case GB_ETL_HEAP_CREATE ... GB_ETL_HEAP_FREE:
      return gb_etl_read_heap (event);
    case GB_ETL_POOL_ALLOC ... GB_ETL_POOL_SESSION_FREE:
      return gb_etl_read_pool (event);
    case GB_ETL_CONTIGUOUS:
    case GB_ETL_CONTIGUOUS_ALLOC ... GB_ETL_CONTIGUOUS_FREE:
      return gb_etl_read_contiguous (event,
                                     gb_etl_survey_has (self->survey, GB_ETL_CONTIGUOUS_ALLOC));
    case GB_ETL_PIX_ALLOC ... GB_ETL_PIX_FREE:
      return gb_etl_read_pix (event);
    case GB_ETL_FAULT_FIRST ... GB_ETL_FAULT_LAST:
    case GB_ETL_HARD_FAULT:
      return gb_etl_read_fault (event, gb_etl_past_get_names (self->past));
    case GB_ETL_MEM_INFO:
    case GB_ETL_SYSTEM_MEMORY:
      return gb_etl_read_system_memory (event);
    case GB_ETL_MEM_INFO_WS:
    case GB_ETL_PROCESS_MEMORY:
      return gb_etl_read_working_sets (event);
    case GB_ETL_PROCESS_COUNTERS ... GB_ETL_PROCESS_COUNTERS_RUNDOWN:
      return gb_etl_read_process_counters (event);
    case GB_ETL_MARK:
      return read_mark (self);
    default:
      read_other (self);
      return TRUE;
    }
}

void
gb_etl_replay_add (GbEtlReplay *self, const GbEtlRecord *record, guint32 walk)
{
  self->event.record = record;
  self->event.walk = walk;
  if (gb_etl_record_is_event (record))
    {
      if (self->resident != NULL && gb_etl_past_take_snapshot_end (self->past, record->time))
        gb_etl_resident_end_snapshot (self->resident);
      gb_win_system_set_time (self->event.machine->system,
                              gb_etl_clock_get_time (self->clock, record->time));
    }
  else if (record->hook != GB_ETL_IMAGE_PDB)
    return;
  self->n_malformed += !dispatch (self);
}

static gboolean
has_memory_events (GbEtlReplay *self)
{
  static const GbEtlHook hooks[] = {
    GB_ETL_VIRTUAL_ALLOC,      GB_ETL_VIRTUAL_FREE, GB_ETL_HEAP_ALLOC,       GB_ETL_HEAP_REALLOC,
    GB_ETL_HEAP_FREE,          GB_ETL_POOL_ALLOC,   GB_ETL_POOL_FREE,        GB_ETL_CONTIGUOUS,
    GB_ETL_POOL_SESSION_ALLOC, GB_ETL_PIX_ALLOC,    GB_ETL_CONTIGUOUS_ALLOC, GB_ETL_HEAP_SNAPSHOT,
  };

  return self->resident != NULL
         || gb_etl_survey_has_any (self->survey, hooks, G_N_ELEMENTS (hooks));
}

void
gb_etl_replay_finish (GbEtlReplay *self)
{
  if (self->resident != NULL)
    gb_etl_resident_finish (self->resident);
  if (self->n_malformed > 0)
    gb_writer_note_gap (
        self->writer, &(GbGap){ .count = self->n_malformed },
        _ ("Records that do not fit their layout were skipped, so totals may be wrong"));
  if (gb_etl_survey_has (self->survey, GB_ETL_CONTIGUOUS)
      && gb_etl_survey_has (self->survey, GB_ETL_CONTIGUOUS_ALLOC))
    gb_writer_warn (self->writer, 0,
                    _ ("Two providers logged contiguous memory. Its blocks come from Kernel-Memory "
                       "alone, so that none counts twice"));
  if (gb_etl_survey_has (self->survey, GB_ETL_HEAP_SNAPSHOT))
    gb_win_report_heap_snapshots (self->writer,
                                  gb_etl_survey_has (self->survey, GB_ETL_HEAP_ALLOC));
  if (!has_memory_events (self))
    gb_writer_warn (self->writer, 0,
                    _ ("This trace has no memory allocation events. Record them with “xperf -on "
                       "PROC_THREAD+LOADER+VIRT_ALLOC+POOL+CONTMEMGEN -stackwalk "
                       "VirtualAlloc+PoolAlloc”, adding a -heap session for heaps, or with “wpr "
                       "-start” and VirtualAllocation, Heap, Pool or ResidentSet"));
}
