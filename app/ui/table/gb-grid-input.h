/* gb-grid-input.h: clicks, keys and tooltips on a GbGrid's rows. */
#pragma once

#include "ui/table/gb-grid-header.h"

void gb_grid_input_install (GbGridHeader *self);
