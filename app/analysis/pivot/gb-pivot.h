/* gb-pivot.h: a view's answer as a tree that opens level by level, flattened into rows.
 *
 * Each group column adds a level, a stack column adds a level for each frame, and single blocks or
 * events are the leaves (except in a comparison).  Any call that takes a cancellable may read the
 * store and block, and leaves the pivot usable if it fails.  Use a pivot from one thread at a time;
 * the pages that it returns are copies, free to go to another.
 */
#pragma once

#include "analysis/pivot/gb-flame-boxes.h"
#include "analysis/pivot/gb-page.h"
#include "analysis/pivot/gb-result.h"

typedef struct GbPivot GbPivot;

/* The top level, closed.  @baseline may be NULL. */
GbPivot *gb_pivot_new (GbTrace *trace, const GbView *view, const GbBaseline *baseline,
                       GCancellable *cancellable, GError **error);

/* The same, for people to explore.  A stack that follows a function or a line is read from there to
 * its callers.  Unless the view has full names, a run of library frames is one row: it opens into
 * its frames only if gb_pivot_expand() is called on that very row. */
GbPivot *gb_pivot_new_for_reading (GbTrace *trace, const GbView *view, const GbBaseline *baseline,
                                   GCancellable *cancellable, GError **error);
void gb_pivot_free (GbPivot *self);

guint64 gb_pivot_get_n_rows (GbPivot *self);

/* Up to @n_rows rows from @first on. */
GbPage *gb_pivot_read (GbPivot *self, guint64 first, guint n_rows, GCancellable *cancellable,
                       GError **error);

/* Opens @row and then, while there is just one, its only child, short of the leaves.  Sets @last
 * (which may be NULL) to the last row opened. */
gboolean gb_pivot_expand (GbPivot *self, guint64 row, guint64 *last, GCancellable *cancellable,
                          GError **error);
void gb_pivot_collapse (GbPivot *self, guint64 row);

/* The child of the open @row with the largest weight (see gb_pivot_get_weight()), or GB_NO_ROW. */
guint64 gb_pivot_get_heaviest_child (GbPivot *self, guint64 row);

/* Opens the heaviest path, for a first look, while it holds at least @share of the total. */
gboolean gb_pivot_expand_heaviest (GbPivot *self, double share, GCancellable *cancellable,
                                   GError **error);

/* Opens every group and frame down to @max_depth, but no leaves. */
gboolean gb_pivot_expand_all (GbPivot *self, guint max_depth, GCancellable *cancellable,
                              GError **error);

/* The labels from the top down to @row: these name a row in another pivot too. */
GStrv gb_pivot_dup_path (GbPivot *self, guint64 row);

/* Opens the rows above @path and sets @row to it, or to the deepest part that exists, or to
 * GB_NO_ROW. */
gboolean gb_pivot_reveal (GbPivot *self, const char *const *path, guint64 *row,
                          GCancellable *cancellable, GError **error);

/* Which rows are open, by label, to carry over a change of range, sort or filter, or to save. */
GVariant *gb_pivot_save_expansion (GbPivot *self);
gboolean gb_pivot_restore_expansion (GbPivot *self, GVariant *expansion, GCancellable *cancellable,
                                     GError **error);

/* A query that holds for just the blocks or events under @row. */
char *gb_pivot_dup_query (GbPivot *self, guint64 row, GCancellable *cancellable, GError **error);

/* Finds the next label after @row (GB_NO_ROW: from the top) that contains @text, ignoring case,
 * wrapping round and looking inside closed rows, and reveals it.  Sets @row to it or GB_NO_ROW. */
gboolean gb_pivot_find (GbPivot *self, const char *text, gboolean backwards, guint64 *row,
                        GCancellable *cancellable, GError **error);

/* Counts those labels, up to @most, and says which of them @row is: from 1, or 0 if it is beyond.
 */
gboolean gb_pivot_count_matches (GbPivot *self, const char *text, guint64 row, guint most,
                                 guint *position, guint *count, GCancellable *cancellable,
                                 GError **error);

/* The field that weighs rows: the sorted one if it adds up, else the first size that does,
 * else a count. */
const GbField *gb_pivot_get_weight (GbPivot *self);

/* The GbFlameBoxes under @path (NULL or empty for the top) that are at least @min_width wide, at
 * most @max_depth levels (0 for all).  Opens no rows. */
GArray *gb_pivot_list_flame (GbPivot *self, const char *const *path, double min_width,
                             guint max_depth, GCancellable *cancellable, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbPivot, gb_pivot_free)
