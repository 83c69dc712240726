/* gb-leaves-internal.h: single blocks or events in a view's order, by position. */
#pragma once

#include "analysis/pivot/gb-answer-internal.h"

#define GB_LEAF_BATCH 4096

typedef struct GbLeaves GbLeaves;

/* The rows of @slice of the answer's only side.  Borrows @answer, and reads nothing yet. */
GbLeaves *gb_leaves_new (const GbAnswer *answer, GbSlice slice);
void gb_leaves_free (GbLeaves *self);

/* Up to @n rows from @first on, at most GB_LEAF_BATCH and at least one, with all their parts and
 * times.  They are valid until the next call. */
const GbRows *gb_leaves_read (GbLeaves *self, guint64 first, guint n, GCancellable *cancellable,
                              GError **error);

GbOrigin gb_rows_get_origin (const GbRows *rows, guint index, gboolean are_blocks);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbLeaves, gb_leaves_free)
