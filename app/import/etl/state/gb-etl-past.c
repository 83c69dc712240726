/* gb-etl-past.c: running the system backwards.
 *
 * An end or a rundown record brings a thing into being, and its start record removes it, so only
 * what is alive at one moment is held.  Where records disagree, the earliest wins.
 */
#include "import/etl/state/gb-etl-past.h"

#include "base/containers/gb-containers.h"
#include "base/gb-units.h"
#include "import/windows/gb-win-exits.h"

/* Page records further apart than this belong to different resident sets. */
#define SNAPSHOT_GAP GB_SECOND

struct GbEtlPast
{
  GbWriter *writer;
  const GbEtlClock *clock;
  const GbEtlSurvey *survey;
  gboolean has_pages;
  gboolean needs_names;
  GbEtlImageDecoder *decoder;
  GbEtlNames *names;
  GbWinExits *exits;
  GHashTable *origins; /* by pid: of the processes that exist at this moment */
  gint64 page_time;

  /* Each has the earliest last. */
  GPtrArray *started;    /* GbEtlOrigins of processes that start in the trace */
  GByteArray *lasts;     /* the answers of gb_etl_past_take_is_last() */
  GArray *snapshot_ends; /* the time of each resident set's last page record */
};

void
gb_etl_origin_free (GbEtlOrigin *self)
{
  g_hash_table_unref (self->images);
  g_hash_table_unref (self->threads);
  gb_etl_heaps_free (self->heaps);
  g_clear_pointer (&self->methods, gb_etl_methods_free);
  g_free (self);
}

GbEtlPast *
gb_etl_past_new (GbEtlRecording *recording, GbWriter *writer)
{
  static const GbEtlHook pages[] = { GB_ETL_PAGE_IN_MEMORY, GB_ETL_PAGE_IN_MEMORY_ACTIVE,
                                     GB_ETL_SHAREABLE_RUNDOWN, GB_ETL_ACTIVE_RUNDOWN };
  static const GbEtlHook file_users[] = { GB_ETL_HARD_FAULT, GB_ETL_MAP_FILE, GB_ETL_UNMAP_FILE,
                                          GB_ETL_MAP_FILE_DC_START, GB_ETL_MAP_FILE_DC_END };
  const GbEtlSurvey *survey = gb_etl_recording_get_survey (recording);
  GbEtlPast *self = g_new0 (GbEtlPast, 1);

  self->writer = writer;
  self->clock = gb_etl_recording_get_clock (recording);
  self->survey = survey;
  self->has_pages = gb_etl_survey_has_any (survey, pages, G_N_ELEMENTS (pages));
  self->needs_names =
      self->has_pages || gb_etl_survey_has_any (survey, file_users, G_N_ELEMENTS (file_users));
  self->decoder = gb_etl_image_decoder_new (writer);
  self->names = gb_etl_names_new (writer);
  self->exits = gb_win_exits_new ();
  self->origins = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) gb_etl_origin_free);
  self->started = g_ptr_array_new_with_free_func ((GDestroyNotify) gb_etl_origin_free);
  self->lasts = g_byte_array_new ();
  self->snapshot_ends = g_array_new (FALSE, FALSE, sizeof (gint64));
  return self;
}

void
gb_etl_past_free (GbEtlPast *self)
{
  gb_etl_image_decoder_free (self->decoder);
  gb_etl_names_free (self->names);
  gb_win_exits_free (self->exits);
  g_hash_table_unref (self->origins);
  g_ptr_array_unref (self->started);
  g_byte_array_unref (self->lasts);
  g_array_unref (self->snapshot_ends);
  g_free (self);
}

static GbEtlOrigin *
get_origin (GbEtlPast *self, guint32 pid)
{
  GbEtlOrigin *origin = g_hash_table_lookup (self->origins, GUINT_TO_POINTER (pid));

  if (origin == NULL)
    {
      origin = g_new0 (GbEtlOrigin, 1);
      origin->info.common = (GbWinProcessInfo){ pid, GB_NO_ID };
      origin->images = g_hash_table_new_full (gb_hash_uint64, g_int64_equal, g_free, NULL);
      origin->threads = g_hash_table_new_full (NULL, NULL, NULL, g_free);
      origin->heaps = gb_etl_heaps_new ();
      g_hash_table_insert (self->origins, GUINT_TO_POINTER (pid), origin);
    }
  return origin;
}

static gboolean
is_unmapped (gpointer key, gpointer value, gpointer user_data)
{
  return ((GbEtlImageInfo *) key)->end == 0;
}

/* Drops what is to be ignored, and tells whether anything is left. */
static gboolean
has_belongings (GbEtlOrigin *origin)
{
  g_hash_table_foreach_remove (origin->images, is_unmapped, NULL);
  return g_hash_table_size (origin->images) > 0 || g_hash_table_size (origin->threads) > 0
         || origin->methods != NULL || !gb_etl_heaps_are_empty (origin->heaps);
}

static void
undo_process (GbEtlPast *self, const GbEtlRecord *record)
{
  GbEtlProcessInfo info;
  GbEtlOrigin *origin;
  guint32 pid;

  if (!gb_etl_decode_process (record, self->writer, &info))
    return;
  pid = info.common.pid;
  gb_win_exits_undo_process (self->exits, gb_etl_hook_get_phase (record->hook), pid);
  /* What was known under this pid is a later process's. */
  if (record->hook == GB_ETL_PROCESS_END)
    g_hash_table_remove (self->origins, GUINT_TO_POINTER (pid));
  origin = get_origin (self, pid);
  origin->info = info;
  if (record->hook != GB_ETL_PROCESS_START)
    return;

  g_hash_table_steal (self->origins, GUINT_TO_POINTER (pid));
  origin->start = record->time;
  if (has_belongings (origin))
    g_ptr_array_add (self->started, origin);
  else
    gb_etl_origin_free (origin);
}

static void
push_is_last (GbEtlPast *self, guint8 is_last)
{
  g_byte_array_append (self->lasts, &is_last, 1);
}

/* TRUE for the end of a process's last thread. */
static gboolean
undo_thread (GbEtlPast *self, const GbEtlRecord *record)
{
  GbWinThreadInfo info;
  GHashTable *threads;

  if (!gb_etl_decode_thread (record, self->writer, &info))
    return FALSE;
  threads = get_origin (self, info.pid)->threads;
  if (record->hook == GB_ETL_THREAD_START)
    g_hash_table_remove (threads, GUINT_TO_POINTER (info.tid));
  else
    g_hash_table_insert (threads, GUINT_TO_POINTER (info.tid), g_memdup2 (&info, sizeof info));
  return gb_win_exits_undo_thread (self->exits, gb_etl_hook_get_phase (record->hook), info.pid);
}

/* TRUE for the last region that a rundown lists of a process. */
static gboolean
undo_region (GbEtlPast *self, const GbEtlRecord *record)
{
  GbCursor payload = gb_etl_record_read (record);
  GbEtlOrigin *origin;

  gb_cursor_take (&payload, 2 * record->width);
  origin = get_origin (self, gb_cursor_u32 (&payload));
  if (origin->listing == record->hook)
    return FALSE;
  origin->listing = record->hook;
  return TRUE;
}

static void
undo_method (GbEtlPast *self, const GbEtlRecord *record)
{
  GbEtlOrigin *origin = get_origin (self, record->pid);

  if (origin->methods == NULL)
    origin->methods = gb_etl_methods_new ();
  gb_etl_methods_track (origin->methods, record, TRUE);
}

/* An image and its PDB record share a time.  The PDB is kept for earlier records of that image,
 * since a trace may give it only at the end. */
static void
undo_image (GbEtlPast *self, const GbEtlRecord *record)
{
  GbEtlImageInfo info, *known;
  GHashTable *images;

  if (!gb_etl_decode_image (record, self->decoder, &info))
    return;
  images = get_origin (self, info.pid)->images;
  known = g_hash_table_lookup (images, &info);
  if (record->hook == GB_ETL_IMAGE_LOAD)
    g_hash_table_remove (images, &info);
  else if (known == NULL)
    g_hash_table_add (images, g_memdup2 (&info, sizeof info));
  else if (record->hook != GB_ETL_IMAGE_PDB)
    {
      if (known->time == info.time || known->module.path == info.module.path)
        gb_etl_image_take_pdb (&info, known);
      *known = info;
    }
  else if (known->time == info.time || known->end == 0)
    {
      gb_etl_image_take_pdb (known, &info);
      known->time = info.time;
    }
}

static void
note_page (GbEtlPast *self, const GbEtlRecord *record)
{
  gint64 time = gb_etl_clock_get_time (self->clock, record->time);

  if (self->snapshot_ends->len == 0 || self->page_time - time > SNAPSHOT_GAP)
    g_array_append_val (self->snapshot_ends, record->time);
  self->page_time = time;
}

void
gb_etl_past_undo (GbEtlPast *self, const GbEtlRecord *record)
{
  switch (record->hook)
    {
    case GB_ETL_PROCESS_START ... GB_ETL_PROCESS_DC_END:
      undo_process (self, record);
      break;
    case GB_ETL_THREAD_START:
    case GB_ETL_THREAD_DC_START ... GB_ETL_THREAD_DC_END:
      undo_thread (self, record);
      break;
    case GB_ETL_THREAD_END:
      push_is_last (self, undo_thread (self, record));
      break;
    case GB_ETL_VIRTUAL_DC_START ... GB_ETL_VIRTUAL_DC_END:
      push_is_last (self, undo_region (self, record));
      break;
    case GB_ETL_METHOD_LOAD ... GB_ETL_ASSEMBLY_MODULE:
      if (record->pid != GB_NO_ID && gb_etl_survey_may_have_walked (self->survey, record->pid))
        undo_method (self, record);
      break;
    case GB_ETL_IMAGE_UNLOAD ... GB_ETL_IMAGE_DC_END:
    case GB_ETL_IMAGE_LOAD:
    case GB_ETL_IMAGE_PDB:
      undo_image (self, record);
      break;
    case GB_ETL_FILE_NAME:
    case GB_ETL_FILE_CREATE:
    case GB_ETL_FILE_DELETE:
    case GB_ETL_FILE_RUNDOWN:
      if (self->needs_names)
        gb_etl_names_track (self->names, record, TRUE);
      break;
    case GB_ETL_HEAP_RANGE_RUNDOWN ... GB_ETL_HEAP_RANGE_DESTROY:
      if (self->has_pages && gb_etl_heap_range_get_pid (record) != GB_NO_ID)
        gb_etl_heaps_track (get_origin (self, gb_etl_heap_range_get_pid (record))->heaps, record,
                            TRUE);
      break;
    default:
      if (gb_etl_record_is_page (record))
        note_page (self, record);
    }
}

gboolean
gb_etl_past_has_pages (GbEtlPast *self)
{
  return self->has_pages;
}

GbEtlImageDecoder *
gb_etl_past_get_decoder (GbEtlPast *self)
{
  return self->decoder;
}

GbEtlNames *
gb_etl_past_get_names (GbEtlPast *self)
{
  return self->names;
}

gboolean
gb_etl_past_needs_names (GbEtlPast *self)
{
  return self->needs_names;
}

static int
compare_origins (gconstpointer a, gconstpointer b)
{
  guint32 x = (*(GbEtlOrigin *const *) a)->info.common.pid;
  guint32 y = (*(GbEtlOrigin *const *) b)->info.common.pid;

  return (x > y) - (x < y);
}

GPtrArray *
gb_etl_past_take_elders (GbEtlPast *self)
{
  GPtrArray *elders = g_ptr_array_new_with_free_func ((GDestroyNotify) gb_etl_origin_free);
  GbEtlOrigin *origin;
  GHashTableIter iter;

  g_hash_table_iter_init (&iter, self->origins);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &origin))
    if (has_belongings (origin) || origin->info.common.name != 0)
      {
        g_ptr_array_add (elders, origin);
        g_hash_table_iter_steal (&iter);
      }
  g_ptr_array_sort (elders, compare_origins);
  return elders;
}

GbEtlOrigin *
gb_etl_past_take_origin (GbEtlPast *self, guint32 pid, gint64 ticks)
{
  GPtrArray *started = self->started;
  const GbEtlOrigin *origin = started->len > 0 ? started->pdata[started->len - 1] : NULL;

  if (origin == NULL || origin->info.common.pid != pid || origin->start != ticks)
    return NULL;
  return g_ptr_array_steal_index (started, started->len - 1);
}

gboolean
gb_etl_past_take_is_last (GbEtlPast *self)
{
  gboolean is_last = self->lasts->len > 0 && self->lasts->data[self->lasts->len - 1];

  g_byte_array_set_size (self->lasts, MAX (self->lasts->len, 1) - 1);
  return is_last;
}

gboolean
gb_etl_past_take_snapshot_end (GbEtlPast *self, gint64 ticks)
{
  GArray *ends = self->snapshot_ends;

  if (ends->len == 0 || ticks <= g_array_index (ends, gint64, ends->len - 1))
    return FALSE;
  g_array_set_size (ends, ends->len - 1);
  return TRUE;
}
