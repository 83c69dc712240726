/* gb-kernel-recorder.h: the kernel's allocation tracepoints, read through perf_event_open.
 *
 * A thread of its own empties the kernel's buffers, unwinds and names the stacks, and queues
 * records as capture/gb-kernel-format.h lays them out.  Call it from one thread.
 */
#pragma once

#include "base/gb-error.h"
#include "record/kernel/gb-kernel-sink.h"
#include "symbols/elf/gb-binaries.h"

typedef struct GbKernelRecorder GbKernelRecorder;

/* Call before starting the program: the error says which privilege or setting is missing.
 * @whole_system widens the recording to every task.  Stack frames in a file whose path contains
 * @own_library (which may be NULL) are the recorder's and are left out.  @binaries (or NULL) keeps
 * the files that the frames are in. */
GbKernelRecorder *gb_kernel_recorder_new (gboolean whole_system, const char *own_library,
                                          GbBinaries *binaries, GError **error);
void gb_kernel_recorder_free (GbKernelRecorder *self);

/* Call once, after the fork and before the exec of @pid.  Events start with that exec. */
gboolean gb_kernel_recorder_attach (GbKernelRecorder *self, guint32 pid, GError **error);

/* Hands over the records queued so far.  Call now and then; they lag by some milliseconds. */
void gb_kernel_recorder_drain (GbKernelRecorder *self, GbKernelSink sink, gpointer user_data);

/* Stops, and hands over the rest. */
void gb_kernel_recorder_finish (GbKernelRecorder *self, GbKernelSink sink, gpointer user_data);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbKernelRecorder, gb_kernel_recorder_free)
