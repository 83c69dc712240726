/* gb-details-panel.h: describes the row at the cursor, beside the summary table. */
#pragma once

#include "ui/table/gb-row-loader.h"

#define GB_TYPE_DETAILS_PANEL (gb_details_panel_get_type ())
G_DECLARE_FINAL_TYPE (GbDetailsPanel, gb_details_panel, GB, DETAILS_PANEL, GtkWidget)

/* @feed must be disposed of no later than the panel.  Sources with a relative path are looked for
 * beside @trace_path. */
GtkWidget *gb_details_panel_new (GbRowLoader *feed, const char *trace_path);

/* Shows the row's cells at once, and the rest when it has been worked out. */
void gb_details_panel_update (GbDetailsPanel *self);
