/* gb-attached-target.c: a program that was running already. */
#include "record/target/gb-target.h"

#include "record/attach/gb-attachment.h"

typedef struct
{
  GbTarget target;
  GbAttachment *attachment;
  GPid wanted_pid;
} Attached;

static gboolean
hold (GbTarget *self, GbSharedFile *shared, GError **error)
{
  self->pid = ((Attached *) self)->wanted_pid;
  return TRUE;
}

static gboolean
enter (GbTarget *self, GbSharedFile *shared, GbPlanner *planner, GError **error)
{
  GbAttachment *attachment = ((Attached *) self)->attachment;
  g_autoptr (GArray) mappings = NULL;

  if (!gb_capture_file_flush (gb_shared_file_get_capture (shared), error))
    return FALSE;
  mappings = gb_attachment_list_mappings (attachment);
  gb_planner_prepare (planner, gb_shared_file_get_control (shared), self->pid, mappings);
  gb_attachment_begin (attachment, shared);
  return TRUE;
}

/* No word comes of the end of a process that is not our child, except from the roster.  That has
 * not heard of it either until the poll after the one that finds it entered. */
static void
follow (GbTarget *self, GbRoster *roster, gboolean is_stopping)
{
  GbAttachment *attachment = ((Attached *) self)->attachment;
  GbAttachmentState state = gb_attachment_get_state (attachment, NULL);
  g_autoptr (GArray) running = gb_roster_list_running (roster);

  if (is_stopping)
    gb_attachment_cancel (attachment);
  if (state != GB_ATTACHMENT_MADE)
    self->state = state == GB_ATTACHMENT_FAILED ? GB_TARGET_FAILED : GB_TARGET_ENTERING;
  else if (self->state == GB_TARGET_ENTERING
           || (self->follows_children ? running->len > 0 : gb_roster_has_pid (roster, self->pid)))
    self->state = GB_TARGET_RUNNING;
  else
    self->state = GB_TARGET_GONE;
}

static gboolean
leave (GbTarget *self, GError **error)
{
  GbAttachment *attachment = ((Attached *) self)->attachment;

  gb_attachment_end (attachment);
  return gb_attachment_get_state (attachment, error) == GB_ATTACHMENT_MADE;
}

static void
free_attached (GbTarget *self)
{
  gb_attachment_free (((Attached *) self)->attachment);
  g_free (self);
}

GbTarget *
gb_attached_target_new (const GbRecordOptions *options, GError **error)
{
  static const GbTargetClass class = { hold, enter, follow, leave, free_attached };
  GbAttachment *attachment = gb_attachment_new (options->pid, error);
  Attached *self;

  if (attachment == NULL)
    return NULL;
  self = g_new (Attached, 1);
  self->attachment = attachment;
  self->wanted_pid = options->pid;
  self->target = (GbTarget){
    .class = &class,
    .program = gb_attachment_get_program (attachment),
    .follows_children = options->wait_children,
    .state = GB_TARGET_ENTERING,
    .exit_status = -1,
  };
  return &self->target;
}
