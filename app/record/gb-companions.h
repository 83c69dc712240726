/* gb-companions.h: what watches a recorded program from outside, and writes side records.
 *
 * Every hook is optional, and is called on the thread that runs the recorder.
 */
#pragma once

#include "record/gb-capture-file.h"
#include "record/gb-record-options.h"

typedef struct
{
  GbCaptureFile *file;
  gboolean paused; /* the importer drops a companion's records from a pause */
  GPid pid;        /* the program */
  GArray *pids;    /* GPid: the recorded processes that run now */
} GbCompanionContext;

typedef struct
{
  /* The child exists and waits to call exec.  On failure the program is never run. */
  gboolean (*start) (gpointer self, const GbCompanionContext *context, GError **error);

  /* At least every 10 ms, unless a hook or the disk holds the launcher up. */
  void (*tick) (gpointer self, const GbCompanionContext *context);

  /* Thread @tid of @pid waits until this returns.  @name is that given to goldbar_snapshot(),
   * which has logged its mark already, or NULL if the process is about to exit (only with
   * options.resident). */
  void (*snapshot) (gpointer self, const GbCompanionContext *context, GPid pid, GPid tid,
                    const char *name);

  /* The last chance to write.  Called only if every companion started. */
  void (*finish) (gpointer self, const GbCompanionContext *context);
  GDestroyNotify free;
} GbCompanionClass;

typedef struct
{
  const GbCompanionClass *class;
  gpointer self;
} GbCompanion;

/* Appends to @companions a GbCompanion for each thing that @options asks for. */
gboolean gb_companions_create (const GbRecordOptions *options, GArray *companions, GError **error);
