/* gb-capture-scans.h: reads the records of scans, and writes their verdicts and holders. */
#pragma once

#include "import/capture/gb-capture-processes.h"

typedef struct GbCaptureScans GbCaptureScans;

GbCaptureScans *gb_capture_scans_new (GbCaptureTimeline *timeline, GbCaptureProcesses *processes);
void gb_capture_scans_free (GbCaptureScans *self);

/* A record of a GbScanSideKind.  FALSE if it is damaged. */
gboolean gb_capture_scans_read (GbCaptureScans *self, guint32 kind, GbCursor *data);

/* Fails the state while a scan is half read. */
void gb_capture_scans_pass_state (GbCaptureScans *self, GbState *state);
