/* gb-side-reader.h: how the side records of a capture reach the store.
 *
 * The capture importer merges them with the program's own records, sets the writer's time and
 * calls the reader for their kind.  The writer's live blocks are then those of that moment.
 */
#pragma once

#include "base/gb-state.h"
#include "capture/gb-capture.h"
#include "store/gb-writer.h"

typedef struct GbCaptureProcesses GbCaptureProcesses;

typedef struct
{
  guint32 first_kind; /* it reads 256 kinds from this one */

  /* Called before the first record of its kinds, if there is one. */
  gpointer (*begin) (GbCaptureProcesses *processes, GbWriter *writer);

  /* @data is untrusted, unaligned and borrowed.  FALSE counts the record as damaged. */
  gboolean (*read) (gpointer self, guint32 kind, const guint8 *data, gsize length);

  /* Reports what is left, and frees @self. */
  void (*end) (gpointer self);

  /* For a checkpoint.  None is made while it fails the state, or once a reader without it has
   * begun. */
  void (*pass_state) (gpointer self, GbState *state);
} GbSideReader;

/* The catalog's process that has @pid now, or had it last.  One that the recorder has not seen is
 * added under @name, which may be NULL, and is taken over if the recorder then starts in it. */
guint32 gb_capture_processes_by_pid (GbCaptureProcesses *self, guint32 pid, const char *name);
guint32 gb_capture_processes_thread (GbCaptureProcesses *self, guint32 process, guint32 tid);
