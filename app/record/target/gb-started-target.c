/* gb-started-target.c: a program that is goldbar's child. */
#include "record/target/gb-target.h"

#include "capture/gb-capture-records.h"
#include "record/target/gb-launch.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/wait.h>

typedef struct
{
  GbTarget target;
  GbLaunch *launch;
} Started;

static gboolean
hold (GbTarget *self, GbSharedFile *shared, GError **error)
{
  if (self->follows_children)
    prctl (PR_SET_CHILD_SUBREAPER, 1);
  self->pid = gb_launch_hold (((Started *) self)->launch, shared, error);
  return self->pid != 0;
}

/* The exec is logged so that, if no process begins under this pid, the importer knows what went
 * unrecorded. */
static gboolean
enter (GbTarget *self, GbSharedFile *shared, GbPlanner *planner, GError **error)
{
  GbLaunch *launch = ((Started *) self)->launch;
  GbCaptureFile *file = gb_shared_file_get_capture (shared);
  GbSideExec exec = { self->pid, gb_launch_get_obstacle (launch) };
  g_autoptr (GString) record = g_string_new_len ((const char *) &exec, sizeof exec);

  g_string_append (record, self->program);
  gb_capture_file_add_side (file, GB_SIDE_EXEC, gb_capture_now (), record->str, record->len);
  if (exec.obstacle == GB_OBSTACLE_NONE)
    gb_shared_file_get_control (shared)->typed_pid = exec.pid;
  return gb_capture_file_flush (file, error) && gb_launch_release (launch, error);
}

static void
reap (GbTarget *self, GbRoster *roster, gboolean is_stopping)
{
  GPid pid;
  int status;

  while ((pid = waitpid (self->follows_children ? -1 : self->pid, &status, WNOHANG)) > 0)
    if (pid == self->pid && !WIFSTOPPED (status)) /* as it is for a scan */
      {
        self->signal_number = WIFSIGNALED (status) ? WTERMSIG (status) : 0;
        self->exit_status = WIFSIGNALED (status) ? 128 + WTERMSIG (status) : WEXITSTATUS (status);
      }
  self->state = pid == 0 ? GB_TARGET_RUNNING : GB_TARGET_GONE;
}

static gpointer
wait_for_program (gpointer pid)
{
  while (waitpid (GPOINTER_TO_INT (pid), NULL, 0) < 0 && errno == EINTR)
    ;
  return NULL;
}

static gboolean
leave (GbTarget *self, GError **error)
{
  if (self->exit_status < 0 && self->state == GB_TARGET_RUNNING)
    g_thread_unref (g_thread_new ("reaper", wait_for_program, GINT_TO_POINTER (self->pid)));
  return TRUE;
}

static void
free_started (GbTarget *self)
{
  gb_launch_free (((Started *) self)->launch);
  g_free (self);
}

GbTarget *
gb_started_target_new (const GbRecordOptions *options, GError **error)
{
  static const GbTargetClass class = { hold, enter, reap, leave, free_started };
  GbLaunch *launch = gb_launch_new (options->argv, options->directory, error);
  Started *self;

  if (launch == NULL)
    return NULL;
  self = g_new (Started, 1);
  self->launch = launch;
  self->target = (GbTarget){
    .class = &class,
    .program = gb_launch_get_program (launch),
    .is_child = TRUE,
    .follows_children = options->wait_children,
    .state = GB_TARGET_RUNNING,
    .exit_status = -1,
  };
  return &self->target;
}
