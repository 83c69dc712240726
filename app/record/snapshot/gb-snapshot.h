/* gb-snapshot.h: takes a resident set from /proc.
 *
 * The result is a few bytes for each run of pages, laid out as capture/gb-resident-format.h says.
 * It holds names of processes and files, but no memory contents, environment or arguments.
 */
#pragma once

#include "base/gb-error.h"
#include "base/gb-progress.h"
#include "record/snapshot/gb-snapshot-options.h"

/* Blocks.  A process that cannot be read costs its own rows and adds a warning to the snapshot;
 * it is an error only if none of @options' pids can be read.  @progress may be NULL. */
GBytes *gb_snapshot_take (const GbSnapshotOptions *options, GbProgress *progress,
                          GCancellable *cancellable, GError **error);
