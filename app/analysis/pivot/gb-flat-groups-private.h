/* gb-flat-groups-private.h: each distinct combination of the group columns. */
#pragma once

#include "analysis/pivot/gb-answer-internal.h"

typedef struct GbFlatGroups GbFlatGroups;

/* Borrows @answer, which is loaded.  With no group columns there is one group, even of nothing. */
GbFlatGroups *gb_flat_groups_new (const GbAnswer *answer, GCancellable *cancellable,
                                  GError **error);
void gb_flat_groups_free (GbFlatGroups *self);

guint gb_flat_groups_get_count (const GbFlatGroups *self);

/* The value of a group column or field, for the group at @position in the view's order. */
GbValue gb_flat_groups_get_value (const GbFlatGroups *self, guint position, guint slot,
                                  GPtrArray *frames);
GbValue gb_flat_groups_get_side_value (const GbFlatGroups *self, guint position, guint field,
                                       guint side);

/* For each side of a comparison, a new array with a 1 for each fact whose group differs. */
gboolean gb_flat_groups_mark_changes (const GbAnswer *answer, guint8 *changed[2],
                                      GCancellable *cancellable, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbFlatGroups, gb_flat_groups_free)
