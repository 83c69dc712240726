/* gb-scan-queue.h: runs a recording's scans, each on a thread of its own.
 *
 * Only the launcher's loop calls these, and they return at once.
 */
#pragma once

#include "record/gb-record-options.h"
#include "record/gb-roster.h"

typedef struct GbScanQueue GbScanQueue;

/* Borrows all three. */
GbScanQueue *gb_scan_queue_new (const GbRecordOptions *options, GbDrain *drain,
                                GbCaptureFile *file);

/* Every scan must have ended. */
void gb_scan_queue_free (GbScanQueue *self);

/* Scans the process that has sent a GB_PETITION_EXIT or GB_PETITION_SNAPSHOT, and then answers. */
void gb_scan_queue_add_petition (GbScanQueue *self, GbPetition *petition);

/* Finds the holders in every running process, as the snapshot @name, or with NULL a numbered one.
 */
void gb_scan_queue_add_round (GbScanQueue *self, GbRoster *roster, const char *name);

/* Adds a round if the options' interval has passed since the last one ended. */
void gb_scan_queue_keep_time (GbScanQueue *self, GbRoster *roster);

/* Writes what is finished, and starts what waits.  A scan rings the drain's bell as it finishes. */
void gb_scan_queue_serve (GbScanQueue *self);

gboolean gb_scan_queue_is_busy (GbScanQueue *self);

/* Gives up @all the scans, or else the long ones: a signal may be what has caused the others. */
void gb_scan_queue_skip (GbScanQueue *self, gboolean all);
