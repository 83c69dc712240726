/* gb-companions.c: which companions a recording has: one for resident sets, and perhaps one for
 * the kernel's allocations.
 */
#include "record/gb-companions.h"

#include "capture/gb-resident-format.h"
#include "record/gb-library.h"
#include "record/kernel/gb-kernel-recorder.h"
#include "record/snapshot/gb-proc.h"
#include "record/snapshot/gb-snapshot.h"

#define OWN_LIBRARY "/" GB_LIBRARY_NAME

typedef struct
{
  guint64 interval;
  guint64 due;
  GHashTable *leaving; /* pids that have had their exit snapshot, and are being torn down */
} Schedule;

static void
schedule_free (gpointer self)
{
  g_hash_table_unref (((Schedule *) self)->leaving);
  g_free (self);
}

/* Also forgets the leavers that are gone, since their pids may be used again. */
static void
list_staying (Schedule *schedule, const GbCompanionContext *context, GArray *pids)
{
  g_autoptr (GHashTable) before = schedule->leaving;

  schedule->leaving = g_hash_table_new (NULL, NULL);
  for (guint i = 0; i < context->pids->len; i++)
    {
      GPid pid = g_array_index (context->pids, GPid, i);

      if (g_hash_table_contains (before, GINT_TO_POINTER (pid)))
        g_hash_table_add (schedule->leaving, GINT_TO_POINTER (pid));
      else
        g_array_append_val (pids, pid);
    }
}

/* Takes the recorded processes and @pid, which may be 0.  At an exit that one process is enough,
 * unless there are intervals, whose graph would then dip. */
static void
take_snapshot (Schedule *schedule, const GbCompanionContext *context, guint32 kind,
               const char *name, GPid pid, gboolean is_exit)
{
  static const char *const ignored[] = { OWN_LIBRARY, NULL };
  g_autoptr (GArray) pids = g_array_new (FALSE, FALSE, sizeof (GPid));
  GbSnapshotOptions options = { .name = name, .ignored = ignored };
  g_autoptr (GError) error = NULL;
  g_autoptr (GBytes) bytes = NULL;
  guint64 time = gb_capture_now ();

  if (pid != 0)
    g_array_append_val (pids, pid);
  if (!is_exit || schedule->interval > 0)
    list_staying (schedule, context, pids);
  if (is_exit)
    g_hash_table_add (schedule->leaving, GINT_TO_POINTER (pid));
  if (context->paused || pids->len == 0)
    return;

  options.pids = (const guint32 *) pids->data;
  options.n_pids = pids->len;
  bytes = gb_snapshot_take (&options, NULL, NULL, &error);
  if (bytes != NULL && g_bytes_get_size (bytes) <= GB_SIDE_RECORD_LIMIT)
    gb_capture_file_add_side (context->file, kind, time, g_bytes_get_data (bytes, NULL),
                              g_bytes_get_size (bytes));
  else if (bytes != NULL)
    gb_capture_file_warn (context->file, _ ("A snapshot had too many mappings to be kept"));
  else if (pid != 0) /* or else the program has just ended */
    gb_capture_file_warn (context->file, _ ("A snapshot was not taken: %s"), error->message);
}

static void
answer_request (gpointer self, const GbCompanionContext *context, GPid pid, GPid tid,
                const char *name)
{
  g_autofree char *process = name == NULL ? gb_proc_dup_name ("/proc", pid) : NULL;
  /* No pid, so that two runs can be compared by it. */
  g_autofree char *label = g_strconcat ("exit of ", process ? process : "Unknown", NULL);

  if (name != NULL)
    take_snapshot (self, context, GB_SIDE_MARKED_SNAPSHOT, name, pid, FALSE);
  else
    take_snapshot (self, context, GB_SIDE_SNAPSHOT, label, pid, TRUE);
}

static void
follow_schedule (gpointer self, const GbCompanionContext *context)
{
  Schedule *schedule = self;
  guint64 now = gb_capture_now (), after;

  if (schedule->due == 0)
    schedule->due = now + schedule->interval;
  if (schedule->interval == 0 || now < schedule->due)
    return;
  take_snapshot (self, context, GB_SIDE_SNAPSHOT, NULL, 0, FALSE);

  /* However short the interval, half of the launcher's time is left for the program's events. */
  after = gb_capture_now ();
  schedule->due = MAX (schedule->due + schedule->interval, after + (after - now));
}

static void
write_kernel_record (guint64 time, const guint8 *bytes, gsize length, gpointer file)
{
  gb_capture_file_add_side (file, GB_SIDE_KERNEL, time, bytes, length);
}

static gboolean
start_kernel (gpointer self, const GbCompanionContext *context, GError **error)
{
  return gb_kernel_recorder_attach (self, context->pid, error);
}

static void
drain_kernel (gpointer self, const GbCompanionContext *context)
{
  gb_kernel_recorder_drain (self, write_kernel_record, context->file);
}

static void
finish_kernel (gpointer self, const GbCompanionContext *context)
{
  gb_kernel_recorder_finish (self, write_kernel_record, context->file);
}

gboolean
gb_companions_create (const GbRecordOptions *options, GArray *companions, GError **error)
{
  static const GbCompanionClass snapshot_class = { .tick = follow_schedule,
                                                   .snapshot = answer_request,
                                                   .free = schedule_free };
  static const GbCompanionClass kernel_class = { .start = start_kernel,
                                                 .tick = drain_kernel,
                                                 .finish = finish_kernel,
                                                 .free = (GDestroyNotify) gb_kernel_recorder_free };
  Schedule schedule = { .interval = options->resident_interval };
  GbCompanion companion = { &kernel_class };

  if (options->kernel || options->system)
    {
      if ((companion.self =
               gb_kernel_recorder_new (options->system, OWN_LIBRARY, options->binaries, error))
          == NULL)
        return FALSE;
      g_array_append_val (companions, companion);
    }

  /* goldbar_snapshot() works without --resident. */
  schedule.leaving = g_hash_table_new (NULL, NULL);
  companion = (GbCompanion){ &snapshot_class, g_memdup2 (&schedule, sizeof schedule) };
  g_array_append_val (companions, companion);
  return TRUE;
}
