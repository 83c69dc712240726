/* gb-details-panel.h: describes the row at a table's cursor: a function's source, a block's stacks.
 */
#pragma once

#include "ui/model/gb-session.h"
#include "ui/table/gb-pivot-rows.h"

#define GB_TYPE_DETAILS_PANEL (gb_details_panel_get_type ())
G_DECLARE_FINAL_TYPE (GbDetailsPanel, gb_details_panel, GB, DETAILS_PANEL, GtkBox)

/* @rows must be disposed of no later than the panel. */
GtkWidget *gb_details_panel_new (GbSession *session, GbPivotRows *rows);

/* Shows the row's cells at once, and the rest when it has been worked out. */
void gb_details_panel_update (GbDetailsPanel *self);
