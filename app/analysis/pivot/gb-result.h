/* gb-result.h: a view's answer as flat rows, for scripts and exports.
 *
 * With group columns there is one row for each distinct combination of them; without, one for each
 * block or event.  Rows come in the view's order, in bounded memory.  Use from one thread.
 */
#pragma once

#include "analysis/pivot/gb-origin.h"
#include "analysis/view/gb-view.h"

typedef struct GbResult GbResult;

/* @baseline may be NULL.  @cancellable is also obeyed while reading. */
GbResult *gb_result_new (GbTrace *trace, const GbView *view, const GbBaseline *baseline,
                         GCancellable *cancellable, GError **error);

/* One row for the whole table, whatever the view's group columns: its data columns only. */
GbResult *gb_result_new_total (GbTrace *trace, const GbView *view, const GbBaseline *baseline,
                               GCancellable *cancellable, GError **error);

/* One row for each block or event, in no order and ignoring group, sort and limit: the fastest
 * way to read them all.  The number of rows is not known beforehand and reads as 0. */
GbResult *gb_result_new_unordered (GbTrace *trace, const GbView *view, GCancellable *cancellable,
                                   GError **error);
void gb_result_free (GbResult *self);

/* The group columns, then the data columns. */
const GbField *gb_result_get_fields (GbResult *self, guint *n_fields);
guint gb_result_count_groups (GbResult *self); /* of those fields */

/* The next row's values, valid until the next call.  NULL at the end, or with @error set. */
const GbValue *gb_result_next (GbResult *self, GError **error);

gboolean gb_result_compares (GbResult *self);

/* In a comparison, what the amount at @index of the row last returned is the difference of. */
void gb_result_get_sides (GbResult *self, guint index, GbValue *before, GbValue *after);

/* Of the row last returned, or NULL if that was a group. */
const GbOrigin *gb_result_get_origin (GbResult *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbResult, gb_result_free)
