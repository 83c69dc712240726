/* gb-target.h: the program that is recorded, whether goldbar starts it or finds it running. */
#pragma once

#include "record/gb-roster.h"
#include "record/plan/gb-planner.h"

typedef struct GbTarget GbTarget;

typedef enum
{
  GB_TARGET_ENTERING, /* the library is not in it yet */
  GB_TARGET_RUNNING,  /* or its children are, if they are waited for */
  GB_TARGET_GONE,
  GB_TARGET_FAILED,
} GbTargetState;

typedef struct
{
  /* Sets the pid.  A program that is started waits to call exec. */
  gboolean (*hold) (GbTarget *self, GbSharedFile *shared, GError **error);

  /* Lets the library in.  The caller must serve @shared from now on. */
  gboolean (*enter) (GbTarget *self, GbSharedFile *shared, GbPlanner *planner, GError **error);

  /* Brings the state and the status up to date. */
  void (*poll) (GbTarget *self, GbRoster *roster, gboolean is_stopping);

  /* Once the recording has ended.  FALSE if the library never got in. */
  gboolean (*leave) (GbTarget *self, GError **error);

  /* Never ends a program that runs. */
  void (*free) (GbTarget *self);
} GbTargetClass;

struct GbTarget
{
  const GbTargetClass *class;
  const char *program;
  gboolean is_child; /* so signals are passed on to it, and its status is known */
  gboolean follows_children;
  GPid pid;
  GbTargetState state;
  int exit_status; /* -1 until it is known */
  int signal_number;
};

GbTarget *gb_started_target_new (const GbRecordOptions *options, GError **error);
GbTarget *gb_attached_target_new (const GbRecordOptions *options, GError **error);
