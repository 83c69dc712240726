/* gb-drain.h: the launcher's side of the buffers.
 *
 * It keeps the program supplied with them, packs the full ones, and finds those that hold a
 * petition.  Use a drain from one thread, apart from the functions that say otherwise.
 */
#pragma once

#include "record/gb-shared-file.h"

typedef struct GbDrain GbDrain;

/* Sets the control block up for GbCaptureFlags @flags. */
GbDrain *gb_drain_new (GbSharedFile *shared, guint32 flags);
void gb_drain_free (GbDrain *self);

/* Packs the full buffers, and adds an extent if few are free or if @is_crowded.  A failed write
 * ends the recording. */
void gb_drain_serve (GbDrain *self, gboolean is_crowded);

/* Takes back the buffers of process number @process, which has gone. */
void gb_drain_reclaim (GbDrain *self, guint32 process);

/* A petition that has not been seen yet, or NULL.  It stays put until it is answered. */
GbPetition *gb_drain_take_petition (GbDrain *self);

/* Lets its thread go on.  Any thread may call it. */
void gb_drain_answer (GbDrain *self, GbPetition *petition);

/* Relates stamps to time, as of now. */
void gb_drain_log_clock (GbDrain *self);

/* Ends the recording, and leaves all of it in the capture. */
void gb_drain_finish (GbDrain *self);

guint64 gb_drain_count_events (GbDrain *self);

/* Sleeps until the control block's bell differs from @bell, for at most @nanoseconds. */
void gb_drain_sleep (GbDrain *self, guint32 bell, guint64 nanoseconds);

/* While its gate is shut, the threads of @process wait before they move a block.  Shutting one
 * opens any other.  Any thread may call it. */
void gb_drain_set_gate (GbDrain *self, guint32 process, gboolean is_shut);

/* Ends that sleep.  Any thread may call it, and so may a signal handler. */
void gb_drain_ring (GbDrain *self);
