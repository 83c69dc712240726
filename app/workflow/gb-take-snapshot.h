/* gb-take-snapshot.h: a resident set, from /proc to a finished trace. */
#pragma once

#include "record/snapshot/gb-snapshot.h"

/* Blocks.  Writes the store @output, which appears whole or not at all.  What could not be read is
 * in the trace's warnings.  Zeroed @options take the whole machine.  @progress may be NULL. */
gboolean gb_take_snapshot (const GbSnapshotOptions *options, const char *output,
                           GbProgress *progress, GCancellable *cancellable, GError **error);

/* Adds to @pids, as guint32, the ids in @text, which pidof or pgrep may have printed.  FALSE unless
 * it is one or more ids: an empty list would mean the whole machine. */
gboolean gb_parse_pids (const char *text, GArray *pids);
