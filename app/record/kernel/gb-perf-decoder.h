/* gb-perf-decoder.h: turns the records of perf's ring buffers into those of a capture.
 *
 * Samples hold TID, TIME, CALLCHAIN and RAW, and perhaps the user registers (frame pointer, stack
 * pointer) and stack.  Other records end with the ids and the time.  Use from one thread at a time.
 */
#pragma once

#include "record/kernel/gb-kernel-sink.h"
#include "record/kernel/gb-tracefs.h"
#include "symbols/elf/gb-binaries.h"

#include <linux/perf_event.h>

typedef struct GbPerfDecoder GbPerfDecoder;

typedef struct
{
  GbTracefs *tracefs; /* borrowed */
  const char *proc;
  const char *own_library; /* see gb_kernel_recorder_new() */
  guint32 own_pid;         /* its allocations are left out; 0 for none */
  gboolean whole_system;
  GbKernelSink sink;
  gpointer user_data;
  GbBinaries *binaries; /* borrowed; may be NULL */
} GbPerfDecoderOptions;

GbPerfDecoder *gb_perf_decoder_new (const GbPerfDecoderOptions *options);
void gb_perf_decoder_free (GbPerfDecoder *self);

/* @record is aligned and whole.  Records must come in time order. */
void gb_perf_decoder_add (GbPerfDecoder *self, const struct perf_event_header *record,
                          guint64 time);

/* @n_hits is how often the tracepoints fired, by the kernel's own count, or 0. */
void gb_perf_decoder_finish (GbPerfDecoder *self, guint64 n_hits);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbPerfDecoder, gb_perf_decoder_free)
