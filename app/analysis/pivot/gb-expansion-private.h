/* gb-expansion-private.h: which nodes are open, by label, so that another tree can open the same.
 */
#pragma once

#include "analysis/pivot/gb-nodes-internal.h"

GVariant *gb_expansion_save (GbNodes *nodes);

/* Passes over labels that @nodes lacks, and an @expansion that is NULL or of another type. */
gboolean gb_expansion_restore (GbNodes *nodes, GVariant *expansion, GCancellable *cancellable,
                               GError **error);
