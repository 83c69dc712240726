/* gb-wpa-preset.h: one preset of a WPA profile as a view. */
#pragma once

#include "analysis/view/gb-view.h"
#include "settings/gb-xml.h"

/* Goldbar's table for an element that stands for one of WPA's, or NULL. */
const GbTable *gb_wpa_find_table (const GbXml *graph);

/* The preset's name, or the title of @table (or NULL) if it has none. */
const char *gb_wpa_preset_get_name (const GbXml *preset, const GbTable *table);

/* A normalized view, which has no columns if Goldbar knows none of them.  What is left out is added
 * to @notes.  Messages call the file @name. */
GbView *gb_wpa_preset_read (const GbXml *preset, const GbTable *table, const char *name,
                            GPtrArray *notes, GError **error);
