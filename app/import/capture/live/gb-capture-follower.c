/* gb-capture-follower.c: reads in rounds, each up to a moment at which the capture was whole.
 *
 * Whoever has the turn may run a round, so a visitor waits for no other thread to wake.  Capture is
 * given back to the disk only once a checkpoint that is past it is safely there.
 */
#include "import/capture/live/gb-capture-follower.h"

#include "base/containers/gb-memory.h"
#include "base/io/gb-fd.h"
#include "import/capture/gb-capture-reading.h"
#include "import/capture/live/gb-capture-watch.h"
#include "store/gb-growth.h"

#include <sys/stat.h>
#include <unistd.h>

#define BUSY_INTERVAL (40 * G_TIME_SPAN_MILLISECOND)
#define IDLE_INTERVAL (250 * G_TIME_SPAN_MILLISECOND)
#define ROUND_BYTES (4 << 20) /* of capture, after which others get their turn */

/* A checkpoint is made for so much capture: no less than this, a share of the store, and enough to
 * make the copying of each record a small part of the work. */
#define FEWEST_BYTES (8 << 20)
#define SHARE_OF_STORE 8
#define BYTES_FOR_A_RECORD 128

#define STEPS_IN_KEEP 4
#define SHORTEST_STEP (250 * G_TIME_SPAN_MILLISECOND)
#define FORGETTING_SHARE 20 /* at most one part in so many of the time */

typedef enum
{
  CAUGHT_UP,
  BEHIND,
  UNANSWERED, /* the launcher is busy */
  HELD_UP,
  HALTED, /* paused, over or failed */
} Outcome;

struct GbCaptureFollower
{
  GbFollowing following;
  GbCaptureDebt debt; /* its magic is 0 if the capture stays whole */
  GThread *thread;

  /* Turns are taken in the order of asking. */
  GMutex lock;
  GCond changed;
  guint64 next_ticket;
  guint64 turn;
  gboolean is_stopping;

  /* For whoever has the turn. */
  GbWriter *writer;
  GbCaptureIndex *index;
  GbCaptureReading *reading;
  GbCaptureWatch *watch;
  GError *error;
  guint64 whole_time;   /* until which the capture is known to have every record */
  guint64 reached_time; /* until which they have all been read */
  guint64 saved_offset;
  gint64 next_forgetting;
};

static void
take_turn (GbCaptureFollower *self)
{
  guint64 ticket;

  g_mutex_lock (&self->lock);
  ticket = self->next_ticket++;
  while (self->turn != ticket)
    g_cond_wait (&self->changed, &self->lock);
  g_mutex_unlock (&self->lock);
}

static void
end_turn (GbCaptureFollower *self)
{
  g_mutex_lock (&self->lock);
  if (++self->turn != self->next_ticket)
    g_cond_broadcast (&self->changed);
  g_mutex_unlock (&self->lock);
}

/* ---- Rounds */

static void
read_header (GbCaptureFollower *self)
{
  GbCaptureHeader *header = &self->index->header;
  GbCaptureHeader now = *(const volatile GbCaptureHeader *) &self->following.tap.control->header;

  now.version = header->version;
  now.page_size = header->page_size;
  *header = now;
}

static gboolean
has_budget (gpointer data, guint64 progress, GError **error)
{
  return progress < ROUND_BYTES;
}

/* A pause is the end of the trace until it is lifted, so nothing after its start is read. */
static Outcome
find_whole_time (GbCaptureFollower *self)
{
  const GbCaptureHeader *header = &self->index->header;
  guint64 time = self->following.tap.seal (self->following.tap.data);

  read_header (self);
  if (header->ending != GB_CAPTURE_OPEN)
    return HALTED;
  if (time == 0)
    return UNANSWERED;
  if (!gb_capture_watch_wait (self->watch))
    return HELD_UP;
  self->whole_time = header->stop_time != 0 ? MIN (time, header->stop_time) : time;
  return self->whole_time < time ? HALTED : CAUGHT_UP;
}

static Outcome
run_round (GbCaptureFollower *self)
{
  GbCaptureRound round = { .go_on = has_budget };
  Outcome outcome = self->error == NULL ? find_whole_time (self) : HALTED;

  if (self->error != NULL || self->reached_time >= self->whole_time)
    return outcome;
  gb_capture_watch_collect (self->watch);
  round.until = gb_capture_index_get_stamp (self->index, self->whole_time) - 1;
  if (gb_capture_merge_run (self->reading->merge, &round, &self->error))
    {
      self->reached_time = self->whole_time;
      gb_capture_timeline_move_to_stamp (self->reading->notes.timeline, round.until);
    }
  else
    outcome = BEHIND;
  return self->error == NULL && gb_writer_check (self->writer, &self->error) ? outcome : HALTED;
}

/* ---- Giving back */

/* TRUE if it was time to. */
static gboolean
forget (GbCaptureFollower *self)
{
  gint64 keep = self->following.keep, start = g_get_monotonic_time (), end;

  if (keep == 0 || start < self->next_forgetting)
    return FALSE;
  gb_writer_forget (self->writer, self->reading->notes.timeline->time - keep);
  end = g_get_monotonic_time ();
  self->next_forgetting = end + MAX (keep / 1000 / STEPS_IN_KEEP, SHORTEST_STEP);
  self->next_forgetting = MAX (self->next_forgetting, end + (end - start) * FORGETTING_SHARE);
  return TRUE;
}

static gboolean
is_worth_saving (GbCaptureFollower *self, guint64 offset)
{
  guint64 read = offset - self->saved_offset;
  struct stat status;

  return self->following.is_hasty
         || (read >= FEWEST_BYTES && fstat (self->following.rows, &status) == 0
             && read >= (guint64) status.st_size / SHARE_OF_STORE
             && read >= BYTES_FOR_A_RECORD * gb_writer_count_unsaved (self->writer));
}

/* Returns the offset before which the capture is no longer needed, or 0 if it made no checkpoint.
 */
static guint64
save_if_due (GbCaptureFollower *self)
{
  g_autoptr (GByteArray) saved = NULL;
  guint64 offset = gb_capture_index_find_unread (self->index);
  GbState state;

  if (self->error != NULL || self->following.rows < 0
      || !(forget (self) || is_worth_saving (self, offset)) || self->debt.magic == 0
      || !gb_writer_can_save (self->writer))
    return 0;
  state = (GbState){ saved = g_byte_array_new () };
  gb_capture_reading_pass_state (self->reading, &state);
  if (state.rest.failed || !gb_writer_save_checkpoint (self->writer, saved, &self->error))
    return 0;
  gb_trim_memory ();
  return self->saved_offset = offset;
}

static void
give_back (GbCaptureFollower *self, guint64 offset)
{
  int capture = self->following.capture;

  /* The name first: with the magic, it is taken for granted. */
  if (fdatasync (self->following.rows) != 0
      || !gb_write_at (capture, sizeof (GbCaptureHeader) + offsetof (GbCaptureDebt, name),
                       self->debt.name, sizeof self->debt.name)
      || !gb_write_at (capture, sizeof (GbCaptureHeader), &self->debt.magic,
                       sizeof self->debt.magic)
      || self->following.makes_no_holes)
    return;
  take_turn (self);
  gb_capture_index_give_back (self->index, offset);
  end_turn (self);
}

/* FALSE once the thread is to stop. */
static gboolean
rest (GbCaptureFollower *self, gint64 interval)
{
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&self->lock);
  gint64 deadline = g_get_monotonic_time () + interval;

  while (!self->is_stopping && interval > 0
         && g_cond_wait_until (&self->changed, &self->lock, deadline))
    ;
  return !self->is_stopping;
}

static gpointer
follow (gpointer data)
{
  GbCaptureFollower *self = data;

  for (gint64 interval = BUSY_INTERVAL; rest (self, interval);)
    {
      Outcome outcome;
      guint64 needless;

      take_turn (self);
      outcome = run_round (self);
      interval = outcome == BEHIND                                ? 0
                 : outcome == CAUGHT_UP && self->index->total > 0 ? BUSY_INTERVAL
                                                                  : IDLE_INTERVAL;
      if (outcome == CAUGHT_UP && self->following.rows >= 0)
        gb_writer_work_ahead (self->writer);
      needless = outcome == BEHIND || outcome == CAUGHT_UP ? save_if_due (self) : 0;
      end_turn (self);
      if (needless != 0)
        give_back (self, needless);
    }
  return NULL;
}

static void
stop_thread (GbCaptureFollower *self)
{
  g_mutex_lock (&self->lock);
  self->is_stopping = TRUE;
  g_cond_broadcast (&self->changed);
  g_mutex_unlock (&self->lock);
  g_clear_pointer (&self->thread, g_thread_join);
}

/* ---- For others */

GbCaptureFollower *
gb_capture_follower_new (const GbFollowing *following, GError **error)
{
  GbWriter *writer = gb_writer_new_growing (following->rows, following->journal, error);
  GbCaptureFollower *self;

  if (writer == NULL)
    return NULL;
  self = g_new0 (GbCaptureFollower, 1);
  self->following = *following;
  if (following->name != NULL
      && g_strlcpy (self->debt.name, following->name, sizeof self->debt.name)
             < sizeof self->debt.name)
    self->debt.magic = GB_DEBT_MAGIC;
  g_mutex_init (&self->lock);
  g_cond_init (&self->changed);
  self->writer = writer;
  gb_writer_set_property (writer, GB_PROPERTY_FORMAT, "capture");
  self->index = gb_capture_index_new_followed (following->capture);
  read_header (self);
  self->reading = gb_capture_reading_new (self->index, writer);
  self->watch = gb_capture_watch_new (&self->following.tap, self->index, self->reading->merge);

  /* With no thread to spare, all is read in visits and at the end. */
  self->thread = g_thread_try_new ("gb-follower", follow, self, NULL);
  return self;
}

void
gb_capture_follower_free (GbCaptureFollower *self)
{
  stop_thread (self);
  gb_capture_watch_free (self->watch);
  gb_capture_reading_free (self->reading);
  gb_capture_index_free (self->index);
  gb_writer_free (self->writer);
  g_clear_error (&self->error);
  g_cond_clear (&self->changed);
  g_mutex_clear (&self->lock);
  g_free (self);
}

GbVisitResult
gb_capture_follower_visit (GbCaptureFollower *self, guint32 stopped, GbVisitFunc func,
                           gpointer data)
{
  guint64 now = (g_get_monotonic_time () + 1) * 1000;
  Outcome outcome = BEHIND;

  gb_capture_watch_set_stopped (self->watch, stopped, TRUE);
  while (outcome == BEHIND || outcome == UNANSWERED)
    {
      take_turn (self);
      outcome = self->reached_time >= now && self->error == NULL ? CAUGHT_UP : run_round (self);
      if (outcome == CAUGHT_UP)
        func (self->reading->notes.processes, self->writer, data);
      end_turn (self);
    }
  gb_capture_watch_set_stopped (self->watch, stopped, FALSE);
  return outcome == CAUGHT_UP ? GB_VISIT_DONE
         : outcome == HELD_UP ? GB_VISIT_HELD_UP
                              : GB_VISIT_FAILED;
}

void
gb_capture_follower_peek (GbCaptureFollower *self, GbVisitFunc func, gpointer data)
{
  take_turn (self);
  func (self->reading->notes.processes, self->writer, data);
  end_turn (self);
}

GbWriter *
gb_capture_follower_new_head (GbCaptureFollower *self, int *rows, GError **error)
{
  GbWriter *head = NULL;

  take_turn (self);
  run_round (self);
  if (self->error != NULL)
    g_propagate_error (error, g_error_copy (self->error));
  else if ((head = gb_writer_new_head (self->writer, error)) != NULL)
    {
      *rows = gb_writer_lend_rows (self->writer);
      gb_writer_extend (head);
      gb_capture_reading_explain (self->reading, head);
    }
  end_turn (self);
  return head;
}

typedef struct
{
  GbCaptureFollower *follower;
  GbProgress *progress;
  GCancellable *cancellable;
} Finish;

static gboolean
goes_on (gpointer data, guint64 progress, GError **error)
{
  const Finish *self = data;

  gb_progress_set (self->progress, progress, self->follower->index->total);
  return !g_cancellable_set_error_if_cancelled (self->cancellable, error)
         && gb_writer_check (self->follower->writer, error);
}

GbWriter *
gb_capture_follower_finish (GbCaptureFollower *self, GbProgress *progress,
                            GCancellable *cancellable, GError **error)
{
  GbCaptureRound round = { GB_NO_STAMP, goes_on, &(Finish){ self, progress, cancellable } };

  stop_thread (self);
  if (self->error != NULL)
    {
      g_propagate_error (error, g_error_copy (self->error));
      return NULL;
    }
  gb_progress_begin (progress, _ ("Reading the trace"));
  read_header (self);
  gb_capture_watch_collect (self->watch);
  self->index->is_growing = FALSE;
  if (!gb_capture_merge_run (self->reading->merge, &round, error))
    return NULL;
  gb_capture_reading_finish (self->reading);
  return self->writer;
}

char *
gb_capture_follower_find_rows (int fd)
{
  return gb_capture_index_dup_rows (fd);
}
