/* gb-etl-lifecycle.c: what comes and goes, and the maps that name addresses.
 *
 * These records name their subject in the payload.  The header names whoever logged them: the
 * creator for a start, whose stack it is.
 */
#include "import/etl/gb-etl-lifecycle.h"

struct GbEtlLifecycle
{
  const GbEtlEvent *event;
  GbEtlMachine *machine;
  GbWinSystem *system;
  GbEtlPast *past;
  GbEtlResident *resident;
  GbEtlImageInfo pdb; /* the last PDB record */
};

static void
map_image (GbEtlLifecycle *self, GbEtlSpace *space, const GbEtlImageInfo *info)
{
  GbSpan span = { info->begin, info->end };

  span.value[GB_ETL_IMAGE_MODULE] = gb_writer_module (self->system->writer, &info->module);
  span.value[GB_ETL_IMAGE_BASE] = info->begin;
  span.value[GB_ETL_IMAGE_TIME] = info->time;
  gb_range_map_remove (space->images, span.begin, span.end, NULL, NULL);
  gb_range_map_insert (space->images, &span);
  gb_etl_machine_touch (self->machine, space);
}

static void
map_stack (GbEtlLifecycle *self, const GbWinThread *thread, gboolean is_there)
{
  GbEtlSpace *space = gb_etl_machine_get_space (self->machine, thread->process);

  if (self->resident != NULL && is_there)
    gb_win_paint (space->stacks, thread->stack_begin, thread->stack_end);
  else if (self->resident != NULL)
    gb_range_map_remove (space->stacks, thread->stack_begin, thread->stack_end, NULL, NULL);
}

/* ---- What was there already */

static GbWinCall
make_rundown_call (GbEtlLifecycle *self, GbWinProcess *process, GbWinThread *thread, GbEtlHook hook,
                   guint64 variant)
{
  return (GbWinCall){ process, thread,
                      gb_writer_key (self->system->writer, process->id, thread ? thread->id : 0, 0,
                                     gb_etl_traits_get (self->event->traits, hook, variant)) };
}

static void
restore_origin (GbEtlLifecycle *self, GbWinProcess *process, GbEtlOrigin *origin)
{
  GbEtlSpace *space = gb_etl_machine_get_space (self->machine, process);
  GbEtlHeaps *heaps = space->heaps;
  GbWinThreadInfo *info;
  GbEtlImageInfo *image;
  GHashTableIter iter;

  gb_win_process_describe (self->system, process, &origin->info.common);
  if (self->resident != NULL)
    gb_etl_resident_add_owner (self->resident, process, &origin->info);
  space->heaps = origin->heaps;
  origin->heaps = heaps;
  if (space->methods == NULL)
    space->methods = g_steal_pointer (&origin->methods);
  gb_etl_machine_touch (self->machine, space);

  g_hash_table_iter_init (&iter, origin->images);
  while (g_hash_table_iter_next (&iter, (gpointer *) &image, NULL))
    if (image->end > image->begin)
      {
        GbWinCall call =
            make_rundown_call (self, process, NULL, GB_ETL_IMAGE_DC_END, image->module.path);

        gb_win_view_change (self->system, &call, GB_LAYER_IMAGES, GB_WIN_RUNDOWN_END, image->begin,
                            image->end - image->begin);
        map_image (self, space, image);
      }

  g_hash_table_iter_init (&iter, origin->threads);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &info))
    {
      GbWinThread *thread = gb_win_system_add_thread (self->system, process, info->tid);
      GbWinCall call = make_rundown_call (self, process, thread, GB_ETL_THREAD_DC_END, 0);

      gb_win_thread_describe (self->system, &call, GB_WIN_RUNDOWN_END, info);
      map_stack (self, thread, TRUE);
    }
}

GbEtlLifecycle *
gb_etl_lifecycle_new (const GbEtlEvent *event, GbEtlPast *past, GbEtlResident *resident)
{
  g_autoptr (GPtrArray) elders = gb_etl_past_take_elders (past);
  GbEtlLifecycle *self = g_new (GbEtlLifecycle, 1);

  *self = (GbEtlLifecycle){ event, event->machine, event->machine->system, past, resident };
  for (guint i = 0; i < elders->len; i++)
    {
      GbEtlOrigin *origin = elders->pdata[i];

      restore_origin (self, gb_win_system_add_process (self->system, origin->info.common.pid),
                      origin);
    }
  return self;
}

void
gb_etl_lifecycle_free (GbEtlLifecycle *self)
{
  g_free (self);
}

/* ---- Records */

gboolean
gb_etl_lifecycle_read_process (GbEtlLifecycle *self)
{
  const GbEtlRecord *record = self->event->record;
  GbWinPhase phase = gb_etl_hook_get_phase (record->hook);
  g_autoptr (GbEtlOrigin) origin = NULL;
  GbEtlProcessInfo info;
  GbWinProcess *process;
  GbEtlCaller caller;
  GbWinCall call;

  if (!gb_etl_decode_process (record, self->system->writer, &info))
    return FALSE;
  process = gb_win_process_meet (self->system, phase, &info.common);
  if (self->resident != NULL)
    gb_etl_resident_add_owner (self->resident, process, &info);
  if (phase == GB_WIN_START
      && (origin = gb_etl_past_take_origin (self->past, process->pid, record->time)) != NULL)
    restore_origin (self, process, origin);
  caller = gb_etl_event_get_cause (self->event, phase);
  call = gb_etl_event_make_call (self->event, process, &caller, 0);
  gb_win_process_apply (self->system, &call, phase);
  return TRUE;
}

gboolean
gb_etl_lifecycle_read_thread (GbEtlLifecycle *self)
{
  GbWinPhase phase = gb_etl_hook_get_phase (self->event->record->hook);
  gboolean is_last = phase == GB_WIN_END && gb_etl_past_take_is_last (self->past);
  GbEtlCaller caller = { 0 };
  GbWinThreadInfo info;
  GbWinCall call;

  if (!gb_etl_decode_thread (self->event->record, self->system->writer, &info))
    return FALSE;
  if (self->event->walk != 0)
    caller = gb_etl_event_get_caller (self->event);
  caller.thread = gb_win_thread_meet (self->system, phase, &info);
  call = gb_etl_event_make_call (self->event, caller.thread->process, &caller, 0);
  map_stack (self, call.thread, FALSE);
  gb_win_thread_apply (self->system, &call, phase, &info, is_last);
  map_stack (self, call.thread, TRUE);
  return TRUE;
}

/* Writes the event of an image or a mapping, applies it unless @is_known, and returns its process.
 */
static GbWinProcess *
change_view (GbEtlLifecycle *self, GbLayer layer, guint32 pid, GbSpan view, guint32 path,
             guint64 file_offset, gboolean is_known)
{
  GbWinPhase phase = gb_etl_hook_get_phase (self->event->record->hook);
  GbWinProcess *process = phase == GB_WIN_START ? gb_win_system_get_live_process (self->system, pid)
                                                : gb_win_system_get_process (self->system, pid);
  GbEtlCaller caller = gb_etl_event_get_cause (self->event, phase);
  GbWinCall call = gb_etl_event_make_call (self->event, process, &caller, path);

  gb_writer_event (self->system->writer, call.key, view.begin, view.end - view.begin, file_offset);
  if (!is_known)
    gb_win_view_change (self->system, &call, layer, phase, view.begin, view.end - view.begin);
  return process;
}

gboolean
gb_etl_lifecycle_read_image (GbEtlLifecycle *self)
{
  GbEtlHook hook = self->event->record->hook;
  GbWinProcess *process;
  GbEtlImageInfo info;
  GbEtlSpace *space;
  gboolean is_known;

  if (!gb_etl_decode_image (self->event->record, gb_etl_past_get_decoder (self->past), &info))
    return FALSE;
  if (self->pdb.time == info.time && self->pdb.pid == info.pid && self->pdb.begin == info.begin)
    gb_etl_image_take_pdb (&info, &self->pdb);
  space =
      gb_etl_machine_get_space (self->machine, gb_win_system_find_process (self->system, info.pid));
  /* In a wrapped trace an image may name frames before it has a block. */
  is_known = hook != GB_ETL_IMAGE_LOAD && hook != GB_ETL_IMAGE_UNLOAD
             && self->system->whole_from == 0 && space != NULL
             && gb_range_map_find (space->images, info.begin) != NULL;
  process = change_view (self, GB_LAYER_IMAGES, info.pid, (GbSpan){ info.begin, info.end },
                         info.module.path, 0, is_known);
  space = gb_etl_machine_get_space (self->machine, process);
  if (is_known || info.begin == info.end)
    return TRUE;

  if (hook == GB_ETL_IMAGE_UNLOAD)
    {
      gb_range_map_remove (space->images, info.begin, info.end, NULL, NULL);
      gb_etl_machine_touch (self->machine, space);
    }
  else if (hook == GB_ETL_IMAGE_LOAD
           || (!process->has_exited && gb_range_map_find (space->images, info.begin) == NULL))
    map_image (self, space, &info);
  return TRUE;
}

/* It usually comes just before its image's record, but may come after. */
gboolean
gb_etl_lifecycle_read_pdb (GbEtlLifecycle *self)
{
  GbEtlImageInfo info;
  GbEtlSpace *space;
  const GbSpan *image;

  if (!gb_etl_decode_image (self->event->record, gb_etl_past_get_decoder (self->past), &info))
    return FALSE;
  self->pdb = info;
  space =
      gb_etl_machine_get_space (self->machine, gb_win_system_find_process (self->system, info.pid));
  image = space ? gb_range_map_find (space->images, info.begin) : NULL;
  if (image != NULL && image->begin == info.begin && image->value[GB_ETL_IMAGE_BASE] == info.begin)
    {
      GbModule module = *gb_catalog_module (gb_writer_get_catalog (self->system->writer),
                                            image->value[GB_ETL_IMAGE_MODULE]);

      info.end = image->end;
      info.module.path = module.path;
      if (module.debug_id == 0 && (gint64) image->value[GB_ETL_IMAGE_TIME] == info.time)
        map_image (self, space, &info);
    }
  return TRUE;
}

gboolean
gb_etl_lifecycle_read_mapping (GbEtlLifecycle *self)
{
  const GbEtlRecord *record = self->event->record;
  GbCursor payload = gb_etl_record_read (record);
  GbSpan view = { gb_etl_pointer (&payload, record->width) };
  guint64 file = gb_etl_pointer (&payload, record->width), file_offset;
  guint32 pid;

  gb_cursor_take (&payload, 8);
  view.end = view.begin + gb_etl_pointer (&payload, record->width);
  file_offset = record->version >= 3 ? gb_cursor_u64 (&payload) : 0;
  pid = gb_cursor_u32 (&payload);
  if (payload.failed || pid == GB_NO_ID || view.end < view.begin)
    return FALSE;
  change_view (self, GB_LAYER_MAPPINGS, pid, view,
               gb_etl_names_get (gb_etl_past_get_names (self->past), file), file_offset, FALSE);
  return TRUE;
}

void
gb_etl_lifecycle_read_method (GbEtlLifecycle *self)
{
  GbEtlSpace *space = gb_etl_machine_get_space (
      self->machine, gb_win_system_get_process (self->system, self->event->record->pid));

  if (space == NULL)
    return;
  if (space->methods == NULL)
    space->methods = gb_etl_methods_new ();
  if (gb_etl_methods_track (space->methods, self->event->record, FALSE))
    gb_etl_machine_touch (self->machine, space);
}
