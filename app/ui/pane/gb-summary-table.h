/* gb-summary-table.h: the rows of a view, with their menus.
 *
 * Signal: "settled" (), once the cursor or the selection has rested on other data.
 */
#pragma once

#include "ui/model/gb-view-model.h"
#include "ui/table/gb-grid.h"
#include "ui/table/gb-pivot-rows.h"

#define GB_TYPE_SUMMARY_TABLE (gb_summary_table_get_type ())
G_DECLARE_FINAL_TYPE (GbSummaryTable, gb_summary_table, GB, SUMMARY_TABLE, GtkWidget)

/* Adds its actions to @actions. */
void gb_summary_table_bind (GbSummaryTable *self, GbViewModel *model, GActionMap *actions);
GbGrid *gb_summary_table_get_grid (GbSummaryTable *self);
GbPivotRows *gb_summary_table_get_rows (GbSummaryTable *self);

/* Makes sure that the table can be seen, and that steps of the rows are about the view. */
void gb_summary_table_reveal (GbSummaryTable *self);

/* Selects the row of a flame box.  The second also shows its menu at a point of @graph. */
void gb_summary_table_pick_box (GbSummaryTable *self, GStrv path);
void gb_summary_table_popup_box (GbSummaryTable *self, GStrv path, const GbFlameBox *box, double x,
                                 double y, GtkWidget *graph);

/* Open rows and column widths. */
void gb_summary_table_save (GbSummaryTable *self, GKeyFile *file, const char *group);
void gb_summary_table_restore (GbSummaryTable *self, GKeyFile *file, const char *group);
