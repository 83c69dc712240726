/* gb-recorder.c: the launcher's loop.
 *
 * It sleeps on the capture's bell, which the program rings when it wants buffers or an answer, and
 * which other threads ring to pass on a request.  Everything else happens on a tick.
 */
#include "record/gb-recorder.h"

#include "base/gb-shell.h"
#include "capture/gb-capture-records.h"
#include "record/attach/gb-entrance.h"
#include "record/gb-companions.h"
#include "record/gb-library.h"
#include "record/gb-orders.h"
#include "record/gb-outer-pid.h"
#include "record/gb-perf-maps.h"
#include "record/gb-roster.h"
#include "record/plan/gb-planner.h"
#include "record/scan/gb-scan-queue.h"
#include "record/target/gb-target.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#define MILLISECOND G_GUINT64_CONSTANT (1000000)
#define TICK (10 * MILLISECOND)
#define FLUSH_INTERVAL (250 * MILLISECOND)
#define SEAL_PATIENCE (200 * G_TIME_SPAN_MILLISECOND)
#define GRACE (100 * MILLISECOND) /* for children that end because the program has */

typedef struct
{
  GbWishKind kind;
  char name[];
} Wish;

struct GbRecorder
{
  GbRecordOptions options; /* only its flags and numbers are ours */
  GbTarget *target;
  GbPlanner *planner;
  GbSharedFile *shared;
  GbDrain *drain;
  GbRoster *roster; /* NULL until the program is started */
  GbPerfMaps *perf_maps;
  GbScanQueue *scans; /* NULL if there are no scans */
  GbControl *control;
  GArray *companions; /* GbCompanion, zero-terminated */
  GbCompanionContext context;
  guint64 start_time;
  guint64 stop_time;      /* once a duration has begun */
  guint64 deadline;       /* once the program has ended */
  guint64 last_scan_time; /* when one was last seen at work */
  guint64 next_tick, next_watch, next_flush;
  guint64 resident;

  /* Requests from any thread. */
  int want_paused;
  int want_stop;
  int want_skip;
  guint64 want_signals;

  GMutex lock; /* guards the rest */
  GbRecordStatus status;
  GCond sealed;
  gboolean wants_seal;
  guint64 sealed_time;
  gboolean is_finished;
  GQueue wishes;
};

static const GbCompanion *
list_companions (GbRecorder *self)
{
  return (const GbCompanion *) self->companions->data;
}

static char *
join_command (const char *const *argv)
{
  GString *command = g_string_new (NULL);

  for (guint i = 0; argv[i] != NULL; i++)
    {
      g_autofree char *word = gb_shell_quote (argv[i]);

      g_string_append_printf (command, "%s%s", i > 0 ? " " : "", word);
    }
  return g_string_free (command, FALSE);
}

GbRecorder *
gb_recorder_new (const GbRecordOptions *options, int capture_fd, const char *capture_path,
                 GError **error)
{
  g_autoptr (GbRecorder) self = g_new0 (GbRecorder, 1);
  g_autofree char *command = NULL;

  g_mutex_init (&self->lock);
  g_cond_init (&self->sealed);
  self->options = *options;
  self->companions = g_array_new (TRUE, TRUE, sizeof (GbCompanion));
  self->context.pids = g_array_new (FALSE, FALSE, sizeof (GPid));
  self->want_paused = !!options->paused;
  self->status.exit_status = -1;
  self->target =
      (options->pid != 0 ? gb_attached_target_new : gb_started_target_new) (options, error);
  if (self->target == NULL || (self->planner = gb_planner_new (options, error)) == NULL
      || !gb_companions_create (options, self->companions, error)
      || (self->shared = gb_shared_file_new (capture_fd, capture_path, error)) == NULL)
    return NULL;
  self->drain =
      gb_drain_new (self->shared, gb_orders_choose_flags (options, list_companions (self)));
  self->control = gb_shared_file_get_control (self->shared);
  self->context.file = gb_shared_file_get_capture (self->shared);
  gb_orders_write (options, self->shared);
  if (gb_orders_have_scans (options))
    self->scans = gb_scan_queue_new (&self->options, self->drain, self->context.file);
  command = join_command (options->pid != 0
                              ? (const char *const[]){ gb_recorder_get_program (self), NULL }
                              : options->argv);
  gb_capture_file_set_property (self->context.file, "command", command);
  return g_steal_pointer (&self);
}

void
gb_recorder_free (GbRecorder *self)
{
  if (self == NULL)
    return;
  for (const GbCompanion *it = list_companions (self); it->class != NULL; it++)
    if (it->class->free != NULL)
      it->class->free (it->self);
  g_clear_pointer (&self->scans, gb_scan_queue_free);
  if (self->target != NULL)
    self->target->class->free (self->target);
  gb_planner_free (self->planner);
  gb_roster_free (self->roster);
  g_clear_pointer (&self->perf_maps, gb_perf_maps_free);
  gb_drain_free (self->drain);
  gb_shared_file_free (self->shared);
  g_array_unref (self->companions);
  g_array_unref (self->context.pids);
  g_queue_clear_full (&self->wishes, g_free);
  g_cond_clear (&self->sealed);
  g_mutex_clear (&self->lock);
  g_free (self);
}

const char *
gb_recorder_get_program (GbRecorder *self)
{
  return self->target->program;
}

void
gb_recorder_set_paused (GbRecorder *self, gboolean paused)
{
  g_atomic_int_set (&self->want_paused, !!paused);
  gb_drain_ring (self->drain);
}

void
gb_recorder_stop (GbRecorder *self)
{
  g_atomic_int_set (&self->want_stop, TRUE);
  gb_drain_ring (self->drain);
}

void
gb_recorder_send_signal (GbRecorder *self, int signal_number)
{
  g_atomic_int_set (&self->want_skip, TRUE);
  if (signal_number > 0 && signal_number < 64)
    __atomic_fetch_or (&self->want_signals, (guint64) 1 << signal_number, __ATOMIC_SEQ_CST);
  gb_drain_ring (self->drain);
}

void
gb_recorder_share_signal (GbRecorder *self, int signal_number)
{
  GPid pid = g_atomic_int_get (&self->context.pid);

  g_atomic_int_set (&self->want_skip, TRUE);
  if (pid == 0 || !self->target->is_child || getpgid (pid) != getpgrp ())
    gb_recorder_send_signal (self, signal_number);
}

void
gb_recorder_get_status (GbRecorder *self, GbRecordStatus *status)
{
  g_mutex_lock (&self->lock);
  *status = self->status;
  g_mutex_unlock (&self->lock);
  status->paused = g_atomic_int_get (&self->want_paused);
}

gboolean
gb_recorder_wish (GbRecorder *self, GbWishKind kind, const char *name)
{
  Wish *wish;

  if (kind == GB_WISH_HOLDERS && self->scans == NULL)
    return FALSE;
  wish = g_malloc (sizeof *wish + strlen (name) + 1);
  wish->kind = kind;
  memcpy (wish->name, name, strlen (name) + 1);
  g_mutex_lock (&self->lock);
  g_queue_push_tail (&self->wishes, wish);
  g_mutex_unlock (&self->lock);
  gb_drain_ring (self->drain);
  return TRUE;
}

static GbExtentHead *
lend_extent (void *self, unsigned index)
{
  return gb_shared_file_get_extent (((GbRecorder *) self)->shared, index);
}

static uint64_t
wait_for_seal (void *data)
{
  GbRecorder *self = data;
  gint64 deadline = g_get_monotonic_time () + SEAL_PATIENCE;
  guint64 now = gb_capture_now ();
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&self->lock);

  self->wants_seal = TRUE;
  gb_drain_ring (self->drain);
  while (self->sealed_time < now && !self->is_finished
         && g_cond_wait_until (&self->sealed, &self->lock, deadline))
    ;
  return self->sealed_time >= now ? self->sealed_time : 0;
}

GbCaptureTap
gb_recorder_get_tap (GbRecorder *self)
{
  return (GbCaptureTap){ self->control, self, lend_extent, wait_for_seal };
}

static gboolean
is_entering (GbRecorder *self)
{
  return self->target->state == GB_TARGET_ENTERING;
}

static void
publish_status (GbRecorder *self)
{
  GbRecordStatus status = {
    .pid = self->context.pid,
    .recording =
        !self->context.paused && !is_entering (self) && gb_load (&self->control->wanted) != 0,
    .ended = gb_load (&self->control->header.ending) != GB_CAPTURE_OPEN,
    .processes = gb_load (&self->control->n_processes),
    .elapsed = gb_capture_now () - self->start_time,
    .events = gb_drain_count_events (self->drain),
    .file_size = gb_capture_file_get_size (self->context.file),
    .resident = self->resident,
    .exit_status = self->target->exit_status,
    .has_gone = !self->target->is_child && self->deadline != 0,
    .signal_number = self->target->signal_number,
    .error_number = self->control->header.error_number,
  };

  gb_shared_file_save_header (self->shared);
  g_mutex_lock (&self->lock);
  self->status = status;
  g_mutex_unlock (&self->lock);
}

/* A pause is also the end of the trace, until it is lifted. */
static void
set_paused (GbRecorder *self, gboolean paused)
{
  GbCaptureHeader *header = &self->control->header;
  guint32 before = gb_load (&self->control->wanted);
  guint64 now = gb_capture_now ();

  self->context.paused = paused;
  if (gb_load (&header->ending) != GB_CAPTURE_OPEN)
    return;
  gb_capture_file_add_side (self->context.file, paused ? GB_SIDE_PAUSE : GB_SIDE_RESUME, now, NULL,
                            0);
  if (!gb_capture_file_flush (self->context.file, NULL))
    return;
  header->stop_time = paused ? now : 0;
  if (!paused && header->start_time == 0)
    header->start_time = now;
  gb_swap_if (&self->control->wanted, before,
              gb_orders_choose_wanted (&self->options, header->start_time != 0, paused));
  self->next_watch = 0;
  publish_status (self);
}

static void
watch (GbRecorder *self, guint64 now)
{
  self->resident = gb_roster_watch (self->roster, !self->context.paused, self->context.pids);

  /* Many processes are looked at less often, so that looking stays cheap. */
  self->next_watch = now + self->context.pids->len * MILLISECOND / 2;
}

static void
take_snapshot (GbRecorder *self, const GbPetition *petition)
{
  g_autofree char *name = petition->kind == GB_PETITION_SNAPSHOT
                              ? g_strndup (petition->text, sizeof petition->text)
                              : NULL;

  watch (self, gb_capture_now ());
  for (const GbCompanion *it = list_companions (self); it->class != NULL; it++)
    if (it->class->snapshot != NULL)
      it->class->snapshot (it->self, &self->context, petition->header.pid, petition->header.tid,
                           name);
  gb_capture_file_flush (self->context.file, NULL);
}

static gboolean
is_closing (GbRecorder *self)
{
  return g_atomic_int_get (&self->want_stop)
         || (self->deadline != 0 && gb_capture_now () >= self->deadline);
}

/* FALSE if a scan is to answer it. */
static gboolean
serve_snapshot (GbRecorder *self, GbPetition *petition)
{
  gboolean is_exit = petition->kind == GB_PETITION_EXIT;

  if (is_exit)
    gb_perf_maps_look_again (self->perf_maps, petition->header.process);
  if (!is_exit || self->options.resident)
    take_snapshot (self, petition);
  if (self->scans == NULL || !(is_exit || self->options.holders) || is_closing (self))
    return TRUE;
  gb_scan_queue_add_petition (self->scans, petition);
  return FALSE;
}

static void
serve_scans (GbRecorder *self)
{
  if (self->scans == NULL)
    return;
  if (g_atomic_int_compare_and_exchange (&self->want_skip, TRUE, FALSE))
    gb_scan_queue_skip (self->scans, FALSE);
  if (g_atomic_int_get (&self->want_stop))
    gb_scan_queue_skip (self->scans, TRUE);
  if (gb_scan_queue_is_busy (self->scans))
    self->last_scan_time = gb_capture_now ();
  if (!self->context.paused && gb_load (&self->control->wanted) != 0 && !is_closing (self)
      && !is_entering (self))
    gb_scan_queue_keep_time (self->scans, self->roster);
  gb_scan_queue_serve (self->scans);
}

static void
lend_file (GbRecorder *self, const GbPetition *petition)
{
  int socket = gb_load (&petition->parent);
  GPid pid = gb_outer_pid_find_by_socket (petition->header.pid, socket, petition->address);
  g_autofree char *library = NULL;
  int fd = -1;

  if (pid != 0 && petition->kind == GB_PETITION_FILE)
    fd = gb_shared_file_reopen (self->shared);
  else if (pid != 0 && (library = gb_library_find (NULL)) != NULL)
    fd = open (library, O_RDONLY | O_CLOEXEC);
  if (fd < 0)
    return;
  gb_entrance_send_file (pid, socket, fd);
  close (fd);
}

static void
answer_petitions (GbRecorder *self)
{
  GbPetition *petition;

  /* However many keep coming, the buffers get their turn. */
  for (guint i = 0; i < GB_EXTENT_BUFFERS && (petition = gb_drain_take_petition (self->drain)); i++)
    {
      if (petition->kind == GB_PETITION_PID)
        gb_roster_answer_pid (self->roster, self->context.pid, petition);
      else if (petition->kind == GB_PETITION_PLAN)
        gb_planner_answer (self->planner, self->control, petition);
      else if (petition->kind == GB_PETITION_FILE || petition->kind == GB_PETITION_LIBRARY)
        lend_file (self, petition);
      else if (!serve_snapshot (self, petition))
        petition = NULL;
      if (petition != NULL)
        gb_drain_answer (self->drain, petition);
      if (i + 1 == GB_EXTENT_BUFFERS)
        gb_drain_ring (self->drain);
    }
}

static void
grant (GbRecorder *self, const Wish *wish)
{
  if (self->context.paused)
    return;
  gb_capture_file_add_side (self->context.file, GB_SIDE_MARK, gb_capture_now (), wish->name,
                            strlen (wish->name));
  if (wish->kind == GB_WISH_HOLDERS && !is_closing (self))
    gb_scan_queue_add_round (self->scans, self->roster, wish->name);
  if (wish->kind != GB_WISH_SNAPSHOT)
    return;
  watch (self, gb_capture_now ());
  for (const GbCompanion *it = list_companions (self); it->class != NULL; it++)
    if (it->class->snapshot != NULL)
      it->class->snapshot (it->self, &self->context, 0, 0, wish->name);
}

/* Wishes come first, so that whoever reads the recording next sees them granted. */
static void
answer_readers (GbRecorder *self)
{
  gboolean wants_seal;
  guint64 time;
  GQueue wishes;

  g_mutex_lock (&self->lock);
  wants_seal = self->wants_seal;
  wishes = self->wishes;
  self->wants_seal = FALSE;
  g_queue_init (&self->wishes);
  g_mutex_unlock (&self->lock);
  for (const GList *item = wishes.head; item != NULL; item = item->next)
    grant (self, item->data);
  g_queue_clear_full (&wishes, g_free);
  if (!wants_seal)
    return;

  time = gb_capture_now ();
  gb_roster_update (self->roster);
  gb_perf_maps_poll (self->perf_maps);
  gb_drain_log_clock (self->drain);
  if (!gb_capture_file_flush (self->context.file, NULL))
    return;
  g_mutex_lock (&self->lock);
  self->sealed_time = time;
  g_cond_broadcast (&self->sealed);
  g_mutex_unlock (&self->lock);
}

static void
tick (GbRecorder *self, guint64 now)
{
  self->next_tick = now + TICK;
  gb_perf_maps_poll (self->perf_maps);
  if (now >= self->next_watch)
    watch (self, now);
  for (const GbCompanion *it = list_companions (self); it->class != NULL; it++)
    if (it->class->tick != NULL)
      it->class->tick (it->self, &self->context);
  if (now >= self->next_flush)
    {
      /* Soon at first, so that even a short capture that is abandoned has a good clock. */
      self->next_flush = now + MIN (now - self->start_time, FLUSH_INTERVAL);
      gb_drain_log_clock (self->drain);
      gb_capture_file_flush (self->context.file, NULL);
    }
  publish_status (self);
}

static void
keep_duration (GbRecorder *self)
{
  guint64 now = gb_capture_now ();

  if (self->stop_time == 0 && !is_entering (self))
    self->stop_time = self->options.duration != 0 ? now + self->options.duration : G_MAXUINT64;
  if (self->stop_time != 0 && now >= self->stop_time)
    g_atomic_int_set (&self->want_stop, TRUE);
}

static void
pass_on_signals (GbRecorder *self)
{
  guint64 signals = __atomic_exchange_n (&self->want_signals, 0, __ATOMIC_SEQ_CST);

  /* Once the program has gone its pid may be another's, and the wish is to stop waiting.  One
   * that we did not start is only left. */
  if (signals != 0 && (self->target->exit_status >= 0 || !self->target->is_child))
    {
      g_atomic_int_set (&self->want_stop, TRUE);
      return;
    }
  for (int number = 1; signals != 0 && number < 64; number++)
    if (signals >> number & 1)
      kill (self->context.pid, number);
}

static gboolean
is_over (GbRecorder *self)
{
  g_autoptr (GArray) running = NULL;
  guint64 now = gb_capture_now ();
  gboolean is_scanning = self->scans != NULL && gb_scan_queue_is_busy (self->scans);

  if (g_atomic_int_get (&self->want_stop) || self->target->state == GB_TARGET_FAILED)
    return !is_scanning && !is_entering (self);
  if (self->target->state != GB_TARGET_GONE)
    return FALSE;
  if (self->deadline == 0)
    {
      self->deadline = now + GRACE;
      watch (self, now);
    }
  gb_roster_update (self->roster);
  running = gb_roster_list_running (self->roster);
  return !is_scanning
         && (running->len == 0 || now >= MAX (self->deadline, self->last_scan_time + GRACE));
}

static void
serve (GbRecorder *self)
{
  for (;;)
    {
      guint32 bell = gb_load (&self->control->bell);
      guint64 now;

      self->target->class->poll (self->target, self->roster, g_atomic_int_get (&self->want_stop));
      pass_on_signals (self);
      keep_duration (self);
      if (is_over (self))
        return;
      if (g_atomic_int_get (&self->want_paused) != self->context.paused)
        set_paused (self, !self->context.paused);
      answer_petitions (self);
      serve_scans (self);
      gb_drain_serve (self->drain, gb_roster_update (self->roster));
      answer_readers (self);
      if ((now = gb_capture_now ()) >= self->next_tick)
        tick (self, now);
      gb_drain_sleep (self->drain, bell, self->next_tick - now);
    }
}

static void
explain_gaps (GbRecorder *self)
{
  g_auto (GStrv) missing = gb_planner_dup_missing (self->planner);
  g_autoptr (GArray) running = gb_roster_list_running (self->roster);
  GbCaptureFile *file = self->context.file;

  for (guint i = 0; missing[i] != NULL && self->options.custom; i++)
    gb_capture_file_note_gap (file, 0, GB_CAPTURE_CUSTOM,
                              _ ("%s was not recorded: no program or library has a function of "
                                 "that name. It may be inlined, or its symbols stripped"),
                              missing[i]);
  if (!self->target->is_child)
    gb_capture_file_note_gap (file, 1, GB_CAPTURE_HEAP | GB_CAPTURE_CUSTOM,
                              _ ("The program was running already, so the blocks that it had then "
                                 "are not in the trace"));
  for (guint i = 0; i < running->len && self->deadline != 0 && !self->options.wait_children; i++)
    gb_capture_file_note_gap (file, g_array_index (running, guint32, i),
                              GB_CAPTURE_HEAP | GB_CAPTURE_COMMIT | GB_CAPTURE_CUSTOM,
                              _ ("The program left children running, and their recording ended "
                                 "with it. Use --wait-children to follow them to their end"));
}

static void
finish (GbRecorder *self)
{
  watch (self, gb_capture_now ());
  for (const GbCompanion *it = list_companions (self); it->class != NULL; it++)
    if (it->class->finish != NULL)
      it->class->finish (it->self, &self->context);
  gb_perf_maps_finish (self->perf_maps);
  explain_gaps (self);
  if (self->target->exit_status >= 0)
    {
      char text[16];

      g_snprintf (text, sizeof text, "%d", self->target->exit_status);
      gb_capture_file_set_property (self->context.file, "exit_status", text);
    }
  gb_drain_finish (self->drain);
  publish_status (self);
}

static gboolean
start (GbRecorder *self, GError **error)
{
  if (!self->target->class->hold (self->target, self->shared, error))
    return FALSE;
  g_atomic_int_set (&self->context.pid, self->target->pid);
  self->roster = gb_roster_new (self->shared, self->drain);
  self->perf_maps = gb_perf_maps_new (self->context.file);
  gb_roster_listen (self->roster, gb_perf_maps_hear, self->perf_maps);
  for (const GbCompanion *it = list_companions (self); it->class != NULL; it++)
    if (it->class->start != NULL && !it->class->start (it->self, &self->context, error))
      return FALSE;

  self->start_time = gb_capture_now ();
  self->control->header.start_time = 0;
  gb_drain_log_clock (self->drain);
  set_paused (self, g_atomic_int_get (&self->want_paused));
  return self->target->class->enter (self->target, self->shared, self->planner, error);
}

gboolean
gb_recorder_run (GbRecorder *self, GError **error)
{
  gboolean started;

  g_return_val_if_fail (self->context.pid == 0, FALSE);

  pthread_mutex_lock (&self->control->launcher);
  if ((started = start (self, error)))
    {
      serve (self);
      finish (self);
      started = self->target->class->leave (self->target, error);
    }
  pthread_mutex_unlock (&self->control->launcher);
  g_mutex_lock (&self->lock);
  self->is_finished = TRUE;
  g_cond_broadcast (&self->sealed);
  g_mutex_unlock (&self->lock);
  return started;
}
