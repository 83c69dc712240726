/* gb-perf-maps.h: copies into the capture the names that runtimes give their generated code.
 *
 * A runtime appends them to /tmp/perf-PID.map.  That is read only in the process's own /tmp, only
 * if it belongs to the process's user, and without what an earlier process left in it.
 */
#pragma once

#include "capture/gb-capture-control.h"
#include "record/gb-capture-file.h"

typedef struct GbPerfMaps GbPerfMaps;

GbPerfMaps *gb_perf_maps_new (GbCaptureFile *file);
void gb_perf_maps_free (GbPerfMaps *self);

/* Process @number has joined as @member or, with NULL, has ended.  A GbRosterFunc. */
void gb_perf_maps_hear (guint32 number, GPid pid, const GbMember *member, gpointer data);

/* Logs what has been appended.  Lines are dated from the poll before, so poll after choosing any
 * time up to which the capture is declared complete. */
void gb_perf_maps_poll (GbPerfMaps *self);

/* Process @number is about to exit: the last chance to see its user and its /tmp. */
void gb_perf_maps_look_again (GbPerfMaps *self, guint32 number);

/* Reads all that there is of those that still run. */
void gb_perf_maps_finish (GbPerfMaps *self);
