/* gb-footprint-writer.h: the footprint report as text, JSON or a self-contained web page. */
#pragma once

#include "analysis/report/gb-footprint.h"

typedef enum
{
  GB_FOOTPRINT_TEXT,
  GB_FOOTPRINT_JSON,
  GB_FOOTPRINT_HTML,
} GbFootprintFormat;

/* The whole document.  @name and @baseline_name (NULL without a baseline) name the traces. */
char *gb_footprint_render (const GbFootprint *report, GbFootprintFormat format, const char *name,
                           const char *baseline_name);
