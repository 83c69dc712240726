/* gb-scan-source.h: tells a recording's scans what its importer knows of a process. */
#pragma once

#include "import/capture/live/gb-capture-follower.h"
#include "record/scan/gb-scan-subject.h"

/* As GbScanSource.describe. */
GbScanSubject *gb_describe_for_scan (GbCaptureFollower *follower, guint32 number,
                                     gboolean *is_held_up);
