/* gb-live-host.h: answers those who read a recording in progress, and names frames in between. */
#pragma once

#include "document/symbolize/gb-namer.h"
#include "import/capture/live/gb-capture-follower.h"
#include "record/gb-recorder.h"

typedef struct GbLiveHost GbLiveHost;

/* All borrowed. */
typedef struct
{
  GbRecorder *recorder;
  GbCaptureFollower *follower;
  GbNamer *namer;
} GbLiveParts;

/* Starts its thread.  If it cannot listen, it only names. */
GbLiveHost *gb_live_host_new (const char *capture, const GbLiveParts *parts);

/* Gives the parts back.  Readers then wait until the host is freed, and look for the file. */
void gb_live_host_stop (GbLiveHost *self);

/* The same, but lets the naming that is under way come to its end: a debuginfod client takes a
 * download that was broken off for a file that does not exist. */
void gb_live_host_finish (GbLiveHost *self, GCancellable *cancellable);

void gb_live_host_free (GbLiveHost *self);
