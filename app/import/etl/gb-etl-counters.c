/* gb-etl-counters.c: most of these records count pages. */
#include "import/etl/gb-etl-counters.h"

#include "import/etl/state/gb-etl-payload.h"
#include "store/gb-physical.h"

#define N_PRIORITIES 8
#define COUNTER_COMMIT "Commit"

/* Of the pids -1, -2 and -3. */
static const char *const system_working_sets[] = { "System cache working set",
                                                   "Paged pool working set",
                                                   "System PTE working set" };

void
gb_etl_write_counter (GbWriter *writer, const GbWinProcess *process, const char *kind,
                      guint64 bytes)
{
  GbTraits traits = { .kind = gb_writer_string (writer, kind) };

  if (process == NULL || !process->has_exited)
    gb_writer_counter (
        writer,
        gb_writer_key (writer, process ? process->id : 0, 0, 0, gb_writer_traits (writer, &traits)),
        bytes);
}

/* In bytes.  A count too large for that stays too large, for the writer to refuse. */
static guint64
read_pages (GbCursor *payload, guint width, guint n_fields)
{
  const guint64 limit = G_MAXUINT64 / GB_WIN_PAGE / 256;
  guint64 sum = 0;

  while (n_fields-- > 0)
    {
      guint64 pages = gb_etl_pointer (payload, width);

      sum += MIN (pages, limit);
    }
  return sum * GB_WIN_PAGE;
}

gboolean
gb_etl_read_system_memory (const GbEtlEvent *event)
{
  GbWinSystem *system = event->machine->system;
  static const char *const kinds[] = { GB_LIST_ZEROED, GB_LIST_FREE, GB_LIST_MODIFIED,
                                       GB_LIST_MODIFIED_NO_WRITE, "Bad", GB_LIST_STANDBY,
                                       /* Only the Kernel-Memory provider has these. */
                                       GB_CATEGORY_PAGED_POOL, GB_CATEGORY_NON_PAGED_POOL, "MDL",
                                       "System commit" };
  const guint standby = 5, width = event->record->width;
  gboolean is_provider = event->record->hook == GB_ETL_SYSTEM_MEMORY;
  GbCursor payload = gb_etl_record_read (event->record);
  guint n_priorities = is_provider ? gb_cursor_u8 (&payload) : N_PRIORITIES;
  guint n_kinds = is_provider ? G_N_ELEMENTS (kinds) : standby + 1;
  guint64 bytes[G_N_ELEMENTS (kinds)];

  for (guint i = 0; i < n_kinds; i++)
    {
      bytes[i] = read_pages (&payload, width, i == standby ? n_priorities : 1);
      if (i == standby) /* the repurposed pages, and those bound for the page file */
        gb_cursor_take (&payload, (n_priorities + 1) * width);
    }
  if (payload.failed)
    return FALSE;
  gb_etl_event_write (event, 0, 0, 0, 0);
  for (guint i = 0; i < n_kinds; i++)
    gb_etl_write_counter (system->writer, NULL, kinds[i], bytes[i]);
  return TRUE;
}

gboolean
gb_etl_read_working_sets (const GbEtlEvent *event)
{
  GbWinSystem *system = event->machine->system;
  const guint width = event->record->width;
  GbCursor payload = gb_etl_record_read (event->record);
  guint32 count = gb_cursor_u32 (&payload);
  gsize stride = count > 0 ? gb_cursor_left (&payload) / count : 0;

  /* Versions append fields to each entry, so its length is taken from the record's. */
  if (payload.failed
      || (count > 0 && (stride < 4 + 4 * width || stride * count != gb_cursor_left (&payload))))
    return FALSE;
  gb_etl_event_write (event, 0, 0, 0, 0);
  while (count-- > 0)
    {
      GbCursor entry = gb_cursor_make (gb_cursor_take (&payload, stride), stride);
      guint32 pid = gb_cursor_u32 (&entry);
      guint64 working_set = read_pages (&entry, width, 1);
      const GbWinProcess *process;

      if (gb_etl_is_system_working_set (pid))
        {
          gb_etl_write_counter (system->writer, NULL, system_working_sets[~pid], working_set);
          continue;
        }
      process = gb_win_system_get_process (system, pid);
      gb_etl_write_counter (system->writer, process, GB_COUNTER_WORKING_SET, working_set);
      gb_etl_write_counter (system->writer, process, COUNTER_COMMIT, read_pages (&entry, width, 1));
      gb_cursor_take (&entry, width);
      gb_etl_write_counter (system->writer, process, GB_COUNTER_PRIVATE_WORKING_SET,
                            read_pages (&entry, width, 1));
    }
  return TRUE;
}

gboolean
gb_etl_read_process_counters (const GbEtlEvent *event)
{
  GbWinSystem *system = event->machine->system;
  const guint width = event->record->width;
  GbCursor payload = gb_etl_record_read (event->record);
  guint32 pid = gb_cursor_u32 (&payload);
  guint64 working_set, commit;
  GbWinProcess *process;

  gb_cursor_seek (&payload, 16 + 6 * width);
  working_set = gb_etl_pointer (&payload, width);
  commit = gb_etl_pointer (&payload, width);
  if (payload.failed || gb_etl_is_system_working_set (pid))
    return FALSE;
  process = gb_win_system_get_process (system, pid);
  gb_writer_event (system->writer,
                   gb_etl_event_make_call (event, process, &(GbEtlCaller){ 0 }, 0).key, 0, 0, 0);
  gb_etl_write_counter (system->writer, process, GB_COUNTER_WORKING_SET, working_set);
  gb_etl_write_counter (system->writer, process, COUNTER_COMMIT, commit);
  return TRUE;
}
