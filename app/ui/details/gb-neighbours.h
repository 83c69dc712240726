/* gb-neighbours.h: the callers and the callees of a function, side by side. */
#pragma once

#include "ui/table/gb-pivot-rows.h"

#define GB_TYPE_NEIGHBOURS (gb_neighbours_get_type ())
G_DECLARE_FINAL_TYPE (GbNeighbours, gb_neighbours, GB, NEIGHBOURS, GtkBox)

/* Shows the function at the cursor of @sight, which may be NULL, by the weight of its table. */
void gb_neighbours_show (GbNeighbours *self, const GbVisibleRows *sight);
