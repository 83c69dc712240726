/* gb-source-view.h: a function's source file, with each line's bytes in the gutter. */
#pragma once

#include "analysis/report/gb-details.h"

#include <adwaita.h>

#define GB_TYPE_SOURCE_VIEW (gb_source_view_get_type ())
G_DECLARE_FINAL_TYPE (GbSourceView, gb_source_view, GB, SOURCE_VIEW, AdwBin)

/* @details must have a text, and its weights are of @type.  Nothing of it is kept. */
void gb_source_view_show (GbSourceView *self, const GbSourceDetails *details, GbType type);
