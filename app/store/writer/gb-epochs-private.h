/* gb-epochs-private.h: the moments up to which a growing trace can be forgotten.
 *
 * A thread that had ended by such a moment, and left nothing live, has no later row.  Once that
 * moment is forgotten a new thread can have its record, and with it the keys that it had.
 */
#pragma once

#include "store/gb-chunk.h"

/* All rows were written out at this moment. */
typedef struct
{
  gint64 time;
  GbTick tick;
  guint64 blob;
  GArray *starts; /* of the blocks that were live, as the sorted keys of GbPairs */
} GbEpoch;

typedef struct GbEpochs GbEpochs;

GbEpochs *gb_epochs_new (void);
void gb_epochs_free (GbEpochs *self);

void gb_epochs_end_thread (GbEpochs *self, guint32 process, guint32 thread);

/* Takes the starts of @epoch.  @is_held has a byte for each thread: whether anything that lasts
 * refers to it. */
void gb_epochs_add (GbEpochs *self, GbEpoch epoch, const guint8 *is_held);

/* Drops the epochs up to @time.  Returns the last of them, whose starts are the caller's, or else
 * one with none. */
GbEpoch gb_epochs_pass (GbEpochs *self, gint64 time);

/* A thread of @process to which nothing refers any more, or 0. */
guint32 gb_epochs_take_thread (GbEpochs *self, guint32 process);
