/* gb-export.h: a view's answer as a whole file, for people and for other tools.
 *
 * Every call blocks.  Streams are borrowed, and @baseline may be NULL.
 */
#pragma once

#include "analysis/pivot/gb-result.h"

#include <stdio.h>

#define GB_TREE_FOLD_IF_LONG (-1.0) /* as a share: none, unless the tree is too long to read */

/* An indented tree with a total; with no group columns, a list.  Branches that hold less than
 * @min_share (0 to 1) of the total are folded away, and the text says so. */
gboolean gb_export_tree (FILE *stream, GbTrace *trace, const GbView *view,
                         const GbBaseline *baseline, double min_share, GCancellable *cancellable,
                         GError **error);

/* Folded stacks, as flamegraph.pl and speedscope read them: the group columns and frames joined by
 * ";", then the sorted column, or the first that adds up. */
gboolean gb_export_folded (FILE *stream, GbTrace *trace, const GbView *view,
                           GCancellable *cancellable, GError **error);

/* A gzipped pprof profile: a sample type for each data column that adds up, and a label for each
 * group column but the stack. */
gboolean gb_export_pprof (FILE *stream, GbTrace *trace, const GbView *view,
                          GCancellable *cancellable, GError **error);

/* A SQLite file at @path, which must be new or empty, with the rows in one plain table. */
gboolean gb_export_sqlite (const char *path, GbTrace *trace, const GbView *view,
                           GCancellable *cancellable, GError **error);
