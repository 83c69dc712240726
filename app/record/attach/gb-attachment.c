/* gb-attachment.c: the steps of attaching and detaching.
 *
 * Each runs on a thread of its own, whose end lets go of any thread that never stopped for it.
 */
#include "record/attach/gb-attachment.h"

#include "record/attach/gb-entrance.h"
#include "record/attach/gb-jumps.h"
#include "record/attach/gb-safe-moment.h"
#include "record/gb-library.h"

#include <unistd.h>

#define MOST_FREEZES 20 /* to find a thread that can be borrowed */

G_STATIC_ASSERT (sizeof (GbAttachRequest) <= GB_BORROWED_SCRATCH);

struct GbAttachment
{
  GbHost *host;
  char *library;
  guint64 function; /* the library's, in the process; or 0 */
  GbSharedFile *shared;
  GCancellable *cancellable;
  GThread *thread;
  gboolean has_joined;
  GbAttachRequest answer; /* the last */
  GError *error;
  int state;
};

static void
explain (GError **error, GPid pid)
{
  g_prefix_error (error, _ ("Cannot attach to process %d: "), pid);
}

GbAttachment *
gb_attachment_new (GPid pid, GError **error)
{
  GbAttachment *self = g_new0 (GbAttachment, 1);

  self->cancellable = g_cancellable_new ();
  if ((self->host = gb_host_new (pid, error)) != NULL
      && (self->library = gb_library_find (error)) != NULL
      && gb_entrance_find (self->host, self->library, &self->function, error))
    return self;
  explain (error, pid);
  gb_attachment_free (self);
  return NULL;
}

void
gb_attachment_free (GbAttachment *self)
{
  if (self == NULL)
    return;
  g_clear_pointer (&self->thread, g_thread_join);
  g_clear_pointer (&self->host, gb_host_free);
  g_clear_error (&self->error);
  g_object_unref (self->cancellable);
  g_free (self->library);
  g_free (self);
}

const char *
gb_attachment_get_program (GbAttachment *self)
{
  return self->host->program;
}

GArray *
gb_attachment_list_mappings (GbAttachment *self)
{
  return gb_host_list_mappings (self->host);
}

static GbAttachOutcome
ask (GbAttachment *self, GbBorrowedThread *thread, const GbAttachRequest *request)
{
  guint64 place = gb_borrowed_thread_get_scratch (thread);

  return gb_host_write (self->host, place, request, sizeof *request)
                 && gb_borrowed_thread_call (thread, self->function, (const guint64[5]){ place })
                 && gb_host_read (self->host, place, &self->answer, sizeof self->answer)
             ? self->answer.outcome
             : GB_ATTACH_FAILED;
}

/* Has any of the frozen threads make a step that takes no lock.  -1 if none can be borrowed. */
static int
ask_frozen (GbAttachment *self, const GbFreeze *freeze, const GArray *mappings, GbAttachStep step)
{
  const GArray *threads = gb_freeze_get_threads (freeze);

  for (guint i = 0; i < threads->len; i++)
    {
      g_autoptr (GbBorrowedThread) thread = gb_borrowed_thread_new (
          self->host, mappings, g_array_index (threads, GbFrozenThread, i).tid);

      if (thread != NULL)
        return ask (self, thread, &(GbAttachRequest){ step });
    }
  return -1;
}

static int
step_frozen (GbAttachment *self, const GbFreeze *freeze, GbAttachStep step)
{
  g_autoptr (GArray) mappings = gb_host_list_mappings (self->host);
  g_autoptr (GArray) notes = NULL;
  guint8 byte;
  int outcome;

  /* After an exec, or under a pid that was used again, it is another program. */
  if (!gb_host_read (self->host, self->function, &byte, 1))
    return GB_ATTACH_FAILED;
  if (step == GB_ATTACH_BEGIN)
    {
      notes = gb_jumps_read_notes (self->host, &self->answer);
      return gb_jumps_write (self->host, notes, freeze, mappings)
                 ? ask_frozen (self, freeze, mappings, step)
                 : GB_ATTACH_FAILED;
    }
  if ((outcome = ask_frozen (self, freeze, mappings, step)) == GB_ATTACH_DONE)
    gb_jumps_remove (self->host, notes = gb_jumps_read_notes (self->host, &self->answer));
  return outcome;
}

static gboolean
step_all (GbAttachment *self, GbAttachStep step, GError **error)
{
  int outcome = -1;

  for (guint i = 0; i < MOST_FREEZES && outcome < 0; i++)
    {
      GbFreeze *freeze = gb_freeze_new (self->host->pid, NULL, NULL, error);

      if (freeze == NULL)
        return FALSE;
      gb_freeze_hide (freeze);
      outcome = step_frozen (self, freeze, step);
      gb_freeze_end (freeze, TRUE);
      if (outcome < 0)
        g_usleep (5000);
    }
  return outcome == GB_ATTACH_DONE
         || gb_fail (error, GB_ERROR_FAILED, _ ("its code could not be changed"));
}

static gboolean
load (GbAttachment *self, GbBorrowedThread *thread, GError **error)
{
  if (self->function == 0)
    {
      gb_entrance_load (self->host, thread, self->library);
      gb_entrance_find (self->host, self->library, &self->function, NULL);
    }
  return self->function != 0
         || gb_fail (error, GB_ERROR_FAILED,
                     _ ("it could not load the recorder's library. It may have no /proc, no "
                        "descriptor left, or a security policy against that"));
}

static gboolean
join (GbAttachment *self, const GbSafeMoment *moment, GError **error)
{
  GbAttachRequest request = { GB_ATTACH_PREPARE,
                              .invitation = gb_shared_file_get_invitation (self->shared) };
  int fd;

  if (!gb_host_check_sandbox (self->host, moment->tid, &request.invitation.denied, error)
      || !load (self, moment->thread, error))
    return FALSE;
  fd = gb_shared_file_reopen (self->shared);
  request.fd = fd >= 0 ? gb_entrance_pass_file (self->host, moment->thread, fd) : -1;
  if (fd >= 0)
    close (fd);
  g_strlcpy (request.path, gb_shared_file_get_path (self->shared), sizeof request.path);
  g_strlcpy (request.library, self->library, sizeof request.library);
  self->answer.outcome = request.fd >= 0 ? ask (self, moment->thread, &request) : GB_ATTACH_FAILED;
  self->has_joined = self->answer.outcome == GB_ATTACH_DONE;
  if (self->answer.outcome == GB_ATTACH_TAKEN)
    return gb_fail (error, GB_ERROR_FAILED, _ ("another goldbar is recording it"));
  return self->answer.outcome != GB_ATTACH_FAILED
         || gb_fail (error, GB_ERROR_FAILED, _ ("the recorder could not start in it"));
}

static gboolean
prepare (GbAttachment *self, GError **error)
{
  GbSafeMoment moment;
  gboolean done = gb_safe_moment_await (&moment, self->host, self->cancellable, error)
                  && join (self, &moment, error);

  gb_safe_moment_end (&moment);
  return done;
}

static gpointer
attach (gpointer data)
{
  GbAttachment *self = data;
  GError **error = &self->error;
  /* A goldbar that was killed has left its jumps. */
  gboolean done =
      prepare (self, error)
      && (self->has_joined || (step_all (self, GB_ATTACH_RELEASE, error) && prepare (self, error)))
      && step_all (self, GB_ATTACH_BEGIN, error);

  if (!done)
    explain (error, self->host->pid);
  g_atomic_int_set (&self->state, done ? GB_ATTACHMENT_MADE : GB_ATTACHMENT_FAILED);
  return NULL;
}

void
gb_attachment_begin (GbAttachment *self, GbSharedFile *shared)
{
  self->shared = shared;
  self->thread = g_thread_new ("attach", attach, self);
}

void
gb_attachment_cancel (GbAttachment *self)
{
  g_cancellable_cancel (self->cancellable);
}

GbAttachmentState
gb_attachment_get_state (GbAttachment *self, GError **error)
{
  GbAttachmentState state = g_atomic_int_get (&self->state);

  if (state == GB_ATTACHMENT_FAILED && error != NULL)
    *error = g_error_copy (self->error);
  return state;
}

/* Jumps that cannot be taken out lead to hooks that do nothing. */
static gpointer
detach (gpointer self)
{
  step_all (self, GB_ATTACH_RELEASE, NULL);
  return NULL;
}

void
gb_attachment_end (GbAttachment *self)
{
  guint8 byte;

  g_clear_pointer (&self->thread, g_thread_join);
  if (self->has_joined && gb_host_read (self->host, self->function, &byte, 1))
    g_thread_join (g_thread_new ("detach", detach, self));
  self->has_joined = FALSE;
}
