/* gb-capture-follower.h: imports a capture while it is being recorded, on a thread of its own.
 *
 * The result is that of importing the capture afterwards.  The program never waits for it: what it
 * has not read yet stays in the capture.  Unless it says otherwise, any thread but the launcher's
 * may call a function.
 */
#pragma once

#include "base/gb-progress.h"
#include "capture/gb-capture-tap.h"
#include "import/gb-side-reader.h"

typedef struct GbCaptureFollower GbCaptureFollower;

typedef struct
{
  GbCaptureTap tap;
  int capture; /* these three descriptors are borrowed */
  int rows;    /* as for gb_writer_new_growing() */
  int journal;
  const char *name; /* of `rows`, beside the capture; NULL to leave the capture whole */
  gint64 keep;      /* nanoseconds after which ended blocks are forgotten, or 0 */
  gboolean makes_no_holes;
  gboolean is_hasty; /* makes a checkpoint at every chance */
} GbFollowing;

GbCaptureFollower *gb_capture_follower_new (const GbFollowing *following, GError **error);
void gb_capture_follower_free (GbCaptureFollower *self);

typedef enum
{
  GB_VISIT_DONE,
  GB_VISIT_FAILED,  /* the recording is paused or over, or its import has failed */
  GB_VISIT_HELD_UP, /* a thread is stuck inside realloc() or munmap(): let it run, and try again */
} GbVisitResult;

/* Nothing else uses the two meanwhile. */
typedef void (*GbVisitFunc) (GbCaptureProcesses *processes, GbWriter *writer, gpointer data);

/* Catches up with all that was published before the call, and then calls @func.  @stopped is the
 * recorder's number of a process that the caller keeps from running, or 0. */
GbVisitResult gb_capture_follower_visit (GbCaptureFollower *self, guint32 stopped, GbVisitFunc func,
                                         gpointer data);

/* Calls @func without catching up. */
void gb_capture_follower_peek (GbCaptureFollower *self, GbVisitFunc func, gpointer data);

/* A head (see gb-growth.h) as of now or, if the import is behind, of where it has come to.  With
 * it, @rows is set as by gb_writer_lend_rows(). */
GbWriter *gb_capture_follower_new_head (GbCaptureFollower *self, int *rows, GError **error);

/* Once the recorder has finished and all other calls have returned: reads the rest, and lends the
 * writer, which is ready for gb_writer_finish(). */
GbWriter *gb_capture_follower_finish (GbCaptureFollower *self, GbProgress *progress,
                                      GCancellable *cancellable, GError **error);

/* The path of the growing store without which the capture in @fd is not whole, or NULL. */
char *gb_capture_follower_find_rows (int fd);
