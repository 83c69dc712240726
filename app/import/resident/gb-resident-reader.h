/* gb-resident-reader.h: snapshots (capture/gb-resident-format.h) into the resident table.
 *
 * Private pages take the stack of the heap block, or else the commit, that the writer has live
 * at their address, so read a snapshot once everything before it has been written.
 */
#pragma once

#include "base/containers/gb-range-map.h"
#include "import/gb-side-reader.h"

typedef struct GbResidentReader GbResidentReader;

/* The recording that snapshots are part of: see import/gb-side-reader.h. */
typedef struct
{
  GbCaptureProcesses *processes;
  guint32 (*find_process) (GbCaptureProcesses *processes, guint32 pid, const char *name);

  /* The recorder's own memory in @process, which stays out of every table; or NULL. */
  const GbRangeMap *(*get_own) (GbCaptureProcesses *processes, guint32 process);
} GbResidentRecording;

/* Borrows @writer.  @recording is NULL for a snapshot on its own. */
GbResidentReader *gb_resident_reader_new (GbWriter *writer, const GbResidentRecording *recording);
void gb_resident_reader_free (GbResidentReader *self);

/* Writes one snapshot's rows and counters at the writer's time and, with @mark, a mark of its
 * name.  Returns FALSE if its header is unusable; later damage adds a warning. */
gboolean gb_resident_reader_read (GbResidentReader *self, const guint8 *bytes, gsize length,
                                  gboolean mark);

void gb_resident_reader_pass_state (gpointer data, GbState *state);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbResidentReader, gb_resident_reader_free)
