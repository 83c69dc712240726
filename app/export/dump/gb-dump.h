/* gb-dump.h: any trace as xperf's text format.
 *
 * Reading a dump back gives the same commit, heap and contiguous blocks, to the microsecond.
 */
#pragma once

#include "analysis/trace/gb-trace.h"
#include "base/gb-progress.h"

#include <stdio.h>

/* Stops early if @stream fails, which is then the caller's to report.  @name is shown as the
 * trace's name.  @progress and @cancellable may be NULL. */
gboolean gb_dump_write (GbTrace *trace, const char *name, FILE *stream, GbProgress *progress,
                        GCancellable *cancellable, GError **error);
