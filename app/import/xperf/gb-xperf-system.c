/* gb-xperf-system.c: who each row is about, and which rule it falls under.
 *
 * Every row carries its process's name, so an excerpt needs no process rows.
 */
#include "import/xperf/gb-xperf-system.h"

#include "import/windows/gb-win-lifecycle.h"
#include "import/windows/gb-win-memory.h"

guint32
gb_xperf_get_owner (GbWinSystem *system, guint32 tid)
{
  const GbWinThread *thread = gb_win_system_find_thread (system, tid);

  if (thread == NULL || thread->process == NULL || thread->process->has_exited)
    return GB_NO_ID;
  return thread->process->pid;
}

/* Only a running program allocates, loads or starts a thread. */
static gboolean
shows_life (const GbXperfKind *kind)
{
  return kind->phase == GB_WIN_START && kind->subject != GB_XPERF_OTHER
         && kind->subject != GB_XPERF_CONTIGUOUS;
}

static gboolean
is_pid_reused (const GbCatalog *catalog, const GbWinProcess *process, const GbXperfRow *row)
{
  guint32 name = gb_catalog_process (catalog, process->id)->name;

  if (process->has_exited ? shows_life (row->kind) : process->is_described)
    return process->has_exited;
  return name != row->process_name && name != 0 && row->process_name != 0
         && g_ascii_strcasecmp (gb_catalog_string (catalog, name),
                                gb_catalog_string (catalog, row->process_name))
                != 0;
}

static GbWinProcess *
get_process (GbWinSystem *system, const GbXperfRow *row)
{
  GbCatalog *catalog = gb_writer_get_catalog (system->writer);
  GbWinProcess *process = gb_win_system_find_process (system, row->pid);
  GbProcess *entry;

  if (row->pid == GB_NO_ID && row->process_name == 0)
    return NULL;
  if (process == NULL || is_pid_reused (catalog, process, row))
    process = gb_win_system_add_process (system, row->pid);
  if (row->kind->subject == GB_XPERF_PROCESS)
    return gb_win_process_meet (
        system, row->kind->phase,
        &(GbWinProcessInfo){ row->pid, row->parent_pid, row->process_name, row->text });
  entry = gb_catalog_process (catalog, process->id);
  if (entry->name == 0)
    entry->name = row->process_name;
  return process;
}

static GbWinThread *
get_thread (GbWinSystem *system, const GbXperfRow *row, guint32 stack_tid)
{
  if (row->tid != GB_NO_ID)
    return gb_win_system_get_thread (system, row->pid, row->tid);
  /* A row without a thread names the owner of the memory, which need not be the caller. */
  return gb_win_system_get_thread (
      system, gb_xperf_get_owner (system, stack_tid) != GB_NO_ID ? GB_NO_ID : row->pid, stack_tid);
}

static guint32
make_key (GbWriter *writer, const GbXperfRow *row, const GbWinCall *call, guint32 stack)
{
  const GbWinProcess *process = call->process;
  GbTraits traits = {
    .heap = row->heap, .event = row->kind->name, .flags = row->flags, .path = row->path
  };

  if (row->kind->subject == GB_XPERF_OTHER)
    traits.detail = row->text;
  else if (row->kind->subject == GB_XPERF_MARK)
    traits.description = row->text;
  if (process == NULL && call->thread != NULL)
    process = call->thread->process;
  return gb_writer_key (writer, process != NULL ? process->id : 0,
                        call->thread != NULL ? call->thread->id : 0, stack,
                        gb_writer_traits (writer, &traits));
}

/* Not gb_writer_mark(), whose event could not carry the stack. */
static void
add_mark (GbCatalog *catalog, const GbXperfRow *row)
{
  GbMark mark = { row->time * 1000, row->text };

  mark.time = MAX (mark.time, gb_catalog_mark (catalog, catalog->marks->len - 1)->time);
  if (mark.name != 0)
    g_array_append_val (catalog->marks, mark);
}

/* FALSE for a row that is no more than an event, or whose rule does not write that. */
static gboolean
apply_rule (GbWinSystem *system, const GbXperfRow *row, const GbWinCall *call)
{
  GbXperfSubject subject = row->kind->subject;
  GbWinPhase phase = row->kind->phase;

  if (subject == GB_XPERF_PROCESS && call->process != NULL)
    gb_win_process_apply (system, call, phase);
  else if (subject == GB_XPERF_VIRTUAL && call->process != NULL)
    gb_win_virtual (system, call, phase, row->address, row->size, row->flags);
  else if (subject == GB_XPERF_HEAP_REALLOC)
    gb_win_heap_realloc (system, call, row->metadata, row->address, row->size);
  else if (subject == GB_XPERF_HEAP_DESTROY)
    gb_win_heap_destroy (system, call);
  else if (row->is_null || (subject != GB_XPERF_HEAP && subject != GB_XPERF_CONTIGUOUS))
    return FALSE;
  else if (subject == GB_XPERF_HEAP && phase == GB_WIN_START)
    gb_win_heap_alloc (system, call, row->address, row->size);
  else if (subject == GB_XPERF_HEAP)
    gb_win_heap_free (system, call, row->address);
  else if (phase == GB_WIN_START)
    gb_win_kernel_alloc (system, call, GB_LAYER_CONTIGUOUS, row->address, row->size);
  else
    gb_win_kernel_free (system, call, GB_LAYER_CONTIGUOUS, row->address);
  return TRUE;
}

static void
apply_thread (GbWinSystem *system, const GbXperfRow *row, GbWinCall *call,
              const GbXperfContext *context)
{
  GbWinThreadInfo info = { row->address, row->address + row->size, row->pid, row->tid, row->text };
  /* An exit can outlast the window.  A process whose threads are all known needs no hindsight. */
  gboolean may_be_last =
      context->is_last_thread
      || (context->has_unseen_future && call->process->is_described && system->whole_from == 0);

  call->thread = gb_win_thread_meet (system, row->kind->phase, &info);
  call->key = make_key (system->writer, row, call, context->stack);
  gb_win_thread_apply (system, call, row->kind->phase, &info, may_be_last);
}

void
gb_xperf_apply (GbWinSystem *system, const GbXperfRow *row, const GbXperfContext *context)
{
  GbXperfSubject subject = row->kind->subject;
  GbWinCall call = { 0 };

  gb_win_system_set_time (system, (gint64) row->time * 1000);
  call.process = get_process (system, row);
  if (subject == GB_XPERF_THREAD && call.process != NULL && row->tid != GB_NO_ID)
    {
      apply_thread (system, row, &call, context);
      return;
    }

  call.thread = get_thread (system, row, context->stack_tid);
  call.key = make_key (system->writer, row, &call, context->stack);
  if (subject == GB_XPERF_MARK)
    add_mark (gb_writer_get_catalog (system->writer), row);
  if (!apply_rule (system, row, &call))
    gb_writer_event (system->writer, call.key, row->address, row->size, row->metadata);
  if ((subject == GB_XPERF_IMAGE || subject == GB_XPERF_MAPPING) && call.process != NULL)
    gb_win_view_change (system, &call,
                        subject == GB_XPERF_IMAGE ? GB_LAYER_IMAGES : GB_LAYER_MAPPINGS,
                        row->kind->phase, row->address, row->size);
}
